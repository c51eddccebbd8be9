// A model to and from the sections of its file. Each `write` has its `read` beside it.

#include "container.hpp"
#include "migration.hpp"
#include "user_functions.hpp"

#include <mercer/detail/data_files.hpp>
#include <mercer/detail/model_data.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/run/stop_reason.hpp>
#include <mercer/detail/samples/storage.hpp>
#include <mercer/detail/samples/structured.hpp>
#include <mercer/io/model_file.hpp>

#include <nlohmann/json.hpp>

#include <deque>

namespace mercer {

namespace detail {

namespace {

using Json = nlohmann::json;
using Texts = std::vector<std::string>;

/// The JSON library's own conversion would cut a fraction short, and is undefined past the range.
Index whole(const Json& number) {
    require_consistent(number.is_number_unsigned() && number.get<Index>() >= 0, "sizes");
    return number.get<Index>();
}

class Archive {
public:
    /// `arrays` is the section to read from, if any.
    explicit Archive(const Registry& registry, std::string_view arrays = {})
        : arrays_(arrays), kernels_(Access::pointer(registry).kernels),
          codecs_(Access::pointer(registry).codecs) {}

    /// The file's bytes, in pieces that last as long as this and the model do.
    std::vector<std::string_view> write_file(const ModelData& model) {
        const std::string& description = copies_.emplace_back(
            write_model(model).dump(-1, ' ', false, Json::error_handler_t::replace));
        const std::string& header = copies_.emplace_back(header_of(description, pieces_));
        pieces_.insert(pieces_.begin(), {header, description});
        return pieces_;
    }

    Json write_model(const ModelData& model) {
        Json json = {{"algorithm", model.algorithm->name},
                     {"summary", write_summary(model.summary)},
                     {"classes", write_array(model.classes)},
                     {"label_names", write_texts(model.label_names)},
                     {"reals", Json::object()},
                     {"integers", Json::object()},
                     {"texts", Json::object()}};
        for (const Expansion& expansion : model.expansions) {
            json["expansions"].push_back(write_expansion(impl(expansion)));
        }
        FieldWriter fields{{model.notes.reals.begin(), model.notes.reals.end()},
                           {model.notes.integers.begin(), model.notes.integers.end()}};
        model.algorithm->state.write(model.state, fields);
        for (const auto& [name, array] : fields.reals) {
            json["reals"][name] = write_array(array);
        }
        for (const auto& [name, array] : fields.integers) {
            json["integers"][name] = write_array(array);
        }
        for (const auto& [name, texts] : model.notes.texts) {
            json["texts"][name] = write_texts(texts);
        }
        return json;
    }
    Model read_model(const Json& json) {
        const auto algorithm = json.at("algorithm").get<std::string>();
        ModelData model{.algorithm = find_algorithm(algorithm),
                        .summary = read_summary(json.at("summary")),
                        .classes = read_array<Label>(json.at("classes")),
                        .label_names = read_texts(json.at("label_names"))};
        if (model.algorithm == nullptr) {
            fail("the algorithm '{:.40}' is unknown to this version of Mercer", algorithm);
        }
        for (const Json& expansion : json.at("expansions")) {
            model.expansions.push_back(read_expansion(expansion));
        }
        for (const auto& item : json.at("reals").items()) {
            model.notes.reals[item.key()] = read_array<double>(item.value());
        }
        for (const auto& item : json.at("integers").items()) {
            model.notes.integers[item.key()] = read_array<Index>(item.value());
        }
        for (const auto& item : json.at("texts").items()) {
            model.notes.texts[item.key()] = read_texts(item.value());
        }
        migrate(model);
        FieldReader fields(model.notes); // what the state does not take remains a note
        model.state = model.algorithm->state.read(fields);
        return make_model(std::move(model));
    }

private:
    template <typename Range> static std::string_view bytes_in(const Range& values) {
        return {reinterpret_cast<const char*>(values.data()), std::span(values).size_bytes()};
    }

    /// For an array of the model's own, which is not copied.
    template <typename Range> Json write_array(const Range& values) {
        pieces_.push_back(bytes_in(values));
        return {{"offset", std::exchange(bytes_written_, bytes_written_ + pieces_.back().size())},
                {"count", values.size()}};
    }

    template <typename Range> Json write_copy(const Range& values) {
        Json place = write_array(values);
        pieces_.back() = copies_.emplace_back(pieces_.back());
        return place;
    }
    template <typename T> std::vector<T> read_array(const Json& place) {
        // Arrays do not overlap, so together they cannot claim more than the file holds.
        const auto offset = static_cast<std::size_t>(whole(place.at("offset")));
        const auto count = static_cast<std::size_t>(whole(place.at("count")));
        require_consistent(offset <= arrays_.size() &&
                               count <=
                                   (arrays_.size() - std::max(offset, bytes_read_)) / sizeof(T),
                           "arrays");
        std::vector<T> values(count);
        bytes_read_ +=
            arrays_.copy(reinterpret_cast<char*>(values.data()), count * sizeof(T), offset);
        return values;
    }

    Json write_texts(const Texts& texts) {
        Indices lengths;
        std::string bytes;
        for (const std::string& text : texts) {
            lengths.push_back(std::ssize(text));
            bytes += text;
        }
        return {{"lengths", write_copy(lengths)}, {"bytes", write_copy(bytes)}};
    }
    Texts read_texts(const Json& json) {
        const std::vector<char> bytes = read_array<char>(json.at("bytes"));
        Texts texts;
        auto next = bytes.begin();
        for (const Index length : read_array<Index>(json.at("lengths"))) {
            require_consistent(length >= 0 && length <= bytes.end() - next, "strings");
            texts.emplace_back(next, next + length);
            next += length;
        }
        return texts;
    }

    template <typename T> Json write_lists(const std::vector<std::vector<T>>& lists) {
        Indices lengths;
        std::vector<T> values;
        for (const std::vector<T>& list : lists) {
            lengths.push_back(std::ssize(list));
            values.insert(values.end(), list.begin(), list.end());
        }
        return {{"lengths", write_copy(lengths)}, {"values", write_copy(values)}};
    }

    template <typename T> std::vector<std::vector<T>> read_lists(const Json& json) {
        const std::vector<T> values = read_array<T>(json.at("values"));
        std::vector<std::vector<T>> lists;
        auto next = values.begin();
        for (const Index length : read_array<Index>(json.at("lengths"))) {
            require_consistent(length >= 0 && length <= values.end() - next, "lists");
            lists.emplace_back(next, next + length);
            next += length;
        }
        return lists;
    }

    /// An edge is its two nodes and its label.
    Json write_graphs(const GraphRows& rows) {
        std::vector<Indices> labels;
        std::vector<Indices> edges;
        for (const AdjacencyLists& lists : rows.items) {
            const LabelledGraph graph = to_edges(lists);
            labels.push_back(graph.node_labels);
            Indices& own = edges.emplace_back();
            for (std::size_t e = 0; e < graph.edges.size(); ++e) {
                own.insert(own.end(),
                           {graph.edges[e].first, graph.edges[e].second, graph.edge_labels[e]});
            }
        }
        return {{"kind", "graphs"},
                {"node_labels", write_lists(labels)},
                {"edges", write_lists(edges)}};
    }

    Samples read_graphs(const Json& json) {
        const std::vector<Indices> labels = read_lists<Index>(json.at("node_labels"));
        const std::vector<Indices> edges = read_lists<Index>(json.at("edges"));
        require_consistent(labels.size() == edges.size(), "graphs");
        std::vector<LabelledGraph> graphs;
        for (std::size_t i = 0; i < labels.size(); ++i) {
            require_consistent(edges[i].size() % 3 == 0, "graphs");
            LabelledGraph graph{.nodes = std::ssize(labels[i]), .node_labels = labels[i]};
            for (std::size_t k = 0; k < edges[i].size(); k += 3) {
                graph.edges.emplace_back(edges[i][k], edges[i][k + 1]);
                graph.edge_labels.push_back(edges[i][k + 2]);
            }
            graphs.push_back(std::move(graph));
        }
        return Samples::graphs(graphs);
    }

    static Json write_summary(const Summary& s) {
        return {
            {"stop_reason", to_string(s.stop_reason)},
            {"objective", s.objective},
            {"gap", s.gap},
            {"iterations", s.iterations},
            {"method", s.method},
            {"warnings", s.warnings},
            {"approximation_error", s.approximation_error ? Json(*s.approximation_error) : Json()}};
    }
    static Summary read_summary(const Json& json) {
        const auto number = [](const Json& value) {
            return value.is_null() ? NAN : value.get<double>();
        };
        Summary summary{.objective = number(json.at("objective")),
                        .gap = number(json.at("gap")),
                        .iterations = whole(json.at("iterations")),
                        .method = json.at("method").get<std::string>(),
                        .warnings = json.at("warnings").get<Texts>()};
        if (const Json& error = json.at("approximation_error"); !error.is_null()) {
            summary.approximation_error = error.get<double>();
        }
        summary.stop_reason = stop_reason_named(json.at("stop_reason").get<std::string>());
        return summary;
    }

    Json write_expansion(const ExpansionData& expansion) {
        const Coefficients& c = expansion.coefficients();
        const Kernel& kernel = expansion.basis().kernel();
        const std::vector<double> checks = check_values(expansion.basis());
        if (!user_kernels(kernel).empty()) { // the file must give this model back
            restore_kernel(kernel.text(), std::array{kernel}, expansion.basis().samples(), checks);
        }
        return {{"kernel", kernel.text()},
                {"check_values", write_copy(checks)},
                {"basis", write_samples(expansion.basis().samples())},
                {"starts", write_array(c.starts)},
                {"rows", write_array(c.rows)},
                {"values", write_array(c.values)},
                {"offsets", write_array(expansion.offsets())}};
    }
    Expansion read_expansion(const Json& json) {
        const Samples basis = read_samples(json.at("basis"), true);
        const auto checks = json.contains("check_values")
                                ? read_array<double>(json.at("check_values"))
                                : std::vector<double>();
        return make_expansion(
            restore_kernel(json.at("kernel").get<std::string>(), kernels_, basis, checks), basis,
            {read_array<Index>(json.at("starts")), read_array<Index>(json.at("rows")),
             read_array<double>(json.at("values"))},
            read_array<double>(json.at("offsets")));
    }

    /// A basis is compact, so its storage is in the samples' order.
    Json write_samples(const Samples& samples) {
        if (const auto* rows = storage_if<DenseRows>(samples); rows != nullptr && rows->is_bits()) {
            return {
                {"kind", "bits"}, {"features", rows->width}, {"words", write_array(rows->bits)}};
        }
        if (const auto* rows = storage_if<GraphRows>(samples)) {
            return write_graphs(*rows);
        }
        if (const auto* rows = storage_if<SeriesRows>(samples)) {
            Json json = write_lists(rows->items);
            json.update({{"kind", "series"}, {"channels", rows->channels}});
            return json;
        }
        if (const auto* rows = storage_if<DenseRows>(samples)) {
            return {{"kind", "dense"},
                    {"features", rows->width},
                    {"values", write_array(rows->values)}};
        }
        if (const auto* rows = storage_if<SparseRows>(samples)) {
            return {{"kind", "sparse"},
                    {"features", rows->width},
                    {"first_index", rows->first_number ? Json(*rows->first_number) : Json()},
                    {"starts", write_array(rows->starts)},
                    {"columns", write_array(rows->columns)},
                    {"values", write_array(rows->values)}};
        }
        if (const auto* rows = storage_if<StringRows>(samples)) {
            return {{"kind", "strings"}, {"texts", write_texts(rows->texts)}};
        }
        if (const auto* rows = storage_if<PrecomputedRows>(samples)) {
            return {{"kind", "precomputed"},
                    {"features", rows->values.width},
                    {"columns", write_array(rows->ids)},
                    {"diagonal", write_array(rows->diagonal)}};
        }
        if (const auto* rows = storage_if<ObjectRows>(samples)) {
            const auto codec = std::ranges::find(codecs_, rows->type, &Codec::type);
            if (codec == codecs_.end()) {
                fail("the model's samples are of a user's type, so saving needs a Registry with "
                     "its codec");
            }
            Texts texts;
            for (const auto& item : rows->items) {
                texts.push_back(codec->encode(item.get()));
            }
            return {{"kind", "objects"}, {"codec", codec->name}, {"texts", write_texts(texts)}};
        }
        Json json = {{"kind", "parts"}};
        for (const Samples& part : parts_of(samples)) {
            json["parts"].push_back(write_samples(part));
        }
        return json;
    }
    Samples read_samples(const Json& json, bool may_have_parts) {
        const auto kind = json.at("kind").get<std::string>();
        if (kind == "dense") {
            return Samples::dense(read_array<double>(json.at("values")),
                                  whole(json.at("features")));
        }
        if (kind == "bits") {
            return bit_samples(read_array<std::uint64_t>(json.at("words")),
                               whole(json.at("features")));
        }
        if (kind == "graphs") {
            return read_graphs(json);
        }
        if (kind == "series") {
            SeriesRows rows{whole(json.at("channels")), {}};
            for (std::vector<double>& values : read_lists<double>(json)) {
                require_consistent(rows.channels > 0 && std::ssize(values) % rows.channels == 0 &&
                                       !values.empty(),
                                   "series");
                add_series(rows, std::move(values), 0);
            }
            const Index size = std::ssize(rows.items);
            return make_samples(std::move(rows), size);
        }
        if (kind == "sparse") {
            const Json& first = json.at("first_index");
            require_consistent(first.is_null() || first == 0 || first == 1, "sparse samples");
            return checked_samples({whole(json.at("features")),
                                    read_array<Index>(json.at("starts")),
                                    read_array<std::int32_t>(json.at("columns")),
                                    read_array<double>(json.at("values")),
                                    first.is_null() ? std::nullopt : std::optional(whole(first))});
        }
        if (kind == "strings") {
            return Samples::strings(read_texts(json.at("texts")));
        }
        if (kind == "precomputed") {
            PrecomputedRows rows{{whole(json.at("features")), {}, nullptr},
                                 read_array<Index>(json.at("columns")),
                                 read_array<double>(json.at("diagonal"))};
            const Index size = std::ssize(rows.ids);
            require_positions(rows.ids, rows.values.width);
            require_consistent(std::ssize(rows.diagonal) == size, "precomputed samples");
            return make_samples(std::move(rows), size);
        }
        if (kind == "objects") {
            const auto name = json.at("codec").get<std::string>();
            const auto codec = std::ranges::find(codecs_, name, &Codec::name);
            if (codec == codecs_.end()) {
                fail("the model's samples need a Registry with the codec '{:.40}'", name);
            }
            ObjectRows rows{codec->type, {}};
            for (const std::string& text : read_texts(json.at("texts"))) {
                rows.items.push_back(codec->decode(text));
            }
            const Index size = std::ssize(rows.items);
            return make_samples(std::move(rows), size);
        }
        require_consistent(kind == "parts" && may_have_parts, "samples");
        std::vector<Samples> parts;
        for (const Json& part : json.at("parts")) {
            parts.push_back(read_samples(part, false));
        }
        return Samples::join(std::move(parts));
    }

    std::string_view arrays_;
    const std::vector<Kernel>& kernels_;
    const std::vector<Codec>& codecs_;
    std::size_t bytes_read_ = 0;
    std::vector<std::string_view> pieces_;
    std::deque<std::string> copies_;
    std::size_t bytes_written_ = 0;
};

} // namespace

std::string model_bytes(const Model& model, const Registry& registry) {
    Archive archive(registry);
    std::string bytes;
    for (const std::string_view piece : archive.write_file(impl(model))) {
        bytes += piece;
    }
    return bytes;
}

std::string stored_sample_kind(InputFile& file) {
    const Json json = Json::parse(read_container(file).description, nullptr, false);
    const Json::json_pointer place("/expansions/0/basis/kind");
    return json.contains(place) && json[place].is_string() ? json[place].get<std::string>() : "";
}

Model read_model(InputFile& file, const Registry& registry) {
    Container container = read_container(file);
    try {
        return Archive(registry, container.arrays).read_model(Json::parse(container.description));
    } catch (const Json::exception& error) {
        fail("{}: the model file is not well formed: {:.200}", file.name(), error.what());
    } catch (const Error& error) {
        fail("{}: {}", file.name(), error.what());
    }
}

} // namespace detail

void save(const Model& model, const std::filesystem::path& path, const Registry& registry) {
    detail::Archive archive(registry);
    detail::write_atomically(path, archive.write_file(detail::impl(model)));
}

Model load(const std::filesystem::path& path, const Registry& registry) {
    detail::InputFile file(path);
    return read_model(file, registry);
}

} // namespace mercer

#include "input/inputs.hpp"
#include "input/data_source.hpp"
#include "input/role_flags.hpp"

#include <mercer/detail/data_files.hpp>
#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/front_end.hpp>
#include <mercer/detail/number_text.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/storage.hpp>
#include <mercer/detail/samples/structured.hpp>
#include <set>

namespace mercer::cli {
using namespace detail;

namespace {

/// Series of one length serve a kernel on vectors too.
Samples as_taken_by(const Kernel& kernel, const Samples& samples) {
    return samples.kind() == Samples::Kind::series && !takes_series(kernel)
               ? series_as_vectors(samples)
               : samples;
}

/// The length of all the series, or of the dense vectors; 0 if there is no such length.
Index common_length(const Samples& x) {
    if (x.kind() != Samples::Kind::series) {
        return x.kind() == Samples::Kind::dense ? x.features() : 0;
    }
    std::set<Index> lengths;
    for (Index i = 0; i < x.size(); ++i) {
        lengths.insert(std::ssize(item_at<SeriesRows>(x, i)));
    }
    return lengths.size() == 1 ? *lengths.begin() : 0;
}

/// An array (series, 1, n) is read as one channel, but a model of n channels takes it as one step.
Samples with_channels_of(const Samples& basis, const Samples& x) {
    const auto* wanted = storage_if<SeriesRows>(basis);
    const auto* given = storage_if<SeriesRows>(x);
    const bool is_one_step = wanted != nullptr && given != nullptr && given->channels == 1 &&
                             common_length(x) == wanted->channels;
    return is_one_step ? vectors_as_series(series_as_vectors(x), wanted->channels) : x;
}

/// Whether what a UCR file gave as labels are the first steps of series that have none. They are
/// if the rest are one step shorter than the model's, or if they are fractions and none of its
/// classes.
bool lacks_labels(const Input& input, const Model& model, const Samples& basis) {
    const arma::mat& firsts = input.targets.numbers;
    if (firsts.is_empty()) {
        return false;
    }
    const Index length = common_length(input.samples);
    const bool is_short = length > 0 && length + 1 == common_length(basis);
    if (algorithm_of(model).targets != TargetKind::classes) {
        return is_short;
    }
    const Index unknown = std::ranges::count(input.targets.positions_in(model), -1);
    const bool has_fractions = arma::any(arma::vectorise(firsts != arma::round(firsts)));
    return (is_short && unknown > 0) || (has_fractions && unknown == input.samples.size());
}

TrainingTable understand_table(const Flags& flags, const DataSource& file, const Reading& reading,
                               const Run& run) {
    const std::vector<std::string> expected = {flags.text("target").value_or("")};
    RoleRequest request = requested_roles(flags, reading);
    const Table table = file.read_table(std::span(expected).first(flags.has("target") ? 1 : 0));
    if (takes_precomputed(reading.kernels[0])) { // whose columns are all numbers, as they are
        TableData plain = impl(table);
        plain.declared_roles.assign(plain.width(), Role::number);
        request.wants_extras = false;
        return {plain.subset(sequence(plain.size())), request, reading.targets, run};
    }
    return {table, request, reading.targets, run};
}

Input read_training_table(const Flags& flags, const DataSource& file, const Reading& reading) {
    const Control control = flags.control();
    const Run run = Run(control).unstoppable();
    TrainingTable found = understand_table(flags, file, reading, run);
    if (!reading.keeps_table) {
        found.table.reset();
    }
    DataView view = found.view(run);
    return {view.samples,
            std::move(found.targets),
            found.table,
            std::move(view.encoder),
            view.columns,
            std::move(found.kept),
            std::move(found.warnings)};
}

Samples precomputed_from(const Input& input, const std::string& name, std::optional<Index> width) {
    try {
        return input.samples.kind() == Samples::Kind::sparse && !input.encoder
                   ? as_precomputed(input.samples, width)
                   : Samples::precomputed(input.samples.to_matrix());
    } catch (const DataError& error) {
        fail("{}: {}", name, error.what());
    }
}

void add_targets_file(const Flags& flags, Input& input) {
    if (flags.has("targets") && !flags.peers()) {
        input.targets =
            read_targets(flags.required("targets"),
                         input.columns || input.table ? std::nullopt : flags.text("target"),
                         input.samples.size());
        input.targets.keep_case = keeps_case(flags);
        require_one_per_sample(
            "targets", std::max(rows_of(input.targets.numbers), std::ssize(input.targets.texts)),
            input.samples.size());
    }
}

} // namespace

TargetColumns read_targets(const std::string& path, const std::optional<std::string>& columns,
                           std::optional<Index> samples) {
    InputFile file(path);
    const Format format = format_of(file);
    if (format == Format::array) {
        return {read_array(file).to_matrix()};
    }
    std::string_view start = file.peek(256);
    start = start.substr(0, start.find_first_of("\r\n"));
    if (format == Format::libsvm && to_number<double>(take_token(start)) &&
        take_token(start).find(':') != std::string_view::npos) {
        return {arma::vec(read_libsvm(file).targets)};
    }
    const Table table = read_table(file, {}, {});
    const TableData& own = impl(table);
    Indices named = sequence(own.width());
    std::erase_if(named,
                  [&](Index j) { return own.width() > 1 && own.names[j].empty(); }); // a row index
    const TargetColumns targets =
        TargetColumns::in(own, columns ? own.select(*columns) : named, TargetKind::none);
    const bool has_numbered_header =
        !own.has_header && own.width() == 1 && samples == own.size() - 1 && own.at(0, 0) == "0";
    return has_numbered_header ? targets.subset(sequence(*samples, 1)) : targets;
}

Input read_training(const Flags& flags, const std::string& path, const Reading& reading) {
    const Kernel& kernel = reading.kernels[0];
    const bool is_main = reading.is_main;
    const DataSource file(flags, path, kernel, reading.targets != TargetKind::none);
    Input input =
        file.is_table() ? read_training_table(flags, file, reading) : file.read_samples(is_main);
    if (flags.has("kernel") || (!is_main && flags.has("kernel2"))) {
        input.samples = as_taken_by(kernel, input.samples);
        input.usual_kernel.reset();
    }
    if (takes_precomputed(kernel)) {
        input.samples = precomputed_from(input, file.name(), {});
        input.encoder.reset();
    }
    if (is_main) {
        add_targets_file(flags, input);
    }
    input.columns = input.encoder ? input.columns : nullptr;
    return input;
}

Input read_for_model(const Flags& flags, const std::string& path, const Model& model, Index view,
                     bool is_main) {
    const Expansion& functions = views_of(model)[view];
    std::optional<Encoder> encoder = Encoder::of(model, view);
    const DataSource file(flags, path, functions.kernel(),
                          !encoder || algorithm_of(model).targets != TargetKind::none);
    const bool is_supervised = encoder && !encoder->names({Role::target}).empty();
    const TargetKind kind = is_supervised && algorithm_of(model).targets == TargetKind::quantities
                                ? TargetKind::quantities
                                : TargetKind::classes;
    Input input{Samples::strings({})};
    if (!file.is_table()) {
        if (encoder && !encoder->names({Role::category, Role::text, Role::date}).empty()) {
            fail("{}: is not a table, but the model reads columns of text", file.name());
        }
        input = file.read_samples(view == 0);
        if (file.is_ucr() && lacks_labels(input, model, functions.basis())) {
            input.samples = with_first_steps(input.samples, to_vector(input.targets.numbers));
            input.targets = {};
            input.warnings.push_back(
                fmt::format("{}: seems to have no labels, so its first column is taken as a step",
                            file.name()));
        }
        input.samples =
            as_taken_by(functions.kernel(), with_channels_of(functions.basis(), input.samples));
    } else {
        input.table =
            file.read_table(encoder ? encoder->names({Role::number, Role::category, Role::text,
                                                      Role::date, Role::target})
                                    : std::vector<std::string>());
        const TableData& table = impl(*input.table);
        input.warnings = table.warnings;
        input.empty_lines = table.empty_lines;
        Indices targets =
            flags.has("target") && view == 0 ? table.select(flags.required("target")) : Indices();
        if (!encoder) { // every other column is a feature, in order
            std::vector roles(table.width(), functions.basis().kind() == Samples::Kind::strings
                                                 ? Role::text
                                                 : Role::number);
            std::ranges::for_each(targets, [&](Index j) { roles[j] = Role::target; });
            encoder.emplace(table.names, roles, table.has_header);
        }
        const Indices places = encoder->locate(table);
        const Control control = flags.control();
        input.samples = encoder->encode(table, places, &input.warnings, Run(control).unstoppable());
        targets =
            targets.empty() ? gather(places, with_role(encoder->roles(), Role::target)) : targets;
        if (std::ranges::count(targets, -1) == 0) {
            input.targets = TargetColumns::in(table, targets, kind);
        }
        input.encoder = encoder;
    }
    if (!input.empty_lines.empty()) {
        input.warnings.push_back(
            fmt::format("{}, line {}: is empty, and is left out ({} such rows), so later results "
                        "do not line up with the file's rows",
                        file.name(), input.empty_lines[0], input.empty_lines.size()));
    }
    if (functions.basis().kind() == Samples::Kind::precomputed) {
        input.samples = precomputed_from(input, file.name(), functions.basis().features());
    }
    if (view == 0 && is_main) {
        add_targets_file(flags, input);
    }
    return input;
}

} // namespace mercer::cli

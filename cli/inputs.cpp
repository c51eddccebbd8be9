#include "inputs.hpp"
#include "data_source.hpp"
#include "roles.hpp"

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

/// Class labels are text as soon as one of them is, or is a code such as 007, or has more digits
/// than a double holds.
TargetColumns targets_in(const TableData& table, const Indices& columns, TargetKind kind) {
    TargetColumns given;
    const auto is_word = [&](Index row) {
        const std::string_view cell = table.at(row, columns[0]);
        const bool is_code = kind == TargetKind::classes && cell.size() > 1 && cell[0] == '0' &&
                             cell[1] >= '0' && cell[1] <= '9';
        const bool is_long = kind == TargetKind::classes &&
                             cell.find_first_not_of("+-0123456789") == std::string_view::npos &&
                             std::abs(to_number<double>(cell).value_or(0)) >= 0x1p53;
        return !is_missing(cell) && (is_code || is_long || !is_any_number(cell));
    };
    if (kind != TargetKind::quantities && columns.size() == 1 &&
        std::ranges::any_of(sequence(table.size()), is_word)) {
        for (Index row = 0; row < table.size(); ++row) {
            given.texts.emplace_back(
                is_missing(table.at(row, columns[0])) ? "" : table.at(row, columns[0]));
        }
        return given;
    }
    for (const Index column : columns) {
        given.numbers.insert_cols(given.numbers.n_cols, arma::vec(table.numbers(column)));
    }
    return given;
}

Input read_training_table(const Flags& flags, const DataSource& file, const Kernel& kernel,
                          TargetKind targets, bool is_main) {
    const std::vector<std::string> expected = {flags.text("target").value_or("")};
    Table table = file.read_table(std::span(expected).first(flags.has("target") ? 1 : 0));
    const std::vector<Role> roles = choose_roles(
        flags, impl(table), kernel, targets != TargetKind::none && !flags.has("targets"), is_main);
    Input input{Samples::strings({}),
                targets_in(impl(table), with_role(roles, Role::target), targets)};
    input.warnings = impl(table).warnings;
    if (const Indices known = input.targets.known_rows(); targets != TargetKind::none &&
                                                          !input.targets.is_empty() &&
                                                          std::ssize(known) < table.size()) {
        if (known.empty()) {
            fail("{}: no row has a target", file.name());
        }
        input.warnings.push_back(fmt::format("{} rows have no target, and are left out",
                                             table.size() - std::ssize(known)));
        input.kept = {known, table.size()};
        input.targets = input.targets.subset(known);
        TableData part = impl(table);
        part.rows = gather(part.rows, known);
        table = Access::wrap<Table>(std::make_shared<const TableData>(std::move(part)));
    }
    const TableData& data = impl(table);
    for (Index j = 0; j < data.width() && data.width() <= 200;
         ++j) { // wider ones are pixels and the like
        if (const auto warning = column_warning(data, j, roles[j])) {
            input.warnings.push_back(*warning);
        }
    }
    input.table = table;
    input.encoder.emplace(data, roles, sequence(data.size()));
    input.samples = input.encoder->encode(data, sequence(data.width()), nullptr);
    require_all_used(input, kernel);
    return input;
}

Samples precomputed_from(const Input& input, const std::string& name, std::optional<Index> width) {
    try {
        return input.samples.kind() == Samples::Kind::sparse && !input.table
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
                         input.table ? std::nullopt : flags.text("target"), input.samples.size());
        require_one_per_sample(
            "targets", std::max(rows_of(input.targets.numbers), std::ssize(input.targets.texts)),
            input.samples.size());
    }
}

} // namespace

std::vector<Flag> input_flags(bool for_training) {
    std::vector<Flag> flags = {
        {"target", "COLUMNS",
         for_training ? "a table's target, by name or by number from 1 (default: the last column)"
                      : "a table's column of true values, if not the one that training had"},
        {"targets", "FILE",
         "the targets, from a second file: .npy, IDX or text; if DATA is no table, --target picks "
         "its column"},
        {"format", "NAME",
         "libsvm, table, array, tudataset, ucr, ts, fps or fasta (default: from the content)"},
        {"encoding", "NAME", "of a table, such as windows-1252 (default UTF-8)"},
        {"separator", "NAME", "comma, semicolon, tab, space or | (default: from the content)"},
        {"decimal", "MARK", "point or comma (default: from the content)"},
        {"header", "ANSWER", "yes or no (default: from the content)"}};
    if (for_training) {
        flags.insert(
            flags.begin() + 1,
            {{"ignore", "COLUMNS", "columns to leave out"},
             {"categories", "COLUMNS", "columns to read as categories, even if they hold numbers"},
             {"text", "COLUMNS",
              "columns for string kernels, which are parts 1, 2, ... (default: the one with text)"},
             {"scale", "METHOD",
              "standard, minmax or none (default: standard for tables and for features of unlike "
              "sizes, if it suits the kernel)"}});
    }
    return flags;
}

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
        targets_in(own, columns ? own.select(*columns) : named, TargetKind::none);
    const bool has_numbered_header =
        !own.has_header && own.width() == 1 && samples == own.size() - 1 && own.at(0, 0) == "0";
    return has_numbered_header ? targets.subset(sequence(*samples, 1)) : targets;
}

Input read_training(const Flags& flags, const std::string& path, const Kernel& kernel,
                    TargetKind targets, bool is_main) {
    const DataSource file(flags, path, kernel, targets != TargetKind::none);
    Input input = file.is_table() ? read_training_table(flags, file, kernel, targets, is_main)
                                  : file.read_samples(is_main);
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
    return input;
}

Input read_for_model(const Flags& flags, const std::string& path, const Model& model, Index view) {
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
        if (encoder && !encoder->names({Role::category, Role::text}).empty()) {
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
        input.table = file.read_table(
            encoder ? encoder->names({Role::number, Role::category, Role::text, Role::target})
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
            for (const Index j : with_role(roles, Role::number)) {
                if (arma::vec(table.numbers(j)).has_nan()) {
                    fail("{}: column {} has missing values, but the model has no medians to fill "
                         "them with",
                         table.file, j + 1);
                }
            }
            encoder.emplace(table, roles, IndexSpan());
        }
        const Indices places = encoder->locate(table);
        input.samples = encoder->encode(table, places, &input.warnings);
        targets =
            targets.empty() ? gather(places, with_role(encoder->roles(), Role::target)) : targets;
        if (std::ranges::count(targets, -1) == 0) {
            input.targets = targets_in(table, targets, kind);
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
    if (view == 0) {
        add_targets_file(flags, input);
    }
    return input;
}

} // namespace mercer::cli

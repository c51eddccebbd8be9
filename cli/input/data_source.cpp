#include "input/data_source.hpp"

#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/structured.hpp>
#include <mercer/kernels/text.hpp>

namespace mercer::cli {
using namespace detail;

namespace {

TableOptions table_options(const Flags& flags) {
    return {.encoding = flags.text("encoding").value_or("UTF-8"),
            .separator = flags.choice<char>("separator", {{",", ','},
                                                          {"comma", ','},
                                                          {";", ';'},
                                                          {"semicolon", ';'},
                                                          {"tab", '\t'},
                                                          {"space", ' '},
                                                          {"|", '|'}}),
            .decimal = flags.choice<char>("decimal",
                                          {{".", '.'}, {"point", '.'}, {",", ','}, {"comma", ','}}),
            .header = flags.choice<bool>("header", {{"yes", true}, {"no", false}}),
            .date_order = flags.choice<DateOrder>(
                "date-order", {{"dmy", DateOrder::day_first}, {"mdy", DateOrder::month_first}})};
}

/// A UCR file is a table with no mark of its own, so only a kernel on series tells them apart.
Format found_format(const Flags& flags, InputFile& file, bool wants_series, bool may_have_targets) {
    const Format found = format_of(file);
    if (wants_series && (found == Format::table || found == Format::libsvm)) {
        return series_format_of(file);
    }
    const bool is_column =
        !may_have_targets && file.peek(1 << 16).find(':') == std::string_view::npos;
    return found == Format::libsvm && (flags.has("encoding") || is_column) ? Format::table : found;
}

std::string_view usual_kernel(Format format) {
    switch (format) {
    case Format::tudataset:
        return "normalize(weisfeiler_lehman())";
    case Format::fps:
        return "tanimoto()";
    case Format::fasta:
        return "normalize(spectrum())";
    default:
        return "global_alignment()";
    }
}

} // namespace

DataSource::DataSource(const Flags& flags, const std::string& path, const Kernel& kernel,
                       bool may_have_targets)
    : flags_(flags), path_(path), wants_series_(takes_series(kernel)), format_(Format::tudataset) {
    const auto given = flags.choice<Format>("format", {{"libsvm", Format::libsvm},
                                                       {"table", Format::table},
                                                       {"array", Format::array},
                                                       {"tudataset", Format::tudataset},
                                                       {"ucr", Format::ucr},
                                                       {"ts", Format::ts},
                                                       {"fps", Format::fps},
                                                       {"fasta", Format::fasta}});
    if (given ? *given != Format::tudataset : !is_tudataset(path)) {
        file_ = std::make_unique<InputFile>(path);
        format_ = given ? *given : found_format(flags, *file_, wants_series_, may_have_targets);
        format_ = format_ == Format::ucr ? series_format_of(*file_) : format_;
    }
}

Table DataSource::read_table(std::span<const std::string> expected) const {
    const Control control = flags_.control();
    return detail::read_table(*file_, table_options(flags_), expected, Run(control).unstoppable());
}

StructuredDataset DataSource::read_structured() const {
    switch (format_) {
    case Format::tudataset:
        return StructuredDataset::from_tudataset(path_);
    case Format::ucr:
        return read_ucr(*file_, table_options(flags_));
    case Format::arff_series:
        return read_arff_series(*file_, table_options(flags_));
    case Format::ts:
        return read_ts(*file_);
    case Format::fps:
        return read_fps(*file_);
    default:
        return read_fasta(*file_);
    }
}

Input DataSource::read_array_of_series() const {
    Index channels = 1;
    const Samples rows = read_array(*file_, &channels);
    const Index steps = rows.features() / channels;
    // A series of one step is no series: the array is (series, 1, time), as aeon has it.
    Input input{vectors_as_series(rows, steps == 1 ? 1 : channels)};
    if (steps > 1 && steps < channels) {
        input.warnings.push_back(
            fmt::format("{}: is read as {} steps of {} channels; if it is (series, channel, time), "
                        "swap its last two axes",
                        name(), steps, channels));
    }
    return input;
}

Input DataSource::read_samples(bool is_main) const {
    for (const std::string flag :
         {"target", "ignore", "numbers", "categories", "dates", "date-order", "text", "keep",
          "separator", "decimal", "header"}) {
        const bool applies =
            flag == "target" ? flags_.has("targets")
                             : format_ == Format::ucr && (flag == "separator" || flag == "header");
        if (flags_.has(flag) && is_main && !applies) {
            fail<OptionError>("--{} is for tables, but {} is {}", flag, name(), describe(format_));
        }
    }
    if (format_ == Format::array) {
        return wants_series_ ? read_array_of_series() : Input{read_array(*file_)};
    }
    if (format_ == Format::libsvm) {
        Indices empty_lines;
        const Dataset data = read_libsvm(*file_, &empty_lines, flags_.control());
        return {.samples = data.samples,
                .targets =
                    data.targets.empty() ? TargetColumns() : TargetColumns{arma::vec(data.targets)},
                .empty_lines = empty_lines};
    }
    StructuredDataset data = read_structured();
    return {.samples = data.samples,
            .targets = data.targets.empty() ? TargetColumns{{}, std::move(data.labels)}
                                            : TargetColumns{arma::vec(data.targets)},
            .warnings = data.warnings,
            .usual_kernel = parse_kernel(usual_kernel(format_)),
            .has_quantities = data.has_quantities};
}

} // namespace mercer::cli

#include "data_source.hpp"

#include <mercer/detail/require.hpp>
#include <mercer/detail/structured.hpp>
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
            .header = flags.choice<bool>("header", {{"yes", true}, {"no", false}})};
}

/// A UCR file is a table with no mark of its own, so only a kernel on series tells them apart.
Format found_format(const Flags& flags, InputFile& file, bool wants_series) {
    const Format found = format_of(file);
    if (wants_series && (found == Format::table || found == Format::libsvm)) {
        return Format::ucr;
    }
    return found == Format::libsvm && flags.has("encoding") ? Format::table : found;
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

DataSource::DataSource(const Flags& flags, const std::string& path, const Kernel& kernel)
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
        format_ = given ? *given : found_format(flags, *file_, wants_series_);
    }
}

Table DataSource::read_table(std::span<const std::string> expected) const {
    return detail::read_table(*file_, table_options(flags_), expected);
}

StructuredDataset DataSource::read_structured() const {
    switch (format_) {
    case Format::tudataset:
        return StructuredDataset::from_tudataset(path_);
    case Format::ucr:
        return read_ucr(*file_, table_options(flags_));
    case Format::ts:
        return read_ts(*file_);
    case Format::fps:
        return read_fps(*file_);
    default:
        return read_fasta(*file_);
    }
}

Input DataSource::read_samples(bool is_main) const {
    for (const std::string flag :
         {"target", "ignore", "categories", "text", "keep", "separator", "decimal", "header"}) {
        const bool applies =
            flag == "target" ? flags_.has("targets")
                             : format_ == Format::ucr && (flag == "separator" || flag == "header");
        if (flags_.has(flag) && is_main && !applies) {
            fail<OptionError>("--{} is for tables, but {} is {}", flag, name(), describe(format_));
        }
    }
    if (format_ == Format::array) {
        Index channels = 1;
        const Samples rows = read_array(*file_, &channels);
        return {wants_series_ ? vectors_as_series(rows, channels) : rows};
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
            .usual_kernel = parse_kernel(usual_kernel(format_))};
}

} // namespace mercer::cli

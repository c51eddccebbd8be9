#include "table/split.hpp"

#include <mercer/detail/data_files.hpp>
#include <mercer/detail/number_text.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/vectors.hpp>

#include <boost/algorithm/string.hpp>

namespace mercer::detail {
namespace {

bool is_feature(std::string_view token) {
    return token.starts_with("qid:") || (take_number<double>(token) && token.starts_with(':'));
}

} // namespace

std::string_view describe(Format format) {
    constexpr std::array names = {"in LIBSVM's format",
                                  "a table",
                                  "an array",
                                  "a TUDataset",
                                  "in the UCR archive's format",
                                  "a .ts file of series",
                                  "an FPS file of fingerprints",
                                  "a FASTA file",
                                  "an ARFF file of series"};
    return names.at(static_cast<std::size_t>(format));
}

Format series_format_of(InputFile& file) {
    return is_arff(file.peek(1 << 16)) ? Format::arff_series : Format::ucr;
}

Format format_of(InputFile& file) {
    if (const auto format = structured_format_of(file)) {
        return *format;
    }
    refuse_other_formats(file);
    // These names also bring a damaged file to the reader that can say what is wrong with it.
    std::filesystem::path name = boost::to_lower_copy(file.name());
    name = name.extension() == ".gz" || name.extension() == ".bz2" ? name.stem() : name;
    const std::string_view start = file.peek(1 << 16);
    if (name.extension() == ".fps") {
        return Format::fps;
    }
    if (name.extension() == ".ts" && boost::icontains(start, "@data")) {
        return Format::ts;
    }
    if (std::ranges::count(std::array{".fasta", ".fa", ".fna", ".faa"}, name.extension().string()) >
            0 &&
        start.find('>') != std::string_view::npos) {
        return Format::fasta;
    }
    std::string_view text = file.peek(1 << 16);
    const bool is_idx =
        text.size() > 4 && text[0] == 0 && text[1] == 0 && text[2] >= 8 && text[2] <= 14;
    if (is_idx || text.starts_with("\x93NUMPY")) {
        return Format::array;
    }
    if (is_arff(text) || boost::icontains(file.name(), ".csv") ||
        boost::icontains(file.name(), ".tsv")) {
        return Format::table;
    }
    text.remove_prefix(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
    int lead = 0; // of the lines that look like LIBSVM's over those that do not
    for (int seen = 0; seen < 20 && !text.empty();) {
        std::string_view line = text.substr(0, text.find_first_of("\r\n"));
        text.remove_prefix(std::min(line.size() + 1, text.size()));
        line = line.substr(0, line.find('#'));
        const bool has_separators = line.find_first_of(",;") != std::string_view::npos;
        const std::string_view first = take_token(line);
        const std::string_view second = take_token(line);
        const bool is_label =
            to_number<double>(first) || (first.find(',') != std::string_view::npos &&
                                         boost::all(first, boost::is_any_of("0123456789,")) &&
                                         second.find(',') == std::string_view::npos);
        if (!second.empty() || (!first.empty() && !to_number<double>(first))) {
            ++seen;
            lead += (is_feature(second) &&
                     (is_label || !has_separators || is_feature(take_token(line)))) ||
                            (is_feature(first) && !has_separators && second.empty())
                        ? 1
                        : -1;
        }
    }
    return lead >= 0 ? Format::libsvm : Format::table;
}

Samples as_precomputed(const Samples& rows, std::optional<Index> width) {
    const Vectors x(rows);
    const Index shift = *storage_if<SparseRows>(rows)->first_number - 1;
    const Index columns = width.value_or(x.width() + shift);
    Indices ids(width ? 0 : x.size(), -1);
    for (Index i = 0; i < x.size(); ++i) {
        // Zeros may be left out, but a row that is mostly zeros is not of this form at all.
        if (x.width() + shift < columns || columns < 1 || 1000 * x[i].size() < columns) {
            fail("row {} has {} values, but precomputed rows need {}, one for each training sample",
                 i + 1, x[i].size() + shift, width.value_or(std::max(columns, x.size())));
        }
    }
    const auto fill = [&](double* values) {
        for (Index i = 0; i < x.size(); ++i) {
            x[i].for_each([&](Index column, double value) {
                if (column + shift >= 0 && column + shift < columns) {
                    values[i * columns + column + shift] = value;
                } else if (column + shift < 0 && !width && value >= 1 &&
                           value <= static_cast<double>(columns) && value == std::floor(value)) {
                    ids[i] = static_cast<Index>(value) - 1;
                }
            });
            if (!width && ids[i] < 0) {
                fail("row {} must start with 0:N, its number from 1 to {}, as precomputed training "
                     "rows do",
                     i + 1, columns);
            }
        }
    };
    DenseRows values = filled_rows(x.size(), columns, fill);
    return make_samples(PrecomputedRows{std::move(values), std::move(ids), {}}, x.size());
}

} // namespace mercer::detail

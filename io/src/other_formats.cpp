// Files that people may try, and that are not read: each is named, with the way to convert it.

#include <mercer/detail/data_files.hpp>
#include <mercer/detail/require.hpp>

#include <boost/algorithm/string.hpp>

namespace mercer::detail {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view as_table = "save it as CSV";
constexpr std::string_view as_array = "save it as CSV, or with numpy.save";
constexpr std::string_view unpack = "unpack it first, or compress it with gzip or bzip2";

struct OtherFormat {
    std::string_view name;
    std::string_view advice;
    std::string_view magic = {};
    std::size_t offset = 0;
};

constexpr std::array<OtherFormat, 24> by_magic = {{
    {"compressed with xz", unpack,
     "\xFD"
     "7zXZ"},
    {"compressed with Zstandard", unpack, "\x28\xB5\x2F\xFD"},
    {"compressed with LZ4", unpack, "\x04\x22\x4D\x18"},
    {"a 7z archive", unpack, "7z\xBC\xAF"},
    {"a RAR archive", unpack, "Rar!\x1A"},
    {"a tar archive", "unpack it first", "ustar\0"sv, 257},
    {"a tar archive", "unpack it first", "ustar  \0"sv, 257},
    {"an Excel workbook (.xls)", as_table, "\xD0\xCF\x11\xE0"},
    {"a Parquet file", as_table, "PAR1\x15"},
    {"an Arrow or Feather file", as_table, "ARROW1\0"sv},
    {"an HDF5 file", as_array, "\x89HDF"},
    {"a MATLAB file", as_array, "MATLAB 5.0 MAT"},
    {"a MATLAB file", as_array, "MATLAB 7.3 MAT"},
    {"a NetCDF file", as_array, "CDF\x01"},
    {"an SQLite database", as_table, "SQLite format 3"},
    {"an R data file", as_table, "X\n\0\0\0"sv},
    {"an R data file", as_table, "X\n\0\0\0"sv, 5},
    {"an SPSS file", as_table, "$FL2@"},
    {"a Stata file", as_table, "<stata_dta>"},
    {"a PDF document", as_table, "%PDF-"},
    {"a PNG image", as_array, "\x89PNG"},
    {"a JPEG image", as_array, "\xFF\xD8\xFF"},
    {"a Matrix Market file", "save it in LIBSVM's format", "%%MatrixMarket"},

    {"a Mercer model", "give the model first, and then the data", "\x89MERCER"},
}};

/// A line of a sequence is letters alone, but for gaps and stops.
bool is_sequence(std::string_view line) {
    return !line.empty() &&
           boost::all(line, boost::is_alpha(std::locale::classic()) || boost::is_any_of("-*. "));
}

/// The first lines that are not empty, and do not start with one of `comments`.
std::array<std::string_view, 3> first_lines(std::string_view text, std::string_view comments = {}) {
    text.remove_prefix(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
    std::array<std::string_view, 3> lines;
    for (std::size_t found = 0; found < lines.size() && !text.empty();) {
        text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
        const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
        text.remove_prefix(line.size());
        if (line.substr(0, 1).find_first_of(comments) == std::string_view::npos) {
            lines[found++] = line;
        }
    }
    return lines;
}

std::optional<OtherFormat> text_format(std::string_view text) {
    const auto lines = first_lines(text);

    if (lines[0].starts_with('@') && is_sequence(lines[1]) && lines[2].starts_with('+')) {
        return OtherFormat{"a FASTQ file", "convert it to FASTA"};
    }
    if (boost::istarts_with(lines[0], "<?xml") || boost::istarts_with(lines[0], "<!doctype") ||
        boost::istarts_with(lines[0], "<html")) {
        return OtherFormat{"an XML or HTML document", as_table};
    }
    if (lines[0] == "[" || lines[0] == "{" || lines[0].starts_with("{\"") ||
        lines[0].starts_with("[{") || lines[0].starts_with("[[")) {
        return OtherFormat{"JSON", as_table};
    }
    return {};
}

std::optional<OtherFormat> other_format(std::string_view start) {
    for (const OtherFormat& format : by_magic) {
        if (start.substr(std::min(format.offset, start.size())).starts_with(format.magic)) {
            return format;
        }
    }
    if (start.starts_with("PK\x03\x04")) { // its first members' names are in plain text
        const auto has = [&](std::string_view part) {
            return start.find(part) != std::string_view::npos;
        };
        return has(".npy")
                   ? OtherFormat{"a NumPy .npz archive", "save each array with numpy.save, and "
                                                         "give the targets with --targets"}
               : has("xl/")          ? OtherFormat{"an Excel workbook (.xlsx)", as_table}
               : has("opendocument") ? OtherFormat{"an OpenDocument spreadsheet", as_table}
                                     : OtherFormat{"a zip archive", unpack};
    }
    if (start.size() > 2 && start[0] == '\x80' && start[1] >= 2 && start[1] <= 5) {
        return OtherFormat{"a Python pickle", as_array};
    }
    return text_format(start);
}

} // namespace

std::optional<Format> structured_format_of(InputFile& file) {
    const std::string_view start = file.peek(1 << 16);
    const std::string_view first = first_lines(start)[0];
    if (boost::istarts_with(first, "#FPS1") || boost::istarts_with(first, "#num_bits=")) {
        return Format::fps;
    }
    const auto lines = first_lines(start, "#%;");
    if (lines[0].starts_with('>') && is_sequence(lines[1]) &&
        (lines[2].empty() || lines[2].starts_with('>') || is_sequence(lines[2]))) {
        return Format::fasta;
    }
    for (const char* key : {"@problemName", "@timeStamps", "@missing", "@univariate", "@dimensions",
                            "@equalLength", "@classLabel", "@targetLabel"}) {
        if (boost::istarts_with(lines[0], key) && lines[1].starts_with('@')) {
            return Format::ts;
        }
    }
    return {};
}

void refuse_other_formats(InputFile& file) {
    if (const auto format = structured_format_of(file)) {
        fail("{}: is {}, but another format is expected here", file.name(), describe(*format));
    }
    if (const auto format = other_format(file.peek(1 << 16))) {
        fail("{}: is {}, which Mercer does not read as data: {}", file.name(), format->name,
             format->advice);
    }
}

} // namespace mercer::detail

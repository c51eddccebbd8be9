// chemfp's FPS format: each line is a fingerprint in hexadecimal, and then its name. The bytes come
// in order, and each holds its eight bits from the lowest.

#include "structured/fields.hpp"

#include <mercer/detail/number_text.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/storage.hpp>
#include <mercer/detail/table/table_data.hpp>

namespace mercer {
namespace detail {
namespace {

constexpr Index most_fingerprint_bits = 1 << 24;

/// `width` comes from the header, or else is set by the first fingerprint.
void add_fingerprint(std::string_view hex, std::optional<Index>& width,
                     std::vector<std::uint64_t>& words) {
    if (const std::size_t bad = hex.find_first_not_of("0123456789abcdefABCDEF");
        bad != std::string_view::npos || hex.empty()) {
        fail("the fingerprint {} must be hexadecimal digits alone{}", in_quotes(hex),
             hex.empty() ? "" : fmt::format(", but character {} is not one", bad + 1));
    }
    const Index digits = std::ssize(hex);
    if (digits % 2 != 0) {
        fail("the fingerprint has an odd number of hexadecimal digits, {}, but each byte takes two",
             digits);
    }
    const Index bits = *(width = width.value_or(4 * digits));
    if (bits > most_fingerprint_bits) {
        fail("the fingerprints have {} bits, but the limit is {}", bits, most_fingerprint_bits);
    }
    if (digits != 2 * divide_up(bits, 8)) {
        fail("the fingerprint has {} hexadecimal digits, but {} bits take {}", digits, bits,
             2 * divide_up(bits, 8));
    }
    const std::size_t first = words.size();
    words.resize(first + words_for(bits));
    for (Index k = 0; k < digits / 2; ++k) {
        std::uint64_t byte = 0;
        std::from_chars(&hex[2 * k], &hex[2 * k] + 2, byte, 16);
        words[first + k / 8] |= byte << k % 8 * 8;
    }
    if (bits % 64 != 0 && words.back() >> bits % 64 != 0) {
        fail("the fingerprint sets a bit past the {} that num_bits gives", bits);
    }
}

} // namespace

StructuredDataset read_fps(InputFile& file) {
    std::optional<Index> width;
    std::vector<std::uint64_t> words;
    std::vector<std::string> names;
    for_each_line(file, [&](std::string_view line) {
        line = bare(line);
        const std::size_t end = std::min(line.find_first_of(" \t,;\""), line.size());
        if (ascii_lower(line.substr(0, 9)) == "#num_bits") {
            const std::string_view text = bare(line.substr(line.find('=') + 1));
            const auto bits = to_number<Index>(text.substr(0, text.find_first_of("\t,;")));
            if (!bits || *bits < 1 || (width && width != bits)) {
                fail("num_bits is {}, but must be a whole number above 0, and the same throughout",
                     in_quotes(text));
            }
            width = bits;
        } else if (!line.empty() && !line.starts_with('#')) {
            add_fingerprint(line.substr(0, end), width, words);
            const std::string_view rest = bare(line.substr(std::min(end + 1, line.size())));
            names.emplace_back(rest.substr(0, rest.find('\t')));
        }
    });
    words.shrink_to_fit();
    return completed({.samples = bit_samples(std::move(words), names.empty() ? 1 : *width),
                      .names = std::move(names)},
                     file.name());
}

} // namespace detail

StructuredDataset StructuredDataset::from_fps(const std::filesystem::path& path) {
    detail::InputFile file(path);
    return read_fps(file);
}

} // namespace mercer

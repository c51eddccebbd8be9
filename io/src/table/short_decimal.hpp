#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace mercer::detail {

/// The value of a cell that is just a minus, if any, and up to eight digits and a decimal mark; NaN
/// for any other. Most cells are, and reading them as one word takes no branch that their digits
/// decide. The digits and the power of ten are both exact, so one division rounds rightly
/// (Clinger). The cell must lie in a TextBuffer, since bytes past its end are read.
inline double short_decimal(std::string_view cell, char decimal) {
    static constexpr std::array<double, 8> powers = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7};
    constexpr std::uint64_t ones = 0x0101'0101'0101'0101;
    if (cell.empty()) {
        return NAN;
    }
    const std::size_t signs = cell[0] == '-' ? 1 : 0;
    const std::size_t length = cell.size() - signs;
    if (length - 1 >= 8) {
        return NAN;
    }
    std::uint64_t word = 0;
    std::memcpy(&word, cell.data() + signs, 8);
    // The cell goes to the high bytes, with zeros in front. Each digit then becomes its value.
    word = (word ^ (ones * '0')) << (64 - 8 * length);
    const std::uint64_t others = word ^ (ones * static_cast<unsigned char>(decimal ^ '0'));
    const std::uint64_t marks = (others - ones) & ~others & (ones << 7);
    const std::uint64_t mark = (marks & -marks) >> 7; // the lowest bit of its byte, or 0
    const std::uint64_t before = mark - (mark != 0 ? 1 : 0);
    word = (word & ~(before | mark * 0xFF)) | (word & before) << 8;
    if ((((word + ones * 0x76) | word) & (ones << 7)) != 0 || (mark != 0 && length == 1)) {
        return NAN;
    }
    // Neighbours join into numbers of two digits, then of four, then of eight.
    word = (word * 10 + (word >> 8)) & 0x00FF'00FF'00FF'00FF;
    word = (word * 100 + (word >> 16)) & 0x0000'FFFF'0000'FFFF;
    word = (word * 10'000 + (word >> 32)) & 0xFFFF'FFFF;
    const double size = static_cast<double>(static_cast<std::int64_t>(word)) /
                        powers[(std::countl_zero(mark) / 8) & 7];
    return std::bit_cast<double>(std::bit_cast<std::uint64_t>(size) | std::uint64_t{signs} << 63);
}

} // namespace mercer::detail

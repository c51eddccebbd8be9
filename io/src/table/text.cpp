// From a file's bytes to UTF-8.

#include "table/split.hpp"

#include <mercer/detail/require.hpp>

#include <atomic>
#include <iconv.h>

namespace mercer::detail {
namespace {

[[noreturn]] void refuse_size(const std::string& name) {
    fail("{}: is over 4 GB, the limit for a table: save it as .npy", name);
}

TextBuffer read_bytes(InputFile& file, const Run& run) {
    if (const std::optional<Index> size = file.plain_size()) {
        if (*size > max_table_bytes) {
            refuse_size(file.name());
        }
        TextBuffer bytes(*size);
        constexpr Index step = 4 << 20;
        run.parallel(divide_up(*size, step), heavy_task, [&](Index piece) {
            file.read_at(piece * step, bytes.data() + piece * step,
                         std::min(step, *size - piece * step));
        });
        return bytes;
    }
    std::string bytes;
    while (file.read(bytes, 1 << 20) > 0) {
        if (std::ssize(bytes) > max_table_bytes) {
            refuse_size(file.name());
        }
    }
    return TextBuffer(bytes);
}

/// As much of the bytes as is text in that encoding, in UTF-8; and whether that is all of them.
std::pair<std::string, bool> to_utf8(std::string_view bytes, const std::string& encoding) {
    iconv_t converter = iconv_open("UTF-8", encoding.c_str());
    if (reinterpret_cast<std::intptr_t>(converter) == -1) {
        fail<OptionError>("the encoding {} is unknown; 'iconv -l' lists them", in_quotes(encoding));
    }
    std::string text((encoding == "UTF-8" ? 1 : 3) * bytes.size(), '\0');
    char* in = const_cast<char*>(bytes.data()); // which it only reads
    char* out = text.data();
    std::size_t in_left = bytes.size();
    std::size_t out_left = text.size();
    iconv(converter, &in, &in_left, &out, &out_left);
    // An encoding with combining marks holds each letter back until it has seen the next.
    iconv(converter, nullptr, nullptr, &out, &out_left);
    iconv_close(converter);
    text.resize(text.size() - out_left);
    const std::size_t end = text.find('\0');
    text.resize(std::min(end, text.size()));
    return {std::move(text), in_left == 0 && end == std::string::npos};
}

/// Checks the lines on the run's threads. Those in ASCII need no closer look.
bool is_utf8(std::string_view bytes, const Run& run) {
    constexpr Index step = 1 << 18;
    std::atomic<bool> is_valid = true;
    const auto line_from = [&](Index piece) {
        return piece == 0 ? 0 : std::min(bytes.find('\n', piece * step), bytes.size());
    };
    run.parallel(divide_up(std::ssize(bytes), step), heavy_task, [&](Index piece) {
        const std::size_t start = line_from(piece);
        const std::string_view own = bytes.substr(start, line_from(piece + 1) - start);
        unsigned char bits = 0; // the highest is set by a zero byte too
        for (const unsigned char byte : own) {
            bits |= byte | static_cast<unsigned char>(byte - 1);
        }
        if (bits >= 0x80 && !to_utf8(own, "UTF-8").second) {
            is_valid = false;
        }
    });
    return is_valid;
}

} // namespace

TextBuffer read_text(InputFile& file, const TableOptions& options, const Run& run) {
    TextBuffer bytes = read_bytes(file, run);
    if (options.encoding == "UTF-8" && is_utf8(bytes.view(), run)) {
        return bytes;
    }
    const auto [text, is_whole] = to_utf8(bytes.view(), options.encoding);
    if (!is_whole) {
        fail("{}, line {}: is not {} text. Name its encoding, as in --encoding windows-1252 or "
             "--encoding UTF-16",
             file.name(), 1 + std::ranges::count(text, '\n'), options.encoding);
    }
    if (std::ssize(text) > max_table_bytes) {
        refuse_size(file.name());
    }
    return TextBuffer(text);
}

} // namespace mercer::detail

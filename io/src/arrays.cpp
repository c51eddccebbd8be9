#include <mercer/detail/data_files.hpp>
#include <mercer/detail/number_text.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/storage.hpp>
#include <mercer/io/arrays.hpp>

#include <algorithm>
#include <cstring>
#include <fcntl.h>
#include <map>
#include <unistd.h>

namespace mercer {
namespace detail {
namespace {

constexpr double most_entries = 0x1p40;
/// gzip cannot pack bytes more tightly than this, and bzip2 does so only with constant data.
constexpr double best_compression = 1100;

struct Layout {
    std::string type; ///< NumPy's code, such as "f8".
    bool is_big_endian = false;
    bool is_by_columns = false;
    Indices shape = {};
    Index header_bytes = 0;
};

std::string take_bytes(InputFile& file, Index count) {
    std::string bytes;
    if (file.read(bytes, count) < count) {
        fail("{}: the array is cut short", file.name());
    }
    return bytes;
}

Index whole_number(std::string bytes, bool is_big_endian) {
    if (!is_big_endian) {
        std::ranges::reverse(bytes);
    }
    return std::accumulate(bytes.begin(), bytes.end(), Index{0}, [](Index sum, char byte) {
        return 256 * sum + static_cast<unsigned char>(byte);
    });
}

Layout idx_layout(InputFile& file) {
    const std::map<char, std::string> types = {{8, "u1"},  {9, "i1"},  {11, "i2"},
                                               {12, "i4"}, {13, "f4"}, {14, "f8"}};
    const std::string magic = take_bytes(file, 4);
    if (magic[0] != 0 || magic[1] != 0 || !types.contains(magic[2])) {
        fail("{}: is neither a .npy nor an IDX file", file.name());
    }
    Layout layout{types.at(magic[2]), true};
    for (int axis = 0; axis < magic[3]; ++axis) {
        layout.shape.push_back(whole_number(take_bytes(file, 4), true));
    }
    return layout;
}

Layout npy_layout(InputFile& file) {
    const Index length_bytes = take_bytes(file, 8)[6] == 1 ? 2 : 4;
    const Index length =
        std::min<Index>(whole_number(take_bytes(file, length_bytes), false), 1 << 16);
    std::string header = take_bytes(file, length);
    std::erase_if(header, [](char c) { return c == ' ' || c == '\'' || c == '"'; });
    const auto field = [&](const std::string& key, const char* ends) {
        const std::size_t at = header.find(key);
        if (at == std::string::npos) {
            fail("{}: the .npy header lacks {}", file.name(), key);
        }
        return header.substr(at + key.size(), header.find_first_of(ends, at) - at - key.size());
    };
    const std::string type = field("descr:", ",}");
    Layout layout{type.substr(type.empty() ? 0 : 1),
                  type.starts_with('>'),
                  field("fortran_order:", ",}") == "True",
                  {},
                  8 + length_bytes + length};
    const std::string shape = field("shape:(", ")");
    for (std::string_view rest = shape; !rest.empty();
         rest.remove_prefix(rest.starts_with(',') ? 1 : 0)) {
        const auto size = take_number<Index>(rest);
        if (!size || *size < 0) {
            fail("{}: the .npy header has the shape {}", file.name(), in_quotes(shape));
        }
        layout.shape.push_back(*size);
    }
    return layout;
}

template <typename T> double decode(const char* bytes) {
    T value;
    std::memcpy(&value, bytes, sizeof(T));
    return static_cast<double>(value);
}

/// IEEE half precision: a sign, 5 bits of exponent and 10 of fraction.
double decode_half(const char* bytes) {
    const auto bits = static_cast<int>(decode<std::uint16_t>(bytes));
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    const double size = exponent == 31 ? (fraction == 0 ? INFINITY : NAN)
                                       : std::ldexp(fraction + (exponent > 0 ? 1024 : 0),
                                                    std::max(exponent, 1) - 25);
    return bits >> 15 == 1 ? -size : size;
}

auto decoder(const InputFile& file, const std::string& type) {
    const std::map<std::string, double (*)(const char*)> decoders = {
        {"f8", decode<double>},        {"f4", decode<float>},
        {"f2", decode_half},           {"b1", decode<std::uint8_t>},
        {"i1", decode<std::int8_t>},   {"i2", decode<std::int16_t>},
        {"i4", decode<std::int32_t>},  {"i8", decode<std::int64_t>},
        {"u1", decode<std::uint8_t>},  {"u2", decode<std::uint16_t>},
        {"u4", decode<std::uint32_t>}, {"u8", decode<std::uint64_t>}};
    if (!decoders.contains(type)) {
        fail("{}: the array's type is {}, but must be a float of 16, 32 or 64 bits, an integer or "
             "bool",
             file.name(), in_quotes(type));
    }
    return decoders.at(type);
}

/// Nothing unless the file on disk is the array itself, as native doubles.
std::optional<DenseRows> mapped_rows(const std::string& name, const Layout& layout, Index size,
                                     Index width) {
    const Index bytes = layout.header_bytes + 8 * size * width;
    if (std::error_code unknown;
        layout.type != "f8" || layout.is_big_endian || layout.is_by_columns ||
        layout.header_bytes % 8 != 0 ||
        std::cmp_not_equal(std::filesystem::file_size(name, unknown), bytes)) {
        return {};
    }
    const int descriptor = open(name.c_str(), O_RDONLY | O_CLOEXEC);
    const std::shared_ptr<void> mapping = map_file(descriptor, bytes, false);
    close(descriptor);
    if (!mapping || std::memcmp(mapping.get(), "\x93NUMPY", 6) != 0) {
        return {};
    }
    const double* const start = static_cast<const double*>(mapping.get()) + layout.header_bytes / 8;
    return DenseRows{width, {start, static_cast<std::size_t>(size * width)}, mapping};
}

} // namespace

Samples read_array(InputFile& file, Index* channels) {
    const Layout layout = file.peek(6) == "\x93NUMPY" ? npy_layout(file) : idx_layout(file);
    const auto convert = decoder(file, layout.type);
    const Index item = layout.type[1] - '0';
    const double entries =
        std::accumulate(layout.shape.begin(), layout.shape.end(), 1.0, std::multiplies<double>());
    if (layout.shape.empty() || entries == 0) {
        throw EmptyFile(file.name());
    }
    std::error_code unknown;
    const auto on_disk = static_cast<double>(std::filesystem::file_size(file.name(), unknown));
    if (!(entries <= most_entries) || (!unknown && entries > 1e7 + best_compression * on_disk)) {
        fail("{}: claims {} entries, which is more than it holds or than the limit, 2^40",
             file.name(), entries);
    }
    if (layout.is_by_columns && layout.shape.size() > 2) {
        fail("{}: has more than two axes in Fortran order: save it in C order", file.name());
    }
    if (channels != nullptr) {
        *channels = layout.shape.size() > 2 ? layout.shape.back() : 1;
    }
    const Index size = layout.shape[0];
    const Index width = static_cast<Index>(entries) / size;
    const auto fill = [&](double* values) {
        constexpr Index step = 1 << 16;
        for (Index first = 0; first < size * width; first += step) {
            std::string bytes = take_bytes(file, item * std::min(step, size * width - first));
            for (Index k = 0, at = first; k < std::ssize(bytes); k += item, ++at) {
                if (layout.is_big_endian) {
                    std::reverse(&bytes[k], &bytes[k] + item);
                }
                values[layout.is_by_columns ? at % size * width + at / size : at] =
                    convert(&bytes[k]);
            }
        }
    };
    std::optional<DenseRows> rows = mapped_rows(file.name(), layout, size, width);
    if (!rows) {
        if (const Index start = std::min<Index>(item * size * width, 1 << 22);
            std::ssize(file.peek(start)) < start) {
            fail("{}: the array is cut short", file.name()); // before room is made for it
        }
        rows = filled_rows(size, width, fill);
    }
    try {
        return packed_if_binary(checked_samples(std::move(*rows), size));
    } catch (const DataError& error) {
        fail("{}: {}", file.name(), error.what());
    }
}

} // namespace detail

Samples read_array(const std::filesystem::path& path) {
    detail::InputFile file(path);
    refuse_other_formats(file);
    return detail::read_array(file);
}

} // namespace mercer

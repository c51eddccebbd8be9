#include "container.hpp"

#include <mercer/detail/files.hpp>
#include <mercer/detail/require.hpp>

#include <boost/crc.hpp>

#include <array>
#include <bit>

namespace mercer::detail {

namespace {

static_assert(std::endian::native == std::endian::little, "model files are little-endian");

constexpr std::uint32_t format_version = 1;
constexpr std::array<char, 8> magic = {'\x89', 'M', 'E', 'R', 'C', 'E', 'R', '\n'};

struct Header {
    std::array<char, 8> magic;
    std::uint32_t version;
    std::uint32_t checksum;
    std::uint64_t description_bytes;
    std::uint64_t array_bytes;
};
static_assert(sizeof(Header) == 32);

std::uint32_t checksum(std::string_view description, std::span<const std::string_view> arrays) {
    boost::crc_32_type crc;
    crc.process_bytes(description.data(), description.size());
    for (const std::string_view piece : arrays) {
        crc.process_bytes(piece.data(), piece.size());
    }
    return crc.checksum();
}

/// Grows with what the file holds, not with what its header claims.
std::string read_section(InputFile& file, std::uint64_t bytes) {
    std::string section;
    while (section.size() < bytes) {
        if (file.read(section, static_cast<Index>(std::min<std::uint64_t>(bytes - section.size(),
                                                                          1 << 20))) == 0) {
            fail("{}: the model file is cut short", file.name());
        }
    }
    return section;
}

} // namespace

std::string header_of(std::string_view description, std::span<const std::string_view> arrays) {
    std::uint64_t bytes = 0;
    for (const std::string_view piece : arrays) {
        bytes += piece.size();
    }
    const auto header = std::bit_cast<std::array<char, sizeof(Header)>>(
        Header{magic, format_version, checksum(description, arrays), description.size(), bytes});
    return {header.data(), header.size()};
}

Container read_container(InputFile& file) {
    std::string start;
    file.read(start, magic.size());
    if (start != std::string_view(magic.data(), magic.size())) {
        fail("{}: is not a Mercer model file", file.name());
    }
    start += read_section(file, sizeof(Header) - magic.size());
    Header header = {};
    std::memcpy(&header, start.data(), sizeof(Header));
    if (header.version != format_version) {
        fail("{}: the model file has format {}, but this version of Mercer reads format {}",
             file.name(), header.version, format_version);
    }
    Container container{read_section(file, header.description_bytes),
                        read_section(file, header.array_bytes)};
    if (header.checksum !=
            checksum(container.description, std::array{std::string_view(container.arrays)}) ||
        file.read(start, 1) != 0) {
        fail("{}: the model file is damaged: it does not match its checksum", file.name());
    }
    return container;
}

} // namespace mercer::detail

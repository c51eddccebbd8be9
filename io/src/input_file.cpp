#include <mercer/detail/files.hpp>
#include <mercer/detail/require.hpp>

#include <boost/iostreams/filter/bzip2.hpp>
#include <boost/iostreams/filter/gzip.hpp>
#include <boost/iostreams/filtering_stream.hpp>

#include <cstdio>
#include <sys/stat.h>
#include <system_error>
#include <unistd.h>

namespace mercer::detail {

namespace {

namespace io = boost::iostreams;

/// A file whose first bytes have been read already, since a pipe cannot be rewound.
struct Resumed : io::source {
    std::FILE* file;
    std::string head;

    std::streamsize read(char* out, std::streamsize count) {
        const std::size_t from_head = head.copy(out, count);
        head.erase(0, from_head);
        const std::size_t total =
            from_head + std::fread(out + from_head, 1, count - from_head, file);
        if (std::ferror(file) != 0) {
            throw std::system_error(errno, std::generic_category());
        }
        return total > 0 ? static_cast<std::streamsize>(total) : -1;
    }
};

} // namespace

struct InputFile::Streams {
    struct Close {
        void operator()(std::FILE* own) const {
            if (own != stdin) {
                std::fclose(own);
            }
        }
    };
    std::unique_ptr<std::FILE, Close> file;
    io::filtering_istream bytes;
    bool is_untouched = true;
};

InputFile::InputFile(const std::filesystem::path& path)
    : name_(path == "-" ? "standard input" : path.string()), streams_(std::make_unique<Streams>()) {
    open(path == "-" ? stdin : std::fopen(path.c_str(), "rb"));
}

InputFile::InputFile(std::string name, std::string_view bytes)
    : name_(std::move(name)), streams_(std::make_unique<Streams>()) {
    open(fmemopen(const_cast<char*>(bytes.data()), bytes.size(), "rb"));
}

void InputFile::open(std::FILE* file) {
    streams_->file.reset(file);
    std::string head(3, '\0');
    if (streams_->file) {
        head.resize(std::fread(head.data(), 1, head.size(), streams_->file.get()));
    }
    if (!streams_->file || std::ferror(streams_->file.get()) != 0) {
        fail("{}: cannot be read: {}", name_, std::generic_category().message(errno));
    }
    constexpr int buffer = 1 << 16;
    if (head.starts_with("\x1f\x8b")) {
        streams_->bytes.push(io::gzip_decompressor(io::gzip::default_window_bits, buffer), buffer);
    } else if (head == "BZh") {
        streams_->bytes.push(io::bzip2_decompressor(false, buffer), buffer);
    }
    streams_->bytes.push(Resumed{{}, streams_->file.get(), head}, buffer);
    streams_->bytes.exceptions(std::ios::badbit);
}

InputFile::~InputFile() = default;

std::string_view InputFile::peek(Index count) {
    take(peeked_, std::max<Index>(count - std::ssize(peeked_), 0));
    return std::string_view(peeked_).substr(0, count);
}

std::optional<Index> InputFile::plain_size() const {
    struct stat status = {};
    std::FILE* const file = streams_->file.get();
    const bool is_plain = streams_->is_untouched && streams_->bytes.size() == 1 && file != stdin &&
                          fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode) &&
                          status.st_size > 0;
    return is_plain ? std::optional<Index>(status.st_size) : std::nullopt;
}

void InputFile::read_at(Index offset, char* out, Index count) const {
    if (pread(fileno(streams_->file.get()), out, count, offset) != count) {
        fail("{}: cannot be read to its end; has it just been changed?", name_);
    }
}

Index InputFile::read(std::string& bytes, Index count) {
    streams_->is_untouched = false;
    const Index ready = std::min(count, std::ssize(peeked_));
    bytes.append(peeked_, 0, ready);
    peeked_.erase(0, ready);
    return ready + take(bytes, count - ready);
}

Index InputFile::take(std::string& bytes, Index count) {
    const std::size_t before = bytes.size();
    bytes.resize(before + count);
    try {
        streams_->bytes.read(bytes.data() + before, count);
    } catch (const std::ios::failure&) {
        fail("{}: the compressed data is damaged or cut short", name_);
    } catch (const std::system_error& error) {
        fail("{}: cannot be read: {}", name_, error.what());
    }
    bytes.resize(before + streams_->bytes.gcount());
    return streams_->bytes.gcount();
}

} // namespace mercer::detail

#pragma once

#include <mercer/error.hpp>
#include <mercer/forward.hpp>

#include <cstdio>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace mercer::detail {

/// A data file with no samples, which a job on many shards can do without.
class EmptyFile : public DataError {
public:
    explicit EmptyFile(const std::string& name)
        : DataError(name + ": is empty, but must hold at least one sample") {}
};

/// The bytes of a file or pipe, decompressed if they are gzip or bzip2. `-` is standard input.
/// Every failure is a DataError that names the file.
class InputFile {
public:
    explicit InputFile(const std::filesystem::path& path);
    /// Reads `bytes`, which must outlive the object.
    InputFile(std::string name, std::string_view bytes);
    ~InputFile();

    const std::string& name() const { return name_; }
    /// Appends up to `count` bytes, and returns how many: fewer only at the end.
    Index read(std::string& bytes, Index count);
    /// The next `count` bytes, or all that are left, without taking them.
    std::string_view peek(Index count);

    /// Given for a regular file that is not compressed, and from which nothing has been taken.
    std::optional<Index> plain_size() const;
    /// For such a file. Calls may be concurrent.
    void read_at(Index offset, char* out, Index count) const;

private:
    struct Streams;
    void open(std::FILE* file);
    Index take(std::string& bytes, Index count);

    std::string name_;
    std::string peeked_;
    std::unique_ptr<Streams> streams_;
};

inline constexpr Index max_line_bytes = Index{256} << 20;

/// Calls `use` on each line of a text file, without its LF, CRLF or CR, or a byte-order mark.
/// A DataError from `use` gets the file's name and the line's number.
void for_each_line(InputFile& file, const std::function<void(std::string_view)>& use);

/// A piece of a file, short and safe to print, in quotes.
std::string in_quotes(std::string_view text);

/// The next run of characters that are not blank; empty at the end.
std::string_view take_token(std::string_view& text);

/// Replaces the file with `pieces` in one step, or throws Error and leaves it as it was.
void write_atomically(const std::filesystem::path& path,
                      const std::vector<std::string_view>& pieces);
/// Throws what `write_atomically` would if the file cannot be made, before time is spent on it.
void require_writable(const std::filesystem::path& path);

} // namespace mercer::detail

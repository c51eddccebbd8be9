#pragma once

#include <mercer/forward.hpp>

#include <span>

namespace mercer::detail {

/// An unnamed file in the folder that TMPDIR names, for numbers that need not fit in memory.
class TemporaryFile {
public:
    /// The space is reserved now. Throws Error, which names `purpose`, if there is none.
    TemporaryFile(Index count, const char* purpose);
    ~TemporaryFile();
    TemporaryFile(const TemporaryFile&) = delete;
    TemporaryFile& operator=(const TemporaryFile&) = delete;

    /// Whether that many numbers would leave at least as much room free.
    static bool has_room(Index count);

    int descriptor() const { return descriptor_; }
    /// Both may run concurrently, and throw Error if they fail. `first` counts numbers.
    void write(Index first, std::span<const double> values) const;
    void read(Index first, std::span<double> values) const;

private:
    int descriptor_;
};

} // namespace mercer::detail

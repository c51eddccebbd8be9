#pragma once

#include <mercer/gram.hpp>

namespace mercer {

/// For an algorithm that reads a Gram a row at a time. It lays the samples out once, where
/// `Gram::block` does so in every call, and keeps the rows that were read last. Each thread needs
/// its own.
class GramRowReader final {
public:
    /// The layout and the kept rows stay within the Control's memory. The rest of it holds for each
    /// call.
    explicit GramRowReader(const Gram& gram, const Control& control = {});
    /// The other reader can then only be assigned to or destroyed.
    GramRowReader(GramRowReader&& other) noexcept;
    /// Likewise.
    GramRowReader& operator=(GramRowReader&& other) noexcept;
    ~GramRowReader();

    /// k(xⱼ, xᵢ) for every j. Throws DataError if `i` is out of range.
    arma::Col<double> row(Index i);

private:
    class Cache;
    std::unique_ptr<Cache> cache_;
};

} // namespace mercer

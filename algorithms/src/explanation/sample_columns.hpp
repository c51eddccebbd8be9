#pragma once

#include <mercer/detail/indices.hpp>
#include <mercer/samples.hpp>

namespace mercer::detail {

/// Vectors or joined samples, seen as the rows of a table whose columns can be moved from one row
/// to another. A column is some features. In joined samples the features are those of the first
/// part, if it is vectors, and each other part counts as one more.
class SampleColumns {
public:
    /// With no `columns`, each feature is one. Sparse samples are taken to have at least
    /// `least_width` features. Throws DataError for other samples, or a feature that they lack.
    SampleColumns(Samples samples, std::vector<Indices> columns, Index least_width = 0);

    const Samples& samples() const { return samples_; }
    Index size() const { return std::ssize(columns_); }
    /// Of the vectors; 0 if there are none.
    Index width() const { return width_; }
    /// The column of each feature of the vectors. Throws DataError unless every feature is in
    /// exactly one.
    Indices column_of_features() const;

    /// The columns in which two rows are not surely equal.
    Indices differences(Index row, Index other) const;

    /// A row, with some of its columns taken from another.
    struct Mixture {
        Index row, other;
        IndexSpan taken;
    };
    Samples mixed(std::span<const Mixture> mixtures) const;

private:
    Index features() const { return width_ + std::ssize(parts_) - first_other_; }
    Samples mixed_dense(std::span<const Mixture> mixtures) const;
    Samples mixed_sparse(std::span<const Mixture> mixtures) const;

    Samples samples_;
    std::vector<Samples> parts_;
    Index first_other_; ///< The first part that is not the vectors.
    Index width_;
    std::vector<Indices> columns_;
};

} // namespace mercer::detail

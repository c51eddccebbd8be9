#pragma once

#include <mercer/detail/indices.hpp>
#include <mercer/samples.hpp>

namespace mercer::detail {

/// The processes among which some samples are divided, in order. This base class is one process
/// alone. Every process must make the same calls in the same order, and gets the same results.
class Peers {
public:
    virtual ~Peers() = default;
    static const std::shared_ptr<const Peers>& alone();

    virtual Index count() const { return 1; }
    virtual Index own() const { return 0; }
    /// Replaces each value with its sum over the processes.
    virtual void add(std::span<double> /*values*/) const {}

    /// What this process has sent so far.
    struct Traffic {
        Index messages = 0;
        Index bytes = 0;
    };
    virtual Traffic traffic() const { return {}; }

    arma::Mat<double> sum(arma::Mat<double> values) const;
    double sum(double value) const;
    /// The first process's `values`, where all give a matrix of that shape. Processors and their
    /// BLAS round differently, so whatever steers an iteration passes through this, or through
    /// `sum`.
    arma::Mat<double> from_first(arma::Mat<double> values) const;
    double from_first(double value) const { return sum(own() == 0 ? value : 0); }
    /// For a size that each process works out from its own memory.
    Index least(Index value) const;
    /// Every process's values, one after another.
    std::vector<double> gather(std::span<const double> values) const;

    /// Where this process's samples stand among all.
    struct Share {
        Index first;
        Index total;
    };
    Share share(Index size) const;
    /// This process's vectors, with the storage, width and numbering that all will use. Throws
    /// DataError if dense ones differ in width.
    Samples agree(const Samples& own_samples) const;
    /// The samples at some rising positions among all. Divided samples must be vectors.
    Samples collect(const Samples& own_samples, IndexSpan positions) const;
};

} // namespace mercer::detail

#pragma once

#include <mercer/detail/low_rank/features.hpp>

namespace mercer::detail::kmeans {

/// Weighted sums of samples in feature space, m = Σ a·φ(x), that change a few samples at a time.
/// Those of many restarts are held together, so that they share each kernel value.
class Sums {
public:
    /// `count` sums, all 0.
    Sums(const GramNode& gram, Index count, const Run& run);

    /// The same sums, to be visited on another Gram with the same features.
    Sums over(const GramNode& gram) const;

    /// `amounts` has a row for each of `rows`. Every process must make the same number of calls.
    void add(IndexSpan rows, const Coefficients& amounts);
    /// ‖m‖² for each.
    const arma::vec& squares() const { return squares_; }
    /// Visits each sample with φ(x)·m for the sums at `which`. Returns the tallies of all
    /// processes.
    arma::vec visit(const arma::uvec& which, Index tallies, const Features::Visit& use) const;

private:
    const GramNode& gram_;
    const Run& run_;
    arma::mat
        state_; ///< Each m as a function, given features; or else its products with the samples.
    arma::vec squares_;
};

} // namespace mercer::detail::kmeans

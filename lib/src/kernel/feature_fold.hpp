#pragma once

#include <mercer/detail/kernel/program.hpp>

namespace mercer::detail {

/// A term e(x, z) of one feature of each sample, with no parameters, ready to run on arrays.
class FeatureFormula {
public:
    /// `entries` bounds both features.
    explicit FeatureFormula(const Term& term, const Bound& entries = {});

    /// Row r, column c of `out` becomes e(x[c], z[r]). `x` is padded, and is as long as a row.
    void across(Values x, Values z, Values out) const;
    /// e(x, x) for each x.
    std::vector<double> on_diagonal(std::span<const double> values) const;

    const Formula& formula() const { return formula_; }

private:
    Formula formula_;
};

/// The slope of the fold in z, the row's feature; for a product, that of its logarithm.
Term slope_in_row(const FeatureFold& fold);
/// The same for a sample with itself, where x moves too.
Term slope_on_diagonal(const FeatureFold& fold);

std::shared_ptr<const Source> make_fold_source(const FeatureFold& fold, const Samples& reference,
                                               const Run& run);

} // namespace mercer::detail

#pragma once

#include <mercer/detail/gram/coefficients.hpp>
#include <mercer/detail/gram/tiles.hpp>
#include <mercer/detail/kernel/program.hpp>
#include <mercer/expansion.hpp>

#include <mutex>

namespace mercer::detail {

/// Functions on the samples of a Gram: `coefficients` has one row for each entry of `basis`.
struct Combination {
    Indices basis;
    Coefficients coefficients;
    std::vector<double> offsets;
};

/// The coefficients with one row for each of a Gram's `samples`.
arma::Mat<double> to_dense(const Combination& combination, Index samples);

/// Functions whose coefficients are solved for anew at each sample, on a few of the basis near it.
class LocalFunctions {
public:
    virtual ~LocalFunctions() = default;
    /// As `Expansion::operator()` and `Expansion::gradient`.
    virtual arma::Mat<double> evaluate(const Samples& x, const Run& run) const = 0;
    virtual arma::Mat<double> gradient(const Samples& x, const Run& run) const = 0;
};

class ExpansionData {
public:
    /// Throws DataError if the arguments do not fit together.
    ExpansionData(const Kernel& kernel, Samples basis, Coefficients coefficients,
                  std::vector<double> offsets);
    /// The same kernel, basis and offsets, with `local` in place of the coefficients.
    ExpansionData(const ExpansionData& global, std::shared_ptr<const LocalFunctions> local);
    ~ExpansionData();

    /// Null unless it was given.
    const LocalFunctions* local() const { return local_.get(); }
    const BoundKernel& basis() const { return basis_; }
    const Coefficients& coefficients() const { return coefficients_; }
    const std::vector<double>& offsets() const { return offsets_; }

    /// Gets a batch of samples' values: output o of sample `first + i` is `values[o·stride + i]`.
    using Sink = std::function<void(Index first, Index count, const double* values, Index stride)>;
    /// Calls `sink` once per batch, concurrently, so that all values need never be held at once.
    void evaluate(const Samples& x, const Run& run, const Sink& sink) const;
    arma::Mat<double> evaluate(const Samples& x, const Run& run) const;

    /// The most that float tiles can add to each function's value, at a sample like the basis.
    /// None if the run computes them elsewhere.
    std::vector<double> float_errors(const Run& run) const;
    /// `evaluate` on float tiles. Returns a flag for each sample, set if `float_errors` may not
    /// hold.
    std::vector<std::uint8_t> estimate(const Samples& x, const Run& run, const Sink& sink) const;

private:
    struct Plan;
    struct SwappedPlan;

    /// The packs of the whole basis, or null if they do not fit the run's memory.
    const Strip* packed_rows(const Run& run) const;
    Strip basis_strip(Side side, Precision precision = Precision::f64) const;
    /// In float if `unbounded` is given, which then gets the flags of `estimate`.
    void evaluate_many(const BoundKernel& queries, std::vector<std::uint8_t>* unbounded,
                       const Run& whole, const Sink& sink) const;
    void evaluate_few(const BoundKernel& queries, const Run& run, const Sink& sink) const;
    void evaluate_offloaded(const BoundKernel& queries, const Run& run, const Sink& sink) const;

    BoundKernel basis_;
    Coefficients coefficients_;
    std::vector<double> offsets_;
    std::shared_ptr<const LocalFunctions> local_;
    mutable std::mutex planning_;
    // Each is made by the first evaluation that needs it.
    mutable std::unique_ptr<const Plan> plan_;
    mutable std::unique_ptr<const Strip> packed_rows_;
    mutable std::unique_ptr<const SwappedPlan> swapped_plan_;
};

Expansion make_expansion(const Kernel& kernel, Samples basis, Coefficients coefficients,
                         std::vector<double> offsets);

} // namespace mercer::detail

#pragma once

#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/kernel/tape.hpp>
#include <mercer/detail/simd/small_systems.hpp>

namespace mercer::detail {

class FeatureFormula;

/// A kernel that depends only on the differences between samples, compiled for many small Gram
/// matrices, where tiles would be mostly padding.
///
/// A sample's *coordinates* are its features in each view that the kernel reads, one view after
/// another.
class StationaryKernel {
public:
    /// `kernel` is resolved, and takes samples like these. `wanted` flags the parameters whose
    /// gradient is wanted. Throws DataError, with the reason, unless the kernel is stationary.
    StationaryKernel(const Kernel& kernel, const Samples& like, const std::vector<bool>* wanted,
                     const Run& run);
    StationaryKernel(const StationaryKernel&) = delete;
    StationaryKernel& operator=(const StationaryKernel&) = delete;

    Index dimensions() const { return dimensions_; }
    /// k(x, x)
    double variance() const { return value_at(arma::zeros(dimensions_)); }

    /// With a column for each sample.
    arma::mat coordinates_of(const Samples& samples, const Run& run) const;
    /// What to multiply each coordinate by, so that the nearest samples are those most alike, among
    /// the nearest `share` of them all.
    arma::vec metric(const arma::mat& coordinates, double share) const;

    /// `coordinates_of`, with a row for each sample, in an exported model.
    onnx::Tensor coordinates_in_onnx(const onnx::Rows& x) const;
    /// Likewise the kernel between coordinates along the last of four axes, as `between_pairs`.
    onnx::Tensor values_in_onnx(const onnx::Tensor& x, const onnx::Tensor& z) const;

    class Blocks;

    /// The gradient in the kernel's parameters, from the sums of all the Blocks: those in the
    /// formula's own parameters, and those in each coordinate of each sample.
    arma::vec gradient(const Samples& samples, const arma::vec& in_formula,
                       const arma::mat& in_coordinates, const Run& run) const;

private:
    /// One of the Program's quantities. Unless it is a fold, it is a squared distance.
    struct Quantity {
        Index first, width; ///< Of its coordinates.
        std::optional<FeatureFold> fold = {};
        std::shared_ptr<const FeatureFormula> each = {};
        std::shared_ptr<const FeatureFormula> slope = {};
        bool is_of_one_side = false; ///< It is then a constant.

        double at(const arma::vec& difference) const;
    };

    void add_quantity(const QuantityMeaning& meaning);
    void prepare_gradient(const std::vector<bool>& wanted);
    double value_at(const arma::vec& difference) const;

    Tape tape_;
    BoundKernel bound_;
    std::map<Index, Index> first_of_view_; ///< Among the coordinates.
    Index dimensions_ = 0;
    std::vector<Quantity> quantities_;
    std::vector<bool> wanted_; ///< By slot.
    std::vector<bool> is_live_;
    /// The formula has the kernel's value, its derivative in each of these slots, and then that in
    /// each of these quantities.
    Indices slots_;
    Indices moving_;
    Formula formula_;
};

/// One thread's room for `simd::system_lanes` Gram matrices of one size, laid out as
/// small_systems.hpp has them.
class StationaryKernel::Blocks {
public:
    static double bytes(const StationaryKernel& kernel, Index size);

    Blocks(const StationaryKernel& kernel, Index size);

    /// Makes the sample with these coordinates the i-th of a block.
    void place(Index lane, Index i, const double* coordinates) {
        for (Index c = 0; c < kernel_.dimensions_; ++c) {
            x_.at(i * simd::system_lanes + lane, c) = coordinates[c];
        }
    }
    /// The matrices, which the caller may overwrite.
    double* evaluate();

    /// Differentiates Σ aᵀ·K·b over the blocks that were last evaluated. It adds to `in_formula`,
    /// and leaves the slopes in the samples for `add_slopes`.
    void differentiate(const double* a, const double* b);
    /// Adds the slopes in the coordinates of one sample of a block.
    void add_slopes(Index lane, Index i, double* sums) const {
        for (Index c = 0; c < kernel_.dimensions_; ++c) {
            sums[c] += slopes_.at(i * simd::system_lanes + lane, c);
        }
    }

    arma::vec in_formula;

private:
    void fill(const Quantity& quantity, Values out) const;
    /// `formula` of the difference in one coordinate, for each pair.
    void apply(const FeatureFormula& formula, Index coordinate, Values out) const;
    Values term(Index k) { return Values({terms_.colptr(k), terms_.n_rows}); }

    const StationaryKernel& kernel_;
    Index size_;
    arma::mat x_;      ///< With a column for each coordinate.
    arma::mat slopes_; ///< Likewise.
    arma::mat terms_;  ///< The formula's, and then the pairs' weights.
};

} // namespace mercer::detail

#pragma once

#include <array>
#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/gram/gram_node.hpp>
#include <mercer/detail/kernel/program.hpp>
#include <mercer/low_rank.hpp>

namespace mercer::detail {

/// The explicit features of a low-rank Gram: φ(x) = L⁻¹·k(basis, x). Products apply L on the small
/// side, so a pass over the samples costs one kernel value per sample and basis element.
///
/// A linear function is a column of `rank()` weights and then a constant. Copies share their data.
class Features {
public:
    /// `lower` is L, or one number that stands for that multiple of the identity.
    Features(const Kernel& kernel, Samples basis, arma::mat lower, const Samples& samples,
             std::shared_ptr<const Peers> peers, const Run& run);

    Index size() const { return rows_ ? std::ssize(*rows_) : samples_.samples().size(); }
    Index rank() const;
    const Peers& peers() const { return *shared_peers(); }
    const std::shared_ptr<const Peers>& shared_peers() const;
    const Kernel& kernel() const { return samples_.kernel(); }
    /// The samples that the features were made for, and the places of this subset's among them.
    const Samples& all_samples() const { return samples_.samples(); }
    Indices places() const { return rows_ ? *rows_ : sequence(size()); }
    /// A rough cost of one sample in a sweep.
    double cycles() const;

    /// The memory of L, and what a thread needs for a sweep.
    Index factor_bytes() const;
    Index sweep_bytes() const;
    /// How many samples' features each thread may hold at a time.
    Index block_size(const Run& run) const;

    /// For a linear kernel whose samples have had `origin` taken off: the same features, with
    /// functions that take samples as they were.
    Features measured_from(const Samples& origin) const;
    Features subset(IndexSpan positions) const;
    /// The same features with as many samples' kernel values kept as `bytes` allow.
    Features stored(Index bytes, const Run& run) const;
    Index stored_bytes() const;
    /// The same features with sweeps and sketches on float tiles, if that is quicker, and rounding
    /// then adds less than `floor` to the trace of their second moment. `weight` is that of all
    /// the samples. What is swept must be within float's range, and checked in double.
    Features rough(double weight, double floor, const Run& run) const;
    Precision precision() const { return float_packs_ ? Precision::f32 : Precision::f64; }

    /// Gets a sample and its function values. It sets the sample's `amounts`, which start as zeros,
    /// and may update its own lane's `tallies`.
    using Visit =
        std::function<void(Index i, const double* values, double* amounts, double* tallies)>;
    struct Swept {
        arma::mat sums;    ///< Σᵢ amountsᵢ·(φ(xᵢ), 1) over all processes, in columns.
        arma::mat tallies; ///< This process's, with one column per lane.
    };
    /// One concurrent pass over the samples. `functions` may have no columns.
    Swept sweep(const arma::mat& functions, Index amounts, Index tallies, const Visit& visit,
                const Run& run) const;
    /// The values of `functions`, with one row per sample.
    arma::mat values(const arma::mat& functions, const Run& run) const;
    /// `Swept::sums` for sparse amounts, with one row for each of `positions`.
    arma::mat combine(IndexSpan positions, const Coefficients& amounts, const Run& run) const;

    /// φ of a few samples, in columns, on the calling thread.
    arma::mat columns(IndexSpan positions) const;
    /// The same for k(basis, x); and the weights that `functions` put on those values.
    arma::mat kernel_columns(IndexSpan positions) const;
    arma::mat on_kernel_values(const arma::mat& functions) const;
    /// Σᵢ weight(i)·vᵢvᵢᵀ over all processes, where vᵢ = (φ(xᵢ) − centre, 1).
    arma::mat second_moment(const std::function<double(Index)>& weight, const Run& run,
                            const arma::vec& centre = {}) const;

    /// An estimate of it, with no centre, from about `count` sums of the vᵢ with random signs.
    /// Every sample is in two, so unlike a draw of samples it misses none that stand alone.
    arma::mat sketched_moment(const std::function<double(Index)>& weight, Index count,
                              const Run& run) const;

    Expansion expand(const arma::mat& functions) const;

private:
    struct Map;
    /// L⁻¹·a
    arma::mat whitened(arma::mat a) const;

    Index stride() const { return tile_stride(rank()); }
    /// Writes k(basis, x) in rows `stride()` apart, for samples given by their places.
    void fill(IndexSpan places, double* out) const;
    /// Hands `use` the tiles that make up k(basis, x) for at most `block_height` adjacent samples.
    /// They are stored, or stay in `room`.
    void for_each_part(Index first, Index count, Values room, const TileUser& use) const;
    /// Σ vvᵀ over the columns of each block that `make` gives.
    arma::mat sum_of_squares(Index blocks, const std::function<arma::mat(Index)>& make,
                             const Run& run) const;
    /// The two of a sketch's `count` sums that a sample joins, and its factor in each.
    static std::array<std::pair<Index, double>, 2> draw_shares(double weight, Index count,
                                                               Generator& random);

    const BoundKernel& basis() const;
    Indices places(Index first, Index count) const;

    // Each pass over this process's samples, on the host and on a device. A sweep's sums are those
    // of the kernel values, not yet whitened.
    Swept local_sweep(const arma::mat& functions, Index amounts, Index tallies, const Visit& visit,
                      const Run& run) const;
    Swept offloaded_sweep(const arma::mat& functions, Index amounts, Index tallies,
                          const Visit& visit, const Run& run) const;
    arma::mat offloaded_moment(const std::function<double(Index)>& weight, const arma::vec& centre,
                               const Run& run) const;
    arma::mat local_sketch(const std::function<double(Index)>& weight, Index count,
                           const Run& run) const;
    arma::mat offloaded_sketch(const std::function<double(Index)>& weight, Index count,
                               const Run& run) const;

    /// Samples in one block of a sweep: their kernel values should stay in the second cache.
    static constexpr Index block_height = 24;

    std::shared_ptr<const Map> map_;
    BoundKernel samples_;
    std::shared_ptr<const Indices> rows_;  ///< Null for all the samples.
    std::shared_ptr<const Buffer> stored_; ///< The rows of the first `stored_count_` places.
    Index stored_count_ = 0;
    arma::vec at_origin_; ///< k(basis, origin), if the samples are measured from one.
    std::shared_ptr<const Strip> float_packs_; ///< Of the basis, if the features are rough.
};

/// How a low-rank Gram came about, for summaries.
struct Approximation {
    std::string description;
    double error = 0;
    double missed_trace = 0;                     ///< As a part of the exact one.
    Indices landmarks = {};                      ///< Their positions among the samples.
    std::optional<NystroemOptions> request = {}; ///< What `nystroem` was asked for.
    bool is_on_axes = false;                     ///< Whether the features are those of `on_axes`.
};

Gram make_feature_gram(Features features, Approximation approximation);

/// The Gram of another kernel on the same samples, with landmarks of its own if `gram` has any.
/// Nothing for a Gram that cannot be made again: a centred, repaired, Fourier or divided one.
std::optional<Gram> with_kernel(const Gram& gram, const Kernel& kernel, const Control& control);
/// The samples that the Gram's rows stand for, unless it is centred or repaired.
std::optional<Samples> samples_behind(const GramNode& gram);

/// What a solver on features needs, if it holds `squares` matrices of rank × rank.
double feature_solver_bytes(const Features& features, double squares);
/// The Gram as such a solver should see it. If the matrices do not fit, but there are so few
/// samples that the dual is no slower, its features are hidden, and it passes for an exact Gram.
Gram primal_if_it_fits(const Gram& gram, double squares, const Control& control);

} // namespace mercer::detail

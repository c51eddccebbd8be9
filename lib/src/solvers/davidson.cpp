#include <mercer/detail/require.hpp>
#include <mercer/detail/solvers/eigenpairs.hpp>
#include <mercer/detail/solvers/pivoted_cholesky.hpp>

namespace mercer::detail {

namespace {

/// A product costs little more for this many vectors than for one.
constexpr Index least_block = 16;

/// The basis and its images, of at least three blocks each, and the blocks of temporaries.
constexpr Index least_blocks = 3;
constexpr Index temporary_blocks = 5;

Index narrowest_block(Index n, Index count) { return std::min(n, round_up(count + 4, 8)); }

/// Whether a full decomposition is the only way, or the quicker one for any budget.
bool must_decompose(Index n, Index count) { return 8 * count > n || n <= 4 * least_block; }

double rounding_error(Index n, double norm, double noise) {
    return static_cast<double>(n) * arma::datum::eps * norm + noise;
}

/// A low-rank model of K. Its leading eigenvectors start the iteration, and the rest of its
/// spectrum turns residuals into good corrections: (θ − K̂)⁻¹r.
class LowRankPreconditioner {
public:
    /// It is of diag(scales)·K·diag(scales), if there are any.
    LowRankPreconditioner(const GramNode& gram, Index rank, const arma::vec& scales, const Run& run)
        : cholesky_(gram, rank, 0, run, arma::square(scales)), run_(run),
          factor_(cholesky_.factor()) {
        if (!scales.is_empty()) {
            factor_.each_col() %= scales;
        }
        inner_ = eigendecompose(cross_product(factor_, run), run);
    }

    Index rank() const { return cholesky_.rank(); }

    arma::mat leading(Index count) const {
        return arma::normalise(
            times(factor_, inner_.vectors.head_cols(std::min(count, rank())), run_));
    }

    void correct(arma::mat& residuals, const arma::vec& values, Index skipped) const {
        if (skipped >= rank()) {
            return;
        }
        const arma::mat rest = inner_.vectors.tail_cols(rank() - skipped);
        const arma::vec spectrum = inner_.values.tail(rank() - skipped);
        arma::mat parts = rest.t() * transposed_times(factor_, residuals, run_);
        for (arma::uword j = 0; j < parts.n_cols; ++j) {
            if (values[j] > 0) {
                parts.col(j) /=
                    arma::clamp(values[j] - spectrum, 0.02 * values[j], arma::datum::inf);
            }
        }
        add_product(residuals, 1, factor_, rest * parts, run_);
    }

private:
    PivotedCholesky cholesky_;
    const Run& run_;
    arma::mat factor_; ///< In the memory of `cholesky_`.
    Eigenpairs inner_;
};

/// An orthonormal basis V, with sign·K·V and the projection of sign·K onto it.
class Subspace {
public:
    Subspace(const GramNode& gram, const EigenRequest& request, double sign, Precision precision,
             Index capacity, const Run& run)
        : gram_(gram), request_(request), sign_(sign), precision_(precision), run_(run),
          basis_(blank_matrix(gram.size(), capacity)),
          images_(blank_matrix(gram.size(), capacity)) {}

    Index size() const { return rows_of(projection_); }
    Precision precision() const { return precision_; }
    Index room() const { return columns_of(basis_) - size(); }
    arma::mat basis() const { return columns_view(basis_, 0, size()); }
    arma::mat images() const { return columns_view(images_, 0, size()); }
    Eigenpairs ritz_pairs() const { return eigendecompose(projection_, run_.unstoppable()); }

    /// Returns whether any of the directions was new.
    bool extend(arma::mat directions) {
        for (int pass = 0; pass < 2 && !directions.is_empty(); ++pass) { // twice is enough
            directions = arma::normalise(directions);
            add_product(directions, -1, basis(), transposed_times(basis(), directions, run_), run_);
            const Eigenpairs shape = eigendecompose(cross_product(directions, run_), run_);
            const arma::uvec kept = arma::find(shape.values > (pass == 0 ? 1e-13 : 0.1), room());
            directions = times(
                directions,
                shape.vectors.cols(kept) * arma::diagmat(1 / arma::sqrt(shape.values(kept))), run_);
        }
        if (directions.is_empty()) {
            return false;
        }
        const Index old = size();
        const Index last = old + columns_of(directions) - 1;
        const arma::mat products = sign_ * product(directions);
        basis_.cols(old, last) = directions;
        images_.cols(old, last) = products;
        arma::mat grown = arma::resize(projection_, last + 1, last + 1);
        grown.cols(old, last) = transposed_times(columns_view(basis_, 0, last + 1), products, run_);
        projection_ = arma::symmatu(grown);
        return true;
    }

    /// Starts again from `vectors`, with products in double.
    void restart_in_double(const arma::mat& vectors) {
        precision_ = Precision::f64;
        projection_.reset();
        extend(vectors);
    }

    void keep_leading(const Eigenpairs& ritz, Index count) {
        basis_.head_cols(count) = times(basis(), ritz.vectors.head_cols(count), run_);
        images_.head_cols(count) = times(images(), ritz.vectors.head_cols(count), run_);
        projection_ = arma::diagmat(ritz.values.head(count));
    }

private:
    arma::mat product(const arma::mat& v) const {
        if (request_.scales.is_empty()) {
            return gram_.multiply(v, precision_, run_);
        }
        arma::mat result = gram_.multiply(v.each_col() % request_.scales, precision_, run_);
        result.each_col() %= request_.scales;
        return result + v.each_col() % request_.shifts;
    }

    const GramNode& gram_;
    const EigenRequest& request_;
    double sign_;
    Precision precision_;
    const Run& run_;
    arma::mat basis_;
    arma::mat images_;
    arma::mat projection_;
};

/// Of the residuals, as parts of what each is measured against.
arma::vec relative_residuals(const EigenResult& result, double tolerance) {
    return result.residuals / arma::clamp(arma::abs(result.values),
                                          result.negligible / tolerance + 1e-300, arma::datum::inf);
}

EigenResult iterate(const Gram& lazy, double sign, const EigenRequest& request, const Run& run) {
    const Index n = lazy.size();
    const Index vectors = run.memory() / (8 * n);
    const bool is_roomy = vectors >= 2 * least_block * (2 * least_blocks + temporary_blocks);
    const Index width =
        std::max(std::min(n, is_roomy ? least_block : 0), narrowest_block(n, request.count));
    const Index capacity =
        std::min(n, std::clamp<Index>((vectors / 2 - temporary_blocks * width) / 2,
                                      least_blocks * width, 6 * width));
    const Reservation own =
        run.reserve(static_cast<double>(8 * n * (2 * capacity + temporary_blocks * width)),
                    "finding eigenvectors");
    const Index for_products = product_bytes(n, width, run);
    const ProductPlan plan = plan_products(lazy, run, static_cast<double>(for_products));
    const Gram& gram = plan.gram;

    Generator generator(run.seed());
    arma::mat directions = arma::normalise(generator.matrix(n, width));
    std::optional<LowRankPreconditioner> preconditioner;
    if (sign > 0) {
        const Index room = std::max(run.memory() - for_products, run.memory() / 2);
        // A model of low rank cannot hold the shifts, so a row that they would cancel is shrunk.
        preconditioner.emplace(
            impl(gram),
            affordable_rank(impl(gram), request.scales.is_empty() ? 0.5 : 5, room * 3 / 4, 4, run),
            request.scales / arma::sqrt(1 + 2 * arma::abs(request.shifts)), run);
        // The noise stays, so that no eigenvector that the preconditioner lacks can be missed.
        const arma::mat leading = preconditioner->leading(width);
        directions.head_cols(leading.n_cols) =
            leading + 1e-3 * directions.head_cols(leading.n_cols);
    }

    EigenResult result;
    Summary& summary = result.summary;
    // The largest eigenvalue is at least the largest entry; a stored Gram has no float tiles.
    const bool is_quiet =
        &impl(gram) == &impl(lazy) &&
        request.float_noise < 1e-3 * arma::max(arma::vec(diagonal(impl(gram), run)));
    summary.method = fmt::format("block Davidson on {} vectors, preconditioned at rank {}{}; {}",
                                 width, preconditioner ? preconditioner->rank() : 0,
                                 is_quiet ? " on float tiles, checked in double" : "", plan.method);
    summary.stop_reason = StopReason::stalled;
    Subspace space(impl(gram), request, sign, is_quiet ? Precision::f32 : Precision::f64, capacity,
                   run);
    space.extend(directions);
    double former_gap = arma::datum::inf;
    for (summary.iterations = 1;; ++summary.iterations) {
        const Eigenpairs ritz = space.ritz_pairs();
        const Index active = std::min(width, space.size());
        arma::mat vectors = times(space.basis(), ritz.vectors.head_cols(active), run.unstoppable());
        directions = times(space.images(), ritz.vectors.head_cols(active), run.unstoppable()) -
                     vectors * arma::diagmat(ritz.values.head(active));
        result.values = ritz.values.head(request.count);
        result.vectors = vectors.head_cols(request.count);
        result.residuals =
            arma::sqrt(arma::sum(arma::square(directions.head_cols(request.count)))).t();
        result.opposite = summary.iterations == 1 ? ritz.values.back()
                                                  : std::min(result.opposite, ritz.values.back());
        result.negligible =
            rounding_error(n, std::max(ritz.values[0], -result.opposite), request.noise);
        summary.gap = relative_residuals(result, request.tolerance).max();
        const bool is_last =
            summary.gap <= request.tolerance || summary.iterations >= request.max_iterations;
        const double rate = summary.gap / std::exchange(former_gap, summary.gap);
        // If one more step should be enough, its correction goes straight to the check in double.
        const bool is_nearly_done = preconditioner && !is_last && rate > 0 && rate < 0.05 &&
                                    2 * rate * summary.gap < request.tolerance &&
                                    ritz.values[active - 1] > 0;
        if (space.precision() == Precision::f32 &&
            (is_last || is_nearly_done || result.residuals.max() < request.float_noise / 4 ||
             rate > 0.9)) {
            const auto restart = [&] {
                if (is_nearly_done) {
                    preconditioner->correct(directions, ritz.values.head(active), active);
                    vectors += directions.each_row() / ritz.values.head(active).t();
                }
                space.restart_in_double(vectors);
            };
            if (const auto reason = until_stopped(run, restart)) {
                summary.stop_reason = *reason;
                return result;
            }
            --summary.iterations; // it is the same one, measured again
            continue;
        }
        if (is_last) {
            summary.stop_reason = summary.gap <= request.tolerance ? StopReason::converged
                                                                   : StopReason::iteration_limit;
            return result;
        }
        run.report("finding eigenvectors", std::log(summary.gap) / std::log(request.tolerance));
        bool extended = false;
        if (const auto reason = until_stopped(
                run,
                [&] {
                    if (preconditioner) {
                        preconditioner->correct(directions, ritz.values.head(active), active);
                    }
                    if (space.room() < active && space.size() > 2 * active) {
                        space.keep_leading(ritz, 2 * active);
                    }
                    extended = space.room() > 0 && space.extend(directions);
                });
            reason || (!extended && space.precision() == Precision::f64)) {
            summary.stop_reason = reason.value_or(StopReason::stalled);
            return result;
        }
    }
}

EigenResult decompose(const Gram& gram, const EigenRequest& request, const Run& run) {
    const Reservation own = run.reserve(8 * eigendecomposition_copies * std::pow(gram.size(), 2),
                                        "decomposing the Gram matrix");
    arma::mat k = matrix(impl(gram), run);
    if (!request.scales.is_empty()) {
        k.each_col() %= request.scales;
        k.each_row() %= request.scales.t();
        k.diag() += request.shifts;
    }
    k = arma::symmatu(k);
    const Eigenpairs all = eigendecompose(k, run);
    EigenResult result{{all.values.head(request.count), all.vectors.head_cols(request.count)}};
    result.residuals =
        arma::sqrt(arma::sum(arma::square(times(k, result.vectors, run.unstoppable()) -
                                          result.vectors * arma::diagmat(result.values))))
            .t();
    result.negligible = rounding_error(gram.size(), arma::abs(all.values).max(), request.noise);
    result.opposite = all.values.back();
    result.summary.gap = relative_residuals(result, request.tolerance).max();
    result.summary.method = "full eigendecomposition; Gram stored";
    return result;
}

} // namespace

double eigensolver_bytes(Index n, Index count) {
    const auto vectors =
        static_cast<double>(narrowest_block(n, count) * (2 * least_blocks + temporary_blocks));
    return 8 * static_cast<double>(n) *
           (must_decompose(n, count) ? eigendecomposition_copies * static_cast<double>(n)
                                     : vectors);
}

EigenResult leading_eigenpairs(const Gram& gram, const EigenRequest& request, const Run& run) {
    const Index n = gram.size();
    if (request.count > n) {
        fail("{} eigenvectors are asked for, but {} samples have only that many", request.count, n);
    }
    const blas::Turn turn;
    const bool is_small = n <= 400 && fits_squares(n, eigendecomposition_copies, run);
    EigenResult result = must_decompose(n, request.count) || is_small
                             ? decompose(gram, request, run)
                             : iterate(gram, 1, request, run);
    result.vectors.each_col([](arma::vec& v) { v *= leading_sign(v); });
    return result;
}

EigenResult lowest_eigenpair(const Gram& gram, Index max_iterations, const Run& run) {
    const blas::Turn turn;
    EigenResult result =
        iterate(gram, -1, {.tolerance = 1e-2, .max_iterations = max_iterations}, run);
    run.check();
    result.values *= -1;
    result.opposite *= -1;
    return result;
}

} // namespace mercer::detail

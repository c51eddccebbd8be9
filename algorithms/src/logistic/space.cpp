#include "logistic/space.hpp"

#include <mercer/detail/solvers/pivoted_cholesky.hpp>

namespace mercer::detail::logistic {
namespace {

/// The rank at which forming and factoring the Hessians costs about as much as three products.
Index hessian_rank(double product_cycles, Index outputs, const Run& run) {
    const auto count = static_cast<double>(outputs);
    const double by_memory = std::sqrt(static_cast<double>(run.memory()) / (32 * (count + 8)));
    return static_cast<Index>(
        std::min(by_memory, std::max(std::cbrt(4 * product_cycles / count), 64.0)));
}

class DualSpace final : public Space {
public:
    DualSpace(const GramNode& gram, Index outputs, double curvature, const Run& run)
        : gram_(gram), run_(run), n_(gram.size()), curvature_(curvature) {
        noise_ = gram.is_valid() ? float_noise(gram, run) : arma::datum::inf;
        const double product = (entry_cycles(gram, run) + 1) * static_cast<double>(n_ * n_) /
                               (std::isfinite(noise_) ? 4 : 2);
        const Index most = std::min(hessian_rank(product, outputs, run), run.memory() / (32 * n_));
        const arma::vec own(diagonal(gram, run));
        // Pivots that explain next to nothing would need huge coefficients. But a tiny share of
        // the trace can still hold all that the labels depend on, so the loss must not feel it.
        const double unfelt = 1e-2 / curvature;
        const PivotedCholesky cholesky(gram, most, std::min(1e-9 * arma::accu(own), unfelt), run);
        pivots_ = to_uvec(cholesky.pivots());
        lower_ = cholesky.lower();
        pool_ = {sequence(n_), 1, cholesky.factor().t(), {}};
        pool_.outside =
            arma::clamp(own - arma::sum(arma::square(pool_.coordinates)).t(), 0, arma::datum::inf);
        pool_.is_complete = arma::all(pool_.outside <= 1e-11 * own) &&
                            arma::accu(pool_.outside + arma::datum::eps * own) <= unfelt;
        for_pool_ =
            run.reserve(8 * static_cast<double>(pool_.coordinates.n_elem), "a preconditioner");
    }

    Index rows() const override { return 2 * n_ + 1; }

    double dot(const arma::mat& a, const arma::mat& b) const override {
        return arma::accu(a.head_rows(n_) % b.rows(n_, 2 * n_ - 1)) +
               arma::accu(a.tail_rows(1) % b.tail_rows(1));
    }

    arma::mat sweep(const arma::mat& element, bool wants_sums,
                    const Features::Visit& visit) const override {
        const arma::mat values =
            (element.rows(n_, 2 * n_ - 1).eval().each_row() + element.row(2 * n_)).t();
        arma::mat amounts(arma::size(values), arma::fill::zeros);
        constexpr Index step = 512;
        run_.parallel(divide_up(n_, step), 20.0 * step * static_cast<double>(values.n_rows),
                      [&](Index piece) {
                          for (Index i = piece * step; i < std::min(n_, (piece + 1) * step); ++i) {
                              visit(i, values.colptr(i), amounts.colptr(i), nullptr);
                          }
                      });
        if (!wants_sums) {
            return {};
        }
        // Near the minimum the two parts cancel, so they are added before the product. Its rounding
        // then shrinks with the sum. Otherwise the values would soon be those of another function
        // than the coefficients', and `dot` would be no inner product.
        const arma::mat coefficients = element.head_rows(n_) + amounts.t();
        return arma::join_cols(coefficients, gram_.multiply(coefficients, precision, run_),
                               arma::sum(amounts, 1).t());
    }

    /// Where the basis is complete, coefficients that change no value stay large, and float's
    /// errors would give them a length.
    bool may_use_float() const override { return !pool_.is_complete && noise_ * curvature_ < 1e-2; }

    bool refresh(arma::mat& element) const override {
        element.rows(n_, 2 * n_ - 1) = gram_.multiply(element.head_rows(n_), Precision::f64, run_);
        return true;
    }

    Expansion expand(const arma::mat& element) const override {
        return gram_.expand({sequence(n_), to_coefficients(element.head_rows(n_)),
                             to_vector(element.tail_rows(1))});
    }

    arma::mat coordinates(const arma::mat& element) const override {
        return times(pool_.coordinates, element.head_rows(n_), run_);
    }

    arma::mat element(const arma::mat& coordinates) const override {
        arma::mat result(rows(), coordinates.n_cols, arma::fill::zeros);
        result.rows(pivots_) = divide_by_lower(lower_, coordinates, true);
        result.rows(n_, 2 * n_ - 1) = transposed_times(pool_.coordinates, coordinates, run_);
        return result;
    }

private:
    const GramNode& gram_;
    const Run& run_;
    Index n_;
    double curvature_;
    double noise_ = 0;
    arma::uvec pivots_;
    arma::mat lower_;
};

class FeatureSpace final : public Space {
public:
    FeatureSpace(const Features& features, Index outputs, const Run& run)
        : features_(features), run_(run) {
        const Peers& peers = features.peers();
        const Index total = peers.share(features.size()).total;
        const Index rank = features.rank();
        // Processes must agree, though their memory and stored features may differ.
        const Index by_time = hessian_rank(3.0 * static_cast<double>(total * rank), outputs, run);
        const Index by_memory = run.memory() / (12 * rank * (6 + run.threads()));
        const Index size = std::max<Index>(peers.least(std::min(by_time, by_memory)), 1);
        const bool is_whole = 2 * rank <= 3 * size;
        const Index width = is_whole ? rank : size;
        const Index count =
            std::min(run.memory() / (32 * width) + 1, 128 * width * features.size() / total + 1);
        pool_.rows = Generator(run.seed()).choose(features.size(), count);
        pool_.stretch = static_cast<double>(features.size()) /
                        static_cast<double>(std::max<std::size_t>(pool_.rows.size(), 1));
        const Features pooled = features.subset(pool_.rows);

        basis_ = arma::eye(rank + 1, width);
        if (!is_whole) { // one step of subspace iteration
            basis_.head_rows(rank) += 1e-3 * Generator(run.seed()).matrix(rank, width);
            const auto echo = [&](Index, const double* values, double* amounts, double*) {
                std::copy_n(values, width, amounts);
            };
            const Features some =
                pooled.subset(spread(pooled.size(), 8 * width / peers.count() + 1));
            const blas::Turn turn;
            arma::mat q;
            arma::mat r;
            arma::qr_econ(q, r, some.sweep(basis_, width, 0, echo, run).sums.head_rows(rank));
            basis_.head_rows(rank) = peers.from_first(std::move(q));
        }
        pool_.coordinates = blank_matrix(width, pooled.size());
        for_pool_ = run.reserve(8 * static_cast<double>(pool_.coordinates.n_elem + basis_.n_elem),
                                "a preconditioner");
        const Index step = features.block_size(run);
        const arma::mat functions = is_whole ? arma::mat() : features.on_kernel_values(basis_);
        run.parallel(divide_up(pooled.size(), step), heavy_task, [&](Index piece) {
            run.check();
            const Indices some =
                sequence(std::min(step, pooled.size() - piece * step), piece * step);
            pool_.coordinates.cols(some.front(), some.back()) =
                is_whole ? pooled.columns(some)
                         : transposed_times(functions, pooled.kernel_columns(some), Run::serial());
        });
        pool_.outside.zeros(pooled.size());
        pool_.is_complete = is_whole;
        if (const Indices some = spread(pooled.size(), std::min<Index>(step, 64));
            !is_whole && !some.empty()) {
            const double missed = arma::accu(arma::square(pooled.columns(some))) -
                                  arma::accu(arma::square(pool_.coordinates.cols(to_uvec(some))));
            pool_.outside.fill(std::max(missed, 0.0) / static_cast<double>(some.size()));
        }
    }

    Index rows() const override { return features_.rank() + 1; }
    double dot(const arma::mat& a, const arma::mat& b) const override {
        return features_.peers().from_first(arma::accu(a % b));
    }

    arma::mat sweep(const arma::mat& element, bool wants_sums,
                    const Features::Visit& visit) const override {
        arma::mat sums =
            features_.sweep(element, wants_sums ? columns_of(element) : 0, 0, visit, run_).sums;
        if (wants_sums) {
            sums.head_rows(features_.rank()) += element.head_rows(features_.rank());
        }
        return sums;
    }

    Expansion expand(const arma::mat& element) const override { return features_.expand(element); }
    arma::mat coordinates(const arma::mat& element) const override {
        return transposed_times(basis_, element, run_);
    }
    arma::mat element(const arma::mat& coordinates) const override {
        return times(basis_, coordinates, run_);
    }

private:
    const Features& features_;
    const Run& run_;
    arma::mat basis_;
};

} // namespace

Needs Space::needs(const GramNode& gram, Index outputs) {
    // An iteration holds about a dozen elements, and three values for each sample and function.
    const auto n = static_cast<double>(gram.size());
    const auto count = static_cast<double>(outputs);
    if (const Features* features = gram.features()) {
        const auto rank = static_cast<double>(features->rank() + 1);
        return {.held = n * (48 + 24 * count) + 96 * rank * count +
                        static_cast<double>(features->factor_bytes()),
                .per_thread = static_cast<double>(features->sweep_bytes()) + 8 * rank * count,
                .later = 1024 * rank};
    }
    return {.held = n * (112 + 232 * count), .per_thread = gram.traits().thread_bytes()};
}

std::unique_ptr<Space> Space::of(const GramNode& gram, Index outputs, double curvature,
                                 const Run& run) {
    if (const Features* features = gram.features()) {
        return std::make_unique<FeatureSpace>(*features, outputs, run);
    }
    return std::make_unique<DualSpace>(gram, outputs, curvature, run);
}

} // namespace mercer::detail::logistic

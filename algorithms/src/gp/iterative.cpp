// The likelihood from products alone (Gardner and others, 2018). Conjugate gradients solve for the
// targets and some random probes together. Their coefficients are those of Lanczos's process, which
// gives the determinant, and the probes' solutions stand in for A⁻¹ in the gradient. The probes and
// the preconditioner's pivots stay the same from step to step, so the estimate is smooth.

#include "gp/likelihood.hpp"
#include <mercer/detail/solvers/conjugate_gradients.hpp>

#include <mercer/detail/gradient/gradient.hpp>
#include <mercer/detail/solvers/pivoted_cholesky.hpp>

namespace mercer::detail::gp {
namespace {

/// With one target and the ones, these fill two and four vectors of eight numbers.
constexpr Index learning_probes = 14;
constexpr Index final_probes = 30;
constexpr Index most_products = 2000;

/// e₁ᵀ·log(T)·e₁ for Lanczos's matrix T, from a column's step lengths and kept parts. As
/// log x = ∫ (1/(1 + t) − 1/(x + t)) dt, it needs only e₁ᵀ(T + t)⁻¹e₁, which is a continued
/// fraction.
double log_quadrature(const std::vector<double>& lengths, const std::vector<double>& kept) {
    const auto size = std::ranges::find(lengths, 0.0) - lengths.begin();
    constexpr double step = 0.5; // in log t, where the trapezoid rule is exact to rounding
    double sum = 0;
    for (int node = -100; node <= 120 && size > 0; ++node) {
        const double t = std::exp(step * node);
        double pivot = arma::datum::inf;
        for (auto j = size - 1; j >= 0; --j) {
            pivot = t + 1 / lengths[j] + (j > 0 ? kept[j - 1] / lengths[j - 1] : 0) -
                    kept[j] / (lengths[j] * lengths[j]) / pivot;
        }
        sum += step * t * (1 / (1 + t) - 1 / pivot);
    }
    return sum;
}

/// S·A·S = S·K·S + I, where S holds the reciprocal roots of the noises, with the preconditioner
/// P = F·Fᵀ + shift·I.
class WhitenedSystem {
public:
    WhitenedSystem(const GramNode& gram, const arma::vec& noises, const Indices& pivots,
                   const Run& run)
        : roots(1 / arma::sqrt(noises)), gram_(gram), run_(run),
          factor_(block(gram, sequence(gram.size()), pivots, run)) {
        divide_by_transposed(factor_, factor_landmarks(gram, pivots, run).first, run);
        factor_.each_col() %= roots;
        arma::mat core = cross_product(factor_, run);
        const double trace = arma::accu(arma::vec(diagonal(gram, run)) / noises);
        shift_ = 1 + std::max(trace - arma::trace(core), 0.0) / static_cast<double>(gram.size());
        core.diag() += shift_;
        core_ = Cholesky::of_nearly_definite(std::move(core), run);
        precision = float_noise(gram, run) < 0.02 * noises.min() ? Precision::f32 : Precision::f64;
    }

    arma::mat apply(const arma::mat& v, Precision own) const {
        return gram_.multiply(v.each_col() % roots, own, run_).each_col() % roots + v;
    }
    arma::mat precondition(const arma::mat& r) const {
        arma::mat z = r;
        add_product(z, -1, factor_, core_->solve(transposed_times(factor_, r, run_)), run_);
        return z / shift_;
    }
    LinearSystem operations() const {
        return {[this](const arma::mat& v) { return apply(v, precision); },
                [this](const arma::mat& r) { return precondition(r); }};
    }
    double preconditioner_log_determinant() const {
        return static_cast<double>(rows_of(factor_) - columns_of(factor_)) * std::log(shift_) +
               core_->log_determinant();
    }
    /// Normal vectors whose covariance is P.
    arma::mat probes(Index count, std::uint64_t seed) const {
        Generator random(seed);
        const auto normal = [&](arma::uword rows) {
            return arma::mat(rows, count).imbue([&] { return random.normal(); });
        };
        arma::mat result = std::sqrt(shift_) * normal(factor_.n_rows);
        add_product(result, 1, factor_, normal(factor_.n_cols), run_);
        return result;
    }

    arma::vec roots;
    Precision precision = Precision::f64;

private:
    const GramNode& gram_;
    const Run& run_;
    arma::mat factor_;
    double shift_ = 1;
    std::optional<Cholesky> core_;
};

class IterativeLikelihood final : public Likelihood {
public:
    IterativeLikelihood(const Data& data, const Run& run)
        : data_(data), samples_(data.own_samples()), run_(run) {}

    Evaluation evaluate(const Setting& setting, const std::vector<bool>* wanted) override {
        const Gram gram = make_kernel_gram({setting.kernel, samples_, run_});
        const Index n = data_.size();
        const Index sides = columns_of(data_.y) + 1;
        const Index count = wanted != nullptr ? learning_probes : final_probes;
        const Run run = run_.claim({.held = 96 * static_cast<double>(n * (sides + count))},
                                   "this Gaussian process");
        Evaluation result;
        arma::vec noises = setting.noise * data_.shares;
        result.jitter =
            std::max(1e-11 * arma::mean(arma::vec(diagonal(impl(gram), run))) - noises.min(),
                     noises.min() > 0 ? 0 : 1e-300);
        noises += result.jitter;
        choose_pivots(impl(gram), noises, sides + count, run);

        const auto rank = static_cast<double>(pivots_->size());
        Reservation for_factor =
            run.reserve(8 * rank * (static_cast<double>(n) + 2 * rank), "a preconditioner");
        std::optional<WhitenedSystem> system(std::in_place, impl(gram), noises, *pivots_, run);
        const arma::vec roots = system->roots;
        const double typical = arma::norm(roots) / std::sqrt(n); // it gives the ones no unit
        const arma::mat given = arma::join_rows(data_.y.each_col() % roots, roots / typical);
        // The final probes are new ones, to which the parameters have not been fitted.
        const arma::mat probes =
            system->probes(count, 2 * run.seed() + (wanted != nullptr ? 0 : 1));
        arma::mat solved(n, sides + count, arma::fill::zeros);
        Index products = 0;
        const arma::vec logs =
            solve(*system, arma::join_rows(given, probes), solved, products, result, run)
                .tail(count);
        arma::mat fit = solved.head_cols(sides);
        if (wanted == nullptr) {
            result.is_solved &= refine(*system, given, fit, products, run);
        }
        fit.tail_cols(1) *= typical;
        take_solution(data_, fit.each_col() % roots, result);

        const auto half = static_cast<double>(data_.y.n_cols) / 2;
        result.value -=
            half * (arma::accu(arma::log(noises)) + system->preconditioner_log_determinant() +
                    static_cast<double>(n) * arma::mean(logs));
        result.standard_error =
            half * static_cast<double>(n) * arma::stddev(logs) / std::sqrt(count);
        result.method = fmt::format(
            "conjugate gradients on {} probes, preconditioned at rank {}, in {} products", count,
            rank, products);
        if (wanted != nullptr) { // A⁻¹ is the mean of (A⁻¹z)·(P⁻¹z)ᵀ
            arma::mat right = system->precondition(probes).each_col() % roots;
            system.reset();
            for_factor = {};
            right *= -half / static_cast<double>(count);
            const arma::mat left = solved.tail_cols(count).eval().each_col() % roots;
            add_slopes(setting.kernel, *wanted, arma::join_rows(result.coefficients, left),
                       arma::join_rows(result.coefficients / 2, right), result, run);
        }
        return result;
    }

private:
    void choose_pivots(const GramNode& gram, const arma::vec& noises, Index columns,
                       const Run& run) {
        if (!pivots_) {
            const Index room =
                std::max(run.memory() - product_bytes(gram.size(), columns, run), run.memory() / 2);
            pivots_ = PivotedCholesky(gram, affordable_rank(gram, 15, room * 7 / 8, 2, run), 0.1,
                                      run, 1 / noises)
                          .pivots();
        }
    }

    /// Returns, for each column z, the mean logarithm of P⁻¹A along P^(−½)·z.
    static arma::vec solve(const WhitenedSystem& system, const arma::mat& sides, arma::mat& solved,
                           Index& products, Evaluation& result, const Run& run) {
        std::vector<std::vector<double>> lengths(sides.n_cols);
        std::vector<std::vector<double>> kept(sides.n_cols);
        LinearSystem operations = system.operations();
        operations.observe = [&](const arma::rowvec& length, const arma::rowvec& part) {
            for (arma::uword j = 0; j < sides.n_cols; ++j) {
                lengths[j].push_back(length[j]);
                kept[j].push_back(part[j]);
            }
        };
        // r·P⁻¹r is about the error in a log likelihood.
        const double aim = 1e-6 * static_cast<double>(sides.n_rows);
        const CgTest is_done = [&](const arma::mat&, const arma::rowvec& size) {
            run.check();
            result.is_solved = size.max() <= aim || products < most_products;
            return size.max() <= aim || !result.is_solved;
        };
        if (!conjugate_gradients(operations, sides, solved, products, is_done)) {
            refuse_covariance();
        }
        arma::vec logs(sides.n_cols);
        std::ranges::transform(lengths, kept, logs.begin(), log_quadrature);
        return logs;
    }

    /// Goes on until the residuals, in double, are a millionth of the sides. Returns whether they
    /// are.
    static bool refine(WhitenedSystem& system, const arma::mat& sides, arma::mat& solved,
                       Index& products, const Run& run) {
        const arma::rowvec sizes = arma::sqrt(arma::sum(arma::square(sides))) + 1e-300;
        const auto gap_of = [&](const arma::mat& r) {
            return arma::max(arma::sqrt(arma::sum(arma::square(r))) / sizes);
        };
        const Index most = products + most_products;
        arma::mat best = solved;
        double least_gap = arma::datum::inf;
        for (;;) {
            arma::mat residual = sides - system.apply(solved, Precision::f64);
            const double gap = gap_of(residual);
            const bool is_slow = !(gap <= least_gap / 4);
            if (gap < least_gap) {
                best = solved;
                least_gap = gap;
            }
            if (gap <= 1e-6 || products >= most ||
                (is_slow && system.precision == Precision::f64)) {
                solved = std::move(best);
                return least_gap <= 1e-6;
            }
            if (is_slow) {
                system.precision = Precision::f64;
            }
            conjugate_gradients(system.operations(), residual, solved, products,
                                [&](const arma::mat& left, const arma::rowvec&) {
                                    run.report("solving", std::log(gap_of(left)) / std::log(1e-6));
                                    return gap_of(left) <= 7e-7 || products >= most;
                                });
        }
    }

    /// For W = left·rightᵀ.
    void add_slopes(const Kernel& kernel, const std::vector<bool>& wanted, const arma::mat& left,
                    const arma::mat& right, Evaluation& result, const Run& run) const {
        KernelGradient gradient(kernel, samples_, wanted, run);
        gradient.add_square(sequence(data_.size()), {.left = arma::join_rows(left, right),
                                                     .right = arma::join_rows(right, left)});
        result.noise_slopes = arma::sum(left % right, 1);
        result.slopes = arma::join_cols(gradient.total(),
                                        arma::vec{arma::dot(result.noise_slopes, data_.shares)});
    }

    const Data& data_;
    Samples samples_;
    Run run_;
    std::optional<Indices> pivots_;
};

} // namespace

std::unique_ptr<Likelihood> make_iterative_likelihood(const Data& data, const Run& run) {
    return std::make_unique<IterativeLikelihood>(data, run);
}

} // namespace mercer::detail::gp

#include "ridge/system.hpp"

#include <mercer/detail/require.hpp>

namespace mercer::detail::ridge {

WeightedCentring::WeightedCentring(const arma::vec& weights, bool intercept)
    : roots_(arma::sqrt(weights)), direction_(arma::normalise(roots_) * (intercept ? 1 : 0)) {}

arma::mat WeightedCentring::project(arma::mat v) const {
    v.each_col([&](arma::vec& column) { column -= arma::dot(direction_, column) * direction_; });
    return v;
}

arma::mat WeightedCentring::matrix(const GramNode& gram, const Run& run) const {
    arma::mat a = detail::matrix(gram, run);
    for (arma::uword j = 0; j < a.n_cols; ++j) {
        a.col(j) %= roots_[j] * roots_;
    }
    // P·A·P + c·eeᵀ = A − e·vᵀ − v·eᵀ
    arma::vec v = times(a, direction_, run);
    const double along = arma::dot(direction_, v);
    const double typical = std::abs(arma::trace(a) - along) / static_cast<double>(a.n_rows);
    v -= (along + (typical > 0 ? typical : 1)) / 2 * direction_;
    for (arma::uword j = 0; j < a.n_cols; ++j) {
        a.col(j) -= v[j] * direction_ + direction_[j] * v;
    }
    a = arma::symmatu(a);
    return a;
}

System::System(const Gram& gram, const WeightedCentring& centring, const KernelRidge& options,
               Index columns, const Run& run)
    : gram_(gram), centring_(centring), options_(options), columns_(columns), run_(run),
      plan_{gram, "Gram stored"} {
    const GramNode& node = impl(gram);
    const auto finding = screen(node, run);
    if (finding) {
        if (!fits_squares(gram.size(), eigendecomposition_copies, run)) {
            refuse_indefinite("ridge regression past the memory for a decomposition", *finding);
        }
        summary_.warnings.push_back(*finding +
                                    "; the solution is a stationary point, not a minimum");
    }
    // A factorization takes n³/48 cycles, and iterating takes some forty products.
    const double entry = std::min(entry_cycles(node, run), 10.0) + static_cast<double>(columns) / 8;
    const bool is_quick = static_cast<double>(gram.size()) < 1000 * entry;
    if (fits_squares(gram.size(), 1.05, run)) {
        if (is_quick || options.lambda == 0 || finding) {
            factor(finding.has_value());
        } else {
            factoring_cost_ = static_cast<double>(gram.size()) / (24 * entry);
        }
    }
    if (!cholesky_ && !spectrum_) {
        prepare_iteration();
    }
}

void System::factor(bool is_indefinite) {
    const Run& run = run_;
    const auto system = [&] {
        arma::mat a = centring_.matrix(impl(plan_.gram), run);
        a.diag() += options_.lambda;
        return a;
    };
    run.report("factoring", 0);
    const bool may_decompose = fits_squares(plan_.gram.size(), eigendecomposition_copies, run);
    for_factor_ = run.reserve(8 * std::pow(gram_.size(), 2), "a factorization");
    if (!is_indefinite) {
        cholesky_ = Cholesky::of(system(), run);
    }
    summary_.method = "Cholesky factorization";
    if (cholesky_ && cholesky_->least_condition() < worst_condition) {
        return;
    }
    bool is_singular = true;
    if (may_decompose) {
        cholesky_.reset();
        spectrum_ = eigendecompose(system(), run);
        const arma::vec sizes = arma::abs(spectrum_->values);
        if (!is_indefinite && spectrum_->values.min() < -1e-6 * sizes.max()) {
            summary_.warnings.emplace_back(
                "the Gram matrix is indefinite; the solution is a stationary point, not a minimum");
        }
        is_singular = sizes.min() * worst_condition < sizes.max();
        const arma::uvec kept =
            arma::find(sizes > 8 * arma::datum::eps * std::sqrt(sizes.n_elem) * sizes.max());
        spectrum_ = {spectrum_->values(kept), spectrum_->vectors.cols(kept)};
        summary_.method = "eigendecomposition";
    }
    if (is_singular) {
        summary_.warnings.emplace_back(conditioning_warning);
    }
}

void System::plan_rough_products(Index spared) {
    // Rounding errors act as a random matrix. While its norm is well under λ, rough products serve,
    // with the residual replaced in double after each run of them.
    const GramNode& gram = impl(plan_.gram);
    const auto accept = [&](double noise) {
        const double part = noise * std::pow(centring_.roots().max(), 2) / options_.lambda;
        roughness_ = part < 0.1 ? std::optional(part) : std::nullopt;
        return roughness_.has_value();
    };
    // A costly kernel is better stored than preconditioned, so long as some rank is left.
    const Index n = gram.size();
    const Index for_factor = 8 * n * std::min<Index>(n / 50, 500);
    const bool may_store =
        gram.is_valid() && entry_cycles(gram, run_) > 20 && !factoring_cost_ &&
        CoarseGram::bytes(n) <= static_cast<double>(run_.memory() - spared - for_factor);
    if (may_store && accept(CoarseGram::noise(gram, run_))) {
        coarse_.emplace(plan_.gram, run_);
    } else {
        accept(float_noise(gram, run_));
    }
}

void System::prepare_iteration() {
    const Run& run = run_;
    for_factor_ = {};
    const Index for_products = product_bytes(gram_.size(), std::min<Index>(columns_, 64), run);
    plan_ = plan_products(gram_, run, static_cast<double>(for_products));
    plan_rough_products(for_products);
    const GramNode& gram = impl(plan_.gram);
    const arma::vec weights = arma::square(centring_.roots());
    const Index room = std::max(run.memory() - for_products, run.memory() / 2);
    // Stored entries make products cheap, so more rank would then buy little.
    const Index rank = coarse_ ? affordable_rank(coarse_->node(), 5, room / 2, 2, run)
                               : affordable_rank(gram, 5, room * 7 / 8, 2, run);
    low_rank_.emplace(gram, rank, 5 * options_.lambda, run, weights);
    for_factor_ = run.reserve(16 * std::pow(low_rank_->rank(), 2), "a preconditioner");
    arma::mat f = low_rank_->factor();
    f.each_col([&](arma::vec& column) { column = centring_.scale_and_centre(column); });
    // The mean of what the factor leaves out stands in for it.
    arma::mat core = cross_product(f, run);
    shift_ = std::max(options_.lambda + low_rank_->unexplained() / static_cast<double>(gram.size()),
                      1e-12 * arma::trace(core) + 1e-300);
    core.diag() += shift_;
    cholesky_ = Cholesky::of_nearly_definite(std::move(core), run);
    summary_.method =
        fmt::format("conjugate gradients, preconditioned at rank {}", low_rank_->rank());
}

arma::mat System::precondition(const arma::mat& r) const {
    const Run& run = run_;
    if (spectrum_) {
        const arma::mat parts =
            transposed_times(spectrum_->vectors, r, run).each_col() / spectrum_->values;
        return times(spectrum_->vectors, parts, run);
    }
    if (!low_rank_) {
        return cholesky_->solve(r);
    }
    arma::mat z = r; // Woodbury's identity
    add_product(z, -1, low_rank_->factor(),
                cholesky_->solve(transposed_times(low_rank_->factor(), r, run)), run);
    return centring_.project(z / shift_);
}

arma::mat System::residual(const arma::mat& t, Solution& solution) const {
    solution.fitted =
        impl(plan_.gram).multiply(centring_.centre_and_scale(solution.u), Precision::f64, run_);
    arma::mat r = t - centring_.scale_and_centre(solution.fitted) - options_.lambda * solution.u;
    if (spectrum_) { // what no solution can fit does not count
        r = times(spectrum_->vectors, transposed_times(spectrum_->vectors, r, run_), run_);
    }
    return r;
}

System::Solution System::solve(const arma::mat& t) {
    const auto start = [&] {
        return Solution{arma::zeros(arma::size(t)), arma::zeros(arma::size(t)), summary_};
    };
    Solution result = start();
    if (refine(t, result)) {
        return result;
    }
    factoring_cost_.reset();
    low_rank_.reset();
    cholesky_.reset();
    for_factor_ = {};
    plan_ = {gram_, "Gram stored"};
    const auto stopped = until_stopped(run_, [&] {
        factor(false);
        if (!cholesky_ && !spectrum_) {
            prepare_iteration();
        }
    });
    if (stopped) {
        result.fitted.reset();
        result.summary.stop_reason = *stopped;
        return result;
    }
    const Index earlier = result.summary.iterations;
    result = start();
    refine(t, result);
    result.summary.iterations += earlier;
    return result;
}

bool System::refine(const arma::mat& t, Solution& result) const {
    const GramNode& gram = impl(plan_.gram);
    const Run& run = run_;
    Summary& summary = result.summary;
    const arma::rowvec sizes = arma::sqrt(arma::sum(arma::square(t))) + 1e-300;
    const auto gap_of = [&](const arma::mat& r) {
        return (arma::sqrt(arma::sum(arma::square(r))) / sizes).eval().max();
    };
    const Index most = options_.max_iterations.value_or(default_iterations);

    Precision precision = low_rank_ && roughness_ ? Precision::f32 : Precision::f64;
    summary.method += coarse_ ? " on 16-bit entries, checked in double; Gram stored"
                      : precision == Precision::f32
                          ? " on float tiles, checked in double; " + plan_.method
                          : "; " + plan_.method;
    const auto apply = [&](const arma::mat& u) -> arma::mat {
        const arma::mat v = centring_.centre_and_scale(u);
        return centring_.scale_and_centre(coarse_ && precision == Precision::f32
                                              ? coarse_->multiply(v, run)
                                              : gram.multiply(v, precision, run)) +
               options_.lambda * u;
    };
    const LinearSystem system{apply, [&](const arma::mat& r) { return precondition(r); }};

    // The steps still to go follow from the rate so far, which the first few do not show.
    double least_gap = 1;
    const auto is_too_slow = [&] {
        least_gap = std::min(least_gap, summary.gap);
        const auto steps = static_cast<double>(summary.iterations);
        const double to_go =
            steps * (std::log(options_.tolerance) / std::log(std::min(least_gap, 0.99)) - 1);
        return factoring_cost_ && summary.gap > options_.tolerance &&
               steps >= std::max(10.0, *factoring_cost_ / 4) &&
               (to_go > *factoring_cost_ || steps > 2 * *factoring_cost_);
    };

    struct Checked {
        arma::mat u, fitted, residual;
    };
    const auto energy = [&](const arma::mat& u, const arma::mat& left) {
        return -arma::accu(u % (t + left));
    };
    arma::mat r = t;
    summary.gap = gap_of(r);
    const auto stopped = until_stopped(run, [&] {
        while (summary.gap > options_.tolerance && summary.iterations < most && !is_too_slow()) {
            const double before = summary.gap;
            const Checked last{result.u, result.fitted, r};
            const double reach =
                precision == Precision::f32 ? std::max(1e-4, *roughness_ / 10) : 1e-12;
            const double aim = std::max(0.8 * options_.tolerance, reach * before);
            const CgTest is_done = [&](const arma::mat& left, const arma::rowvec&) {
                summary.gap = gap_of(left);
                run.report("solving", std::log(summary.gap) / std::log(options_.tolerance));
                return summary.gap <= aim || summary.iterations >= most || is_too_slow();
            };
            if (!low_rank_) {
                result.u += centring_.project(precondition(r));
                ++summary.iterations;
            } else if (!conjugate_gradients(system, r, result.u, summary.iterations, is_done) &&
                       !gram.is_valid() && precision == Precision::f64) {
                refuse_indefinite("ridge regression by iteration");
            }
            r = residual(t, result);
            summary.gap = gap_of(r);
            // The residual need not fall at each step, but then the quadratic objective must.
            if (!(summary.gap <= before) &&
                !(energy(result.u, r) < energy(last.u, last.residual))) {
                result.u = last.u;
                result.fitted = last.fitted;
                r = last.residual;
                summary.gap = before;
            }
            if (summary.gap > before / 4 &&
                std::exchange(precision, Precision::f64) == Precision::f64) {
                break;
            }
        }
    });
    if (stopped) { // the residual's own estimate; the caller takes the intercept from `fitted`
        result.fitted.reset();
    }
    if (stopped || summary.gap > options_.tolerance) {
        summary.stop_reason = stopped.value_or(
            summary.iterations >= most ? StopReason::iteration_limit : StopReason::stalled);
    }
    return !factoring_cost_ || summary.stop_reason != StopReason::stalled;
}

} // namespace mercer::detail::ridge

// A user's quadratic program, as the dual of a support vector machine.

#include <mercer/detail/dense/statistics.hpp>
#include <mercer/detail/low_rank/features.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/vectors.hpp>
#include <mercer/detail/solvers/per_sample.hpp>
#include <mercer/detail/solvers/qp_context.hpp>

namespace mercer {
namespace detail::qp {
namespace {

constexpr auto purpose = "this quadratic program";

/// The solvers need a box. An infinite bound is replaced by a finite one, which grows by this
/// factor, at most this often, for as long as the solution touches it.
constexpr double box_growth = 32;
constexpr int most_boxes = 7;

/// The options, with a number for each sample, and checked.
struct Program {
    Program(const QpOptions& options, Index size)
        : linear(for_samples(options.linear, size, "linear terms")),
          lower(for_samples(options.lower, size, "lower bounds")),
          upper(for_samples(options.upper, size, "upper bounds")), sum(options.sum),
          start(options.start.is_empty() ? arma::zeros(size) : options.start) {
        require_operand("linear terms", linear, size);
        require_operand("starting values", start, size);
        for (Index i = 0; i < size; ++i) {
            if (!(lower[i] <= upper[i]) || lower[i] == arma::datum::inf ||
                upper[i] == -arma::datum::inf) {
                fail("no solution is feasible: sample {} has the bounds {} and {}, between which "
                     "lies no number",
                     i, lower[i], upper[i]);
            }
        }
        if (sum) {
            require_reachable_sum();
        }
    }

    void require_reachable_sum() const {
        const double least = arma::accu(lower);
        const double most = arma::accu(upper);
        const auto rounding = [](const arma::vec& bounds) { return 1e-12 * arma::norm(bounds, 1); };
        if (!std::isfinite(*sum) || *sum < least - rounding(lower) ||
            *sum > most + rounding(upper)) {
            fail("no solution is feasible: the sum is to be {}, but the bounds allow only {:.12g} "
                 "to {:.12g}",
                 *sum, least, most);
        }
    }

    /// The size that β is likely to have, where K's diagonal has that size.
    double natural_size(double diagonal) const {
        const arma::vec known = arma::join_cols(lower, upper, start);
        const double size = arma::abs(known(arma::find_finite(known))).max() +
                            std::abs(sum.value_or(0)) + arma::abs(linear).max() / diagonal;
        return power_of_two_near(size);
    }

    /// The size of the differences between the gradient's entries, which the tolerance is a part
    /// of.
    double unit(double diagonal) const {
        const bool is_constant =
            is_rounding_noise(linear.max() - linear.min(), arma::abs(linear).max());
        const double size = std::max(is_constant ? 0 : robust_deviation(linear),
                                     sum ? 0 : arma::median(arma::abs(linear)));
        const double width = std::min({arma::mean(upper - lower), natural_size(diagonal),
                                       sum && *sum != 0 ? std::abs(*sum) : arma::datum::inf});
        return power_of_two_near(size > 0 ? size : width * diagonal);
    }

    /// With no bound further from 0 than `reach`, and with a feasible start near `near`.
    Dual boxed(const Context& context, double reach, const arma::vec& near) const {
        Dual dual = context.dual_on(sequence(context.gram().size()));
        const arma::vec low = arma::clamp(lower, -reach, reach);
        const arma::vec high = arma::clamp(upper, -reach, reach);
        dual.target = to_vector(-linear);
        dual.lower = to_vector(low);
        dual.upper = to_vector(high);
        dual.start = to_vector(arma::min(arma::max(near, low), high));
        dual.keeps_sums = sum.has_value();
        if (sum) {
            reach_sums(dual, {*sum});
        } else if (context.gram().features() == nullptr) { // the slack, which must stay free
            const double room = 4 * (arma::norm(low, 1) + arma::norm(high, 1)) + 1;
            dual.target.push_back(0);
            dual.lower.push_back(-room);
            dual.upper.push_back(room);
            dual.start.push_back(0);
        }
        if (std::ranges::count(dual.start, 0.0) == std::ssize(dual.start)) {
            dual.start.clear();
        }
        return dual;
    }

    arma::vec linear, lower, upper;
    std::optional<double> sum;
    arma::vec start;
};

/// SMO moves two variables at a time, and so keeps their sum. One more variable, whose row of K is
/// all zeros, takes up the change and leaves the others' sum free.
Gram with_slack(const Gram& gram) {
    Indices rows = sequence(gram.size());
    rows.push_back(0);
    arma::vec scales(rows.size(), arma::fill::ones);
    scales.back() = 0;
    return gram.subset(rows).scaled(scales);
}

} // namespace
} // namespace detail::qp

QpSolution solve_qp(const Gram& gram, const QpOptions& options, const Control& control) {
    using namespace detail;
    require_positive("tolerance", options.tolerance);
    require_positive("max_iterations", options.max_iterations.value_or(1));
    const qp::Program program(options, gram.size());
    const Gram solvable = primal_if_it_fits(gram, qp::hessian_copies, control);
    const bool needs_slack = !program.sum && impl(solvable).features() == nullptr;
    const qp::Context context(needs_slack ? qp::with_slack(solvable) : solvable, options.tolerance,
                              options.max_iterations, 1, gram.size() + 1, qp::purpose, control);
    if (needs_slack) {
        require_cpu("a quadratic program with no sum", context.run());
    }
    if (const auto finding = context.indefiniteness({})) {
        refuse_indefinite("a quadratic program", *finding);
    }
    const double diagonal =
        power_of_two_near(arma::mean(arma::vec(impl(gram).diagonal(spread(gram.size(), 64)))));

    QpSolution result{.beta = program.start, .summary = {}};
    double reach = program.natural_size(diagonal);
    for (int box = 0; box < qp::most_boxes; ++box) {
        reach *= qp::box_growth;
        const qp::Solution solution = context.solve_alone(
            program.boxed(context, reach, result.beta), options.tolerance, program.unit(diagonal));
        if (const auto finding = context.indefiniteness({&solution})) {
            refuse_indefinite("a quadratic program", *finding);
        }
        const Index earlier = result.summary.iterations;
        result = {arma::vec(solution.beta.data(), gram.size()),
                  program.sum ? solution.offsets[0] : 0, context.summarize({&solution})};
        result.summary.iterations += earlier;
        if (!result.summary.converged || arma::abs(result.beta).max() < reach) {
            // With every variable fixed, any offset would do.
            result.offset = std::isfinite(result.offset) ? result.offset : 0;
            name_approximation(result.summary, impl(gram));
            name_device(result.summary, context.run());
            return result;
        }
    }
    fail("the objective still falls where the solution reaches {:.3g}, so it has no minimum: give "
         "finite bounds",
         reach);
}

} // namespace mercer

// One system for several shifts, as a search tries them. They share a preconditioner's factor, and
// each is solved only as closely as its score needs.

#include "solvers/factor/iteration.hpp"

namespace mercer::detail {
namespace {

/// After a solve of this many steps, its solution saves more than the product that it costs to
/// start the next one there.
constexpr Index steps_worth_keeping = 6;

} // namespace

std::vector<Factorization::Solution>
Factorization::solve_trials(std::span<const double> shifts, const arma::mat& b, const Run& run) {
    const double tightest = plan_.tolerance;
    const double size = arma::norm(system_.right_side(b), "fro") + 1e-300;
    std::vector<Solution> solutions;
    arma::mat u(arma::size(b), arma::fill::zeros);
    double misfit = 1e-2; // a guess, and then the last fit's errors as a part of the targets
    Index steps = 0;
    for (double former = shifts.front(); const double shift : shifts) {
        // The errors fall no faster than the shift, and the steps grow about as its root.
        const double fall = std::exchange(former, shift) / shift;
        plan_.tolerance = std::max(tightest, trial_closeness * misfit * std::min(1.0, 10 / fall));
        system_.shifts.fill(shift);
        if (iteration_ && !(fallback_ && static_cast<double>(steps) * std::sqrt(fall) >
                                             factoring_cost(columns_of(b), run))) {
            iteration_->move_shift(system_, run);
        } else {
            factor(Storage::dense, run);
        }
        if (steps < steps_worth_keeping || !iteration_) {
            u.zeros();
        }
        const Solution& solution = solutions.emplace_back(solve_from(b, u, run));
        run.check();
        u = solution.x.each_col() / system_.roots;
        misfit = shift * arma::norm(u, "fro") / size;
        steps = solution.summary.iterations;
    }
    plan_.tolerance = tightest;
    return solutions;
}

} // namespace mercer::detail

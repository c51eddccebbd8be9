// One solve from start to finish: the choice of precision, and the check in double.

#include "solvers/qp/audit.hpp"

#include <mercer/detail/low_rank/features.hpp>

#include <algorithm>
#include <cmath>

namespace mercer::detail::qp {

namespace {

/// Float saves nothing on a problem this small, or for a tolerance this tight.
constexpr Index least_float_samples = 128;
constexpr double least_float_tolerance = 1e-6;
/// Checks that may fail before float is given up.
constexpr Index most_checks = 3;
/// A variable in the solver's arrays, on all levels.
constexpr double variable_bytes = 256;
constexpr Index least_block = 128;

} // namespace

double Solver::least_bytes(const GramNode& gram, Index variables) {
    return variable_bytes * static_cast<double>(variables) +
           (gram.features() != nullptr ? feature_solver_bytes(*gram.features(), hessian_copies)
                                       : 8 * least_block * least_block);
}

Solver::Solver(const GramNode& gram, Index most_samples, const Run& run, Index copies)
    : gram_(gram), run_(run),
      for_variables_(run.reserve(variable_bytes * static_cast<double>(copies * most_samples),
                                 "a quadratic program")) {
    if (gram.features() != nullptr) {
        run_ = run.with_memory(run.memory() - static_cast<Index>(feature_solver_bytes(
                                                  *gram.features(), hessian_copies - 1)));
        return;
    }
    largest_block_ =
        std::clamp<Index>(static_cast<Index>(std::sqrt(run.memory() / 64)), least_block, 1024);
    run_ = run.claim({.held = static_cast<double>(8 * largest_block_ * largest_block_)},
                     "a quadratic program");
    // Packed samples come first, up to half the budget. Twice the matrix serves every level.
    const Index packs = std::min(run_.memory() / 2, 12 * most_samples * gram.traits().pack_size);
    const auto longest = static_cast<double>(
        tile_stride(std::min(most_samples, KernelRows::longest_cached(gram, run))));
    const auto bytes = static_cast<Index>(
        std::min(static_cast<double>(run_.memory() - packs), 16 * longest * longest));
    for_cache_ = run_.reserve(static_cast<double>(bytes), "a cache of rows");
    cache_ = Buffer(bytes / 8, Precision::f64);
}

Solver::~Solver() = default;

Solution Solver::solve(const Dual& dual, const Limits& limits) {
    if (const Features* features = gram_.features()) {
        return solve_on_features(*features, dual, limits, run_);
    }
    const Index samples = std::ssize(dual.samples);
    const Bound bound = entry_bound(gram_, run_);
    const double sum_error = simd::accumulate_rounding * bound.magnitude;
    const double entry_error = bound.error + sum_error;
    Solution result;
    result.used_cache = samples <= KernelRows::longest_cached(gram_, run_);
    result.used_float = std::isfinite(entry_error) && samples >= least_float_samples &&
                        limits.tolerance >= least_float_tolerance;

    const double target_scale =
        std::abs(std::ranges::max(dual.target, {}, [](double t) { return std::abs(t); }));
    // A little under the tolerance, so that the check in double seldom finds more to do.
    SolverState state{
        run_,           limits,
        entry_error,    std::max(0.9 * limits.tolerance, 0x1p-50 * target_scale),
        target_scale,   limits.max_iterations.value_or(std::max<Index>(50'000'000, 1000 * samples)),
        largest_block_, std::min(least_rows(gram_, run_), largest_block_)};
    const Precision precision = result.used_float ? Precision::f32 : Precision::f64;
    if (!rows_ || rows_->samples() != dual.samples || rows_->precision() != precision) {
        rows_ = std::make_unique<KernelRows>(gram_, dual.samples, precision, cache_.values(), run_);
    }
    Level level(Variables(dual), *rows_, state);
    Variables& variables = level.variables();
    Audit audit(gram_, dual, level, run_);

    double first_objective = 0;
    bool started = false;
    const auto stopped = until_stopped(run_, [&] {
        if (!dual.start.empty()) {
            level.apply({sequence(std::ssize(dual.start)), dual.start});
        }
        started = true;
        audit.follow();
        first_objective = variables.objective(dual);
        // A start this near the solution would be lost if the solver chased its scores' rounding.
        if (const double noise = result.used_float ? sum_error * level.path_length() : 0;
            noise > limits.tolerance && variables.extremes().gap() < 8 * noise) {
            level.use_double();
            audit.recheck_all();
        }
        const auto is_done = [&] {
            return audit.worst_gap() < std::max(limits.tolerance, state.tolerance);
        };
        for (Index checks = 0; !is_done() && !state.is_spent(); ++checks) {
            if (checks == most_checks) {
                level.use_double();
                audit.recheck_all();
            }
            level.solve();
            audit.follow();
            if (!is_done() && !(limits.is_trial && audit.accept_by_sample(limits.tolerance))) {
                audit.recheck_doubtful();
            }
        }
        result.objective = variables.objective(dual);
        result.gap = audit.worst_gap();
        const double floor = level.rounding_floor();
        if (result.gap >= limits.tolerance || (floor >= limits.tolerance && result.gap > -floor)) {
            result.stop_reason =
                state.is_spent() ? StopReason::iteration_limit : StopReason::stalled;
            result.gap = std::max(result.gap, floor);
        }
    });
    if (stopped) {
        rows_.reset(); // a row may be half written
        result.stop_reason = *stopped;
        result.objective = first_objective - state.decrease;
        result.gap = variables.extremes().gap();
    }

    result.offsets = variables.offsets();
    result.beta = started || dual.start.empty() ? variables.beta() : dual.start;
    result.gap = std::max(result.gap, 0.0);
    result.iterations = state.iterations;
    result.met_negative_curvature = state.met_negative_curvature;
    return result;
}

} // namespace mercer::detail::qp

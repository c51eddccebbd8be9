// By Euler's theorem, a formula f is unchanged by a change of the unit of length exactly when
// Σ powerᵥ·v·∂f/∂v = 0, over its variables v. The distances' powers are known, so a few points give
// a linear system for the parameters'.

#include "formula/expression.hpp"

#include <mercer/detail/dense/dense.hpp>

namespace mercer::detail {
namespace {

constexpr Index most_inferred_parameters = 16;

bool is_of_distances_alone(const Term& term) {
    bool is_alone = true;
    substitute(term, [&](Index slot) {
        is_alone = is_alone && (slot == Expression::d2 || slot == Expression::l1);
        return Term::quantity(slot);
    });
    return is_alone;
}

Unit unit_with_power(double power) {
    const auto is = [&](double whole) { return std::abs(power - whole) < 1e-6; };
    return is(1)    ? Unit::length
           : is(-1) ? Unit::per_length
           : is(-2) ? Unit::per_square_length
                    : Unit::pure;
}

} // namespace

std::vector<Unit> units_of_parameters(const Expression& expression, Index count) {
    std::vector<Unit> units(count, Unit::pure);
    const Term& f = expression.term;
    if (count == 0 || count > most_inferred_parameters || !is_of_distances_alone(f)) {
        return units;
    }
    const auto log_slope = [&](const Term& variable) {
        return variable * differentiate(f, variable);
    };
    std::vector<Term> terms;
    for (Index slot = 0; slot < count; ++slot) {
        terms.push_back(log_slope(Term::parameter(slot)));
    }
    terms.push_back(2.0 * log_slope(Term::quantity(Expression::d2)) +
                    log_slope(Term::quantity(Expression::l1)));

    Generator random(0);
    arma::mat system(count + 6, count + 1);
    for (Index point = 0; point < rows_of(system); ++point) {
        std::vector<double> quantities(Expression::first_fold);
        std::vector<double> parameters(count);
        std::ranges::generate(quantities, [&] { return 0.01 + 0.2 * random.uniform(); });
        std::ranges::generate(parameters, [&] { return 0.6 + 0.8 * random.uniform(); });
        std::ranges::transform(terms, system.begin_row(point), [&](const Term& term) {
            return evaluate(term, quantities, parameters);
        });
    }
    const SerialBlas serial;
    const blas::Turn turn;
    arma::mat inverse;
    if (system.is_finite() && arma::pinv(inverse, system.head_cols(count))) {
        const arma::vec powers = -inverse * system.col(count);
        if (arma::norm(system.head_cols(count) * powers + system.col(count)) <=
            1e-9 * arma::norm(system.col(count))) {
            std::ranges::transform(powers, units.begin(), unit_with_power);
        }
    }
    return units;
}

} // namespace mercer::detail

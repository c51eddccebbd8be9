#pragma once

#include "text/scanner.hpp"

#include <mercer/detail/kernel/program.hpp>
#include <mercer/kernels/custom.hpp>

/// A user's formula, between its text and a kernel's Term.
namespace mercer::detail {

inline constexpr std::size_t max_formula_characters = 2000;
inline constexpr Index max_formula_depth = 64;

struct Expression {
    /// The slots of the term's quantities. Each of `folds` has one after these.
    enum Quantity : std::uint8_t { dot, d2, l1, xx, zz, first_fold };

    Term term = 0; ///< The slots of its parameters are their positions among the declared ones.
    std::vector<FeatureFold> folds = {};
};

/// Reads all that is left of `in`. Throws OptionError with the position of a mistake, or for a
/// parameter that is not used.
Expression parse_expression(Scanner& in, const std::vector<std::string>& parameters);

/// The arithmetic of a formula. It folds constants, takes no root of a distance that is then
/// squared, and keeps rounding from taking an argument out of a function's domain.
namespace arithmetic {
Term apply(const Operation& operation, std::vector<Term> operands);
Term multiply(const Term& a, const Term& b);
Term power(const Term& base, const Term& exponent);
Term distance();
} // namespace arithmetic

/// What each parameter measures. It is a width if the formula is unchanged when the distances and
/// the widths are all measured in another unit.
std::vector<Unit> units_of_parameters(const Expression& expression, Index count);

/// The kernel for the formula that is left in `in`.
Kernel make_formula(Scanner& in, const NamedValues& parameters);

} // namespace mercer::detail

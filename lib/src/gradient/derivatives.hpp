#pragma once

#include <mercer/detail/formula/term.hpp>

namespace mercer::detail {

/// `differentiate` for each of `variables`, from the result backwards, so that all share their
/// work.
std::vector<Term> derivatives(const Term& term, const std::vector<Term>& variables);

} // namespace mercer::detail

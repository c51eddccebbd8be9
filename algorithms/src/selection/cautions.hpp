#pragma once

#include <mercer/detail/learners.hpp>

/// What could make a search's result mislead.
namespace mercer::detail {

/// If a fold is validated on a class that its training rows lack.
std::vector<std::string> absent_class_warnings(const std::vector<Fold>& folds,
                                               const Targets& targets);

} // namespace mercer::detail

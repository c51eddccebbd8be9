#pragma once

#include <mercer/detail/learners.hpp>

/// What could make a search's result mislead.
namespace mercer::detail {

/// One for each axis whose best value is its lowest or highest, so that a better may lie beyond.
std::vector<std::string> edge_warnings(const TuneResult& result);

/// If a fold is validated on a class that its training rows lack.
std::vector<std::string> absent_class_warnings(const std::vector<Fold>& folds,
                                               const Targets& targets);

} // namespace mercer::detail

#pragma once

#include <mercer/detail/learners.hpp>

/// What could make a search's result mislead.
namespace mercer::detail {

/// A warning if some of `rows` repeat another's sample and target, from outside its group.
/// `originals` is what `first_copies` gives; `groups` may be empty.
std::optional<std::string> duplicate_warning(IndexSpan originals, const Targets& targets,
                                             IndexSpan rows, IndexSpan groups);

/// One for each axis whose best value is its lowest or highest, so that a better may lie beyond.
std::vector<std::string> edge_warnings(const TuneResult& result);

/// If a fold is validated on a class that its training rows lack.
std::vector<std::string> absent_class_warnings(const std::vector<Fold>& folds,
                                               const Targets& targets);

} // namespace mercer::detail

#pragma once

#include "flags.hpp"

#include <mercer/detail/front_end.hpp>

namespace mercer::cli {

/// Null if the flags name none, or `auto`.
const detail::Algorithm* named_algorithm(const Flags& flags);
bool is_automatic(const Flags& flags);
/// What `--task` says of the target, or a flag that only classifiers take.
std::optional<detail::TargetKind> chosen_task(const Flags& flags);
detail::OptionValues chosen_options(const Flags& flags, const detail::Algorithm& algorithm);
/// Their names, between commas.
std::string algorithms_that(const std::function<bool(const detail::Algorithm&)>& suits);

std::vector<Flag> flags_of(const detail::Algorithm& algorithm);
bool takes_flag(const detail::Algorithm& algorithm, std::string_view name);
/// Every algorithm's flags, each once. A command's own help leaves them out.
std::vector<Flag> algorithm_flags();
/// Of the flags of the algorithm that `--algorithm` names, with their defaults.
std::string algorithm_help(const Flags& flags);

/// The named algorithm, or its row for classes. Null if only the targets can settle which.
const detail::Algorithm* variant_of(const detail::Algorithm& named, const Flags& flags,
                                    std::optional<detail::TargetKind> kind);

} // namespace mercer::cli

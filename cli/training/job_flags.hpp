#pragma once

#include "training/job.hpp"

namespace mercer::cli {

detail::GramChange chosen_change(const Flags& flags);
/// Whether the flags ask for nothing that the automatic model would not give.
bool leaves_all_open(const Flags& flags);
/// The labels that `--class-weights` lists, as they were typed.
std::vector<std::pair<std::string, double>> named_class_weights(const Flags& flags);
/// Throws OptionError for a flag that is malformed, or that the algorithm would not use.
void check_flags(const Flags& flags, const detail::Algorithm& algorithm, bool is_divided);

} // namespace mercer::cli

#pragma once

#include "job.hpp"

#include <mercer/low_rank.hpp>
#include <mercer/spectrum.hpp>

/// What the flags of `train` and `tune` ask for.
namespace mercer::cli {

enum class Basis { pivoted, uniform, fourier };

Basis chosen_basis(const Flags& flags);
std::optional<Repair> chosen_repair(const Flags& flags);
bool is_low_rank(const Flags& flags);
NystroemOptions nystroem_options(const Flags& flags);
/// By the name that the data gives each class.
std::vector<std::pair<std::string, double>> named_class_weights(const Flags& flags);
/// Throws OptionError for a flag that would be ignored, or that conflicts with another.
void check_flags(const Flags& flags, const detail::Algorithm& algorithm, bool is_divided);

} // namespace mercer::cli

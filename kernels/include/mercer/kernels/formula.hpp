#pragma once

#include <mercer/kernel.hpp>

namespace mercer {

/// A kernel on vectors from its formula, such as `formula("exp(-g * d^q)", {{"g", 0.5}, {"q",
/// 1.5}})`. It runs, is learned and is saved as a built-in kernel is.
///
/// The formula may use the pair's `dot`, `d`, `d2`, `l1`, `xx` and `zz`; `sum(e)` and `prod(e)`
/// over the features, where e uses `x` and `z`; `+ - * / ^`; `exp log log1p sqrt abs sin cos asin
/// acos atan tanh min max`; numbers and `pi`. Any other name is a parameter, with the path
/// `formula.NAME` in lower case. Nothing is assumed of the kernel: `check_mercer` tests it.
///
/// Throws OptionError with the position of a mistake, for a name that is unknown or unused, and
/// past 2,000 characters or 64 levels.
Kernel formula(std::string_view expression,
               const std::vector<std::pair<std::string, double>>& parameters = {});

} // namespace mercer

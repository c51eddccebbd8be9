#pragma once

#include <mercer/detail/kernel/program.hpp>

namespace mercer::detail {

using TermUser = std::function<void(const std::u32string& term)>;
/// Hands each term of a text, such as each of its words, to `use`.
using TermFinder = std::function<void(const std::u32string& text, const TermUser& use)>;

/// The dot product of the counts of two strings' terms. `key` identifies `find`.
Term shared_terms(const Builder& x, const std::string& key, const TermFinder& find);

} // namespace mercer::detail

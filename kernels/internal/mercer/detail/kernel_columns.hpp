#pragma once

#include <mercer/detail/indices.hpp>
#include <mercer/kernel.hpp>
#include <mercer/samples.hpp>

#include <functional>

/// Fitting a kernel to the columns of a table.
namespace mercer::detail {

struct NamedColumn {
    std::string name;
    bool takes_strings; ///< Whether the kernel that is on it does.
};
/// Those that any `on` in the expression names.
std::vector<NamedColumn> named_columns(const Kernel& kernel);

/// Where a column went: to some features of the vectors, or to one of the texts.
struct ColumnPlace {
    Indices features = {};
    std::optional<Index> part = {}; ///< Given for a text, if the samples have several parts.
};
/// `kernel` with each named column replaced by its place. Each `length_scales` that is left to the
/// data gets one scale for the features that have the same number in `groups`.
Kernel on_table(const Kernel& kernel, IndexSpan groups,
                const std::function<ColumnPlace(const NamedColumn&)>& find);

/// How many features the kernel's own lists are for, as given scales are. Nothing if it has none.
std::optional<Index> listed_features(const Kernel& kernel);
/// Whether any kernel in the expression is on vectors.
bool takes_vectors(const Kernel& kernel);

/// For free text: `words`, or substrings if the texts are sequences with no words to tell apart.
Kernel text_kernel(const Samples& texts);

/// `kernel` with `scale` applied to each largest piece of it that is on vectors. If the samples are
/// vectors joined to texts, a piece that names no part gets the vectors, or else each text in turn
/// as a sum. A kernel that reads no text gets a term for each.
Kernel arrange(const Kernel& kernel, const Samples& samples,
               const std::function<Kernel(const Kernel&)>& scale);

} // namespace mercer::detail

#pragma once

#include "flags.hpp"

#include <mercer/detail/encoder.hpp>
#include <mercer/detail/front_end.hpp>

#include <armadillo>

namespace mercer::cli {

/// The targets that a file gives: numbers, or else one column of text.
struct TargetColumns {
    arma::mat numbers = {};              ///< One row per sample; NaN where it is missing.
    std::vector<std::string> texts = {}; ///< Empty where it is missing.

    bool is_empty() const { return numbers.n_cols == 0 && texts.empty(); }
    /// The rows whose targets are all there.
    detail::Indices known_rows() const;
    TargetColumns subset(detail::IndexSpan rows) const;
    /// The same names on every process.
    Labels labels(const detail::Peers& peers = *detail::Peers::alone()) const;
    /// Each row's position among a model's classes, or −1 if it has no such class.
    detail::Indices positions_in(const Model& model) const;
    /// Labels that number the model's classes from 0, in its spelling, and then any others.
    Labels labels_for(const Model& model) const;
    /// What `score` takes for the model. Throws DataError unless there is one target of its kind.
    Targets scored_by(const Model& model) const;
    /// A row's class, as the file spells it.
    std::string name(Index row) const;
};

/// A data file, as the samples of one kernel or model.
struct Input {
    Samples samples;
    TargetColumns targets = {};
    std::optional<Table> table = {};
    std::optional<detail::Encoder> encoder = {};
    /// The file's rows that are used, and how many it has; if some lack a target.
    std::optional<std::pair<detail::Indices, Index>> kept = {};
    std::vector<std::string> warnings = {};
    detail::Indices empty_lines = {}; ///< Those between samples.
    /// For a format whose samples have a kernel of their own, which serves if none is named.
    std::optional<Kernel> usual_kernel = {};
    bool has_quantities = false; ///< Whether the file says that its targets are no classes.

    /// Writes the role of each of a training table's columns, and the warnings, to standard error.
    void show(const Flags& flags) const;
};

using detail::TargetKind;

/// The flags that say how to read a file; with `for_training`, those that give columns their roles
/// too.
std::vector<Flag> input_flags(bool for_training);

/// `path` as samples for `kernel`. The flags that name columns apply only if `is_main`.
Input read_training(const Flags& flags, const std::string& path, const Kernel& kernel,
                    TargetKind targets, bool is_main = true);
/// This process's share of the files that DATA and `--targets` match.
Input read_shards(const Flags& flags, const Kernel& kernel, TargetKind targets);
/// `path` as samples for a view of `model`.
Input read_for_model(const Flags& flags, const std::string& path, const Model& model,
                     Index view = 0);
/// Numbers from an array or a table, with one row per sample. `columns` picks some of a table's.
/// The number of `samples`, if it is known, shows whether a first row of 0 is pandas's header.
TargetColumns read_targets(const std::string& path, const std::optional<std::string>& columns = {},
                           std::optional<Index> samples = {});

/// `kernel`, with the scaling that the flags or the kind of file ask for, on the input's parts.
Kernel arranged_kernel(const Flags& flags, const Kernel& kernel, const Samples& samples,
                       const std::optional<detail::Encoder>& encoder,
                       const detail::Peers& peers = *detail::Peers::alone());

} // namespace mercer::cli

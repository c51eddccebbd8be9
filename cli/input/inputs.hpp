#pragma once

#include "flags.hpp"

#include <mercer/detail/front_end.hpp>
#include <mercer/detail/pipeline/data_view.hpp>

namespace mercer::cli {

using detail::TargetColumns;
using detail::TargetKind;

/// A data file, as the samples of one kernel or model.
struct Input {
    Samples samples;
    TargetColumns targets = {};
    std::optional<Table> table = {};
    std::optional<detail::Encoder> encoder = {};
    std::shared_ptr<const detail::TypedColumns> columns = {}; ///< Of a training table.
    /// The file's rows that are used, and how many it has; if some lack a target.
    std::optional<std::pair<detail::Indices, Index>> kept = {};
    std::vector<std::string> warnings = {};
    detail::Indices empty_lines = {}; ///< Those between samples.
    /// For a format whose samples have a kernel of their own, which serves if none is named.
    std::optional<Kernel> usual_kernel = {};
    bool has_quantities = false; ///< Whether the file says that its targets are no classes.

    detail::DataView view() const { return {samples, encoder, columns}; }
    /// Writes the role of each of a training table's columns, and the warnings, to standard error.
    void show(const Flags& flags) const;
};

/// The flags that say how to read a file; with `for_training`, those that give columns their roles
/// too.
std::vector<Flag> input_flags(bool for_training);
detail::Scaling chosen_scaling(const Flags& flags);

/// What a file is read for.
struct Reading {
    std::vector<Kernel> kernels; ///< At least one.
    /// What the algorithm learns from, or nothing if the targets are to decide that.
    std::optional<TargetKind> targets = TargetKind::none;
    bool is_main = true;      ///< Otherwise the flags that name columns do not apply.
    bool keeps_table = true;  ///< Otherwise its text is let go as soon as it has been read.
    bool wants_extras = true; ///< As `EncodingOptions::has_extras`.
};
Input read_training(const Flags& flags, const std::string& path, const Reading& reading);
/// This process's share of the files that DATA and `--targets` match.
Input read_shards(const Flags& flags, const Kernel& kernel, TargetKind targets);
/// `path` as samples for a view of `model`. `--targets` is for the first view, if it `is_main`.
Input read_for_model(const Flags& flags, const std::string& path, const Model& model,
                     Index view = 0, bool is_main = true);
/// Numbers from an array or a table, with one row per sample. `columns` picks some of a table's.
/// The number of `samples`, if it is known, shows whether a first row of 0 is pandas's header.
TargetColumns read_targets(const std::string& path, const std::optional<std::string>& columns = {},
                           std::optional<Index> samples = {});

} // namespace mercer::cli

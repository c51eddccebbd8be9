#pragma once

#include <mercer/detail/pipeline/target_columns.hpp>
#include <mercer/detail/table/encoder.hpp>

namespace mercer::detail {

enum class Scaling {
    /// A table's numbers are standardised, and other vectors if their features differ widely.
    if_unlike,
    /// The same, but dense vectors are taken for a table, unless the kernel has a width in their
    /// units.
    as_table,
    /// A table's numbers are standardised, and nothing else.
    tables_only,
    standard,
    minmax,
    none,
};

/// Training samples, with the columns that they came from if there were any.
struct DataView {
    Samples samples;
    std::optional<Encoder> encoder = {};
    std::shared_ptr<const TypedColumns> columns =
        {}; ///< They may be let go after the last encoding.

    /// The same table, encoded by what the `training` rows alone show.
    DataView encoded_by(IndexSpan training, const Run& run) const;
    /// For each feature, its `Encoder::Feature::group`; empty unless there is an encoder.
    Indices groups() const;
    /// `kernel` on these samples' columns and parts, with its scaling. Throws OptionError for a
    /// column that the kernel names but cannot read, and for a scaling that has no vectors to
    /// scale.
    Kernel arranged(const Kernel& kernel, Scaling scaling,
                    const Peers& peers = *Peers::alone()) const;
    /// The kernel to learn if the user names none.
    Kernel kernel_to_learn() const;
};

/// A table whose columns have got their roles, and have been read.
struct TrainingTable {
    /// `kind` is what the algorithm learns from, or nothing if the target is to decide that.
    TrainingTable(const Table& whole, const RoleRequest& request, std::optional<TargetKind> kind,
                  const Run& run);
    /// Encodes all the rows. It does not need `table`, which may be let go first to spare memory.
    DataView view(const Run& run) const;

    std::optional<Table> table; ///< Without the rows that lack a target.
    /// The rows that are left, and how many there were; if some lack a target.
    std::optional<std::pair<Indices, Index>> kept;
    TargetColumns targets;
    std::vector<std::string> warnings;

private:
    std::shared_ptr<const TypedColumns> columns_;
    std::optional<Encoder> encoder_;
};

} // namespace mercer::detail

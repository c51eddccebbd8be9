#pragma once

#include "input/inputs.hpp"

#include <mercer/detail/data_files.hpp>

namespace mercer::cli {

/// A data file or folder, with the format that the flags, its content or its kernel give it.
class DataSource {
public:
    /// Unless it `may_have_targets`, one number a line is a column, and not LIBSVM's bare labels.
    DataSource(const Flags& flags, const std::string& path, const Kernel& kernel,
               bool may_have_targets);

    const std::string& name() const { return file_ ? file_->name() : path_; }
    bool is_table() const { return format_ == detail::Format::table; }
    bool is_ucr() const { return format_ == detail::Format::ucr; }

    /// A first row that has one of the `expected` names is a header.
    Table read_table(std::span<const std::string> expected) const;

    /// Any other format. The flags that name columns are refused if it `is_main`.
    Input read_samples(bool is_main) const;

private:
    StructuredDataset read_structured() const;
    Input read_array_of_series() const;

    const Flags& flags_;
    std::string path_;
    bool wants_series_;
    std::unique_ptr<detail::InputFile> file_; ///< Null for a TUDataset.
    detail::Format format_;
};

} // namespace mercer::cli

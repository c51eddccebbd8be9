#pragma once

#include <mercer/detail/data_files.hpp>

/// What the readers of structured samples share.
namespace mercer::detail {

/// Without the blanks, and any double quotes, around it.
std::string_view bare(std::string_view field);

/// The `bare` pieces between separators. A space stands for any run of blanks.
std::vector<std::string_view> fields_of(std::string_view line, char separator);

/// A tab, semicolon, bar or comma if the line has one, in that order; otherwise a space.
char separator_in(std::string_view line);

/// NaN for the missing. A comma that is no separator is a decimal mark.
std::vector<double> steps_in(std::span<const std::string_view> fields);
/// The channels' values, step by step. Throws DataError unless there are `count`, of one length.
std::vector<double> steps_of_channels(std::span<const std::vector<std::string_view>> channels,
                                      Index count);

/// Which of a header's names is the label's, if the first or the last has a label's usual name, or
/// differs from the names of the steps by more than their numbers.
std::optional<Index> label_among(std::span<const std::string_view> names);

/// Adds the targets, if all the labels are numbers. Throws EmptyFile if there are no samples.
StructuredDataset completed(StructuredDataset data, const std::string& file);

} // namespace mercer::detail

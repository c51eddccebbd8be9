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

/// Adds the targets, if all the labels are numbers. Throws EmptyFile if there are no samples.
StructuredDataset completed(StructuredDataset data, const std::string& file);

} // namespace mercer::detail

#pragma once

#include <mercer/forward.hpp>

#include <string>
#include <vector>

namespace mercer::cli {

/// One column of output: text, or else numbers.
struct Column {
    std::string name;
    std::vector<std::string> texts = {};
    std::vector<double> numbers = {};
    bool is_kept = false; ///< Whether it is copied from the input.
};

/// With a header. Text is kept from being taken for a formula by a spreadsheet.
std::string to_csv(const std::vector<Column>& columns, Index rows);

} // namespace mercer::cli

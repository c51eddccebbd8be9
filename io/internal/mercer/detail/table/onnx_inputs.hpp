#pragma once

#include <mercer/algorithms/model.hpp>
#include <mercer/detail/onnx/tensor.hpp>

namespace mercer::detail::onnx {

/// What an exported model takes, and the features that it makes of that.
struct Inputs {
    std::vector<Tensor> given;
    Rows features;
};

/// The matrix `X`, unless the model was trained on a table that has other columns than numbers and
/// its target. There is then a list for each column that it reads: of strings for a category, and
/// otherwise of numbers. Throws DataError for a column of free text.
Inputs inputs_of(const Model& model);

} // namespace mercer::detail::onnx

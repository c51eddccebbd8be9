#pragma once

#include <mercer/algorithms/model.hpp>
#include <mercer/detail/onnx/tensor.hpp>

namespace mercer::detail::onnx {

/// What an exported model can give for some rows.
struct Outputs {
    Tensor values; ///< Of its functions, with a column for each.
    /// Of these two, a model that gives labels has the second: positions among its classes.
    std::optional<Tensor> predictions = {};
    std::optional<Tensor> positions = {};
    std::optional<Tensor> probabilities = {};
    /// As in Uncertainty.
    std::optional<Tensor> variances = {};
    std::optional<Tensor> deviations = {};
};

struct Request {
    Rows x;
    /// By default they are given if the model always has them, and they keep the file small.
    std::optional<bool> deviations;
    const Control& control;
};

/// Throws DataError, with the cause, for what ONNX cannot express.
Outputs outputs_of(const Model& model, const Request& request);

} // namespace mercer::detail::onnx

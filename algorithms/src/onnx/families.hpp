#pragma once

#include <mercer/detail/model_data.hpp>
#include <mercer/detail/onnx/kernels.hpp>
#include <mercer/detail/onnx_outputs.hpp>

/// `Algorithm::to_onnx` for each family.
namespace mercer::detail::onnx {

/// The functions' values as the predictions, or else the class whose function is highest.
Outputs plain_outputs(const ModelData& model, const Request& request);
Outputs logistic_outputs(const ModelData& model, const Request& request);
Outputs voting_outputs(const ModelData& model, const Request& request);
Outputs one_class_outputs(const ModelData& model, const Request& request);
Outputs ridge_outputs(const ModelData& model, const Request& request);
Outputs process_outputs(const ModelData& model, const Request& request);
Outputs automatic_outputs(const ModelData& model, const Request& request);

/// `decide_highest` from the functions' values.
Tensor highest_class(const ModelData& model, const Tensor& values);

} // namespace mercer::detail::onnx

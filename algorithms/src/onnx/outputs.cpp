#include "algorithms.hpp"
#include "onnx/families.hpp"

#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/storage.hpp>

namespace mercer::detail::onnx {
namespace {

/// One function stands for the second of two classes, against 0 for the first.
Tensor class_scores(const ModelData& model, const Tensor& values) {
    return model.outputs() < std::ssize(model.classes) ? side_by_side({0.0 * values, values})
                                                       : values;
}

} // namespace

Tensor highest_class(const ModelData& model, const Tensor& values) {
    return highest(class_scores(model, values));
}

Outputs plain_outputs(const ModelData& model, const Request& request) {
    const Tensor values = Functions(model.functions(), request.x, Run(request.control)).values;
    return model.classes.empty()
               ? Outputs{.values = values, .predictions = values}
               : Outputs{.values = values, .positions = highest_class(model, values)};
}

Outputs logistic_outputs(const ModelData& model, const Request& request) {
    Outputs outputs = plain_outputs(model, request);
    const Tensor scores = class_scores(model, outputs.values);
    const Tensor odds = exp(scores - row_maxima(scores));
    outputs.probabilities = odds / row_sums(odds);
    return outputs;
}

Outputs outputs_of(const Model& model, const Request& request) {
    const Algorithm& algorithm = algorithm_of(model);
    if (const Samples& basis = model.expansion().basis(); !is_vectors(basis)) {
        fail("the model's samples are {}, but an ONNX model takes vectors or a table",
             describe(basis.kind()));
    }
    if (request.deviations == true && algorithm.uncertainty == nullptr) {
        fail("a deviation is asked for, but a model of {} has none", model.algorithm());
    }
    return (algorithm.to_onnx != nullptr ? algorithm.to_onnx : plain_outputs)(impl(model), request);
}

} // namespace mercer::detail::onnx

#pragma once

#include "conditioning.hpp"
#include "onnx/families.hpp"
#include "rows.hpp"

#include <mercer/algorithms.hpp>
#include <mercer/detail/gram/gram_node.hpp>
#include <mercer/detail/model_data.hpp>

namespace mercer::detail {

/// Throws OptionError unless each member of an algorithm's struct of options keeps its rule.
template <typename Options> void check_options(const Options& options) {
    row_of(options).check_options(options);
}

/// `make_model`, with a word in the summary on any approximation in `gram`, and on any device.
Model finish_model(ModelData data, const GramNode& gram, const Run& run);

/// `Algorithm::decide` for the class whose function is highest; the first wins a tie.
void decide_highest(const ModelData& model, const double* values, Index stride,
                    std::span<Index> positions);

} // namespace mercer::detail

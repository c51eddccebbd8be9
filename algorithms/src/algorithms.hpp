#pragma once

#include "rows.hpp"

#include <mercer/detail/gram_node.hpp>
#include <mercer/detail/model_data.hpp>

namespace mercer::detail {

/// Each algorithm's row, which its own source file defines.
#define MERCER_ALGORITHMS(EACH)                                                                    \
    EACH(svc_algorithm)                                                                            \
    EACH(nu_svc_algorithm)                                                                         \
    EACH(svr_algorithm)                                                                            \
    EACH(nu_svr_algorithm)                                                                         \
    EACH(one_class_algorithm)                                                                      \
    EACH(ridge_algorithm)                                                                          \
    EACH(logistic_algorithm)                                                                       \
    EACH(pca_algorithm)                                                                            \
    EACH(kmeans_algorithm)                                                                         \
    EACH(cca_algorithm)                                                                            \
    EACH(ica_algorithm)

#define MERCER_DECLARE(row) const Algorithm& row();
MERCER_ALGORITHMS(MERCER_DECLARE)
#undef MERCER_DECLARE

/// `make_model`, with a word in the summary on any approximation in `gram`.
Model finish_model(ModelData data, const GramNode& gram);

/// `Algorithm::decide` for the class whose function is highest; the first wins a tie.
void decide_highest(const ModelData& model, const double* values, Index stride,
                    std::span<Index> positions);

/// Throws DataError if the samples are divided among processes.
void require_undivided(std::string_view algorithm, const GramNode& gram);

} // namespace mercer::detail

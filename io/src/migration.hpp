#pragma once

#include <mercer/detail/model_data.hpp>

namespace mercer::detail {

/// Brings what an earlier release saved up to date, so that no other code need know of it. The
/// file's named arrays are all still in `model.notes`. It leaves a model of this release alone.
void migrate(ModelData& model);

} // namespace mercer::detail

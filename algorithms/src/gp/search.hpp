#pragma once

#include "gp/space.hpp"

namespace mercer::detail::gp {

/// A point, and what it gives on some of the data.
struct Trial {
    arma::vec point;
    std::shared_ptr<const Data> data;
    Index stage;
    Evaluation evaluation;
    StopReason stop_reason = StopReason::converged; ///< Of the ascent that found it.
    double gap = 0; ///< What that ascent's last steps gained, for each observation.
};

struct Learned {
    Trial best;
    Summary summary;
    bool is_stopped;
};

/// Maximises the likelihood of the samples at `order`, on which every beginning of that list must
/// be a fair sample. Each start climbs on a small part of them, and then on four times as many in
/// turn, so that few steps are taken at the full cost. Throws Stopped only if no point was tried.
Learned learn(const Data& data, const Indices& order, const ParameterSpace& space,
              const GaussianProcess& options, const Run& run);

/// The run of a call that learns on `data`, with `kernel` as its start.
Run start_learning(const Data& data, const Kernel& kernel, const Control& control);
/// Throws DataError if the kernel is found to be indefinite on the data.
void require_covariance(const Data& data, const Kernel& kernel, const Run& run);

} // namespace mercer::detail::gp

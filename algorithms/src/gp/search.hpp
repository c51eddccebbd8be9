#pragma once

#include "gp/pace.hpp"
#include "gp/prior.hpp"

namespace mercer::detail::gp {

/// A point, and what it gives on some of the data.
struct Trial {
    arma::vec point;
    std::shared_ptr<const Data> data;
    Index stage;
    Evaluation evaluation;
    double score;                                   ///< The log likelihood plus the log prior.
    StopReason stop_reason = StopReason::converged; ///< Of the ascent that found it.
    double gap = 0; ///< What that ascent's last steps gained, for each observation.
};

struct Learned {
    Trial best;
    Summary summary;
    bool is_stopped;
};

/// Maximises the likelihood, times the prior, of the samples at `order`, on which every beginning
/// of that list must be a fair sample. Each start climbs on a small part of them, and then on four
/// times as many in turn, so that few steps are taken at the full cost. On all of them, the result
/// is no worse than the given values or the end of any smaller climb. Throws Stopped only if no
/// point was tried.
Learned learn(const Data& data, const Indices& order, const ParameterSpace& space,
              const Prior& prior, const GaussianProcess& options, const Run& run,
              Pace pace = Pace::thorough);

/// Where learning starts from the user's kernel: with its dot products measured from the samples'
/// mean, so that their origin does not matter.
Kernel starting_kernel(const Kernel& given, const Data& data, const GaussianProcess& options);
/// The run of a call that learns on `data`, with `kernel` as its start.
Run start_learning(const Data& data, const Kernel& kernel, const Control& control);
/// Throws DataError if the kernel is found to be indefinite on the data.
void require_covariance(const Data& data, const Kernel& kernel, const Run& run);

} // namespace mercer::detail::gp

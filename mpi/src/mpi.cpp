#include "communicator.hpp"

#include <mercer/detail/learners.hpp>
#include <mercer/detail/low_rank/nystroem.hpp>
#include <mercer/mpi.hpp>

namespace mercer::mpi {

Gram nystroem(MPI_Comm communicator, const Kernel& kernel, const Samples& own,
              const NystroemOptions& options, const Control& control) {
    const auto peers = std::make_shared<const detail::Communicator>(communicator);
    return nystroem_among(peers, kernel, peers->agree(own), options, control);
}

TuneResult tune(MPI_Comm communicator, const Learner& learner, const Kernel& kernel,
                const Samples& x, const Targets& targets, const TuneOptions& options,
                const Control& control) {
    return tune_among(detail::Communicator(communicator), learner, kernel, x, targets, options,
                      control);
}

} // namespace mercer::mpi

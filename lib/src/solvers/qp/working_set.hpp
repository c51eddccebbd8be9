#pragma once

#include "solvers/qp/variables.hpp"

namespace mercer::detail::qp {

/// How far each variable is from optimal, and the choices that follow from that.
class Violations {
public:
    /// `extremes` has a gap above 0. `variables` must stay as they are while this is used.
    void measure(const Variables& variables, const Extremes& extremes);

    /// At most `largest` variables: the worst violators on either side in each group, and, for up
    /// to half, members of the last working set, free ones first. There is room for at least
    /// `least`.
    Indices next_working_set(const Indices& last, Index least, Index largest);

    /// The positions of the samples that may still move, if they are few enough to be worth solving
    /// on their own; otherwise none. Unless there are none, the measurements are used up.
    Indices shrunk_samples();

private:
    const Variables* variables_ = nullptr;
    // As parts of the gap, so that floats can hold them. A violator's is above 0.
    std::vector<float> rising_;
    std::vector<float> falling_;
    Index movable_ = 0;
    std::vector<std::uint8_t> is_chosen_; ///< All zeros between calls.
};

} // namespace mercer::detail::qp

// The sums that a feasible start must have.

#include <mercer/detail/solvers/qp.hpp>

#include <algorithm>

namespace mercer::detail::qp {

GroupSums sums_of(const Dual& dual) {
    GroupSums sums = {};
    for (std::size_t v = 0; v < dual.start.size(); ++v) {
        sums[dual.group(v)] += dual.start[v];
    }
    return sums;
}

void reach_sums(Dual& dual, GroupSums wanted) {
    const auto have = sums_of(dual);
    std::array missing = {wanted[0] - have[0], wanted[1] - have[1]};
    for (int pass = 0; pass < 3; ++pass) {
        for (std::size_t v = 0; v < dual.start.size(); ++v) {
            double& value = dual.start[v];
            double& rest = missing[dual.group(v)];
            const bool is_free = value > dual.lower[v] && value < dual.upper[v];
            if (rest != 0 && (is_free || (pass == 1 && value != 0) || pass == 2)) {
                const double moved = std::clamp(value + rest, dual.lower[v], dual.upper[v]);
                rest = moved == value + rest ? 0 : rest - (moved - value);
                value = moved;
            }
        }
    }
}

} // namespace mercer::detail::qp

#include "gp/validity.hpp"

#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/gram/gram_node.hpp>
#include <mercer/detail/samples/storage.hpp>

namespace mercer::detail::gp {
namespace {

constexpr Index probed_samples = 48;
constexpr Index most_shrunk_features = 10'000;
constexpr int bisections = 16;

} // namespace

ValidityProbe::ValidityProbe(const Kernel& start, const Samples& samples, const Run& run)
    : probes_{samples.subset(spread(samples.size(), probed_samples))}, run_(run) {
    // A narrow kernel's matrix is nearly the identity, which shows nothing. A user's function may
    // not take such values, though.
    if (is_vectors(samples) && samples.features() <= most_shrunk_features &&
        user_kernels(start).empty()) {
        for (const double divisor : {30.0, 3000.0}) {
            probes_.push_back(Samples::rows(arma::mat(probes_[0].to_matrix() / divisor)));
        }
    }
    std::erase_if(probes_, [&](const Samples& probe) { return !is_valid(start, probe); });
}

bool ValidityProbe::is_valid(const Kernel& kernel, const Samples& samples) const {
    try {
        arma::mat k = matrix(impl(make_kernel_gram({kernel, samples, run_})), run_);
        k.diag() += 1e-9 * k.diag().max();
        return Cholesky::of(std::move(k), run_).has_value();
    } catch (const OverBudget&) {
        throw;
    } catch (const DataError&) { // it overflows, or is not defined
        return false;
    }
}

double ValidityProbe::reach(const std::function<Kernel(double)>& kernel_at, double limit) const {
    const auto holds = [&](double step) {
        const Kernel kernel = kernel_at(step);
        return std::ranges::all_of(probes_,
                                   [&](const Samples& probe) { return is_valid(kernel, probe); });
    };
    double valid = 0;
    for (const double distance : {0.25, 1.0, 3.0}) {
        double trial = std::copysign(std::min(distance, std::abs(limit)), limit);
        if (holds(trial)) {
            valid = trial;
            continue;
        }
        for (int turn = 0; turn < bisections; ++turn) {
            const double middle = (valid + trial) / 2;
            (holds(middle) ? valid : trial) = middle;
        }
        return valid;
    }
    return limit;
}

} // namespace mercer::detail::gp

#include "gp/landmarks.hpp"

#include <mercer/detail/low_rank/features.hpp>

#include <set>

namespace mercer::detail::gp {
namespace {

constexpr Index pilot_samples = 400;

Kernel pilot_kernel(const Data& data, const Kernel& start, const GaussianProcess& options,
                    const Run& run) {
    Data pilot = data.subset(Generator(run.seed()).choose(data.size(), pilot_samples));
    pilot.landmarks.clear();
    pilot.equalise_targets();
    const ParameterSpace space(start, pilot, options, run);
    if (space.size() == 0) {
        return start;
    }
    const Prior prior(space, pilot.size(), options.priors);
    const Indices order = Generator(run.seed()).shuffled(sequence(pilot.size()));
    return space.at(learn(pilot, order, space, prior, options, run).best.point).kernel;
}

} // namespace

void complete_landmarks(Data& data, const Gram& gram, const Kernel& start,
                        const GaussianProcess& options, const Run& run) {
    const std::optional<NystroemOptions>& request = impl(gram).approximation()->request;
    if (!request || !request->rows.empty() || is_all_fixed(options)) {
        return;
    }
    if (request->error) {
        const Control control = run.nested(1, "finding landmarks", [] { return 0.0; });
        const Gram again = *with_kernel(gram, pilot_kernel(data, start, options, run), control);
        if (const Indices& drawn = impl(again).approximation()->landmarks;
            drawn.size() > data.landmarks.size()) {
            data.landmarks = drawn;
        }
        return;
    }
    // No value of its parameters gives a linear kernel more rank than it has features.
    const Index rank = core_form(start) == Form::linear
                           ? std::min(*request->rank, 2 * data.all.features() + 2)
                           : *request->rank;
    const std::set<Index> taken(data.landmarks.begin(), data.landmarks.end());
    for (const Index k :
         Generator(run.seed()).shuffled(Generator(run.seed()).choose(data.size(), 2 * rank))) {
        if (std::ssize(data.landmarks) < rank && !taken.contains(data.rows[k])) {
            data.landmarks.push_back(data.rows[k]);
        }
    }
}

} // namespace mercer::detail::gp

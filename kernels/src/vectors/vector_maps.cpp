#include "vectors/vector_maps.hpp"

#include <mercer/detail/require.hpp>

namespace mercer::detail {

Builder non_negative(const Builder& x) {
    const auto check = [](const Samples& samples, const Run& run) {
        const Vectors rows(samples);
        for (Index i = 0; i < rows.size(); ++i) {
            run.check();
            rows[i].for_each([&](Index column, double value) {
                if (value < 0) {
                    fail("row {}, column {} (numbered from 0) is {}, but the chi2 kernels, ruzicka "
                         "and "
                         "histogram_intersection take no negative values",
                         i, column, value);
                }
            });
        }
        return samples;
    };
    return x.mapped("non-negative", check, [](const MapSlopes& slopes) {
        std::ranges::transform(slopes.sample, slopes.image, slopes.sample.begin(), std::plus());
    });
}

void require_per_feature(std::string_view what, Index count, const Samples& samples) {
    const Index width = Vectors(samples).width();
    if (count < width || (count > width && samples.kind() == Samples::Kind::dense)) {
        fail("there are {} {} for {} features, but each feature needs one", count, what, width);
    }
}

} // namespace mercer::detail

#include "vectors/vector_maps.hpp"

#include <mercer/detail/dense/dense.hpp>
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

Builder linear_images(const Builder& x, const arma::mat& matrix, std::string_view kernel) {
    const auto transposed = std::make_shared<const arma::mat>(matrix.t());
    const std::string rows = fmt::format("rows in the {} kernel's matrix", kernel);
    const auto map = [=](const Samples& samples, const Run& run) {
        require_per_feature(rows, columns_of(*transposed), samples);
        const Vectors vectors(samples);
        arma::mat images(transposed->n_rows, vectors.size(), arma::fill::zeros);
        for (Index i = 0; i < vectors.size(); ++i) {
            run.check();
            vectors[i].for_each(
                [&](Index j, double value) { images.col(i) += value * transposed->col(j); });
        }
        return Samples::columns(std::move(images));
    };
    const auto pullback = [=](const MapSlopes& slopes) {
        for (std::size_t j = 0; j < slopes.sample.size(); ++j) {
            slopes.sample[j] +=
                simd::dot(slopes.image, {transposed->colptr(j), transposed->n_rows});
        }
        for (std::size_t c = 0; c < slopes.image.size() && !slopes.parameters.empty(); ++c) {
            for (std::size_t j = 0; j < slopes.x.size(); ++j) {
                slopes.parameters[c * transposed->n_cols + j] += slopes.x[j] * slopes.image[c];
            }
        }
    };
    return x.mapped("matrix " + format_argument(to_argument(matrix)), map, pullback,
                    kernel == "projected" ? "matrix" : "");
}

void require_per_feature(std::string_view what, Index count, const Samples& samples) {
    const Index width = Vectors(samples).width();
    if (count < width || (count > width && samples.kind() == Samples::Kind::dense)) {
        fail("there are {} {} for {} features, but each feature needs one", count, what, width);
    }
}

} // namespace mercer::detail

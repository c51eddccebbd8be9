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
    const auto pullback = [](const MapSlopes& slopes) {
        std::ranges::transform(slopes.sample, slopes.image, slopes.sample.begin(), std::plus());
    };
    return x.mapped("non-negative", check,
                    {.pullback = pullback, .images_per_feature = 1, .in_onnx = std::identity()});
}

Builder linear_images(const Builder& x, const arma::mat& matrix, std::string_view kernel) {
    const Index width = columns_of(matrix);
    const auto transposed = std::make_shared<arma::mat>(
        arma::resize(matrix.t(), round_up(width, simd::padding), matrix.n_rows));
    const std::string rows = fmt::format("rows in the {} kernel's matrix", kernel);
    const auto map = [=](const Samples& samples, const Run& run) {
        require_per_feature(rows, columns_of(*transposed), samples);
        const Vectors vectors(samples);
        arma::mat images(width, vectors.size(), arma::fill::zeros);
        std::vector<std::int32_t> features;
        std::vector<double> values;
        for (Index i = 0; i < vectors.size(); ++i) {
            run.check();
            features.clear();
            values.clear();
            vectors[i].for_each([&](Index j, double value) {
                if (value != 0) {
                    features.push_back(static_cast<std::int32_t>(j));
                    values.push_back(value);
                }
            });
            simd::accumulate(Values({transposed->memptr(), transposed->n_elem}),
                             rows_of(*transposed), features, values,
                             {images.colptr(i), images.n_rows});
        }
        return Samples::columns(std::move(images));
    };
    const auto pullback = [=](const MapSlopes& slopes) {
        for (std::size_t j = 0; j < slopes.sample.size(); ++j) {
            slopes.sample[j] +=
                simd::dot(slopes.image, {transposed->colptr(j), slopes.image.size()});
        }
        for (std::size_t c = 0; c < slopes.image.size() && !slopes.parameters.empty(); ++c) {
            for (std::size_t j = 0; j < slopes.x.size(); ++j) {
                slopes.parameters[c * transposed->n_cols + j] += slopes.x[j] * slopes.image[c];
            }
        }
    };
    const auto in_onnx = [=](const onnx::Rows& own) {
        const arma::mat used = (*transposed)(0, 0, arma::size(width, own.width));
        return onnx::Rows{onnx::matrix_product(own.values, onnx::matrix(used.t())), width};
    };
    return x.mapped("matrix " + format_argument(to_argument(matrix)), map,
                    {.pullback = pullback,
                     .parameter = kernel == "projected" ? "matrix" : "",
                     .is_linear = true,
                     .in_onnx = in_onnx});
}

void require_per_feature(std::string_view what, Index count, const Samples& samples) {
    const Index width = Vectors(samples).width();
    if (count < width || (count > width && samples.kind() == Samples::Kind::dense)) {
        fail("there are {} {} for {} features, but each feature needs one", count, what, width);
    }
}

} // namespace mercer::detail

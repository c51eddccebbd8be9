#pragma once

#include <mercer/detail/kernel/program.hpp>
#include <mercer/detail/onnx/functions.hpp>
#include <mercer/detail/samples/vectors.hpp>

namespace mercer::detail {

/// The images of vectors, stored as they are. `map(row, put)` calls `put(column, value)` with
/// rising columns; dense images have `width` of them.
template <typename Map>
Samples map_vectors(const Samples& samples, Index width, const Run& run, const Map& map) {
    const Vectors x(samples);
    if (samples.kind() == Samples::Kind::sparse) {
        SparseBuilder result(width);
        for (Index i = 0; i < x.size(); ++i) {
            run.check();
            map(x[i], [&](Index column, double value) { result.add(column, value); });
            result.end_row();
        }
        return result.finish();
    }
    const auto fill = [&](double* values) {
        constexpr Index step = 1024;
        run.parallel(
            divide_up(x.size(), step), static_cast<double>(10 * step * width), [&](Index piece) {
                run.check();
                for (Index i = piece * step; i < std::min(x.size(), (piece + 1) * step); ++i) {
                    map(x[i],
                        [&](Index column, double value) { values[i * width + column] = value; });
                }
            });
    };
    return make_samples(filled_rows(x.size(), width, fill), x.size());
}

/// The same samples, refused if any entry is negative.
Builder non_negative(const Builder& x);

/// The images Mᵀx, where `matrix` M has a row for each feature. For the `kernel` "projected", M is
/// the parameter `matrix`.
Builder linear_images(const Builder& x, const arma::Mat<double>& matrix, std::string_view kernel);

/// Throws DataError unless `count` is the samples' number of features. Sparse ones may have fewer.
void require_per_feature(std::string_view what, Index count, const Samples& samples);

} // namespace mercer::detail

#include "types.hpp"
#include "vectors/vector_maps.hpp"

#include <mercer/detail/require.hpp>
#include <mercer/detail/warp.hpp>
#include <mercer/kernels/rules.hpp>

#include <armadillo>

namespace mercer {
namespace detail {
namespace {

Warp warp_of(const KernelNode& k) {
    const auto& knots = k.get<std::vector<Numbers>>("knots");
    const auto& values = k.get<std::vector<Numbers>>("values");
    const auto& columns = k.get<Numbers>("columns");
    Warp warp{{columns.begin(), columns.end()}, {}};
    for (std::size_t j = 0; j < knots.size(); ++j) {
        warp.curves.push_back({knots[j], values[j]});
    }
    return warp;
}

void check_warp(const KernelNode& k) {
    const auto& knots = k.get<std::vector<Numbers>>("knots");
    const auto& values = k.get<std::vector<Numbers>>("values");
    const auto* columns = std::get_if<Numbers>(&k.argument("columns"));
    if (columns == nullptr || columns->size() != knots.size() || values.size() != knots.size() ||
        values[0].size() != knots[0].size() ||
        std::ranges::adjacent_find(*columns, std::greater_equal()) != columns->end()) {
        fail<OptionError>("warped: the columns must be rising numbers, each with a row of knots "
                          "and a row of as many values");
    }
    for (const Numbers& row : knots) {
        if (!std::ranges::is_sorted(row) || !(row.back() > row.front())) {
            fail<OptionError>("warped: each row of knots must rise");
        }
    }
}

void pull_back(const Warp& warp, const MapSlopes& slopes) {
    const std::size_t count = warp.curves.size();
    for (std::size_t j = 0, next = 0; j < slopes.x.size(); ++j) {
        if (next == count || warp.columns[next] != static_cast<Index>(j)) {
            slopes.sample[j] += slopes.image[j];
            continue;
        }
        const Curve& curve = warp.curves[next];
        const Curve::Place at = curve.place_of(slopes.x[j]);
        slopes.sample[j] +=
            slopes.image[j] * at.slope * (curve.values[at.high] - curve.values[at.low]);
        if (!slopes.parameters.empty()) { // which lists the matrix of values column by column
            slopes.parameters[at.low * count + next] += slopes.image[j] * (1 - at.share);
            slopes.parameters[at.high * count + next] += slopes.image[j] * at.share;
        }
        ++next;
    }
}

/// A curve is its first value, and the part of each rise that a number has passed.
onnx::Rows warp_in_onnx(const Warp& warp, const onnx::Rows& x) {
    using namespace onnx;
    Indices sources;
    Indices places = sequence(x.width);
    arma::mat knots;
    arma::mat values;
    for (std::size_t k = 0; k < warp.curves.size(); ++k) {
        if (warp.columns[k] >= x.width) {
            fail("the kernel warps column {}, but the model's samples have only {}",
                 warp.columns[k], x.width);
        }
        places[warp.columns[k]] = x.width + std::ssize(sources);
        sources.push_back(warp.columns[k]);
        knots.insert_rows(k, arma::rowvec(warp.curves[k].knots));
        values.insert_rows(k, arma::rowvec(warp.curves[k].values));
    }
    const arma::uword steps = knots.n_cols - 1;
    const auto per_curve = [](const arma::vec& own) { return reals({own.begin(), own.end()}); };
    const Tensor numbers = columns(x.values, sources);
    const Tensor each = with_axis(numbers, -1);
    arma::mat gaps = arma::diff(knots, 1, 1);
    gaps.replace(0, 1); // two equal knots make a jump
    const Tensor passed =
        where(matrix(knots.tail_cols(steps)) <= each, 1.0,
              onnx::max((each - matrix(knots.head_cols(steps))) / matrix(gaps), 0.0));
    const Tensor within = without_axis(row_sums(passed * matrix(arma::diff(values, 1, 1))), -1);
    const Tensor beyond =
        (numbers - onnx::clamp(numbers, per_curve(knots.col(0)), per_curve(knots.col(steps)))) /
        per_curve(knots.col(steps) - knots.col(0));
    const Tensor images = per_curve(values.col(0)) + within +
                          onnx::asinh(beyond) * per_curve(values.col(steps) - values.col(0));
    return {columns(side_by_side({x.values, images}), places), x.width};
}

Term build_warped(KernelNode& k, const Builder& x) {
    const auto warp = std::make_shared<const Warp>(warp_of(k));
    std::string key = "warped";
    for (const Argument& argument : k.arguments) {
        key += format_argument(argument);
    }
    return x
        .mapped(key, [=](const Samples& samples, const Run& run) { return (*warp)(samples, run); },
                {.pullback = [=](const MapSlopes& slopes) { pull_back(*warp, slopes); },
                 .parameter = "values",
                 .images_per_feature = 1,
                 .in_onnx = [=](const onnx::Rows& rows) { return warp_in_onnx(*warp, rows); }})
        .compile(k.operands[0]);
}

} // namespace

Curve::Place Curve::place_of(double x) const {
    const std::size_t last = knots.size() - 1;
    if (x < knots[0] || x >= knots[last]) {
        const double range = knots[last] - knots[0];
        const double beyond = (x - (x < knots[0] ? knots[0] : knots[last])) / range;
        return {0, last, (x < knots[0] ? 0 : 1) + std::asinh(beyond),
                1 / (range * std::hypot(1.0, beyond))};
    }
    const auto high = static_cast<std::size_t>(std::ranges::upper_bound(knots, x) - knots.begin());
    const double step = knots[high] - knots[high - 1];
    return {high - 1, high, (x - knots[high - 1]) / step, 1 / step};
}

double Curve::operator()(double x) const {
    const Place at = place_of(x);
    return (1 - at.share) * values[at.low] + at.share * values[at.high];
}

Samples Warp::operator()(const Samples& samples, const Run& run) const {
    const Index width = Vectors(samples).width();
    if (columns.back() >= width && samples.kind() == Samples::Kind::dense) {
        fail("the kernel warps column {}, but the samples have {} columns, numbered from 0",
             columns.back(), width);
    }
    return map_vectors(samples, width, run, [&](const Row& row, const auto& put) {
        std::size_t next = 0;
        const auto put_zeros_before = [&](Index end) { // which a sparse row does not store
            for (; next < columns.size() && columns[next] < end; ++next) {
                put(columns[next], curves[next](0));
            }
        };
        row.for_each([&](Index j, double value) {
            put_zeros_before(j);
            put(j, next < columns.size() && columns[next] == j ? curves[next++](value) : value);
        });
        put_zeros_before(columns.back() + 1);
    });
}

Kernel Warp::around(const Kernel& kernel) const {
    std::vector<Numbers> knots;
    std::vector<Numbers> values;
    for (const Curve& curve : curves) {
        knots.push_back(curve.knots);
        values.push_back(curve.values);
    }
    return make_kernel(types::warped(), {Numbers(columns.begin(), columns.end()), knots, values},
                       {kernel});
}

const KernelType& types::warped() {
    static const KernelType type{
        .name = "warped",
        .formula = "k with each of those columns mapped by straight lines through knots and values",
        .parameters = {{"columns", Rule::positions},
                       {"knots", Rule::rows},
                       {"values", Rule::projection}},
        .operands = 1,
        .keeps_units = true,
        .build = build_warped,
        .check = check_warp,
    };
    return type;
}

} // namespace detail

Kernel warped(const Kernel& kernel, const std::vector<Index>& columns, const arma::mat& knots,
              const arma::mat& values) {
    using namespace detail;
    return make_kernel(
        types::warped(),
        {Numbers(columns.begin(), columns.end()), to_argument(knots), to_argument(values)},
        {kernel});
}

} // namespace mercer

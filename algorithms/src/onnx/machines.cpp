// Support vector machines' votes and probabilities, as svm/model.cpp and svm/calibration.cpp have
// them.

#include "onnx/families.hpp"

#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/svm_state.hpp>

namespace mercer::detail::onnx {
namespace {

Tensor winners(const SvmState& state, const Tensor& values) {
    const Indices& ranks = state.class_ranks;
    const Index classes = std::ssize(ranks);
    require_room(std::pow(classes, 3) / 2, "the votes of so many classes");
    std::vector<double> least;
    arma::mat swings(classes * (classes - 1) / 2, classes, arma::fill::zeros);
    // Each class starts with the votes in which it is the first, less a fraction that breaks ties.
    arma::rowvec start = -arma::conv_to<arma::rowvec>::from(ranks) / static_cast<double>(classes);
    for (Index first = 0, pair = 0; first < classes; ++first) {
        for (Index second = first + 1; second < classes; ++second, ++pair) {
            const bool takes_zero = state.is_imported && ranks[second] > ranks[first];
            least.push_back(takes_zero ? -std::numeric_limits<double>::min() : 0);
            ++start[first];
            swings(pair, first) = -1;
            swings(pair, second) = 1;
        }
    }
    return highest(matrix_product(converted(reals(least) < values), matrix(swings)) +
                   matrix(start));
}

Tensor coupled(const std::vector<double>& sigmoids, const Tensor& values, Index classes) {
    const Index pairs = std::ssize(sigmoids) / 2;
    const arma::mat lines(sigmoids.data(), 2, pairs);
    const Tensor second =
        clamp(logistic(matrix(lines.row(0)) * values + matrix(lines.row(1))), 1e-7, 1 - 1e-7);
    if (classes == 2) {
        return side_by_side({1.0 - second, second});
    }
    // Entry (a, b) is the probability that b beats a, and 0 on the diagonal.
    Indices places(classes * classes, 2 * pairs);
    for (Index a = 0, pair = 0; a < classes; ++a) {
        for (Index b = a + 1; b < classes; ++b, ++pair) {
            places[a * classes + b] = pair;
            places[b * classes + a] = pairs + pair;
        }
    }
    const Tensor all = side_by_side({second, 1.0 - second, 0.0 * row_sums(second)});
    const Tensor beats = call("Reshape", {columns(all, places), integers({0, classes, classes})});
    const Tensor losses = row_sums(square(beats));
    const Tensor system = losses * matrix(arma::eye(classes, classes)) -
                          beats * call("Transpose", {beats}, {{"perm", Indices{0, 2, 1}}}) + 1.0;
    const Tensor shares =
        max(without_axis(solve_each(system, 0.0 * losses + 1.0, classes, 1), -1), 0.0);
    return shares / row_sums(shares);
}

} // namespace

Outputs voting_outputs(const ModelData& model, const Request& request) {
    const auto& state = model.as<SvmState>();
    Outputs outputs = plain_outputs(model, request);
    if (model.classes.size() == 1) {
        const Tensor ones = 0.0 * columns(request.x.values, {0}) + 1.0;
        outputs.positions = highest(ones);
        outputs.probabilities = state.sigmoids ? std::optional(ones) : std::nullopt;
        return outputs;
    }
    outputs.positions = winners(state, outputs.values);
    if (state.sigmoids) {
        outputs.probabilities = coupled(*state.sigmoids, outputs.values, std::ssize(model.classes));
    }
    return outputs;
}

Outputs one_class_outputs(const ModelData& model, const Request& request) {
    Outputs outputs = plain_outputs(model, request);
    if (const std::vector<double>& marks = model.as<SvmState>().density_marks; !marks.empty()) {
        const Tensor inside =
            clamp(row_sums(converted(reals(marks) <= outputs.values)) / 10.0, 0.001, 0.999);
        outputs.probabilities = side_by_side({1.0 - inside, inside});
    }
    return outputs;
}

} // namespace mercer::detail::onnx

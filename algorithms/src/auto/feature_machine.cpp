#include "auto/feature_machine.hpp"

#include <mercer/kernels/rules.hpp>
#include <mercer/kernels/vectors.hpp>

namespace mercer::detail::automatic {
namespace {

constexpr Index most_features = 600;
constexpr arma::uword most_directions = 48;
/// In units of the typical distance between two samples.
constexpr double bandwidth = 4;
constexpr std::array tried_noises = {0.001, 0.01, 0.1};
constexpr double greatest_weight = 0.5;
constexpr double least_weight = 0.05;

/// A Gaussian process with the kernel exp(−‖Mᵀ(x − z)‖), at the likeliest of a few noises.
struct ProjectedFit {
    ProjectedFit(const arma::mat& x, const arma::mat& directions, gp::Data data, const Run& run)
        : matrix(directions) {
        arma::mat images = times(x, matrix, run);
        const double size = bandwidth * std::sqrt(2 * arma::accu(arma::var(images, 1)));
        matrix /= size;
        samples = data.all = Samples::rows(arma::mat(images / size));
        const auto likelihood = gp::make_exact_inference(data, run);
        for (const double own : tried_noises) {
            gp::Evaluation found = likelihood->evaluate({kernel, own}, nullptr);
            if (own == tried_noises[0] || found.value > best.value) {
                best = std::move(found);
                noise = own;
            }
        }
    }

    Kernel kernel = matern({.nu = 0.5});
    arma::mat matrix;
    std::optional<Samples> samples;
    gp::Evaluation best;
    double noise = 0;
};

} // namespace

std::optional<AddedTerm> feature_machine(const FeatureLayout& layout, const LearningSet& set,
                                         const gp::Data& data, const arma::vec& point,
                                         const gp::Evaluation& learned, const Control& control) {
    if (set.active.size() < 2 || std::ssize(set.active) > most_features) {
        return {};
    }
    const Run run(control);
    Indices positions;
    for (const Index place : set.active) {
        positions.push_back(layout.features[place].position);
    }
    const arma::mat x = feature_values(set.samples, positions);
    const ProjectedFit first(x, arma::diagmat(set.family.steepness(point)), data, run);
    const arma::mat gradients = times(Gram(first.kernel, *first.samples, control)
                                          .expand(first.best.coefficients)
                                          .gradient(*first.samples, control),
                                      first.matrix, run);
    const Eigenpairs outer = eigendecompose(cross_product(gradients, run), run);
    if (!(outer.values[0] > 0)) {
        return {};
    }
    const arma::uword count =
        std::min(arma::accu(outer.values > 1e-5 * outer.values[0]), most_directions);
    const ProjectedFit second(x,
                              outer.vectors.head_cols(count).eval().each_row() %
                                  arma::sqrt(outer.values.head(count)).t(),
                              data, run);
    // The ratio of the two models' variances of a new observation.
    const double ratio =
        std::exp(2 * (second.best.value - learned.value) / static_cast<double>(data.size()));
    const double weight = greatest_weight * std::pow(std::min(ratio, 1.0), 4);
    if (!(weight > least_weight)) {
        return {};
    }
    const double multiple = weight * second.best.squares[0] / learned.squares[0];
    return AddedTerm{multiple * on(projected(second.kernel, second.matrix), positions),
                     multiple * second.noise};
}

} // namespace mercer::detail::automatic

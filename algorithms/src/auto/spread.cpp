#include "auto/spread.hpp"

#include "auto/fit.hpp"
#include "gp/lbfgs.hpp"

#include <boost/math/distributions/students_t.hpp>

namespace mercer::detail::automatic {
namespace {

constexpr std::size_t most_spread_features = 100;
/// The errors are taken to follow Student's law with this many degrees of freedom while their size
/// is fitted, so that a few wild ones do not decide it.
constexpr double freedom = 5;
/// The terms before the features': a constant, the process's deviation, the value and its square.
constexpr arma::uword leading_terms = 4;
/// The prior's deviations for the features' terms, of which held-out errors choose one.
constexpr std::array feature_priors = {1e-4, 0.03, 0.1, 0.3};

/// The negative log likelihood of the errors, given the logarithms of their sizes. It sets
/// `slopes`.
double student_loss(const arma::vec& log_sizes, const arma::vec& errors, arma::vec& slopes) {
    const arma::vec squares = arma::square(errors) % arma::exp(-2 * log_sizes) / freedom;
    slopes = 1 - (freedom + 1) * squares / (1 + squares);
    return arma::accu(log_sizes + (freedom + 1) / 2 * arma::log1p(squares));
}

/// The likeliest weights under the prior, for errors that are about 1 in size.
arma::vec fit_weights(const arma::mat& design, const arma::vec& errors, double feature_prior,
                      const Run& run) {
    arma::vec prior(design.n_cols, arma::fill::value(feature_prior));
    prior.head(leading_terms) = {1, 0.25, 0.25, 0.1};
    const arma::mat scaled = design.each_row() % prior.t();
    arma::vec best(design.n_cols, arma::fill::zeros);
    double least = arma::datum::inf;
    int steps = 0;
    const gp::Objective objective = [&](const arma::vec& point, arma::vec& gradient) {
        arma::vec slopes;
        const arma::vec log_sizes = arma::clamp(design.col(1) + times(scaled, point, run), -20, 20);
        const double loss = student_loss(log_sizes, errors, slopes) + arma::dot(point, point) / 2;
        gradient = transposed_times(scaled, slopes, run) + point;
        if (loss < least) {
            least = loss;
            best = point;
        }
        return ++steps < 60 ? std::optional(loss) : std::nullopt;
    };
    const arma::vec bound(design.n_cols, arma::fill::value(8));
    gp::minimise(objective, best, -bound, bound);
    arma::vec weights = best % prior;
    weights[1] += 1;
    return weights;
}

} // namespace

Indices ErrorSpread::positions_in(const FeatureLayout& layout) {
    std::vector<FeatureLayout::Feature> features = layout.features;
    std::stable_partition(features.begin(), features.end(),
                          [](const auto& own) { return own.number >= 0; });
    Indices positions(std::min(features.size(), most_spread_features));
    std::ranges::generate(positions,
                          [next = features.begin()]() mutable { return next++->position; });
    std::ranges::sort(positions);
    return positions;
}

arma::mat ErrorSpread::design(const ErrorClues& clues) const {
    arma::mat standard = arma::join_rows(clues.fitted, clues.features);
    standard.each_row() -= arma::rowvec(centres);
    standard.each_row() /= arma::rowvec(scales);
    standard.clamp(-3, 3);
    const arma::mat features = standard.tail_cols(positions.size());
    return arma::join_rows(arma::join_rows(arma::ones(standard.n_rows),
                                           (arma::log(clues.variances) - typical_log_variance) / 2,
                                           standard.col(0), arma::square(standard.col(0)) - 1),
                           features, arma::abs(features) - 0.8);
}

ErrorSpread ErrorSpread::fit(Indices positions, const ErrorClues& clues, const arma::vec& errors) {
    const Run& run = Run::serial();
    ErrorSpread spread{std::move(positions)};
    const double size = arma::norm(errors) / std::sqrt(errors.n_elem);
    if (errors.n_elem < 2 || !std::isnormal(size)) {
        return spread;
    }
    const arma::mat values = arma::join_rows(clues.fitted, clues.features);
    spread.centres = to_vector(arma::mean(values, 0));
    spread.scales = to_vector(arma::stddev(values, 1, 0).eval().replace(0, 1));
    spread.typical_log_variance = arma::mean(arma::log(clues.variances));
    const arma::mat design = spread.design(clues);
    const arma::vec standard = errors / size;

    const std::array halves = halves_of(errors.n_elem);
    double chosen = feature_priors[0];
    double least = arma::datum::inf;
    for (const double prior : feature_priors) {
        double loss = prior > feature_priors[0] ? 2 : 0; // features must gain more than chance does
        for (const std::size_t half : {0, 1}) {
            const arma::uvec& other = halves[1 - half];
            const arma::vec weights =
                fit_weights(design.rows(halves[half]), standard(halves[half]), prior, run);
            arma::vec slopes;
            loss += student_loss(times(design.rows(other), weights, run), standard(other), slopes);
        }
        chosen = loss < least ? prior : chosen;
        least = std::min(least, loss);
    }
    // The errors that the weights were fitted to would make the law look narrower than it is.
    arma::vec unseen(errors.n_elem);
    constexpr arma::uword parts = 5;
    const arma::uvec all = to_uvec(sequence(rows_of(errors)));
    const arma::uvec part_of = all - all / parts * parts;
    for (arma::uword part = 0; part < std::min(parts, all.n_elem); ++part) {
        const arma::uvec own = arma::find(part_of == part);
        const arma::uvec others = arma::find(part_of != part);
        const arma::vec weights = fit_weights(design.rows(others), standard(others), chosen, run);
        unseen(own) = standard(own) / arma::exp(times(design.rows(own), weights, run));
    }
    const double excess = arma::norm(unseen) / std::sqrt(unseen.n_elem);
    spread.weights = to_vector(fit_weights(design, standard, chosen, run));
    spread.weights[0] += std::log(size * excess);
    spread.standard_errors = to_vector(arma::sort(unseen / excess));
    return spread;
}

arma::vec ErrorSpread::deviations(const ErrorClues& clues) const {
    return weights.empty() ? arma::vec(arma::sqrt(clues.variances))
                           : arma::exp(times(design(clues), arma::vec(weights), Run::serial()));
}

onnx::Tensor ErrorSpread::deviations_in_onnx(const onnx::Tensor& fitted,
                                             const onnx::Tensor& variances,
                                             const onnx::Tensor& features) const {
    using onnx::Tensor;
    if (weights.empty()) {
        return onnx::sqrt(variances);
    }
    const Tensor clues = onnx::side_by_side({fitted, onnx::columns(features, positions)});
    const Tensor standard =
        onnx::clamp((clues - onnx::reals(centres)) / onnx::reals(scales), -3.0, 3.0);
    const Tensor value = onnx::columns(standard, {0});
    const Tensor others = onnx::columns(standard, sequence(std::ssize(positions), 1));
    const Tensor terms =
        onnx::side_by_side({0.5 * (onnx::log(variances) - typical_log_variance), value,
                            onnx::square(value) - 1.0, others, onnx::abs(others) - 0.8});
    return onnx::exp(weights[0] +
                     onnx::row_sums(terms * onnx::reals({weights.begin() + 1, weights.end()})));
}

double ErrorSpread::quantile(double probability) const {
    const auto count = static_cast<double>(standard_errors.size());
    const double smooth =
        boost::math::quantile(boost::math::students_t(count > 0 ? count : 30), probability);
    if (standard_errors.empty()) {
        return smooth;
    }
    const double place = std::clamp(probability * (count + 1) - 1, 0.0, count - 1);
    const auto below = static_cast<std::size_t>(place);
    const double seen = std::lerp(standard_errors[below],
                                  standard_errors[std::min(below + 1, standard_errors.size() - 1)],
                                  place - static_cast<double>(below));
    // Few errors say little of a tail. There the bound is the further of theirs and the law's.
    const double trust = count / (count + 50);
    const double blended = std::lerp(smooth, seen, trust);
    const bool is_beyond = std::min(probability, 1 - probability) * (count + 1) < 1;
    return is_beyond && std::abs(smooth) > std::abs(blended) ? smooth : blended;
}

bool ErrorSpread::is_consistent() const {
    return std::ranges::is_sorted(positions) &&
           (weights.empty() ||
            (weights.size() == leading_terms + 2 * positions.size() &&
             centres.size() == positions.size() + 1 && scales.size() == centres.size()));
}

} // namespace mercer::detail::automatic

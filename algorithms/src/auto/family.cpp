#include "auto/family.hpp"

#include <mercer/detail/kernel/kernel_node.hpp>
#include <mercer/kernels/rules.hpp>
#include <mercer/kernels/vectors.hpp>

namespace mercer::detail::automatic {
namespace {

// The prior's deviations, in natural logarithms.
constexpr double of_overall = 1.5; ///< A term's scale or multiple, or the noise.
constexpr double of_column = 0.7;
constexpr double of_column_in_term = 0.9;
constexpr double of_value = 0.42;
constexpr double of_slope = 0.9;
/// The distance along a standardised curve over which its slope stays alike.
constexpr double slope_length = 0.5;

/// The likelihood is far more sensitive to the overall coordinates than to the others. L-BFGS gets
/// on quicker if they are in smaller steps.
constexpr double overall_step = 0.45;
/// Beside a kernel of about 1, so that the matrix can always be factored.
constexpr double least_noise = 1e-6;
/// Log-odds range more widely than a standardised quantity does.
constexpr double class_variance = 4;

std::string numbered_path(std::string_view type, Index ordinal, std::string_view name) {
    return std::string(type) + (ordinal > 1 ? std::to_string(ordinal) : "") + "." +
           std::string(name);
}

Index knot_count(const FeatureLayout& layout) {
    return layout.ranked.empty() ? 0 : std::ssize(layout.ranked[0].knots);
}

} // namespace

double KernelFamily::LogLinear::at(const arma::vec& point) const {
    double exponent = 0;
    for (const auto& [coordinate, weight] : weights) {
        exponent += weight * point[coordinate];
    }
    return base * std::exp(std::clamp(exponent, -40.0, 40.0));
}

void KernelFamily::LogLinear::pull_back(double slope, arma::vec& gradient) const {
    for (const auto& [coordinate, weight] : weights) {
        gradient[coordinate] += weight * slope;
    }
}

KernelFamily::KernelFamily(const FeatureLayout& layout, Indices active, bool is_for_classes)
    : layout_(layout), active_(std::move(active)), is_for_classes_(is_for_classes),
      term_scales_(add_coordinates(terms)),
      multiples_(add_coordinates(2 + 2 * std::ssize(layout.texts))), noise_(add_coordinates(1)),
      columns_(add_coordinates(layout.columns)),
      term_columns_(add_coordinates(terms * layout.columns)),
      values_(add_coordinates(2 * std::ssize(layout.features))),
      slopes_(add_coordinates(is_for_classes ? std::ssize(layout.ranked) * knot_count(layout) : 0)),
      kernel_(build()) {
    for (const Kernel::Parameter& parameter : flat_parameters(kernel_)) {
        parameters_.push_back(parameter.value.value());
    }
    for (Learned& own : learned_) {
        own.positions = find_parameters(kernel_, own.path);
    }
    if (!rises_.empty()) {
        curve_positions_ = find_parameters(kernel_, "warped.values");
    }
}

arma::vec KernelFamily::prior_deviations() const {
    arma::vec deviations(size_, arma::fill::ones);
    deviations.head(columns_).fill(of_overall / overall_step);
    return deviations;
}

KernelFamily::LogLinear KernelFamily::scale_of(Term term, Index place) const {
    const FeatureLayout::Feature& feature = layout_.features[place];
    const auto columns = static_cast<double>(layout_.columns);
    const double base = term == rough    ? 0.5 / columns
                        : term == smooth ? 0.5 / std::sqrt(columns)
                                         : (is_for_classes_ ? 0.66 : 0.2) / std::sqrt(columns);
    LogLinear scale{base,
                    {{term_scales_ + term, overall_step},
                     {columns_ + feature.column, of_column},
                     {term_columns_ + terms * feature.column + term, of_column_in_term}}};
    if (feature.is_one_of_many) {
        scale.weights.emplace_back(values_ + 2 * place, of_value);
    }
    if (feature.is_one_of_many && term == rough) {
        scale.weights.emplace_back(values_ + 2 * place + 1, of_value);
    }
    return scale;
}

KernelFamily::LogLinear KernelFamily::length_of(Term term, Index place) const {
    // Between indicators, an L1 distance is a squared one, which is far quicker to compute.
    const double power = term == rough ? -0.5 : -1;
    LogLinear length = scale_of(term, place);
    length.base =
        std::pow(length.base * (term == rough ? 2 : 1), power) / layout_.features[place].unit;
    for (auto& entry : length.weights) {
        entry.second *= power;
    }
    return length;
}

std::vector<KernelFamily::LogLinear> KernelFamily::rises_of(Index place) const {
    const Index number = layout_.features[place].number;
    const std::vector<double>& values = layout_.ranked[number].values;
    std::vector<LogLinear> rises;
    // The logarithm of the slope is an Ornstein–Uhlenbeck process along the curve.
    std::vector<std::pair<Index, double>> walk;
    double last_middle = -arma::datum::inf;
    for (Index k = 0; k + 1 < std::ssize(values); ++k) {
        LogLinear& rise = rises.emplace_back(scale_of(rough, place));
        rise.base *= values[k + 1] - values[k];
        if (!is_for_classes_ || rise.base == 0) {
            continue;
        }
        const double middle = (values[k] + values[k + 1]) / 2;
        const double kept = std::exp((last_middle - middle) / slope_length);
        last_middle = middle;
        for (auto& entry : walk) {
            entry.second *= kept;
        }
        walk.emplace_back(slopes_ + number * std::ssize(values) + k,
                          of_slope * std::sqrt(1 - kept * kept));
        rise.weights.insert(rise.weights.end(), walk.begin(), walk.end());
    }
    return rises;
}

Kernel KernelFamily::with_multiple(const Kernel& kernel, LogLinear multiple) {
    multiple.base *= is_for_classes_ ? class_variance : 1;
    learned_.push_back({numbered_path("scale", ++multiple_count_, "factor"), {multiple}});
    return multiple.base * kernel;
}

Kernel KernelFamily::with_lengths(const Kernel& kernel, Term term, const Indices& places) {
    Learned& lengths = learned_.emplace_back(
        Learned{numbered_path("length_scales", ++length_count_, "scales"), {}});
    Indices positions;
    for (const Index place : places) {
        lengths.entries.push_back(length_of(term, place));
        positions.push_back(layout_.features[place].position);
    }
    return on(length_scales(kernel, std::vector<double>(places.size(), 1)), positions);
}

Kernel KernelFamily::build() {
    Warp ranking;
    Indices numbers;
    Indices indicators;
    for (const Index place : active_) {
        if (const FeatureLayout::Feature& own = layout_.features[place]; own.number >= 0) {
            ranking.columns.push_back(std::ssize(numbers));
            ranking.curves.push_back(layout_.ranked[own.number]);
            numbers.push_back(own.position);
            rises_.push_back(rises_of(place));
        } else {
            indicators.push_back(place);
        }
    }
    const auto multiple = [&](double base, Index k) {
        return LogLinear{base, {{multiples_ + k, overall_step}}};
    };
    const auto on_part = [&](const Kernel& kernel, Index index) {
        return layout_.is_joined ? part(kernel, index) : kernel;
    };
    std::vector<Kernel> sum;
    if (!active_.empty()) {
        std::optional<Kernel> forest;
        if (!numbers.empty()) {
            forest = on(ranking.around(laplacian({.gamma = 1})), numbers);
        }
        if (!indicators.empty()) {
            const Kernel own = with_lengths(rbf({.gamma = 1}), rough, indicators);
            forest = forest ? *forest * own : own;
        }
        Kernel on_vectors = with_multiple(*forest, multiple(0.7, 0));
        on_vectors = on_vectors + with_multiple(with_lengths(matern({.nu = 1.5}), smooth, active_),
                                                multiple(0.7, 1));
        sum.push_back(on_part(on_vectors + with_lengths(linear(), straight, active_), 0));
    }
    for (Index k = 2; const auto& [index, shared] : layout_.texts) {
        const Kernel shares = with_multiple(normalize(shared), multiple(0.2, k++));
        sum.push_back(on_part(shares + with_multiple(shared, multiple(0.01, k++)), index));
    }
    if (is_for_classes_ || sum.empty()) { // a quantity's intercept is fitted apart
        sum.push_back(constant(class_variance));
    }
    return std::accumulate(sum.begin() + 1, sum.end(), sum[0]);
}

gp::Hyperparameters KernelFamily::at(const arma::vec& point) const {
    std::vector<double> values = parameters_;
    for (const Learned& own : learned_) {
        for (std::size_t k = 0; k < own.entries.size(); ++k) {
            values[own.positions[k]] = own.entries[k].at(point);
        }
    }
    // The curves' values are listed knot by knot.
    for (std::size_t j = 0; j < rises_.size(); ++j) {
        double height = values[curve_positions_[j]] = 0;
        for (std::size_t k = 0; k < rises_[j].size(); ++k) {
            height += rises_[j][k].at(point);
            values[curve_positions_[(k + 1) * rises_.size() + j]] = height;
        }
    }
    return {with_parameters(kernel_, values),
            least_noise + 0.2 * std::exp(std::min(overall_step * point[noise_], 40.0))};
}

std::vector<bool> KernelFamily::wanted() const {
    std::vector<bool> flags(parameters_.size());
    const auto flag = [&](Index position) { flags[position] = true; };
    std::ranges::for_each(curve_positions_, flag);
    for (const Learned& own : learned_) {
        std::ranges::for_each(own.positions, flag);
    }
    return flags;
}

arma::vec KernelFamily::gradient(const arma::vec& point, const arma::vec& in_parameters) const {
    arma::vec result(size_, arma::fill::zeros);
    for (const Learned& own : learned_) {
        for (std::size_t k = 0; k < own.entries.size(); ++k) {
            own.entries[k].pull_back(in_parameters[own.positions[k]] * own.entries[k].at(point),
                                     result);
        }
    }
    for (std::size_t j = 0; j < rises_.size(); ++j) {
        double above = 0; // a rise lifts every later knot
        for (std::size_t k = rises_[j].size(); k-- > 0;) {
            above += in_parameters[curve_positions_[(k + 1) * rises_.size() + j]];
            rises_[j][k].pull_back(above * rises_[j][k].at(point), result);
        }
    }
    result[noise_] =
        in_parameters.back() * overall_step * 0.2 * std::exp(overall_step * point[noise_]);
    return result;
}

arma::vec KernelFamily::steepness(const arma::vec& point) const {
    arma::mat scales(active_.size(), terms);
    for (std::size_t k = 0; k < active_.size(); ++k) {
        for (const Term term : {rough, smooth, straight}) {
            scales(k, term) = scale_of(term, active_[k]).at(point);
        }
    }
    const auto root_multiple = [&](Index k) {
        return std::sqrt(0.7 * std::exp(overall_step * point[multiples_ + k]));
    };
    // An L1 distance adds its scales up, where the others add their squares.
    scales.col(rough) = arma::normalise(scales.col(rough)) *
                        std::sqrt(arma::accu(scales.col(rough))) * root_multiple(0);
    scales.col(smooth) *= root_multiple(1);
    arma::vec result = arma::sqrt(arma::sum(arma::square(scales), 1));
    for (std::size_t k = 0; k < active_.size(); ++k) {
        result[k] *= layout_.features[active_[k]].unit;
    }
    return result;
}

} // namespace mercer::detail::automatic

#include "gp/space.hpp"

#include <mercer/detail/gradient.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/kernels/rules.hpp>

#include <numbers>
#include <set>

namespace mercer::detail::gp {
namespace {

/// Samples enough to find the size of each parameter.
constexpr Index measured_samples = 4096;

bool is_all_fixed(const GaussianProcess& options) {
    return std::ranges::count(options.fixed, "all") > 0;
}

/// The power of a length that a parameter is; 0 if it is none.
double length_power(Unit unit) {
    switch (unit) {
    case Unit::length:
    case Unit::feature_length:
        return 1;
    case Unit::per_length:
        return -1;
    case Unit::per_square_length:
    case Unit::per_overlap:
        return -2;
    default:
        return 0;
    }
}

/// The mean square of the targets about their prior mean.
double target_variance(const Data& data) {
    const blas::Turn turn;
    const arma::vec weights = arma::normalise(1 / data.shares, 1);
    const arma::rowvec mean = weights.t() * data.y * (data.has_intercept ? 1 : 0);
    const double variance = arma::mean(weights.t() * arma::square(data.y.each_row() - mean));
    if (!(variance < 1e280) || (variance < 1e-280 && !data.y.is_zero())) {
        fail("the targets' variance is past the range of double precision: rescale them");
    }
    return variance > 0 ? variance : 1;
}

} // namespace

ParameterSpace::ParameterSpace(const Kernel& kernel, const Data& data,
                               const GaussianProcess& options, const Run& run)
    : terms_(is_all_fixed(options) ? WeightedTerms{kernel} : weigh_terms(kernel)) {
    const Samples x = data.all.subset(gather(data.rows, spread(data.size(), measured_samples)));
    const double variance = target_variance(data);
    const double typical_noise = variance / 10 * arma::mean(1 / data.shares);
    std::vector<double> values;
    for (const auto& [path, value] : terms_.kernel.parameters()) {
        paths_.push_back(path);
        values.push_back(value.value());
    }
    const Index noise = std::ssize(values);
    paths_.emplace_back("noise");
    values.push_back(options.noise.value_or(typical_noise));
    arma::vec start(values);

    std::vector<ParameterSize> sizes = is_all_fixed(options)
                                           ? std::vector<ParameterSize>(noise)
                                           : measure_parameters(terms_.kernel, x, run);
    std::ranges::transform(sizes, std::back_inserter(units_), &ParameterSize::unit);
    units_.push_back(is_all_fixed(options) && options.noise ? Unit::none : Unit::multiple);
    for (const std::string& path : options.fixed) {
        for (const Index k : path == "all" ? Indices() : find(kernel, path)) {
            units_[k] = Unit::none;
        }
    }
    if (units_[noise] == Unit::none ? !options.noise : start[noise] == 0) {
        fail<OptionError>("{}", options.noise ? "noise is 0, but must be above 0 unless it is fixed"
                                              : "the noise is fixed, but has no value: give one");
    }
    std::set<Index> bounded;
    for (const auto& [path, range] : options.bounds) {
        std::ranges::copy(find(kernel, path), std::inserter(bounded, bounded.end()));
    }
    const auto is_free = [&](Index k) { return units_[k] != Unit::none && start[k] > 0; };
    Indices free;
    for (Index k = 0; k <= noise; ++k) {
        const bool is_redundant = k < noise && !sizes[k].scales.empty() && !bounded.contains(k) &&
                                  std::ranges::all_of(sizes[k].scales, is_free);
        if (k < noise && sizes[k].is_idle && is_free(k) && !bounded.contains(k)) {
            start[k] = sizes[k].typical;
        } else if (is_free(k) && !is_redundant) {
            free.push_back(k);
        } else if (!is_free(k) && bounded.contains(k)) {
            fail<OptionError>("bounds are given for {}, but it is not learned", paths_[k]);
        }
    }
    free_ = to_uvec(free);
    wanted_.resize(noise);
    std::erase(free, noise);
    std::ranges::for_each(free, [&](Index k) { wanted_[k] = true; });

    // An inner width sees the samples through the outer scales, so it is measured again after them.
    typical_ = start;
    for (int round = 0; round < 3 && !free.empty(); ++round) {
        sizes = round > 0 ? measure_parameters(kernel_of(typical_), x, run) : sizes;
        std::ranges::for_each(free, [&](Index k) { typical_[k] = sizes[k].typical; });
    }
    typical_[noise] = is_free(noise) ? typical_noise : start[noise];
    share_variance(typical_, terms_.multiples, variance, x, run);
    share_variance(start, terms_.added, variance, x, run);
    set_bounds(kernel, options, start);
}

Indices ParameterSpace::find(const Kernel& given, const std::string& path) const {
    if (path == "noise") {
        return {std::ssize(paths_) - 1};
    }
    try {
        Indices found = find_parameters(given, path);
        for (Index& k : found) {
            std::ranges::for_each(terms_.added, [&](Index added) { k += added <= k ? 1 : 0; });
        }
        return found;
    } catch (const OptionError&) {
        try {
            return find_parameters(terms_.kernel, path);
        } catch (const OptionError& error) {
            fail<OptionError>("{}, or noise", error.what());
        }
    }
}

void ParameterSpace::share_variance(arma::vec& values, const Indices& multiples, double variance,
                                    const Samples& x, const Run& run) const {
    if (multiples.empty()) {
        return;
    }
    const Indices some = spread(x.size(), 256);
    std::vector<bool> is_multiple(wanted_.size());
    std::ranges::for_each(multiples, [&](Index k) { is_multiple[k] = true; });
    KernelGradient gradient(kernel_of(values), x, is_multiple, run);
    gradient.add_diagonal(some, arma::ones(some.size()) / static_cast<double>(some.size()));
    const arma::vec diagonals = gradient.total(); // the mean of each term's, without its multiple
    for (const Index k : multiples) {
        if (const double value =
                variance / static_cast<double>(terms_.multiples.size()) / diagonals[k];
            wanted_[k] && value > 0 && std::isnormal(value)) {
            values[k] = value;
        }
    }
}

void ParameterSpace::set_bounds(const Kernel& kernel, const GaussianProcess& options,
                                const arma::vec& start) {
    arma::vec least(start.n_elem);
    arma::vec most(start.n_elem);
    for (const arma::uword k : free_) {
        const bool is_noise = k + 1 == start.n_elem;
        const double reach = units_[k] == Unit::multiple     ? 1e7
                             : length_power(units_[k]) == -2 ? 1e10
                                                             : 1e5;
        least[k] = std::min(typical_[k] / reach, start[k] / 10);
        most[k] = std::max(typical_[k] * (is_noise ? 1e3 : reach), start[k] * 10);
    }
    for (const auto& [path, range] : options.bounds) {
        auto [low, high] = range;
        if (!(low > 0 && low <= high && std::isfinite(high))) {
            fail<OptionError>(
                "the bounds of {} are {} and {}, but must be finite, above 0 and in order", path,
                low, high);
        }
        if (path.ends_with("sigma")) {
            fail<OptionError>("bounds are given for {}, but it is learned as gamma", path);
        }
        for (const Index k : find(kernel, path)) {
            const bool is_given = path == "noise" ? options.noise.has_value()
                                                  : std::ranges::count(terms_.added, k) == 0;
            if (is_given && (start[k] < low || start[k] > high)) {
                fail<OptionError>("{} starts at {}, but its bounds are {} and {}",
                                  path.ends_with("scales") ? paths_[k] : path, start[k], low, high);
            }
            least[k] = low;
            most[k] = high;
        }
    }
    lower_ = arma::log(least(free_) / typical_(free_));
    upper_ = arma::log(most(free_) / typical_(free_));
    given_ = clamped(arma::log(start(free_) / typical_(free_)));
}

arma::vec ParameterSpace::typical(double divisor) const {
    arma::vec point(size());
    for (Index j = 0; j < size(); ++j) {
        point[j] = units_[free_[j]] == Unit::per_overlap
                       ? 0
                       : -std::log(divisor) * length_power(units_[free_[j]]);
    }
    return clamped(point);
}

bool ParameterSpace::explains_little(const arma::vec& point) const {
    return free_.back() + 1 == typical_.n_elem &&
           point.back() > std::log(8); // the typical is a tenth
}

arma::vec ParameterSpace::random_point(Generator& random) const {
    arma::vec point(size());
    for (Index j = 0; j < size(); ++j) { // lengths from a thirtieth to three times the typical
        const Unit unit = units_[free_[j]];
        point[j] = std::numbers::ln10 * (2 * random.uniform() - 1.5) *
                   (length_power(unit) != 0 ? length_power(unit) : 1);
    }
    return clamped(point);
}

arma::vec ParameterSpace::reopened(const arma::vec& point) const {
    arma::vec result = point;
    for (Index j = 0; j < size(); ++j) {
        if (units_[free_[j]] == Unit::feature_length) {
            result[j] = std::min(point[j], std::numbers::ln2);
        } else if (units_[free_[j]] == Unit::multiple) {
            result[j] = std::max(point[j], std::min(given_[j], std::log(1e-3)));
        }
    }
    return clamped(result);
}

arma::vec ParameterSpace::values_at(const arma::vec& point) const {
    arma::vec values = typical_;
    values(free_) %= arma::exp(point);
    return values;
}

Setting ParameterSpace::at(const arma::vec& point) const {
    const arma::vec values = values_at(point);
    return {kernel_of(values), values.back()};
}

Setting ParameterSpace::divided(const arma::vec& point, double divisor) const {
    arma::vec values = values_at(point);
    for (const Index k :
         terms_.multiples) { // a lone multiple that the divisor came from becomes exactly 1
        values[k] = std::abs(values[k] / divisor - 1) < 1e-12 ? 1 : values[k] / divisor;
    }
    const Kernel kernel = kernel_of(values);
    return {terms_.multiples.empty() && divisor != 1 ? 1 / divisor * kernel : kernel,
            values.back() / divisor};
}

std::optional<std::string> ParameterSpace::bound_warning(const arma::vec& point) const {
    std::vector<std::string> parts;
    for (Index j = 0; j < size(); ++j) {
        const bool is_low = point[j] < lower_[j] + 1e-6;
        if (lower_[j] < upper_[j] && (is_low || point[j] > upper_[j] - 1e-6)) {
            parts.push_back(fmt::format("{} at its {}, {:.4g}", paths_[free_[j]],
                                        is_low ? "least" : "most",
                                        typical_[free_[j]] * std::exp(point[j])));
        }
    }
    if (parts.size() > 12) {
        parts[11] = fmt::format("and {} more", parts.size() - 11);
        parts.resize(12);
    }
    return parts.empty() ? std::nullopt
                         : std::optional(fmt::format("learning ended on a bound: {}",
                                                     fmt::join(parts, "; ")));
}

} // namespace mercer::detail::gp

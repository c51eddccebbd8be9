#include "gp/space.hpp"

#include "gp/period.hpp"
#include "gp/validity.hpp"

#include <mercer/detail/gradient/gradient.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/kernels/rules.hpp>

#include <numbers>
#include <set>

namespace mercer::detail::gp {
namespace {

/// Samples enough to find the size of each parameter.
constexpr Index measured_samples = 4096;
/// What a scan divides the typical lengths by.
constexpr std::array<double, 5> scanned_divisors = {1, 4, 16, 64, 256};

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

} // namespace

bool is_all_fixed(const GaussianProcess& options) {
    return std::ranges::count(options.fixed, "all") > 0;
}

ParameterSpace::ParameterSpace(const Kernel& kernel, const Data& data,
                               const GaussianProcess& options, const Run& run)
    : terms_(is_all_fixed(options) ? WeightedTerms{kernel} : weigh_terms(kernel)),
      facts_(parameter_facts(terms_.kernel)) {
    const Indices measured = spread(data.size(), measured_samples);
    const Samples x = data.all.subset(gather(data.rows, measured));
    const double mean_variance = arma::mean(data.variances());
    const double variance = mean_variance > 0 ? mean_variance : 1;
    const double typical_noise = typical_noise_share * variance * arma::mean(1 / data.shares);
    std::vector<double> values;
    for (const auto& [path, value] : flat_parameters(terms_.kernel)) {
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
    steps_.zeros(noise + 1);
    std::ranges::transform(sizes, steps_.begin(), &ParameterSize::step);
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
    const auto is_free = [&](Index k) {
        return units_[k] != Unit::none && (start[k] > 0 || steps_[k] > 0);
    };
    Indices free;
    for (Index k = 0; k <= noise; ++k) {
        const bool is_redundant = k < noise && !sizes[k].scales.empty() && !bounded.contains(k) &&
                                  std::ranges::all_of(sizes[k].scales, is_free);
        if (k < noise && sizes[k].is_idle && is_free(k) && !bounded.contains(k)) {
            start[k] = sizes[k].typical;
        } else if (k < noise && facts_[k].follows > 0 && is_free(k) && !bounded.contains(k) &&
                   std::ranges::binary_search(free, k - facts_[k].follows)) {
            followers_.push_back(k);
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
    std::ranges::for_each(followers_, [&](Index k) { wanted_[k] = true; });

    // An inner width sees the samples through the outer scales, so it is measured again after them.
    typical_ = start;
    for (int round = 0; round < 3 && !free.empty(); ++round) {
        sizes = round > 0 ? measure_parameters(kernel_of(typical_), x, run) : sizes;
        std::ranges::for_each(free, [&](Index k) { typical_[k] = sizes[k].typical; });
        tie(typical_);
    }
    find_period(sizes, gather(data.y.col(0), measured));
    typical_[noise] = is_free(noise) ? typical_noise : start[noise];
    share_variance(typical_, terms_.multiples, variance, x, run);
    share_variance(start, terms_.added, variance, x, run);
    set_bounds(kernel, options, start);
    index_parameters();
    keep_valid(bounded, x, run);
}

void ParameterSpace::tie(arma::vec& values) const {
    for (const Index k : followers_) {
        values[k] = values[k - facts_[k].follows];
    }
}

Indices ParameterSpace::declared_shapes() const {
    Indices positions = sequence(size() - (learns_noise() ? 1 : 0));
    std::erase_if(positions, [&](Index j) {
        return facts_[free_[j]].spec->rule != Rule::declared || units_[free_[j]] != Unit::pure;
    });
    return positions;
}

void ParameterSpace::keep_valid(const std::set<Index>& bounded, const Samples& x, const Run& run) {
    Indices shapes = declared_shapes();
    std::erase_if(shapes, [&](Index j) { return bounded.contains(static_cast<Index>(free_[j])); });
    if (shapes.empty()) {
        return;
    }
    const ValidityProbe probe(at(given_).kernel, x, run);
    for (const Index j : shapes) {
        const auto kernel_at = [&](double step) {
            arma::vec point = given_;
            point[j] += step;
            return at(point).kernel;
        };
        lower_[j] = given_[j] + probe.reach(kernel_at, lower_[j] - given_[j]);
        upper_[j] = given_[j] + probe.reach(kernel_at, upper_[j] - given_[j]);
    }
}

void ParameterSpace::find_period(const std::vector<ParameterSize>& sizes,
                                 const arma::vec& targets) {
    for (std::size_t k = 0; k < sizes.size(); ++k) {
        if (wanted_[k] && !facts_[k].is_given && !sizes[k].coordinates.empty()) {
            typical_[k] = strongest_period(sizes[k].coordinates, targets).value_or(typical_[k]);
            return;
        }
    }
}

void ParameterSpace::index_parameters() {
    Indices multiples;
    Indices scales;
    length_powers_.set_size(size());
    for (Index j = 0; j < size(); ++j) {
        const Unit unit = units_[free_[j]];
        length_powers_[j] = length_power(unit);
        if (unit == Unit::feature_length) {
            scales.push_back(j);
        } else if (length_powers_[j] != 0) {
            length_groups_.push_back({j});
        } else if (std::ranges::count(terms_.multiples, static_cast<Index>(free_[j])) > 0) {
            multiples.push_back(j);
        }
    }
    if (!scales.empty()) {
        length_groups_.push_back(std::move(scales));
    }
    multiples_ = to_uvec(multiples);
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
        most[k] = is_noise ? most[k] : std::min(most[k], facts_[k].spec->most);
        if (steps_[k] > 0) {
            least[k] = start[k] - reach * steps_[k];
            most[k] = start[k] + reach * steps_[k];
        }
    }
    for (const auto& [path, range] : options.bounds) {
        const auto [low, high] = range;
        const bool is_signed = steps_[find(kernel, path)[0]] > 0;
        if (!((low > 0 || is_signed) && low <= high && std::isfinite(high - low))) {
            fail<OptionError>(
                "the bounds of {} are {} and {}, but must be finite, above 0 and in order", path,
                low, high);
        }
        for (const Index k : find(kernel, path)) {
            const bool is_noise = path == "noise";
            // A σ that stands for γ = 1/(2σ²) runs the other way.
            const bool is_sigma = path.ends_with("sigma") && paths_[k].ends_with("gamma");
            const double value = is_sigma ? std::sqrt(0.5 / start[k]) : start[k];
            const bool is_given =
                is_noise ? options.noise.has_value()
                         : facts_[k].is_number && std::ranges::count(terms_.added, k) == 0;
            if (is_given &&
                (value < low - 1e-12 * std::abs(low) || value > high + 1e-12 * std::abs(high))) {
                fail<OptionError>("{} starts at {}, but its bounds are {} and {}",
                                  path.ends_with("scales") ? paths_[k] : path, value, low, high);
            }
            // Past these, a value's square or its ratio to the typical would overflow.
            const double ceiling = std::min(1e150, is_noise ? 1e300 : facts_[k].spec->most);
            const double floor = is_signed ? -ceiling : 1e-150;
            least[k] = std::clamp(is_sigma ? 0.5 / high / high : low, floor, ceiling);
            most[k] = std::clamp(is_sigma ? 0.5 / low / low : high, floor, ceiling);
        }
    }
    lower_ = point_of(least);
    upper_ = point_of(most);
    given_ = clamped(point_of(start));
}

arma::vec ParameterSpace::width_powers() const {
    arma::vec powers = length_powers_;
    for (Index j = 0; j < size(); ++j) {
        powers[j] *= units_[free_[j]] == Unit::per_overlap ? 0 : 1;
    }
    return powers;
}

Scan ParameterSpace::scan() const {
    const arma::vec powers = width_powers();
    Scan groups;
    for (const double divisor :
         std::span(scanned_divisors).first(powers.is_zero() ? 1 : scanned_divisors.size())) {
        groups.push_back({clamped(-std::log(divisor) * powers)});
        for (int level = 0; level < 2 && learns_noise(); ++level) {
            arma::vec quieter = groups.back().back();
            quieter.back() -= std::log(100);
            groups.back().push_back(clamped(quieter));
        }
    }
    for (const Index j : declared_shapes()) {
        for (const double factor : {1 / 256.0, 1 / 16.0, 16.0, 256.0}) {
            arma::vec point = typical();
            point[j] += std::log(factor);
            if (steps_[free_[j]] == 0 && point[j] > lower_[j] && point[j] < upper_[j]) {
                groups.push_back({point});
            }
        }
    }
    return groups;
}

Scan ParameterSpace::scan_for_detail(const arma::vec& point) const {
    Scan points;
    if (!learns_noise() || terms_.multiples.size() < 2) {
        return points;
    }
    const arma::vec powers = width_powers();
    const auto terms = static_cast<double>(terms_.multiples.size());
    for (const arma::uword multiple : multiples_) {
        Indices widths = sequence(size() - 1);
        std::erase_if(widths, [&](Index j) {
            return powers[j] == 0 || term_of(j) != term_of(static_cast<Index>(multiple));
        });
        for (const double divisor : widths.empty() ? std::span<const double>() : scanned_divisors) {
            arma::vec moved = point;
            moved(to_uvec(widths)) = -std::log(divisor) * powers(to_uvec(widths));
            moved[multiple] = point.back() + std::log(typical_noise_share * terms);
            moved.back() -= std::log(3);
            points.push_back({clamped(moved)});
        }
    }
    return points;
}

bool ParameterSpace::has_slight_noise(const arma::vec& point) const {
    return learns_noise() && point.back() < std::min(-std::log(30), upper_.back() - 1);
}

arma::vec ParameterSpace::with_more_noise(arma::vec point) const {
    point.back() += std::log(4);
    return clamped(point);
}

bool ParameterSpace::has_free_variance() const {
    return learns_noise() && !multiples_.is_empty() && multiples_.n_elem == terms_.multiples.size();
}

double ParameterSpace::nearest_factor(const arma::vec& point, double wanted) const {
    if (!has_free_variance() || !(wanted > 0) || !std::isfinite(wanted)) {
        return 1;
    }
    const arma::uvec moved = arma::join_cols(multiples_, arma::uvec{free_.n_elem - 1});
    const double least = std::min(arma::max(lower_(moved) - point(moved)), 0.0);
    const double most = std::max(arma::min(upper_(moved) - point(moved)), 0.0);
    return std::exp(std::clamp(std::log(wanted), least, most));
}

arma::vec ParameterSpace::multiplied(const arma::vec& point, double factor) const {
    arma::vec result = point;
    result(multiples_) += std::log(factor);
    result.back() += std::log(factor);
    return clamped(result);
}

bool ParameterSpace::explains_little(const arma::vec& point) const {
    return learns_noise() && typical_noise_share * std::exp(point.back()) > 0.8;
}

arma::vec ParameterSpace::random_point(Generator& random) const {
    arma::vec point(size());
    for (Index j = 0; j < size(); ++j) { // lengths from a thirtieth to three times the typical
        const Unit unit = units_[free_[j]];
        point[j] = std::numbers::ln10 * (2 * random.uniform() - 1.5) *
                   (length_power(unit) != 0 ? length_power(unit) : 1);
        point[j] = steps_[free_[j]] > 0 ? random.normal() : point[j];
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
    for (Index j = 0; const arma::uword k : free_) {
        values[k] =
            steps_[k] > 0 ? values[k] + steps_[k] * point[j] : values[k] * std::exp(point[j]);
        ++j;
    }
    for (std::size_t k = 0; k < facts_.size(); ++k) { // the logarithm may round past a limit
        values[k] = std::min(values[k], facts_[k].spec->most);
    }
    tie(values);
    return values;
}

arma::vec ParameterSpace::point_of(const arma::vec& values) const {
    arma::vec point(size());
    std::ranges::transform(free_, point.begin(), [&](arma::uword k) {
        return steps_[k] > 0 ? (values[k] - typical_[k]) / steps_[k]
                             : std::log(values[k] / typical_[k]);
    });
    return point;
}

arma::vec ParameterSpace::gradient(const arma::vec& point, const Evaluation& found) const {
    const arma::vec values = values_at(point);
    arma::vec slopes = found.gradient;
    for (const Index k : followers_) {
        slopes[k - facts_[k].follows] += slopes[k];
    }
    arma::vec result(size());
    std::ranges::transform(free_, result.begin(), [&](arma::uword k) {
        return slopes[k] * (steps_[k] > 0 ? steps_[k] : values[k]);
    });
    return result;
}

Hyperparameters ParameterSpace::at(const arma::vec& point) const {
    const arma::vec values = values_at(point);
    return {kernel_of(values), values.back()};
}

Hyperparameters ParameterSpace::divided(const arma::vec& point, double divisor) const {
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
                                        is_low ? "least" : "most", values_at(point)[free_[j]]));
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

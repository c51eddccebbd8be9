#include "solvers/qp/audit.hpp"

#include <algorithm>
#include <cmath>

namespace mercer::detail::qp {

namespace {

/// A score that has not been recomputed may be off by this many times the largest error found.
constexpr double safety_factor = 8;
/// Besides the violators, the first check takes this many samples that are nearly so, and this many
/// from all over.
constexpr Index least_near_samples = 16;
constexpr Index spread_samples = 16;

} // namespace

Audit::Audit(const GramNode& gram, const Dual& dual, Level& level, const Run& run)
    : gram_(gram), bound_(entry_bound(gram, run)), dual_(dual), level_(level),
      variables_(level.variables()), run_(run), when_exact_(dual.samples.size()),
      followed_beta_(variables_.beta()) {
    for (const double own : dual.diagonal) {
        mean_diagonal_ += std::abs(own) / static_cast<double>(dual.diagonal.size());
    }
}

void Audit::follow() {
    // An entry has the same error each time that it is read, so those count for the net change. The
    // errors of the sums count for the whole way there.
    double squares = std::pow(level_.path_length(), 2) - std::pow(followed_path_, 2);
    for (Index v = 0; v < variables_.size(); ++v) {
        squares += std::pow(variables_.beta()[v] - followed_beta_[v], 2);
    }
    if (level_.drift() > now_.drift) {
        now_ = {level_.drift(), now_.distance + std::sqrt(std::max(squares, 0.0))};
    }
    followed_beta_ = variables_.beta();
    followed_path_ = level_.path_length();
}

double Audit::exposure(Index position) const {
    const double own = std::abs(dual_.diagonal[position]);
    return (now_.distance - when_exact_[position].distance) *
           (own > 2 * mean_diagonal_ ? std::sqrt(own / mean_diagonal_) : 1);
}

double Audit::error(Index v) const {
    const Index position = variables_.owner(v);
    if (error_rate_) {
        return safety_factor * *error_rate_ * exposure(position);
    }
    const double drift = now_.drift - when_exact_[position].drift;
    return drift > 0 && bound_.is_of_rounded_samples ? std::numeric_limits<double>::max() : drift;
}

double Audit::worst_gap() const {
    Extremes worst;
    for (Index v = 0; v < variables_.size(); ++v) {
        const int group = variables_.groups[v];
        const double own = error(v);
        worst.highest[group] = std::max(worst.highest[group], variables_.rise_score(v) + own);
        worst.lowest[group] = std::min(worst.lowest[group], variables_.fall_score(v) - own);
    }
    return worst.gap();
}

Indices Audit::doubtful_samples() const {
    Extremes window = variables_.extremes();
    for (Index group = 0; group < max_groups; ++group) {
        std::tie(window.lowest[group], window.highest[group]) =
            std::minmax({window.lowest[group], window.highest[group]});
    }
    std::vector<std::pair<double, Index>> by_slack;
    Index violators = 0;
    for (Index v = 0; v < variables_.size(); ++v) {
        const double slack = variables_.slack(v, window);
        if (const double own = error(v); own > 0 && !(slack > own)) {
            by_slack.emplace_back(std::isnan(slack) ? 0 : slack, variables_.owner(v));
            violators += slack > 0 ? 0 : 1;
        }
    }
    // The first check only measures the errors. With these few more, it is mostly the last too.
    const Index first_check = violators + std::max(least_near_samples, violators / 16);
    if (!error_rate_ && first_check < std::ssize(by_slack)) {
        std::ranges::nth_element(by_slack, by_slack.begin() + first_check);
        by_slack.resize(first_check);
    }
    Indices positions = error_rate_ ? Indices() : spread(variables_.sample_count(), spread_samples);
    std::ranges::transform(by_slack, std::back_inserter(positions),
                           &std::pair<double, Index>::second);
    return positions;
}

Indices Audit::rough_support() const {
    // The objective has ½β·scores in it. Float's part in that grows as C², and the whole only as C.
    Indices positions;
    double squares = 0;
    for (Index v = 0; v < variables_.size(); ++v) {
        if (const double part = variables_.beta()[v] * error(v) / safety_factor; part != 0) {
            positions.push_back(variables_.owner(v));
            squares += part * part;
        }
    }
    return std::sqrt(squares) > 3e-5 * std::abs(variables_.objective(dual_)) ? positions
                                                                             : Indices();
}

void Audit::recheck_doubtful() {
    for (Indices doubtful = doubtful_samples(); !doubtful.empty(); doubtful = doubtful_samples()) {
        recompute(std::move(doubtful));
    }
    recompute(rough_support());
}

void Audit::recheck_all() {
    Indices positions = sequence(variables_.sample_count());
    std::erase_if(positions, [&](Index s) { return when_exact_[s].drift == now_.drift; });
    recompute(std::move(positions));
}

bool Audit::accept_by_sample(double tolerance) {
    const Indices some = spread(variables_.sample_count(), simd::padding);
    const std::vector<double> product = exact_product(some);
    for (std::size_t k = 0; k < some.size(); ++k) {
        if (!(std::abs(dual_.target[some[k]] - product[k] - variables_.scores[some[k]]) <
              tolerance)) {
            return false;
        }
    }
    std::ranges::fill(when_exact_, now_);
    return true;
}

std::vector<double> Audit::exact_product(const Indices& positions) const {
    Indices support;
    std::vector<double> amounts;
    for (Index v = 0; v < variables_.size(); ++v) {
        if (variables_.beta()[v] != 0) {
            support.push_back(variables_.samples[variables_.owner(v)]);
            amounts.push_back(variables_.beta()[v]);
        }
    }
    std::vector<double> product(positions.size());
    const Index piece = tile_stride(divide_up(std::ssize(positions) + 1, run_.threads()));
    add_combination(
        support, amounts,
        Strip(gram_, gather(variables_.samples, positions), Side::columns, Precision::f64, piece),
        product, run_);
    return product;
}

void Audit::recompute(Indices positions) {
    if (positions.empty()) {
        return;
    }
    std::ranges::sort(positions);
    positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
    const std::vector<double> product = exact_product(positions);
    const Indices which = variables_.variables_of(positions);
    const double floor = 100 * level_.rounding_floor();
    // Sums that happen to be exact, as those of whole numbers are, say nothing of later ones.
    double rate = error_rate_.value_or(float_rounding * mean_diagonal_);
    for (std::size_t k = 0; k < which.size(); ++k) {
        const double exact = dual_.target[which[k]] - product[k % positions.size()];
        if (const double exposed = exposure(variables_.owner(which[k])); exposed > 0) {
            rate =
                std::max(rate, (std::abs(exact - variables_.scores[which[k]]) - floor) / exposed);
        }
        variables_.scores[which[k]] = exact;
    }
    error_rate_ = rate;
    for (const Index position : positions) {
        when_exact_[position] = now_;
    }
}

} // namespace mercer::detail::qp

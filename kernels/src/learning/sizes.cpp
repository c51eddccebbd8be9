// A kernel's widths beside the spread of the samples that each of them sees.

#include "rules/spread.hpp"

#include <mercer/detail/kernel/tape.hpp>
#include <mercer/detail/kernel_sizes.hpp>
#include <mercer/kernels/rules.hpp>
#include <mercer/kernels/vectors.hpp>

namespace mercer::detail {
namespace {

bool is_width(Unit unit) {
    return unit == Unit::length || unit == Unit::per_square_length || unit == Unit::per_length;
}

/// The distance that a width stands for.
double length_of(Unit unit, double value) {
    return unit == Unit::length       ? value
           : unit == Unit::per_length ? 1 / value
                                      : std::sqrt(0.5 / value);
}

/// The value at which two typical samples are about one width apart.
double suitable_value(Unit unit, const Spread& spread) {
    const double radius = arma::norm(spread.scales);
    switch (unit) {
    case Unit::length:
        return radius;
    case Unit::per_square_length:
        return 0.5 / (radius * radius);
    case Unit::per_length:
        return 1 / arma::accu(spread.scales);
    default:
        return 1 / std::pow(std::hypot(radius, arma::norm(spread.centres)), 2);
    }
}

/// A kernel's tape, with the spread of each view's samples as it is needed.
class Survey {
public:
    Survey(const Kernel& kernel, const Samples& samples, const Run& run)
        : bound(kernel, samples, run, *Peers::alone(), &tape), widths(tape.views.size()),
          run_(run) {
        for (Index slot = 0; slot < std::ssize(tape.parameters); ++slot) {
            if (is_width(tape.parameters[slot].unit)) {
                widths[tape.parameters[slot].view].push_back(slot);
            }
        }
    }
    const Spread& spread(Index view) {
        if (!spreads_.contains(view)) {
            spreads_.emplace(
                view, measure_deviations(Vectors(tape.samples[view]), *Peers::alone(), run_));
        }
        return spreads_.at(view);
    }
    double value(Index slot) const { return bound.program().parameters()[slot]; }
    double length(Index slot) const { return length_of(tape.parameters[slot].unit, value(slot)); }
    bool has_scales(Index view) const {
        return tape.views[view].features && tape.views[view].slots > 0;
    }

    bool is_projection(Index view) const {
        const Tape::View& own = tape.views[view];
        return own.slots > 0 && tape.parameters[own.first_slot].unit == Unit::projection;
    }

    /// The samples' own feature that a view's stands for; −1 if it came from a user's function, or
    /// mixes several.
    Index origin_of(Index view, Index feature) const {
        for (; view > 0 && feature >= 0; view = tape.views[view].parent) {
            const Tape::View& own = tape.views[view];
            if (tape.samples[own.parent].kind() == Samples::Kind::objects || is_projection(view)) {
                return -1;
            }
            if (own.features && feature < own.features->size()) {
                feature = own.features->columns[feature];
            }
        }
        return feature;
    }

    Tape tape;
    BoundKernel bound;
    std::vector<Indices> widths; ///< The slots of those on each view.

private:
    const Run& run_;
    std::map<Index, Spread> spreads_;
};

/// A step in any entry of a projection changes the images as much as a typical entry does.
std::vector<double> projection_steps(Survey& survey, Index view) {
    const Tape::View& own = survey.tape.views[view];
    const auto columns = static_cast<arma::uword>(survey.tape.samples[view].features());
    const arma::mat matrix(&survey.bound.program().parameters()[own.first_slot],
                           own.slots / columns, columns);
    arma::vec deviations(survey.spread(own.parent).divisors());
    deviations.resize(matrix.n_rows);
    deviations.replace(0, 1);
    const double size =
        arma::norm(matrix.each_col() % deviations, "fro") / std::sqrt(matrix.n_elem);
    return arma::conv_to<Numbers>::from(
        arma::repmat((size > 0 ? size : 1) / deviations, columns, 1));
}

} // namespace

std::vector<ParameterSize> measure_parameters(const Kernel& kernel, const Samples& samples,
                                              const Run& run) {
    Survey survey(kernel, samples, run);
    const Indices positions = parameter_positions(survey.bound.program());
    const std::vector<ParameterFacts> facts = parameter_facts(kernel);
    std::vector<ParameterSize> sizes;
    for (const Kernel::Parameter& parameter : flat_parameters(kernel)) {
        const double value = parameter.value.value_or(0);
        const bool is_signed = facts[sizes.size()].spec->rule == Rule::declared && value <= 0;
        sizes.push_back({.typical = value, .step = is_signed ? std::max(-value, 1.0) : 0});
    }
    for (Index v = 0; v < std::ssize(survey.tape.views); ++v) {
        const std::vector<double> steps =
            survey.is_projection(v) ? projection_steps(survey, v) : Numbers();
        for (Index k = 0; k < std::ssize(steps); ++k) {
            sizes[positions[survey.tape.views[v].first_slot + k]].step = steps[k];
        }
    }
    const auto suggest = [&](Index slot, double value) {
        if (std::isnormal(value)) { // constant features suggest nothing
            sizes[positions[slot]].typical = value;
        }
    };
    for (Index slot = 0; slot < std::ssize(positions); ++slot) {
        const auto [view, unit, is_opaque] = survey.tape.parameters[slot];
        sizes[positions[slot]].unit = unit;
        if (is_width(unit) || unit == Unit::per_overlap) {
            suggest(slot, suitable_value(unit, survey.spread(view)));
        } else if (unit == Unit::period && survey.tape.samples[view].features() == 1) {
            const arma::mat values = survey.tape.samples[view].to_matrix();
            sizes[positions[slot]].coordinates.assign(values.begin(), values.end());
        }
    }
    for (Index v = 0; v < std::ssize(survey.tape.views); ++v) {
        if (!survey.has_scales(v)) {
            continue;
        }
        const Tape::View& view = survey.tape.views[v];
        Spread pooled = survey.spread(view.parent);
        const arma::vec own_deviations = pooled.scales;
        Numbers groups;
        for (Index j = 0; j < view.slots; ++j) {
            groups.push_back(
                static_cast<double>(j - facts[positions[view.first_slot + j]].follows));
        }
        pooled.pool(groups);
        const arma::vec& deviations = pooled.scales;
        double stretch = 1;
        if (survey.widths[v].size() == 1) {
            const Index width = survey.widths[v][0];
            const Unit unit = survey.tape.parameters[width].unit;
            sizes[positions[width]].scales =
                gather(positions, sequence(view.slots, view.first_slot));
            const arma::vec scaled = own_deviations / arma::vec(pooled.divisors());
            stretch = length_of(unit, suitable_value(unit, {{}, scaled})) / survey.length(width);
        }
        for (arma::uword j = 0; j < deviations.n_elem; ++j) {
            const Index slot = view.first_slot + static_cast<Index>(j);
            const bool is_idle = sizes[positions[slot]].is_idle =
                deviations[j] == 0 && !survey.widths[v].empty();
            suggest(slot,
                    is_idle ? 1e15 * std::max(std::abs(survey.spread(view.parent).centres[j]), 1.0)
                            : stretch * deviations[j]);
        }
    }
    return sizes;
}

std::vector<double> measure_relevance(const Kernel& kernel, const Samples& samples,
                                      const std::vector<bool>& learned, const Run& run) {
    const Samples first = parts_of(samples)[0];
    if (learned.empty() ||
        (first.kind() != Samples::Kind::dense && first.kind() != Samples::Kind::sparse)) {
        return {};
    }
    Survey survey(kernel, samples, run);
    const Indices positions = parameter_positions(survey.bound.program());
    const auto is_own_length = [&](Index slot) {
        const auto [view, unit, is_opaque] = survey.tape.parameters[slot];
        return learned[positions[slot]] &&
               (unit == Unit::feature_length ||
                (is_width(unit) && survey.tape.samples[view].features() == 1));
    };
    if (std::ranges::none_of(sequence(std::ssize(positions)), is_own_length)) {
        return {};
    }
    std::vector<double> result;
    for (Index v = 0; v < std::ssize(survey.tape.views); ++v) {
        Index top = v;
        while (top > 0 && survey.tape.views[top].parent > 0) {
            top = survey.tape.views[top].parent;
        }
        const bool is_other_part = samples.kind() == Samples::Kind::parts &&
                                   impl(survey.tape.samples[top]).storage != impl(first).storage;
        if (is_other_part || (survey.widths[v].empty() && !survey.has_scales(v))) {
            continue;
        }
        double shortest = survey.widths[v].empty() ? 1 : arma::datum::inf;
        for (const Index slot : survey.widths[v]) {
            shortest = std::min(shortest, survey.length(slot));
        }
        const arma::vec& deviations = survey.spread(v).scales;
        for (arma::uword j = 0; j < deviations.n_elem; ++j) {
            if (const Index own = survey.origin_of(v, static_cast<Index>(j));
                own >= 0 && own < first.features()) {
                result.resize(first.features());
                result[own] = std::max(result[own], deviations[j] / shortest);
            }
        }
    }
    return result;
}

Kernel default_learned_kernel(Index features) {
    const Kernel smooth = matern({.nu = 2.5});
    return features <= 100 ? length_scales(smooth) : smooth;
}

} // namespace mercer::detail

#include "formula/intervals.hpp"
#include "gradient/derivatives.hpp"

#include <mercer/detail/formula/formula.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>

namespace mercer::detail {

class Formula::Lowering {
public:
    /// factor·(an array) + shift; or the number `shift`, if there is no array.
    struct Operand {
        Index array = -1;
        double factor = 1;
        double shift = 0;
    };

    Lowering(Formula& formula, const Term& term, std::span<const double> parameters,
             std::span<const QuantityOrigin> quantities)
        : formula_(formula), parameters_(parameters), origins_(quantities),
          quantities_(quantities.size()) {
        count_uses(term);
        formula.result_ = settle(lower(term));
    }

    Lowering(Formula& formula, const std::vector<Term>& terms, std::span<const double> parameters,
             std::span<const QuantityOrigin> quantities)
        : formula_(formula), parameters_(parameters), origins_(quantities),
          quantities_(quantities.size()) {
        std::ranges::for_each(terms, [&](const Term& term) { count_uses(term); });
        for (Index k = 0; k < std::ssize(terms); ++k) {
            const Index array = settle(lower(terms[k]));
            emit({Step::Kind::hand_over, array, k}, 0.5);
            readers_[array] = 0;
        }
    }

    /// Whether an array that a step has computed is read twice, so that its errors are not
    /// independent.
    bool has_shared_step = false;

private:
    struct Value {
        Index uses = 0;
        std::optional<Operand> operand = {};
    };

    void count_uses(const Term& term) {
        if (term->kind == Term::Kind::quantity) {
            ++quantities_[term->slot].uses;
        } else if (term->kind == Term::Kind::operation &&
                   subterms_[term.operator->()].uses++ == 0) {
            std::ranges::for_each(term->operands,
                                  [&](const Term& operand) { count_uses(operand); });
        }
    }

    Index new_array(Index readers) {
        const Index array = std::ranges::find(readers_, 0) - readers_.begin();
        readers_.resize(formula_.arrays_ = std::max(formula_.arrays_, array + 1));
        readers_[array] = readers;
        return array;
    }

    void emit(Step step, double cycles) {
        formula_.steps_.push_back(std::move(step));
        formula_.cycles_ += cycles;
    }

    /// An array that holds the operand's value, and that nothing else will read.
    Index settle(Operand operand) {
        Index array = operand.array;
        if (array < 0) {
            emit({Step::Kind::zero, array = new_array(1)}, 0.1);
        } else if (readers_[array] > 1) {
            --readers_[array];
            emit({Step::Kind::copy, array = new_array(1), operand.array}, 0);
        }
        if (operand.factor != 1 || operand.shift != 0) {
            emit({Step::Kind::affine, array, 0, operand.factor, operand.shift}, 0.25);
        }
        return array;
    }

    void fill_source(Index source) {
        Step step{Step::Kind::fill, source};
        for (std::size_t q = 0; q < origins_.size(); ++q) {
            if (origins_[q].source == source) {
                step.outputs.resize(origins_[q].outputs);
                step.outputs[origins_[q].output] =
                    new_array(std::max<Index>(quantities_[q].uses, 1));
                quantities_[q].operand = {step.outputs[origins_[q].output]};
            }
        }
        emit(std::move(step), 0);
    }

    Operand lower(const Term& term) {
        if (term->kind == Term::Kind::quantity) {
            if (!quantities_[term->slot].operand) {
                fill_source(origins_[term->slot].source);
            }
            return *quantities_[term->slot].operand;
        }
        if (term->kind != Term::Kind::operation) {
            return {.shift = evaluate(term, {}, parameters_)};
        }
        Value& value = subterms_[term.operator->()];
        if (!value.operand) {
            const Operand first = lower(term->operands[0]);
            value.operand = apply(*term->operation, first,
                                  term->operands.size() > 1 ? lower(term->operands[1]) : Operand());
            if (value.uses > 1 && value.operand->array >= 0) {
                value.operand = {settle(*value.operand)};
                readers_[value.operand->array] = value.uses;
                has_shared_step = true;
            }
        }
        return *value.operand;
    }

    Operand apply(const Operation& operation, Operand a, Operand b) {
        if (a.array < 0 && b.array < 0) {
            return {.shift = operation.value(a.shift, b.shift)};
        }
        const bool commutes = &operation == &operations::add || &operation == &operations::multiply;
        if (commutes && (a.array < 0 || (b.array >= 0 && readers_[a.array] > readers_[b.array]))) {
            std::swap(a, b); // the first is overwritten
        }
        if (b.array < 0 && &operation == &operations::add) {
            return {a.array, a.factor, a.shift + b.shift};
        }
        if (b.array < 0 &&
            (&operation == &operations::multiply || &operation == &operations::divide)) {
            return {a.array, operation.value(a.factor, b.shift), operation.value(a.shift, b.shift)};
        }
        const double factor =
            operation.takes_factor && a.shift == 0 ? std::exchange(a.factor, 1) : 1;
        const Index target = settle(a);
        Index other = target;
        if (operation.arrays == 2) {
            other = b.array >= 0 && b.factor == 1 && b.shift == 0 ? b.array : settle(b);
            --readers_[other];
        }
        emit({Step::Kind::operation, target, other, factor, b.shift, &operation}, operation.cycles);
        return {target};
    }

    Formula& formula_;
    std::span<const double> parameters_;
    std::span<const QuantityOrigin> origins_;
    std::vector<Value> quantities_;
    std::map<const Term::Node*, Value> subterms_;
    Indices readers_; ///< How many reads of each array are still to come; 0 if it is free.
};

Formula::Formula(const Term& term, std::span<const double> parameters,
                 std::span<const QuantityOrigin> quantities) {
    const bool has_shared_step = Lowering(*this, term, parameters, quantities).has_shared_step;
    const auto origin = [&](Index source, Index output) {
        const Bound& own = std::ranges::find_if(quantities, [&](const QuantityOrigin& q) {
                               return q.source == source && q.output == output;
                           })->bound;
        return Interval{own.has_signs ? -own.magnitude : 0, own.magnitude, own.error};
    };
    Interval range = propagate(origin, true);
    if (has_shared_step && quantities.size() == 1 && !quantities[0].bound.has_signs) {
        const Interval quantity = origin(quantities[0].source, 0);
        // This finds whether the steps stay in float's range. It leaves out 0, where a root has no
        // slope.
        const Interval exact = propagate(
            [&](Index, Index) { return Interval{1e-6 * quantity.high, quantity.high, 0}; }, true);
        range = std::isfinite(exact.error + quantity.error)
                    ? bound_by_pieces(term, parameters, quantities[0])
                    : range;
    }
    bound_ = {range.magnitude(),
              range.error < 1e-2 * range.magnitude() ? range.error : Bound().error, range.low < 0};
}

Formula::Formula(const std::vector<Term>& terms, std::span<const double> parameters,
                 std::span<const QuantityOrigin> quantities) {
    const Lowering lowered(*this, terms, parameters, quantities);
}

Interval Formula::propagate(const std::function<Interval(Index, Index)>& origin,
                            bool checks_range) const {
    std::vector<Interval> arrays(arrays_);
    const auto scaled = [](Interval a, double factor, double shift) {
        const auto [low, high] = std::minmax({factor * a.low + shift, factor * a.high + shift});
        return Interval{low, high, std::abs(factor) * a.error};
    };
    const auto set = [&](Index array, Interval value) {
        // Past these sizes, products could leave float's range.
        const bool is_sound = !checks_range || value.magnitude() == 0 ||
                              (value.magnitude() > 1e-15 && value.magnitude() < 1e15);
        value.error = is_sound && value.error >= 0 ? value.error : Bound().error;
        arrays[array] = value.low <= value.high
                            ? value
                            : Interval{-Bound().magnitude, Bound().magnitude, Bound().error};
    };
    for (const Step& step : steps_) {
        if (step.kind == Step::Kind::fill) {
            for (Index output = 0; output < std::ssize(step.outputs); ++output) {
                set(step.outputs[output], origin(step.target, output));
            }
        } else if (step.kind == Step::Kind::operation) {
            const Interval second = step.operation->arrays == 2
                                        ? arrays[step.other]
                                        : Interval{step.constant, step.constant, 0};
            set(step.target,
                step.operation->bound(scaled(arrays[step.target], step.factor, 0), second));
        } else if (step.kind == Step::Kind::affine) {
            const double largest =
                std::abs(step.factor) * arrays[step.target].magnitude() + std::abs(step.constant);
            Interval result = scaled(arrays[step.target], step.factor, step.constant);
            result.error += 2 * float_rounding * largest;
            set(step.target, result);
        } else {
            arrays[step.target] =
                step.kind == Step::Kind::copy ? arrays[step.other] : Interval{0, 0, 0};
        }
    }
    return arrays[result_];
}

double Formula::sampled_change(double low, double high, double error) const {
    constexpr Index points = simd::padding / 2;
    std::array<double, simd::padding> values = {};
    const auto fill_points = [&](Index /*source*/, std::span<const Values> outputs) {
        for (Index k = 0; k < points; ++k) {
            const double point = low + (high - low) * static_cast<double>(k) / (points - 1);
            outputs[0].set(k, point);
            outputs[0].set(points + k, point + error);
        }
    };
    run(std::cref(fill_points), Values(values));
    double change = 0;
    for (Index k = 0; k < points; ++k) {
        const double own = std::abs(values[points + k] - values[k]);
        change = std::isnan(own) ? Bound().error : std::max(change, own);
    }
    return change;
}

/// Intervals take the errors of two uses of one value as unrelated, and so miss that in
/// (1 + r)·exp(−r) they all but cancel. For a formula of one quantity, that quantity's error is
/// measured on the formula itself, on pieces of its range; the rules then add only the roundings.
/// The interval of its slope is too wide to serve as the bound, but shows a peak that the samples
/// have missed.
Interval Formula::bound_by_pieces(const Term& term, std::span<const double> parameters,
                                  const QuantityOrigin& origin) const {
    constexpr double overstatement = 8;
    const Bound& quantity = origin.bound;
    Formula slope;
    const Lowering lowered(slope, derivatives(term, {Term::quantity(0)})[0], parameters,
                           {&origin, 1});
    const double at_zero = evaluate(term, std::array{0.0}, parameters);
    Interval result{at_zero, at_zero, std::isfinite(at_zero) ? 0 : Bound().error};
    for (double high = quantity.magnitude, low = high; high > 0; high = low) {
        // The last piece reaches down to 0. It is so short that its upper half's roundings stand
        // for it.
        low = high > std::max(quantity.error, 1e-9 * quantity.magnitude) ? high / 2 : 0;
        const auto piece = [&](Index, Index) { return Interval{high / 2, high, 0}; };
        const Interval own = propagate(piece, false);
        const double change =
            std::max(sampled_change(low, high, quantity.error),
                     slope.propagate(piece, false).magnitude() * quantity.error / overstatement);
        result = {std::min(result.low, own.low), std::max(result.high, own.high),
                  std::max(result.error, own.error + change)};
    }
    return std::isfinite(result.error) ? result : unknown;
}

void Formula::run_step(const Step& step, Values target, Values other) {
    if (step.kind == Step::Kind::zero) {
        target.zero();
    } else if (step.kind == Step::Kind::copy) {
        other.copy_to(target);
    } else if (step.kind == Step::Kind::affine) {
        simd::affine(target, step.factor, step.constant);
    } else {
        step.operation->apply(target, other, step.factor, step.constant);
    }
}

/// A source writes whole arrays, and a term is handed over whole. The steps between those take
/// their arrays a piece at a time, so that they stay in the first cache.
template <typename Array>
void Formula::run_steps(const SourceFill& fill_source, const Array& array,
                        const TermUser& use) const {
    constexpr Index cached_bytes = 24 << 10;
    const auto takes_whole = [](const Step& step) {
        return step.kind == Step::Kind::fill || step.kind == Step::Kind::hand_over;
    };
    for (auto step = steps_.begin(); step != steps_.end();) {
        if (step->kind == Step::Kind::fill) {
            const std::array outputs = {array(step->outputs.front()), array(step->outputs.back())};
            fill_source(step->target, std::span(outputs).first(step->outputs.size()));
            ++step;
        } else if (step->kind == Step::Kind::hand_over) {
            use(step->other, array(step->target));
            ++step;
        } else {
            const std::span<const Step> stretch(step,
                                                std::find_if(step, steps_.end(), takes_whole));
            const Values whole = array(step->target);
            const Index length = stretch.size() == 1
                                     ? whole.size
                                     : round_up(cached_bytes / bytes_of(whole.precision) /
                                                    std::min<Index>(arrays_, 6),
                                                6 * simd::padding);
            for (Index first = 0; first < whole.size; first += length) {
                const Index count = std::min(length, whole.size - first);
                for (const Step& own : stretch) {
                    run_step(own, array(own.target).slice(first, count),
                             array(own.other).slice(first, count));
                }
            }
            step += std::ssize(stretch);
        }
    }
}

void Formula::run(const SourceFill& fill_source, Values out) const {
    const Scratch others((arrays_ - 1) * out.size, out.precision);
    const auto array = [&](Index k) {
        return k == result_ ? out
                            : others.values().slice((k > result_ ? k - 1 : k) * out.size, out.size);
    };
    run_steps(fill_source, array, {});
}

void Formula::run(const SourceFill& fill_source, Index size, const TermUser& use) const {
    const Scratch all(arrays_ * size, Precision::f64);
    run_steps(fill_source, [&](Index k) { return all.values().slice(k * size, size); }, use);
}

} // namespace mercer::detail

#pragma once

#include <mercer/detail/formula/term.hpp>
#include <mercer/detail/gram/tiler.hpp>
#include <mercer/detail/indices.hpp>

#include <functional>

namespace mercer::detail {

/// Where a pair quantity comes from: one of the outputs of a source.
struct QuantityOrigin {
    Index source = 0;
    Index output = 0;
    Index outputs = 1; ///< That the source has, all of which it writes at once.
    Bound bound = {};
};

/// A Term with values for its parameters, as steps that work in place on a few arrays. Whatever has
/// no quantity in it is folded to a number; and factors and shifts fuse with each other, and into
/// the operations that take a factor.
class Formula {
public:
    Formula() = default;
    Formula(const Term& term, std::span<const double> parameters,
            std::span<const QuantityOrigin> quantities);

    /// Several terms, which share what they have in common. It has no bound.
    Formula(const std::vector<Term>& terms, std::span<const double> parameters,
            std::span<const QuantityOrigin> quantities);

    using SourceFill = std::function<void(Index source, std::span<const Values> outputs)>;
    /// Writes the values to `out`, in its precision. Each source is asked once.
    void run(const SourceFill& fill_source, Values out) const;

    /// For several terms: hands `use` each one's `size` values in double, which it may overwrite.
    using TermUser = std::function<void(Index term, Values values)>;
    void run(const SourceFill& fill_source, Index size, const TermUser& use) const;

    /// How many arrays a run holds.
    Index arrays() const { return arrays_; }
    const Bound& bound() const { return bound_; }
    /// A rough cost of one entry, besides its quantities.
    double cycles() const { return cycles_; }

private:
    struct Step {
        enum class Kind { fill, zero, copy, affine, operation, hand_over } kind;
        Index target;    ///< An array; for a fill, the source.
        Index other = 0; ///< The array to copy, a second operand, or the term to hand over.
        double factor = 1;
        double constant = 0;
        const Operation* operation = nullptr;
        Indices outputs = {}; ///< The arrays of a fill.
    };
    class Lowering;

    static void run_step(const Step& step, Values target, Values other);
    /// `array(k)` is where array k lies.
    template <typename Array>
    void run_steps(const SourceFill& fill_source, const Array& array, const TermUser& use) const;
    /// `origin` gives an interval for each output of each source.
    Interval propagate(const std::function<Interval(Index source, Index output)>& origin,
                       bool checks_range) const;
    /// For a formula of one quantity: the most that it changes when that moves by `error`, from a
    /// few points between `low` and `high`.
    double sampled_change(double low, double high, double error) const;
    Interval bound_by_pieces(const Term& term, std::span<const double> parameters,
                             const QuantityOrigin& origin) const;

    std::vector<Step> steps_;
    Index arrays_ = 0;
    Index result_ = 0;
    Bound bound_;
    double cycles_ = 0;
};

} // namespace mercer::detail

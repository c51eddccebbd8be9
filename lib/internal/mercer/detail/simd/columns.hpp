#pragma once

#include <mercer/detail/indices.hpp>

/// Loops over the columns of a table, for Shapley values. Each works on *lines*: arrays of a double
/// for each of `line_length` samples.
namespace mercer::detail::simd {

inline constexpr Index line_length = 64;

enum class PairTerm { product, squared_difference, absolute_difference };
/// out += Σⱼ term(x[j], line j of `z`)
void add_pair_terms(PairTerm term, std::span<const double> x, const double* z, double* out);

/// The sums, or the products, of `common` and a line for each column, as the columns change one at
/// a time from their lines in `before` to those in `after`. Line k of `out` is the total after
/// k + 1 changes, and the last change is left out. Nothing is subtracted, so no digits cancel.
void running_totals(const double* common, std::span<const double* const> before,
                    std::span<const double* const> after, bool is_product, double* out);

/// Adds a number to each line, and raises what is then under 0 to 0.
void lift_lines(std::span<const double> amounts, double* lines);

/// A rule for integrals from 0 to 1. Its size is a multiple of `nodes_at_once`.
struct Quadrature {
    std::vector<double> nodes, weights;
    /// It serves while Σ |pⱼ − qⱼ| / (2·max(|pⱼ|, |qⱼ|)) is at most this.
    double reach;
};
inline constexpr Index nodes_at_once = 4;

/// Lines that lie `stride` doubles apart.
struct SpacedLines {
    const double* first;
    Index stride;
};
/// Line j of `out` += (pⱼ − qⱼ)·∫₀¹ Π_{l≠j} (q_l + t·(p_l − q_l)) dt, for that many `columns`. It
/// takes the first of the `rules` that serves, or else the last.
void add_product_shares(SpacedLines p, SpacedLines q, Index columns,
                        std::span<const Quadrature> rules, double* out);

} // namespace mercer::detail::simd

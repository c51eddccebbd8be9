#include "simd/config.hpp"

#include <mercer/detail/simd/columns.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/columns.cpp"
#include <hwy/foreach_target.h>

#include "simd/blocks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mercer::detail::simd::HWY_NAMESPACE {
namespace {

using Doubles = Vector<double>;
constexpr Index width = lanes<double>;
/// So many vectors of a line are worked on together, to hide the latency of their sums.
constexpr int group = 8;

template <PairTerm Which>
HWY_INLINE void add_terms(std::span<const double> x, const double* z, double* out) {
    const Tag<double> d;
    for (Index first = 0; first < line_length; first += group * width) {
        Doubles sums[group];
        repeat<group>(
            [&](int v) MERCER_INLINE_LAMBDA { sums[v] = hn::LoadU(d, out + first + v * width); });
        for (Index j = 0; j < std::ssize(x); ++j) {
            const Doubles own = hn::Set(d, x[j]);
            repeat<group>([&](int v) MERCER_INLINE_LAMBDA {
                const Doubles other = hn::LoadU(d, z + j * line_length + first + v * width);
                const Doubles gap = hn::Sub(own, other);
                sums[v] = Which == PairTerm::product              ? hn::MulAdd(own, other, sums[v])
                          : Which == PairTerm::squared_difference ? hn::MulAdd(gap, gap, sums[v])
                                                                  : hn::Add(hn::Abs(gap), sums[v]);
            });
        }
        repeat<group>(
            [&](int v) MERCER_INLINE_LAMBDA { hn::StoreU(sums[v], d, out + first + v * width); });
    }
}

template <bool IsProduct>
HWY_INLINE void fill_totals(const double* common, std::span<const double* const> before,
                            std::span<const double* const> after, double* out) {
    const Tag<double> d;
    const auto join = [&](Doubles total, const double* more) MERCER_INLINE_LAMBDA {
        return IsProduct ? hn::Mul(total, hn::LoadU(d, more)) : hn::Add(total, hn::LoadU(d, more));
    };
    const Index steps = std::ssize(before) - 1;
    for (Index first = 0; first < line_length; first += group * width) {
        Doubles totals[group];
        repeat<group>([&](int v) MERCER_INLINE_LAMBDA {
            totals[v] = hn::LoadU(d, common + first + v * width);
        });
        for (Index k = steps - 1; k >= 0; --k) {
            const double* const unchanged = before[k + 1] + first;
            double* const line = out + k * line_length + first;
            repeat<group>([&](int v) MERCER_INLINE_LAMBDA {
                totals[v] = join(totals[v], unchanged + v * width);
                hn::StoreU(totals[v], d, line + v * width);
            });
        }
        repeat<group>([&](int v)
                          MERCER_INLINE_LAMBDA { totals[v] = hn::Set(d, IsProduct ? 1 : 0); });
        for (Index k = 0; k < steps; ++k) {
            const double* const changed = after[k] + first;
            double* const line = out + k * line_length + first;
            repeat<group>([&](int v) MERCER_INLINE_LAMBDA {
                totals[v] = join(totals[v], changed + v * width);
                hn::StoreU(join(totals[v], line + v * width), d, line + v * width);
            });
        }
    }
}

/// For one vector of samples, which starts at `first`.
HWY_INLINE const Quadrature& rule_for(SpacedLines p, SpacedLines q, Index columns, Index first,
                                      std::span<const Quadrature> rules) {
    const Tag<double> d;
    Doubles changes = hn::Zero(d);
    for (Index j = 0; rules.size() > 1 && j < columns; ++j) {
        const Doubles to = hn::LoadU(d, p.first + j * p.stride + first);
        const Doubles from = hn::LoadU(d, q.first + j * q.stride + first);
        const Doubles size = hn::Max(hn::Max(hn::Abs(to), hn::Abs(from)), hn::Set(d, 1e-300));
        changes = hn::Add(changes, hn::Div(hn::Abs(hn::Sub(to, from)), size));
    }
    const double most = hn::GetLane(hn::MaxOfLanes(d, changes)) / 2;
    return *std::find_if(rules.begin(), rules.end() - 1,
                         [=](const Quadrature& rule) { return most <= rule.reach; });
}

} // namespace

void add_pair_terms_for(PairTerm term, std::span<const double> x, const double* z, double* out) {
    if (term == PairTerm::product) {
        add_terms<PairTerm::product>(x, z, out);
    } else if (term == PairTerm::squared_difference) {
        add_terms<PairTerm::squared_difference>(x, z, out);
    } else {
        add_terms<PairTerm::absolute_difference>(x, z, out);
    }
}

void running_totals_for(const double* common, std::span<const double* const> before,
                        std::span<const double* const> after, bool is_product, double* out) {
    if (is_product) {
        fill_totals<true>(common, before, after, out);
    } else {
        fill_totals<false>(common, before, after, out);
    }
}

void lift_lines_for(std::span<const double> amounts, double* lines) {
    const Tag<double> d;
    for (const double amount : amounts) {
        for (const double* const end = lines + line_length; lines < end; lines += width) {
            hn::StoreU(hn::Max(hn::Zero(d), hn::Add(hn::LoadU(d, lines), hn::Set(d, amount))), d,
                       lines);
        }
    }
}

/// The product without column j is that of the columns before it times that of those after, so no
/// factor is divided out, and any may be 0.
void add_product_shares_for(SpacedLines p, SpacedLines q, Index columns,
                            std::span<const Quadrature> rules, double* out) {
    const Tag<double> d;
    constexpr int count = nodes_at_once;
    const Scratch room(columns * count * width, Precision::f64);
    auto* const earlier = room.values().as<double>();
    for (Index first = 0; first < line_length; first += width) {
        const Quadrature& rule = rule_for(p, q, columns, first, rules);
        for (std::size_t node = 0; node < rule.nodes.size(); node += count) {
            Doubles times[count];
            Doubles products[count];
            repeat<count>([&](int k) MERCER_INLINE_LAMBDA {
                times[k] = hn::Set(d, rule.nodes[node + k]);
                products[k] = hn::Set(d, rule.weights[node + k]);
            });
            for (Index j = 0; j < columns; ++j) {
                const Doubles from = hn::LoadU(d, q.first + j * q.stride + first);
                const Doubles change = hn::Sub(hn::LoadU(d, p.first + j * p.stride + first), from);
                repeat<count>([&](int k) MERCER_INLINE_LAMBDA {
                    hn::StoreU(products[k], d, earlier + (j * count + k) * width);
                    products[k] = hn::Mul(products[k], hn::MulAdd(times[k], change, from));
                });
            }
            repeat<count>([&](int k) MERCER_INLINE_LAMBDA { products[k] = hn::Set(d, 1); });
            for (Index j = columns - 1; j >= 0; --j) {
                const Doubles from = hn::LoadU(d, q.first + j * q.stride + first);
                const Doubles change = hn::Sub(hn::LoadU(d, p.first + j * p.stride + first), from);
                Doubles sum = hn::Zero(d);
                repeat<count>([&](int k) MERCER_INLINE_LAMBDA {
                    sum = hn::MulAdd(products[k], hn::LoadU(d, earlier + (j * count + k) * width),
                                     sum);
                    products[k] = hn::Mul(products[k], hn::MulAdd(times[k], change, from));
                });
                double* const share = out + j * line_length + first;
                hn::StoreU(hn::MulAdd(sum, change, hn::LoadU(d, share)), d, share);
            }
        }
    }
}

} // namespace mercer::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mercer::detail::simd {

HWY_EXPORT(add_pair_terms_for);
HWY_EXPORT(running_totals_for);
HWY_EXPORT(lift_lines_for);
HWY_EXPORT(add_product_shares_for);

void add_pair_terms(PairTerm term, std::span<const double> x, const double* z, double* out) {
    HWY_DYNAMIC_DISPATCH(add_pair_terms_for)(term, x, z, out);
}

void running_totals(const double* common, std::span<const double* const> before,
                    std::span<const double* const> after, bool is_product, double* out) {
    HWY_DYNAMIC_DISPATCH(running_totals_for)(common, before, after, is_product, out);
}

void lift_lines(std::span<const double> amounts, double* lines) {
    HWY_DYNAMIC_DISPATCH(lift_lines_for)(amounts, lines);
}

void add_product_shares(SpacedLines p, SpacedLines q, Index columns,
                        std::span<const Quadrature> rules, double* out) {
    HWY_DYNAMIC_DISPATCH(add_product_shares_for)(p, q, columns, rules, out);
}

} // namespace mercer::detail::simd
#endif

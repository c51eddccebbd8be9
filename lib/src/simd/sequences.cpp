#include "simd/config.hpp"

#include <mercer/detail/simd/sequences.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/sequences.cpp"
#include <array>
#include <hwy/foreach_target.h>

#include "simd/blocks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mercer::detail::simd::HWY_NAMESPACE {

/// The vectors that make up a panel's lanes. Their recurrences run side by side.
constexpr int group = sequence_lanes / lanes<double>;

/// Steps of a panel whose local kernels are computed together, and stay in the first cache.
constexpr Index step_chunk = 64;

/// (eᵗ − 1)/t for t from 0 to ½, within 6·10⁻¹⁵: the rising powers of its Chebyshev interpolant.
constexpr std::array growth_series = {
    1.000000000000005,     0.49999999999836564,    0.16666666675371059,
    0.041666664884145596,  0.008333351588505868,   0.0013887841263749822,
    0.0001987644229418369, 2.4118825467096433e-05, 3.456372234438944e-06};

/// The same up to ⅛, which the default σ gives for long series.
constexpr std::array short_growth_series = {
    1.0000000000000016,   0.49999999999881184,   0.16666666681864079,   0.041666659382408475,
    0.008333499409173606, 0.0013869491851897509, 0.00020959046286536892};

/// Each doubles the reach of a series, and its error.
constexpr int most_squarings = 4;

/// How many steps, each of which fills that many `cells`, go between two checks.
HWY_INLINE Index steps_between_checks(Index cells) { return (1 << 18) / (cells + 1) + 1; }

/// The squared distances from one step `x` to a panel's step `z`.
HWY_INLINE void squared_gaps(const double* x, const double* z, Index width, Vector<double>* sums) {
    const Tag<double> d;
    const auto gap = [&](Index c, int v) MERCER_INLINE_LAMBDA {
        return hn::Sub(hn::Set(d, x[c]), hn::LoadU(d, z + c * sequence_lanes + v * lanes<double>));
    };
    repeat<group>([&](int v) MERCER_INLINE_LAMBDA { sums[v] = hn::Mul(gap(0, v), gap(0, v)); });
    for (Index c = 1; c + 1 < width; ++c) {
        repeat<group>([&](int v) MERCER_INLINE_LAMBDA {
            sums[v] = hn::MulAdd(gap(c, v), gap(c, v), sums[v]);
        });
    }
}

/// g for one step `x` and `count` steps of a panel.
HWY_INLINE void local_gaussians(const double* x, const double* panel, Index width, Index count,
                                double* out) {
    const Tag<double> d;
    for (Index j = 0; j < count; ++j) {
        Vector<double> sums[group];
        squared_gaps(x, panel + j * width * sequence_lanes, width, sums);
        repeat<group>([&](int v) MERCER_INLINE_LAMBDA {
            hn::StoreU(sums[v], d, out + j * sequence_lanes + v * lanes<double>);
        });
    }
    simd::exp({out, (count * sequence_lanes + padding - 1) / padding * padding, Precision::f64},
              -1);
}

/// The least and greatest value of each channel in a panel.
class ChannelRanges {
public:
    explicit ChannelRanges(const SequencePairs& pairs) {
        const Tag<double> d;
        for (Index c = 0; c + 1 < pairs.width; ++c) {
            auto least = hn::Set(d, HUGE_VAL);
            auto most = hn::Neg(least);
            for (Index at = c * sequence_lanes; at < std::ssize(pairs.panel);
                 at += pairs.width * sequence_lanes) {
                for (int v = 0; v < group; ++v) {
                    const auto values = hn::LoadU(d, &pairs.panel[at + v * lanes<double>]);
                    least = hn::Min(least, values);
                    most = hn::Max(most, values);
                }
            }
            ranges_.emplace_back(hn::GetLane(hn::MinOfLanes(d, least)),
                                 hn::GetLane(hn::MaxOfLanes(d, most)));
        }
    }

    /// A bound on the squared distances from the step `x`.
    double farthest(const double* x) const {
        double bound = 0;
        for (const auto& [least, most] : ranges_) {
            const double gap = std::max(*x - least, most - *x);
            bound += gap * gap;
            ++x;
        }
        return bound;
    }

private:
    std::vector<std::pair<double, double>> ranges_;
};

/// Replaces each t by 1 + t·series(t), and then squares that some times. The odd and even powers
/// are summed apart, which halves the wait.
template <std::size_t terms>
HWY_INLINE void sum_series(const std::array<double, terms>& series, int squarings,
                           Vector<double>* t) {
    const Tag<double> d;
    repeat<group>([&](int v) MERCER_INLINE_LAMBDA {
        const auto square = hn::Mul(t[v], t[v]);
        auto odd = hn::Set(d, series[terms - 1]);
        auto even = hn::Set(d, series[terms - 2]);
        repeat<terms / 2>([&](int k) MERCER_INLINE_LAMBDA {
            const int at = static_cast<int>(terms) - 3 - 2 * k;
            odd = hn::MulAdd(odd, square, hn::Set(d, series[at]));
            even = hn::MulAdd(even, square, hn::Set(d, at > 0 ? series[at - 1] : 1.0));
        });
        t[v] = hn::MulAdd(odd, t[v], even);
    });
    for (int s = 0; s < squarings; ++s) {
        repeat<group>([&](int v) MERCER_INLINE_LAMBDA { t[v] = hn::Mul(t[v], t[v]); });
    }
}

/// The table holds the normalised kernel of each two prefixes, which lies between 0 and 1 however
/// long they are. An entry adds no more than its own size to the result, so a tiny one may be lost.
///
/// A useful σ is large beside the gaps between values. Their exponentials then need no range
/// reduction, and are computed in the recurrence, while it waits for its division.
void align_for(const SequencePairs& pairs, Index band) {
    const Tag<double> d;
    const Index width = pairs.width;
    const Index own_steps = std::ssize(pairs.own) / width;
    const Index steps = std::ssize(pairs.panel) / (width * sequence_lanes);
    const Index reach = band > 0 ? band : std::max(own_steps, steps);
    const double slope = band > 0 ? 1 / static_cast<double>(band) : 0;
    const Scratch room((step_chunk + steps) * sequence_lanes, Precision::f64);
    room.values().zero();
    auto* const gaussians = room.values().as<double>();
    double* const above = gaussians + step_chunk * sequence_lanes;
    const double* const panel = pairs.panel.data();
    const ChannelRanges ranges(pairs);

    const Index interval = steps_between_checks(std::min(steps, 2 * reach) * width);
    for (Index i = 0, next_check = interval; i < std::min(own_steps, steps + reach - 1); ++i) {
        if (i == next_check) {
            pairs.check();
            next_check += interval;
        }
        const double* const x = &pairs.own[i * width];
        const auto own_ratio = hn::Set(d, x[width - 1]);
        const Index begin = std::max<Index>(i - reach + 1, 0);
        const Index end = std::min(i + reach, steps);
        Vector<double> behind[group]; // the entry to the left, plus the scaled one above that
        repeat<group>([&](int v) MERCER_INLINE_LAMBDA {
            behind[v] =
                hn::Mul(own_ratio, begin > 0 ? hn::LoadU(d, above + (begin - 1) * sequence_lanes +
                                                                v * lanes<double>)
                                             : hn::Set(d, i == 0 ? 1.0 : 0.0));
        });
        // The local kernel is ωg/(2 − ωg) = g/(2/ω − g), for the band's weight ω. This is 2/ω.
        const auto limit_at = [&](Index j) MERCER_INLINE_LAMBDA {
            return hn::Set(d,
                           band > 0 ? 2 / (1 - slope * static_cast<double>(std::abs(i - j))) : 2);
        };
        // `weigh(v, sum)` multiplies by the local kernel. It, or else `floor`, keeps the entries
        // clear of subnormal numbers, which are slow.
        const auto advance = [&](Index j, double floor, const auto& weigh) MERCER_INLINE_LAMBDA {
            const double* const ratios = panel + ((j + 1) * width - 1) * sequence_lanes;
            repeat<group>([&](int v) MERCER_INLINE_LAMBDA {
                const Index lane = v * lanes<double>;
                double* const place = above + j * sequence_lanes + lane;
                const auto up = hn::MulAdd(own_ratio, hn::LoadU(d, place), hn::Set(d, floor));
                const auto entry = weigh(v, hn::MulAdd(hn::LoadU(d, ratios + lane), behind[v], up));
                behind[v] = hn::Add(entry, up);
                hn::StoreU(entry, d, place);
            });
        };
        // eᵗ is the series at t/2ˢ, squared s times.
        const auto run_on_series = [&](auto series, int squarings) MERCER_INLINE_LAMBDA {
            const bool is_direct = squarings == 0 && band == 0; // the series then gives 2eᵗ − 1

            for (double factor = is_direct ? 2 : 1; double& coefficient : series) {
                coefficient *= factor /= 1 << squarings;
            }
            Vector<double> divisors[group]; // one step ahead of the recurrence
            for (Index j = begin - 1; j < end; ++j) {
                if (j >= begin) {
                    advance(j, 1e-295, [&](int v, Vector<double> sum) MERCER_INLINE_LAMBDA {
                        return hn::Div(sum, divisors[v]);
                    });
                }
                const Index next = std::min(j + 1, end - 1);
                squared_gaps(x, panel + next * width * sequence_lanes, width, divisors);
                sum_series(series, squarings, divisors);
                if (!is_direct) {
                    repeat<group>([&](int v) MERCER_INLINE_LAMBDA {
                        divisors[v] = hn::MulSub(limit_at(next), divisors[v], hn::Set(d, 1.0));
                    });
                }
            }
        };
        const double farthest = ranges.farthest(x);
        if (farthest <= 0.125) {
            run_on_series(short_growth_series, 0);
            continue;
        }
        if (farthest < 0.5 * (1 << most_squarings)) {
            run_on_series(growth_series, std::max(std::ilogb(farthest) + 2, 0));
            continue;
        }
        for (Index first = begin; first < end; first += step_chunk) {
            const Index count = std::min(step_chunk, end - first);
            local_gaussians(x, panel + first * width * sequence_lanes, width, count, gaussians);
            for (Index j = first; j < first + count; ++j) {
                const auto limit = limit_at(j);
                advance(j, 0, [&](int v, Vector<double> sum) MERCER_INLINE_LAMBDA {
                    const auto g =
                        hn::LoadU(d, gaussians + (j - first) * sequence_lanes + v * lanes<double>);
                    const auto entry = hn::Mul(hn::Div(g, hn::Sub(limit, g)), sum);
                    return hn::IfThenElseZero(hn::Gt(entry, hn::Set(d, 1e-305)), entry);
                });
            }
        }
    }
    for (Index lane = 0; lane < sequence_lanes; ++lane) {
        const Index length = pairs.lengths[lane];
        pairs.out[lane] = length > 0 && std::abs(length - own_steps) < reach
                              ? above[(length - 1) * sequence_lanes + lane]
                              : 0;
    }
}

/// Lodhi's recurrence. Level l of the table weighs the common subsequences of l symbols in two
/// prefixes, each from its first symbols to the prefixes' ends.
void weigh_subsequences_for(const SequencePairs& pairs, Index length, double decay) {
    const Tag<double> d;
    const Index steps = std::ssize(pairs.panel) / sequence_lanes;
    const Index level_size = (steps + 1) * sequence_lanes;
    const Scratch room(length * level_size, Precision::f64);
    room.values().zero();
    auto* const table = room.values().as<double>();
    std::fill_n(table, level_size, 1.0);
    std::fill_n(pairs.out, sequence_lanes, 0.0);
    const auto square = hn::Set(d, decay * decay);

    const Index interval = steps_between_checks(steps * length);
    for (Index since_check = 0; const double symbol : pairs.own) {
        if (++since_check == interval) {
            pairs.check();
            since_check = 0;
        }
        for (Index level = length; level > 0; --level) { // downwards, to read the last symbol's
            const double* const shorter = table + (level - 1) * level_size;
            const auto fade = hn::Set(d, level < length ? decay : 1);
            Vector<double> sums[group];
            repeat<group>([&](int v) MERCER_INLINE_LAMBDA { sums[v] = hn::Zero(d); });
            for (Index j = 0; j < steps; ++j) {
                repeat<group>([&](int v) MERCER_INLINE_LAMBDA {
                    const Index at = j * sequence_lanes + v * lanes<double>;
                    const auto matches = hn::Eq(hn::Set(d, symbol), hn::LoadU(d, &pairs.panel[at]));
                    sums[v] = hn::MulAdd(fade, sums[v],
                                         hn::IfThenElseZero(matches, hn::LoadU(d, shorter + at)));
                    if (level < length) {
                        double* const place = table + level * level_size + at + sequence_lanes;
                        hn::StoreU(hn::MulAdd(square, sums[v], hn::Mul(fade, hn::LoadU(d, place))),
                                   d, place);
                    }
                });
            }
            if (level == length) {
                repeat<group>([&](int v) MERCER_INLINE_LAMBDA {
                    double* const place = pairs.out + v * lanes<double>;
                    hn::StoreU(hn::MulAdd(square, sums[v], hn::LoadU(d, place)), d, place);
                });
            }
        }
    }
}

} // namespace mercer::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mercer::detail::simd {

HWY_EXPORT(align_for);
HWY_EXPORT(weigh_subsequences_for);

void align(const SequencePairs& pairs, Index band) { HWY_DYNAMIC_DISPATCH(align_for)(pairs, band); }

void weigh_subsequences(const SequencePairs& pairs, Index length, double decay) {
    HWY_DYNAMIC_DISPATCH(weigh_subsequences_for)(pairs, length, decay);
}

} // namespace mercer::detail::simd
#endif

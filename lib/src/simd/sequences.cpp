#include "simd/config.hpp"

#include <mercer/detail/simd_sequences.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/sequences.cpp"
#include <hwy/foreach_target.h>

#include "simd/blocks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mercer::detail::simd::HWY_NAMESPACE {

/// The vectors that make up a panel's lanes. Their recurrences run side by side.
constexpr int group = sequence_lanes / lanes<double>;

/// Steps of a panel whose local kernels are computed together, and stay in the first cache.
constexpr Index step_chunk = 64;

/// g for one step `x` and `count` steps of a panel.
HWY_INLINE void local_gaussians(const double* x, const double* panel, Index width, Index count,
                                double* out) {
    const Tag<double> d;
    for (Index j = 0; j < count; ++j) {
        Vector<double> sums[group];
        repeat<group>([&](int v) MERCER_INLINE_LAMBDA { sums[v] = hn::Zero(d); });
        for (Index c = 0; c + 1 < width; ++c) {
            const double* const z = panel + (j * width + c) * sequence_lanes;
            repeat<group>([&](int v) MERCER_INLINE_LAMBDA {
                const auto gap = hn::Sub(hn::Set(d, x[c]), hn::LoadU(d, z + v * lanes<double>));
                sums[v] = hn::MulAdd(gap, gap, sums[v]);
            });
        }
        repeat<group>([&](int v) MERCER_INLINE_LAMBDA {
            hn::StoreU(sums[v], d, out + j * sequence_lanes + v * lanes<double>);
        });
    }
    simd::exp({out, (count * sequence_lanes + padding - 1) / padding * padding, Precision::f64},
              -1);
}

/// The table holds the normalised kernel of each two prefixes, which lies between 0 and 1 however
/// long they are. An entry adds no more than its own size to the result, so a tiny one may be lost.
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

    for (Index i = 0; i < std::min(own_steps, steps + reach - 1); ++i) {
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
        for (Index first = begin; first < end; first += step_chunk) {
            const Index count = std::min(step_chunk, end - first);
            local_gaussians(x, &pairs.panel[first * width * sequence_lanes], width, count,
                            gaussians);
            for (Index j = first; j < first + count; ++j) {
                // ωg/(2 − ωg) = g/(2/ω − g), for the band's weight ω.
                const auto limit = hn::Set(
                    d, band > 0 ? 2 / (1 - slope * static_cast<double>(std::abs(i - j))) : 2);
                const double* const ratios = &pairs.panel[((j + 1) * width - 1) * sequence_lanes];
                repeat<group>([&](int v) MERCER_INLINE_LAMBDA {
                    const Index lane = v * lanes<double>;
                    const auto g = hn::LoadU(d, gaussians + (j - first) * sequence_lanes + lane);
                    double* const place = above + j * sequence_lanes + lane;
                    const auto up = hn::Mul(own_ratio, hn::LoadU(d, place));
                    const auto entry =
                        hn::Mul(hn::Div(g, hn::Sub(limit, g)),
                                hn::MulAdd(hn::LoadU(d, ratios + lane), behind[v], up));
                    behind[v] = hn::Add(entry, up);
                    // Subnormal numbers are slow.
                    hn::StoreU(hn::IfThenElseZero(hn::Gt(entry, hn::Set(d, 1e-305)), entry), d,
                               place);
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

    for (const double symbol : pairs.own) {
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

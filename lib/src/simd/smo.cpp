#include "simd/config.hpp"

#include <mercer/detail/simd/smo.hpp>

#include <bit>
#include <cmath>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/smo.cpp"
#include <hwy/foreach_target.h>

#include "simd/blocks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mercer::detail::simd::HWY_NAMESPACE {

template <typename T> constexpr T infinity = std::numeric_limits<T>::infinity();

template <typename D> HWY_INLINE auto masked_score(D d, const double* scores, const float* mask) {
    return hn::Add(hn::LoadU(d, scores), hn::PromoteTo(d, hn::LoadU(hn::Rebind<float, D>(), mask)));
}

std::pair<double, double> score_extremes_for(const ScoreRange& range) {
    const Tag<double> d;
    auto high = hn::Set(d, -infinity<double>);
    auto low = hn::Set(d, infinity<double>);
    Index i = 0;
    for (; i + lanes<double> <= range.size; i += lanes<double>) {
        high = hn::Max(high, masked_score(d, range.scores + i, range.rise_mask + i));
        low = hn::Min(low, masked_score(d, range.scores + i, range.fall_mask + i));
    }
    double highest = hn::GetLane(hn::MaxOfLanes(d, high));
    double lowest = hn::GetLane(hn::MinOfLanes(d, low));
    for (; i < range.size; ++i) {
        highest = std::max(highest, range.scores[i] + range.rise_mask[i]);
        lowest = std::min(lowest, range.scores[i] + range.fall_mask[i]);
    }
    return {highest, lowest};
}

Index measure_violations_for(const ScoreRange& given, double highest, double lowest, double scale,
                             float* rising, float* falling) {
    const ScoreRange range = given; // a copy that the stores cannot alias
    std::size_t count = 0;
    for_vectors<double>(range.size, [&](auto d, Index i) MERCER_INLINE_LAMBDA {
        const hn::Rebind<float, decltype(d)> narrow;
        const auto up =
            hn::Sub(masked_score(d, range.scores + i, range.rise_mask + i), hn::Set(d, lowest));
        const auto down =
            hn::Sub(hn::Set(d, highest), masked_score(d, range.scores + i, range.fall_mask + i));
        count += hn::CountTrue(d, hn::Ge(hn::Max(up, down), hn::Zero(d)));
        hn::StoreU(hn::DemoteTo(narrow, hn::Mul(up, hn::Set(d, scale))), narrow, rising + i);
        hn::StoreU(hn::DemoteTo(narrow, hn::Mul(down, hn::Set(d, scale))), narrow, falling + i);
    });
    return static_cast<Index>(count);
}

HWY_INLINE Index count_above(std::span<const float> keys, float threshold) {
    std::size_t count = 0;
    for_vectors<float>(std::ssize(keys), [&](auto d, Index i) MERCER_INLINE_LAMBDA {
        count += hn::CountTrue(d, hn::Gt(hn::LoadU(d, &keys[i]), hn::Set(d, threshold)));
    });
    return static_cast<Index>(count);
}

/// The least and the greatest of the keys above `floor`, which are at least one.
HWY_INLINE std::pair<float, float> range_above(std::span<const float> keys, float floor) {
    const Tag<float> d;
    auto low = hn::Set(d, infinity<float>);
    auto high = hn::Set(d, floor);
    Index i = 0;
    for (; i + lanes<float> <= std::ssize(keys); i += lanes<float>) {
        const auto v = hn::LoadU(d, &keys[i]);
        low = hn::Min(low,
                      hn::IfThenElse(hn::Gt(v, hn::Set(d, floor)), v, hn::Set(d, infinity<float>)));
        high = hn::Max(high, v);
    }
    std::pair result(hn::GetLane(hn::MinOfLanes(d, low)), hn::GetLane(hn::MaxOfLanes(d, high)));
    for (const float key : keys.subspan(i)) {
        result = {key > floor ? std::min(result.first, key) : result.first,
                  std::max(result.second, key)};
    }
    return result;
}

/// Bisects for a threshold, since counting has no branch to mispredict, as a partial sort has.
void select_highest_for(std::span<const float> keys, float floor, Index count, Index first,
                        Indices& chosen) {
    // All keys above `high` are taken, and `spare` more from those above `low`: ties, mostly.
    float low = floor;
    float high = floor;
    Index spare = 0;
    if (count_above(keys, floor) > count) {
        std::tie(low, high) = range_above(keys, floor);
        low = std::nextafter(low, floor);
        spare = count;
        while (8 * spare > count) {
            const float middle = low / 2 + high / 2;
            if (!(middle > low && middle < high)) {
                break;
            }
            const Index above = count_above(keys, middle);
            (above > count ? low : high) = middle;
            spare = above > count ? spare : count - above;
        }
        if (8 * spare <= count) {
            low = high;
        }
    }
    for_vectors<float>(std::ssize(keys), [&](auto d, Index i) MERCER_INLINE_LAMBDA {
        std::uint64_t bits = 0;
        hn::StoreMaskBits(d, hn::Gt(hn::LoadU(d, &keys[i]), hn::Set(d, low)),
                          reinterpret_cast<std::uint8_t*>(&bits));
        for (; bits != 0; bits &= bits - 1) {
            const Index position = i + std::countr_zero(bits);
            if (keys[position] > high || spare-- > 0) {
                chosen.push_back(first + position);
            }
        }
    });
}

/// The running maximum of a stream of vectors, and the first position that holds it.
template <typename T> struct ArgMax {
    Vector<T> best;
    Vector<T> where;
    Vector<T> here;

    static HWY_INLINE ArgMax start() {
        const Tag<T> d;
        return {hn::Set(d, -infinity<T>), hn::Zero(d), hn::Iota(d, 0)};
    }
    HWY_INLINE void see(Vector<T> values) {
        where = hn::IfThenElse(hn::Gt(values, best), here, where);
        best = hn::Max(values, best);
        here = hn::Add(here, hn::Set(Tag<T>(), T(lanes<T>)));
    }
    HWY_INLINE T value() const { return hn::GetLane(hn::MaxOfLanes(Tag<T>(), best)); }
    HWY_INLINE Index position() const {
        const Tag<T> d;
        const auto beaten = hn::Lt(best, hn::MaxOfLanes(d, best));
        const auto candidates = hn::IfThenElse(beaten, hn::Set(d, infinity<T>), where);
        return static_cast<Index>(hn::GetLane(hn::MinOfLanes(d, candidates)));
    }
};

SmoExtremes smo_update_for(const SmoRange& range, Values risen, Values fallen, double step) {
    return range.scores.visit([&]<typename T>(T* scores) HWY_ATTR {
        const Tag<T> d;
        const T* const rise_mask = range.rise_mask.as<T>();
        const T* const fall_mask = range.fall_mask.as<T>();
        const T* const up = risen.as<T>();
        const T* const down = fallen.as<T>();
        const Index size = range.scores.size;
        const auto amount = hn::Set(d, static_cast<T>(step));
        auto highest = ArgMax<T>::start();
        auto lowest = hn::Set(d, infinity<T>);
        HWY_UNROLL(2)
        for (Index i = 0; i < size; i += lanes<T>) {
            const auto change = hn::Sub(hn::LoadU(d, up + i), hn::LoadU(d, down + i));
            const auto score = hn::NegMulAdd(amount, change, hn::LoadU(d, scores + i));
            hn::StoreU(score, d, scores + i);
            highest.see(hn::Add(score, hn::LoadU(d, rise_mask + i)));
            lowest = hn::Min(lowest, hn::Add(score, hn::LoadU(d, fall_mask + i)));
        }
        return SmoExtremes{highest.position(), highest.value(),
                           hn::GetLane(hn::MinOfLanes(d, lowest))};
    });
}

Index smo_partner_for(const SmoRange& range, const SmoExtremes& extremes, Values row,
                      double least_curvature) {
    return range.scores.visit([&]<typename T>(const T* scores) HWY_ATTR {
        const Tag<T> d;
        const T* const fall_mask = range.fall_mask.as<T>();
        const T* const diagonal = range.diagonal.as<T>();
        const T* const entries = row.as<T>();
        const Index size = range.scores.size;
        const auto highest = hn::Set(d, static_cast<T>(extremes.highest));
        // Both curvatures are halved, which does not move the best.
        const auto half = hn::Set(d, T(0.5));
        const auto own = hn::Set(d, diagonal[extremes.riser] / 2);
        const auto least = hn::Set(d, static_cast<T>(least_curvature / 2));
        auto gain = ArgMax<T>::start();
        HWY_UNROLL(2)
        for (Index i = 0; i < size; i += lanes<T>) {
            const auto slope =
                hn::Sub(highest, hn::Add(hn::LoadU(d, scores + i), hn::LoadU(d, fall_mask + i)));
            const auto curvature = hn::Sub(hn::MulAdd(half, hn::LoadU(d, diagonal + i), own),
                                           hn::LoadU(d, entries + i));
            gain.see(hn::Div(hn::Mul(slope, hn::Abs(slope)), hn::Max(curvature, least)));
        }
        return gain.position();
    });
}

} // namespace mercer::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mercer::detail::simd {

HWY_EXPORT(smo_update_for);
HWY_EXPORT(smo_partner_for);
HWY_EXPORT(score_extremes_for);
HWY_EXPORT(measure_violations_for);
HWY_EXPORT(select_highest_for);

std::pair<double, double> score_extremes(const ScoreRange& range) {
    return HWY_DYNAMIC_DISPATCH(score_extremes_for)(range);
}
Index measure_violations(const ScoreRange& range, double highest, double lowest, double scale,
                         float* rising, float* falling) {
    return HWY_DYNAMIC_DISPATCH(measure_violations_for)(range, highest, lowest, scale, rising,
                                                        falling);
}
void select_highest(std::span<const float> keys, float floor, Index count, Index first,
                    Indices& chosen) {
    HWY_DYNAMIC_DISPATCH(select_highest_for)(keys, floor, count, first, chosen);
}

SmoExtremes smo_update(const SmoRange& range, Values risen, Values fallen, double step) {
    return HWY_DYNAMIC_DISPATCH(smo_update_for)(range, risen, fallen, step);
}
Index smo_partner(const SmoRange& range, const SmoExtremes& extremes, Values row,
                  double least_curvature) {
    return HWY_DYNAMIC_DISPATCH(smo_partner_for)(range, extremes, row, least_curvature);
}

} // namespace mercer::detail::simd
#endif

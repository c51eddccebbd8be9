#include "simd/config.hpp"

#include <mercer/detail/simd/simd.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/runs.cpp"
#include <hwy/foreach_target.h>

#include "simd/blocks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mercer::detail::simd::HWY_NAMESPACE {

void matching_runs_for(Values string, Values others, Index longest, Values out) {
    out.visit([&]<typename T>(T* sums_out) HWY_ATTR {
        const Tag<T> d;
        constexpr int group = std::min<Index>(4, padding / lanes<T>);
        const auto cap = hn::Set(d, static_cast<T>(longest));
        const auto span = hn::Set(d, static_cast<T>(2 * longest + 1));
        for (Index first = 0; first < out.size; first += group * lanes<T>) {
            Vector<T> runs[group];
            Vector<T> sums[group];
            for (int g = 0; g < group; ++g) {
                runs[g] = sums[g] = hn::Zero(d);
            }
            for (Index position = 0; position < string.size; ++position) {
                const auto symbol = hn::Set(d, string.as<T>()[position]);
                const T* const row = others.as<T>() + position * out.size + first;
                for (int g = 0; g < group; ++g) {
                    runs[g] = hn::IfThenElseZero(hn::Eq(symbol, hn::LoadU(d, row + g * lanes<T>)),
                                                 hn::Min(hn::Add(runs[g], hn::Set(d, T(1))), cap));
                    sums[g] = hn::MulAdd(runs[g], hn::Sub(span, runs[g]), sums[g]);
                }
            }
            for (int g = 0; g < group; ++g) {
                hn::StoreU(sums[g], d, sums_out + first + g * lanes<T>);
            }
        }
    });
}

} // namespace mercer::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mercer::detail::simd {

HWY_EXPORT(matching_runs_for);

void matching_runs(Values string, Values others, Index longest, Values out) {
    HWY_DYNAMIC_DISPATCH(matching_runs_for)(string, others, longest, out);
}

} // namespace mercer::detail::simd
#endif

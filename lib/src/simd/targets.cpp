#include "simd/config.hpp"

#include "simd/whole_pairs.hpp"

#include <mercer/detail/require.hpp>
#include <mercer/detail/simd/simd.hpp>

#include <fmt/ranges.h>
#include <hwy/targets.h>

#include <strings.h>

namespace mercer::detail::simd {

namespace {

const std::vector<std::int64_t>& usable() {
    static const std::vector<std::int64_t> all = hwy::SupportedAndGeneratedTargets();
    return all;
}

/// Kept, because asking a virtual processor takes as long as a small fit.
std::int64_t& chosen() {
    static std::int64_t bit = usable().front();
    return bit;
}

bool is_vnni_allowed = true;

} // namespace

void allow_vnni(bool is_allowed) { is_vnni_allowed = is_allowed; }

bool uses_vnni() {
#if HWY_ARCH_X86
    return is_vnni_allowed && chosen() == HWY_AVX3 && __builtin_cpu_supports("avx512vnni");
#else
    return false;
#endif
}

std::vector<std::string> targets() {
    std::vector<std::string> names;
    for (const std::int64_t bit : usable()) {
        names.emplace_back(hwy::TargetName(bit));
    }
    return names;
}

std::string target() { return hwy::TargetName(chosen()); }

void use_target(std::string_view name) {
    for (const std::int64_t bit : usable()) {
        if (strcasecmp(hwy::TargetName(bit), std::string(name).c_str()) == 0) {
            hwy::SetSupportedTargetsForTest(bit);
            chosen() = bit;
            return;
        }
    }
    fail<OptionError>("the instruction set is '{}', but must be one of {}", name,
                      fmt::join(targets(), ", "));
}

} // namespace mercer::detail::simd

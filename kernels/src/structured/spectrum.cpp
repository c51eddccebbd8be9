#include "structured/term_counts.hpp"
#include "types.hpp"

#include <mercer/kernels/strings.hpp>

namespace mercer {

namespace detail {

namespace {

Term build_spectrum(KernelNode& k, const Builder& x) {
    const auto length = static_cast<std::size_t>(k.whole("length"));
    return shared_terms(x, format_call(k), [=](const std::u32string& text, const TermUser& use) {
        std::u32string substring;
        for (std::size_t start = 0; start + length <= text.size(); ++start) {
            use(substring.assign(text, start, length));
        }
    });
}

} // namespace

const KernelType& types::spectrum() {
    static const KernelType type{
        .name = "spectrum",
        .formula = "on strings: the pairs of equal substrings of that length",
        .parameters = {{"length", Rule::counting, double{SpectrumOptions().length}}},
        .domain = Domain::strings,
        .build = build_spectrum,
    };
    return type;
}

} // namespace detail

Kernel spectrum(const SpectrumOptions& options) {
    return make_kernel(detail::types::spectrum(), {static_cast<double>(options.length)});
}

} // namespace mercer

#include "structured/symbols.hpp"
#include "types.hpp"

#include <mercer/detail/samples/vectors.hpp>
#include <mercer/kernels/strings.hpp>

#include <map>
#include <unordered_map>

namespace mercer {

namespace detail {

namespace {

using Vocabulary = std::unordered_map<std::u32string, Index>;

template <typename Use>
void for_each_substring(const std::u32string& text, std::size_t length, const Use& use) {
    std::u32string substring;
    for (std::size_t start = 0; start + length <= text.size(); ++start) {
        use(substring.assign(text, start, length));
    }
}

/// Each string as the sparse vector of its substrings' counts. Substrings that the reference
/// samples lack get columns past theirs, since they still count in a string's own value.
Samples count(const Samples& samples, std::size_t length, const Vocabulary& known, const Run& run) {
    SparseBuilder result(std::ssize(known));
    for (Index i = 0; i < samples.size(); ++i) {
        run.check();
        Vocabulary unknown;
        std::map<Index, double> counts;
        for_each_substring(symbols_of(samples, i), length, [&](const std::u32string& substring) {
            const auto found = known.find(substring);
            ++counts[found != known.end()
                         ? found->second
                         : unknown.try_emplace(substring, known.size() + unknown.size())
                               .first->second];
        });
        for (const auto& [column, times] : counts) {
            result.add(column, times);
        }
        result.end_row();
    }
    return result.finish();
}

Term build_spectrum(KernelNode& k, const Builder& x) {
    const auto length = static_cast<std::size_t>(k.whole("length"));
    const auto known = std::make_shared<Vocabulary>();
    for (Index i = 0; i < x.samples().size(); ++i) {
        x.run().check();
        for_each_substring(
            symbols_of(x.samples(), i), length,
            [&](const std::u32string& substring) { known->try_emplace(substring, known->size()); });
    }
    return x
        .mapped(format_call(k),
                [=](const Samples& s, const Run& run) { return count(s, length, *known, run); })
        .dot();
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

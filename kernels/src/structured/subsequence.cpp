#include "structured/sequence_source.hpp"
#include "structured/symbols.hpp"
#include "types.hpp"

#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/storage.hpp>
#include <mercer/kernels/strings.hpp>

namespace mercer {
namespace detail {
namespace {

/// The table has a level for each symbol of a subsequence.
constexpr Index longest_subsequence = 100;

void require_comparable(const Samples& samples) {
    for (Index i = 0; i < samples.size(); ++i) {
        if (const Index size = std::ssize(symbols_of(samples, i)); size > longest_compared) {
            fail("string {} (numbered from 0) has {} symbols, but subsequence takes at most {}", i,
                 size, longest_compared);
        }
    }
}

std::string_view text_at(const Samples& samples, Index i) {
    return storage_if<StringRows>(samples)->texts[impl(samples).place(i)];
}

Term build_subsequence(KernelNode& k, const Builder& x) {
    const Index length = k.whole("length");
    const SequenceMethod method{
        .width = 1,
        .cell_cycles = 0.5 * static_cast<double>(length),
        .table_numbers = length,
        .compare = [length, decay = k.number("decay")](const simd::SequencePairs& pairs) {
            simd::weigh_subsequences(pairs, length, decay);
        }};
    const auto read = [method](const Samples& samples, Index i, const Run&) {
        StepSequence result{};
        for (const char32_t symbol : symbols_of(samples, i)) {
            result.steps.push_back(symbol + 1);
        }
        result.self = compare_with_itself(method, result.steps);
        return result;
    };
    const Builder symbols = as_sequences(k, x, "decay", {require_comparable, text_at, read});
    return symbols.quantity("subsequences", make_sequence_source(symbols.samples(), method));
}

} // namespace

const KernelType& types::subsequence() {
    static const KernelType type{
        .name = "subsequence",
        .formula = "on strings: common subsequences of that length, each weighted by decay^(span "
                   "in x + span in z)",
        .parameters = {{"length", Rule::counting, double{SubsequenceKernelOptions().length}},
                       {"decay", Rule::positive, SubsequenceKernelOptions().decay, Unit::pure, 1}},
        .domain = Domain::strings,
        .build = build_subsequence,
        .check =
            [](const KernelNode& k) {
                if (k.number("decay") > 1 || k.whole("length") > longest_subsequence) {
                    fail<OptionError>("subsequence: length is {} and decay is {}, but they must be "
                                      "at most {} and 1",
                                      k.whole("length"), k.number("decay"), longest_subsequence);
                }
            },
    };
    return type;
}

} // namespace detail

Kernel subsequence(const SubsequenceKernelOptions& options) {
    return make_kernel(detail::types::subsequence(),
                       {static_cast<double>(options.length), options.decay});
}

} // namespace mercer

#include "structured/symbols.hpp"
#include "types.hpp"

#include <mercer/detail/samples/vectors.hpp>
#include <mercer/kernels/strings.hpp>

#include <cmath>

namespace mercer {

namespace detail {

namespace {

/// A match at the end of a run of r adds β₁ + … + βᵣ = r(2d + 1 − r)/(d(d + 1)), so one pass over
/// the positions serves every length. This gives the sum of the numerators.
class MatchingRuns final : public Source {
public:
    MatchingRuns(const Vectors& reference, Index degree) : degree_(degree) {
        for (Index i = 0; i < reference.size(); ++i) {
            longest_ = std::max(longest_, reference[i].size());
        }
    }

    TileTraits traits() const override {
        return {48, 64, 0.6 * static_cast<double>(longest_), longest_ + 2};
    }

    Bound bound(Index /*output*/) const override {
        const double magnitude = own_sum(longest_);
        return {magnitude, magnitude < 0x1p24 ? 0 : Bound().error}; // whole numbers are exact
    }

    std::unique_ptr<Pack> pack(const Input& input, IndexSpan which, Side side,
                               Precision precision) const override {
        auto result = std::make_unique<Strings>();
        const std::vector<Row> rows = gather(Vectors(input.samples), which);
        for (const Row& row : rows) {
            result->lengths.push_back(row.size());
            result->length = std::max(result->length, row.size());
        }
        const Index count = side == Side::rows ? std::ssize(rows) : tile_stride(std::ssize(rows));
        result->count = count;
        result->symbols = Buffer(count * result->length, precision);
        result->symbols.values().zero(); // no symbol is 0
        for (Index i = 0; i < std::ssize(rows); ++i) {
            rows[i].for_each([&](Index position, double symbol) {
                result->symbols.values().set(side == Side::rows ? i * result->length + position
                                                                : position * count + i,
                                             symbol);
            });
        }
        return result;
    }

    void fill(const Pack& rows, const Pack& columns, std::span<const Values> out) const override {
        const auto& left = static_cast<const Strings&>(rows);
        const auto& right = static_cast<const Strings&>(columns);
        for (Index r = 0; r < left.count; ++r) {
            simd::matching_runs(left.symbols.values().slice(
                                    r * left.length, std::min(left.lengths[r], right.length)),
                                right.symbols.values(), degree_,
                                out[0].slice(r * right.count, right.count));
        }
    }

    double self(const Samples& samples, Index i, Index /*output*/) const override {
        return own_sum(Vectors(samples)[i].size());
    }

private:
    struct Strings : Pack {
        Indices lengths;
        Index length = 0;
        Index count = 0;
        Buffer symbols;
    };

    double own_sum(Index length) const {
        double sum = 0;
        for (Index position = 1; position <= length; ++position) {
            const Index run = std::min(position, degree_);
            sum += static_cast<double>(run * (2 * degree_ + 1 - run));
        }
        return sum;
    }

    Index degree_;
    Index longest_ = 0;
};

/// Each string as a vector of its code points plus one.
Samples to_numbers(const Samples& samples, const Run& run) {
    SparseBuilder result(0);
    for (Index i = 0; i < samples.size(); ++i) {
        run.check();
        for (Index position = 0; const char32_t symbol : symbols_of(samples, i)) {
            result.add(position++, symbol + 1);
        }
        result.end_row();
    }
    return result.finish();
}

} // namespace

const KernelType& types::weighted_degree() {
    static const KernelType type{
        .name = "weighted_degree",
        .formula =
            "on strings: equal substrings at equal positions, of lengths up to degree, weighted",
        .parameters = {{"degree", Rule::counting, double{WeightedDegreeOptions().degree}}},
        .domain = Domain::strings,
        .build =
            [](KernelNode& k, const Builder& x) {
                const Builder numbers = x.mapped("code points", to_numbers);
                const auto runs =
                    std::make_shared<MatchingRuns>(Vectors(numbers.samples()), k.whole("degree"));
                const double d = k.number("degree");
                return numbers.quantity(format_call(k), runs) / (d * (d + 1));
            },
    };
    return type;
}

} // namespace detail

Kernel weighted_degree(const WeightedDegreeOptions& options) {
    return make_kernel(detail::types::weighted_degree(), {static_cast<double>(options.degree)});
}

} // namespace mercer

// Sums and products over the features, a tile at a time: each feature takes one run of a Formula.

#include "kernel/feature_fold.hpp"

#include "kernel/dense_layout.hpp"

#include <mercer/detail/require.hpp>

#include <array>
#include <numeric>

namespace mercer::detail {
namespace {

/// A Formula's few arrays of this size stay in the first cache.
constexpr Index bytes_at_once = 6144;

Term slope_in(const FeatureFold& fold, Index variable) {
    const Term slope = differentiate(fold.term, Term::quantity(variable));
    return fold.is_product ? slope / fold.term : slope;
}

/// Of the entries, as floats. It includes 0, which sparse samples and padding hold.
Bound bound_of_entries(const Vectors& x, const Run& run) {
    const auto largest = [&](double sign) {
        return largest_over_rows(x, run, [=](const Row& row) {
            double most = 0;
            row.for_each([&](Index, double value) { most = std::max(most, sign * value); });
            return most;
        });
    };
    const double below = largest(-1);
    const double size = std::max(largest(1), below);
    return {size, float_rounding * size, below > 0};
}

class FoldSource final : public Source {
public:
    FoldSource(const FeatureFold& fold, const Vectors& reference, const Run& run)
        : each_(fold.term, bound_of_entries(reference, run)), is_product_(fold.is_product),
          width_(reference.width()), at_zeros_(each_.on_diagonal(std::array{0.0})[0]),
          most_stored_(static_cast<Index>(largest_over_rows(
              reference, run, [](const Row& row) { return static_cast<double>(row.size()); }))) {}

    TileTraits traits() const override {
        const Index used = std::min(width_, most_stored_ * TileTraits().columns);
        return dense_traits(used, static_cast<double>(used) * (0.75 + each_.formula().cycles()));
    }

    Bound bound(Index /*output*/) const override {
        const Bound each = each_.formula().bound();
        const double size = each.magnitude;
        const double error = each.error;
        const auto count = static_cast<double>(width_);
        if (!is_product_) {
            return {count * size, count * (error + (std::sqrt(count) + 1) * float_rounding * size),
                    each.has_signs};
        }
        return {std::pow(size, count),
                count * (error + float_rounding * size) * std::pow(size + error, count - 1),
                each.has_signs};
    }

    Samples prepare(const Samples& samples) const override {
        const Vectors x(samples);
        const bool zeros_count = at_zeros_ != (is_product_ ? 1 : 0);
        for (Index i = 0; zeros_count && x.width() > width_ && i < x.size(); ++i) {
            if (const Row row = x[i]; row.size() > 0 && row.column(row.size() - 1) >= width_) {
                fail("row {} (numbered from 0) has more than the {} features of the training "
                     "samples, but in this formula even a feature of zeros counts",
                     i, width_);
            }
        }
        return samples;
    }

    std::unique_ptr<Pack> pack(const Input& input, IndexSpan which, Side /*side*/,
                               Precision precision) const override {
        const std::vector<Row> rows = gather(Vectors(input.samples), which);
        auto result = std::make_unique<ByFeature>();
        result->size = std::ssize(which);
        Indices& features = result->features;
        if (input.samples.kind() == Samples::Kind::dense) {
            features = sequence(input.samples.features());
        } else {
            for (const Row& row : rows) {
                row.for_each([&](Index j, double) { features.push_back(j); });
            }
            std::ranges::sort(features);
            features.erase(std::unique(features.begin(), features.end()), features.end());
        }
        const Index stride = tile_stride(result->size);
        result->lines = Buffer((std::ssize(features) + 1) * stride, precision);
        result->lines.values().zero();
        for (Index i = 0; i < result->size; ++i) {
            rows[i].for_each([&](Index j, double value) {
                result->lines.values().set(result->place_of(j) * stride + i, value);
            });
        }
        return result;
    }

    void fill(const Pack& rows, const Pack& columns, std::span<const Values> out) const override {
        const auto& z = static_cast<const ByFeature&>(rows);
        const auto& x = static_cast<const ByFeature&>(columns);
        Indices features;
        std::ranges::set_union(x.features, z.features, std::back_inserter(features));
        const Index stride = tile_stride(x.size);
        const Precision precision = out[0].precision;
        const Index step = std::max<Index>(bytes_at_once / bytes_of(precision) / stride, 1);
        const Scratch room(step * stride, precision);
        out[0].zero();
        simd::affine(out[0], 1,
                     of_zeros(std::ranges::lower_bound(features, width_) - features.begin()));
        for (Index top = 0; top < z.size; top += step) {
            const Index height = std::min(step, z.size - top);
            const Values totals = out[0].slice(top * stride, height * stride);
            const Values terms = room.values().slice(0, totals.size);
            for (const Index j : features) {
                each_.across(x.line(j), z.line(j).slice(top, height), terms);
                (is_product_ ? simd::multiply : simd::add)(totals, terms);
            }
        }
    }

    double self(const Samples& samples, Index i, Index /*output*/) const override {
        const Row row = Vectors(samples)[i];
        Index stored = 0;
        row.for_each([&](Index j, double) { stored += j < width_ ? 1 : 0; });
        const std::vector<double> terms = each_.on_diagonal(row.values);
        return is_product_ ? std::accumulate(terms.begin(), terms.end(), of_zeros(stored),
                                             std::multiplies())
                           : std::accumulate(terms.begin(), terms.end(), of_zeros(stored));
    }

private:
    /// A padded line of values for each feature that some sample stores, and then one of zeros.
    struct ByFeature : Pack {
        Index place_of(Index feature) const {
            if (feature < std::ssize(features) && features[feature] == feature) {
                return feature;
            }
            const auto found = std::ranges::lower_bound(features, feature);
            const bool is_stored = found != features.end() && *found == feature;
            return is_stored ? found - features.begin() : std::ssize(features);
        }
        Values line(Index feature) const {
            return lines.values().slice(place_of(feature) * tile_stride(size), tile_stride(size));
        }

        Index size = 0;
        Indices features;
        Buffer lines;
    };

    /// The fold over the features that are 0 in both samples, if that many others are `stored`.
    double of_zeros(Index stored) const {
        const auto count = static_cast<double>(width_ - stored);
        return is_product_ ? std::pow(at_zeros_, count) : count > 0 ? count * at_zeros_ : 0;
    }

    FeatureFormula each_;
    bool is_product_;
    Index width_;
    double at_zeros_;
    Index most_stored_;
};

Term pairing_term(Pairing pairing, bool is_distance, const Term& x, const Term& z) {
    if (pairing == Pairing::minimum) {
        return is_distance ? Term(operations::abs, {x - z}) : Term(operations::min, {x, z});
    }
    const Term product = is_distance ? math::power(x - z, 2) : x * z;
    return pairing == Pairing::product
               ? product
               : (is_distance ? 1.0 : 2.0) * product * math::reciprocal(x + z);
}

} // namespace

std::optional<FeatureFold> QuantityMeaning::as_fold() const {
    const Term x = Term::quantity(side == Side::rows ? FeatureFold::z : FeatureFold::x);
    const Term z = Term::quantity(side == Side::columns ? FeatureFold::x : FeatureFold::z);
    if (fold) {
        const auto feature = [&](Index slot) { return slot == FeatureFold::x ? x : z; };
        return FeatureFold{substitute(fold->term, feature), fold->is_product};
    }
    return pairing ? std::optional(FeatureFold{pairing_term(*pairing, is_distance, x, z)})
                   : std::nullopt;
}

FeatureFormula::FeatureFormula(const Term& term, const Bound& entries)
    : formula_(term, {},
               std::array{QuantityOrigin{FeatureFold::x, 0, 1, entries},
                          QuantityOrigin{FeatureFold::z, 0, 1, entries}}) {}

void FeatureFormula::across(Values x, Values z, Values out) const {
    const auto spread_out = [&](Index variable, std::span<const Values> outputs) {
        simd::broadcast(variable == FeatureFold::x ? x : z, variable == FeatureFold::x, x.size,
                        outputs[0]);
    };
    formula_.run(std::cref(spread_out), out);
}

std::vector<double> FeatureFormula::on_diagonal(std::span<const double> values) const {
    std::vector<double> result(tile_stride(std::ssize(values) + 1));
    const auto copy = [&](Index /*variable*/, std::span<const Values> outputs) {
        outputs[0].zero();
        std::ranges::copy(values, outputs[0].as<double>());
    };
    formula_.run(std::cref(copy), Values(result));
    result.resize(values.size());
    return result;
}

Term slope_in_row(const FeatureFold& fold) { return slope_in(fold, FeatureFold::z); }

Term slope_on_diagonal(const FeatureFold& fold) {
    return slope_in(fold, FeatureFold::x) + slope_in(fold, FeatureFold::z);
}

std::shared_ptr<const Source> make_fold_source(const FeatureFold& fold, const Samples& reference,
                                               const Run& run) {
    return std::make_shared<const FoldSource>(fold, Vectors(reference), run);
}

} // namespace mercer::detail

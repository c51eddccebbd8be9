#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/gradient/pair_weights.hpp>
#include <mercer/detail/gram/gram_node.hpp>
#include <mercer/detail/require.hpp>

namespace mercer {
namespace detail {
namespace {

/// Multiplies each entry of a tile by the scales of its row and its column.
void scale_tile(Values tile, std::span<const double> rows, std::span<const double> columns) {
    tile.visit([&]<typename T>(T* line) {
        const std::vector<T> of_columns(columns.begin(), columns.end());
        for (const double row : rows) {
            std::transform(of_columns.begin(), of_columns.end(), line, line,
                           [of_row = static_cast<T>(row)](T of_column, T entry) {
                               return entry * (of_row * of_column);
                           });
            line += tile_stride(std::ssize(columns));
        }
    });
}

/// dᵢ·Kᵢⱼ·dⱼ
class ScaledGram final : public GramWrapper {
public:
    ScaledGram(const Gram& inner, arma::vec scales)
        : GramWrapper(inner), scales_(std::move(scales)),
          largest_square_(std::pow(arma::abs(scales_).max(), 2)) {}

    std::optional<Samples> samples() const override { return {}; }
    std::optional<Selection> select(IndexSpan /*which*/) const override { return {}; }

    std::vector<double> diagonal(IndexSpan which) const override {
        return to_vector(arma::vec(inner().diagonal(which)) %
                         arma::square(arma::vec(gather(scales_, which))));
    }

    Expansion expand(Combination combination) const override {
        Coefficients& a = combination.coefficients;
        for (std::size_t k = 0; k < a.values.size(); ++k) {
            a.values[k] *= scales_[combination.basis[a.rows[k]]];
        }
        return inner().expand(std::move(combination));
    }

    Bound bound() const override {
        const Bound given = inner().bound();
        const double magnitude = largest_square_ * given.magnitude;
        // Far from 1, the scales would take entries out of float's range.
        if (!(largest_square_ > 1e-12 && largest_square_ < 1e12 && magnitude < 1e24)) {
            return {};
        }
        return {magnitude, largest_square_ * given.error + 4 * float_rounding * magnitude,
                given.has_signs || scales_.min() < 0};
    }

    std::unique_ptr<Pack> pack(IndexSpan which, Side side, Precision precision) const override {
        auto result = std::make_unique<Scaled>();
        result->inner = inner().pack(which, side, precision);
        result->scales = gather(scales_, which);
        result->are_ones = std::ranges::count(result->scales, 1.0) == std::ssize(which);
        return result;
    }

    void fill(const Pack& rows, const Pack& columns, Values out) const override {
        const auto& left = static_cast<const Scaled&>(rows);
        const auto& right = static_cast<const Scaled&>(columns);
        inner().fill(*left.inner, *right.inner, out);
        if (!left.are_ones || !right.are_ones) {
            scale_tile(out, left.scales, right.scales);
        }
    }

    arma::mat multiply(const arma::mat& v, Precision precision, const Run& run) const override {
        return inner().multiply(v.each_col() % scales_, precision, run).each_col() % scales_;
    }

    arma::vec gradient(IndexSpan which, const PairWeights& twice, const Run& run) const override {
        const std::vector<double> own = gather(scales_, which);
        const TileUser scaled = [&, write = tiles_of(twice)](const Tile& tile) {
            write(tile);
            scale_tile(tile.values, std::span(own).subspan(tile.first_row, tile.rows),
                       std::span(own).subspan(tile.first_column, tile.columns));
        };
        return inner().gradient(which, {scaled}, run);
    }

private:
    struct Scaled : Pack {
        std::unique_ptr<Pack> inner;
        std::vector<double> scales;
        bool are_ones = false;
    };

    arma::vec scales_;
    double largest_square_;
};

} // namespace
} // namespace detail

Gram Gram::scaled(const arma::vec& scales) const {
    detail::require_operand("scales", scales, size());
    detail::require_undivided("scaling a Gram", *impl_);
    return detail::make_gram<detail::ScaledGram>(*this, scales);
}

} // namespace mercer

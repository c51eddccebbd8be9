#include <mercer/detail/gram/coarse_gram.hpp>

#include <armadillo>

namespace mercer::detail {
namespace {

/// The entries are kept in strips of this many columns. A strip has all the rows down to the end of
/// its square on the diagonal, one after another, so a product reads its memory in order.
constexpr Index strip_width = 192;

Index strip_start(Index strip) { return strip_width * strip_width * strip * (strip + 1) / 2; }

/// An entry is `least` + `step` × a 16-bit number.
struct Levels {
    Levels(const GramNode& gram, const Run& run) {
        const double largest = std::ranges::max(diagonal(gram, run)); // no entry is larger in size
        least = gram.bound().has_signs ? -largest : 0;
        step = (largest - least) / 65535;
    }
    double least;
    double step;
};

class CoarseTiles final : public GramWrapper {
public:
    CoarseTiles(const Gram& gram, const Run& run)
        : GramWrapper(gram), levels_(impl(gram), run),
          entries_(strip_start(divide_up(gram.size(), strip_width)) / 2, Precision::f32) {
        constexpr Index band = 10 * strip_width;
        const Index n = gram.size();
        const Precision precision =
            std::isfinite(inner().bound().error) ? Precision::f32 : Precision::f64;
        for (Index first = 0; first < n; first += band) {
            run.report("storing the Gram matrix",
                       1 - std::pow(static_cast<double>(n - first) / static_cast<double>(n), 2));
            for_each_tile(inner(), sequence(std::min(band, n - first), first),
                          Strip(inner(), sequence(n - first, first), Side::columns, precision), run,
                          [&](const Tile& tile) {
                              for (Index r = 0; r < tile.rows; ++r) {
                                  keep(first + tile.first_row + r, first + tile.first_column,
                                       tile.row(r));
                              }
                          });
        }
    }

    TileTraits traits() const override { return {24, strip_width, 3, 1}; }
    Bound bound() const override { return {.magnitude = 1}; }

    /// Its entries are not the kernel's own, so no product may compute or reorder them.
    std::optional<Selection> select(IndexSpan /*which*/) const override { return {}; }

    /// A product asks only for adjacent samples, and only for the triangle that is kept.
    std::unique_ptr<Pack> pack(IndexSpan which, Side, Precision) const override {
        return std::make_unique<Range>(which.front(), std::ssize(which));
    }

    /// In units of the largest entry, which float can hold whatever the kernel's scale.
    void fill(const Pack& rows, const Pack& columns, Values out) const override {
        const auto& down = static_cast<const Range&>(rows);
        const auto& across = static_cast<const Range&>(columns);
        const Index stride = tile_stride(across.count);
        for (Index r = 0; r < down.count; ++r) {
            simd::decode(at(down.first + r, across.first), levels_.step / unit(),
                         levels_.least / unit(), out.slice(r * stride, stride));
        }
    }
    double unit() const { return levels_.least + 65535 * levels_.step; }

private:
    struct Range : Pack {
        Range(Index start, Index size) : first(start), count(size) {}
        Index first;
        Index count;
    };

    std::uint16_t* at(Index row, Index column) const {
        return entries_.values().as<std::uint16_t>() + strip_start(column / strip_width) +
               row * strip_width + column % strip_width;
    }

    void keep(Index row, Index first, Values values) const {
        for (Index column = first, end = 0; column < first + values.size; column = end) {
            const Index strip_end = (column / strip_width + 1) * strip_width;
            end = std::min(strip_end, first + values.size);
            if (row >= strip_end) {
                continue;
            }
            values.slice(column - first, 0).visit([&]<typename T>(const T* entries) {
                // From half a step below, so that cutting off the fraction rounds to the nearest.
                const auto least = static_cast<T>(levels_.least - levels_.step / 2);
                const auto scale = static_cast<T>(1 / levels_.step);
                std::uint16_t* const last = std::transform(
                    entries, entries + (end - column), at(row, column), [=](T entry) {
                        const auto level = static_cast<std::int32_t>((entry - least) * scale);
                        return static_cast<std::uint16_t>(std::clamp(level, 0, 65535));
                    });
                std::fill_n(last, end == size() ? strip_end - end : 0, 0);
            });
        }
    }

    Levels levels_;
    Buffer entries_;
};

} // namespace

double CoarseGram::bytes(Index size) {
    const auto width = static_cast<double>(round_up(size, strip_width));
    return width * (width + strip_width);
}

double CoarseGram::noise(const GramNode& gram, const Run& run) {
    // Each error is uniform over one step, and a symmetric random matrix has a norm of 2σ√n.
    const double step = Levels(gram, run).step;
    return step > 1e-30 ? 2 * step * std::sqrt(static_cast<double>(gram.size()) / 12)
                        : Bound().error;
}

CoarseGram::CoarseGram(const Gram& gram, const Run& run)
    : reserved_(run.reserve(bytes(gram.size()), "storing the Gram matrix")),
      node_(std::make_shared<const CoarseTiles>(gram, run)) {}

arma::mat CoarseGram::multiply(const arma::mat& v, const Run& run) const {
    return static_cast<const CoarseTiles&>(*node_).unit() * node_->multiply(v, Precision::f32, run);
}

} // namespace mercer::detail

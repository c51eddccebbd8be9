#pragma once

#include <mercer/detail/indices.hpp>
#include <mercer/detail/run/values.hpp>
#include <mercer/detail/simd/simd.hpp>

#include <limits>
#include <memory>
#include <optional>

namespace mercer::detail {

enum class Side { rows, columns };

/// A few samples, laid out to be one side of a tile. Only the class that made it knows the layout.
class Pack {
public:
    virtual ~Pack() = default;
};

/// What is known of some values before they are computed.
struct Bound {
    double magnitude = std::numeric_limits<double>::infinity(); ///< None is larger in size.
    double error = std::numeric_limits<double>::infinity();     ///< The most that float loses.
    bool has_signs = true;                                      ///< Whether any may be negative.
    /// Whether float tiles are those of samples that were rounded to 16 bits, as only a staged
    /// Gram's may be. `error` leaves that out, so whoever uses them must measure what it costs.
    bool is_of_rounded_samples = false;
};

/// The unit roundoff of float.
inline constexpr double float_rounding = 0x1p-24;

/// What a caller needs in order to plan its tiles.
struct TileTraits {
    Index rows = 48;     ///< The most samples in a pack of rows.
    Index columns = 192; ///< The most in a pack of columns; a multiple of `simd::padding`.
    double cycles = 1;   ///< A rough cost of one entry in double.
    Index pack_size = 2; ///< The numbers that a pack holds for each sample.
    Index workspace = 0; ///< The bytes that a thread needs besides packs and tiles.

    /// The working memory of a thread that computes these tiles: two packs, and a few tiles.
    double thread_bytes() const {
        const auto packed = static_cast<double>(std::max(rows, columns) + columns + 8);
        return 8 * packed * static_cast<double>(pack_size) +
               static_cast<double>(32 * rows * columns + workspace);
    }
};

/// For packs of dense vectors. With few features, the tile should stay in the first cache. With
/// many, each panel should serve many rows once it is loaded. Very long packs hold fewer samples.
constexpr TileTraits dense_traits(Index width, double cycles) {
    if (width > 2048) {
        return {32, 32, cycles, width + 8};
    }
    return {width <= 64 ? 24 : 48, width <= 1024 ? 192 : 96, cycles, width + 8};
}

/// The distance between the rows of a tile.
constexpr Index tile_stride(Index columns) { return round_up(columns, simd::padding); }

class BoundKernel;

/// Some samples of a Tiler, in the terms of the kernel under it: the entry of two is the kernel's
/// value at their places, less the shift of each.
struct Selection {
    const BoundKernel* kernel;
    Indices places;
    std::vector<double> shifts = {}; ///< Empty if there are none.
};

/// A matrix that is computed a tile at a time. Every call may run concurrently.
class Tiler {
public:
    virtual ~Tiler() = default;

    virtual TileTraits traits() const = 0;
    /// `Precision::f32` is allowed only if the error is finite.
    virtual Bound bound() const { return {}; }
    /// The pack may refer to this Tiler, which must outlive it.
    virtual std::unique_ptr<Pack> pack(IndexSpan samples, Side side, Precision precision) const = 0;
    /// Writes rows × `tile_stride(columns)` values, row by row; the padding gets any finite value.
    /// Row r, column c is k(column c, row r), so a tile is a block of K in column-major order.
    virtual void fill(const Pack& rows, const Pack& columns, Values out) const = 0;

    /// What a device needs in place of packs; nothing if the entries are not a kernel's own.
    virtual std::optional<Selection> select(IndexSpan /*samples*/) const { return {}; }
};

} // namespace mercer::detail

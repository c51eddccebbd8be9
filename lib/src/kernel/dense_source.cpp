#include "kernel/vector_source.hpp"

#include <algorithm>
#include <array>

namespace mercer::detail {

namespace {

class DenseSource final : public VectorSource {
public:
    DenseSource(const Vectors& reference, Wanted wanted, std::vector<double> origin, const Run& run)
        : VectorSource(wanted), origin_(std::move(origin)), width_(reference.width()) {
        most_terms_ = width_;
        // Each part has room for a shifted row, and then its largest self-overlap so far.
        const Index stride = tile_stride(width_ + 1) + 8;
        std::vector<double> rooms(reference.parts() * stride);
        reference.for_each_row(run, [&](Index part, const Row& row) {
            double* const room = &rooms[part * stride];
            room[width_] = std::max(room[width_], shift(row, std::span(room, width_)));
        });
        for (Index part = 0; part < reference.parts(); ++part) {
            largest_self_ = std::max(largest_self_, rooms[part * stride + width_]);
        }
    }

    bool can_swap_sides() const override { return true; }

    TileTraits traits() const override {
        const double per_feature = pairing() == Pairing::harmonic ? 1.25 : 0.125;
        return dense_traits(width_, 1 + per_feature * static_cast<double>(width_));
    }

    std::shared_ptr<const Pack> stage(const Samples& samples, const Run& run) const override {
        constexpr Index batch = 512;
        const Vectors x(samples);
        auto result = std::make_shared<Staged>();
        result->rows = Buffer(x.size() * (width_ + 1), Precision::f32);
        run.parallel(
            divide_up(x.size(), batch), static_cast<double>(batch * 3 * width_), [&](Index piece) {
                for (Index i = piece * batch; i < std::min(x.size(), (piece + 1) * batch); ++i) {
                    float* const row = result->rows.values().as<float>() + i * (width_ + 1);
                    row[width_] = convert(x, i, row);
                }
            });
        return result;
    }

    std::unique_ptr<Pack> pack(const Input& input, IndexSpan which, Side side,
                               Precision precision) const override {
        auto result = std::make_unique<DensePack>(input.samples, which, precision);
        const Index count = side == Side::rows ? std::ssize(which) : tile_stride(std::ssize(which));
        result->entries = Buffer(count * width_, precision);
        result->entries.values().visit(
            [&](auto* entries) { lay_out(input, which, side, *result, entries); });
        return result;
    }

private:
    struct DensePack : VectorPack {
        using VectorPack::VectorPack;
        Buffer entries;
    };

    struct Staged : Pack {
        Buffer rows; ///< Each shifted row, then its self-overlap.
    };

    /// Writes row − origin, and returns its self-overlap. Features past the reference's width meet
    /// only zeros, so they count here and nowhere else.
    double shift(const Row& row, std::span<double> out) const {
        const double* const origin = origin_.data();
        double extra = 0;
        if (row.columns == nullptr && row.size() == width_) {
            for (Index j = 0; j < width_; ++j) {
                out[j] = row.values[j] - origin[j];
            }
        } else {
            for (Index j = 0; j < width_; ++j) {
                out[j] = -origin[j];
            }
            row.for_each([&](Index j, double value) {
                if (j < width_) {
                    out[j] = value - origin[j];
                } else {
                    extra += self_term(pairing(), value);
                }
            });
        }
        return extra + (pairing() == Pairing::product ? simd::dot(out, out)
                                                      : std::reduce(out.begin(), out.end()));
    }

    /// `shift` for sample i, which is first written to `out` if it is not stored as doubles.
    double convert(const Vectors& x, Index i, double* out) const {
        return x.room_size() == 0 || x.room_size() == width_
                   ? shift(x.row(i, out), std::span(out, width_))
                   : shift(x[i], std::span(out, width_));
    }

    float convert(const Vectors& x, Index i, float* out) const {
        const Scratch exact(width_, Precision::f64);
        const double self = convert(x, i, exact.values().as<double>());
        std::copy_n(exact.values().as<double>(), width_, out);
        return static_cast<float>(self);
    }

    template <typename T>
    void lay_out(const Input& input, IndexSpan which, Side side, DensePack& pack,
                 T* entries) const {
        // Finds sample i's shifted row, making it in `room` unless it is staged.
        const auto find = [&](Index i, T* room) -> const T* {
            T& self = pack.selves.values().as<T>()[i];
            if (std::is_same_v<T, float> && input.staged) {
                const T* const row =
                    static_cast<const Staged&>(*input.staged).rows.values().as<T>() +
                    which[i] * (width_ + 1);
                self = row[width_];
                return row;
            }
            self = convert(pack.samples, which[i], room);
            return room;
        };
        const Index count = std::ssize(which);
        if (side == Side::rows) {
            for (Index i = 0; i < count; ++i, entries += width_) {
                if (const T* const row = find(i, entries); row != entries) {
                    std::copy_n(row, width_, entries);
                }
            }
            return;
        }
        constexpr Index panel = simd::panel_bytes / sizeof(T);
        const Scratch room(panel * width_, pack.entries.values().precision);
        std::array<const void*, panel> rows = {};
        for (Index first = 0; first < tile_stride(count); first += panel) {
            for (Index i = 0; i < panel; ++i) {
                T* const own_room = room.values().as<T>() + i * width_;
                if (first + i < count) {
                    rows[i] = find(first + i, own_room);
                } else {
                    std::fill_n(own_room, width_, T(0));
                    rows[i] = own_room;
                }
            }
            simd::make_panel(rows.data(),
                             pack.entries.values().slice(first * width_, panel * width_));
        }
    }

    void compute(const VectorPack& rows, const VectorPack& columns,
                 const simd::PairTile& tile) const override {
        simd::dense_pairs(tile, static_cast<const DensePack&>(rows).entries.values(),
                          static_cast<const DensePack&>(columns).entries.values(), width_);
    }

    std::vector<double> origin_;
    Index width_;
};

} // namespace

std::shared_ptr<const Source> make_dense_source(const Vectors& reference, Wanted wanted,
                                                std::vector<double> origin, const Run& run) {
    return std::make_shared<const DenseSource>(reference, wanted, std::move(origin), run);
}

} // namespace mercer::detail

#include "kernel/dense_layout.hpp"
#include "kernel/vector_source.hpp"

#include <algorithm>

namespace mercer::detail {

namespace {

class DenseSource final : public VectorSource {
public:
    DenseSource(const Vectors& reference, Wanted wanted, std::vector<double> origin, const Run& run)
        : VectorSource(wanted), origin_(std::move(origin)), width_(reference.width()) {
        most_terms_ = width_;
        largest_self_ = largest_over_rows(reference, run, [&](const Row& row) {
            const Scratch room(width_, Precision::f64);
            return shift(row, std::span(room.values().as<double>(), width_));
        });
    }

    bool can_swap_sides() const override { return true; }

    TileTraits traits() const override {
        const double per_feature = pairing() == Pairing::harmonic ? 1.25 : 0.125;
        return dense_traits(width_, 1 + per_feature * static_cast<double>(width_));
    }

    /// Each record is a shifted row, then its self-overlap.
    std::shared_ptr<const Pack> stage(const Samples& samples, const Run& run) const override {
        const Vectors x(samples);
        return std::make_shared<StagedRows>(x.size(), width_ + 1, run, [&](Index i, void* record) {
            auto* const row = static_cast<float*>(record);
            row[width_] = convert(x, i, row);
        });
    }

    std::unique_ptr<Pack> pack(const Input& input, IndexSpan which, Side side,
                               Precision precision) const override {
        auto result = std::make_unique<DensePack>(input.samples, which, precision);
        result->selves.values().visit([&]<typename T>(T* selves) {
            const auto* const staged = static_cast<const StagedRows*>(input.staged.get());
            const auto find = [&](Index i, void* room) -> const void* {
                if (std::is_same_v<T, float> && staged != nullptr) {
                    const void* const record = (*staged)[which[i]];
                    selves[i] = static_cast<const T*>(record)[width_];
                    return record;
                }
                selves[i] = convert(result->samples, which[i], static_cast<T*>(room));
                return room;
            };
            result->entries = lay_out(std::ssize(which), width_, side, precision, std::cref(find));
        });
        return result;
    }

private:
    struct DensePack : VectorPack {
        using VectorPack::VectorPack;
        Buffer entries;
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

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

    std::shared_ptr<const Staged> stage(const Samples& samples, const Run& run) const override {
        const Vectors x(samples);
        return std::make_shared<StagedVectors>(
            x.size(), width_, 0, pairing(), run,
            [&](Index i, double* features, std::uint32_t*) { return convert(x, i, features); });
    }

    std::unique_ptr<Pack> pack(const Input& input, IndexSpan which, Side side,
                               Precision precision) const override {
        auto result = std::make_unique<DensePack>(input.samples, which, precision);
        if (input.staged && precision == Precision::f32) {
            result->features = static_cast<const StagedVectors&>(*input.staged)
                                   .pack(which, side, result->selves.values().as<float>());
            return result;
        }
        const Scratch exact(width_, Precision::f64);
        result->selves.values().visit([&]<typename T>(T* selves) {
            const auto find = [&](Index i, void* room) -> const void* {
                auto* const shifted =
                    static_cast<double*>(sizeof(T) == 8 ? room : exact.values().data);
                selves[i] = static_cast<T>(convert(result->samples, which[i], shifted));
                if (shifted != room) {
                    std::copy_n(shifted, width_, static_cast<T*>(room));
                }
                return room;
            };
            result->features = {
                lay_out(std::ssize(which), width_, side, precision, std::cref(find))};
        });
        return result;
    }

private:
    struct DensePack : VectorPack {
        using VectorPack::VectorPack;
        DenseOperand features;
    };

    /// Writes row − origin, and returns its self-overlap. Features past the reference's width meet
    /// only zeros, so they count here and nowhere else.
    double shift(const Row& row, std::span<double> out) const {
        if (width_ < 16 && row.columns == nullptr && row.size() == width_) { // too few for vectors
            double self = 0;
            for (Index j = 0; j < width_; ++j) {
                out[j] = row.values[j] - origin_[j];
                self += pairing() == Pairing::product ? out[j] * out[j] : out[j];
            }
            return self;
        }
        const double square = simd::subtract(in_full(row, out), origin_.data(), out.data());
        return (pairing() == Pairing::product ? square : std::reduce(out.begin(), out.end())) +
               self_beyond(row, width_);
    }

    /// `shift` for sample i, which is first written to `out` if it is not stored as doubles.
    double convert(const Vectors& x, Index i, double* out) const {
        return x.room_size() == 0 || x.room_size() == width_
                   ? shift(x.row(i, out), std::span(out, width_))
                   : shift(x[i], std::span(out, width_));
    }

    void compute(const VectorPack& rows, const VectorPack& columns,
                 const simd::PairTile& tile) const override {
        multiply_operands(tile, static_cast<const DensePack&>(rows).features,
                          static_cast<const DensePack&>(columns).features, width_);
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

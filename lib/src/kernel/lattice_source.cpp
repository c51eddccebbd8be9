// Samples that lie on a lattice, origin + step·k, are packed as the 16-bit numbers k. Their dot
// products and distances are then exact, so a tile in double costs no more than one in float.

#include "kernel/dense_layout.hpp"
#include "kernel/vector_source.hpp"
#include "simd/whole_pairs.hpp"

namespace mercer::detail {
namespace {

/// How far from the lattice, in steps, a number may be for float tiles. It admits data that has
/// been rounded to float, or printed with six digits.
constexpr double rough_deviation = 0x1p-11;

struct Lattice {
    std::vector<double> origin;
    double step = 0;
    double exact_deviation = 0; ///< What rounding to double can account for.
};

/// The common step of some differences, which are 0 or more; 0 if there seems to be none.
double common_step(std::vector<double> differences) {
    differences.push_back(0);
    std::ranges::sort(differences);
    const double range = differences.back();
    double gap = range;
    for (std::size_t k = 1; k < differences.size(); ++k) {
        const double own = differences[k] - differences[k - 1];
        gap = own > 0x1p-15 * range ? std::min(gap, own) : gap;
    }
    if (!(range > 1e-100 && range < 1e100)) {
        return 0;
    }
    const double step = range / std::round(range / gap);
    const auto fits = [&](double difference) {
        return std::abs(difference / step - std::round(difference / step)) <= rough_deviation;
    };
    return std::ranges::all_of(differences, fits) ? step : 0;
}

/// The lattice of a few of the samples, with its origin near `centre`, or at 0.
Lattice find_lattice(const Vectors& x, const std::vector<double>& centre, bool keeps_zero) {
    const auto full = [&](Index i) {
        std::vector<double> values(x.width());
        x[i].for_each([&](Index j, double value) { values[j] = value; });
        return values;
    };
    Lattice lattice{keeps_zero ? std::vector<double>(x.width()) : full(0)};
    std::vector<double> differences;
    for (const Index i : spread(x.size(), 32)) {
        const std::vector<double> values = full(i);
        for (Index k = 0; k < 32; ++k) {
            const Index j = (k * x.width() / 32 + i) % x.width();
            differences.push_back(std::abs(values[j] - lattice.origin[j]));
        }
    }
    const double range = std::ranges::max(differences);
    lattice.step = common_step(std::move(differences));
    if (lattice.step > 0) {
        lattice.exact_deviation = 0x1p-49 * range / lattice.step;
        for (Index j = 0; j < x.width() && !keeps_zero; ++j) {
            lattice.origin[j] +=
                lattice.step * std::round((centre[j] - lattice.origin[j]) / lattice.step);
        }
    }
    return lattice;
}

class LatticeSource final : public Source {
public:
    LatticeSource(const Vectors& reference, Wanted wanted, Lattice lattice, const Run& run)
        : wanted_(wanted), lattice_(std::move(lattice)), width_(reference.width()),
          words_(divide_up(width_, 2)) {
        std::atomic<bool> is_exact = true;
        largest_square_ = largest_over_rows(reference, run, [&](const Row& row) {
            const Scratch room(words_, Precision::f32);
            const Head head = round(row, room.values().data);
            if (head.fit != Fit::exact) {
                is_exact = false;
            }
            return head.fit == Fit::none ? simd::whole_square_limit : head.square;
        });
        is_exact_ = is_exact;
    }

    bool fits_reference() const { return largest_square_ < simd::whole_square_limit; }

    TileTraits traits() const override {
        const double per_feature = is_exact_ ? 0.05 : 0.125;
        return {.cycles = 1 + per_feature * static_cast<double>(width_), .pack_size = words_ + 8};
    }

    Bound bound(Index output) const override {
        // Deviations from the lattice are independent, so they add as squares.
        const double deviations = is_exact_ ? 0 : 2 * rough_deviation * std::sqrt(largest_square_);
        const double error = unit() * (3 * float_rounding * largest_square_ + deviations);
        Bound result = wanted_.overlap && output == 0
                           ? Bound{1.001 * unit() * largest_square_, error}
                           : Bound{4.004 * unit() * largest_square_, 4 * error, false};
        result.error = unit() > 1e-30 ? result.error : Bound().error; // float would underflow
        return result;
    }

    void mark_unbounded(const Pack& pack, std::span<std::uint8_t> flags) const override {
        const auto& squares = static_cast<const LatticePack&>(pack).squares;
        for (std::size_t i = 0; i < flags.size(); ++i) {
            flags[i] = squares[i] > largest_square_ ? 1 : flags[i];
        }
    }

    /// Each record is the whole numbers, then a Head.
    std::shared_ptr<const Pack> stage(const Samples& samples, const Run& run) const override {
        const Vectors x(samples);
        return std::make_shared<StagedRows>(x.size(), words_ + 2, run, [&](Index i, void* record) {
            const Head head = round(x[i], record);
            std::memcpy(static_cast<std::int32_t*>(record) + words_, &head, sizeof head);
        });
    }

    std::unique_ptr<Pack> pack(const Input& input, IndexSpan which, Side side,
                               Precision precision) const override {
        if (precision == Precision::f64 && !is_exact_) {
            return nullptr;
        }
        const Vectors x(input.samples);
        const auto* const staged = static_cast<const StagedRows*>(input.staged.get());
        auto result = std::make_unique<LatticePack>();
        result->size = std::ssize(which);
        result->squares.resize(tile_stride(result->size));
        Fit worst = Fit::exact;
        const auto find = [&](Index i, void* room) {
            const void* const record = staged != nullptr ? (*staged)[which[i]] : room;
            Head head = {};
            if (staged != nullptr) {
                std::memcpy(&head, static_cast<const std::int32_t*>(record) + words_, sizeof head);
            } else {
                head = round(x[which[i]], room);
            }
            result->squares[i] = head.square;
            worst = std::max(worst, head.fit);
            return record;
        };
        result->words = lay_out(result->size, words_, side, Precision::f32, std::cref(find));
        return worst <= (is_exact_ ? Fit::exact : Fit::rough) ? std::move(result) : nullptr;
    }

    void fill(const Pack& rows, const Pack& columns, std::span<const Values> out) const override {
        const auto& left = static_cast<const LatticePack&>(rows);
        const auto& right = static_cast<const LatticePack&>(columns);
        simd::whole_pairs({left.size, tile_stride(right.size), words_,
                           left.words.values().as<std::int32_t>(),
                           right.words.values().as<std::int32_t>(), left.squares.data(),
                           right.squares.data(), unit(), wanted_.overlap ? out.front() : Values(),
                           wanted_.distance ? out.back() : Values()});
    }

    double self(const Samples& samples, Index i, Index output) const override {
        const Row row = Vectors(samples)[i];
        return wanted_.overlap && output == 0 ? simd::dot(row.values, row.values) : 0;
    }

private:
    enum class Fit : std::int32_t { exact, rough, none };
    struct Head {
        std::int32_t square;
        Fit fit;
    };
    struct LatticePack : Pack {
        Index size = 0;
        Buffer words;
        std::vector<std::int32_t> squares;
    };

    double unit() const { return lattice_.step * lattice_.step; }

    /// Writes the whole numbers of the nearest point of the lattice.
    Head round(const Row& row, void* words) const {
        auto* const out = static_cast<std::int16_t*>(words);
        out[2 * words_ - 1] = 0;
        if (row.columns == nullptr ? row.size() != width_
                                   : row.size() > 0 && row.column(row.size() - 1) >= width_) {
            return {0, Fit::none};
        }
        std::span<const double> values = row.values;
        const Scratch room(width_, Precision::f64);
        if (row.size() < width_) {
            room.values().zero();
            row.for_each([&](Index j, double value) { room.values().as<double>()[j] = value; });
            values = std::span(room.values().as<double>(), width_);
        }
        const auto [deviation, square] =
            simd::round_to_steps(values, lattice_.origin.data(), lattice_.step, out);
        if (!(deviation <= rough_deviation && square < simd::whole_square_limit)) {
            return {0, Fit::none};
        }
        return {static_cast<std::int32_t>(square),
                deviation <= lattice_.exact_deviation ? Fit::exact : Fit::rough};
    }

    Wanted wanted_;
    Lattice lattice_;
    Index width_;
    Index words_;
    double largest_square_ = 0;
    bool is_exact_ = false;
};

} // namespace

std::shared_ptr<const Source> make_lattice_source(const Vectors& reference, Wanted wanted,
                                                  const std::vector<double>& origin,
                                                  const Run& run) {
    if (!simd::has_quick_whole_products()) {
        return nullptr;
    }
    Lattice lattice = find_lattice(reference, origin, wanted.overlap);
    if (lattice.step == 0) {
        return nullptr;
    }
    const auto source =
        std::make_shared<const LatticeSource>(reference, wanted, std::move(lattice), run);
    return source->fits_reference() ? source : nullptr;
}

} // namespace mercer::detail

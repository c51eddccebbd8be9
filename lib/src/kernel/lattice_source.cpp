// Samples that lie on a lattice, origin + step·k, are packed as the 16-bit numbers k, or as bytes.
// Their dot products and distances are then exact, so a tile in double costs no more than one in
// float.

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
    bool has_bytes = false;     ///< Whether each k must be from −128 to 127.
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

/// The same lattice with an origin 128 steps above the least feature of a few samples, if they all
/// fit bytes from there.
std::optional<Lattice> in_bytes(Lattice lattice, const Vectors& x) {
    double least = std::numeric_limits<double>::infinity();
    double most = -least;
    std::vector<double> room(x.width());
    for (const Index i : spread(x.size(), 32)) {
        const Row row = x[i];
        const auto [low, high] = std::ranges::minmax(in_full(row, room));
        least = std::min(least, low);
        most = std::max(most, high);
    }
    if (!(most - least < 255.5 * lattice.step)) {
        return {};
    }
    // Where there is room to spare, the other samples may lie on either side.
    const double spare = std::floor((255.5 - (most - least) / lattice.step) / 2);
    for (double& origin : lattice.origin) {
        origin += lattice.step * (std::round((least - origin) / lattice.step) + 128 - spare);
    }
    lattice.exact_deviation = std::max(lattice.exact_deviation, 0x1p-49 * 256);
    lattice.has_bytes = true;
    return lattice;
}

class LatticeSource final : public Source {
public:
    LatticeSource(const Vectors& reference, Wanted wanted, Lattice lattice, const Run& run)
        : wanted_(wanted), lattice_(std::move(lattice)), width_(reference.width()),
          words_(divide_up(width_, lattice_.has_bytes ? 4 : 2)) {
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
        TileTraits result = dense_traits(width_, 1 + per_feature * static_cast<double>(width_));
        result.pack_size = words_ + 8;
        return result;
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
        const auto& is_unusual = static_cast<const LatticePack&>(pack).is_unusual;
        for (std::size_t i = 0; i < flags.size(); ++i) {
            flags[i] = is_unusual[i] ? 1 : flags[i];
        }
    }

    /// Each record is the whole numbers, and then a Head.
    std::shared_ptr<const Staged> stage(const Samples& samples, const Run& run) const override {
        const Vectors x(samples);
        return std::make_shared<StagedRows>(
            x.size(), words_ + sizeof(Head) / 4, run, [&](Index i, void* record) {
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
            // Rows of bytes are raised by 128, which adds 128 times a column's sum to a product.
            result->is_unusual.push_back(head.square > largest_square_);
            result->squares[i] = head.square + (side == Side::columns ? 256 * head.sum : 0);
            worst = std::max(worst, head.fit);
            return record;
        };
        result->words = lay_out(result->size, words_, side, Precision::f32, std::cref(find));
        if (lattice_.has_bytes && side == Side::rows) {
            for (std::uint32_t& word :
                 std::span(result->words.values().as<std::uint32_t>(), result->size * words_)) {
                word ^= 0x80808080;
            }
        }
        return worst <= (is_exact_ ? Fit::exact : Fit::rough) ? std::move(result) : nullptr;
    }

    void fill(const Pack& rows, const Pack& columns, std::span<const Values> out) const override {
        const auto& left = static_cast<const LatticePack&>(rows);
        const auto& right = static_cast<const LatticePack&>(columns);
        simd::whole_pairs({lattice_.has_bytes, left.size, tile_stride(right.size), words_,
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
        std::int32_t sum; ///< Of the numbers, if they are bytes.
    };
    struct LatticePack : Pack {
        Index size = 0;
        Buffer words;
        std::vector<std::int32_t> squares;
        std::vector<bool> is_unusual; ///< Whether each is farther out than any of the reference's.
    };

    double unit() const { return lattice_.step * lattice_.step; }

    /// Writes the whole numbers of the nearest point of the lattice.
    Head round(const Row& row, void* words) const {
        static_cast<std::int32_t*>(words)[words_ - 1] = 0;
        const Scratch wide(2 * words_, Precision::f32);
        auto* const out =
            static_cast<std::int16_t*>(lattice_.has_bytes ? wide.values().data : words);
        if (row.columns == nullptr ? row.size() != width_
                                   : row.size() > 0 && row.column(row.size() - 1) >= width_) {
            return {0, Fit::none, 0};
        }
        const Scratch room(width_, Precision::f64);
        const std::span values = in_full(row, std::span(room.values().as<double>(), width_));
        const auto [deviation, square] =
            simd::round_to_steps(values, lattice_.origin.data(), lattice_.step, out);
        if (!(deviation <= rough_deviation && square < simd::whole_square_limit)) {
            return {0, Fit::none, 0};
        }
        Head head{static_cast<std::int32_t>(square),
                  deviation <= lattice_.exact_deviation ? Fit::exact : Fit::rough, 0};
        if (lattice_.has_bytes) {
            const std::span<const std::int16_t> numbers(out, width_);
            std::uint16_t bits = 0; // of all the numbers, once they are raised by 128
            for (const std::int16_t number : numbers) {
                bits |= static_cast<std::uint16_t>(number + 128);
                head.sum += number;
            }
            std::ranges::copy(numbers, static_cast<std::int8_t*>(words));
            return bits < 256 ? head : Head{0, Fit::none, 0};
        }
        return head;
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
    const auto source_on = [&](const Lattice& own) {
        const auto source = std::make_shared<const LatticeSource>(reference, wanted, own, run);
        return source->fits_reference() ? source : nullptr;
    };
    // Only VNNI multiplies bytes any quicker, and their origin is too far from 0 for an overlap.
    const std::optional<Lattice> bytes =
        simd::uses_vnni() && !wanted.overlap ? in_bytes(lattice, reference) : std::nullopt;
    const auto quickest = bytes ? source_on(*bytes) : nullptr;
    return quickest ? quickest : source_on(lattice);
}

} // namespace mercer::detail

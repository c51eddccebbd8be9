// A quick source is chosen for the reference samples, but new ones may lack their special form.

#include "kernel/vector_source.hpp"

#include <mutex>

namespace mercer::detail {
namespace {

class WithFallback final : public Source {
public:
    WithFallback(std::shared_ptr<const Source> quick, std::shared_ptr<const Source> general)
        : quick_(std::move(quick)), general_(std::move(general)) {}

    Index outputs() const override { return general_->outputs(); }
    bool can_swap_sides() const override { return general_->can_swap_sides(); }
    Bound bound(Index output) const override { return quick_->bound(output); }
    Samples prepare(const Samples& samples) const override { return general_->prepare(samples); }
    double self(const Samples& samples, Index i, Index output) const override {
        return general_->self(samples, i, output);
    }

    /// Either kind of tile may be taller or narrower than it asks to be. A pack that has fallen
    /// back holds both layouts.
    TileTraits traits() const override {
        const TileTraits quick = quick_->traits();
        TileTraits result = general_->traits();
        result.rows = std::max(result.rows, quick.rows);
        result.columns = std::min(result.columns, quick.columns);
        result.cycles = quick.cycles;
        result.pack_size += quick.pack_size;
        result.workspace += quick.workspace;
        return result;
    }

    std::shared_ptr<const Staged> stage(const Samples& samples, const Run& run) const override {
        return quick_->stage(samples, run);
    }

    std::unique_ptr<Pack> pack(const Input& input, IndexSpan which, Side side,
                               Precision precision) const override {
        return std::make_unique<Either>(quick_->pack(input, which, side, precision), input.samples,
                                        which, side, precision);
    }

    void mark_unbounded(const Pack& pack, std::span<std::uint8_t> flags) const override {
        if (const auto& quick = static_cast<const Either&>(pack).quick) {
            quick_->mark_unbounded(*quick, flags);
        } else {
            Source::mark_unbounded(pack, flags);
        }
    }

    void fill(const Pack& rows, const Pack& columns, std::span<const Values> out) const override {
        const auto& left = static_cast<const Either&>(rows);
        const auto& right = static_cast<const Either&>(columns);
        if (left.quick && right.quick) {
            quick_->fill(*left.quick, *right.quick, out);
        } else {
            general_->fill(general_pack(left), general_pack(right), out);
        }
    }

private:
    struct Either : Pack {
        Either(std::unique_ptr<Pack> made, Samples all, IndexSpan positions, Side of, Precision in)
            : quick(std::move(made)), samples(std::move(all)),
              which(positions.begin(), positions.end()), side(of), precision(in) {}

        std::unique_ptr<Pack> quick;
        Samples samples;
        Indices which;
        Side side;
        Precision precision;
        mutable std::once_flag is_made;
        mutable std::unique_ptr<Pack> general; ///< Made by the first tile that needs it.
    };

    const Pack& general_pack(const Either& pack) const {
        std::call_once(pack.is_made, [&] {
            pack.general = general_->pack({pack.samples}, pack.which, pack.side, pack.precision);
        });
        return *pack.general;
    }

    std::shared_ptr<const Source> quick_;
    std::shared_ptr<const Source> general_;
};

} // namespace

std::shared_ptr<const Source> with_fallback(std::shared_ptr<const Source> quick,
                                            std::shared_ptr<const Source> general) {
    return std::make_shared<const WithFallback>(std::move(quick), std::move(general));
}

} // namespace mercer::detail

#include "explanation/walks/moving_quantity.hpp"

namespace mercer::detail::shapley {
namespace {

using Packs = std::vector<std::unique_ptr<Pack>>;

/// The packs refer to `input`.
Packs packs_of(const Source& source, const Input& input, IndexSpan samples, Side side) {
    const Index step = side == Side::rows ? source.traits().rows : source.traits().columns;
    Packs packs;
    for (Index top = 0; top < std::ssize(samples); top += step) {
        packs.push_back(source.pack(input,
                                    samples.subspan(top, std::min(step, std::ssize(samples) - top)),
                                    side, Precision::f64));
    }
    return packs;
}

struct PackedStops {
    std::optional<Input> input;
    Packs packs;
};

/// A source's tiles have the basis in their rows, so they are transposed into lines.
void fill_stops(const Source& source, Index output, const Packs& basis, const PackedStops& stops,
                double* out) {
    const TileTraits traits = source.traits();
    const Scratch room(2 * traits.rows * traits.columns, Precision::f64);
    for (Index left = 0; const auto& columns : stops.packs) {
        const Index count = std::min(traits.columns, stops.input->samples.size() - left);
        const Index stride = tile_stride(count);
        for (Index top = 0; const auto& rows : basis) {
            const Index height = std::min(traits.rows, simd::line_length - top);
            const std::array tiles = {room.values().slice(0, height * stride),
                                      room.values().slice(height * stride, height * stride)};
            source.fill(*rows, *columns, std::span(tiles).first(source.outputs()));
            const double* const tile = tiles[output].as<double>();
            for (Index c = 0; c < count; ++c) {
                for (Index r = 0; r < height; ++r) {
                    out[(left + c) * simd::line_length + top + r] = tile[r * stride + c];
                }
            }
            top += height;
        }
        left += count;
    }
}

} // namespace

Samples Journey::mixtures(Index first, Index count) const {
    std::vector<SampleColumns::Mixture> all;
    for (const Walk& walk : walks.subspan(first, count)) {
        const IndexSpan order = walk.order;
        for (const bool is_reversed : {false, true}) {
            for (Index k = 1; k <= walk.stops(); ++k) {
                all.push_back({walk.background, row, is_reversed ? order.last(k) : order.first(k)});
            }
        }
    }
    return game.columns.mixed(all);
}

MovingQuantity compute_at_each_stop(const Journey& journey, Index quantity, const Run& run) {
    const Program& program = journey.program();
    const QuantityOrigin& origin = program.quantities()[quantity];
    const Source& source = program.source(origin.source);
    const auto stops = std::make_shared<std::vector<PackedStops>>(journey.walks.size());
    run.parallel(std::ssize(*stops), 1e5, [&](Index walk) {
        run.check();
        std::map<Index, Samples> views = {{0, journey.mixtures(walk, 1)}};
        PackedStops& own = (*stops)[walk];
        own.input = {source.prepare(
            program.samples_of(program.meanings()[quantity].view, views, Run::serial()))};
        own.packs =
            packs_of(source, *own.input, sequence(own.input->samples.size()), Side::columns);
    });
    return [&journey, &origin, &source, stops](Index block, const arma::mat& /*coordinates*/) {
        const auto basis = std::make_shared<const Packs>(
            packs_of(source, journey.game.functions().basis().inputs()[origin.source],
                     journey.game.parts->samples_in(block), Side::rows));
        return [&origin, &source, stops, basis](Index walk, double* out) {
            fill_stops(source, origin.output, *basis, (*stops)[walk], out);
        };
    };
}

} // namespace mercer::detail::shapley

#include "explanation/walks/walker.hpp"

namespace mercer::detail::shapley {

Walker::Walker(const Game& game) : game_(game), program_(game.functions().basis().program()) {
    std::vector<QuantityOrigin> origins(program_.quantity_count());
    for (Index k = 0; k < std::ssize(origins); ++k) {
        origins[k].source = k;
        if (game.parts && game.parts->has_parts(k)) {
            continue;
        }
        // A source keeps dense samples as they are.
        const Samples& prepared =
            game.functions().basis().inputs()[program_.quantities()[k].source].samples;
        if (game.parts && is_of_linear_images(game, k) && prepared.kind() == Samples::Kind::dense) {
            images_.emplace(k, prepared);
        } else {
            whole_.push_back(k);
        }
    }
    formula_ = Formula(std::vector{program_.term()}, program_.parameters(), origins);
}

double Walker::thread_bytes() const {
    const Index lines = 2 * (program_.quantity_count() + formula_.arrays()) * game_.columns.size() +
                        (game_.parts ? 2 * game_.parts->dimensions() : 0);
    return program_.traits().thread_bytes() + 8 * static_cast<double>(lines * simd::line_length);
}

double Walker::stop_bytes(const Run& run) const {
    Index numbers = (run.lanes() + 2) * game_.functions().coefficients().outputs() + 8;
    for (const auto& own : images_) {
        numbers += own.second.features();
    }
    for (const Index quantity : whole_) {
        numbers += game_.columns.width() +
                   program_.source(program_.quantities()[quantity].source).traits().pack_size;
    }
    return 8 * static_cast<double>(numbers);
}

arma::mat Walker::payoffs(Index row, std::span<const Walk> walks, const Run& run) const {
    const Journey journey{game_, row, walks};
    if (std::ssize(whole_) == program_.quantity_count()) {
        return game_.payoffs(journey.mixtures(0, std::ssize(walks)), run);
    }
    std::vector<MovingQuantity> quantities;
    for (Index k = 0; k < program_.quantity_count(); ++k) {
        quantities.push_back(game_.parts->has_parts(k) ? move_by_parts(journey, k)
                             : images_.contains(k)
                                 ? move_linear_images(journey, k, images_.at(k), run)
                                 : compute_at_each_stop(journey, k, run));
    }
    Indices starts = {0};
    for (const Walk& walk : walks) {
        starts.push_back(starts.back() + 2 * walk.stops());
    }
    const Coefficients& coefficients = game_.functions().coefficients();
    std::vector sums(run.lanes(),
                     arma::mat(starts.back(), coefficients.outputs(), arma::fill::zeros));
    const double cycles =
        (formula_.cycles() + 1) * static_cast<double>(starts.back() * simd::line_length);
    run.deal(game_.parts->blocks(), run.lanes(), cycles, [&](Index lane, Index block) {
        run.check();
        const arma::mat coordinates = game_.parts->of_block(block);
        std::vector<StopFiller> fillers;
        for (const MovingQuantity& quantity : quantities) {
            fillers.push_back(quantity(block, coordinates));
        }
        const BlockCoefficients own(coefficients, block);
        for (Index w = 0; w < std::ssize(walks); ++w) {
            const auto fill = [&](Index quantity, std::span<const Values> outputs) {
                fillers[quantity](w, outputs[0].as<double>());
            };
            const auto add = [&](Index, Values lines) {
                own.add_sums(lines, starts[w], sums[lane]);
            };
            formula_.run(std::cref(fill), 2 * walks[w].stops() * simd::line_length, std::cref(add));
        }
    });
    arma::mat values = std::accumulate(sums.begin() + 1, sums.end(), sums[0]);
    values.each_row() += arma::rowvec(game_.functions().offsets());
    return game_.respond(values);
}

} // namespace mercer::detail::shapley

// The second moment of a low-rank Gram's features, exactly or from a sketch.

#include <mercer/detail/low_rank/features.hpp>

namespace mercer::detail {

arma::mat Features::sum_of_squares(Index blocks, const std::function<arma::mat(Index)>& make,
                                   const Run& run) const {
    const Index room = run.memory() * 3 / 4 / (8 * (rank() + 1) * (rank() + 1));
    const Index workers = std::clamp<Index>(std::min(blocks, room), 1, run.threads());
    std::vector<arma::mat> sums(workers);
    run.parallel(workers, heavy_task, [&](Index worker) {
        sums[worker].zeros(rank() + 1, rank() + 1);
        for (Index b = worker; b < blocks; b += workers) {
            run.check();
            run.report("summing features", static_cast<double>(b) / static_cast<double>(blocks));
            add_outer_products(sums[worker], make(b));
        }
    });
    run.parallel(rank() + 1, static_cast<double>(workers * rank()), [&](Index j) {
        for (Index worker = 1; worker < workers; ++worker) {
            sums[0].col(j) += sums[worker].col(j);
        }
    });
    sums.resize(1);
    sums[0] = arma::symmatu(sums[0]);
    return std::move(sums[0]);
}

arma::mat Features::second_moment(const std::function<double(Index)>& weight, const Run& run,
                                  const arma::vec& centre) const {
    if (is_offloaded(samples_, run)) {
        return peers().sum(offloaded_moment(weight, centre, run));
    }
    const Index step = block_size(run);
    const auto make = [&](Index b) {
        const Indices some = sequence(std::min(step, size() - b * step), b * step);
        arma::mat v = columns(some);
        if (!centre.is_empty()) {
            v.each_col() -= centre;
        }
        v.resize(rank() + 1, some.size());
        v.row(rank()).ones();
        for (std::size_t k = 0; k < some.size(); ++k) {
            v.col(k) *= std::sqrt(weight(some[k]));
        }
        return v;
    };
    return peers().sum(sum_of_squares(divide_up(size(), step), make, run));
}

arma::mat Features::sketched_moment(const std::function<double(Index)>& weight, Index count,
                                    const Run& run) const {
    arma::mat moment =
        peers().sum(is_offloaded(samples_, run) ? offloaded_sketch(weight, count, run)
                                                : local_sketch(weight, count, run));
    if (!moment.is_finite()) {
        samples_.program().overflow();
    }
    return moment;
}

std::array<std::pair<Index, double>, 2> Features::draw_shares(double weight, Index count,
                                                              Generator& random) {
    const Index one = random.below(count);
    const Index other = (one + 1 + random.below(count - 1)) % count;
    const double amount = std::sqrt(weight / 2);
    return {{{one, random.below(2) == 0 ? amount : -amount},
             {other, random.below(2) == 0 ? amount : -amount}}};
}

arma::mat Features::local_sketch(const std::function<double(Index)>& weight, Index count,
                                 const Run& run) const {
    // A block of the sketch takes groups of adjacent samples from all over, since neighbours in a
    // file are often alike.
    const Index step = std::max<Index>(block_size(run), 2);
    const Index blocks = divide_up(std::min(count, size()), step);
    // Whitening the sum, and not each block, halves the work and squares the condition number.
    // Where float tiles serve, double has the digits for that.
    const bool whitens_last = precision() == Precision::f32;
    const auto make = [&](Index b) {
        Generator random(run.seed() * 1'000'003 + b);
        const Scratch room(block_height * stride(), precision());
        arma::mat sums(stride() + 1, step, arma::fill::zeros);
        std::array<std::pair<Index, double>, 2 * block_height> shares;
        const TileUser add = [&](const Tile& tile) {
            for (std::int32_t k = 0; k < 2 * tile.rows; ++k) {
                const auto& [target, amount] = shares[k];
                simd::accumulate(tile.values, tile.stride(), std::array{k / 2},
                                 std::span(&amount, 1),
                                 std::span(&sums.at(tile.first_column, target), tile.stride()));
            }
        };
        for (Index first = b * block_height; first < size(); first += blocks * block_height) {
            run.check();
            const Index height = std::min(block_height, size() - first);
            for (Index r = 0; r < height; ++r) {
                for (Index k = 2 * r;
                     const auto& share : draw_shares(weight(first + r), step, random)) {
                    shares[k++] = share;
                    sums.at(stride(), share.first) += share.second;
                }
            }
            for_each_part(first, height, room.values(), add);
        }
        const arma::mat own = sums.head_rows(rank());
        return arma::mat(arma::join_cols(whitens_last ? own : whitened(own), sums.row(stride())));
    };
    arma::mat moment = sum_of_squares(blocks, make, run);
    for (int side = 0; whitens_last && side < 2; ++side) {
        moment.head_rows(rank()) = whitened(moment.head_rows(rank()));
        arma::inplace_trans(moment);
    }
    return arma::symmatu(moment);
}

} // namespace mercer::detail

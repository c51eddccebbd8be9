#include "low_rank/tile_functions.hpp"

#include <mercer/detail/low_rank/features.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/storage.hpp>

namespace mercer::detail {

struct Features::Map {
    Map(const Kernel& kernel, Samples samples, arma::mat factor, std::shared_ptr<const Peers> all,
        const Run& run)
        : basis(kernel, std::move(samples), run), lower(std::move(factor)), peers(std::move(all)),
          packs(basis, sequence(basis.samples().size()), Side::columns, Precision::f64),
          is_lookup(std::ranges::count(parts_of(basis.samples()), Samples::Kind::precomputed,
                                       &Samples::kind) > 0) {
        if (!is_lookup) {
            packs.keep(run);
        }
    }

    arma::mat divide(arma::mat a, bool transposed) const {
        if (lower.n_elem == 1) {
            return a / lower[0];
        }
        return divide_by_lower(lower, std::move(a), transposed);
    }

    BoundKernel basis;
    arma::mat lower;
    std::shared_ptr<const Peers> peers;
    Strip packs;
    bool is_lookup; ///< A precomputed basis names columns of the samples, so it can be only rows.
};

Features::Features(const Kernel& kernel, Samples basis, arma::mat lower, const Samples& samples,
                   std::shared_ptr<const Peers> peers, const Run& run)
    : map_(std::make_shared<const Map>(kernel, std::move(basis), std::move(lower), std::move(peers),
                                       run)),
      samples_(map_->basis.on(samples, run)) {}

const BoundKernel& Features::basis() const { return map_->basis; }
Index Features::rank() const { return map_->packs.size(); }

const std::shared_ptr<const Peers>& Features::shared_peers() const { return map_->peers; }

double Features::cycles() const {
    const bool is_stored = stored_count_ == samples_.samples().size();
    return static_cast<double>(rank()) * (is_stored ? 2 : samples_.traits().cycles);
}

Index Features::factor_bytes() const { return 8 * static_cast<Index>(map_->lower.n_elem); }

Index Features::sweep_bytes() const {
    return static_cast<Index>(samples_.traits().thread_bytes()) + 8 * block_height * stride();
}

Index Features::block_size(const Run& run) const {
    return std::clamp<Index>(run.memory() / (128 * stride() * run.threads()), 16,
                             rank() > 2000 ? 192 : 384);
}

Features Features::measured_from(const Samples& origin) const {
    Features result = *this;
    arma::mat values(1, rank());
    fill_entries(map_->basis.on(origin), sequence(1), map_->basis, sequence(rank()), values,
                 Run::serial());
    result.at_origin_ = values.t();
    return result;
}

Features Features::subset(IndexSpan positions) const {
    Features result = *this;
    result.rows_ = std::make_shared<const Indices>(
        rows_ ? gather(*rows_, positions) : Indices(positions.begin(), positions.end()));
    return result;
}

Features Features::stored(Index bytes, const Run& run) const {
    const Index all = samples_.samples().size();
    const Index count = std::min(all, bytes / (8 * stride()));
    if (!is_worth_storing(samples_, run) || count <= stored_count_ || 2 * size() < all) {
        return *this;
    }
    const auto store = std::make_shared<const Buffer>(count * stride(), Precision::f64);
    constexpr Index step = 4 * block_height;
    run.parallel(divide_up(count, step), step * cycles(), [&](Index piece) {
        run.check();
        fill(sequence(std::min(step, count - piece * step), piece * step),
             store->values().as<double>() + piece * step * stride());
    });
    Features result = *this;
    result.stored_ = store;
    result.stored_count_ = count;
    return result;
}

Features Features::rough(double weight, double floor, const Run& run) const {
    if (map_->is_lookup || !std::isfinite(entry_bound(samples_, run).error) ||
        samples_.traits().rows < block_height || 2 * stored_count_ > size() || size() == 0) {
        return *this;
    }
    // The rounding errors of a few samples, as they are after whitening, stand for all.
    const Indices some = spread(size(), block_height);
    Features result = *this;
    auto packs =
        std::make_shared<Strip>(map_->basis, sequence(rank()), Side::columns, Precision::f32);
    packs->keep(run);
    arma::mat errors = kernel_columns(some);
    const Indices places = rows_ ? gather(*rows_, some) : some;
    for_each_tile(samples_, places, *packs, run, [&](const Tile& tile) {
        for (Index r = 0; r < tile.rows; ++r) {
            for (Index c = 0; c < tile.columns; ++c) {
                errors.at(tile.first_column + c, tile.first_row + r) -= tile.row(r).get(c);
            }
        }
    });
    const double noise =
        weight * arma::accu(arma::square(whitened(errors))) / static_cast<double>(some.size());
    if (noise < floor) {
        result.float_packs_ = std::move(packs);
        result.stored_.reset();
        result.stored_count_ = 0;
    }
    return result;
}

Index Features::stored_bytes() const { return 8 * stride() * stored_count_; }

void Features::fill(IndexSpan places, double* out) const {
    if (stored_ && std::ranges::all_of(places, [&](Index at) { return at < stored_count_; })) {
        for (const Index at : places) {
            out = std::copy_n(stored_->values().as<double>() + at * stride(), stride(), out);
        }
        return;
    }
    if (map_->is_lookup) {
        arma::mat entries(places.size(), stride(), arma::fill::zeros);
        fill_entries(samples_, places, map_->basis, sequence(rank()), entries, Run::serial());
        arma::mat(out, stride(), places.size(), false, true) = entries.t();
        return;
    }
    const Strip rows(samples_, {places.begin(), places.end()}, Side::rows, Precision::f64);
    const TileUser keep = [&](const Tile& tile) {
        for (Index r = 0; r < tile.rows; ++r) {
            std::copy_n(tile.row(r).as<double>(), tile.stride(),
                        out + (tile.first_row + r) * stride() + tile.first_column);
        }
    };
    std::vector<std::shared_ptr<const Pack>> packs;
    for (Index r = 0; r < rows.pieces(); ++r) {
        packs.push_back(rows.pack(r));
    }
    for (Index c = 0; c < map_->packs.pieces(); ++c) {
        for (Index r = 0; r < rows.pieces(); ++r) {
            use_tile(rows, r, *packs[r], map_->packs, c, *map_->packs.pack(c), keep);
        }
    }
}

void Features::for_each_part(Index first, Index count, Values room, const TileUser& use) const {
    if (!rows_ && first + count <= stored_count_) {
        use({0, count, 0, rank(), stored_->values().slice(first * stride(), count * stride())});
        return;
    }
    const Indices own = rows_ ? Indices() : sequence(count, first);
    const IndexSpan places = rows_ ? IndexSpan(*rows_).subspan(first, count) : IndexSpan(own);
    if (map_->is_lookup || places.front() < stored_count_ || count > samples_.traits().rows) {
        fill(places, room.as<double>());
        use({0, count, 0, rank(), room.slice(0, count * stride())});
        return;
    }
    const Strip& basis = float_packs_ ? *float_packs_ : map_->packs;
    const auto pack = samples_.pack(places, Side::rows, precision());
    for (Index p = 0; p < basis.pieces(); ++p) {
        const Values place =
            room.slice(count * basis.first(p), count * tile_stride(basis.count(p)));
        samples_.fill(*pack, *basis.pack(p), place);
        use({0, count, basis.first(p), basis.count(p), place});
    }
}

Features::Swept Features::sweep(const arma::mat& functions, Index amounts, Index tallies,
                                const Visit& visit, const Run& run) const {
    Swept result = is_offloaded(samples_, run)
                       ? offloaded_sweep(functions, amounts, tallies, visit, run)
                       : local_sweep(functions, amounts, tallies, visit, run);
    if (amounts > 0) {
        result.sums.head_rows(rank()) = whitened(result.sums.head_rows(rank()));
        result.sums = peers().sum(std::move(result.sums));
        if (!result.sums.is_finite()) {
            samples_.program().overflow();
        }
    }
    return result;
}

Features::Swept Features::local_sweep(const arma::mat& functions, Index amounts, Index tallies,
                                      const Visit& visit, const Run& run) const {
    const bool has_functions = functions.n_cols > 0;
    const TileFunctions applied(has_functions ? on_kernel_values(functions) : arma::mat(), stride(),
                                precision());
    arma::vec constants = has_functions ? arma::vec(functions.row(rank()).t()) : arma::vec();
    constants.resize(applied.width());

    const Index blocks = divide_up(size(), block_height);
    const Index tasks = std::clamp<Index>(blocks / 8, 1, 32 * run.lanes());
    const Index lanes = std::min(tasks, run.lanes());
    std::vector<arma::mat> sums(lanes);
    for (arma::mat& own : sums) {
        own.zeros(stride() + 1, amounts);
    }
    Swept result{{}, arma::zeros(tallies, lanes)};
    run.deal(tasks, lanes, cycles() * static_cast<double>(divide_up(size(), tasks)),
             [&](Index lane, Index task) {
                 const Scratch room(block_height * stride(), precision());
                 arma::mat values(constants.n_elem, block_height);
                 arma::mat given(amounts, block_height);
                 const Scratch by_sample(block_height * amounts, precision());
                 std::vector<Tile> parts;
                 const TileUser apply = [&](const Tile& tile) {
                     applied.add(tile, values.memptr());
                     parts.push_back(tile);
                 };
                 arma::vec own = result.tallies.col(lane);
                 for (Index b = blocks * task / tasks; b < blocks * (task + 1) / tasks; ++b) {
                     run.check();
                     const Index first = b * block_height;
                     const Index count = std::min(block_height, size() - first);
                     values.each_col() = constants;
                     parts.clear();
                     for_each_part(first, count, room.values(), apply);
                     if (!values.is_finite()) {
                         samples_.program().overflow();
                     }
                     given.zeros();
                     for (Index r = 0; r < count; ++r) {
                         visit(first + r, values.memptr() + r * rows_of(values),
                               given.memptr() + r * amounts, own.memptr());
                     }
                     if (amounts > 0) {
                         // The constant's sum takes the amounts as they are rounded, like the
                         // others.
                         by_sample.values().visit([&]<typename T>(T* rounded) {
                             for (Index o = 0; o < amounts; ++o) {
                                 for (Index r = 0; r < count; ++r) {
                                     rounded[o * block_height + r] = static_cast<T>(given.at(o, r));
                                     sums[lane].at(stride(), o) += rounded[o * block_height + r];
                                 }
                             }
                         });
                         for (const Tile& tile : parts) {
                             simd::multiply_add(
                                 {amounts, count, tile.stride(), by_sample.values().data,
                                  block_height, tile.values.data, tile.stride(),
                                  &sums[lane].at(tile.first_column, 0), stride() + 1, precision()});
                         }
                     }
                 }
                 result.tallies.col(lane) = own;
             });

    if (amounts > 0) {
        for (Index lane = 1; lane < lanes; ++lane) {
            sums[0] += sums[lane];
        }
        result.sums = arma::join_cols(sums[0].head_rows(rank()), sums[0].row(stride()));
    }
    return result;
}

arma::mat Features::values(const arma::mat& functions, const Run& run) const {
    arma::mat result = blank_matrix(size(), columns_of(functions));
    const Visit keep = [&](Index i, const double* values, double*, double*) {
        for (arma::uword o = 0; o < result.n_cols; ++o) {
            result.at(i, o) = values[o];
        }
    };
    sweep(functions, 0, 0, keep, run);
    return result;
}

arma::mat Features::combine(IndexSpan positions, const Coefficients& amounts,
                            const Run& run) const {
    const Coefficients by_row = transpose(amounts, std::ssize(positions));
    const Visit give = [&](Index i, const double*, double* given, double*) {
        for (Index k = by_row.starts[i]; k < by_row.starts[i + 1]; ++k) {
            given[by_row.rows[k]] = by_row.values[k];
        }
    };
    return subset(positions).sweep({}, amounts.outputs(), 0, give, run).sums;
}

arma::mat Features::columns(IndexSpan positions) const {
    return whitened(kernel_columns(positions));
}

arma::mat Features::whitened(arma::mat a) const { return map_->divide(std::move(a), false); }

arma::mat Features::on_kernel_values(const arma::mat& functions) const {
    return map_->divide(functions.head_rows(rank()), true);
}

arma::mat Features::kernel_columns(IndexSpan positions) const {
    arma::mat raw(stride(), positions.size(), arma::fill::none);
    fill(rows_ ? IndexSpan(gather(*rows_, positions)) : positions, raw.memptr());
    return raw.head_rows(rank());
}

Expansion Features::expand(const arma::mat& functions) const {
    const arma::mat coefficients = on_kernel_values(functions);
    arma::rowvec offsets = functions.row(rank());
    if (!at_origin_.is_empty()) {
        offsets -= arma::sum(coefficients.each_col() % at_origin_);
    }
    return make_expansion(kernel(), map_->basis.samples(), to_coefficients(coefficients),
                          to_vector(offsets));
}

} // namespace mercer::detail

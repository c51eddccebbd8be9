#include <mercer/detail/features.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/storage.hpp>

namespace mercer::detail {
namespace {

/// Samples in one block of a sweep: their kernel values should stay in the second cache.
constexpr Index block_height = 24;

/// out(r, o) = row r of `block` · column o of `weights`. With several functions, `by_feature` is
/// `weights` transposed and padded, and the rows of `out` are as long as its columns.
void apply_functions(const double* block, Index count, Index stride, const arma::mat& weights,
                     const arma::mat& by_feature, double* out) {
    if (const Index width = rows_of(by_feature); width > 0) {
        simd::multiply_add({count, rows_of(weights), width, block, stride, by_feature.memptr(),
                            width, out, width});
        return;
    }
    for (Index r = 0; r < count; ++r) {
        for (arma::uword o = 0; o < weights.n_cols; ++o) {
            *out++ += simd::dot({block + r * stride, weights.n_rows},
                                {weights.colptr(o), weights.n_rows});
        }
    }
}

} // namespace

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

Index Features::rank() const { return map_->packs.size(); }

const Peers& Features::peers() const { return *map_->peers; }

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

Features Features::subset(IndexSpan positions) const {
    Features result = *this;
    result.rows_ = std::make_shared<const Indices>(
        rows_ ? gather(*rows_, positions) : Indices(positions.begin(), positions.end()));
    return result;
}

Features Features::stored(Index bytes, const Run& run) const {
    const Index all = samples_.samples().size();
    const Index count = std::min(all, bytes / (8 * stride()));
    if (!is_worth_storing(samples_) || count <= stored_count_ || 2 * size() < all) {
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

const double* Features::kernel_rows(Index first, Index count, double* room) const {
    if (!rows_ && first + count <= stored_count_) {
        return stored_->values().as<double>() + first * stride();
    }
    fill(rows_ ? IndexSpan(*rows_).subspan(first, count) : IndexSpan(sequence(count, first)), room);
    return room;
}

Features::Swept Features::sweep(const arma::mat& functions, Index amounts, Index tallies,
                                const Visit& visit, const Run& run) const {
    const Index outputs = columns_of(functions);
    const arma::mat weights = outputs > 0 ? on_kernel_values(functions) : arma::mat();
    arma::mat by_feature;
    arma::vec constants = outputs > 0 ? arma::vec(functions.row(rank()).t()) : arma::vec();
    if (outputs > 2) {
        by_feature = arma::resize(weights.t(), round_up(outputs, simd::product_padding), rank());
        constants.resize(by_feature.n_rows);
    }

    // Blocks are dealt out in a fixed pattern, so that the sums are the same in every run.
    const Index blocks = divide_up(size(), block_height);
    const Index workers = std::clamp<Index>(blocks, 1, run.threads());
    std::vector<arma::mat> sums(workers);
    for (arma::mat& own : sums) {
        own.zeros(stride() + 1, amounts);
    }
    Swept result{{}, arma::zeros(tallies, workers)};
    run.parallel(
        workers, cycles() * static_cast<double>(divide_up(size(), workers)), [&](Index worker) {
            const Scratch room(block_height * stride(), Precision::f64);
            arma::mat values(constants.n_elem, block_height);
            arma::mat given(amounts, block_height);
            arma::mat by_sample;
            arma::vec own(tallies, arma::fill::zeros);
            for (Index b = blocks * worker / workers; b < blocks * (worker + 1) / workers; ++b) {
                run.check();
                const Index first = b * block_height;
                const Index count = std::min(block_height, size() - first);
                const double* const block = kernel_rows(first, count, room.values().as<double>());
                values.each_col() = constants;
                apply_functions(block, count, stride(), weights, by_feature, values.memptr());
                if (!values.is_finite()) {
                    samples_.program().overflow();
                }
                given.zeros();
                for (Index r = 0; r < count; ++r) {
                    visit(first + r, values.memptr() + r * rows_of(values),
                          given.memptr() + r * amounts, own.memptr());
                }
                if (amounts > 0) {
                    by_sample = given.t();
                    simd::multiply_add({amounts, count, stride(), by_sample.memptr(), block_height,
                                        block, stride(), sums[worker].memptr(), stride() + 1});
                    sums[worker].row(stride()) += arma::sum(by_sample);
                }
            }
            result.tallies.col(worker) = own;
        });

    if (amounts > 0) {
        for (Index worker = 1; worker < workers; ++worker) {
            sums[0] += sums[worker];
        }
        result.sums = peers().sum(
            arma::join_cols(map_->divide(sums[0].head_rows(rank()), false), sums[0].row(stride())));
        if (!result.sums.is_finite()) {
            samples_.program().overflow();
        }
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
    return map_->divide(kernel_columns(positions), false);
}

arma::mat Features::on_kernel_values(const arma::mat& functions) const {
    return map_->divide(functions.head_rows(rank()), true);
}

arma::mat Features::kernel_columns(IndexSpan positions) const {
    arma::mat raw(stride(), positions.size(), arma::fill::none);
    fill(rows_ ? IndexSpan(gather(*rows_, positions)) : positions, raw.memptr());
    return raw.head_rows(rank());
}

arma::mat Features::second_moment(const std::function<double(Index)>& weight, const Run& run,
                                  const arma::vec& centre) const {
    const Index step = block_size(run);
    const Index blocks = divide_up(size(), step);
    const Index room = run.memory() * 3 / 4 / (8 * (rank() + 1) * (rank() + 1));
    const Index workers = std::clamp<Index>(std::min(blocks, room), 1, run.threads());
    std::vector<arma::mat> sums(workers);
    run.parallel(workers, heavy_task, [&](Index worker) {
        sums[worker].zeros(rank() + 1, rank() + 1);
        for (Index b = worker; b < blocks; b += workers) {
            run.check();
            run.report("summing features", static_cast<double>(b) / static_cast<double>(blocks));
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
            add_outer_products(sums[worker], v);
        }
    });
    for (; sums.size() > 1; sums.pop_back()) {
        sums.front() += sums.back();
    }
    sums[0] = arma::symmatu(sums[0]);
    return peers().sum(std::move(sums[0]));
}

Expansion Features::expand(const arma::mat& functions) const {
    return make_expansion(kernel(), map_->basis.samples(),
                          to_coefficients(on_kernel_values(functions)),
                          to_vector(functions.row(rank())));
}

} // namespace mercer::detail

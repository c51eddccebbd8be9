#include "device/matrix.hpp"
#include "gradient/backward.hpp"

#include <mercer/detail/gradient/gradient.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/vectors.hpp>

namespace mercer::detail {
namespace {

/// Σ weights·values over the entries of a tile, whose padding is set to 0.
double weighted_sum(const Tile& weights, Values values) {
    for (Index r = 0; r < weights.rows && weights.columns < weights.stride(); ++r) {
        values.slice(r * weights.stride() + weights.columns, weights.stride() - weights.columns)
            .zero();
    }
    const auto size = static_cast<std::size_t>(values.size);
    return simd::dot({weights.values.as<double>(), size}, {values.as<double>(), size});
}

std::span<double> column_of(arma::mat& a, Index j) { return {a.colptr(j), a.n_rows}; }

} // namespace

Backward KernelGradient::backward() const {
    return {tape_, bound_.program(), tape_.samples, is_live_, quantities_};
}

/// One pack of rows on its way along the columns, and then back through the views.
class KernelGradient::Rows {
public:
    Rows(KernelGradient& owner, IndexSpan which, Index offset, Index lane)
        : owner_(owner), which_(which), count_(std::ssize(which)), first_(offset),
          totals_(column_of(owner.sums_, lane)), slopes_(owner.backward(), which) {}

    void add(const PackedColumns& columns, const TileUser& weights) && {
        pack_ = owner_.bound_.pack(which_, Side::rows, Precision::f64);
        sums_ = slopes_.empty_sums(columns);
        for (Index piece = 0; piece < columns.strip.pieces(); ++piece) {
            owner_.run_.check();
            add_tile(columns, piece, weights);
        }
        slopes_.add(columns, sums_);
        slopes_.pull_back(totals_);
    }

    /// The same from what `DeviceMatrix::weigh` gives these rows.
    void add(const double* results, Index stride) && {
        for (const Index slot : owner_.slots_) {
            totals_[slot] += std::reduce(results, results + count_) / 2;
            results += stride;
        }
        slopes_.add(results, stride);
        slopes_.pull_back(totals_);
    }

private:
    void add_tile(const PackedColumns& columns, Index piece, const TileUser& weights) {
        const Index first = columns.strip.first(piece);
        const Index width = columns.strip.count(piece);
        const Scratch room(count_ * tile_stride(width), Precision::f64);
        const Tile given{first_, count_, columns.first + first, width, room.values()};
        given.values.zero();
        weights(given);
        const auto pack = columns.strip.pack(piece);
        const auto fill_source = [&](Index slot, std::span<const Values> outputs) {
            owner_.bound_.program().fill_source(slot, *pack_, *pack, outputs);
        };
        const auto use = [&](Index term, Values derivative) {
            if (const Index k = term - std::ssize(owner_.slots_); k < 0) {
                totals_[owner_.slots_[term]] += weighted_sum(given, derivative) / 2;
            } else {
                simd::multiply(derivative, given.values);
                columns.partners[k].add({0, count_, first, width, derivative}, slopes_.x(k),
                                        sums_[k]);
            }
        };
        owner_.formula_.run(std::cref(fill_source), given.values.size, std::cref(use));
    }

    const KernelGradient& owner_;
    IndexSpan which_;
    Index count_;
    Index first_;
    std::unique_ptr<Pack> pack_;
    std::span<double> totals_;
    RowSlopes slopes_;
    std::vector<arma::mat> sums_; ///< By quantity.
};

KernelGradient::KernelGradient(const Kernel& kernel, const Samples& samples,
                               const std::vector<bool>& wanted, const Run& run)
    : bound_(kernel, samples, run, *Peers::alone(), &tape_), run_(run),
      positions_(parameter_positions(bound_.program())) {
    if (any_part(kernel, [](const KernelType& type) { return type.form == Form::frequencies; })) {
        fail("the kernel is on Fourier frequencies, which have no gradient");
    }
    for (const Index position : positions_) {
        wanted_.push_back(wanted.empty() || wanted[position]);
    }
    find_opaque_slots(wanted_);
    is_live_ = live_views(tape_, wanted_);
    for (std::size_t v = 1; v < tape_.views.size(); ++v) {
        width_ += is_live_[v] ? 4 * (tape_.samples[v].features() + 8) : 0;
    }
    const Program& program = bound_.program();
    slots_ = formula_slots(tape_, wanted_);
    quantities_ = moving_quantities(program, is_live_);
    terms_ = kernel_derivatives(program, slots_, quantities_);
    formula_ = Formula(terms_, program.parameters(), program.quantities());
    // The formula's arrays should stay in the second cache.
    const TileTraits traits = bound_.traits();
    const Index row_bytes = 8 * ((formula_.arrays() + 1) * traits.columns + width_);
    height_ = std::clamp<Index>(std::min<Index>(run.batch_bytes(), 1 << 19) / row_bytes / 4 * 4, 4,
                                traits.rows);
    run_ = run.claim(
        {.per_thread = static_cast<double>(height_ * row_bytes + 16 * std::ssize(wanted_))},
        "a gradient");
    sums_.zeros(wanted_.size() + 8, run_.lanes()); // padded to a cache line
    differences_.zeros(wanted_.size());
}

void KernelGradient::find_opaque_slots(std::vector<bool>& wanted) {
    for (Index slot = 0; slot < std::ssize(wanted); ++slot) {
        if (wanted[slot] && tape_.parameters[slot].is_opaque) {
            wanted[slot] = false;
            opaque_.push_back(slot);
        }
    }
    for (const QuantityMeaning& quantity : bound_.program().meanings()) {
        bool is_opaque = !quantity.has_slopes_in_features();
        for (Index v = quantity.view; v > 0; v = tape_.views[v].parent) {
            const Tape::View& view = tape_.views[v];
            for (Index slot = view.first_slot; is_opaque && slot < view.first_slot + view.slots;
                 ++slot) {
                if (wanted[slot]) {
                    wanted[slot] = false;
                    opaque_.push_back(slot);
                }
            }
            is_opaque |= !view.pullback;
        }
    }
}

void KernelGradient::add_offloaded_half(IndexSpan rows, IndexSpan columns,
                                        const PairWeights& weights) {
    DeviceMatrix matrix(bound_, columns, bound_, rows, Precision::f64, run_);
    if (terms_.empty()) {
        return;
    }
    matrix.weigh(
        terms_, quantities_, weights,
        [&](Index first, Index count, const double* results, Index stride) {
            run_.deal(divide_up(count, height_), run_.lanes(),
                      static_cast<double>(8 * height_ * width_), [&](Index lane, Index piece) {
                          const Index top = piece * height_;
                          Rows(*this, columns.subspan(first + top, std::min(height_, count - top)),
                               first + top, lane)
                              .add(results + top, stride);
                      });
        });
}

void KernelGradient::add_local_half(IndexSpan rows, IndexSpan columns, const TileUser& weights) {
    const TileTraits traits = bound_.traits();
    const Index batch =
        round_up(run_.batch_bytes() / (8 * traits.pack_size + 2 * width_ + 8) + 1, traits.columns);
    for (Index first = 0; first < std::ssize(columns) && formula_.arrays() > 0; first += batch) {
        const PackedColumns some(
            bound_, backward(),
            columns.subspan(first, std::min(batch, std::ssize(columns) - first)), first, run_);
        const double cycles =
            (traits.cycles + formula_.cycles()) * static_cast<double>(height_ * some.strip.size());
        run_.deal(divide_up(std::ssize(rows), height_), run_.lanes(), cycles,
                  [&](Index lane, Index piece) {
                      const Index top = piece * height_;
                      Rows(*this, rows.subspan(top, std::min(height_, std::ssize(rows) - top)), top,
                           lane)
                          .add(some, weights);
                  });
    }
}

void KernelGradient::add_half(IndexSpan rows, IndexSpan columns, const PairWeights& given) {
    const TileUser weights = tiles_of(given);
    if (is_offloaded(bound_, run_)) {
        add_offloaded_half(rows, columns, given);
    } else {
        add_local_half(rows, columns, weights);
    }
    add_differences([&](const BoundKernel& moved) {
        arma::vec sums(columns.size(), arma::fill::zeros);
        for_each_tile(moved, rows,
                      Strip(moved, {columns.begin(), columns.end()}, Side::columns, Precision::f64),
                      run_, [&](const Tile& tile) {
                          const Scratch room(tile.values.size, Precision::f64);
                          const Tile own{tile.first_row, tile.rows, tile.first_column, tile.columns,
                                         room.values()};
                          own.values.zero();
                          weights(own);
                          sums[tile.first_column] += weighted_sum(own, tile.values) / 2;
                      });
        return arma::accu(sums);
    });
}

double KernelGradient::natural_size(Index slot) const {
    const std::vector<double>& values = bound_.program().parameters();
    if (tape_.parameters[slot].unit != Unit::projection) {
        return values[slot] > 0 ? values[slot] : std::max(-values[slot], 1.0);
    }
    const Tape::View& view = *std::ranges::find_if(tape_.views, [&](const Tape::View& own) {
        return slot >= own.first_slot && slot < own.first_slot + own.slots;
    });
    const double largest = arma::abs(arma::vec(&values[view.first_slot], view.slots)).max();
    return largest > 0 ? largest : 1;
}

void KernelGradient::add_differences(const std::function<double(const BoundKernel&)>& sum) {
    for (const Index slot : opaque_) {
        const double value = bound_.program().parameters()[slot];
        const double most = parameter_facts(bound_.kernel())[positions_[slot]].spec->most;
        const double step = 1e-5 * natural_size(slot);
        const double below = value - step;
        const double above = std::min(value + step, most);
        const auto at = [&](double moved) {
            return sum({bound_.kernel().with(bound_.program().parameter_path(slot), moved),
                        bound_.samples(), run_});
        };
        differences_[slot] += (at(above) - at(below)) / (above - below);
    }
}

void KernelGradient::add_block(IndexSpan rows, IndexSpan columns, const arma::mat& weights) {
    for (const bool is_transposed : {false, true}) {
        add_half(is_transposed ? columns : rows, is_transposed ? rows : columns,
                 {[&](const Tile& tile) {
                     for (Index r = 0; r < tile.rows; ++r) {
                         auto* const line = tile.row(r).as<double>();
                         for (Index c = 0, i = tile.first_row + r, j = tile.first_column;
                              c < tile.columns; ++c, ++j) {
                             line[c] = is_transposed ? weights.at(j, i) : weights.at(i, j);
                         }
                     }
                 }});
    }
}

void KernelGradient::add_diagonal(IndexSpan rows, const arma::vec& weights) {
    const Index step = std::min<Index>(height_, 16);
    const TileUser twice = [&](const Tile& tile) {
        for (Index r = 0; r < tile.rows; ++r) {
            tile.row(r).set(r, 2 * weights[tile.first_row + r]);
        }
    };
    run_.deal(formula_.arrays() > 0 ? divide_up(std::ssize(rows), step) : 0, run_.lanes(), 2e4,
              [&](Index lane, Index piece) {
                  const IndexSpan some =
                      rows.subspan(piece * step, std::min(step, std::ssize(rows) - piece * step));
                  Rows(*this, some, piece * step, lane)
                      .add(PackedColumns(bound_, backward(), some, piece * step, Run::serial()),
                           twice);
              });
    add_differences([&](const BoundKernel& moved) {
        return arma::dot(weights, arma::vec(moved.diagonal(rows)));
    });
}

arma::vec KernelGradient::total() const {
    arma::vec result(flat_parameters(bound_.kernel()).size(), arma::fill::zeros);
    for (std::size_t slot = 0; slot < wanted_.size(); ++slot) {
        result[positions_[slot]] +=
            wanted_[slot] ? arma::accu(sums_.row(slot)) : differences_[slot];
    }
    if (!result.is_finite()) {
        bound_.program().overflow();
    }
    return result;
}

} // namespace mercer::detail

#include "device/matrix.hpp"
#include "gradient/backward.hpp"

#include <mercer/detail/gradient/input_gradient.hpp>
#include <mercer/detail/gram/expansion_data.hpp>
#include <mercer/detail/require.hpp>

namespace mercer {
namespace detail {
namespace {

const Samples& require_vectors(const Samples& samples) {
    if (samples.kind() != Samples::Kind::dense && samples.kind() != Samples::Kind::sparse) {
        fail("the samples are {}, but only vectors have a gradient", describe(samples.kind()));
    }
    return samples;
}

} // namespace

/// A row for each sample of the basis.
struct InputGradient::Weights {
    const arma::mat& values;
    bool is_by_row; ///< Whether each row of the result has a column, and not each function.

    Index functions() const { return is_by_row ? 1 : columns_of(values); }

    /// Returns whether any weight in the tile is not 0.
    bool write(Index function, const Tile& tile) const {
        const auto from = [&](Index r) {
            return values.colptr(is_by_row ? tile.first_row + r : function) + tile.first_column;
        };
        if (!is_by_row &&
            std::all_of(from(0), from(0) + tile.columns, [](double w) { return w == 0; })) {
            return false;
        }
        for (Index r = 0; r < tile.rows; ++r) {
            auto* const line = tile.row(r).as<double>();
            std::fill(std::copy_n(from(r), tile.columns, line), line + tile.stride(), 0.0);
        }
        return true;
    }
};

InputGradient::InputGradient(const Kernel& kernel, const Samples& basis, const Samples& x,
                             const Run& run)
    : basis_(kernel, require_vectors(basis), run, *Peers::alone(), &tape_),
      queries_(basis_.on(x, run)), run_(run),
      query_views_(basis_.program().views_of(queries_.samples(), run)),
      is_live_(tape_.views.size(), true) {
    for (std::size_t view = 0; view < tape_.views.size(); ++view) {
        widths_.push_back(std::max(tape_.samples[view].features(), query_views_[view].features()));
    }
    const Program& program = basis_.program();
    quantities_ = moving_quantities(program, is_live_);
    terms_ = kernel_derivatives(program, {}, quantities_);
    formula_ = Formula(terms_, program.parameters(), program.quantities());
}

bool InputGradient::is_exact() const {
    const auto has_pullback = [](const Tape::View& view) { return view.pullback != nullptr; };
    return std::all_of(tape_.views.begin() + 1, tape_.views.end(), has_pullback) &&
           std::ranges::all_of(basis_.program().meanings(),
                               &QuantityMeaning::has_slopes_in_features);
}

Backward InputGradient::backward(const std::vector<Samples>& samples) const {
    return {tape_, basis_.program(), samples, is_live_, quantities_, widths_};
}

void InputGradient::add_rows(IndexSpan rows, Index first_row, const PackedColumns& columns,
                             const Weights& weights, arma::mat& result) const {
    const Index count = std::ssize(rows);
    RowSlopes slopes(backward(query_views_), rows);
    std::vector sums(weights.functions(), slopes.empty_sums(columns));
    const auto pack = queries_.pack(rows, Side::rows, Precision::f64);
    for (Index piece = 0; piece < columns.strip.pieces(); ++piece) {
        run_.check();
        const Index first = columns.strip.first(piece);
        const Index width = columns.strip.count(piece);
        const Scratch room(count * tile_stride(width), Precision::f64);
        const auto theirs = columns.strip.pack(piece);
        const auto fill_source = [&](Index slot, std::span<const Values> outputs) {
            basis_.program().fill_source(slot, *pack, *theirs, outputs);
        };
        const auto use = [&](Index k, Values derivative) {
            for (Index f = 0; f < weights.functions(); ++f) {
                if (weights.write(
                        f, {first_row, count, columns.first + first, width, room.values()})) {
                    simd::multiply(room.values(), derivative);
                    columns.partners[k].add({0, count, first, width, room.values()}, slopes.x(k),
                                            sums[f][k]);
                }
            }
        };
        formula_.run(std::cref(fill_source), room.values().size, std::cref(use));
    }
    for (Index f = 0; f < weights.functions(); ++f) {
        slopes.add(columns, sums[f]);
        result(first_row, f * features(), arma::size(count, features())) +=
            slopes.pull_back({}).t();
    }
}

void InputGradient::add_offloaded(IndexSpan rows, const Weights& weights, arma::mat& result) const {
    DeviceMatrix matrix(queries_, rows, basis_, sequence(basis_.samples().size()), Precision::f64,
                        run_);
    for (Index f = 0; f < weights.functions(); ++f) {
        // A device takes its weights with the basis down the tile.
        const TileUser given = [&](const Tile& tile) {
            for (Index r = 0; r < tile.rows; ++r) {
                for (Index c = 0; c < tile.columns; ++c) {
                    tile.row(r).set(
                        c, weights.values.at(tile.first_row + r,
                                             weights.is_by_row ? tile.first_column + c : f));
                }
            }
        };
        matrix.weigh(terms_, quantities_, {given},
                     [&](Index first, Index count, const double* results, Index stride) {
                         RowSlopes slopes(backward(query_views_), rows.subspan(first, count));
                         slopes.add(results, stride);
                         result(first, f * features(), arma::size(count, features())) =
                             slopes.pull_back({}).t();
                     });
    }
}

arma::mat InputGradient::of_sums(IndexSpan rows, const Weights& weights) const {
    arma::mat result(rows.size(), weights.functions() * features(), arma::fill::zeros);
    const Indices basis = sequence(basis_.samples().size());
    if (terms_.empty() || result.is_empty() || basis.empty()) {
        return result;
    }
    const TileTraits traits = basis_.traits();
    const Index numbers = std::reduce(widths_.begin(), widths_.end()) + 8 * std::ssize(widths_);
    const Index row_bytes =
        8 * ((formula_.arrays() + 1) * traits.columns + (3 + weights.functions()) * numbers);
    const Index height = std::clamp<Index>(run_.batch_bytes() / row_bytes / 4 * 4, 4, traits.rows);
    const Run run =
        run_.claim({.per_thread = static_cast<double>(height * row_bytes)}, "a gradient");
    const Index batch =
        round_up(run.batch_bytes() / (8 * (traits.pack_size + numbers)) + 1, traits.columns);
    const bool is_local = !is_offloaded(basis_, run);
    for (Index first = 0; is_local && first < std::ssize(basis); first += batch) {
        const PackedColumns columns(
            basis_, backward(tape_.samples),
            IndexSpan(basis).subspan(first, std::min(batch, std::ssize(basis) - first)), first,
            run);
        const double cycles =
            2 * traits.cycles * static_cast<double>(height * columns.strip.size());
        run.parallel(divide_up(std::ssize(rows), height), cycles, [&](Index piece) {
            const Index top = piece * height;
            add_rows(rows.subspan(top, std::min(height, std::ssize(rows) - top)), top, columns,
                     weights, result);
        });
    }
    if (!is_local) {
        add_offloaded(rows, weights, result);
    }
    if (!result.is_finite()) {
        basis_.program().overflow();
    }
    return result;
}

arma::mat InputGradient::of_functions(const arma::mat& weights) const {
    return of_sums(sequence(queries_.samples().size()), {weights, false});
}

arma::mat InputGradient::of_own_sums(IndexSpan rows, const arma::mat& weights) const {
    return of_sums(rows, {weights, true});
}

/// Both samples of the pair move, and by symmetry each gives half.
arma::mat InputGradient::of_diagonal() const {
    constexpr Index step = 16;
    const Index size = queries_.samples().size();
    arma::mat result(size, features(), arma::fill::zeros);
    run_.parallel(terms_.empty() ? 0 : divide_up(size, step), 2e4, [&](Index piece) {
        const Indices some = sequence(std::min(step, size - piece * step), piece * step);
        const arma::mat twice = 2 * arma::eye(some.size(), some.size());
        arma::mat own(some.size(), features(), arma::fill::zeros);
        add_rows(some, 0, PackedColumns(queries_, backward(query_views_), some, 0, Run::serial()),
                 {twice, true}, own);
        result.rows(some.front(), some.back()) = own;
    });
    return result;
}

arma::mat
InputGradient::by_differences(const std::function<arma::mat(const Samples&)>& functions) const {
    arma::mat x =
        arma::resize(queries_.samples().to_matrix(), queries_.samples().size(), features());
    const arma::mat some =
        basis_.samples().subset(spread(basis_.samples().size(), 256)).to_matrix();
    arma::mat result;
    for (Index j = 0; j < features(); ++j) {
        const double deviation =
            some.n_rows > 1 && j < columns_of(some) ? arma::stddev(some.col(j)) : 0;
        const arma::vec own = x.col(j);
        // The step must show in the feature's digits.
        const arma::vec steps = 1e-5 * (deviation > 0 ? deviation : 1) + 1e-11 * arma::abs(own);
        const auto at = [&](double sign) {
            x.col(j) = own + sign * steps;
            return functions(Samples::rows(x));
        };
        const arma::mat above = at(1);
        const arma::mat slopes =
            (above - at(-1)).eval().each_col() / ((own + steps) - (own - steps));
        x.col(j) = own;
        result.resize(x.n_rows, slopes.n_cols * features());
        for (Index f = 0; f < columns_of(slopes); ++f) {
            result.col(f * features() + j) = slopes.col(f);
        }
    }
    return result;
}

} // namespace detail

arma::mat Expansion::gradient(const Samples& x, const Control& control) const {
    const detail::Run run(control);
    if (const detail::LocalFunctions* const local = impl_->local()) {
        return local->gradient(x, run);
    }
    const detail::InputGradient slopes(kernel(), basis(), x, run);
    if (!slopes.is_exact()) {
        return slopes.by_differences(
            [&](const Samples& moved) { return impl_->evaluate(moved, run); });
    }
    return slopes.of_functions(arma::mat(coefficients()));
}

} // namespace mercer

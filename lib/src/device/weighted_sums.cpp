// Σ W∘f(K) on a device: the inner product of two kernel matrices, and a kernel's gradient.

#include "device/code/texts.hpp"
#include "device/matrix.hpp"
#include "kernel/feature_fold.hpp"

#include <mercer/detail/dense/dense.hpp>

#include <fmt/format.h>

namespace mercer::detail {
namespace {

/// The helpers, with a `pull_back` that knows the part's slope.
GeneratedSource helpers_for(const RecordLayout::Part& part) {
    GeneratedSource source;
    if (part.fold) {
        source = generate_source({slope_in_row(*part.fold)}, {});
        source.text = fmt::format(
            "#define HAS_OWN_SLOPE\n"
            "FUNCTION real own_slope(real own, real theirs, IN(real) p) {{\n"
            "const real q[2] = {{theirs, own}};\nreal values[1];\n{}return values[0];\n}}\n",
            source.text);
    }
    source.text = source_preamble(Precision::f64) + source.text + device_code::helpers;
    return source;
}

} // namespace

double DeviceMatrix::inner_product(DeviceMatrix& other) {
    const Work work{.planes = 2 + layout().planes() + other.layout().planes(), .repeats = 2};
    const Shape own = shape_for(work);
    const Shape theirs = other.shape_for(work);
    const Shape shape{std::min(own.rows, theirs.rows), std::min(own.columns, theirs.columns)};
    const Sweep store = make_sweep({program().term()}, "STORE", 1);
    const Sweep weigh = other.make_sweep({other.program().term()}, "WEIGH", 1);
    const DeviceMemory totals = session_.borrow(8 * shape.rows);
    double sum = 0;
    for_each_block(shape, [&](const Block& block) {
        const DeviceMemory entries = session_.borrow(8 * block.plane());
        launch(store, block, nullptr, entries, nullptr);
        other.launch(weigh, other.block_at(shape, block.first_row, block.first_column), entries,
                     nullptr, totals);
        if (block.is_last) {
            sum += arma::accu(download(totals, block, 1).head_rows(block.rows));
        }
    });
    return sum;
}

/// As a tile, the block is transposed: W's rows are its columns.
DeviceMemory DeviceMatrix::weights_of(const PairWeights& weights, const Block& block) const {
    const Index depth = columns_of(weights.left);
    const bool is_given = weights.given || depth == 0;
    DeviceMemory result = session_.borrow(8 * block.plane());
    if (is_given) {
        const Buffer room(block.plane(), Precision::f64);
        const Index step = divide_up(1 << 14, block.stride());
        run_.parallel(divide_up(block.columns, step), 1 << 16, [&](Index piece) {
            const Index count = std::min(step, block.columns - piece * step);
            const Values some =
                room.values().slice(piece * step * block.stride(), count * block.stride());
            some.zero();
            if (weights.given) {
                weights.given(
                    {block.first_column + piece * step, count, block.first_row, block.rows, some});
            }
        });
        session_.device().upload(result, 0, room.values().data, room.values().bytes());
    }
    if (depth > 0) {
        const auto send = [&](const arma::mat& factor, Index first, Index count) {
            const arma::mat some = factor.rows(first, first + count - 1);
            return session_.send({some.memptr(), some.n_elem}, Precision::f64);
        };
        session_.device().multiply(
            {.rows = block.rows,
             .columns = block.columns,
             .depth = depth,
             .a = {send(weights.right, block.first_row, block.rows), 0, block.rows},
             .b = {send(weights.left, block.first_column, block.columns), 0, block.columns, true},
             .c = {result, 0, block.stride()},
             .adds = is_given});
    }
    return result;
}

void DeviceMatrix::weigh(const std::vector<Term>& terms, IndexSpan quantities,
                         const PairWeights& weights, const Sink& sink) {
    const Index kept = std::ssize(quantities);
    Indices starts = {std::ssize(terms)}; // of each quantity's slopes, among a row's results
    for (const Index q : quantities) {
        const RecordLayout::Part& part = layout().parts()[q];
        starts.push_back(starts.back() +
                         (part.route == RecordLayout::Route::self ? 0 : part.width));
    }
    const Index count = starts.back();
    const Index depth = columns_of(weights.left);
    const Shape shape = shape_for({.planes = 1 + kept,
                                   .crosses = weights.given != nullptr,
                                   .row_numbers = count + depth,
                                   .column_numbers = depth,
                                   .repeats = 4 + static_cast<double>(terms.size()) / 4});
    const Sweep sweep = make_sweep(terms, "WEIGH", std::ssize(terms), kept);
    const DeviceMemory totals = session_.borrow(8 * count * shape.rows);
    for_each_block(shape, [&](const Block& block) {
        const DeviceMemory weighted = session_.borrow(8 * kept * block.plane());
        launch(sweep, block, weights_of(weights, block), weighted, totals);
        for (Index k = 0; k < kept; ++k) {
            if (const RecordLayout::Part& part = layout().parts()[quantities[k]];
                starts[k + 1] > starts[k]) {
                const GeneratedSource helpers = helpers_for(part);
                session_.device().launch(
                    helpers.text, "pull_back", block.groups(),
                    divide_up(part.width, DeviceSession::band),
                    {block.x, block.rows, block.z, block.columns, block.stride(), layout().size(),
                     part.first, part.width, part.kind, weighted, k, block.is_first() ? 0 : 1,
                     totals, starts[k], session_.send(helpers.numbers, Precision::f64)});
            }
        }
        if (block.is_last) {
            sink(block.first_row, block.rows, download(totals, block, count).memptr(),
                 block.stride());
        }
    });
}

} // namespace mercer::detail

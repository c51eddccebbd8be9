// Evaluating an Expansion. A batch of samples lies along the vectors and the basis down the tile,
// so one kernel value serves every function that uses its basis sample. For a few samples the roles
// are swapped, since they would leave the vectors all but empty.
#include "gram/coefficient_block.hpp"

#include <mercer/detail/require.hpp>

#include <atomic>

namespace mercer::detail {
namespace {

/// Batches of samples shrink so that each thread holds about this many values at most.
constexpr Index most_sums = Index{1} << 20;
constexpr Index few_samples = 4;

/// Makes `*place` once. No lock is held meanwhile: while it waits, this thread may run a task that
/// needs the same.
template <typename T, typename Make>
const T& made_once(std::unique_ptr<const T>& place, std::mutex& mutex, const Make& make) {
    if (const std::lock_guard lock(mutex); place) {
        return *place;
    }
    auto made = std::make_unique<const T>(make());
    const std::lock_guard lock(mutex);
    if (!place) {
        place = std::move(made);
    }
    return *place;
}

} // namespace

struct ExpansionData::Plan {
    std::vector<CoefficientBlock> pieces;
};

struct ExpansionData::SwappedPlan {
    struct Run {
        Index output, first_row, first_value, count;
    };
    Strip basis;
    std::vector<Run> runs; ///< Stretches of adjacent rows, with short gaps filled by zeros.
    std::vector<double> values;
};

ExpansionData::ExpansionData(const Kernel& kernel, Samples basis, Coefficients coefficients,
                             std::vector<double> offsets)
    : basis_(kernel, std::move(basis)), coefficients_(std::move(coefficients)),
      offsets_(std::move(offsets)) {
    check_coefficients(coefficients_, basis_.samples().size());
    if (std::ssize(offsets_) != coefficients_.outputs() ||
        !std::ranges::all_of(offsets_, [](double b) { return std::isfinite(b); })) {
        fail("each of the {} functions needs one finite offset", coefficients_.outputs());
    }
}

ExpansionData::~ExpansionData() = default;

Strip ExpansionData::basis_strip(Side side) const {
    return {basis_, sequence(basis_.samples().size()), side, Precision::f64};
}

const Strip* ExpansionData::packed_rows(const Run& run) const {
    if (8 * basis_.samples().size() * basis_.traits().pack_size > run.memory()) {
        return nullptr;
    }
    return &made_once(packed_rows_, planning_, [&] {
        Strip strip = basis_strip(Side::rows);
        strip.keep(run);
        return strip;
    });
}

void ExpansionData::evaluate_few(const BoundKernel& queries, const Run& run,
                                 const Sink& sink) const {
    const SwappedPlan& plan = made_once(swapped_plan_, planning_, [&] {
        SwappedPlan made{basis_strip(Side::columns), {}, {}};
        made.basis.keep(run);
        const Coefficients& c = coefficients_;
        for (Index o = 0; o < c.outputs(); ++o) {
            for (Index k = c.starts[o]; k < c.starts[o + 1]; ++k) {
                if (k == c.starts[o] || c.rows[k] - c.rows[k - 1] > 32) {
                    made.runs.push_back({o, c.rows[k], std::ssize(made.values), 0});
                }
                SwappedPlan::Run& last = made.runs.back();
                last.count = c.rows[k] - last.first_row + 1;
                made.values.resize(last.first_value + last.count);
                made.values.back() = c.values[k];
            }
        }
        return made;
    });
    const Index count = queries.samples().size();
    const Scratch scratch(tile_stride(plan.basis.size()), Precision::f64);
    const std::span<const double> line(scratch.values().as<double>(), plan.basis.size());
    for (Index i = 0; i < count; ++i) {
        const auto pack = queries.pack(IndexSpan(&i, 1), Side::rows, Precision::f64);
        for (Index p = 0; p < plan.basis.pieces(); ++p) {
            basis_.fill(
                *pack, *plan.basis.pack(p),
                scratch.values().slice(plan.basis.first(p), tile_stride(plan.basis.count(p))));
        }
        std::vector<double> sums = offsets_;
        for (const SwappedPlan::Run& stretch : plan.runs) {
            sums[stretch.output] +=
                simd::dot(line.subspan(stretch.first_row, stretch.count),
                          std::span(plan.values).subspan(stretch.first_value, stretch.count));
        }
        if (!std::ranges::all_of(sums, [](double sum) { return std::isfinite(sum); })) {
            basis_.program().overflow();
        }
        sink(i, 1, sums.data(), 1);
    }
}

void ExpansionData::evaluate(const Samples& x, const Run& whole, const Sink& sink) const {
    const BoundKernel queries = basis_.on(x, whole);
    const Index packed_bytes = 8 * tile_stride(basis_.samples().size()) * basis_.traits().pack_size;
    if (x.size() <= few_samples && basis_.program().can_swap_sides() &&
        packed_bytes <= whole.memory()) {
        whole.check();
        evaluate_few(queries, whole, sink);
        return;
    }
    const Index outputs = std::ssize(offsets_);
    const Index sums_each = std::min(most_sums, whole.memory() / 32 / whole.threads());
    const Index batch =
        std::min(tile_stride(sums_each / (outputs + 1) + 1), basis_.traits().columns);
    const Run run = whole.claim(
        {.per_thread = basis_.traits().thread_bytes() + static_cast<double>(8 * batch * outputs)},
        "predicting");
    std::optional<Strip> unpacked;
    const Strip* const packed = packed_rows(run);
    const Strip& basis = packed != nullptr ? *packed : unpacked.emplace(basis_strip(Side::rows));
    const Plan& plan = made_once(plan_, planning_,
                                 [&] { return Plan{CoefficientBlock::cut(coefficients_, basis)}; });
    const Strip columns(queries, sequence(x.size()), Side::columns, Precision::f64, batch);
    const double cycles =
        basis_.traits().cycles * static_cast<double>((basis.size() + 1) * columns.count(0));
    std::atomic<Index> done = 0;
    run.parallel(columns.pieces(), cycles, [&](Index piece) {
        const Index count = columns.count(piece);
        const Index stride = tile_stride(count);
        const Scratch scratch(std::ssize(offsets_) * stride, Precision::f64);
        double* const sums = scratch.values().as<double>();
        scratch.values().zero();
        const auto pack = columns.pack(piece);
        for (Index p = 0; p < basis.pieces(); ++p) {
            run.check();
            use_tile(basis, p, *basis.pack(p), columns, piece, *pack,
                     [&](const Tile& tile) { plan.pieces[p].apply(tile, sums, stride); });
        }
        for (Index o = 0; o < std::ssize(offsets_); ++o) {
            std::fill(sums + o * stride + count, sums + (o + 1) * stride, 0.0);
            simd::affine(scratch.values().slice(o * stride, stride), 1, offsets_[o]);
        }
        if (!simd::all_finite(scratch.values())) {
            basis_.program().overflow();
        }
        sink(columns.first(piece), count, sums, stride);
        run.report("predicting",
                   static_cast<double>(++done) / static_cast<double>(columns.pieces()));
    });
}

} // namespace mercer::detail

// Evaluating an Expansion. A batch of samples lies along the vectors and the basis down the tile,
// so one kernel value serves every function that uses its basis sample. For a few samples the roles
// are swapped, since they would leave the vectors all but empty.
#include "device/matrix.hpp"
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

ExpansionData::ExpansionData(const ExpansionData& global,
                             std::shared_ptr<const LocalFunctions> local)
    : basis_(global.basis_), coefficients_(global.coefficients_), offsets_(global.offsets_),
      local_(std::move(local)) {}

ExpansionData::~ExpansionData() = default;

Strip ExpansionData::basis_strip(Side side, Precision precision) const {
    return {basis_, sequence(basis_.samples().size()), side, precision};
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
    const WorkingFor working(run);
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

void ExpansionData::evaluate_offloaded(const BoundKernel& queries, const Run& run,
                                       const Sink& sink) const {
    constexpr Index step = 256;
    const Index size = queries.samples().size();
    const Index outputs = std::ssize(offsets_);
    DeviceMatrix(queries, sequence(size), basis_, sequence(basis_.samples().size()), Precision::f64,
                 run)
        .multiply(coefficients_, [&](Index first, Index count, double* values, Index stride) {
            arma::mat sums(values, stride, outputs, false);
            sums.each_row() += arma::rowvec(offsets_);
            if (!sums.is_finite()) {
                basis_.program().overflow();
            }
            run.parallel(divide_up(count, step), static_cast<double>(4 * step * outputs),
                         [&](Index piece) {
                             const Index top = piece * step;
                             sink(first + top, std::min(step, count - top), values + top, stride);
                         });
            run.report("predicting",
                       static_cast<double>(first + count) / static_cast<double>(size));
        });
}

void ExpansionData::evaluate(const Samples& x, const Run& whole, const Sink& sink) const {
    if (local_) {
        sink(0, x.size(), local_->evaluate(x, whole).memptr(), x.size());
        return;
    }
    const BoundKernel queries = basis_.on(x, whole);
    const Index packed_bytes = 8 * tile_stride(basis_.samples().size()) * basis_.traits().pack_size;
    if (is_offloaded(basis_, whole)) {
        evaluate_offloaded(queries, whole, sink);
    } else if (x.size() <= few_samples && basis_.program().can_swap_sides() &&
               packed_bytes <= whole.memory()) {
        whole.check();
        evaluate_few(queries, whole, sink);
    } else {
        evaluate_many(queries, nullptr, whole, sink);
    }
}

std::vector<double> ExpansionData::float_errors(const Run& run) const {
    if (is_offloaded(basis_, run)) {
        return {};
    }
    const Bound bound = basis_.bound();
    std::vector<double> errors(offsets_.size());
    for (Index o = 0; o < coefficients_.outputs(); ++o) {
        for (Index k = coefficients_.starts[o]; k < coefficients_.starts[o + 1]; ++k) {
            errors[o] += std::abs(coefficients_.values[k]);
        }
        errors[o] =
            (errors[o] + 1e-300) * (bound.error + simd::accumulate_rounding * bound.magnitude);
    }
    return errors;
}

std::vector<std::uint8_t> ExpansionData::estimate(const Samples& x, const Run& run,
                                                  const Sink& sink) const {
    std::vector<std::uint8_t> unbounded(x.size());
    evaluate_many(basis_.on(x, run), &unbounded, run, sink);
    return unbounded;
}

void ExpansionData::evaluate_many(const BoundKernel& queries, std::vector<std::uint8_t>* unbounded,
                                  const Run& whole, const Sink& sink) const {
    const Precision precision = unbounded != nullptr ? Precision::f32 : Precision::f64;
    const Index size = queries.samples().size();
    const Index outputs = std::ssize(offsets_);
    const Index sums_each = std::min(most_sums, whole.memory() / 32 / whole.threads());
    const Index batch =
        std::min({tile_stride(sums_each / (outputs + 1) + 1), basis_.traits().columns,
                  tile_stride(size / whole.threads() + 1)});
    const Run run = whole.claim(
        {.per_thread = basis_.traits().thread_bytes() + static_cast<double>(8 * batch * outputs)},
        "predicting");
    // Packs in double stay for the next call; those in float are made only for large ones.
    const Strip* const packed = precision == Precision::f64 ? packed_rows(run) : nullptr;
    std::optional<Strip> own;
    if (packed == nullptr &&
        own.emplace(basis_strip(Side::rows, precision)).bytes() <= run.memory()) {
        own->keep(run);
    }
    const Strip& basis = packed != nullptr ? *packed : *own;
    const Plan& plan = made_once(plan_, planning_,
                                 [&] { return Plan{CoefficientBlock::cut(coefficients_, basis)}; });
    const Strip columns(queries, sequence(size), Side::columns, precision, batch);
    const double cycles =
        basis_.traits().cycles * static_cast<double>((basis.size() + 1) * columns.count(0));
    // Threads that have no batch of their own take a part of the basis.
    const Index parts = std::clamp<Index>(run.threads() / std::max<Index>(columns.pieces(), 1), 1,
                                          divide_up(basis.pieces() + 1, 8));
    std::atomic<Index> done = 0;
    run.parallel(columns.pieces(), cycles, [&](Index piece) {
        const Index count = columns.count(piece);
        const Index stride = tile_stride(count);
        const Scratch scratch(parts * outputs * stride, Precision::f64);
        scratch.values().zero();
        const auto sums_of = [&](Index part) {
            return scratch.values().slice(part * outputs * stride, outputs * stride);
        };
        const auto pack = columns.pack(piece);
        bool is_wanted = true;
        if (unbounded != nullptr) {
            const std::span flags = std::span(*unbounded).subspan(columns.first(piece), count);
            basis_.program().mark_unbounded(*pack, flags);
            is_wanted = std::ranges::count(flags, 0) > 0;
        }
        run.parallel(
            is_wanted ? parts : 0, cycles / static_cast<double>(4 * parts), [&](Index part) {
                for (Index p = basis.pieces() * part / parts;
                     p < basis.pieces() * (part + 1) / parts; ++p) {
                    run.check();
                    use_tile(basis, p, *basis.pack(p), columns, piece, *pack,
                             [&](const Tile& tile) {
                                 plan.pieces[p].apply(tile, sums_of(part).as<double>(), stride);
                             });
                }
            });
        for (Index part = 1; part < parts; ++part) {
            simd::add(sums_of(0), sums_of(part));
        }
        double* const sums = scratch.values().as<double>();
        for (Index o = 0; o < std::ssize(offsets_); ++o) {
            std::fill(sums + o * stride + count, sums + (o + 1) * stride, 0.0);
            simd::affine(scratch.values().slice(o * stride, stride), 1, offsets_[o]);
        }
        if (unbounded == nullptr && !simd::all_finite(sums_of(0))) {
            basis_.program().overflow();
        }
        sink(columns.first(piece), count, sums, stride);
        run.report("predicting",
                   static_cast<double>(++done) / static_cast<double>(columns.pieces()));
    });
}

} // namespace mercer::detail

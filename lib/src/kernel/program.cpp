#include <mercer/detail/kernel/program.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/storage.hpp>

#include <array>

namespace mercer::detail {

namespace {

struct ProgramPack : Pack {
    std::vector<std::unique_ptr<Pack>> by_slot;
    Indices samples;
};

} // namespace

const Samples& Program::samples_of(Index view, std::map<Index, Samples>& seen,
                                   const Run& run) const {
    if (!seen.contains(view)) {
        const View& own = views_[view];
        const Samples& parent = samples_of(own.parent, seen, run);
        seen.emplace(view,
                     own.features ? apply_view(parent, own.features, run) : own.map(parent, run));
    }
    return seen.at(view);
}

bool Program::keeps_features_apart(Index view) const {
    const View& own = views_[view];
    return view == 0 ||
           ((own.features || own.facts.images_per_feature) && keeps_features_apart(own.parent));
}

Program::Inputs Program::prepare(const Samples& samples, const Run& run) const {
    std::map<Index, Samples> seen = {{0, samples}};
    Inputs inputs;
    for (const Slot& slot : slots_) {
        inputs.push_back({slot.source->prepare(samples_of(slot.view, seen, run))});
    }
    return inputs;
}

bool Program::can_swap_sides() const {
    return std::ranges::all_of(slots_,
                               [](const Slot& slot) { return slot.source->can_swap_sides(); });
}

void Program::stage(Inputs& inputs, const Run& run) const {
    for (std::size_t s = 0; s < slots_.size(); ++s) {
        if (!inputs[s].staged) {
            inputs[s].staged = slots_[s].source->stage(inputs[s].samples, run);
        }
    }
}

std::unique_ptr<Pack> Program::pack(const Inputs& inputs, IndexSpan which, Side side,
                                    Precision precision) const {
    auto result = std::make_unique<ProgramPack>();
    result->samples.assign(which.begin(), which.end());
    for (std::size_t s = 0; s < slots_.size(); ++s) {
        result->by_slot.push_back(slots_[s].source->pack(inputs[s], which, side, precision));
    }
    return result;
}

void Program::mark_unbounded(const Pack& pack, std::span<std::uint8_t> flags) const {
    for (std::size_t s = 0; s < slots_.size(); ++s) {
        slots_[s].source->mark_unbounded(*static_cast<const ProgramPack&>(pack).by_slot[s], flags);
    }
}

void Program::fill_source(Index slot, const Pack& rows, const Pack& columns,
                          std::span<const Values> out) const {
    slots_[slot].source->fill(*static_cast<const ProgramPack&>(rows).by_slot[slot],
                              *static_cast<const ProgramPack&>(columns).by_slot[slot], out);
}

void Program::fill(const Pack& rows, const Pack& columns, Values out) const {
    const auto from_packs = [&](Index slot, std::span<const Values> outputs) {
        fill_source(slot, rows, columns, outputs);
    };
    fill(std::cref(from_packs), static_cast<const ProgramPack&>(rows).samples,
         static_cast<const ProgramPack&>(columns).samples, out);
}

void Program::fill(const SourceFill& fill_source, IndexSpan rows, IndexSpan columns,
                   Values out) const {
    formula_.run(fill_source, out);

    // The bound covers the reference samples; callers check what they get from others.
    if (!is_surely_finite() && !simd::all_finite(out)) {
        const Index stride = tile_stride(std::ssize(columns));
        for (Index at = 0; at < out.size; ++at) {
            if (at % stride >= std::ssize(columns)) {
                out.set(at, 0);
            } else if (!std::isfinite(out.get(at)) && out.precision == Precision::f64) {
                refuse_value(out.get(at), columns[at % stride], rows[at / stride]);
            }
        }
    }
}

std::vector<double> Program::diagonal(const Inputs& inputs, IndexSpan which) const {
    constexpr Index batch = 4096;
    std::vector<double> result(round_up(std::ssize(which), simd::padding));
    for (Index first = 0; first < std::ssize(which); first += batch) {
        const Index count = std::min(batch, std::ssize(which) - first);
        const auto fill_source = [&](Index slot, std::span<const Values> outputs) {
            for (Index output = 0; output < std::ssize(outputs); ++output) {
                outputs[output].zero();
                for (Index i = 0; i < count; ++i) {
                    outputs[output].set(i, slots_[slot].source->self(inputs[slot].samples,
                                                                     which[first + i], output));
                }
            }
        };
        formula_.run(fill_source, Values(result).slice(first, round_up(count, simd::padding)));
    }
    result.resize(which.size());
    for (std::size_t k = 0; k < which.size(); ++k) {
        if (!std::isfinite(result[k])) {
            refuse_value(result[k], which[k], which[k]);
        }
    }
    return result;
}

void Program::overflow() const {
    fail("a value is not finite in double precision: rescale the samples, or change the "
         "parameters of the kernel {}",
         brief_text(kernel_));
}

void Program::refuse_value(double value, Index first, Index second) const {
    fail("the value for rows {} and {} (numbered from 0) is {}, and so not finite in double "
         "precision: {} {}",
         first, second, std::isnan(value) ? "NaN" : "infinite",
         std::isnan(value) ? "they overflow, or lie outside the domain of the kernel"
                           : "rescale the samples, or change the parameters of the kernel",
         brief_text(kernel_));
}

std::vector<Samples> Program::views_of(const Samples& samples, const Run& run) const {
    std::map<Index, Samples> seen = {{0, samples}};
    std::vector<Samples> views;
    for (Index view = 0; view < std::ssize(views_); ++view) {
        views.push_back(samples_of(view, seen, run));
    }
    return views;
}

BoundKernel::BoundKernel(const Kernel& kernel, Samples samples, const Run& run, const Peers& peers,
                         Tape* tape)
    : samples_(std::move(samples)),
      program_(std::make_shared<const Program>(kernel, samples_, inputs_, peers, run, tape)),
      identity_(std::make_shared<const bool>(true)) {}

BoundKernel::BoundKernel(std::shared_ptr<const Program> program, Samples samples, const Run& run)
    : samples_(std::move(samples)), inputs_(program->prepare(samples_, run)),
      program_(std::move(program)), identity_(std::make_shared<const bool>(false)) {}

Bound BoundKernel::bound() const {
    Bound result = program_->bound();
    result.is_of_rounded_samples = std::ranges::any_of(
        inputs_, [](const Input& input) { return input.staged && input.staged->is_rounded(); });
    return result;
}

BoundKernel BoundKernel::on(const Samples& others, const Run& run) const {
    return {program_, conform(others, samples_), run};
}

} // namespace mercer::detail

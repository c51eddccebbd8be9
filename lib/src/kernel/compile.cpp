// From a kernel expression to a Program.

#include "kernel/vector_source.hpp"

#include <fmt/format.h>

#include <map>

namespace mercer::detail {

namespace {

/// A rough cost of one elementwise step on one entry.
constexpr double step_cycles = 1.5;

double count_steps(const Term& term) {
    double steps = term.operands.empty() ? 0 : 1;
    for (const Term& operand : term.operands) {
        steps += count_steps(operand);
    }
    return steps;
}

} // namespace

struct Builder::Draft {
    /// The quantities that stand for one pairing's overlap and distance; -1 until asked for.
    struct Request {
        Index overlap = -1;
        Index distance = -1;
    };

    Program& program;
    const Peers& peers;
    std::map<Index, Samples> references; ///< By view. A map, so that references to them last.
    std::map<std::pair<Index, std::string>, Index> views = {};
    std::map<std::pair<Index, std::string>, Index> quantities = {};
    std::map<std::pair<Index, Pairing>, Request> requests = {};

    Term use(Index& quantity) {
        if (quantity < 0) {
            quantity = std::ssize(program.quantities_);
            program.quantities_.emplace_back();
        }
        ++program.quantities_[quantity].uses;
        return {.quantity = quantity};
    }

    /// Vector sources are made last, when all that is wanted of each is known.
    void make_sources() {
        for (const auto& [key, request] : requests) {
            const auto [view, pairing] = key;
            const Wanted wanted{pairing, request.overlap >= 0, request.distance >= 0};
            const Index first = std::ssize(program.slots_);
            program.signature_ += fmt::format("pairs {} {} {} {};", view, static_cast<int>(pairing),
                                              wanted.overlap, wanted.distance);
            for (auto& source : make_vector_sources(references.at(view), wanted)) {
                program.slots_.push_back({view, std::move(source)});
            }
            if (wanted.overlap) {
                program.quantities_[request.overlap].slot = first;
            }
            if (wanted.distance) {
                Program::Quantity& distance = program.quantities_[request.distance];
                distance.slot = std::ssize(program.slots_) - 1;
                distance.output = program.slots_.back().source->outputs() - 1;
            }
        }
    }
};

const Samples& Builder::samples() const { return draft_->references.at(view_); }

const Peers& Builder::peers() const { return draft_->peers; }

Term Builder::overlap(Pairing pairing) const {
    return draft_->use(draft_->requests[{view_, pairing}].overlap);
}

Term Builder::distance(Pairing pairing) const {
    return draft_->use(draft_->requests[{view_, pairing}].distance);
}

Term Builder::quantity(const std::string& key, std::shared_ptr<const Source> source) const {
    Program& program = draft_->program;
    const auto [entry, is_new] = draft_->quantities.try_emplace({view_, key}, -1);
    Term term = draft_->use(entry->second);
    if (is_new) {
        program.quantities_.back().slot = std::ssize(program.slots_);
        program.slots_.push_back({view_, std::move(source)});
        program.signature_ += fmt::format("source {} {};", view_, key);
    }
    return term;
}

Builder Builder::mapped(const std::string& key, SampleMap map) const {
    auto& views = draft_->program.views_;
    const auto [entry, is_new] = draft_->views.try_emplace({view_, key}, std::ssize(views));
    if (is_new) {
        draft_->references.emplace(entry->second, map(samples()));
        views.push_back({view_, std::move(map)});
        draft_->program.signature_ += fmt::format("view {} {};", view_, key);
    }
    return {*draft_, entry->second};
}

Term Builder::compile(Kernel& kernel) const {
    auto node = std::make_shared<KernelNode>(impl(kernel));
    for (std::size_t i = 0; i < node->arguments.size(); ++i) {
        if (node->type->parameters[i].rule == Rule::gamma &&
            !std::holds_alternative<double>(node->arguments[i])) {
            node->arguments[i] = default_gamma(Vectors(samples()), peers());
        }
    }
    Term term = node->type->build(*node, *this);
    kernel = Access::wrap<Kernel>(std::move(node));
    return term;
}

Program::Program(Kernel kernel, const Samples& reference, Inputs& reference_inputs,
                 const Peers& peers)
    : kernel_(std::move(kernel)), views_(1) {
    Builder::Draft draft{*this, peers, {{0, reference}}};
    root_ = Builder(draft, 0).compile(kernel_);
    draft.make_sources();

    constexpr Index unlimited = std::numeric_limits<Index>::max();
    traits_ = {unlimited, unlimited, step_cycles * count_steps(root_), 0};
    reference_inputs.clear();
    for (const auto& [view, source] : slots_) {
        reference_inputs.push_back({source->prepare(draft.references.at(view))});
        const TileTraits own = source->traits();
        traits_ = {std::min(traits_.rows, own.rows), std::min(traits_.columns, own.columns),
                   traits_.cycles + own.cycles, traits_.pack_size + own.pack_size,
                   traits_.workspace + own.workspace};
    }

    bound_ = bound_of(root_);
    if (!(bound_.error < 1e-2 * bound_.magnitude)) {
        bound_.error = Bound().error;
    }
}

Bound Program::bound_of(const Term& term) const {
    Bound bound;
    if (term.quantity >= 0) {
        const Quantity& quantity = quantities_[term.quantity];
        bound = slots_[quantity.slot].source->bound(quantity.output);
    } else {
        bound = bound_of(term.operands.front());
        for (const Term& operand : std::span(term.operands).subspan(1)) {
            bound = term.combine_bounds != nullptr ? term.combine_bounds(bound, bound_of(operand))
                                                   : Bound();
        }
        if (term.profile) {
            bound = term.profile_bound ? term.profile_bound(bound) : Bound();
        }
    }
    if (!(bound.magnitude > 1e-15 &&
          bound.magnitude < 1e15)) { // products could leave float's range
        bound.error = Bound().error;
    }
    return bound;
}

} // namespace mercer::detail

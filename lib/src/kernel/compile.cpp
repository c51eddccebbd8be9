// From a kernel expression to a Program.

#include "kernel/vector_source.hpp"

#include <fmt/format.h>

namespace mercer::detail {

struct Builder::Draft {
    /// The quantities that stand for one pairing's overlap and distance; -1 until asked for.
    struct Request {
        Index overlap = -1;
        Index distance = -1;
    };

    Program& program;
    const Peers& peers;
    const Run& run;
    std::map<Index, Samples> references; ///< By view, as they are needed.
    std::map<std::pair<Index, std::string>, Index> views = {};
    std::map<std::pair<Index, std::string>, Index> quantities = {};
    std::map<std::pair<Index, Pairing>, Request> requests = {};
    std::map<std::string_view, Index> kernels_seen = {}; ///< By name.

    const Samples& samples(Index view) { return program.samples_of(view, references, run); }

    Term use(Index& quantity) {
        if (quantity < 0) {
            quantity = std::ssize(program.quantities_);
            program.quantities_.emplace_back();
        }
        return Term::quantity(quantity);
    }

    /// The number of `view`, or of an earlier one with the same parent and `key`.
    Index add_view(Program::View view, const std::string& key) {
        const auto [entry, is_new] =
            views.try_emplace({view.parent, key}, std::ssize(program.views_));
        if (is_new) {
            program.signature_ += fmt::format("view {} {};", view.parent, key);
            program.views_.push_back(std::move(view));
        }
        return entry->second;
    }

    /// Vector sources are made last, when all that is wanted of each is known.
    void make_sources() {
        for (const auto& [key, request] : requests) {
            const auto [view, pairing] = key;
            const Wanted wanted{pairing, request.overlap >= 0, request.distance >= 0};
            const Index first = std::ssize(program.slots_);
            program.signature_ += fmt::format("pairs {} {} {} {};", view, static_cast<int>(pairing),
                                              wanted.overlap, wanted.distance);
            for (auto& source : make_vector_sources(samples(view), wanted, run)) {
                program.slots_.push_back({view, std::move(source)});
            }
            if (wanted.overlap) {
                program.quantities_[request.overlap].source = first;
            }
            if (wanted.distance) {
                program.quantities_[request.distance] = {
                    std::ssize(program.slots_) - 1, program.slots_.back().source->outputs() - 1};
            }
        }
        for (QuantityOrigin& quantity : program.quantities_) {
            quantity.outputs = program.source(quantity.source).outputs();
            quantity.bound = program.source(quantity.source).bound(quantity.output);
        }
    }
};

const Samples& Builder::samples() const { return draft_->samples(view_); }
const Peers& Builder::peers() const { return draft_->peers; }
const Run& Builder::run() const { return draft_->run; }

Term Builder::parameter(std::string_view name) const {
    Program& program = draft_->program;
    program.parameters_.push_back(node_->number(name));
    program.parameter_names_.push_back({node_->type->name, ordinal_, name});
    return Term::parameter(std::ssize(program.parameters_) - 1);
}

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
        program.quantities_.back().source = std::ssize(program.slots_);
        program.slots_.push_back({view_, std::move(source)});
        program.signature_ += fmt::format("source {} {};", view_, key);
    }
    return term;
}

Builder Builder::on_view(Index view) const {
    Builder result = *this;
    result.view_ = view;
    return result;
}

Builder Builder::mapped(const std::string& key, SampleMap map) const {
    return on_view(draft_->add_view({view_, std::move(map)}, key));
}

Builder Builder::viewed(const FeatureView& view) const {
    const Program::View& own = draft_->program.views_[view_];
    const auto whole =
        std::make_shared<const FeatureView>(own.features ? view.after(*own.features) : view);
    return on_view(draft_->add_view({own.features ? own.parent : view_, {}, whole}, whole->key()));
}

Term Builder::compile(Kernel& kernel) const {
    auto node = std::make_shared<KernelNode>(impl(kernel));
    for (std::size_t i = 0; i < node->arguments.size(); ++i) {
        if (node->type->parameters[i].rule == Rule::gamma &&
            !std::holds_alternative<double>(node->arguments[i])) {
            node->arguments[i] = default_gamma(Vectors(samples()), peers(), run());
        }
    }
    Builder own = *this;
    own.node_ = node.get();
    own.ordinal_ = ++draft_->kernels_seen[node->type->name];
    Term term = node->type->build(*node, own);
    kernel = Access::wrap<Kernel>(std::move(node));
    return term;
}

Program::Program(Kernel kernel, const Samples& reference, Inputs& reference_inputs,
                 const Peers& peers, const Run& run)
    : kernel_(std::move(kernel)), views_(1) {
    Builder::Draft draft{*this, peers, run, {{0, reference}}};
    term_ = Builder(draft).compile(kernel_);
    draft.make_sources();
    formula_ = Formula(term_, parameters_, quantities_);

    traits_ = {384, 192, formula_.cycles(), 0};
    reference_inputs.clear();
    for (const auto& [view, source] : slots_) {
        reference_inputs.push_back({source->prepare(draft.samples(view))});
        const TileTraits own = source->traits();
        traits_ = {std::min(traits_.rows, own.rows), std::min(traits_.columns, own.columns),
                   traits_.cycles + own.cycles, traits_.pack_size + own.pack_size,
                   traits_.workspace + own.workspace};
    }
}

std::string Program::parameter_path(Index slot) const {
    const auto& [kernel, ordinal, name] = parameter_names_[slot];
    return fmt::format("{}{}.{}", kernel, ordinal > 1 ? std::to_string(ordinal) : "", name);
}

} // namespace mercer::detail

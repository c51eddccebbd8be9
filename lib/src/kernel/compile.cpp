// From a kernel expression to a Program.

#include "kernel/feature_fold.hpp"
#include "kernel/vector_source.hpp"
#include "kernel/widths.hpp"

#include <mercer/detail/kernel/tape.hpp>

#include <fmt/ranges.h>

#include <set>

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
    Tape* tape;
    std::map<Index, Samples> references; ///< By view, as they are needed.
    std::map<std::pair<Index, std::string>, Index> views = {};
    std::map<std::pair<Index, std::string>, Index> quantities = {};
    std::map<std::pair<Index, Pairing>, Request> requests = {};
    std::map<std::string_view, Index> kernels_seen = {}; ///< By name.

    /// The quantity for one side's sample with itself, by the quantity of a pair.
    std::map<std::pair<Index, Side>, Index> selves = {};

    const Samples& samples(Index view) { return program.samples_of(view, references, run); }

    Term use(Index& quantity, const QuantityMeaning& meaning) {
        if (quantity < 0) {
            quantity = std::ssize(program.quantities_);
            program.quantities_.emplace_back();
            program.meanings_.push_back(meaning);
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
        for (const auto& [key, own] : selves) {
            const QuantityOrigin pair = program.quantities_[key.first];
            const Program::Slot slot = program.slots_[pair.source];
            program.quantities_[own].source = std::ssize(program.slots_);
            program.slots_.push_back(
                {slot.view, make_self_source(slot.source, pair.output, key.second)});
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

double Builder::removed_size() const {
    const FeatureView* const view = draft_->program.views_[view_].features.get();
    double size = 0;
    for (Index j = 0; view != nullptr && j < view->size(); ++j) {
        size = std::max(size, std::abs(view->centres[j] / view->scales[j]));
    }
    // The rounding of a huge constant feature must not pass for that of the others.
    return std::min(size, 1e10);
}

bool Builder::is_taped() const { return draft_->tape != nullptr; }

Index Builder::add_slots(std::string_view name) const {
    Program& program = draft_->program;
    const Index first = std::ssize(program.parameters_);
    const Argument& argument = node_->argument(name);
    const bool is_number = std::holds_alternative<double>(argument);
    for (Index j = 0; const double value : entries_of(argument)) {
        program.parameters_.push_back(value);
        program.parameter_names_.push_back(
            {node_->type->name, ordinal_, name, is_number ? std::nullopt : std::optional(j++)});
    }
    if (is_taped()) {
        const ParameterSpec& spec =
            *std::ranges::find(node_->type->parameters, name, &ParameterSpec::name);
        const bool is_signed =
            spec.rule == Rule::declared && node_->number(name) <= 0; // so no width
        draft_->tape->parameters.resize(program.parameters_.size(),
                                        {view_, is_signed ? Unit::pure : spec.unit});
    }
    return first;
}

Term Builder::parameter(std::string_view name) const { return Term::parameter(add_slots(name)); }

void Builder::add_opaque_parameter(std::string_view name) const {
    if (is_taped()) {
        const Index slot = add_slots(name);
        draft_->tape->parameters[slot].is_opaque = true;
    }
}

Term Builder::fold_quantity(const FeatureFold& fold, bool is_slope) const {
    Program& program = draft_->program;
    const auto value_of = [&](Index slot) { return Term(program.parameters_[slot]); };
    const FeatureFold fixed{substitute(fold.term, Term::quantity, value_of), fold.is_product};
    const GeneratedSource source = generate_source({fixed.term}, {});
    Term term = quantity(
        fmt::format("fold {} {} {} {}", fold.is_product, is_slope, source.text, source.numbers),
        make_fold_source(fixed, samples(), run()));
    program.meanings_[term->slot].fold = fixed;
    program.meanings_[term->slot].is_slope = is_slope;
    return term;
}

/// A fold Q hides its parameters from the Term. So on a tape it stands as Q + Σ (p − p₀)·∂Q/∂p,
/// which has the same value and shows each slope.
Term Builder::over_features(FeatureFold fold) const {
    if (!is_taped()) {
        return fold_quantity(fold, false);
    }
    if (fold.is_product) { // its slopes divide by each factor, so none may be exactly 0
        fold.term = fold.term + 1e-100 * (1.0 - math::power(math::sign(fold.term), 2));
    }
    std::set<Index> slots;
    substitute(fold.term, Term::quantity,
               [&](Index slot) { return Term::parameter(*slots.insert(slot).first); });
    const Term whole = fold_quantity(fold, false);
    Term result = whole;
    for (const Index slot : draft_->tape->wants_parameters ? slots : std::set<Index>()) {
        const Term parameter = Term::parameter(slot);
        const Term each = differentiate(fold.term, parameter);
        const Term slope = fold.is_product ? whole * fold_quantity({each / fold.term}, true)
                                           : fold_quantity({each}, true);
        result = result + (parameter - draft_->program.parameters_[slot]) * slope;
    }
    return result;
}

Term Builder::overlap(Pairing pairing) const {
    return draft_->use(draft_->requests[{view_, pairing}].overlap, {view_, pairing});
}
Term Builder::distance(Pairing pairing) const {
    return draft_->use(draft_->requests[{view_, pairing}].distance, {view_, pairing, true});
}

Term Builder::quantity(const std::string& key, std::shared_ptr<const Source> source) const {
    Program& program = draft_->program;
    const auto [entry, is_new] = draft_->quantities.try_emplace({view_, key}, -1);
    Term term = draft_->use(entry->second, {view_});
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

Term Builder::on_diagonal(const Term& term, Side side) const {
    const std::vector<QuantityMeaning>& meanings = draft_->program.meanings_;
    return substitute(term, [&](Index slot) {
        QuantityMeaning meaning = meanings[slot];
        if (meaning.side) { // it is a self already, of this side or the other
            const auto is_it = [&](const auto& entry) { return entry.second == slot; };
            slot = std::ranges::find_if(draft_->selves, is_it)->first.first;
        }
        meaning.side = side;
        return meaning.is_distance
                   ? Term(0)
                   : draft_->use(draft_->selves.try_emplace({slot, side}, -1).first->second,
                                 meaning);
    });
}

Builder Builder::taped(std::string key, SampleMap map, std::shared_ptr<const FeatureView> features,
                       MapFacts facts) const {
    Tape::View own{view_, facts.pullback, 0, 0, features};
    if (!facts.parameter.empty()) { // equal values of two parameters must not share a view
        own.first_slot = add_slots(facts.parameter);
        own.slots = std::ssize(draft_->program.parameters_) - own.first_slot;
        key = fmt::format("slot {}", own.first_slot);
    }
    const Index view =
        draft_->add_view({view_, std::move(map), std::move(features), std::move(facts)}, key);
    if (view == std::ssize(draft_->tape->views)) {
        draft_->tape->views.push_back(std::move(own));
    }
    return on_view(view);
}

Builder Builder::mapped(const std::string& key, SampleMap map, MapFacts facts) const {
    if (is_taped()) {
        return taped(key, std::move(map), nullptr, std::move(facts));
    }
    return on_view(draft_->add_view({view_, std::move(map), nullptr, std::move(facts)}, key));
}

Builder Builder::viewed(const FeatureView& view, std::string_view parameter) const {
    if (is_taped()) {
        const auto features = std::make_shared<const FeatureView>(view);
        return taped(view.key(), {}, features, {pullback_of(features), parameter});
    }
    const Program::View& own = draft_->program.views_[view_];
    const auto whole =
        std::make_shared<const FeatureView>(own.features ? view.after(*own.features) : view);
    return on_view(draft_->add_view({own.features ? own.parent : view_, {}, whole}, whole->key()));
}

Term Builder::compile(Kernel& kernel) const {
    auto node = std::make_shared<KernelNode>(impl(kernel));
    for (std::size_t i = 0; i < node->arguments.size(); ++i) {
        const ParameterSpec& spec = node->type->parameters[i];
        Argument& argument = node->arguments[i];
        const bool is_left_out = argument.index() == 0 || argument == Argument("scale");
        if (is_left_out && spec.unit != Unit::none) {
            node->measured |= 1U << i;
        }
        if (is_left_out && spec.rule == Rule::gamma) {
            argument = width_from_variance(*this);
        } else if (std::holds_alternative<std::string>(argument) && spec.rule != Rule::name) {
            const auto measure = argument == Argument("median") ? median_width : neighbour_width;
            node->spanned |= 1U << i;
            argument = measure(*this, *node->type, spec.unit);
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
                 const Peers& peers, const Run& run, Tape* tape)
    : kernel_(std::move(kernel)), views_(1) {
    Builder::Draft draft{*this, peers, run, tape, {{0, reference}}};
    term_ = Builder(draft).compile(kernel_);
    draft.make_sources();
    for (Index view = 0; tape != nullptr && view < std::ssize(views_); ++view) {
        tape->samples.push_back(draft.samples(view));
    }
    formula_ = Formula(term_, parameters_, quantities_);
    has_domain_ =
        has_domain(term_) || std::ranges::any_of(meanings_, [](const QuantityMeaning& own) {
            return own.fold.has_value();
        });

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
    const auto& [kernel, ordinal, name, entry] = parameter_names_[slot];
    return fmt::format("{}{}.{}{}", kernel, ordinal > 1 ? std::to_string(ordinal) : "", name,
                       entry ? fmt::format("[{}]", *entry) : "");
}

} // namespace mercer::detail

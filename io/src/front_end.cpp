#include <mercer/detail/front_end.hpp>
#include <mercer/detail/gram/gram_node.hpp>
#include <mercer/detail/kernel/kernel_node.hpp>
#include <mercer/detail/model_data.hpp>

namespace mercer::detail {

std::vector<double> scales_of(const Kernel& kernel) {
    return impl(kernel).type->is_scaling ? impl(kernel).get<Numbers>("scales") : Numbers();
}

double cycles_per_entry(const Gram& gram, const Run& run) { return entry_cycles(impl(gram), run); }

std::span<const Expansion> views_of(const Model& model) { return impl(model).expansions; }

Indices predict_positions(const Model& model, const Samples& x, const Control& control) {
    return predict_positions(impl(model), x, control);
}

const NamedArrays& notes_of(const Model& model) { return impl(model).notes; }

Model with_notes(const Model& model, NamedArrays notes) {
    ModelData data = impl(model);
    data.notes = std::move(notes);
    return make_model(std::move(data));
}

Model with_learning(const Model& model, const LearnedKernel& learned) {
    ModelData data = impl(model);
    data.notes.reals["relevance"] = learned.relevance;
    Summary& summary = data.summary;
    summary.stop_reason = std::max(summary.stop_reason, learned.summary.stop_reason);
    summary.method += "; kernel by " + learned.summary.method;
    summary.warnings.insert(summary.warnings.begin(), learned.summary.warnings.begin(),
                            learned.summary.warnings.end());
    return make_model(std::move(data));
}

std::vector<double> relevance_of(const Model& model) {
    if (const auto& learning = algorithm_of(model).kernel_learning) {
        return learning->relevance(model);
    }
    const NamedArrays& notes = notes_of(model);
    return notes.reals.contains("relevance") ? notes.real("relevance") : std::vector<double>();
}

const SvmState* find_svm_state(const Model& model) {
    return std::any_cast<SvmState>(&impl(model).state);
}

Model with_svm_state(const Model& model, SvmState state) {
    ModelData data = impl(model);
    data.state = std::move(state);
    return make_model(std::move(data));
}

} // namespace mercer::detail

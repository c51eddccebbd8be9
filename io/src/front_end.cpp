#include <mercer/detail/front_end.hpp>
#include <mercer/detail/gram_node.hpp>
#include <mercer/detail/kernel_node.hpp>
#include <mercer/detail/model_data.hpp>

namespace mercer::detail {

std::vector<double> scales_of(const Kernel& kernel) {
    return impl(kernel).type->is_scaling ? impl(kernel).get<Numbers>("scales") : Numbers();
}

double cycles_per_entry(const Gram& gram) { return impl(gram).traits().cycles; }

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

const SvmState* find_svm_state(const Model& model) {
    return std::any_cast<SvmState>(&impl(model).state);
}

Model with_svm_state(const Model& model, SvmState state) {
    ModelData data = impl(model);
    data.state = std::move(state);
    return make_model(std::move(data));
}

} // namespace mercer::detail

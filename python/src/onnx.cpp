// An exported model's tensors, which the `onnx` package turns into a file.

#include "bridge.hpp"

#include <mercer/detail/onnx/functions.hpp>
#include <mercer/detail/onnx_outputs.hpp>
#include <mercer/detail/table/onnx_inputs.hpp>

namespace mercer::python {
namespace {

namespace onnx = detail::onnx;
using onnx::Tensor;

template <auto Member> auto node_member(const Tensor& tensor) {
    return tensor.operator->()->*Member;
}

nb::object entries_of(const Tensor& tensor) {
    return std::visit(
        []<typename Entry>(const std::vector<Entry>& entries) {
            if constexpr (std::is_arithmetic_v<Entry>) {
                return to_numpy(entries);
            } else {
                return nb::cast(entries);
            }
        },
        tensor->entries);
}

void bind_tensor(nb::module_& module) {
    using onnx::Node;
    nb::class_<Tensor>(module, "Tensor")
        .def_static("of", [](const Rows& numbers) { return onnx::matrix(matrix_of(numbers)); })
        .def_static("of_integers", onnx::integers)
        .def_static("of_texts", onnx::texts)
        .def_static("call",
                    [](std::string name, std::vector<Tensor> operands,
                       const std::map<std::string, Index>& attributes) {
                        return onnx::call(std::move(name), std::move(operands),
                                          {attributes.begin(), attributes.end()});
                    })
        .def_static("in_order", onnx::in_order)
        .def("normal_cdf", onnx::normal_cdf)
        .def("entries", entries_of)
        .def_prop_ro(
            "identity",
            [](const Tensor& self) { return reinterpret_cast<std::uintptr_t>(self.operator->()); })
        .def_prop_ro("kind",
                     [](const Tensor& self) {
                         return self->kind == Node::Kind::input      ? "input"
                                : self->kind == Node::Kind::constant ? "constant"
                                                                     : "operation";
                     })
        .def_prop_ro("type", [](const Tensor& self) { return static_cast<Index>(self->type); })
        .def_prop_ro("name", node_member<&Node::name>)
        .def_prop_ro("operands", node_member<&Node::operands>)
        .def_prop_ro("attributes", node_member<&Node::attributes>)
        .def_prop_ro("results", node_member<&Node::results>)
        .def_prop_ro("result", node_member<&Node::result>)
        .def_prop_ro("shape", node_member<&Node::shape>);
    nb::class_<onnx::Body>(module, "TensorBody")
        .def_ro("inputs", &onnx::Body::inputs)
        .def_ro("outputs", &onnx::Body::outputs);
}

} // namespace

void bind_onnx(nb::module_& module) {
    using onnx::Inputs;
    using onnx::Outputs;
    bind_tensor(module);
    nb::class_<Outputs>(module, "TensorOutputs")
        .def_ro("values", &Outputs::values)
        .def_ro("predictions", &Outputs::predictions)
        .def_ro("positions", &Outputs::positions)
        .def_ro("probabilities", &Outputs::probabilities)
        .def_ro("variances", &Outputs::variances)
        .def_ro("deviations", &Outputs::deviations);
    nb::class_<Inputs>(module, "TensorInputs")
        .def("__init__",
             [](Inputs* self, const Model& model) { new (self) Inputs(onnx::inputs_of(model)); })
        .def_ro("given", &Inputs::given)
        .def_prop_rw(
            "features", [](const Inputs& self) { return self.features.values; },
            [](Inputs& self, const Tensor& values) { self.features.values = values; })
        .def(
            "outputs",
            [](const Inputs& self, const Model& model, std::optional<bool> deviations,
               const Control& control) {
                return released(control, [&](const Control& own) {
                    return onnx::outputs_of(model, {self.features, deviations, own});
                });
            },
            nb::arg(), nb::arg().none(), nb::arg());
}

} // namespace mercer::python

#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/onnx/tensor.hpp>
#include <mercer/detail/require.hpp>

#include <set>

namespace mercer::detail::onnx {
namespace {

template <typename Entry> Tensor constant(std::vector<Entry> entries, Indices shape) {
    return Tensor(
        {.kind = Node::Kind::constant, .shape = std::move(shape), .entries = std::move(entries)});
}

template <typename Entry> Tensor list(std::vector<Entry> entries) {
    const Index size = std::ssize(entries);
    return constant(std::move(entries), {size});
}

} // namespace

Tensor::Tensor(double number) : Tensor(constant(std::vector{number}, {})) {}

Tensor::Tensor(Node node) : node_(std::make_shared<const Node>(std::move(node))) {}

Tensor input(std::string name, Type type, Indices shape) {
    return Tensor({.kind = Node::Kind::input,
                   .name = std::move(name),
                   .type = type,
                   .shape = std::move(shape)});
}

Tensor call(std::string name, std::vector<Tensor> operands, Attributes attributes) {
    return Tensor(
        {Node::Kind::operation, std::move(name), std::move(operands), std::move(attributes)});
}

void require_room(double numbers, std::string_view what) {
    if (8 * numbers > 2e9) {
        fail("{} would take {:.3g} GB, but an ONNX file holds at most 2; a model of lower rank is "
             "smaller",
             what, 8e-9 * numbers);
    }
}

Tensor reals(std::vector<double> entries) { return list(std::move(entries)); }
Tensor integers(Indices entries) { return list(std::move(entries)); }
Tensor texts(std::vector<std::string> entries) { return list(std::move(entries)); }

Tensor matrix(const arma::mat& entries) {
    return constant(to_vector(entries.t()), {rows_of(entries), columns_of(entries)});
}

Tensor operator+(const Tensor& a, const Tensor& b) { return call("Add", {a, b}); }
Tensor operator-(const Tensor& a, const Tensor& b) { return call("Sub", {a, b}); }
Tensor operator*(const Tensor& a, const Tensor& b) { return call("Mul", {a, b}); }
Tensor operator/(const Tensor& a, const Tensor& b) { return call("Div", {a, b}); }
Tensor operator<(const Tensor& a, const Tensor& b) { return call("Less", {a, b}); }
Tensor operator<=(const Tensor& a, const Tensor& b) { return call("LessOrEqual", {a, b}); }
Tensor equal(const Tensor& a, const Tensor& b) { return call("Equal", {a, b}); }

Tensor where(const Tensor& condition, const Tensor& if_so, const Tensor& otherwise) {
    return call("Where", {condition, if_so, otherwise});
}

Tensor converted(const Tensor& a, Type type) {
    return call("Cast", {a}, {{"to", static_cast<Index>(type)}});
}

Tensor matrix_product(const Tensor& a, const Tensor& b) { return call("MatMul", {a, b}); }
Tensor row_sums(const Tensor& a) { return call("ReduceSum", {a, integers({-1})}); }
Tensor row_maxima(const Tensor& a) { return call("ReduceMax", {a, integers({-1})}); }

Tensor highest(const Tensor& a) {
    return call("ArgMax", {a}, {{"axis", Index{1}}, {"keepdims", Index{0}}});
}

Tensor columns(const Tensor& a, Indices positions) {
    return call("Gather", {a, integers(std::move(positions))}, {{"axis", Index{-1}}});
}

Tensor side_by_side(std::vector<Tensor> parts) {
    return parts.size() == 1 ? parts[0] : call("Concat", std::move(parts), {{"axis", Index{-1}}});
}

Tensor with_axis(const Tensor& a, Index place) { return call("Unsqueeze", {a, integers({place})}); }

Tensor without_axis(const Tensor& a, Index place) {
    return call("Squeeze", {a, integers({place})});
}

Tensor scan(const Tensor& start, Index state_axes, const std::vector<Tensor>& sequences,
            const std::vector<Type>& types, Index axis,
            const std::function<Tensor(const std::vector<Tensor>&)>& step) {
    std::vector<Tensor> inputs = {input({}, Type::real, Indices(state_axes, any_size))};
    for (const Type type : types) {
        inputs.push_back(input({}, type, {}));
    }
    std::vector<Tensor> operands = {start};
    operands.insert(operands.end(), sequences.begin(), sequences.end());
    return call("Scan", std::move(operands),
                {{"body", Body{inputs, {step(inputs)}}},
                 {"num_scan_inputs", std::ssize(sequences)},
                 {"scan_input_axes", Indices(sequences.size(), axis)}});
}

std::vector<Tensor> in_order(const std::vector<Tensor>& results) {
    std::vector<Tensor> listed;
    std::set<const Node*> seen;
    const std::function<void(const Tensor&)> visit = [&](const Tensor& tensor) {
        if (seen.insert(tensor.operator->()).second) {
            std::ranges::for_each(tensor->operands, std::cref(visit));
            listed.push_back(tensor);
        }
    };
    std::ranges::for_each(results, std::cref(visit));
    return listed;
}

} // namespace mercer::detail::onnx

#pragma once

#include <mercer/detail/indices.hpp>

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <variant>

/// A model as a computation in ONNX's operators, of operator set 20. It is only data: the Python
/// module hands it to the `onnx` package, which writes the file. Numbers are doubles throughout.
namespace mercer::detail::onnx {

/// The values are ONNX's own codes.
enum class Type : Index { single = 1, integer = 7, text = 8, real = 11 };

class Tensor;
struct Node;

/// The step of a loop.
struct Body {
    std::vector<Tensor> inputs, outputs;
};
using Attribute = std::variant<Index, std::string, Indices, std::vector<std::string>, Body>;
using Attributes = std::map<std::string, Attribute>;

/// An input, a constant, or the result of an operator on other tensors. It is immutable, and one
/// that is used twice is computed once. Arithmetic broadcasts as NumPy's does.
class Tensor {
public:
    Tensor(double number);
    explicit Tensor(Node node);

    const Node* operator->() const { return node_.get(); }

private:
    std::shared_ptr<const Node> node_;
};

struct Node {
    enum class Kind { input, constant, operation } kind;
    std::string name = {}; ///< Of an input, or of the operator.
    std::vector<Tensor> operands = {};
    Attributes attributes = {};
    /// How many results the operator has, and which one this is.
    Index results = 1;
    Index result = 0;

    Type type = Type::real; ///< Of an input.
    Indices shape = {};     ///< Of an input or a constant; `any_size` stands for the rows.
    /// A constant's, with the last axis running fastest.
    std::variant<std::vector<double>, Indices, std::vector<std::string>> entries = {};
};

inline constexpr Index any_size = -1;

/// Samples or their images: a matrix with a row for each.
struct Rows {
    Tensor values;
    Index width;
};

Tensor input(std::string name, Type type, Indices shape);
Tensor call(std::string name, std::vector<Tensor> operands, Attributes attributes = {});

/// Throws DataError if that many numbers would not fit in an ONNX file. `what` names them.
void require_room(double numbers, std::string_view what);
Tensor reals(std::vector<double> entries);
Tensor integers(Indices entries);
Tensor texts(std::vector<std::string> entries);
Tensor matrix(const arma::Mat<double>& entries);

Tensor operator+(const Tensor& a, const Tensor& b);
Tensor operator-(const Tensor& a, const Tensor& b);
Tensor operator*(const Tensor& a, const Tensor& b);
Tensor operator/(const Tensor& a, const Tensor& b);
Tensor operator<(const Tensor& a, const Tensor& b);
Tensor operator<=(const Tensor& a, const Tensor& b);
Tensor equal(const Tensor& a, const Tensor& b);
Tensor where(const Tensor& condition, const Tensor& if_so, const Tensor& otherwise);
Tensor converted(const Tensor& a, Type type = Type::real);

Tensor matrix_product(const Tensor& a, const Tensor& b);
/// These keep the last axis, with a length of 1.
Tensor row_sums(const Tensor& a);
Tensor row_maxima(const Tensor& a);
/// The position of the highest along the last axis; the first wins a tie.
Tensor highest(const Tensor& a);

/// Those positions along the last axis.
Tensor columns(const Tensor& a, Indices positions);
Tensor side_by_side(std::vector<Tensor> parts);
/// With a new axis of length 1 at that place, which counts from the end if it is negative.
Tensor with_axis(const Tensor& a, Index place);
Tensor without_axis(const Tensor& a, Index place);

/// A loop over `axis` of the `sequences`, whose entries have those `types`. `step` gets the state
/// and then a slice of each, and gives the next state. It may use no other tensors but constants.
/// Some runtimes must be told how many axes the state has.
Tensor scan(const Tensor& start, Index state_axes, const std::vector<Tensor>& sequences,
            const std::vector<Type>& types, Index axis,
            const std::function<Tensor(const std::vector<Tensor>&)>& step);

/// All the tensors that those depend on, each after its operands. Loops' bodies are left out.
std::vector<Tensor> in_order(const std::vector<Tensor>& results);

} // namespace mercer::detail::onnx

#pragma once

#include <mercer/control.hpp>
#include <mercer/samples.hpp>

#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mercer {

namespace detail {
struct KernelNode;
}

/// An immutable kernel expression, cheap to copy and safe to share between threads.
/// <mercer/kernels.hpp> makes them.
class Kernel final {
public:
    /// A numeric parameter. One that depends on the data has no value until a Gram resolves it.
    struct Parameter {
        std::string path;            ///< Such as `rbf.gamma`.
        std::optional<double> value; ///< Nothing while it is left to the data.
    };

    /// The text form. `parse_kernel` reads it back exactly.
    std::string text() const;
    /// Whether the construction alone proves the kernel positive semidefinite.
    bool is_valid_by_construction() const;

    /// The numeric parameters from left to right, with paths such as `rbf.gamma`. A second kernel
    /// of the same name is `rbf2`. The scales of features, such as `length_scales.scales[3]`, come
    /// last.
    std::vector<Parameter> parameters() const;
    /// The value at `path`, where a bare name such as `gamma` will do if it is unique.
    /// Throws OptionError if there is no such parameter.
    std::optional<double> parameter(std::string_view path) const;
    /// A copy with another value at `path`. Throws OptionError if the path or value is not valid.
    Kernel with(std::string_view path, double value) const;
    /// A copy with a new value for each of `parameters()`, in order. The entries of the matrices
    /// may follow, as they do in `Gram::gradient`. Throws OptionError if a value is not valid.
    Kernel with(std::span<const double> values) const;
    /// The same, from a list.
    Kernel with(std::initializer_list<double> values) const { return with(std::span(values)); }
    /// The same, from a vector or any Armadillo expression.
    template <typename Expression>
        requires std::same_as<typename Expression::elem_type, double>
    Kernel with(const Expression& values) const {
        const auto& own = values.eval();
        return with(std::span<const double>(own.memptr(), own.n_elem));
    }

    /// A parameter that is a matrix, such as `projected.matrix`. It has one path, and `parameters`
    /// does not list it. Throws OptionError if there is none at `path`.
    arma::Mat<double> matrix(std::string_view path) const;
    /// A copy with another matrix there, of any shape.
    Kernel with_matrix(std::string_view path, const arma::Mat<double>& matrix) const;

    /// A copy in which the width at `path` will span the median distance between the training
    /// samples, as `rbf(sigma=median)` does in text. Throws OptionError if it is no width.
    Kernel with_median(std::string_view path) const;

    /// The matrix of k(aᵢ, bⱼ). Throws OptionError if a γ or a scaling is left to the data, and
    /// `a` and `b` would give it different values: use the kernel of a Gram or of a model then.
    arma::Mat<double> operator()(const Samples& a, const Samples& b,
                                 const Control& control = {}) const;

private:
    friend detail::Access;
    explicit Kernel(std::shared_ptr<const detail::KernelNode> impl) : impl_(std::move(impl)) {}

    std::shared_ptr<const detail::KernelNode> impl_;
};

/// Writes the text form.
std::ostream& operator<<(std::ostream& stream, const Kernel& kernel);

} // namespace mercer

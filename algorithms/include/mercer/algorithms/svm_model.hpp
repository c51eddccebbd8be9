#pragma once

#include <mercer/algorithms/model.hpp>

namespace mercer {

/// What the models of all support vector machines tell. One fitted on a low-rank Gram keeps nothing
/// for each sample, so its lists and matrices of support vectors are empty.
class SvmModel : public Model {
public:
    /// Throws DataError if `model` is not of a support vector machine.
    explicit SvmModel(const Model& model);

    /// One row per sample and one column per function.
    arma::Mat<double> decision_values(const Samples& x, const Control& control = {}) const;

    /// The training rows with α ≠ 0 in some function: by class, and rising within a class.
    const std::vector<Index>& support() const;
    /// Their number, on a low-rank Gram too.
    Index support_count() const;
    /// The same for each of a classifier's classes. Other machines have one count.
    const std::vector<Index>& support_counts() const;
    /// The samples that the model keeps: those of `support()`, for a Gram of a kernel on samples.
    const Samples& support_vectors() const { return expansion().basis(); }
    /// The training rows that lie on the margin of some function, with 0 < α < C; rising.
    const std::vector<Index>& margin_rows() const;
    /// α, with one row per entry of `support()` and one column per function.
    arma::SpMat<double> alpha() const;
    /// α with the sign that it has in the function.
    arma::SpMat<double> dual_coefficients() const;
    /// b, one per function.
    const std::vector<double>& intercepts() const;
    /// w, with one row per feature and one column per function. Throws DataError unless the kernel
    /// is `linear()`.
    arma::Mat<double> weight_vectors() const;

protected:
    /// Throws DataError unless `model` is of one of `algorithms`.
    SvmModel(const Model& model, std::initializer_list<std::string_view> algorithms)
        : Model(model, algorithms) {}
};

} // namespace mercer

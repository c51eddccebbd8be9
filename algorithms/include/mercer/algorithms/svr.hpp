#pragma once

#include <mercer/algorithms/svm_model.hpp>
#include <mercer/gram.hpp>

namespace mercer {

/// A support vector regression. `predict` gives one column.
class SvrModel final : public SvmModel {
public:
    /// Throws DataError if `model` is of another algorithm.
    explicit SvrModel(const Model& model) : SvmModel(model, {"svr", "nu-svr"}) {}

    /// The half-width of the tube: as given, or as ν-SVR found it.
    double epsilon() const;
};

/// Minimises ½‖f‖² + C·Σ wᵢ·max(0, |yᵢ − f(xᵢ) − b| − ε), through its dual. The other members, the
/// weights and the summary are as in Svc.
struct Svr {
    detail::ByName by_name = {};
    double c = 1;         ///< C. A larger one follows the training samples more closely.
    double epsilon = 0.1; ///< ε. Errors up to this size cost nothing.
    /// Scaled down by the targets' standard deviation, to a power of two, where that is under 1.
    double tolerance = 1e-3;
    std::optional<Index> max_iterations = {}; ///< The most SMO steps, as in Svc.
    /// A model of the same algorithm and rows to start from.
    std::optional<Model> warm_start = {};

    /// Fits the model, with no weights.
    SvrModel fit(const Gram& gram, std::span<const double> targets,
                 const Control& control = {}) const {
        return fit(gram, targets, {}, control);
    }
    /// The same, where `weights` is empty or has one number, 0 or more, per sample.
    SvrModel fit(const Gram& gram, std::span<const double> targets, std::span<const double> weights,
                 const Control& control = {}) const;
};

/// Svr with the ε that leaves at most the part ν of the samples outside the tube.
struct NuSvr {
    detail::ByName by_name = {};
    double c = 1;            ///< C. A larger one follows the training samples more closely.
    double nu = 0.5;         ///< ν, above 0 and at most 1.
    double tolerance = 1e-3; ///< The fit ends once the summary's gap is under this.
    std::optional<Index> max_iterations = {}; ///< The most SMO steps, as in Svc.
    /// A model of the same algorithm and rows to start from.
    std::optional<Model> warm_start = {};

    /// Fits the model, with no weights.
    SvrModel fit(const Gram& gram, std::span<const double> targets,
                 const Control& control = {}) const {
        return fit(gram, targets, {}, control);
    }
    /// The same, where `weights` is empty or has one number, 0 or more, per sample.
    SvrModel fit(const Gram& gram, std::span<const double> targets, std::span<const double> weights,
                 const Control& control = {}) const;
};

namespace detail {
const Algorithm& row_of(const Svr& options);
const Algorithm& row_of(const NuSvr& options);
} // namespace detail

} // namespace mercer

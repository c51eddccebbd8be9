#pragma once

#include <mercer/algorithms/model.hpp>
#include <mercer/gram.hpp>

#include <map>

namespace mercer {

/// With two classes it has one function, the log-odds of the second; with more, one per class.
class LogisticModel final : public Model {
public:
    /// Throws DataError if `model` is of another algorithm.
    explicit LogisticModel(const Model& model) : Model(model, {"logistic"}) {}

    /// The most probable class.
    std::vector<Label> predict(const Samples& x, const Control& control = {}) const {
        return predict_labels(x, control);
    }
    /// One row per sample and one column per function.
    arma::Mat<double> decision_values(const Samples& x, const Control& control = {}) const;
    /// The norm in feature space of the objective's gradient, where the fit ended.
    double gradient_norm() const;
};

/// Minimises C·Σ wᵢ·logloss + ½‖f‖², with a softmax for more than two classes; b is not penalised.
/// The summary's gap is Newton's estimate of how far the objective is above its minimum, as a part
/// of it. On an indefinite Gram there is no minimum, so it throws DataError.
struct KernelLogistic {
    detail::ByName by_name = {};
    double c = 1;            ///< C. A larger one follows the training samples more closely.
    double tolerance = 1e-8; ///< The fit ends once the summary's gap is under this.
    /// As in Svc.
    std::map<Label, double> class_weights = {};
    /// Also scale the weights so that every class has the same total.
    bool balanced = false;
    std::optional<Index> max_iterations = {}; ///< Newton steps; by default 200.

    /// Fits the model, with no weights.
    LogisticModel fit(const Gram& gram, const Labels& labels, const Control& control = {}) const {
        return fit(gram, labels, {}, control);
    }
    /// `weights` is empty or has one number, 0 or more, per sample.
    LogisticModel fit(const Gram& gram, const Labels& labels, std::span<const double> weights,
                      const Control& control = {}) const;
};

namespace detail {
const Algorithm& row_of(const KernelLogistic& options);
}

} // namespace mercer

#pragma once

#include <mercer/algorithms/svm_model.hpp>
#include <mercer/gram.hpp>

namespace mercer {

/// A boundary around the normal samples.
class OneClassModel final : public SvmModel {
public:
    /// Throws DataError if `model` is of another algorithm.
    explicit OneClassModel(const Model& model) : SvmModel(model, {"one-class"}) {}

    /// 1 where the decision value is above 0, and −1, an outlier, elsewhere.
    std::vector<Label> predict(const Samples& x, const Control& control = {}) const {
        return predict_labels(x, control);
    }

    /// About what part of new, normal samples it will flag, which may be far above ν. If the
    /// fit was asked for a rate, it is that of held-out rows. Otherwise it is the leave-one-out
    /// estimate: each support vector lies outside the boundary that the others give. Nothing for a
    /// model that does not record it, such as one from LIBSVM.
    std::optional<double> false_alarm_rate() const;
};

/// Minimises ½αᵀKα subject to 0 ≤ αᵢ ≤ wᵢ and Σα = ν·Σw. At most the part ν of the training samples
/// are outliers; those on the boundary are not. The other members and the weights are as in Svc.
struct OneClassSvm {
    detail::ByName by_name = {};
    double nu = 0.5; ///< ν, above 0 and at most 1.
    /// Scaled down by ν·Σw and by the largest k(x, x) where those are under 1, as the decision
    /// values are.
    double tolerance = 1e-3;
    std::optional<Index> max_iterations = {}; ///< The most SMO steps, as in Svc.
    /// A model of the same algorithm and rows to start from.
    std::optional<Model> warm_start = {};
    /// If given, the boundary is moved to where it flags this part of rows that were held out of
    /// five more fits. Then ν only shapes the score.
    std::optional<double> false_alarm_rate = {};

    /// Fits the model, with no weights.
    OneClassModel fit(const Gram& gram, const Control& control = {}) const {
        return fit(gram, {}, control);
    }
    /// The same, where `weights` is empty or has one number, 0 or more, per sample.
    OneClassModel fit(const Gram& gram, std::span<const double> weights,
                      const Control& control = {}) const;
};

namespace detail {
const Algorithm& row_of(const OneClassSvm& options);
}

} // namespace mercer

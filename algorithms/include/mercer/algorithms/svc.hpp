#pragma once

#include <mercer/algorithms/svm_model.hpp>
#include <mercer/gram.hpp>

#include <map>

namespace mercer {

/// A support vector classifier. It has one function for each pair of classes, in the order
/// (0, 1), (0, 2), …, (1, 2), … of `classes()`; a positive value votes for the pair's second class.
class SvcModel final : public SvmModel {
public:
    /// Throws DataError if `model` is of another algorithm.
    explicit SvcModel(const Model& model) : SvmModel(model, {"svc", "nu-svc"}) {}

    /// The class with the most votes; the smallest label wins a tie. Near a boundary it need not be
    /// the one with the largest probability, which is calibrated separately.
    std::vector<Label> predict(const Samples& x, const Control& control = {}) const {
        return predict_labels(x, control);
    }
};

/// C-SVC: minimises ½αᵀQα − Σα, where Qᵢⱼ = yᵢyⱼKᵢⱼ, subject to 0 ≤ αᵢ ≤ C·wᵢ and yᵀα = 0, for each
/// pair of classes. The summary's objective is the sum over pairs and its gap the largest KKT
/// violation in any. On an indefinite Gram it finds a stationary point, and warns.
struct Svc {
    detail::ByName by_name = {};
    double c = 1;            ///< C. A larger one follows the training samples more closely.
    double tolerance = 1e-3; ///< The fit ends once the summary's gap is under this.
    /// Factors on the weights of some classes' samples.
    std::map<Label, double> class_weights = {};
    /// Also scale the weights so that every class has the same total.
    bool balanced = false;
    /// The most SMO steps for one pair. By default 50 million, or 1,000 a sample if that is more.
    std::optional<Index> max_iterations = {};
    /// Also calibrate probabilities, on five seeded, stratified folds of each pair.
    bool probability = false;
    /// A model of the same algorithm, rows and classes to start from. It changes only the time.
    std::optional<Model> warm_start = {};

    /// Throws OptionError for a bad option, and DataError unless there are from 2 to 1,000 classes.
    SvcModel fit(const Gram& gram, const Labels& labels, const Control& control = {}) const {
        return fit(gram, labels, {}, control);
    }
    /// `weights` is empty or has one number, 0 or more, per sample. Samples of weight 0 play no
    /// part.
    SvcModel fit(const Gram& gram, const Labels& labels, std::span<const double> weights,
                 const Control& control = {}) const;
};

/// ν-SVC: minimises ½αᵀQα subject to 0 ≤ αᵢ ≤ wᵢ, yᵀα = 0 and Σα = ν·Σw, then rescales to a
/// unit margin. ν bounds the part of the samples inside the margin from above, and that of the
/// support vectors from below. The other members are as in Svc.
struct NuSvc {
    detail::ByName by_name = {};
    double nu = 0.5;         ///< ν, above 0 and at most 1.
    double tolerance = 1e-3; ///< The fit ends once the summary's gap is under this.
    /// Factors on the weights of some classes' samples.
    std::map<Label, double> class_weights = {};
    /// Also scale the weights so that every class has the same total.
    bool balanced = false;
    std::optional<Index> max_iterations = {}; ///< The most SMO steps, as in Svc.
    bool probability = false;                 ///< Also calibrate probabilities.
    /// A model of the same algorithm and rows to start from.
    std::optional<Model> warm_start = {};

    /// Throws DataError if ν is infeasible for some pair, or leaves it no margin.
    SvcModel fit(const Gram& gram, const Labels& labels, const Control& control = {}) const {
        return fit(gram, labels, {}, control);
    }
    /// The same, where `weights` is empty or has one number, 0 or more, per sample.
    SvcModel fit(const Gram& gram, const Labels& labels, std::span<const double> weights,
                 const Control& control = {}) const;
};

namespace detail {
const Algorithm& row_of(const Svc& options);
const Algorithm& row_of(const NuSvc& options);
} // namespace detail

} // namespace mercer

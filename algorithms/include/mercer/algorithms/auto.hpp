#pragma once

#include <mercer/algorithms/model.hpp>
#include <mercer/algorithms/uncertainty.hpp>
#include <mercer/samples.hpp>

/// Models that need no choices. Each learns a kernel and a penalty from the samples, scores them on
/// rows that it held out, and then fits all the rows. It keeps to the Control's time and memory by
/// doing less, and says so in its summary. <mercer/io.hpp> has `train`, which does this on a table.
namespace mercer {

/// Scores on rows that played no part in what predicted them.
struct HeldOutScores {
    Index samples = 0; ///< How many such rows there were.
    /// The RMSE of always giving the mean, or the log loss of giving each class its share.
    double baseline = 0;
    std::optional<double> rmse = {};     ///< For a quantity.
    std::optional<double> r2 = {};       ///< Likewise.
    std::optional<double> coverage = {}; ///< Likewise: the part that the 95% intervals held.
    std::optional<double> log_loss = {}; ///< For classes.
    std::optional<double> accuracy = {}; ///< Likewise.
};

/// `predict` gives the target's mean. The expansion may be of its square root or its logarithm.
class AutoRegressorModel final : public Model {
public:
    /// Throws DataError if `model` is of another algorithm.
    explicit AutoRegressorModel(const Model& model) : Model(model, {"auto-regressor"}) {}

    /// Nothing if there were too few rows, or the fit was stopped.
    std::optional<HeldOutScores> held_out() const;
    /// The error bars at each sample. Their `interval` need not be symmetric.
    Uncertainty uncertainty(const Samples& x, const Control& control = {}) const;
};

/// Kernel logistic regression, which has `probabilities`.
class AutoClassifierModel final : public Model {
public:
    /// Throws DataError if `model` is of another algorithm.
    explicit AutoClassifierModel(const Model& model) : Model(model, {"auto-classifier"}) {}

    /// The most probable class.
    std::vector<Label> predict(const Samples& x, const Control& control = {}) const {
        return predict_labels(x, control);
    }
    /// Nothing if there were too few rows, or the fit was stopped.
    std::optional<HeldOutScores> held_out() const;
};

/// For a quantity. The samples are vectors in any units, or strings of text, or several of those
/// joined with the vectors first.
struct AutoRegressor {
    detail::ByName by_name = {};
    /// Empty, or a number for each feature. Features with the same one stand for one column, as
    /// those of a category's values do.
    std::vector<Index> groups = {};

    /// `targets` has one number per sample.
    AutoRegressorModel fit(const Samples& x, const arma::Col<double>& targets,
                           const Control& control = {}) const;
};

/// For classes, on the same samples.
struct AutoClassifier {
    detail::ByName by_name = {};
    std::vector<Index> groups = {}; ///< As in AutoRegressor.

    /// Throws DataError unless there are from 2 to 1,000 classes.
    AutoClassifierModel fit(const Samples& x, const Labels& labels,
                            const Control& control = {}) const;
};

namespace detail {
const Algorithm& row_of(const AutoRegressor& options);
const Algorithm& row_of(const AutoClassifier& options);
} // namespace detail

} // namespace mercer

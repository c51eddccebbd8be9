#pragma once

#include <mercer/algorithms/labels.hpp>
#include <mercer/expansion.hpp>
#include <mercer/summary.hpp>

#include <memory>

namespace mercer {

namespace detail {
struct Algorithm;
struct ModelData;
} // namespace detail

/// A fitted model of any algorithm: immutable, cheap to copy, safe to share between threads, and
/// independent of the training set. Each algorithm's own model type is a Model with more to tell,
/// and can be made from one: `SvcModel(load(path))`.
class Model {
public:
    /// A model that predicts the values of functions from your own algorithm. Like any other, it
    /// can be saved, scored and cross-validated. `name` is what `algorithm` gives. Without a
    /// `summary`, the model does not claim to have converged.
    static Model from_expansion(const Expansion& functions, std::string_view name = {},
                                const std::optional<Summary>& summary = {});

    /// The same for a classifier, whose classes are the distinct `labels`, sorted. It gives the
    /// class whose function is highest; or with one function for two classes, the second where that
    /// is above 0. Throws DataError for any other number of functions.
    static Model from_expansion(const Expansion& functions, const Labels& labels,
                                std::string_view name = {},
                                const std::optional<Summary>& summary = {});

    /// The name that the command's `--algorithm` takes, or that `from_expansion` was given; by
    /// default that is `given-regressor` or `given-classifier`.
    std::string_view algorithm() const;
    /// How the fit went.
    const Summary& summary() const;
    /// The fitted functions.
    const Expansion& expansion() const;
    /// The kernel, with every parameter resolved.
    const Kernel& kernel() const { return expansion().kernel(); }
    /// The labels that `predict` can give, sorted; empty unless the model gives labels.
    const std::vector<Label>& classes() const;
    /// The name that training gave `label`, or else its digits.
    std::string label_name(Label label) const;
    /// The names of the labels 0, 1 and so on; empty if training gave none.
    const std::vector<std::string>& label_names() const;

    /// One row per sample: a label, or one column per target or component. Labels past 2⁵³ round
    /// here; a classifier's own `predict` gives integers.
    arma::Mat<double> predict(const Samples& x, const Control& control = {}) const;

    /// True for logistic regression, and for a classifier that was fitted with `probability`.
    bool has_probabilities() const;
    /// One row per sample and one column per class. Throws DataError if the model has none.
    arma::Mat<double> probabilities(const Samples& x, const Control& control = {}) const;

protected: // for the models here; not an extension point
    /// Throws DataError unless `model` is of one of `algorithms`.
    Model(const Model& model, std::initializer_list<std::string_view> algorithms);
    /// What a classifier's own `predict` gives.
    std::vector<Label> predict_labels(const Samples& x, const Control& control) const;

private:
    friend detail::Access;
    explicit Model(std::shared_ptr<const detail::ModelData> impl) : impl_(std::move(impl)) {}

    std::shared_ptr<const detail::ModelData> impl_;
};

} // namespace mercer

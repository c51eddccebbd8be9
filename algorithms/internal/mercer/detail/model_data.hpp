#pragma once

#include <mercer/algorithms/model.hpp>
#include <mercer/detail/expansion_data.hpp>
#include <mercer/gram.hpp>

#include <map>

namespace mercer::detail {

/// How the models of one algorithm behave.
struct Algorithm {
    std::string_view name;
    /// Throws DataError unless the parts of a model fit together. Every model passes this, so the
    /// other calls can trust one that came from a file.
    void (*check)(const ModelData& model);
    /// For a model that gives labels: a sample's position in `classes`, from its function values,
    /// which are `stride` apart. Without it, the values are the prediction.
    void (*decide)(const ModelData& model, const double* values, Index stride,
                   std::span<Index> positions) = nullptr;
    /// One sample's probability of each class, from its function values.
    void (*probabilities)(const ModelData& model, std::span<const double> values,
                          std::span<double> out) = nullptr;
    /// Given if only some of the algorithm's models have probabilities.
    bool (*has_probabilities)(const ModelData& model) = nullptr;
};

/// Null if there is none of that name.
const Algorithm* find_algorithm(std::string_view name);

/// A model as plain data, so that saving needs no code for each algorithm.
struct ModelData {
    const Algorithm* algorithm = nullptr;
    Summary summary = {};
    std::vector<Expansion> expansions = {};
    std::vector<Label> classes = {};
    std::vector<std::string> label_names = {};
    std::map<std::string, std::vector<double>, std::less<>> reals = {};
    std::map<std::string, Indices, std::less<>> integers = {};
    std::map<std::string, std::vector<std::string>, std::less<>> texts = {};

    const ExpansionData& functions() const { return impl(expansions.front()); }
    Index outputs() const { return functions().coefficients().outputs(); }
    /// These throw DataError if the array is missing or, where `size` is given, of another size.
    const std::vector<double>& real(std::string_view name, std::optional<Index> size = {}) const;
    const Indices& integer(std::string_view name, std::optional<Index> size = {}) const;
    const std::vector<std::string>& text(std::string_view name,
                                         std::optional<Index> size = {}) const;
    /// An array of reals, read column by column.
    arma::Mat<double> matrix(std::string_view name, Index columns) const;
};

/// Checks `data` and wraps it.
Model make_model(ModelData data);
/// For a model that gives labels: each sample's position in `classes`.
Indices predict_positions(const ModelData& model, const Samples& x, const Control& control);

/// For `Algorithm::check`.
void require_consistent(bool holds, std::string_view what);

/// A support vector machine's coefficients, with one row for each of its `support`.
Coefficients dual_of(const ModelData& model);
/// What LIBSVM makes of a file with one class: a classifier with no functions.
Model single_class_machine(std::string_view algorithm, const Gram& gram, const Labels& labels,
                           bool has_probabilities);
void set_dual(ModelData& model, Indices support, Coefficients dual);

} // namespace mercer::detail

#pragma once

#include <mercer/algorithms/model.hpp>
#include <mercer/detail/gram/coefficients.hpp>

namespace mercer::detail {

/// What a support vector machine keeps beside its functions. LIBSVM's files and commands need it
/// too.
struct SvmState {
    Index samples = 0; ///< In training.
    Indices support =
        {}; ///< Training rows. With `dual` and `margin_rows`, empty on a low-rank Gram.
    Coefficients dual = {}; ///< One row for each of `support`.
    Indices margin_rows = {};
    Indices support_counts = {}; ///< By class, or one in all.
    std::vector<double> intercepts = {};
    Indices class_ranks = {}; ///< Ties go to the class of lowest rank.
    std::optional<double> c = {};
    std::optional<double> epsilon = {};
    bool is_imported = false; ///< From LIBSVM, whose votes treat 0 otherwise.

    // By function. A model that was imported has none of these.
    std::vector<double> objectives = {};
    Indices iterations = {};
    Indices free_counts = {};

    // For probabilities: of a classifier, a slope and a shift for each pair; of a regressor, the
    // scale of its errors' Laplace law; and of a one-class machine, its values' deciles.
    std::optional<std::vector<double>> sigmoids = {};
    std::optional<double> noise_scale = {};
    std::vector<double> density_marks = {};

    std::optional<double> false_alarm_rate = {}; ///< Of a one-class machine.

    static void fields(auto& self, auto& field) {
        field("samples", self.samples);
        field("support", self.support);
        field("dual_starts", self.dual.starts);
        field("dual_rows", self.dual.rows);
        field("dual_values", self.dual.values);
        field("margin_rows", self.margin_rows);
        field("support_counts", self.support_counts);
        field("intercepts", self.intercepts);
        field.unless_empty("class_ranks", self.class_ranks);
        field("c", self.c);
        field("epsilon", self.epsilon);
        field.marker("imported", self.is_imported);
        field.unless_empty("objectives", self.objectives);
        field.unless_empty("iterations", self.iterations);
        field.unless_empty("free_counts", self.free_counts);
        field("sigmoids", self.sigmoids);
        field("noise_scale", self.noise_scale);
        field.unless_empty("density_marks", self.density_marks);
        field("false_alarm_rate", self.false_alarm_rate);
    }
};

const SvmState& svm_state(const Model& model);

/// What LIBSVM makes of a file with one class: a classifier with no functions.
Model single_class_machine(std::string_view algorithm, const Gram& gram, const Labels& labels,
                           bool has_probabilities);

} // namespace mercer::detail

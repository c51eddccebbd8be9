#include <mercer/detail/front_end.hpp>
#include <mercer/detail/gram/gram_node.hpp>
#include <mercer/detail/kernel/kernel_node.hpp>
#include <mercer/detail/model_data.hpp>
#include <mercer/detail/table/encoder.hpp>

#include <fmt/format.h>

namespace mercer::detail {

std::vector<double> scales_of(const Kernel& kernel) {
    return impl(kernel).type->is_scaling ? impl(kernel).get<Numbers>("scales") : Numbers();
}

double cycles_per_entry(const Gram& gram, const Run& run) { return entry_cycles(impl(gram), run); }

std::span<const Expansion> views_of(const Model& model) { return impl(model).expansions; }

Indices predict_positions(const Model& model, const Samples& x, const Control& control) {
    return predict_positions(impl(model), x, control);
}

arma::mat prediction_gradient(const Model& model, const Samples& x, const Control& control) {
    if (const auto gradients = algorithm_of(model).mean_gradients) {
        return gradients(impl(model), x, control);
    }
    arma::mat gradient = model.expansion().gradient(x, control);
    if (const auto respond = algorithm_of(model).respond) {
        const arma::vec values = model.expansion()(x, control);
        const arma::vec steps = 1e-6 * (1 + arma::abs(values));
        arma::mat above = values + steps;
        arma::mat below = values - steps;
        respond(impl(model), above);
        respond(impl(model), below);
        gradient.each_col() %= (above - below) / (2 * steps);
    }
    return gradient;
}

const NamedArrays& notes_of(const Model& model) { return impl(model).notes; }

Model with_notes(const Model& model, NamedArrays notes) {
    ModelData data = impl(model);
    data.notes = std::move(notes);
    return make_model(std::move(data));
}

Model with_learning(const Model& model, const LearnedKernel& learned) {
    ModelData data = impl(model);
    data.notes.reals["relevance"] = learned.relevance;
    Summary& summary = data.summary;
    summary.stop_reason = std::max(summary.stop_reason, learned.summary.stop_reason);
    summary.method += "; kernel by " + learned.summary.method;
    summary.warnings.insert(summary.warnings.begin(), learned.summary.warnings.begin(),
                            learned.summary.warnings.end());
    return make_model(std::move(data));
}

std::vector<double> relevance_of(const Model& model) {
    if (const auto& learning = algorithm_of(model).kernel_learning) {
        return learning->relevance(model);
    }
    const NamedArrays& notes = notes_of(model);
    return notes.reals.contains("relevance") ? notes.real("relevance") : std::vector<double>();
}

std::vector<std::pair<std::string, double>> column_relevance(const Model& model) {
    const std::vector<double> by_feature = relevance_of(model);
    const std::optional<Encoder> encoder = Encoder::of(model);
    std::vector<std::pair<std::string, double>> columns;
    for (std::size_t j = 0; !encoder && j < by_feature.size(); ++j) {
        columns.emplace_back(fmt::format("feature_{}", j + 1), by_feature[j]);
    }
    if (encoder && !by_feature.empty()) {
        for (const auto& [name, positions] : encoder->features_by_column()) {
            double together = 0;
            for (const Index j : positions) {
                together = std::hypot(together, j < std::ssize(by_feature) ? by_feature[j] : 0);
            }
            columns.emplace_back(name, together);
        }
    }
    std::ranges::stable_sort(columns, std::greater(), &std::pair<std::string, double>::second);
    return columns;
}

NamedScores held_out_scores(const Model& model) {
    const auto held_out = algorithm_of(model).held_out;
    const std::optional<HeldOutScores> own = held_out != nullptr ? held_out(model) : std::nullopt;
    if (!own) {
        return {};
    }
    NamedScores scores;
    for (const auto& [name, score] : {std::pair{"rmse", own->rmse},
                                      {"r2", own->r2},
                                      {"coverage", own->coverage},
                                      {"log_loss", own->log_loss},
                                      {"accuracy", own->accuracy}}) {
        if (score) {
            scores.emplace_back(name, *score);
        }
    }
    scores.emplace_back("baseline", own->baseline);
    scores.emplace_back("samples", own->samples);
    return scores;
}

const SvmState* find_svm_state(const Model& model) {
    return std::any_cast<SvmState>(&impl(model).state);
}

Model with_svm_state(const Model& model, SvmState state) {
    ModelData data = impl(model);
    data.state = std::move(state);
    return make_model(std::move(data));
}

} // namespace mercer::detail

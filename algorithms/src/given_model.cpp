// Models of functions that a user's own algorithm found.

#include "algorithms.hpp"

#include <set>

namespace mercer {
namespace detail {
namespace {

struct NoState {
    static void fields(auto& /*self*/, auto& /*field*/) {}
};

void check_given(const ModelData& model) {
    const Index classes = std::ssize(model.classes);
    if (classes == 1 || model.outputs() < 1 ||
        (classes > 0 && model.outputs() != classes && model.outputs() + classes != 3)) {
        fail("there are {} functions for {} classes, but a model needs a function, and a "
             "classifier one for each of its classes, or one for two",
             model.outputs(), classes);
    }
}

Algorithm make_given_row(bool has_classes) {
    return {
        .name = has_classes ? "given-classifier" : "given-regressor",
        .targets = has_classes ? TargetKind::classes : TargetKind::quantities,
        .output = has_classes ? Output::classes : Output::quantities,
        .interface = {},
        .options = {},
        .state = state_format<NoState>,
        .check = check_given,
        .describe =
            [](const Model& model) { return Facts{{"basis", model.expansion().basis().size()}}; },
        .decide = has_classes ? decide_highest : nullptr};
}

ModelData given_model(const Expansion& functions, bool has_classes, std::string_view name,
                      const std::optional<Summary>& summary) {
    const auto is_control = [](unsigned char byte) { return byte < ' ' || byte == 127; };
    if (name.size() > 100 || std::ranges::any_of(name, is_control)) {
        fail<OptionError>("an algorithm's name must be one line of at most 100 bytes");
    }
    ModelData model{.algorithm = &given_row(has_classes),
                    .summary = summary.value_or(Summary{.stop_reason = StopReason::unchecked}),
                    .expansions = {functions},
                    .state = NoState{}};
    if (!model.summary.converged && model.summary.stop_reason == StopReason::converged) {
        model.summary.stop_reason = StopReason::stalled;
    }
    if (!name.empty()) {
        model.notes.texts[given_name_note] = {std::string(name)};
    }
    return model;
}

} // namespace

const Algorithm& given_row(bool has_classes) {
    static const std::array rows = {make_given_row(false), make_given_row(true)};
    return rows[has_classes ? 1 : 0];
}

} // namespace detail

Model Model::from_expansion(const Expansion& functions, std::string_view name,
                            const std::optional<Summary>& summary) {
    return detail::make_model(detail::given_model(functions, false, name, summary));
}

Model Model::from_expansion(const Expansion& functions, const Labels& labels, std::string_view name,
                            const std::optional<Summary>& summary) {
    const std::set<Label> classes(labels.values().begin(), labels.values().end());
    if (classes.empty()) {
        detail::fail("there are no labels, but a classifier needs at least two classes");
    }
    detail::ModelData model = detail::given_model(functions, true, name, summary);
    model.classes.assign(classes.begin(), classes.end());
    model.label_names = labels.names();
    return detail::make_model(std::move(model));
}

} // namespace mercer

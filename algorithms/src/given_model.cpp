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

} // namespace

const Algorithm& given_row(bool has_classes) {
    static const std::array rows = {make_given_row(false), make_given_row(true)};
    return rows[has_classes ? 1 : 0];
}

} // namespace detail

Model Model::from_expansion(const Expansion& functions) {
    return detail::make_model({.algorithm = &detail::given_row(false),
                               .summary = {.method = "given"},
                               .expansions = {functions},
                               .state = detail::NoState{}});
}

Model Model::from_expansion(const Expansion& functions, const Labels& labels) {
    const std::set<Label> classes(labels.values().begin(), labels.values().end());
    if (classes.empty()) {
        detail::fail("there are no labels, but a classifier needs at least two classes");
    }
    return detail::make_model({.algorithm = &detail::given_row(true),
                               .summary = {.method = "given"},
                               .expansions = {functions},
                               .classes = {classes.begin(), classes.end()},
                               .label_names = labels.names(),
                               .state = detail::NoState{}});
}

} // namespace mercer

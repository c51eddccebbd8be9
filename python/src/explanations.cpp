#include "bridge.hpp"

#include <mercer/detail/explanations.hpp>

namespace mercer::python {
namespace {

nb::object cube_to_numpy(arma::cube values) {
    const std::size_t rows = values.n_rows;
    const std::size_t columns = values.n_cols;
    const std::size_t slices = values.n_slices;
    return array_of(std::move(values), {rows, columns, slices});
}

nb::tuple explain(const Model& model, const Samples& x, const Samples& background,
                  std::vector<std::vector<Index>> columns, Index permutations, bool is_against_rest,
                  const Control& control) {
    const ShapleyOptions options{.columns = std::move(columns), .permutations = permutations};
    detail::Response response;
    if (is_against_rest) {
        response = [&](const arma::mat& values) {
            return against_rest(values, model.classes().size());
        };
    }
    ShapleyValues found = released(control, [&](const Control& own) {
        return detail::shapley_values_of(model, response, x, background, options, own);
    });
    if (is_against_rest) { // a vote may change too seldom for any of the orders to have met it
        const double one_vote =
            1 / static_cast<double>(std::max(permutations, 4 * background.size()));
        found.error.transform([&](double own) { return own > 0 ? std::hypot(own, one_vote) : 0; });
    }
    return nb::make_tuple(cube_to_numpy(std::move(found.values)), to_numpy(found.base),
                          cube_to_numpy(std::move(found.error)));
}

} // namespace

void bind_explanations(nb::module_& module) { module.def("shapley_values", explain); }

} // namespace mercer::python

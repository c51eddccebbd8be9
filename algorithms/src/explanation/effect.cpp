#include "explanation/sample_columns.hpp"

#include <mercer/detail/explanations.hpp>
#include <mercer/expansion.hpp>

namespace mercer::detail {

arma::cube column_effect(const Model& model, const Samples& x, const Indices& features,
                         IndexSpan rows, IndexSpan donors, const Control& control) {
    constexpr Index only_column = 0;
    std::vector<SampleColumns::Mixture> mixtures;
    for (const Index donor : donors) {
        for (const Index row : rows) {
            mixtures.push_back({row, donor, {&only_column, 1}});
        }
    }
    const Samples mixed = SampleColumns(x, {features}).mixed(mixtures);
    const arma::mat values = model.has_probabilities() ? model.probabilities(mixed, control)
                             : model.classes().empty() ? model.predict(mixed, control)
                                                       : model.expansion()(mixed, control);
    return {values.memptr(), rows.size(), donors.size(), values.n_cols};
}

} // namespace mercer::detail

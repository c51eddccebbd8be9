#include <mercer/detail/gram/expansion_data.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/vectors.hpp>

#include <armadillo>

namespace mercer {

arma::mat Expansion::linear_weights(const Control& control) const {
    using namespace detail;
    if (core_form(kernel()) != Form::linear) {
        fail("the kernel is {:.60}, but only linear() has weights", kernel().text());
    }
    const Vectors x(basis());
    arma::mat weights(x.width(), outputs(), arma::fill::zeros);
    if (impl(kernel()).type->form == Form::linear) {
        const Coefficients& a = impl_->coefficients();
        for (Index o = 0; o < a.outputs(); ++o) {
            for (Index k = a.starts[o]; k < a.starts[o + 1]; ++k) {
                x[a.rows[k]].for_each(
                    [&](Index j, double value) { weights.at(j, o) += a.values[k] * value; });
            }
        }
        return weights;
    }
    // Under other units, a weight is what a step along its feature adds. A step of the feature's
    // own size loses the fewest digits.
    arma::vec steps(x.width(), arma::fill::zeros);
    for (Index i = 0; i < x.size(); ++i) {
        x[i].for_each(
            [&](Index j, double value) { steps[j] = std::max(steps[j], std::abs(value)); });
    }
    steps.replace(0, 1);
    SparseBuilder probes(x.width());
    for (Index j = 0; j < x.width(); ++j, probes.end_row()) {
        probes.add(j, steps[j]);
    }
    probes.end_row();
    const arma::mat values = (*this)(probes.finish(), control);
    weights = values.head_rows(x.width()).eval().each_row() - values.tail_rows(1);
    return weights.each_col() / steps;
}

} // namespace mercer

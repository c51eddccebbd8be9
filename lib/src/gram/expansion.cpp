#include <mercer/detail/gram/expansion_data.hpp>
#include <mercer/detail/require.hpp>

#include <armadillo>

namespace mercer {

namespace detail {

Coefficients to_coefficients(const arma::mat& matrix) {
    Coefficients result;
    for (arma::uword o = 0; o < matrix.n_cols; ++o) {
        for (arma::uword i = 0; i < matrix.n_rows; ++i) {
            if (matrix.at(i, o) != 0) {
                result.add(static_cast<Index>(i), matrix.at(i, o));
            }
        }
        result.end_output();
    }
    return result;
}

Coefficients transpose(const Coefficients& c, Index rows) {
    Coefficients result{Indices(rows + 2), Indices(c.rows.size()), c.values};
    for (const Index row : c.rows) {
        ++result.starts[row + 2];
    }
    std::partial_sum(result.starts.begin(), result.starts.end(), result.starts.begin());
    for (Index o = 0; o < c.outputs(); ++o) {
        for (Index k = c.starts[o]; k < c.starts[o + 1]; ++k) {
            const Index at = result.starts[c.rows[k] + 1]++;
            result.rows[at] = o;
            result.values[at] = c.values[k];
        }
    }
    result.starts.pop_back();
    return result;
}

arma::sp_mat to_sparse(const Coefficients& coefficients, Index rows) {
    return {arma::conv_to<arma::uvec>::from(coefficients.rows),
            arma::conv_to<arma::uvec>::from(coefficients.starts), arma::vec(coefficients.values),
            static_cast<arma::uword>(rows), static_cast<arma::uword>(coefficients.outputs())};
}

arma::mat to_dense(const Combination& combination, Index samples) {
    const Coefficients& c = combination.coefficients;
    arma::mat result(samples, c.outputs(), arma::fill::zeros);
    for (Index o = 0; o < c.outputs(); ++o) {
        for (Index k = c.starts[o]; k < c.starts[o + 1]; ++k) {
            result.at(combination.basis[c.rows[k]], o) += c.values[k];
        }
    }
    return result;
}

void check_coefficients(const Coefficients& c, Index rows) {
    bool sound = !c.starts.empty() && c.starts.front() == 0 && std::ranges::is_sorted(c.starts) &&
                 c.starts.back() == std::ssize(c.rows) && c.rows.size() == c.values.size();
    for (Index o = 0; sound && o < c.outputs(); ++o) {
        for (Index k = c.starts[o]; sound && k < c.starts[o + 1]; ++k) {
            sound = c.rows[k] > (k == c.starts[o] ? -1 : c.rows[k - 1]) && c.rows[k] < rows &&
                    std::isfinite(c.values[k]);
        }
    }
    if (!sound) {
        fail("the coefficients are not a finite sparse matrix with {} rows", rows);
    }
}

arma::mat ExpansionData::evaluate(const Samples& x, const Run& run) const {
    arma::mat result(x.size(), coefficients_.outputs(), arma::fill::none);
    evaluate(x, run, [&](Index first, Index count, const double* values, Index stride) {
        for (Index o = 0; o < coefficients_.outputs(); ++o) {
            std::copy_n(values + o * stride, count, result.colptr(o) + first);
        }
    });
    return result;
}

Expansion make_expansion(const Kernel& kernel, Samples basis, Coefficients coefficients,
                         std::vector<double> offsets) {
    return Access::wrap<Expansion>(std::make_shared<const ExpansionData>(
        kernel, std::move(basis), std::move(coefficients), std::move(offsets)));
}

} // namespace detail

Index Expansion::outputs() const { return impl_->coefficients().outputs(); }

const Kernel& Expansion::kernel() const { return impl_->basis().kernel(); }

const Samples& Expansion::basis() const { return impl_->basis().samples(); }

arma::sp_mat Expansion::coefficients() const {
    return detail::to_sparse(impl_->coefficients(), basis().size());
}

const std::vector<double>& Expansion::offsets() const { return impl_->offsets(); }

arma::mat Expansion::operator()(const Samples& x, const Control& control) const {
    return impl_->evaluate(x, detail::Run(control));
}

} // namespace mercer

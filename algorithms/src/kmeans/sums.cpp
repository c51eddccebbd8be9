#include "kmeans/sums.hpp"

namespace mercer::detail::kmeans {

Sums::Sums(const GramNode& gram, Index count, const Run& run)
    : gram_(gram), run_(run),
      state_(gram.features() != nullptr ? gram.features()->rank() + 1 : tile_stride(gram.size()),
             count, arma::fill::zeros),
      squares_(count, arma::fill::zeros) {}

Sums Sums::over(const GramNode& gram) const {
    Sums result(gram, 0, run_);
    result.state_ = state_;
    result.squares_ = squares_;
    return result;
}

void Sums::add(IndexSpan rows, const Coefficients& amounts) {
    if (const Features* features = gram_.features()) {
        state_ += features->combine(rows, amounts, run_);
        state_.tail_rows(1).zeros();
        squares_ = arma::sum(arma::square(state_)).t();
        return;
    }
    const auto add_half = [&] { // ‖m + d‖² = ‖m‖² + d·m + d·(m + d)
        for (Index o = 0; o < amounts.outputs(); ++o) {
            for (Index k = amounts.starts[o]; k < amounts.starts[o + 1]; ++k) {
                squares_[o] += amounts.values[k] * state_.at(rows[amounts.rows[k]], o);
            }
        }
    };
    add_half();
    add_sparse_product(gram_, rows, amounts, state_, run_);
    add_half();
}

arma::vec Sums::visit(const arma::uvec& which, Index tallies, const Features::Visit& use) const {
    if (const Features* features = gram_.features()) {
        return gram_.peers().sum(arma::mat(
            arma::sum(features->sweep(state_.cols(which), 0, tallies, use, run_).tallies, 1)));
    }
    constexpr Index step = 512;
    arma::mat totals(tallies, divide_up(gram_.size(), step), arma::fill::zeros);
    run_.parallel(
        columns_of(totals), 4.0 * step * static_cast<double>(which.n_elem), [&](Index piece) {
            run_.check();
            arma::vec products(which.n_elem);
            arma::vec own(tallies, arma::fill::zeros);
            for (Index i = piece * step; i < std::min(gram_.size(), (piece + 1) * step); ++i) {
                for (arma::uword k = 0; k < which.n_elem; ++k) {
                    products[k] = state_.at(i, which[k]);
                }
                use(i, products.memptr(), nullptr, own.memptr());
            }
            totals.col(piece) = own;
        });
    return arma::sum(totals, 1);
}

} // namespace mercer::detail::kmeans

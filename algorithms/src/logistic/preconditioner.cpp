#include "logistic/preconditioner.hpp"

namespace mercer::detail::logistic {
namespace {

/// Σ dᵢ·(xᵢ, 1)(xᵢ, 1)ᵀ, estimated from about `most` columns that are drawn in proportion to d.
arma::mat sampled_hessian(const arma::mat& x, const arma::vec& d, double most) {
    double unit = 0; // a column with this much curvature is certain to be drawn
    for (int pass = 0; pass < 6 && static_cast<double>(d.n_elem) > most; ++pass) {
        const double certain = pass == 0 ? 0 : static_cast<double>(arma::accu(d > unit));
        unit =
            arma::accu(pass == 0 ? d : arma::vec(d % (d <= unit))) / std::max(most - certain, 1.0);
    }
    constexpr arma::uword step = 256;
    arma::mat sum(x.n_rows + 1, x.n_rows + 1, arma::fill::zeros);
    arma::mat batch(x.n_rows + 1, step);
    arma::uword filled = 0;
    double credit = unit / 2;
    for (arma::uword i = 0; i < d.n_elem; ++i) {
        credit += std::min(d[i], unit);
        if (credit >= unit && d[i] > 0) {
            credit -= unit;
            const double root = std::sqrt(std::max(d[i], unit));
            batch.col(filled).head(x.n_rows) = root * x.col(i);
            batch(x.n_rows, filled++) = root;
        }
        if (filled == step || i + 1 == d.n_elem) {
            add_outer_products(
                sum, columns_view(batch, 0, static_cast<Index>(std::exchange(filled, 0))));
        }
    }
    return arma::symmatu(sum);
}

} // namespace

Preconditioner::Preconditioner(const Space& space, Index outputs,
                               const std::function<double(Index, Index)>& curvature,
                               const Peers& peers, const Run& run)
    : space_(space), peers_(peers), blocks_(outputs), outside_(outputs) {
    const Space::Pool& pool = space.pool();
    const Index rank = rows_of(pool.coordinates);
    const auto most =
        static_cast<double>(divide_up((outputs == 1 ? 32 : 10) * (rank + 1), peers.count()));
    std::vector<arma::mat> hessians(outputs);
    run.parallel(outputs, most * static_cast<double>(rank * rank) / 16, [&](Index o) {
        run.check();
        arma::vec d(pool.rows.size());
        std::ranges::transform(pool.rows, d.begin(),
                               [&](Index i) { return pool.stretch * curvature(i, o); });
        hessians[o] = sampled_hessian(pool.coordinates, d, most);
        // What the basis misses is taken to be spread over a few times as many directions.
        outside_[o] = arma::dot(d, pool.outside) / static_cast<double>(4 * rank + 1);
    });
    outside_ = 1 + peers.sum(outside_);
    for (arma::mat& hessian : hessians) {
        hessian = peers.sum(std::move(hessian));
    }
    run.parallel(outputs, std::pow(rank, 3) / 32, [&](Index o) {
        hessians[o].diag() += 1;
        hessians[o](rank, rank) = (hessians[o](rank, rank) - 1) * (1 + 1e-9) + 1e-10;
        blocks_[o] = Cholesky::of_nearly_definite(std::move(hessians[o]), Run::serial());
    });
}

arma::mat Preconditioner::operator()(const arma::mat& gradient) const {
    const arma::mat inside = space_.coordinates(gradient);
    arma::mat solved = arma::join_cols(inside, gradient.tail_rows(1));
    for (std::size_t o = 0; o < blocks_.size(); ++o) {
        solved.col(o) = blocks_[o].solve(solved.col(o));
    }
    // Coefficients that a complete basis does not need would only add rounding error.
    const arma::rowvec rest = (space_.pool().is_complete ? 0 : 1) / outside_;
    arma::mat result = space_.element(solved.head_rows(inside.n_rows) - inside.each_row() % rest);
    result += gradient.each_row() % rest;
    result.tail_rows(1) = solved.tail_rows(1);
    if (result.n_cols > 1) { // adding one function to every class changes no probability
        result.each_col() -= arma::mean(result, 1);
    }
    return peers_.from_first(std::move(result));
}

} // namespace mercer::detail::logistic

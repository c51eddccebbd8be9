// With pⱼ and qⱼ a basis sample's factor for column j at the row and at a background row, that
// column's share of the change in the product is (pⱼ − qⱼ)·∫₀¹ Π_{l≠j} (q_l + t·(p_l − q_l)) dt.
// The integrand is a polynomial, so Gauss–Legendre is exact with half as many nodes as columns.

#include "explanation/exact_shapley.hpp"

#include <boost/math/special_functions/legendre.hpp>

namespace mercer::detail::shapley {
namespace {

using simd::line_length;

constexpr Index background_at_once = 16;

/// Far fewer nodes are right to rounding if the factors change little. On Bernstein's ellipse ρ, a
/// product whose factors' half-changes sum to H, each as a part of its size, grows by at most
/// exp(H·((ρ + 1/ρ)/2 − 1)). The rule's error is about that times ρ^(−2·nodes).
double reach_of_rule(Index nodes) {
    constexpr double digits = 38; // in natural logarithms
    double reach = 0;
    for (const double rho : arma::vec(arma::logspace(0.01, 3, 100))) {
        reach = std::max(reach, (2 * static_cast<double>(nodes) * std::log(rho) - digits) /
                                    ((rho + 1 / rho) / 2 - 1));
    }
    return reach;
}

/// Of an even number of nodes.
simd::Quadrature gauss_legendre(Index nodes) {
    simd::Quadrature rule{{}, {}, reach_of_rule(nodes)};
    const auto degree = static_cast<int>(nodes);
    for (const double root : boost::math::legendre_p_zeros<double>(degree)) {
        const double slope = boost::math::legendre_p_prime(degree, root);
        rule.nodes.insert(rule.nodes.end(), {(1 - root) / 2, (1 + root) / 2});
        rule.weights.insert(rule.weights.end(), 2, 1 / ((1 - root * root) * slope * slope));
    }
    return rule;
}

Index exact_nodes(Index factors) { return round_up(divide_up(factors, 2), simd::nodes_at_once); }

} // namespace

ExactValues::ExactValues(const Game& game, const std::vector<ColumnProduct>& products)
    : game_(game) {
    std::vector<QuantityOrigin> origins(game.functions().basis().program().quantity_count());
    for (Index k = 0; k < std::ssize(origins); ++k) {
        origins[k].source = k;
    }
    Index most_factors = 1;
    for (const ColumnProduct& product : products) {
        Product& own = products_.emplace_back(Product{product.multiple});
        for (const auto& [column, term] : product.factors) {
            own.factors.push_back({column, Formula(std::vector{term}, {}, origins)});
        }
        most_factors = std::max(most_factors, std::ssize(own.factors));
    }
    for (Index nodes = simd::nodes_at_once;; nodes = round_up(nodes * 5 / 4, simd::nodes_at_once)) {
        rules_.push_back(gauss_legendre(nodes));
        if (nodes >= exact_nodes(most_factors) ||
            rules_.back().reach >= static_cast<double>(most_factors)) {
            break;
        }
    }
}

double ExactValues::thread_bytes() const {
    const Index lines = (3 * rows_at_once + background_at_once) * game_.columns.size() +
                        2 * game_.parts->dimensions();
    return 8 * static_cast<double>(lines * line_length +
                                   3 * rows_at_once * game_.columns.size() *
                                       game_.functions().coefficients().outputs());
}

void ExactValues::fill_factors(const Product& product, const arma::mat& queries,
                               const arma::mat& block, double* out) const {
    const Index size = columns_of(queries) * line_length;
    for (const Factor& factor : product.factors) {
        const auto fill_parts = [&](Index quantity, std::span<const Values> outputs) {
            for (Index k = 0; k < columns_of(queries); ++k) {
                game_.parts->fill(quantity, factor.column, queries.colptr(k), block,
                                  outputs[0].as<double>() + k * line_length);
            }
        };
        const auto keep = [&](Index, Values values) {
            out = std::copy_n(values.as<double>(), size, out);
        };
        factor.formula.run(std::cref(fill_parts), size, std::cref(keep));
    }
}

void ExactValues::add_shares(const Product& product, const arma::mat& rows, const arma::mat& block,
                             arma::mat& shares) const {
    const Index factors = std::ssize(product.factors);
    const Index count = columns_of(rows);
    const Index smaller = std::ranges::count_if(rules_, [&](const simd::Quadrature& rule) {
        return std::ssize(rule.nodes) < exact_nodes(factors);
    });
    const std::span rules = std::span(rules_).first(std::min(smaller + 1, std::ssize(rules_)));

    const Scratch room((2 * count + background_at_once) * factors * line_length, Precision::f64);
    double* const of_rows = room.values().as<double>();
    double* const own_shares = of_rows + count * factors * line_length;
    double* const of_background = own_shares + count * factors * line_length;
    std::fill(own_shares, of_background, 0);
    fill_factors(product, rows, block, of_rows);
    for (Index first = 0; first < game_.background; first += background_at_once) {
        const Index some = std::min(background_at_once, game_.background - first);
        fill_factors(product, columns_view(game_.background_coordinates, first, some), block,
                     of_background);
        for (Index r = 0; r < count; ++r) {
            for (Index b = 0; b < some; ++b) {
                simd::add_product_shares({of_rows + r * line_length, count * line_length},
                                         {of_background + b * line_length, some * line_length},
                                         factors, rules, own_shares + r * factors * line_length);
            }
        }
    }
    const arma::mat lines(own_shares, line_length, count * factors, false, true);
    for (Index r = 0; r < count; ++r) {
        for (Index j = 0; j < factors; ++j) {
            shares.col(r * game_.columns.size() + product.factors[j].column) +=
                product.multiple * lines.col(r * factors + j);
        }
    }
}

arma::mat ExactValues::of(IndexSpan rows, const Run& run) const {
    const Coefficients& coefficients = game_.functions().coefficients();
    const arma::mat coordinates = game_.parts->of_queries(rows);
    const Index lines = std::ssize(rows) * game_.columns.size();
    std::vector sums(run.lanes(), arma::mat(lines, coefficients.outputs(), arma::fill::zeros));
    const auto cycles = static_cast<double>(4 * lines * line_length * game_.background);
    run.deal(game_.parts->blocks(), run.lanes(), cycles, [&](Index lane, Index k) {
        const arma::mat block = game_.parts->of_block(k);
        arma::mat shares(line_length, lines, arma::fill::zeros);
        for (const Product& product : products_) {
            run.check();
            add_shares(product, coordinates, block, shares);
        }
        BlockCoefficients(coefficients, k)
            .add_sums(Values({shares.memptr(), shares.n_elem}), 0, sums[lane]);
    });
    return std::accumulate(sums.begin() + 1, sums.end(), sums[0]) /
           static_cast<double>(game_.background);
}

} // namespace mercer::detail::shapley

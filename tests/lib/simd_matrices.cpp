// Mercer's own matrix products and triangular solves against Armadillo's, on each instruction set.

#include "support/support.hpp"

#include <mercer/detail/simd/matrices.hpp>

using namespace mercer;
using namespace mercer::test;

BOOST_AUTO_TEST_SUITE(lib_simd_matrices)

/// A matrix inside a larger array of NaN, by rows or by columns.
struct Embedded {
    Embedded(const arma::mat& a, bool by_rows) : is_by_rows(by_rows) {
        const arma::mat stored = by_rows ? a.t() : a;
        array =
            arma::mat(stored.n_rows + 3, stored.n_cols + 2, arma::fill::value(arma::datum::nan));
        array(1, 1, arma::size(stored)) = stored;
    }
    detail::simd::Strided view() {
        const auto height = static_cast<Index>(array.n_rows);
        const detail::simd::Strided own{&array(1, 1), height - 3,
                                        static_cast<Index>(array.n_cols) - 2, 1, height};
        return is_by_rows ? own.t() : own;
    }
    arma::mat value() const {
        const arma::mat stored = array(1, 1, arma::size(array) - arma::size(3, 2));
        return is_by_rows ? stored.t() : stored;
    }
    bool is_by_rows;
    arma::mat array;
};

BOOST_AUTO_TEST_CASE(products_of_any_shape_and_layout) {
    for_each_target([] {
        Random random(1);
        for (int trial = 0; trial < 32; ++trial) {
            const Index most = trial < 16 ? 30 : 600;
            const arma::mat a = random.normal(random.whole(1, most), random.whole(1, most));
            const arma::mat b = random.normal(static_cast<Index>(a.n_cols), random.whole(1, 70));
            const arma::mat c =
                random.normal(static_cast<Index>(a.n_rows), static_cast<Index>(b.n_cols));
            Embedded left(a, (trial & 1) != 0);
            Embedded right(b, (trial & 2) != 0);
            Embedded sum(c, (trial & 4) != 0);
            detail::simd::add_matrix_product(sum.view(), -0.5, left.view(), right.view());
            BOOST_TEST(near(sum.value(), c - 0.5 * a * b, 1e-13));

            Embedded vectors(b, false);
            Embedded thin(c, false);
            detail::simd::add_thin_product(thin.view(), 3, left.view(), vectors.view());
            BOOST_TEST(near(thin.value(), c + 3 * a * b, 1e-13));

            Embedded square(arma::ones(a.n_rows, a.n_rows), false);
            detail::simd::add_matrix_product(square.view(), 2, left.view(), left.view().t(), true);
            BOOST_TEST(near(square.value(), 1 + 2 * arma::trimatu(a * a.t()), 1e-13));
        }
    });
}

BOOST_AUTO_TEST_CASE(solves_read_only_their_triangle) {
    for_each_target([] {
        Random random(2);
        for (int trial = 0; trial < 32; ++trial) {
            const Index n = random.whole(1, trial < 16 ? 30 : 400);
            const bool is_upper = (trial & 4) != 0;
            const arma::mat whole = random.normal(n, n) / std::sqrt(n) + 5 * arma::eye(n, n);
            const arma::mat b = random.normal(random.whole(1, 70), n);
            Embedded triangle(whole, (trial & 1) != 0);
            Embedded x(b, (trial & 2) != 0);
            detail::simd::divide_by_triangle(x.view(), triangle.view(), is_upper);
            BOOST_TEST(near(x.value() *
                                (is_upper ? arma::mat(arma::trimatu(whole)) : arma::trimatl(whole)),
                            b, 1e-13));
        }
    });
}

BOOST_AUTO_TEST_SUITE_END()

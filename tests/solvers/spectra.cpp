// Eigenpairs and pivoted Cholesky factors, by their defining equations.

#include "support/every_gram.hpp"

using namespace mercer;
using namespace mercer::test;

BOOST_AUTO_TEST_SUITE(solvers_spectra)

BOOST_AUTO_TEST_CASE(eigenpairs_are_the_leading_ones_of_every_kind_of_gram) {
    for (const Index n : {60, 450}) { // decomposed whole, and by iteration
        for (const auto& [name, gram] : every_kind_of_gram(n, 1)) {
            BOOST_TEST_CONTEXT(name << " of " << n) {
                const arma::mat k = arma::symmatu(gram.matrix());
                const auto [values, vectors, summary] = eigenpairs(gram, 5);
                BOOST_TEST(summary.converged);
                BOOST_TEST(near(values, arma::reverse(arma::vec(arma::eig_sym(k)).tail(5)), 1e-9));
                BOOST_TEST(near(k * vectors, vectors * arma::diagmat(values), 1e-5));
                BOOST_TEST(near(vectors.t() * vectors, arma::eye(5, 5), 1e-10));
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(a_pivoted_factor_is_exact_at_its_pivots_and_knows_its_error) {
    for (const auto& [name, gram] : every_kind_of_gram(300, 2)) {
        const arma::mat k = gram.matrix();
        for (const PivotedCholeskyOptions& options :
             {PivotedCholeskyOptions{.rank = 20}, {.error = 0.01}}) {
            BOOST_TEST_CONTEXT(name) {
                const auto [f, pivots, error] = pivoted_cholesky(gram, options);
                const arma::mat left = k - f * f.t();
                BOOST_TEST(pivots.size() == f.n_cols);
                BOOST_TEST(near(error, arma::trace(left) / arma::trace(k), 1e-8));
                BOOST_TEST(arma::abs(left.rows(arma::conv_to<arma::uvec>::from(pivots))).max() <
                           1e-6);
                BOOST_TEST(arma::eig_sym(arma::symmatu(left)).min() > -1e-6);
                if (options.error) {
                    const double last = arma::accu(arma::square(f.tail_cols(1))) / arma::trace(k);
                    BOOST_TEST((error <= 0.01 && error + last > 0.01));
                } else {
                    BOOST_TEST(f.n_cols == (name == "linear" ? 3 : 20));
                }
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(bad_requests_are_named) {
    const Gram gram(laplacian(), Samples::rows(Random(3).normal(3000, 5)));
    BOOST_TEST(throws([&] { eigenpairs(gram.subset({0, 1}), 3); }, "3 eigenvectors are asked for"));
    BOOST_TEST(throws<OptionError>([&] { eigenpairs(gram, 0); }, "count is 0"));
    BOOST_TEST(throws<OptionError>([&] { pivoted_cholesky(gram, {}); }, "a rank, an error"));
    BOOST_TEST(throws([&] { pivoted_cholesky(gram, {.error = 1e-6}, {.memory = 8 << 20}); },
                      "the memory budget holds"));
    const Gram indefinite(precomputed(), Samples::precomputed(arma::mat{{1, 2}, {2, 1}}));
    BOOST_TEST(throws([&] { eigenpairs(indefinite, 1); }, "indefinite"));
    BOOST_TEST(throws([&] { pivoted_cholesky(indefinite, {.rank = 1}); }, "indefinite"));
    BOOST_CHECK_THROW(pivoted_cholesky(gram, {.rank = 500}, {.time_limit = 1e-9}), Stopped);
    BOOST_CHECK_THROW(eigenpairs(gram, 5, {.time_limit = 1e-9}), Stopped);
}

BOOST_AUTO_TEST_SUITE_END()

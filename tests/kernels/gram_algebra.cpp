// Sums, products and scalings of Grams, against the same operations on their matrices.

#include "support/every_gram.hpp"

using namespace mercer;
using namespace mercer::test;

BOOST_AUTO_TEST_SUITE(kernels_gram_algebra)

BOOST_AUTO_TEST_CASE(every_pair_of_kinds_combines_as_its_matrices_do) {
    constexpr Index n = 70;
    const std::vector<NamedGram> grams = every_kind_of_gram(n, 1);
    const arma::vec d = Random(2).normal(n, 1);
    const auto check = [&](const Gram& gram, const arma::mat& expected) {
        BOOST_TEST(near(gram.matrix(), expected, 1e-11));
        BOOST_TEST(near(gram.diagonal(), expected.diag(), 1e-11));
        BOOST_TEST(near(gram.multiply(d), expected * d, 1e-11));
        BOOST_TEST(near(gram(3, 60), expected(3, 60), 1e-11));
    };
    for (const auto& [first, a] : grams) {
        BOOST_TEST_CONTEXT(first) {
            check(2.5 * a, 2.5 * a.matrix());
            check(a.scaled(d), a.matrix() % (d * d.t()));
            for (const auto& [second, b] : grams) {
                BOOST_TEST_CONTEXT("with " << second) {
                    check(a + b, a.matrix() + b.matrix());
                    check(hadamard(a, b), a.matrix() % b.matrix());
                }
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(gradients_match_finite_differences) {
    constexpr Index n = 210;
    Random random(3);
    const Samples x = Samples::rows(random.normal(n, 2));
    const Samples z = Samples::rows(random.normal(n, 1));
    const arma::vec d = random.normal(n, 1);
    const Kernel first = length_scales(rbf({.gamma = 0.7}), {0.9, 1.4});
    const Kernel second = laplacian({.gamma = 0.4});
    // Each takes the factor, the two gammas and the two length scales.
    using Recipe = std::function<Gram(double, const Gram&, const Gram&)>;
    const std::vector<Recipe> recipes = {
        [](double f, const Gram& a, const Gram& b) { return f * a.centred() + b; },
        [](double f, const Gram& a, const Gram& b) { return (f * a.cached() + b).centred(); },
        [](double f, const Gram& a, const Gram& b) {
            return hadamard(f * a.centred(), b.centred());
        },
        [&](double f, const Gram& a, const Gram& b) {
            return (f * hadamard(a.scaled(d), b)).centred().subset({5, 9, 5, 200, 1}).centred();
        }};
    const arma::vec point = {1.5, 0.7, 0.4, 0.9, 1.4};
    for (std::size_t r = 0; r < recipes.size(); ++r) {
        const auto at = [&](const arma::vec& p) {
            return recipes[r](p[0], {first.with({p[1], p[3], p[4]}), x},
                              {second.with(p.subvec(2, 2)), r == 1 ? x : z});
        };
        const Gram gram = at(point);
        const arma::mat u = random.normal(gram.size(), 2);
        const arma::mat v = random.normal(gram.size(), 2);
        arma::vec expected(point.n_elem);
        for (arma::uword k = 0; k < point.n_elem; ++k) {
            const arma::vec step = 1e-5 * arma::eye(5, 5).eval().col(k);
            expected[k] =
                arma::accu(u * v.t() % (at(point + step).matrix() - at(point - step).matrix())) /
                2e-5;
        }
        BOOST_TEST_CONTEXT("recipe " << r) {
            BOOST_TEST(gram.kernel().parameters().size() == 5);
            BOOST_TEST(near(gram.gradient(u, v), expected, 1e-7));
            BOOST_TEST(near(gram.gradient(arma::mat(u * v.t())), expected, 1e-7));
        }
    }
}

BOOST_AUTO_TEST_CASE(expansions_give_the_fitted_values) {
    Random random(4);
    const arma::mat values = random.normal(40, 2);
    const Samples x = Samples::rows(values);
    const Samples z = Samples::rows(random.normal(40, 3));
    const arma::vec alpha = random.normal(40, 1);
    const Gram a(rbf(), x);
    const Gram b(linear(), Samples::rows(values)); // a copy of the same samples
    const Gram c(laplacian(), z);
    for (const Gram& gram : {a + 2 * b, hadamard(a.cached(), b), 3 * a.centred(), 3 * a.cached(),
                             3 * nystroem(a, {.rank = 9})}) {
        BOOST_TEST(near(gram.expand(alpha, 1.5)(x), gram.multiply(alpha) + 1.5, 1e-10));
    }
    const Gram views = a + c + b;
    BOOST_TEST(near(views.expand(alpha)(Samples::join({x, z})), views.multiply(alpha), 1e-12));
    BOOST_TEST(
        near(a.scaled(alpha).expand(alpha)(x) % alpha, a.scaled(alpha).multiply(alpha), 1e-12));
    BOOST_TEST(throws([&] { (a.centred() + b).expand(alpha); }, "combine the Grams first"));
    BOOST_TEST(throws([&] { a + b.subset({0, 1}); }, "40 and 2 samples"));
    BOOST_TEST(throws([&] { a.scaled(arma::ones(3)); }, "3 scales for 40"));
    BOOST_CHECK_THROW(-1 * a, OptionError);
}

BOOST_AUTO_TEST_CASE(positions_and_values_come_in_any_usual_form) {
    const Gram gram(linear(), points({1, 2, 3, 4}));
    const arma::mat expected = {{1, 3}, {3, 9}};
    const arma::uvec rows = {0, 2};
    const std::vector<Index> indices = {0, 2};
    for (const Gram& part :
         {gram.subset({0, 2}), gram.subset(rows), gram.subset(std::vector<int>{0, 2}),
          gram.subset({indices.data(), 2}), gram.subset(arma::find(arma::vec{1, 0, 1, 0}))}) {
        BOOST_TEST(near(part.matrix(), expected, 0));
    }
    BOOST_TEST(near(gram.block(rows, {0, 2}), expected, 0));
    BOOST_CHECK_THROW(gram(0, 4), DataError);
    const Labels part = Labels(std::vector<std::string>{"b", "a", "c"}).subset(rows);
    BOOST_TEST((part.values() == std::vector<Label>{1, 2} && part.names().size() == 3));

    const Kernel kernel = 2 * rbf() + constant(1);
    BOOST_TEST(kernel.with(arma::vec{3, 0.5, 4}).text() ==
               (3 * rbf({.gamma = 0.5}) + constant(4)).text());
    BOOST_TEST(throws<OptionError>([&] { kernel.with({1, 2}); }, "has 3 parameters"));
    BOOST_CHECK_THROW(kernel.with({1, -2, 1}), OptionError);
}

BOOST_AUTO_TEST_SUITE_END()

#include "support/support.hpp"

using namespace mercer;
using namespace mercer::test;

BOOST_AUTO_TEST_SUITE(algorithms_pca)

BOOST_AUTO_TEST_CASE(equals_linear_pca_on_explicit_features) {
    for (const Index size : {60, 900}) { // by LAPACK, and by iteration
        for (const Index degree : {1, 2}) {
            Random random(size + degree);
            const Samples x = Samples::rows(arma::mat(random.normal(size, 6) + 1));
            const Samples test = Samples::rows(random.normal(9, 6));
            const PolynomialOptions options{.degree = degree, .coef0 = 0};
            const arma::mat features = polynomial_features(x, options);
            arma::mat axes;
            arma::mat scores;
            arma::vec variances;
            arma::princomp(axes, scores, variances, features);
            for (arma::uword c = 0; c < 4; ++c) {
                axes.col(c) *= arma::sign(scores(arma::abs(scores.col(c)).index_max(), c));
            }
            const PcaModel model =
                KernelPca{.components = 4, .tolerance = 1e-9}.fit(Gram(polynomial(options), x));
            BOOST_TEST(near(model.transform(test),
                            (polynomial_features(test, options).each_row() - arma::mean(features)) *
                                axes.head_cols(4),
                            1e-6));
            BOOST_TEST(near(model.transform(x), model.scores(), 1e-7));
            BOOST_TEST(near(arma::vec(model.eigenvalues()), (size - 1) * variances.head(4), 1e-9));
            BOOST_TEST(near(arma::vec(model.explained_variance_ratios()),
                            variances.head(4) / arma::accu(variances), 1e-9));
            BOOST_TEST(
                arma::all(arma::vec(model.residuals()) <= 1e-9 * arma::vec(model.eigenvalues())));
        }
    }
}

BOOST_AUTO_TEST_CASE(components_past_the_rank_are_zero) {
    for (const double offset : {0.0, 1e3}) {
        const Samples x = points({offset, offset + 1, offset + 2, offset + 3});
        const PcaModel model = KernelPca{.components = 3}.fit(Gram(linear(), x));
        BOOST_TEST(near(model.scores(),
                        arma::join_rows(arma::vec{1.5, 0.5, -0.5, -1.5}, arma::zeros(4, 2)), 1e-9));
        BOOST_TEST(near(model.transform(x), model.scores(), 1e-9));
    }
    BOOST_TEST(KernelPca{}.fit(Gram(rbf(), points({1, 1, 1}))).transform(points({1, 2})).is_zero());
    BOOST_TEST(throws([] { KernelPca{.components = 3}.fit(Gram(rbf(), points({1, 2}))); }, "only"));
}

BOOST_AUTO_TEST_CASE(pre_images_denoise) {
    Random random(1);
    const arma::vec angles = arma::linspace(0, 6.28, 400);
    const arma::mat noisy =
        arma::join_rows(arma::cos(angles), arma::sin(angles)) + 0.1 * random.normal(400, 2);
    const auto off_circle = [](const arma::mat& x) {
        return arma::mean(arma::abs(arma::sqrt(arma::sum(arma::square(x), 1)) - 1));
    };
    const Samples x = Samples::rows(noisy);
    for (const Kernel& kernel : {rbf({.gamma = 2}), standardize(rbf({.gamma = 1})), matern()}) {
        const PcaModel model(reloaded(KernelPca{.components = 6}.fit(Gram(kernel, x))));
        const arma::mat clean = model.pre_images(model.transform(x));
        BOOST_TEST(off_circle(clean) < 0.5 * off_circle(noisy),
                   kernel << ": " << off_circle(clean));
        BOOST_TEST(arma::mean(arma::vectorise(arma::abs(clean - noisy))) < 0.15);
    }
    for (const Gram& gram : {Gram(linear(), x), Gram(minmax(linear()), x),
                             nystroem(Gram(minmax(linear()), x), {.rank = 5})}) {
        const PcaModel whole = KernelPca{}.fit(gram);
        BOOST_TEST(near(whole.pre_images(whole.transform(x)), noisy, 1e-9));
    }
}

BOOST_AUTO_TEST_CASE(float_products_reach_the_answer_in_double) {
    const Gram gram(rbf(), Samples::rows(Random(3).normal(900, 4)));
    const arma::mat k = gram.centred().matrix();
    for (const double tolerance : {1e-5, 1e-11}) {
        const PcaModel model = KernelPca{.components = 6, .tolerance = tolerance}.fit(gram);
        BOOST_TEST((contains(model.summary().method, "float") && model.summary().converged));
        const arma::mat v = arma::normalise(model.scores());
        const arma::rowvec values(model.eigenvalues());
        const arma::rowvec residuals =
            arma::sqrt(arma::sum(arma::square(k * v - v.each_row() % values)));
        BOOST_TEST(arma::max(residuals / values) <= tolerance);
        BOOST_TEST(near(residuals.t(), arma::vec(model.residuals()), 1e-11));
    }
}

BOOST_AUTO_TEST_SUITE_END()

#include "support/support.hpp"

using namespace mercer;
using namespace mercer::test;

BOOST_AUTO_TEST_SUITE(algorithms_logistic)

/// Linear logistic regression by Newton's method on the whole Hessian. Gives the probabilities.
arma::mat linear_logistic(arma::mat x, const std::vector<Label>& y, const arma::vec& costs,
                          arma::uword classes) {
    x.insert_cols(x.n_cols, arma::ones(x.n_rows));
    const arma::uword d = x.n_cols;
    const arma::uword first = classes == 2 ? 1 : 0; // two classes have one function
    arma::mat truth(x.n_rows, classes, arma::fill::zeros);
    for (arma::uword i = 0; i < x.n_rows; ++i) {
        truth(i, y[i]) = 1;
    }
    arma::vec penalty(d, arma::fill::ones);
    penalty.back() = 1e-9;
    arma::mat w(d, classes, arma::fill::zeros);
    arma::mat p;
    for (int step = 0; step < 60; ++step) {
        p = arma::normalise(arma::exp(x * w), 1, 1);
        const arma::mat gradient =
            x.t() * arma::diagmat(costs) * (p - truth) + arma::diagmat(penalty) * w;
        arma::mat h = arma::diagmat(arma::repmat(penalty, classes - first, 1));
        for (arma::uword a = first; a < classes; ++a) {
            for (arma::uword b = first; b < classes; ++b) {
                h((a - first) * d, (b - first) * d, arma::size(d, d)) +=
                    x.t() * arma::diagmat(costs % p.col(a) % ((a == b ? 1 : 0) - p.col(b))) * x;
            }
        }
        w.tail_cols(classes - first) -=
            (step < 20 ? 0.5 : 1) *
            arma::reshape(arma::solve(h, arma::vectorise(gradient.tail_cols(classes - first))), d,
                          classes - first);
    }
    return p;
}

BOOST_AUTO_TEST_CASE(equals_linear_logistic_regression_on_explicit_features) {
    for (std::uint64_t seed = 0; seed < 8; ++seed) {
        Random random(seed);
        const Index classes = 2 + static_cast<Index>(seed % 3);
        const Blobs data(seed, 200, 3, classes, 0.7);
        const Samples x = Samples::rows(data.x);
        arma::vec w = arma::abs(random.normal(200, 1));
        w[0] = 0;
        const PolynomialOptions options{.degree = random.whole(1, 2), .coef0 = 0};
        const KernelLogistic logistic{.c = random.uniform(0.1, 5), .tolerance = 1e-13};
        const LogisticModel model = logistic.fit(Gram(polynomial(options), x), data.y, w);
        const arma::mat expected =
            linear_logistic(polynomial_features(x, options), data.y, logistic.c * w, classes);
        BOOST_TEST((model.summary().converged && model.gradient_norm() < 1e-3));
        BOOST_TEST(near(model.probabilities(x), expected, 1e-5));
        BOOST_TEST(near(Model(model).predict(x),
                        arma::conv_to<arma::vec>::from(arma::index_max(expected, 1)), 0));
    }
}

BOOST_AUTO_TEST_CASE(meets_its_optimality_conditions) {
    const Blobs data(1, 700, 4, 3);
    const Samples x = Samples::rows(data.x);
    const Gram gram(rbf({.gamma = 1}), x);
    const LogisticModel model = KernelLogistic{.c = 10, .tolerance = 1e-12}.fit(gram, data.y);
    arma::mat errors = model.probabilities(x);
    for (arma::uword i = 0; i < 700; ++i) {
        errors(i, data.y[i]) -= 1;
    }
    const arma::mat f =
        model.decision_values(x).each_row() - arma::rowvec(model.expansion().offsets());
    BOOST_TEST(near(f, -10 * gram.matrix() * errors, 1e-4));
    BOOST_TEST(near(arma::sum(errors), arma::zeros(1, 3), 1e-4));
}

BOOST_AUTO_TEST_CASE(is_stable_on_separable_data) {
    for (const double c : {1.0, 1e4, 1e8}) {
        for (const Kernel& kernel : {linear(), rbf()}) {
            const Samples x = points({0, 1, 2, 10, 11, 12, 20, 21});
            const std::vector<Label> y = {0, 0, 0, 1, 1, 1, 2, 2};
            const LogisticModel model = KernelLogistic{.c = c}.fit(Gram(kernel, x), y);
            BOOST_TEST(model.summary().converged, kernel << ", c " << c);
            BOOST_TEST(
                (model.predict(x) == y && model.probabilities(points({-1e6, 1e6})).is_finite()));
        }
    }
}

BOOST_AUTO_TEST_CASE(a_class_without_weight_shifts_no_label) {
    const Samples x = points({0, 1, 2, 3, 4, 5});
    const LogisticModel model = KernelLogistic{.c = 10}.fit(Gram(linear(), x), {0, 0, 1, 1, 2, 2},
                                                            std::vector<double>{0, 0, 1, 1, 1, 1});
    BOOST_TEST((model.predict(x) == std::vector<Label>{1, 1, 1, 1, 2, 2}));
    BOOST_TEST(throws([&] { KernelLogistic{}.fit(Gram(linear(), x), {1, 1, 1, 1, 1, 1}); },
                      "only class is 1"));
}

BOOST_AUTO_TEST_CASE(float_products_reach_the_answer_in_double) {
    for (const Index classes : {2, 4}) {
        const Blobs data(4, 700, 8, classes, 0.7);
        const Samples x = Samples::rows(data.x);
        const Gram gram(rbf({.gamma = 0.3}), x);
        const KernelLogistic options{.c = 20, .tolerance = 1e-14};
        const LogisticModel model = options.fit(gram, data.y);
        const LogisticModel exact = options.fit(gram.cached(), data.y);
        BOOST_TEST((contains(model.summary().method, "float") && model.summary().converged));
        BOOST_TEST(!contains(exact.summary().method, "float"));
        BOOST_TEST(near(model.summary().objective, exact.summary().objective, 1e-12));
        BOOST_TEST(near(model.decision_values(x), exact.decision_values(x), 1e-5));
    }
}

BOOST_AUTO_TEST_SUITE_END()

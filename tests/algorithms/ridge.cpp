#include "support/support.hpp"

using namespace mercer;
using namespace mercer::test;

BOOST_AUTO_TEST_SUITE(algorithms_ridge)

/// Weighted linear ridge regression, by its normal equations.
arma::mat linear_ridge(const arma::mat& x, const arma::mat& y, const arma::vec& w, double lambda,
                       bool intercept, const arma::mat& test) {
    const auto design = [&](const arma::mat& a) -> arma::mat {
        return intercept ? arma::join_rows(a, arma::ones(a.n_rows)) : a;
    };
    const arma::mat a = design(x);
    const arma::mat penalty =
        lambda * arma::resize(arma::mat(arma::eye(x.n_cols, x.n_cols)), a.n_cols, a.n_cols);
    return design(test) *
           arma::solve(a.t() * arma::diagmat(w) * a + penalty, a.t() * arma::diagmat(w) * y);
}

BOOST_AUTO_TEST_CASE(equals_linear_ridge_on_explicit_features) {
    for (std::uint64_t seed = 0; seed < 8; ++seed) {
        Random random(seed);
        const Samples x = Samples::rows(random.normal(300, 3));
        const Samples test = Samples::rows(random.normal(20, 3));
        const arma::mat y = random.normal(300, random.whole(1, 4)) + 5;
        arma::vec w = arma::abs(random.normal(300, 1));
        w[7] = 0;
        const PolynomialOptions options{.degree = random.whole(1, 3),
                                        .coef0 = seed < 4 ? 0.0 : 1.0};
        const KernelRidge ridge{
            .lambda = random.uniform(0.1, 3), .intercept = seed % 2 == 0, .tolerance = 1e-10};
        const arma::mat expected =
            linear_ridge(polynomial_features(x, options), y, w, ridge.lambda, ridge.intercept,
                         polynomial_features(test, options));
        for (const Index memory : {1 << 30, 400'000}) {
            const RidgeModel model =
                ridge.fit(Gram(polynomial(options), x), y, w, {.memory = memory});
            BOOST_TEST(
                contains(model.summary().method, memory > 400'000 ? "Cholesky" : "conjugate"));
            BOOST_TEST((model.summary().converged && model.summary().gap <= 1e-10));
            BOOST_TEST(near(model.predict(test), expected, 1e-7));
        }
    }
}

BOOST_AUTO_TEST_CASE(float_products_reach_the_answer_in_double) {
    const Blobs data(1, 1500, 5, 2);
    const Gram gram(rbf(), Samples::rows(data.x));
    const arma::vec y = arma::sin(data.x.col(0));
    const RidgeModel model =
        KernelRidge{.intercept = false, .tolerance = 1e-10}.fit(gram, y, {.memory = 4 << 20});
    BOOST_TEST(contains(model.summary().method, "float"));
    const arma::mat k = gram.matrix();
    const arma::vec alpha = arma::solve(k + arma::eye(arma::size(k)), y);
    BOOST_TEST(near(arma::mat(model.expansion().coefficients()), alpha, 1e-8));
    BOOST_TEST(near(model.summary().objective, arma::dot(alpha, y), 1e-9));
}

BOOST_AUTO_TEST_CASE(the_path_gives_leave_one_out_errors) {
    Random random(2);
    const Samples x = Samples::rows(random.normal(25, 2));
    const arma::mat y = random.normal(25, 2) + 3;
    const arma::vec w = 0.2 + arma::abs(random.normal(25, 1));
    const Gram gram(rbf(), x);
    for (const bool intercept : {false, true}) {
        const RidgePath path = KernelRidge{.intercept = intercept}.path(gram, y, {0.01, 1, 100}, w);
        for (std::size_t k = 0; k < 3; ++k) {
            double error = 0;
            for (Index i = 0; i < 25; ++i) {
                arma::vec others = w;
                others[i] = 0;
                const Model model =
                    KernelRidge{.lambda = path.lambdas[k], .intercept = intercept}.fit(gram, y,
                                                                                       others);
                error += w[i] * arma::mean(arma::square(model.predict(x).row(i) - y.row(i))) /
                         arma::accu(w);
            }
            BOOST_TEST(near(path.errors[k], error, 1e-9));
        }
        BOOST_TEST(path.best.lambda() == path.lambdas[arma::vec(path.errors).index_min()]);
        BOOST_TEST(near(path.best.predict(x),
                        KernelRidge{.lambda = path.best.lambda(), .intercept = intercept}
                            .fit(gram, y, w)
                            .predict(x),
                        1e-9));
    }
}

BOOST_AUTO_TEST_CASE(variance_is_that_of_the_gaussian_process) {
    Random random(3);
    const Samples x = Samples::rows(random.normal(200, 2));
    const Samples test = Samples::rows(arma::mat(2 * random.normal(70, 2)));
    const arma::vec w = 0.2 + arma::abs(random.normal(200, 1));
    const Kernel kernel = rbf({.gamma = 0.7});
    for (const double prior : {0.0, 1e6}) { // a flat prior on b is the limit of a large constant
        const arma::mat cross = kernel(x, test) + prior;
        const arma::mat inverse = arma::inv(kernel(x, x) + prior + arma::diagmat(0.3 / w));
        const arma::vec y = random.normal(200, 1);
        const double amplitude = arma::dot(y, inverse * y) / (200 - 3);
        const arma::vec expected =
            amplitude *
            (1 + prior -
             arma::sum(cross % arma::solve(kernel(x, x) + prior + arma::diagmat(0.3 / w), cross))
                 .t());
        const RidgeModel model(reloaded(
            KernelRidge{.lambda = 0.3, .intercept = prior > 0}.fit(Gram(kernel, x), y, w)));
        BOOST_TEST(near(model.variance(test), expected, 1e-5));
        BOOST_TEST(near(model.variance(test, {.memory = 200'000}), expected, 1e-5));
    }
    const Gram table(precomputed(), Samples::precomputed(kernel(x, x)));
    const RidgeModel model = KernelRidge{}.fit(table, w);
    const Samples rows = Samples::precomputed(kernel(test, x), std::vector<double>(70, 1));
    BOOST_TEST(near(model.variance(rows, table),
                    KernelRidge{}.fit(Gram(kernel, x), w).variance(test), 1e-9));
    BOOST_TEST(throws([&] { model.variance(rows); }, "training Gram"));
}

BOOST_AUTO_TEST_CASE(hard_cases) {
    const Kernel kernel = rbf({.gamma = 1});
    const Model flat = KernelRidge{}.fit(Gram(kernel, points({0, 1, 2, 3})), {100, 100, 100, 100});
    BOOST_TEST(near(flat.predict(points({0, 1.5, 1e6})), arma::vec{100, 100, 100}, 1e-14));
    for (const bool intercept : {false, true}) {
        const Model twins = KernelRidge{.lambda = 0, .intercept = intercept}.fit(
            Gram(kernel, points({0, 0, 1})), {1, 3, 5});
        BOOST_TEST(near(twins.predict(points({0, 1})), arma::vec{2, 5}, 1e-9));
        BOOST_TEST((warns(twins, "conditioned") && twins.summary().converged));
    }
    const Samples far = points({1e5, 1e5 + 1, 1e5 + 2, 1e5 + 3});
    BOOST_TEST(near(KernelRidge{}.fit(Gram(linear(), far), {0, 0, 1, 1}).predict(far),
                    arma::vec{0, 1.0 / 3, 2.0 / 3, 1}, 1e-4));
    BOOST_TEST(throws([&] { KernelRidge{}.fit(Gram(kernel, far), {0, NAN, 1, 1}); }, "row 1"));
    BOOST_TEST(throws([&] { KernelRidge{}.fit(Gram(kernel, far), {0, 1, 1}); }, "targets"));
    BOOST_TEST(throws<OptionError>(
        [&] { KernelRidge{.lambda = -1}.fit(Gram(kernel, far), {0, 0, 1, 1}); }, "lambda"));
}

BOOST_AUTO_TEST_CASE(slow_iteration_gives_way_to_a_factorization) {
    const arma::mat x = Random(1).normal(5000, 10);
    const Gram gram(rbf(), Samples::rows(x));
    const arma::vec y = arma::sin(x.col(0));
    const RidgeModel hard = KernelRidge{.lambda = 1e-6, .intercept = false}.fit(gram, y);
    BOOST_TEST((hard.summary().converged && hard.summary().iterations < 30 &&
                contains(hard.summary().method, "Cholesky")));
    const arma::mat alpha(hard.expansion().coefficients());
    BOOST_TEST(near(gram.multiply(alpha) + 1e-6 * alpha, y, 1e-6));
    BOOST_TEST(contains(KernelRidge().fit(gram, y).summary().method, "conjugate gradients"));
}

BOOST_AUTO_TEST_CASE(entries_of_16_bits_reach_the_answer_in_double) {
    Random random(9);
    const Samples x = Samples::rows(random.normal(1250, 200));
    const arma::mat y = random.normal(1250, 5);
    for (const auto& [kernel, lambda] :
         {std::pair{rbf(), 0.1}, {1e-3 * linear() + rbf(), 0.1}, {1e40 * rbf(), 1e39}}) {
        const Gram gram(kernel, x);
        const RidgeModel model =
            KernelRidge{.lambda = lambda, .intercept = false, .tolerance = 1e-10}.fit(
                gram, y, {.memory = 7 << 20});
        BOOST_TEST((contains(model.summary().method, "16-bit") && model.summary().converged));
        const arma::mat k = gram.matrix();
        BOOST_TEST(
            near(model.predict(x), k * arma::solve(k + lambda * arma::eye(1250, 1250), y), 1e-8));
    }
}

BOOST_AUTO_TEST_SUITE_END()

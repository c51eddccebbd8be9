// What a user's own algorithm and kernel are built from.

#include "support/support.hpp"

using namespace mercer;
using namespace mercer::test;

BOOST_AUTO_TEST_SUITE(algorithms_own)

BOOST_AUTO_TEST_CASE(a_reader_gives_the_rows_of_any_gram_in_any_order) {
    const arma::mat x = Random(1).sparse(700, 9, 0.5);
    const Gram exact(rbf() + 0.1 * linear(), Samples::rows(x));
    for (const Gram& gram : {exact, Gram(laplacian(), sparse_rows(x)), exact.centred(),
                             nystroem(exact, {.rank = 20})}) {
        const arma::mat k = gram.matrix();
        for (const Index memory : {1 << 20, 1 << 28}) { // the first holds few of the rows
            GramRowReader reader(gram, with_memory({}, memory));
            Random random(2);
            for (int step = 0; step < 1500; ++step) {
                const Index i = random.whole(0, 699);
                BOOST_TEST_REQUIRE(near(reader.row(i), k.col(i), 1e-12));
            }
            BOOST_CHECK_THROW(reader.row(700), DataError);
        }
    }
}

BOOST_AUTO_TEST_CASE(an_expansion_becomes_a_model_that_is_saved_and_scored) {
    const Gram gram(linear(), points({1, 2}));
    const Expansion line = gram.expand(arma::vec{1, 1}); // f(x) = 3x
    const Samples x = points({-1, 2});
    const Model regressor = reloaded(Model::from_expansion(line));
    BOOST_TEST(near(regressor.predict(x), arma::vec{-3, 6}, 1e-15));
    BOOST_TEST(near(score(regressor, x, std::vector{-2.0, 9.0}, Metric::mae), 2, 1e-15));
    const Model classifier = reloaded(Model::from_expansion(line, Labels{7, 4}));
    BOOST_TEST(near(classifier.predict(x), arma::vec{4, 7}, 0));
    BOOST_TEST(score(classifier, x, Labels{7, 7}, Metric::accuracy) == 0.5);
    BOOST_CHECK_THROW(Model::from_expansion(line, Labels{1, 2, 3}), DataError);

    const Model three =
        Model::from_expansion(gram.expand(arma::mat{{-1, 0, 1}, {0, 0, 0}}), Labels{1, 2, 3});
    BOOST_TEST(near(three.predict(x), arma::vec{1, 3}, 0));
}

BOOST_AUTO_TEST_CASE(a_custom_kernels_parameters_are_set_tuned_and_saved) {
    using Vector = std::span<const double>;
    const Kernel bump =
        custom_kernel<Vector>("bump", {{"width", 1}}, [](Vector a, Vector b, Vector values) {
            return std::exp(-std::pow(a[0] - b[0], 2) / values[0]);
        });
    const arma::vec t = arma::linspace(0, 6, 80);
    const Samples x = Samples::rows(t);
    BOOST_TEST(near(bump.with("width", 4)(x, x), rbf({.gamma = 0.25})(x, x), 1e-12));

    const auto y = arma::conv_to<std::vector<double>>::from(arma::sin(5 * t));
    const KernelRidge ridge{.lambda = 1e-3};
    const TuneResult own = tune(ridge, bump, x, y, {.grid = {{"width", {10, 0.25}}}});
    const TuneResult built_in = tune(ridge, rbf(), x, y, {.grid = {{"gamma", {0.1, 4}}}});
    BOOST_TEST(near(own.candidates[0].score, built_in.candidates[0].score, 1e-4));
    const Model loaded = reloaded(own.model, Registry().add(bump));
    BOOST_TEST((loaded.kernel().parameter("custom.width") == 0.25));
    BOOST_TEST(near(loaded.predict(x), built_in.model.predict(x), 1e-4));
}

BOOST_AUTO_TEST_CASE(linear_weights_are_in_the_features_own_units) {
    const arma::mat x = Random(3).normal(60, 2) * arma::diagmat(arma::vec{1000, 0.01});
    const auto y = arma::conv_to<std::vector<double>>::from(x * arma::vec{0.002, -300} + 5);
    const Model model =
        KernelRidge{.lambda = 1e-7}.fit(Gram(standardize(linear()), Samples::rows(x)), y);
    BOOST_TEST(
        near(model.expansion().linear_weights() / arma::vec{0.002, -300}, arma::ones(2), 1e-5));
    BOOST_TEST(throws(
        [&] { KernelRidge{}.fit(Gram(rbf(), Samples::rows(x)), y).expansion().linear_weights(); },
        "only linear()"));
}

BOOST_AUTO_TEST_SUITE_END()

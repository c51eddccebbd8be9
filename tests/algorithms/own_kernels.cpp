// Users' own kernels in every algorithm, and their parameters under learning.

#include "support/every_algorithm.hpp"
#include "support/process.hpp"

using namespace mercer;
using namespace mercer::test;

BOOST_AUTO_TEST_SUITE(algorithms_own_kernels)

BOOST_AUTO_TEST_CASE(a_formula_gives_the_built_in_kernels_model) {
    const Blobs data(1, 150, 3, 3);
    const Samples x = Samples::rows(data.x);
    const Gram own(formula("exp(-g * sum((x - z)^2))", {{"g", 0.3}}), x);
    const Gram built_in(rbf({.gamma = 0.3}), x);
    for (const Fitter& algorithm : every_algorithm()) {
        const Model model = reloaded(algorithm.fit(own, data.y, {}));
        BOOST_TEST(
            near(model.expansion()(x), algorithm.fit(built_in, data.y, {}).expansion()(x), 1e-4),
            algorithm.name);
    }
}

BOOST_AUTO_TEST_CASE(a_width_is_learned_from_any_start_in_any_form) {
    using Span = std::span<const double>;
    const Hills data(1, 150, 2);
    const GpModel expected = GaussianProcess().fit({rbf(), data.samples}, data.y);
    const Kernel function =
        custom_kernel<Span>("own", {{"width", 0.02}}, [](Span a, Span b, Span p) {
            return std::exp(-(std::pow(a[0] - b[0], 2) + std::pow(a[1] - b[1], 2)) / (p[0] * p[0]));
        });
    Registry registry;
    registry.add(function);
    for (const Kernel& kernel :
         {formula("exp(-g*d2)", {{"g", 1e4}}), formula("exp(-(d/l)^2)", {{"l", 1e3}}),
          formula("exp(g*d2)", {{"g", -2}}), formula("exp(-g*d^q)", {{"g", 500}, {"q", 1}}),
          formula("prod(exp(-g*(x - z)^2))", {{"g", 30}}), function}) {
        const GpModel model(
            reloaded(GaussianProcess().fit({kernel, data.samples}, data.y), registry));
        BOOST_TEST_CONTEXT(model.kernel()) {
            BOOST_TEST(
                near(model.log_marginal_likelihood(), expected.log_marginal_likelihood(), 1e-3));
            BOOST_TEST(near(model.predict(data.samples), expected.predict(data.samples), 5e-3));
            BOOST_TEST(near(model.variance(data.samples), expected.variance(data.samples), 1e-3));
        }
    }
}

BOOST_AUTO_TEST_CASE(a_parameter_that_starts_at_zero_may_take_either_sign) {
    const arma::mat x = Random(1).normal(200, 1);
    for (const double centre : {-0.7, 1.3}) {
        const arma::vec y = 3 * arma::abs(x - centre) + 0.05 * Random(2).normal(200, 1);
        const Gram gram(formula("sum(abs(x - c) * abs(z - c))", {{"c", 0}}), Samples::rows(x));
        BOOST_TEST(
            near(GaussianProcess().fit(gram, y).kernel().parameter("c").value(), centre, 0.02));
        const GpModel bounded = GaussianProcess{.bounds = {{"c", {-0.5, 0.5}}}}.fit(gram, y);
        BOOST_TEST(near(bounded.kernel().parameter("c").value(), std::copysign(0.5, centre), 1e-9));
    }
}

BOOST_AUTO_TEST_CASE(a_projection_is_learned_and_saved_whatever_the_features_units) {
    const arma::vec direction = arma::normalise(arma::vec{1, -2, 0, 1, 0, 0.5});
    const arma::mat standard = Random(1).normal(300, 6);
    const arma::vec y = arma::tanh(2 * standard * direction) + 0.05 * Random(2).normal(300, 1);
    for (const arma::vec& units :
         {arma::vec(6, arma::fill::ones), arma::vec(arma::logspace(-3, 3, 6))}) {
        const Samples x = Samples::rows(arma::mat(standard.each_row() % units.t()));
        const Gram gram(projected(rbf(), arma::vec(1 / units)), x);
        const GpModel model(reloaded(GaussianProcess().fit(gram, y)));
        BOOST_TEST(std::abs(arma::norm_dot(model.kernel().matrix("projected.matrix") % units,
                                           direction)) > 0.999);
        BOOST_TEST((model.noise() < 0.004 && model.relevance().empty()));
        BOOST_TEST(near(
            GaussianProcess{.fixed = {"matrix"}}.fit(gram, y).kernel().matrix("matrix") % units,
            arma::ones(6), 1e-15));
    }
}

BOOST_AUTO_TEST_CASE(a_projection_has_one_path_and_a_gradient_in_each_entry) {
    const arma::mat x = Random(1).normal(40, 3);
    const arma::mat m = Random(2).normal(3, 2);
    const arma::mat w = Random(3).normal(40, 40);
    const Kernel kernel = 2 * projected(linear(), m);
    BOOST_TEST(kernel.parameters().size() == 1U);
    const arma::vec slopes = Gram(kernel, Samples::rows(x)).gradient(w);
    BOOST_TEST(near(arma::reshape(slopes.tail(6), 3, 2), 2 * x.t() * (w + w.t()) * x * m, 1e-12));
    BOOST_TEST(near(kernel.with_matrix("matrix", m.col(0)).matrix("matrix"), m.col(0), 0));
    BOOST_TEST(throws<OptionError>([&] { kernel.matrix("factor"); }, "names no matrix"));
    BOOST_TEST(throws([&] { Gram(kernel, points({1, 2})); },
                      "3 rows in the projected kernel's matrix for 1 features"));

    const Gram curved(projected(rbf({.gamma = 0.2}), m), Samples::rows(x));
    BOOST_TEST(near(random_fourier(curved, {.rank = 20'000}).matrix(), curved.matrix(), 0.05));
}

BOOST_AUTO_TEST_SUITE_END()

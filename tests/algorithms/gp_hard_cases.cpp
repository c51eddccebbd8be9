// Small Gaussian processes whose answers are known to seven digits.

#include "support/process.hpp"

#include <mercer/detail/given_noise.hpp>

using namespace mercer;
using namespace mercer::test;

BOOST_AUTO_TEST_SUITE(algorithms_gp_hard_cases)

GaussianProcess held() { return {.noise = 0.1, .fixed = {"all"}, .intercept = false}; }
Gram three_points() { return {rbf({.sigma = 1}), points({0, 1, 3})}; }

BOOST_AUTO_TEST_CASE(three_points_by_hand) {
    const GpModel model = held().fit(three_points(), {1, 2, 0});
    const Samples at = points({1, 2, 100});
    BOOST_TEST(near(model.predict(at), arma::vec{1.806793, 1.007803, 0}, 1e-6));
    BOOST_TEST(near(model.variance(at), arma::vec{0.08667351, 0.3673953, 1}, 1e-7));
    BOOST_TEST(near(model.covariance(at)(0, 1), 0.0614106, 1e-7));
    BOOST_TEST(near(model.log_marginal_likelihood(), -4.563633, 1e-6));
    BOOST_TEST(model.kernel().text() == "rbf(gamma=0.5)");
    BOOST_TEST(near(model.covariance(points({2, 2})), 0.3673953 * arma::ones(2, 2), 1e-7));
}

BOOST_AUTO_TEST_CASE(variances_on_landmarks_do_not_collapse_far_away) {
    const GpModel model = held().fit(nystroem(three_points(), {.rows = {0, 2}}), {1, 2, 0});
    for (const GpModel& own : {model, GpModel(reloaded(model))}) {
        const Samples at = points({1, 2, 100});
        BOOST_TEST(near(own.predict(at), arma::vec{0.9245157, 0.2700311, 0}, 1e-7));
        BOOST_TEST(near(own.variance(at), arma::vec{0.6413994, 0.6488925, 1}, 1e-7));
        BOOST_TEST(near(own.log_marginal_likelihood(), -13.17876, 1e-6));
    }
}

BOOST_AUTO_TEST_CASE(derivatives_even_at_repeated_rows) {
    const auto found = [](const Kernel& kernel, const std::vector<double>& x) {
        return detail::GivenNoiseProcess(points(x), {1, 2, 0}, Likelihood::gaussian)
            .evaluate(kernel, 0.1 * arma::ones(3), std::vector(kernel.parameters().size(), true),
                      {});
    };
    const auto wide = found(1 * rbf({.sigma = 2}), {0, 1, 3});
    BOOST_TEST(near(wide.value, -5.750467, 1e-6));
    BOOST_TEST(near(wide.in_parameters[1] * -2 / 8, -3.843261, 1e-6)); // γ = 1/(2ℓ²)
    BOOST_TEST(near(wide.in_parameters[0], 0.8915286, 1e-6));
    BOOST_TEST(near(0.1 * arma::accu(wide.in_noises), 1.202013, 1e-6));
    for (const auto& [nu, value, slope] :
         {std::tuple{0.5, -5.675468, -0.1894346}, {1.5, -5.754263, -0.469521}}) {
        const auto own = found(length_scales(matern({.nu = nu}), {1}), {0, 0, 1});
        BOOST_TEST(near(own.value, value, 1e-6));
        BOOST_TEST(near(own.in_parameters, arma::vec{0, slope, slope}, 1e-6));
    }
}

BOOST_AUTO_TEST_CASE(learning_leaves_a_plateau) {
    const Gram gram(rbf({.sigma = 1}), points({0, 1000, 2000, 3000, 4000, 5000, 6000, 7000}));
    const GpModel model = GaussianProcess{.intercept = false, .priors = false}.fit(
        gram, {0, .9, .8, .2, -.8, -.9, -.4, .7});
    BOOST_TEST(model.summary().converged);
    BOOST_TEST(near(model.log_marginal_likelihood(), -5.523651, 1e-6));
    BOOST_TEST(near(model.kernel().parameter("factor").value(), 1.346251, 1e-3));
    BOOST_TEST(near(model.kernel().parameter("sigma").value(), 1940.542, 1e-3));
    BOOST_TEST(near(model.noise() / 0.01357272, 1, 1e-3));
}

BOOST_AUTO_TEST_CASE(a_quick_wave_is_not_taken_for_noise) {
    for (const auto& [size, cycles] : {std::pair{120, 12.0}, {400, 20.0}, {900, 130.0}}) {
        const arma::vec x = arma::linspace(0, cycles, size);
        const arma::vec y = arma::sin(2 * arma::datum::pi * x) + 0.1 * Random(1).normal(size, 1);
        for (const Kernel& kernel : {rbf(), length_scales(matern({.nu = 2.5}))}) {
            BOOST_TEST(GaussianProcess().fit({kernel, Samples::rows(x)}, y).noise() < 0.02,
                       size << " " << kernel);
        }
    }
}

BOOST_AUTO_TEST_CASE(a_feature_that_was_constant_plays_no_part) {
    arma::mat x = arma::join_rows(Hills(1, 80, 2).x, 2023 * arma::ones(80), arma::zeros(80));
    const GpModel model =
        GaussianProcess().fit({length_scales(matern()), Samples::rows(x)}, Hills(1, 80, 2).y);
    const arma::mat before = model.predict(Samples::rows(x));
    x.tail_cols(2) += 5;
    BOOST_TEST(near(model.predict(Samples::rows(x)), before, 1e-9));
}

BOOST_AUTO_TEST_CASE(tiny_variances_keep_their_leading_digits) {
    // Far apart, each point's 50 copies give it a variance of σ²/50.
    const arma::vec x = arma::repmat(arma::vec{0, 10, 20, 30}, 50, 1);
    const GpModel model = GaussianProcess{.noise = 1e-10, .fixed = {"all"}, .intercept = false}.fit(
        {rbf({.sigma = 1}), Samples::rows(x)}, arma::sin(x));
    BOOST_TEST(model.jitter() == 0);
    const arma::vec together = model.variance(Samples::rows(x));
    BOOST_TEST(near(together / 2e-12, arma::ones(200), 1e-2));
    BOOST_TEST(near(model.variance(points({10}))[0] / together[1], 1, 1e-3));
}

BOOST_AUTO_TEST_CASE(a_singular_matrix_gets_a_jitter_that_is_reported) {
    const GpModel model = GaussianProcess{.noise = 0, .fixed = {"all"}}.fit(
        {rbf({.sigma = 1}), points({0, 0, 1})}, {1, 1, 2});
    BOOST_TEST(warns(model, "jitter"));
    BOOST_TEST((model.jitter() > 0 && model.jitter() < 1e-10));
    BOOST_TEST(near(model.predict(points({0, 1})), arma::vec{1, 2}, 1e-6));
    BOOST_TEST(near(model.variance(points({0, 1})), arma::zeros(2), 1e-10));
}

BOOST_AUTO_TEST_CASE(constant_targets_and_single_rows) {
    const Kernel kernel = length_scales(matern());
    BOOST_TEST(near(GaussianProcess()
                        .fit({kernel, points({0, 1, 3})}, {0.1, 0.1, 0.1})
                        .predict(points({2, 100})),
                    arma::vec{0.1, 0.1}, 0));
    BOOST_TEST(
        near(GaussianProcess().fit({kernel, points({0})}, arma::vec{7}).predict(points({0, 1})),
             arma::vec{7, 7}, 0));
    BOOST_TEST(
        near(held().fit({rbf({.sigma = 1}), points({0})}, arma::vec{7}).predict(points({0, 1})),
             arma::vec{6.363636, 3.859741}, 1e-6));
}

BOOST_AUTO_TEST_CASE(bad_input_is_named) {
    const Hills data(1, 60, 3);
    const Gram gram(rbf({.gamma = 1}), data.samples);
    const auto refuses = [&](const GaussianProcess& options, std::string_view part) {
        return throws<OptionError>([&] { options.fit(gram, data.y); }, part);
    };
    BOOST_TEST(throws([&] { Gram(length_scales(rbf(), {1, 2}), data.samples); },
                      "2 length scales for 3 features"));
    BOOST_TEST(refuses({.fixed = {"rbf.gama"}}, "'rbf.gama'"));
    BOOST_TEST(
        refuses({.bounds = {{"gamma", {2, 3}}}}, "gamma starts at 1, but its bounds are 2 and 3"));
    BOOST_TEST(refuses({.bounds = {{"gamma", {3, 0.5}}}}, "in order"));
    BOOST_TEST(refuses({.noise = 5, .bounds = {{"noise", {0.1, 1}}}}, "noise starts at 5"));
    BOOST_TEST(refuses({.fixed = {"gamma"}, .bounds = {{"gamma", {1, 2}}}}, "not learned"));
    BOOST_TEST(refuses({.fixed = {"noise"}}, "has no value"));
    BOOST_TEST(refuses({.noise = 0}, "unless it is fixed"));
    BOOST_TEST(refuses({.learn_on = 0}, "learn_on"));
    BOOST_TEST(throws([&] { GaussianProcess().fit({sigmoid({.gamma = 1}), data.samples}, data.y); },
                      "sigmoid"));
    BOOST_TEST(throws([&] { GaussianProcess().fit(gram.centred(), data.y); }, "centred"));
    BOOST_TEST(throws([&] { GaussianProcess().fit(random_fourier(gram, {.rank = 9}), data.y); },
                      "Fourier"));
    BOOST_TEST(throws([&] { GaussianProcess().fit(gram, arma::vec(1e200 * data.y)); }, "rescale"));
}

BOOST_AUTO_TEST_SUITE_END()

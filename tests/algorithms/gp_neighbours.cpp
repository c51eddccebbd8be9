#include "gp/neighbours/tree.hpp"
#include "gp/neighbours/vecchia.hpp"
#include "support/support.hpp"

namespace mercer::test {
namespace {

/// Waves in the first two features, with a noise of 0.1.
arma::vec wave_targets(const arma::mat& x, double frequency, Random& random) {
    return arma::sin(frequency * x.col(0)) % arma::cos(frequency * x.col(1)) +
           0.1 * random.normal(static_cast<Index>(x.n_rows), 1);
}

std::vector<Kernel> stationary_kernels() {
    return {
        2 * length_scales(matern({.nu = 1.5}), {1, 2, 3}),
        1.5 * matern({.nu = 0.5}) + 0.5 * on(periodic({.period = 2}), {1}) * rbf({.gamma = 0.2}),
        length_scales(laplacian({.gamma = 0.4}), {1, 2, 1}),
        normalize(projected(rational_quadratic(), Random(1).normal(3, 2))),
        length_scales(formula("exp(-g * sum(abs(x - z)^p))", {{"g", 0.3}, {"p", 1.5}}), {1, 2, 1}),
        length_scales(formula("prod(1 / (1 + a * (x - z)^2))", {{"a", 0.5}}), {2, 1, 1})};
}

} // namespace

BOOST_AUTO_TEST_SUITE(algorithms_gp_neighbours)

BOOST_AUTO_TEST_CASE(the_neighbours_are_the_nearest_earlier_points) {
    const arma::mat points = Random(1).normal(3, 700);
    const detail::Indices ranks = detail::Generator(2).shuffled(detail::sequence(700));
    const auto found = detail::gp::earlier_neighbours(points, ranks, 9, detail::Run::serial());
    for (Index i = 0; i < 700; ++i) {
        arma::rowvec distances = arma::sum(arma::square(points.each_col() - points.col(i)), 0);
        distances(arma::find(detail::to_uvec(ranks) >= ranks[i])).fill(1e9);
        const arma::uvec order = arma::sort_index(distances);
        BOOST_TEST(std::equal(order.begin(), order.begin() + std::min<Index>(9, ranks[i]),
                              found.begin() + 9 * i, std::cmp_equal<arma::uword, int>));
    }
}

BOOST_AUTO_TEST_CASE(with_every_row_as_a_neighbour_it_is_the_exact_process) {
    Random random(3);
    const Samples x = Samples::rows(random.normal(37, 3));
    const Samples at = Samples::rows(random.normal(11, 3));
    const arma::mat y = random.normal(37, 2) + 5;
    std::vector<double> weights = detail::to_vector(arma::exp(random.normal(37, 1)));
    weights[4] = 0;
    for_each_target([&] {
        for (bool intercept = false; const Kernel& kernel : stationary_kernels()) {
            GaussianProcess options{
                .noise = 0.2, .fixed = {"all"}, .intercept = intercept = !intercept};
            const GpModel exact = options.fit(Gram(kernel, x), y, weights);
            options.neighbours = 36;
            const GpModel own(reloaded(options.fit(Gram(kernel, x), y, weights)));
            BOOST_TEST(near(own.log_marginal_likelihood(), exact.log_marginal_likelihood(), 1e-9));
            BOOST_TEST(near(own.predict(at), exact.predict(at), 1e-9));
            BOOST_TEST(
                near(own.uncertainty(at).deviations, exact.uncertainty(at).deviations, 1e-9));
            BOOST_TEST(near(own.covariance(at), exact.covariance(at), 1e-9));
            BOOST_TEST(near(own.expansion().gradient(at), exact.expansion().gradient(at), 1e-8));
            BOOST_TEST(near(own.variance_gradient(at), exact.variance_gradient(at), 1e-8));
            BOOST_TEST(near(own.leave_one_out_residuals(), exact.leave_one_out_residuals(), 1e-8));
        }
    });
}

BOOST_AUTO_TEST_CASE(a_prediction_is_kriging_on_twice_the_neighbours) {
    Random random(4);
    const arma::mat x = random.normal(400, 2);
    const arma::vec y = wave_targets(x, 2, random);
    const Kernel kernel = length_scales(matern(), {0.3, 2});
    GaussianProcess options{.noise = 0.05, .fixed = {"all"}, .intercept = false, .neighbours = 4};
    const GpModel own = options.fit(Gram(kernel, Samples::rows(x)), y);
    options.neighbours.reset();
    for (int k = 0; k < 10; ++k) {
        const arma::mat at = random.normal(1, 2);
        const arma::uvec order =
            arma::sort_index(arma::square(x.each_row() - at) * arma::vec{1 / 0.09, 0.25});
        const arma::uvec near_rows = order.head(8);
        const GpModel local = options.fit(Gram(kernel, Samples::rows(arma::mat(x.rows(near_rows)))),
                                          arma::vec(y(near_rows)));
        BOOST_TEST(near(own.predict(Samples::rows(at)), local.predict(Samples::rows(at)), 1e-10));
        BOOST_TEST(near(own.variance(Samples::rows(at)), local.variance(Samples::rows(at)), 1e-10));
    }
}

BOOST_AUTO_TEST_CASE(the_gradient_matches_finite_differences) {
    Random random(5);
    const Samples x = Samples::rows(random.normal(301, 3));
    const arma::mat y = random.normal(301, 2) + 2;
    const std::vector<double> weights = detail::to_vector(arma::exp(random.normal(301, 1)));
    const Control control;
    const detail::Run run(control);
    for (const Kernel& kernel : stationary_kernels()) {
        detail::gp::Data data(Gram(kernel, x), y, detail::Weights(weights, 301), true);
        data.neighbours = 7;
        detail::gp::VecchiaInference inference(data, run);
        std::vector<double> values;
        std::vector<bool> wanted;
        for (const Kernel::Parameter& own : detail::flat_parameters(kernel)) {
            values.push_back(own.value.value());
            wanted.push_back(!own.path.ends_with("nu"));
        }
        const arma::vec gradient = inference.evaluate({kernel, 0.3}, &wanted).gradient;
        for (std::size_t k = 0; k <= values.size(); ++k) {
            const auto value_at = [&](double step) {
                std::vector<double> moved = values;
                moved.push_back(0.3);
                moved[k] += step;
                const Kernel other = detail::with_parameters(kernel, {moved.data(), values.size()});
                return inference.evaluate({other, moved.back()}, nullptr).value;
            };
            if (k == values.size() || wanted[k]) {
                BOOST_TEST(near(gradient[k], (value_at(1e-6) - value_at(-1e-6)) / 2e-6, 1e-5));
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(learning_does_not_depend_on_units_origin_or_an_idle_feature) {
    Random random(6);
    const arma::mat x = random.normal(4000, 3);
    const arma::vec y = wave_targets(x, 4, random);
    for (const double unit : {1.0, 1e4}) {
        arma::mat moved = x;
        moved.col(0) = unit * (x.col(0) + 50);
        const GpModel model = GaussianProcess{.neighbours = 12}.fit(
            Gram(length_scales(matern({.nu = 2.5})),
                 Samples::rows(arma::mat(moved.head_rows(3000)))),
            arma::vec(unit * y.head(3000)));
        const Samples test = Samples::rows(arma::mat(moved.tail_rows(1000)));
        const arma::vec errors = model.predict(test) - unit * y.tail(1000);
        BOOST_TEST(model.summary().converged);
        BOOST_TEST(arma::stddev(errors) / unit < 0.145);
        BOOST_TEST(
            near(arma::stddev(arma::vec(errors / model.uncertainty(test).deviations)), 1, 0.08));
        BOOST_TEST(model.relevance()[2] < 0.05 * model.relevance()[0]);
    }
}

BOOST_AUTO_TEST_CASE(in_many_dimensions_the_means_are_exact) {
    Random random(7);
    const arma::mat x = random.normal(1200, 6);
    const arma::vec y = arma::sin(arma::sum(x, 1) / 2) + 0.02 * random.normal(1200, 1);
    const Gram gram(matern({.nu = 2.5, .length_scale = 6}), Samples::rows(x));
    const Samples at = Samples::rows(random.normal(200, 6));
    GaussianProcess options{.noise = 4e-4, .fixed = {"all"}};
    const GpModel exact = options.fit(gram, y);
    options.neighbours = 15;
    const GpModel own(reloaded(options.fit(gram, y)));
    BOOST_TEST(near(own.predict(at), exact.predict(at), 0.015));
    const arma::vec ratios = own.uncertainty(at).deviations / exact.uncertainty(at).deviations;
    BOOST_TEST(near(arma::median(ratios), 1, 0.15));
}

BOOST_AUTO_TEST_CASE(repeated_places_and_tiny_sets) {
    Random random(8);
    const arma::mat x = arma::round(random.normal(2000, 1));
    const GpModel model = GaussianProcess{.neighbours = 20}.fit(
        Gram(matern(), Samples::rows(x)),
        arma::vec(arma::square(x) + 0.1 * random.normal(2000, 1)));
    BOOST_TEST(near(model.predict(points({1, 2})), arma::vec{1, 4}, 0.02));
    const GpModel lone = GaussianProcess{.noise = 1, .fixed = {"all"}, .neighbours = 20}.fit(
        Gram(matern(), points({0})), {3});
    BOOST_TEST(near(lone.predict(points({5})), arma::vec{3.0}, 1e-12));
    BOOST_TEST(lone.predict(points({})).n_rows == 0);
}

BOOST_AUTO_TEST_CASE(other_kernels_are_refused_with_the_reason) {
    const auto fit = [](const Gram& gram) {
        GaussianProcess{.neighbours = 2}.fit(gram, {1, 2, 4});
    };
    const Samples x = points({1, 2, 3});
    BOOST_TEST(throws([&] { fit(Gram(rbf() + linear(), x)); }, "uses dot products"));
    BOOST_TEST(throws([&] { fit(Gram(chi2(), x)); }, "origin"));
    BOOST_TEST(throws([&] { fit(Gram(formula("sum(min(x, z))"), x)); }, "not of x - z alone"));
    BOOST_TEST(throws([&] { fit(Gram(spectrum(), Samples::strings({"abc", "abd", "xyz"}))); },
                      "stationary"));
    BOOST_TEST(
        throws<OptionError>([&] { fit(nystroem(Gram(rbf(), x), {.rank = 2})); }, "low rank"));
}

BOOST_AUTO_TEST_CASE(the_automatic_model_takes_neighbours_for_a_detailed_map) {
    Random random(9);
    arma::mat x(32'000, 2);
    x.imbue([&] { return random.uniform(); });
    const arma::vec y = wave_targets(x, 120, random);
    const AutoRegressorModel model(reloaded(AutoRegressor{}.fit(
        Samples::rows(arma::mat(x.head_rows(30'000))), arma::vec(y.head(30'000)))));
    const Samples test = Samples::rows(arma::mat(x.tail_rows(2000)));
    const arma::vec errors = model.predict(test) - y.tail(2000);
    BOOST_TEST(warns(model, "nearest"));
    BOOST_TEST(arma::stddev(errors) < 0.15);
    BOOST_TEST(near(arma::stddev(arma::vec(errors / model.uncertainty(test).deviations)), 1, 0.1));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace mercer::test

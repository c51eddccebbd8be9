// With no options, a Gaussian process finds the likelihood's peak, and its intervals hold.

#include "gp/lbfgs.hpp"
#include "gp/period.hpp"
#include "support/process.hpp"

using namespace mercer;
using namespace mercer::test;

BOOST_AUTO_TEST_SUITE(algorithms_gp_defaults)

double coverage(const arma::vec& errors, const arma::vec& deviations) {
    return static_cast<double>(arma::accu(arma::abs(errors) <= 1.96 * deviations)) /
           static_cast<double>(errors.n_elem);
}

/// The best likelihood of a Matérn process on a grid of lengths and of ratios of noise to signal.
double peak_on_grid(const Samples& x, const arma::vec& y) {
    const auto count = static_cast<double>(y.n_elem);
    double peak = -arma::datum::inf;
    for (const double length : arma::vec(arma::logspace(0.3, 1.8, 16))) {
        const arma::mat k = matern({.nu = 2.5, .length_scale = length})(x, x);
        for (const double ratio : arma::vec(arma::logspace(-4, 0, 9))) {
            const PlainProcess plain(k, ratio * arma::ones(y.n_elem), y, true);
            const double squares = arma::dot(y - plain.b[0], plain.alpha);
            peak = std::max(peak, plain.likelihood + (squares - count) / 2 -
                                      count / 2 * std::log(squares / count));
        }
    }
    return peak;
}

BOOST_AUTO_TEST_CASE(a_cycle_on_a_trend_is_not_taken_for_noise) {
    const arma::vec days = arma::regspace(0, 119);
    const Samples x = Samples::rows(days);
    for (std::uint64_t seed = 0; seed < 8; ++seed) {
        const arma::vec y = days / 20 + arma::sin(2 * arma::datum::pi * days / 7) +
                            0.1 * Random(seed).normal(120, 1);
        const GpModel model = GaussianProcess().fit({length_scales(matern({.nu = 2.5})), x}, y);
        BOOST_TEST(model.log_marginal_likelihood() > peak_on_grid(x, y) - 0.1);
    }
}

BOOST_AUTO_TEST_CASE(a_long_series_ends_no_worse_than_it_starts) {
    const arma::vec months = arma::regspace(0, 799);
    const arma::vec y = months / 30 + 3 * arma::sin(2 * arma::datum::pi * months / 12) +
                        0.2 * Random(1).normal(800, 1);
    const Gram chosen(40 * rbf({.sigma = 3}), Samples::rows(months));
    const double start =
        GaussianProcess{.noise = 0.05, .fixed = {"all"}}.fit(chosen, y).log_marginal_likelihood();
    for (const Gram& gram : {chosen, Gram(rbf(), Samples::rows(months))}) {
        const GpModel model = GaussianProcess().fit(gram, y);
        BOOST_TEST(model.log_marginal_likelihood() > start);
        BOOST_TEST(model.noise() < 0.1);
    }
}

BOOST_AUTO_TEST_CASE(the_seasonal_recipe_forecasts_a_trend_and_a_season) {
    const arma::vec years = 1960 + arma::regspace(0, 359) / 12;
    const arma::vec age = years - 1960;
    const arma::vec y = 315 + 0.8 * age + 0.012 * arma::square(age) +
                        3 * arma::sin(2 * arma::datum::pi * years) + 0.3 * Random(1).normal(360, 1);
    const GpModel model =
        GaussianProcess().fit({parse_kernel("rbf() + periodic() * rbf() + matern(nu=0.5)"),
                               Samples::rows(arma::vec(years.head(300)))},
                              arma::vec(y.head(300)));
    const Samples later = Samples::rows(arma::vec(years.tail(60)));
    const arma::vec errors = model.predict(later) - y.tail(60);
    BOOST_TEST(arma::norm(errors) / std::sqrt(60) < 0.6);
    BOOST_TEST(coverage(errors, model.uncertainty(later).deviations) > 0.85);
}

BOOST_AUTO_TEST_CASE(a_period_starts_at_the_fundamental_and_not_at_a_harmonic) {
    const arma::vec x = arma::regspace(0, 299);
    const auto wave = [&](double period) {
        return arma::vec(arma::sin(2 * arma::datum::pi * x / period));
    };
    for (std::uint64_t seed = 0; seed < 10; ++seed) {
        const arma::vec rest = x / 50 + 0.1 * Random(seed).normal(300, 1);
        const auto found = [&](const arma::vec& y) {
            return detail::gp::strongest_period(x, rest + y).value();
        };
        BOOST_TEST(near(found(wave(12)), 12, 0.01));
        BOOST_TEST(near(found(wave(6) + 0.4 * wave(12)), 12, 0.01));
        BOOST_TEST(near(found(wave(8) + 0.3 * wave(24) + 0.3 * wave(12)), 24, 0.01));
    }
}

/// Friedman's first function, of five of ten uniform features, with noise of deviation 1.
struct Friedman {
    Friedman(std::uint64_t seed, Index size) : x(size, 10) {
        Random random(seed);
        x.imbue([&] { return random.uniform(); });
        y = 10 * arma::sin(arma::datum::pi * x.col(0) % x.col(1)) +
            20 * arma::square(x.col(2) - 0.5) + 10 * x.col(3) + 5 * x.col(4) +
            random.normal(size, 1);
    }

    arma::mat x;
    arma::vec y;
};

BOOST_AUTO_TEST_CASE(intervals_hold_on_a_few_rows) {
    constexpr int trials = 15;
    const Friedman test(100, 300);
    const Samples at = Samples::rows(test.x);
    for (const Index size : {10, 20}) {
        double covered = 0;
        double error = 0;
        double error_without_priors = 0;
        for (int seed = 0; seed < trials; ++seed) {
            const Friedman train(seed, size);
            const Gram gram(length_scales(matern({.nu = 2.5})), Samples::rows(train.x));
            const GpModel model = GaussianProcess().fit(gram, train.y);
            covered += coverage(model.predict(at) - test.y, model.uncertainty(at).deviations);
            error += arma::norm(model.predict(at) - test.y);
            error_without_priors += arma::norm(
                GaussianProcess{.priors = false}.fit(gram, train.y).predict(at) - test.y);
        }
        BOOST_TEST(covered / trials > 0.85, size << " rows cover " << covered / trials);
        BOOST_TEST(error < error_without_priors);
    }
}

BOOST_AUTO_TEST_CASE(each_target_has_error_bars_of_its_own_size) {
    const Hills train(1, 300, 2);
    const Hills test(2, 500, 2);
    const auto targets = [](const Hills& data) {
        const arma::mat noise = Random(data.x.n_rows).normal(data.samples.size(), 1);
        return arma::mat(
            arma::join_rows(1000 * data.y, 0.01 * (arma::sin(data.x.col(1)) + 0.1 * noise)));
    };
    const Gram gram(rbf(), train.samples);
    const GpModel process(reloaded(GaussianProcess().fit(gram, targets(train))));
    const RidgeModel ridge(reloaded(KernelRidge{.lambda = 0.03}.fit(gram, targets(train))));
    for (const auto& [means, bars] :
         {std::pair(process.predict(test.samples), process.uncertainty(test.samples)),
          std::pair(ridge.predict(test.samples), ridge.uncertainty(test.samples))}) {
        const arma::mat errors = means - targets(test);
        for (const arma::uword t : {0, 1}) {
            BOOST_TEST(arma::var(errors.col(t)) < 0.1 * arma::var(targets(test).col(t)));
            BOOST_TEST(near(coverage(errors.col(t), bars.deviations.col(t)), 0.95, 0.045));
        }
    }
}

BOOST_AUTO_TEST_CASE(relevance_is_given_only_where_it_was_learned) {
    const Hills data(1, 100, 3);
    const auto relevance = [&](const Kernel& kernel, const GaussianProcess& options) {
        return options.fit({kernel, data.samples}, data.y).relevance();
    };
    BOOST_TEST(relevance(matern(), {}).empty());
    BOOST_TEST(relevance(length_scales(matern()), {.fixed = {"length_scales.scales"}}).empty());
    BOOST_TEST(relevance(length_scales(matern()), {}).size() == 3U);
}

BOOST_AUTO_TEST_CASE(bounds_move_a_start_that_the_user_did_not_give) {
    const Hills data(1, 60, 2);
    const GpModel model = GaussianProcess{.bounds = {{"gamma", {20, 30}}, {"noise", {2, 3}}}}.fit(
        {rbf().with_median("sigma"), data.samples}, data.y);
    BOOST_TEST(near(model.kernel().parameter("gamma").value(), 25, 0.2001));
    BOOST_TEST(near(model.noise(), 2.5, 0.2001));
}

BOOST_AUTO_TEST_CASE(an_error_of_the_optimiser_ends_the_search) {
    const detail::gp::Objective flat = [](const arma::vec&, arma::vec&) { return 0.0; };
    BOOST_TEST(throws<Error>([&] { detail::gp::minimise(flat, {0}, {1}, {-1}); },
                             "NLopt's L-BFGS could not run"));
}

BOOST_AUTO_TEST_SUITE_END()

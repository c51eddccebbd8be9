#include "gp/inference/inference.hpp"
#include "gp/predictive.hpp"
#include "support/support.hpp"

namespace mercer::test {
namespace {

arma::vec poisson_draws(const arma::vec& log_rates, std::uint64_t seed) {
    detail::Generator random(seed);
    return arma::vec(log_rates).transform(
        [&](double f) { return static_cast<double>(random.poisson(std::exp(f))); });
}

/// Newton's method on whole inverses, for counts and a mean of 0.
struct ObviousLaplace {
    ObviousLaplace(const arma::mat& k, const arma::vec& y) : f(arma::log(y + 1)) {
        for (int step = 0; step < 50; ++step) {
            f = arma::solve(arma::inv(k) + arma::diagmat(arma::exp(f)), arma::exp(f) % (f - 1) + y);
        }
        value = arma::accu(y % f - arma::exp(f) - arma::lgamma(y + 1)) -
                arma::dot(f, arma::solve(k, f)) / 2 -
                std::log(arma::det(arma::eye(arma::size(k)) + k * arma::diagmat(arma::exp(f)))) / 2;
    }

    arma::vec f;
    double value;
};

} // namespace

BOOST_AUTO_TEST_SUITE(algorithms_gp_laplace)

BOOST_AUTO_TEST_CASE(counts_match_an_obvious_laplace_approximation) {
    Random random(1);
    const arma::mat rows = random.normal(50, 2);
    const Samples x = Samples::rows(rows);
    const Samples at = Samples::rows(random.normal(7, 2));
    const arma::vec y = poisson_draws(1 + 2 * arma::sin(rows.col(0)), 2);
    const Kernel kernel = 3 * matern({.nu = 0.5});
    const ObviousLaplace expected(kernel(x, x), y);
    const arma::mat across = kernel(at, x);
    const arma::vec means = across * (y - arma::exp(expected.f));
    const arma::vec variances =
        3 - arma::diagvec(across * arma::solve(kernel(x, x) + arma::diagmat(arma::exp(-expected.f)),
                                               across.t()));
    const GaussianProcess options{
        .fixed = {"all"}, .intercept = false, .likelihood = Likelihood::poisson};
    for (const Gram& gram : {Gram(kernel, x), nystroem(Gram(kernel, x), {.rank = 50})}) {
        const GpModel own(reloaded(options.fit(gram, y)));
        BOOST_TEST(near(own.log_marginal_likelihood(), expected.value, 1e-6));
        BOOST_TEST(near(own.expansion()(at), means, 1e-6));
        BOOST_TEST(near(own.variance(at), variances, 1e-5));
        BOOST_TEST(near(own.predict(at), arma::exp(means + variances / 2), 1e-5));
    }
}

BOOST_AUTO_TEST_CASE(the_gradient_matches_finite_differences) {
    Random random(3);
    const arma::mat rows = random.normal(90, 2);
    const arma::mat counts =
        arma::join_rows(poisson_draws(rows.col(0), 1), poisson_draws(rows.col(1), 2));
    const std::vector<double> weights = detail::to_vector(arma::exp(random.normal(90, 1) / 2));
    const Kernel kernel = 2 * length_scales(rbf({.gamma = 0.5}), {1, 2});
    const std::vector<bool> wanted(4, true);
    const Control control;
    const detail::Run run(control);
    for (int setting = 0; setting < 8; ++setting) {
        const bool has_counts = setting % 2 == 0;
        const Gram exact(kernel, Samples::rows(rows));
        const detail::gp::Data data(setting < 4 ? exact : nystroem(exact, {.rank = 10}),
                                    has_counts ? counts : arma::mat(arma::sign(counts)),
                                    detail::Weights(weights, 90), setting % 4 < 2,
                                    has_counts ? Likelihood::poisson : Likelihood::bernoulli);
        const arma::vec gradient =
            make_inference(data, run)->evaluate({kernel, 1}, &wanted).gradient;
        for (Index k = 0; const Kernel::Parameter& own : kernel.parameters()) {
            const auto value_at = [&](double step) {
                return make_inference(data, run)
                    ->evaluate({kernel.with(own.path, *own.value + step), 1}, nullptr)
                    .value;
            };
            BOOST_TEST(near(gradient[k++], (value_at(3e-3) - value_at(-3e-3)) / 6e-3, 2e-3));
        }
    }
}

BOOST_AUTO_TEST_CASE(the_predictive_laws_match_a_fine_sum) {
    const arma::vec z = arma::linspace(-8, 8, 20'001);
    const arma::vec weights = arma::normalise(arma::normpdf(z), 1);
    for (const double mean : {-6.0, -1.0, 0.3, 2.0, 4.0}) {
        for (const double deviation : {0.0, 0.05, 0.4, 1.2}) {
            BOOST_TEST(near(detail::gp::mean_probability(mean, 25 * deviation * deviation),
                            arma::dot(weights, 1 / (1 + arma::exp(-mean - 5 * deviation * z))),
                            1e-7));
            const Uncertainty law =
                detail::gp::count_uncertainty(arma::vec{mean}, arma::vec{deviation * deviation});
            const arma::vec logs = mean + deviation * z;
            const auto mass = [&](double k) {
                return arma::dot(weights,
                                 arma::exp(k * logs - arma::exp(logs) - std::lgamma(k + 1)));
            };
            for (const double probability : {0.025, 0.975}) {
                const double quantile = law.quantiles(probability)[0];
                double below = 0;
                for (Index k = 0; static_cast<double>(k) < quantile; ++k) {
                    below += mass(static_cast<double>(k));
                }
                BOOST_TEST(below < probability + 2e-4);
                BOOST_TEST(below + mass(quantile) > probability - 2e-4);
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(learned_intervals_of_counts_hold_and_are_never_negative) {
    const arma::mat x = Random(4).normal(1400, 2);
    const Samples test = Samples::rows(arma::mat(x.tail_rows(1000)));
    const Gram gram(length_scales(matern({.nu = 2.5})), Samples::rows(arma::mat(x.head_rows(400))));
    for (const double level : {-0.5, 9.0}) {
        const arma::vec logs = level + 1.5 * arma::sin(2 * x.col(0));
        const arma::vec y = poisson_draws(logs, 5);
        for (const Gram& own : {gram, nystroem(gram, {.rank = 60})}) {
            const GpModel model =
                GaussianProcess{.likelihood = Likelihood::poisson}.fit(own, y.head(400));
            const PredictionInterval bounds = model.uncertainty(test).interval(model.predict(test));
            BOOST_TEST(model.summary().converged);
            BOOST_TEST(bounds.lower.min() >= 0);
            BOOST_TEST(arma::accu(y.tail(1000) >= bounds.lower && y.tail(1000) <= bounds.upper) >
                       920);
            BOOST_TEST(arma::median(arma::abs(model.expansion()(test) - logs.tail(1000)).as_col()) <
                       0.2);
            BOOST_TEST(model.relevance()[1] < 0.2 * model.relevance()[0]);
        }
    }
}

BOOST_AUTO_TEST_CASE(a_region_with_no_counts_is_predicted_to_have_none) {
    const arma::vec x = arma::linspace(-3, 3, 300);
    const arma::vec y = poisson_draws(5 - 20 * arma::square(x), 7);
    const Samples all = Samples::rows(arma::mat(x));
    const GpModel model =
        GaussianProcess{.likelihood = Likelihood::poisson}.fit(Gram(matern({.nu = 2.5}), all), y);
    BOOST_TEST(model.predict(all).eval()(arma::find(arma::abs(x) > 1)).max() < 0.1);
}

BOOST_AUTO_TEST_CASE(labels_give_a_classifier) {
    for (const Index classes : {2, 3}) {
        const Blobs blobs(6, 700, 3, classes, 2.5);
        const Labels labels(blobs.y);
        const Samples all = Samples::rows(blobs.x);
        const detail::Indices training = detail::sequence(200);
        const detail::Indices test = detail::sequence(500, 200);
        const Gram gram(length_scales(rbf()), all.subset(training));
        const auto loss_of = [&](const Model& model) {
            return score(model, all.subset(test), labels.subset(test), Metric::log_loss);
        };
        const double of_logistic = loss_of(KernelLogistic{}.fit(gram, labels.subset(training)));
        for (const Gram& own : {gram, nystroem(gram, {.rank = 30})}) {
            const Model model = reloaded(GaussianProcess{}.fit(own, labels.subset(training)));
            const arma::mat probabilities = model.probabilities(all);
            BOOST_TEST((GpModel(model).likelihood() == Likelihood::bernoulli));
            BOOST_TEST(near(arma::sum(probabilities, 1), arma::ones(700), 1e-12));
            BOOST_TEST(near(model.predict(all),
                            arma::conv_to<arma::vec>::from(arma::index_max(probabilities, 1)), 0));
            BOOST_TEST(loss_of(model) < of_logistic + 0.03);
        }
    }
}

BOOST_AUTO_TEST_CASE(classes_that_do_not_overlap_get_sure_probabilities) {
    for (const Index classes : {2, 3}) {
        const Blobs blobs(8, 400, 4, classes, 9);
        const Samples x = Samples::rows(blobs.x);
        const Labels labels(blobs.y);
        const detail::Indices training = detail::sequence(200);
        const detail::Indices test = detail::sequence(200, 200);
        const Model model = reloaded(GaussianProcess{}.fit(
            Gram(length_scales(matern()), x.subset(training)), labels.subset(training)));
        BOOST_TEST(score(model, x.subset(test), labels.subset(test), Metric::log_loss) < 0.05);
    }
}

BOOST_AUTO_TEST_CASE(bad_counts_and_options_are_named) {
    const Gram gram(rbf(), points({0, 1, 2}));
    GaussianProcess options{.likelihood = Likelihood::poisson};
    BOOST_TEST(throws([&] { options.fit(gram, {1, -1, 2}); }, "row 2 is -1"));
    BOOST_TEST(throws([&] { options.fit(gram, {1, 0, 2.5}); }, "row 3 is 2.5"));
    BOOST_TEST(throws([&] { options.fit(gram, {0, 0, 0}); }, "every count"));
    options.neighbours = 2;
    BOOST_TEST(throws<OptionError>([&] { options.fit(gram, {1, 0, 2}); }, "neighbours is given"));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace mercer::test

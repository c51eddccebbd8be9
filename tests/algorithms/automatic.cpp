#include "auto/fit.hpp"
#include "support/support.hpp"

using namespace mercer;
using namespace mercer::test;

BOOST_AUTO_TEST_SUITE(algorithms_automatic)

double rmse(const Model& model, const arma::mat& x, const arma::vec& y) {
    return score(model, Samples::rows(x), y, Metric::rmse);
}

double coverage(const AutoRegressorModel& model, const arma::mat& x, const arma::vec& y,
                double part) {
    const Samples rows = Samples::rows(x);
    const PredictionInterval bounds = model.uncertainty(rows).interval(model.predict(rows), part);
    return arma::mean(arma::conv_to<arma::vec>::from(y >= bounds.lower && y <= bounds.upper));
}

/// Three of five features matter, and the noise is 0.2.
struct Wavy {
    Wavy(std::uint64_t seed, Index size) {
        Random random(seed);
        x = random.normal(size, 5);
        y = arma::sin(2 * x.col(0)) + arma::abs(x.col(1)) - x.col(2) / 2 +
            0.2 * random.normal(size, 1);
    }
    arma::mat x;
    arma::vec y;
};

BOOST_AUTO_TEST_CASE(a_quantity_comes_near_its_noise_and_knows_its_own_error) {
    const Wavy train(1, 500);
    const Wavy test(2, 2000);
    const AutoRegressorModel model = AutoRegressor{}.fit(Samples::rows(train.x), train.y);
    const double error = rmse(model, test.x, test.y);
    BOOST_TEST((model.summary().converged && model.algorithm() == "auto"));
    BOOST_TEST(error < 0.26);
    BOOST_TEST(near(*model.held_out()->rmse / error, 1, 0.15));
    BOOST_TEST(near(coverage(model, test.x, test.y, 0.95), 0.95, 0.03));
    BOOST_TEST(near(coverage(model, test.x, test.y, 0.5), 0.5, 0.07));

    const AutoRegressorModel loaded(reloaded(model));
    const Samples rows = Samples::rows(test.x);
    BOOST_TEST(near(loaded.predict(rows), model.predict(rows), 0));
    BOOST_TEST(near(loaded.uncertainty(rows).quantiles(0.9), model.uncertainty(rows).quantiles(0.9),
                    1e-9));
    const Uncertainty far =
        model.uncertainty(Samples::rows(arma::mat{{0, 0, 0, 0, 0}, {30, -30, 30, 0, 0}}));
    BOOST_TEST(far.deviations[1] > 2 * far.deviations[0]);
}

BOOST_AUTO_TEST_CASE(units_and_origins_do_not_matter) {
    const Wavy data(3, 150);
    const arma::mat moved =
        (data.x.each_row() % arma::rowvec{1e6, 1e-5, 3, 1, 40}).eval().each_row() +
        arma::rowvec{2e7, 0, -100, 1990, 0};
    const arma::mat expected =
        AutoRegressor{}.fit(Samples::rows(data.x), data.y).predict(Samples::rows(data.x));
    const arma::mat scaled =
        AutoRegressor{}.fit(Samples::rows(moved), 1e-8 * data.y).predict(Samples::rows(moved));
    BOOST_TEST(near(1e8 * scaled, expected, 0.01));

    const Labels labels(arma::uvec(data.y > 0.8));
    BOOST_TEST(near(
        AutoClassifier{}.fit(Samples::rows(moved), labels).probabilities(Samples::rows(moved)),
        AutoClassifier{}.fit(Samples::rows(data.x), labels).probabilities(Samples::rows(data.x)),
        0.02));
}

BOOST_AUTO_TEST_CASE(intervals_hold_where_the_noise_varies) {
    Random random(4);
    const arma::mat x = random.normal(4000, 3);
    const arma::vec noise = random.normal(4000, 1);
    const arma::vec prices = 1e5 * arma::exp(0.8 * x.col(0) + 0.25 * noise);
    // Here the size of the noise follows a feature that the mean does not.
    const arma::vec levels = x.col(0) + 0.3 * arma::exp(0.6 * x.col(1)) % noise;
    const arma::mat test = x.tail_rows(3200);
    for (const auto& [y, feature] : {std::pair{prices, 0}, {levels, 1}}) {
        const AutoRegressorModel model =
            AutoRegressor{}.fit(Samples::rows(arma::mat(x.head_rows(800))), y.head(800));
        const arma::uvec order = arma::sort_index(test.col(feature));
        for (const arma::uvec& fifth : {arma::uvec(order.head(640)), arma::uvec(order.tail(640))}) {
            BOOST_TEST(near(coverage(model, test.rows(fifth), y.tail(3200).eval()(fifth), 0.9), 0.9,
                            0.07));
        }
        BOOST_TEST(
            (feature == 1 || model.uncertainty(Samples::rows(test)).quantiles(0.001).min() >= 0));
    }
}

BOOST_AUTO_TEST_CASE(a_sharp_rule_on_a_rare_class_is_found) {
    const arma::mat x = Random(5).normal(3600, 6);
    const Labels labels(arma::uvec(x.col(0) > 1 && x.col(1) < 0));
    const detail::Indices first = detail::sequence(600);
    const detail::Indices rest = detail::sequence(3000, 600);
    const Samples rows = Samples::rows(x);
    const AutoClassifierModel model =
        AutoClassifier{}.fit(rows.subset(first), labels.subset(first));
    BOOST_TEST(score(model, rows.subset(rest), labels.subset(rest), Metric::accuracy) > 0.985);
    BOOST_TEST(*model.held_out()->log_loss < model.held_out()->baseline / 5);
    BOOST_TEST(near(reloaded(model).probabilities(rows), model.probabilities(rows), 0));
}

BOOST_AUTO_TEST_CASE(many_classes_keep_one_that_has_a_single_row) {
    Blobs blobs(6, 180, 4, 9, 4);
    blobs.y[17] = 50;
    const AutoClassifierModel model = AutoClassifier{}.fit(Samples::rows(blobs.x), blobs.y);
    BOOST_TEST((model.classes().size() == 10 && *model.held_out()->accuracy > 0.8));
}

BOOST_AUTO_TEST_CASE(copies_do_not_flatter_the_held_out_score) {
    Random random(7);
    const arma::mat x = arma::repmat(random.normal(100, 3), 3, 1);
    const arma::vec y = arma::repmat(random.normal(100, 1), 3, 1);
    BOOST_TEST(*AutoRegressor{}.fit(Samples::rows(x), y).held_out()->r2 < 0.15);
}

BOOST_AUTO_TEST_CASE(the_smallest_and_the_constant_problems_have_answers) {
    BOOST_TEST(near(AutoRegressor{}.fit(points({1}), {3}).predict(points({5}))[0], 3, 1e-9));
    BOOST_TEST(
        near(AutoRegressor{}.fit(points({1, 2, 3}), {4, 4, 4}).predict(points({5}))[0], 4, 1e-9));
    const Samples same = points(std::vector<double>(12, 7));
    BOOST_TEST(
        near(AutoRegressor{}.fit(same, arma::regspace(-5, 6)).predict(points({7}))[0], 0.5, 1e-3));
    BOOST_TEST((AutoClassifier{}.fit(points({0, 1}), {0, 1}).predict(points({0, 1})) ==
                std::vector<Label>{0, 1}));
    BOOST_TEST(throws([] { AutoClassifier{}.fit(points({0, 1}), {1, 1}); }, "class"));
    BOOST_TEST(
        throws([] { AutoRegressor{}.fit(points({0, 1}), {1, arma::datum::nan}); }, "target"));
    BOOST_TEST(throws([] { AutoRegressor{}.fit(Samples::precomputed(arma::eye(2, 2)), {1, 2}); },
                      "name an algorithm"));
}

BOOST_AUTO_TEST_CASE(it_does_less_in_little_memory_and_survives_a_stop) {
    const Wavy train(8, 4000);
    const Wavy test(9, 500);
    const Samples rows = Samples::rows(train.x);
    const Model small = AutoRegressor{}.fit(rows, train.y, {.memory = 12 << 20});
    BOOST_TEST((small.summary().converged && rmse(small, test.x, test.y) < 0.25));
    BOOST_TEST(warns(small, "less was done"));

    const std::stop_source stop;
    stop.request_stop();
    const AutoRegressorModel stopped =
        AutoRegressor{}.fit(rows, train.y, {.stop = stop.get_token()});
    BOOST_TEST((stopped.summary().stop_reason == StopReason::interrupted && !stopped.held_out()));
    BOOST_TEST(rmse(stopped, test.x, test.y) < 0.6);
    const Model late = AutoClassifier{}.fit(rows, arma::uvec(train.y > 1), {.time_limit = 1e-9});
    BOOST_TEST((late.summary().stop_reason == StopReason::time_limit));
}

/// Rasmussen and Williams's algorithm 3.1, with whole inverses.
double slow_laplace(const arma::mat& k, const arma::vec& y) {
    const double share = (arma::accu(y) + 0.5) / static_cast<double>(y.n_elem + 1);
    const double offset = std::log(share / (1 - share));
    const arma::mat identity = arma::eye(arma::size(k));
    arma::vec f(y.n_elem, arma::fill::zeros);
    arma::vec p;
    for (int step = 0; step < 50; ++step) {
        p = 1 / (1 + arma::exp(-f - offset));
        f = arma::solve(identity + k * arma::diagmat(p % (1 - p)), k * (p % (1 - p) % f + y - p));
    }
    return arma::accu(arma::log(y % p + (1 - y) % (1 - p))) - arma::dot(y - p, f) / 2 -
           arma::log_det(arma::mat(identity + k * arma::diagmat(p % (1 - p)))).real() / 2;
}

BOOST_AUTO_TEST_CASE(the_likelihoods_and_their_gradients_are_right) {
    using namespace detail;
    Random random(10);
    arma::mat values = arma::join_rows(random.normal(60, 2), arma::zeros(60, 3));
    std::vector<std::string> texts;
    for (arma::uword i = 0; i < 60; ++i) {
        values(i, 2 + i % 3) = 1;
        texts.emplace_back(i % 4 == 0 ? "very good" : i % 5 == 0 ? "not good at all" : "so so");
    }
    const Samples x = Samples::join({Samples::rows(values), Samples::strings(texts)});
    const Control control;
    const Run run(control);
    const automatic::FeatureLayout layout(x, Indices{0, 1, 2, 2, 2}, sequence(60), run);
    for (const bool is_for_classes : {false, true}) {
        const automatic::LearningSet set{sequence(60),
                                         layout.squashed(x, run),
                                         sequence(5),
                                         {layout, sequence(5), is_for_classes}};
        const arma::mat noisy = values.head_cols(2) + random.normal(60, 2);
        gp::Data data = is_for_classes
                            ? set.data(arma::conv_to<arma::mat>::from(noisy > 0.3), false, run)
                            : set.data(noisy.col(0), true, run);
        data.has_free_amplitude = true;
        data.likelihood = is_for_classes ? Likelihood::bernoulli : Likelihood::gaussian;
        const arma::rowvec shares = (arma::sum(data.y, 0) + 0.5) / 61;
        data.prior_means = arma::log(shares / (1 - shares));
        const auto likelihood = gp::make_inference(data, run);
        const std::vector<bool> wanted = set.family.wanted();
        const auto at = [&](const arma::vec& point) {
            for (int again = 0; again < 3;
                 ++again) { // each search for the mode starts from the last
                likelihood->evaluate(set.family.at(point), nullptr);
            }
            return likelihood->evaluate(set.family.at(point), &wanted);
        };
        const arma::vec point = 0.5 * random.normal(set.family.size(), 1);
        const arma::vec gradient = set.family.gradient(point, at(point).gradient);
        for (int trial = 0; trial < 4; ++trial) {
            const arma::vec step = 1e-5 * random.normal(set.family.size(), 1);
            BOOST_TEST(near(1e5 * arma::dot(gradient, step),
                            1e5 * (at(point + step).value - at(point - step).value) / 2, 1e-4));
        }
        if (is_for_classes) {
            const arma::mat k = Gram(set.family.at(point).kernel, set.samples).matrix();
            BOOST_TEST(near(at(point).value,
                            slow_laplace(k, data.y.col(0)) + slow_laplace(k, data.y.col(1)), 1e-7));
        }
    }
}

BOOST_AUTO_TEST_CASE(a_prediction_does_not_hang_on_the_last_bit_of_a_number) {
    Random random(12);
    arma::mat x = random.normal(200, 2);
    for (arma::uword i = 0; i < x.n_rows; ++i) { // such as 0.1 + 0.2 beside 0.3
        const auto tenths = static_cast<double>(1 + i % 7);
        x(i, 0) = i % 2 == 0 ? tenths / 10 : 0.1 * tenths;
    }
    const Model model =
        AutoRegressor{}.fit(Samples::rows(x), arma::vec(arma::sin(20 * x.col(0)) + x.col(1) +
                                                        random.normal(200, 1) / 3));
    BOOST_TEST(near(model.predict(Samples::rows(arma::mat(x * (1 + 1e-15)))),
                    model.predict(Samples::rows(arma::mat(x * (1 - 1e-15)))), 1e-6));
}

BOOST_AUTO_TEST_SUITE_END()

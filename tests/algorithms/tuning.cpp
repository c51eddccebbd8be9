#include "support/support.hpp"

using namespace mercer;
using namespace mercer::test;

BOOST_AUTO_TEST_SUITE(algorithms_tuning)

template <typename T> std::vector<T> at(const std::vector<T>& values, std::span<const Index> rows) {
    std::vector<T> result;
    std::ranges::transform(rows, std::back_inserter(result),
                           [&](Index row) { return values[row]; });
    return result;
}

BOOST_AUTO_TEST_CASE(folds_are_seeded_shuffled_and_stratified) {
    std::vector<Label> y(103, 0);
    std::fill_n(y.begin(), 10, 1);
    const auto folds = make_folds(y, {.repeats = 2});
    std::vector<int> uses(103);
    for (const auto& [training, validation] : folds) {
        BOOST_TEST((std::ranges::count(at(y, validation), 1) == 2 &&
                    training.size() + validation.size() == 103));
        BOOST_TEST((std::ranges::find_first_of(training, validation) == training.end()));
        std::ranges::for_each(validation, [&](Index row) { ++uses[row]; });
    }
    BOOST_TEST((std::ranges::count(uses, 2) == 103 && folds[0].validation != folds[5].validation));
    BOOST_TEST((make_folds(y)[0].validation == folds[0].validation &&
                make_folds(y, {}, {.seed = 1})[0].validation != folds[0].validation));
}

BOOST_AUTO_TEST_CASE(metrics) {
    const Model model = KernelLogistic{}.fit(Gram(linear(), points({-1, 1})), {0, 1});
    const Samples x = points({-2, -1, 1, 1, 3});
    const Labels y = {0, 0, 0, 1, 1};
    BOOST_TEST(near(score(model, x, y, Metric::accuracy), 0.8, 1e-15));
    BOOST_TEST(near(score(model, x, y, Metric::balanced_accuracy), 5.0 / 6, 1e-15));
    BOOST_TEST(near(score(model, x, y, Metric::auc), 5.5 / 6, 1e-15));
    const arma::mat p = model.probabilities(x);
    BOOST_TEST(near(score(model, x, y, Metric::log_loss),
                    -std::log(p(0, 0) * p(1, 0) * p(2, 0) * p(3, 1) * p(4, 1)) / 5, 1e-12));
    const Model flat = KernelRidge{}.fit(Gram(linear(), points({0, 1})), {1, 1});
    BOOST_TEST(near(score(flat, points({0, 1}), std::vector{0.0, 4.0}, Metric::rmse), std::sqrt(5),
                    1e-15));
    BOOST_TEST(near(score(flat, points({0, 1}), std::vector{0.0, 4.0}, Metric::r2), -0.25, 1e-15));
    BOOST_TEST(throws<OptionError>([&] { score(flat, x, y, Metric::accuracy); }, "does not suit"));
}

// Each fold is fitted afresh here, so this shows that sharing work leaks nothing.
BOOST_AUTO_TEST_CASE(a_search_equals_separate_fits) {
    for (const Index features : {3, 120}) { // recomputed, and shared
        Blobs data(features, 150, features, 3, features > 3 ? 0.2 : 1);
        data.x(0, 0) = 500; // which scaling would notice
        const Samples x = Samples::rows(data.x);
        const std::vector<double> y(data.y.begin(), data.y.end());
        for (const Kernel& kernel : {rbf(), standardize(rbf()) + 0.01 * standardize(linear())}) {
            const TuneOptions options{.grid = {{"c", {0.5, 4}}, {"gamma", {0.003, 0.03}}},
                                      .folds = 3,
                                      .metric = Metric::rmse};
            const TuneResult result = tune(Svr{.tolerance = 1e-7}, kernel, x, y, options);
            BOOST_TEST_REQUIRE(result.candidates.size() == 4U);
            for (const Candidate& candidate : result.candidates) {
                const auto fit = [&](std::span<const Index> rows) {
                    return Svr{.c = candidate.values[0], .tolerance = 1e-7}.fit(
                        Gram(kernel.with("gamma", candidate.values[1]), x.subset(rows)),
                        at(y, rows));
                };
                BOOST_TEST(near(arma::vec(candidate.fold_scores),
                                arma::vec(cross_validate(fit, x, y, Metric::rmse, {.folds = 3})),
                                1e-4));
                BOOST_TEST(candidate.score >= result.candidates[result.best].score);
            }
            BOOST_TEST(*result.model.kernel().parameter("gamma") ==
                       result.candidates[result.best].values[1]);
        }
    }
}

BOOST_AUTO_TEST_CASE(a_default_grid_grows_while_its_edge_is_best) {
    // Forty cycles need a kernel far narrower than the data's spread suggests.
    const arma::vec x = arma::linspace(0, 40, 600);
    const auto y = arma::conv_to<std::vector<double>>::from(arma::sin(2 * arma::datum::pi * x) +
                                                            0.1 * Random(1).normal(600, 1));
    const TuneResult grown = tune(KernelRidge(), rbf(), Samples::rows(x), y);
    BOOST_TEST((grown.candidates[grown.best].score < 0.13 && grown.warnings.empty()));

    const TuneResult given = tune(KernelRidge(), rbf(), Samples::rows(x), y, {.grid = grown.grid});
    BOOST_TEST_REQUIRE(
        (given.candidates.size() == grown.candidates.size() && given.best == grown.best));
    for (std::size_t c = 0; c < given.candidates.size(); ++c) {
        BOOST_TEST(given.candidates[c].values == grown.candidates[c].values);
        BOOST_TEST(near(given.candidates[c].score, grown.candidates[c].score, 1e-3));
    }
    BOOST_TEST(
        near(std::get<1>(given.held_out->values), std::get<1>(grown.held_out->values), 1e-3));
}

BOOST_AUTO_TEST_CASE(every_learner_has_a_default_grid) {
    const Blobs data(1, 120, 2, 2, 3);
    const Samples x = Samples::rows(data.x);
    const std::vector<double> y(data.x.begin(), data.x.begin() + 120);
    for (const Learner& learner : {Learner(Svc{}), Learner(NuSvc{}), Learner(KernelLogistic{})}) {
        const TuneResult result =
            tune(learner, rbf(), x, data.y, {.folds = 3, .metric = Metric::log_loss});
        BOOST_TEST(
            (result.candidates[result.best].score < 0.4 && result.model.has_probabilities()));
    }
    for (const Learner& learner : {Learner(Svr{}), Learner(NuSvr{}), Learner(KernelRidge{})}) {
        const TuneResult result = tune(learner, matern(), x, y, {.folds = 3, .metric = Metric::r2});
        BOOST_TEST(result.candidates[result.best].score > 0.98);
    }
}

BOOST_AUTO_TEST_CASE(the_nested_score_is_honest_on_noise) {
    double optimism = 0;
    double nested = 0;
    for (std::uint64_t seed = 0; seed < 10; ++seed) {
        const Blobs data(seed, 60, 5, 2, 0);
        const TuneResult result =
            tune(Svc{}, rbf(), Samples::rows(data.x), data.y, {.folds = 3, .outer_folds = 3});
        nested += arma::mean(arma::vec(result.outer_scores)) / 10;
        optimism += result.candidates[result.best].score / 10;
    }
    BOOST_TEST((std::abs(nested - 0.5) < 0.06 && optimism > nested + 0.03),
               nested << ' ' << optimism);
}

BOOST_AUTO_TEST_CASE(failures_are_named) {
    const Samples x = points({0, 1, 2, 3, 4, 5, 6, 7});
    const Labels y = {0, 0, 0, 0, 0, 0, 1, 1};
    const TuneResult result =
        tune(NuSvc{}, rbf(), x, y, {.grid = {{"nu", {0.9, 0.2}}}, .folds = 2});
    BOOST_TEST((result.best == 1 && std::isnan(result.candidates[0].score) &&
                contains(result.warnings.at(0), "at most")));
    BOOST_TEST(throws([&] { tune(NuSvc{}, rbf(), x, y, {.grid = {{"nu", {0.9}}}, .folds = 2}); },
                      "at most"));
    BOOST_TEST(throws<OptionError>([&] { tune(Svc{}, rbf(), x, y, {.grid = {{"gama", {1}}}}); },
                                   "rbf.gamma"));
    BOOST_TEST(
        throws<Stopped>([&] { tune(Svc{}, rbf(), x, y, {}, {.time_limit = 1e-9}); }, "time limit"));
}

BOOST_AUTO_TEST_CASE(scores_match_labels_by_name) {
    using Names = std::vector<std::string>;
    const Gram gram(rbf({.gamma = 1}), points({0, 5, 10}));
    const Samples later = points({5, 10});
    const Model named = Svc{.c = 10}.fit(gram, Names{"a", "b", "c"});
    BOOST_TEST(score(named, later, Labels(Names{"b", "c"}), Metric::accuracy) == 1);
    BOOST_TEST(score(named, later, Labels(Names{"b", "z"}), Metric::accuracy) == 0.5);
    BOOST_TEST(score(named, later, Labels{1, 2}, Metric::accuracy) == 1);
    const Model halves = Svc{.c = 10}.fit(gram, Labels::from_numbers(std::vector{0.5, 4.0, 7.0}));
    BOOST_TEST(
        score(halves, later, Labels::from_numbers(std::vector{4.0, 7.0}), Metric::accuracy) == 1);
}

BOOST_AUTO_TEST_CASE(scores_on_composed_kernels_are_those_of_plain_fits) {
    Random random(7);
    const Samples x = Samples::rows(random.normal(80, 200)); // costly enough to be shared
    const std::vector<double> y = arma::conv_to<std::vector<double>>::from(random.normal(80, 1));
    using Vector = std::span<const double>;
    const Kernel first =
        conformal<Vector>(polynomial({.gamma = 0.01}), "first", [](Vector v) { return 2 + v[0]; });
    for (const Kernel& kernel :
         {normalize(standardize(polynomial({.gamma = 0.01}))), normalize(first),
          normalize(polynomial({.gamma = 0.01})) * rbf() + normalize(linear())}) {
        const TuneResult result =
            tune(KernelRidge{}, kernel, x, y, {.grid = {{"degree", {1, 2, 3, 4, 5, 6}}}});
        for (const Candidate& candidate : result.candidates) {
            const auto fit = [&](std::span<const Index> rows) {
                return KernelRidge{}.fit(
                    Gram(kernel.with("degree", candidate.values[0]), x.subset(rows)),
                    arma::vec(y)(
                        arma::conv_to<arma::uvec>::from(std::vector(rows.begin(), rows.end()))));
            };
            BOOST_TEST(near(candidate.fold_scores, cross_validate(fit, x, y, Metric::rmse), 1e-9),
                       kernel.text());
        }
    }
}

BOOST_AUTO_TEST_CASE(small_folds_are_scored_together) {
    const Samples x = points({0, 1, 2, 3, 4, 5});
    const std::vector<double> y = {0, 1, 4, 9, 16, 25};
    const Kernel kernel = rbf({.gamma = 0.1});
    const std::vector<Axis> grid = {{"lambda", {1000, 0.001}}};
    const RidgePath path = KernelRidge{}.path(Gram(kernel, x), y, grid[0].values);
    const TuneResult by_r2 = tune(KernelRidge{}, kernel, x, y,
                                  {.grid = grid, .folds = 6, .repeats = 2, .metric = Metric::r2});
    const TuneResult by_rmse = tune(KernelRidge{}, kernel, x, y, {.grid = grid, .folds = 6});
    BOOST_TEST((by_r2.best == 1 && by_rmse.best == 1));
    for (const int c : {0, 1}) {
        BOOST_TEST(
            near(by_r2.candidates[c].score, 1 - path.errors[c] / arma::var(arma::vec(y), 1), 1e-9));
        BOOST_TEST(near(by_rmse.candidates[c].score, std::sqrt(path.errors[c]), 1e-9));
    }
    const TuneResult nested = tune(KernelRidge{}, kernel, x, y, {.grid = grid, .outer_folds = 6});
    BOOST_TEST(near(arma::mean(arma::vec(nested.outer_scores)), std::sqrt(path.errors[1]), 1e-9));

    const Samples apart = points({0, 1, 2, 10, 11, 12, 20, 21, 22});
    for (const Metric metric : {Metric::auc, Metric::balanced_accuracy}) {
        const TuneResult result = tune(Svc{}, kernel, apart, Labels{0, 0, 0, 1, 1, 1, 2, 2, 2},
                                       {.grid = {{"c", {10}}}, .folds = 9, .metric = metric});
        BOOST_TEST(result.candidates[0].score == 1);
    }
}

BOOST_AUTO_TEST_CASE(labels_past_two_to_the_53_are_scored_exactly) {
    constexpr Label top = std::numeric_limits<Label>::max();
    const Labels y = {top - 1, top - 1, top, top};
    const Samples x = points({0, 1, 2, 3});
    const Model model = KernelLogistic{.c = 100}.fit(Gram(rbf(), x), y);
    for (const Metric metric : {Metric::accuracy, Metric::balanced_accuracy, Metric::auc}) {
        BOOST_TEST(score(model, x, y, metric) == 1);
    }
    BOOST_TEST(score(model, x, Labels{top, top - 1, top - 2, top}, Metric::accuracy) == 0.5);
}

BOOST_AUTO_TEST_CASE(the_default_epsilon_follows_small_targets) {
    const arma::vec line = arma::linspace(0, 5, 40);
    const Samples x = Samples::rows(arma::mat(line));
    const auto y = arma::conv_to<std::vector<double>>::from(1e-6 * arma::square(line));
    BOOST_TEST(score(tune(Svr{}, rbf(), x, y).model, x, y, Metric::r2) > 0.98);
    BOOST_TEST(SvrModel(tune(Svr{}, rbf(), x, y, {.fixed = {"epsilon"}}).model).epsilon() == 0.1);
}

BOOST_AUTO_TEST_CASE(rows_of_weight_zero_change_no_score) {
    const Blobs data(1, 60, 2, 2);
    const Samples x = Samples::rows(arma::mat(arma::join_cols(arma::rowvec{1e3, 1e3}, data.x)));
    std::vector<Label> y = data.y;
    y.insert(y.begin(), 1);
    std::vector<double> weights(61, 1);
    weights[0] = 0;
    const TuneResult without =
        tune(Svc{}, standardize(rbf()), Samples::rows(data.x), Labels(data.y));
    const TuneResult with = tune(Svc{}, standardize(rbf()), x, Labels(y), {.weights = weights});
    BOOST_TEST(near(with.candidates[with.best].fold_scores,
                    without.candidates[without.best].fold_scores, 0));
    BOOST_TEST(near(with.model.expansion()(x), without.model.expansion()(x), 1e-2));
    BOOST_TEST(SvcModel(with.model).support()[0] == SvcModel(without.model).support()[0] + 1);
}

BOOST_AUTO_TEST_SUITE_END()

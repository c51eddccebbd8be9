// Gaussian processes against one written the obvious way, and their routes against each other.

#include "gp/inference/inference.hpp"
#include "support/process.hpp"

#include <cstdlib>
#include <set>

using namespace mercer;
using namespace mercer::test;

BOOST_AUTO_TEST_SUITE(algorithms_gp)

BOOST_AUTO_TEST_CASE(predictions_match_the_formulas) {
    for (int seed = 0; seed < 8; ++seed) {
        Random random(seed);
        const Hills train(seed, random.whole(2, 330), 3);
        const Hills test(99, 12, 3);
        const arma::mat y =
            seed % 2 == 0 ? arma::mat(train.y) : arma::join_rows(train.y, train.x.col(2) + train.y);
        const auto weights = arma::conv_to<std::vector<double>>::from(
            arma::exp(random.normal(train.samples.size(), 1)));
        const GaussianProcess options{.intercept = seed % 4 < 2, .max_iterations = 4};
        const GpModel model(reloaded(options.fit(
            {matern() + linear(), seed < 4 ? train.samples : sparse_rows(train.x)}, y, weights)));
        const Kernel& k = model.kernel();
        const PlainProcess plain(k(train.samples, train.samples),
                                 model.noise() / arma::vec(weights), y, options.intercept);
        const arma::mat covariance =
            plain.covariance(k(test.samples, train.samples), k(test.samples, test.samples));
        const arma::rowvec scales(model.target_scales());
        const PlainProcess scaled(k(train.samples, train.samples),
                                  model.noise() / arma::vec(weights), y.each_row() / scales,
                                  options.intercept);
        BOOST_TEST(
            near(model.log_marginal_likelihood(),
                 scaled.likelihood - static_cast<double>(y.n_rows) * arma::accu(arma::log(scales)),
                 1e-7));
        BOOST_TEST(near(model.uncertainty(test.samples).variances,
                        covariance.diag() * arma::square(scales), 1e-6));
        BOOST_TEST(
            near(model.predict(test.samples), plain.mean(k(test.samples, train.samples)), 1e-7));
        BOOST_TEST(near(model.covariance(test.samples), covariance, 1e-6));
        BOOST_TEST(near(model.variance(test.samples), covariance.diag(), 1e-6));
        const RidgeModel ridge =
            KernelRidge{.lambda = model.noise(), .intercept = options.intercept}.fit(
                {k, train.samples}, y, weights);
        BOOST_TEST(near(model.predict(test.samples), ridge.predict(test.samples), 1e-5));
    }
}

BOOST_AUTO_TEST_CASE(leaving_one_out_matches_a_new_fit) {
    const Hills data(1, 40, 2);
    const Gram gram(rbf({.gamma = 0.7}), data.samples);
    for (const bool intercept : {false, true}) {
        const GaussianProcess options{.noise = 0.05, .fixed = {"all"}, .intercept = intercept};
        const arma::mat residuals = options.fit(gram, data.y).leave_one_out_residuals();
        for (const Index out : {0, 17, 39}) {
            std::vector<double> weights(40, 1);
            weights[out] = 0;
            BOOST_TEST(near(
                residuals[out],
                data.y[out] - options.fit(gram, data.y, weights).predict(data.samples)[out], 1e-9));
        }
    }
}

BOOST_AUTO_TEST_CASE(draws_have_the_posterior_mean_and_covariance) {
    const GpModel model = GaussianProcess{.noise = 0.1, .fixed = {"all"}}.fit(
        {rbf({.sigma = 1}), points({0, 1, 3})}, {{1, 10}, {2, 20}, {0, 0}});
    const Samples at = points({0.5, 2, 2, 6});
    const arma::mat draws = model.draw(at, 40'000, {.seed = 3});
    BOOST_TEST(near(draws, model.draw(at, 40'000, {.seed = 3}), 0));
    BOOST_TEST(near(draws.row(1), draws.row(2), 1e-6));
    BOOST_TEST(near(arma::mean(draws.head_cols(40'000), 1), model.predict(at).col(0), 0.02));
    BOOST_TEST(near(arma::mean(draws.tail_cols(40'000), 1), model.predict(at).col(1), 0.002));
    BOOST_TEST(near(arma::cov(draws.tail_cols(40'000).t()), model.covariance(at), 0.03));
}

BOOST_AUTO_TEST_CASE(variances_are_the_same_from_memory_a_file_and_iteration) {
    const Hills train(1, 1500, 3);
    const Hills test(2, 30, 3);
    const GpModel model =
        GaussianProcess{.noise = 0.01, .fixed = {"all"}}.fit({matern(), train.samples}, train.y);
    const arma::mat expected = model.covariance(test.samples);
    const arma::mat residuals = model.leave_one_out_residuals();
    const Control small{.memory = 6 << 20};
    const GpModel on_file(reloaded(model));
    const GpModel iterated(reloaded(model));
    BOOST_TEST(near(on_file.covariance(test.samples, small), expected, 1e-11));
    BOOST_TEST(near(on_file.leave_one_out_residuals(small), residuals, 1e-9));

    const char* const folder = std::getenv("TMPDIR");
    const std::string former = folder != nullptr ? folder : "/tmp";
    setenv("TMPDIR", "/no/such/folder", 1);
    BOOST_CHECK(near(iterated.variance(test.samples, small), expected.diag(), 1e-6));
    setenv("TMPDIR", former.c_str(), 1);
}

BOOST_AUTO_TEST_CASE(a_model_factors_its_matrix_once) {
    using Span = std::span<const double>;
    const auto calls = std::make_shared<std::atomic<Index>>(0);
    const Kernel counted = custom_kernel<Span>("counted", [=](Span a, Span b) {
        ++*calls;
        return std::exp(-std::abs(a[0] - b[0]));
    });
    const Hills data(1, 200, 2);
    const GpModel process = GaussianProcess().fit({counted, data.samples}, data.y);
    const RidgeModel ridge = KernelRidge().fit({counted, data.samples}, data.y);
    const Samples one = data.samples.subset(std::vector<Index>{3});
    const auto both = [&] {
        return arma::vec(arma::join_cols(process.variance(one), ridge.variance(one)));
    };
    const arma::vec first = both();
    *calls = 0;
    BOOST_TEST(near(both(), first, 0));
    BOOST_TEST(*calls == 2 * 201);
}

BOOST_AUTO_TEST_CASE(each_route_has_the_slopes_of_its_own_value) {
    using namespace detail;
    const Hills hills(1, 700, 3);
    const Gram gram(0.7 * length_scales(matern({.nu = 2.5}), {1, 2, 4}) + 0.1 * linear(),
                    hills.samples);
    const auto weights =
        arma::conv_to<std::vector<double>>::from(arma::exp(Random(1).normal(700, 1) / 2));
    const arma::mat y = arma::join_rows(hills.y, hills.x.col(0) - hills.y);
    const gp::Data exact(gram, y, Weights(weights, 700), true);
    const gp::Data sparse(nystroem(gram, {.rank = 40}), y, Weights(weights, 700), true);
    const Control control;
    const Run run(control);
    const std::vector<bool> wanted(gram.kernel().parameters().size(), true);
    for (const auto& route :
         {gp::make_exact_inference(exact, run), gp::make_sparse_inference(sparse, run)}) {
        const arma::vec slopes = route->evaluate({gram.kernel(), 0.02}, &wanted).gradient;
        for (const arma::uword k : {0, 2, 3, 4, 6, 7}) {
            const auto at = [&](double step) {
                const auto own = gram.kernel().parameters()[std::min<arma::uword>(k, 6)];
                return route
                    ->evaluate(k == 7 ? gp::Hyperparameters{gram.kernel(), 0.02 + step}
                                      : gp::Hyperparameters{gram.kernel().with(own.path,
                                                                               *own.value + step),
                                                            0.02},
                               nullptr)
                    .value;
            };
            BOOST_TEST(near(slopes[k], (at(1e-5) - at(-1e-5)) / 2e-5, 1e-4));
        }
    }
    // Probes estimate the likelihood without bias, with errors of the size that they state.
    const gp::Evaluation truth =
        gp::make_exact_inference(exact, run)->evaluate({gram.kernel(), 0.02}, &wanted);
    constexpr int trials = 12;
    arma::vec scores(trials);
    arma::mat slopes(truth.gradient.n_elem, trials);
    for (int seed = 0; seed < trials; ++seed) {
        const Control own{.memory = 3 << 20, .seed = static_cast<std::uint64_t>(seed)};
        const gp::Evaluation found =
            gp::make_iterative_inference(exact, Run(own))->evaluate({gram.kernel(), 0.02}, &wanted);
        scores[seed] = (found.value - truth.value) / found.standard_error;
        slopes.col(seed) = found.gradient - truth.gradient;
    }
    BOOST_TEST(std::abs(arma::mean(scores)) < 1);
    BOOST_TEST((arma::stddev(scores) > 0.4 && arma::stddev(scores) < 2));
    BOOST_TEST(arma::all(arma::abs(arma::mean(slopes, 1)) <= 1.3 * arma::stddev(slopes, 0, 1)));
}

BOOST_AUTO_TEST_CASE(every_route_learns_the_noise_and_what_matters) {
    const Hills train(1, 1100, 4);
    const Hills test(2, 1000, 4);
    const Gram gram(length_scales(matern({.nu = 2.5})), train.samples);
    const GpModel exact = GaussianProcess().fit(gram, train.y);
    const GpModel iterated = GaussianProcess().fit(gram, train.y, {.memory = 8 << 20});
    BOOST_TEST(contains(iterated.summary().method, "probes"));
    BOOST_TEST(std::abs(iterated.log_marginal_likelihood() - exact.log_marginal_likelihood()) <
               1 + 3 * iterated.likelihood_error());
    const GpModel sparse = GaussianProcess().fit(nystroem(gram, {.rank = 100}), train.y);
    BOOST_TEST(sparse.log_marginal_likelihood() < exact.log_marginal_likelihood());
    BOOST_TEST(sparse.summary().approximation_error.value() < 1e-3);
    for (const GpModel& model :
         {exact, iterated, sparse, GaussianProcess{.learn_on = 300}.fit(gram, train.y)}) {
        BOOST_TEST_CONTEXT(model.summary().method) {
            BOOST_TEST(model.summary().converged);
            BOOST_TEST(near(model.noise(), 0.01, 0.002));
            BOOST_TEST(test.rmse(model) < 1.02 * test.rmse(exact));
            const std::vector<double>& relevance = model.relevance();
            BOOST_TEST((relevance[0] > relevance[1] &&
                        relevance[1] > 10 * std::max(relevance[2], relevance[3])));
            const arma::vec scores = (model.predict(test.samples) - test.y) /
                                     arma::sqrt(model.variance(test.samples) + model.noise());
            BOOST_TEST(near(static_cast<double>(arma::accu(arma::abs(scores) < 1.96)) / 1000, 0.95,
                            0.025));
        }
    }
    BOOST_TEST(test.rmse(exact) < 0.11);
}

BOOST_AUTO_TEST_CASE(the_answer_does_not_depend_on_the_units) {
    const Hills data(1, 150, 2);
    for (const Kernel& kernel :
         {length_scales(rbf()), matern(), laplacian(), rational_quadratic() + linear()}) {
        const GpModel plain =
            GaussianProcess{.tolerance = 1e-9}.fit({kernel, data.samples}, data.y);
        const Samples moved = Samples::rows(arma::mat(1e6 * data.x));
        const GpModel other = GaussianProcess{.tolerance = 1e-9}.fit(
            {kernel, moved}, arma::vec(1e-9 * data.y - 5e-8));
        BOOST_TEST(near((other.predict(moved) + 5e-8) * 1e9, plain.predict(data.samples), 1e-3),
                   kernel);
        BOOST_TEST(near(other.relevance(), plain.relevance(), 1e-2), kernel);
    }
}

BOOST_AUTO_TEST_CASE(fixed_and_bounded_parameters_keep_to_their_values) {
    const Hills data(1, 150, 2);
    const Gram gram(rbf({.gamma = 5}) + 3 * length_scales(matern(), {1, 2}), data.samples);
    const GpModel model = GaussianProcess{.noise = 0.5,
                                          .fixed = {"scale.factor", "scales[1]"},
                                          .bounds = {{"noise", {0.25, 1}}, {"gamma", {4, 6}}}}
                              .fit(gram, data.y);
    BOOST_TEST(model.kernel().parameter("scale2.factor").value() ==
               3); // the first term gained a multiple
    BOOST_TEST(model.kernel().parameter("scales[1]").value() == 2);
    BOOST_TEST(model.kernel().parameter("scales[0]").value() != 1);
    BOOST_TEST(near(model.kernel().parameter("gamma").value(), 5, 0.2001));
    BOOST_TEST(near(model.noise(), 0.25, 1e-9));
    BOOST_TEST(warns(model, "noise at its least"));
    const GpModel added =
        GaussianProcess{.bounds = {{"scale.factor", {50, 60}}}}.fit({rbf(), data.samples}, data.y);
    BOOST_TEST(warns(added, "scale.factor at its least, 50"));
}

BOOST_AUTO_TEST_CASE(restarts_find_a_period_that_one_start_misses) {
    const arma::vec x = arma::linspace(0, 6, 60);
    const arma::vec y = arma::sin(2 * arma::datum::pi * x / 0.9) + 0.05 * Random(1).normal(60, 1);
    const Gram gram(periodic({.period = 1.3}), Samples::rows(x));
    const GpModel once = GaussianProcess().fit(gram, y);
    const GpModel often = GaussianProcess{.restarts = 30}.fit(gram, y);
    BOOST_TEST(often.log_marginal_likelihood() > once.log_marginal_likelihood() + 10);
}

BOOST_AUTO_TEST_CASE(a_stop_keeps_the_best_parameters_so_far) {
    using Span = std::span<const double>;
    const Hills data(1, 900, 2);
    double last = arma::datum::inf;
    for (const Index allowed : {600'000, 2'000'000}) {
        const std::stop_source source;
        const auto calls = std::make_shared<std::atomic<Index>>(0);
        const Kernel stopping = custom_kernel<Span>("one", [=](Span, Span) {
            if (++*calls > allowed) {
                source.request_stop();
            }
            return 1.0;
        });
        const GpModel model =
            GaussianProcess().fit({stopping * length_scales(matern()), data.samples}, data.y,
                                  {.stop = source.get_token()});
        BOOST_TEST((model.summary().stop_reason == StopReason::interrupted));
        BOOST_TEST(warns(model, "rests on 225 of the 900"));
        BOOST_TEST(model.summary().objective < std::exchange(last, model.summary().objective));
        BOOST_TEST(data.rmse(model) < 0.2);
        BOOST_TEST(model.variance(data.samples).is_finite());
    }
    std::set<std::string> stages;
    const Control watched{.progress = [&](const Progress& progress) {
        stages.emplace(progress.stage);
        return false;
    }};
    BOOST_TEST(throws<Stopped>(
        [&] { GaussianProcess().fit({matern(), data.samples}, data.y, watched); }, "interrupted"));
    BOOST_TEST(stages.contains("learning"));
}

BOOST_AUTO_TEST_CASE(strings_and_precomputed_matrices_get_a_weight_and_a_noise) {
    Random random(1);
    std::vector<std::string> words(80, std::string(12, 'a'));
    arma::vec y = 0.1 * random.normal(80, 1);
    for (std::size_t i = 0; i < words.size(); ++i) {
        std::ranges::generate(words[i], [&] { return "abc"[random.whole(0, 2)]; });
        y[i] += static_cast<double>(std::ranges::count(words[i], 'a'));
    }
    const Samples x = Samples::strings(words);
    const GpModel model(reloaded(GaussianProcess().fit({spectrum({.length = 1}), x}, y)));
    BOOST_TEST(near(model.noise(), 0.01, 0.004));
    BOOST_TEST(model.relevance().empty());

    const arma::mat k = spectrum({.length = 1})(x, x);
    const Samples table = Samples::precomputed(k);
    const GpModel looked_up(reloaded(GaussianProcess().fit({precomputed(), table}, y)));
    BOOST_TEST(near(looked_up.predict(table), model.predict(x), 1e-4));
    BOOST_TEST(throws([&] { looked_up.variance(table); }, "needs the training Gram"));
    BOOST_TEST(
        throws([&] { looked_up.with_training({precomputed(), table}); }, "must be the model's"));
    BOOST_TEST(near(looked_up.with_training({looked_up.kernel(), table}).variance(table),
                    model.variance(x), 1e-5));
}

BOOST_AUTO_TEST_SUITE_END()

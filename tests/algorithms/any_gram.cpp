// Every algorithm on every kind of Gram.

#include "support/every_algorithm.hpp"

#include <oneapi/tbb/global_control.h>

using namespace mercer;
using namespace mercer::test;

BOOST_AUTO_TEST_SUITE(algorithms_any_gram)

BOOST_AUTO_TEST_CASE(strings_a_users_kernel_and_a_matrix_agree) {
    Random random(1);
    std::vector<std::string> texts(130);
    std::vector<Label> y;
    for (std::string& text : texts) {
        y.push_back(std::ssize(y) % 3);
        for (int k = 0; k < 12; ++k) {
            text +=
                static_cast<char>('a' + (random.uniform() < 0.3 ? y.back() : random.whole(0, 3)));
        }
    }
    y.resize(120);
    const Samples train = Samples::strings({texts.begin(), texts.begin() + 120});
    const Samples test = Samples::strings({texts.begin() + 120, texts.end()});
    const Kernel built_in = spectrum({.length = 2});
    const Kernel mine =
        custom_kernel<std::string>("pairs", [](const std::string& a, const std::string& b) {
            int count = 0;
            for (std::size_t i = 0; i + 1 < a.size(); ++i) {
                for (std::size_t j = 0; j + 1 < b.size(); ++j) {
                    count += a[i] == b[j] && a[i + 1] == b[j + 1] ? 1 : 0;
                }
            }
            return count;
        });
    for (const auto& [name, fit] : every_algorithm()) {
        BOOST_TEST_CONTEXT(name) {
            const Model model = fit(Gram(built_in, train), y, {});
            const arma::mat expected = model.expansion()(test);
            BOOST_TEST((model.algorithm() == name && model.summary().converged));
            BOOST_TEST(near(reloaded(model).expansion()(test), expected, 0));
            BOOST_TEST(near(
                reloaded(fit(Gram(mine, train), y, {}), Registry().add(mine)).expansion()(test),
                expected, 1e-4));
            const Model table =
                fit(Gram(precomputed(), Samples::precomputed(built_in(train, train))), y, {});
            BOOST_TEST(
                near(reloaded(table).expansion()(Samples::precomputed(built_in(test, train))),
                     expected, 1e-4));
            BOOST_TEST(
                near(fit(nystroem(Gram(built_in, train), {.rank = 50}), y, {}).expansion()(test),
                     expected, 1e-4));
        }
    }
}

BOOST_AUTO_TEST_CASE(stored_and_streamed_runs_agree) {
    const Blobs data(2, 600, 100, 3, 0.2);
    const Samples x = Samples::rows(data.x);
    for (const auto& [name, fit] : every_algorithm()) {
        if (name == "cca") { // its factors are always stored
            continue;
        }
        const Model roomy = fit(Gram(rbf(), x), data.y, {});
        const Model tight = fit(Gram(rbf(), x), data.y, {.memory = 2'000'000});
        BOOST_TEST(near(tight.expansion()(x), roomy.expansion()(x), 1e-4), name);
        BOOST_TEST(near(fit(Gram(rbf(), x), data.y, {}).expansion()(x), roomy.expansion()(x), 0),
                   name << " is not repeatable");
        if (name == "ridge" || name == "logistic" || name == "pca") {
            BOOST_TEST((contains(roomy.summary().method, "stored") &&
                        contains(tight.summary().method, "streamed")));
        }
    }
}

BOOST_AUTO_TEST_CASE(none_is_silent_on_an_indefinite_or_asymmetric_matrix) {
    const arma::mat k = arma::kron(arma::eye(2, 2), arma::mat{{1, 2}, {2, 1}});
    const Samples rows = Samples::precomputed(k);
    for (const auto& [name, fit] : every_algorithm()) {
        BOOST_TEST_CONTEXT(name) {
            const auto call = [&fit = fit](const arma::mat& entries) {
                return fit(Gram(precomputed(), Samples::precomputed(entries)), {0, 0, 1, 1}, {});
            };
            if (name == "logistic" || name == "kmeans" || name == "cca") {
                BOOST_TEST(throws([&] { call(k); }, "indefinite"));
            } else {
                BOOST_TEST((warns(call(k), "indefinite") && call(k).expansion()(rows).is_finite()));
            }
            BOOST_TEST(throws([&] { call(arma::trimatu(k)); }, "symmetric"));
            BOOST_TEST(fit(repair(Gram(precomputed(), rows), Repair::flip), {0, 0, 1, 1}, {})
                           .summary()
                           .converged);
        }
    }
}

BOOST_AUTO_TEST_CASE(float_tiles_give_the_answer_in_double) {
    const Blobs data(5, 900, 6, 3, 0.8);
    const Samples x = Samples::rows(data.x);
    const Gram gram(rbf() + 0.1 * linear(), x);
    const Gram table(precomputed(), Samples::precomputed(gram.matrix())); // always in double
    for (const auto& [name, fit] : every_algorithm(100)) {
        const Model model = fit(gram, data.y, {.memory = 5 << 20});
        const bool has_float_path = name != "kmeans" && name != "cca";
        BOOST_TEST(bool(contains(model.summary().method, "float")) == has_float_path, name);
        if (name != "cca") { // whose rank the budget limits
            BOOST_TEST(near(model.expansion()(x),
                            fit(table, data.y, {}).expansion()(Samples::precomputed(gram.matrix())),
                            1e-3),
                       name);
        }
    }
}

BOOST_AUTO_TEST_CASE(many_threads_give_the_answer_of_one) {
    const tbb::global_control many(tbb::global_control::max_allowed_parallelism, 64);
    const Blobs data(6, 1300, 6, 4, 2);
    const Samples x = Samples::rows(data.x);
    for (const Gram& gram : {Gram(rbf(), x), nystroem(Gram(rbf(), x), {.rank = 60})}) {
        for (const auto& [name, fit] : every_algorithm(10)) {
            const arma::mat expected =
                fit(gram, data.y, {.threads = 1}).expansion()(x, {.threads = 1});
            for (const Index threads : {3, 16, 64}) {
                const Control control{.threads = threads};
                const arma::mat values = fit(gram, data.y, control).expansion()(x, control);
                BOOST_TEST(near(values, expected, 2e-4), name << " on " << threads);
                if (threads == 16) {
                    BOOST_TEST(near(fit(gram, data.y, control).expansion()(x, control), values, 0),
                               name << " is not repeatable");
                }
            }
        }
    }
}

/// A kernel of the user's asks for the stop, so it comes at a known point of the work.
BOOST_AUTO_TEST_CASE(a_stop_gives_a_marked_model_or_throws) {
    using Vector = std::span<const double>;
    const Blobs data(3, 700, 4, 3, 0.3);
    const Samples x = Samples::rows(data.x);
    std::stop_source source;
    Index calls = 0;
    Index allowed = 0;
    const Gram gram(custom_kernel<Vector>("counted",
                                          [&](Vector a, Vector b) {
                                              if (++calls == allowed) {
                                                  source.request_stop();
                                              }
                                              return std::exp(-std::pow(a[0] - b[0], 2) -
                                                              std::pow(a[1] - b[1], 2));
                                          }),
                    x);
    Index partial_models = 0;
    for (const auto& [name, fit] : every_algorithm()) {
        const auto fit_until = [&, &fit = fit](Index count) {
            source = {};
            calls = 0;
            allowed = count;
            return fit(gram, data.y, {.threads = 1, .memory = 3 << 20, .stop = source.get_token()});
        };
        fit_until(-1);
        const Index all = calls;
        for (const Index count : {Index{1}, all / 3, all / 2}) {
            try {
                const Model model = fit_until(count);
                BOOST_TEST((model.summary().stop_reason == StopReason::interrupted && calls < all),
                           name << " after " << count);
                BOOST_TEST(model.expansion()(x, {.threads = 1}).is_finite(), name);
                ++partial_models;
            } catch (const Stopped& error) {
                BOOST_TEST((contains(error.what(), "interrupted") && calls < all), name);
            }
        }
        try {
            BOOST_TEST(
                (fit(gram, data.y, {.threads = 1, .time_limit = 1e-9}).summary().stop_reason ==
                 StopReason::time_limit),
                name);
        } catch (const Stopped& error) {
            BOOST_TEST(contains(error.what(), "time limit"));
        }
    }
    BOOST_TEST(partial_models >= 15);
}

BOOST_AUTO_TEST_CASE(long_steps_report_and_can_be_stopped) {
    const Gram gram(sigmoid(), Samples::rows(Random(1).normal(900, 4)));
    const Gram smooth(rbf(), Samples::rows(Random(1).normal(300, 4)));
    const auto stopping_at = [](std::string_view stage) {
        return Control{.progress = [=](const Progress& progress) {
            std::this_thread::sleep_for(
                std::chrono::milliseconds(progress.stage == stage ? 0 : 51));
            return progress.stage != stage;
        }};
    };
    for (const Repair method : {Repair::clip, Repair::shift}) {
        BOOST_TEST(throws<Stopped>([&] { repair(gram, method, stopping_at("decomposing")); },
                                   "interrupted"));
    }
    BOOST_TEST(throws<Stopped>(
        [&] { random_fourier(smooth, {}, stopping_at("drawing frequencies")); }, "interrupted"));
    const Model clusters =
        KernelKMeans{.restarts = 10'000'000}.fit(smooth, stopping_at("clustering"));
    BOOST_TEST((clusters.summary().stop_reason == StopReason::interrupted));
}

BOOST_AUTO_TEST_CASE(scaling_is_fitted_on_the_training_rows_and_saved) {
    const Blobs data(4, 80, 3, 2);
    const arma::mat raw =
        arma::join_rows(data.x * arma::diagmat(arma::vec{1e3, 1, 1e-3}) + 7, arma::ones(80));
    const arma::mat train = raw.head_rows(60);
    const std::vector<Label> y(data.y.begin(), data.y.begin() + 60);
    const arma::rowvec half = (arma::max(train) - arma::min(train)) / 2;
    for (auto [kernel, centre, scale] :
         {std::tuple{standardize(rbf()), arma::rowvec(arma::mean(train)),
                     arma::rowvec(arma::stddev(train, 1))},
          {minmax(rbf()), arma::min(train) + half, half}}) {
        scale.back() = 1;
        const arma::mat scaled = (raw.each_row() - centre).eval().each_row() / scale;
        const Model expected = KernelLogistic{.tolerance = 1e-13}.fit(
            Gram(rbf(), Samples::rows(arma::mat(scaled.head_rows(60)))), y);
        for (const Samples& x : {Samples::rows(train), sparse_rows(train)}) {
            const Model model =
                reloaded(KernelLogistic{.tolerance = 1e-13}.fit(Gram(kernel, x), y));
            BOOST_TEST(near(model.probabilities(Samples::rows(raw)),
                            expected.probabilities(Samples::rows(scaled)), 1e-6));
        }
    }
}

BOOST_AUTO_TEST_CASE(many_threads_search_and_predict_as_one_does) {
    const tbb::global_control many(tbb::global_control::max_allowed_parallelism, 64);
    for (const Index features : {4, 120}) { // distances are shared only if they are costly
        const Blobs data(7, 500, features, 3, 0.3);
        const Samples x = Samples::rows(data.x);
        const double gamma = 1 / static_cast<double>(features);
        const auto search = [&](Index threads) {
            return tune(Svc{.tolerance = 1e-7}, rbf(), x, Labels(data.y),
                        {.grid = {{"c", {1, 10}}, {"gamma", {gamma / 4, gamma, 4 * gamma}}}},
                        {.threads = threads});
        };
        const TuneResult alone = search(1);
        const Samples few = Samples::rows(arma::mat(data.x.head_rows(9)));
        for (const Index threads : {16, 64}) {
            const TuneResult shared = search(threads);
            for (std::size_t c = 0; c < alone.candidates.size(); ++c) {
                BOOST_TEST(shared.candidates[c].fold_scores == alone.candidates[c].fold_scores);
            }
            BOOST_TEST(near(alone.model.expansion()(few, {.threads = threads}),
                            alone.model.expansion()(few, {.threads = 1}), 1e-13));
        }
    }
}

BOOST_AUTO_TEST_SUITE_END()

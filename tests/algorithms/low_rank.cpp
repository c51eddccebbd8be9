#include "support/conformance.hpp"
#include "support/every_algorithm.hpp"

using namespace mercer;
using namespace mercer::test;

BOOST_AUTO_TEST_SUITE(algorithms_low_rank)

BOOST_AUTO_TEST_CASE(full_rank_gives_the_exact_result_in_spite_of_duplicates) {
    Blobs data(1, 150, 3, 3, 0.8);
    data.x.rows(0, 9) = data.x.rows(12, 21);
    const Samples test = Samples::rows(Random(2).normal(20, 3));
    const Gram gram(rbf({.gamma = 1}), Samples::rows(data.x));
    std::vector<Index> twice(300);
    std::ranges::generate(twice, [next = 0]() mutable { return next++ % 150; });
    for (const NystroemOptions& options : {NystroemOptions{.rank = 150},
                                           {.rank = 500, .landmarks = Landmarks::uniform},
                                           {.rows = twice}}) {
        const Gram full = nystroem(gram, options);
        BOOST_TEST((feature_map(full).outputs() == 140 && approximation_error(full) < 1e-10));
        for (const auto& [name, fit] : every_algorithm()) {
            const Model exact = fit(gram, data.y, {});
            const Model model = reloaded(fit(full, data.y, {}));
            BOOST_TEST(model.summary().converged, name);
            BOOST_TEST(model.summary().approximation_error.has_value());
            BOOST_TEST(near(model.expansion()(test), exact.expansion()(test), 1e-4), name);
            BOOST_TEST(near(model.summary().objective, exact.summary().objective, 1e-5), name);
        }
    }
}

BOOST_AUTO_TEST_CASE(solvers_on_features_match_those_on_the_same_matrix) {
    const Blobs data(3, 600, 90, 3, 4);
    const Samples x = Samples::rows(data.x);
    for (const Gram& gram :
         {nystroem(Gram(rbf(), x), {.rank = 20}), random_fourier(Gram(rbf(), x), {.rank = 200})}) {
        const Samples features = Samples::rows(feature_map(gram)(x));
        for (const auto& [name, fit] : every_algorithm()) {
            const arma::mat expected =
                fit(Gram(linear(), features), data.y, {}).expansion()(features);
            for (const Index memory : {1 << 30, name == "cca" ? 1 << 26 : 1'600'000}) {
                BOOST_TEST(
                    near(fit(gram, data.y, {.memory = memory}).expansion()(x), expected, 2e-4),
                    name);
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(they_conform_as_grams) {
    const Samples x = Samples::rows(Random(1).normal(70, 4));
    for (const Gram& gram :
         {nystroem(Gram(rbf(), x), {.rank = 9}), random_fourier(Gram(rbf(), x), {.rank = 9})}) {
        const arma::mat features = feature_map(gram)(x);
        check_gram(gram, features * features.t(), x);
    }
}

BOOST_AUTO_TEST_CASE(the_error_falls_with_the_rank_and_meets_a_target) {
    const Gram gram(rbf(), Samples::rows(Random(1).normal(900, 4)));
    const arma::mat k = gram.matrix();
    for (const Landmarks landmarks : {Landmarks::pivoted, Landmarks::uniform}) {
        double last = 1;
        for (const Index rank : {5, 20, 80, 320}) {
            const Gram low = nystroem(gram, {.rank = rank, .landmarks = landmarks});
            BOOST_TEST(near(approximation_error(low), arma::trace(k - low.matrix()) / 900, 1e-9));
            BOOST_TEST(approximation_error(low) <
                       std::exchange(last, approximation_error(low)) + 1e-15);
        }
        BOOST_TEST(last < 0.02);
        BOOST_TEST(approximation_error(nystroem(gram, {.error = 1e-3, .landmarks = landmarks})) <=
                   1e-3);
    }
    // It is a part of what varies between the samples, and no more landmarks are drawn than it
    // needs.
    const double varying = 1 - arma::mean(arma::vectorise(k));
    BOOST_TEST(near(approximation_error(nystroem(gram, {.error = 0.1})) / varying, 0.09, 0.015));
    BOOST_TEST(throws<OptionError>([&] { nystroem(gram, {}); }, "rank"));
    BOOST_TEST(throws([&] { nystroem(gram, {.rank = 900}, {.memory = 1 << 20}); }, "budget"));
    BOOST_TEST(throws([&] { nystroem(gram.centred(), {.rank = 9}); }, "centred"));
}

BOOST_AUTO_TEST_CASE(fourier_features_converge_to_each_shift_invariant_kernel) {
    const arma::mat x = 0.5 * Random(1).normal(25, 3) + 100;
    for (const char* text :
         {"rbf", "laplacian", "matern(nu=0.5)", "matern(nu=2.5, length_scale=2)",
          "rational_quadratic(alpha=0.6)", "periodic(period=3, length_scale=1.5)",
          "periodic(period=90, length_scale=0.04)", "2*rbf + constant",
          "rbf(on=[2])*laplacian(on=[0, 1])", "matern^2", "standardize(rbf)",
          "length_scales(rbf(gamma=1), scales=[1, 2, 3])"}) {
        for (const Samples& samples : {Samples::rows(x), sparse_rows(x)}) {
            const Gram gram(parse_kernel(text), samples);
            const Gram low = random_fourier(gram, {.rank = 40'000});
            BOOST_TEST(near(low.matrix(), gram.matrix(), 0.025), text);
            BOOST_TEST(approximation_error(low) <
                       approximation_error(random_fourier(gram, {.rank = 100})));
        }
    }
    BOOST_TEST(throws<OptionError>([&] { random_fourier(Gram(linear(), Samples::rows(x)), {}); },
                                   "shift-invariant"));
}

BOOST_AUTO_TEST_CASE(models_do_not_grow_with_the_samples) {
    const Folder folder;
    for (const auto& [name, fit] : every_algorithm()) {
        std::vector<double> sizes;
        for (const Index size : {300, 3000}) {
            const Blobs data(1, size, 3, 2, 4);
            save(fit(nystroem(Gram(rbf(), Samples::rows(data.x)), {.rank = 20}), data.y, {}),
                 folder.path("m"));
            sizes.push_back(static_cast<double>(folder.read("m").size()));
        }
        BOOST_TEST(sizes[1] < 1.3 * sizes[0], name);
    }
}

BOOST_AUTO_TEST_CASE(a_precomputed_matrix_gives_the_same_landmarks_and_models) {
    const Blobs data(5, 120, 30, 3, 3);
    const arma::mat test = Random(2).normal(9, 30);
    const Gram direct = nystroem(Gram(linear(), Samples::rows(data.x)), {.rank = 12});
    const Gram stored =
        nystroem(Gram(precomputed(), Samples::precomputed(data.x * data.x.t())), {.rank = 12});
    for (const auto& [name, fit] : every_algorithm()) {
        BOOST_TEST(near(reloaded(fit(stored, data.y, {}))
                            .expansion()(Samples::precomputed(test * data.x.t())),
                        fit(direct, data.y, {}).expansion()(Samples::rows(test)), 1e-4),
                   name);
    }
}

BOOST_AUTO_TEST_CASE(a_low_rank_explains_no_more_variance_than_the_exact_fit) {
    const Gram gram(rbf(), Samples::rows(Blobs(5, 300, 8, 3).x));
    const auto explained = [](const Gram& own) {
        return KernelPca().fit(own).explained_variance_ratios()[0];
    };
    BOOST_TEST(explained(nystroem(gram, {.rank = 3})) < explained(gram));
    BOOST_TEST(near(explained(nystroem(gram, {.rank = 150})), explained(gram), 0.005));
}

BOOST_AUTO_TEST_CASE(ridge_takes_few_iterations_although_some_samples_stand_alone) {
    Random random(6);
    arma::mat x = random.normal(15'000, 3);
    x.head_rows(30) *= 10;
    const arma::vec y = arma::sin(x.col(0)) + random.normal(15'000, 1);
    const arma::vec w = arma::exp(random.normal(15'000, 1));
    const Gram gram = nystroem(Gram(rbf({.gamma = 0.2}), Samples::rows(x)), {.rank = 80});
    const RidgeModel model = KernelRidge{.lambda = 1e-3, .intercept = false}.fit(gram, y, w);
    BOOST_TEST((model.summary().converged && model.summary().iterations <= 9));

    const arma::mat f = feature_map(gram)(Samples::rows(x));
    const arma::mat weighted = f.each_col() % w;
    const arma::vec expected =
        f * arma::solve(weighted.t() * f + 1e-3 * arma::eye(80, 80), weighted.t() * y);
    BOOST_TEST(near(model.predict(Samples::rows(x)), expected, 1e-4));
}

BOOST_AUTO_TEST_CASE(default_landmarks_are_spread_as_the_samples_are_but_find_a_small_cluster) {
    for (std::uint64_t seed = 0; seed < 4; ++seed) {
        arma::mat x = arma::erf(Random(seed).normal(8000, 6) / std::sqrt(2)); // uniform in a cube
        x.head_rows(4) = 50 + 0.01 * x.head_rows(4);
        const Gram gram =
            nystroem(Gram(rbf({.gamma = 0.5}), Samples::rows(x)), {.rank = 300}, {.seed = seed});
        const arma::vec lengths = arma::sum(arma::square(feature_map(gram).basis().to_matrix()), 1);
        BOOST_TEST(lengths.max() > 1e4);
        // With an error to meet, they are drawn by the diagonal alone.
        const Gram by_diagonal = nystroem(Gram(gram.kernel(), Samples::rows(x)),
                                          {.rank = 300, .error = 1e-12}, {.seed = seed});
        BOOST_TEST(
            arma::median(lengths) <
            arma::median(arma::sum(arma::square(feature_map(by_diagonal).basis().to_matrix()), 1)));
    }
}

BOOST_AUTO_TEST_CASE(ridge_on_float_tiles_solves_the_normal_equations_in_any_units) {
    Random random(5);
    const arma::mat x = random.normal(6000, 5);
    const Samples samples = Samples::rows(x);
    const Gram gram = nystroem(Gram(rbf({.gamma = 0.3}), samples), {.rank = 70});
    const arma::mat phi = feature_map(gram)(samples);
    for (const auto& [columns, unit] : {std::pair{1, 1.0}, {5, 1e-60}, {2, 1e60}}) {
        const arma::mat y = arma::sin(x.head_cols(columns));
        const RidgeModel model =
            KernelRidge{.lambda = 0.1, .intercept = false, .tolerance = 1e-10}.fit(gram, unit * y);
        const arma::mat weights = arma::solve(phi.t() * phi + 0.1 * arma::eye(70, 70), phi.t() * y);
        BOOST_TEST(contains(model.summary().method, "float"));
        BOOST_TEST(model.summary().converged);
        BOOST_TEST(near(model.predict(samples) / unit, phi * weights, 1e-8));
    }
}

BOOST_AUTO_TEST_SUITE_END()

// Learned kernels in other algorithms.

#include "support/process.hpp"

using namespace mercer;
using namespace mercer::test;

BOOST_AUTO_TEST_SUITE(algorithms_learning)

/// Three classes that depend on the first five features.
struct Needles {
    Needles(std::uint64_t seed, Index size, Index features)
        : x(Random(seed).normal(size, features)), samples(Samples::rows(x)) {
        const arma::vec height = arma::sin(2 * x.col(0)) + x.col(1) % x.col(2) +
                                 0.5 * arma::square(x.col(3)) - arma::abs(x.col(4));
        std::ranges::transform(height, std::back_inserter(y), [](double own) {
            return own < -0.9 ? 0 : own < 0.3 ? 1 : 2;
        });
    }
    arma::mat x;
    Samples samples;
    std::vector<Label> y;
};

BOOST_AUTO_TEST_CASE(learned_scales_switch_off_what_does_not_matter) {
    const Needles train(1, 700, 25);
    const Needles test(2, 1000, 25);
    const LearnedKernel best =
        learn_kernel({length_scales(matern({.nu = 2.5})), train.samples}, train.y);
    BOOST_TEST(best.summary.converged);
    const arma::vec relevance(best.relevance);
    BOOST_TEST(relevance.head(5).min() > 3 * relevance.tail(20).max());
    BOOST_TEST(near(arma::mean(Gram(best.kernel, train.samples).centred().diagonal()), 1, 0.05));
    const auto accuracy = [&](const Kernel& kernel) {
        return score(Svc{.c = 10}.fit({kernel, train.samples}, train.y), test.samples,
                     Labels(test.y), Metric::accuracy);
    };
    BOOST_TEST(accuracy(rbf()) < 0.55);
    BOOST_TEST(accuracy(best.kernel) > 0.8);
}

BOOST_AUTO_TEST_CASE(the_weights_of_a_sum_pick_the_useful_matrix) {
    const Hills data(1, 200, 4);
    const auto table = [&](const std::vector<Index>& columns) {
        return Samples::precomputed(on(rbf({.gamma = 0.5}), columns)(data.samples, data.samples));
    };
    const Samples both = Samples::join({table({2, 3}), table({0, 1})});
    const LearnedKernel best =
        learn_kernel({part(precomputed(), 0) + part(precomputed(), 1), both}, data.y);
    BOOST_TEST(best.kernel.parameter("scale.factor").value() <
               0.01 * best.kernel.parameter("scale2.factor").value());

    // Its noise is the λ at which ridge regression is the Gaussian process's mean.
    const GpModel process = GaussianProcess().fit({best.kernel, both}, data.y);
    BOOST_TEST(near(best.log_marginal_likelihood, process.log_marginal_likelihood(), 1e-3));
    BOOST_TEST(
        near(KernelRidge{.lambda = best.noise}.fit({best.kernel, both}, data.y).predict(both),
             process.predict(both), 2e-3));
}

BOOST_AUTO_TEST_CASE(a_subset_keeps_the_proportions_and_leaves_out_weightless_rows) {
    using Span = std::span<const double>;
    const arma::vec x = arma::regspace(0, 999);
    std::vector<Label> y(1000);
    std::fill_n(y.begin(), 100, 1);
    std::vector<double> weights(1000, 1);
    std::fill(weights.begin() + 600, weights.end(), 0);
    const auto seen = std::make_shared<std::array<std::atomic<bool>, 1000>>();
    const Kernel recording = custom_kernel<Span>("recording", [=](Span a, Span b) {
        (*seen)[static_cast<std::size_t>(a[0])] = true;
        return a[0] == b[0] ? 2.0 : 1.0;
    });
    learn_kernel({recording, Samples::rows(x)}, y, {.learn_on = 60, .weights = weights});
    BOOST_TEST(std::count(seen->begin(), seen->begin() + 100, true) == 10);
    BOOST_TEST(std::count(seen->begin() + 100, seen->begin() + 600, true) == 50);
    BOOST_TEST(std::count(seen->begin() + 600, seen->end(), true) == 0);
}

BOOST_AUTO_TEST_CASE(a_search_learns_from_each_folds_training_rows_alone) {
    const Hills data(1, 120, 3);
    const std::vector<double> y(data.y.begin(), data.y.end());
    const Kernel kernel = length_scales(matern());
    const auto by_hand = [&](const std::function<Model(const Samples&, const arma::vec&)>& fit) {
        const auto on_rows = [&](std::span<const Index> rows) {
            return fit(data.samples.subset(rows), data.y(arma::conv_to<arma::uvec>::from(
                                                      std::vector(rows.begin(), rows.end()))));
        };
        return cross_validate(on_rows, data.samples, y, Metric::rmse, {.folds = 3});
    };
    const TuneResult ridge = tune(KernelRidge{}, kernel, data.samples, y,
                                  {.folds = 3, .learn = KernelLearningOptions{}});
    BOOST_TEST_REQUIRE(ridge.grid.size() == 1);
    BOOST_TEST(ridge.model.kernel().text() == ridge.learned.value().kernel.text());
    BOOST_TEST(near(ridge.candidates[0].fold_scores,
                    by_hand([&](const Samples& x, const arma::vec& own) {
                        return KernelRidge{.lambda = ridge.grid[0].values[0]}.fit(
                            {learn_kernel({kernel, x}, own).kernel, x}, own);
                    }),
                    1e-3));

    const TuneResult process = tune(GaussianProcess{}, kernel, data.samples, y,
                                    {.grid = {{"noise", {0.01, 1}}}, .folds = 3});
    BOOST_TEST(GpModel(process.model).noise() == 0.01);
    BOOST_TEST(near(
        process.candidates[1].fold_scores, by_hand([&](const Samples& x, const arma::vec& own) {
            return GaussianProcess{.noise = 1, .fixed = {"noise"}}.fit({kernel, x}, own);
        }),
        1e-3));
}

BOOST_AUTO_TEST_SUITE_END()

// What makes a large search quick: shared solves, candidates that are given up, and brisk learning.

#include "support/process.hpp"

using namespace mercer;
using namespace mercer::test;

BOOST_AUTO_TEST_SUITE(algorithms_quick_searches)

BOOST_AUTO_TEST_CASE(ridges_shared_solves_score_as_separate_fits_do) {
    const Hills data(1, 1800, 3);
    const arma::vec exact = 1e6 * arma::sin(data.x.col(0)); // with no noise, the errors are tiny
    const std::vector<std::vector<double>> paths = {
        {10, 0.1, 1e-3}, {1e-4, 1e-2, 1}, {0.1, 1, 0.01}};
    for (std::size_t p = 0; p < paths.size(); ++p) {
        const auto y = arma::conv_to<std::vector<double>>::from(p == 1 ? exact : arma::vec(data.y));
        const arma::vec weights =
            p == 2 ? arma::vec(1 + arma::abs(data.x.col(2))) : arma::ones(1800);
        const KernelRidge ridge{.intercept = p != 2};
        const TuneOptions options{.grid = {{"gamma", {0.3, 8}}, {"lambda", paths[p]}},
                                  .folds = 2,
                                  .weights = arma::conv_to<std::vector<double>>::from(weights)};
        for (const Candidate& candidate : tune(ridge, rbf(), data.samples, y, options).candidates) {
            const auto fit = [&](std::span<const Index> rows) {
                const auto at =
                    arma::conv_to<arma::uvec>::from(std::vector(rows.begin(), rows.end()));
                return KernelRidge{.lambda = candidate.values[1], .intercept = ridge.intercept}.fit(
                    Gram(rbf({.gamma = candidate.values[0]}), data.samples.subset(rows)),
                    arma::vec(arma::vec(y)(at)),
                    arma::conv_to<std::vector<double>>::from(weights(at)));
            };
            const arma::vec expected(
                cross_validate(fit, data.samples, y, Metric::rmse, {.folds = 2}));
            BOOST_TEST(near(arma::vec(candidate.fold_scores) / expected, arma::ones(2), 2e-3));
        }
    }
}

BOOST_AUTO_TEST_CASE(a_default_grid_gives_up_only_the_hopeless) {
    const Hills data(2, 2000, 2);
    const auto y = arma::conv_to<std::vector<double>>::from(data.y);
    const TuneResult raced = tune(KernelRidge(), rbf(), data.samples, y);
    const TuneResult whole = tune(KernelRidge(), rbf(), data.samples, y, {.grid = raced.grid});
    BOOST_TEST(raced.best == whole.best);
    BOOST_TEST(std::ranges::count(raced.candidates, true, &Candidate::is_given_up) >= 10);
    for (std::size_t c = 0; c < whole.candidates.size(); ++c) {
        const Candidate& own = raced.candidates[c];
        const arma::vec scores(own.fold_scores);
        const arma::uvec done = arma::find_finite(scores);
        BOOST_TEST(!whole.candidates[c].is_given_up);
        BOOST_TEST((own.is_given_up ? done.n_elem <= 2 : done.n_elem == 5));
        BOOST_TEST(near(own.score, arma::mean(scores(done)), 1e-12));
        BOOST_TEST(near(scores(done), arma::vec(whole.candidates[c].fold_scores)(done), 1e-3));
        BOOST_TEST((!own.is_given_up ||
                    whole.candidates[c].score > 1.1 * whole.candidates[whole.best].score));
    }
}

BOOST_AUTO_TEST_CASE(a_few_mistakes_make_no_classifier_hopeless) {
    const Blobs data(3, 2000, 4, 2, 4); // nearly every candidate is nearly always right
    const TuneResult result = tune(Svc(), rbf(), Samples::rows(data.x), Labels(data.y));
    for (const Candidate& candidate : result.candidates) {
        BOOST_TEST((!candidate.is_given_up || candidate.score < 0.99));
    }
}

BOOST_AUTO_TEST_CASE(many_lengths_are_learned_in_few_steps_and_predict_as_well) {
    const Hills data(4, 1000, 20);
    const Hills unseen(5, 1000, 20);
    const Gram gram(length_scales(rbf()), data.samples);
    const LearnedKernel brisk = learn_kernel(gram, data.y);
    const LearnedKernel thorough = learn_kernel(gram, data.y, {.max_iterations = 500});
    BOOST_TEST((brisk.summary.converged && contains(brisk.summary.method, "leave-one-out")));
    BOOST_TEST(!contains(thorough.summary.method, "leave-one-out"));
    const auto error = [&](const LearnedKernel& learned) {
        return unseen.rmse(
            KernelRidge{.lambda = learned.noise}.fit(Gram(learned.kernel, data.samples), data.y));
    };
    BOOST_TEST(error(brisk) < 1.03 * error(thorough));
    BOOST_TEST(error(brisk) < 0.125);
}

BOOST_AUTO_TEST_CASE(a_searchs_last_fit_learns_at_the_pace_of_its_folds) {
    const Hills data(6, 1000, 16);
    const auto y = arma::conv_to<std::vector<double>>::from(data.y);
    const TuneOptions options{
        .grid = {{"lambda", {0.1}}}, .folds = 2, .learn = KernelLearningOptions()};
    const TuneResult result = tune(KernelRidge(), length_scales(rbf()), data.samples, y, options);
    BOOST_TEST(contains(result.learned->summary.method, "L-BFGS on 18 parameters"));
    BOOST_TEST(!contains(result.learned->summary.method, "leave-one-out"));
}

BOOST_AUTO_TEST_SUITE_END()

// A user's own algorithm in a search, and the models that it gives.

#include "support/support.hpp"

#include <atomic>

using namespace mercer;
using namespace mercer::test;

namespace {

Model own_ridge(const Gram& gram, const arma::vec& y, const GridPoint& point,
                const Control& control) {
    const arma::vec alpha = factorize(gram, point["penalty"], control).solve(y, control);
    return Model::from_expansion(gram.expand(alpha));
}

} // namespace

BOOST_AUTO_TEST_SUITE(algorithms_learners)

BOOST_AUTO_TEST_CASE(a_rewritten_ridge_is_searched_as_the_built_in_one_is) {
    const arma::mat x = Random(1).normal(150, 2) * arma::diagmat(arma::vec{100, 0.01});
    const arma::vec y = arma::sin(x.col(0) / 100) + 0.1 * Random(2).normal(150, 1);
    const auto search = [&](const Learner& learner, const std::string& axis) {
        return tune(learner, standardize(rbf()), Samples::rows(x), y,
                    {.grid = {{"gamma", {0.01, 0.1, 1}}, {axis, {1, 0.01}}}, .outer_folds = 3});
    };
    const TuneResult own = search(own_ridge, "penalty");
    const TuneResult built_in = search(KernelRidge{.intercept = false}, "lambda");
    BOOST_TEST(own.best == built_in.best);
    for (std::size_t c = 0; c < own.candidates.size(); ++c) {
        BOOST_TEST(near(arma::vec(own.candidates[c].fold_scores),
                        arma::vec(built_in.candidates[c].fold_scores), 1e-8));
    }
    BOOST_TEST(near(arma::vec(own.outer_scores), arma::vec(built_in.outer_scores), 1e-8));
    BOOST_TEST(own.warnings.size() == built_in.warnings.size()); // none is of convergence
}

BOOST_AUTO_TEST_CASE(a_learner_takes_its_arguments_in_any_usual_form) {
    const Blobs data(3, 60, 2, 2);
    const Samples x = Samples::rows(data.x);
    const TuneOptions options{.grid = {{"c", {0.1, 10}}}};
    const double expected = tune(Svc{}, rbf(), x, data.y, options).candidates[1].score;
    std::atomic<Index> most_memory = 0;
    const std::vector<Learner> learners = {
        [](const Gram& gram, const Labels& y, const GridPoint& point) {
            return Svc{.c = point.at("c")}.fit(gram, y);
        },
        [](const auto& gram, const auto& y, const auto& point) {
            return Svc{.c = point.at("c")}.fit(gram, std::get<Labels>(y));
        },
        [&](const Gram& gram, const Targets& y, const GridPoint& point, const Control& control) {
            most_memory = std::max<Index>(most_memory, control.memory.value());
            return Svc{.c = point["c"]}.fit(gram, std::get<Labels>(y), control);
        }};
    for (const Learner& learner : learners) {
        BOOST_TEST(
            tune(learner, rbf(), x, data.y, options, {.memory = 1 << 26}).candidates[1].score ==
            expected);
    }
    BOOST_TEST((most_memory > 0 && most_memory <= 1 << 26));
    BOOST_TEST(throws<OptionError>([&] { tune(learners[0], rbf(), x, data.x.col(0), options); },
                                   "needs Labels"));
}

BOOST_AUTO_TEST_CASE(an_axis_that_varies_nothing_is_refused_with_those_that_would) {
    const Samples x = Samples::rows(Random(4).normal(30, 2));
    const arma::vec y = Random(5).normal(30, 1);
    const auto refuses = [&](const Learner& learner, const TuneOptions& options,
                             std::string_view why) {
        return throws<OptionError>([&] { tune(learner, rbf(), x, y, options); }, why);
    };
    BOOST_TEST(refuses(Svr{}, {.grid = {{"cost", {1}}}}, "c, epsilon, rbf.gamma"));
    BOOST_TEST(
        refuses(own_ridge, {.grid = {{"penalty", {1}}, {"gama", {1}}}}, "penalty, rbf.gamma"));
    BOOST_TEST(refuses(own_ridge, {}, "asks for 'penalty'"));
    BOOST_TEST(refuses(own_ridge, {.weights = std::vector<double>(30, 1)}, "takes none"));
    // A point that cannot be fitted spoils only itself.
    const TuneResult result = tune(own_ridge, rbf(), x, y, {.grid = {{"penalty", {-1, 1}}}});
    BOOST_TEST((std::isnan(result.candidates[0].score) && result.best == 1));
}

BOOST_AUTO_TEST_CASE(a_given_model_claims_only_what_its_summary_says) {
    const Expansion line = Gram(linear(), points({1, 2})).expand(arma::vec{1, 1});
    const Model silent = reloaded(Model::from_expansion(line));
    BOOST_TEST(
        (!silent.summary().converged && silent.summary().stop_reason == StopReason::unchecked));
    BOOST_TEST(silent.algorithm() == "given-regressor");

    const Model named = reloaded(
        Model::from_expansion(line, Labels{1, 2}, "svc",
                              Summary{.objective = 2.5, .iterations = 7, .warnings = {"beware"}}));
    BOOST_TEST(named.algorithm() == "svc");
    BOOST_CHECK_THROW(SvcModel{named}, DataError); // a name does not make it one
    std::ostringstream text;
    text << named.summary();
    BOOST_TEST(text.str() == "converged after 7 iterations: objective 2.5, gap 0\nwarning: beware");
    BOOST_TEST(
        !Model::from_expansion(line, "mine", Summary{.converged = false}).summary().converged);
}

BOOST_AUTO_TEST_CASE(several_targets_get_the_mean_of_their_scores) {
    const Model model =
        Model::from_expansion(Gram(linear(), points({1})).expand(arma::mat{{1, 2}}));
    const Samples x = points({1, 2, 3});
    const arma::mat y = {{1, 3}, {2, 5}, {3, 7}};
    BOOST_TEST(near(score(model, x, y, Metric::mae), 0.5, 1e-15));
    BOOST_TEST(throws([&] { score(model, x, y.col(0), Metric::mae); },
                      "predicts 2 quantities for each sample, but there are targets for 1"));
    BOOST_TEST(throws([&] { tune(KernelRidge{}, rbf(), x, y); }, "2 columns of targets"));
}

BOOST_AUTO_TEST_SUITE_END()

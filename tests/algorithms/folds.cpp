// Folds that keep a score honest: in time, with copies, and with a rare class.

#include "support/support.hpp"

#include <set>

using namespace mercer;
using namespace mercer::test;

BOOST_AUTO_TEST_SUITE(algorithms_folds)

BOOST_AUTO_TEST_CASE(no_fold_in_time_trains_on_a_later_row_or_a_validated_group) {
    for (std::uint64_t seed = 0; seed < 60; ++seed) {
        Random random(seed);
        const Index count = random.whole(6, 15);
        std::vector<Index> groups(random.whole(120, 300));
        for (Index row = 0; row < std::ssize(groups); ++row) {
            const Index in_runs = row * count / std::ssize(groups);
            const std::array<Index, 4> patterns = {row % count, random.whole(0, count), in_runs,
                                                   in_runs + random.whole(0, 1)};
            groups[row] = patterns[seed % 4];
        }
        const std::vector<Fold> folds =
            make_folds(std::vector<double>(groups.size()),
                       {.folds = random.whole(2, 5), .groups = groups, .time_order = true});
        for (const Fold& fold : folds) {
            std::set<Index> trained;
            for (const Index row : fold.training) {
                trained.insert(groups[row]);
            }
            BOOST_TEST(fold.training.back() < fold.validation.front(), "seed " << seed);
            BOOST_TEST(std::ranges::none_of(
                fold.validation, [&](Index row) { return trained.contains(groups[row]); }));
        }
    }
}

BOOST_AUTO_TEST_CASE(exact_copies_do_not_inflate_a_score) {
    Random random(1);
    const Samples x = Samples::rows(arma::mat(arma::repmat(random.normal(100, 4), 3, 1)));
    const Labels y(arma::uvec(arma::repmat(random.normal(100, 1), 3, 1) > 0));
    const auto best_score = [&](TuneOptions options) {
        options.grid = {{"c", {10}}};
        const TuneResult result = tune(Svc(), rbf({.gamma = 10}), x, y, options);
        return result.candidates[result.best].score;
    };
    BOOST_TEST(best_score({}) < 0.65);
    BOOST_TEST(best_score({.time_order = true}) < 0.65);
    BOOST_TEST(best_score({.group_duplicates = false}) > 0.9);

    const Gram gram(rbf({.gamma = 10}), x);
    const auto fit = [&](std::span<const Index> rows) {
        std::vector<Label> own;
        std::ranges::transform(rows, std::back_inserter(own),
                               [&](Index row) { return y.values()[row]; });
        return Svc{.c = 10}.fit(gram.subset(rows), own);
    };
    BOOST_TEST(arma::mean(arma::vec(cross_validate(fit, x, y, Metric::accuracy))) < 0.65);
}

BOOST_AUTO_TEST_CASE(copies_are_told_from_chance_in_one_column_and_in_coarse_ones) {
    Random random(2);
    const auto flags = [&](Index count, double threshold) {
        return arma::conv_to<arma::mat>::from(random.normal(150, count) > threshold);
    };
    for (const arma::mat& rows : {random.normal(150, 1), flags(10, 0), flags(60, 1.65)}) {
        for (const arma::uword times : {2, 5}) {
            const Labels y(arma::uvec(arma::repmat(random.normal(150, 1), times, 1) > 0));
            const TuneResult result = tune(Svc(), rbf({.gamma = 1e4}),
                                           Samples::rows(arma::mat(arma::repmat(rows, times, 1))),
                                           y, {.grid = {{"c", {10}}}});
            BOOST_TEST(result.candidates[0].score < 0.68, rows.n_cols << " columns, " << times);
        }
    }
}

BOOST_AUTO_TEST_CASE(rows_that_coincide_by_chance_may_be_split) {
    // The parity of four bits can be learned only from the same bits, as new rows will have them.
    const arma::mat bits = arma::conv_to<arma::mat>::from(Random(1).normal(400, 4) > 0);
    const Labels parity(arma::uvec(arma::prod(2 * bits - 1, 1) > 0));
    const TuneResult result =
        tune(Svc(), rbf({.gamma = 2}), Samples::rows(bits), parity, {.grid = {{"c", {10}}}});
    BOOST_TEST(result.candidates[0].score == 1);
}

BOOST_AUTO_TEST_CASE(a_fold_with_no_positive_row_costs_a_perfect_model_nothing) {
    arma::mat x = Random(1).normal(100, 1);
    arma::uvec y(100, arma::fill::zeros);
    x.head_rows(3) += 30;
    y.head(3).ones();
    for (const Metric metric :
         {Metric::f1, Metric::average_precision, Metric::auc, Metric::balanced_accuracy}) {
        const TuneResult result = tune(Svc(), linear(), Samples::rows(x), Labels(y),
                                       {.grid = {{"c", {10}}}, .metric = metric});
        BOOST_TEST(near(result.candidates[0].score, 1, 1e-12), to_string(metric));
    }
}

BOOST_AUTO_TEST_SUITE_END()

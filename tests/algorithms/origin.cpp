// A fit must not depend on where a feature's zero lies, nor fail because one feature is a date.

#include "support/process.hpp"

using namespace mercer;
using namespace mercer::test;

BOOST_AUTO_TEST_SUITE(algorithms_origin)

/// An idle column of that spread and offset, beside one that decides the class but for noise.
struct DatedRows {
    DatedRows(std::uint64_t seed, double offset, double spread)
        : x(Random(seed).normal(400, 2)), y(x.col(1) + 0.3 * Random(seed + 100).normal(400, 1)),
          labels(arma::uvec(y > 0)) {
        x.col(0) = offset + arma::round(spread * x.col(0));
    }

    arma::mat x;
    arma::vec y;
    Labels labels;
};

BOOST_AUTO_TEST_CASE(a_column_of_dates_hides_no_other) {
    std::uint64_t seed = 0;
    for (const auto& [offset, spread] :
         {std::pair{1e6, 10.0}, {20'200'615.0, 20'000.0}, {1.7e9, 3e7}, {1.7e18, 3e16}}) {
        const DatedRows data(++seed, offset, spread);
        const Samples x = Samples::rows(data.x);
        const std::vector<double> y = arma::conv_to<std::vector<double>>::from(data.y);
        const Gram exact(linear(), x);
        for (const Gram& gram : {exact, nystroem(exact, {.rank = 10})}) {
            for (const Model& model : std::vector<Model>{KernelLogistic().fit(gram, data.labels),
                                                         Svc().fit(gram, data.labels)}) {
                BOOST_TEST(score(model, x, data.labels, Metric::accuracy) > 0.86,
                           model.algorithm() << " at " << offset << ": " << model.summary().method);
            }
            for (const Model& model :
                 std::vector<Model>{KernelRidge().fit(gram, y), Svr().fit(gram, y)}) {
                BOOST_TEST(score(reloaded(model), x, y, Metric::r2) > 0.86,
                           model.algorithm() << " at " << offset << ": " << model.summary().method);
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(linear_fits_do_not_depend_on_the_origin) {
    for (std::uint64_t seed = 0; seed < 6; ++seed) {
        const DatedRows data(seed, 0, 3);
        const arma::rowvec shift = {std::pow(10.0, 4 + static_cast<double>(seed)), -2000};
        const Samples x = Samples::rows(data.x);
        const Samples moved = Samples::rows(arma::mat(data.x.each_row() + shift));
        const auto check = [&](const auto& options, const auto&... targets) {
            const Model plain = options.fit(Gram(linear(), x), targets...);
            const Model other = options.fit(Gram(linear(), moved), targets...);
            BOOST_TEST(near(other.expansion()(moved), plain.expansion()(x), 1e-3),
                       plain.algorithm() << " at " << shift[0]);
        };
        check(KernelLogistic{.tolerance = 1e-12}, data.labels);
        check(KernelRidge{.tolerance = 1e-10}, data.y);
        check(Svc{.tolerance = 1e-6}, data.labels);
        check(KernelPca{.components = 2});
    }
}

BOOST_AUTO_TEST_CASE(a_process_finds_a_trend_in_years) {
    const arma::vec years = arma::regspace(1990, 2020);
    const arma::vec y = 2 * (years - 1990) + 0.5 * Random(1).normal(31, 1);
    for (const Kernel& kernel : {linear(), linear() + rbf(), polynomial({.degree = 2})}) {
        const GpModel model(reloaded(GaussianProcess().fit({kernel, Samples::rows(years)}, y)));
        BOOST_TEST(near(model.predict(points({2025}))[0], 70, 0.03), kernel);
        BOOST_TEST(model.noise() < 0.6, kernel);
    }
}

BOOST_AUTO_TEST_CASE(a_low_rank_process_does_not_depend_on_units_or_origin) {
    const Hills train(1, 600, 2);
    const Hills test(2, 600, 2);
    const auto fit = [&](double unit, const arma::rowvec& origin) {
        const auto placed = [&](const Hills& data) {
            return Samples::rows(arma::mat((data.x / 3).eval().each_row() + origin));
        };
        const GpModel model = GaussianProcess().fit(
            nystroem(Gram(rbf(), placed(train)), {.rank = 60}), arma::vec(unit * train.y));
        const arma::vec errors = model.predict(placed(test)) / unit - test.y;
        const arma::vec deviations = model.uncertainty(placed(test)).deviations / unit;
        BOOST_TEST(arma::stddev(errors) < 0.12, unit << " at " << origin[0]);
        BOOST_TEST(
            near(static_cast<double>(arma::accu(arma::abs(errors) < 1.96 * deviations)) / 600, 0.95,
                 0.035));
    };
    fit(1e-8, {0, 0});
    fit(1e8, {0, 0});
    fit(1, {48.1, 11.5});
}

BOOST_AUTO_TEST_SUITE_END()

// The test of conditional independence: its formula, its level and its power.

#include "support/support.hpp"

#include <boost/math/special_functions/gamma.hpp>

using namespace mercer;
using namespace mercer::test;

namespace {

/// x and y both follow z, and share that much of their noise besides.
struct Confounded {
    Confounded(std::uint64_t seed, Index size, Index given, double shared) {
        Random random(seed);
        z = random.normal(size, given);
        const arma::vec common = arma::sum(z, 1) / std::sqrt(given);
        const arma::vec noise = random.normal(size, 1);
        x = arma::tanh(common + noise);
        y = common + arma::square(z.col(0)) / 2 + random.normal(size, 1) +
            shared * arma::abs(noise);
    }
    arma::mat x, y, z;
};

} // namespace

BOOST_AUTO_TEST_SUITE(algorithms_kci)

BOOST_AUTO_TEST_CASE(it_follows_the_formula_on_whole_matrices) {
    constexpr Index n = 300;
    const Confounded data(1, n, 1, 0.3);
    const auto standard = [](const arma::vec& v) -> arma::vec {
        return (v - arma::mean(v)) / arma::stddev(v);
    };
    const auto gram = [](const arma::mat& values) {
        return Gram(rbf({.gamma = 0.5 / 0.49}), Samples::rows(values)).centred().matrix();
    };
    const arma::vec z = standard(data.z);
    const arma::mat r = 1e-3 * arma::inv(gram(z) + 1e-3 * arma::eye(n, n));
    const arma::mat products =
        (r * gram(arma::join_rows(standard(data.x), z / 2)) * r) % (r * gram(standard(data.y)) * r);
    const double mean = arma::trace(products);
    const double variance = 2 * arma::accu(arma::square(products));
    const KciResult found = kci(data.x, data.y, data.z);
    BOOST_TEST(near(found.statistic / arma::accu(products), 1, 0.01));
    BOOST_TEST(
        near(found.p_value,
             boost::math::gamma_q(mean * mean / variance, arma::accu(products) * mean / variance),
             0.05));
}

BOOST_AUTO_TEST_CASE(it_keeps_its_level_and_has_power) {
    for (const Index given : {1, 3}) {
        int false_alarms = 0;
        int detections = 0;
        for (std::uint64_t seed = 0; seed < 60; ++seed) {
            const Confounded independent(seed, 300, given, 0);
            false_alarms += kci(independent.x, independent.y, independent.z).p_value < 0.05 ? 1 : 0;
        }
        for (std::uint64_t seed = 0; seed < 10; ++seed) {
            const Confounded dependent(seed, 300, given, 1.5);
            detections += kci(dependent.x, dependent.y, dependent.z).p_value < 0.05 ? 1 : 0;
        }
        BOOST_TEST(false_alarms <= 8);
        BOOST_TEST(detections >= 8);
    }
    const Confounded data(1, 300, 1, 0);
    BOOST_TEST(kci(data.x, data.y, arma::mat()).p_value < 1e-4); // z is what ties them
}

BOOST_AUTO_TEST_CASE(the_result_does_not_depend_on_units_or_origin) {
    const Confounded data(2, 400, 2, 0.3);
    const KciResult usual = kci(data.x, data.y, data.z);
    const KciResult moved =
        kci(1e-200 * data.x, 1e6 - 3 * data.y, arma::join_rows(data.z * 1e200, arma::ones(400)));
    BOOST_TEST(near(moved.statistic, usual.statistic, 0.01));
    BOOST_TEST(near(moved.p_value, usual.p_value, 0.01));
}

BOOST_AUTO_TEST_CASE(bad_and_degenerate_input) {
    const Confounded data(3, 50, 1, 0);
    BOOST_TEST(throws([&] { kci(data.x, data.y.head_rows(49), data.z); }, "49 rows of y for 50"));
    BOOST_TEST(throws([&] { kci(data.x, data.y, arma::mat(data.z * NAN)); }, "rows of z hold NaN"));
    BOOST_TEST(
        throws([&] { kci(data.x.head_rows(5), data.y.head_rows(5), arma::mat()); }, "at least 10"));
    BOOST_TEST(kci(arma::ones(50), data.y, data.z).p_value == 1);
    BOOST_TEST(kci(data.z, data.y, data.z).p_value > 0.01); // z leaves nothing of x
    BOOST_CHECK_THROW(kci(data.x, data.y, data.z, {}, {.time_limit = 1e-9}), Stopped);
}

BOOST_AUTO_TEST_SUITE_END()

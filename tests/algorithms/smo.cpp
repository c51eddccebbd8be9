// The parts of the general dual that C-SVC does not use: two variables a sample, two groups, a
// start.

#include "support/support.hpp"

#include <mercer/detail/solvers/qp.hpp>

using namespace mercer;
using namespace mercer::test;
using namespace mercer::detail;

BOOST_AUTO_TEST_SUITE(algorithms_smo)

BOOST_AUTO_TEST_CASE(general_duals_meet_their_optimality_conditions) {
    for (int seed = 0; seed < 12; ++seed) {
        Random random(seed);
        const Index n = random.whole(20, 1500);
        const bool has_groups = seed % 2 == 1;
        const arma::mat x = random.normal(n, seed % 3 == 0 ? 80 : 3);
        const arma::vec y = arma::sin(x.col(0)) + 0.2 * random.normal(n, 1);
        const Gram gram(rbf(), Samples::rows(x));

        // SVR's dual or, with groups, ν-SVR's.
        qp::Dual dual{sequence(n), std::vector<double>(n, 1), {}, {}, {}};
        for (const double sign : {1, -1}) {
            for (Index i = 0; i < n; ++i) {
                dual.target.push_back(y[i] - (has_groups ? 0 : sign * 0.2));
                dual.lower.push_back(std::min(2 * sign, 0.0));
                dual.upper.push_back(std::max(2 * sign, 0.0));
                if (has_groups) {
                    dual.start.push_back(i < n / 8 ? 2 * sign : 0);
                    dual.groups.push_back(sign > 0 ? 0 : 1);
                }
            }
        }
        const Control control;
        const qp::Solution solution = qp::Solver(impl(gram), n, Run(control)).solve(dual, {});
        BOOST_TEST(to_string(solution.stop_reason) == "converged");

        const arma::vec beta(solution.beta);
        const arma::vec f = gram.matrix() * (beta.head(n) + beta.tail(n));
        double worst = 0;
        for (Index v = 0; v < 2 * n; ++v) {
            const double excess =
                dual.target[v] - f[v % n] - solution.offsets[has_groups ? v / n : 0];
            BOOST_TEST_REQUIRE((beta[v] >= dual.lower[v] && beta[v] <= dual.upper[v]));
            worst = std::max({worst, beta[v] < dual.upper[v] ? excess : 0,
                              beta[v] > dual.lower[v] ? -excess : 0});
        }
        BOOST_TEST(worst < 1e-3);
        BOOST_TEST(near(arma::accu(beta), 0, 1e-9));
        if (has_groups) {
            BOOST_TEST(
                near(arma::accu(beta.head(n)), arma::accu(arma::vec(dual.start).head(n)), 1e-9));
        }
    }
}

BOOST_AUTO_TEST_SUITE_END()

// Quadratic programs, by their optimality conditions.

#include "support/every_gram.hpp"

#include <mercer/detail/solvers/per_sample.hpp>

#include <stop_token>

using namespace mercer;
using namespace mercer::test;

namespace {

constexpr double no_bound = std::numeric_limits<double>::infinity();

/// The largest violation of the Karush–Kuhn–Tucker conditions; infinite if β is not feasible.
double kkt_violation(const arma::mat& k, const QpOptions& problem, const QpSolution& found) {
    const auto n = static_cast<Index>(k.n_rows);
    const arma::vec lower = detail::for_samples(problem.lower, n, "");
    const arma::vec upper = detail::for_samples(problem.upper, n, "");
    const arma::vec& beta = found.beta;
    const bool misses_sum =
        problem.sum ? std::abs(arma::accu(beta) - *problem.sum) > 1e-5 * (1 + arma::abs(beta).max())
                    : found.offset != 0;
    if (misses_sum || arma::any(beta < lower) || arma::any(beta > upper)) {
        return no_bound;
    }
    const arma::vec gradient = k * beta + detail::for_samples(problem.linear, n, "") + found.offset;
    return std::max((-gradient % (beta < upper)).eval().max(),
                    (gradient % (beta > lower)).eval().max());
}

} // namespace

BOOST_AUTO_TEST_SUITE(solvers_qp)

BOOST_AUTO_TEST_CASE(solutions_are_optimal_on_every_kind_of_gram) {
    constexpr Index n = 260;
    for (std::uint64_t seed = 0; const auto& [name, gram] : every_kind_of_gram(n, 1)) {
        Random random(++seed);
        const arma::mat k = gram.matrix();
        const arma::vec y = random.normal(n, 1);
        const arma::vec centre = 0.3 * random.normal(n, 1);
        const arma::vec width = arma::abs(random.sparse(n, 1, 0.9)); // some variables are fixed
        const std::vector<QpOptions> problems = {
            {.linear = -y, .lower = -0.2, .upper = 1.8, .sum = 0},
            {.linear = -y, .lower = -0.2, .upper = 1.8},
            {.linear = y, .lower = centre - width, .upper = centre + width, .sum = 20},
            {.linear = y + 2, .lower = centre - width, .upper = centre + width, .start = y},
            {.linear = -k.diag() / 2, .lower = 0, .upper = 0.02, .sum = 1},
            {.linear = y, .lower = 0, .sum = 3}};
        for (std::size_t p = 0; p < problems.size(); ++p) {
            BOOST_TEST_CONTEXT(name << ", problem " << p) {
                const QpSolution found = solve_qp(gram, problems[p]);
                BOOST_TEST(found.summary.converged);
                BOOST_TEST(found.summary.gap < 3e-3);
                BOOST_TEST(kkt_violation(k, problems[p], found) <= found.summary.gap + 1e-9);
                const double objective =
                    arma::dot(found.beta,
                              k * found.beta / 2 + detail::for_samples(problems[p].linear, n, ""));
                BOOST_TEST(near(found.summary.objective, objective, 1e-4));
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(the_median_is_support_vector_regression_with_no_tube) {
    const arma::mat x = Random(2).normal(500, 2);
    const arma::vec y = arma::sin(2 * x.col(0)) + 0.3 * Random(3).normal(500, 1);
    const Gram gram(rbf(), Samples::rows(x));
    const QpSolution found =
        solve_qp(gram, {.linear = -y, .lower = -2, .upper = 2, .sum = 0, .tolerance = 1e-7});
    const Model svr = Svr{.c = 2, .epsilon = 0, .tolerance = 1e-7}.fit(gram, y);
    BOOST_TEST(near(gram.expand(found.beta, found.offset)(Samples::rows(x)),
                    svr.predict(Samples::rows(x)), 1e-5));
}

BOOST_AUTO_TEST_CASE(the_solution_follows_the_units_and_the_origin) {
    const Gram gram(laplacian(), Samples::rows(Random(4).normal(300, 2)));
    const arma::vec y = Random(5).normal(300, 1);
    const auto solve = [&](double unit, double origin) {
        return solve_qp(
            gram, {.linear = unit * (origin - y), .lower = -unit, .upper = 3 * unit, .sum = 0});
    };
    const QpSolution usual = solve(1, 0);
    for (const double unit : {1e-9, 1e9}) {
        const QpSolution found = solve(unit, 1000);
        BOOST_TEST(found.summary.converged);
        BOOST_TEST(near(gram.multiply(found.beta) / unit + found.offset / unit + 1000,
                        gram.multiply(usual.beta) + usual.offset, 2e-3));
    }
}

BOOST_AUTO_TEST_CASE(infinite_bounds_give_a_hard_margin_or_a_linear_solve) {
    const arma::vec x = {0, 1, 1.001, 2};
    const arma::vec y = {-1, -1, 1, 1};
    const QpSolution hard =
        solve_qp(Gram(linear(), Samples::rows(x)), {.linear = -y,
                                                    .lower = {-no_bound, -no_bound, 0, 0},
                                                    .upper = {0, 0, no_bound, no_bound},
                                                    .sum = 0});
    BOOST_TEST(near(arma::dot(hard.beta, x), 2000, 1e-3));

    const Gram gram(laplacian({.gamma = 2}), Samples::rows(Random(6).normal(40, 3)));
    const arma::vec b = Random(7).normal(40, 1);
    BOOST_TEST(near(solve_qp(gram, {.linear = -b, .tolerance = 1e-9}).beta,
                    arma::solve(gram.matrix(), b), 1e-7));
}

BOOST_AUTO_TEST_CASE(bad_problems_are_named) {
    const Gram gram(linear(), points({0, 1, 2}));
    const auto refuses = [&](const QpOptions& problem, std::string_view why) {
        return throws([&] { solve_qp(gram, problem); }, why);
    };
    BOOST_TEST(refuses({.lower = 0, .upper = 1, .sum = 3.5}, "allow only 0 to 3"));
    BOOST_TEST(refuses({.lower = {0, 2, 0}, .upper = 1}, "no solution is feasible: sample 1"));
    BOOST_TEST(refuses({.linear = {1, 2}}, "2 linear terms for 3 samples"));
    BOOST_TEST(refuses({.linear = NAN}, "NaN"));
    BOOST_TEST(refuses({.linear = {1, -2, 1}, .sum = 0}, "no minimum"));
    const Gram indefinite(precomputed(), Samples::precomputed(arma::mat{{1, 2}, {2, 1}}));
    BOOST_TEST(throws([&] { solve_qp(indefinite, {.lower = 0, .upper = 1}); }, "indefinite"));
    // The only feasible point, which rounding puts just out of reach.
    BOOST_TEST(near(solve_qp(gram, {.lower = 0, .upper = 0.1, .sum = 0.1 * 3 + 1e-16}).beta,
                    arma::vec{0.1, 0.1, 0.1}, 1e-15));
}

BOOST_AUTO_TEST_CASE(a_stopped_solve_is_feasible_and_says_so) {
    const Gram gram(rbf(), Samples::rows(Random(8).normal(400, 2)));
    const QpOptions problem{.linear = Random(9).normal(400, 1), .lower = 0, .upper = 1, .sum = 50};
    const std::stop_source source;
    source.request_stop();
    const QpSolution stopped = solve_qp(gram, problem, {.stop = source.get_token()});
    BOOST_TEST((stopped.summary.stop_reason == StopReason::interrupted));
    BOOST_TEST(!stopped.summary.converged);
    BOOST_TEST(near(arma::accu(stopped.beta), 50, 1e-12));

    QpOptions again = problem;
    again.start = solve_qp(gram, problem).beta;
    BOOST_TEST(solve_qp(gram, again).summary.iterations < 50);
}

BOOST_AUTO_TEST_SUITE_END()

// Tiles of samples that are rounded to 16 bits, and the solver that must be right in spite of them.

#include "support/tiles.hpp"

using namespace mercer;
using namespace mercer::test;
using namespace mercer::detail;

namespace {

std::vector<std::pair<std::string, arma::mat>> hard_to_round(std::uint64_t seed, Index n) {
    Random random(seed);
    const Index width = 2 * random.whole(24, 70) + 1;
    const arma::mat normal = random.normal(n, width);
    arma::mat dominated = normal;
    dominated.col(3) *= 300;
    arma::mat outlying = normal;
    outlying.row(5) *= 1e3;
    outlying.row(6).zeros();
    arma::mat two_clouds = normal;
    two_clouds.head_rows(n / 8) += 12;
    const arma::mat one_hot = arma::conv_to<arma::mat>::from(random.normal(n, 60) > 1);
    return {{"normal", normal},
            {"heavy tails", normal / (arma::abs(random.normal(n, width)) + 0.02)},
            {"one wide feature", dominated},
            {"an outlier and a zero", outlying},
            {"a far cloud", two_clouds},
            {"tiny", 1e-7 * normal},
            {"equal errors in a row", random.normal(n, 1) * arma::ones(1, width) + 1e-6 * normal},
            {"copies", arma::repmat(normal.head_rows(n / 10), 10, 1)},
            {"nearly of rank 3", random.normal(n, 3) * random.normal(3, width) + 1e-3 * normal},
            {"beside indicators", arma::join_rows(normal.head_cols(48), one_hot)}};
}

/// The most that the documented rounding moves each row.
arma::vec largest_moves(const arma::mat& x) {
    const arma::vec lengths = arma::sqrt(arma::sum(arma::square(x), 1));
    return arma::max(lengths / 46'000, arma::max(arma::abs(x), 1) / 32'760) * std::sqrt(x.n_cols) /
           2;
}

} // namespace

BOOST_AUTO_TEST_SUITE(lib_rounded_tiles)

BOOST_AUTO_TEST_CASE(no_sample_moves_by_more_than_half_a_step_in_each_feature) {
    for (const auto& own : hard_to_round(1, 150)) {
        const arma::mat& x = own.second;
        const Gram gram = impl(Gram(linear(), Samples::rows(x))).staged(Run::serial())->first;
#ifdef __x86_64__ // others have no quick product of whole numbers
        BOOST_TEST(impl(gram).bound().is_of_rounded_samples, own.first);
#endif
        const arma::vec lengths = arma::sqrt(arma::sum(arma::square(x), 1));
        const arma::vec moved = lengths + largest_moves(x);
        const arma::mat allowed = (1 + 1e-6) * moved * moved.t() - lengths * lengths.t();
        for_each_whole_product([&] {
            BOOST_TEST(arma::accu(arma::abs(float_tiles(impl(gram)) - x * x.t()) > allowed) == 0U,
                       own.first);
            BOOST_TEST(near(gram.matrix(), x * x.t(), 1e-14), own.first);
        });
    }
}

BOOST_AUTO_TEST_CASE(the_matrix_stays_semidefinite_to_within_floats_bound) {
    for (const auto& [name, x] : hard_to_round(2, 150)) {
        const Gram plain(rbf({.gamma = 0.02 / arma::accu(arma::var(x))}), Samples::rows(x));
        const Gram gram = impl(plain).staged(Run::serial())->first;
        const arma::mat k = float_tiles(impl(gram));
        BOOST_TEST(arma::all(k.diag() == 1), name);
        BOOST_TEST(arma::eig_sym(arma::symmatu(k)).min() > -12 * impl(gram).bound().error, name);
    }
}

BOOST_AUTO_TEST_CASE(a_solution_meets_its_conditions_in_double) {
    constexpr Index n = 400;
    for (std::uint64_t seed = 3; const auto& [name, x] : hard_to_round(3, n)) {
        const double gamma = 1 / arma::accu(arma::var(x));
        const arma::vec y =
            arma::sign(x.col(0) / arma::stddev(x.col(0)) + Random(++seed).normal(n, 1));
        const arma::vec negative = arma::conv_to<arma::vec>::from(y < 0);
        for (const Kernel& kernel :
             {rbf({.gamma = gamma}), rbf({.gamma = 30 * gamma}), gamma * linear()}) {
            const Gram gram(kernel, Samples::rows(x));
            const arma::mat k = gram.matrix();
            for (const auto& [c, tolerance] : {std::pair(1.0, 1e-3), {1.0, 1e-5}, {300.0, 1e-3}}) {
                BOOST_TEST_CONTEXT(name << ", " << kernel.text() << ", C " << c << ", "
                                        << tolerance) {
                    const arma::vec lower = -c * negative;
                    const arma::vec upper = lower + c;
                    const QpSolution found = solve_qp(gram, {.linear = -y,
                                                             .lower = lower,
                                                             .upper = upper,
                                                             .sum = 0,
                                                             .tolerance = tolerance});
                    const arma::vec scores = y - k * found.beta;
                    const double gap = scores(arma::find(found.beta < upper)).eval().max() -
                                       scores(arma::find(found.beta > lower)).eval().min();
                    BOOST_TEST(found.summary.converged);
                    BOOST_TEST(gap <= found.summary.gap + 1e-9);
                    BOOST_TEST(near(found.summary.objective, -arma::dot(found.beta, y + scores) / 2,
                                    3e-5));
                }
            }
        }
    }
}

BOOST_AUTO_TEST_SUITE_END()

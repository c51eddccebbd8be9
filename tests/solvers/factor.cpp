// K + diag(d) by each method, against LAPACK.

#include "support/every_gram.hpp"

#include <future>
#include <set>

using namespace mercer;
using namespace mercer::test;

namespace {

/// The probes' estimate of the log determinant is allowed four standard errors.
void check_factor(const Factor& factor, const arma::mat& a, bool checks_inverse = true) {
    const arma::mat b = Random(1).normal(static_cast<Index>(a.n_rows), 3);
    BOOST_TEST(near(a * factor.solve(b), b, 1e-6));
    BOOST_TEST(std::abs(factor.log_determinant() - arma::log_det_sympd(arma::symmatu(a))) <=
               4 * factor.log_determinant_error() + 1e-6);
    if (checks_inverse) {
        BOOST_TEST(near(factor.inverse_diagonal(), arma::inv(a).eval().diag(), 1e-6));
    }
}

} // namespace

BOOST_AUTO_TEST_SUITE(solvers_factor)

BOOST_AUTO_TEST_CASE(every_method_agrees_with_lapack_on_every_kind_of_gram) {
    constexpr Index n = 520;
    const arma::vec d = 0.05 + arma::square(Random(2).normal(n, 1));
    for (const auto& [name, gram] : every_kind_of_gram(n, 3)) {
        const arma::mat a = gram.matrix() + arma::diagmat(d);
        std::set<std::string> methods;
        for (const Index memory : {64 << 20, 3000 << 10, 1 << 20}) {
            BOOST_TEST_CONTEXT(name << " in " << memory) {
                const Factor factor = factorize(gram, d, {.threads = 2, .memory = memory});
                methods.insert(factor.summary().method.substr(0, 6));
                check_factor(factor, a);
                BOOST_TEST(factor.jitter() == 0);
            }
        }
        BOOST_TEST(methods.size() >= (name == "plain" ? 2 : 1));
    }
}

BOOST_AUTO_TEST_CASE(the_method_follows_the_budget_and_the_work) {
    constexpr Index n = 1500;
    const Gram gram(matern({.nu = 1.5}), Samples::rows(Random(4).normal(n, 3)));
    const arma::mat a = gram.matrix() + 0.1 * arma::eye(n, n);
    for (const auto& [megabytes, method] :
         {std::pair<Index, std::string>{64, "Cholesky factorization"},
          {14, "packed Cholesky factorization"},
          {5, "packed Cholesky factorization, in a file"}}) {
        const Factor factor = factorize(gram, 0.1, {.threads = 2, .memory = megabytes << 20});
        BOOST_TEST((factor.log_determinant_error() > 0) == (megabytes == 5));
        check_factor(factor, a);
        BOOST_TEST(factor.summary().method == method);
    }
    BOOST_TEST(contains(factorize(nystroem(gram, {.rank = 30}), 0.1).summary().method, "Woodbury"));
}

BOOST_AUTO_TEST_CASE(it_iterates_until_factoring_would_have_been_quicker) {
    const Gram gram(rbf(), Samples::rows(Random(5).normal(4000, 2)));
    const Factor factor = factorize(gram, 0.1);
    const arma::mat b = Random(6).normal(4000, 1);
    const auto solve = [&] { return factor.solve(b); };
    auto other_thread = std::async(std::launch::async, solve);
    const arma::mat iterated = solve();
    BOOST_TEST(near(other_thread.get(), iterated, 0));
    BOOST_TEST(contains(factor.summary().method, "conjugate gradients"));
    factor.solve(arma::repmat(b, 1, 64));
    BOOST_TEST(contains(factor.summary().method, "Cholesky"));
    BOOST_TEST(near(solve(), iterated, 1e-6));
}

BOOST_AUTO_TEST_CASE(an_infinite_entry_leaves_its_sample_out) {
    constexpr Index n = 600;
    const Gram exact(rbf(), Samples::rows(Random(7).normal(n, 2)));
    // As in Laplace's approximation, some curvatures W are tiny and some are 0.
    arma::vec w = arma::exp(-20 * arma::abs(Random(8).normal(n, 1)));
    w.head(50).zeros();
    const arma::vec roots = arma::sqrt(w);
    for (const Gram& gram : {exact, nystroem(exact, {.rank = 30})}) {
        const arma::mat b = arma::eye(n, n) + gram.scaled(roots).matrix();
        const arma::mat inverse = arma::inv(b) % (roots * roots.t());
        const arma::vec v = Random(9).normal(n, 1);
        for (const Index memory : {1 << 26, 1 << 20}) {
            const Factor factor = factorize(gram, 1 / w, {.memory = memory});
            BOOST_TEST(near(factor.solve(v), inverse * v, 1e-7));
            BOOST_TEST(std::abs(factor.log_determinant() + arma::accu(arma::log(w.tail(n - 50))) -
                                arma::log_det_sympd(arma::symmatu(b))) <
                       4 * factor.log_determinant_error() + 1e-6);
            BOOST_TEST(near(factor.inverse_diagonal(), inverse.diag(), 1e-7));
        }
    }
}

BOOST_AUTO_TEST_CASE(a_factor_is_extended_by_rows_and_stays_as_it_was) {
    const Gram all(rbf(), Samples::rows(Random(10).normal(600, 3)));
    const arma::mat a = all.matrix() + 0.01 * arma::eye(600, 600);
    const auto first = [&](Index count) {
        return all.subset(arma::regspace<arma::uvec>(0, count - 1));
    };
    const Factor start = factorize(first(250), 0.01);
    Factor factor = start;
    for (const Index count : {251, 252, 600}) {
        factor = factor.extended(first(count), 0.01);
        check_factor(factor, a(0, 0, arma::size(count, count)));
    }
    check_factor(start, a(0, 0, arma::size(250, 250)));
    BOOST_TEST(throws([&] { start.extended(2 * all, 0.01); }, "entries that were factored"));
    BOOST_TEST(throws([&] { start.extended(all, 0.02); }, "start with its own"));

    // A copy of a noiseless sample makes the matrix singular.
    const Factor exact = factorize(all.subset({0, 1}), 0);
    BOOST_TEST((exact.jitter() == 0 && exact.extended(all.subset({0, 1, 1}), 0).jitter() > 0));
}

BOOST_AUTO_TEST_CASE(results_follow_the_units) {
    const Gram gram(rbf(), Samples::rows(Random(11).normal(600, 2)));
    const arma::vec b = Random(12).normal(600, 1);
    for (const Index memory : {1 << 26, 1 << 20}) {
        const Factor usual = factorize(gram, 0.1, {.memory = memory});
        for (const double unit : {1e-30, 1e30}) {
            const Factor factor = factorize(unit * gram, 0.1 * unit, {.memory = memory});
            BOOST_TEST(near(factor.solve(unit * b), usual.solve(b), 1e-6));
            BOOST_TEST(near(factor.log_determinant() - 600 * std::log(unit),
                            usual.log_determinant(), 1e-3));
        }
    }
}

BOOST_AUTO_TEST_CASE(bad_systems_are_named) {
    const Gram gram(linear(), points({1, 2, 3}));
    BOOST_TEST(throws([&] { factorize(gram, {1, -1, 1}); }, "is -1 at sample 1"));
    BOOST_TEST(throws([&] { factorize(gram, NAN); }, "must be 0 or more"));
    BOOST_TEST(throws([&] { factorize(gram, {1, 1}); }, "2 numbers for the diagonal for 3"));
    BOOST_TEST(throws([&] { factorize(gram, 1).solve(arma::ones(2)); }, "2 rows to solve for"));
    const Gram indefinite(precomputed(), Samples::precomputed(arma::mat{{1, 2}, {2, 1}}));
    BOOST_TEST(throws([&] { factorize(indefinite, 0.1); }, "indefinite"));
    BOOST_TEST(contains(factorize(gram, 0).summary().warnings.at(0), "jitter"));
}

BOOST_AUTO_TEST_CASE(a_stopped_call_leaves_the_factor_usable) {
    const Gram gram(rbf(), Samples::rows(Random(13).normal(3500, 2)));
    const Factor factor = factorize(gram, 1);
    const Control stops_factoring{
        .progress = [](const Progress& progress) { return progress.stage != "factoring"; }};
    BOOST_CHECK_THROW(factor.log_determinant(stops_factoring), Stopped);
    const arma::vec b = Random(14).normal(3500, 1);
    const arma::vec x = factor.solve(b);
    BOOST_TEST(near(gram.multiply(x) + x, b, 1e-7));
}

BOOST_AUTO_TEST_SUITE_END()

// A solver that is asked for more digits than there are must stay at its optimum. How it rounds
// differs between processors, so each one gets many seeds.

#include "support/process.hpp"

using namespace mercer;
using namespace mercer::test;

BOOST_AUTO_TEST_SUITE(algorithms_tight_tolerances)

constexpr double unreachable = 1e-30;

/// The options with that tolerance, and a limit for a solver that would otherwise go on for ever.
template <typename Options> Options tightened(Options options, Index most_iterations) {
    options.tolerance = unreachable;
    options.max_iterations = most_iterations;
    return options;
}

BOOST_AUTO_TEST_CASE(logistic_regression_stays_at_its_optimum) {
    for (std::uint64_t seed = 0; seed < 36; ++seed) {
        const Blobs data(seed, 700, 8, seed % 4 == 0 ? 2 : 4, 0.7);
        const Samples x = Samples::rows(data.x);
        const Gram exact(rbf({.gamma = 0.3}), x);
        const Gram gram = seed % 12 == 1 ? nystroem(exact, {.rank = 80}) : exact;
        const LogisticModel usual = KernelLogistic{.c = 20}.fit(gram, data.y);
        const LogisticModel tight = tightened(KernelLogistic{.c = 20}, 40).fit(gram, data.y);
        BOOST_TEST_CONTEXT("seed " << seed) {
            BOOST_TEST(near(tight.summary().objective, usual.summary().objective, 1e-7));
            BOOST_TEST(near(tight.probabilities(x), usual.probabilities(x), 1e-2));
        }
    }
}

BOOST_AUTO_TEST_CASE(every_other_solver_stays_at_its_optimum) {
    for (std::uint64_t seed = 0; seed < 12; ++seed) {
        const Blobs data(seed, 250, 5, 2, 0.7);
        const Samples x = Samples::rows(data.x);
        const std::vector<double> y = arma::conv_to<std::vector<double>>::from(
            arma::sin(data.x.col(0)) + 0.2 * Random(seed).normal(250, 1));
        const Gram exact(rbf({.gamma = 0.3}), x);
        const Gram gram = seed % 3 == 0 ? nystroem(exact, {.rank = 60}) : exact;
        const auto check = [&](auto options, Index most_iterations, const auto&... targets) {
            options.tolerance = 1e-7;
            const Model usual = options.fit(gram, targets...);
            const Model tight = tightened(options, most_iterations).fit(gram, targets...);
            BOOST_TEST_CONTEXT(usual.algorithm() << ", seed " << seed) {
                BOOST_TEST(near(tight.summary().objective, usual.summary().objective, 1e-5));
                BOOST_TEST(near(tight.expansion()(x), usual.expansion()(x), 1e-3));
            }
        };
        check(Svc{.c = 20}, 200'000, Labels(data.y));
        check(NuSvc{.nu = 0.7}, 200'000, Labels(data.y));
        check(Svr{.c = 5}, 200'000, y);
        check(NuSvr{.c = 5}, 200'000, y);
        check(OneClassSvm{}, 200'000);
        check(KernelRidge{.lambda = 0.01}, 300, y);
        check(KernelPca{.components = 3}, 100);
        check(KernelKMeans{.clusters = 3}, 300);
    }
}

BOOST_AUTO_TEST_CASE(iterations_on_a_streamed_matrix_stay_at_their_optimum) {
    const Control small{.memory = 6 << 20};
    for (std::uint64_t seed = 0; seed < 5; ++seed) {
        const Blobs data(seed, 1200, 4, 3, 5);
        const Samples x = Samples::rows(data.x);
        const Gram gram(rbf({.gamma = 0.2}), x);
        const arma::vec y = arma::sin(data.x.col(0));
        const auto check = [&](const auto& options, const auto&... targets) {
            const Model usual = options.fit(gram, targets..., small);
            const Model tight = tightened(options, 60).fit(gram, targets..., small);
            BOOST_TEST(tight.summary().gap <= 1e-5, tight.algorithm() << ", seed " << seed);
            BOOST_TEST(near(tight.predict(x), usual.predict(x), 1e-3), tight.algorithm());
        };
        check(KernelRidge{.lambda = 0.1}, y);
        check(KernelPca{.components = 3});
        check(KernelSpectralClustering{.clusters = 3});
    }
}

BOOST_AUTO_TEST_CASE(learning_and_ica_end_no_worse) {
    for (std::uint64_t seed = 0; seed < 6; ++seed) {
        const Hills data(seed, 120, 3);
        const Gram gram(length_scales(matern()), data.samples);
        BOOST_TEST(tightened(GaussianProcess(), 200).fit(gram, data.y).log_marginal_likelihood() >
                   GaussianProcess().fit(gram, data.y).log_marginal_likelihood() - 0.01);

        const arma::mat sources = arma::pow(Random(seed).normal(300, 2), 3);
        const Samples mixed = Samples::rows(arma::mat(sources * arma::mat{{1, 2}, {-1, 1}}));
        const double usual = KernelIca().fit(mixed).summary().objective;
        BOOST_TEST(tightened(KernelIca(), 30).fit(mixed).summary().objective <
                   usual + 1e-3 * std::abs(usual));
    }
}

BOOST_AUTO_TEST_SUITE_END()

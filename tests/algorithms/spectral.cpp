#include "support/support.hpp"
#include <set>

using namespace mercer;
using namespace mercer::test;

BOOST_AUTO_TEST_SUITE(algorithms_spectral)

BOOST_AUTO_TEST_CASE(eigenvalues_are_those_of_the_normalised_affinities) {
    for (const Index size : {60, 1200}) { // the larger matrix does not fit the budget
        const Blobs blobs(4, size, 4, 3, 8);
        const Gram gram(rbf({.gamma = 0.2}), Samples::rows(blobs.x));
        const auto model =
            KernelSpectralClustering{.clusters = 3}.fit(gram, with_memory({}, 6 << 20));
        arma::mat a = gram.matrix();
        a.diag().zeros();
        const arma::vec scales = 1 / arma::sqrt(arma::sum(a, 1));
        const arma::vec expected = arma::eig_sym(arma::mat(a % (scales * scales.t())));
        BOOST_TEST(near(arma::vec(model.eigenvalues()), arma::reverse(expected.tail(3)), 1e-7));

        std::set<std::pair<Label, Label>> pairings;
        for (Index i = 0; i < size; ++i) {
            pairings.emplace(blobs.y[i], model.labels()[i]);
        }
        BOOST_TEST((pairings.size() == 3 && model.summary().converged));
        BOOST_TEST(KernelSpectralModel(reloaded(model)).predict(Samples::rows(blobs.x)) ==
                   model.labels());
    }
}

/// Two moons, or two circles of which one is half as wide. Row i belongs to the shape i % 2.
arma::mat two_shapes(bool are_moons, Index size, std::uint64_t seed) {
    arma::mat x = 0.05 * Random(seed).normal(size, 2);
    for (Index i = 0; i < size; ++i) {
        const double angle = (are_moons ? 1 : 2) * arma::datum::pi * static_cast<double>(i) /
                             static_cast<double>(size);
        const arma::rowvec point = {std::cos(angle), std::sin(angle)};
        x.row(i) += i % 2 == 0  ? point
                    : are_moons ? arma::rowvec(arma::rowvec{1, 0.5} - point)
                                : arma::rowvec(point / 2);
    }
    return x;
}

BOOST_AUTO_TEST_CASE(the_default_width_parts_moons_and_circles_in_any_unit) {
    for (std::uint64_t seed = 0; seed < 12; ++seed) {
        const Index size = seed < 8 ? 300 : 1200;
        const double unit = std::pow(1000.0, static_cast<double>(seed % 3) - 1);
        const arma::mat x = unit * (two_shapes(seed % 2 == 0, size, seed) + 40);
        const Gram gram(seed / 2 == 1 ? matern({.nu = 2.5}) : rbf(), Samples::rows(x));
        const std::vector<Label> labels =
            KernelSpectralClustering{.clusters = 2}
                .fit(seed >= 10 ? nystroem(gram, {.rank = 200}) : gram)
                .labels();
        Index agreeing = 0;
        for (Index i = 0; i < size; ++i) {
            agreeing += (labels[i] == labels[0]) == (i % 2 == 0) ? 1 : 0;
        }
        BOOST_TEST(agreeing >= size - 2, "seed " << seed);
    }
}

BOOST_AUTO_TEST_CASE(bad_requests_name_their_cause) {
    const Samples x = points({-2, -1, 1, 2});
    BOOST_TEST(throws([&] { KernelSpectralClustering{.clusters = 2}.fit(Gram(linear(), x)); },
                      "negative values"));
    BOOST_TEST(throws([&] { KernelSpectralClustering{}.fit(Gram(rbf(), x)); }, "only 4 samples"));
}

BOOST_AUTO_TEST_SUITE_END()

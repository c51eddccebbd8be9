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

BOOST_AUTO_TEST_CASE(bad_requests_name_their_cause) {
    const Samples x = points({-2, -1, 1, 2});
    BOOST_TEST(throws([&] { KernelSpectralClustering{.clusters = 2}.fit(Gram(linear(), x)); },
                      "negative values"));
    BOOST_TEST(throws([&] { KernelSpectralClustering{}.fit(Gram(rbf(), x)); }, "only 4 samples"));
}

BOOST_AUTO_TEST_SUITE_END()

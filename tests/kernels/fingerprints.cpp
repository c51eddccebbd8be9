// Rows of zeros and ones, which are kept as bits.

#include "support/allocations.hpp"
#include "support/conformance.hpp"

#include <mercer/detail/samples/storage.hpp>

using namespace mercer;
using namespace mercer::test;

namespace {

bool holds_bits(const Samples& samples) {
    return detail::storage_if<detail::DenseRows>(samples)->is_bits();
}

} // namespace

BOOST_AUTO_TEST_SUITE(kernels_fingerprints)

BOOST_AUTO_TEST_CASE(every_kernel_conforms_on_bits) {
    Random random(1);
    for (const auto& [width, density] : {std::pair<Index, double>{64, 0.1}, {1100, 0.97}}) {
        arma::mat x = arma::abs(arma::sign(random.sparse(45, width, density)));
        x.row(2).zeros();
        arma::mat other = x.head_rows(5);
        other(1, 7) = 0.5;
        const Samples bits = Samples::rows(x);
        BOOST_TEST((holds_bits(bits) && !holds_bits(Samples::rows(other))));
        BOOST_TEST(near(bits.to_matrix(), x, 0));
        for (const Twin& twin : vector_twins(width)) {
            const std::string text = twin.kernel.text();
            const arma::mat dense = by_pairs(x, x, twin.formula);
            if (width == 64) {
                check_kernel(twin.kernel, bits, dense, Samples::rows(other),
                             by_pairs(other, x, twin.formula));
            }
            if (text == "tanimoto()" || text == "ruzicka()" || text == "additive_chi2()") {
                for_each_target(
                    [&] { check_kernel(twin.kernel, bits, dense, sparse_rows(x), dense); });
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(features_past_the_training_width_count) {
    arma::mat wider(1, 70, arma::fill::zeros);
    wider(0, 0) = wider(0, 69) = 1;
    BOOST_TEST(near(tanimoto()(sparse_rows(wider), Samples::rows(arma::mat(arma::eye(2, 64)))),
                    arma::rowvec{0.5, 0}, 0));
}

BOOST_AUTO_TEST_CASE(a_fingerprint_of_2048_bits_takes_256_bytes) {
    const arma::mat x = arma::abs(arma::sign(Random(2).sparse(1000, 2048, 0.02)));
    const Index before = allocated_bytes();
    const Samples bits = Samples::rows(x);
    BOOST_TEST(allocated_bytes() - before < 265 * 1000);

    const Model model = KernelRidge().fit(Gram(tanimoto(), bits), arma::vec(arma::sum(x, 1)));
    const Model loaded = reloaded(model);
    BOOST_TEST(
        detail::storage_if<detail::DenseRows>(loaded.expansion().basis())->bits.size_bytes() ==
        256 * 1000U);
    BOOST_TEST(near(loaded.predict(bits), model.predict(bits), 0));
    BOOST_TEST(holds_bits(Samples::stack({bits, bits.subset(detail::sequence(3))})));
}

BOOST_AUTO_TEST_CASE(a_precomputed_identity_stays_numbers) {
    const arma::mat identity = arma::eye(70, 70);
    BOOST_TEST(near(Gram(precomputed(), Samples::precomputed(identity)).matrix(), identity, 0));
}

BOOST_AUTO_TEST_CASE(hard_cases_have_their_values) {
    const Samples counts = Samples::dense({3, 1, 0, 1, 2, 2}, 3);
    BOOST_TEST(near(tanimoto()(counts, counts)(0, 1), 5.0 / 14, 1e-15));
    BOOST_TEST(near(ruzicka()(counts, counts)(0, 1), 2.0 / 7, 1e-15));
    for (const Samples& empty :
         {Samples::dense({0, 0, 0, 0, 0, 0, 1, 1, 0}, 3), detail::bit_samples({0, 0, 3}, 3)}) {
        for (const Kernel& kernel : {tanimoto(), ruzicka()}) {
            BOOST_TEST(near(Gram(kernel, empty).matrix(), {{1, 1, 0}, {1, 1, 0}, {0, 0, 1}}, 0));
            BOOST_TEST(near(Gram(kernel, empty).diagonal(), arma::ones(3), 0));
        }
    }
}

BOOST_AUTO_TEST_SUITE_END()

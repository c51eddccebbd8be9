// Every kind of Gram through one suite.

#include "support/conformance.hpp"

#include <mercer/detail/gram/gram_node.hpp>

using namespace mercer;
using namespace mercer::test;

namespace {

void check_every_kind(const Twin& twin, const arma::mat& x) {
    BOOST_TEST_CONTEXT(twin.kernel) {
        const Samples samples = Samples::rows(x);
        const Gram gram(twin.kernel, samples);
        const arma::mat k = arma::symmatu(by_pairs(x, x, twin.formula));
        check_gram(gram.cached(), k, samples);

        const std::vector<Index> some = {5, 1, 9, 1, 12};
        const arma::uvec at = arma::conv_to<arma::uvec>::from(some);
        check_gram(gram.subset(some), k(at, at), samples.subset(some));

        const arma::mat h = arma::eye(arma::size(k)) - 1.0 / static_cast<double>(k.n_rows);
        check_gram(gram.centred(), h * k * h, samples);
        check_gram(gram.cached().centred().cached(), h * k * h, samples);

        arma::vec values;
        arma::mat u;
        arma::eig_sym(values, u, k);
        check_gram(repair(gram, Repair::clip),
                   u * arma::diagmat(arma::clamp(values, 0, arma::datum::inf)) * u.t(), samples);
        check_gram(repair(gram, Repair::flip), u * arma::diagmat(arma::abs(values)) * u.t(),
                   samples);
        check_gram(repair(gram, Repair::shift),
                   k - std::min(values.min(), 0.0) * arma::eye(arma::size(k)), samples, k);
    }
}

} // namespace

BOOST_AUTO_TEST_SUITE(lib_gram)

BOOST_AUTO_TEST_CASE(every_kind_on_an_indefinite_kernel) {
    const Twin twin{sigmoid({.gamma = 1, .coef0 = -1}),
                    [](const auto& a, const auto& b) { return std::tanh(arma::dot(a, b) - 1); }};
    check_every_kind(twin, Random(1).normal(430, 3));
}

BOOST_AUTO_TEST_CASE(every_kind_on_random_expressions) {
    for (int seed = 100; seed < 120; ++seed) {
        Random random(seed);
        const Twin twin = random_twin(random, 4, 2);
        check_every_kind(twin, arma::abs(random.normal(random.whole(15, 60), 4)) / 2);
    }
}

BOOST_AUTO_TEST_CASE(products_over_many_tiles) {
    for (const double density : {1.0, 0.1}) {
        const arma::mat x = Random(2).sparse(1001, 50, density);
        check_gram(Gram(linear(), Samples::rows(x)), x * x.t(), Samples::rows(x));
    }
}

BOOST_AUTO_TEST_CASE(what_does_not_fit_the_budget_is_refused) {
    const Gram gram(rbf(), Samples::rows(Random(1).normal(1000, 2)));
    BOOST_TEST(throws([&] { gram.cached({.memory = 1 << 20}); }, "takes 8 MB"));
    BOOST_TEST(throws([&] { repair(gram, Repair::clip, {.memory = 1 << 20}); }, "takes 31 MB"));
}

BOOST_AUTO_TEST_CASE(an_expansion_outlives_borrowed_samples) {
    std::vector<double> memory = {1, 2, 3};
    const Expansion f = Gram(linear(), Samples::borrow(memory, 1)).expand(arma::vec{0, 1, 0});
    std::ranges::fill(memory, 0);
    BOOST_TEST((f.basis().size() == 1 && f(points({5}))[0] == 10));
}

BOOST_AUTO_TEST_CASE(products_match_the_matrix_in_any_bands_and_either_precision) {
    for (std::uint64_t seed = 0; seed < 12; ++seed) {
        Random random(seed);
        const Gram gram(rbf() + 0.1 * linear(),
                        Samples::rows(random.normal(random.whole(1, 900), 5)));
        const double size = std::pow(10.0, 100 * static_cast<double>(seed % 3) - 100);
        const arma::mat v = random.normal(gram.size(), random.whole(1, seed < 6 ? 4 : 20));
        const arma::mat expected = gram.matrix() * v;
        for (const Index memory : {1 << 10, 1 << 30}) {
            const Control control{.memory = memory};
            BOOST_TEST(near(gram.multiply(size * v, control) / size, expected, 1e-13));
            const detail::Run run(control);
            const arma::mat rough =
                detail::impl(gram).multiply(size * v, detail::Precision::f32, run) / size;
            BOOST_TEST(arma::norm(rough - expected, "fro") <=
                       2 * detail::float_noise(detail::impl(gram), run) * arma::norm(v, "fro"));
        }
    }
}

BOOST_AUTO_TEST_CASE(one_uneven_entry_of_a_large_matrix_is_found) {
    const arma::mat even = Gram(rbf(), Samples::rows(Random(1).normal(700, 3))).matrix();
    for (const auto& [row, column] : {std::pair{1, 2}, {698, 5}, {300, 699}}) {
        arma::mat k = even;
        k(row, column) += 0.01;
        BOOST_TEST(throws([&] { OneClassSvm().fit(Gram(precomputed(), Samples::precomputed(k))); },
                          "must be symmetric"));
    }
}

BOOST_AUTO_TEST_SUITE_END()

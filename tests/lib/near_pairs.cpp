// Products under a narrow kernel, which leave out the pairs that are far apart.

#include "gram/near_pairs.hpp"
#include "support/support.hpp"

#include <mercer/detail/gram/coarse_gram.hpp>
#include <mercer/detail/kernel/program.hpp>

using namespace mercer;
using namespace mercer::test;
using namespace mercer::detail;

namespace {

constexpr Index many = 8300;

bool leaves_pairs_out(const Gram& gram) {
    return NearPairs::of(impl(gram), Precision::f64, Run::serial()).has_value();
}

/// Compares some rows of a product with those from all their entries.
Result multiplies_rightly(const Gram& gram, Index vectors, Precision precision, double tolerance) {
    const arma::mat v = Random(vectors).normal(gram.size(), vectors);
    const Indices rows = spread(gram.size(), 97);
    const Control control;
    const arma::mat product = impl(gram).multiply(v, precision, Run(control));
    return near(product.rows(arma::conv_to<arma::uvec>::from(rows)),
                gram.block(rows, sequence(gram.size())) * v, tolerance);
}

} // namespace

BOOST_AUTO_TEST_SUITE(lib_near_pairs)

BOOST_AUTO_TEST_CASE(products_lose_only_rounding_errors) {
    for (const Index features : {1, 2, 4}) {
        arma::mat x = Random(features).normal(many, features);
        x.row(11) = x.row(4000);
        x(17, 0) = 40;
        const Samples samples = Samples::rows(x);
        const std::vector<Kernel> kernels = {
            rbf({.gamma = 300}), standardize(3 * rbf({.gamma = 500})), laplacian({.gamma = 150}),
            parse_kernel("matern(nu=2.5, length_scale=0.01)"), formula("exp(-(30 * d)^1.5)")};
        for (const Kernel& kernel : kernels) {
            BOOST_TEST_CONTEXT(kernel.text() << " in " << features) {
                const Gram gram(kernel, samples);
                BOOST_TEST(leaves_pairs_out(gram));
                BOOST_TEST(multiplies_rightly(gram, features, Precision::f64, 1e-10));
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(so_do_those_of_subsets_of_centred_grams_and_in_float) {
    const Gram gram(rbf({.gamma = 60}), Samples::rows(Random(1).normal(15'000, 2)));
    const Gram subset = gram.subset(spread(15'000, many));
    BOOST_TEST(leaves_pairs_out(subset));
    BOOST_TEST(multiplies_rightly(subset, 1, Precision::f64, 1e-12));
    BOOST_TEST(multiplies_rightly(subset.centred(), 2, Precision::f64, 1e-12));
    BOOST_TEST(multiplies_rightly(gram, 9, Precision::f32, 1e-4));
    const arma::mat v = Random(2).normal(15'000, 1);
    BOOST_TEST(near(gram.multiply(v, {.threads = 3}), gram.multiply(v, {.threads = 3}), 0));
    BOOST_TEST(near(gram.multiply(v, {.memory = 3 << 20}), gram.multiply(v), 1e-13));
}

BOOST_AUTO_TEST_CASE(a_triangle_of_16_bit_entries_keeps_its_order) {
    const Gram gram(rbf({.gamma = 300}), Samples::rows(Random(6).normal(many, 2)));
    const arma::mat v = Random(7).normal(many, 1);
    const Control control;
    const Run run(control);
    BOOST_TEST(near(CoarseGram(gram, run).multiply(v, run), gram.multiply(v), 1e-3));
}

BOOST_AUTO_TEST_CASE(the_units_and_the_origin_change_nothing) {
    const arma::mat x = Random(3).normal(many, 3);
    const arma::mat v = Random(4).normal(many, 1);
    const Gram moved(rbf({.gamma = 200e-12}), Samples::rows(1e6 * x + 1e8));
    BOOST_TEST(leaves_pairs_out(moved));
    BOOST_TEST(
        near(moved.multiply(v), Gram(rbf({.gamma = 200}), Samples::rows(x)).multiply(v), 1e-10));
}

BOOST_AUTO_TEST_CASE(a_kernel_that_rises_again_or_has_a_tail_keeps_every_pair) {
    const Samples x = Samples::rows(Random(5).normal(many, 2));
    for (const char* expression :
         {"exp(-300 * d^2) + exp(-1e9 * (d - 3)^2)", "exp(-300 * sin(d)^2)",
          "exp(-300 * d^2) + 1e-12", "1 / (1 + 300 * d^2)"}) {
        BOOST_TEST(!leaves_pairs_out(Gram(formula(expression), x)), expression);
    }
}

BOOST_AUTO_TEST_CASE(the_reach_is_safe_and_close) {
    const Term bell = math::exp(-2.0 * Term::quantity(0));
    const double exact = 20 * std::log(10.0) / 2;
    const double reach = reach_of(bell, {}, 1e6, 1e-20);
    BOOST_TEST((reach >= exact && reach < 1.02 * exact));
    BOOST_TEST(std::isinf(reach_of(bell, {}, exact / 2, 1e-20)));
}

BOOST_AUTO_TEST_SUITE_END()

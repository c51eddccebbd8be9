// Users' formulas, and gradients in the samples, on a device.

#include "support/conformance.hpp"
#include "support/device.hpp"

using namespace mercer;
using namespace mercer::test;

BOOST_FIXTURE_TEST_SUITE(device_formulas, OnDevice)

BOOST_AUTO_TEST_CASE(random_formulas_agree_with_a_slow_evaluator) {
    for (int seed = 0; seed < 8; ++seed) {
        Random random(seed);
        const Twin twin = random_formula(random, 1 + seed % 3);
        BOOST_TEST(launches([&] { check_twin(twin, 25, seed == 0 ? 60 : 3, 0.7, true, control); }));
    }
}

BOOST_AUTO_TEST_CASE(gradients_go_through_sums_and_products_over_the_features) {
    const Kernel kernel =
        normalize(formula("exp(-sum(abs(x - z)^p)) + prod(2 + x*z) + xx*zz", {{"p", 1.5}}));
    check_gradient(length_scales(kernel), Samples::rows(Random(1).normal(40, 3)), control);
    BOOST_TEST(launches([&] { check_input_gradient(standardize(kernel), 3, control); }));
}

BOOST_AUTO_TEST_CASE(a_variance_has_the_gradient_that_it_has_on_the_host) {
    const Samples x = Samples::rows(Random(1).normal(80, 3));
    const GpModel model =
        GaussianProcess{.noise = 0.1, .fixed = {"all"}}.fit({rbf(), x}, arma::ones(80));
    const Samples at = Samples::rows(Random(2).normal(50, 3));
    BOOST_TEST(near(model.variance_gradient(at, control), model.variance_gradient(at), 1e-10));
}

BOOST_AUTO_TEST_SUITE_END()

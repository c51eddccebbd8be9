// Many features, the kinds of Gram, and numbers that test the arithmetic.

#include "support/conformance.hpp"
#include "support/device.hpp"

#include <mercer/detail/gram/gram_node.hpp>

using namespace mercer;
using namespace mercer::test;

BOOST_FIXTURE_TEST_SUITE(device_grams, OnDevice)

BOOST_AUTO_TEST_CASE(every_quantity_conforms_on_many_features) {
    // One sum has each overlap and distance, under length scales so that all are pulled back.
    constexpr Index features = 70;
    std::vector<Twin> parts = vector_twins(features);
    std::erase_if(parts, [](const Twin& twin) {
        const std::string text = twin.kernel.text();
        return std::ranges::none_of(
            std::array{"linear", "laplacian", "chi2", "histogram", "on(rbf", "normalize", "matern"},
            [&](const char* name) { return text.starts_with(name); });
    });
    Kernel sum = parts[0].kernel;
    for (const Twin& part : std::span(parts).subspan(1)) {
        sum = sum + part.kernel;
    }
    const arma::rowvec scales = arma::linspace<arma::rowvec>(2, 5, features);
    const auto formula = [&](const arma::rowvec& a, const arma::rowvec& b) {
        double total = 0;
        for (const Twin& part : parts) {
            total += part.formula(a / scales, b / scales);
        }
        return total;
    };
    check_twin({length_scales(sum, {scales.begin(), scales.end()}), formula}, 150, features, 0.2,
               false, control);
    check_twin(vector_twins(features)[2], 150, features, 1, true, control);
}

BOOST_AUTO_TEST_CASE(centred_cached_and_low_rank_grams_conform) {
    const Samples x = Samples::rows(Random(1).normal(90, 3));
    const Gram gram(rbf({.gamma = 0.4}), x);
    const arma::mat k = gram.matrix();
    const arma::mat h = arma::eye(90, 90) - 1.0 / 90;
    check_gram(gram.centred(control), h * k * h, x, {}, control);
    check_gram(gram.cached(control), k, x, {}, control);
    for (const Gram& low :
         {nystroem(gram, {.rank = 20}, control), random_fourier(gram, {.rank = 20}, control)}) {
        const arma::mat features = feature_map(low)(x);
        check_gram(low, features * features.t(), x, {}, control);
    }
}

BOOST_AUTO_TEST_CASE(distances_do_not_cancel_far_from_the_origin) {
    for (const Index features : {3, 70}) {
        arma::mat x = Random(features).normal(60, features) / std::sqrt(features);
        x.head_rows(25) += 1e4;
        x(59, 0) = 1e12;
        const arma::mat expected = by_pairs(x, x, [](const auto& a, const auto& b) {
            return std::exp(-arma::accu(arma::square(a - b)));
        });
        BOOST_TEST(
            near(Gram(rbf({.gamma = 1}), Samples::rows(x)).matrix(control), expected, 1e-10));
    }
}

BOOST_AUTO_TEST_CASE(float_products_take_vectors_of_any_size) {
    using namespace detail;
    const Gram gram(rbf(), Samples::rows(Random(2).normal(200, 3)));
    const arma::mat v = Random(3).normal(200, 1);
    for (const double scale : {1e-200, 1.0, 1e200}) {
        BOOST_TEST(near(impl(gram).multiply(scale * v, Precision::f32, Run(control)) / scale,
                        gram.multiply(v), 1e-5));
    }
}

BOOST_AUTO_TEST_CASE(sparse_coefficients_of_many_functions_are_applied) {
    const Samples x = Samples::rows(Random(4).normal(40, 3));
    const Gram gram(rbf(), x);
    const arma::mat v = Random(5).sparse(40, 33'000, 0.05); // more than one launch takes
    BOOST_TEST(near(gram.expand(v)(x, control), gram.matrix() * v, 1e-12));
}

BOOST_AUTO_TEST_CASE(samples_stream_through_a_small_device) {
    const Samples x = Samples::rows(Random(6).normal(3000, 70)); // 1.7 MB
    const Gram gram(rbf(), x);
    const Gram some = gram.subset(detail::spread(3000, 300));
    const arma::mat v = Random(7).normal(300, 1);
    const arma::mat w = Random(8).normal(300, 300);
    const arma::mat many = Random(9).sparse(300, 20, 0.1);
    device->limit_memory(1 << 20);
    BOOST_TEST(near(some.expand(v)(x, control), some.expand(v)(x), 1e-12));
    BOOST_TEST(near(some.multiply(v, control), some.multiply(v), 1e-12));
    BOOST_TEST(near(some.centred().matrix(control), some.centred().matrix(), 1e-12));
    BOOST_TEST(near(some.gradient(w, control), some.gradient(w), 1e-10));
    BOOST_TEST(near(some.expand(many)(x.subset(detail::sequence(100)), control),
                    some.expand(many)(x).eval().head_rows(100), 1e-12));
    device->tidy(true);
    BOOST_TEST(device->used() == 0);
}

BOOST_AUTO_TEST_CASE(an_overflow_is_reported) {
    const Gram gram(exp(linear()), points({1, 2, 40}));
    BOOST_TEST(throws([&] { gram.matrix(control); }, "not finite"));
    BOOST_TEST(throws([&] { gram.multiply(arma::ones(3), control); }, "not finite"));
}

// cuBLAS documents this, but CLBlast does not.
BOOST_AUTO_TEST_CASE(a_product_that_does_not_add_ignores_what_its_result_held) {
    const auto on_device = [&](const arma::mat& values) {
        const auto bytes = static_cast<Index>(sizeof(double) * values.n_elem);
        const detail::DeviceView view{device->allocate(bytes), 0,
                                      static_cast<Index>(values.n_rows)};
        device->upload(view.memory, 0, values.memptr(), bytes);
        return view;
    };
    for (const Index size :
         {5, 1100}) { // CLBlast has one method for small sizes, and one for large
        const arma::mat a = Random(1).normal(size, size);
        arma::mat c(size, size, arma::fill::value(NAN));
        const detail::DeviceView result = on_device(c);
        device->multiply({size, size, size, on_device(a), on_device(a), result});
        device->download(result.memory, c.memptr(), 8 * size * size);
        BOOST_TEST(near(c, arma::mat(a * a), 1e-10));
    }
}

BOOST_AUTO_TEST_SUITE_END()

#include "support/support.hpp"

#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/indices.hpp>

namespace mercer::test {

BOOST_AUTO_TEST_SUITE(algorithms_gp_updates)

BOOST_AUTO_TEST_CASE(many_updates_equal_one_refit) {
    Random random(1);
    const Samples x = Samples::rows(random.normal(700, 2));
    const Samples at = Samples::rows(random.normal(20, 2));
    const arma::mat y = random.normal(700, 2) + 3;
    std::vector<double> weights = detail::to_vector(arma::exp(random.normal(700, 1)));
    for (const bool intercept : {false, true}) {
        const GaussianProcess options{.noise = 0.01, .fixed = {"all"}, .intercept = intercept};
        const Kernel kernel = matern({.nu = 2.5});
        const GpModel first = options.fit(Gram(kernel, x.subset(detail::sequence(200))),
                                          y.head_rows(200), std::span(weights).first(200));
        const arma::mat before = first.predict(at);
        GpModel own = first;
        for (Index i = 200; i < 700; ++i) {
            own = own.updated(x.subset({i}), y.row(i), std::span(weights).subspan(i, 1));
            own = i == 400 ? GpModel(reloaded(own)) : own;
        }
        const GpModel refit = options.fit(Gram(kernel, x), y, weights);
        BOOST_TEST(near(own.predict(at), refit.predict(at), 1e-8));
        BOOST_TEST(near(own.covariance(at), refit.covariance(at), 1e-8));
        BOOST_TEST(near(own.log_marginal_likelihood(), refit.log_marginal_likelihood(), 1e-8));
        BOOST_TEST(near(own.leave_one_out_residuals(), refit.leave_one_out_residuals(), 1e-8));
        BOOST_TEST(near(first.predict(at), before, 0));
    }
}

BOOST_AUTO_TEST_CASE(a_learned_model_keeps_its_kernel_and_each_target_its_scale) {
    Random random(2);
    const arma::mat x = random.normal(150, 1);
    const arma::mat y = arma::join_rows(1e3 * (arma::sin(x) + 0.1 * random.normal(150, 1)),
                                        1e-2 * (arma::cos(x) + 0.1 * random.normal(150, 1)));
    for (const std::optional<Index> neighbours : {std::optional<Index>(), {10}}) {
        const GpModel first = GaussianProcess{.neighbours = neighbours}.fit(
            Gram(matern(), Samples::rows(arma::mat(x.head_rows(100)))), y.head_rows(100));
        const GpModel own =
            first.updated(Samples::rows(arma::mat(x.tail_rows(50))), y.tail_rows(50));
        const GpModel refit =
            GaussianProcess{.noise = first.noise(), .fixed = {"all"}, .neighbours = neighbours}.fit(
                Gram(first.kernel(), Samples::rows(x)), y);
        BOOST_TEST(own.target_scales() == first.target_scales());
        BOOST_TEST(
            near(own.predict(points({0, 1})).col(1), refit.predict(points({0, 1})).col(1), 1e-10));
        BOOST_TEST(near(own.variance(points({0, 1})), refit.variance(points({0, 1})), 1e-8));
    }
}

BOOST_AUTO_TEST_CASE(a_repeated_sample_with_no_noise_and_other_kinds_of_samples) {
    const GaussianProcess options{.noise = 0, .fixed = {"all"}};
    const GpModel own = options.fit(Gram(rbf({.gamma = 1}), points({0, 1})), {1, 2})
                            .updated(points({1}), {2})
                            .updated(points({3}), {5});
    BOOST_TEST(near(own.predict(points({0, 1, 3})), arma::vec{1, 2, 5}, 1e-6));
    const GpModel texts = options.fit(Gram(spectrum(), Samples::strings({"abcd", "bcde"})), {1, 2})
                              .updated(Samples::strings({"wxyz"}), {7});
    BOOST_TEST(near(texts.predict(Samples::strings({"wxyz"}))[0], 7, 1e-8));
}

BOOST_AUTO_TEST_CASE(what_cannot_be_updated_says_why) {
    const Gram gram(rbf(), points({0, 1, 2, 3}));
    const auto update = [](const GpModel& model) { model.updated(points({4}), {1}); };
    BOOST_TEST(
        throws([&] { update(GaussianProcess{}.fit(nystroem(gram, {.rank = 2}), {1, 2, 3, 5})); },
               "low rank"));
    BOOST_TEST(throws([&] { update(GaussianProcess{}.fit(gram, Labels{0, 0, 1, 1})); }, "classes"));
    BOOST_TEST(throws(
        [&] { GaussianProcess{}.fit(gram, {1, 2, 3, 5}).updated(points({4}), arma::ones(1, 2)); },
        "2 targets"));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace mercer::test

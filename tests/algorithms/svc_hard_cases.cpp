// Small inputs that break other libraries.

#include "support/support.hpp"

using namespace mercer;
using namespace mercer::test;

namespace {

const Labels halves = {0, 0, 1, 1};
const Kernel unit_rbf = rbf({.gamma = 1});

SvcModel fit(const Svc& svc, const Kernel& kernel, const std::vector<double>& x, const Labels& y) {
    return svc.fit(Gram(kernel, points(x)), y);
}

arma::mat decisions(const Svc& svc, const Kernel& kernel, const std::vector<double>& x,
                    const Labels& y) {
    const SvcModel model = fit(svc, kernel, x, y);
    BOOST_TEST(model.summary().converged);
    return model.decision_values(points(x));
}

} // namespace

BOOST_AUTO_TEST_SUITE(algorithms_svc_hard_cases)

BOOST_AUTO_TEST_CASE(offsets_do_not_matter) {
    for (const double t : {0.0, 1e9}) {
        const std::vector x = {t, t + 1, t + 2, t + 3};
        BOOST_TEST(near(decisions({.tolerance = 1e-6}, unit_rbf, x, halves),
                        arma::vec{-1, -0.85952, 0.85952, 1}, 1e-5));
        BOOST_TEST(near(fit({}, unit_rbf, x, halves).summary().objective, -1.790999, 1e-6));
    }
    BOOST_TEST(near(decisions({.c = 10}, linear(), {1e5, 1e5 + 1, 1e5 + 2, 1e5 + 3}, halves),
                    arma::vec{-3, -1, 1, 3}, 1e-5));
}

BOOST_AUTO_TEST_CASE(an_offset_that_float_cannot_hold_in_a_large_problem) {
    const Blobs data(1, 600, 2, 2);
    const Samples near_zero = Samples::rows(data.x);
    const Samples far = Samples::rows(arma::mat(data.x + 3e3));
    const Svc svc{.tolerance = 1e-5};
    BOOST_TEST(near(svc.fit(Gram(linear(), far), data.y).decision_values(far),
                    svc.fit(Gram(linear(), near_zero), data.y).decision_values(near_zero), 1e-3));
}

BOOST_AUTO_TEST_CASE(an_offset_that_a_dot_product_in_double_cannot_hold) {
    BOOST_TEST(near(decisions({.c = 10}, linear(), {1e9, 1e9 + 1, 1e9 + 2, 1e9 + 3}, halves),
                    arma::vec{-3, -1, 1, 3}, 1e-3));
}

BOOST_AUTO_TEST_CASE(a_huge_c) {
    BOOST_TEST(near(decisions({.c = 1e10}, linear(), {0, 1, 2, 3}, {0, 1, 0, 1}),
                    arma::vec{-1, -1. / 3, 1. / 3, 1}, 1e-3));
}

BOOST_AUTO_TEST_CASE(overflow) {
    const std::vector<double> x = {10, 20, 30, 40};
    const SvcModel model = fit({}, polynomial({.degree = 40, .coef0 = 0}), x, halves);
    BOOST_TEST(model.predict(points(x)) == halves.values());
    BOOST_TEST(throws([&] { model.predict(points({1e30})); }, "polynomial(degree=40"));
    BOOST_TEST(throws([&] { fit({}, polynomial({.degree = 200, .coef0 = 0}), x, halves); },
                      "polynomial(degree=200"));
}

BOOST_AUTO_TEST_CASE(an_unreachable_tolerance_stalls) {
    const std::vector<double> x = {0, 1, 2, 3, 4, 5};
    const SvcModel model = fit({.tolerance = 1e-20}, unit_rbf, x, {0, 1, 0, 0, 1, 1});
    BOOST_TEST(to_string(model.summary().stop_reason) == "stalled");
    BOOST_TEST(near(model.decision_values(points(x)), arma::vec{-0.8005, 0.1412, -1, -1, 0.7858, 1},
                    1e-4));

    const Blobs data(1, 1500, 3, 2);
    const Summary large =
        Svc{.tolerance = 1e-20}.fit(Gram(unit_rbf, Samples::rows(data.x)), data.y).summary();
    BOOST_TEST((large.stop_reason == StopReason::stalled && large.gap < 1e-10));
}

BOOST_AUTO_TEST_CASE(each_point_has_both_labels) {
    const Labels y = {0, 1, 0, 1};
    BOOST_TEST(near(decisions({}, unit_rbf, {0, 0, 1, 1}, y), arma::zeros(4), 1e-12));
    BOOST_TEST(near(fit({}, unit_rbf, {0, 0, 1, 1}, y).summary().objective, -4, 1e-12));
}

BOOST_AUTO_TEST_CASE(a_near_identity_is_warned_of) {
    BOOST_TEST(warns(fit({}, unit_rbf, {0, 100, 200, 300}, halves), "nearly the identity"));
    BOOST_TEST(fit({}, unit_rbf, {0, 1, 2, 3}, halves).summary().warnings.empty());
}

BOOST_AUTO_TEST_CASE(an_indefinite_kernel_is_warned_of) {
    BOOST_TEST(
        warns(fit({}, sigmoid({.gamma = 1, .coef0 = -1}), {0, 1, 2, 3}, halves), "indefinite"));
}

BOOST_AUTO_TEST_CASE(rows_of_no_weight) {
    const Samples x = points({0, 1, 2, 3, 4, 5});
    const std::vector<double> weights = {0, 0, 1, 1, 1, 1};
    const Gram gram(linear(), x);
    BOOST_TEST(Svc{.c = 10}.fit(gram, {0, 0, 0, 1, 1, 1}, weights).support() ==
               (std::vector<Index>{2, 3}));
    const SvcModel model = Svc{.c = 10}.fit(gram, {0, 0, 1, 1, 2, 2}, weights);
    BOOST_TEST(model.predict(x) == (std::vector<Label>{1, 1, 1, 1, 2, 2}));
    BOOST_TEST(warns(model, "class 0 has no weight"));
}

BOOST_AUTO_TEST_CASE(bad_input_is_named) {
    const Gram gram(linear(), points({0, 1, 2, 3}));
    BOOST_TEST(throws([&] { Svc().fit(gram, halves, std::vector{1., 1., -1., 1.}); }, "row 2"));
    BOOST_TEST(
        throws([&] { Svc().fit(gram, halves, std::vector<double>{1, NAN, 1, 1}); }, "row 1"));
    BOOST_TEST(throws([&] { Svc().fit(gram, halves, std::vector{1., 1.}); }, "2 weights for 4"));
    BOOST_TEST(throws([&] { Svc().fit(gram, {7, 7, 7, 7}); }, "only class is 7"));
    BOOST_TEST(throws([&] { Svc().fit(gram, {0, 1}); }, "2 labels for 4"));
    BOOST_TEST(throws([&] { Svc{.class_weights = {{5, 1}}}.fit(gram, halves); }, "class 5"));
    BOOST_TEST(throws([] { Labels::from_numbers(std::vector<double>{0, NAN}); }, "row 1"));
    BOOST_TEST(throws<OptionError>([&] { Svc{.c = NAN}.fit(gram, halves); }, "c is nan"));
    BOOST_TEST(
        throws<OptionError>([&] { Svc{.tolerance = 0}.fit(gram, halves); }, "tolerance is 0"));
}

BOOST_AUTO_TEST_CASE(a_class_for_each_row_suggests_regression) {
    std::vector<double> x(1001);
    std::iota(x.begin(), x.end(), 0.5);
    BOOST_TEST(throws([&] { fit({}, unit_rbf, x, Labels::from_numbers(x)); }, "use regression"));
}

BOOST_AUTO_TEST_CASE(the_smallest_label_wins_a_tie_in_any_row_order) {
    // Two points a class, in a pinwheel: at its centre each class wins one pair.
    arma::mat x(6, 2);
    const std::vector<Label> y = {30, 30, 10, 10, 20, 20};
    for (int i = 0; i < 6; ++i) {
        const double angle = arma::datum::pi * (i - i % 2) / 3 + (i % 2) * 0.9;
        x.row(i) = (1 + 2 * (i % 2)) * arma::rowvec{std::cos(angle), std::sin(angle)};
    }
    std::vector<Index> order = {0, 1, 2, 3, 4, 5};
    for (int turn = 0; turn < 6; ++turn) {
        std::rotate(order.begin(), order.begin() + 1, order.end());
        std::vector<Label> labels;
        std::ranges::transform(order, std::back_inserter(labels), [&](Index i) { return y[i]; });
        const SvcModel model =
            Svc{.c = 100}.fit(Gram(linear(), Samples::rows(x).subset(order)), labels);
        const Samples centre = Samples::dense({0, 0}, 2);
        const arma::mat f = model.decision_values(centre);
        BOOST_TEST_REQUIRE((f[0] * f[1] < -1e-4 && f[0] * f[2] > 1e-4));
        BOOST_TEST(model.predict(centre)[0] == 10);
    }
}

BOOST_AUTO_TEST_CASE(labels_stay_distinct) {
    const std::vector<double> x = {0, 1, 2, 3};
    const SvcModel fractions =
        fit({}, unit_rbf, x, Labels::from_numbers(std::vector{0.7, 0.7, 0.2, 0.2}));
    BOOST_TEST(reloaded(fractions).label_name(fractions.predict(points({0}))[0]) == "0.7");
    const SvcModel large =
        fit({}, unit_rbf, x, Labels::from_numbers(std::vector{3e9, 3e9, 4e9, 4e9}));
    BOOST_TEST(large.predict(points({0, 3})) == (std::vector<Label>{3'000'000'000, 4'000'000'000}));
    const SvcModel named =
        fit({}, unit_rbf, x, std::vector<std::string>{"owl", "owl", "cat", "cat"});
    BOOST_TEST(named.label_name(named.predict(points({3}))[0]) == "cat");
    BOOST_TEST(fit({}, unit_rbf, x, arma::uvec{4, 4, 9, 9}).classes() ==
               (std::vector<Label>{4, 9}));
}

BOOST_AUTO_TEST_SUITE_END()

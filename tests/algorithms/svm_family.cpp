#include "support/support.hpp"

using namespace mercer;
using namespace mercer::test;

BOOST_AUTO_TEST_SUITE(algorithms_svm_family)

const Kernel narrow = rbf({.gamma = 1});

BOOST_AUTO_TEST_CASE(nu_can_be_infeasible_or_leave_no_margin) {
    BOOST_TEST(throws([] { NuSvc{}.fit(Gram(narrow, points({0, 0, 1, 1})), {0, 1, 0, 1}); },
                      "margin between classes 0 and 1 is zero"));
    BOOST_TEST(
        throws([] { NuSvc{.nu = 0.9}.fit(Gram(narrow, points({0, 1, 2, 3})), {0, 0, 0, 1}); },
               "classes 0 and 1 allow at most 0.5"));
    BOOST_TEST(
        NuSvc{.nu = 1}.fit(Gram(narrow, points({0, 1, 2, 3})), {0, 0, 1, 1}).summary().converged);
    BOOST_TEST(throws<OptionError>([] { OneClassSvm{.nu = 0}.fit(Gram(narrow, points({0}))); },
                                   "nu is 0"));
}

BOOST_AUTO_TEST_CASE(a_vanishing_margin_ends_soon_and_is_named) {
    const Blobs data(1, 700, 2, 2, 0.2);
    const SvcModel model = NuSvc{.nu = 0.7}.fit(Gram(rbf(), Samples::rows(data.x)), data.y);
    BOOST_TEST((!model.summary().converged && model.summary().iterations < 1'000'000));
    BOOST_TEST(warns(model, "classes 0 and 1 is all but zero"));
}

BOOST_AUTO_TEST_CASE(one_class_with_a_tiny_nu) {
    const Samples x = points({0, 1, 2, 3, 4, 5});
    const OneClassModel model = OneClassSvm{.nu = 1e-5}.fit(Gram(rbf({.gamma = 0.1}), x));
    BOOST_TEST(near(model.decision_values(x) / 6e-5, arma::vec{0, 0.0138, 0, 0, 0.0138, 0}, 2e-3));
    BOOST_TEST(
        (model.predict(x) == std::vector<Label>(6, 1) && model.predict(points({9}))[0] == -1));
}

BOOST_AUTO_TEST_CASE(nu_bounds_the_outliers_and_the_support_vectors) {
    for (std::uint64_t seed = 0; seed < 10; ++seed) {
        const double nu = Random(seed).uniform(0.05, 0.95);
        const Samples x = Samples::rows(Blobs(seed, 500, 3, 2).x);
        const OneClassModel model = OneClassSvm{.nu = nu}.fit(Gram(rbf(), x));
        BOOST_TEST((std::ranges::count(model.predict(x), -1) <= nu * 500 &&
                    model.support_count() >= nu * 500));
    }
}

BOOST_AUTO_TEST_CASE(regression_meets_its_optimality_conditions) {
    for (std::uint64_t seed = 0; seed < 8; ++seed) {
        Random random(seed);
        const arma::mat x = random.normal(900, 3);
        const arma::vec y = arma::sin(x.col(0)) + 0.3 * random.normal(900, 1) + 1e3;
        arma::vec w = arma::abs(random.normal(900, 1));
        w[5] = 0;
        const Gram gram(seed < 6 ? rbf() : sigmoid({.gamma = 0.1}), Samples::rows(x));
        const SvrModel model =
            seed % 2 == 0 ? Svr{.c = 5}.fit(gram, y, w) : NuSvr{.c = 5}.fit(gram, y, w);
        arma::vec beta(900, arma::fill::zeros);
        beta(arma::conv_to<arma::uvec>::from(model.support())) =
            arma::vec(arma::mat(model.dual_coefficients()));
        const arma::vec errors = y - model.predict(Samples::rows(x));
        BOOST_TEST((model.summary().converged && std::abs(arma::accu(beta)) < 1e-8 &&
                    arma::all(arma::abs(beta) <= 5 * w)));
        BOOST_TEST(arma::abs(errors(arma::find(arma::abs(beta) < 5 * w))).max() <
                   model.epsilon() + 1e-3);
        BOOST_TEST(arma::vec(errors % arma::sign(beta))(arma::find(beta)).min() >
                   model.epsilon() - 1e-3);
    }
}

BOOST_AUTO_TEST_CASE(probability_never_falls_as_the_value_rises) {
    const Samples x = points({0, 1, 2, 10, 11, 12});
    for (const double gamma : {100.0, 0.05}) {
        const SvcModel model =
            Svc{.probability = true}.fit(Gram(rbf({.gamma = gamma}), x), {0, 0, 0, 1, 1, 1});
        const Samples line = Samples::rows(arma::mat(arma::linspace(0, 12, 97)));
        BOOST_TEST(arma::vec(model.probabilities(line).col(1))(
                       arma::sort_index(model.decision_values(line)))
                       .eval()
                       .is_sorted());
    }
    BOOST_TEST(throws([&] { Svc{}.fit(Gram(narrow, x), {0, 0, 0, 1, 1, 1}).probabilities(x); },
                      "no probabilities"));
}

BOOST_AUTO_TEST_CASE(probabilities_are_calibrated) {
    const Blobs data(1, 4000, 2, 3, 0.8);
    const Samples test = Samples::rows(arma::mat(data.x.tail_rows(3000)));
    const SvcModel model =
        Svc{.probability = true}.fit(Gram(rbf(), Samples::rows(arma::mat(data.x.head_rows(1000)))),
                                     std::span(data.y).first(1000));
    const arma::mat p = model.probabilities(test);
    const arma::uvec truth = arma::conv_to<arma::uvec>::from(data.y).eval().tail_rows(3000);
    BOOST_TEST(near(arma::sum(p, 1), arma::ones(3000), 1e-12));
    BOOST_TEST(near(arma::mean(arma::max(p, 1)),
                    static_cast<double>(arma::accu(arma::index_max(p, 1) == truth)) / 3000, 0.04));
}

BOOST_AUTO_TEST_CASE(a_warm_start_changes_only_the_time) {
    const Blobs data(1, 600, 3, 3, 0.7);
    const Samples x = Samples::rows(data.x);
    const Gram gram(rbf(), x);
    const std::vector<double> y(data.y.begin(), data.y.end());
    const std::vector<std::function<Model(double, std::optional<Model>)>> fits = {
        [&](double c, auto warm) {
            return Svc{.c = c, .tolerance = 1e-6, .warm_start = warm}.fit(gram, data.y);
        },
        [&](double c, auto warm) {
            return NuSvc{.nu = 0.6 + c / 20, .tolerance = 1e-6, .warm_start = warm}.fit(gram,
                                                                                        data.y);
        },
        [&](double c, auto warm) {
            return Svr{.c = c, .tolerance = 1e-6, .warm_start = warm}.fit(gram, y);
        },
        [&](double c, auto warm) {
            return NuSvr{.c = c, .tolerance = 1e-6, .warm_start = warm}.fit(gram, y);
        },
        [&](double c, auto warm) {
            return OneClassSvm{.nu = c / 9, .tolerance = 1e-6, .warm_start = warm}.fit(gram);
        }};
    for (const auto& fit : fits) {
        const Model cold = fit(2, {});
        for (const double from : {0.5, 2.0, 4.0}) {
            const Model warm = fit(2, fit(from, {}));
            BOOST_TEST(near(warm.expansion()(x), cold.expansion()(x), 1e-3));
            BOOST_TEST((from != 2 || 4 * warm.summary().iterations < cold.summary().iterations),
                       cold.algorithm());
        }
    }
    BOOST_TEST(throws([&] { fits[0](1, fits[2](1, {})); }, "warm start"));
}

BOOST_AUTO_TEST_CASE(class_weights_leave_probabilities_calibrated) {
    arma::mat x = Random(1).normal(1500, 2);
    x.head_rows(75) += 1.2;
    std::vector<Label> y(1500);
    std::fill_n(y.begin(), 75, 1);
    const Samples samples = Samples::rows(x);
    for (const Svc& svc : {Svc{.balanced = true, .probability = true},
                           Svc{.class_weights = {{1, 10}}, .probability = true}}) {
        const SvcModel model = svc.fit(Gram(rbf(), samples), y);
        BOOST_TEST(near(arma::mean(model.probabilities(samples).col(1)), 0.05, 0.01));
        BOOST_TEST(std::ranges::count(model.predict(samples), 1) > 100);
    }
}

BOOST_AUTO_TEST_CASE(the_tolerance_follows_small_targets_and_kernels) {
    const Samples x = points({0, 1, 2, 3, 4, 5});
    const Gram gram(rbf({.gamma = 0.5}), x);
    const std::vector<double> squares = {0, 1, 4, 9, 16, 25};
    const arma::mat by_nu = NuSvr{.c = 100, .tolerance = 1e-6}.fit(gram, squares).predict(x);
    for (const double unit : {1e-6, 1e-30}) {
        const auto y = arma::conv_to<std::vector<double>>::from(unit * arma::vec(squares));
        const SvrModel model = Svr{.c = 100 * unit, .epsilon = 0.1 * unit}.fit(gram, y);
        BOOST_TEST(near(model.predict(x) / unit, arma::vec{0.1, 0.9, 4.1, 8.9, 16.1, 24.9}, 4e-4));
        BOOST_TEST((model.summary().converged && model.summary().warnings.empty()));
        BOOST_TEST(near(NuSvr{.c = 100 * unit}.fit(gram, y).predict(x) / unit, by_nu, 1e-3));
        BOOST_TEST(warns(Svr().fit(gram, y), "no support vectors"));
    }
    const arma::mat region = OneClassSvm().fit(gram).decision_values(x);
    BOOST_TEST(near(1e8 * OneClassSvm().fit(Gram(1e-8 * gram.kernel(), x)).decision_values(x),
                    region, 3e-3));
}

/// The classes' reduced convex hulls are [0, 1] and [0.5, 2] at ν ⅓, and part only above ν ⅔.
BOOST_AUTO_TEST_CASE(a_linear_nu_svc_has_a_margin_where_the_reduced_hulls_part) {
    const Labels y = {0, 0, 0, 1, 1, 1};
    for (const auto& [unit, origin] : {std::pair{1.0, 0.0}, {1e-9, 0.0}, {1.0, 1e5}}) {
        const Samples x = Samples::rows(arma::mat(origin + unit * arma::vec{0, 0.5, 1, 0.5, 1, 2}));
        BOOST_TEST(throws([&] { NuSvc{.nu = 0.6}.fit(Gram(linear(), x), y); }, "is zero"));
        const arma::mat values = NuSvc{.nu = 0.75}.fit(Gram(linear(), x), y).decision_values(x);
        BOOST_TEST(near(values, arma::vec{-1, -0.5, 0, -0.5, 0, 1}, 1e-2));
    }
    // With both classes on the same points, w is 0 at every ν; rounding must not pass for a margin.
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
        const arma::mat half = Random(seed).normal(30, 3);
        const Samples x = Samples::rows(arma::mat(arma::join_cols(half, arma::flipud(half))));
        std::vector<Label> sides(60);
        std::fill_n(sides.begin(), 30, 1);
        BOOST_TEST(throws([&] { NuSvc{.nu = 0.7}.fit(Gram(linear(), x), sides); }, "is zero"));
    }
}

BOOST_AUTO_TEST_CASE(nu_at_its_largest_leaves_one_class_unable_to_move) {
    Blobs data(11, 2000, 4, 4, 1);
    std::ranges::generate(data.y, [row = 0]() mutable { return row++ % 4 == 0 ? 0 : 1; });
    const Gram gram(rbf(), Samples::rows(data.x));
    const SvcModel model = NuSvc{.nu = 0.5}.fit(gram, data.y);
    BOOST_TEST((model.summary().converged && model.support_counts()[0] == 500));
}

BOOST_AUTO_TEST_SUITE_END()

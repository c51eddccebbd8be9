// C-SVC against LIBSVM and against its own optimality conditions.

#include "support/support.hpp"

#include <mercer/detail/run/machine.hpp>

#include <svm.h>

#include <thread>

using namespace mercer;
using namespace mercer::test;

namespace {

/// LIBSVM's decision values on the training rows, in Mercer's order and signs.
arma::mat libsvm_decisions(const Blobs& data, svm_parameter parameter, Index classes) {
    std::vector<std::vector<svm_node>> nodes(data.x.n_rows);
    std::vector<svm_node*> rows;
    for (arma::uword i = 0; i < data.x.n_rows; ++i) {
        for (arma::uword j = 0; j < data.x.n_cols; ++j) {
            nodes[i].push_back({static_cast<int>(j) + 1, data.x(i, j)});
        }
        nodes[i].push_back({-1, 0});
        rows.push_back(nodes[i].data());
    }
    std::vector<double> labels(data.y.begin(), data.y.end()); // they first appear in order
    const svm_problem problem{static_cast<int>(rows.size()), labels.data(), rows.data()};
    parameter.cache_size = 100;
    parameter.eps = parameter.kernel_type == RBF ? 1e-7 : 1e-5; // the others would not get there
    parameter.shrinking = 1;
    svm_set_print_string_function([](const char*) {});
    svm_model* model = svm_train(&problem, &parameter);
    arma::mat values(classes * (classes - 1) / 2, rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
        svm_predict_values(model, rows[i], values.colptr(i));
    }
    svm_free_and_destroy_model(&model);
    return -values.t();
}

/// Recomputes a two-class model's gap and objective from its α and a plain product.
void check_optimal(const SvcModel& model, const Gram& gram, const std::vector<Label>& labels,
                   const arma::vec& bounds, double tolerance) {
    const arma::vec y = 2 * arma::conv_to<arma::vec>::from(labels) - 1;
    arma::vec beta(gram.size(), arma::fill::zeros);
    beta(arma::conv_to<arma::uvec>::from(model.support())) = arma::vec(model.dual_coefficients());
    const arma::vec alpha = y % beta;
    BOOST_TEST((alpha.min() >= 0 && arma::all(alpha <= bounds)));
    BOOST_TEST(std::abs(arma::accu(beta)) < 1e-10 * arma::accu(alpha));

    const arma::vec f = gram.multiply(beta);
    const arma::vec scores = y - f;
    const double gap = scores(arma::find((y > 0 && alpha < bounds) || (y < 0 && alpha > 0))).max() -
                       scores(arma::find((y > 0 && alpha > 0) || (y < 0 && alpha < bounds))).min();
    BOOST_TEST(model.summary().converged);
    BOOST_TEST(gap <= model.summary().gap + 1e-9);
    BOOST_TEST(model.summary().gap < tolerance);
    BOOST_TEST(near(model.summary().objective, arma::dot(beta, f) / 2 - arma::accu(alpha), 1e-5));
    const arma::uvec free = arma::find(alpha > 0 && alpha < bounds);
    BOOST_TEST(model.margin_rows() == std::vector<Index>(free.begin(), free.end()));
}

} // namespace

BOOST_AUTO_TEST_SUITE(algorithms_svc)

BOOST_AUTO_TEST_CASE(agrees_with_libsvm_on_random_problems) {
    for (int seed = 0; seed < 30; ++seed) {
        Random random(seed);
        const Index classes = random.whole(2, 4);
        const Blobs data(seed, random.whole(40, 700), random.whole(1, 12), classes);
        int weighted_class = 1;
        double weight = random.uniform(0.5, 3);
        svm_parameter parameter{};
        parameter.kernel_type = seed % 3;
        parameter.degree = 2;
        parameter.coef0 = 1;
        parameter.gamma = random.uniform(0.05, 0.4);
        parameter.C = std::pow(10, random.uniform(-1, 0.7));
        parameter.nr_weight = 1;
        parameter.weight_label = &weighted_class;
        parameter.weight = &weight;
        const Kernel kernel =
            std::array{linear(), polynomial({.degree = 2, .gamma = parameter.gamma}),
                       rbf({.gamma = parameter.gamma})}[parameter.kernel_type];
        const Samples x = seed % 2 == 0 ? Samples::rows(data.x) : sparse_rows(data.x);
        const Svc svc{.c = parameter.C,
                      .tolerance = seed % 4 < 2 ? 1e-5 : 1e-8,
                      .class_weights = {{1, weight}}};
        BOOST_TEST_INFO("seed " << seed);
        // LIBSVM holds the kernel in float.
        BOOST_TEST(near(svc.fit(Gram(kernel, x), data.y).decision_values(x),
                        libsvm_decisions(data, parameter, classes), 5e-4));
    }
}

BOOST_AUTO_TEST_CASE(meets_the_optimality_conditions_in_double) {
    for (int seed = 0; seed < 24; ++seed) {
        Random random(seed);
        const Index features = std::array{2, 10, 90}[seed % 3];
        const Index size = random.whole(300, 3000);
        Blobs data(seed, size, features, 2, random.uniform(1, 4));
        if (seed % 6 == 5) {
            data.x.clean(1.5);
        }
        const double gamma = std::pow(10, random.uniform(-2, 0.5)) / static_cast<double>(features);
        const Kernel kernel = std::array{rbf({.gamma = gamma}), rbf({.gamma = gamma}), linear(),
                                         sigmoid({.gamma = gamma, .coef0 = -1})}[seed % 4];
        const Gram gram(kernel, Samples::rows(data.x));
        arma::vec weights = arma::clamp(random.normal(gram.size(), 1) + 1.5, 0, 3);
        const Svc svc{.c = std::pow(10, random.uniform(-1, seed % 4 == 2 ? 1 : 4))};
        const Index memory = Index{1} << random.whole(18, 26);
        BOOST_TEST_CONTEXT("seed " << seed) {
            check_optimal(svc.fit(gram, data.y, weights, {.memory = memory}), gram, data.y,
                          svc.c * weights, 1e-3);
        }
    }
}

BOOST_AUTO_TEST_CASE(is_optimal_on_every_instruction_set) {
    const Blobs data(5, 1500, 7, 2);
    const Gram gram(rbf(), Samples::rows(data.x));
    for_each_target(
        [&] { check_optimal(Svc().fit(gram, data.y), gram, data.y, arma::ones(1500), 1e-3); });
}

Result has_ten_gigabytes(boost::unit_test::test_unit_id /*test*/) {
    return detail::default_memory() > Index{10} << 30;
}

BOOST_AUTO_TEST_CASE(sizes_past_32_bits, *boost::unit_test::precondition(has_ten_gigabytes)) {
    // With labels that tell nothing, nearly every sample is a support vector, and its row is
    // cached, since L1 distances in so many features are costly.
    constexpr Index size = 48'000;
    const Blobs data(1, size, 64, 2, 0);
    const Gram gram(laplacian(), Samples::rows(data.x));
    const SvcModel model = Svc{.c = 0.01}.fit(gram, data.y, {.memory = Index{12} << 30});
    BOOST_TEST((contains(model.summary().method, "rows cached") &&
                model.support_count() * size > Index{1} << 31));
    check_optimal(model, gram, data.y, 0.01 * arma::ones(size), 1e-3);
}

BOOST_AUTO_TEST_CASE(a_linear_model_has_a_weight_vector) {
    const Blobs data(2, 200, 4, 3);
    const Samples x = Samples::rows(data.x);
    const SvcModel model = Svc().fit(Gram(linear(), x), data.y);
    arma::mat expected = data.x * model.weight_vectors();
    expected.each_row() += arma::rowvec(model.intercepts());
    BOOST_TEST(near(model.decision_values(x), expected, 1e-12));
    BOOST_TEST(near(model.support_vectors().to_matrix(), x.subset(model.support()).to_matrix(), 0));
    BOOST_TEST(near(arma::mat(model.alpha()), arma::abs(arma::mat(model.dual_coefficients())), 0));
    BOOST_TEST(
        throws([&] { Svc().fit(Gram(rbf(), x), data.y).weight_vectors(); }, "only linear()"));
}

BOOST_AUTO_TEST_CASE(a_weight_of_two_is_a_repeated_row) {
    const Blobs data(3, 60, 3, 2);
    const Kernel kernel = rbf({.gamma = 0.3});
    const Samples x = Samples::rows(data.x);
    std::vector<double> weights(60, 1);
    std::fill_n(weights.begin(), 20, 2);
    std::vector<Label> y = data.y;
    y.insert(y.end(), data.y.begin(), data.y.begin() + 20);
    const Gram repeated(kernel,
                        Samples::rows(arma::mat(arma::join_cols(data.x, data.x.head_rows(20)))));
    for (const bool balanced : {false, true}) {
        const Svc svc{.tolerance = 1e-9, .balanced = balanced};
        BOOST_TEST(near(svc.fit(Gram(kernel, x), data.y, weights).decision_values(x),
                        svc.fit(repeated, y).decision_values(x), 1e-7));
    }
}

BOOST_AUTO_TEST_CASE(balanced_classes_have_equal_totals) {
    const Gram gram(linear(), points({0, 0, 0, 0}));
    const SvcModel model = Svc{.balanced = true}.fit(gram, {0, 0, 0, 1});
    BOOST_TEST(near(arma::mat(model.alpha()), arma::vec{2. / 3, 2. / 3, 2. / 3, 2}, 1e-12));
}

BOOST_AUTO_TEST_CASE(fits_and_predictions_repeat_bit_for_bit) {
    const Blobs data(4, 4000, 6, 3);
    const Samples x = Samples::rows(data.x);
    const Gram gram(rbf(), x);
    const arma::mat first = Svc().fit(gram, data.y).decision_values(x);
    const SvcModel shared = Svc().fit(gram, data.y);
    std::array<arma::mat, 4> results;
    {
        std::vector<std::jthread> threads;
        for (arma::mat& result : results) {
            threads.emplace_back([&] { result = shared.decision_values(x); });
        }
    }
    for (const arma::mat& result : results) {
        BOOST_TEST(near(result, first, 0));
    }
}

BOOST_AUTO_TEST_CASE(a_stopped_fit_gives_a_marked_model) {
    const Blobs data(6, 5000, 4, 3, 0.5);
    const Samples x = Samples::rows(data.x);
    const Gram gram(rbf(), x);
    const auto check = [&](const SvcModel& model, StopReason reason) {
        BOOST_TEST(to_string(reloaded(model).summary().stop_reason) == to_string(reason));
        BOOST_TEST((!model.summary().converged && model.summary().gap > 1e-3));
        BOOST_TEST(model.decision_values(x).is_finite());
    };
    check(Svc{.max_iterations = 50}.fit(gram, data.y), StopReason::iteration_limit);
    check(Svc().fit(gram, data.y, {.time_limit = 1e-9}), StopReason::time_limit);
    check(Svc().fit(gram, data.y, {.progress = [](const Progress&) { return false; }}),
          StopReason::interrupted);
}

BOOST_AUTO_TEST_CASE(labels_from_float_tiles_are_those_from_double) {
    for (const Index classes : {2, 5}) {
        const Blobs data(8, 600, 3, classes, 1);
        for (const Kernel& kernel : {rbf(), polynomial({.degree = 2})}) {
            const SvcModel model = Svc().fit(Gram(kernel, Samples::rows(data.x)), data.y);
            const auto alone = [&](const arma::rowvec& x) {
                return model.predict(Samples::rows(arma::mat(x)))[0];
            };
            // Far samples, and pairs on either side of a boundary, nearer it than float can tell.
            arma::mat queries =
                arma::join_cols(data.x, 1e3 * data.x.head_rows(20), 1e25 * data.x.head_rows(5));
            for (arma::uword i = 0; i < 60; ++i) {
                arma::mat ends = data.x.rows(i, i + 1);
                for (int halving = 0; halving < 30; ++halving) {
                    const arma::rowvec middle = arma::mean(ends);
                    ends.row(alone(middle) == alone(ends.row(0)) ? 0 : 1) = middle;
                }
                queries = arma::join_cols(queries, ends);
            }
            std::vector<Label> expected;
            queries.each_row([&](const arma::rowvec& x) { expected.push_back(alone(x)); });
            BOOST_TEST(model.predict(Samples::rows(queries)) == expected);
        }
    }
}

BOOST_AUTO_TEST_SUITE_END()

// Every algorithm on a device, against the same fit on the CPU.

#include "support/device.hpp"
#include "support/every_algorithm.hpp"
#include "support/process.hpp"

#include <mercer/detail/low_rank/features.hpp>

using namespace mercer;
using namespace mercer::test;

struct DeviceFits : OnDevice {
    void check_every_algorithm(const Gram& gram, const Blobs& data, double slack,
                               double tolerance) {
        const Samples x = Samples::rows(data.x);
        for (const auto& [name, fit] : every_algorithm(slack)) {
            BOOST_TEST_CONTEXT(name) {
                const Model expected = fit(gram, data.y, {});
                std::optional<Model> model;
                const bool is_used =
                    launches([&, &fit = fit] { model = fit(gram, data.y, control); });
                BOOST_TEST((is_used && model->summary().converged));
                BOOST_TEST(contains(model->summary().method, device->title()));
                const arma::mat values = model->expansion()(x, control);
                BOOST_TEST(near(values, expected.expansion()(x), tolerance));
                BOOST_TEST(near(values, reloaded(*model).expansion()(x), 1e-10));
                BOOST_TEST(near(fit(gram, data.y, control).expansion()(x, control), values, 0));
            }
        }
    }
};

BOOST_FIXTURE_TEST_SUITE(device_fits, DeviceFits)

BOOST_AUTO_TEST_CASE(exact_fits_agree_and_repeat) {
    const Blobs data(1, 330, 6, 3, 0.8);
    check_every_algorithm(Gram(rbf() + 0.1 * linear(), Samples::rows(data.x)), data, 100, 1e-3);
}

BOOST_AUTO_TEST_CASE(sparse_fits_on_many_features_agree_and_repeat) {
    Blobs data(2, 150, 60, 3, 0.5);
    data.x %= arma::abs(arma::sign(Random(1).sparse(150, 60, 0.2)));
    check_every_algorithm(Gram(rbf(), sparse_rows(data.x)), data, 1, 1e-4);
}

BOOST_AUTO_TEST_CASE(low_rank_fits_agree_and_repeat) {
    const Blobs data(3, 600, 6, 3, 1.5);
    check_every_algorithm(nystroem(Gram(rbf(), Samples::rows(data.x)), {.rank = 40}), data, 10,
                          1e-3);
}

BOOST_AUTO_TEST_CASE(a_large_svm_meets_its_conditions_in_double) {
    const Blobs data(4, 3500, 6, 2, 0.6);
    const Samples x = Samples::rows(data.x);
    const Gram gram(rbf(), x);
    const SvcModel model = Svc{.c = 3}.fit(gram, data.y, control);
    const SvcModel expected = Svc{.c = 3}.fit(gram, data.y);
    BOOST_TEST(contains(model.summary().method, "float tiles, rows recomputed, checked in double"));
    BOOST_TEST((model.summary().converged && model.summary().gap < 1e-3));
    BOOST_TEST(near(model.summary().objective, expected.summary().objective, 1e-5));
    BOOST_TEST(near(model.expansion()(x), expected.expansion()(x), 2e-3));
    BOOST_TEST(model.predict(x, control) == model.predict(x));
}

BOOST_AUTO_TEST_CASE(moments_of_features_are_right_in_small_blocks) {
    using namespace detail;
    const Samples x = Samples::rows(Random(5).normal(6000, 6));
    const Gram gram = nystroem(Gram(rbf(), x), {.rank = 70}).subset(sequence(5000, 500));
    const Features& features = *impl(gram).features();
    const auto weight = [](Index i) { return 1.0 + static_cast<double>(i % 3); };
    const arma::vec centre = arma::linspace(0, 0.1, 70);
    device->limit_memory(1 << 20);
    const Control small = with_memory(control, 1 << 20);
    BOOST_TEST(near(features.second_moment(weight, Run(small), centre),
                    features.second_moment(weight, Run::serial(), centre), 1e-10));
    device->limit_memory(4 << 20);
    // A sketch of m rows has each relative eigenvalue within about 2√(rank / m) of 1.
    const arma::mat root = arma::inv(arma::chol(features.second_moment(weight, Run::serial())));
    const arma::mat sketch = root.t() * features.sketched_moment(weight, 2500, Run(small)) * root;
    BOOST_TEST(arma::abs(arma::eig_sym(arma::symmatu(sketch)) - 1).max() < 0.5);
}

BOOST_AUTO_TEST_CASE(low_rank_ridge_iterates_in_float) {
    const Hills data(6, 20'000, 6);
    const Gram gram = nystroem(Gram(rbf(), data.samples), {.rank = 60}, control);
    const Model model = KernelRidge{.lambda = 1}.fit(gram, data.y, with_memory(control, 8 << 20));
    BOOST_TEST((model.summary().converged && contains(model.summary().method, "float")));
    BOOST_TEST(near(model.predict(data.samples, control),
                    KernelRidge{.lambda = 1}.fit(gram, data.y).predict(data.samples), 1e-4));
}

BOOST_AUTO_TEST_CASE(gaussian_processes_learn_the_same_kernel) {
    const Hills data(7, 200, 3);
    const Gram gram(length_scales(rbf()), data.samples);
    for (const Gram& seen : {gram, nystroem(gram, {.rank = 30})}) {
        const GpModel model = GaussianProcess().fit(seen, data.y, control);
        const GpModel expected = GaussianProcess().fit(seen, data.y);
        BOOST_TEST(contains(model.summary().method, device->title()));
        BOOST_TEST(near(model.log_marginal_likelihood(), expected.log_marginal_likelihood(), 1e-3));
        BOOST_TEST(near(model.variance(data.samples, control), model.variance(data.samples), 1e-8));
    }
    const LearnedKernel learned = learn_kernel(gram, data.y, {}, control);
    BOOST_TEST(contains(learned.summary.method, device->title()));
    BOOST_TEST(near(learned.relevance, learn_kernel(gram, data.y).relevance, 1e-2));
}

BOOST_AUTO_TEST_CASE(an_iterative_gaussian_process_agrees) {
    const Hills data(8, 1200, 3);
    const Gram gram(length_scales(rbf()), data.samples);
    const GaussianProcess options{.max_iterations = 4};
    const GpModel model = options.fit(gram, data.y, with_memory(control, 8 << 20));
    BOOST_TEST(model.likelihood_error() > 0);
    const PlainProcess plain(Gram(model.expansion().kernel(), data.samples).matrix(),
                             model.noise() * arma::ones(1200), data.y, true);
    BOOST_TEST(std::abs(model.log_marginal_likelihood() - plain.likelihood) <
               4 * model.likelihood_error() + 0.1);
    BOOST_TEST(data.rmse(model) < 0.12);
}

BOOST_AUTO_TEST_CASE(tests_of_dependence_and_difference_agree) {
    const Hills data(9, 170, 3);
    const Gram first(rbf(), data.samples);
    const Gram second(laplacian(), Samples::rows(data.y + 4 * Random(1).normal(170, 1)));
    const TestOptions options{.permutations = 30};
    const auto check = [&](const auto& test) {
        PermutationTest result;
        BOOST_TEST(launches([&] { result = test(control); }));
        BOOST_TEST(near(result.statistic, test(Control()).statistic, 1e-12));
        BOOST_TEST(result.p_value == test(Control()).p_value);
    };
    device->limit_memory(1 << 20);
    check([&](const Control& own) { return hsic(first, second, options, own); });
    check([&](const Control& own) { return mmd(first, 70, options, own); });
    BOOST_TEST(
        near(centred_alignment(first, second, control), centred_alignment(first, second), 1e-12));
}

BOOST_AUTO_TEST_CASE(a_search_picks_the_same_candidate) {
    const Hills data(10, 150, 3);
    const Samples& x = data.samples;
    const std::vector<double> y(data.y.begin(), data.y.end());
    const TuneOptions options{.grid = {{"gamma", {0.01, 0.5}}, {"lambda", {0.01, 10}}}, .folds = 3};
    const TuneResult result = tune(KernelRidge(), rbf(), x, y, options, control);
    const TuneResult expected = tune(KernelRidge(), rbf(), x, y, options);
    BOOST_TEST(contains(result.model.summary().method, device->title()));
    for (std::size_t k = 0; k < 4; ++k) {
        BOOST_TEST(
            near(result.candidates[k].fold_scores, expected.candidates[k].fold_scores, 1e-5));
    }
}

BOOST_AUTO_TEST_SUITE_END()

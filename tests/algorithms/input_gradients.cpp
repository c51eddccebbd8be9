// Gradients of predictions and of variances in the samples, against central differences.

#include "support/conformance.hpp"
#include "support/every_algorithm.hpp"
#include "support/process.hpp"

#include <cstdlib>

using namespace mercer;
using namespace mercer::test;

BOOST_AUTO_TEST_SUITE(algorithms_input_gradients)

BOOST_AUTO_TEST_CASE(every_kernel_and_rule_has_one) {
    for (const Index features : {4, 40}) {
        for (const Twin& twin : vector_twins(features)) {
            check_input_gradient(twin.kernel, features);
            check_input_gradient(normalize(twin.kernel + constant(1e3)), features);
        }
    }
    for (int seed = 0; seed < 40; ++seed) {
        Random random(seed);
        check_input_gradient(random_twin(random, 4, 1 + seed % 3).kernel, 4);
    }
}

BOOST_AUTO_TEST_CASE(every_model_has_one_in_the_features_own_units) {
    const Blobs data(1, 500, 3, 3, 4);
    const arma::mat x = (data.x.each_row() % arma::rowvec{0.1, 1, 30}) + 50;
    const Gram exact(standardize(rbf()), Samples::rows(x));
    for (const Gram& gram :
         {exact, nystroem(exact, {.rank = 30}), random_fourier(exact, {.rank = 30})}) {
        for (const Fitter& algorithm : every_algorithm(1e4)) {
            const Expansion f = algorithm.fit(gram, data.y, {}).expansion();
            const arma::mat at = x.head_rows(60);
            const arma::mat expected =
                central_differences([&](const Samples& own) { return f(own); }, at);
            BOOST_TEST(near(f.gradient(Samples::rows(at), {.memory = 1}), expected, 1e-5),
                       algorithm.name);
        }
    }
}

BOOST_AUTO_TEST_CASE(sparse_samples_may_differ_in_width) {
    const arma::mat basis = Random(1).sparse(50, 200, 0.05);
    const arma::mat a = Random(2).normal(50, 1);
    for (const Index width : {150, 210}) {
        const arma::mat x = Random(3).sparse(7, width, 0.05);
        const arma::mat padded = arma::resize(x, 7, std::max<Index>(width, 200));
        for (const Kernel& kernel : {rbf({.gamma = 0.05}) + cosine(), periodic({.period = 40})}) {
            const Expansion dense =
                Gram(kernel, Samples::rows(arma::mat(arma::resize(basis, 50, padded.n_cols))))
                    .expand(a);
            BOOST_TEST(near(Gram(kernel, sparse_rows(basis)).expand(a).gradient(sparse_rows(x)),
                            dense.gradient(Samples::rows(padded)), 1e-11));
        }
    }
    const Samples words = Samples::strings({"abcd"});
    BOOST_TEST(throws([&] { Gram(spectrum(), words).expand(arma::ones(1)).gradient(words); },
                      "only vectors have a gradient"));
}

BOOST_AUTO_TEST_CASE(a_variance_has_one_by_every_route) {
    using Span = std::span<const double>;
    const Hills train(1, 1200, 3);
    const arma::mat at = Random(2).normal(20, 3);
    const Gram gram(length_scales(matern({.nu = 2.5}), {1, 2, 3}) + 0.1 * polynomial({.degree = 2}),
                    train.samples);
    for (const bool intercept : {false, true}) {
        const GaussianProcess options{.noise = 0.05, .fixed = {"all"}, .intercept = intercept};
        const auto check = [&](const GpModel& model, const Control& control) {
            const arma::mat expected = central_differences(
                [&](const Samples& x) { return arma::mat(model.variance(x)); }, at);
            BOOST_TEST(near(GpModel(reloaded(model)).variance_gradient(Samples::rows(at), control),
                            expected, 1e-5));
        };
        const GpModel exact = options.fit(gram, train.y);
        check(exact, {});
        check(exact, {.memory = 5 << 20});
        check(options.fit(nystroem(gram, {.rank = 40}), train.y), {});

        const char* const folder = std::getenv("TMPDIR");
        const std::string former = folder != nullptr ? folder : "/tmp";
        const GpModel iterated(reloaded(exact));
        setenv("TMPDIR", "/no/such/folder", 1);
        const arma::mat found = iterated.variance_gradient(Samples::rows(at), {.memory = 5 << 20});
        setenv("TMPDIR", former.c_str(), 1);
        BOOST_TEST(near(found, exact.variance_gradient(Samples::rows(at)), 1e-5));

        const Hills few(1, 60, 3);
        const Kernel unchanged =
            mapped<Span>(rbf({.gamma = 0.5}), "same", [](Span x) { return x; });
        BOOST_TEST(
            near(options.fit({unchanged, few.samples}, few.y).variance_gradient(Samples::rows(at)),
                 options.fit({rbf({.gamma = 0.5}), few.samples}, few.y)
                     .variance_gradient(Samples::rows(at)),
                 1e-7));
    }
}

BOOST_AUTO_TEST_SUITE_END()

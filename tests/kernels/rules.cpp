#include "support/support.hpp"

#include <atomic>

using namespace mercer;
using namespace mercer::test;

BOOST_AUTO_TEST_SUITE(kernels_rules)

BOOST_AUTO_TEST_CASE(validity_follows_the_construction) {
    BOOST_TEST(exp(2 * rbf() * linear() + pow(cosine(), 3)).is_valid_by_construction());
    BOOST_TEST(!(rbf() + sigmoid()).is_valid_by_construction());
    BOOST_TEST(!polynomial({.coef0 = -1}).is_valid_by_construction());
    BOOST_TEST(!normalize(precomputed()).is_valid_by_construction());
}

BOOST_AUTO_TEST_CASE(what_would_break_validity_is_refused) {
    BOOST_TEST(throws<OptionError>([] { -1 * rbf(); }, "factor is -1"));
    BOOST_TEST(throws<OptionError>([] { pow(rbf(), 0); }, "exponent is 0"));
    BOOST_TEST(throws<OptionError>([] { bilinear({{1, 2}, {2, 1}}); }, "eigenvalue -1"));
    BOOST_TEST(throws<OptionError>([] { bilinear({{1, 0.5}, {0, 1}}); }, "symmetric"));
    BOOST_TEST(throws<OptionError>([] { bilinear(arma::ones(2, 3)); }, "square"));
    BOOST_TEST(throws<OptionError>([] { rbf({.gamma = 1, .sigma = 1}); }, "only one"));
    BOOST_TEST(throws<OptionError>([] { matern({.nu = 1}); }, "0.5, 1.5 or 2.5"));
}

BOOST_AUTO_TEST_CASE(samples_that_do_not_suit_are_refused) {
    const Samples x = Samples::dense({1, 2, 3, -4}, 2);
    const auto refuses = [](const Kernel& kernel, const Samples& samples,
                            std::string_view message) {
        return throws([&] { Gram(kernel, samples).matrix(); }, message);
    };
    BOOST_TEST(refuses(chi2(), x, "row 1, column 1"));
    BOOST_TEST(throws([] { histogram_intersection()(points({-1}), points({1})); }, "negative"));
    BOOST_TEST(refuses(on(rbf(), {2}), x, "on column 2"));
    BOOST_TEST(refuses(length_scales(rbf(), {1}), x, "1 length scales for 2"));
    BOOST_TEST(refuses(bilinear(arma::eye(3, 3)), x, "for 2 features"));
    BOOST_TEST(refuses(spectrum(), x, "needs strings"));
    BOOST_TEST(refuses(rbf(), Samples::strings({"a"}), "are strings"));
    BOOST_TEST(refuses(weighted_degree(), Samples::strings({"a", "\xff"}), "string 1"));
    BOOST_TEST(refuses(rbf(), Samples::join({x, x}), "part()"));
    BOOST_TEST(refuses(part(rbf(), 2), Samples::join({x, x}), "on part 2"));
    BOOST_TEST(refuses(custom_kernel<int>("f", std::plus()), Samples::of<float>({1}),
                       "for which it must take float"));
    BOOST_TEST(refuses(custom_kernel<double>("f", std::divides()), Samples::of<double>({1, 0}),
                       "custom(name=\"f\")"));
    BOOST_TEST(refuses(exp(1e3 * linear()), x, "not finite"));
}

BOOST_AUTO_TEST_CASE(a_shared_quantity_is_computed_once) {
    std::atomic<int> calls = 0;
    const Kernel k = custom_kernel<int>("counted", [&](int a, int b) { return ++calls, a * b; });
    BOOST_TEST(Gram(k + pow(k, 2) * exp(0.1 * k), Samples::of<int>({1, 2, 3})).matrix()(0, 0) > 2);
    BOOST_TEST(calls == 9);
}

BOOST_AUTO_TEST_CASE(a_sum_far_from_the_origin_keeps_its_distances) {
    const Gram gram(rbf({.gamma = 1}) + 1e-20 * linear(), points({1e9, 1e9 + 1}));
    BOOST_TEST(near(gram.matrix()(0, 1), std::exp(-1) + 1e-20 * 1e9 * (1e9 + 1), 1e-15));
}

BOOST_AUTO_TEST_CASE(a_default_gamma_follows_the_columns_that_it_sees) {
    const Gram gram(on(rbf(), {0}) + on(laplacian(), {1}), Samples::dense({0, 0, 2, 4}, 2));
    BOOST_TEST(gram.kernel().text() == "rbf(gamma=1, on=[0]) + laplacian(gamma=0.25, on=[1])");
}

BOOST_AUTO_TEST_CASE(maps_may_change_the_kind_of_sample) {
    const Kernel k =
        mapped<int>(spectrum({.length = 1}), "digits", [](int n) { return std::to_string(n); });
    BOOST_TEST(near(Gram(k, Samples::of<int>({112, 21})).matrix(), arma::mat{{5, 3}, {3, 2}}, 0));
}

BOOST_AUTO_TEST_CASE(a_users_exception_reaches_the_caller) {
    const Blobs data(1, 900, 1, 3);
    const Kernel k = custom_kernel<std::span<const double>>("picky", [](auto a, auto b) {
        return std::abs(a[0] - b[0]) < 1e-4 && a[0] != b[0] ? throw std::domain_error("too near")
                                                            : a[0] * b[0];
    });
    BOOST_TEST(throws<std::domain_error>([&] { Svc().fit(Gram(k, Samples::rows(data.x)), data.y); },
                                         "too near"));
}

BOOST_AUTO_TEST_CASE(a_users_kernel_trains_like_a_built_in_one) {
    const Blobs data(2, 1500, 1, 2);
    const Kernel mine = custom_kernel<double>(
        "gauss", [](double a, double b) { return std::exp(-(a - b) * (a - b)); });
    const Gram gram(mine, Samples::of(arma::conv_to<std::vector<double>>::from(data.x)));
    BOOST_TEST(
        near(Svc().fit(gram, data.y, {.memory = 2 << 20}).summary().objective,
             Svc().fit(Gram(rbf({.gamma = 1}), Samples::rows(data.x)), data.y).summary().objective,
             1e-5));
}

BOOST_AUTO_TEST_CASE(explicit_polynomial_features) {
    const double r = std::sqrt(2);
    const Samples point = Samples::dense({3, 5}, 2);
    BOOST_TEST(near(polynomial_features(point, {.degree = 2}),
                    arma::rowvec{1, r * 3, r * 5, r * 15, 9, 25}, 1e-14));
    BOOST_TEST(near(polynomial_features(point, {.degree = 2, .coef0 = 0}),
                    arma::rowvec{r * 15, 9, 25}, 1e-14));
    for (int seed = 0; seed < 20; ++seed) {
        Random random(seed);
        const Samples x = Samples::rows(random.normal(8, random.whole(1, 5)));
        const PolynomialOptions options{
            .degree = random.whole(1, 6), .gamma = random.uniform(0.1, 2), .coef0 = seed % 3 * 0.7};
        const arma::mat phi = polynomial_features(x, options);
        BOOST_TEST(near(phi * phi.t(), polynomial(options)(x, x), 1e-13));
    }
    BOOST_TEST(throws([] { polynomial_features(Samples::rows(arma::mat(1, 784)), {.degree = 5}); },
                      "a million"));
    BOOST_TEST(throws<OptionError>([&] { polynomial_features(point, {.coef0 = -1}); }, "coef0"));
}

BOOST_AUTO_TEST_CASE(the_rbf_series_converges) {
    const Samples x = Samples::rows(arma::mat(Random(1).normal(10, 3) / 2));
    double error = 1;
    for (const Index degree : {0, 2, 5, 10, 20}) {
        const arma::mat phi = rbf_features(x, {.gamma = 0.5, .degree = degree});
        const double last =
            std::exchange(error, arma::abs(phi * phi.t() - rbf({.gamma = 0.5})(x, x)).max());
        BOOST_TEST(error < last);
    }
    BOOST_TEST(error < 1e-10);
}

BOOST_AUTO_TEST_CASE(long_sparse_rows_give_the_values_of_dense_ones) {
    Random random(5);
    // Rows that are all long; then a few long ones among many short, which overfill one table.
    for (const Index long_rows : {70, 10}) {
        arma::mat x = random.sparse(70, 9000, 0.002);
        x.head_rows(long_rows) = random.sparse(long_rows, 9000, 0.1);
        x.row(3) = x.row(2);
        const arma::mat positive = arma::abs(x);
        const auto check = [&](const Kernel& kernel, const arma::mat& rows, const PairFunction& k) {
            const arma::mat expected = by_pairs(rows, rows, k);
            BOOST_TEST(near(Gram(kernel, sparse_rows(rows)).matrix(), expected, 1e-12),
                       kernel.text());
            BOOST_TEST(near(kernel(Samples::rows(rows), sparse_rows(rows)), expected, 1e-12));
        };
        check(rbf({.gamma = 1e-3}) + linear(), x, [](const auto& a, const auto& b) {
            return std::exp(-1e-3 * arma::dot(a - b, a - b)) + arma::dot(a, b);
        });
        check(laplacian({.gamma = 1e-3}), x,
              [](const auto& a, const auto& b) { return std::exp(-1e-3 * arma::norm(a - b, 1)); });
        check(chi2({.gamma = 1e-3}), positive, [](const auto& a, const auto& b) {
            return std::exp(-1e-3 * arma::accu(arma::square(a - b) / (a + b + 1e-300)));
        });
    }
}

BOOST_AUTO_TEST_CASE(rounding_noise_is_not_scaled_up) {
    const arma::vec noisy = {0.3, 0.30000000000000004, 0.3, 0.3};
    const Samples x = Samples::rows(arma::mat(arma::join_rows(arma::vec{0, 1, 2, 3}, noisy)));
    const Samples later = Samples::rows(arma::mat{{0, 0.31}, {3, 0.31}});
    for (const Kernel& kernel : {standardize(rbf()), minmax(rbf())}) {
        BOOST_TEST(
            (Svc().fit(Gram(kernel, x), {0, 0, 1, 1}).predict(later) == std::vector<Label>{0, 1}));
    }
    BOOST_TEST((Gram(rbf(), Samples::rows(arma::mat(noisy))).kernel().parameter("gamma") == 1));
    BOOST_TEST(KernelIca().fit(x).expansion().outputs() == 1);
    // Whole numbers are exact, however large beside their differences.
    BOOST_TEST(near(Gram(minmax(linear()), points({1e15, 1e15 + 2})).matrix(),
                    arma::mat{{1, -1}, {-1, 1}}, 0));
}

BOOST_AUTO_TEST_CASE(misuse_is_an_error_that_starts_with_its_cause) {
    BOOST_TEST(throws<OptionError>([] { pow(rbf(), 2.5); },
                                   "exponent is 2.5, but must be a whole number"));

    const arma::mat x = Random(1).normal(20, 50);
    const Samples all = Samples::rows(x);
    const Samples one = Samples::rows(arma::mat(x.row(0)));
    for (const Kernel& kernel :
         {rbf(), standardize(linear()), length_scales(matern()), rbf().with_median("sigma")}) {
        BOOST_TEST(throws<OptionError>([&] { kernel(one, all); },
                                       "leaves a width or a scaling to the data"));
        const Kernel resolved = Gram(kernel, all).kernel();
        BOOST_TEST(near(resolved(one, all), resolved(all, one).t(), 1e-13));
        BOOST_TEST(near(kernel(all, Samples::rows(x)), resolved(all, all), 0));
    }

    BOOST_TEST(throws([&] { Gram(exp(bilinear(100 * arma::eye(50, 50))), all).matrix(); },
                      "is infinite, and so not finite in double precision: rescale the samples, or "
                      "change the parameters of the kernel exp(bilinear(matrix=[...]))"));
    const Kernel on_vec =
        custom_kernel<arma::vec>("own", [](const arma::vec&, const arma::vec&) { return 1; });
    BOOST_TEST(throws([&] { Gram(on_vec, all); }, "it must take std::span<const double>"));
    BOOST_TEST(throws([&] { Gram(on_vec, Samples::strings({"a"})); }, "it must take std::string"));
}

BOOST_AUTO_TEST_SUITE_END()

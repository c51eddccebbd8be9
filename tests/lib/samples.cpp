#include "support/allocations.hpp"
#include "support/support.hpp"

using namespace mercer;
using namespace mercer::test;

BOOST_AUTO_TEST_SUITE(lib_samples)

BOOST_AUTO_TEST_CASE(every_factory_gives_the_same_rows) {
    const arma::mat x = {{1, 0, 2}, {0, 0, 3}};
    const std::vector<double> flat = {1, 0, 2, 0, 0, 3};
    for (const Samples& samples :
         {Samples::rows(x), Samples::columns(arma::mat(x.t())), sparse_rows(x),
          Samples::columns(arma::sp_mat(x.t())), Samples::dense(flat, 3), Samples::borrow(flat, 3),
          Samples::sparse({0, 2, 3}, {0, 2, 2}, {1, 2, 3}, 3)}) {
        BOOST_TEST(near(samples.to_matrix(), x, 0));
        const Samples twice =
            samples.subset(std::vector<Index>{1, 1, 0}).subset(std::vector<Index>{2, 0});
        BOOST_TEST(near(twice.to_matrix(), x, 0));
        BOOST_TEST(samples.subset({}).size() == 0);
    }
}

BOOST_AUTO_TEST_CASE(only_borrow_points_at_the_callers_memory) {
    std::vector<double> memory(40, 1);
    const Samples samples = Samples::columns(arma::mat(memory.data(), 2, 20, false));
    memory[0] = 5;
    BOOST_TEST(samples.to_matrix()(0, 0) == 1);
}

BOOST_AUTO_TEST_CASE(bad_values_are_named) {
    BOOST_TEST(throws([] { Samples::dense({1, 2, 3, NAN}, 2); }, "row 1, column 1"));
    BOOST_TEST(throws([] { Samples::rows(arma::mat{{1, 2}, {INFINITY, 0}}); }, "row 1, column 0"));
    BOOST_TEST(throws([] { Samples::sparse({0, 0, 1}, {4}, {NAN}, 5); }, "row 1, column 4"));
    BOOST_TEST(throws([] { Samples::dense({1, 2, 3}, 2); }, "whole samples"));
    BOOST_TEST(throws([] { Samples::sparse({0, 2}, {1, 1}, {1, 1}, 5); }, "must rise"));
    BOOST_TEST(throws([] { Samples::sparse({0, 1}, {5}, {1}, 5); }, "at most 4"));
    BOOST_TEST(throws([] { Samples::sparse({0, 3}, {0}, {1}, 5); }, "starts"));
    BOOST_TEST(throws([] { points({1}).subset(std::vector<Index>{1}); }, "position 1"));
    BOOST_TEST(throws([] { Gram(rbf(), points({})); }, "no samples"));
}

BOOST_AUTO_TEST_CASE(default_gamma) {
    const arma::mat x = Random(1).sparse(30, 5, 0.5);
    const double expected = 1 / (5 * arma::var(arma::vectorise(x), 1));
    for (const Samples& samples :
         {Samples::rows(x), sparse_rows(x), Samples::rows(arma::mat(x + 1e6))}) {
        const Gram gram(rbf(), samples);
        BOOST_TEST(near(*gram.kernel().parameter("gamma"), expected, 1e-9));
        BOOST_TEST(gram.subset(std::vector<Index>{0, 1}).kernel().text() == gram.kernel().text());
    }
    BOOST_TEST(Gram(rbf(), points(std::vector(6, 0.1))).kernel().text() == "rbf(gamma=1)");
}

BOOST_AUTO_TEST_CASE(distances_do_not_cancel) {
    const Kernel k = rbf({.gamma = 1});
    const arma::vec x = {1e9, 1e9 + 1, -1e9, -1e9 + 2, 1e200, 1e200};
    arma::mat expected(6, 6, arma::fill::eye);
    expected(0, 1) = expected(1, 0) = std::exp(-1);
    expected(2, 3) = expected(3, 2) = std::exp(-4);
    expected(4, 5) = expected(5, 4) = 1;
    BOOST_TEST(near(Gram(k, Samples::rows(x)).matrix(), expected, 1e-15));
    BOOST_TEST(near(Gram(k, sparse_rows(arma::join_rows(x, arma::zeros(6, 99)))).matrix(), expected,
                    1e-15));
    const arma::mat noisy = 1e3 * Random(1).normal(300, 17);
    BOOST_TEST(near(Gram(k, Samples::rows(noisy)).matrix().diag(), arma::ones(300), 0));
}

BOOST_AUTO_TEST_CASE(sparse_samples_may_be_narrower_or_wider) {
    const PairFunction formula = [](const auto& a, const auto& b) {
        return std::exp(-0.1 * arma::accu(arma::square(a - b)));
    };
    for (const double density : {0.05, 0.9}) {
        Random random(3);
        const arma::mat train = random.sparse(50, 60, density);
        for (const Index width : {40, 80}) {
            const arma::mat test = random.sparse(9, width, density);
            const arma::mat expected =
                by_pairs(arma::resize(test, 9, 80), arma::resize(train, 50, 80), formula);
            const Kernel k = rbf({.gamma = 0.1});
            BOOST_TEST(near(k(sparse_rows(test), sparse_rows(train)), expected, 1e-14));
            BOOST_TEST(throws([&] { k(Samples::rows(test), sparse_rows(train)); }, "had 60"));
        }
    }
}

BOOST_AUTO_TEST_CASE(two_billion_sparse_columns) {
    const Samples train =
        Samples::sparse({0, 2, 3}, {5, 2'000'000'000, 5}, {1, 2, 3}, 2'000'000'001);
    const Samples test = Samples::sparse({0, 2}, {7, 2'000'000'000}, {1, 2}, 2'000'000'001);
    BOOST_TEST(near(rbf({.gamma = 1})(test, train), arma::exp(arma::rowvec{-2, -14}), 1e-15));
}

BOOST_AUTO_TEST_CASE(floats_give_the_results_of_the_same_doubles) {
    const Blobs data(1, 300, 40, 2);
    const auto narrow = arma::conv_to<arma::fmat>::from(arma::mat(data.x.t()));
    const Samples floats = Samples::borrow_floats({narrow.memptr(), narrow.n_elem}, 40);
    const Samples doubles = Samples::columns(arma::conv_to<arma::mat>::from(narrow));
    using Vector = std::span<const double>;
    const Kernel mine =
        custom_kernel<Vector>("last", [](Vector a, Vector b) { return a.back() * b.back(); });
    for (const Kernel& kernel : {rbf(), standardize(on(laplacian(), {3, 1})), cosine() + mine}) {
        const Model model = reloaded(Svc().fit(Gram(kernel, floats), data.y), Registry().add(mine));
        BOOST_TEST(near(model.expansion()(floats),
                        Svc().fit(Gram(kernel, doubles), data.y).expansion()(doubles), 0),
                   kernel.text());
    }
    BOOST_TEST(throws([] { Samples::dense_floats({1, NAN}, 2); }, "row 0, column 1"));
}

BOOST_AUTO_TEST_CASE(binding_composes_views_without_a_copy_and_can_be_stopped) {
    const arma::mat x = Random(1).normal(100'000, 6) + 5;
    const Kernel kernel = standardize(on(length_scales(minmax(rbf()), {1, 2, 3}), {4, 0, 4}));
    const Samples dense = Samples::rows(x);
    const Index before = allocated_bytes();
    take_peak_bytes();
    const Gram gram(kernel, dense, {});
    BOOST_TEST(take_peak_bytes() - before < 500'000);

    arma::mat images = x.cols(arma::uvec{4, 0, 4});
    images.each_row() -= (arma::min(images) + arma::max(images)) / 2;
    images.each_row() /= arma::max(images);
    const std::vector<Index> some = {0, 5, 99'999};
    const arma::mat expected = Gram(rbf(), Samples::rows(images)).block(some, some);
    BOOST_TEST(near(gram.block(some, some), expected, 1e-12));
    BOOST_TEST(near(Gram(kernel, sparse_rows(x)).block(some, some), expected, 1e-12));
    BOOST_TEST(Gram(kernel, dense).kernel().text() == gram.kernel().text());
    BOOST_TEST(throws<Stopped>([&] { Gram(kernel, dense, {.time_limit = 1e-9}); }, "time limit"));
}

BOOST_AUTO_TEST_CASE(a_feature_that_overflows_as_it_is_scaled_is_refused) {
    const Kernel kernel = length_scales(sigmoid({.gamma = 1}), {1e-3});
    const arma::mat x = arma::vec{1, 1e308};
    for (const Samples& samples : {Samples::rows(x), sparse_rows(x)}) {
        BOOST_TEST(throws<DataError>([&] { Gram(kernel, samples).matrix(); }, "overflows"));
    }
}

BOOST_AUTO_TEST_CASE(spare_length_scales_do_not_widen_a_selection) {
    const Samples x = sparse_rows(Random(2).normal(5, 4));
    BOOST_TEST(near(Gram(on(length_scales(rbf(), {1, 1, 1}), {0, 1}), x).matrix(),
                    Gram(on(rbf(), {0, 1}), x).matrix(), 1e-14));
}

BOOST_AUTO_TEST_SUITE_END()

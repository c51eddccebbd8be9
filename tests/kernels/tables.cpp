#include "support/support.hpp"

using namespace mercer;
using namespace mercer::test;

BOOST_AUTO_TEST_SUITE(kernels_tables)

BOOST_AUTO_TEST_CASE(a_warp_joins_its_knots_and_flattens_past_them) {
    const arma::vec knots = {-1, 0, 0.5, 2};
    const arma::vec values = {1, 3, 3.5, 4};
    const Kernel kernel = warped(laplacian({.gamma = 0.7}), {1}, knots.t(), values.t());
    BOOST_TEST(parse_kernel(kernel.text()).text() == kernel.text());
    const arma::mat x = 2 * Random(1).sparse(40, 3, 0.6);
    arma::mat images = x;
    images.col(1).transform([&](double own) {
        arma::vec inside;
        arma::interp1(knots, values, arma::vec{std::clamp(own, -1.0, 2.0)}, inside);
        return inside[0] + 3 * std::asinh((own - std::clamp(own, -1.0, 2.0)) / 3);
    });
    const arma::mat expected = Gram(laplacian({.gamma = 0.7}), Samples::rows(images)).matrix();
    for_each_target([&] {
        BOOST_TEST(near(Gram(kernel, Samples::rows(x)).matrix(), expected, 1e-12));
        BOOST_TEST(near(Gram(kernel, sparse_rows(x)).matrix(), expected, 1e-12));

        const Expansion f = Gram(kernel, Samples::rows(x)).expand(Random(2).normal(40, 1));
        const arma::mat at = 2 * Random(3).normal(9, 3);
        for (arma::uword j = 0; j < 3; ++j) {
            arma::mat step(arma::size(at), arma::fill::zeros);
            step.col(j).fill(1e-7);
            BOOST_TEST(near(
                f.gradient(Samples::rows(at)).col(j),
                (f(Samples::rows(arma::mat(at + step))) - f(Samples::rows(arma::mat(at - step)))) /
                    2e-7,
                1e-5));
        }
    });
    BOOST_TEST(throws<OptionError>(
        [&] { warped(rbf(), {0}, arma::reverse(knots).t(), values.t()); }, "must rise"));
    BOOST_TEST(throws([&] { Gram(kernel, points({1, 2})); }, "warps column 1"));
}

BOOST_AUTO_TEST_CASE(words_are_counted_once_in_any_letter_case) {
    const Samples texts =
        Samples::strings({"The cat, the HAT!", "a hat for the café", "CAFÉ-2", "", "猫と犬", "犬"});
    const arma::mat expected = {{3, 2, 0, 0, 0, 0}, {2, 5, 1, 0, 0, 0}, {0, 1, 2, 0, 0, 0},
                                {0, 0, 0, 0, 0, 0}, {0, 0, 0, 0, 3, 1}, {0, 0, 0, 0, 1, 1}};
    BOOST_TEST(near(Gram(words(), texts).matrix(), expected, 0));
}

BOOST_AUTO_TEST_CASE(named_columns_survive_the_text_form) {
    const Kernel kernel = parse_kernel("rbf(on=[Größe, unit price, 'a, \"b\"']) + linear(on=age)");
    BOOST_TEST(kernel.text() == (on_columns(rbf(), {"Größe", "unit price", "a, \"b\""}) +
                                 on_columns(linear(), {"age"}))
                                    .text());
    BOOST_TEST(parse_kernel(kernel.text()).text() == kernel.text());
    BOOST_TEST(throws([&] { Gram(kernel, points({1, 2})); }, "only a table's have names"));
}

BOOST_AUTO_TEST_CASE(the_scales_of_a_group_are_learned_as_one) {
    Random random(4);
    const arma::mat x = random.normal(80, 3).eval().each_row() % arma::rowvec{1, 5, 1};
    const arma::vec y = arma::sin(x.col(0)) + 0.1 * random.normal(80, 1);
    const Kernel learned =
        learn_kernel(Gram(parse_kernel("length_scales(rbf(), groups=[0, 1, 1])"), Samples::rows(x)),
                     y)
            .kernel;
    BOOST_TEST(*learned.parameter("scales[1]") == *learned.parameter("scales[2]"));
    BOOST_TEST(*learned.parameter("scales[1]") > 20 * *learned.parameter("scales[0]"));
}

BOOST_AUTO_TEST_CASE(many_equal_and_nearly_equal_samples_keep_their_distances) {
    arma::mat x = arma::repmat(1e3 * Random(5).normal(3, 4), 100, 1);
    x.col(3) += 1e-4 * arma::round(Random(6).normal(300, 1));
    const arma::mat expected = by_pairs(x, x, [](const arma::rowvec& a, const arma::rowvec& b) {
        return std::exp(-1e7 * arma::accu(arma::square(a - b)));
    });
    BOOST_TEST(near(Gram(rbf({.gamma = 1e7}), Samples::rows(x)).matrix(), expected, 1e-9));
}

BOOST_AUTO_TEST_SUITE_END()

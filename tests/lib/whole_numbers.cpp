// The quick tiles for indicators and for samples on a lattice, against one pair at a time.

#include "support/tiles.hpp"

using namespace mercer;
using namespace mercer::test;
using namespace mercer::detail;

namespace {

struct Case {
    std::string name;
    arma::mat x;
};

std::vector<Case> cases(std::uint64_t seed) {
    Random random(seed);
    const Index n = random.whole(130, 230);
    const Index width = random.whole(60, 150);
    const auto whole = [&](Index most) {
        return arma::mat(n, width)
            .imbue([&] { return static_cast<double>(random.whole(0, most)); })
            .eval();
    };
    const arma::mat bits = whole(1);
    const arma::mat rare = bits % whole(1) % whole(1);
    arma::mat repeated = whole(255) / 255;
    repeated.row(7) = repeated.row(90);
    const arma::mat scaled = rare.each_row() % (1 + arma::abs(random.normal(1, width)));
    arma::mat three_valued = rare;
    three_valued(n / 2, 3) = 2;
    return {{"bits", bits},
            {"one-hot in many scales", scaled},
            {"standardised one-hot and numbers",
             arma::join_rows(scaled.each_row() - arma::mean(scaled), random.normal(n, 5))},
            {"a third value", three_valued},
            {"bytes with a sign", whole(255) - 128},
            {"one more than a byte", whole(256)},
            {"rare ones", 0.3 * rare},
            {"signs", 2 * rare - 1},
            {"mostly ones", 1 - rare},
            {"one-hot and numbers", arma::join_rows(random.normal(n, 9), rare, arma::zeros(n, 2))},
            {"pixels", repeated},
            {"counts far from 0", 1e6 + whole(9)},
            {"thousandths", whole(1500) / 1000 - 0.75}};
}

double pair(const arma::rowvec& a, const arma::rowvec& b, double gamma, bool has_dot) {
    return std::exp(-gamma * arma::accu(arma::square(a - b))) +
           (has_dot ? gamma * arma::dot(a, b) : 0);
}

/// What is planned for a tile shows which kind was chosen. Sparse ones are the tallest.
[[maybe_unused]] bool is_quick(const Kernel& kernel, const arma::mat& x) {
    const arma::mat blurred = x % (1 + 1e-2 * Random(1).normal(static_cast<Index>(x.n_rows),
                                                               static_cast<Index>(x.n_cols)));
    const TileTraits own = impl(Gram(kernel, Samples::rows(x))).traits();
    const TileTraits general = impl(Gram(kernel, Samples::rows(blurred))).traits();
    constexpr Index sparse_height = 384;
    return own.rows < sparse_height &&
           (general.rows == sparse_height || own.cycles < general.cycles);
}

} // namespace

BOOST_AUTO_TEST_SUITE(lib_whole_numbers)

BOOST_AUTO_TEST_CASE(tiles_are_exact_in_double_and_within_their_bounds_in_float) {
    for (const bool has_dot : {false, true}) {
        for (const Case& own : cases(has_dot ? 1 : 2)) {
            const arma::mat& x = own.x;
            const double gamma = 1 / arma::accu(arma::var(x));
            const Kernel kernel =
                has_dot ? rbf({.gamma = gamma}) + gamma * linear() : rbf({.gamma = gamma});
            const arma::mat expected =
                by_pairs(x, x, [&](auto& a, auto& b) { return pair(a, b, gamma, has_dot); });
#ifdef __x86_64__ // others have no quick product of whole numbers
            BOOST_TEST((is_quick(kernel, x) || (has_dot && own.name.starts_with("standardised"))),
                       own.name);
#endif
            for (const Samples& samples : {Samples::rows(x), sparse_rows(x)}) {
                const Gram plain(kernel, samples);
                for_each_whole_product([&] {
                    for (const Gram& gram : {plain, impl(plain).staged(Run::serial())->first}) {
                        BOOST_TEST(near(gram.matrix(), expected, 1e-13), own.name);
                        const Bound bound = impl(gram).bound();
                        BOOST_TEST(arma::abs(float_tiles(impl(gram)) - expected).max() <=
                                       bound.error + (bound.is_of_rounded_samples
                                                          ? 1e-4 * bound.magnitude
                                                          : 0),
                                   own.name);
                    }
                });
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(new_samples_need_not_have_the_form) {
    for (const Case& own : cases(3)) {
        const arma::mat& x = own.x;
        const double gamma = 1 / arma::accu(arma::var(x));
        const Expansion f =
            Gram(rbf({.gamma = gamma}), sparse_rows(x)).expand(arma::ones(x.n_rows));
        for (const double change : {0.0, 1e-7, 0.37, -1.0, 1e5}) {
            for (const arma::uword count : {1, 70}) {
                arma::mat queries = arma::resize(x.head_rows(count).eval(), count, x.n_cols + 1);
                const arma::mat wider = arma::resize(x, x.n_rows, x.n_cols + 1);
                for (const arma::uword column : {x.n_cols - 3, x.n_cols}) {
                    queries(0, column) += change;
                    const arma::mat k = by_pairs(
                        queries, wider, [&](auto& a, auto& b) { return pair(a, b, gamma, false); });
                    BOOST_TEST(near(f(sparse_rows(queries)), arma::sum(k, 1), 1e-13),
                               own.name << " + " << change);
                }
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(one_odd_sample_or_rounded_data_loses_no_digit) {
    for (const Case& own : cases(4)) {
        arma::mat odd = own.x;
        odd(odd.n_rows - 1, 20) += 0.123456;
        const arma::mat rounded =
            arma::conv_to<arma::mat>::from(arma::conv_to<arma::fmat>::from(own.x));
        for (const arma::mat& x : {odd, rounded}) {
            const double gamma = 1 / arma::accu(arma::var(x));
            const Gram gram(rbf({.gamma = gamma}), Samples::rows(x));
            const arma::mat expected =
                by_pairs(x, x, [&](auto& a, auto& b) { return pair(a, b, gamma, false); });
            BOOST_TEST(near(gram.matrix(), expected, 1e-13), own.name);
            BOOST_TEST(arma::abs(float_tiles(impl(gram)) - expected).max() <=
                           impl(gram).bound().error,
                       own.name);
        }
    }
}

BOOST_AUTO_TEST_CASE(levels_that_only_one_sample_has_are_found) {
    arma::mat x = arma::conv_to<arma::mat>::from(Random(6).normal(900, 80) > 1.2);
    x.tail_cols(20).zeros();
    for (arma::uword j = 0; j < 20; ++j) {
        x(1 + 43 * j, 60 + j) = 1;
    }
    x = (x.each_row() - arma::mean(x)).eval().each_row() / arma::stddev(x);
    const Kernel kernel = rbf({.gamma = 0.01});
    BOOST_TEST(is_quick(kernel, x));
    const Indices rows = sequence(90);
    const arma::mat expected =
        by_pairs(x.head_rows(90), x, [](auto& a, auto& b) { return pair(a, b, 0.01, false); });
    BOOST_TEST(near(Gram(kernel, Samples::rows(x)).block(rows, sequence(900)), expected, 1e-13));
}

BOOST_AUTO_TEST_CASE(counts_and_squares_too_large_to_hold_are_still_right) {
    Random random(5);
    const arma::mat ones = arma::conv_to<arma::mat>::from(random.normal(140, 700) > -0.5);
    const arma::mat large = arma::round(3000 * random.normal(140, 200));
    for (const arma::mat& x : {ones, large}) {
        BOOST_TEST(near(Gram(linear(), Samples::rows(x)).matrix(), x * x.t(), 1e-15));
    }
}

BOOST_AUTO_TEST_SUITE_END()

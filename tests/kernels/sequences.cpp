// The global alignment and subsequence kernels, against their definitions.

#include "support/conformance.hpp"
#include "support/structured.hpp"

#include <map>

using namespace mercer;
using namespace mercer::test;

namespace {

using Signals = std::vector<arma::mat>;

/// The logarithm of the sum over alignments, with every entry of the table a logarithm too.
double log_alignments(const arma::mat& x, const arma::mat& z, double sigma, Index band) {
    const double none = -arma::datum::inf;
    std::vector<double> above(z.n_rows + 1, none);
    above[0] = 0;
    for (arma::uword s = 0; s < x.n_rows; ++s) {
        std::vector<double> row(z.n_rows + 1, none);
        for (arma::uword t = 0; t < z.n_rows; ++t) {
            const double apart = std::abs(static_cast<double>(s) - static_cast<double>(t));
            const double weight = band > 0 ? 1 - apart / static_cast<double>(band) : 1;
            const double most = std::max({row[t], above[t], above[t + 1]});
            if (weight > 0 && most > none) {
                const double log_g =
                    std::log(weight) -
                    arma::accu(arma::square(x.row(s) - z.row(t))) / (2 * sigma * sigma);
                row[t + 1] = log_g - std::log(2 - std::exp(log_g)) + most +
                             std::log(std::exp(row[t] - most) + std::exp(above[t] - most) +
                                      std::exp(above[t + 1] - most));
            }
        }
        above = row;
    }
    return above.back();
}

arma::mat alignments(const Signals& a, const Signals& b, double sigma, Index band) {
    return by_items(a, b, [&](const arma::mat& x, const arma::mat& z) {
        return std::exp(log_alignments(x, z, sigma, band) -
                        (log_alignments(x, x, sigma, band) + log_alignments(z, z, sigma, band)) /
                            2);
    });
}

/// Each subsequence's weight, from every choice of positions.
std::map<std::string, double> subsequences_of(const std::string& text, Index length, double decay) {
    std::map<std::string, double> weights;
    for (unsigned chosen = 1; chosen < 1U << text.size(); ++chosen) {
        std::string own;
        for (std::size_t k = 0; k < text.size(); ++k) {
            own += (chosen >> k & 1) != 0 ? text.substr(k, 1) : "";
        }
        if (std::ssize(own) == length) {
            weights[own] += std::pow(decay, std::bit_width(chosen) - std::countr_zero(chosen));
        }
    }
    return weights;
}

} // namespace

BOOST_AUTO_TEST_SUITE(kernels_sequences)

BOOST_AUTO_TEST_CASE(global_alignment_conforms) {
    Random random(1);
    for (const auto& [channels, band] : {std::pair<Index, Index>{1, 0}, {3, 0}, {1, 1}, {2, 6}}) {
        const auto signals = [&, channels = channels](Index count) {
            Signals all(count);
            std::ranges::generate(all,
                                  [&] { return random.normal(random.whole(1, 12), channels); });
            return all;
        };
        Signals train = signals(37);
        train[3] = random.normal(70, channels);
        const Signals test = signals(3);
        for (const double sigma :
             {0.7, 2.5, 8.0, 30.0}) { // each takes its exponentials another way
            const arma::mat dense = alignments(train, train, sigma, band);
            const arma::mat cross = alignments(test, train, sigma, band);
            for_each_target([&, band = band] {
                check_kernel(global_alignment({.sigma = sigma, .band = band}),
                             Samples::series(train), dense, Samples::series(test), cross);
            });
        }
    }
}

BOOST_AUTO_TEST_CASE(long_series_are_right_even_when_tiny) {
    const arma::vec time = arma::linspace(0, 1, 2000);
    const Signals x = {arma::sin(20 * time), arma::sin(20 * arma::square(time.head(1500) / 0.75)),
                       4 * arma::cos(9 * time)};
    const Signals first = {x[0]};
    const arma::mat expected = alignments(x, first, 8, 0);
    BOOST_TEST((expected.min() > 1e-280 && expected.min() < 1e-50));
    const arma::mat actual =
        global_alignment({.sigma = 8})(Samples::series(x), Samples::series(first));
    BOOST_TEST(near(actual / expected, arma::ones(3), 1e-8));
}

BOOST_AUTO_TEST_CASE(hard_series_have_their_values) {
    const Kernel kernel = global_alignment({.sigma = 1});
    const Samples x = Samples::series({arma::vec{0, 1, 2}, arma::vec{0, 2}, arma::vec{0, 2, NAN}});
    BOOST_TEST(near(kernel(x, x).row(0), arma::rowvec{1, 0.5311120, 0.5311120}, 1e-7));
    const Samples flat =
        Samples::series({arma::vec{1, 1, 1}, arma::vec{2, 2, 2}, arma::vec{1, 1, 1}});
    BOOST_TEST(near(kernel(flat, flat)(0, 1), 0.03012067, 1e-8));
    const auto sigma_of = [](const Samples& own) {
        return *Gram(global_alignment(), own).kernel().parameter("sigma");
    };
    BOOST_TEST(near(sigma_of(flat), std::sqrt(3), 1e-12));
    BOOST_TEST(sigma_of(Samples::series({arma::vec{5, 5}})) == 1);
    // The median distance between two normal numbers is 0.954.
    BOOST_TEST(near(sigma_of(Samples::series({Random(1).normal(400, 1), Random(2).normal(400, 1)})),
                    0.954 * 20, 0.1));
}

BOOST_AUTO_TEST_CASE(bad_series_are_named) {
    const auto refused = [](const arma::mat& own, std::string_view cause) {
        BOOST_TEST(throws([&] { Samples::series({arma::vec{1}, own}); }, cause));
    };
    refused(arma::vec{0, NAN, 2}, "series 1 (numbered from 0): step 1 (numbered from 0) is NaN");
    refused(arma::vec{0, INFINITY}, "is infinite");
    refused(arma::vec{NAN, NAN}, "has 0 steps");
    refused(arma::ones(3, 2), "2 channels");
    refused(arma::ones(1'000'001), "from 1 to 1000000");
    const Samples one = Samples::series({arma::ones(100'001)});
    BOOST_TEST(throws([&] { Gram(global_alignment(), one); }, "without a band"));
    BOOST_TEST(near(Gram(global_alignment({.band = 3}), one).matrix()(0, 0), 1, 1e-9));
    BOOST_TEST(throws(
        [] {
            global_alignment()(Samples::series({arma::ones(2, 2)}),
                               Samples::series({arma::vec{1}}));
        },
        "training series had 1"));
    BOOST_TEST(throws([] { Gram(global_alignment(), points({1})); }, "needs series"));
}

BOOST_AUTO_TEST_CASE(subsequence_conforms) {
    Random random(2);
    const auto texts = [&](Index count) {
        std::vector<std::string> all(count);
        for (std::string& text : all) {
            text.resize(random.whole(0, 9));
            std::ranges::generate(text, [&] { return static_cast<char>(random.whole(0, 2)); });
        }
        return all;
    };
    const std::vector<std::string> train = texts(35);
    const std::vector<std::string> test = texts(4);
    for (const SubsequenceKernelOptions& options :
         {SubsequenceKernelOptions{}, {.length = 1, .decay = 0.3}, {.length = 4, .decay = 1}}) {
        const auto pair = [&](const std::string& x, const std::string& z) {
            auto others = subsequences_of(z, options.length, options.decay);
            double sum = 0;
            for (const auto& [own, weight] : subsequences_of(x, options.length, options.decay)) {
                sum += weight * others[own];
            }
            return sum;
        };
        const arma::mat dense = by_items(train, train, pair);
        for_each_target([&] {
            check_kernel(subsequence(options), Samples::strings(train), dense,
                         Samples::strings(test), by_items(test, train, pair));
        });
    }
    // Only "ça" is shared, with a span of two code points in each.
    BOOST_TEST(
        near(subsequence({.length = 2})(Samples::strings({"çat"}), Samples::strings({"çar"}))[0],
             0.0625, 1e-15));
    BOOST_TEST(throws<OptionError>([] { subsequence({.decay = 1.5}); }, "at most 100 and 1"));
    BOOST_TEST(throws([] { Gram(subsequence(), Samples::strings({std::string(100'001, 'a')})); },
                      "at most 100000"));
}

BOOST_AUTO_TEST_CASE(one_long_pair_can_be_stopped) {
    // Each pair would take minutes, so the stop must be seen inside it.
    const Control control{.time_limit = 0.05};
    const Samples text = Samples::strings({std::string(100'000, 'a')});
    const Samples signal = Samples::series({arma::mat(arma::zeros(100'000, 8))});
    BOOST_TEST(throws<Stopped>(
        [&] { Gram(subsequence({.length = 50}), text, control).matrix(control); }, "time limit"));
    BOOST_TEST(throws<Stopped>(
        [&] { Gram(global_alignment({.sigma = 1}), signal, control).matrix(control); },
        "time limit"));
}

BOOST_AUTO_TEST_SUITE_END()

#include "support/conformance.hpp"

#include <mercer/detail/kernel_table.hpp>

using namespace mercer;
using namespace mercer::test;

namespace {

using Text = std::vector<std::string>; // one symbol each

std::vector<Text> random_texts(Random& random, Index count) {
    const Text alphabet = {"A", "é", "è", "語", std::string(1, '\0')};
    std::vector<Text> texts(count);
    for (Text& text : texts) {
        text.resize(random.whole(0, 14));
        std::ranges::generate(text,
                              [&] { return alphabet[std::max<Index>(random.whole(-4, 4), 0)]; });
    }
    return texts;
}

Samples joined(const std::vector<Text>& texts) {
    std::vector<std::string> strings;
    for (const Text& text : texts) {
        strings.push_back(std::accumulate(text.begin(), text.end(), std::string()));
    }
    return Samples::strings(strings);
}

/// Σ weight(i, j, k) over the equal substrings of length k at i in a and j in b.
arma::mat matches(const std::vector<Text>& as, const std::vector<Text>& bs,
                  double (*weight)(Index, Index, Index)) {
    arma::mat result(as.size(), bs.size(), arma::fill::zeros);
    for (arma::uword at = 0; at < result.n_elem; ++at) {
        const Text& a = as[at % as.size()];
        const Text& b = bs[at / as.size()];
        for (Index i = 0; i < std::ssize(a); ++i) {
            for (Index j = 0; j < std::ssize(b); ++j) {
                for (Index k = 0;
                     i + k < std::ssize(a) && j + k < std::ssize(b) && a[i + k] == b[j + k]; ++k) {
                    result[at] += weight(i, j, k + 1);
                }
            }
        }
    }
    return result;
}

double spectrum_3(Index, Index, Index k) { return k == 3 ? 1 : 0; }
double weighted_4(Index i, Index j, Index k) {
    return i == j && k <= 4 ? static_cast<double>(5 - k) / 10 : 0;
}

} // namespace

BOOST_AUTO_TEST_SUITE(kernels_conformance)

BOOST_AUTO_TEST_CASE(every_kernel_in_the_table_is_tested) {
    std::string tested =
        "spectrum( words( weighted_degree( subsequence( weisfeiler_lehman( wl_assignment( warped( "
        "shortest_path( global_alignment( precomputed( part( on( fourier("; // by their own cases
    for (const Index features : {3, 4}) {
        for (const Twin& twin : vector_twins(features)) {
            tested += twin.kernel.text();
        }
    }
    for (const detail::KernelType* type : detail::kernel_table()) {
        BOOST_TEST(contains(tested, std::string(type->name) + "("));
    }
}

BOOST_AUTO_TEST_CASE(kernels_on_vectors) {
    for_each_target([] {
        for (const auto& [features, density] : {std::pair{5, 0.8}, {40, 0.15}}) { // both layouts
            for (const Twin& twin : vector_twins(features)) {
                check_twin(twin, 70, features, density);
                const std::string text = twin.kernel.text();
                if (!contains(text, "chi2") && !contains(text, "histogram") &&
                    !contains(text, "ruzicka") && !contains(text, "roots")) {
                    check_twin(twin, 20, features, density, true);
                }
            }
        }
    });
}

BOOST_AUTO_TEST_CASE(every_kernel_and_rule_has_a_gradient_in_each_length_scale) {
    for (const auto& [features, density] : {std::pair{4, 0.8}, {150, 0.1}}) {
        arma::mat x = arma::abs(Random(1).sparse(50, features, density)) / (features > 4 ? 4 : 1);
        x.row(1) = x.row(0);
        x.row(2).zeros();
        const auto scales =
            arma::conv_to<std::vector<double>>::from(arma::linspace(0.7, 2, features));
        for (const Twin& twin : vector_twins(features)) {
            for (const Kernel& kernel :
                 {length_scales(twin.kernel, scales),
                  length_scales(normalize(normalize(twin.kernel + constant(1e3)) + linear()),
                                scales)}) {
                BOOST_TEST_CONTEXT(kernel.text().substr(0, 90)) {
                    check_gradient(kernel, Samples::rows(x));
                    check_gradient(kernel, sparse_rows(x));
                }
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(equal_parameters_keep_their_own_gradients) {
    const Samples x = Samples::rows(arma::mat(arma::round(3 * Random(1).normal(230, 2))));
    check_gradient(
        length_scales(rbf({.gamma = 0.1})) + length_scales(matern()) * length_scales(linear()), x);
    check_gradient(periodic({.period = 2}) + 2 * periodic({.period = 2}), x); // some images are 0
    check_gradient(length_scales(standardize(length_scales(on(matern(), {1, 1, 0})))), x);

    const Gram gram(rbf(), x);
    BOOST_TEST(throws([&] { gram.gradient(arma::ones(230, 3)); }, "3 columns of weights"));
    BOOST_TEST(
        throws([&] { gram.gradient(arma::ones(230, 3), arma::ones(230, 2)); }, "must agree"));
    BOOST_TEST(
        throws([&] { nystroem(gram, {.rank = 5}).gradient(arma::ones(230, 230)); }, "low rank"));
}

BOOST_AUTO_TEST_CASE(length_scales_start_at_the_deviations_and_have_paths) {
    const arma::mat x = {{0, 5, 1}, {4, 5, 2}};
    const Kernel kernel = Gram(length_scales(rbf({.gamma = 3})), Samples::rows(x)).kernel();
    BOOST_TEST(kernel.text() == "length_scales(rbf(gamma=3), scales=[2, 1, 0.5])");
    BOOST_TEST(kernel.parameters()[0].path == "rbf.gamma");
    BOOST_TEST(kernel.parameters()[3].path == "length_scales.scales[2]");
    BOOST_TEST(kernel.with("scales[1]", 7).parameter("length_scales.scales[1]").value() == 7);
    BOOST_TEST(
        throws<OptionError>([&] { kernel.with("scales[3]", 1); }, "length_scales.scales[0]"));
    BOOST_TEST(throws<OptionError>([&] { kernel.with("scales[1]", 0); }, "above 0"));
}

BOOST_AUTO_TEST_CASE(random_expressions) {
    for (int seed = 0; seed < 60; ++seed) {
        Random random(seed);
        const Index features = seed % 3 == 0 ? 36 : 4;
        check_twin(random_twin(random, features, 1 + seed % 4), seed % 10 == 0 ? 210 : 25, features,
                   seed % 3 == 0 ? 0.15 : 0.9);
    }
}

BOOST_AUTO_TEST_CASE(kernels_on_strings) {
    Random random(1);
    const std::vector<Text> train = random_texts(random, 80);
    const std::vector<Text> test = random_texts(random, 9);
    for_each_target([&] {
        for (const auto& [kernel, weight] :
             {std::pair{spectrum(), &spectrum_3}, {weighted_degree({.degree = 4}), &weighted_4}}) {
            const arma::mat dense = matches(train, train, weight);
            const arma::mat cross = matches(test, train, weight);
            check_kernel(kernel, joined(train), dense, joined(test), cross);

            const arma::vec own = 1 / arma::sqrt(dense.diag() + 1e-300);
            const arma::vec tests_own = 1 / arma::sqrt(matches(test, test, weight).diag() + 1e-300);
            check_kernel(normalize(kernel), joined(train), dense % (own * own.t()), joined(test),
                         cross % (tests_own * own.t()));
        }
    });
}

BOOST_AUTO_TEST_CASE(samples_of_several_kinds) {
    struct Interval {
        double length;
    };
    Random random(2);
    const std::vector<Text> texts = random_texts(random, 60);
    const arma::mat x = random.normal(60, 2);
    const arma::mat y = random.normal(60, 3);
    const arma::vec lengths = arma::abs(random.normal(60, 1));
    std::vector<Interval> intervals;
    std::ranges::transform(lengths, std::back_inserter(intervals),
                           [](double length) { return Interval{length}; });
    const Kernel overlap = custom_kernel<Interval>(
        "overlap", [](Interval a, Interval b) { return std::min(a.length, b.length); });

    const Samples all = Samples::join(
        {joined(texts), Samples::rows(x), Samples::of(intervals), Samples::precomputed(y * y.t())});
    const Kernel kernel =
        part(spectrum(), 0) + part(linear(), 1) * part(overlap, 2) + part(precomputed(), 3);
    const arma::mat dense =
        matches(texts, texts, spectrum_3) + y * y.t() +
        x * x.t() % arma::min(arma::repmat(lengths, 1, 60), arma::repmat(lengths.t(), 60, 1));
    check_kernel(kernel, all, dense, all.subset(std::vector<Index>{7, 3}),
                 dense.rows(arma::uvec{7, 3}));

    // The model needs the user's function and type back.
    std::vector<Label> labels(60);
    std::fill_n(labels.begin(), 30, 1);
    const SvcModel model = Svc().fit(Gram(kernel, all), labels);
    Registry registry;
    BOOST_TEST(throws([&] { reloaded(model, registry); }, "its codec"));
    registry.add<Interval>(
        "interval",
        [](const Interval& item) {
            return std::string(reinterpret_cast<const char*>(&item), sizeof item);
        },
        [](std::string_view bytes) {
            Interval item = {};
            bytes.copy(reinterpret_cast<char*>(&item), sizeof item);
            return item;
        });
    BOOST_TEST(throws([&] { reloaded(model, registry); }, "function named \"overlap\""));
    BOOST_TEST(near(SvcModel(reloaded(model, registry.add(overlap))).decision_values(all),
                    model.decision_values(all), 0));
}

BOOST_AUTO_TEST_CASE(precomputed_matrices) {
    Random random(3);
    const arma::mat x = random.normal(50, 4);
    const arma::mat z = random.normal(50, 4); // as many, so the test matrix is square too
    const Samples train = Samples::precomputed(x * x.t());
    check_kernel(precomputed(), train, x * x.t(), Samples::precomputed(z * x.t()), z * x.t());

    const arma::mat a = arma::normalise(x, 2, 1);
    const auto diagonal = arma::conv_to<std::vector<double>>::from(arma::sum(arma::square(z), 1));
    const Kernel unit = normalize(precomputed());
    check_kernel(unit, train, a * a.t(), Samples::precomputed(z * x.t(), diagonal),
                 arma::normalise(z, 2, 1) * a.t());
    BOOST_TEST(
        throws([&] { unit(Samples::precomputed(z * x.t()), train); }, "give their diagonal"));
    BOOST_TEST(throws([&] { unit(Samples::precomputed(z), train); }, "each of the 50 training"));
    BOOST_TEST(throws([&] { Gram(precomputed(), Samples::precomputed(z)); }, "must be square"));
}

BOOST_AUTO_TEST_SUITE_END()

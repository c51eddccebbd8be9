// Peak allocation beside the memory budget.

#include "support/allocations.hpp"
#include "support/every_algorithm.hpp"

#include <fmt/format.h>
#include <oneapi/tbb/global_control.h>

#include <any>
#include <future>

using namespace mercer;
using namespace mercer::test;

namespace mercer::test {

/// Runs calls under a budget, on more threads than a small machine has.
class Meter {
public:
    using Call = std::function<std::any(const Control&)>;

    /// The call must work within `megabytes`.
    static void fits(const std::string& name, Index megabytes, const Call& call) {
        const Control control{.threads = 6, .memory = megabytes << 20};
        const Index before = allocated_bytes();
        take_peak_bytes();
        // On a new thread, which has no workspace left from earlier calls.
        std::any result = std::async(std::launch::async, [&] { return call(control); }).get();
        const Index peak = take_peak_bytes();
        const Index with_result = allocated_bytes();
        result.reset();
        const auto used =
            static_cast<double>(peak - before - (with_result - allocated_bytes())) / 0x1p20;
        const std::string figures = fmt::format("{} took {:.1f} MB of {}", name, used, megabytes);
        BOOST_TEST_MESSAGE(figures);
        BOOST_TEST(used <= 1.25 * static_cast<double>(megabytes), figures);
#ifndef MERCER_SANITIZED
        BOOST_TEST(used > 0, name << " was not measured");
#endif
    }

    /// Or else it must be refused, with a size in which it does work.
    static void fits_or_names_its_size(const std::string& name, Index megabytes, const Call& call) {
        try {
            fits(name, megabytes, call);
        } catch (const DataError& error) {
            const std::string message = error.what();
            BOOST_TEST_REQUIRE(contains(message, "but the memory budget is"));
            BOOST_TEST(take_peak_bytes() - allocated_bytes() < (megabytes << 20),
                       name << " was refused late");
            fits(name + " (at the size it asked for)",
                 std::stoi(message.substr(message.find("takes ") + 6)), call);
        }
    }

private:
    tbb::global_control many_threads_{tbb::global_control::max_allowed_parallelism, 6};
};

Samples random_sparse_rows(Index size, Index entries, Index width) {
    Random random(1);
    std::vector<Index> starts = {0};
    std::vector<std::int32_t> columns;
    std::vector<double> values;
    for (Index i = 0; i < size; ++i) {
        for (Index k = 0; k < entries; ++k) {
            const Index place =
                k < 3 ? i % 3
                      : random.whole(0, width / entries - 1); // the first few tell the class
            columns.push_back(static_cast<std::int32_t>(k * (width / entries) + place));
            values.push_back(random.uniform() + 0.5);
        }
        starts.push_back(std::ssize(values));
    }
    return Samples::sparse(starts, columns, values, width);
}

std::vector<Label> labels_in_turn(Index size, Index classes) {
    std::vector<Label> y(size);
    std::ranges::generate(y, [&, next = Index{0}]() mutable { return next++ % classes; });
    return y;
}

} // namespace mercer::test

BOOST_FIXTURE_TEST_SUITE(algorithms_memory, Meter)

BOOST_AUTO_TEST_CASE(a_test_of_conditional_independence_keeps_to_its_budget) {
    const arma::mat values = Random(1).normal(8000, 5);
    fits("kci", 16, [&](const Control& c) {
        return kci(values.col(0), values.col(1), values.tail_cols(3), {}, c);
    });
}

BOOST_AUTO_TEST_CASE(every_algorithm_and_statistic_keeps_to_a_small_budget) {
    const Blobs narrow(1, 2400, 8, 3, 3);
    const Blobs wide(1, 1200, 150, 3, 6);
    const std::map<std::string, std::pair<Samples, std::vector<Label>>> kinds = {
        {"dense", {Samples::rows(narrow.x), narrow.y}},
        {"wide", {Samples::rows(wide.x), wide.y}},
        {"sparse", {random_sparse_rows(1500, 12, 900), labels_in_turn(1500, 3)}}};
    for (const auto& entry : kinds) {
        const Samples& x = entry.second.first;
        const std::vector<Label>& y = entry.second.second;
        const Gram exact(rbf({.gamma = 0.5 * *Gram(rbf(), x).kernel().parameter("gamma")}), x);
        fits(entry.first + " landmarks", 6,
             [&](const Control& c) { return nystroem(exact, {.rank = 150}, c); });
        fits(entry.first + " frequencies", 6,
             [&](const Control& c) { return random_fourier(exact, {.rank = 150}, c); });
        const std::map<std::string, Gram> grams = {
            {" exact ", exact},
            {" Nystroem ", nystroem(exact, {.rank = 150})},
            {" Fourier ", random_fourier(exact, {.rank = 150})}};
        for (const auto& named : grams) {
            const std::string prefix = entry.first + named.first;
            const Gram& gram = named.second;
            for (const Fitter& algorithm : every_algorithm(1e3)) {
                fits(prefix + algorithm.name, 6,
                     [&](const Control& c) { return algorithm.fit(gram, y, c); });
            }
            const Gram other(linear(), points({y.begin(), y.end()}));
            fits(prefix + "hsic", 6,
                 [&](const Control& c) { return hsic(gram, other, {.permutations = 9}, c); });
            fits(prefix + "mmd", 6,
                 [&](const Control& c) { return mmd(gram, 600, {.permutations = 99}, c); });
            fits(prefix + "alignment", 6,
                 [&](const Control& c) { return centred_alignment(gram, other, c); });
            fits(prefix + "check", 6, [&](const Control& c) { return check_mercer(gram, c); });
            fits(prefix + "expansion", 6,
                 [&](const Control& c) { return mercer_expansion(gram, 2, c); });
            const arma::vec targets = arma::conv_to<arma::vec>::from(y);
            fits(prefix + "quadratic program", 6, [&](const Control& c) {
                return solve_qp(gram, {.linear = -targets, .lower = -1, .upper = 1}, c);
            });
            fits(prefix + "factor", 6, [&](const Control& c) {
                const Factor factor = factorize(gram, 1, c);
                return factor.solve(targets)[0] + factor.log_determinant() +
                       factor.inverse_diagonal()[0];
            });
            fits(prefix + "pivoted Cholesky", 6,
                 [&](const Control& c) { return pivoted_cholesky(gram, {.rank = 60}, c); });
        }
        const RidgeModel ridge = KernelRidge().fit(exact, std::vector<double>(y.begin(), y.end()));
        const Samples some = x.subset(std::vector<Index>{1, 2, 3, 4, 5, 6});
        fits(entry.first + " predict", 6, [&](const Control& c) { return ridge.predict(x, c); });
        fits(entry.first + " variance", 6,
             [&](const Control& c) { return ridge.variance(some, c); });
        fits(entry.first + " tune", 8, [&](const Control& c) {
            return tune(Svc{}, exact.kernel(), x, Labels(y),
                        {.grid = {{"c", {0.1, 1}}}, .folds = 3}, c);
        });
    }
}

BOOST_AUTO_TEST_CASE(learning_holds_one_square_or_keeps_to_the_budget) {
    const Blobs data(1, 1500, 6, 3, 3);
    const Samples x = Samples::rows(data.x);
    const arma::vec y = arma::sin(data.x.col(0)) + 0.1 * Random(2).normal(1500, 1);
    const Gram gram(length_scales(matern()), x);
    const GaussianProcess brief{.max_iterations = 2};
    fits("a step by Cholesky", 23, [&](const Control& c) { // the matrix is 17.2 MB
        GpModel model = brief.fit(gram, y, c);
        BOOST_CHECK(contains(model.summary().method, "Cholesky"));
        return model;
    });
    fits("a step by iteration", 8, [&](const Control& c) { return brief.fit(gram, y, c); });
    fits_or_names_its_size("a step with many neighbours", 6, [&](const Control& c) {
        return GaussianProcess{.max_iterations = 2, .neighbours = 60}.fit(gram, y, c);
    });
    fits("a step on counts", 24, [&](const Control& c) {
        return GaussianProcess{.max_iterations = 2, .likelihood = Likelihood::poisson}.fit(
            gram, arma::round(arma::exp(y)), c);
    });
    fits("a step on landmarks", 6,
         [&](const Control& c) { return brief.fit(nystroem(gram, {.rank = 150}, c), y, c); });
    fits("learning for classes", 8,
         [&](const Control& c) { return learn_kernel(gram, data.y, {.max_iterations = 2}, c); });
    fits("a gradient", 5, [&](const Control& c) { return gram.gradient(y, y, c); });
    const GpModel model = brief.fit(gram, y);
    fits("variances", 6, [&](const Control& c) { return model.variance(x, c); });
    fits_or_names_its_size("a covariance", 6,
                           [&](const Control& c) { return model.covariance(x, c); });
}

BOOST_AUTO_TEST_CASE(shapes_that_are_long_in_one_direction_fit) {
    const Gram few(rbf(), Samples::rows(Random(1).normal(20, 3)));
    const std::vector<Label> y = labels_in_turn(20, 2);
    for (const Fitter& algorithm : every_algorithm(1e3)) {
        fits("rank 8000 on 20 rows: " + algorithm.name, 20, [&](const Control& c) {
            return algorithm.fit(random_fourier(few, {.rank = 8000}, c), y, c);
        });
    }
    for (const Index entries : {200, 20'000}) {
        const Samples x = random_sparse_rows(128, entries, 200'000);
        fits("long sparse rows", 10, [&](const Control& c) {
            return Svc().fit(Gram(rbf(), x), labels_in_turn(128, 2), c);
        });
    }
    const Gram wide(rbf(), Samples::rows(Random(1).normal(400, 5000)));
    fits("wide hsic", 5, [&](const Control& c) { return hsic(wide, wide, {}, c); });
    const Gram pooled(rbf(), Samples::rows(Random(1).normal(20'000, 2)));
    fits("long mmd", 5,
         [&](const Control& c) { return mmd(pooled, 10'000, {.permutations = 64}, c); });
    const Samples mixed = Samples::rows(arma::mat(arma::pow(Random(1).normal(20'000, 4), 3)));
    fits("long ica", 20, [&](const Control& c) {
        return KernelIca{.restarts = 1, .max_iterations = 3}.fit(mixed, c);
    });
    const Gram many(rbf(), Samples::rows(Random(1).normal(200'000, 2)));
    const arma::mat targets = Random(2).normal(200'000, 1);
    fits("long low-rank ridge", 5, [&](const Control& c) {
        return KernelRidge().fit(nystroem(many, {.rank = 30}, c), targets, c);
    });
}

BOOST_AUTO_TEST_CASE(the_patterns_of_graphs_count_in_the_budget) {
    Random random(1);
    const auto paths = [&](Index count, Index nodes) {
        std::vector<LabelledGraph> graphs(count, {.nodes = nodes});
        for (LabelledGraph& graph : graphs) {
            for (Index a = 0; a < nodes; ++a) {
                graph.node_labels.push_back(random.whole(0, 1000));
                graph.edges.emplace_back(a, (a + 1) % nodes);
            }
        }
        return Samples::graphs(graphs);
    };
    for (const auto& own : {std::pair(weisfeiler_lehman({.iterations = 10}), paths(3000, 30)),
                            std::pair(shortest_path(), paths(4, 1000))}) {
        const Control control{.memory = 16 << 20};
        const Index before = allocated_bytes();
        take_peak_bytes();
        BOOST_TEST(throws([&] { Gram(own.first, own.second, control); }, "memory budget"));
        BOOST_TEST(take_peak_bytes() - before < (20 << 20), own.first);
    }
    const Samples few = paths(100, 30);
    fits("graphs", 16, [&](const Control& c) { return Gram(weisfeiler_lehman(), few, c); });
}

BOOST_AUTO_TEST_CASE(what_cannot_fit_is_refused_with_a_size_that_will_do) {
    const Blobs data(1, 2000, 4, 30, 1);
    const Gram gram(rbf(), Samples::rows(data.x));
    const Gram low_rank = nystroem(gram, {.rank = 450});
    const auto check = [](const std::string& name, const Call& call) {
        fits_or_names_its_size(name, 5, call);
    };
    check("100 components",
          [&](const Control& c) { return KernelPca{.components = 100}.fit(gram, c); });
    check("400 components", [&](const Control& c) {
        return KernelPca{.components = 400}.fit(gram.subset(std::vector<Index>(700, 1)), c);
    });
    check("100 targets", [&, y = Random(1).normal(2000, 100)](const Control& c) {
        return KernelRidge().fit(gram, y, c);
    });
    check("700 landmarks", [&](const Control& c) { return nystroem(gram, {.rank = 700}, c); });
    for (const Gram& own : {gram, low_rank}) {
        check("30 classes", [&](const Control& c) { return KernelLogistic().fit(own, data.y, c); });
        check("30 classes by pairs",
              [&](const Control& c) { return Svc{.max_iterations = 3}.fit(own, data.y, c); });
        check("300 clusters", [&](const Control& c) {
            return KernelKMeans{.clusters = 300, .restarts = 2, .max_iterations = 3}.fit(own, c);
        });
    }
    check("PCA at rank 450", [&](const Control& c) { return KernelPca().fit(low_rank, c); });
    const Blobs large(1, 40'000, 2, 2, 5);
    const Gram long_gram(rbf(), Samples::rows(large.x));
    check("40,000 samples", [&](const Control& c) { return Svc().fit(long_gram, large.y, c); });
    BOOST_TEST(throws([&] { KernelPca{.components = 100}.fit(gram, {.memory = 5 << 20}); },
                      "finding 100 components takes"));
}

BOOST_AUTO_TEST_SUITE_END()

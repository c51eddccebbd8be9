// Every algorithm on graphs, series, fingerprints and sequences, against its precomputed matrix.

#include "support/structured.hpp"
#include "support/every_algorithm.hpp"

#include <mercer/detail/indices.hpp>

using namespace mercer;
using namespace mercer::test;

namespace {

/// Three classes, each described in four ways.
struct Specimens {
    explicit Specimens(Index size) {
        Random random(size);
        std::vector<LabelledGraph> graphs;
        std::vector<arma::mat> series;
        std::vector<std::string> texts(size);
        arma::mat bits(size, 100);
        for (Index i = 0; i < size; ++i) {
            y.push_back(i % 3);
            const auto own = static_cast<double>(i % 3);
            graphs.push_back(random_graph(random, 10, 0.15 + 0.2 * own));
            series.emplace_back(random.normal(random.whole(5, 9), 2) + own);
            for (int k = 0; k < 10; ++k) {
                texts[i] +=
                    static_cast<char>('a' + (random.uniform() < 0.4 ? i % 3 : random.whole(0, 3)));
            }
            bits.row(i) = arma::abs(arma::sign(random.sparse(1, 100, 0.1 + 0.2 * own)));
        }
        kinds = {Samples::graphs(graphs), Samples::series(series), Samples::strings(texts),
                 Samples::rows(bits)};
    }

    std::vector<std::pair<Kernel, Samples>> jobs() const {
        const Kernel sum = part(normalize(wl_assignment()), 0) + part(global_alignment(), 1) +
                           part(subsequence(), 2) * part(ruzicka(), 3);
        return {{normalize(weisfeiler_lehman()) + normalize(shortest_path()), kinds[0]},
                {global_alignment(), kinds[1]},
                {normalize(subsequence()), kinds[2]},
                {tanimoto(), kinds[3]},
                {sum, Samples::join(kinds)}};
    }

    std::vector<Label> y;
    std::vector<Samples> kinds;
};

} // namespace

BOOST_AUTO_TEST_SUITE(algorithms_structured)

BOOST_AUTO_TEST_CASE(every_algorithm_agrees_with_the_matrix_and_saves) {
    const Specimens data(75);
    const std::vector<Label> y(data.y.begin(), data.y.begin() + 66);
    for (const auto& [kernel, all] : data.jobs()) {
        const Samples train = all.subset(detail::sequence(66));
        const Samples test = all.subset(detail::sequence(9, 66));
        const Gram gram(kernel, train);
        const Gram table(precomputed(), Samples::precomputed(gram.matrix()));
        const Samples rows = Samples::precomputed(gram.kernel()(test, train));
        BOOST_TEST((check_mercer(gram).verdict != Verdict::indefinite));
        for (const auto& [name, fit] : every_algorithm()) {
            BOOST_TEST_CONTEXT(name << " on " << kernel) {
                const Model model = fit(gram, y, {});
                const arma::mat values = model.expansion()(test);
                BOOST_TEST(near(values, fit(table, y, {}).expansion()(rows), 1e-4));
                BOOST_TEST(near(reloaded(model).expansion()(test), values, 0));
                const Model low = fit(nystroem(gram, {.rank = 66}), y, {});
                BOOST_TEST(near(reloaded(low).expansion()(test), values, 1e-3));
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(searches_processes_and_tests_take_them) {
    const Specimens data(90);
    for (const auto& [kernel, x] : data.jobs()) {
        BOOST_TEST_CONTEXT(kernel) {
            const TuneResult search = tune(Svc(), kernel, x, Labels(data.y), {.folds = 3});
            BOOST_TEST(search.candidates[search.best].score > 0.5);

            const Gram gram(kernel, x);
            const arma::vec y = arma::conv_to<arma::vec>::from(data.y);
            const GpModel model = GaussianProcess().fit(gram, y);
            const arma::mat k = Gram(model.kernel(), x).matrix();
            const arma::mat inverse =
                arma::inv(k + (model.noise() + model.jitter()) * arma::eye(90, 90));
            BOOST_TEST(near(model.predict(x),
                            k * inverse * (y - model.intercepts()[0]) + model.intercepts()[0],
                            1e-4));
            BOOST_TEST(
                near(GpModel(reloaded(model)).variance(x), model.covariance(x).diag(), 1e-6));

            const std::vector<Index> first = {0, 3, 6, 9, 12, 15, 18, 21, 24, 27, 30, 33};
            const auto shifted = [&, &x = x](Index by) {
                std::vector<Index> rows = first;
                std::ranges::for_each(rows, [=](Index& row) { row += by; });
                return x.subset(rows);
            };
            BOOST_TEST(mmd(kernel, shifted(0), shifted(2), {.permutations = 99}).p_value < 0.2);
        }
    }
}

BOOST_AUTO_TEST_SUITE_END()

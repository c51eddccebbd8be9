#include "support/support.hpp"

using namespace mercer;
using namespace mercer::test;

BOOST_AUTO_TEST_SUITE(algorithms_kmeans)

BOOST_AUTO_TEST_CASE(is_a_fixed_point_of_lloyd_on_explicit_features) {
    for (std::uint64_t seed = 0; seed < 8; ++seed) {
        Random random(seed);
        const Samples x = Samples::rows(Blobs(seed, random.whole(50, 400), 3, 4).x);
        const Samples test = Samples::rows(random.normal(30, 3));
        arma::vec w = arma::abs(random.normal(x.size(), 1));
        w[3] = 0;
        const PolynomialOptions options{.degree = random.whole(1, 2), .coef0 = 0};
        const KernelKMeans kmeans{.clusters = random.whole(1, 12), .restarts = 3, .tolerance = 0};
        const KMeansModel model = kmeans.fit(Gram(polynomial(options), x), w, {.seed = seed});
        const arma::vec labels = arma::conv_to<arma::vec>::from(model.labels());

        const auto distances = [&](const Samples& to) {
            arma::mat result(to.size(), kmeans.clusters);
            for (Index c = 0; c < kmeans.clusters; ++c) {
                const arma::vec shares = arma::normalise(w % (labels == c), 1);
                result.col(c) =
                    arma::sum(arma::square(polynomial_features(to, options).each_row() -
                                           shares.t() * polynomial_features(x, options)),
                              1);
            }
            return result;
        };
        BOOST_TEST(
            near(arma::conv_to<arma::vec>::from(arma::index_min(distances(x), 1)), labels, 0));
        BOOST_TEST(near(arma::conv_to<arma::vec>::from(arma::index_min(distances(test), 1)),
                        Model(model).predict(test), 0));
        BOOST_TEST(
            near(model.summary().objective, arma::dot(w, arma::min(distances(x), 1)), 1e-10));
        BOOST_TEST(std::ranges::is_sorted(model.objectives(),
                                          [](double a, double b) { return a > b * (1 + 1e-12); }));
        // One restart at a time.
        BOOST_TEST(near(kmeans.fit(Gram(polynomial(options), x), w, {.memory = 1, .seed = seed})
                            .summary()
                            .objective,
                        model.summary().objective, 1e-10));
    }
}

BOOST_AUTO_TEST_CASE(separates_concentric_circles) {
    for (std::uint64_t seed = 0; seed < 4; ++seed) {
        Random random(seed);
        arma::mat x = 0.05 * random.normal(400, 2);
        for (arma::uword i = 0; i < 400; ++i) {
            const double angle = static_cast<double>(i) * arma::datum::pi / 100;
            x.row(i) += (i < 200 ? 0.4 : 1) * arma::rowvec{std::cos(angle), std::sin(angle)};
        }
        const auto labels = KernelKMeans{.clusters = 2, .restarts = 30}
                                .fit(Gram(rbf({.gamma = 5}), Samples::rows(x)), {.seed = seed})
                                .labels();
        BOOST_TEST(std::count(labels.begin(), labels.begin() + 200, labels[0]) == 200);
        BOOST_TEST(std::count(labels.begin() + 200, labels.end(), labels[0]) == 0);
    }
}

BOOST_AUTO_TEST_CASE(the_same_clusters_get_the_same_numbers_from_any_seed_and_unit) {
    const std::vector<Label> expected = {0, 1, 1, 0, 2, 1, 3, 2, 0, 3, 3, 2};
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
        const double unit = std::pow(7.0, static_cast<double>(seed % 5) - 2);
        const arma::mat corners = {{10, 0}, {0, 0}, {10, 10}, {0, 10}};
        const arma::mat x = corners.rows(arma::conv_to<arma::uvec>::from(expected)) +
                            0.1 * Random(seed).normal(12, 2);
        const Samples samples = Samples::rows(arma::mat(unit * x));
        const Gram exact(rbf({.gamma = 0.05 / unit / unit}), samples);
        const Gram gram = seed % 2 == 0 ? exact : nystroem(exact, {.rank = 12});
        BOOST_TEST(KernelKMeans{.clusters = 4}.fit(gram, {.seed = seed}).predict(samples) ==
                   expected);
        BOOST_TEST(KernelSpectralClustering{.clusters = 4}.fit(exact, {.seed = seed}).labels() ==
                   expected);
    }
}

BOOST_AUTO_TEST_CASE(too_few_distinct_points) {
    const KMeansModel model =
        KernelKMeans{.clusters = 3}.fit(Gram(rbf(), points({0.1, 0.1, 0.1, 7, 7, 7})));
    BOOST_TEST((warns(model, "only 2 distinct points") && model.summary().converged));
    BOOST_TEST((model.summary().objective == 0 && model.labels()[0] != model.labels()[5]));
    BOOST_TEST(throws([] { KernelKMeans{.clusters = 3}.fit(Gram(rbf(), points({0, 1}))); },
                      "only 2 samples"));
}

BOOST_AUTO_TEST_CASE(no_cluster_stays_empty) {
    for (std::uint64_t seed = 0; seed < 200; ++seed) {
        const Gram gram(linear(), Samples::rows(Random(seed).normal(30, 2)));
        BOOST_TEST(KernelKMeans({.clusters = 12, .restarts = 1})
                       .fit(gram, {.seed = seed})
                       .classes()
                       .size() == 12U);
    }
}

BOOST_AUTO_TEST_CASE(a_coreset_keeps_a_tiny_far_cluster_and_the_end_is_a_fixed_point) {
    Blobs data(5, 100'000, 2, 3, 3);
    data.x.head_rows(6) += 600;
    const Samples x = Samples::rows(data.x);
    const KernelKMeans kmeans{.clusters = 4, .restarts = 4, .tolerance = 0};
    const KMeansModel model = kmeans.fit(nystroem(Gram(linear(), x), {.rank = 2}));
    BOOST_TEST((contains(model.summary().method, "coreset") && model.summary().converged));

    const arma::vec labels = Model(model).predict(x);
    arma::mat distances(x.size(), 4);
    for (arma::uword c = 0; c < 4; ++c) {
        const arma::rowvec mean = arma::mean(data.x.rows(arma::find(labels == c)));
        distances.col(c) = arma::sum(arma::square(data.x.each_row() - mean), 1);
    }
    BOOST_TEST(arma::accu(labels == labels[0]) == 6U);
    BOOST_TEST(near(model.summary().objective, arma::accu(arma::min(distances, 1)), 1e-8));
    BOOST_TEST(near(arma::conv_to<arma::vec>::from(arma::index_min(distances, 1)), labels, 0));
}

BOOST_AUTO_TEST_SUITE_END()

#include "support/every_algorithm.hpp"

#include <bit>

using namespace mercer;
using namespace mercer::test;

BOOST_AUTO_TEST_SUITE(algorithms_shapley)

namespace {

using Groups = std::vector<std::vector<Index>>;
using Payoff = std::function<arma::mat(const arma::mat& rows)>;

Groups single_features(Index count) {
    Groups groups;
    for (Index j = 0; j < count; ++j) {
        groups.push_back({j});
    }
    return groups;
}

/// By the definition: the mean payoff of every subset of the columns, weighted by factorials.
arma::cube enumerated(const Payoff& payoff, const arma::mat& x, const arma::mat& background,
                      const Groups& groups) {
    const auto count = static_cast<unsigned>(groups.size());
    arma::cube result(x.n_rows, count, payoff(x).n_cols, arma::fill::zeros);
    for (arma::uword i = 0; i < x.n_rows; ++i) {
        arma::mat rows = arma::repmat(background, 1U << count, 1);
        for (arma::uword r = 0; r < rows.n_rows; ++r) {
            for (unsigned j = 0; j < count; ++j) {
                for (const Index feature : groups[j]) {
                    rows(r, feature) =
                        (r / background.n_rows >> j & 1) != 0 ? x(i, feature) : rows(r, feature);
                }
            }
        }
        const arma::mat payoffs = payoff(rows);
        for (arma::uword r = 0; r < rows.n_rows; ++r) {
            const auto subset = static_cast<unsigned>(r / background.n_rows);
            const int size = std::popcount(subset);
            for (unsigned j = 0; j < count; ++j) {
                const bool is_in = (subset >> j & 1) != 0;
                const double weight = is_in ? std::tgamma(size) * std::tgamma(count - size + 1)
                                            : -std::tgamma(size + 1) * std::tgamma(count - size);
                result.tube(i, j) +=
                    arma::vec(weight / std::tgamma(count + 1) /
                              static_cast<double>(background.n_rows) * payoffs.row(r).t());
            }
        }
    }
    return result;
}

Payoff payoff_of(const Model& model) {
    return [model](const arma::mat& rows) {
        const Samples x = Samples::rows(rows);
        return model.classes().empty() ? model.predict(x) : model.expansion()(x);
    };
}

arma::mat flat(const arma::cube& values) { return arma::vectorise(values); }

/// Seventy basis samples, which is more than one block, and two functions.
struct Case {
    explicit Case(Index features, std::uint64_t seed = 1)
        : random(seed), basis(draw(70, features)), x(draw(3, features)),
          background(draw(4, features)), coefficients(random.normal(70, 2)) {
        background.row(0).head(2) = x.row(0).head(2);
    }
    /// Some entries are 0, and none is negative.
    arma::mat draw(Index rows, Index features) {
        return arma::abs(random.sparse(rows, features, 0.8));
    }
    Model model(const std::string& kernel) const {
        return Model::from_expansion(
            Gram(parse_kernel(kernel), Samples::rows(basis)).expand(coefficients, {0.5, -2}));
    }
    ShapleyValues explain(const Model& model, const ShapleyOptions& options = {},
                          const Control& control = {}) const {
        return shapley_values(model, Samples::rows(x), Samples::rows(background), options, control);
    }

    Random random;
    arma::mat basis, x, background, coefficients;
};

void check_sums(const ShapleyValues& found, const Payoff& payoff, const arma::mat& x,
                const arma::mat& background) {
    BOOST_TEST(near(arma::rowvec(found.base), arma::mean(payoff(background)), 1e-11));
    const arma::mat sums =
        arma::reshape(flat(arma::sum(found.values, 1)), x.n_rows, found.base.size());
    BOOST_TEST(near(sums.each_row() + arma::rowvec(found.base), payoff(x), 1e-10));
}

/// Each value is within its error, and the errors are not overstated.
void check_within_errors(const ShapleyValues& found, const arma::cube& expected) {
    const arma::vec misses = flat(found.values - expected);
    const arma::vec errors = flat(found.error) + 1e-10 * arma::abs(expected).max();
    BOOST_TEST(arma::abs(misses / errors).max() < 5);
    BOOST_TEST((found.error.max() < 1e-10 || arma::norm(errors) < 3 * arma::norm(misses)));
}

const std::vector<std::string> product_kernels = {
    "rbf(gamma=0.3)",
    "standardize(length_scales(laplacian, scales=[1, 2, 3, 4, 5, 6, 7, 8, 9]))",
    "2 * rbf(on=[0, 3, 4]) * laplacian(on=[4, 5, 8]) + 0.5 * periodic(period=3) + linear + "
    "constant",
    "chi2(gamma=0.2) + histogram_intersection + additive_chi2",
    "matern(on=[0]) * matern(nu=0.5, on=[1]) * rbf + rational_quadratic(on=[7])",
    "warped(rbf, columns=[1, 2], knots=[[0, 1, 2], [0, 0.5, 1]], values=[[0, 2, 3], [1, 0, 1]])",
    "formula('prod(max(0, 1 - abs(x - z) / w)) + sum(x * z^2)', w=2)",
    "formula('exp(0.2 * dot - 0.1 * xx - 0.1 * zz)')",
    "exp(0.1 * linear)",
    "polynomial(degree=2)"};

const std::vector<std::string> other_kernels = {
    "matern(nu=0.5)",
    "length_scales(matern) + laplacian * rational_quadratic",
    "polynomial(degree=5, gamma=0.1, coef0=1)",
    "tanimoto + ruzicka",
    "cosine",
    "rbf * projected(length_scales(matern(nu=0.5)) + laplacian, matrix=[[1, 0], [0, 1], [1, 1], "
    "[2, 0], [0, 2], [1, -1], [1, 2], [2, 1], [3, 0]])",
    "normalize(polynomial(degree=3, coef0=1)) + rbf",
    "rbf + projected(tanimoto, matrix=[[1, 0], [0, 1], [1, 1], [2, 0], [0, 2], [1, -1], [1, 2], "
    "[2, 1], [3, 0]])",
    "formula('tanh(3 * prod(cos(x - z)) + 0.1 * xx)')"};

} // namespace

BOOST_AUTO_TEST_CASE(sums_of_product_kernels_are_exact) {
    const Case own(9);
    for (const std::string& kernel : product_kernels) {
        BOOST_TEST_CONTEXT(kernel) {
            const Model model = own.model(kernel);
            const arma::cube expected =
                enumerated(payoff_of(model), own.x, own.background, single_features(9));
            for_each_target([&] {
                const ShapleyValues found = own.explain(model, {.permutations = 1});
                BOOST_TEST(near(flat(found.values), flat(expected), 1e-11));
                BOOST_TEST(found.error.max() == 0);
                check_sums(found, payoff_of(model), own.x, own.background);
            });
        }
    }
}

BOOST_AUTO_TEST_CASE(other_kernels_are_within_their_stated_errors) {
    const Case own(9);
    for (const std::string& kernel : other_kernels) {
        BOOST_TEST_CONTEXT(kernel) {
            const Model model = own.model(kernel);
            const arma::cube expected =
                enumerated(payoff_of(model), own.x, own.background, single_features(9));
            for_each_target([&] {
                const ShapleyValues found = own.explain(model, {.permutations = 80});
                BOOST_TEST(found.error.max() > 1e-6);
                check_within_errors(found, expected);
                check_sums(found, payoff_of(model), own.x, own.background);
            });
            const ShapleyValues all = own.explain(model, {.permutations = 400});
            BOOST_TEST(near(flat(all.values), flat(expected), 1e-11));
            BOOST_TEST(all.error.max() == 0);
        }
    }
}

BOOST_AUTO_TEST_CASE(few_nodes_serve_for_many_columns_at_any_width) {
    // The shares sum to the change in the product only if the quadrature is right.
    const Case own(150);
    for (const auto* kernel : {"rbf(gamma=0.0002)", "rbf(gamma=0.01)", "laplacian(gamma=0.05)",
                               "formula('prod(1 + 0.2 * sin(3 * (x - z)))')"}) {
        const Model model = own.model(kernel);
        const ShapleyValues found = own.explain(model);
        BOOST_TEST(found.error.max() == 0);
        check_sums(found, payoff_of(model), own.x, own.background);
    }
}

BOOST_AUTO_TEST_CASE(every_algorithm_is_explained_by_groups_of_features) {
    const Blobs data(2, 90, 7, 3);
    const Groups groups = {{6, 0}, {}, {1}, {2, 3, 4}, {5}};
    const arma::mat x = data.x.rows(0, 9);
    const arma::mat background = data.x.rows(20, 39);
    const Gram gram(rbf(), Samples::rows(data.x));
    for (const Gram& own :
         {gram, nystroem(gram, {.rank = 20}), random_fourier(gram, {.rank = 40})}) {
        for (const Fitter& fitter : every_algorithm(1e4)) {
            BOOST_TEST_CONTEXT(fitter.name) {
                const Model model = fitter.fit(own, data.y, {});
                const ShapleyValues found = shapley_values(
                    model, Samples::rows(x), Samples::rows(background), {.columns = groups});
                BOOST_TEST(near(flat(found.values),
                                flat(enumerated(payoff_of(model), x, background, groups)), 1e-9));
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(predictions_that_are_not_sums_over_the_basis_are_explained_too) {
    Random random(3);
    const arma::mat x = random.normal(150, 8);
    const arma::vec signal = x.col(0) % x.col(1) / 2 + arma::sin(x.col(2)) + x.col(3);
    const Gram gram(matern(), Samples::rows(x));
    const auto as_list = [](const arma::vec& y) { return std::vector(y.begin(), y.end()); };
    const Model skewed = AutoRegressor{}.fit(
        Samples::rows(x), as_list(arma::exp(signal + 0.1 * random.normal(150, 1))));
    BOOST_TEST(!near(skewed.predict(Samples::rows(x)), skewed.expansion()(Samples::rows(x)), 0.1));
    for (const Model& model :
         {skewed, Model(GaussianProcess{.neighbours = 8}.fit(gram, as_list(signal))),
          Model(GaussianProcess{.likelihood = Likelihood::poisson}.fit(
              gram, as_list(arma::round(arma::exp(signal / 2)))))}) {
        const arma::mat rows = x.rows(0, 1);
        const arma::mat background = x.rows(10, 19);
        const ShapleyValues found = shapley_values(
            model, Samples::rows(rows), Samples::rows(background), {.permutations = 120});
        BOOST_TEST(found.error.max() > 0);
        check_within_errors(found,
                            enumerated(payoff_of(model), rows, background, single_features(8)));
        check_sums(found, payoff_of(model), rows, background);
    }
}

BOOST_AUTO_TEST_CASE(values_do_not_depend_on_units_origin_storage_or_other_rows) {
    for (const auto* kernel : {"standardize(rbf)", "standardize(matern(nu=0.5) + cosine)"}) {
        const Case own(12, 5);
        const Model model = own.model(kernel);
        const arma::cube expected = own.explain(model).values;

        Case moved = own;
        for (arma::mat* rows : {&moved.basis, &moved.x, &moved.background}) {
            rows->each_row() %= arma::logspace<arma::rowvec>(-6, 6, 12);
            rows->each_row() += 1000 * arma::logspace<arma::rowvec>(-6, 6, 12);
        }
        BOOST_TEST(near(flat(moved.explain(moved.model(kernel)).values), flat(expected), 1e-9));

        const ShapleyValues sparse =
            shapley_values(model, sparse_rows(own.x.row(2)), sparse_rows(own.background), {},
                           {.threads = 1, .memory = 1 << 20});
        BOOST_TEST(near(flat(sparse.values), flat(expected.row(2)), 1e-11));
    }
}

BOOST_AUTO_TEST_CASE(a_table_gets_a_value_for_each_of_its_own_columns) {
    Random random(4);
    std::vector<std::vector<std::string>> cells;
    for (int i = 0; i < 60; ++i) {
        const std::array<std::string, 3> colours = {"red", "green", "blue"};
        const double size = random.uniform();
        cells.push_back({i % 7 == 0 ? "" : std::to_string(size),
                         i % 2 == 0 ? "good day" : "bad day", colours[i % 3], std::to_string(i),
                         std::to_string(size * (i % 3) + i % 2 + random.uniform(0, 0.1))});
    }
    const std::vector<std::string> names = {"size", "note", "colour", "id", "y"};
    const Model model =
        train(Table(names, cells), {.columns = {.ignore = {"id"}, .text = {"note"}}});
    const Payoff by_row_numbers = [&](const arma::mat& numbers) {
        std::vector rows(numbers.n_rows, names);
        for (arma::uword k = 0; k < numbers.n_elem; ++k) {
            const arma::uword column = k / numbers.n_rows;
            rows[k % numbers.n_rows][column] = cells[static_cast<Index>(numbers[k])][column];
        }
        return model.predict(encode(model, Table(names, rows)));
    };
    const auto numbers = [](double first, double last) {
        return arma::mat(arma::repmat(arma::regspace(first, last), 1, 5));
    };
    const ShapleyValues found = shapley_values(model, Table(names, {&cells[0], &cells[2]}),
                                               Table(names, {&cells[2], &cells[12]}));
    const arma::cube expected =
        enumerated(by_row_numbers, numbers(0, 1), numbers(2, 11), single_features(5));
    BOOST_TEST(near(flat(found.values), flat(expected), 1e-9));
    BOOST_TEST(arma::abs(found.values.cols(0, 2)).min() > 1e-6);
    BOOST_TEST(arma::abs(found.values.cols(3, 4)).max() == 0);
}

BOOST_AUTO_TEST_CASE(bad_requests_are_refused) {
    const Case own(3);
    const Model model = own.model("matern");
    const Samples x = Samples::rows(own.x);
    BOOST_TEST(throws([&] { shapley_values(model, x, x.subset({})); }, "background has no rows"));
    BOOST_TEST(throws([&] { shapley_values(model, points({1}), x); }, "have 1 features"));
    BOOST_TEST(throws([&] { shapley_values(model, Samples::strings({"a"}), x); }, "no columns"));
    BOOST_TEST(throws([&] { own.explain(model, {.columns = {{0}, {1}}}); }, "feature 2"));
    BOOST_TEST(throws([&] { own.explain(model, {.columns = {{0, 1, 2}, {1}}}); }, "in 2 of"));
    BOOST_TEST(throws([&] { own.explain(model, {.columns = {{0, 1, 2, 3}}}); }, "outside the 3"));
    BOOST_TEST(throws<OptionError>([&] { own.explain(model, {.permutations = 0}); }, "from 1"));
    const std::stop_source stop;
    stop.request_stop();
    BOOST_CHECK_THROW(own.explain(model, {}, {.stop = stop.get_token()}), Stopped);
    BOOST_TEST(shapley_values(model, x.subset({}), x).values.n_rows == 0);
}

BOOST_AUTO_TEST_SUITE_END()

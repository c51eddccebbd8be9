#include "support/conformance.hpp"

#include <mercer/detail/gram/gram_node.hpp>
#include <mercer/detail/kernel/kernel_node.hpp>

#include <fmt/ranges.h>

namespace mercer::test {

namespace {

using Row = const arma::rowvec&;
using Span = std::span<const double>;

double squared(Row a, Row b) { return arma::accu(arma::square(a - b)); }

Twin matern_twin(double nu) {
    return {matern({.nu = nu, .length_scale = 2}), [=](Row a, Row b) {
                const double r = std::sqrt(2 * nu * squared(a, b)) / 2;
                return (nu == 0.5 ? 1 : nu == 1.5 ? 1 + r : 1 + r + r * r / 3) * std::exp(-r);
            }};
}

/// Applies one rule to `k`, or to `k` and `other`.
Twin apply_rule(Index rule, const Twin& k, const Twin& other, Index features) {
    const PairFunction f = k.formula;
    const PairFunction g = other.formula;
    const arma::rowvec scales = arma::linspace<arma::rowvec>(1, 3, features);
    const arma::uvec reversed = arma::regspace<arma::uvec>(features - 1, -1, 0);
    const auto normalized = [=](Row a, Row b) {
        return f(a, a) * f(b, b) > 0 ? f(a, b) / std::sqrt(f(a, a) * f(b, b)) : 0;
    };
    switch (rule) {
    case 0:
        return {k.kernel + other.kernel, [=](Row a, Row b) { return f(a, b) + g(a, b); }};
    case 1:
        return {k.kernel * other.kernel, [=](Row a, Row b) { return f(a, b) * g(a, b); }};
    case 2:
        return {0.3 * k.kernel, [=](Row a, Row b) { return 0.3 * f(a, b); }};
    case 3:
        return {pow(k.kernel, 2), [=](Row a, Row b) { return std::pow(f(a, b), 2); }};
    case 4:
        return {normalize(k.kernel), normalized};
    case 5:
        return {exp(normalize(k.kernel)), [=](Row a, Row b) { return std::exp(normalized(a, b)); }};
    case 6:
        return {length_scales(k.kernel, {scales.begin(), scales.end()}),
                [=](Row a, Row b) { return f(a / scales, b / scales); }};
    case 7:
        return {on(k.kernel, {reversed.begin(), reversed.end()}),
                [=](Row a, Row b) { return f(a.cols(reversed), b.cols(reversed)); }};
    case 8: { // with given numbers, so that the formula does not depend on the samples
        const std::string text = fmt::format(
            "{}(constant, centres={}, scales={})", features % 2 == 0 ? "minmax" : "standardize",
            std::vector<double>(features, -1), std::vector<double>(scales.begin(), scales.end()));
        const Kernel pattern = parse_kernel(text);
        return {
            make_kernel(*detail::impl(pattern).type, detail::impl(pattern).arguments, {k.kernel}),
            [=](Row a, Row b) { return f((a + 1) / scales, (b + 1) / scales); }};
    }
    case 9:
        return {conformal<Span>(k.kernel, "first", [](Span x) { return x[0] - 0.5; }),
                [=](Row a, Row b) { return (a[0] - 0.5) * f(a, b) * (b[0] - 0.5); }};
    case 10: {
        const arma::mat m =
            arma::abs(Random(2).normal(features, features)) / static_cast<double>(features);
        return {projected(k.kernel, m), [=](Row a, Row b) { return f(a * m, b * m); }};
    }
    default:
        return {mapped<Span>(
                    k.kernel, "roots",
                    [](Span x) -> arma::vec { return arma::sqrt(arma::vec(x.data(), x.size())); }),
                [=](Row a, Row b) { return f(arma::sqrt(a), arma::sqrt(b)); }};
    }
}

constexpr Index rules = 12;

std::vector<Twin> leaves(Index features) {
    const arma::mat root = Random(1).normal(2, features);
    return {
        {linear(), [](Row a, Row b) { return arma::dot(a, b); }},
        {polynomial({.degree = 4, .gamma = 0.2, .coef0 = 0.5}),
         [](Row a, Row b) { return std::pow(0.2 * arma::dot(a, b) + 0.5, 4); }},
        {rbf({.sigma = 2}), [](Row a, Row b) { return std::exp(-squared(a, b) / 8); }},
        {sigmoid({.gamma = 0.3, .coef0 = 0.1}),
         [](Row a, Row b) { return std::tanh(0.3 * arma::dot(a, b) + 0.1); }},
        {laplacian({.gamma = 0.3}),
         [](Row a, Row b) { return std::exp(-0.3 * arma::norm(a - b, 1)); }},
        matern_twin(0.5),
        matern_twin(1.5),
        matern_twin(2.5),
        {rational_quadratic({.alpha = 0.7, .length_scale = 2}),
         [](Row a, Row b) { return std::pow(1 + squared(a, b) / 5.6, -0.7); }},
        {periodic({.period = 1.3, .length_scale = 2}),
         [](Row a, Row b) {
             return std::exp(-arma::accu(arma::square(arma::sin(arma::datum::pi * (a - b) / 1.3))) /
                             2);
         }},
        {cosine(), [](Row a, Row b) { return arma::norm_dot(a, b); }},
        {chi2({.gamma = 0.4}),
         [](Row a, Row b) {
             return std::exp(-0.4 * arma::accu(arma::square(a - b) / (a + b + 1e-300)));
         }},
        {parse_kernel("additive_chi2"),
         [](Row a, Row b) { return -arma::accu(arma::square(a - b) / (a + b + 1e-300)); }},
        {histogram_intersection(), [](Row a, Row b) { return arma::accu(arma::min(a, b)); }},
        {tanimoto(),
         [](Row a, Row b) {
             const double both = arma::dot(a, a) + arma::dot(b, b);
             return both == 0 ? 1 : arma::dot(a, b) / (both - arma::dot(a, b));
         }},
        {ruzicka(),
         [](Row a, Row b) {
             const double most = arma::accu(arma::max(a, b));
             return most == 0 ? 1 : arma::accu(arma::min(a, b)) / most;
         }},
        {bilinear(root.t() * root),
         [=](Row a, Row b) { return arma::dot(root * a.t(), root * b.t()); }},
        {formula("exp(-g * d^q) * prod(1 + c*x*z)", {{"g", 0.5}, {"q", 1.5}, {"c", 0.1}}),
         [](Row a, Row b) {
             return std::exp(-0.5 * std::pow(squared(a, b), 0.75)) * arma::prod(1 + 0.1 * a % b);
         }},
        {constant(2.5), [](Row, Row) { return 2.5; }},
        {on(rbf({.gamma = 1}), {2, 0}),
         [](Row a, Row b) {
             return std::exp(-std::pow(a[2] - b[2], 2) - std::pow(a[0] - b[0], 2));
         }},
        {custom_kernel<Span>("least", [](Span a, Span b) { return std::min(a[1], b[1]); }),
         [](Row a, Row b) { return std::min(a[1], b[1]); }},
    };
}

/// Where a Gram offers float tiles, they must keep to its bound.
void check_float_tiles(const Gram& gram, const arma::mat& dense, const Control& control) {
    using namespace detail;
    const GramNode& node = impl(gram);
    const Run run(control);
    if (const double error = entry_bound(node, run).error; std::isfinite(error)) {
        const arma::mat tiles = node.multiply(arma::eye(arma::size(dense)), Precision::f32, run);
        BOOST_TEST(arma::abs(tiles - dense).max() <= error + 1e-12);
    }
}

} // namespace

std::vector<Twin> vector_twins(Index features) {
    std::vector<Twin> twins = leaves(features);
    for (Index rule = 0; rule < rules; ++rule) {
        twins.push_back(apply_rule(rule, twins[1], twins[2], features));
    }
    return twins;
}

Twin random_twin(Random& random, Index features, int depth) {
    if (depth == 0) {
        const std::vector<Twin> all = leaves(features);
        return all[random.whole(0, std::ssize(all) - 1)];
    }
    const Twin first = random_twin(random, features, depth - 1);
    const Twin second = random_twin(random, features, static_cast<int>(random.whole(0, depth - 1)));
    return apply_rule(std::max<Index>(random.whole(-2, rules - 1), 0), first, second, features);
}

void check_gram(const Gram& gram, const arma::mat& dense, const Samples& samples,
                const arma::mat& fitted, const Control& control) {
    constexpr double tolerance = 1e-10;
    const Index n = gram.size();
    BOOST_TEST(near(gram.matrix(control), dense, tolerance));
    BOOST_TEST(near(gram.matrix(control), dense.t(), tolerance));
    BOOST_TEST(near(gram.diagonal(control), dense.diag(), tolerance));
    check_float_tiles(gram, dense, control);

    Random random(n);
    std::vector<Index> rows(n / 2 + 1);
    std::ranges::generate(rows, [&] { return random.whole(0, n - 1); });
    const std::vector<Index> columns = {n - 1, 0, n / 2};
    const arma::uvec at = arma::conv_to<arma::uvec>::from(rows);
    BOOST_TEST(near(gram.block(rows, columns, control),
                    dense(at, arma::conv_to<arma::uvec>::from(columns)), tolerance));
    BOOST_TEST(gram.block(rows, {}, control).is_empty());
    BOOST_TEST(near(gram.subset(rows).matrix(control), dense(at, at), tolerance));

    const arma::mat& seen = fitted.is_empty() ? dense : fitted;
    for (const Index count : {1, 2, 11}) {
        const arma::mat v = count == 2 ? random.sparse(n, count, 0.3) : random.normal(n, count);
        BOOST_TEST(near(gram.multiply(v, with_memory(control, count == 2 ? 1 : 1 << 30)), dense * v,
                        tolerance));
        BOOST_TEST(near(gram.expand(v, std::vector<double>(count, 3))(samples, control),
                        seen * v + 3, tolerance));
    }
    const arma::mat v = random.normal(std::ssize(rows), 1);
    BOOST_TEST(near(gram.subset(rows).expand(v)(samples, control), seen.cols(at) * v, tolerance));
    BOOST_TEST(near(gram.expand(arma::zeros(n))(samples, control), arma::zeros(n), tolerance));
}

void check_gradient(const Kernel& kernel, const Samples& samples, const Control& control) {
    const Gram gram(kernel, samples);
    Random random(samples.size());
    const arma::mat u = random.normal(gram.size(), 3);
    const arma::mat v = random.normal(gram.size(), 3);
    const arma::mat w = u * v.t();
    const arma::vec gradient = gram.gradient(w, control);
    const std::vector<Kernel::Parameter> parameters = detail::flat_parameters(gram.kernel());
    BOOST_TEST_REQUIRE(gradient.n_elem == parameters.size());
    const double size = arma::norm(w % gram.matrix(), "fro");
    BOOST_TEST(near(gram.gradient(u, v, with_memory(control, 1)) / (1 + size),
                    gradient / (1 + size), 1e-9));
    for (const Index k : detail::spread(std::ssize(parameters), 14)) {
        const std::string& path = parameters[k].path;
        const std::string name = path.substr(path.find('.') + 1);
        constexpr std::array unlearned = {"nu",     "degree",     "exponent",    "index",
                                          "length", "iterations", "edge_labels", "band"};
        if (std::ranges::count(unlearned, name) > 0) {
            BOOST_TEST(gradient[k] == 0, path);
            continue;
        }
        const double value = parameters[k].value.value();
        const auto at = [&](double factor) {
            return arma::mat(Gram(gram.kernel().with(path, factor * value), samples).matrix());
        };
        // A decay cannot pass 1, so there the difference is one-sided, and has fewer digits.
        const bool is_at_limit = name == "decay" && value == 1;
        const double above = is_at_limit ? 0 : 1e-6;
        const double expected = arma::accu(w % (at(1 + above) - at(1 - 1e-6))) / (above + 1e-6);
        BOOST_TEST(std::abs(gradient[k] * value - expected) <=
                       (is_at_limit ? 2e-4 : 1e-6) * (size + std::abs(expected)),
                   path << ": " << gradient[k] * value << " against " << expected);
    }
}

arma::mat central_differences(const std::function<arma::mat(const Samples&)>& functions,
                              const arma::mat& x) {
    constexpr double step = 1e-6;
    arma::mat result;
    for (arma::uword j = 0; j < x.n_cols; ++j) {
        arma::mat change(arma::size(x), arma::fill::zeros);
        change.col(j).fill(step);
        const arma::mat slopes = (functions(Samples::rows(arma::mat(x + change))) -
                                  functions(Samples::rows(arma::mat(x - change)))) /
                                 (2 * step);
        result.resize(x.n_rows, x.n_cols * slopes.n_cols);
        for (arma::uword f = 0; f < slopes.n_cols; ++f) {
            result.col(f * x.n_cols + j) = slopes.col(f);
        }
    }
    return result;
}

void check_input_gradient(const Kernel& kernel, Index features, const Control& control) {
    Random random(features);
    const double size = 1 / std::sqrt(features);
    const arma::mat basis = size * arma::abs(random.sparse(45, features, 0.8));
    const arma::mat x = size * (0.05 + arma::abs(random.normal(6, features)));
    const arma::mat coefficients = random.sparse(45, 2, 0.7);
    for (const bool is_dense : {true, false}) {
        const Expansion f =
            Gram(kernel, is_dense ? Samples::rows(basis) : sparse_rows(basis)).expand(coefficients);
        const arma::mat expected =
            central_differences([&](const Samples& own) { return f(own); }, x);
        BOOST_TEST(
            near(f.gradient(is_dense ? sparse_rows(x) : Samples::rows(x), control), expected, 2e-5),
            detail::brief_text(kernel));
    }
}

void check_kernel(const Kernel& kernel, const Samples& train, const arma::mat& dense,
                  const Samples& test, const arma::mat& cross, const Control& control) {
    BOOST_TEST_CONTEXT(kernel) {
        const Gram gram(kernel, train);
        check_gram(gram, dense, train, {}, control);
        check_gradient(kernel, train, control);
        BOOST_TEST(near(kernel(test, train, control), cross, 1e-10));
        const arma::mat v = Random(1).sparse(train.size(), 2, 0.3);
        BOOST_TEST(near(gram.expand(v)(test, control), cross * v, 1e-10));
        if (kernel.is_valid_by_construction()) {
            BOOST_TEST(arma::eig_sym(arma::symmatu(gram.matrix())).min() >=
                       -1e-11 * arma::norm(dense, "fro"));
        }
        const Kernel parsed = parse_kernel(kernel.text(), {&kernel, 1});
        BOOST_TEST(parsed.text() == kernel.text());
        BOOST_TEST(near(parsed(test, train), kernel(test, train), 1e-13));
    }
}

void check_twin(const Twin& twin, Index size, Index features, double density, bool has_signs,
                const Control& control) {
    Random random(size);
    arma::mat x = random.sparse(size + 5, features, density) / 2;
    x = has_signs ? x : arma::abs(x);
    x.row(1) = x.row(0);
    x.row(size + 1) = x.row(0);
    x.row(2).zeros();
    const arma::mat train = x.head_rows(size);
    const arma::mat test = x.tail_rows(5);
    const arma::mat dense = by_pairs(train, train, twin.formula);
    const arma::mat cross = by_pairs(test, train, twin.formula);
    check_kernel(twin.kernel, Samples::rows(train), dense, sparse_rows(test), cross, control);
    check_kernel(twin.kernel, sparse_rows(train), dense, Samples::rows(test), cross, control);
}

} // namespace mercer::test

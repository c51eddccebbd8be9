// Random symmetric formulas, each with a slow evaluator of its own.

#include "support/conformance.hpp"

#include <fmt/format.h>

namespace mercer::test {
namespace {

/// The values of the parameters a and b.
constexpr double positive_parameter = 0.8;
constexpr double negative_parameter = -0.4;

using Vector = const arma::rowvec&;

struct Written {
    std::string text;
    PairFunction value;
};

Written random_part(Random& random, int depth, bool is_in_fold);

Written random_fold(Random& random, bool is_product) {
    const Written each = random_part(random, static_cast<int>(random.whole(0, 2)), true);
    return {is_product ? fmt::format("prod(1 + tanh({})/8)", each.text)
                       : fmt::format("sum({})/4", each.text),
            [=](Vector x, Vector z) {
                double total = is_product ? 1 : 0;
                for (arma::uword j = 0; j < x.n_elem; ++j) {
                    const double own = each.value(arma::rowvec{x[j]}, arma::rowvec{z[j]});
                    total = is_product ? total * (1 + std::tanh(own) / 8) : total + own / 4;
                }
                return total;
            }};
}

Written random_leaf(Random& random, bool is_in_fold) {
    const std::vector<Written> of_features = {
        {"x*z", [](Vector x, Vector z) { return x[0] * z[0]; }},
        {"(x - z)^2", [](Vector x, Vector z) { return std::pow(x[0] - z[0], 2); }},
        {"abs(x - z)^a",
         [](Vector x, Vector z) { return std::pow(std::abs(x[0] - z[0]), positive_parameter); }},
        {"min(x, z)", [](Vector x, Vector z) { return std::min(x[0], z[0]); }},
        {"b*(x + z)", [](Vector x, Vector z) { return negative_parameter * (x[0] + z[0]); }}};
    const std::vector<Written> of_samples = {
        {"dot", [](Vector x, Vector z) { return arma::dot(x, z); }},
        {"a*d", [](Vector x, Vector z) { return positive_parameter * arma::norm(x - z); }},
        {"b*d2",
         [](Vector x, Vector z) { return negative_parameter * std::pow(arma::norm(x - z), 2); }},
        {"(d/a)^2",
         [](Vector x, Vector z) { return std::pow(arma::norm(x - z) / positive_parameter, 2); }},
        {"d^(1 + a)",
         [](Vector x, Vector z) { return std::pow(arma::norm(x - z), 1 + positive_parameter); }},
        {"l1/pi", [](Vector x, Vector z) { return arma::norm(x - z, 1) / arma::datum::pi; }},
        {"xx*zz", [](Vector x, Vector z) { return arma::dot(x, x) * arma::dot(z, z); }},
        {"sqrt(xx + zz - 2*dot)", [](Vector x, Vector z) { return arma::norm(x - z); }}};
    if (!is_in_fold && random.uniform() < 0.3) {
        return random_fold(random, random.uniform() < 0.4);
    }
    const std::vector<Written>& all = is_in_fold ? of_features : of_samples;
    return all[random.whole(0, std::ssize(all) - 1)];
}

/// Each operation has its operands u and v inside its domain.
Written random_part(Random& random, int depth, bool is_in_fold) {
    if (depth == 0) {
        return random_leaf(random, is_in_fold);
    }
    using Operation = std::pair<const char*, double (*)(double, double)>;
    const std::vector<Operation> operations = {
        {"{0} + {1}", [](double u, double v) { return u + v; }},
        {"-{0} - {1}", [](double u, double v) { return -u - v; }},
        {"{0}*sin({1})", [](double u, double v) { return u * std::sin(v); }},
        {"{0}/(2 + cos({1}))", [](double u, double v) { return u / (2 + std::cos(v)); }},
        {"exp(-{0}**2)", [](double u, double) { return std::exp(-u * u); }},
        {"log(2 + {0}^2)", [](double u, double) { return std::log(2 + u * u); }},
        {"log1p({0}^2)", [](double u, double) { return std::log1p(u * u); }},
        {"sqrt(1 + {0}*{0})", [](double u, double) { return std::sqrt(1 + u * u); }},
        {"(1 + {0}^2)^b", [](double u, double) { return std::pow(1 + u * u, negative_parameter); }},
        {"(2 + tanh({0}))^-2", [](double u, double) { return std::pow(2 + std::tanh(u), -2); }},
        {"asin(sin({0})/2)", [](double u, double) { return std::asin(std::sin(u) / 2); }},
        {"acos(0.9*tanh({0}))", [](double u, double) { return std::acos(0.9 * std::tanh(u)); }},
        {"atan({0})", [](double u, double) { return std::atan(u); }},
        {"abs({0} - 0.37)", [](double u, double) { return std::abs(u - 0.37); }},
        {"min({0}, {1} + 0.1)", [](double u, double v) { return std::min(u, v + 0.1); }},
        {"max({0}, {1} - 0.1)", [](double u, double v) { return std::max(u, v - 0.1); }}};
    const Operation operation = operations[random.whole(0, std::ssize(operations) - 1)];
    const Written u = random_part(random, depth - 1, is_in_fold);
    const Written v = random_part(random, static_cast<int>(random.whole(0, depth - 1)), is_in_fold);
    return {fmt::format(fmt::runtime(operation.first), "(" + u.text + ")", "(" + v.text + ")"),
            [=](Vector x, Vector z) { return operation.second(u.value(x, z), v.value(x, z)); }};
}

} // namespace

Twin random_formula(Random& random, int depth) {
    const Written written = random_part(random, depth, false);
    return {formula("a*(" + written.text + ") + b",
                    {{"a", positive_parameter}, {"b", negative_parameter}}),
            [=](Vector x, Vector z) {
                return positive_parameter * written.value(x, z) + negative_parameter;
            }};
}

} // namespace mercer::test

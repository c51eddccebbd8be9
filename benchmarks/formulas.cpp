// Users' formulas beside the built-in kernels and beside lambdas, and gradients beside predictions.
// Usage: bench_formulas THREADS [INSTRUCTION_SET]

#include "timing.hpp"

#include <mercer/detail/simd/simd.hpp>
#include <mercer/mercer.hpp>

#include <fmt/ranges.h>

#include <numbers>

namespace {

using namespace mercer;
using Span = std::span<const double>;

/// Samples of about unit length, and a smooth function of them with noise.
struct Problem {
    Problem(arma::uword size, arma::uword features)
        : x(arma::randn(size, features) / std::sqrt(features)), samples(Samples::rows(x)),
          y(arma::sin(2 * arma::sum(x, 1)) + 0.2 * arma::randn(size)) {}

    arma::mat x;
    Samples samples;
    arma::vec y;
};

class Comparisons {
public:
    explicit Comparisons(Index threads) : control_{.threads = threads} {}

    void beside_built_in(const std::string& name, const Kernel& own, const Kernel& built_in,
                         arma::uword features) {
        const Problem large(8000, features);
        const Problem small(1500, features);
        const Labels labels(arma::uvec(large.y > 0));
        compare(name + ", a product", "built in", features, own, built_in, product_on(large));
        compare(name + ", an SVM", "built in", features, own, built_in,
                [&](const Kernel& k) { Svc().fit(Gram(k, large.samples), labels, control_); });
        compare(name + ", learning", "built in", features, own, built_in, [&](const Kernel& k) {
            GaussianProcess().fit(Gram(k, small.samples), small.y, control_);
        });
    }

    template <typename Function>
    void beside_lambda(const std::string& name, const Kernel& own, arma::uword features,
                       Function function) {
        const Problem problem(features > 8 ? 1200 : 4000, features);
        const Kernel lambda = custom_kernel<Span>("lambda", function);
        const arma::mat expected = product(lambda, problem);
        if (arma::norm(product(own, problem) - expected) > 1e-7 * arma::norm(expected)) {
            throw std::runtime_error(name + " differs from its lambda");
        }
        compare(name + ", a product", "a lambda", features, own, lambda, product_on(problem));
    }

    void gradient_beside_prediction() {
        const Problem basis(5000, 50);
        const Problem at(5000, 50);
        const Expansion f = Gram(rbf(), basis.samples).expand(basis.y);
        add("RBF, gradients in the samples", "a prediction", 50,
            bench::best_times(
                {[&] { f.gradient(at.samples, control_); }, [&] { f(at.samples, control_); }},
                turns));
    }

    std::vector<std::string> rows;

private:
    static constexpr int turns = 5;

    arma::mat product(const Kernel& kernel, const Problem& problem) const {
        return Gram(kernel, problem.samples).multiply(problem.y, control_);
    }
    std::function<void(const Kernel&)> product_on(const Problem& problem) const {
        return [this, &problem](const Kernel& kernel) { product(kernel, problem); };
    }
    void compare(const std::string& job, std::string_view peer, arma::uword features,
                 const Kernel& own, const Kernel& other,
                 const std::function<void(const Kernel&)>& work) {
        add(job, peer, features,
            bench::best_times({[&] { work(own); }, [&] { work(other); }}, turns));
    }
    void add(const std::string& job, std::string_view peer, arma::uword features,
             const std::vector<double>& seconds) {
        rows.push_back(
            fmt::format(R"({{"job": "{}", "peer": "{}", "features": {}, "seconds": {}}})", job,
                        peer, features, seconds));
    }

    Control control_;
};

double powered_exponential(Span x, Span z) {
    double squares = 0;
    for (std::size_t j = 0; j < x.size(); ++j) {
        squares += (x[j] - z[j]) * (x[j] - z[j]);
    }
    return std::exp(-0.5 * std::pow(squares, 0.75));
}

double relu_layer(Span x, Span z) {
    double dot = 0;
    double xx = 0;
    double zz = 0;
    for (std::size_t j = 0; j < x.size(); ++j) {
        dot += x[j] * z[j];
        xx += x[j] * x[j];
        zz += z[j] * z[j];
    }
    const double angle = std::acos(std::clamp(dot / std::sqrt(xx * zz), -1.0, 1.0));
    return (std::sqrt(std::max(xx * zz - dot * dot, 0.0)) + dot * (std::numbers::pi - angle)) /
           std::numbers::pi;
}

double powered_sum(Span x, Span z) {
    double sum = 0;
    for (std::size_t j = 0; j < x.size(); ++j) {
        sum += std::pow(std::abs(x[j] - z[j]), 0.8);
    }
    return std::exp(-0.1 * sum);
}

} // namespace

int main(int count, char** arguments) {
    if (count > 2) {
        detail::simd::use_target(arguments[2]);
    }
    Comparisons all(std::stoi(arguments[1]));
    for (const arma::uword features : {8, 256}) {
        all.beside_built_in("RBF", formula("exp(-g * d2)", {{"g", 0.5}}), rbf({.gamma = 0.5}),
                            features);
        all.beside_built_in(
            "Matern 5/2",
            formula("(1 + sqrt(5)*d/l + 5*d2/(3*l^2)) * exp(-sqrt(5)*d/l)", {{"l", 1.5}}),
            matern({.nu = 2.5, .length_scale = 1.5}), features);
        all.beside_lambda("Powered exponential", formula("exp(-g * d^q)", {{"g", 0.5}, {"q", 1.5}}),
                          features, [](Span x, Span z) { return powered_exponential(x, z); });
        all.beside_lambda("ReLU layer",
                          formula("sqrt(xx*zz - dot^2)/pi + dot*(1 - acos(dot/sqrt(xx*zz))/pi)"),
                          features, [](Span x, Span z) { return relu_layer(x, z); });
        all.beside_lambda("Sum of powers",
                          formula("exp(-g * sum(abs(x - z)^p))", {{"g", 0.1}, {"p", 0.8}}),
                          features, [](Span x, Span z) { return powered_sum(x, z); });
    }
    all.gradient_beside_prediction();
    fmt::print(R"({{"rows": [{}]}})", fmt::join(all.rows, ", "));
}

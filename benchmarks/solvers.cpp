// The public solvers beside the built-in algorithms that solve the same problems.
// Usage: bench_solvers THREADS

#include "timing.hpp"

#include <mercer/mercer.hpp>

#include <fmt/ranges.h>

int main(int /*count*/, char** arguments) {
    using namespace mercer;
    const Control control{.threads = std::stoi(arguments[1])};
    std::vector<std::string> rows;
    for (const arma::uword features : {4, 32}) {
        const arma::mat x = arma::randn(10'000, features) / std::sqrt(features);
        const arma::vec y = arma::sin(2 * arma::sum(x, 1)) + 0.5 * arma::randn(x.n_rows);
        const Gram gram(rbf({.gamma = 1}), Samples::rows(x));
        // Each side gives one number that the two must agree on.
        const auto compare = [&](std::string_view job, const std::function<double()>& own,
                                 const std::function<double()>& built_in) {
            std::array<double, 2> answers = {};
            const std::vector<double> seconds = bench::best_times(
                {[&] { answers[0] = own(); }, [&] { answers[1] = built_in(); }}, 3);
            rows.push_back(
                fmt::format(R"({{"job": "{}", "features": {}, "seconds": {}, "answers": {}}})", job,
                            features, seconds, answers));
        };
        compare(
            "`solve_qp` for the median; `Svr`",
            [&] {
                const QpOptions median{.linear = -y, .lower = -1, .upper = 1, .sum = 0};
                const QpSolution fit = solve_qp(gram, median, control);
                gram.expand(fit.beta, fit.offset);
                return fit.summary.objective;
            },
            [&] { return Svr{.epsilon = 0}.fit(gram, y, control).summary().objective; });
        compare(
            "`factorize` and a solve; `KernelRidge`",
            [&] {
                return arma::norm(
                    factorize(gram, 0.1, {.tolerance = 1e-6}, control).solve(y, control));
            },
            [&] {
                const Model model =
                    KernelRidge{.lambda = 0.1, .intercept = false}.fit(gram, y, control);
                return arma::norm(model.expansion().coefficients());
            });
        compare(
            "`eigenpairs`; `KernelPca`",
            [&] { return eigenpairs(gram.centred(control), 5, control).values[4]; },
            [&] { return KernelPca{.components = 5}.fit(gram, control).eigenvalues()[4]; });
    }
    fmt::print(R"({{"rows": [{}]}})", fmt::join(rows, ", "));
}

#include "algorithms.hpp"

#include <mercer/algorithms/dependence.hpp>
#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/gram/stored_gram.hpp>
#include <mercer/detail/require.hpp>

namespace mercer {
namespace detail {
namespace {

/// Permutations are held this many at a time, if they fit.
constexpr Index permutation_batch = 64;
/// The vectors of a centred Gram, its diagonal and a permutation.
constexpr double bytes_per_sample = 64;

/// The statistics of `count` orders of the samples, each of which `next` gives.
using Statistics = std::function<arma::vec(Index count, const std::function<Indices()>& next)>;

/// Each order in a batch takes `order_bytes`. Statistics within `rounding` count as ties.
PermutationTest permutation_test(Index n, const TestOptions& options, double rounding,
                                 double order_bytes, const Run& run, const Statistics& statistics) {
    require_non_negative("permutations", static_cast<double>(options.permutations));
    const Index batch = std::clamp<Index>(
        static_cast<Index>(static_cast<double>(run.memory()) / order_bytes), 1, permutation_batch);
    const Reservation room = run.reserve(static_cast<double>(batch - 1) * order_bytes, "permuting");
    const double observed = statistics(1, [&] { return sequence(n); })[0];
    Generator random(run.seed());
    double reached = 1;
    for (Index done = 0; done < options.permutations; done += batch) {
        run.report("permuting",
                   static_cast<double>(done) / static_cast<double>(options.permutations));
        const arma::vec values = statistics(std::min(batch, options.permutations - done),
                                            [&] { return random.shuffled(sequence(n)); });
        reached += static_cast<double>(arma::accu(values >= observed - rounding));
    }
    return {observed, reached / static_cast<double>(options.permutations + 1)};
}

/// The centred matrices of two Grams, whose tiles are computed side by side. Each is stored if it
/// is costly, will be read `many_times` and fits; or if the tiles of both would not fit together.
struct CentredPair {
    CentredPair(const Gram& first, const Gram& second, bool many_times, std::string_view purpose,
                const Control& control)
        : run(Run(control).claim({.held = 2 * bytes_per_sample * static_cast<double>(first.size())},
                                 purpose)),
          k(first), l(second) {
        const auto workspace = [](const Gram& gram) { return impl(gram).traits().thread_bytes(); };
        const double square = 8 * std::pow(first.size(), 2);
        for (Gram* gram : {&l, &k}) { // L is read once for each permutation, and K once for a batch
            const bool is_tight = workspace(k) + workspace(l) > static_cast<double>(run.memory());
            const bool stores =
                (many_times || is_tight) && is_worth_storing(impl(*gram), run) &&
                square + std::max(workspace(k), workspace(l)) <= static_cast<double>(run.memory());
            stored.push_back(run.reserve(stores ? square : 0, purpose));
            const Run own = run.claim({.per_thread = workspace(*gram)}, purpose);
            *gram = centred(stores ? make_gram<StoredGram>(*gram, matrix(impl(*gram), own)) : *gram,
                            own);
        }
        run = run.claim({.per_thread = workspace(k) + workspace(l)}, purpose);
    }

    Run run;
    Gram k, l;
    std::vector<Reservation> stored;
};

double mean_diagonal(const Gram& gram, const Run& run) {
    return arma::mean(arma::abs(arma::vec(diagonal(impl(gram), run))));
}

void require_paired(const Gram& first, const Gram& second) {
    require_one_per_sample("rows in the second view", second.size(), first.size());
    require_undivided("a measure of dependence", impl(first));
    require_undivided("a measure of dependence", impl(second));
}

} // namespace
} // namespace detail

PermutationTest hsic(const Gram& given_first, const Gram& given_second, const TestOptions& options,
                     const Control& control) {
    using namespace detail;
    const Gram first = without_large_offsets(given_first, control);
    const Gram second = without_large_offsets(given_second, control);
    require_paired(first, second);
    for (const Gram& gram : {first, second}) {
        require_semidefinite("HSIC", impl(gram), start_run(control, impl(gram), "this HSIC"));
    }
    const CentredPair pair(first, second, options.permutations > 2, "this HSIC", control);
    const Run& run = pair.run;
    const Gram& k = pair.k;
    const Gram& l = pair.l;
    const double rounding = 1e-13 * (mean_diagonal(k, run) * mean_diagonal(second, run) +
                                     mean_diagonal(first, run) * mean_diagonal(l, run));
    const TileTraits traits = impl(l).traits();
    const auto order_bytes = static_cast<double>(9 * k.size() + 8 * run.threads() * traits.columns *
                                                                    (traits.pack_size + 4));
    return permutation_test(k.size(), options, rounding, order_bytes, run,
                            [&](Index count, const std::function<Indices()>& next) -> arma::vec {
                                std::vector<Indices> orders(count);
                                std::ranges::generate(orders, next);
                                return inner_products(impl(k), impl(l), orders, run) /
                                       std::pow(k.size(), 2);
                            });
}

PermutationTest mmd(const Gram& given, Index first_size, const TestOptions& options,
                    const Control& control) {
    using namespace detail;
    const Gram pooled = without_large_offsets(given, control);
    const Index n = pooled.size();
    if (first_size < 2 || n - first_size < 2) {
        fail("the two groups have {} and {} samples, but each needs at least two", first_size,
             n - first_size);
    }
    const Run run = start_run(control, impl(pooled), "this MMD",
                              {.held = bytes_per_sample * static_cast<double>(n),
                               .per_thread = 8 * 600 * permutation_batch});
    require_undivided("MMD", impl(pooled));
    require_semidefinite("MMD", impl(pooled), run);
    // Centring leaves the statistic as it is, and makes every row add up to 0.
    const Gram k = centred(pooled, run);
    const arma::vec own(diagonal(impl(k), run));
    const auto a = static_cast<double>(first_size);
    const auto b = static_cast<double>(n - first_size);
    return permutation_test(n, options, 1e-13 * mean_diagonal(pooled, run), static_cast<double>(n),
                            run,
                            [&](Index count, const std::function<Indices()>& next) -> arma::vec {
                                std::vector is_first(count, std::vector<std::uint8_t>(n));
                                arma::vec selves(count, arma::fill::zeros);
                                for (Index p = 0; p < count; ++p) {
                                    const Indices order = next();
                                    for (const Index i : IndexSpan(order).first(first_size)) {
                                        is_first[p][i] = 1;
                                        selves[p] += own[i];
                                    }
                                }
                                const arma::vec within = quadratic_forms(impl(k), is_first, run);
                                return (within - selves) / (a * (a - 1)) +
                                       (within - arma::accu(own) + selves) / (b * (b - 1)) +
                                       2 * within / (a * b);
                            });
}

PermutationTest mmd(const Kernel& kernel, const Samples& x, const Samples& y,
                    const TestOptions& options, const Control& control) {
    return mmd(Gram(kernel, Samples::stack({x, y}), control), x.size(), options, control);
}

double centred_alignment(const Gram& given_first, const Gram& given_second,
                         const Control& control) {
    using namespace detail;
    const Gram first = without_large_offsets(given_first, control);
    const Gram second = without_large_offsets(given_second, control);
    require_paired(first, second);
    for (const Gram& gram : {first, second}) { // for its refusal of an asymmetric matrix
        screen(impl(gram), start_run(control, impl(gram), "this alignment"));
    }
    const CentredPair pair(first, second, false, "this alignment", control);
    const Run& run = pair.run;
    const Gram& k = pair.k;
    const Gram& l = pair.l;
    const auto product = [&](const Gram& a, const Gram& b) {
        return inner_products(impl(a), impl(b), {sequence(a.size())}, run)[0];
    };
    const double k_norm = std::sqrt(product(k, k));
    const double l_norm = std::sqrt(product(l, l));
    const double rounding = 1e-14 * static_cast<double>(k.size());
    const bool is_constant = k_norm <= rounding * mean_diagonal(first, run) ||
                             l_norm <= rounding * mean_diagonal(second, run);
    return is_constant ? 0 : product(k, l) / k_norm / l_norm;
}

} // namespace mercer

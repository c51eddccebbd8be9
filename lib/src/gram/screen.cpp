#include <mercer/detail/dense.hpp>
#include <mercer/detail/gram_node.hpp>
#include <mercer/detail/require.hpp>

#include <armadillo>

namespace mercer::detail {

namespace {

constexpr Index screen_size = 200;

/// Matrices are often saved with six or seven digits, or computed in float.
constexpr double input_rounding = 1e-6;

void require_symmetric(const GramNode& gram, IndexSpan a, IndexSpan b, const Run& run) {
    const arma::mat upper = block(gram, a, b, run);
    const arma::mat lower = block(gram, b, a, run).t();
    const arma::mat difference = arma::abs(upper - lower);
    const arma::uword worst = difference.index_max();
    if (difference[worst] > 10 * input_rounding * arma::abs(upper).max()) {
        fail("the kernel {} gives {} for samples ({}, {}) and {} the other way round, but must be "
             "symmetric",
             gram.kernel().text(), upper[worst], a[worst % a.size()], b[worst / a.size()],
             lower[worst]);
    }
}

/// Whether every entry is a float, and some use so many of its digits that they must be rounded.
bool is_rounded_to_float(const arma::mat& entries) {
    const auto fits = [](double value, int bits) {
        int exponent = 0;
        const double digits = std::ldexp(std::frexp(value, &exponent), bits);
        return digits == std::floor(digits);
    };
    return std::ranges::all_of(entries, [&](double value) { return fits(value, 24); }) &&
           !std::ranges::all_of(entries, [&](double value) { return fits(value, 21); });
}

} // namespace

double entry_noise(const GramNode& gram, const Run& run) {
    if (gram.is_valid()) {
        return 0;
    }
    // Rounding errors form a random matrix, whose norm grows as √n, and whose spectrum is
    // symmetric: a slightly negative eigenvalue shows its size.
    const Indices sample = spread(gram.size(), screen_size);
    const arma::mat entries = arma::symmatu(block(gram, sample, sample, run));
    const arma::vec spectrum = eigenvalues(entries, run);
    const double negative =
        -spectrum.back() <= input_rounding * spectrum.front() ? -spectrum.back() : 0;
    const double by_digits =
        is_rounded_to_float(entries) ? 2 * float_rounding * arma::abs(entries).max() : 0;
    return 3 * std::sqrt(gram.size()) * std::max(by_digits, negative / std::sqrt(sample.size()));
}

std::optional<std::string> screen(const GramNode& gram, const Run& run) {
    if (gram.is_valid()) {
        return {};
    }
    const Index n = gram.size();
    const Indices sample = spread(n, screen_size);
    require_symmetric(gram, sample, sample, run);
    if (gram.is_precomputed()) {
        const Index step = run.batch_bytes() < 4 << 20 ? 128 : 384;
        for (Index i = 0; i < n; i += step) {
            for (Index j = i; j < n; j += step) {
                require_symmetric(gram, sequence(std::min(step, n - i), i),
                                  sequence(std::min(step, n - j), j), run);
            }
        }
    }
    const arma::vec spectrum = eigenvalues(arma::symmatu(block(gram, sample, sample, run)), run);
    if (spectrum.min() >= -input_rounding * arma::abs(spectrum).max()) {
        return {};
    }
    return fmt::format("the Gram matrix is indefinite: its smallest eigenvalue is {:.6g}{}",
                       spectrum.min(), n > screen_size ? " or less" : "");
}

void require_semidefinite(std::string_view purpose, const GramNode& gram, const Run& run) {
    if (const auto finding = screen(gram, run)) {
        refuse_indefinite(purpose, *finding);
    }
}

void refuse_indefinite(std::string_view purpose, std::string_view finding) {
    fail("{}, but {} needs a positive semidefinite one: repair it, or use another kernel", finding,
         purpose);
}

std::optional<std::string> near_identity_warning(const GramNode& gram, const Run& run) {
    if (gram.features() != nullptr) {
        return {};
    }
    const Indices all = spread(gram.size(), 64 * screen_size);
    const Indices some = gather(all, spread(std::ssize(all), 32));
    const std::vector<double> own = gram.diagonal(some);
    std::vector<std::atomic<Index>> neighbours(some.size());
    for_each_tile(
        gram, some, Strip(gram, all, Side::columns, Precision::f64), run, [&](const Tile& tile) {
            for (Index r = 0; r < tile.rows; ++r) {
                const double least = 1e-3 * std::abs(own[tile.first_row + r]);
                neighbours[tile.first_row + r] +=
                    std::ranges::count_if(std::span(tile.row(r).as<double>(), tile.columns),
                                          [=](double value) { return std::abs(value) > least; });
            }
        });
    const Index isolated =
        std::ranges::count_if(neighbours, [](const auto& count) { return count == 1; });
    if (gram.size() < 3 || 10 * isolated < 9 * std::ssize(some)) {
        return {};
    }
    return "the Gram matrix is nearly the identity, so the model cannot generalise: scale the "
           "features or widen the kernel (a smaller gamma)";
}

} // namespace mercer::detail

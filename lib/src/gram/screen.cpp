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

} // namespace

std::optional<std::string> screen(const GramNode& gram, const Run& run) {
    if (gram.is_valid()) {
        return {};
    }
    const Index n = gram.size();
    const Indices sample = spread(n, screen_size);
    require_symmetric(gram, sample, sample, run);
    if (gram.is_precomputed()) {
        constexpr Index step = 384;
        for (Index i = 0; i < n; i += step) {
            for (Index j = i; j < n; j += step) {
                require_symmetric(gram, sequence(std::min(step, n - i), i),
                                  sequence(std::min(step, n - j), j), run);
            }
        }
    }
    const arma::vec spectrum = arma::eig_sym(arma::symmatu(block(gram, sample, sample, run)));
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
    const arma::mat entries = block(gram, all, some, run);
    const std::vector<double> own = gram.diagonal(some);
    Index isolated = 0;
    for (std::size_t j = 0; j < some.size(); ++j) {
        isolated += arma::accu(arma::abs(entries.col(j)) > 1e-3 * std::abs(own[j])) == 1 ? 1 : 0;
    }
    if (gram.size() < 3 || 10 * isolated < 9 * std::ssize(some)) {
        return {};
    }
    return "the Gram matrix is nearly the identity, so the model cannot generalise: scale the "
           "features or widen the kernel (a smaller gamma)";
}

} // namespace mercer::detail

#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/gram/gram_node.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/storage.hpp>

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
             brief_text(gram.kernel()), upper[worst], a[worst % a.size()], b[worst / a.size()],
             lower[worst]);
    }
}

/// A quick look at the user's own numbers, where they are. It is true only if the block at `a` and
/// `b` is as symmetric as `require_symmetric` asks.
bool is_plainly_symmetric(const Samples& samples, IndexSpan a, IndexSpan b) {
    const auto* const table = storage_if<PrecomputedRows>(samples);
    if (table == nullptr) {
        return false;
    }
    const auto locate = [&](IndexSpan which) {
        std::vector<std::pair<const double*, Index>> found; // each sample's row and column
        for (const Index i : which) {
            const Index place = impl(samples).place(i);
            found.emplace_back(&table->values.values[place * table->values.width],
                               table->ids[place]);
        }
        return found;
    };
    // One side is copied first, so that both are read along their rows.
    const auto left = locate(a);
    const auto right = locate(b);
    const Scratch copy(std::ssize(a) * (std::ssize(b) + 8), Precision::f64);
    const std::size_t stride = b.size() + 8;
    auto* const upper = copy.values().as<double>();
    for (std::size_t i = 0; i < a.size(); ++i) {
        for (std::size_t j = 0; j < b.size(); ++j) {
            upper[i * stride + j] = left[i].first[right[j].second];
        }
    }
    Index uneven = 0;
    for (std::size_t j = 0; j < b.size(); ++j) {
        for (std::size_t i = 0; i < a.size(); ++i) {
            const double own = upper[i * stride + j];
            uneven +=
                std::abs(own - right[j].first[left[i].second]) > input_rounding * std::abs(own) ? 1
                                                                                                : 0;
        }
    }
    return uneven == 0;
}

void require_all_symmetric(const GramNode& gram, const Run& run) {
    const Index step = run.batch_bytes() / run.threads() < 4 << 20 ? 96 : 256;
    const Indices all = sequence(gram.size());
    const auto piece = [&](Index k) {
        return IndexSpan(all).subspan(k * step, std::min(step, gram.size() - k * step));
    };
    const std::optional<Samples> samples = gram.samples();
    const Index pieces = divide_up(gram.size(), step);
    std::vector<Indices> doubtful(pieces);
    run.parallel(pieces, static_cast<double>(step * gram.size()), [&](Index i) {
        for (Index j = i; j < pieces; ++j) {
            if (!samples || !is_plainly_symmetric(*samples, piece(i), piece(j))) {
                doubtful[i].push_back(j);
            }
        }
    });
    for (Index i = 0; i < pieces; ++i) { // in order, so that the same pair is always named
        for (const Index j : doubtful[i]) {
            require_symmetric(gram, piece(i), piece(j), run);
        }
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

double float_noise(const GramNode& gram, const Run& run) {
    if (!std::isfinite(entry_bound(gram, run).error)) {
        return Bound().error;
    }
    const Indices rows = spread(gram.size(), 24);
    const Indices columns = spread(gram.size(), 4096);
    arma::mat errors(columns.size(), rows.size(), arma::fill::zeros);
    for (const Precision precision : {Precision::f32, Precision::f64}) {
        for_each_tile(
            gram, rows, Strip(gram, columns, Side::columns, precision), run, [&](const Tile& tile) {
                for (Index r = 0; r < tile.rows; ++r) {
                    for (Index c = 0; c < tile.columns; ++c) {
                        double& error = errors.at(tile.first_column + c, tile.first_row + r);
                        error = tile.row(r).get(c) - error;
                    }
                }
            });
    }
    // The norm of a symmetric random matrix is 2√n times its entries' spread. Sums in float add
    // about as much again, and they round even where the entries do not.
    const double spread = arma::norm(errors, "fro") / std::sqrt(errors.n_elem);
    return 4 * std::sqrt(gram.size()) * spread + float_rounding * gram.bound().magnitude;
}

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
        require_all_symmetric(gram, run);
    }
    const arma::mat entries = arma::symmatu(block(gram, sample, sample, run));
    // A factorization is much quicker than the eigenvalues, and clears most matrices.
    arma::mat shifted = entries;
    shifted.diag() += input_rounding * entries.diag().max();
    if (shifted.is_finite() && Cholesky::of(std::move(shifted), run)) {
        return {};
    }
    const arma::vec spectrum = eigenvalues(entries, run);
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
    const TileUser count_neighbours = [&](const Tile& tile) {
        for (Index r = 0; r < tile.rows; ++r) {
            const double least = 1e-3 * std::abs(own[tile.first_row + r]);
            neighbours[tile.first_row + r] +=
                std::ranges::count_if(std::span(tile.row(r).as<double>(), tile.columns),
                                      [=](double value) { return std::abs(value) > least; });
        }
    };
    const Strip columns(gram, all, Side::columns, Precision::f64);
    if (until_stopped(run, [&] { for_each_tile(gram, some, columns, run, count_neighbours); })) {
        return {};
    }
    const Index isolated =
        std::ranges::count_if(neighbours, [](const auto& count) { return count == 1; });
    if (gram.size() < 3 || 10 * isolated < 9 * std::ssize(some)) {
        return {};
    }
    return "the Gram matrix is nearly the identity, so the model cannot generalise: scale the "
           "features or widen the kernel (a smaller gamma)";
}

} // namespace mercer::detail

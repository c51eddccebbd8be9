#include <mercer/detail/dense/jitter.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/solvers/pivoted_cholesky.hpp>
#include <mercer/solvers.hpp>

namespace mercer::detail {

namespace {

/// Fixed, so that a seed gives the same pivots on any number of threads.
constexpr Index block_size = 128;
/// A pivot must keep this much of its own diagonal, or it would be mostly rounding error.
constexpr double least_pivot = 1e-11;

/// Greedy Cholesky of the candidates' own block. Returns those that it keeps, in order, and makes
/// `core` their lower triangular factor. Candidates that the others have all but explained are left
/// for a later draw.
arma::uvec keep_pivots(arma::mat& core, const arma::vec& floors) {
    const arma::vec least = arma::max(floors, 1e-2 * core.diag());
    arma::mat factor(arma::size(core), arma::fill::zeros);
    arma::vec left = core.diag();
    Indices kept;
    for (;;) {
        const arma::uvec eligible = arma::find(left > least);
        if (eligible.is_empty()) {
            break;
        }
        const arma::uword pivot = eligible[left(eligible).index_max()];
        arma::vec column = core.col(pivot);
        for (arma::uword k = 0; k < kept.size(); ++k) {
            column -= factor(pivot, k) * factor.unsafe_col(k);
        }
        column[pivot] = left[pivot];
        column /= std::sqrt(left[pivot]);
        left -= arma::square(column);
        left[pivot] = 0;
        factor.col(kept.size()) = column;
        kept.push_back(static_cast<Index>(pivot));
    }
    core = arma::trimatl(arma::mat(factor.head_cols(kept.size())).rows(to_uvec(kept)));
    return to_uvec(kept);
}

/// Equal chances for the samples that are not explained yet, except for the outliers among them.
arma::vec even_chances(arma::vec left) {
    const double typical = arma::median(arma::nonzeros(left));
    return left.transform(
        [=](double own) { return own > 0 && own <= 8 * typical ? typical : own; });
}

} // namespace

PivotedCholesky::PivotedCholesky(const GramNode& gram, Index most, double enough, const Run& run,
                                 const arma::vec& weights, std::optional<Index> most_stored,
                                 Draw draw)
    : gram_(&gram) {
    most = std::min(most, gram.size());
    const Index stored = std::min(most, most_stored.value_or(most));
    reserved_ =
        run.reserve(static_cast<double>(8 * gram.size() * stored), "a factor of the Gram matrix");
    storage_ = blank_matrix(gram.size(), stored);
    arma::vec left = arma::clamp(arma::vec(diagonal(gram, run)), 0, arma::datum::inf);
    const arma::vec floors = least_pivot * left;
    Generator generator(run.seed());
    for (;;) {
        left(arma::find(left <= floors)).zeros();
        arma::vec cumulative = arma::cumsum(weights.is_empty() ? left : arma::vec(left % weights));
        unexplained_ = cumulative.back();
        if (rank() == most || !(unexplained_ > enough) || !std::isfinite(unexplained_)) {
            return;
        }
        run.report("factoring", static_cast<double>(rank()) / static_cast<double>(most));
        if (draw == Draw::evenly_and_outliers) {
            cumulative = arma::cumsum(even_chances(left));
        }
        Indices drawn(std::min(block_size, most - rank()));
        std::ranges::generate(drawn, [&] { return generator.pick(cumulative); });
        std::ranges::sort(drawn);
        drawn.erase(std::unique(drawn.begin(), drawn.end()), drawn.end());

        const arma::mat known =
            rank() > 0 ? arma::mat(rows(drawn, run).t()) : arma::mat(0, drawn.size());
        arma::mat core = block(gram, drawn, drawn, run) - transposed_times(known, known, run);
        left(to_uvec(drawn)) = arma::min(left(to_uvec(drawn)), core.diag());
        const arma::uvec kept = keep_pivots(core, floors(to_uvec(drawn)));
        if (!kept.is_empty()) {
            extend(gather(drawn, Indices(kept.begin(), kept.end())), known.cols(kept), core, left,
                   run);
        }
    }
}

void PivotedCholesky::extend(const Indices& chosen, const arma::mat& known, const arma::mat& core,
                             arma::vec& left, const Run& run) {
    const Index n = gram_->size();
    const Index before = rank();
    const auto explain = [&](const arma::mat& columns, Index first) {
        constexpr Index step = 2048;
        run.parallel(divide_up(rows_of(columns), step), static_cast<double>(step * columns.n_cols),
                     [&](Index piece) {
                         const Index count = std::min(step, rows_of(columns) - piece * step);
                         double* const own = &left[first + piece * step];
                         for (arma::uword j = 0; j < columns.n_cols; ++j) {
                             std::transform(
                                 own, own + count, columns.colptr(j) + piece * step, own,
                                 [](double rest, double entry) { return rest - entry * entry; });
                         }
                     });
    };
    pivots_.insert(pivots_.end(), chosen.begin(), chosen.end());
    lower_.resize(rank(), rank());
    lower_.tail_rows(chosen.size()) = arma::join_rows(known.t(), core);

    if (rank() <= columns_of(storage_)) {
        arma::mat columns = columns_view(storage_, before, std::ssize(chosen));
        fill_block(*gram_, sequence(n), chosen, columns, run);
        add_product(columns, -1, columns_view(storage_, 0, before), known, run);
        divide_by_transposed(columns, core, run);
        explain(columns, 0);
    } else { // F = K(·, pivots)·L⁻ᵀ, so the new columns need only the last ones of L⁻ᵀ
        storage_.reset();
        reserved_ = {};
        arma::mat last(rank(), chosen.size(), arma::fill::zeros);
        last.tail_rows(chosen.size()).eye();
        last = divide_by_lower(lower_, std::move(last), true);
        const Index step = rows_at_once(rank(), run);
        for (Index first = 0; first < n; first += step) {
            const Indices some = sequence(std::min(step, n - first), first);
            explain(times(block(*gram_, some, pivots_, run), last, run), first);
        }
    }
    left(to_uvec(chosen)).zeros();
}

arma::mat PivotedCholesky::rows(const Indices& positions, const Run& run) const {
    if (rank() <= columns_of(storage_)) {
        return factor().rows(to_uvec(positions));
    }
    arma::mat result = block(*gram_, positions, pivots_, run);
    divide_by_transposed(result, lower_, run);
    return result;
}

Index PivotedCholesky::least_rank(double enough) const {
    Index needed = rank();
    for (double left = unexplained_; needed > 1; --needed) {
        left += arma::accu(arma::square(storage_.col(needed - 1)));
        if (left > enough) {
            break;
        }
    }
    return needed;
}

std::optional<std::pair<arma::mat, double>> factor_pivots(const GramNode& gram, IndexSpan pivots,
                                                          const Run& run) {
    arma::mat factor;
    const auto factors = [&](double jitter) {
        factor = block(gram, pivots, pivots, run);
        factor.diag() = (1 + jitter) * factor.diag() + (factor.diag() == 0);
        return factor_in_place(view_of(factor), run);
    };
    const std::optional<double> jitter = find_jitter(factors, 1000 * least_jitter);
    if (!jitter) {
        return {};
    }
    arma::inplace_trans(factor);
    factor = arma::trimatl(factor);
    return std::pair(std::move(factor), *jitter);
}

Index affordable_rank(const GramNode& gram, double products, Index bytes, double squares,
                      const Run& run) {
    squares += 1; // L
    // In cycles: n·r²/8 to make and square the factor, and n²/2 entries for a product.
    const auto n = static_cast<double>(gram.size());
    const double by_time = std::sqrt(4 * products * n * (entry_cycles(gram, run) + 1));
    const double numbers = static_cast<double>(std::max<Index>(bytes, 0)) / 8;
    const double by_memory = 2 * numbers / (n + std::sqrt(n * n + 4 * squares * numbers));
    return static_cast<Index>(std::min({n, by_time, by_memory}));
}

} // namespace mercer::detail

mercer::LowRankFactor mercer::pivoted_cholesky(const Gram& gram,
                                               const PivotedCholeskyOptions& options,
                                               const Control& control) {
    using namespace detail;
    if (!options.rank && !options.error) {
        fail<OptionError>("a pivoted Cholesky factor needs a rank, an error or both");
    }
    require_positive("rank", options.rank.value_or(1));
    require_non_negative("error", options.error.value_or(0));
    const GramNode& node = impl(gram);
    const Index n = gram.size();
    const Run run = start_run(control, node, "a pivoted Cholesky factor",
                              {.held = PivotedCholesky::sample_bytes * static_cast<double>(n)});
    require_undivided("a pivoted Cholesky factor", node);
    require_semidefinite("a pivoted Cholesky factor", node, run);

    const Index wanted = std::min(n, options.rank.value_or(n));
    const Index room = std::max(run.memory(), Budget::least_enforced / 2);
    const Index most = std::clamp<Index>(affordable_rank(node, 1e300, room / 2, 0, run), 1, wanted);
    const double trace = arma::accu(arma::vec(diagonal(node, run)));
    const double enough = options.error.value_or(0) * trace;
    const PivotedCholesky cholesky(node, most, enough, run);
    if (most < wanted && cholesky.rank() == most && cholesky.unexplained() > enough) {
        fail<OverBudget>("the memory budget holds a factor of rank {}, whose error is {:.3g}, but "
                         "more is asked for",
                         most, cholesky.unexplained() / trace);
    }
    const Index rank = enough > 0 ? cholesky.least_rank(enough) : cholesky.rank();
    const arma::mat whole = cholesky.factor();
    const double left =
        cholesky.unexplained() + arma::accu(arma::square(whole.tail_cols(cholesky.rank() - rank)));
    // A semidefinite matrix is never explained by more than its own diagonal.
    if (!node.is_valid() && arma::dot(whole, whole) > (1 + 1e-4) * trace) {
        refuse_indefinite("a pivoted Cholesky factor");
    }
    return {whole.head_cols(rank),
            {cholesky.pivots().begin(), cholesky.pivots().begin() + rank},
            trace > 0 ? left / trace : 0};
}

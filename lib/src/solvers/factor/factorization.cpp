// The choice of a Factorization's method, and making its factor.

#include "solvers/factor/iteration.hpp"

#include <mercer/detail/dense/jitter.hpp>
#include <mercer/detail/require.hpp>

namespace mercer::detail {
namespace {

/// A solve by iteration takes about this many products.
constexpr double usual_products = 42;
/// Or this many, if it is a trial that shares its preconditioner.
constexpr double usual_trial_products = 8;

/// How many columns of n numbers fit.
Index columns_within(Index memory, Index n) {
    return std::max(memory, Budget::least_enforced / 4) / (8 * n);
}

/// A third of the `spare` columns, in whole register blocks.
Index band_width_within(Index spare) {
    return std::clamp<Index>(spare / 72 * 24, 24, BandedCholesky::widest_band);
}

} // namespace

std::string jitter_warning(double jitter) {
    return fmt::format(
        "the matrix is singular to working precision, so a jitter of {:.2g} is added "
        "to the noise on its diagonal",
        jitter);
}

Factorization::Factorization(const Gram& gram, arma::vec diagonal, FactorPlan plan, const Run& run)
    : system_(ShiftedGram::plain(gram, diagonal)), diagonal_(std::move(diagonal)),
      plan_(std::move(plan)), memory_(run.memory()) {
    using enum FactorPlan::Use;
    if (plan_.use == inverse) {
        factor(Storage::dense, run);
        return;
    }
    const double mean = arma::mean(arma::vec(impl(gram).diagonal(spread(gram.size(), 256))));
    require_decomposable(std::isfinite(mean));
    jitter_ = safe_jitter(mean, diagonal_.min());
    if (plan_.use != estimates) {
        fallback_ = choose_storage(plan_.use == variances, plan_.columns, run);
    }
    if (fallback_ &&
        (plan_.use == variances || jitter_ > 0 || repays_factoring(plan_.columns, run))) {
        factor(*fallback_, run);
    } else {
        system_ = ShiftedGram::whitened(gram, diagonal_ + jitter_);
        prepare_iteration(run);
    }
}

Factorization::Factorization(ShiftedGram system, FactorPlan plan, const Run& run)
    : system_(std::move(system)), plan_(std::move(plan)), memory_(run.memory()) {
    if (const auto finding = screen(impl(system_.gram), run)) {
        if (!fits_squares(system_.size(), eigendecomposition_copies, run)) {
            refuse_indefinite("ridge regression past the memory for a decomposition", *finding);
        }
        summary_.warnings.push_back(*finding +
                                    "; the solution is a stationary point, not a minimum");
        factor_or_decompose(true, run);
        return;
    }
    if (fits_squares(system_.size(), 1.05, run)) {
        fallback_ = Storage::dense;
    }
    if (fallback_ && (system_.shifts[0] == 0 || repays_factoring(plan_.columns, run))) {
        if (plan_.use != FactorPlan::Use::trials) { // each of those has its own factor
            factor(*fallback_, run);
        }
    } else {
        prepare_iteration(run);
    }
}

Factorization Factorization::extended(const Gram& gram, arma::vec diagonal, const Run& run) const {
    const Index known = system_.size();
    if (cholesky_ && gram.size() > known) {
        Factorization result(ShiftedGram::plain(gram, diagonal + jitter_), *this);
        result.diagonal_ = diagonal;
        result.inherited_rows_ = known;
        result.bytes_ = bytes_ + 8 * gram.size() * (gram.size() - known);
        run.reserve(static_cast<double>(result.bytes_), "extending a factor");
        if (result.cholesky_->extend(result.system_.columns(known, gram.size(), run), run) &&
            (jitter_ > 0 || !result.cholesky_->has_lost_pivot())) {
            return result;
        }
    }
    return {gram, std::move(diagonal), plan_, run};
}

Factorization::Factorization(ShiftedGram system, const Factorization& direct)
    : system_(std::move(system)), plan_(direct.plan_), memory_(direct.memory_),
      jitter_(direct.jitter_), summary_(direct.summary_), cholesky_(direct.cholesky_) {}

std::optional<Factorization::Storage>
Factorization::choose_storage(bool may_use_file, Index columns, const Run& run) const {
    const GramNode& gram = impl(system_.gram);
    const Index n = gram.size();
    const Index room = columns_within(memory_, n);
    if (gram.features() != nullptr) {
        return {};
    }
    // A model keeps its factor for variances, so there the smaller one is always taken.
    if (room >= n + n / 20 && (plan_.use != FactorPlan::Use::variances || n <= 144)) {
        return Storage::dense;
    }
    if (room >= n / 2 + 72) {
        return Storage::packed;
    }
    const bool repays = static_cast<double>(n) <
                        2000 * entry_cycles(gram, run) + 500 * static_cast<double>(columns);
    if (may_use_file && room >= 48 && repays &&
        TemporaryFile::has_room(BandedCholesky::file_size(n, band_width_within(room)))) {
        return Storage::file;
    }
    return {};
}

double Factorization::factoring_cost(Index columns, const Run& run) const {
    // Factoring takes n³/48 cycles, and a product n²/2 entries, which cost less in float.
    const double entry =
        std::min(entry_cycles(impl(system_.gram), run), 10.0) + static_cast<double>(columns) / 8;
    const bool is_rough = iteration_ && iteration_->roughness();
    return static_cast<double>(system_.size()) / ((is_rough ? 16 : 24) * entry);
}

bool Factorization::repays_factoring(Index columns, const Run& run) const {
    const double products =
        plan_.use == FactorPlan::Use::trials ? usual_trial_products : usual_products;
    return spent_ + products / factoring_cost(columns, run) > 1;
}

void Factorization::release() {
    iteration_.reset();
    cholesky_.reset();
    spectrum_.reset();
    bytes_ = 0;
}

void Factorization::prepare_iteration(const Run& run) {
    release();
    const Run own = run.with_memory(memory_ - plan_.spared);
    const Index before = own.memory();
    iteration_ = std::make_shared<Iteration>(system_, plan_, !fallback_, own);
    bytes_ = before - own.memory();
    summary_.method = iteration_->method();
}

void Factorization::factor(Storage storage, const Run& run) {
    release();
    if (diagonal_.is_empty()) {
        factor_or_decompose(false, run);
    } else {
        factor_with_jitter(storage, run);
    }
    fallback_.reset(); // only now, so that the next call starts again if this one is stopped
}

bool Factorization::try_cholesky(Storage storage, const Run& run) {
    const Index n = system_.size();
    const Index room = columns_within(memory_, n);
    const Index band = band_width_within(storage == Storage::file ? room : room - n / 2);
    // A file is read once for each panel, so wide panels spare the disk.
    const Index panel = storage == Storage::file ? band * std::clamp<Index>(room / band - 2, 1, 16)
                                                 : band * std::clamp<Index>(n / (8 * band), 1, 4);
    bytes_ = storage == Storage::dense    ? 8 * n * n
             : storage == Storage::packed ? 4 * n * (n + panel)
                                          : 0;
    if (storage == Storage::dense && diagonal_.is_empty()) {
        // A penalised system is never inverted, so small pages below the diagonal stay untouched.
        plan_.recycled = arma::mat(n, n, arma::fill::none);
    }
    BandedCholesky cholesky;
    if (storage == Storage::dense &&
        !cholesky.extend(system_.upper_triangle(run, std::move(plan_.recycled)), run)) {
        return false;
    }
    const auto file = storage == Storage::file
                          ? std::make_shared<const TemporaryFile>(
                                BandedCholesky::file_size(n, band), "a factor for variances")
                          : nullptr;
    for (Index first = cholesky.size(); first < n; first += panel) {
        run.report("factoring", std::pow(static_cast<double>(first) / static_cast<double>(n), 3));
        if (!cholesky.extend(system_.columns(first, std::min(n, first + panel), run), run)) {
            return false;
        }
        if (file) {
            cholesky.move_to(file, band);
        }
    }
    cholesky_ = std::move(cholesky);
    summary_.method = storage == Storage::dense    ? "Cholesky factorization"
                      : storage == Storage::packed ? "packed Cholesky factorization"
                                                   : "packed Cholesky factorization, in a file";
    return true;
}

void Factorization::factor_with_jitter(Storage storage, const Run& run) {
    const Gram gram = system_.gram;
    const arma::vec own = arma::vec(diagonal(impl(gram), run)) + diagonal_;
    const arma::vec kept = own(arma::find(diagonal_ < arma::datum::inf));
    const double mean = kept.is_empty() ? 1 : arma::mean(kept);
    require_decomposable(std::isfinite(mean));
    const auto factors = [&](double part) {
        cholesky_.reset();
        jitter_ = part * (mean > 0 ? mean : 1);
        system_ = ShiftedGram::plain(gram, diagonal_ + jitter_);
        return try_cholesky(storage, run) && (part > 0 || !cholesky_->has_lost_pivot());
    };
    if (!find_jitter(factors)) {
        plan_.refuse_indefinite();
    }
}

void Factorization::factor_or_decompose(bool is_indefinite, const Run& run) {
    run.report("factoring", 0);
    if (!is_indefinite && try_cholesky(Storage::dense, run) &&
        cholesky_->least_condition() < worst_condition) {
        return;
    }
    bool is_singular = true;
    if (fits_squares(system_.size(), eigendecomposition_copies, run.with_memory(memory_))) {
        cholesky_.reset();
        arma::mat matrix = system_.upper_triangle(run);
        matrix = arma::symmatu(matrix);
        const Eigenpairs all = eigendecompose(matrix, run);
        const arma::vec sizes = arma::abs(all.values);
        if (!is_indefinite && all.values.min() < -1e-6 * sizes.max()) {
            summary_.warnings.emplace_back(
                "the Gram matrix is indefinite; the solution is a stationary point, not a minimum");
        }
        is_singular = sizes.min() * worst_condition < sizes.max();
        const arma::uvec kept =
            arma::find(sizes > 8 * arma::datum::eps * std::sqrt(sizes.n_elem) * sizes.max());
        spectrum_ = {all.values(kept), all.vectors.cols(kept)};
        summary_.method = "eigendecomposition";
    } else if (!cholesky_) {
        prepare_iteration(run);
    }
    if (is_singular) {
        summary_.warnings.emplace_back(conditioning_warning);
    }
}

} // namespace mercer::detail

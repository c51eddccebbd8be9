// The public face of a Factorization: its checks, its budget and its lock.

#include <mercer/detail/low_rank/features.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/solvers/factorization.hpp>
#include <mercer/detail/solvers/per_sample.hpp>

#include <mutex>

namespace mercer {
namespace detail {

struct FactorData {
    Gram gram;
    arma::vec diagonal;
    Index memory; ///< Of the call that made it.
    Factorization factorization;
    std::optional<Factorization::LogDeterminant> log_determinant = {};
    std::mutex guard = {}; ///< Until it is direct, any call may change the method.
};

namespace {

constexpr auto factor_purpose = "this factorization";

Run start_factoring(const Gram& gram, const Control& control) {
    return start_run(control, impl(gram), factor_purpose,
                     {.held = 64 * static_cast<double>(gram.size()),
                      .later = 2 * Factorization::vector_bytes(gram.size(), 2)});
}

arma::vec checked_diagonal(const Gram& gram, const PerSample& given, const Run& run) {
    arma::vec diagonal = for_samples(given, gram.size(), "numbers for the diagonal");
    for (arma::uword i = 0; i < diagonal.n_elem; ++i) {
        if (!(diagonal[i] >= 0)) {
            fail("the diagonal to add is {} at sample {}, but must be 0 or more", diagonal[i], i);
        }
    }
    require_undivided("a factorization", impl(gram));
    require_semidefinite("a factorization", impl(gram), run);
    return diagonal;
}

Factor make_factor(const Gram& gram, arma::vec diagonal, Factorization factorization,
                   const Run& run) {
    return Access::wrap<Factor>(std::shared_ptr<FactorData>(
        new FactorData{gram, std::move(diagonal), run.memory(), std::move(factorization)}));
}

/// Calls `work(run)` within the smaller of the two budgets.
template <typename Work>
auto use_factor(FactorData& data, const Control& control, const Work& work) {
    const Run run = start_factoring(data.gram, control);
    std::unique_lock lock(data.guard);
    if (data.factorization.is_direct()) {
        lock.unlock();
    }
    return work(run.with_memory(std::min(run.memory(), data.memory)));
}

Factorization::LogDeterminant log_determinant_of(FactorData& data, const Control& control) {
    return use_factor(data, control, [&](const Run& run) {
        if (data.factorization.is_direct()) {
            return data.factorization.log_determinant(run);
        }
        if (!data.log_determinant) {
            data.log_determinant = data.factorization.log_determinant(run);
        }
        return *data.log_determinant;
    });
}

/// A default γ or a scaling that was resolved anew would change the entries that are factored.
void require_extension(const FactorData& former, const Gram& gram, const arma::vec& diagonal,
                       const Run& run) {
    const Index known = former.gram.size();
    if (gram.size() < known || arma::any(diagonal.head(known) != former.diagonal)) {
        fail("a factor is extended by a Gram and a diagonal that start with its own {} samples'",
             known);
    }
    const Indices some = spread(known, 16);
    const arma::mat before = block(impl(former.gram), some, some, run);
    if (!arma::approx_equal(before, block(impl(gram), some, some, run), "absdiff",
                            1e-10 * arma::abs(before).max())) {
        fail("the Gram's first {} samples do not have the entries that were factored: make it with "
             "the same samples first, and with the kernel of the first Gram",
             known);
    }
}

} // namespace
} // namespace detail

Factor factorize(const Gram& given, const PerSample& diagonal, const FactorOptions& options,
                 const Control& control) {
    using namespace detail;
    require_positive("tolerance", options.tolerance);
    const Gram gram = primal_if_it_fits(given, 3, control);
    const Run run = start_factoring(gram, control);
    const arma::vec checked = checked_diagonal(gram, diagonal, run);
    const auto for_vectors = static_cast<Index>(Factorization::vector_bytes(gram.size(), 32));
    const FactorPlan plan{.tolerance = options.tolerance,
                          .spared = std::min(for_vectors, run.memory() / 2),
                          .refuse_indefinite = [] { refuse_indefinite("a factorization"); }};
    return make_factor(gram, checked, {gram, checked, plan, run}, run);
}

Factor factorize(const Gram& gram, const PerSample& diagonal, const Control& control) {
    return factorize(gram, diagonal, FactorOptions(), control);
}

Index Factor::size() const { return impl_->gram.size(); }

arma::mat Factor::solve(const arma::mat& b, const Control& control) const {
    detail::require_operand("rows to solve for", b, size());
    return detail::use_factor(*impl_, control, [&](const detail::Run& run) {
        return b.is_empty() ? b : impl_->factorization.solve(b, run);
    });
}

double Factor::log_determinant(const Control& control) const {
    return detail::log_determinant_of(*impl_, control).value;
}

double Factor::log_determinant_error(const Control& control) const {
    return detail::log_determinant_of(*impl_, control).standard_error;
}

arma::vec Factor::inverse_diagonal(const Control& control) const {
    return detail::use_factor(*impl_, control, [&](const detail::Run& run) {
        return impl_->factorization.inverse_diagonal(run);
    });
}

Factor Factor::extended(const Gram& gram, const PerSample& diagonal, const Control& control) const {
    using namespace detail;
    const Run run = start_factoring(gram, control);
    const arma::vec checked = checked_diagonal(gram, diagonal, run);
    require_extension(*impl_, gram, checked, run);
    const std::lock_guard lock(impl_->guard);
    return make_factor(gram, checked, impl_->factorization.extended(gram, checked, run), run);
}

double Factor::jitter() const {
    const std::lock_guard lock(impl_->guard);
    return impl_->factorization.jitter();
}

Summary Factor::summary() const {
    const std::lock_guard lock(impl_->guard);
    Summary summary = impl_->factorization.summary();
    if (const double added = impl_->factorization.jitter(); added > 0) {
        summary.warnings.push_back(detail::jitter_warning(added));
    }
    detail::name_approximation(summary, detail::impl(impl_->gram));
    return summary;
}

} // namespace mercer

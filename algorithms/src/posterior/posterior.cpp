#include "posterior/posterior.hpp"

#include <mercer/detail/gradient/input_gradient.hpp>
#include <mercer/detail/require.hpp>

namespace mercer::detail {
namespace {

/// One call's use of a model's Posterior.
class Inquiry {
public:
    /// With `is_whole`, all the queries' columns are held at once.
    Inquiry(const Observations& seen, Index queries, bool is_whole, const Control& control)
        : basis(seen.functions.basis()), size(basis.samples().size()),
          run(start_run(
              control, basis,
              is_whole ? fmt::format("the covariance of {} samples", queries) : "a variance",
              {.held =
                   static_cast<double>(size + 2) *
                   (64 +
                    (is_whole ? (seen.low_rank ? 64.0 : 32.0) * static_cast<double>(queries) : 0)),
               .later = 600 * static_cast<double>(size)})) {
        const std::shared_ptr<const GramNode> given =
            seen.training ? Access::pointer(*seen.training) : nullptr;
        // The lock is not held while factoring, so that no call waits past its own time limit.
        if (const std::lock_guard lock(seen.cache.guard);
            !seen.cache.training.owner_before(given) && !given.owner_before(seen.cache.training)) {
            posterior_ = seen.cache.posterior;
        }
        if (posterior_) {
            return;
        }
        posterior_ = seen.low_rank ? seen.low_rank(run)
                                   : factored_posterior(impl(training(seen)), seen, queries, run);
        if (posterior_) {
            const std::lock_guard lock(seen.cache.guard);
            seen.cache.posterior = posterior_;
            seen.cache.training = given;
            if (!seen.low_rank &&
                posterior_->workspace() == 0) { // it takes its part of this call's budget
                run = run.with_memory(run.memory() - 4 * size * size);
            }
        } else {
            posterior_ = iterated_posterior(training(seen), seen, queries,
                                            run.with_memory(run.memory() * 3 / 4));
            run = run.with_memory(run.memory() / 4);
        }
    }

    /// The diagonal of what is explained, for `count` columns that `make` gives a batch at a time.
    arma::vec diagonal(Index count, double constant,
                       const std::function<arma::mat(const Indices&)>& make) const {
        arma::vec result(count);
        for_each_batch(count, [&](const Indices& some) {
            const auto [left, right] = posterior_->explain(make(some), constant, run);
            for (arma::uword j = 0; j < left.n_cols; ++j) {
                result[some[j]] = arma::dot(left.col(j), right.col(j));
            }
        });
        return result;
    }

    /// The gradient in x of what is explained at each query.
    arma::mat gradients(const BoundKernel& queries, const InputGradient& slopes) const {
        arma::mat result(queries.samples().size(), slopes.features());
        for_each_batch(queries.samples().size(), [&](const Indices& some) {
            const arma::mat right = posterior_->explain(columns(queries, some), 1, run).right;
            result.rows(some.front(), some.back()) =
                2 * slopes.of_own_sums(some, posterior_->weights_in(right, run));
        });
        return result;
    }

    arma::mat whole(const BoundKernel& queries) const {
        const auto [left, right] =
            posterior_->explain(columns(queries, sequence(queries.samples().size())), 1, run);
        return transposed_times(left, right, run);
    }

    /// k(basis, x). Precomputed values can be read only with the queries first.
    arma::mat columns(const BoundKernel& queries, const Indices& some) const {
        arma::mat k = blank_matrix(std::ssize(some), size);
        fill_entries(queries, some, basis, sequence(size), k, run);
        return k.t();
    }

    const BoundKernel& basis;
    Index size;
    Run run;

private:
    void for_each_batch(Index count, const std::function<void(const Indices&)>& use) const {
        const double room = static_cast<double>(run.memory()) - posterior_->workspace();
        // Each batch reads the whole factor, which is slow from a file.
        const Index batch =
            std::clamp<Index>(static_cast<Index>(room / posterior_->sample_bytes(size)), 1,
                              posterior_->workspace() > 0 ? 1920 : 960);
        for (Index first = 0; first < count; first += batch) {
            run.report("finding variances",
                       static_cast<double>(first) / static_cast<double>(count));
            use(sequence(std::min(batch, count - first), first));
        }
    }

    Gram training(const Observations& seen) const {
        Gram gram = seen.training ? *seen.training : make_kernel_gram(basis);
        if (!seen.training && impl(gram).is_precomputed()) {
            fail("the model does not keep its precomputed matrix, so a variance needs the training "
                 "Gram");
        }
        require_one_per_sample("training samples of positive weight", size, gram.size());
        require_semidefinite("a variance", impl(gram), run);
        return gram;
    }

    std::shared_ptr<Posterior> posterior_;
};

void require_finite(const arma::mat& result, const BoundKernel& basis) {
    if (!result.is_finite()) {
        basis.program().overflow();
    }
}

} // namespace

arma::vec posterior_variances(const Observations& seen, const Samples& x, const Control& control) {
    const BoundKernel queries = seen.functions.basis().on(x, Run(control));
    const Inquiry inquiry(seen, x.size(), false, control);
    arma::vec result(queries.diagonal(sequence(x.size())));
    result -= inquiry.diagonal(x.size(), 1,
                               [&](const Indices& some) { return inquiry.columns(queries, some); });
    require_finite(result, queries);
    return result.clamp(0, arma::datum::inf);
}

arma::mat posterior_variance_gradients(const Observations& seen, const Samples& x,
                                       const Control& control) {
    const BoundKernel& basis = seen.functions.basis();
    const Run run(control);
    const InputGradient slopes(basis.kernel(), basis.samples(), x, run);
    if (!slopes.is_exact()) {
        return slopes.by_differences([&](const Samples& moved) {
            return arma::mat(posterior_variances(
                seen, moved, run.nested(1, "finding variances", [] { return 0.0; })));
        });
    }
    return slopes.of_diagonal() -
           Inquiry(seen, x.size(), false, control).gradients(basis.on(x, run), slopes);
}

arma::mat posterior_covariance(const Observations& seen, const Samples& x, const Control& control) {
    const BoundKernel queries = seen.functions.basis().on(x, Run(control));
    if (impl(make_kernel_gram(queries)).is_precomputed()) {
        fail("a covariance needs the kernel between the new samples, which precomputed rows do not "
             "give");
    }
    const Inquiry inquiry(seen, x.size(), true, control);
    // Among themselves, sparse samples may have features that the basis's layout lacks.
    arma::mat result =
        x.size() > 0 ? matrix(impl(Gram(queries.kernel(), queries.samples(), control)), inquiry.run)
                     : arma::mat();
    result -= inquiry.whole(queries);
    require_finite(result, queries);
    result = arma::symmatu(result);
    result.diag() = arma::clamp(result.diag(), 0, arma::datum::inf);
    return result;
}

Uncertainty scaled_uncertainty(const arma::vec& variances, double noise,
                               const arma::rowvec& factors) {
    return {arma::kron(factors, variances), arma::sqrt(arma::kron(factors, variances + noise))};
}

arma::vec observation_precisions(const Observations& seen, const Control& control) {
    const Inquiry inquiry(seen, rows_of(seen.noises), false, control);
    return inquiry.diagonal(inquiry.size, 0, [&](const Indices& some) {
        arma::mat units(inquiry.size, some.size(), arma::fill::zeros);
        units.rows(some.front(), some.back()).eye();
        return units;
    });
}

} // namespace mercer::detail

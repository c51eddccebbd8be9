#include "posterior/posterior.hpp"

#include <mercer/detail/gradient/input_gradient.hpp>
#include <mercer/detail/onnx/kernels.hpp>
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
        if (posterior_) { // it is part of the model by now, and not of this call's budget
            run = run.with_memory(run.memory() + posterior_->bytes());
            return;
        }
        posterior_ = seen.low_rank ? seen.low_rank(run)
                                   : exact_posterior(training(seen), seen, queries, run);
        if (posterior_->is_worth_keeping()) {
            const std::lock_guard lock(seen.cache.guard);
            seen.cache.posterior = posterior_;
            seen.cache.training = given;
        }
    }

    /// What is explained of each query's variance.
    arma::vec diagonal(const BoundKernel& queries) const {
        arma::vec result(queries.samples().size());
        for_each_batch(queries, [&](const Indices& some, const Explained& explained) {
            for (arma::uword j = 0; j < some.size(); ++j) {
                result[some[j]] = arma::dot(explained.left.col(j), explained.right.col(j));
            }
        });
        return result;
    }

    arma::vec observation_precisions() const { return posterior_->observation_precisions(run); }

    Explained explain(arma::mat k) const { return posterior_->explain(std::move(k), run); }

    const Posterior& posterior() const { return *posterior_; }

    /// The gradient in x of what is explained at each query.
    arma::mat gradients(const BoundKernel& queries, const InputGradient& slopes) const {
        arma::mat result(queries.samples().size(), slopes.features());
        for_each_batch(queries, [&](const Indices& some, const Explained& explained) {
            result.rows(some.front(), some.back()) =
                2 * slopes.of_own_sums(some, posterior_->weights_in(explained.right, run));
        });
        return result;
    }

    arma::mat whole(const BoundKernel& queries) const {
        const auto [left, right] =
            posterior_->explain(columns(queries, sequence(queries.samples().size())), run);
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
    void for_each_batch(const BoundKernel& queries,
                        const std::function<void(const Indices&, const Explained&)>& use) const {
        const Index count = queries.samples().size();
        // A posterior that iterates needs most of what is left for its own vectors.
        const Index left =
            (run.memory() - posterior_->bytes()) / (posterior_->is_worth_keeping() ? 1 : 3);
        const double room = static_cast<double>(left) - posterior_->workspace();
        const Run solving = run.with_memory(run.memory() - left);
        // Each batch reads the whole factor, which is slow from a file.
        const Index batch =
            std::clamp<Index>(static_cast<Index>(room / posterior_->sample_bytes(size)), 1,
                              posterior_->workspace() > 0 ? 1920 : 960);
        for (Index first = 0; first < count; first += batch) {
            run.report("finding variances",
                       static_cast<double>(first) / static_cast<double>(count));
            const Indices some = sequence(std::min(batch, count - first), first);
            use(some, posterior_->explain(columns(queries, some), solving));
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
    result -= inquiry.diagonal(queries);
    require_finite(result, queries);
    return result.clamp(0, arma::datum::inf);
}

/// Both halves of what is explained are affine in the kernel's values, so they follow from those of
/// the unit vectors and of 0. Cholesky's factor gives halves that differ only in sign.
onnx::Tensor posterior_variances_in_onnx(const Observations& seen, const onnx::Rows& x,
                                         const onnx::Tensor& kernel_values,
                                         const Control& control) {
    const Index size = seen.functions.basis().samples().size();
    onnx::require_room(std::pow(size, 2), "the variances");
    const Explained found =
        Inquiry(seen, size + 1, true, control).explain(arma::eye(size, size + 1));
    const auto applied = [&](const arma::mat& half) {
        return onnx::matrix_product(
                   kernel_values,
                   onnx::matrix((half.head_cols(size).eval().each_col() - half.col(size)).t())) +
               onnx::matrix(half.col(size).t());
    };
    const arma::vec signs = arma::sign(arma::sum(found.left % found.right, 1));
    const onnx::Tensor left = applied(found.left);
    const onnx::Tensor explained =
        arma::approx_equal(found.left.each_col() % signs, found.right, "absdiff", 0)
            ? onnx::matrix_product(onnx::square(left), onnx::matrix(signs))
            : onnx::row_sums(left * applied(found.right));
    return onnx::max(onnx::on_diagonal(seen.functions.basis().program(), x) - explained, 0.0);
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

ExtendedSolution extend_posterior(const Observations& seen, const Gram& gram,
                                  const arma::vec& noises, const arma::mat& y,
                                  PosteriorCache& cache, const Control& control) {
    const Inquiry inquiry(seen, columns_of(y) + 1, false, control);
    ExtendedSolution found = inquiry.posterior().extended(gram, noises, y, inquiry.run);
    cache.posterior = found.posterior->is_worth_keeping() ? found.posterior : nullptr;
    return found;
}

arma::vec observation_precisions(const Observations& seen, const Control& control) {
    return Inquiry(seen, rows_of(seen.noises), false, control).observation_precisions();
}

} // namespace mercer::detail

// Laplace's approximation on landmarks. Every step is Titsias's bound with the noises 1/W, so log q
// also loses half the trace of what the landmarks miss, weighted by W.

#include "gp/inference/mode.hpp"
#include "gp/inference/sparse.hpp"

#include <mercer/detail/gram/expansion_data.hpp>

namespace mercer::detail::gp {
namespace {

class SparseLaplaceInference final : public Inference {
public:
    SparseLaplaceInference(const Data& data, const Run& run)
        : data_(data), pseudo_(data), samples_(data.own_samples()), modes_(data),
          run_(claim_for_landmarks(data, 1 + columns_of(data.y),
                                   run.claim({.held = static_cast<double>(
                                                  data.size() * (160 + 32 * columns_of(data.y)))},
                                             "a Gaussian process of classes or counts"))) {}

    Evaluation evaluate(const Hyperparameters& hyperparameters,
                        const std::vector<bool>* wanted) override {
        const Hyperparameters unit{hyperparameters.kernel, 1};
        Evaluation result{.method = "Laplace's approximation on Titsias's bound"};
        result.gradient.zeros(wanted != nullptr ? wanted->size() + 1 : 0);
        for (arma::uword t = 0; t < data_.y.n_cols; ++t) {
            std::optional<SparseStep> step;
            const Mode mode = modes_.find(t, [&](const PseudoObservations& seen) {
                pseudo_.y = seen.targets;
                pseudo_.shares = 1 / seen.curvatures;
                return latent_of(step.emplace(pseudo_, unit, run_).result, unit.kernel, seen);
            });
            modes_.record(t, mode, result);
            result.value -= step->complexity() / 2;
            result.intercepts[t] = step->result.intercepts[0];
            result.coefficients.insert_cols(t, step->result.coefficients);
            result.precision.insert_cols(result.precision.n_cols, step->result.precision);
            result.lower = step->result.lower;
            if (wanted != nullptr) {
                // With u = A⁻¹·pull, the weights ½·ααᵀ + u·αᵀ are ½·(α + u)(α + u)ᵀ − ½·uuᵀ.
                const arma::vec pull = mode.pull(step->leverages());
                pseudo_.y = arma::join_rows(mode.seen.targets + pull, pull);
                step.emplace(pseudo_, unit, run_).add_gradient(*wanted, {1, -1}, 1);
                result.gradient += step->result.gradient;
            }
        }
        return result;
    }

private:
    Latent latent_of(const Evaluation& fit, const Kernel& kernel,
                     const PseudoObservations& seen) const {
        const ExpansionData function(kernel, data_.all.subset(data_.landmarks),
                                     to_coefficients(fit.coefficients), {fit.intercepts[0]});
        const arma::vec f = function.evaluate(samples_, run_);
        return {seen.curvatures % (seen.targets - f), f, fit.intercepts[0]};
    }

    const Data& data_;
    Data pseudo_; ///< With one step's Gaussian observations.
    Samples samples_;
    ModeFinder modes_;
    Run run_;
};

} // namespace

std::unique_ptr<Inference> make_sparse_laplace_inference(const Data& data, const Run& run) {
    return std::make_unique<SparseLaplaceInference>(data, run);
}

} // namespace mercer::detail::gp

// The kernel and the noise are learned by the marginal likelihood. Held-out rows then choose the
// target's transform, and show the law of the errors.

#include "algorithms.hpp"
#include "auto/feature_machine.hpp"
#include "auto/regressor_state.hpp"

#include <mercer/detail/quantity_scores.hpp>
#include <mercer/detail/samples/storage.hpp>

namespace mercer {
namespace detail::automatic {
namespace {

constexpr Index quantity_steps = 20;

/// What learning from some rows gives.
struct Teaching {
    arma::vec point;
    gp::Hyperparameters whole;
    /// For each transform, the transformed target's covariance over the kernel.
    arma::rowvec amplitudes;
};

/// What the folds' models give the held-out rows, with a column for each transform.
struct HeldOutFits {
    arma::vec truth;
    arma::mat fitted;
    arma::mat variances;
    arma::mat features;

    void append(const HeldOutFits& more) {
        truth = arma::join_cols(truth, more.truth);
        fitted = arma::join_cols(fitted, more.fitted);
        variances = arma::join_cols(variances, more.variances);
        features = arma::join_cols(features, more.features);
    }
    ErrorClues clues(arma::uword transform) const {
        return {fitted.col(transform), variances.col(transform), features};
    }
};

class RegressorFit {
public:
    RegressorFit(const Samples& x, const arma::vec& y, IndexSpan groups, const Control& control)
        : y_(y), transforms_(PowerTransform::candidates(y)), fit_(x, y, {}, groups, 1.5, control),
          positions_(ErrorSpread::positions_in(fit_.layout)),
          taught_{fit_.origin(), fit_.whole_kernel(fit_.origin()),
                  spreads_of(transformed(fit_.division.all))} {}

    Model run() {
        state_.is_never_negative = y_.min() >= 0;
        state_.spread.positions = positions_;
        fit_.stopped = until_stopped(fit_.run, [&] {
            if (y_.min() == y_.max()) {
                return;
            }
            if (!fit_.division.folds.empty()) {
                validate();
            }
            if (!rival_ && !fit_.have_folds_learned_enough()) {
                taught_ = teach(fit_.division.all, quantity_steps / 2, fit_.alone("learning"));
            }
        });
        ModelData model = rival_ ? model_from_neighbours() : model_from_ridge();
        model.state = state_;
        const std::optional<HeldOutScores> scores = state_.held_out.scores(false);
        if (scores && *scores->rmse >= scores->baseline) {
            model.summary.warnings.emplace_back(no_better_warning);
        }
        return make_model(std::move(model));
    }

private:
    ModelData model_from_ridge() {
        const auto [fitted, size] = fit_.fit_all([&](const FitSize& own, const Control& control) {
            return ridge(taught_, fit_.division.all, own, {chosen_}, control);
        });
        state_.noise = taught_.whole.noise;
        state_.amplitude = taught_.amplitudes[chosen_];
        return fit_.finish(row_of(AutoRegressor()), fitted, size);
    }

    ModelData model_from_neighbours() {
        state_.noise = rival_->hyperparameters.noise;
        state_.targets = to_vector(transforms_[chosen_](y_));
        const Expansion basis =
            make_expansion(rival_->hyperparameters.kernel, compact(fit_.x),
                           to_coefficients(arma::mat(0, 1)), {rival_->intercept});
        ModelData model = fit_.finish(
            row_of(AutoRegressor()),
            Model::from_expansion(basis, {}, Summary{.stop_reason = StopReason::converged}),
            {fit_.x.size()});
        model.summary.method = "Vecchia's approximation, which did better than landmarks";
        model.summary.warnings = {fmt::format("an exact fit of {} rows would be slow, so each "
                                              "prediction rests on the {} nearest",
                                              fit_.x.size(), 2 * NeighbourProcess::neighbours)};
        return model;
    }

    /// Puts neighbours in the place of landmarks, if they predict the fold's rows better.
    void try_neighbours(const Fold& fold, const HeldOutFits& of_landmarks) {
        const Control control = fit_.alone("trying neighbours");
        const Run run(control);
        const Samples x = fit_.x.subset(fold.training);
        const arma::vec targets = transforms_[chosen_](arma::vec(gather(y_, fold.training)));
        const NeighbourProcess process = NeighbourProcess::learn(fit_.layout, x, targets, run);
        const auto local = process.given(x, targets);
        const Samples rows = fit_.x.subset(fold.validation);
        const HeldOutFits held{of_landmarks.truth, local->evaluate(rows, run),
                               local->variances(rows, run) + process.hyperparameters.noise,
                               of_landmarks.features};
        const arma::vec truth = transforms_[chosen_](held.truth);
        if (arma::norm(held.fitted - truth) <
            0.995 * arma::norm(of_landmarks.fitted.col(chosen_) - truth)) {
            transforms_ = {transforms_[chosen_]};
            rival_ = process;
            adopt(held);
        }
    }

    /// Takes the transform, the spread and the scores from those predictions.
    void adopt(const HeldOutFits& held) {
        const StoredScores scores(score(held));
        std::tie(chosen_, state_) = calibrate(held, to_uvec(sequence(rows_of(held.truth))));
        state_.held_out = scores;
    }

    static arma::rowvec spreads_of(const arma::mat& targets) {
        return arma::clamp(arma::var(targets, 1, 0), 1e-300, 1e300);
    }

    /// With a column for each transform.
    arma::mat transformed(IndexSpan rows) const {
        const arma::vec own = gather(y_, rows);
        arma::mat all(rows.size(), transforms_.size());
        for (arma::uword t = 0; t < all.n_cols; ++t) {
            all.col(t) = transforms_[t](own);
        }
        return all;
    }

    /// Learns for the transform under which the targets are likeliest, starting from `taught_`.
    Teaching teach(const Indices& rows, Index steps, const Control& control) {
        const Run run(control);
        const LearningSet set = fit_.learning_set(rows, run);
        const gp::Data all = set.data(transformed(set.rows), true, run);
        const auto count = static_cast<double>(all.size());
        if (all.y.col(0).is_zero()) {
            return taught_;
        }
        all.variances(); // which refuses targets whose squares overflow
        Teaching result = taught_;
        const auto find_likeliest = [&] {
            result.amplitudes = gp::make_exact_inference(all, run)
                                    ->evaluate(set.family.at(result.point), nullptr)
                                    .squares /
                                count;
            arma::rowvec scores = -count / 2 * arma::log(result.amplitudes);
            for (arma::uword t = 0; t < scores.n_elem; ++t) {
                scores[t] += transforms_[t].log_jacobian(gather(y_, set.rows));
            }
            return scores.index_max();
        };
        gp::Data data = all;
        data.has_free_amplitude = true;
        const auto learn_for = [&](arma::uword transform, Index most_steps) {
            data.y = all.y.col(transform);
            result.point =
                fit_.learn(set, *gp::make_exact_inference(data, run), result.point, most_steps);
        };
        const arma::uword first = find_likeliest();
        learn_for(first, steps);
        if (const arma::uword second = find_likeliest(); second != first) {
            learn_for(second, steps / 2);
            find_likeliest();
        }
        const gp::Evaluation learned =
            gp::make_exact_inference(data, run)->evaluate(set.family.at(result.point), nullptr);
        const std::optional<AddedTerm> added =
            fit_.effort.is_learning_late()
                ? std::nullopt
                : feature_machine(fit_.layout, set, data, result.point, learned, control);
        result.whole =
            fit_.whole_kernel(result.point, added ? std::optional(added->kernel) : std::nullopt);
        if (added) {
            result.amplitudes *= result.whole.noise / (result.whole.noise + added->noise);
            result.whole.noise += added->noise;
        }
        return result;
    }

    Model ridge(const Teaching& taught, const Indices& rows, const FitSize& size,
                const arma::uvec& transforms, const Control& control) const {
        const Gram gram = gram_for(taught.whole.kernel, fit_.x, rows, size, control);
        // The residual must be small beside the noise, and not only beside the targets.
        const double tolerance = std::min(1e-3, 0.01 * std::sqrt(taught.whole.noise));
        return KernelRidge{.lambda = taught.whole.noise, .tolerance = tolerance}.fit(
            gram, transformed(IndexSpan(rows).first(gram.size())).cols(transforms), control);
    }

    /// The transform, and the state with its smearing and spread, that some held-out rows favour.
    std::pair<arma::uword, RegressorState> calibrate(const HeldOutFits& held,
                                                     const arma::uvec& rows) const {
        const arma::vec truth = held.truth(rows);
        std::vector<PowerTransform> smeared;
        arma::vec errors(transforms_.size());
        for (arma::uword t = 0; t < errors.n_elem; ++t) {
            const arma::vec fitted = held.fitted.col(t).eval()(rows);
            smeared.push_back(transforms_[t].smeared(fitted, truth));
            errors[t] = arma::norm(smeared[t].mean(fitted) - truth);
        }
        const arma::uword best = errors.index_min();
        const ErrorClues clues = held.clues(best).subset(rows);
        RegressorState state = state_;
        state.transform = smeared[best];
        state.spread = ErrorSpread::fit(positions_, clues, state.transform(truth) - clues.fitted);
        return {best, state};
    }

    /// Each half of the rows is predicted with the choices that the other half makes.
    HeldOutScores score(const HeldOutFits& held) const {
        const arma::vec& truth = held.truth;
        PredictedQuantities all{truth, truth, truth, {truth, truth}};
        const std::array halves = halves_of(truth.n_elem);
        for (const std::size_t half : {0, 1}) {
            const arma::uvec& rows = halves[half];
            const auto [transform, state] = calibrate(held, halves[1 - half]);
            const ErrorClues clues = held.clues(transform).subset(rows);
            const Uncertainty bars = state.uncertainty(clues);
            const PredictionInterval interval = bars.interval({});
            all.means.rows(rows) = state.transform.mean(clues.fitted);
            all.deviations.rows(rows) = bars.deviations;
            all.interval.lower.rows(rows) = interval.lower;
            all.interval.upper.rows(rows) = interval.upper;
        }
        const NamedScores listed = all.scores();
        const std::map<std::string, double> scores(listed.begin(), listed.end());
        return {.samples = rows_of(truth),
                .baseline = scores.at("baseline"),
                .rmse = scores.at("rmse"),
                .r2 = scores.at("r2"),
                .coverage = scores.at("coverage")};
    }

    void validate() {
        const std::vector<Fold>& folds = fit_.division.folds;
        std::vector<Teaching> taught(folds.size(), taught_);
        fit_.for_each_fold("learning", [&](Index k, const Control& control) {
            taught[k] = teach(folds[k].training, quantity_steps, control);
        });
        taught_ = taught[0];
        for (const Teaching& own : std::span(taught).subspan(1)) {
            taught_.point += own.point;
        }
        taught_.point /= static_cast<double>(taught.size());

        const FitSize size = fit_.fold_size(1);
        std::vector<HeldOutFits> parts(folds.size());
        fit_.for_each_fold("validating", [&](Index k, const Control& control) {
            const Expansion functions = ridge(taught[k], folds[k].training, size,
                                              to_uvec(sequence(std::ssize(transforms_))), control)
                                            .expansion();
            const Samples x = fit_.x.subset(folds[k].validation);
            VarianceCache cache;
            const arma::vec variances =
                observation_variances(functions, taught[k].whole.noise, cache, x, control);
            parts[k] = {gather(y_, folds[k].validation), functions(x, control),
                        arma::kron(variances, taught[k].amplitudes), feature_values(x, positions_)};
        });
        HeldOutFits held = parts[0];
        for (const HeldOutFits& own : std::span(parts).subspan(1)) {
            held.append(own);
        }
        adopt(held);
        if (size.rank && folds.size() == 1 && NeighbourProcess::suits(fit_.layout) &&
            fit_.effort.can_try_neighbours()) {
            try_neighbours(folds[0], held);
        }
    }

    const arma::vec& y_;
    std::vector<PowerTransform> transforms_;
    AutoFit fit_;
    Indices positions_;
    Teaching taught_;
    arma::uword chosen_ = 0;                ///< Among the transforms.
    std::optional<NeighbourProcess> rival_; ///< Given if it has beaten the landmarks.
    RegressorState state_;
};

} // namespace
} // namespace detail::automatic

AutoRegressorModel AutoRegressor::fit(const Samples& x, const arma::vec& targets,
                                      const Control& control) const {
    using namespace detail;
    check_targets({targets.memptr(), targets.n_elem}, 1, x.size());
    if (x.size() == 0) {
        fail("there are no samples, but a fit needs at least one");
    }
    return AutoRegressorModel(automatic::RegressorFit(x, targets, groups, control).run());
}

} // namespace mercer

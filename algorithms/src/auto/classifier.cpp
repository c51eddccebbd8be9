// The kernel is learned by Laplace's approximation, and C is chosen on held-out rows.

#include "algorithms.hpp"
#include "auto/fit.hpp"
#include "supervision.hpp"

namespace mercer {
namespace detail {
namespace automatic {
namespace {

/// More classes than this are learned from as that many random divisions into two.
constexpr Index most_contrasts = 6;
constexpr Index class_steps = 30;
constexpr double cost_ratio = 2.5;
/// The prior's deviation of log C about the value that learning implies.
constexpr double cost_deviation = 0.8;
constexpr double least_probability = 1e-6;

struct ClassifierState {
    double c = 1;
    StoredScores held_out = {};

    static void fields(auto& self, auto& field) {
        field("c", self.c);
        field.unless_empty("held_out", self.held_out.values);
    }
};

/// Yes-or-no questions about the classes, with a row for each class and a column for each question.
arma::mat contrasts_of(Index classes, std::uint64_t seed) {
    if (classes <= most_contrasts) {
        return arma::eye(classes, classes).eval().tail_cols(classes == 2 ? 1 : classes);
    }
    Generator random(seed);
    arma::mat answers(classes, most_contrasts);
    for (Index question = 0; question < most_contrasts; ++question) {
        for (Index k = 0; const Index place : random.shuffled(sequence(classes))) {
            answers(k++, question) = static_cast<double>(place % 2);
        }
    }
    return answers;
}

class ClassifierFit {
public:
    ClassifierFit(const Samples& x, const Labels& labels, const Classes& classes, IndexSpan groups,
                  const Control& control)
        : labels_(labels), classes_(classes),
          contrasts_(contrasts_of(std::ssize(classes.labels), control.seed)),
          fit_(x, labels, classes.members, groups,
               1.5 + 1.7 * static_cast<double>(contrasts_.n_cols), control),
          point_(fit_.origin()), class_of_(x.size()),
          // A softmax compares two functions, whose difference has twice the variance of one.
          usual_cost_(classes.labels.size() == 2 ? 1 : 0.5) {
        for (arma::uword k = 0; k < classes.members.size(); ++k) {
            class_of_(to_uvec(classes.members[k])).fill(k);
        }
    }

    Model run() {
        ClassifierState state{usual_cost_};
        fit_.stopped = until_stopped(fit_.run, [&] {
            if (!fit_.division.folds.empty()) {
                state = validate();
            }
            if (!fit_.have_folds_learned_enough()) {
                point_ = learn(fit_.division.all, class_steps / 2, fit_.alone("learning"));
            }
        });
        const auto [fitted, size] = fit_.fit_all([&](const FitSize& own, const Control& control) {
            return logistic(
                gram_for(fit_.whole_kernel(point_).kernel, fit_.x, fit_.division.all, own, control),
                fit_.division.all, state.c, control);
        });
        ModelData model = fit_.finish(row_of(AutoClassifier()), fitted, size);
        model.state = state;
        const std::optional<HeldOutScores> scores = state.held_out.scores(true);
        if (scores && *scores->log_loss >= scores->baseline) {
            model.summary.warnings.emplace_back(no_better_warning);
        }
        return make_model(std::move(model));
    }

private:
    arma::vec learn(const Indices& rows, Index steps, const Control& control) {
        const Run run(control);
        const LearningSet set = fit_.learning_set(rows, run);
        gp::Data data = set.data(contrasts_.rows(class_of_(to_uvec(set.rows))), false, run);
        const arma::rowvec shares = (arma::sum(data.y, 0) + 0.5) / (data.y.n_rows + 1);
        data.likelihood = Likelihood::bernoulli;
        data.prior_means = arma::log(shares / (1 - shares));
        data.mode_tolerance = 0.02; // the kernel need not be found closely
        return fit_.learn(set, *gp::make_laplace_inference(data, run), point_, steps);
    }

    /// The Gram is of the first of `rows`.
    Model logistic(const Gram& gram, const Indices& rows, double c, const Control& control) const {
        return KernelLogistic{.c = c, .tolerance = 1e-5}.fit(
            gram, labels_.subset(IndexSpan(rows).first(gram.size())), control);
    }

    /// What one value of C gives each held-out row.
    struct Trial {
        double c;
        arma::vec losses = {};
        arma::vec hits = {};

        double penalised_loss(const arma::uvec& rows, double usual_cost) const {
            return arma::accu(losses(rows)) +
                   std::pow(std::log(c / usual_cost) / cost_deviation, 2) / 2;
        }
    };

    Trial try_cost(double c, const std::vector<std::optional<Gram>>& grams) const {
        const std::vector<Fold>& folds = fit_.division.folds;
        std::vector<arma::mat> probabilities(folds.size());
        fit_.for_each_fold("validating", [&](Index k, const Control& control) {
            probabilities[k] = logistic(*grams[k], folds[k].training, c, control)
                                   .probabilities(fit_.x.subset(folds[k].validation), control);
        });
        std::vector<double> losses;
        std::vector<double> hits;
        for (std::size_t k = 0; k < folds.size(); ++k) {
            for (arma::uword i = 0; i < folds[k].validation.size(); ++i) {
                const arma::uword truth = class_of_[folds[k].validation[i]];
                losses.push_back(
                    -std::log(std::max(probabilities[k](i, truth), least_probability)));
                hits.push_back(probabilities[k].row(i).index_max() == truth ? 1 : 0);
            }
        }
        return {c, losses, hits};
    }

    /// Learns in each fold, and leaves `point_` at the mean of what they found.
    ClassifierState validate() {
        const std::vector<Fold>& folds = fit_.division.folds;
        arma::mat points(point_.n_elem, folds.size());
        fit_.for_each_fold("learning", [&](Index k, const Control& control) {
            points.col(k) = learn(folds[k].training, class_steps, control);
        });
        point_ = arma::mean(points, 1);

        const FitSize size = fit_.fold_size(3);
        std::vector<std::optional<Gram>> grams(folds.size());
        fit_.for_each_fold("validating", [&](Index k, const Control& control) {
            grams[k] = gram_for(fit_.whole_kernel(points.col(k)).kernel, fit_.x, folds[k].training,
                                size, control);
            const auto held = static_cast<Index>(folds.size()) * 8 * size.rows * size.rows;
            if (!size.rank && held < fit_.run.memory() / 4 &&
                is_worth_storing(impl(*grams[k]), Run(control))) {
                grams[k] = grams[k]->cached(control);
            }
        });
        // More rows than were learned from can bear a larger C, so that is tried first.
        std::vector trials = {try_cost(usual_cost_ * cost_ratio, grams)};
        const arma::uvec all = to_uvec(sequence(rows_of(trials[0].losses)));
        const auto best_on = [&](const arma::uvec& rows) -> const Trial& {
            return *std::ranges::min_element(trials, {}, [&](const Trial& trial) {
                return trial.penalised_loss(rows, usual_cost_);
            });
        };
        if (fit_.x.size() <= 100'000) {
            trials.push_back(try_cost(usual_cost_, grams));
            const double best = best_on(all).c;
            trials.push_back(
                try_cost(best > usual_cost_ ? best * cost_ratio : best / cost_ratio, grams));
        }
        HeldOutScores scores{.samples = rows_of(trials[0].losses), .log_loss = 0, .accuracy = 0};
        const auto count = static_cast<double>(scores.samples);
        const std::array halves = halves_of(all.n_elem);
        for (const std::size_t half : {0, 1}) {
            const Trial& chosen = best_on(halves[1 - half]);
            *scores.log_loss += arma::accu(chosen.losses(halves[half])) / count;
            *scores.accuracy += arma::accu(chosen.hits(halves[half])) / count;
        }
        const arma::vec shares = arma::normalise(arma::vec(classes_.totals), 1);
        for (const Fold& fold : folds) {
            scores.baseline -=
                arma::accu(arma::log(shares(class_of_(to_uvec(fold.validation))))) / count;
        }
        return {best_on(all).c, StoredScores(scores)};
    }

    const Labels& labels_;
    const Classes& classes_;
    arma::mat contrasts_;
    AutoFit fit_;
    arma::vec point_;
    arma::uvec class_of_;
    double usual_cost_;
};

} // namespace
} // namespace automatic

const Algorithm& row_of(const AutoClassifier& /*options*/) {
    using automatic::ClassifierState;
    static const Algorithm row{
        .name = "auto-classifier",
        .targets = TargetKind::classes,
        .output = Output::classes,
        .interface = interface_of<AutoClassifier>(),
        .options = {},
        .chooses_kernel = true,
        .state = state_format<ClassifierState>,
        .check =
            [](const ModelData& model) {
                row_of(KernelLogistic()).check(model);
                model.as<ClassifierState>().held_out.scores(true);
            },
        .describe =
            [](const Model& model) { return Facts{{"c", impl(model).as<ClassifierState>().c}}; },
        .held_out = [](const Model& model) { return AutoClassifierModel(model).held_out(); },
        .decide = decide_highest,
        .probabilities = row_of(KernelLogistic()).probabilities,
        .to_onnx = onnx::logistic_outputs,
    };
    return row;
}

} // namespace detail

AutoClassifierModel AutoClassifier::fit(const Samples& x, const Labels& labels,
                                        const Control& control) const {
    using namespace detail;
    require_one_per_sample("labels", labels.size(), x.size());
    const Classes classes =
        group_classes(labels, Weights({}, x.size()), {}, false, *Peers::alone());
    return AutoClassifierModel(automatic::ClassifierFit(x, labels, classes, groups, control).run());
}

std::optional<HeldOutScores> AutoClassifierModel::held_out() const {
    return detail::impl(*this).as<detail::automatic::ClassifierState>().held_out.scores(true);
}

} // namespace mercer

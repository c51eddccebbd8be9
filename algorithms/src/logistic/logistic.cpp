// Newton's method in feature space, with each step found by preconditioned conjugate gradients.
#include "algorithms.hpp"
#include "baseline.hpp"
#include "logistic/preconditioner.hpp"
#include "supervision.hpp"
#include <mercer/detail/solvers/conjugate_gradients.hpp>

#include <mercer/algorithms/logistic.hpp>
#include <mercer/detail/require.hpp>

namespace mercer {
namespace detail {
namespace logistic {
namespace {

/// Under this gap, steps on float tiles only fit their own rounding.
constexpr double float_gap = 1e-10;

/// Turns scores into probabilities, in place, and returns −log p of `truth`. A single score is the
/// second class's, against 0 for the first.
double softmax(std::span<double> scores, Index truth) {
    if (scores.size() == 1) {
        const double margin = truth == 1 ? scores[0] : -scores[0];
        scores[0] = 1 / (1 + std::exp(-scores[0]));
        return std::max(-margin, 0.0) + std::log1p(std::exp(-std::abs(margin)));
    }
    const auto top = std::ranges::max_element(scores);
    const double highest = *top;
    const double behind = highest - scores[truth];
    double rest = 0;
    for (double& score : scores) {
        score = std::exp(score - highest);
        rest += &score == &*top ? 0 : score;
    }
    std::ranges::for_each(scores, [&](double& score) { score /= 1 + rest; });
    return behind + std::log1p(rest);
}

class Newton {
public:
    Newton(const KernelLogistic& options, const GramNode& gram, const Classes& classes,
           const Run& run)
        : options_(options), gram_(gram), run_(run),
          outputs_(classes.labels.size() == 2 ? 1 : std::ssize(classes.labels)),
          costs_(options.c * arma::vec(classes.weights)),
          space_(Space::of(gram, outputs_, costs_.is_empty() ? 0 : costs_.max() / 4, run)),
          labels_(gram.size()), point_(space_->rows(), outputs_, arma::fill::zeros),
          scores_(outputs_, gram.size()), probabilities_(outputs_, gram.size()) {
        for (std::int32_t k = 0; const Indices& members : classes.members) {
            std::ranges::for_each(members, [&](Index i) { labels_[i] = k; });
            ++k;
        }
        const arma::rowvec priors = arma::log(arma::rowvec(classes.totals));
        point_.tail_rows(1) =
            outputs_ == 1 ? arma::diff(priors).eval() : (priors - arma::mean(priors)).eval();
        point_.tail_rows(1) = gram.peers().from_first(point_.tail_rows(1));
    }

    Summary solve() {
        Summary summary{.gap = 1};
        const bool uses_float = space_->may_use_float();
        const auto stopped = until_stopped(run_, [&] {
            if (uses_float) { // as far as it goes; the test that follows is in double
                space_->precision = Precision::f32;
                iterate(summary);
                space_->precision = Precision::f64;
                check(summary);
            }
            summary.stop_reason = iterate(summary);
            if (summary.stop_reason != StopReason::converged) {
                check(summary);
            }
        });
        summary.stop_reason = stopped.value_or(summary.stop_reason);
        summary.method = fmt::format(
            "Newton's method with {} conjugate gradient steps, preconditioned at rank {}{}", steps_,
            space_->pool().coordinates.n_rows,
            uses_float ? " on float tiles, checked in double" : "");
        return summary;
    }

    Expansion functions() const { return space_->expand(point_); }
    double gradient_norm() const { return gradient_norm_; }

private:
    static arma::mat penalised(arma::mat element) {
        element.tail_rows(1).zeros();
        return element;
    }

    /// A point whose objective was computed from its own coefficients, in double.
    struct Checked {
        arma::mat point;
        double objective, gap, gradient_norm;
    };

    /// Of the point whose scores are set.
    double current_objective() const {
        return loss(scores_, 0) + space_->dot(penalised(point_), point_) / 2;
    }

    /// Recomputes the point's values, and goes back to the best checked point if that was lower.
    void check(Summary& summary) {
        if (space_->refresh(point_)) {
            space_->sweep(point_, false, [&](Index i, const double* values, double*, double*) {
                std::copy_n(values, outputs_, scores_.colptr(i));
            });
            summary.objective = current_objective();
        }
        if (!(summary.objective <= best_->objective * (1 + 1e-12))) {
            point_ = best_->point;
            summary.objective = best_->objective;
            summary.gap = best_->gap;
            gradient_norm_ = best_->gradient_norm;
        }
    }

    /// Sets the scores and probabilities too.
    arma::mat gradient() {
        return space_->sweep(
            point_, true, [&](Index i, const double* values, double* gradient, double*) {
                std::copy_n(values, outputs_, scores_.colptr(i));
                std::copy_n(values, outputs_, probabilities_.colptr(i));
                softmax({probabilities_.colptr(i), probabilities_.n_rows}, labels_[i]);
                for (Index o = 0; o < outputs_; ++o) {
                    const bool is_true = labels_[i] == (outputs_ == 1 ? 1 : o);
                    gradient[o] = costs_[i] * (probabilities_.at(o, i) - (is_true ? 1 : 0));
                }
            });
    }

    arma::mat hessian_times(const arma::mat& direction) const {
        return space_->sweep(
            direction, true, [&](Index i, const double* values, double* out, double*) {
                const double* const p = probabilities_.colptr(i);
                const double mean = std::inner_product(p, p + outputs_, values, 0.0);
                for (Index o = 0; o < outputs_; ++o) {
                    out[o] = costs_[i] * p[o] * (values[o] - mean);
                }
            });
    }

    /// The loss with the scores moved by t·changes.
    double loss(const arma::mat& changes, double t) const {
        constexpr Index step = 512;
        arma::vec parts(divide_up(gram_.size(), step));
        run_.parallel(
            rows_of(parts), 40.0 * static_cast<double>(step * outputs_), [&](Index piece) {
                std::vector<double> moved(outputs_);
                double sum = 0;
                for (Index i = piece * step; i < std::min(gram_.size(), (piece + 1) * step); ++i) {
                    for (Index o = 0; o < outputs_; ++o) {
                        moved[o] = scores_.at(o, i) + t * changes.at(o, i);
                    }
                    sum += costs_[i] * softmax(moved, labels_[i]);
                }
                parts[piece] = sum;
            });
        return gram_.peers().sum(arma::accu(parts));
    }

    /// Moves along `step`, and returns whether the objective fell.
    bool search(const arma::mat& step, double slope, double& objective) {
        arma::mat changes(arma::size(scores_), arma::fill::none);
        space_->sweep(step, false, [&](Index i, const double* values, double*, double*) {
            std::copy_n(values, outputs_, changes.colptr(i));
        });
        const double square = space_->dot(penalised(point_), point_);
        const double cross = space_->dot(penalised(point_), step);
        const double own = space_->dot(penalised(step), step);
        if (own < -1e-6 * std::abs(slope) && !gram_.is_valid()) {
            refuse_indefinite("logistic regression");
        }
        // Only rounding gives these signs, and with either the search would accept a rise.
        if (!(slope < 0 && own >= 1e-6 * slope)) {
            return false;
        }
        const auto value_at = [&](double t) {
            return loss(changes, t) + square / 2 + t * cross + t * t * own / 2;
        };
        double t = 1;
        double value = value_at(t);
        while (!(value <= objective + 1e-4 * t * slope + 1e-15 * objective)) {
            if ((t /= 2) < 1e-10) {
                return false;
            }
            value = value_at(t);
        }
        // Far from the minimum, the logistic loss flattens faster than its quadratic model.
        for (double further = 0;
             t >= 1 && -slope > 1e-3 * objective && (further = value_at(1.5 * t)) < value;
             t *= 1.5) {
            value = further;
        }
        point_ += t * step;
        objective = value;
        return true;
    }

    StopReason iterate(Summary& summary) {
        const bool is_rough = space_->precision == Precision::f32;
        bool is_fresh = true;
        for (Index idle = 0;;) {
            const arma::mat g = gradient();
            summary.objective = current_objective();
            if (!preconditioner_ ||
                summary.gap > 1e-4) { // near the minimum, the Hessian hardly moves
                preconditioner_.emplace(
                    *space_, outputs_,
                    [&](Index i, Index o) {
                        return costs_[i] * probabilities_.at(o, i) * (1 - probabilities_.at(o, i));
                    },
                    gram_.peers(), run_);
            }
            const double decrement = space_->dot(g, (*preconditioner_)(g));
            if (!std::isfinite(decrement)) {
                fail("with the kernel {} and c = {}, the solution overflows double precision",
                     brief_text(gram_.kernel()), options_.c);
            }
            if (decrement < -1e-6 * summary.objective && !gram_.is_valid()) {
                refuse_indefinite("logistic regression");
            }
            gradient_norm_ = std::sqrt(std::abs(space_->dot(g, g)));
            const double before =
                std::exchange(summary.gap, std::abs(decrement / (2 * summary.objective)));
            run_.report("training", std::log(summary.gap) / std::log(options_.tolerance));
            if (is_fresh && (!best_ || summary.objective < best_->objective)) {
                best_ = {point_, summary.objective, summary.gap, gradient_norm_};
            }
            if (summary.gap <= options_.tolerance) {
                if (is_rough || std::exchange(is_fresh, true) || !space_->refresh(point_)) {
                    return StopReason::converged;
                }
                continue;
            }
            if (is_rough && (decrement < 0 || summary.gap < float_gap ||
                             (summary.gap < 1e-4 && summary.gap > before / 2))) {
                return StopReason::stalled;
            }
            if (summary.iterations >= options_.max_iterations.value_or(200)) {
                return StopReason::iteration_limit;
            }
            ++summary.iterations;
            idle = summary.gap > before / 2 && summary.gap < 1e-13 ? idle + 1 : 0;
            const arma::mat step = newton_step(g, *preconditioner_, summary);
            if (idle == 3 || !search(step, space_->dot(g, step), summary.objective)) {
                return StopReason::stalled;
            }
            // A tiny step in double adds less rounding to the values than recomputing them would.
            is_fresh &= !is_rough && arma::norm(step, "fro") <= 1e-3 * arma::norm(point_, "fro");
        }
    }

    /// Solved only as far as the quadratic model can be trusted, or the tolerance needs.
    arma::mat newton_step(const arma::mat& g, const Preconditioner& preconditioner,
                          const Summary& summary) {
        const double part = std::max(std::min(0.05, std::sqrt(summary.gap)),
                                     0.3 * options_.tolerance / summary.gap);
        const double aim = 2 * summary.objective * summary.gap * part;
        const LinearSystem system{
            [&](const arma::mat& d) { return hessian_times(d); }, std::cref(preconditioner),
            [&](const arma::mat& a, const arma::mat& b) {
                return arma::rowvec(outputs_, arma::fill::value(space_->dot(a, b)));
            }};
        arma::mat step(arma::size(g), arma::fill::zeros);
        const Index last = steps_ + 250;
        const CgTest is_done = [&](const arma::mat&, const arma::rowvec& size) {
            return size[0] <= aim || steps_ >= last;
        };
        if (!conjugate_gradients(system, -g, step, steps_, is_done) && !gram_.is_valid()) {
            refuse_indefinite("logistic regression");
        }
        return step;
    }

    const KernelLogistic& options_;
    const GramNode& gram_;
    const Run& run_;
    Index outputs_;
    arma::vec costs_;
    std::unique_ptr<Space> space_;
    std::vector<std::int32_t> labels_;
    arma::mat point_;
    arma::mat scores_;        ///< One column per sample.
    arma::mat probabilities_; ///< Likewise.
    std::optional<Preconditioner> preconditioner_;
    std::optional<Checked> best_;
    Index steps_ = 0;
    double gradient_norm_ = arma::datum::inf;
};

struct State {
    double gradient_norm = 0;

    static void fields(auto& self, auto& field) { field("gradient_norm", self.gradient_norm); }
};

void check_model(const ModelData& model) {
    const Index classes = std::ssize(model.classes);
    require_consistent(classes >= 2 && model.outputs() == (classes == 2 ? 1 : classes), "classes");
}

void probabilities(const ModelData& /*model*/, std::span<const double> values,
                   std::span<double> out) {
    out[0] = 0;
    std::ranges::copy(values, out.end() - std::ssize(values));
    softmax(out, 0);
}

} // namespace
} // namespace logistic

const Algorithm& row_of(const KernelLogistic& /*options*/) {
    static const Algorithm row{
        .name = "logistic",
        .targets = TargetKind::classes,
        .output = Output::classes,
        .interface = interface_of<KernelLogistic>(),
        .options = {cost_option<KernelLogistic>(),
                    {.name = "probability",
                     .kind = Option::Kind::toggle,
                     .help = "it always has them",
                     .set = [](std::any&, double) {}},
                    tolerance_option<KernelLogistic>(),
                    iterations_option<KernelLogistic>()},
        .default_axis = cost_axis,
        .takes_weights = true,
        .takes_shards = true,
        .state = state_format<logistic::State>,
        .check = logistic::check_model,
        .describe =
            [](const Model& model) {
                return Facts{{"gradient_norm", LogisticModel(model).gradient_norm()}};
            },
        .decide = decide_highest,
        .probabilities = logistic::probabilities,
        .to_onnx = onnx::logistic_outputs,
    };
    return row;
}

} // namespace detail

LogisticModel KernelLogistic::fit(const Gram& given, const Labels& labels,
                                  std::span<const double> weights, const Control& control) const {
    using namespace detail;
    check_options(*this);
    const Gram gram = with_all_digits(given, {true, 1e-5 / c}, control);
    const GramNode& node = impl(gram);
    const Classes classes =
        group_classes(labels, Weights(weights, node), class_weights, balanced, node.peers());
    const Index outputs = classes.labels.size() == 2 ? 1 : std::ssize(classes.labels);
    const Run run =
        Run(control).claim(logistic::Space::needs(node, outputs), "this logistic regression");
    require_semidefinite("logistic regression", node, run);
    const ProductPlan plan = plan_products(
        gram, run,
        node.features() != nullptr ? 24 * std::pow(node.features()->rank(), 2)
                                   : static_cast<double>(product_bytes(node.size(), outputs, run)));
    logistic::Newton newton(*this, impl(plan.gram), classes, run);
    ModelData model{.algorithm = &row_of(KernelLogistic()),
                    .summary = newton.solve(),
                    .classes = classes.labels,
                    .label_names = labels.names()};
    model.summary.method += "; " + plan.method;
    model.summary.warnings = classes.warnings;
    if (const auto warning = near_identity_warning(node, run)) {
        model.summary.warnings.push_back(*warning);
    }
    model.expansions = {newton.functions()};
    model.state = logistic::State{newton.gradient_norm()};
    return LogisticModel(
        beside_baseline(finish_model(std::move(model), node, run), given, classes, control));
}

arma::mat LogisticModel::decision_values(const Samples& x, const Control& control) const {
    return expansion()(x, control);
}

double LogisticModel::gradient_norm() const {
    return detail::impl(*this).as<detail::logistic::State>().gradient_norm;
}

} // namespace mercer

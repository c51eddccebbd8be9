#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/front_end.hpp>
#include <mercer/detail/low_rank/nystroem.hpp>
#include <mercer/detail/pipeline/pipeline.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/kernels/fourier.hpp>

namespace mercer::detail {
namespace {

/// One pass through a Pipeline.
class Pass {
public:
    /// Checks the classes and weights, and takes a table's medians and categories from the rows in
    /// play alone.
    Pass(Pipeline& pipeline, const Control& control)
        : own_(pipeline), clock_(control), playing_(sequence(pipeline.views.at(0).samples.size())) {
        const std::optional<Labels>& labels = own_.problem.labels;
        DataView& data = own_.views[0];
        std::map<Label, double> class_weights;
        if (labels && (own_.learner || !own_.algorithm->chooses_kernel)) {
            require_one_per_sample("labels", labels->size(), data.samples.size());
            check_supervision(learner(), *labels, own_.weights, *own_.peers);
            class_weights = class_weights_of(learner());
        }
        if (own_.peers->count() > 1 || (own_.weights.empty() && class_weights.empty())) {
            return;
        }
        playing_ = rows_in_play(data.samples.size(), own_.weights, labels ? &*labels : nullptr,
                                class_weights);
        if (data.columns && std::ssize(playing_) < data.samples.size()) {
            data = data.encoded_by(playing_, Run::serial());
        }
    }

    Learner learner() const {
        return own_.learner ? *own_.learner : own_.algorithm->learner(problem());
    }

    /// With the options that suit the data, and what has been learned of it.
    Problem problem() const {
        Problem result = own_.problem;
        if (own_.suits_options && own_.algorithm->add_suitable_options != nullptr) {
            std::vector<double> all;
            if (result.labels) {
                all.assign(result.labels->values().begin(), result.labels->values().end());
            } else if (!result.targets.is_empty()) {
                all = to_vector(result.targets.col(0));
            }
            own_.algorithm->add_suitable_options(
                result.options, {all.empty() ? all : gather(all, playing_),
                                 learned ? std::optional(learned->noise) : std::nullopt});
        }
        return result;
    }

    /// It tells the user of a scaling that the data prompted.
    Kernel arranged(const Kernel& given, Index view) {
        const DataView& data = own_.views[view];
        const Kernel kernel = data.arranged(given, own_.scaling, *own_.peers);
        if (own_.scaling == Scaling::if_unlike && own_.peers->sum(data.encoder ? 1.0 : 0.0) == 0 &&
            keeps_units(kernel) && !keeps_units(given) &&
            !std::exchange(has_told_of_scaling_, true)) {
            own_.warn("the features differ widely in scale, so they are standardised; --scale none "
                      "keeps them as they are");
        }
        return kernel;
    }

    Gram gram(Index view) {
        const Samples& x = own_.views.at(view).samples;
        const Kernel kernel = arranged(own_.kernels.at(view), view);
        if (own_.peers->count() > 1) {
            return nystroem_among(own_.peers, kernel, x, own_.change.landmarks(), clock_.control());
        }
        warn_if_slow(kernel, x);
        GramSteps steps;
        if (own_.learning) {
            steps.learn = [this](const Gram& start, const Control& control) {
                return learn(start, control);
            };
        }
        if (!own_.change.is_none()) {
            steps.transform = own_.change;
        }
        PreparedGram prepared =
            prepare_gram(kernel, x, view == 0 ? playing_ : sequence(x.size()), steps, clock_);
        learned = std::move(prepared.learned);
        return prepared.gram;
    }

    Control control() const { return clock_.control(); }

    /// The model with its table's columns, and with the record of its learning.
    Model annotated(const Model& fitted) const {
        const Model model = learned ? with_learning(fitted, *learned) : fitted;
        NamedArrays notes = notes_of(model);
        for (Index view = 0; view < std::ssize(own_.views); ++view) {
            if (own_.views[view].encoder) {
                own_.views[view].encoder->store(notes, view);
            }
        }
        return with_notes(model, std::move(notes));
    }

    std::optional<LearnedKernel> learned;

private:
    /// In at most two thirds of the time that is left. The Gram is of the rows in play.
    LearnedKernel learn(const Gram& start, Control control) const {
        KernelLearningOptions options = *own_.learning;
        options.weights = own_.weights.empty() ? own_.weights : gather(own_.weights, playing_);
        if (control.time_limit) {
            *control.time_limit *= 2.0 / 3;
        }
        const Problem& given = own_.problem;
        LearnedKernel found =
            given.labels
                ? learn_kernel(start, given.labels->subset(playing_), options, control)
                : learn_kernel(start, given.targets.rows(to_uvec(playing_)), options, control);
        if (found.summary.stop_reason == StopReason::interrupted) { // the fit may never be saved
            own_.warn("learning was interrupted; the best kernel so far is " +
                      short_text(found.kernel));
        }
        return found;
    }

    void warn_if_slow(const Kernel& kernel, const Samples& x) const {
        constexpr Index always_quick = 2000;
        if (x.size() <= always_quick || own_.algorithm == nullptr || own_.change.is_low_rank() ||
            own_.problem.options.contains("neighbours") || takes_precomputed(kernel)) {
            return;
        }
        const Control control = clock_.control();
        const Run run(control);
        double cycles =
            own_.algorithm->passes * std::pow(x.size(), 2) *
            cycles_per_entry(Gram(kernel, x.subset(spread(x.size(), 64)), control), run);
        if (own_.algorithm->kernel_learning && !own_.problem.options.contains("learn-on")) {
            cycles += std::pow(x.size(), 3); // some tens of factors and inverses
        }
        const double minutes = cycles / (60 * 3e9 * static_cast<double>(run.threads()));
        const bool suits_neighbours = own_.algorithm->find_option("neighbours") != nullptr &&
                                      own_.algorithm->targets == TargetKind::quantities &&
                                      x.features() > 0 && x.features() <= 8;
        if (minutes > 10) {
            own_.warn(fmt::format("an exact fit of {} samples may take {:.0f} minutes or more; {} "
                                  "approximates it in time linear in the samples",
                                  x.size(), minutes,
                                  suits_neighbours ? "--neighbours 20, or else --rank 1000,"
                                                   : "--rank 1000"));
        }
    }

    Pipeline& own_;
    Countdown clock_;
    Indices playing_;
    bool has_told_of_scaling_ = false;
};

} // namespace

NystroemOptions GramChange::landmarks() const {
    return {.rank = rank,
            .error = error,
            .landmarks = basis == Basis::uniform ? Landmarks::uniform : Landmarks::pivoted};
}

Gram GramChange::operator()(const Gram& gram, const Control& control) const {
    if (repair) {
        return mercer::repair(gram, *repair, control);
    }
    if (rank && basis == Basis::fourier) {
        return random_fourier(gram, {.rank = *rank}, control);
    }
    return is_low_rank() ? nystroem(gram, landmarks(), control) : gram;
}

const Algorithm& default_algorithm(TargetKind kind, Index targets, bool is_all_open) {
    if (kind == TargetKind::quantities && targets > 1) {
        return row_of(GaussianProcess());
    }
    return is_all_open                   ? automatic_row(kind)
           : kind == TargetKind::classes ? row_of(Svc())
                                         : row_of(Svr());
}

void Pipeline::set_targets(const TargetColumns& given, TargetKind kind) {
    if (kind == TargetKind::classes) {
        problem.labels = given.labels(*peers);
    } else if (kind == TargetKind::quantities) {
        problem.targets = given.numbers;
    }
}

Targets Pipeline::targets() const {
    if (problem.targets.n_cols > 1) {
        fail("there are {} target columns, but only training ridge or gp takes more than one",
             problem.targets.n_cols);
    }
    return problem.labels ? Targets(*problem.labels) : to_vector(problem.targets);
}

Gram Pipeline::gram(const Control& control) { return Pass(*this, control).gram(0); }

Pipeline::Fitted Pipeline::fit(const Control& control) {
    Pass pass(*this, control);
    if (learner || !algorithm->takes_several_targets) {
        targets();
    }
    // The Grams come first, since the other options' defaults may follow what is learned.
    std::vector<Gram> grams;
    const bool takes_gram = learner || (algorithm->takes_gram && !algorithm->chooses_kernel);
    for (Index view = 0; takes_gram && view < std::ssize(views); ++view) {
        grams.push_back(pass.gram(view));
    }
    if (learner) {
        const Model model = fit_learner(*learner, grams[0], targets(), weights, pass.control());
        return {pass.annotated(model), pass.learned};
    }
    Problem posed = pass.problem();
    posed.weights = weights;
    posed.gram = [&](Index view) { return grams.at(view); };
    posed.samples = views[0].samples;
    posed.groups = algorithm->chooses_kernel ? views[0].groups() : Indices();
    if (lambdas.empty()) {
        return {pass.annotated(algorithm->fit(posed, pass.control())), pass.learned};
    }
    const RidgePath path = algorithm->fit_path(posed, lambdas, pass.control());
    return {pass.annotated(path.best), pass.learned, path.errors};
}

TuneResult Pipeline::tune(TuneOptions options, const Control& control, const Spelling& spell,
                          const Peers& searchers) {
    if (!learner && algorithm != nullptr && algorithm->chooses_kernel) {
        fail<OptionError>(
            "the automatic model chooses its own parameters, so there is nothing to tune");
    }
    if (!learner && (algorithm == nullptr || algorithm->targets == TargetKind::none)) {
        fail<OptionError>("a search needs an algorithm with targets");
    }
    Pass pass(*this, control);
    const DataView& data = views[0];
    const std::vector<Kernel> rivals = options.rivals;
    const Kernel first = pass.arranged(kernels.at(0), 0);
    for (Kernel& rival : options.rivals) {
        rival = pass.arranged(rival, 0);
    }
    if (data.columns && !data.encoder->is_plain()) {
        options.encode = [&](IndexSpan training) {
            const DataView fold = data.encoded_by(training, Run::serial());
            Encoded encoded{fold.samples, fold.arranged(kernels[0], scaling)};
            for (const Kernel& rival : rivals) {
                encoded.rivals.push_back(fold.arranged(rival, scaling));
            }
            return encoded;
        };
    }
    options.weights = weights;
    options.learn = learning;
    if (!change.is_none()) {
        options.transform = change;
    }
    TuneResult result = tune_among(searchers, pass.learner(), first, data.samples, targets(),
                                   options, pass.control(), spell);
    pass.learned = result.learned;
    result.model = pass.annotated(result.model);
    return result;
}

} // namespace mercer::detail

#include "commands.hpp"
#include "job_flags.hpp"
#include "learning.hpp"
#include "pairing.hpp"

#include <mercer/detail/front_end.hpp>
#include <mercer/detail/low_rank/nystroem.hpp>
#include <mercer/detail/number_text.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/io/model_file.hpp>
#include <mercer/kernels/fourier.hpp>

namespace mercer::cli {
using namespace detail;

namespace {

Label label_named(const std::string& name, const Labels& labels) {
    const auto number = to_number<double>(name);
    if (labels.names().empty() && number && *number == std::floor(*number) &&
        std::abs(*number) < 0x1p53) {
        return static_cast<Label>(*number);
    }
    const auto found = std::ranges::find_if(labels.names(), [&](const std::string& own) {
        return category_key(own) == category_key(name) ||
               (number && to_number<double>(own) == number);
    });
    if (found == labels.names().end()) {
        fail("--class-weights names the label {}, but no sample has it", name);
    }
    return found - labels.names().begin();
}

} // namespace

Job::Job(const Flags& given, const Kernel& kernel, bool is_divided)
    : flags(given), algorithm(&chosen_algorithm(given)),
      peers(is_divided ? given.peers() : Peers::alone()), kernels{kernel} {
    check_flags(flags, *algorithm, is_divided);
    if (flags.has("with")) {
        kernels.push_back(flags.has("kernel2") ? chosen_kernel(flags, "kernel2") : kernels[0]);
    }
    check_output(flags);
    read_views(is_divided);
    const Input& data = views[0];
    if (algorithm->targets != TargetKind::none && !is_divided &&
        (data.targets.is_empty() ||
         (algorithm->targets == TargetKind::quantities && !data.targets.texts.empty()))) {
        fail("{}: has no {}, but {} needs them; --targets reads them from a second file",
             flags.required("DATA"),
             algorithm->targets == TargetKind::classes ? "labels" : "numbers as targets",
             algorithm->name);
    }
    if (flags.has("weights")) {
        weights = to_vector(read_targets(flags.required("weights")).numbers);
        require_one_per_sample("numbers as weights", std::ssize(weights),
                               data.kept ? data.kept->second : data.samples.size());
        weights = data.kept ? gather(weights, data.kept->first) : weights;
    }
    for (const Input& view : views) {
        view.show(flags);
        std::ranges::copy(view.warnings, std::back_inserter(warnings));
    }
    check_rows();
    for (std::size_t view = 0; view < views.size(); ++view) {
        kernels[view] = views[view].usual_kernel.value_or(kernels[view]);
    }
    if (is_learning(flags, *algorithm) && !flags.has("kernel") && !data.usual_kernel) {
        kernels[0] = default_learned_kernel(data.samples);
    }
}

void Job::read_views(bool is_divided) {
    views.push_back(
        is_divided ? read_shards(flags, kernels[0], algorithm->targets)
                   : read_training(flags, flags.required("DATA"), kernels[0], algorithm->targets));
    if (flags.has("with")) {
        views.push_back(
            read_training(flags, flags.required("with"), kernels[1], TargetKind::none, false));
        pair_rows(views[0], views[1]);
    }
    if (views[0].has_quantities && !flags.has("algorithm") && !flags.has("targets") &&
        !is_divided) {
        algorithm =
            *std::ranges::find(all_algorithms(), TargetKind::quantities, &Algorithm::targets);
        check_flags(flags, *algorithm, is_divided);
    }
}

Kernel Job::scaled(const Kernel& kernel, Index view) {
    const Input& input = views[view];
    // A process with no rows does not know that they come from a table.
    const bool is_table = peers->sum(input.encoder ? 1.0 : 0.0) > 0;
    const Kernel result =
        arranged_kernel(flags, kernel, input.samples,
                        is_table && !input.encoder ? Encoder::plain() : input.encoder, *peers);
    const std::string note = "the features differ widely in scale, so they are standardised; "
                             "--scale none keeps them as they are";
    if (!is_table && !flags.has("scale") && keeps_units(result) && !keeps_units(kernel) &&
        std::ranges::count(warnings, note) == 0) {
        warn(flags, note);
        warnings.push_back(note);
    }
    return result;
}

void Job::check_rows() {
    Input& data = views[0];
    std::optional<Targets> known;
    std::map<Label, double> class_weights;
    if (algorithm->targets == TargetKind::classes) {
        const Learner options = learner(known.emplace(targets()));
        check_supervision(options, *known, weights, *peers);
        class_weights = class_weights_of(options);
    }
    if (peers->count() > 1 || (weights.empty() && class_weights.empty())) {
        return;
    }
    playing = rows_in_play(data.samples.size(), weights,
                           known ? &std::get<Labels>(*known) : nullptr, class_weights);
    if (data.encoder && std::ssize(*playing) < data.samples.size()) {
        const TableData& table = impl(*data.table);
        data.encoder = Encoder(table, data.encoder->roles(), *playing);
        data.samples = data.encoder->encode(table, sequence(table.width()), nullptr);
    }
}

Gram Job::transform(const Gram& gram, const Control& own) const {
    if (const auto method = chosen_repair(flags)) {
        return repair(gram, *method, own);
    }
    if (chosen_basis(flags) == Basis::fourier) {
        return random_fourier(gram, {.rank = *flags.whole("rank")}, own);
    }
    return is_low_rank(flags) ? nystroem(gram, nystroem_options(flags), own) : gram;
}

Kernel Job::learn(const Gram& start) {
    KernelLearningOptions options = learning_options(flags);
    if (playing) {
        options.weights.resize(start.size());
        std::ranges::for_each(
            *playing, [&](Index i) { options.weights[i] = weights.empty() ? 1 : weights[i]; });
    }
    Control own = watch->control();
    if (own.time_limit) {
        *own.time_limit *= 2.0 / 3;
    }
    learned = algorithm->targets == TargetKind::classes
                  ? learn_from(start, targets(), options, own)
                  : learn_kernel(start, views[0].targets.numbers, options, own);
    if (learned->summary.stop_reason ==
        StopReason::interrupted) { // the fit may not get far enough to be saved
        warn(flags,
             "learning was interrupted; the best kernel so far is " + short_text(learned->kernel));
    }
    control.time_limit = watch->control().time_limit;
    return learned->kernel;
}

Gram Job::gram(Index view) {
    const Input& input = views[view];
    const Kernel kernel = scaled(kernels[view], view);
    if (peers->count() > 1) {
        return nystroem_among(peers, kernel, input.samples, nystroem_options(flags), control);
    }
    Gram exact = playing ? gram_in_play(kernel, input.samples, *playing, control)
                         : Gram(kernel, input.samples, control);
    if (flags.has("learn") && !algorithm->kernel_learning) {
        const Kernel best = learn(exact);
        exact = Gram(best, input.samples, control);
    }
    const Run run(control);
    const double minutes = algorithm->passes * std::pow(exact.size(), 2) *
                           cycles_per_entry(exact, run) /
                           (60 * 3e9 * static_cast<double>(run.threads()));
    if (minutes > 10 && !is_low_rank(flags)) {
        warn(flags, fmt::format("an exact fit of {} samples may take {:.0f} minutes or more; "
                                "--rank 1000 approximates it "
                                "in time linear in the samples",
                                exact.size(), minutes));
    }
    const auto apply = [&](const Gram& gram) { return transform(gram, control); };
    Gram result = playing && (is_low_rank(flags) || flags.has("repair"))
                      ? gram_in_play(exact.kernel(), input.samples, *playing, control, apply)
                      : apply(exact);
    control.time_limit = watch->control().time_limit;
    return result;
}

Targets Job::targets() const {
    const TargetColumns& given = views[0].targets;
    if (algorithm->targets == TargetKind::classes) {
        return given.labels(*peers);
    }
    if (given.numbers.n_cols > 1) {
        fail("there are {} target columns, but only training ridge or gp takes more than one",
             given.numbers.n_cols);
    }
    return to_vector(given.numbers);
}

Problem Job::options_for(const Labels* labels) const {
    Problem problem{.options = chosen_options(flags, *algorithm),
                    .balanced = flags.text("class-weights") == "balanced"};
    if (algorithm->add_suitable_options != nullptr) {
        std::vector<double> all;
        if (labels != nullptr) {
            all.assign(labels->values().begin(), labels->values().end());
        } else if (algorithm->targets == TargetKind::quantities) {
            all = to_vector(views[0].targets.numbers.col(0));
        }
        algorithm->add_suitable_options(problem.options,
                                        {playing && !all.empty() ? gather(all, *playing) : all,
                                         learned ? std::optional(learned->noise) : std::nullopt});
    }
    const KernelLearningOptions learning = learning_options(flags);
    problem.fixed = learning.fixed;
    problem.bounds = learning.bounds;
    for (const auto& [name, weight] : named_class_weights(flags)) {
        if (!problem.class_weights.emplace(label_named(name, *labels), weight).second) {
            fail<OptionError>("--class-weights gives the label {} twice", name);
        }
    }
    return problem;
}

Learner Job::learner(const Targets& known) const {
    return algorithm->learner(options_for(std::get_if<Labels>(&known)));
}

Model Job::fit() {
    std::optional<Labels> labels;
    if (algorithm->targets == TargetKind::classes) {
        labels = views[0].targets.labels(*peers);
    }
    // The defaults of the other options may follow what is learned.
    const std::optional<Gram> learned_gram =
        flags.has("learn") && !algorithm->kernel_learning ? std::optional(gram()) : std::nullopt;
    Problem problem = options_for(labels ? &*labels : nullptr);
    problem.labels = std::move(labels);
    if (algorithm->targets == TargetKind::quantities) {
        problem.targets = algorithm->takes_several_targets
                              ? views[0].targets.numbers
                              : arma::mat(arma::vec(std::get<std::vector<double>>(targets())));
    }
    problem.weights = weights;
    problem.gram = [&](Index view) { return learned_gram ? *learned_gram : gram(view); };
    problem.samples = views[0].samples;
    problem.kernel = flags.has("kernel") ? std::optional(kernels[0]) : std::nullopt;
    if (!flags.has("lambda-path")) {
        return algorithm->fit(problem, control);
    }
    const RidgePath path = algorithm->fit_path(
        problem, parse_values("lambda-path", flags.required("lambda-path")), control);
    findings.add("lambdas", path.lambdas);
    findings.add("leave_one_out_rmse", to_vector(arma::sqrt(arma::vec(path.errors))));
    return path.best;
}

Status Job::finish(const Model& given, double seconds) {
    const Model fitted = learned ? with_learning(given, *learned) : given;
    const Summary& summary = fitted.summary();
    const Status status = summary.converged ? success : not_converged;
    // The first process with any rows knows the columns.
    const auto [before, samples] = peers->share(views[0].samples.size());
    if (peers->count() > 1 ? before > 0 || views[0].samples.size() == 0 : !flags.is_leader()) {
        return success;
    }
    NamedArrays notes = notes_of(fitted);
    for (Index view = 0; view < std::ssize(views); ++view) {
        if (views[view].encoder) {
            views[view].encoder->store(notes, view);
        }
    }
    const Model model = with_notes(fitted, std::move(notes));
    save(model, flags.required("output"));

    for (const std::string& warning : summary.warnings) {
        write(stderr, "mercer: warning: " + warning + "\n");
        warnings.push_back(warning);
    }
    if (!summary.converged) {
        write(
            stderr,
            fmt::format("mercer: warning: not converged ({}); the model is saved, and marked so\n",
                        to_string(summary.stop_reason)));
    }
    Report report = describe(model);
    if (learned) {
        report.add("noise", learned->noise);
        report.add("log_marginal_likelihood", learned->log_marginal_likelihood);
    }
    report.add("samples", samples);
    report.add("fit_seconds", seconds);
    for (const auto& [key, value] : findings.entries()) {
        report.add(key, value);
    }
    if (flags.has("json")) {
        report.add("warnings", warnings);
    }
    report.print(flags);
    return status;
}

} // namespace mercer::cli

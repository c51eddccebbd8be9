#include "commands/commands.hpp"
#include "input/pairing.hpp"
#include "training/job_flags.hpp"
#include "training/learning.hpp"

#include <mercer/detail/front_end.hpp>
#include <mercer/detail/number_text.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/io/model_file.hpp>

namespace mercer::cli {
using namespace detail;

namespace {

Label label_named(const std::string& name, const Labels& labels) {
    const auto number = to_number<double>(name);
    if (labels.names().empty() && number && *number == std::floor(*number) &&
        std::abs(*number) < 0x1p53) {
        return static_cast<Label>(*number);
    }
    const bool is_exact = std::ranges::count(labels.names(), name) > 0;
    const auto found = std::ranges::find_if(labels.names(), [&](const std::string& own) {
        return is_exact ? own == name
                        : category_key(own) == category_key(name) ||
                              (number && to_number<double>(own) == number);
    });
    if (found == labels.names().end()) {
        fail("--class-weights names the label {}, but no sample has it", name);
    }
    return found - labels.names().begin();
}

/// Mistakes in the flags should show before the data is read, and so before its targets are known.
void check_flags_for_either_kind(const Flags& flags) {
    try {
        check_flags(flags, default_algorithm(TargetKind::classes, 1, false), false);
    } catch (const OptionError& first) {
        try {
            check_flags(flags, default_algorithm(TargetKind::quantities, 1, false), false);
        } catch (const OptionError&) {
            throw OptionError(first.what());
        }
    }
}

} // namespace

Job::Job(const Flags& flags, const std::vector<Kernel>& kernels, Purpose purpose) : flags_(flags) {
    const bool is_divided = purpose == Purpose::fit_on_shards;
    std::optional<TargetKind> kind = chosen_task(flags);
    const Algorithm* named = named_algorithm(flags);
    if (named == nullptr && is_divided && !is_automatic(flags)) {
        named = &default_algorithm(kind.value_or(TargetKind::classes), 1, false);
    }
    if (named != nullptr) {
        check_flags(flags, *named, is_divided);
        const Algorithm* const variant = variant_of(*named, flags, kind);
        kind = variant != nullptr ? std::optional(variant->targets) : std::nullopt;
    } else if (is_automatic(flags)) {
        check_flags(flags, automatic_row(kind.value_or(TargetKind::classes)), is_divided);
    } else {
        check_flags_for_either_kind(flags);
    }
    check_output(flags);
    pipeline.scaling = chosen_scaling(flags);
    read_views(kernels, named, kind, purpose);
    for (const Input& view : views) {
        view.show(flags);
        std::ranges::copy(view.warnings, std::back_inserter(warnings_));
    }
    pipeline.algorithm =
        named != nullptr ? variant_of(*named, flags, kind.value_or(views[0].targets.strict_kind()))
                         : &algorithm_for_data(kind, purpose);
    const Algorithm& algorithm = *pipeline.algorithm;
    const Input& data = views[0];
    if (algorithm.targets != TargetKind::none && !is_divided &&
        (data.targets.is_empty() ||
         (algorithm.targets == TargetKind::quantities && !data.targets.texts.empty()))) {
        fail("{}: has no {}, but {} needs them; --targets reads them from a second file",
             flags.required("DATA"),
             algorithm.targets == TargetKind::classes ? "labels" : "numbers as targets",
             algorithm.name);
    }
    pipeline.peers = is_divided ? flags.peers() : Peers::alone();
    pose_problem();
    for (Input& view : views) {
        // Only a search or weights make it encode the table again.
        if (purpose != Purpose::search && !flags.has("weights") && !flags.has("class-weights")) {
            view.columns.reset();
        }
        pipeline.views.push_back(view.view());
    }
    if (is_learning(flags, algorithm) && !flags.has("kernel") && !data.usual_kernel) {
        pipeline.kernels[0] = pipeline.views[0].kernel_to_learn();
    }
}

void Job::read_views(const std::vector<Kernel>& kernels, const Algorithm* named,
                     std::optional<TargetKind> kind, Purpose purpose) {
    const Reading reading{.kernels = kernels,
                          .targets = kind,
                          .keeps_table = purpose == Purpose::search || flags_.has("with"),
                          .wants_extras = named == nullptr || named->takes_gram};
    views.push_back(purpose == Purpose::fit_on_shards
                        ? read_shards(flags_, kernels[0], *kind)
                        : read_training(flags_, flags_.required("DATA"), reading));
    pipeline.kernels = {views[0].usual_kernel.value_or(kernels[0])};
    if (flags_.has("with")) {
        const Kernel second = flags_.has("kernel2") ? chosen_kernel(flags_, "kernel2") : kernels[0];
        views.push_back(read_training(flags_, flags_.required("with"),
                                      {.kernels = {second}, .is_main = false}));
        pair_rows(views[0], views[1]);
        pipeline.kernels.push_back(views[1].usual_kernel.value_or(second));
    }
}

const Algorithm& Job::algorithm_for_data(std::optional<TargetKind> given, Purpose purpose) {
    const Input& data = views[0];
    const bool is_table = data.encoder.has_value();
    const TargetKind kind = given ? *given
                            : data.has_quantities && !flags_.has("targets")
                                ? TargetKind::quantities
                                : data.targets.usual_kind(is_table);
    const bool is_all_open =
        is_automatic(flags_) || (is_table && purpose == Purpose::fit && leaves_all_open(flags_));
    const Algorithm& algorithm = default_algorithm(
        kind, is_automatic(flags_) ? 1 : columns_of(data.targets.numbers), is_all_open);
    if (!given && !data.targets.is_empty() && !flags_.has("quiet") && flags_.is_leader() &&
        (is_table || kind == TargetKind::quantities)) {
        write(stderr, kind == TargetKind::classes
                          ? "The target is taken as classes; --task quantity says otherwise.\n"
                          : "The target is taken as a quantity; --task classes says otherwise.\n");
    }
    check_flags(flags_, algorithm, false);
    return algorithm;
}

void Job::pose_problem() {
    const Input& data = views[0];
    const Algorithm& algorithm = *pipeline.algorithm;
    pipeline.warn = [this](const std::string& warning) {
        warn(flags_, warning);
        warnings_.push_back(warning);
    };
    pipeline.change = chosen_change(flags_);
    pipeline.suits_options = true;
    if (flags_.has("weights")) {
        const std::vector<double> weights =
            to_vector(read_targets(flags_.required("weights")).numbers);
        require_one_per_sample("numbers as weights", std::ssize(weights),
                               data.kept ? data.kept->second : data.samples.size());
        pipeline.weights = data.kept ? gather(weights, data.kept->first) : weights;
    }
    if (flags_.has("lambda-path")) {
        pipeline.lambdas = parse_values("lambda-path", flags_.required("lambda-path"));
    }
    const KernelLearningOptions learning = learning_options(flags_);
    if (flags_.has("learn") && !algorithm.kernel_learning) {
        pipeline.learning = learning;
    }
    Problem& problem = pipeline.problem = {
        .options = chosen_options(flags_, algorithm),
        .balanced = flags_.text("class-weights") == "balanced",
        .kernel = flags_.has("kernel") ? std::optional(pipeline.kernels[0]) : std::nullopt,
        .fixed = learning.fixed,
        .bounds = learning.bounds};
    pipeline.set_targets(data.targets, algorithm.targets);
    for (const auto& [name, weight] : named_class_weights(flags_)) {
        if (!problem.class_weights.emplace(label_named(name, *problem.labels), weight).second) {
            fail<OptionError>("--class-weights gives the label {} twice", name);
        }
    }
}

Status Job::finish(const Model& model, const std::optional<LearnedKernel>& learned,
                   double seconds) {
    const Summary& summary = model.summary();
    const Status status = summary.converged ? success : not_converged;
    // The first process with any rows knows the columns.
    const Peers& peers = *pipeline.peers;
    const auto [before, samples] = peers.share(views[0].samples.size());
    if (peers.count() > 1 ? before > 0 || views[0].samples.size() == 0 : !flags_.is_leader()) {
        return success;
    }
    save(model, flags_.required("output"));

    for (const std::string& warning : summary.warnings) {
        write(stderr, "mercer: warning: " + warning + "\n");
        warnings_.push_back(warning);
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
    if (flags_.has("json")) {
        report.add("warnings", warnings_);
    }
    report.print(flags_);
    return status;
}

} // namespace mercer::cli

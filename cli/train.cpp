#include "commands.hpp"
#include "job.hpp"
#include "watch.hpp"

namespace mercer::cli {
namespace {

Status train(const Flags& flags) {
    const auto start = std::chrono::steady_clock::now();
    Job job(flags, chosen_kernel(flags), flags.peers() != nullptr);
    job.findings.add(
        "read_seconds",
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    std::optional<Watch> watch(flags);
    job.watch = &*watch;
    job.control = watch->control();
    const Model model = job.fit();
    const double seconds = watch->seconds();
    watch.reset();
    if (flags.peers()) {
        job.findings.add("messages", flags.peers()->traffic().messages);
        job.findings.add("message_bytes", flags.peers()->traffic().bytes);
    }
    return job.finish(model, seconds);
}

} // namespace

Command train_command() {
    return {"train",
            "Fit a model to a table, a LIBSVM file or an array, and save it.",
            {"DATA"},
            Job::all_flags(),
            train};
}

} // namespace mercer::cli

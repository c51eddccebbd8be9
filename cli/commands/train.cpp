#include "commands/commands.hpp"
#include "training/job.hpp"
#include "watch.hpp"

#include <mercer/detail/dense/dense.hpp>

namespace mercer::cli {
namespace {

Status train(const Flags& flags) {
    const auto start = std::chrono::steady_clock::now();
    Job job(flags, {chosen_kernel(flags)},
            flags.peers() ? Job::Purpose::fit_on_shards : Job::Purpose::fit);
    job.findings.add(
        "read_seconds",
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    std::optional<Watch> watch(flags);
    const detail::Pipeline::Fitted fitted = job.pipeline.fit(watch->control());
    const double seconds = watch->seconds();
    watch.reset();
    if (flags.peers()) {
        job.findings.add("messages", flags.peers()->traffic().messages);
        job.findings.add("message_bytes", flags.peers()->traffic().bytes);
    }
    if (!fitted.lambda_errors.empty()) {
        job.findings.add("lambdas", job.pipeline.lambdas);
        job.findings.add("leave_one_out_rmse",
                         detail::to_vector(arma::sqrt(arma::vec(fitted.lambda_errors))));
    }
    return job.finish(fitted.model, fitted.learned, seconds);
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

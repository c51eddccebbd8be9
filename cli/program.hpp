#pragma once

#include <mercer/detail/run/peers.hpp>

#include <functional>

namespace mercer::cli {

enum Status { success = 0, failure = 1, bad_usage = 2, not_converged = 3 };

/// Sets the process up, and calls `work`.
int start(const std::function<int()>& work);

struct Launch {
    std::string name = "mercer";
    std::vector<std::string> arguments;
    /// Given if the program is one of several processes. It then has only `train` and `tune`.
    std::shared_ptr<const detail::Peers> peers = {};
    /// Called before a failure is reported.
    std::function<void()> on_failure = [] {};
};

/// The `mercer` command.
Status run_command(const Launch& launch);

} // namespace mercer::cli

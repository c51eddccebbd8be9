#include "commands/commands.hpp"
#include "start_up.hpp"
#include "training/algorithms.hpp"

#include <mercer/detail/device/device.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/simd/simd.hpp>

#include <csignal>

namespace mercer::cli {
namespace {

std::string overview(const std::string& program, const std::vector<Command>& commands) {
    std::string text = fmt::format(
        "Kernel methods at the machine's full speed.\n\nUsage: {} COMMAND ...\n\n", program);
    for (const Command& command : commands) {
        text += fmt::format("  {:<9} {}\n", command.name, command.purpose);
    }
    return text + fmt::format("\n'{} COMMAND --help' lists a command's flags.\n", program);
}

std::string usage_of(const std::string& program, const Command& command, const Flags& flags) {
    const std::string usage =
        fmt::format("Usage: {} {} {}", program, command.name, fmt::join(command.operands, " "));
    if (flags.has("algorithm")) {
        return fmt::format("{} --algorithm {} [FLAGS]\n{}\n'{} {} --help' lists the other flags.\n",
                           usage, flags.required("algorithm"), algorithm_help(flags), program,
                           command.name);
    }
    return fmt::format(
        "{} [FLAGS]\n\n{}\n{}", usage, command.purpose,
        flags_help(joined({command.flags, under("Flags of every command", common_flags())})));
}

Status dispatch(const Launch& launch) {
    std::vector<Command> commands = {train_command(), tune_command()};
    if (!launch.peers) {
        commands.insert(commands.end(),
                        {predict_command(), explain_command(), mmd_command(), hsic_command(),
                         kci_command(), check_command(), plot_command(), info_command(),
                         kernels_command(), devices_command(), import_command(), export_command()});
    }
    const auto show = [&](std::FILE* stream, const std::string& text) {
        write(stream, !launch.peers || launch.peers->own() == 0 ? text : "");
    };
    if (launch.arguments.empty()) {
        show(stderr, overview(launch.name, commands));
        return bad_usage;
    }
    const std::string& name = launch.arguments.front();
    if (name == "--help" || name == "-h" || name == "--version") {
        show(stdout,
             name == "--version" ? "mercer " MERCER_VERSION "\n" : overview(launch.name, commands));
        return success;
    }
    const auto command = std::ranges::find(commands, name, &Command::name);
    if (command == commands.end()) {
        detail::fail<OptionError>("there is no command '{}'; '{} --help' lists them", name,
                                  launch.name);
    }
    const Flags flags({launch.arguments.begin() + 1, launch.arguments.end()}, command->operands,
                      command->flags, launch.peers);
    if (flags.has("help")) {
        show(stdout, usage_of(launch.name, *command, flags));
        return success;
    }
    // A mistake in the common flags, or a missing device, shows before any work.
    detail::open_device(flags.control().device);
    if (const char* target = std::getenv("MERCER_SIMD")) {
        detail::simd::use_target(target);
    }
    return command->run(flags);
}

Status complain(const Launch& launch, const std::string& message, Status status) {
    launch.on_failure();
    std::fprintf(stderr, "%s: %s\n", launch.name.c_str(), message.c_str());
    if (std::ranges::count(launch.arguments, "--json") > 0) {
        Report report;
        report.add("error", message);
        std::fputs(report.json().c_str(), stdout);
        std::fflush(stdout);
    }
    return status;
}

} // namespace

int start(const std::function<int()>& work) {
    restore_processors();
    std::signal(SIGXFSZ, SIG_IGN); // so that a limit on file sizes is an ordinary failure to write
    const int status = work();
    std::fflush(nullptr);
    return status;
}

Status run_command(const Launch& launch) {
    try {
        return dispatch(launch);
    } catch (const OptionError& error) {
        return complain(launch, error.what(), bad_usage);
    } catch (const std::bad_alloc&) {
        return complain(launch, "out of memory: try a smaller --memory", failure);
    } catch (const std::exception& error) {
        return complain(launch, error.what(), failure);
    }
}

} // namespace mercer::cli

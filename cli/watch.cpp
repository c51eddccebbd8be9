#include "watch.hpp"

#include <mercer/detail/run/machine.hpp>

#include <fmt/format.h>

#include <unistd.h>

#include <algorithm>
#include <csignal>

namespace mercer::cli {

namespace {

std::stop_source interruption;

// With no stop_callback registered, a request is one lock-free atomic update.
extern "C" void interrupt(int signal) {
    interruption.request_stop();
    std::signal(signal, SIG_DFL);
}

} // namespace

Watch::Watch(const Flags& flags)
    : control_(flags.control()), start_(std::chrono::steady_clock::now()) {
    control_.stop = interruption.get_token();
    if (flags.peers()) { // they cannot stop apart, and must plan alike
        const auto own = static_cast<double>(control_.memory.value_or(detail::default_memory()));
        control_.memory =
            static_cast<Index>(std::ranges::min(flags.peers()->gather(std::array{own})));
        return;
    }
    if (!flags.has("quiet") && isatty(STDERR_FILENO) != 0) {
        control_.progress = [this](const Progress& progress) {
            draw(progress);
            return true;
        };
    }
    std::signal(SIGINT, interrupt);
}

Watch::~Watch() {
    std::signal(SIGINT, SIG_DFL);
    if (has_drawn_) {
        std::fputs("\r\033[K", stderr);
    }
}

Control Watch::control() const {
    Control control = control_;
    if (control.time_limit) {
        control.time_limit = std::max(*control.time_limit - seconds(), 1e-9);
    }
    return control;
}

double Watch::seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void Watch::draw(const Progress& progress) {
    constexpr int width = 30;
    if (seconds() > 0.2) { // a quick job would only flicker
        has_drawn_ = true;
        const std::string bar(static_cast<std::size_t>(progress.fraction * width), '#');
        fmt::print(stderr, "\r{} [{:<{}}] {:3.0f}% {:.0f}s\033[K", progress.stage, bar, width,
                   100 * progress.fraction, seconds());
    }
}

} // namespace mercer::cli

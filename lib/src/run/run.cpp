#include <mercer/detail/dense/blas.hpp>
#include <mercer/detail/indices.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/run/machine.hpp>
#include <mercer/detail/run/run.hpp>

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include "device/session.hpp"
#include "run/handover.hpp"
#include <algorithm>
#include <atomic>
#include <chrono>
#include <mutex>
#include <set>

namespace mercer {

namespace detail {

namespace {

using Clock = std::chrono::steady_clock;

/// Waking a thread takes about as long as this much work.
constexpr double least_parallel_cycles = 1e5;
constexpr double seconds_between_reports = 0.05;

thread_local const Run* current_run = nullptr;

} // namespace

struct Run::State {
    const Control* control = nullptr;
    Clock::time_point start = Clock::now();
    std::atomic<StopReason> stop = StopReason::converged; ///< `converged` means not stopped.
    std::mutex reporting;
    double next_report = 0;
    std::optional<SerialBlas> serial_blas;
    std::optional<DeviceSession> device;

    double seconds() const { return std::chrono::duration<double>(Clock::now() - start).count(); }
};

struct Run::Team {
    explicit Team(Index size) : threads(size) {}

    Index threads;
    std::once_flag arena_made;
    std::optional<tbb::task_arena> arena;
};

struct Run::Claim {
    std::shared_ptr<const Claim> earlier;
    Reservation own;
};

Run::Run(const Control& control) : state_(std::make_shared<State>()) {
    const Index threads = control.threads.value_or(default_threads());
    const Index memory = control.memory.value_or(default_memory());
    require_positive("threads", threads);
    require_positive("memory", memory);
    if (control.time_limit) {
        require_positive("time_limit", *control.time_limit);
    }
    if (Device* const device = open_device(control.device)) {
        state_->device.emplace(*device);
    }
    state_->control = &control;
    state_->serial_blas.emplace();
    team_ = std::make_shared<Team>(std::min(threads, most_threads()));
    const Index bytes = std::min(memory, Index{1} << 60);
    budget_ = std::make_shared<Budget>(bytes, bytes);
    batch_bytes_ = std::min(bytes / 16, Index{8} << 20);
}

const Run& Run::serial() {
    static const Control control{.threads = 1, .memory = Index{1} << 60};
    static const Run run = [] {
        Run made(control);
        made.state_->serial_blas.reset(); // it lives for good
        return made;
    }();
    return run;
}

Control Run::nested(Index workers, std::string_view stage,
                    const std::function<double()>& fraction) const {
    Control control = *state_->control;
    control.threads = std::max<Index>(threads() / workers, 1);
    control.memory = std::max<Index>(memory() / workers, 1);
    if (control.time_limit) {
        control.time_limit = std::max(*control.time_limit - state_->seconds(), 1e-9);
    }
    control.progress = [run = *this, stage, fraction](const Progress&) {
        run.report(stage, fraction());
        return !run.stop_reason();
    };
    return control;
}

Index Run::threads() const { return team_->threads; }

std::uint64_t Run::seed() const { return state_->control->seed; }
DeviceSession* Run::device() const { return state_->device ? &*state_->device : nullptr; }

Run Run::claim(const Needs& needs, std::string_view purpose) const {
    const double least = needs.held + needs.per_thread + needs.later;
    budget_->require(least, purpose);
    // The other threads get half of what is spare at most.
    const double spare = std::max(static_cast<double>(memory()) - least, 0.0);
    const double affordable = 1 + std::floor(spare / 2 / std::max(needs.per_thread, 1.0));
    Run run = *this;
    if (affordable < static_cast<double>(threads())) {
        run.team_ = std::make_shared<Team>(static_cast<Index>(affordable));
    }
    run.claim_ = std::make_shared<const Claim>(
        Claim{claim_, reserve(needs.held + static_cast<double>(run.threads()) * needs.per_thread,
                              purpose)});
    return run;
}

Run Run::with_memory(Index bytes) const {
    Run run = *this;
    run.budget_ = std::make_shared<Budget>(std::max<Index>(bytes, 0), budget_->whole());
    return run;
}

Run Run::share(Index workers) const {
    Run run = with_memory(memory() / workers);
    run.batch_bytes_ = std::min(batch_bytes_, budget_->whole() / 16 / workers);
    return run;
}

Run Run::unstoppable() const {
    Run run = *this;
    run.stoppable_ = false;
    return run;
}

std::optional<StopReason> Run::stop_reason() const {
    if (!stoppable_) {
        return {};
    }
    const Control& control = *state_->control;
    if (state_->stop == StopReason::converged) {
        if (control.stop.stop_requested()) {
            state_->stop = StopReason::interrupted;
        } else if (control.time_limit && state_->seconds() > *control.time_limit) {
            state_->stop = StopReason::time_limit;
        } else {
            return {};
        }
    }
    return state_->stop;
}

void Run::check() const {
    if (const auto reason = stop_reason()) {
        throw Stopped(*reason == StopReason::time_limit ? "stopped at the time limit"
                                                        : "interrupted");
    }
}

void Run::report(std::string_view stage, double fraction) const {
    const auto& progress = state_->control->progress;
    if (!progress) {
        return;
    }
    const std::unique_lock lock(state_->reporting, std::try_to_lock);
    if (lock && state_->seconds() >= state_->next_report) {
        state_->next_report = state_->seconds() + seconds_between_reports;
        if (!progress({stage, std::clamp(fraction, 0.0, 1.0)})) {
            state_->stop = StopReason::interrupted;
        }
    }
}

WorkingFor::WorkingFor(const Run& run) : former_(std::exchange(current_run, &run)) {}

WorkingFor::~WorkingFor() { current_run = former_; }

void WorkingFor::check() {
    if (current_run != nullptr) {
        current_run->check();
    }
}

void Run::parallel(Index count, double cycles, const std::function<void(Index)>& task) const {
    const blas::Pause pause;
    if (count < 2 || threads() == 1 ||
        static_cast<double>(count) * cycles < least_parallel_cycles) {
        const WorkingFor working(*this);
        for (Index i = 0; i < count; ++i) {
            task(i);
        }
        return;
    }
    std::call_once(team_->arena_made, [&] { team_->arena.emplace(static_cast<int>(threads())); });
    Handover start;
    Handover finish;
    const AtExit<&Handover::take> joined(finish);
    start.give();
    team_->arena->execute([&] {
        start.take();
        // Isolated, or an exception elsewhere would cancel this loop and let it return unfinished.
        tbb::task_group_context context(tbb::task_group_context::isolated);
        const auto guarded = [&](Index i) {
            start.take();
            const AtExit<&Handover::give> done(finish);
            const SerialOpenMp serial;
            const WorkingFor working(*this);
            task(i);
        };
        tbb::parallel_for(Index{0}, count, guarded, context);
    });
}

void Run::deal(Index count, Index lanes, double cycles,
               const std::function<void(Index, Index)>& task) const {
    std::mutex choosing;
    std::set<Index> ready; // the next task of each lane that no thread is in
    for (Index i = 0; i < std::min(count, lanes); ++i) {
        ready.insert(i);
    }
    const Index workers = std::min(threads(), std::ssize(ready));
    parallel(workers, cycles * static_cast<double>(divide_up(count, threads())), [&](Index) {
        for (std::unique_lock lock(choosing); !ready.empty();) {
            const Index i = ready.extract(ready.begin()).value();
            lock.unlock();
            try {
                task(i % lanes, i);
            } catch (...) {
                lock.lock();
                ready.clear();
                count = 0;
                throw;
            }
            lock.lock();
            if (i + lanes < count) {
                ready.insert(i + lanes);
            }
        }
    });
}

} // namespace detail

} // namespace mercer

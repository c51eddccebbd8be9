#pragma once

#include <mercer/control.hpp>
#include <mercer/detail/run/budget.hpp>
#include <mercer/error.hpp>
#include <mercer/summary.hpp>

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>

namespace mercer::detail {

class DeviceSession;

/// The working memory, in bytes, without which some work cannot be done.
struct Needs {
    double held = 0;       ///< From start to end.
    double per_thread = 0; ///< Likewise, for each thread.
    double later = 0;      ///< What its steps will reserve for themselves, at the least.
};

/// A Control at work: one call's threads, memory, clock and stop state. Copies share them.
class Run {
public:
    /// Throws OptionError, or Error if its device is absent. `control` must outlive the Run.
    explicit Run(const Control& control);

    /// For bounded work inside a call that has no Run: one thread, no stop, and no budget.
    static const Run& serial();

    Index threads() const;
    std::uint64_t seed() const;
    /// Null on the CPU.
    DeviceSession* device() const;

    /// The bytes of the budget that are not reserved.
    Index memory() const { return budget_->left(); }
    /// What a temporary whose size is only a matter of speed may take without a reservation.
    Index batch_bytes() const { return batch_bytes_; }
    /// Whatever grows with the samples, the rank, the classes or the threads takes one of these
    /// first. Throws OverBudget, which names `purpose`. Tasks that run side by side each use a
    /// `share`.
    Reservation reserve(double bytes, std::string_view purpose) const {
        return {budget_, bytes, purpose};
    }
    /// The same run with `needs` reserved for as long as it or a copy lives, and with fewer threads
    /// if that leaves too little. Every public call starts with this, so that it is refused at
    /// once.
    Run claim(const Needs& needs, std::string_view purpose) const;
    /// The same run with a budget of its own, for a step that would otherwise take all that is
    /// left.
    Run with_memory(Index bytes) const;
    /// The same for one of `workers` tasks that run side by side.
    Run share(Index workers) const;
    /// The same run, except that it never stops: for the bounded work that turns a stopped fit
    /// into a model.
    Run unstoppable() const;

    /// For one of `workers` calls that run side by side: its share of the threads and memory, and a
    /// stop when this run stops. Their progress is shown as `stage`, at what `fraction` gives.
    Control nested(Index workers, std::string_view stage,
                   const std::function<double()>& fraction) const;

    /// Why the run must stop, if it must. Once set, it stays.
    std::optional<StopReason> stop_reason() const;
    /// Throws Stopped if the run must stop.
    void check() const;
    void report(std::string_view stage, double fraction) const;

    /// Calls `task(i)` for each i in [0, count). `cycles` is a rough cost of one call: little work
    /// stays on the caller's thread.
    void parallel(Index count, double cycles, const std::function<void(Index)>& task) const;

    /// The same for tasks that add to sums. Task i is in lane i mod `lanes`, whose tasks run in
    /// order and one at a time, so sums by lane are the same in every run. Any thread may take a
    /// lane's next task, so with a spare lane a slow thread holds up no other.
    void deal(Index count, Index lanes, double cycles,
              const std::function<void(Index lane, Index i)>& task) const;
    /// Enough lanes to keep the threads busy.
    Index lanes() const { return threads() == 1 ? 1 : threads() + (threads() + 3) / 4; }

private:
    struct State;
    struct Team;
    struct Claim;
    std::shared_ptr<State> state_;
    std::shared_ptr<Team> team_;
    std::shared_ptr<Budget> budget_;
    std::shared_ptr<const Claim> claim_;
    Index batch_bytes_ = 0;
    bool stoppable_ = true;
};

/// Makes `run` the one that this thread works for, while it lives. Every task of `Run::parallel`
/// has one. It serves work that gets no Run, such as a single kernel value that takes seconds.
class WorkingFor {
public:
    explicit WorkingFor(const Run& run);
    ~WorkingFor();
    WorkingFor(const WorkingFor&) = delete;
    WorkingFor& operator=(const WorkingFor&) = delete;

    /// `Run::check` on this thread's run, if it has one.
    static void check();

private:
    const Run* former_;
};

/// Calls `work`, and says why if the run stopped it.
template <typename Work> std::optional<StopReason> until_stopped(const Run& run, const Work& work) {
    try {
        work();
        return {};
    } catch (const Stopped&) {
        if (!run.stop_reason()) {
            throw; // from a user's kernel
        }
        return run.stop_reason();
    }
}

/// For `Run::parallel`: a task that is always worth a thread.
inline constexpr double heavy_task = 1e9;

} // namespace mercer::detail

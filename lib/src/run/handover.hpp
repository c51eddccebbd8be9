#pragma once

#ifdef MERCER_THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
#endif

namespace mercer::detail {

/// oneTBB orders its tasks inside its own library, where ThreadSanitizer cannot look. This tells
/// the sanitizer that what came before a `give` is done after a `take`. In other builds it is
/// empty.
struct Handover {
#ifdef MERCER_THREAD_SANITIZER
    void give() { __tsan_release(this); }
    void take() { __tsan_acquire(this); }
#else
    void give() {}
    void take() {}
#endif
};

/// Gives or takes when its scope ends, by a return or by an exception.
template <void (Handover::*Step)()> class AtExit {
public:
    explicit AtExit(Handover& handover) : handover_(handover) {}
    AtExit(const AtExit&) = delete;
    AtExit& operator=(const AtExit&) = delete;
    ~AtExit() { (handover_.*Step)(); }

private:
    Handover& handover_;
};

} // namespace mercer::detail

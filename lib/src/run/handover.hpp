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

} // namespace mercer::detail

#include "start_up.hpp"

#ifdef __linux__

#include <sched.h>

namespace mercer::cli {
namespace {

cpu_set_t allowed_processors;
bool is_narrowed = false;

void keep_one_processor(int /*count*/, char** /*words*/, char** /*environment*/) {
    const int current = sched_getcpu();
    if (current >= 0 && sched_getaffinity(0, sizeof(cpu_set_t), &allowed_processors) == 0) {
        cpu_set_t one = {};
        CPU_SET(current, &one);
        is_narrowed = sched_setaffinity(0, sizeof(cpu_set_t), &one) == 0;
    }
}

/// Functions in this section run before any library is initialised.
[[gnu::section(".preinit_array"), gnu::used]] void (*before_libraries)(int, char**,
                                                                       char**) = keep_one_processor;

} // namespace

// A constructor too, so that nothing that `main` starts first, such as MPI, sees the narrow mask.
[[gnu::constructor]] void restore_processors() {
    if (is_narrowed) {
        sched_setaffinity(0, sizeof(cpu_set_t), &allowed_processors);
        is_narrowed = false;
    }
}

} // namespace mercer::cli

#else

void mercer::cli::restore_processors() {}

#endif

// Compiled apart from Armadillo, some versions of which declare BLAS differently.

#include <mercer/detail/dense/blas.hpp>
#include <mercer/detail/simd/matrices.hpp>
#include <mercer/detail/simd/simd.hpp>
#include <mercer/error.hpp>

#include <cblas.h>
#include <dlfcn.h>

#include <atomic>
#include <charconv>
#include <limits>
#include <mutex>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

// OpenBLAS exports these, but its headers do not declare them.
extern "C" {
void dsterf_(const blasint* size, double* diagonal, double* beside, blasint* status);
void dlaed4_(const blasint* size, const blasint* which, const double* d, const double* z,
             double* gaps, const double* rho, double* root, blasint* status);
[[gnu::weak]] void* blas_memory_alloc(int);
[[gnu::weak]] void blas_memory_free(void*);
}

namespace mercer::detail {
namespace {

/// The calls of the OpenMP runtime that OpenBLAS has loaded; null if it uses none.
struct OpenMp {
    OpenMp() {
        if (openblas_get_parallel() == OPENBLAS_OPENMP) {
            get = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "omp_get_max_threads"));
            set = reinterpret_cast<void (*)(int)>(dlsym(RTLD_DEFAULT, "omp_set_num_threads"));
        }
    }

    int (*get)() = nullptr;
    void (*set)(int) = nullptr;
};

const OpenMp& open_mp() {
    static const OpenMp calls;
    return calls;
}

std::mutex guarding;
Index guards = 0;
int users_threads = 1;
std::atomic<bool> lacks_buffers = false;

std::atomic<Index> callers = 0;
thread_local Index turn_depth = 0;

/// It takes no lock, which a forked child could find held.
void wait_for_place() {
    while (callers++ >= blas::most_callers()) {
        --callers;
        std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
}

blasint narrow(Index value) { return static_cast<blasint>(value); }
CBLAS_TRANSPOSE operation(blas::View a) { return a.is_transposed ? CblasTrans : CblasNoTrans; }
Index depth_of(blas::View a) { return a.is_transposed ? a.rows : a.columns; }

bool has_work(blas::View result) {
    blas::require_buffers();
    return result.rows > 0 && result.columns > 0;
}

/// Whether OpenBLAS has shorter vectors than the processor. It takes one that it does not know for
/// a Prescott or a Barcelona, which have SSE3, and older versions give every Zen AVX2.
bool lags_processor() {
    static const bool lags = [] {
        const std::string_view core = openblas_get_corename();
        const std::string best = simd::targets().front();
        return ((core == "Prescott" || core == "Barcelona") && best.starts_with("AVX")) ||
               ((core == "Zen" || core == "Haswell") && best == "AVX3");
    }();
    return lags;
}

/// Even where it knows the processor, its triangular solves reach a third of AVX-512's speed.
bool solves_slowly() {
    static const bool is_slow = lags_processor() || simd::targets().front() == "AVX3";
    return is_slow;
}

bool fills_registers(blas::View result) { return result.rows >= 8 && result.columns >= 8; }

simd::Strided strided(blas::View a) {
    const simd::Strided stored{a.data, a.rows, a.columns, 1, a.stride};
    return a.is_transposed ? stored.t() : stored;
}

void divide(CBLAS_SIDE side, blas::View a, blas::Triangle triangle, blas::View b) {
    const blas::Turn turn;
    if (solves_slowly() && fills_registers(b)) {
        const bool is_upper = (triangle == blas::Triangle::upper) != a.is_transposed;
        side == CblasRight ? simd::divide_by_triangle(strided(b), strided(a), is_upper)
                           : simd::divide_by_triangle(strided(b).t(), strided(a).t(), !is_upper);
    } else if (side == CblasLeft &&
               b.columns <= 2) { // packing the triangle would take most of the time
        for (Index j = 0; j < b.columns && has_work(b); ++j) {
            cblas_dtrsv(CblasColMajor, triangle == blas::Triangle::upper ? CblasUpper : CblasLower,
                        operation(a), CblasNonUnit, narrow(b.rows), a.data, narrow(a.stride),
                        b.data + j * b.stride, 1);
        }
    } else if (has_work(b)) {
        cblas_dtrsm(CblasColMajor, side,
                    triangle == blas::Triangle::upper ? CblasUpper : CblasLower, operation(a),
                    CblasNonUnit, narrow(b.rows), narrow(b.columns), 1, a.data, narrow(a.stride),
                    b.data, narrow(b.stride));
    }
}

} // namespace

SerialOpenMp::SerialOpenMp() {
    if (open_mp().set != nullptr) {
        previous_ = open_mp().get();
        open_mp().set(1);
    }
}

SerialOpenMp::~SerialOpenMp() {
    if (previous_ > 0) {
        open_mp().set(previous_);
    }
}

SerialBlas::SerialBlas() {
    const std::lock_guard lock(guarding);
    if (guards++ == 0 && open_mp().set == nullptr) {
        users_threads = openblas_get_num_threads();
        if (users_threads > 1) {
            openblas_set_num_threads(1);
        }
    }
}

SerialBlas::~SerialBlas() {
    const std::lock_guard lock(guarding);
    if (--guards == 0 && users_threads > 1) {
        openblas_set_num_threads(users_threads);
    }
}

Index blas::most_callers() {
    static const Index most = [] {
        constexpr std::string_view key = "MAX_THREADS=";
        const std::string_view config = openblas_get_config();
        Index count = 25; // half of the smallest table, for a build that has no threads
        if (const std::size_t at = config.find(key); at != std::string_view::npos) {
            std::from_chars(config.data() + at + key.size(), config.data() + config.size(), count);
        }
        return count;
    }();
    return most;
}

blas::Turn::Turn() {
    if (turn_depth++ == 0) {
        wait_for_place();
    }
}

blas::Turn::~Turn() {
    if (--turn_depth == 0) {
        --callers;
    }
}

bool blas::Turn::is_held() { return turn_depth > 0; }

blas::Pause::Pause() : depth_(std::exchange(turn_depth, 0)) {
    if (depth_ > 0) {
        --callers;
    }
}

blas::Pause::~Pause() {
    if (depth_ > 0) {
        wait_for_place();
    }
    turn_depth = depth_;
}

void blas::map_buffers(Index threads) {
    lacks_buffers = threads == 0;
    if (blas_memory_alloc != nullptr) {
        std::vector<void*> buffers(std::min(threads, most_callers()));
        for (void*& buffer : buffers) {
            buffer = blas_memory_alloc(0);
        }
        for (void* buffer : buffers) {
            blas_memory_free(buffer); // it stays mapped, for the next caller
        }
    }
}

void blas::require_buffers() {
    if (lacks_buffers) {
        throw Error("OpenBLAS needs 129 MB of address space, but less than that is left under the "
                    "process's limit: raise ulimit -v");
    }
}

void blas::multiply_add(View c, double scale, View a, View b) {
    if (!has_work(c) || depth_of(a) == 0) {
        return;
    }
    const Turn turn;
    // For so few columns, OpenBLAS would spend most of its time copying a.
    const bool is_thin = lags_processor() ? c.columns <= 18 : c.columns == 2 || c.columns == 3;
    if (is_thin && !b.is_transposed) {
        simd::add_thin_product(strided(c), scale, strided(a), strided(b));
    } else if (lags_processor() && fills_registers(c)) {
        simd::add_matrix_product(strided(c), scale, strided(a), strided(b));
    } else if (c.columns == 1) {
        cblas_dgemv(CblasColMajor, operation(a), narrow(a.rows), narrow(a.columns), scale, a.data,
                    narrow(a.stride), b.data, b.is_transposed ? narrow(b.stride) : 1, 1, c.data, 1);
    } else {
        cblas_dgemm(CblasColMajor, operation(a), operation(b), narrow(c.rows), narrow(c.columns),
                    narrow(depth_of(a)), scale, a.data, narrow(a.stride), b.data, narrow(b.stride),
                    1, c.data, narrow(c.stride));
    }
}

void blas::add_square(View c, double scale, View a) {
    const Turn turn;
    if (lags_processor() && fills_registers(c)) {
        simd::add_matrix_product(strided(c), scale, strided(a), strided(a).t(), true);
    } else if (has_work(c) && depth_of(a) > 0) {
        cblas_dsyrk(CblasColMajor, CblasUpper, operation(a), narrow(c.rows), narrow(depth_of(a)),
                    scale, a.data, narrow(a.stride), 1, c.data, narrow(c.stride));
    }
}

void blas::add_symmetric_product(View c, View a, View b) {
    const Turn turn;
    if (has_work(c)) {
        cblas_dsymv(CblasColMajor, CblasLower, narrow(a.rows), 1, a.data, narrow(a.stride), b.data,
                    1, 1, c.data, 1);
    }
}

void blas::divide_on_left(View a, Triangle triangle, View b) { divide(CblasLeft, a, triangle, b); }

void blas::divide_on_right(View b, View a, Triangle triangle) {
    divide(CblasRight, a, triangle, b);
}

bool blas::tridiagonal_eigenvalues(Index size, double* diagonal, double* beside) {
    const blasint count = narrow(size);
    blasint status = 0;
    dsterf_(&count, diagonal, beside, &status);
    return status == 0;
}

double blas::secular_root(Index size, Index which, const double* d, const double* z, double rho,
                          double* gaps) {
    const blasint count = narrow(size);
    const blasint number = narrow(which + 1);
    blasint status = 0;
    double root = 0;
    dlaed4_(&count, &number, d, z, gaps, &rho, &root, &status);
    return status == 0 ? root : std::numeric_limits<double>::quiet_NaN();
}

} // namespace mercer::detail

#pragma once

#include <mercer/forward.hpp>

/// All that Mercer asks of OpenBLAS. It always runs on the calling thread, and a Run shares the
/// work out. So results do not depend on what else is running, and long calls can be stopped.
namespace mercer::detail {

/// An OpenBLAS built on OpenMP counts its threads separately for each caller. This holds the
/// calling thread's count at 1 while it lives, and does nothing with any other build.
class SerialOpenMp {
public:
    SerialOpenMp();
    ~SerialOpenMp();
    SerialOpenMp(const SerialOpenMp&) = delete;
    SerialOpenMp& operator=(const SerialOpenMp&) = delete;

private:
    int previous_ = 0;
};

/// Holds OpenBLAS to one thread while it lives: the library's only global effect. The last guard
/// to end restores the user's count. Every Run has one.
class SerialBlas {
public:
    SerialBlas();
    ~SerialBlas();
    SerialBlas(const SerialBlas&) = delete;
    SerialBlas& operator=(const SerialBlas&) = delete;

private:
    SerialOpenMp own_thread_;
};

namespace blas {

/// The address space that OpenBLAS maps for each thread that is inside it.
inline constexpr Index buffer_bytes = Index{129} << 20;
/// Has OpenBLAS map the buffers of `threads` callers now. It retries for ever if it cannot map one
/// later, so under a limit on address space they are taken first.
void map_buffers(Index threads);
/// Throws Error if `map_buffers` was asked for none, since there was no room.
void require_buffers();

/// How many threads may be inside OpenBLAS at once. Each takes a buffer from a table of fixed size,
/// of which OpenBLAS's own idle threads hold up to half, and it crashes when none is left.
Index most_callers();

/// While it lives, this thread is one of those callers. It waits for a place, unless the thread
/// has one. The calls below take their own, but Armadillo's products and solvers need one around
/// them. `Run::parallel` gives it up meanwhile, so a task takes its own.
class Turn {
public:
    Turn();
    ~Turn();
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

    static bool is_held();
};

/// Gives up this thread's Turn, if it has one, while it waits for threads that may need it.
class Pause {
public:
    Pause();
    ~Pause();
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;

private:
    Index depth_;
};

/// A block of a column-major matrix, or its transpose. It does not own the numbers.
struct View {
    double* data;
    Index rows, columns, stride;
    bool is_transposed = false;

    /// The position and size are in the matrix as it is stored.
    View block(Index row, Index column, Index height, Index width) const {
        return {data + row + column * stride, height, width, stride, is_transposed};
    }
    View t() const { return {data, rows, columns, stride, !is_transposed}; }
};

enum class Triangle { upper, lower };

/// c += scale·a·b
void multiply_add(View c, double scale, View a, View b);
/// The upper triangle of c += scale·a·aᵀ.
void add_square(View c, double scale, View a);
/// c += a·b, for a vector b and the symmetric matrix whose lower triangle is in `a`.
void add_symmetric_product(View c, View a, View b);
/// b = a⁻¹·b and b = b·a⁻¹, for the matrix that is stored in that triangle of `a`.
void divide_on_left(View a, Triangle triangle, View b);
void divide_on_right(View b, View a, Triangle triangle);

/// Replaces the diagonal of a symmetric tridiagonal matrix with its eigenvalues, rising, and
/// destroys `beside`. Returns whether it succeeded.
bool tridiagonal_eigenvalues(Index size, double* diagonal, double* beside);
/// Eigenvalue `which` of diag(d) + ρ·zzᵀ, for rising d, a unit z and ρ > 0; NaN on failure.
/// `gaps` gets d − λ, or the eigenvector itself if `size` is under 3. It is LAPACK's dlaed4.
double secular_root(Index size, Index which, const double* d, const double* z, double rho,
                    double* gaps);

} // namespace blas
} // namespace mercer::detail

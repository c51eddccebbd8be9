// The start of every source for a device, in the C that CUDA and OpenCL share. Before it, the host
// defines `real` as float or double, ITEMS as the number of work items in a group, and BAND.

#ifdef __OPENCL_VERSION__
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define ENTRY __kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void
#define FUNCTION static inline
#define IN(type) __global const type* restrict
#define OUT(type) __global type* restrict
#define LOCAL_ARRAY __local
#define LOCAL_POINTER __local
#define SYNCHRONIZE() barrier(CLK_LOCAL_MEM_FENCE)
#define ITEM ((int)get_local_id(0))
#define ACROSS ((int)get_group_id(0))
#define DOWN ((int)get_group_id(1))
typedef long offset;
#else
#define ENTRY extern "C" __global__ void __launch_bounds__(ITEMS)
#define FUNCTION static __device__ __forceinline__
#define IN(type) const type* __restrict__
#define OUT(type) type* __restrict__
#define LOCAL_ARRAY __shared__ __align__(16)
#define LOCAL_POINTER
#define SYNCHRONIZE() __syncthreads()
#define ITEM ((int)threadIdx.x)
#define ACROSS ((int)blockIdx.x)
#define DOWN ((int)blockIdx.y)
typedef long long offset;
#endif

#define UNROLL _Pragma("unroll")

// The number of this work item among those of one line of groups.
#define POSITION (ACROSS * ITEMS + ITEM)

// Each pairing's overlap and then its distance, in the order of the host's `Pairing`.
#define DOT 0
#define SQUARED_DISTANCE 1
#define INTERSECTION 2
#define ABSOLUTE_DISTANCE 3
#define HARMONIC_OVERLAP 4
#define CHI2_DISTANCE 5

// By squaring, which a compiler unrolls for a known degree.
FUNCTION real whole_power(real base, int degree) {
    real result = 1;
    for (; degree > 1; degree /= 2) {
        if (degree % 2 == 1) result *= base;
        base *= base;
    }
    return result * base;
}

// One feature's part of a pair quantity.
FUNCTION real pair_term(int kind, real x, real z) {
    const real gap = x - z;
    if (kind == DOT) return x * z;
    if (kind == SQUARED_DISTANCE) return gap * gap;
    if (kind == INTERSECTION) return fmin(x, z);
    if (kind == ABSOLUTE_DISTANCE) return fabs(gap);
    if (x + z == 0) return 0;
    return kind == HARMONIC_OVERLAP ? x / (x + z) * 2 * z : gap / (x + z) * gap;
}

// ‖x − z‖² from the squared lengths and the dot product, or directly where those would cancel.
FUNCTION real squared_distance(real lengths, real product, IN(real) x, IN(real) z, int width) {
    real sum = lengths - 2 * product;
    if (!(sum >= lengths / 4096)) {
        sum = 0;
        for (int f = 0; f < width; ++f) sum += pair_term(SQUARED_DISTANCE, x[f], z[f]);
    }
    return sum;
}

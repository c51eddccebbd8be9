#pragma once

#include <mercer/detail/run/values.hpp>

#include <string>
#include <string_view>
#include <vector>

/// Plain array functions, each compiled for several instruction sets and picked at run time.
/// Arrays in one call share a precision. Sizes and strides are multiples of `padding`.
namespace mercer::detail::simd {

/// Two of the widest vectors of floats.
inline constexpr Index padding = 32;

/// The instruction sets that this build and this processor share, best first.
std::vector<std::string> targets();
/// The one in use.
std::string target();
/// Picks one by name, in any letter case, for the whole process: for tests and benchmarks.
void use_target(std::string_view name);
/// Likewise, lets AVX-512 use its extension for products of whole numbers, as it does by default.
void allow_vnni(bool is_allowed);

// Elementwise, in place. A NaN stays one.
void affine(Values v, double scale, double shift); ///< scale·v + shift
void exp(Values v, double scale);                  ///< exp(scale·v); subnormal results become 0
void power(Values v, Index degree);                ///< v^degree, for degree ≥ 0
void tanh(Values v);
void cas(Values v); ///< cos v + sin v
void sqrt(Values v);
void log1p(Values v);
void reciprocal(Values v); ///< 1/v, or 0 where v is 0
void add(Values v, Values other);
void multiply(Values v, Values other);
void divide(Values v, Values other);
void share(Values v, Values other); ///< v / (v + other), or 1 where the sum is 0
bool all_finite(Values v);

/// Fills rows of `stride`: each with all the `values` if they lie `along` it, or else row r with
/// `values[r]`.
void broadcast(Values values, bool along, Index stride, Values out);

/// A number this near to an end of a function's domain, for its size, is taken to lie on it.
inline constexpr double snapping_distance = 0x1p-46;
/// So is one that passes the end by up to this.
inline constexpr double largest_overshoot = 0x1p-30;

/// Each is as its row in the table of operations has it.
enum class Function : std::uint8_t {
    log,
    log_size,
    abs,
    sign,
    sin,
    cos,
    asin,
    acos,
    atan,
    min,
    max,
    real_power,
    snap_to_zero,
    snap_to_one
};
void apply(Function function, Values v, Values other);

/// out = (x − centres) / scales, for any size. Returns whether all the results are finite.
bool rescale(std::span<const double> x, const double* centres, const double* scales, double* out);
/// out = x − origin, for any size. Returns the sum of the results' squares.
double subtract(std::span<const double> x, const double* origin, double* out);

/// floats = scale·levels + shift
void decode(const std::uint16_t* levels, double scale, double shift, Values floats);

/// out += Σₖ coefficients[k] · (row rows[k] of `matrix`). `out` may have any size. Floats are
/// summed in float, a few rows at a time, which adds up to `accumulate_rounding` of each term's
/// size.
void accumulate(Values matrix, Index stride, std::span<const std::int32_t> rows,
                std::span<const double> coefficients, std::span<double> out);
inline constexpr double accumulate_rounding = 0x1p-22;

/// c += a·b for row-major matrices: a is rows × depth and b is depth × columns. Only `columns` is
/// padded, to a multiple of `product_padding`. The product is summed in the precision of a and b,
/// and then added to c.
struct Product {
    Index rows, depth, columns;
    const void* a;
    Index a_stride;
    const void* b;
    Index b_stride;
    double* c;
    Index c_stride;
    Precision precision = Precision::f64;
};
inline constexpr Index product_padding = 8;
void multiply_add(const Product& product);
/// cᵢⱼ += Σₖ aᵢₖ·sign(xᵢⱼ − bₖⱼ), in double, as the slopes of L1 distances need. `x` is laid out as
/// c.
void add_signed_sums(const Product& product, const double* x);

/// out[r·out_stride] += (row r of `matrix`) · `vector`, for that many `rows`.
void add_row_dots(Values matrix, Index stride, Index rows, Values vector, double* out,
                  Index out_stride);

/// Σ aᵢbᵢ, for any size.
double dot(std::span<const double> a, std::span<const double> b);

/// For each of `out.size` strings: the sum over positions of r·(2·longest + 1 − r), where r is the
/// length, up to `longest`, of the run of symbols ending there that match those of `string`.
/// `others` holds one row of `out.size` symbols for each position.
void matching_runs(Values string, Values others, Index longest, Values out);

/// Runs chains of `steps` multiply-adds on registers and returns the operations done: the peak that
/// benchmarks compare tiles with.
double peak_probe(Precision precision, Index steps);

} // namespace mercer::detail::simd

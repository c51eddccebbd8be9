#pragma once

#include <mercer/detail/dense/blas.hpp>
#include <mercer/detail/run/random.hpp>
#include <mercer/detail/run/run.hpp>

#include <armadillo>

/// Dense linear algebra within a Run. The run's own threads share out the work.
namespace mercer::detail {

inline Index rows_of(const arma::mat& a) { return static_cast<Index>(a.n_rows); }
inline Index columns_of(const arma::mat& a) { return static_cast<Index>(a.n_cols); }
inline arma::uvec to_uvec(const std::vector<Index>& indices) {
    return arma::conv_to<arma::uvec>::from(indices);
}
inline std::vector<double> to_vector(const arma::mat& a) { return {a.begin(), a.end()}; }

inline blas::View view_of(const arma::mat& a) {
    return {const_cast<double*>(a.memptr()), rows_of(a), columns_of(a), rows_of(a)};
}

/// Not yet written to, and on huge pages: faulting in small ones costs more than most kernels.
arma::mat blank_matrix(Index rows, Index columns);
/// Some adjacent columns of `a`, sharing its memory.
arma::mat columns_view(const arma::mat& a, Index first, Index count);

/// c += scale·a·b
void add_product(arma::mat& c, double scale, const arma::mat& a, const arma::mat& b,
                 const Run& run);
/// a·b
arma::mat times(const arma::mat& a, const arma::mat& b, const Run& run);
/// aᵀ·b
arma::mat transposed_times(const arma::mat& a, const arma::mat& b, const Run& run);
/// aᵀ·a
arma::mat cross_product(const arma::mat& a, const Run& run);

/// a = a·L⁻ᵀ, for a lower triangular L.
void divide_by_transposed(arma::mat& a, const arma::mat& lower, const Run& run);

/// L⁻¹·a or L⁻ᵀ·a, on the calling thread.
arma::mat divide_by_lower(const arma::mat& lower, arma::mat a, bool transpose);
/// The upper triangle of c += a·aᵀ, on the calling thread.
void add_outer_products(arma::mat& c, const arma::mat& a);
/// 1 or −1: the sign that makes the first of the largest entries positive.
double leading_sign(const arma::vec& v);

/// Replaces the upper triangle of `a` with R, where a = RᵀR, and leaves what is below it. Returns
/// whether the matrix was positive definite.
bool factor_in_place(blas::View a, const Run& run);
/// Replaces that R with the whole of a⁻¹.
void invert_in_place(arma::mat& factor, const Run& run);

/// A positive definite matrix as RᵀR.
class Cholesky {
public:
    /// Nothing if `a` is not positive definite to working precision.
    static std::optional<Cholesky> of(arma::mat a, const Run& run);
    /// Adds to the diagonal what rounding has taken from a matrix that should be definite.
    static Cholesky of_nearly_definite(arma::mat a, const Run& run);

    arma::mat solve(arma::mat b) const;
    /// The two steps of `solve`: R⁻ᵀ·b, and then R⁻¹ times that.
    arma::mat first_half(arma::mat b) const;
    arma::mat second_half(arma::mat b) const;
    /// A lower bound on the condition number.
    double least_condition() const;
    double log_determinant() const;
    /// The whole inverse, in the factor's memory.
    arma::mat inverse(const Run& run) &&;

private:
    arma::mat factor_; ///< R is in the upper triangle.
};

/// Whether `copies` matrices of n × n fit the run's memory.
bool fits_squares(Index n, double copies, const Run& run);
/// The matrices that `eigendecompose` holds at once, its argument included.
inline constexpr double eigendecomposition_copies = 4;
/// Throws DataError, naming `purpose`, unless an n × n eigendecomposition fits.
void require_eigendecomposition(std::string_view purpose, Index n, const Run& run);

/// Throws the DataError for a matrix that has overflowed, unless `holds`.
void require_decomposable(bool holds);

struct Eigenpairs {
    arma::vec values; ///< Falling.
    arma::mat vectors;
};
/// Of a symmetric matrix. Large ones are shared out among the threads, and can be stopped.
Eigenpairs eigendecompose(const arma::mat& a, const Run& run);
arma::vec eigenvalues(const arma::mat& a, const Run& run);

} // namespace mercer::detail

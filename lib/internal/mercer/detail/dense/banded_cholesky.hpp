#pragma once

#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/run/temporary_file.hpp>

namespace mercer::detail {

/// A = RᵀR, built by adding columns to A. Each addition keeps one panel: its columns of R, down to
/// the diagonal. So a single panel is a dense factor, and many narrow ones are a packed factor of
/// half the size. Copies share their panels, and can each be extended.
class BandedCholesky {
public:
    /// The most columns that one step of a substitution takes.
    static constexpr Index widest_band = 240;

    Index size() const { return rows_of(diagonal_); }

    /// Adds the next columns of A, down to the last one's diagonal entry; what lies below the
    /// diagonal is ignored. Returns false, and changes nothing, unless A stays positive definite.
    bool extend(arma::mat columns, const Run& run);
    /// Moves the panels that are in memory to `file`, in bands of at most `width` columns.
    void move_to(std::shared_ptr<const TemporaryFile> file, Index width);
    /// The numbers that such a file needs.
    static Index file_size(Index size, Index width) { return (size + width) * (size + width) / 2; }

    /// b = R⁻ᵀ·b. The rows of b above `top` are 0.
    void forward_substitute(arma::mat& b, const Run& run, Index top = 0) const;
    /// The same, where the rows above `solved` have been through it before A was extended.
    void continue_substitution(arma::mat& b, Index solved, const Run& run) const;
    /// b = R⁻¹·b
    void back_substitute(arma::mat& b, const Run& run) const;
    /// The memory that either reads a band into.
    double workspace() const { return 8.0 * static_cast<double>(size() * file_width_); }

    double log_determinant() const { return 2 * arma::accu(arma::log(diagonal_)); }
    /// A lower bound on the condition number.
    double least_condition() const { return std::pow(diagonal_.max() / diagonal_.min(), 2); }
    /// Whether a pivot has kept so little of its entry of A that it is rounding error.
    bool has_lost_pivot() const { return has_lost_pivot_; }
    /// A⁻¹, in the memory of a dense factor that has no copies.
    arma::mat inverse(const Run& run) &&;

private:
    /// Some adjacent columns of R, from the top to the last one's diagonal entry.
    struct Band {
        Index first, width;
        std::shared_ptr<arma::mat> panel; ///< Null if the band is in the file.
        Index place;                      ///< Its first column there, or its offset in the file.
    };
    void join_narrow_panels();
    /// `room` is for a band that must be read.
    blas::View view(const Band& band, arma::mat& room) const;
    void forward_substitute(blas::View b, Index top, Index first_unknown, const Run& run) const;

    std::vector<Band> bands_;
    arma::vec diagonal_; ///< Of R.
    bool has_lost_pivot_ = false;
    std::shared_ptr<const TemporaryFile> file_;
    Index file_width_ = 0;
    Index file_end_ = 0;
};

} // namespace mercer::detail

#include "posterior/packed_factor.hpp"

namespace mercer::detail {
namespace {

using blas::View;

/// c −= aᵀ·b for tall a and b, shared out by the columns of c, and by its rows if those are few.
void subtract_products(View c, View a, View b, const Run& run) {
    const Index wide = std::clamp<Index>(round_up(c.columns / run.threads() / 2, 8), 96, 240);
    const Index across = divide_up(c.columns, wide);
    const Index high =
        round_up(divide_up(c.rows, divide_up(run.threads(), std::max<Index>(across, 1))), 24);
    run.parallel(across * divide_up(c.rows, high),
                 static_cast<double>(a.rows * high * std::min(wide, c.columns)) / 4,
                 [&](Index task) {
                     run.check();
                     const Index left = task % across * wide;
                     const Index top = task / across * high;
                     const View own = c.block(top, left, std::min(high, c.rows - top),
                                              std::min(wide, c.columns - left));
                     blas::multiply_add(own, -1, a.block(0, top, a.rows, own.rows).t(),
                                        b.block(0, left, b.rows, own.columns));
                 });
}

/// One step of forward substitution: the rows of b beside the band's corner, from those above.
void substitute_band(View band, View b, const Run& run) {
    const Index first = band.rows - band.columns;
    const View own = b.block(first, 0, band.columns, b.columns);
    subtract_products(own, band.block(0, 0, first, band.columns), b.block(0, 0, first, b.columns),
                      run);
    constexpr Index step = 192;
    run.parallel(divide_up(b.columns, step), heavy_task, [&](Index piece) {
        blas::divide_on_left(
            band.block(first, 0, band.columns, band.columns).t(), blas::Triangle::upper,
            own.block(0, piece * step, own.rows, std::min(step, own.columns - piece * step)));
    });
}

} // namespace

std::unique_ptr<const PackedFactor> PackedFactor::of(const GramNode& gram, const arma::vec& noises,
                                                     Index queries, const Run& run) {
    const Index n = gram.size();
    const Index columns = std::max(run.memory(), Budget::least_enforced / 4) / (8 * n); // that fit
    auto result = std::make_unique<PackedFactor>();
    result->size_ = n;
    const bool fits = columns >= n / 2 + 72;
    const Index spare = fits ? columns - n / 2 : columns;
    const Index width = result->width_ = std::clamp<Index>(spare / 72 * 24, 24, 240);
    const Index count = result->offset(round_up(n, width));
    // A factorization takes n³/48 cycles, and iterating takes some forty products.
    const bool repays = static_cast<double>(n) <
                        2000 * entry_cycles(gram, run) + 500 * static_cast<double>(queries);
    if (fits) {
        result->memory_ = Buffer(count, Precision::f64);
    } else if (spare >= 2 * width && repays && TemporaryFile::has_room(count)) {
        result->file_.emplace(count, "a factor for variances");
    } else {
        return nullptr;
    }
    // A file is read once for each group of columns, so wide groups spare the disk.
    const Index group = std::clamp<Index>(spare / width - 2, 1, fits ? 4 : 16) * width;
    return result->factor(gram, noises, group, run) ? std::move(result) : nullptr;
}

View PackedFactor::band(Index first, double* room) const {
    const Index end = std::min(size_, first + width_);
    if (file_) {
        file_->read(offset(first), {room, static_cast<std::size_t>(end * (end - first))});
    }
    return {file_ ? room : memory_.values().as<double>() + offset(first), end, end - first, end};
}

bool PackedFactor::factor(const GramNode& gram, const arma::vec& noises, Index group,
                          const Run& run) {
    arma::mat room = blank_matrix(file_ ? size_ : 0, width_);
    arma::mat storage = blank_matrix(size_, std::min(group, size_));
    for (Index start = 0; start < size_; start += group) {
        const Index height = std::min(size_, start + group);
        run.report("factoring",
                   std::pow(static_cast<double>(start) / static_cast<double>(size_), 3));
        arma::mat columns(storage.memptr(), height, height - start, false, true);
        fill_block(gram, sequence(height), sequence(height - start, start), columns, run);
        columns.diag(-start) += noises.subvec(start, height - 1);
        const arma::vec given = columns.diag(-start);
        const View all = view_of(columns);
        for (Index first = 0; first < start; first += width_) {
            substitute_band(band(first, room.memptr()), all, run);
        }
        for (Index first = start; first < height; first += width_) {
            const Index end = std::min(height, first + width_);
            const View own = all.block(0, first - start, end, end - first);
            const View corner = own.block(first, 0, own.columns, own.columns);
            subtract_products(corner, own.block(0, 0, first, own.columns),
                              own.block(0, 0, first, own.columns), run);
            if (!factor_in_place(corner, run)) {
                return false;
            }
            double* const target =
                file_ ? room.memptr() : memory_.values().as<double>() + offset(first);
            for (Index j = 0; j < own.columns; ++j) {
                std::copy_n(own.data + j * own.stride, end, target + j * end);
            }
            if (file_) {
                file_->write(offset(first), {target, static_cast<std::size_t>(end * own.columns)});
            }
            substitute_band(own, all.block(0, end - start, height, height - end), run);
        }
        if (arma::any(arma::square(columns.diag(-start)) <
                      1e-14 * given)) { // such a pivot is rounding error
            return false;
        }
    }
    return true;
}

void PackedFactor::divide_backwards(arma::mat& b, const Run& run) const {
    constexpr Index step = 96;
    arma::mat room = blank_matrix(file_ ? size_ : 0, width_);
    for (Index first = (size_ - 1) / width_ * width_; first >= 0; first -= width_) {
        const View own = band(first, room.memptr());
        run.parallel(divide_up(columns_of(b), step), heavy_task, [&](Index piece) {
            run.check();
            const Index count = std::min(step, columns_of(b) - piece * step);
            const View solved = view_of(b).block(first, piece * step, own.columns, count);
            blas::divide_on_left(own.block(first, 0, own.columns, own.columns),
                                 blas::Triangle::upper, solved);
            blas::multiply_add(view_of(b).block(0, piece * step, first, count), -1,
                               own.block(0, 0, first, own.columns), solved);
        });
    }
}

void PackedFactor::divide(arma::mat& b, const Run& run) const {
    arma::mat room = blank_matrix(file_ ? size_ : 0, width_);
    for (Index first = 0; first < size_; first += width_) {
        substitute_band(band(first, room.memptr()), view_of(b), run);
    }
}

} // namespace mercer::detail

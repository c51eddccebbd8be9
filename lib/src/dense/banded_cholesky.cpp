#include <mercer/detail/dense/banded_cholesky.hpp>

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

/// Calls `task` with each piece of at most `step` of the columns of b.
void for_column_pieces(View b, Index step, double cycles_each, const Run& run,
                       const std::function<void(View)>& task) {
    run.parallel(
        divide_up(b.columns, step), cycles_each * static_cast<double>(step), [&](Index piece) {
            run.check();
            task(b.block(0, piece * step, b.rows, std::min(step, b.columns - piece * step)));
        });
}

} // namespace

bool BandedCholesky::extend(arma::mat columns, const Run& run) {
    const Index known = size();
    const Index count = columns_of(columns);
    const arma::vec given = columns.diag(-known);
    const View above = view_of(columns).block(0, 0, known, count);
    const View corner = view_of(columns).block(known, 0, count, count);
    // The corner's factor is that of its Schur complement, of which the upper triangle will do.
    forward_substitute(above, 0, run);
    for (Index top = 0; top < count && known > 0; top += widest_band) {
        const Index height = std::min(widest_band, count - top);
        subtract_products(corner.block(top, top, height, count - top),
                          above.block(0, top, known, height),
                          above.block(0, top, known, count - top), run);
    }
    if (!factor_in_place(corner, run)) {
        return false;
    }
    const arma::vec pivots = columns.diag(-known);
    has_lost_pivot_ |= arma::any(arma::square(pivots) < 1e-14 * given);
    diagonal_ = arma::join_cols(diagonal_, pivots);
    const auto panel = std::make_shared<arma::mat>(std::move(columns));
    for (Index place = 0; place < count; place += widest_band) {
        bands_.push_back({known + place, std::min(widest_band, count - place), panel, place});
    }
    return true;
}

void BandedCholesky::move_to(std::shared_ptr<const TemporaryFile> file, Index width) {
    file_ = std::move(file);
    file_width_ = width;
    std::vector<Band> moved;
    for (const Band& band : bands_) {
        if (!band.panel) {
            moved.push_back(band);
            continue;
        }
        for (Index left = 0; left < band.width; left += width) {
            const Index count = std::min(width, band.width - left);
            const arma::mat entries =
                (*band.panel)(0, band.place + left, arma::size(band.first + left + count, count));
            file_->write(file_end_, {entries.memptr(), entries.n_elem});
            moved.push_back({band.first + left, count, nullptr, file_end_});
            file_end_ += static_cast<Index>(entries.n_elem);
        }
    }
    bands_ = std::move(moved);
}

View BandedCholesky::view(const Band& band, arma::mat& room) const {
    const Index height = band.first + band.width;
    if (band.panel) {
        return view_of(*band.panel).block(0, band.place, height, band.width);
    }
    if (room.is_empty()) {
        room = blank_matrix(size(), file_width_);
    }
    file_->read(band.place, {room.memptr(), static_cast<std::size_t>(height * band.width)});
    return {room.memptr(), height, band.width, height};
}

void BandedCholesky::forward_substitute(View b, Index top, const Run& run) const {
    arma::mat room;
    for (const Band& band : bands_) {
        if (band.first + band.width <= top) {
            continue;
        }
        const View columns = view(band, room);
        const View corner = columns.block(band.first, 0, band.width, band.width);
        const View unknown = b.block(band.first, 0, band.width, b.columns);
        if (const Index solved = band.first - top; solved > 0) {
            subtract_products(unknown, columns.block(top, 0, solved, band.width),
                              b.block(top, 0, solved, b.columns), run);
        }
        for_column_pieces(unknown, 192, std::pow(band.width, 2), run, [&](View piece) {
            blas::divide_on_left(corner.t(), blas::Triangle::upper, piece);
        });
    }
}

void BandedCholesky::forward_substitute(arma::mat& b, const Run& run, Index top) const {
    forward_substitute(view_of(b), top, run);
}

void BandedCholesky::back_substitute(arma::mat& b, const Run& run) const {
    arma::mat room;
    for (auto band = bands_.rbegin(); band != bands_.rend(); ++band) {
        const View columns = view(*band, room);
        const Index first = band->first;
        const Index width = band->width;
        for_column_pieces(view_of(b), 96, static_cast<double>(columns.rows * width), run,
                          [&](View piece) {
                              const View solved = piece.block(first, 0, width, piece.columns);
                              blas::divide_on_left(columns.block(first, 0, width, width),
                                                   blas::Triangle::upper, solved);
                              blas::multiply_add(piece.block(0, 0, first, piece.columns), -1,
                                                 columns.block(0, 0, first, width), solved);
                          });
    }
}

arma::mat BandedCholesky::inverse(const Run& run) && {
    arma::mat square = std::move(*bands_.front().panel);
    *this = {};
    invert_in_place(square, run);
    return square;
}

} // namespace mercer::detail

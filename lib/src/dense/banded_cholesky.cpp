#include <mercer/detail/dense/banded_cholesky.hpp>

namespace mercer::detail {
namespace {

using blas::View;

View rows_in(View a, Index top, Index count) {
    return a.is_transposed ? a.block(0, top, a.rows, count) : a.block(top, 0, count, a.columns);
}

/// c −= a·b, shared out by the columns of c, and by its rows if those are few.
void subtract_products(View c, View a, View b, const Run& run) {
    const Index wide = std::clamp<Index>(round_up(c.columns / run.threads() / 2, 8), 96, 240);
    const Index across = divide_up(c.columns, wide);
    // With few columns, the time goes to reading a from memory.
    const bool is_thin = c.columns < 8;
    const Index high = round_up(
        divide_up(c.rows, divide_up(run.threads(), std::max<Index>(across, 1))), is_thin ? 8 : 24);
    run.parallel(across * divide_up(c.rows, high),
                 static_cast<double>(b.rows * high * (is_thin ? 8 : std::min(wide, c.columns))) / 4,
                 [&](Index task) {
                     run.check();
                     const Index left = task % across * wide;
                     const Index top = task / across * high;
                     const View own = c.block(top, left, std::min(high, c.rows - top),
                                              std::min(wide, c.columns - left));
                     blas::multiply_add(own, -1, rows_in(a, top, own.rows),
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
    forward_substitute(above, 0, 0, run);
    for (Index top = 0; top < count && known > 0; top += widest_band) {
        const Index height = std::min(widest_band, count - top);
        subtract_products(corner.block(top, top, height, count - top),
                          above.block(0, top, known, height).t(),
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
    join_narrow_panels();
    return true;
}

/// Like the carries of a binary counter, so each column is copied only a few times.
void BandedCholesky::join_narrow_panels() {
    const auto is_whole_panel = [](const Band& band) {
        return band.panel && columns_of(*band.panel) == band.width;
    };
    for (; bands_.size() > 1; bands_.pop_back()) {
        const Band& last = bands_.back();
        Band& former = bands_[bands_.size() - 2];
        if (!is_whole_panel(last) || !is_whole_panel(former) || former.width > last.width ||
            last.width >= 24) {
            return;
        }
        former.panel = std::make_shared<arma::mat>(
            arma::join_rows(arma::resize(*former.panel, size(), former.width), *last.panel));
        former.width += last.width;
    }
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

void BandedCholesky::forward_substitute(View b, Index top, Index first_unknown,
                                        const Run& run) const {
    arma::mat room;
    for (const Band& band : bands_) {
        if (band.first + band.width <= first_unknown) {
            continue;
        }
        const Index first = std::max(band.first, first_unknown);
        const Index width = band.first + band.width - first;
        const View columns = view(band, room).block(0, first - band.first, first + width, width);
        const View corner = columns.block(first, 0, width, width);
        const View unknown = b.block(first, 0, width, b.columns);
        if (const Index solved = first - top; solved > 0) {
            subtract_products(unknown, columns.block(top, 0, solved, width).t(),
                              b.block(top, 0, solved, b.columns), run);
        }
        for_column_pieces(unknown, 192, std::pow(width, 2), run, [&](View piece) {
            blas::divide_on_left(corner.t(), blas::Triangle::upper, piece);
        });
    }
}

void BandedCholesky::forward_substitute(arma::mat& b, const Run& run, Index top) const {
    forward_substitute(view_of(b), top, top, run);
}

void BandedCholesky::continue_substitution(arma::mat& b, Index solved, const Run& run) const {
    forward_substitute(view_of(b), 0, solved, run);
}

void BandedCholesky::back_substitute(arma::mat& b, const Run& run) const {
    arma::mat room;
    for (auto band = bands_.rbegin(); band != bands_.rend(); ++band) {
        const View columns = view(*band, room);
        const Index first = band->first;
        const Index width = band->width;
        const View solved = view_of(b).block(first, 0, width, columns_of(b));
        for_column_pieces(solved, 96, std::pow(width, 2), run, [&](View piece) {
            blas::divide_on_left(columns.block(first, 0, width, width), blas::Triangle::upper,
                                 piece);
        });
        if (first > 0) {
            subtract_products(view_of(b).block(0, 0, first, solved.columns),
                              columns.block(0, 0, first, width), solved, run);
        }
    }
}

arma::mat BandedCholesky::inverse(const Run& run) && {
    arma::mat square = std::move(*bands_.front().panel);
    *this = {};
    invert_in_place(square, run);
    return square;
}

} // namespace mercer::detail

#include "plot/maps.hpp"

#include "plot/canvas.hpp"
#include "plot/plane.hpp"

#include <mercer/detail/front_end.hpp>

#include <fmt/format.h>

namespace mercer::cli::plot {
namespace {

constexpr Index cells_across = 112;
constexpr Index shade_count = 16;
constexpr Index most_marked = 300; ///< More would hide the map.

arma::vec cell_centres(const Scale& axis) {
    const double half = (axis.high - axis.low) / cells_across / 2;
    return arma::linspace(axis.low + half, axis.high - half, cells_across);
}

/// `values` has the cells row by row, from the bottom left.
void paint_cells(Canvas& canvas, const Scale& x, const Scale& y, const arma::vec& values) {
    const double low = values.min();
    const double step = (values.max() - low) / shade_count;
    const auto level_of = [&](Index cell) {
        return step > 0 ? std::min(static_cast<Index>((values[cell] - low) / step), shade_count - 1)
                        : 0;
    };
    const auto fill = [](Index level) {
        return shade(static_cast<double>(level) / (shade_count - 1));
    };
    const auto edge = [](const Scale& axis, Index k) {
        return std::lerp(axis.low, axis.high, static_cast<double>(k) / cells_across);
    };
    for (Index first = 0, last = 0; first < cells_across * cells_across; first = ++last) {
        while ((last + 1) % cells_across != 0 && level_of(last + 1) == level_of(first)) {
            ++last;
        }
        const Index row = first / cells_across;
        canvas.box(edge(x, first % cells_across), edge(y, row), edge(x, last % cells_across + 1),
                   edge(y, row + 1), fill(level_of(first)));
    }
    // Enough digits to tell one level from the next.
    const int digits =
        step > 0 ? 2 + static_cast<int>(std::log10(arma::abs(values).max() / step)) : 4;
    for (Index level = step > 0 ? shade_count - 1 : 0; level >= 0; --level) {
        canvas.explain_box(
            fill(level),
            fmt::format("{:.{}g}", low + step * (static_cast<double>(level) + 0.5), digits));
    }
}

} // namespace

std::string map_figure(const Model& model, const Input& data, const Samples& shown,
                       const std::string& title, const Control& control) {
    const Plane plane(model, data, shown, {}, control);
    const arma::mat points = plane.project(shown);
    const Scale x = Scale::around(points.col(0), plane.labels[0]);
    const Scale y = Scale::around(points.col(1), plane.labels[1]);
    const Samples cells =
        *plane.lift(arma::join_rows(arma::repmat(cell_centres(x), cells_across, 1),
                                    arma::repelem(cell_centres(y), cells_across, 1)));
    const arma::mat means = model.predict(cells, control);
    const std::vector<std::string> names =
        data.encoder ? data.encoder->names({detail::Role::target}) : std::vector<std::string>();
    const std::string target = !names.empty()     ? names[0]
                               : means.n_cols > 1 ? "the first target"
                                                  : "the target";
    Canvas above(title, "The mean of " + target + ".", x, y);
    Canvas below("The deviation of a new observation", "", x, y);
    paint_cells(above, x, y, means.col(0));
    paint_cells(below, x, y,
                detail::algorithm_of(model).uncertainty(model, cells, control).deviations.col(0));
    if (shown.size() <= most_marked) {
        points.each_row([&](const arma::rowvec& at) { below.marker(at[0], at[1], 4); });
        below.explain_marker(4, "sample");
    }
    return above.svg({below});
}

} // namespace mercer::cli::plot

#pragma once

#include <mercer/forward.hpp>

#include <armadillo>

#include <optional>
#include <string>

namespace mercer::cli::plot {

/// The first eight are Okabe and Ito's colours, which stay apart for colour-blind people. Past
/// twelve, they step round the hues, by turns dark and light. Series also differ in shape.
std::string colour(Index series);
/// From dark to light, for 0 to 1: a scale whose lightness alone carries the order.
std::string shade(double fraction);

/// One axis of a chart.
struct Scale {
    /// Covers `values` with a margin.
    static Scale around(const arma::vec& values, std::string label);

    double low, high;
    std::string label;
    /// Places and their texts; by default, round numbers.
    std::vector<std::pair<double, std::string>> ticks = {};
};

/// An SVG chart with axes and a legend. Coordinates are the data's; text is escaped.
class Canvas {
public:
    Canvas(std::string title, std::string note, Scale x, Scale y);

    void marker(double x, double y, Index series);
    /// Smaller than a marker, for crowds.
    void dot(double x, double y, const std::string& fill);
    void ring(double x, double y, double radius = 6);
    void box(double left, double bottom, double right, double top, const std::string& fill,
             double opacity = 1);
    void text(double x, double y, std::string_view text, std::string_view fill);
    /// Text that starts just to the right of the point.
    void label(double x, double y, std::string_view text);
    /// A polygon, with one corner a row.
    void area(const arma::mat& corners, const std::string& fill, double opacity);
    /// One point a row. A row of NaN lifts the pen.
    void line(const arma::mat& points, const std::string& stroke, bool is_dashed = false,
              double width = 1.6);

    void explain_marker(Index series, std::string_view text);
    void explain_ring(std::string_view text);
    void explain_line(const std::string& stroke, bool is_dashed, std::string_view text);
    void explain_box(const std::string& fill, std::string_view text);

    /// With any further charts under this one.
    std::string svg(const std::vector<Canvas>& below = {}) const;

private:
    double across(double x) const;
    double down(double y) const;
    /// `symbol` is drawn around the origin.
    void explain(const std::string& symbol, std::string_view text);
    std::string axes() const;
    std::string path_through(const arma::mat& points) const;
    std::string chart() const;

    std::string title_, note_;
    Scale x_, y_;
    std::string body_, legend_;
    int entries_ = 0;
};

} // namespace mercer::cli::plot

#include "plot/canvas.hpp"

#include <boost/locale/encoding_utf.hpp>
#include <fmt/format.h>
#include <numbers>

namespace mercer::cli::plot {
namespace {

constexpr double frame_left = 80;
constexpr double frame_top = 64;
constexpr double frame_width = 560;
constexpr double frame_height = 440;
constexpr int most_entries = 22;

/// Cut to `longest` characters, and with nothing that XML would read as markup or refuse.
std::string escaped(std::string_view text, std::size_t longest = 120) {
    using boost::locale::conv::utf_to_utf;
    const std::u32string symbols = utf_to_utf<char32_t>(std::string(text));
    std::u32string safe;
    for (const char32_t c : symbols.substr(0, longest)) {
        safe += c == '&'   ? U"&amp;"
                : c == '<' ? U"&lt;"
                : c == '>' ? U"&gt;"
                           : std::u32string(1, c < ' ' || c == 0xFFFE || c == 0xFFFF ? ' ' : c);
    }
    return utf_to_utf<char>(safe + (symbols.size() > longest ? U"…" : U""));
}

std::string shape(Index series) {
    constexpr std::array outlines = {"M-3.2 0a3.2 3.2 0 1 0 6.4 0a3.2 3.2 0 1 0-6.4 0",
                                     "M-3-3h6v6h-6z", "M0-4.2l4 7h-8z",
                                     "M0-4.4l4 4.4l-4 4.4l-4-4.4z", "M0 4.2l4-7h-8z"};
    return fmt::format(R"(d="{}" fill="{}" stroke="#fff" stroke-width=".5")",
                       outlines[series % outlines.size()], colour(series));
}

std::string stroke_of(const std::string& stroke, bool is_dashed, double width) {
    return fmt::format(R"(fill="none" stroke="{}" stroke-width="{}"{})", stroke, width,
                       is_dashed ? R"( stroke-dasharray="3 3")" : "");
}

std::vector<std::pair<double, std::string>> ticks_of(const Scale& scale) {
    if (!scale.ticks.empty()) {
        return scale.ticks;
    }
    const double rough = (scale.high - scale.low) / 7;
    const double unit = std::pow(10, std::floor(std::log10(rough)));
    const double step = unit * (rough > 5 * unit ? 10 : rough > 2 * unit ? 5 : 2);
    std::vector<std::pair<double, std::string>> ticks;
    for (int k = 0; k < 8; ++k) {
        if (const double value = (std::ceil(scale.low / step) + k) * step + 0.0;
            value <= scale.high) {
            ticks.emplace_back(value, fmt::format("{:.10g}", value));
        }
    }
    return ticks;
}

} // namespace

std::string colour(Index series) {
    constexpr std::array colours = {"#0072B2", "#E69F00", "#009E73", "#CC79A7",
                                    "#D55E00", "#56B4E9", "#F0E442", "#000000",
                                    "#7A4A1E", "#6A3D9A", "#8C8C8C", "#9ACD32"};
    if (series < std::ssize(colours)) {
        return colours[series];
    }
    const double hue = 0.6 + static_cast<double>(series) / std::numbers::phi;
    const auto channel = [&](double third) {
        const double wave = std::cos(2 * std::numbers::pi * (hue + third / 3));
        return std::lround(series % 2 == 0 ? 95 + 75 * wave : 180 + 70 * wave);
    };
    return fmt::format("#{:02x}{:02x}{:02x}", channel(1), channel(0), channel(2));
}

std::string shade(double fraction) {
    const auto mix = [&](double dark, double light) {
        return std::lround(std::lerp(dark, light, fraction));
    };
    return fmt::format("#{:02x}{:02x}{:02x}", mix(0, 250), mix(40, 230), mix(100, 90));
}

Scale Scale::around(const arma::vec& values, std::string label) {
    const double span = values.max() - values.min();
    const double margin = span > 1e-12 * arma::abs(values).max()
                              ? 0.06 * span
                              : std::max(1.0, 0.1 * std::abs(values[0]));
    return {values.min() - margin, values.max() + margin, std::move(label)};
}

Canvas::Canvas(std::string title, std::string note, Scale x, Scale y)
    : title_(std::move(title)), note_(std::move(note)), x_(std::move(x)), y_(std::move(y)) {}

double Canvas::across(double x) const {
    return frame_left + frame_width * (x - x_.low) / (x_.high - x_.low);
}

double Canvas::down(double y) const {
    return frame_top + frame_height * (y_.high - y) / (y_.high - y_.low);
}

void Canvas::marker(double x, double y, Index series) {
    body_ += fmt::format("<path transform=\"translate({:.1f} {:.1f})\" {}/>\n", across(x), down(y),
                         shape(series));
}

void Canvas::dot(double x, double y, const std::string& fill) {
    body_ += fmt::format("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"2\" fill=\"{}\"/>\n", across(x),
                         down(y), fill);
}

void Canvas::ring(double x, double y, double radius) {
    body_ += fmt::format("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"{}\" {}/>\n", across(x), down(y),
                         radius, stroke_of("#222", false, 0.7));
}

void Canvas::box(double left, double bottom, double right, double top, const std::string& fill,
                 double opacity) {
    body_ += fmt::format("<path d=\"M{:.2f} {:.2f}H{:.2f}V{:.2f}H{:.2f}z\" fill=\"{}\" "
                         "opacity=\"{}\" shape-rendering=\"crispEdges\"/>\n",
                         across(left), down(bottom), across(right), down(top), across(left), fill,
                         opacity);
}

void Canvas::text(double x, double y, std::string_view text, std::string_view fill) {
    body_ += fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"middle\" font-size=\"11\" "
                         "fill=\"{}\">{}</text>\n",
                         across(x), down(y) + 4, fill, escaped(text));
}

void Canvas::label(double x, double y, std::string_view text) {
    body_ += fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\">{}</text>\n", across(x) + 6, down(y) + 4,
                         escaped(text, 34));
}

std::string Canvas::path_through(const arma::mat& points) const {
    std::string path;
    for (arma::uword i = 0; i < points.n_rows; ++i) {
        if (points.row(i).is_finite()) {
            path +=
                fmt::format("{}{:.1f} {:.1f}", i > 0 && points.row(i - 1).is_finite() ? 'L' : 'M',
                            across(points(i, 0)), down(points(i, 1)));
        }
    }
    return path;
}

void Canvas::area(const arma::mat& corners, const std::string& fill, double opacity) {
    body_ += fmt::format("<path d=\"{}z\" fill=\"{}\" opacity=\"{}\"/>\n", path_through(corners),
                         fill, opacity);
}

void Canvas::line(const arma::mat& points, const std::string& stroke, bool is_dashed,
                  double width) {
    body_ += fmt::format("<path d=\"{}\" {}/>\n", path_through(points),
                         stroke_of(stroke, is_dashed, width));
}

void Canvas::explain(const std::string& symbol, std::string_view text) {
    if (++entries_ <= most_entries) {
        legend_ += fmt::format(
            "<g transform=\"translate({} {})\">{}<text x=\"16\" y=\"4\">{}</text></g>\n",
            frame_left + frame_width + 26, frame_top + 20 * entries_ - 12,
            entries_ < most_entries ? symbol : "",
            entries_ < most_entries ? escaped(text, 28) : "…");
    }
}

void Canvas::explain_marker(Index series, std::string_view text) {
    explain(fmt::format("<path transform=\"scale(1.4)\" {}/>", shape(series)), text);
}

void Canvas::explain_ring(std::string_view text) {
    explain(fmt::format("<circle r=\"6\" {}/>", stroke_of("#222", false, 0.7)), text);
}

void Canvas::explain_line(const std::string& stroke, bool is_dashed, std::string_view text) {
    explain(fmt::format("<path d=\"M-10 0h20\" {}/>", stroke_of(stroke, is_dashed, 1.6)), text);
}

void Canvas::explain_box(const std::string& fill, std::string_view text) {
    explain(fmt::format(R"(<path d="M-8-8h16v16h-16z" fill="{}"/>)", fill), text);
}

std::string Canvas::axes() const {
    constexpr double bottom = frame_top + frame_height;
    std::string text = fmt::format("<path d=\"M{} {}h{}v{}H{}z\" fill=\"none\" stroke=\"#444\"/>\n",
                                   frame_left, frame_top, frame_width, frame_height, frame_left);
    for (const auto& [place, label] : ticks_of(x_)) {
        text += fmt::format("<path d=\"M{0:.1f} {1}v5\" stroke=\"#444\"/><text x=\"{0:.1f}\" "
                            "y=\"{2}\" text-anchor=\"middle\">{3}</text>\n",
                            across(place), bottom, bottom + 19, escaped(label));
    }
    for (const auto& [place, label] : ticks_of(y_)) {
        text +=
            fmt::format("<path d=\"M{0} {1:.1f}h-5\" stroke=\"#444\"/><text x=\"{2}\" "
                        "y=\"{3:.1f}\" text-anchor=\"end\">{4}</text>\n",
                        frame_left, down(place), frame_left - 8, down(place) + 4, escaped(label));
    }
    return text +
           fmt::format("<text x=\"{}\" y=\"{}\" text-anchor=\"middle\" font-size=\"13\">{}</text>\n"
                       "<text transform=\"translate(18 {}) rotate(-90)\" text-anchor=\"middle\" "
                       "font-size=\"13\">{}</text>\n",
                       frame_left + frame_width / 2, bottom + 42, escaped(x_.label, 70),
                       frame_top + frame_height / 2, escaped(y_.label, 60));
}

std::string Canvas::chart() const {
    return fmt::format(R"svg(<text x="{0}" y="28" font-size="16">{1}</text>
<text x="{0}" y="49" fill="#555">{2}</text>
<g clip-path="url(#frame)">
{3}</g>
{4}{5})svg",
                       frame_left, escaped(title_, 85), escaped(note_), body_, axes(), legend_);
}

std::string Canvas::svg(const std::vector<Canvas>& below) const {
    constexpr int chart_height = 560;
    std::string others;
    int height = chart_height;
    for (const Canvas& other : below) {
        others += fmt::format("<g transform=\"translate(0 {})\">\n{}</g>\n", height, other.chart());
        height += chart_height;
    }
    return fmt::format(
        R"svg(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 880 {1}" width="880" height="{1}" font-family="sans-serif" font-size="12" fill="#222">
<title>{0}</title>
<rect width="880" height="{1}" fill="#fff"/>
<clipPath id="frame"><rect x="{2}" y="{3}" width="{4}" height="{5}"/></clipPath>
{6}{7}</svg>
)svg",
        escaped(title_, 85), height, frame_left, frame_top, frame_width, frame_height, chart(),
        others);
}

} // namespace mercer::cli::plot

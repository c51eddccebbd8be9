#include "plot/class_curves.hpp"

#include <mercer/detail/class_curves.hpp>
#include <mercer/detail/dense/dense.hpp>

#include <fmt/format.h>

namespace mercer::cli::plot {
using namespace detail;

namespace {

constexpr Index most_corners = 600;

Canvas unit_square(std::string title, std::string note, std::string across, std::string up) {
    Canvas canvas(std::move(title), std::move(note), {-0.02, 1.02, std::move(across)},
                  {-0.02, 1.02, std::move(up)});
    canvas.line({{0, 0}, {1, 1}}, "#222", true, 1);
    return canvas;
}

std::string class_name(const Model& model, const ClassCurves& own) {
    return model.label_name(model.classes()[own.position]);
}

Canvas roc_chart(const Model& model, const std::vector<ClassCurves>& curves, Index rows) {
    Canvas canvas = unit_square(curves.size() > 1 ? "ROC curves" : "ROC curve",
                                fmt::format("{} against the other rows, of {} in all.",
                                            curves.size() > 1 ? "Each class" : "The class", rows),
                                "false positive rate", "true positive rate");
    canvas.explain_line("#222", true, "chance");
    for (const ClassCurves& own : curves) {
        Indices corners = spread(rows_of(own.roc) - 1, most_corners);
        corners.push_back(rows_of(own.roc) - 1);
        canvas.line(own.roc.rows(to_uvec(corners)), colour(own.position));
        canvas.explain_line(colour(own.position), false,
                            fmt::format("AUC {:.3f}: {}", own.area, class_name(model, own)));
    }
    return canvas;
}

/// Wilson's 95% interval for a part of `count` samples.
std::pair<double, double> interval_of_part(double part, double count) {
    const double squared = 1.96 * 1.96 / count;
    const double middle = (part + squared / 2) / (1 + squared);
    const double half =
        std::sqrt(squared * part * (1 - part) + squared * squared / 4) / (1 + squared);
    return {middle - half, middle + half};
}

Canvas calibration_chart(const Model& model, const std::vector<ClassCurves>& curves) {
    Canvas canvas =
        unit_square("Calibration", "Each point is a group of rows with like probabilities.",
                    "probability that the model gives", "part of the rows that are of the class");
    canvas.explain_line("#222", true, "perfect calibration");
    for (const ClassCurves& own : curves) {
        canvas.line(own.calibration.head_cols(2), colour(own.position));
        own.calibration.each_row([&](const arma::rowvec& group) {
            if (curves.size() == 1) {
                const auto [low, high] = interval_of_part(group[1], group[2]);
                canvas.line({{group[0], low}, {group[0], high}}, "#888", false, 1);
            }
            canvas.marker(group[0], group[1], own.position);
        });
        canvas.explain_marker(own.position, class_name(model, own));
    }
    if (curves.size() == 1) {
        canvas.explain_line("#888", false, "95% interval");
    }
    return canvas;
}

} // namespace

std::vector<Canvas> class_charts(const Model& model, const Input& data, const Control& control) {
    const Indices known = data.targets.known_rows();
    if (known.empty() || algorithm_of(model).output != Output::classes) {
        return {};
    }
    const std::vector<ClassCurves> curves = class_curves(
        model, data.samples.subset(known), data.targets.subset(known).positions_in(model), control);
    std::vector<Canvas> charts;
    if (!curves.empty()) {
        charts.push_back(roc_chart(model, curves, std::ssize(known)));
    }
    if (!curves.empty() && model.has_probabilities()) {
        charts.push_back(calibration_chart(model, curves));
    }
    return charts;
}

} // namespace mercer::cli::plot

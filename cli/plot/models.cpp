#include "output/scores.hpp"
#include "plot/canvas.hpp"
#include "plot/class_curves.hpp"
#include "plot/figures.hpp"
#include "plot/learned.hpp"
#include "plot/maps.hpp"
#include "plot/plane.hpp"

#include <mercer/algorithms/cca.hpp>
#include <mercer/algorithms/pca.hpp>
#include <mercer/algorithms/svr.hpp>
#include <mercer/detail/class_curves.hpp>
#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/front_end.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/run/random.hpp>

namespace mercer::cli::plot {
using namespace detail;

namespace {

constexpr Index most_points = 3000;
constexpr Index most_rings = 400; ///< More would hide the samples.
constexpr Index grid_side = 140;

class Painter {
public:
    Painter(const Model& model, const Input& data, const Control& control)
        : model_(model), data_(data), control_(control),
          rows_(Generator(control.seed).choose(data.samples.size(), most_points)) {
        if (const Indices known = data.targets.known_rows(); !known.empty()) {
            std::erase_if(rows_,
                          [&](Index row) { return !std::ranges::binary_search(known, row); });
            targets_ = data.targets.subset(rows_);
        }
        x_ = data.samples.subset(rows_);
        values_ = model.predict(x_, control);
        title_ = algorithm_of(model).chooses_kernel
                     ? fmt::format("The automatic model of {}",
                                   data.encoder && !data.encoder->names({Role::target}).empty()
                                       ? target_names(data, 1)[0]
                                       : "the target")
                     : fmt::format("{}: {}", model.algorithm(), title_text(model.kernel()));
        if (std::ssize(rows_) < data.samples.size()) {
            note_ = fmt::format("{} of {} samples. ", rows_.size(), data.samples.size());
        }
    }

    std::string regions(const std::optional<std::string>& columns) const {
        const Plane plane(model_, data_, x_, columns, control_);
        const arma::mat points = plane.project(x_);
        const Indices predicted = predict_positions(model_, x_, control_);
        // A sample that lies off the plane may get another class than the point under it.
        const std::optional<Samples> under =
            refuses_negatives(model_.kernel()) ? std::nullopt : plane.lift(points);
        const bool has_regions =
            under && (plane.is_whole() || predict_positions(model_, *under, control_) == predicted);
        const Scale x = Scale::around(points.col(0), plane.labels[0]);
        const Scale y = Scale::around(points.col(1), plane.labels[1]);
        Canvas canvas(title_,
                      note_ + plane.note +
                          (plane.is_whole() || !under ? ""
                           : has_regions              ? " Every sample is in its predicted region."
                                                      : " Regions would mislead here."),
                      x, y);
        if (has_regions) {
            paint_regions(canvas, plane, x, y);
        }
        const Algorithm& algorithm = algorithm_of(model_);
        const Samples& support = model_.expansion().basis();
        if (algorithm.has_support_vectors && !model_.summary().approximation_error &&
            plane.is_whole() && support.size() <= most_rings) {
            plane.project(support).each_row(
                [&](const arma::rowvec& at) { canvas.ring(at[0], at[1]); });
            canvas.explain_ring("support vector");
        }
        const bool is_true = !targets_.is_empty() && algorithm.output == Output::classes;
        const Index unknown = std::ssize(model_.classes());
        const Indices series = is_true ? targets_.positions_in(model_) : predicted;
        for (std::size_t i = 0; i < series.size(); ++i) {
            canvas.marker(points(i, 0), points(i, 1), series[i] >= 0 ? series[i] : unknown);
        }
        if (!has_regions) {
            mark_mistakes(canvas, points, series, predicted);
        }
        for (Index k = 0; const Label label : model_.classes()) {
            canvas.explain_marker(
                k++, algorithm.output == Output::clusters  ? fmt::format("cluster {}", label)
                     : algorithm.output == Output::inliers ? (label > 0 ? "inlier" : "outlier")
                                                           : model_.label_name(label));
        }
        if (std::ranges::min(series) < 0) {
            canvas.explain_marker(unknown, "not in the model");
        }
        return canvas.svg(with_relevance(model_, class_charts(model_, data_, control_)));
    }

    std::string regression() const {
        const bool has_truth = !targets_.numbers.is_empty();
        if (x_.features() == 1 && model_.expansion().basis().features() == 1 &&
            x_.kind() != Samples::Kind::precomputed) {
            return curve(has_truth ? targets_.numbers.col(0) : values_.col(0));
        }
        if (x_.features() == 2 && model_.expansion().basis().features() == 2 &&
            x_.kind() != Samples::Kind::precomputed && algorithm_of(model_).predicts_deviations &&
            !refuses_negatives(model_.kernel())) {
            return map_figure(model_, data_, x_, title_, control_);
        }
        if (!has_truth) {
            fail("the data has no targets, but predictions on several features are drawn against "
                 "them");
        }
        const Scale both =
            Scale::around(arma::join_cols(targets_.numbers.col(0), values_.col(0)), "actual");
        Canvas canvas(title_, note_ + (values_.n_cols > 1 ? "The first target." : ""), both,
                      {both.low, both.high, "predicted"});
        const Indices some = spread(x_.size(), 300);
        if (const auto bounds = usual_interval(model_, x_.subset(some), control_)) {
            for (arma::uword k = 0; k < some.size(); ++k) {
                const double actual = targets_.numbers(some[k], 0);
                canvas.line({{actual, bounds->lower(k, 0)}, {actual, bounds->upper(k, 0)}},
                            colour(5), false, 0.8);
            }
            canvas.explain_line(colour(5), false, "95% interval");
        }
        for (arma::uword i = 0; i < values_.n_rows; ++i) {
            canvas.marker(targets_.numbers(i, 0), values_(i, 0), 0);
        }
        canvas.line({{both.low, both.low}, {both.high, both.high}}, "#222", true);
        canvas.explain_marker(0, "sample");
        canvas.explain_line("#222", true, "a perfect prediction");
        return canvas.svg(with_relevance(model_));
    }

    std::string scores(const std::optional<Input>& second) const {
        arma::mat points = arma::resize(values_, values_.n_rows, 2);
        std::array<std::string, 2> labels = {"component 1",
                                             values_.n_cols > 1 ? "component 2" : ""};
        if (second) {
            require_one_per_sample("rows in the second view", second->samples.size(),
                                   data_.samples.size());
            points.col(1) =
                CcaModel(model_).transform_second(second->samples.subset(rows_), control_).col(0);
            labels = {"component 1 of the first view", "component 1 of the second view"};
        }
        for (arma::uword c = 0; algorithm_of(model_).output == Output::principal_components &&
                                c < std::min<arma::uword>(2, values_.n_cols);
             ++c) {
            labels[c] += fmt::format(" ({:.1f}% of the variance)",
                                     100 * PcaModel(model_).explained_variance_ratios()[c]);
        }
        Canvas canvas(title_, note_, Scale::around(points.col(0), labels[0]),
                      Scale::around(points.col(1), labels[1]));
        // Labels that come with the data colour the samples, if they are few.
        const bool is_labelled =
            !targets_.texts.empty() ||
            (targets_.numbers.n_cols == 1 && arma::unique(targets_.numbers).eval().n_elem <= 12);
        const Labels groups =
            is_labelled ? targets_.labels() : Labels(std::vector<Label>(rows_.size()), {"sample"});
        std::map<Label, Index> series;
        std::ranges::for_each(groups.values(), [&](Label label) { series[label]; });
        for (Index next = 0; auto& [label, own] : series) {
            canvas.explain_marker(own = next++, groups.names().empty() ? std::to_string(label)
                                                                       : groups.names()[label]);
        }
        for (arma::uword i = 0; i < points.n_rows; ++i) {
            canvas.marker(points(i, 0), points(i, 1), series[groups.values()[i]]);
        }
        return canvas.svg();
    }

    std::string sources() const {
        const Index count = std::min<Index>(data_.samples.size(), 500);
        const arma::mat s = model_.predict(data_.samples.subset(sequence(count)), control_);
        Scale y{0.4 - static_cast<double>(s.n_cols), 0.6, "source, each scaled to its lane"};
        for (arma::uword j = 0; j < s.n_cols; ++j) {
            y.ticks.emplace_back(-static_cast<double>(j), std::to_string(j + 1));
        }
        const arma::vec rows = arma::regspace(1, static_cast<double>(count));
        Canvas canvas("ica: the sources", count < data_.samples.size() ? "The first 500 rows." : "",
                      Scale::around(rows, "row"), y);
        for (arma::uword j = 0; j < s.n_cols; ++j) {
            canvas.line(
                arma::join_rows(rows, 0.45 * s.col(j) / (arma::abs(s.col(j)).max() + 1e-300) -
                                          static_cast<double>(j)),
                colour(static_cast<Index>(j)), false, 1);
            canvas.explain_line(colour(static_cast<Index>(j)), false,
                                fmt::format("source {}", j + 1));
        }
        return canvas.svg();
    }

private:
    /// Where they are many, the rings lie close around the markers.
    static void mark_mistakes(Canvas& canvas, const arma::mat& points, const Indices& actual,
                              const Indices& predicted) {
        const arma::uvec wrong = arma::find(to_uvec(actual) != to_uvec(predicted));
        for (const arma::uword i : wrong) {
            canvas.ring(points(i, 0), points(i, 1), wrong.n_elem <= 100 ? 6 : 4.5);
        }
        if (!wrong.is_empty()) {
            canvas.explain_ring(fmt::format("predicted wrongly ({})", wrong.n_elem));
        }
    }

    void paint_regions(Canvas& canvas, const Plane& plane, const Scale& x, const Scale& y) const {
        const arma::vec xs = arma::linspace(x.low, x.high, grid_side);
        const arma::vec ys = arma::linspace(y.low, y.high, grid_side);
        const Samples grid = *plane.lift(
            arma::join_rows(arma::repmat(xs, grid_side, 1), arma::repelem(ys, grid_side, 1)));
        const Indices winners = predict_positions(model_, grid, control_);
        const double dx = (xs[1] - xs[0]) / 2;
        const double dy = (ys[1] - ys[0]) / 2;
        for (Index first = 0, last = 0; first < grid_side * grid_side; first = ++last) {
            while ((last + 1) % grid_side != 0 && winners[last + 1] == winners[first]) {
                ++last;
            }
            canvas.box(xs[first % grid_side] - dx, ys[first / grid_side] - dy,
                       xs[last % grid_side] + dx, ys[first / grid_side] + dy,
                       colour(winners[first]), 0.2);
        }
        if (model_.expansion().outputs() > 200 || algorithm_of(model_).output == Output::clusters) {
            return;
        }
        const arma::mat values = model_.expansion()(grid, control_);
        if (values.n_cols == 1) {
            canvas.line(contour(arma::reshape(values, grid_side, grid_side), xs, ys, 0), "#222");
            canvas.explain_line("#222", false, "boundary");
        }
        if (algorithm_of(model_).is_one_against_one) {
            const arma::vec leads = arma::max(least_margins(model_, values), 1);
            canvas.line(contour(arma::reshape(leads, grid_side, grid_side), xs, ys, 1), "#222",
                        true, 1);
            canvas.explain_line("#222", true, "margin");
        }
    }

    std::string curve(const arma::vec& actual) const {
        const Plane plane(model_, data_, x_, {}, control_);
        const arma::vec at = plane.project(x_).col(0);
        const arma::vec xs = arma::linspace(at.min(), at.max(), 400);
        const Samples line = *plane.lift(arma::resize(xs, 400, 2));
        const arma::vec fitted = model_.predict(line, control_).col(0);
        const auto bounds = usual_interval(model_, line, control_);
        const arma::vec outline =
            bounds ? arma::vec(
                         arma::join_cols(bounds->upper.col(0), arma::reverse(bounds->lower.col(0))))
                   : fitted;
        const std::vector<std::string> names =
            data_.encoder ? data_.encoder->names({Role::target}) : std::vector<std::string>();
        Canvas canvas(
            title_, note_, Scale::around(at, plane.labels[0]),
            Scale::around(arma::join_cols(actual, outline), names.empty() ? "target" : names[0]));
        if (bounds) {
            canvas.area(arma::join_rows(arma::join_cols(xs, arma::reverse(xs)), outline), "#f6d9c2",
                        1);
            canvas.explain_box("#f6d9c2", "95% of new samples");
        }
        for (arma::uword i = 0; i < at.n_elem; ++i) {
            canvas.marker(at[i], actual[i], 0);
        }
        canvas.explain_marker(0, "sample");
        canvas.line(arma::join_rows(xs, fitted), colour(4), false, 2.2);
        canvas.explain_line(colour(4), false, "prediction");
        if (algorithm_of(model_).has_support_vectors && std::isfinite(SvrModel(model_).epsilon())) {
            for (const double side : {-1, 1}) {
                canvas.line(arma::join_rows(xs, fitted + side * SvrModel(model_).epsilon()), "#222",
                            true, 1);
            }
            canvas.explain_line("#222", true, "tube");
        }
        return canvas.svg();
    }

    const Model& model_;
    const Input& data_;
    const Control& control_;
    Indices rows_;
    TargetColumns targets_;
    Samples x_ = Samples::strings({});
    arma::mat values_;
    std::string title_, note_;
};

} // namespace

std::string model_figure(const Model& model, const Input& data, const std::optional<Input>& second,
                         const std::optional<std::string>& columns, const Control& control) {
    if (columns && model.classes().empty()) {
        fail<OptionError>("--columns is given, but a model of {} gives no classes or clusters",
                          model.algorithm());
    }
    const Painter painter(model, data, control);
    const Output output = algorithm_of(model).output;
    return !model.classes().empty()       ? painter.regions(columns)
           : output == Output::sources    ? painter.sources()
           : output == Output::quantities ? painter.regression()
                                          : painter.scores(second);
}

} // namespace mercer::cli::plot

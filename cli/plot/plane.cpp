#include "plot/plane.hpp"

#include <mercer/algorithms/pca.hpp>
#include <mercer/detail/files.hpp>
#include <mercer/detail/front_end.hpp>
#include <mercer/detail/number_text.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/vectors.hpp>

namespace mercer::cli::plot {
using namespace detail;

namespace {

constexpr Index widest_lifted = 1000;

/// The features that two of a table's columns hold, or two feature numbers from 1.
Indices named_features(const std::string& list, const Input& data, Index width) {
    Indices features;
    if (data.table) {
        const TableData& table = impl(*data.table);
        const Encoder& encoder = *data.encoder;
        const Indices places = encoder.locate(table);
        const std::vector<Encoder::Feature> all = encoder.features();
        for (const Index j : table.select(list)) {
            const Index own = std::ranges::find(places, j) - places.begin();
            if (own == std::ssize(places) || encoder.roles()[own] != Role::number) {
                fail<OptionError>("--columns names {}, which the model does not read as a number",
                                  in_quotes(table.names[j]));
            }
            features.push_back(std::ranges::find(all, own, &Encoder::Feature::column) -
                               all.begin());
        }
    } else {
        for (const double number : parse_values("columns", list)) {
            if (number < 1 || number > static_cast<double>(width) || number != std::floor(number)) {
                fail<OptionError>("--columns has {}, but the features are numbered from 1 to {}",
                                  number, width);
            }
            features.push_back(static_cast<Index>(number) - 1);
        }
    }
    if (features.size() != 2 || features[0] == features[1]) {
        fail<OptionError>("--columns is '{}', but must name two different columns", list);
    }
    return features;
}

} // namespace

Plane::Plane(const Model& model, const Input& data, const Samples& shown,
             const std::optional<std::string>& columns, const Control& control)
    : like_(shown) {
    const Index width = std::max(shown.features(), model.expansion().basis().features());
    if (columns) {
        if (!is_vectors(shown) || width > widest_lifted) {
            fail<OptionError>(
                "--columns is given, but the samples are not vectors of at most {} features",
                widest_lifted);
        }
        const Indices chosen = named_features(*columns, data, width);
        centre_ = arma::mean(arma::resize(shown.to_matrix(), shown.size(), width));
        units_.ones(width);
        axes_.zeros(width, 2);
        for (const Index k : {0, 1}) {
            centre_[chosen[k]] = 0;
            axes_(chosen[k], k) = 1;
            labels[k] = data.encoder ? data.encoder->feature_names()[chosen[k]]
                                     : fmt::format("feature {}", chosen[k] + 1);
        }
        note = width > 2 ? fmt::format("Two of {} features.", width) : "";
        return;
    }
    // The automatic model weighs each column for itself, so their own units would mislead.
    if (!is_vectors(shown) || width > widest_lifted ||
        (width > 2 && algorithm_of(model).chooses_kernel)) {
        if (shown.kind() == Samples::Kind::precomputed || holds_frequencies(model.kernel())) {
            fail("the samples have no coordinates that can be drawn");
        }
        pca_ = KernelPca{}.fit(Gram(model.kernel(), shown), control);
        labels = {"kernel principal component 1", "kernel principal component 2"};
        note = "A projection of the samples, by kernel PCA.";
        return;
    }
    const arma::mat x = arma::resize(shown.to_matrix(), shown.size(), width);
    centre_.zeros(width);
    units_.ones(width);
    axes_.eye(width, 2);
    if (width <= 2) {
        std::vector<std::string> names = data.encoder
                                             ? data.encoder->feature_names()
                                             : std::vector<std::string>{"feature 1", "feature 2"};
        names.resize(2);
        labels = {names[0], width == 2 ? names[1] : ""};
        return;
    }
    centre_ = arma::mean(x);
    if (const std::vector<double> scales = scales_of(model.kernel()); !scales.empty()) {
        units_ = arma::resize(arma::rowvec(scales), 1, width);
        units_.replace(0, 1);
    }
    const arma::mat z = (x.each_row() - centre_).eval().each_row() / units_;
    arma::vec variances;
    arma::eig_sym(variances, axes_, z.t() * z);
    axes_ = arma::fliplr(axes_.tail_cols(2));
    labels = {"principal component 1", "principal component 2"};
    note = fmt::format("A projection of {} features that shows {:.0f}% of their variance.", width,
                       100 * arma::accu(variances.tail(2)) / (arma::accu(variances) + 1e-300));
}

arma::mat Plane::project(const Samples& x) const {
    if (pca_) {
        return pca_->predict(x);
    }
    const arma::mat rows = arma::resize(
        (x.kind() == Samples::Kind::sparse && like_.kind() == x.kind() ? conform(x, like_) : x)
            .to_matrix(),
        x.size(), centre_.n_elem);
    return ((rows.each_row() - centre_).eval().each_row() / units_) * axes_;
}

std::optional<Samples> Plane::lift(const arma::mat& points) const {
    if (pca_) {
        return {};
    }
    const arma::mat rows =
        ((points * axes_.t()).eval().each_row() % units_).eval().each_row() + centre_;
    return stored_like(like_, rows.t());
}

arma::mat contour(const arma::mat& values, const arma::vec& xs, const arma::vec& ys, double level) {
    // Marching squares. An edge is named by its corners, so that pieces can be joined end to end.
    using Edge = std::pair<arma::uword, arma::uword>;
    std::map<Edge, std::vector<Edge>> links;
    const arma::uword n = values.n_rows;
    for (arma::uword at = 0; at + n + 1 < values.n_elem; ++at) {
        std::vector<Edge> crossed;
        for (const Edge& edge :
             {Edge{at, at + 1}, {at + 1, at + n + 1}, {at + n, at + n + 1}, {at, at + n}}) {
            if (at % n + 1 < n && (values[edge.first] < level) != (values[edge.second] < level)) {
                crossed.push_back(edge);
            }
        }
        for (std::size_t k = 0; k < crossed.size(); ++k) {
            links[crossed[k]].push_back(crossed[k ^ 1]);
        }
    }
    std::vector<double> path;
    const auto add = [&](const Edge& edge) {
        const auto [a, b] = edge;
        const double t = (level - values[a]) / (values[b] - values[a]);
        path.insert(path.end(),
                    {std::lerp(xs[a % n], xs[b % n], t), std::lerp(ys[a / n], ys[b / n], t)});
    };
    for (auto& [start, own] : links) {
        while (!own.empty()) {
            Edge edge = start;
            for (add(edge); !links[edge].empty(); add(edge)) {
                const Edge next = links[edge].back();
                links[edge].pop_back();
                std::erase(links[next], edge);
                edge = next;
            }
            path.insert(path.end(), 2, arma::datum::nan);
        }
    }
    return arma::reshape(arma::vec(path), 2, path.size() / 2).t();
}

} // namespace mercer::cli::plot

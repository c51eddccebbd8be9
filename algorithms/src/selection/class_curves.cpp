#include "selection/scoring.hpp"

#include <mercer/detail/class_curves.hpp>

namespace mercer::detail {
namespace {

arma::mat roc_curve(const arma::vec& scores, const arma::vec& is_member) {
    const arma::uvec order = arma::sort_index(scores, "descend");
    const arma::vec sorted = scores(order);
    const arma::vec members = is_member(order);
    const arma::mat counts = arma::cumsum(arma::mat(arma::join_rows(1 - members, members)));
    // Samples with equal scores pass the threshold together.
    const arma::uvec corners = arma::join_cols(
        arma::find(sorted.head(sorted.n_elem - 1) != sorted.tail(sorted.n_elem - 1)),
        arma::uvec{sorted.n_elem - 1});
    return arma::join_cols(arma::zeros(1, 2),
                           counts.rows(corners).eval().each_row() / counts.tail_rows(1));
}

/// Each group is a tenth of the range, and one with too few samples joins the next.
arma::mat calibration_curve(const arma::vec& probabilities, const arma::vec& is_member) {
    constexpr Index groups = 10;
    constexpr double least_count = 10;
    arma::mat sums(groups, 3, arma::fill::zeros);
    for (arma::uword i = 0; i < probabilities.n_elem; ++i) {
        sums.row(std::min(static_cast<Index>(probabilities[i] * groups), groups - 1)) +=
            arma::rowvec{probabilities[i], is_member[i], 1};
    }
    arma::mat merged(0, 3);
    for (Index k = 0; k < groups; ++k) {
        const bool is_small =
            !merged.is_empty() &&
            (merged.back() < least_count || arma::accu(sums.col(2).tail(groups - k)) < least_count);
        if (is_small) {
            merged.tail_rows(1) += sums.row(k);
        } else {
            merged.insert_rows(merged.n_rows, sums.row(k));
        }
    }
    merged.head_cols(2).each_col() /= arma::vec(merged.col(2));
    return merged;
}

} // namespace

std::vector<ClassCurves> class_curves(const Model& model, const Samples& x, const Indices& truth,
                                      const Control& control) {
    const Index classes = std::ssize(model.classes());
    const arma::mat scores = model.has_probabilities()
                                 ? model.probabilities(x, control)
                                 : least_margins(model, model.expansion()(x, control));
    std::vector<ClassCurves> curves;
    for (Index position = classes == 2 ? 1 : 0; position < classes; ++position) {
        const arma::vec is_member = arma::conv_to<arma::vec>::from(
            arma::conv_to<arma::vec>::from(truth) == static_cast<double>(position));
        if (!arma::any(is_member) || arma::all(is_member)) {
            continue;
        }
        const arma::mat roc = roc_curve(scores.col(position), is_member);
        curves.push_back({position, roc, arma::as_scalar(arma::trapz(roc.col(0), roc.col(1))),
                          model.has_probabilities()
                              ? calibration_curve(scores.col(position), is_member)
                              : arma::mat()});
    }
    return curves;
}

} // namespace mercer::detail

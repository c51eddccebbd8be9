#include "baseline.hpp"

#include <mercer/detail/low_rank/features.hpp>
#include <mercer/detail/model_data.hpp>

#include <fmt/format.h>

namespace mercer::detail {
namespace {

/// Explaining under this part of a target's variance is no better than explaining none.
constexpr double least_r_squared = 0.01;
constexpr std::array<Index, 3> sample_sizes = {24, 256, 4096};

/// How much less each row loses than under the baseline, with a column for each target.
using Gains = std::function<arma::mat(const Indices& rows, const Samples& x, const Control&)>;

/// The first column whose total gain is not above 0. It is estimated from each of `strata` apart.
std::optional<Index> useless_column(const Model& model, const Gram& gram,
                                    const std::vector<Indices>& strata, const Gains& gains,
                                    const Control& given) {
    const std::optional<Samples> samples = samples_behind(impl(gram));
    if (!samples || impl(gram).peers().count() > 1 ||
        model.summary().stop_reason >= StopReason::time_limit) {
        return {};
    }
    Control control = given;
    control.progress = {};
    const auto estimate = [&](Index size) {
        arma::mat totals;
        arma::mat variances;
        for (const Indices& stratum : strata) {
            const auto all = static_cast<double>(stratum.size());
            const Indices rows = gather(stratum, Generator(size).choose(std::ssize(stratum), size));
            const auto drawn = static_cast<double>(rows.size());
            const arma::mat own = gains(rows, samples->subset(rows), control);
            totals.insert_rows(0, all * arma::mean(own, 0));
            variances.insert_rows(0, all * (all - drawn) / drawn * arma::var(own, 0, 0));
        }
        return std::pair<arma::rowvec, arma::rowvec>(arma::sum(totals, 0),
                                                     arma::sqrt(arma::sum(variances, 0)));
    };
    try {
        for (const Index size : sample_sizes) {
            const auto [totals, errors] = estimate(size);
            if (arma::all(totals > 3 * errors)) {
                break;
            }
            if (size == sample_sizes.back() && totals.min() <= 0) {
                return static_cast<Index>(totals.index_min());
            }
        }
    } catch (const Stopped&) { // the fit itself is done, and is not to be lost
    } catch (const OverBudget&) {
    }
    return {};
}

Model with_warning(const Model& model, std::string_view baseline) {
    ModelData data = impl(model);
    data.summary.warnings.push_back(
        fmt::format("on its own training rows, the model is no better than the baseline of always "
                    "giving {}: scale the features, tune its options, or try another kernel",
                    baseline));
    return make_model(std::move(data));
}

} // namespace

Model beside_baseline(const Model& model, const Gram& gram, const Classes& classes,
                      const Control& control) {
    const Index commonest = std::ranges::max_element(classes.totals) - classes.totals.begin();
    Indices truths(gram.size());
    std::vector<Indices> strata(2);
    for (Index k = 0; k < std::ssize(classes.members); ++k) {
        for (const Index row : classes.members[k]) {
            truths[row] = k;
            strata[k == commonest ? 0 : 1].push_back(row);
        }
    }
    const Gains gains = [&](const Indices& rows, const Samples& x, const Control& own) {
        const Indices given = predict_positions(impl(model), x, own);
        arma::mat result(rows.size(), 1);
        for (std::size_t k = 0; k < rows.size(); ++k) {
            const Index truth = truths[rows[k]];
            result[k] = classes.weights[rows[k]] *
                        ((given[k] == truth ? 1 : 0) - (commonest == truth ? 1 : 0));
        }
        return result;
    };
    return useless_column(model, gram, strata, gains, control)
               ? with_warning(model, "the class " + classes.names[commonest])
               : model;
}

Model beside_baseline(const Model& model, const Gram& gram, const arma::mat& targets,
                      const Weights& weights, const Control& control) {
    if (impl(gram).peers().count() > 1) {
        return model;
    }
    arma::rowvec means(targets.n_cols, arma::fill::zeros);
    for (Index i = 0; i < gram.size(); ++i) {
        means += weights[i] / weights.total() * targets.row(i);
    }
    const arma::rowvec ranges = arma::max(targets, 0) - arma::min(targets, 0);
    const Gains gains = [&](const Indices& rows, const Samples& x, const Control& own) {
        const arma::mat y = targets.rows(to_uvec(rows));
        // In units of each target's range, so that no square overflows.
        const arma::mat blind = (y.each_row() - means).eval().each_row() / ranges;
        const arma::mat errors = (y - model.predict(x, own)).eval().each_row() / ranges;
        arma::mat result = (1 - least_r_squared) * arma::square(blind) - arma::square(errors);
        result.each_col() %= arma::vec(gather(weights, rows));
        result.cols(arma::find(ranges == 0)).ones(); // a constant has nothing to explain
        return result;
    };
    // A draw of the rows, so that the memory does not grow with them.
    Indices rows = Generator(0).choose(gram.size(), 4 * sample_sizes.back());
    std::erase_if(rows, [&](Index row) { return weights[row] == 0; });
    const auto column =
        rows.empty() ? std::nullopt : useless_column(model, gram, {rows}, gains, control);
    if (!column) {
        return model;
    }
    return with_warning(model, targets.n_cols == 1
                                   ? "the mean"
                                   : fmt::format("the mean of target {}", *column + 1));
}

} // namespace mercer::detail

#include "explanation/game.hpp"

namespace mercer::detail::shapley {

Game::Game(const ModelData& model, Response response, SampleColumns all, Index background_rows,
           const Run& run)
    : columns(std::move(all)), background(background_rows), model_(model),
      response_(std::move(response)) {
    if (!response_ && model.algorithm->respond != nullptr) {
        response_ = [&model](arma::mat values) {
            model.algorithm->respond(model, values);
            return values;
        };
    }
    const Indices column_of = columns.column_of_features();
    if (functions().local() == nullptr && !has_own_means()) {
        parts.emplace(functions().basis(), columns.samples(), column_of, columns.size(), run);
        background_coordinates = parts->of_queries(sequence(background));
    }
}

bool Game::has_own_means() const {
    return model_.algorithm->means != nullptr && !model_.algorithm->has_plain_means(model_);
}

arma::mat Game::payoffs(const Samples& x, const Run& run) const {
    if (!has_own_means()) {
        return respond(functions().evaluate(x, run));
    }
    Control control = run.nested(1, {}, {});
    control.progress = [&run](const Progress&) { return !run.stop_reason(); };
    return model_.algorithm->means(model_, x, control);
}

BlockCoefficients::BlockCoefficients(const Coefficients& all, Index block)
    : by_function_(simd::line_length, all.outputs(), arma::fill::zeros) {
    const Index first = block * simd::line_length;
    for (Index o = 0; o < all.outputs(); ++o) {
        const auto end = all.rows.begin() + all.starts[o + 1];
        for (auto row = std::lower_bound(all.rows.begin() + all.starts[o], end, first);
             row != end && *row < first + simd::line_length; ++row) {
            by_function_.at(*row - first, o) = all.values[row - all.rows.begin()];
        }
        if (arma::any(by_function_.col(o))) {
            used_.push_back(o);
        }
    }
}

void BlockCoefficients::add_sums(Values lines, Index first_row, arma::mat& sums) const {
    for (const Index o : used_) {
        const Values own(const_cast<double*>(by_function_.colptr(o)), simd::line_length,
                         Precision::f64);
        simd::add_row_dots(lines, simd::line_length, lines.size / simd::line_length, own,
                           sums.colptr(o) + first_row, 1);
    }
}

} // namespace mercer::detail::shapley

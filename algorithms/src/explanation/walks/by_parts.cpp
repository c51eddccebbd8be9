#include "explanation/walks/moving_quantity.hpp"

namespace mercer::detail::shapley {
namespace {

class PartFiller {
public:
    PartFiller(const Journey& journey, Index quantity, const arma::vec& row, const arma::mat& block)
        : journey_(journey), parts_(*journey.game.parts), quantity_(quantity), block_(block),
          of_row_(simd::line_length, journey.game.columns.size(), arma::fill::none),
          of_background_(arma::size(of_row_), arma::fill::none) {
        for (Index column = 0; column < columns_of(of_row_); ++column) {
            parts_.fill(quantity, column, row.memptr(), block, of_row_.colptr(column));
        }
    }

    void operator()(Index walk, double* out) {
        if (journey_.starts_anew(walk)) {
            start_from(journey_.walks[walk]);
        }
        totals_.fill(journey_.walks[walk], common_.data(), of_background_, of_row_,
                     parts_.is_product(quantity_), out);
    }

private:
    void start_from(const Walk& walk) {
        std::vector<bool> differs(of_row_.n_cols);
        for (const Index column : walk.order) {
            differs[column] = true;
            parts_.fill(quantity_, column,
                        journey_.game.background_coordinates.colptr(walk.background), block_,
                        of_background_.colptr(column));
        }
        const bool is_product = parts_.is_product(quantity_);
        common_.fill(is_product ? 1 : 0);
        for (Index column = 0; column < columns_of(of_row_); ++column) {
            if (!differs[column] && parts_.reads(quantity_, column)) {
                (is_product ? simd::multiply : simd::add)(
                    Values(common_), Values({of_row_.colptr(column), of_row_.n_rows}));
            }
        }
    }

    const Journey& journey_;
    const ColumnParts& parts_;
    Index quantity_;
    const arma::mat& block_;
    arma::mat of_row_, of_background_;               ///< A line for each column's part.
    std::array<double, simd::line_length> common_{}; ///< Over the columns that do not differ.
    RunningTotals totals_;
};

} // namespace

void RunningTotals::fill(const Walk& walk, const double* common, const arma::mat& at_start,
                         const arma::mat& at_end, bool is_product, double* out) {
    before_.clear();
    after_.clear();
    for (const Index column : walk.order) {
        before_.push_back(at_start.colptr(column));
        after_.push_back(at_end.colptr(column));
    }
    simd::running_totals(common, before_, after_, is_product, out);
    std::ranges::reverse(before_);
    std::ranges::reverse(after_);
    simd::running_totals(common, before_, after_, is_product,
                         out + walk.stops() * simd::line_length);
}

MovingQuantity move_by_parts(const Journey& journey, Index quantity) {
    return [&journey, quantity, row = arma::vec(journey.game.parts->of_queries({&journey.row, 1}))](
               Index /*block*/, const arma::mat& coordinates) {
        return PartFiller(journey, quantity, row, coordinates);
    };
}

} // namespace mercer::detail::shapley

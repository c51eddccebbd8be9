// Under a linear map, a stop's image is u + D, where u is the row's, and D is the sum of a vector
// δⱼ for each column that still has the background's value. With z a basis sample's image,
//
//     (u + D)·z = u·z + Σ δⱼ·z    and    ‖u + D − z‖² = ‖u − z‖² + Σ δⱼ·2(u − z) + ‖D‖²,
//
// so a step exchanges one term here too.

#include "explanation/walks/moving_quantity.hpp"

namespace mercer::detail::shapley {
namespace {

/// Whether the view is a sum of a function of each feature.
bool is_additive(const Program& program, Index view) {
    const Program::View& own = program.views()[view];
    return view == 0 || (own.features || own.facts.is_linear ? is_additive(program, own.parent)
                                                             : program.keeps_features_apart(view));
}

/// With a column for each sample.
arma::mat dense_columns(const Samples& samples) { return samples.to_matrix().t(); }

/// What does not depend on the basis.
struct ImageMoves {
    ImageMoves(const Journey& journey, Index view, const Run& run)
        : moves(journey.walks.size()), squares(journey.walks.size()) {
        const auto images_of = [&](const Samples& samples) {
            std::map<Index, Samples> views = {{0, samples}};
            return dense_columns(journey.program().samples_of(view, views, Run::serial()));
        };
        row = images_of(journey.game.columns.samples().subset({journey.row}));
        run.parallel(std::ssize(journey.walks), 1e5, [&](Index first) {
            if (!journey.starts_anew(first)) {
                return;
            }
            run.check();
            const Walk& walk = journey.walks[first];
            std::vector<SampleColumns::Mixture> mixtures;
            for (const Index& column : walk.order) {
                mixtures.push_back({journey.row, walk.background, {&column, 1}});
            }
            moves[first] = images_of(journey.game.columns.mixed(mixtures)).each_col() - row;
            arma::mat by_column(row.n_elem, journey.game.columns.size(), arma::fill::none);
            by_column.cols(to_uvec(walk.order)) = moves[first];
            for (Index w = first;
                 w < std::ssize(squares) && (w == first || !journey.starts_anew(w)); ++w) {
                squares[w] = squared_moves(by_column.cols(to_uvec(journey.walks[w].order)));
            }
        });
    }

    /// ‖D‖² at each stop. What is left to change forwards is what has changed in reverse.
    static arma::rowvec squared_moves(const arma::mat& in_order) {
        const auto of_rest = [](const arma::mat& reversed) -> arma::rowvec {
            const arma::mat sums = arma::cumsum(reversed.head_cols(reversed.n_cols - 1), 1);
            return arma::fliplr(arma::sum(arma::square(sums), 0));
        };
        return arma::join_rows(of_rest(arma::fliplr(in_order)), of_rest(in_order));
    }

    arma::vec row;
    std::vector<arma::mat> moves; ///< For the first walk from each background row, in its order.
    std::vector<arma::rowvec> squares; ///< For each walk.
};

class ImageFiller {
public:
    /// `basis` has a row for each sample of the block.
    ImageFiller(const Journey& journey, const ImageMoves& images, arma::mat basis, bool is_distance)
        : journey_(journey), images_(images), is_distance_(is_distance), factors_(std::move(basis)),
          terms_(simd::line_length, journey.game.columns.size(), arma::fill::none),
          zeros_(arma::size(terms_), arma::fill::zeros) {
        if (is_distance) {
            factors_ = -2 * (factors_.each_row() - images.row.t());
            at_row_ = arma::sum(arma::square(factors_), 1) / 4;
        } else {
            at_row_ = arma::sum(factors_.each_row() % images.row.t(), 1);
        }
    }

    void operator()(Index w, double* out) {
        const Walk& walk = journey_.walks[w];
        if (journey_.starts_anew(w)) {
            const arma::mat& moves = images_.moves[w];
            arma::mat products(simd::line_length, moves.n_cols, arma::fill::zeros);
            simd::multiply_add({columns_of(moves), rows_of(moves), simd::line_length,
                                moves.memptr(), rows_of(moves), factors_.memptr(),
                                simd::line_length, products.memptr(), simd::line_length});
            terms_.cols(to_uvec(walk.order)) = products;
        }
        totals_.fill(walk, at_row_.memptr(), terms_, zeros_, false, out);
        if (is_distance_) {
            simd::lift_lines({images_.squares[w].memptr(), images_.squares[w].n_elem}, out);
        }
    }

private:
    const Journey& journey_;
    const ImageMoves& images_;
    bool is_distance_;
    arma::mat factors_; ///< What δⱼ is multiplied by: a line for each of its entries.
    arma::vec at_row_;
    arma::mat terms_, zeros_; ///< A line for each column.
    RunningTotals totals_;
};

} // namespace

bool is_of_linear_images(const Game& game, Index quantity) {
    const Program& program = game.functions().basis().program();
    const QuantityMeaning& meaning = program.meanings()[quantity];
    return game.columns.width() > 0 && meaning.pairing == Pairing::product && !meaning.side &&
           is_additive(program, meaning.view);
}

MovingQuantity move_linear_images(const Journey& journey, Index quantity, const Samples& basis,
                                  const Run& run) {
    const QuantityMeaning& meaning = journey.program().meanings()[quantity];
    return [&journey, &meaning, basis, images = ImageMoves(journey, meaning.view, run)](
               Index block, const arma::mat& /*coordinates*/) {
        return ImageFiller(journey, images,
                           basis.subset(journey.game.parts->samples_in(block)).to_matrix(),
                           meaning.is_distance);
    };
}

} // namespace mercer::detail::shapley

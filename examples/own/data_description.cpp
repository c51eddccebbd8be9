// Support vector data description (Tax and Duin, 2004): the smallest ball in feature space that
// holds all but a share ν of the normal samples. Labelled outliers serve only to tune it.

#include "../circles.hpp"

using namespace mercer;

// Label 1 is normal. With k(x, x) = 1, as for RBF, the ball's centre Σβᵢφ(xᵢ) minimises
// βᵀKβ − Σβᵢ·Kᵢᵢ, and a sample is inside where Σβᵢ·k(xᵢ, x) + b − ½ is above 0.
Model fit_ball(const Gram& all, const Labels& labels, const GridPoint& point,
               const Control& control) {
    const Gram gram = all.subset(arma::find(arma::conv_to<arma::ivec>::from(labels.values()) == 1));
    const double most = 1 / (point["nu"] * static_cast<double>(gram.size()));
    const QpSolution fit =
        solve_qp(gram, {.linear = -gram.diagonal(control) / 2, .lower = 0, .upper = most, .sum = 1},
                 control);
    return Model::from_expansion(gram.expand(fit.beta, fit.offset - 0.5), labels, "svdd",
                                 fit.summary);
}

int main() {
    const Circles train(600); // the outer circle is normal
    const TuneResult best = tune(fit_ball, rbf(), train.samples(), train.labels,
                                 {.grid = {{"gamma", {0.1, 2, 8}}, {"nu", {0.02, 0.2}}}});
    save(best.model, "svdd.mercer");

    const double accuracy = Circles(600).accuracy(load("svdd.mercer"));
    std::cout << best.model.kernel() << " has an accuracy of " << accuracy << " on new points\n";
    return accuracy > 0.93 ? 0 : 1;
}

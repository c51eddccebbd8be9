// The kernel Fisher discriminant (Mika and others, 1999): the direction in feature space along
// which two classes' means lie furthest apart, beside the spread within them.

#include "../circles.hpp"

using namespace mercer;

// Up to its length, that direction is the ridge regression of the centred labels, which are 0
// and 1.
Model fit_fisher(const Gram& gram, const Labels& labels, const GridPoint& point,
                 const Control& control) {
    const auto y = arma::conv_to<arma::vec>::from(labels.values());
    const Gram centred = gram.centred(control);
    const arma::vec alpha =
        factorize(centred, point["lambda"], control).solve(y - arma::mean(y), control);

    // The boundary lies halfway between the projections of the two means.
    const arma::vec projections = centred.multiply(alpha, control);
    const double middle = (arma::mean(projections(arma::find(y == 0))) +
                           arma::mean(projections(arma::find(y == 1)))) /
                          2;
    return Model::from_expansion(centred.expand(alpha, -middle), labels, "fisher");
}

int main() {
    const Circles train(400, 0.12);
    const TuneResult best = tune(fit_fisher, rbf(), train.samples(), train.labels,
                                 {.grid = {{"gamma", {0.01, 1, 100}}, {"lambda", {0.01, 1}}}});
    save(best.model, "fisher.mercer");

    const double accuracy = Circles(400, 0.12).accuracy(load("fisher.mercer"));
    std::cout << best.model.kernel() << " has an accuracy of " << accuracy << " on new points\n";
    return accuracy > 0.96 ? 0 : 1;
}

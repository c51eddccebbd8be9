// An algorithm written outside the library, on Gram's public calls. It takes any kernel and data,
// and its model is saved, scored and cross-validated like any other.

#include "../circles.hpp"

mercer::Model kernel_perceptron(const mercer::Gram& gram, const mercer::Labels& labels) {
    const arma::vec signs = 2 * arma::conv_to<arma::vec>::from(labels.values()) - 1;
    mercer::GramRowReader reader(gram);
    arma::vec alpha(gram.size(), arma::fill::zeros);
    arma::vec values = alpha;
    for (int step = 0; step < 10'000 && arma::min(signs % values) <= 0; ++step) {
        const auto worst = static_cast<mercer::Index>(arma::index_min(signs % values));
        alpha[worst] += signs[worst];
        values += signs[worst] * reader.row(worst);
    }
    return mercer::Model::from_expansion(gram.expand(alpha), labels);
}

int main() {
    using namespace mercer;
    const Circles train(300);
    const Gram gram(rbf({.gamma = 2}), train.samples());
    const auto fit = [&](std::span<const Index> rows) {
        std::vector<Label> labels;
        for (const Index row : rows) {
            labels.push_back(train.labels[row]);
        }
        return kernel_perceptron(gram.subset(rows), labels);
    };
    const arma::vec folds(cross_validate(fit, train.samples(), train.labels, Metric::accuracy));

    save(kernel_perceptron(gram, train.labels), "perceptron.mercer");
    const Model model = load("perceptron.mercer");
    const double accuracy = Circles(300).accuracy(model);
    std::cout << "accuracy " << arma::mean(folds) << " by cross-validation and " << accuracy
              << " on new points, from " << model.expansion().basis().size() << " samples\n";
    return accuracy > 0.95 && arma::mean(folds) > 0.95 ? 0 : 1;
}

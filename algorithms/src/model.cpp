#include "algorithms.hpp"

#include <mercer/detail/require.hpp>

#include <armadillo>

namespace mercer {

Model::Model(const Model& model, std::initializer_list<std::string_view> algorithms)
    : impl_(model.impl_) {
    if (std::ranges::count(algorithms, model.algorithm()) == 0) {
        detail::fail("the model's algorithm is {}, but must be {}", model.algorithm(),
                     fmt::join(algorithms, " or "));
    }
}

detail::Indices detail::predict_positions(const ModelData& model, const Samples& x,
                                          const Control& control) {
    Indices positions(x.size());
    const auto decide = [&](Index first, Index count, const double* values, Index stride) {
        model.algorithm->decide(model, values, stride, std::span(positions).subspan(first, count));
    };
    model.functions().evaluate(x, Run(control), decide);
    return positions;
}

std::vector<Label> Model::predict_labels(const Samples& x, const Control& control) const {
    return detail::gather(impl_->classes, predict_positions(*impl_, x, control));
}

bool Model::has_probabilities() const {
    const detail::Algorithm& own = *impl_->algorithm;
    return own.probabilities != nullptr &&
           (own.has_probabilities == nullptr || own.has_probabilities(*impl_));
}

arma::mat Model::probabilities(const Samples& x, const Control& control) const {
    if (!has_probabilities()) {
        detail::fail(
            "the model has no probabilities: use logistic, or fit a classifier with probability");
    }
    arma::mat result(classes().size(), x.size());
    const auto convert = [&](Index first, Index count, const double* values, Index stride) {
        std::vector<double> own(impl_->outputs());
        for (Index i = 0; i < count; ++i) {
            for (Index o = 0; o < std::ssize(own); ++o) {
                own[o] = values[o * stride + i];
            }
            impl_->algorithm->probabilities(*impl_, own, {result.colptr(first + i), result.n_rows});
        }
    };
    impl_->functions().evaluate(x, detail::Run(control), convert);
    return result.t();
}

std::string_view Model::algorithm() const { return impl_->algorithm->name; }

const Summary& Model::summary() const { return impl_->summary; }

const Expansion& Model::expansion() const { return impl_->expansions.front(); }

const std::vector<Label>& Model::classes() const { return impl_->classes; }

const std::vector<std::string>& Model::label_names() const { return impl_->label_names; }

std::string Model::label_name(Label label) const {
    const auto& names = impl_->label_names;
    return label >= 0 && label < std::ssize(names) ? names[label] : std::to_string(label);
}

arma::mat Model::predict(const Samples& x, const Control& control) const {
    if (impl_->classes.empty()) {
        return expansion()(x, control);
    }
    return arma::conv_to<arma::vec>::from(predict_labels(x, control));
}

} // namespace mercer

#include "algorithms.hpp"

#include <mercer/detail/require.hpp>

#include <armadillo>

namespace mercer {

Model::Model(const Model& model, std::initializer_list<std::string_view> algorithms)
    : impl_(model.impl_) {
    if (std::ranges::count(algorithms, impl_->algorithm->name) == 0) {
        detail::fail("the model's algorithm is {}, but must be {}", impl_->algorithm->name,
                     fmt::join(algorithms.begin(), algorithms.end(), " or "));
    }
}

namespace detail {
namespace {

/// Fewer samples do not repay packing the basis in float.
constexpr Index least_estimated = 512;

/// Whether `winner` beats every other class whatever the errors, and so has the most votes.
bool is_clear_winner(Index winner, Index classes, const double* values, Index stride,
                     const std::vector<double>& errors) {
    bool is_clear = true;
    for (Index other = 0; other < classes; ++other) {
        if (const auto [a, b] = std::minmax(winner, other); a != b) {
            const Index pair = a * (2 * classes - a - 1) / 2 + b - a - 1;
            is_clear &= (winner == b ? 1 : -1) * values[pair * stride] > errors[pair];
        }
    }
    return is_clear;
}

/// Decides on float tiles what they cannot get wrong, and returns the other samples.
Indices decide_clear_samples(const ModelData& model, const Samples& x, Indices& positions,
                             const Run& run) {
    if (!model.algorithm->is_one_against_one || x.size() < least_estimated) {
        return sequence(x.size());
    }
    // Margins are 1, so with larger errors too many would be left.
    const std::vector<double> errors = model.functions().float_errors(run);
    if (errors.empty() || !std::ranges::all_of(errors, [](double error) { return error < 0.7; })) {
        return sequence(x.size());
    }
    const std::vector<std::uint8_t> unbounded = model.functions().estimate(
        x, run, [&](Index first, Index count, const double* values, Index stride) {
            const std::span own = std::span(positions).subspan(first, count);
            model.algorithm->decide(model, values, stride, own);
            for (Index& winner : own) {
                winner =
                    is_clear_winner(winner, std::ssize(model.classes), values++, stride, errors)
                        ? winner
                        : -1;
            }
        });
    Indices left = sequence(x.size());
    std::erase_if(left, [&](Index i) { return positions[i] >= 0 && unbounded[i] == 0; });
    return left;
}

} // namespace

Indices predict_positions(const ModelData& model, const Samples& x, const Control& control) {
    if (model.algorithm->class_probabilities != nullptr && model.classes.size() > 2 &&
        x.size() > 0) {
        return arma::conv_to<Indices>::from(arma::uvec(
            arma::index_max(model.algorithm->class_probabilities(model, x, control), 1)));
    }
    const Run run(control);
    Indices positions(x.size());
    const Indices left = decide_clear_samples(model, x, positions, run);
    const auto decide = [&](Index first, Index count, const double* values, Index stride) {
        Indices own(count);
        model.algorithm->decide(model, values, stride, own);
        for (Index k = 0; k < count; ++k) {
            positions[left[first + k]] = own[k];
        }
    };
    if (std::ssize(left) == x.size()) {
        model.functions().evaluate(x, run, decide);
    } else if (!left.empty()) {
        model.functions().evaluate(x.subset(left), run, decide);
    }
    return positions;
}

} // namespace detail

std::vector<Label> Model::predict_labels(const Samples& x, const Control& control) const {
    return detail::gather(impl_->classes, predict_positions(*impl_, x, control));
}

bool Model::has_probabilities() const {
    const detail::Algorithm& own = *impl_->algorithm;
    return (own.probabilities != nullptr || own.class_probabilities != nullptr) &&
           (own.has_probabilities == nullptr || own.has_probabilities(*impl_));
}

arma::mat Model::probabilities(const Samples& x, const Control& control) const {
    if (!has_probabilities()) {
        detail::fail(
            "the model has no probabilities: use logistic, or fit a classifier with probability");
    }
    if (impl_->algorithm->class_probabilities != nullptr) {
        return impl_->algorithm->class_probabilities(*impl_, x, control);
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

std::string_view Model::algorithm() const {
    const auto found = impl_->notes.texts.find(detail::given_name_note);
    const bool is_named = found != impl_->notes.texts.end() && found->second.size() == 1;
    return is_named ? found->second[0] : impl_->algorithm->name;
}

const Summary& Model::summary() const { return impl_->summary; }

const Expansion& Model::expansion() const { return impl_->expansions.front(); }

const std::vector<Label>& Model::classes() const { return impl_->classes; }

const std::vector<std::string>& Model::label_names() const { return impl_->label_names; }

std::string Model::label_name(Label label) const {
    const auto& names = impl_->label_names;
    return label >= 0 && label < std::ssize(names) ? names[label] : std::to_string(label);
}

arma::mat Model::predict(const Samples& x, const Control& control) const {
    if (impl_->algorithm->means != nullptr) {
        return impl_->algorithm->means(*impl_, x, control);
    }
    if (impl_->classes.empty()) {
        arma::mat values = expansion()(x, control);
        if (impl_->algorithm->respond != nullptr) {
            impl_->algorithm->respond(*impl_, values);
        }
        return values;
    }
    return arma::conv_to<arma::vec>::from(predict_labels(x, control));
}

} // namespace mercer

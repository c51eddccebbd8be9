// LIBSVM's svm-predict, on Mercer's tiles.
#include "libsvm_common.hpp"

#include <mercer/detail/data_files.hpp>
#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/front_end.hpp>
#include <mercer/io/libsvm_model.hpp>

namespace mercer::cli::libsvm {
namespace {
using namespace detail;

/// Sets `predicted` to the most probable labels. Classes are in the model file's order.
std::string probability_lines(const SvmModel& model, const Samples& x, arma::vec& predicted) {
    const arma::uvec order = arma::sort_index(to_uvec(svm_state(model).class_ranks));
    const arma::mat chances = model.probabilities(x).cols(order);
    const arma::vec labels = arma::conv_to<arma::vec>::from(model.classes()).eval()(order);
    predicted = labels(arma::index_max(chances, 1));
    std::string text = fmt::format("labels {:.17g}\n", fmt::join(to_vector(labels), " "));
    for (arma::uword i = 0; i < chances.n_rows; ++i) {
        text +=
            fmt::format("{:.17g} {:g}\n", predicted[i], fmt::join(to_vector(chances.row(i)), " "));
    }
    return text;
}

std::string inlier_lines(const SvmModel& model, const Samples& x, arma::vec& predicted) {
    const arma::mat chances = model.probabilities(x);
    predicted = model.predict(x);
    std::string text = "label normal outlier\n";
    for (arma::uword i = 0; i < chances.n_rows; ++i) {
        text += fmt::format("{:g} {:g} {:g}\n", predicted[i], chances(i, 1), chances(i, 0));
    }
    return text;
}

int predict_main(Arguments in) {
    const bool wants_probabilities = in.take_whole("b", 0, 1) == 1;
    in.require_all_taken();
    if (in.operands.size() != 3) {
        std::fputs("Usage: mercer-svm-predict [-b 0|1] [-q] test_file model_file output_file\n",
                   stderr);
        return 1;
    }
    for (const std::string& input : std::span(in.operands).first(2)) {
        if (std::error_code unknown; std::filesystem::is_regular_file(input, unknown) &&
                                     std::filesystem::equivalent(input, in.operands[2], unknown)) {
            fail<OptionError>("the output '{}' is also an input, which would be lost", input);
        }
    }
    const SvmModel model = import_libsvm(in.operands[1]);
    const bool has_noise = svm_state(model).noise_scale.has_value();
    if (wants_probabilities && !model.has_probabilities() && !has_noise) {
        fail("-b 1 is given, but the model has no probabilities");
    }
    const Dataset data = read_libsvm(in.operands[0]);
    const Samples& basis = model.support_vectors();
    const Samples x = basis.kind() == Samples::Kind::precomputed
                          ? as_precomputed(data.samples, basis.features())
                          : data.samples;

    arma::vec predicted;
    std::string text;
    if (wants_probabilities && !has_noise) {
        text = (algorithm_of(model).output == Output::inliers ? inlier_lines : probability_lines)(
            model, x, predicted);
    } else {
        predicted = model.predict(x);
        text = fmt::format("{:.17g}\n", fmt::join(to_vector(predicted), "\n"));
    }
    write_atomically(in.operands[2], {text});

    const arma::vec truth(data.targets);
    if (in.is_quiet || truth.is_empty()) {
        return 0;
    }
    if (!model.classes().empty()) {
        const auto is_unseen = [&](double label) {
            return std::ranges::count(model.classes(), label) == 0;
        };
        if (const auto count = std::ranges::count_if(truth, is_unseen); count > 0) {
            fmt::print(stderr, "WARNING: {} rows have a label that the model never saw\n", count);
        }
        const arma::uword right = arma::accu(predicted == truth);
        fmt::print("Accuracy = {:g}% ({}/{}) (classification)\n",
                   100.0 * static_cast<double>(right) / static_cast<double>(truth.n_elem), right,
                   truth.n_elem);
        return 0;
    }
    if (wants_probabilities) {
        fmt::print("The errors follow a Laplace law, with sigma={:g}\n",
                   *svm_state(model).noise_scale);
    }
    fmt::print("Mean squared error = {:g} (regression)\nSquared correlation coefficient = {:g} "
               "(regression)\n",
               arma::mean(arma::square(predicted - truth)), squared_correlation(predicted, truth));
    return 0;
}

} // namespace
} // namespace mercer::cli::libsvm

int main(int count, char** words) {
    using namespace mercer::cli::libsvm;
    return run([&] { return predict_main({count, words}); });
}

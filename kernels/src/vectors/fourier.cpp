// Bochner's theorem: a shift-invariant kernel is k(x, x)·E[cos ω·(x − z)] for a law of frequencies.
// With cas t = cos t + sin t, the features cas(ω·x) and cas(−ω·x) give 2·cos ω·(x − z) exactly. So
// a model on them is an ordinary Expansion, whose basis is the frequencies.
#include "types.hpp"

#include <mercer/detail/low_rank/features.hpp>
#include <mercer/detail/low_rank/nystroem.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/vectors.hpp>
#include <mercer/kernels/fourier.hpp>

#include <numbers>

namespace mercer {
namespace detail {
namespace {

Samples draw_frequencies(const Kernel& kernel, const Samples& like, Index count, const Run& run) {
    const Index width = Vectors(like).width();
    const Reservation room =
        run.reserve(20 * static_cast<double>(count) * static_cast<double>(width),
                    fmt::format("drawing {} frequencies of {} features", count, width));
    Generator random(run.seed());
    arma::mat omega(width, count, arma::fill::zeros);
    for (Index j = 0; j < count; ++j) {
        run.report("drawing frequencies", static_cast<double>(j) / static_cast<double>(count));
        if (j % 2 == 0) {
            add_frequency(kernel, {omega.colptr(j), omega.n_rows}, random, run);
        } else {
            omega.col(j) = -omega.col(j - 1);
        }
    }
    return stored_like(like, std::move(omega));
}

/// ‖K − ΦΦᵀ‖/‖K‖, on as many samples as take little memory and time.
double fourier_error(const Gram& gram, const Features& features, const Run& run) {
    const auto rank = static_cast<double>(features.rank());
    const double numbers = std::min(static_cast<double>(run.memory()) / 32, 2e7);
    const auto count = std::clamp<Index>(
        static_cast<Index>(std::min(numbers / rank, std::sqrt(numbers / 2))), 16, error_sample);
    const Reservation room =
        run.reserve(16 * rank * static_cast<double>(count), "measuring Fourier features");
    const Indices rows = Generator(run.seed() + 1).choose(gram.size(), count);
    arma::mat columns(features.rank(), rows.size(), arma::fill::none);
    constexpr Index step = 16;
    run.parallel(divide_up(std::ssize(rows), step), step * features.cycles(), [&](Index piece) {
        run.check();
        const IndexSpan some =
            IndexSpan(rows).subspan(piece * step, std::min(step, std::ssize(rows) - piece * step));
        columns.cols(piece * step, piece * step + some.size() - 1) = features.columns(some);
    });
    const arma::mat exact = block(impl(gram), rows, rows, run);
    return arma::norm(exact - cross_product(columns, run), "fro") / arma::norm(exact, "fro");
}

} // namespace

const KernelType& types::fourier() {
    static const KernelType type{
        .name = "fourier",
        .formula =
            "cos(x.z) + sin(x.z), for frequencies z of k: what a model on Fourier features holds",
        .operands = 1,
        .form = Form::frequencies,
        .build = [](KernelNode&, const Builder& x) { return math::cas(x.dot()); },
        .is_valid = [](const KernelNode&) { return false; },
    };
    return type;
}

} // namespace detail

Gram random_fourier(const Gram& gram, const FourierOptions& options, const Control& control) {
    using namespace detail;
    require_positive("rank", options.rank);
    const Run run = start_run(control, impl(gram), "drawing Fourier features");
    const Samples samples = plain_samples("random_fourier", gram);
    const double mass = mass_of(gram.kernel());
    const Features features(make_kernel(types::fourier(), {}, {gram.kernel()}),
                            draw_frequencies(gram.kernel(), samples, options.rank, run),
                            arma::vec{std::sqrt(static_cast<double>(options.rank) / mass)}, samples,
                            Peers::alone(), run);

    return make_feature_gram(features, {fmt::format("{} Fourier features", options.rank),
                                        fourier_error(gram, features, run)});
}

} // namespace mercer

// Bochner's theorem: a shift-invariant kernel is k(x, x)·E[cos ω·(x − z)] for a law of frequencies.
// With cas t = cos t + sin t, the features cas(ω·x) and cas(−ω·x) give 2·cos ω·(x − z) exactly. So
// a model on them is an ordinary Expansion, whose basis is the frequencies.
#include "types.hpp"

#include <mercer/detail/features.hpp>
#include <mercer/detail/low_rank.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/vectors.hpp>
#include <mercer/kernels/fourier.hpp>

#include <numbers>

namespace mercer {
namespace detail {
namespace {

/// k(x, x)
double mass_of(const Kernel& kernel) {
    const KernelNode& k = impl(kernel);
    const std::string_view name = k.type->name;
    if (name == "sum" || name == "product") {
        double mass = name == "sum" ? 0 : 1;
        for (const Kernel& operand : k.operands) {
            mass = name == "sum" ? mass + mass_of(operand) : mass * mass_of(operand);
        }
        return mass;
    }
    if (name == "scale" || name == "constant") {
        return std::get<double>(k.arguments[0]) * (name == "scale" ? mass_of(k.operands[0]) : 1);
    }
    if (name == "power") {
        return std::pow(mass_of(k.operands[0]), k.number("exponent"));
    }
    if (name == "on" || name == "length_scales" || k.type->is_scaling) {
        return mass_of(k.operands[0]);
    }
    if (name != "rbf" && name != "laplacian" && name != "matern" && name != "periodic" &&
        name != "rational_quadratic") {
        fail<OptionError>("Fourier features need a shift-invariant kernel, but {} is not known to "
                          "be one: use Nystroem landmarks",
                          name);
    }
    return 1;
}

arma::vec draw_basic(const KernelNode& k, Index width, Generator& random) {
    const std::string_view name = k.type->name;
    arma::vec omega(width, arma::fill::zeros);
    if (name == "laplacian") {
        return omega.imbue([&] {
            return k.number("gamma") * std::tan(std::numbers::pi * (random.uniform() - 0.5));
        });
    }
    if (name == "periodic") { // exp((cos θ − 1)/ℓ²) is the transform of a difference of Poissons
        const double mean = 0.5 / std::pow(k.number("length_scale"), 2);
        return omega.imbue([&] {
            const Index up = random.poisson(mean);
            return 2 * std::numbers::pi / k.number("period") *
                   static_cast<double>(up - random.poisson(mean));
        });
    }
    double variance = 0; // the rest are mixtures of Gaussians
    if (name == "rbf") {
        variance = 2 * k.number("gamma");
    } else if (name == "matern") {
        variance =
            k.number("nu") / random.gamma(k.number("nu")) / std::pow(k.number("length_scale"), 2);
    } else if (name == "rational_quadratic") {
        variance = random.gamma(k.number("alpha")) / k.number("alpha") /
                   std::pow(k.number("length_scale"), 2);
    }
    return omega.imbue([&] { return std::sqrt(variance) * random.normal(); });
}

arma::vec draw_frequency(const Kernel& kernel, Index width, Generator& random, const Run& run) {
    run.check();
    const KernelNode& k = impl(kernel);
    const std::string_view name = k.type->name;
    if (k.operands.empty()) {
        return draw_basic(k, width, random);
    }
    if (name == "sum") {
        arma::vec masses(k.operands.size());
        std::ranges::transform(k.operands, masses.begin(), mass_of);
        return draw_frequency(k.operands[random.pick(arma::cumsum(masses))], width, random, run);
    }
    if (name == "length_scales" || k.type->is_scaling) {
        return draw_frequency(k.operands[0], width, random, run) /
               arma::vec(k.get<Numbers>("scales")).head(width);
    }
    arma::vec omega(width, arma::fill::zeros);
    if (name == "on") {
        const auto& columns = k.get<Numbers>("columns");
        const arma::vec part = draw_frequency(k.operands[0], std::ssize(columns), random, run);
        for (std::size_t j = 0; j < columns.size(); ++j) {
            omega[static_cast<Index>(columns[j])] += part[j];
        }
        return omega;
    }
    for (Index times = name == "power" ? k.whole("exponent") : 1; times > 0; --times) {
        for (const Kernel& factor : k.operands) {
            omega += draw_frequency(factor, width, random, run);
        }
    }
    return omega;
}

Samples draw_frequencies(const Kernel& kernel, const Samples& like, Index count, const Run& run) {
    const Index width = Vectors(like).width();
    const Reservation room =
        run.reserve(20 * static_cast<double>(count) * static_cast<double>(width),
                    fmt::format("drawing {} frequencies of {} features", count, width));
    Generator random(run.seed());
    arma::mat omega(width, count);
    for (Index j = 0; j < count; ++j) {
        run.report("drawing frequencies", static_cast<double>(j) / static_cast<double>(count));
        omega.col(j) =
            j % 2 == 0 ? draw_frequency(kernel, width, random, run) : arma::vec(-omega.col(j - 1));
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
        .build = [](KernelNode&, const Builder& x) { return x.dot().then(simd::cas); },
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
                            Peers::alone());

    return make_feature_gram(features, {fmt::format("{} Fourier features", options.rank),
                                        fourier_error(gram, features, run)});
}

} // namespace mercer

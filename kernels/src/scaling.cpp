// Rules that put the features on one scale. Like a default gamma, their numbers come from the
// Gram's samples and are then part of the kernel, so a model scales new samples by itself.
#include "types.hpp"
#include "vector_maps.hpp"

#include <mercer/detail/kernel_table.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/kernels/rules.hpp>

#include <armadillo>

namespace mercer {
namespace detail {
namespace {

/// Measuring takes a few numbers for each feature, and a model's text holds them all.
constexpr Index most_features = 1 << 24;

/// Calls `use(part, column, value, count)` for the stored entries, and then for each column's
/// zeros.
template <typename Use> void for_each_entry(const Vectors& x, const Run& run, const Use& use) {
    arma::Mat<Index> stored(x.width() + 8, x.parts(), arma::fill::zeros);
    x.for_each_row(run, [&](Index part, const Row& row) {
        row.for_each([&](Index j, double value) {
            ++stored.at(j, part);
            use(part, j, value, 1.0);
        });
    });
    for (Index j = 0; j < x.width(); ++j) {
        if (const Index missing = x.size() - arma::accu(stored.row(j)); missing > 0) {
            use(0, j, 0.0, static_cast<double>(missing));
        }
    }
}

void measure(KernelNode& k, const Vectors& x, const Peers& peers, const Run& run) {
    const auto width = static_cast<arma::uword>(x.width());
    const auto by_part = [&](double start) {
        return arma::mat(width + 8, x.parts(), arma::fill::value(start));
    }; // padded to a cache line
    arma::mat lows = by_part(arma::datum::inf);
    arma::mat highs = -lows;
    for_each_entry(x, run, [&](Index part, Index j, double value, double) {
        lows.at(j, part) = std::min(lows.at(j, part), value);
        highs.at(j, part) = std::max(highs.at(j, part), value);
    });
    arma::vec least = arma::min(lows.head_rows(width), 1);
    arma::vec most = arma::max(highs.head_rows(width), 1);
    const auto everyone = [&](const arma::vec& own) -> arma::mat {
        return arma::reshape(arma::vec(peers.gather({own.memptr(), width})), width, peers.count());
    };
    least = arma::min(everyone(least), 1);
    most = arma::max(everyone(most), 1);
    arma::vec centres = least / 2 + most / 2;
    arma::vec scales = most / 2 - least / 2;
    for (arma::uword j = 0; j < width; ++j) {
        scales[j] = is_rounding_noise(2 * scales[j], std::abs(centres[j])) ? 0 : scales[j];
    }
    const arma::uvec constant = arma::find(scales == 0);
    scales(constant).ones();

    if (k.type == &types::standardize()) { // in units of the range, where nothing can overflow
        const double count = peers.sum(static_cast<double>(x.size()));
        const auto moment = [&](int power) -> arma::vec {
            arma::mat sums = by_part(0);
            for_each_entry(x, run, [&](Index part, Index j, double value, double times) {
                const double unit = (value - centres[j]) / scales[j];
                sums.at(j, part) += times * (power == 1 ? unit : unit * unit);
            });
            return peers.sum(arma::mat(arma::sum(sums.head_rows(width), 1))) / count;
        };
        centres += scales % moment(1);
        scales %= arma::sqrt(moment(2));
        scales(constant).ones();
    }
    if (const auto* kept = std::get_if<Numbers>(&k.arguments[0])) {
        for (const double column : *kept) {
            if (column < 0 || column >= static_cast<double>(width)) {
                fail("{} leaves out column {}, but the samples have {} columns, numbered from 0",
                     k.type->name, column, width);
            }
            centres[static_cast<Index>(column)] = 0;
            scales[static_cast<Index>(column)] = 1;
        }
    }
    k.arguments = {
        {}, Numbers(centres.begin(), centres.end()), Numbers(scales.begin(), scales.end())};
}

Term build_scaling(KernelNode& k, const Builder& x) {
    const Vectors vectors(x.samples());
    if (vectors.width() == 0) {
        return x.compile(k.operands[0]);
    }
    if (k.arguments[1].index() == 0) {
        if (vectors.width() > most_features) {
            fail("scaling would make {} features dense, but the limit is {}", vectors.width(),
                 most_features);
        }
        measure(k, vectors, x.peers(), x.run());
    }
    const auto& centres = k.get<Numbers>("centres");
    const auto& scales = k.get<Numbers>("scales");
    require_per_feature("scales", std::ssize(scales), x.samples());
    // A feature that training never saw was constant there: it is left out, as by svm-scale.
    return x.viewed({sequence(std::ssize(scales)), centres, scales}).compile(k.operands[0]);
}

void check_scaling(const KernelNode& k) {
    const auto* centres = std::get_if<Numbers>(&k.arguments[1]);
    const auto* scales = std::get_if<Numbers>(&k.arguments[2]);
    if ((centres != nullptr || scales != nullptr) &&
        (centres == nullptr || scales == nullptr || centres->size() != scales->size() ||
         std::ranges::min(*scales) <= 0)) {
        fail<OptionError>("{}: centres and scales go together, one of each a feature, and scales "
                          "must be above 0",
                          k.type->name);
    }
}

KernelType scaling_type(std::string_view name, std::string_view formula) {
    return {.name = name,
            .formula = formula,
            .parameters = {{"except", Rule::list}, {"centres", Rule::list}, {"scales", Rule::list}},
            .operands = 1,
            .form = Form::rescaling,
            .is_scaling = true,
            .keeps_units = true,
            .build = build_scaling,
            .spectral_law = {add_scaled_frequency},
            .check = check_scaling};
}

Kernel make_scaling(const KernelType& type, const Kernel& kernel, const Indices& except) {
    return make_kernel(type, {except.empty() ? Argument() : Numbers(except.begin(), except.end())},
                       {kernel});
}

} // namespace

const KernelType& types::standardize() {
    static const KernelType type =
        scaling_type("standardize", "k on features with mean 0 and variance 1 in training");
    return type;
}

const KernelType& types::minmax() {
    static const KernelType type =
        scaling_type("minmax", "k on features that run from -1 to 1 in training");
    return type;
}

} // namespace detail

Kernel standardize(const Kernel& kernel, const std::vector<Index>& except) {
    return detail::make_scaling(detail::types::standardize(), kernel, except);
}

Kernel minmax(const Kernel& kernel, const std::vector<Index>& except) {
    return detail::make_scaling(detail::types::minmax(), kernel, except);
}

} // namespace mercer

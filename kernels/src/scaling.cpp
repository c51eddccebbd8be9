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

/// Shifted features are dense, so this many entries is the most that sparse ones may come to.
constexpr double most_entries = 0x1p32;

/// Calls `use(column, value, count)` for the stored entries and then for each column's zeros.
template <typename Use> void for_each_entry(const Vectors& x, const Use& use) {
    Indices missing(x.width(), x.size());
    for (Index i = 0; i < x.size(); ++i) {
        x[i].for_each([&](Index j, double value) {
            --missing[j];
            use(j, value, 1.0);
        });
    }
    for (Index j = 0; j < x.width(); ++j) {
        if (missing[j] > 0) {
            use(j, 0.0, static_cast<double>(missing[j]));
        }
    }
}

void measure(KernelNode& k, const Vectors& x, const Peers& peers) {
    const auto width = static_cast<arma::uword>(x.width());
    arma::vec least(width, arma::fill::value(arma::datum::inf));
    arma::vec most = -least;
    for_each_entry(x, [&](Index j, double value, double) {
        least[j] = std::min(least[j], value);
        most[j] = std::max(most[j], value);
    });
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
            arma::vec sums(width, arma::fill::zeros);
            for_each_entry(x, [&](Index j, double value, double times) {
                const double unit = (value - centres[j]) / scales[j];
                sums[j] += times * (power == 1 ? unit : unit * unit);
            });
            return peers.sum(sums) / count;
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

/// Sparse samples of which only the `shifted` columns, which rise, lose their zeros.
Samples rescale_sparse(const Samples& samples, const Numbers& centres, const Numbers& scales,
                       const Indices& shifted) {
    const Vectors rows(samples);
    const Index width = std::ssize(scales);
    SparseBuilder result(width);
    for (Index i = 0; i < rows.size(); ++i, result.end_row()) {
        auto next = shifted.begin();
        const auto add = [&](Index j, double value) {
            const double scaled = (value - centres[j]) / scales[j];
            if (!std::isfinite(scaled)) {
                fail("row {}, column {} (numbered from 0) is {}, which overflows when it is scaled",
                     i, j, value);
            }
            result.add(j, scaled);
        };
        const auto add_zeros_before = [&](Index end) {
            for (; next != shifted.end() && *next <= end; ++next) {
                if (*next < end) {
                    add(*next, 0);
                }
            }
        };
        rows[i].for_each([&](Index j, double value) {
            if (j < width) {
                add_zeros_before(j);
                add(j, value);
            }
        });
        add_zeros_before(width);
    }
    return result.finish();
}

Term build_scaling(KernelNode& k, const Builder& x) {
    const Vectors vectors(x.samples());
    if (vectors.width() == 0) {
        return x.compile(k.operands[0]);
    }
    const auto* const except = std::get_if<Numbers>(&k.arguments[0]);
    const auto* const known = std::get_if<Numbers>(&k.arguments[1]);
    const Index unshifted = known != nullptr    ? std::ranges::count(*known, 0.0)
                            : except != nullptr ? std::ssize(*except)
                                                : 0;
    if (x.samples().kind() == Samples::Kind::sparse &&
        static_cast<double>(vectors.width() - unshifted) *
                static_cast<double>(vectors.size() + 64) >
            most_entries) {
        fail("scaling would make {} sparse features dense, which is past the limit of 2^32 entries",
             vectors.width());
    }
    if (k.arguments[1].index() == 0) {
        measure(k, vectors, x.peers());
    }
    const auto& centres = k.get<Numbers>("centres");
    const auto& scales = k.get<Numbers>("scales");
    require_per_feature("scales", std::ssize(scales), x.samples());
    Indices shifted = sequence(std::ssize(centres));
    std::erase_if(shifted, [&](Index j) { return centres[j] == 0; });
    // A feature that training never saw was constant there: it is left out, as by svm-scale.
    const auto rescale = [centres, scales, shifted](const Samples& samples) {
        if (samples.kind() == Samples::Kind::sparse && 4 * shifted.size() < centres.size()) {
            return rescale_sparse(samples, centres, scales, shifted);
        }
        const Vectors rows(samples);
        const Index width = std::ssize(scales);
        const auto fill = [&](double* out) {
            for (Index i = 0; i < rows.size(); ++i, out += width) {
                rows[i].for_each([&](Index j, double value) {
                    if (j < width) {
                        out[j] = value;
                    }
                });
                for (Index j = 0; j < width; ++j) {
                    out[j] = (out[j] - centres[j]) / scales[j];
                }
            }
        };
        return checked_samples(filled_rows(rows.size(), width, fill), rows.size());
    };
    return x
        .mapped(fmt::format("scaling {} {}", format_argument(centres), format_argument(scales)),
                rescale)
        .compile(k.operands[0]);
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
            .is_scaling = true,
            .keeps_units = true,
            .build = build_scaling,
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

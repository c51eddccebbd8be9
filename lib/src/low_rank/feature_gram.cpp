#include <mercer/detail/low_rank/features.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/low_rank.hpp>

namespace mercer {
namespace detail {
namespace {

/// K = ΦΦᵀ. Solvers that know of features use them; the others see an ordinary Gram.
class FeatureGram final : public GramNode {
public:
    FeatureGram(Features features, Approximation approximation)
        : features_(std::move(features)), approximation_(std::move(approximation)) {}

    Index size() const override { return features_.size(); }
    const Kernel& kernel() const override { return features_.kernel(); }
    bool is_valid() const override { return true; }
    bool is_precomputed() const override { return false; }
    const Features* features() const override { return &features_; }
    const Approximation* approximation() const override { return &approximation_; }
    const Peers& peers() const override { return features_.peers(); }

    std::vector<double> diagonal(IndexSpan which) const override {
        const auto step = static_cast<std::size_t>(traits().columns);
        std::vector<double> result;
        for (std::size_t first = 0; first < which.size(); first += step) {
            const arma::rowvec squares = arma::sum(arma::square(
                features_.columns(which.subspan(first, std::min(step, which.size() - first)))));
            result.insert(result.end(), squares.begin(), squares.end());
        }
        return result;
    }

    arma::mat multiply(const arma::mat& v, Precision /*precision*/, const Run& run) const override {
        if (v.n_cols == 0) {
            return v;
        }
        const auto give = [&](Index i, const double*, double* amounts, double*) {
            std::copy(v.begin_row(i), v.end_row(i), amounts);
        };
        arma::mat functions = features_.sweep({}, columns_of(v), 0, give, run).sums;
        functions.tail_rows(1).zeros();
        return features_.values(functions, run);
    }

    Expansion expand(Combination c) const override {
        arma::mat functions(features_.rank() + 1, 0);
        if (!c.offsets.empty()) {
            functions = features_.combine(c.basis, c.coefficients, Run::serial());
            functions.tail_rows(1) = arma::rowvec(c.offsets);
        }
        return features_.expand(functions);
    }

    TileTraits traits() const override {
        const Index rank = features_.rank();
        TileTraits traits = dense_traits(4 * rank, 1 + static_cast<double>(rank) /
                                                           8); // a pack is copied as it is made
        traits.pack_size = rank;
        traits.workspace = features_.sweep_bytes() + 8 * traits.columns * rank;
        return traits;
    }

    std::unique_ptr<Pack> pack(IndexSpan which, Side side, Precision /*precision*/) const override {
        auto result = std::make_unique<Packed>();
        result->features = features_.columns(which);
        if (side == Side::columns) {
            result->features = arma::resize(result->features.t(), tile_stride(std::ssize(which)),
                                            features_.rank());
        }
        return result;
    }

    void fill(const Pack& rows, const Pack& columns, Values out) const override {
        const arma::mat& left = static_cast<const Packed&>(rows).features;
        const arma::mat& right = static_cast<const Packed&>(columns).features;
        out.zero();
        simd::multiply_add({columns_of(left), rows_of(left), rows_of(right), left.memptr(),
                            rows_of(left), right.memptr(), rows_of(right), out.as<double>(),
                            rows_of(right)});
    }

private:
    struct Packed : Pack {
        arma::mat features;
    };

    Features features_;
    Approximation approximation_;
};

class HiddenFeaturesGram final : public GramWrapper {
public:
    using GramWrapper::GramWrapper;

    arma::mat multiply(const arma::mat& v, Precision precision, const Run& run) const override {
        return inner().multiply(v, precision, run);
    }
};

const GramNode& low_rank_node(const Gram& gram) {
    if (impl(gram).features() == nullptr) {
        fail("the Gram is not of low rank: make one with nystroem or random_fourier");
    }
    return impl(gram);
}

} // namespace

Gram make_feature_gram(Features features, Approximation approximation) {
    return make_gram<FeatureGram>(std::move(features), std::move(approximation));
}

std::optional<Gram> with_kernel(const Gram& gram, const Kernel& kernel, const Control& control) {
    const GramNode& node = impl(gram);
    if (const std::optional<Samples> samples = node.samples()) {
        return Gram(kernel, *samples, control);
    }
    const Features* const features = node.features();
    if (features == nullptr || !node.approximation()->request || node.peers().count() > 1) {
        return {};
    }
    return nystroem(Gram(kernel, features->all_samples(), control), *node.approximation()->request,
                    control)
        .subset(features->places());
}

std::optional<Samples> samples_behind(const GramNode& gram) {
    const Features* const features = gram.features();
    if (features == nullptr) {
        return gram.samples();
    }
    const Indices places = features->places();
    const bool is_all = std::ssize(places) == features->all_samples().size() &&
                        std::ranges::adjacent_find(places, std::greater_equal()) == places.end();
    return is_all ? features->all_samples() : features->all_samples().subset(places);
}

double feature_solver_bytes(const Features& features, double squares) {
    const auto rank = static_cast<double>(features.rank() + 1);
    return static_cast<double>(features.factor_bytes()) + 8 * rank * (squares * rank + 64);
}

Gram primal_if_it_fits(const Gram& gram, double squares, const Control& control) {
    const Features* const features = impl(gram).features();
    if (features == nullptr || features->peers().count() > 1 ||
        gram.size() > 4 * features->rank()) {
        return gram;
    }
    const Index memory = std::max(Run(control).memory(), Budget::least_enforced);
    const double bytes =
        feature_solver_bytes(*features, squares) + impl(gram).traits().thread_bytes();
    const bool is_wasteful = features->rank() > 2000 && 2 * gram.size() < features->rank();
    return is_wasteful || bytes > 0.9 * static_cast<double>(memory)
               ? make_gram<HiddenFeaturesGram>(gram)
               : gram;
}

} // namespace detail

Expansion feature_map(const Gram& gram) {
    const detail::Features& features = *detail::low_rank_node(gram).features();
    const detail::SerialBlas serial;
    return features.expand(arma::eye(features.rank() + 1, features.rank()));
}

double approximation_error(const Gram& gram) {
    return detail::low_rank_node(gram).approximation()->error;
}

} // namespace mercer

#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/gradient/pair_weights.hpp>
#include <mercer/detail/gram/gram_node.hpp>

namespace mercer {

namespace detail {

namespace {

/// Kᵢⱼ − mᵢ − mⱼ + M, where m holds the rows' means and M is theirs.
class CentredGram final : public GramWrapper {
public:
    CentredGram(const Gram& inner, const Run& run)
        : GramWrapper(inner),
          means_(impl(inner).multiply(arma::ones(inner.size()), Precision::f64, run) /
                 static_cast<double>(inner.size())),
          mean_(arma::mean(means_)) {}

    std::optional<Samples> samples() const override { return {}; }
    const GramNode& uncentred() const override { return inner().uncentred(); }

    std::vector<double> diagonal(IndexSpan which) const override {
        std::vector<double> result = inner().diagonal(which);
        for (std::size_t k = 0; k < which.size(); ++k) {
            result[k] -= 2 * shift(which[k]);
        }
        return result;
    }

    /// Σ aᵢ·(φ(xᵢ) − μ)·(φ(x) − μ) = Σ (aᵢ − ā)·k(xᵢ, x) − Σ aᵢ·(mᵢ − M)
    Expansion expand(Combination combination) const override {
        arma::mat a = to_dense(combination, size());
        const arma::rowvec offsets =
            arma::rowvec(combination.offsets) - arma::sum(a.each_col() % (means_ - mean_));
        a.each_row() -= arma::mean(a);
        return inner().expand({sequence(size()), to_coefficients(a), to_vector(offsets)});
    }

    std::unique_ptr<Pack> pack(IndexSpan which, Side side, Precision precision) const override {
        auto result = std::make_unique<Shifted>();
        result->inner = inner().pack(which, side, precision);
        for (const Index i : which) {
            result->shifts.push_back(shift(i));
        }
        return result;
    }

    void fill(const Pack& rows, const Pack& columns, Values out) const override {
        const auto& left = static_cast<const Shifted&>(rows);
        const auto& right = static_cast<const Shifted&>(columns);
        inner().fill(*left.inner, *right.inner, out);
        auto* line = out.as<double>();
        for (const double own : left.shifts) {
            for (std::size_t c = 0; c < right.shifts.size(); ++c) {
                line[c] -= own + right.shifts[c];
            }
            line += tile_stride(std::ssize(right.shifts));
        }
    }

    std::optional<Selection> select(IndexSpan which) const override {
        std::optional<Selection> result = inner().select(which);
        if (result) {
            result->shifts.resize(which.size());
            for (std::size_t k = 0; k < which.size(); ++k) {
                result->shifts[k] += shift(which[k]);
            }
        }
        return result;
    }

    arma::mat multiply(const arma::mat& v, Precision precision, const Run& run) const override {
        arma::mat result = inner().multiply(v.each_row() - arma::mean(v), precision, run);
        result.each_row() -= arma::mean(result);
        return result;
    }

    /// The means move too, which adds weights of rank 2 on all the samples.
    arma::vec gradient(IndexSpan which, const PairWeights& twice, const Run& run) const override {
        const auto n = static_cast<double>(size());
        const arma::vec sums = weighted_row_sums(twice, std::ssize(which), {}, run);
        arma::vec share(size(), arma::fill::value(arma::accu(sums) / (2 * n * n)));
        for (std::size_t k = 0; k < which.size(); ++k) {
            share[which[k]] -= sums[k] / n;
        }
        const Indices all = sequence(size());
        const PairWeights of_means{.left = arma::join_rows(share, arma::ones(size())),
                                   .right = arma::join_rows(arma::ones(size()), share)};
        if (!std::ranges::equal(which, all)) {
            return inner().gradient(which, twice, run) + inner().gradient(all, of_means, run);
        }
        return inner().gradient(all,
                                {twice.given, arma::join_rows(twice.left, of_means.left),
                                 arma::join_rows(twice.right, of_means.right)},
                                run);
    }

private:
    struct Shifted : Pack {
        std::unique_ptr<Pack> inner;
        std::vector<double> shifts;
    };

    double shift(Index i) const { return means_[i] - mean_ / 2; }

    arma::vec means_;
    double mean_;
};

} // namespace

Gram centred(const Gram& gram, const Run& run) { return make_gram<CentredGram>(gram, run); }

} // namespace detail

Gram Gram::centred(const Control& control) const {
    return detail::centred(*this, start_run(control, *impl_, "centring",
                                            {.held = 40.0 * static_cast<double>(size())}));
}

} // namespace mercer

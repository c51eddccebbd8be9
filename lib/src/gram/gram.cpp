#include <mercer/detail/gradient/gradient.hpp>
#include <mercer/detail/low_rank/features.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/storage.hpp>

#include <armadillo>

namespace mercer {

namespace detail {

namespace {

class KernelGram final : public GramNode {
public:
    explicit KernelGram(BoundKernel bound) : bound_(std::move(bound)) {}

    Index size() const override { return bound_.samples().size(); }
    const Kernel& kernel() const override { return bound_.kernel(); }
    bool is_valid() const override { return kernel().is_valid_by_construction(); }
    std::optional<Samples> samples() const override { return bound_.samples(); }
    bool is_precomputed() const override {
        return std::ranges::any_of(parts_of(bound_.samples()), [](const Samples& part) {
            return part.kind() == Samples::Kind::precomputed;
        });
    }
    std::vector<double> diagonal(IndexSpan which) const override { return bound_.diagonal(which); }
    Expansion expand(Combination c) const override {
        if (c.basis.empty()) { // a kernel is compiled against at least one sample
            c.basis = {0};
        }
        return make_expansion(kernel(), compact(bound_.samples().subset(c.basis)),
                              std::move(c.coefficients), std::move(c.offsets));
    }

    std::optional<std::pair<Gram, Index>> staged(const Run& run) const override {
        const Index bytes = size() * traits().pack_size * bytes_of(Precision::f32);
        if (bytes > run.memory() || is_offloaded(*this, run)) {
            return {};
        }
        BoundKernel copy = bound_;
        copy.stage(run);
        return std::pair(make_gram<KernelGram>(std::move(copy)), bytes);
    }

    TileTraits traits() const override { return bound_.traits(); }
    Bound bound() const override { return bound_.bound(); }
    std::unique_ptr<Pack> pack(IndexSpan which, Side side, Precision precision) const override {
        return bound_.pack(which, side, precision);
    }
    void fill(const Pack& rows, const Pack& columns, Values out) const override {
        bound_.fill(rows, columns, out);
    }
    std::optional<Selection> select(IndexSpan which) const override { return bound_.select(which); }

private:
    BoundKernel bound_;
};

class SubsetGram final : public GramWrapper {
public:
    SubsetGram(const Gram& inner, IndexSpan positions)
        : GramWrapper(inner), positions_(positions.begin(), positions.end()) {}

    Index size() const override { return std::ssize(positions_); }

    std::optional<Samples> samples() const override {
        const auto all = inner().samples();
        return all ? std::optional(all->subset(positions_)) : std::nullopt;
    }
    std::vector<double> diagonal(IndexSpan which) const override {
        return inner().diagonal(gather(positions_, which));
    }
    Expansion expand(Combination combination) const override {
        combination.basis = gather(positions_, combination.basis);
        return inner().expand(std::move(combination));
    }
    arma::vec gradient(IndexSpan which, const PairWeights& twice, const Run& run) const override {
        return samples() ? GramNode::gradient(which, twice, run)
                         : inner().gradient(gather(positions_, which), twice, run);
    }
    std::optional<std::pair<Gram, Index>> staged(const Run& run) const override {
        // Staging copies all the samples, which a small subset would not repay.
        auto result = 8 * size() >= inner().size() ? inner().staged(run) : std::nullopt;
        if (result) {
            result->first = result->first.subset(positions_);
        }
        return result;
    }
    Bound bound() const override { return inner().bound(); }
    std::unique_ptr<Pack> pack(IndexSpan which, Side side, Precision precision) const override {
        return inner().pack(gather(positions_, which), side, precision);
    }
    std::optional<Selection> select(IndexSpan which) const override {
        return inner().select(gather(positions_, which));
    }

private:
    Indices positions_;
};

void require_samples(Index size) {
    if (size == 0) {
        fail("there are no samples, but a Gram matrix needs at least one");
    }
}

} // namespace

void require_operand(std::string_view what, const arma::mat& operand, Index size) {
    require_one_per_sample(what, static_cast<Index>(operand.n_rows), size);
    if (!operand.is_finite()) {
        fail("the {} hold NaN or infinity, but must be finite", what);
    }
}

void require_undivided(std::string_view purpose, const GramNode& gram) {
    if (gram.peers().count() > 1) {
        fail("the samples are divided among processes, but {} needs them all in one", purpose);
    }
}

void name_approximation(Summary& summary, const GramNode& gram) {
    if (const Approximation* approximation = gram.approximation()) {
        summary.method += "; " + approximation->description;
        summary.approximation_error = approximation->error;
    }
}

arma::vec GramNode::gradient(IndexSpan which, const PairWeights& twice, const Run& run) const {
    const std::optional<Samples> own = samples();
    if (!own) {
        fail("the Gram is repaired or of low rank, but a gradient needs the kernel's own values");
    }
    KernelGradient sums(kernel(), *own, {}, run);
    sums.add_square(which, twice);
    return sums.total();
}

arma::vec GramWrapper::gradient(IndexSpan which, const PairWeights& twice, const Run& run) const {
    return inner().gradient(which, twice, run);
}

Gram make_kernel_gram(BoundKernel bound) { return make_gram<KernelGram>(std::move(bound)); }

} // namespace detail

Gram::Gram(const Kernel& kernel, const Samples& samples) {
    detail::require_samples(samples.size());
    impl_ = std::make_shared<const detail::KernelGram>(detail::BoundKernel(kernel, samples));
}

Gram::Gram(const Kernel& kernel, const Samples& samples, const Control& control) {
    detail::require_samples(samples.size());
    impl_ = std::make_shared<const detail::KernelGram>(
        detail::BoundKernel(kernel, samples, detail::Run(control)));
}

Index Gram::size() const { return impl_->size(); }

const Kernel& Gram::kernel() const { return impl_->kernel(); }

arma::vec Gram::diagonal(const Control& control) const {
    return {detail::diagonal(*impl_, start_run(control, *impl_, "a diagonal"))};
}

arma::mat Gram::block(const Positions& rows, const Positions& columns,
                      const Control& control) const {
    detail::require_positions(detail::span_of(rows), size());
    detail::require_positions(detail::span_of(columns), size());
    return detail::block(*impl_, detail::span_of(rows), detail::span_of(columns),
                         start_run(control, *impl_, "a block"));
}

double Gram::operator()(Index row, Index column) const {
    const std::array pair = {row, column};
    detail::require_positions(pair, size());
    const detail::SerialBlas serial;
    return detail::block(*impl_, std::span(pair).first(1), std::span(pair).last(1),
                         detail::Run::serial())[0];
}

arma::mat Gram::matrix(const Control& control) const {
    return detail::matrix(*impl_, start_run(control, *impl_, "a matrix"));
}

arma::mat Gram::multiply(const arma::mat& v, const Control& control) const {
    detail::require_operand("rows to multiply", v, size());
    return impl_->multiply(v, detail::Precision::f64, start_run(control, *impl_, "a product"));
}

arma::vec Gram::gradient(const arma::mat& w, const Control& control) const {
    detail::require_operand("rows of weights", w, size());
    detail::require_one_per_sample("columns of weights", detail::columns_of(w), size());
    const detail::TileUser twice = [&](const detail::Tile& tile) {
        for (Index r = 0, i = tile.first_row; r < tile.rows; ++r, ++i) {
            auto* const line = tile.row(r).as<double>();
            for (Index c = 0, j = tile.first_column; c < tile.columns; ++c, ++j) {
                line[c] = w.at(i, j) + w.at(j, i);
            }
        }
    };
    return impl_->gradient(detail::sequence(size()), {twice},
                           start_run(control, *impl_, "a gradient"));
}

arma::vec Gram::gradient(const arma::mat& u, const arma::mat& v, const Control& control) const {
    detail::require_operand("rows of U", u, size());
    detail::require_operand("rows of V", v, size());
    if (u.n_cols != v.n_cols) {
        detail::fail("U has {} columns and V has {}, but they must agree", u.n_cols, v.n_cols);
    }
    const detail::Run run =
        start_run(control, *impl_, "a gradient", {.held = 64 * static_cast<double>(u.n_elem)});
    return impl_->gradient(detail::sequence(size()),
                           {.left = arma::join_rows(u, v), .right = arma::join_rows(v, u)}, run);
}

Gram Gram::subset(const Positions& given) const {
    const std::span<const Index> positions = detail::span_of(given);
    detail::require_samples(std::ssize(positions));
    detail::require_positions(positions, size());
    if (const detail::Features* features = impl_->features()) {
        return make_feature_gram(features->subset(positions), *impl_->approximation());
    }
    return detail::make_gram<detail::SubsetGram>(*this, positions);
}

Expansion Gram::expand(const arma::mat& coefficients, double offset) const {
    return expand(coefficients, std::vector<double>(coefficients.n_cols, offset));
}

Expansion Gram::expand(const arma::mat& coefficients, std::vector<double> offsets) const {
    detail::require_operand("rows of coefficients", coefficients, size());
    if (offsets.empty()) {
        offsets.resize(coefficients.n_cols);
    }
    if (offsets.size() != coefficients.n_cols) {
        detail::fail("there are {} offsets for {} columns of coefficients, but each needs one",
                     offsets.size(), coefficients.n_cols);
    }
    const detail::SerialBlas serial;
    const arma::uvec used = arma::find(arma::any(coefficients, 1));
    return impl_->expand({{used.begin(), used.end()},
                          detail::to_coefficients(coefficients.rows(used)),
                          std::move(offsets)});
}

} // namespace mercer

// The rules of kernels, applied to Grams.

#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/gradient/pair_weights.hpp>
#include <mercer/detail/gram/gram_node.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/storage.hpp>
#include <mercer/kernels/gram_algebra.hpp>
#include <mercer/kernels/rules.hpp>

namespace mercer {
namespace detail {
namespace {

enum class GramRule { sum, product };

Kernel combined_kernel(GramRule rule, const Kernel& a, const Kernel& b) {
    return rule == GramRule::sum ? a + b : a * b;
}

/// Multiplies a tile by the Gram's entries, where the tile's positions are among `which`.
TileUser times_entries(const GramNode& gram, IndexSpan which) {
    return [&gram, which](const Tile& tile) {
        const arma::mat entries = block(gram, which.subspan(tile.first_column, tile.columns),
                                        which.subspan(tile.first_row, tile.rows), Run::serial());
        for (Index r = 0; r < tile.rows; ++r) {
            auto* const line = tile.row(r).as<double>();
            std::transform(line, line + tile.columns, entries.colptr(r), line, std::multiplies());
        }
    };
}

/// The gradients in two kernels' parameters, in the order that their combination lists them.
arma::vec merged_gradient(const Kernel& a, const arma::vec& of_a, const Kernel& b,
                          const arma::vec& of_b) {
    std::vector<int> sections;
    for (const Kernel* kernel : {&a, &b}) {
        for (const ParameterFacts& facts : parameter_facts(*kernel)) {
            sections.push_back(facts.spec->rule == Rule::scales       ? 1
                               : facts.spec->rule == Rule::projection ? 2
                                                                      : 0);
        }
    }
    Indices order = sequence(std::ssize(sections));
    std::ranges::stable_sort(order, {}, [&](Index k) { return sections[k]; });
    return {gather(arma::vec(arma::join_cols(of_a, of_b)), order)};
}

/// A sum or a product, from the tiles of both.
class CombinedGram final : public GramNode {
public:
    CombinedGram(GramRule rule, const Gram& a, const Gram& b)
        : rule_(rule), a_(Access::pointer(a)), b_(Access::pointer(b)),
          kernel_(combined_kernel(rule, a.kernel(), b.kernel())) {}

    Index size() const override { return a_->size(); }
    const Kernel& kernel() const override { return kernel_; }
    bool is_valid() const override { return a_->is_valid() && b_->is_valid(); }
    bool is_precomputed() const override { return a_->is_precomputed() || b_->is_precomputed(); }
    bool is_stored() const override { return a_->is_stored() || b_->is_stored(); }

    std::vector<double> diagonal(IndexSpan which) const override {
        const arma::vec a(a_->diagonal(which));
        const arma::vec b(b_->diagonal(which));
        return rule_ == GramRule::sum ? to_vector(a + b) : to_vector(a % b);
    }

    Expansion expand(Combination /*combination*/) const override {
        fail(
            "the Gram is a {} with a centred, scaled, repaired or low-rank one, so no kernel gives "
            "its values on new samples: combine the Grams first, and then change the result",
            rule_ == GramRule::sum ? "sum" : "product");
    }

    TileTraits traits() const override {
        const TileTraits a = a_->traits();
        const TileTraits b = b_->traits();
        const Index rows = std::min(a.rows, b.rows);
        const Index columns = std::min(a.columns, b.columns);
        return {rows, columns, a.cycles + b.cycles, a.pack_size + b.pack_size,
                a.workspace + b.workspace + 8 * rows * columns};
    }

    Bound bound() const override {
        const Bound a = a_->bound();
        const Bound b = b_->bound();
        const bool is_sum = rule_ == GramRule::sum;
        const double magnitude = is_sum ? a.magnitude + b.magnitude : a.magnitude * b.magnitude;
        const double error =
            is_sum ? a.error + b.error : a.error * b.magnitude + b.error * (a.magnitude + a.error);
        if (!std::isfinite(error) || !(magnitude > 1e-24 && magnitude < 1e24)) {
            return {};
        }
        return {magnitude, error + float_rounding * magnitude, a.has_signs || b.has_signs};
    }

    std::unique_ptr<Pack> pack(IndexSpan which, Side side, Precision precision) const override {
        auto result = std::make_unique<Both>();
        result->a = a_->pack(which, side, precision);
        result->b = b_->pack(which, side, precision);
        return result;
    }

    void fill(const Pack& rows, const Pack& columns, Values out) const override {
        const auto& left = static_cast<const Both&>(rows);
        const auto& right = static_cast<const Both&>(columns);
        const Scratch second(out.size, out.precision);
        a_->fill(*left.a, *right.a, out);
        b_->fill(*left.b, *right.b, second.values());
        if (rule_ == GramRule::product) {
            simd::multiply(out, second.values());
        } else {
            simd::add(out, second.values());
        }
    }

    /// A sum's terms may each have a quicker product than their tiles give.
    arma::mat multiply(const arma::mat& v, Precision precision, const Run& run) const override {
        if (rule_ == GramRule::product) {
            return GramNode::multiply(v, precision, run);
        }
        return a_->multiply(v, precision, run) + b_->multiply(v, precision, run);
    }

    arma::vec gradient(IndexSpan which, const PairWeights& twice, const Run& run) const override {
        const auto through = [&](const GramNode& moving, const GramNode& other) {
            if (rule_ == GramRule::sum) {
                return moving.gradient(which, twice, run);
            }
            const TileUser weighted = [write = tiles_of(twice),
                                       multiply = times_entries(other, which)](const Tile& tile) {
                write(tile);
                multiply(tile);
            };
            return moving.gradient(which, {weighted}, run);
        };
        return merged_gradient(a_->kernel(), through(*a_, *b_), b_->kernel(), through(*b_, *a_));
    }

private:
    struct Both : Pack {
        std::unique_ptr<Pack> a, b;
    };

    GramRule rule_;
    std::shared_ptr<const GramNode> a_, b_;
    Kernel kernel_;
};

/// factor·K, as K scaled by the factor's root on both sides.
class MultipleGram final : public GramWrapper {
public:
    MultipleGram(double factor, const Gram& gram)
        : GramWrapper(gram.scaled(std::sqrt(factor) * arma::ones(gram.size()))), factor_(factor),
          kernel_(factor * gram.kernel()) {}

    const Kernel& kernel() const override { return kernel_; }
    Bound bound() const override { return inner().bound(); }

    Expansion expand(Combination combination) const override {
        for (double& coefficient : combination.coefficients.values) {
            coefficient *= std::sqrt(factor_);
        }
        return inner().expand(std::move(combination));
    }
    arma::mat multiply(const arma::mat& v, Precision precision, const Run& run) const override {
        return inner().multiply(v, precision, run);
    }
    arma::vec gradient(IndexSpan which, const PairWeights& twice, const Run& run) const override {
        const double sum = arma::accu(
            weighted_row_sums(twice, std::ssize(which), times_entries(*this, which), run));
        return arma::join_cols(arma::vec{sum / 2 / factor_}, inner().gradient(which, twice, run));
    }

private:
    double factor_;
    Kernel kernel_;
};

/// The Gram of a kernel, whose entries are read from another Gram that has some of them stored.
class PartlyStoredGram final : public GramWrapper {
public:
    PartlyStoredGram(const Gram& of_kernel, const Gram& entries)
        : GramWrapper(of_kernel), entries_(Access::pointer(entries)) {}

    bool is_stored() const override { return true; }
    std::vector<double> diagonal(IndexSpan which) const override {
        return entries_->diagonal(which);
    }
    TileTraits traits() const override { return entries_->traits(); }
    std::unique_ptr<Pack> pack(IndexSpan which, Side side, Precision precision) const override {
        return entries_->pack(which, side, precision);
    }
    void fill(const Pack& rows, const Pack& columns, Values out) const override {
        entries_->fill(rows, columns, out);
    }

private:
    std::shared_ptr<const GramNode> entries_;
};

Gram quickest_form(const Gram& lazy, const std::optional<Gram>& of_kernel) {
    if (!of_kernel) {
        return lazy;
    }
    return impl(lazy).is_stored() ? make_gram<PartlyStoredGram>(*of_kernel, lazy) : *of_kernel;
}

/// The Gram of the combined kernel, if both have a kernel's own values.
std::optional<Gram> of_combined_kernel(GramRule rule, const Gram& a, const Gram& b) {
    const std::optional<Samples> first = impl(a).samples();
    const std::optional<Samples> second = impl(b).samples();
    if (!first || !second) {
        return {};
    }
    if (are_same_samples(*first, *second)) {
        return Gram(combined_kernel(rule, a.kernel(), b.kernel()), *first);
    }
    // The kernel of samples that are joined already has numbered their parts, so those come first.
    const bool is_second_joined = second->kind() == Samples::Kind::parts;
    if (is_second_joined && first->kind() == Samples::Kind::parts) {
        return {};
    }
    std::vector<Samples> parts = parts_of(is_second_joined ? *second : *first);
    const auto on_parts = [&](const Kernel& kernel, const Samples& samples) {
        if (samples.kind() == Samples::Kind::parts) {
            return kernel;
        }
        const auto is_it = [&](const Samples& own) { return are_same_samples(own, samples); };
        const Index index = std::ranges::find_if(parts, is_it) - parts.begin();
        if (index == std::ssize(parts)) {
            parts.push_back(samples);
        }
        return part(kernel, index);
    };
    const Kernel left = on_parts(a.kernel(), *first);
    const Kernel right = on_parts(b.kernel(), *second);
    return Gram(combined_kernel(rule, left, right), Samples::join(parts));
}

Gram combine_grams(GramRule rule, const Gram& a, const Gram& b) {
    if (a.size() != b.size()) {
        fail("the Grams have {} and {} samples, but must be of one size to be combined", a.size(),
             b.size());
    }
    require_undivided("combining Grams", impl(a));
    require_undivided("combining Grams", impl(b));
    return quickest_form(make_gram<CombinedGram>(rule, a, b), of_combined_kernel(rule, a, b));
}

} // namespace
} // namespace detail

Gram operator+(const Gram& a, const Gram& b) {
    return detail::combine_grams(detail::GramRule::sum, a, b);
}

Gram hadamard(const Gram& a, const Gram& b) {
    return detail::combine_grams(detail::GramRule::product, a, b);
}

Gram operator*(double factor, const Gram& gram) {
    using namespace detail;
    const Kernel kernel = factor * gram.kernel();
    const std::optional<Samples> samples = impl(gram).samples();
    return quickest_form(make_gram<MultipleGram>(factor, gram),
                         samples ? std::optional(Gram(kernel, *samples)) : std::nullopt);
}

Gram operator*(const Gram& gram, double factor) { return factor * gram; }

} // namespace mercer

#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/gram/stored_gram.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/spectrum.hpp>

namespace mercer {

namespace detail {

namespace {

/// K·T, where T = I + U·diag(changes)·Uᵀ. Coefficients go through T on their way out, so that the
/// original kernel gives the fitted values.
class RepairedGram final : public StoredGram {
public:
    RepairedGram(const Gram& inner, arma::mat entries, arma::mat vectors, arma::vec changes)
        : StoredGram(inner, std::move(entries)), vectors_(std::move(vectors)),
          changes_(std::move(changes)) {}

    bool is_valid() const override { return true; }
    std::optional<Samples> samples() const override { return {}; }

    std::optional<Selection> select(IndexSpan /*which*/) const override {
        fail("the Gram is repaired, but a device computes only a kernel's own values: use the CPU");
    }

    arma::vec gradient(IndexSpan which, const PairWeights& twice, const Run& run) const override {
        return GramNode::gradient(which, twice, run); // which refuses
    }

    Expansion expand(Combination combination) const override {
        if (changes_.is_empty()) {
            return inner().expand(std::move(combination));
        }
        arma::mat a = to_dense(combination, size());
        const blas::Turn turn;
        a += vectors_ * arma::diagmat(changes_) * (vectors_.t() * a);
        return inner().expand(
            {sequence(size()), to_coefficients(a), std::move(combination.offsets)});
    }

private:
    arma::mat vectors_;
    arma::vec changes_;
};

} // namespace

} // namespace detail

Gram repair(const Gram& gram, Repair method, const Control& control) {
    using namespace detail;
    const Run run = start_run(control, impl(gram), "a repair");
    require_eigendecomposition("a repair", gram.size(), run);
    screen(impl(gram), run); // for its refusal of an asymmetric matrix
    arma::mat k = matrix(impl(gram), run);
    k = arma::symmatu(k);
    if (method == Repair::shift) {
        k.diag() -= std::min(0.0, eigenvalues(k, run).min());
        return make_gram<RepairedGram>(gram, std::move(k), arma::mat(), arma::vec());
    }

    // T scales an eigenvalue by 1 if it is positive, by 0 if it is rounding error, and by 0 or −1
    // if it is negative.
    Eigenpairs spectrum = eigendecompose(k, run);
    const double negligible =
        static_cast<double>(k.n_rows) * arma::datum::eps * arma::abs(spectrum.values).max();
    const arma::uvec changed = arma::find(spectrum.values <= negligible);
    spectrum = {spectrum.values(changed), spectrum.vectors.cols(changed)};
    arma::vec changes(changed.n_elem, arma::fill::value(-1));
    if (method == Repair::flip) {
        changes(arma::find(spectrum.values < -negligible)).fill(-2);
    }
    if (!changed.is_empty()) {
        add_product(k, 1, spectrum.vectors,
                    arma::diagmat(changes % spectrum.values) * spectrum.vectors.t(), run);
    }
    k = arma::symmatu(k);
    return make_gram<RepairedGram>(gram, std::move(k), std::move(spectrum.vectors),
                                   std::move(changes));
}

} // namespace mercer

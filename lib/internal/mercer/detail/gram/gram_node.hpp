#pragma once

#include <mercer/detail/device/offload.hpp>
#include <mercer/detail/gram/expansion_data.hpp>
#include <mercer/detail/gram/tiles.hpp>
#include <mercer/gram.hpp>

namespace mercer::detail {

struct Approximation;
class Features;
struct PairWeights;

/// One kind of Gram. Kinds add behaviour by wrapping another node.
class GramNode : public Tiler {
public:
    virtual Index size() const = 0;
    virtual const Kernel& kernel() const = 0;
    /// Whether the matrix is symmetric and positive semidefinite by construction.
    virtual bool is_valid() const = 0;
    /// Whether the entries are the user's own numbers, so that reading all of them costs little.
    virtual bool is_precomputed() const = 0;
    /// Whether any of the entries' terms are read from memory, and not computed.
    virtual bool is_stored() const { return false; }
    /// The samples, if the entries are the kernel's own values on them: not centred, repaired or
    /// approximate ones.
    virtual std::optional<Samples> samples() const { return {}; }
    /// The Gram that computes this one's products, if this one only centres them.
    virtual const GramNode& uncentred() const { return *this; }
    /// Given if the matrix is ΦΦᵀ for explicit features.
    virtual const Features* features() const { return nullptr; }
    /// Given if the matrix is, or is made from, one of low rank.
    virtual const Approximation* approximation() const { return nullptr; }
    /// The processes that hold the other samples. Only a Gram with features can be divided.
    virtual const Peers& peers() const { return *Peers::alone(); }
    virtual std::vector<double> diagonal(IndexSpan which) const = 0;
    /// K·v, by default from the tiles of one triangle.
    virtual arma::Mat<double> multiply(const arma::Mat<double>& v, Precision precision,
                                       const Run& run) const;
    /// Σ Wᵢⱼ·∂Kᵢⱼ/∂θ over the block at `which`, where `twice` is W + Wᵀ, for each of the kernel's
    /// `flat_parameters`. By default it needs `samples`.
    virtual arma::Col<double> gradient(IndexSpan which, const PairWeights& twice,
                                       const Run& run) const;
    /// The functions whose values on this Gram's samples are K·coefficients + offsets.
    virtual Expansion expand(Combination combination) const = 0;
    /// The same matrix after `Source::stage`, for a solver that has screened it, and the
    /// bytes that it takes; nothing if that would be more than the run's memory.
    virtual std::optional<std::pair<Gram, Index>> staged(const Run& /*run*/) const { return {}; }
};

/// A node that passes every call on, as the base of those that change a few.
class GramWrapper : public GramNode {
public:
    explicit GramWrapper(Gram inner) : inner_(std::move(inner)) {}

    Index size() const override { return inner().size(); }
    const Kernel& kernel() const override { return inner().kernel(); }
    bool is_valid() const override { return inner().is_valid(); }
    bool is_precomputed() const override { return inner().is_precomputed(); }
    bool is_stored() const override { return inner().is_stored(); }
    std::optional<Samples> samples() const override { return inner().samples(); }
    const Approximation* approximation() const override { return inner().approximation(); }
    const Peers& peers() const override { return inner().peers(); }
    std::vector<double> diagonal(IndexSpan which) const override { return inner().diagonal(which); }
    Expansion expand(Combination combination) const override {
        return inner().expand(std::move(combination));
    }
    arma::Col<double> gradient(IndexSpan which, const PairWeights& twice,
                               const Run& run) const override;
    TileTraits traits() const override { return inner().traits(); }
    std::unique_ptr<Pack> pack(IndexSpan which, Side side, Precision precision) const override {
        return inner().pack(which, side, precision);
    }
    void fill(const Pack& rows, const Pack& columns, Values out) const override {
        inner().fill(rows, columns, out);
    }
    std::optional<Selection> select(IndexSpan which) const override {
        return inner().select(which);
    }

protected:
    const GramNode& inner() const { return impl(inner_); }

private:
    Gram inner_;
};

template <typename Node, typename... Arguments> Gram make_gram(Arguments&&... arguments) {
    return Access::wrap<Gram>(std::make_shared<const Node>(std::forward<Arguments>(arguments)...));
}

Gram make_kernel_gram(BoundKernel bound);

/// The pack of a Gram that looks its entries up.
struct PositionPack : Pack {
    explicit PositionPack(IndexSpan which) : list(which.begin(), which.end()) {}
    Indices list;
};
/// Fills a tile from a square matrix of that size.
void gather_tile(const double* matrix, Index size, IndexSpan rows, IndexSpan columns, Values out);

std::vector<double> diagonal(const GramNode& gram, const Run& run);
arma::Mat<double> block(const GramNode& gram, IndexSpan rows, IndexSpan columns, const Run& run);
arma::Mat<double> matrix(const GramNode& gram, const Run& run);
/// Writes the upper triangle of the matrix, and some entries below it, into one of its shape.
void fill_upper(const GramNode& gram, arma::Mat<double>& out, const Run& run);
/// `block`, into a matrix of the right shape.
void fill_block(const GramNode& gram, IndexSpan rows, IndexSpan columns, arma::Mat<double>& out,
                const Run& run);
/// sums += K(·, rows)·amounts, where `sums` has `tile_stride(gram.size())` rows.
void add_sparse_product(const GramNode& gram, IndexSpan rows, const Coefficients& amounts,
                        arma::Mat<double>& sums, const Run& run);

/// Σᵢⱼ Kᵢⱼ·L(πᵢ, πⱼ) for each order π.
arma::Col<double> inner_products(const GramNode& k, const GramNode& l,
                                 const std::vector<Indices>& orders, const Run& run);

/// aᵀKa for each vector a of zeros and ones in `marks`. They are held as bytes, so that many share
/// each entry within a small budget.
arma::Col<double> quadratic_forms(const GramNode& k,
                                  const std::vector<std::vector<std::uint8_t>>& marks,
                                  const Run& run);

/// The memory with which `multiply` is at its fastest. With less, its bands are lower.
Index product_bytes(Index size, Index vectors, const Run& run);
Gram centred(const Gram& gram, const Run& run);
/// `GramNode::samples`, or a DataError that names `purpose`.
Samples plain_samples(std::string_view purpose, const Gram& gram);

/// Throws DataError unless `operand` has a finite row for each of `size` samples.
void require_operand(std::string_view what, const arma::Mat<double>& operand, Index size);
/// Throws DataError if the samples are divided among processes.
void require_undivided(std::string_view purpose, const GramNode& gram);
/// Ends the summary's method with the Gram's approximation, if it is one, and gives its error.
void name_approximation(Summary& summary, const GramNode& gram);

/// Whether reading an entry from memory is quicker than computing it.
bool is_worth_storing(const Tiler& tiler, const Run& run);

struct ProductPlan {
    Gram gram;
    std::string method; ///< For the summary.
    Reservation stored = {};
};
/// The one decision for every solver that multiplies by a Gram many times: store it, if it fits and
/// that is worth it; otherwise stream it. Of a low-rank Gram, what is stored is the features.
/// It leaves `spared` bytes for the solver, and a quarter of the rest for its preconditioner.
ProductPlan plan_products(const Gram& gram, const Run& run, double spared = 0);

/// What every algorithm asks before it trusts a Gram that is not valid by construction. Throws
/// DataError if a sample of it is asymmetric, and returns a warning if one is indefinite.
std::optional<std::string> screen(const GramNode& gram, const Run& run);
/// How far the eigenvalues may be off, if the entries are a user's and have fewer digits than a
/// double.
double entry_noise(const GramNode& gram, const Run& run);
/// About how far a product on float tiles is from the true one, for a vector of length 1: infinity
/// if there are none. It is measured on a few rows, so what relies on it must be checked in double.
double float_noise(const GramNode& gram, const Run& run);
/// `screen` for an algorithm that has no meaning on an indefinite Gram: it throws instead.
void require_semidefinite(std::string_view purpose, const GramNode& gram, const Run& run);
[[noreturn]] void refuse_indefinite(std::string_view purpose,
                                    std::string_view finding = "the Gram matrix is indefinite");
/// A warning if the samples are all but orthogonal, so that nothing can generalise. A run that
/// has stopped gets none.
std::optional<std::string> near_identity_warning(const GramNode& gram, const Run& run);

} // namespace mercer::detail

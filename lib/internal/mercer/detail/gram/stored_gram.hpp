#pragma once

#include <mercer/detail/gram/gram_node.hpp>

#include <armadillo>

namespace mercer::detail {

/// Reads its entries from a matrix, and leaves everything else to the Gram that it wraps.
class StoredGram : public GramWrapper {
public:
    StoredGram(const Gram& inner, arma::mat entries);

    bool is_stored() const override { return true; }
    std::vector<double> diagonal(IndexSpan which) const override;
    TileTraits traits() const override;
    std::unique_ptr<Pack> pack(IndexSpan which, Side side, Precision precision) const override;
    void fill(const Pack& rows, const Pack& columns, Values out) const override;

private:
    arma::mat entries_;
};

} // namespace mercer::detail

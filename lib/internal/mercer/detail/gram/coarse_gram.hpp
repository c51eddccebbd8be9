#pragma once

#include <mercer/detail/gram/gram_node.hpp>

namespace mercer::detail {

/// One triangle of a semidefinite Gram, with each entry rounded to 16 bits: an eighth of the memory
/// of a stored Gram. It serves for products that are then corrected in double.
class CoarseGram {
public:
    static double bytes(Index size);
    /// As `float_noise`, for the rounding.
    static double noise(const GramNode& gram, const Run& run);

    /// Computes the entries, and reserves their memory.
    CoarseGram(const Gram& gram, const Run& run);

    arma::Mat<double> multiply(const arma::Mat<double>& v, const Run& run) const;
    /// For planning: its tiles serve only `multiply`.
    const GramNode& node() const { return *node_; }

private:
    Reservation reserved_;
    std::shared_ptr<const GramNode> node_;
};

} // namespace mercer::detail

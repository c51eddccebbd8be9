#pragma once

#include "device/session.hpp"

#include <mercer/detail/dense/dense.hpp>

namespace mercer::detail {

/// Σ vvᵀ on a device, where each v is scale·(L⁻¹k − centre, last) for some kernel values k.
/// Whitening comes before squaring, since the other order would square L's condition number.
class DeviceMoment {
public:
    /// `whiten` gives L⁻¹ times its argument, and is called concurrently.
    DeviceMoment(Index rank, const std::function<arma::mat(arma::mat)>& whiten,
                 const arma::vec& centre, const Run& run);

    /// Takes `depth` of the kernel values of `count` vectors, from number `first`. They come in
    /// order, from 0.
    void take(const DeviceView& values, Index first, Index depth, Index count);

    /// Adds the vectors just taken. `pairs` has a column for each: its scale and its last number.
    void add(const arma::mat& pairs);

    arma::mat total() const;

private:
    DeviceSession& session_;
    Index rank_;
    DeviceMemory inverse_, centre_, vectors_, sum_;
    bool is_empty_ = true;
};

} // namespace mercer::detail

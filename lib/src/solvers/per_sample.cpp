#include <mercer/detail/require.hpp>
#include <mercer/solvers.hpp>

namespace mercer {

arma::vec PerSample::for_samples(Index size, std::string_view what) const {
    if (is_common_) {
        return arma::vec(size, arma::fill::value(values_[0]));
    }
    detail::require_one_per_sample(what, static_cast<Index>(values_.n_elem), size);
    return values_;
}

} // namespace mercer

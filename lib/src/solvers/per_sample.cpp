#include <mercer/detail/access.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/solvers/per_sample.hpp>

namespace mercer::detail {

arma::vec for_samples(const PerSample& given, Index size, std::string_view what) {
    const auto& [values, is_common] = Access::pointer(given);
    if (is_common) {
        return arma::vec(size, arma::fill::value(values[0]));
    }
    require_one_per_sample(what, static_cast<Index>(values.n_elem), size);
    return values;
}

} // namespace mercer::detail

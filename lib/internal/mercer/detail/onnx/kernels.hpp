#pragma once

#include <mercer/detail/gram/expansion_data.hpp>
#include <mercer/detail/onnx/functions.hpp>

/// Kernels and expansions as tensors. Each throws DataError for a kernel that ONNX cannot express.
namespace mercer::detail::onnx {

/// The images of some rows in each view of a Program, made as they are asked for.
class Images {
public:
    Images(const Program& program, Rows x) : program_(program), made_{{0, std::move(x)}} {}

    const Rows& in(Index view);

private:
    const Program& program_;
    std::map<Index, Rows> made_;
};

/// The kernel between pairs of samples. For a view, `x` and `z` give their features along the last
/// of four axes. The other three broadcast, and the result has those.
Tensor between_pairs(const Program& program, const std::function<Tensor(Index view)>& x,
                     const std::function<Tensor(Index view)>& z);

/// k(x, x), as one column.
Tensor on_diagonal(const Program& program, const Rows& x);

/// ‖x − z‖² for each of the rows `x` and each row of `z`.
Tensor squared_distances(const Tensor& x, const arma::Mat<double>& z, const Run& run);

/// An expansion at some rows.
struct Functions {
    Functions(const ExpansionData& expansion, const Rows& x, const Run& run);

    Tensor kernel_values; ///< With a column for each sample of the basis.
    Tensor values;        ///< With a column for each function.
};

} // namespace mercer::detail::onnx

#pragma once

#include "support/support.hpp"

namespace mercer::test {

/// A kernel on vectors, with its formula written the obvious way.
struct Twin {
    Kernel kernel;
    PairFunction formula;
};

/// Every built-in kernel on vectors, and each rule, for that many features (3 or more).
std::vector<Twin> vector_twins(Index features);
/// A random expression over those.
Twin random_twin(Random& random, Index features, int depth);

/// A random symmetric formula, with operations that deep.
Twin random_formula(Random& random, int depth);

/// Of some functions of the rows of `x`, laid out as by `Expansion::gradient`.
arma::mat central_differences(const std::function<arma::mat(const Samples&)>& functions,
                              const arma::mat& x);
/// Checks `Expansion::gradient` against those, on dense and sparse storage of positive features.
void check_input_gradient(const Kernel& kernel, Index features, const Control& control = {});

/// Checks every call of a Gram against its dense twin. `fitted` is what expansions should give on
/// `samples`, if that is not the matrix itself.
void check_gram(const Gram& gram, const arma::mat& dense, const Samples& samples,
                const arma::mat& fitted = {}, const Control& control = {});

/// Checks both forms of `Gram::gradient` against central differences of the matrix.
void check_gradient(const Kernel& kernel, const Samples& samples, const Control& control = {});

/// Checks a kernel against its values on training and test samples, and its Gram by `check_gram`.
void check_kernel(const Kernel& kernel, const Samples& train, const arma::mat& dense,
                  const Samples& test, const arma::mat& cross, const Control& control = {});

/// `check_kernel` on dense against sparse storage, with a repeated row and a row of zeros.
void check_twin(const Twin& twin, Index size, Index features, double density,
                bool has_signs = false, const Control& control = {});

} // namespace mercer::test

#pragma once

#include "support/support.hpp"

namespace mercer::test {

struct NamedGram {
    std::string name;
    Gram gram;
};

/// One semidefinite Gram of each kind, on `size` seeded samples.
inline std::vector<NamedGram> every_kind_of_gram(Index size, std::uint64_t seed) {
    Random random(seed);
    const arma::mat x = random.normal(size, 3);
    const Gram plain(rbf({.gamma = 0.4}), Samples::rows(x));
    const Gram other(laplacian({.gamma = 0.3}), sparse_rows(random.sparse(size, 6, 0.5)));
    const Gram low_rank = nystroem(plain, {.rank = 25});
    std::vector<Index> repeated(size);
    std::ranges::generate(repeated, [&] { return random.whole(0, size - 1); });
    return {{"plain", plain},
            {"sparse", other},
            {"linear", Gram(linear(), Samples::rows(x))},
            {"precomputed", Gram(precomputed(), Samples::precomputed(plain.matrix()))},
            {"subset", plain.subset(repeated)},
            {"cached", plain.cached()},
            {"centred", plain.centred()},
            {"repaired", repair(Gram(sigmoid(), Samples::rows(x)), Repair::clip)},
            {"Nystroem", low_rank},
            {"Fourier", random_fourier(plain, {.rank = 30})},
            {"scaled", plain.scaled(random.normal(size, 1))},
            {"sum of views", plain + 0.5 * other},
            {"sum with a stored Gram", other.cached() + plain},
            {"sum with a low-rank Gram", 2 * low_rank + other},
            {"product of centred Grams", hadamard(plain.centred(), other.centred())}};
}

} // namespace mercer::test

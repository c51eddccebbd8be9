// The blocked factorizations against LAPACK's, and the hold on OpenBLAS's threads.

#include "support/support.hpp"

#include <mercer/detail/dense/dense.hpp>

#include <dlfcn.h>

#include <future>

extern "C" int openblas_get_num_threads();

using namespace mercer;
using namespace mercer::test;

BOOST_AUTO_TEST_SUITE(lib_dense)

/// Spectra that are spread, clustered, repeated, of low rank, already diagonal and badly scaled.
std::vector<arma::mat> symmetric_matrices() {
    Random random(1);
    const arma::mat noise = random.normal(517, 517);
    const arma::mat thin = random.normal(450, 3);
    const Samples x = Samples::rows(random.normal(641, 2));
    arma::mat wilkinson = arma::diagmat(arma::abs(arma::linspace(-210, 210, 421)));
    wilkinson.diag(1).ones();
    wilkinson.diag(-1).ones();
    const arma::mat small = random.normal(9, 9);
    return {noise + noise.t(),
            rbf()(x, x),
            arma::symmatu(sigmoid()(x, x)),
            thin * thin.t(),
            wilkinson,
            arma::kron(arma::eye(50, 50), small + small.t()),
            arma::eye(401, 401),
            arma::ones(449, 449),
            arma::zeros(410, 410),
            1e-200 * (noise + noise.t()),
            1e200 * (noise + noise.t())};
}

BOOST_AUTO_TEST_CASE(eigenpairs_match_lapack) {
    const Control control;
    const detail::Run run(control);
    for (const arma::mat& given : symmetric_matrices()) {
        const arma::mat a = arma::symmatu(given);
        const arma::vec expected = arma::reverse(arma::eig_sym(a));
        const double norm = arma::abs(expected).max() + 1e-300;
        const auto [values, vectors] = detail::eigendecompose(a, run);
        BOOST_TEST(near(values / norm, expected / norm, 1e-13));
        BOOST_TEST(near(detail::eigenvalues(a, run) / norm, expected / norm, 1e-13));
        BOOST_TEST(near(vectors.t() * vectors, arma::eye(arma::size(a)), 1e-13));
        BOOST_TEST(near(vectors * arma::diagmat(values / norm) * vectors.t(), a / norm, 1e-13));
    }
}

BOOST_AUTO_TEST_CASE(cholesky_matches_lapack) {
    const Control control;
    const detail::Run run(control);
    for (const Index n : {1, 25, 96, 97, 900, 1300}) {
        const arma::mat root = Random(n).normal(n, n + 20);
        arma::mat a = root * root.t();
        const arma::mat b = Random(1).normal(n, 3);
        BOOST_TEST(near(detail::Cholesky::of(a, run)->solve(b), arma::solve(a, b), 1e-10));
        BOOST_TEST(
            near(detail::Cholesky::of(a, run)->log_determinant(), arma::log_det_sympd(a), 1e-12));
        BOOST_TEST(
            near(detail::Cholesky::of(a, run).value().inverse(run), arma::inv_sympd(a), 1e-11));
        a(n - 1, n - 1) = -1;
        BOOST_TEST(!detail::Cholesky::of(a, run));
    }
    const arma::mat thin = Random(1).normal(600, 300);
    const arma::mat singular = thin * thin.t();
    const arma::vec b = singular * arma::ones(600);
    BOOST_TEST(
        near(singular * detail::Cholesky::of_nearly_definite(singular, run).solve(b), b, 1e-8));
}

BOOST_AUTO_TEST_CASE(two_fits_at_once_give_the_bits_of_one) {
    const Blobs data(1, 1300, 4, 2);
    const Samples x = Samples::rows(data.x);
    const auto fit = [&] {
        const Gram gram(rbf(), x);
        return arma::mat(
            arma::join_rows(KernelRidge().fit(gram, data.x.col(0)).predict(x),
                            KernelRidge().path(gram, data.x.col(0), {0.1}).best.predict(x)));
    };
    const arma::mat alone = fit();
    auto other = std::async(std::launch::async, fit);
    BOOST_TEST(near(fit(), alone, 0));
    BOOST_TEST(near(other.get(), alone, 0));
}

// This also runs on an OpenBLAS built with OpenMP, where each thread has a count of its own.
BOOST_AUTO_TEST_CASE(every_worker_holds_blas_to_one_thread) {
    auto* const of_open_mp =
        reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "omp_get_max_threads"));
    BOOST_TEST_REQUIRE((of_open_mp != nullptr || std::getenv("MERCER_EXPECTS_OPENMP") == nullptr));
    auto* const count =
        std::getenv("MERCER_EXPECTS_OPENMP") != nullptr ? of_open_mp : openblas_get_num_threads;
    const int before = count();
    std::vector<int> seen(50);
    const Control control;
    detail::Run(control).parallel(50, detail::heavy_task, [&](Index i) {
        seen[i] = count();
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    });
    BOOST_TEST((std::ranges::max(seen) == 1 && count() == before));
}

BOOST_AUTO_TEST_SUITE_END()

#include "gp/lbfgs.hpp"

#include <mercer/detail/require.hpp>

#include <nlopt.h>

#include <memory>

namespace mercer::detail::gp {
namespace {

/// An exception must not pass through NLopt, which is C.
struct Minimisation {
    const Objective& objective;
    nlopt_opt optimiser;
    std::exception_ptr thrown = {};
    bool has_started = false;
    bool has_ended = false;
};

double call_objective(unsigned size, const double* point, double* gradient, void* data) {
    auto& own = *static_cast<Minimisation*>(data);
    own.has_started = true;
    std::optional<double> value;
    arma::vec slopes(size, arma::fill::zeros);
    try {
        value = own.has_ended ? std::nullopt : own.objective(arma::vec(point, size), slopes);
    } catch (...) {
        own.thrown = std::current_exception();
    }
    if (gradient != nullptr) {
        std::ranges::copy(slopes, gradient);
    }
    if (!value) {
        own.has_ended = true;
        nlopt_force_stop(own.optimiser);
    }
    return value.value_or(0);
}

} // namespace

void minimise(const Objective& objective, arma::vec start, const arma::vec& lower,
              const arma::vec& upper) {
    const std::unique_ptr<nlopt_opt_s, void (*)(nlopt_opt)> optimiser(
        nlopt_create(NLOPT_LD_LBFGS, static_cast<unsigned>(start.n_elem)), nlopt_destroy);
    Minimisation own{objective, optimiser.get()};
    if (!optimiser || nlopt_set_lower_bounds(own.optimiser, lower.memptr()) < 0 ||
        nlopt_set_upper_bounds(own.optimiser, upper.memptr()) < 0 ||
        nlopt_set_min_objective(own.optimiser, call_objective, &own) < 0 ||
        nlopt_set_vector_storage(own.optimiser, 50) < 0) {
        throw std::bad_alloc();
    }
    double least = 0;
    const nlopt_result status = nlopt_optimize(own.optimiser, start.memptr(), &least);
    if (own.thrown) {
        std::rethrow_exception(own.thrown);
    }
    if (status == NLOPT_OUT_OF_MEMORY) {
        throw std::bad_alloc();
    }
    // A line search that fails is an error to NLopt too, but leaves a best point to go on from.
    if (!own.has_started || status == NLOPT_INVALID_ARGS) {
        const char* const cause = nlopt_get_errmsg(own.optimiser);
        fail<Error>("NLopt's L-BFGS could not run (status {}): {}", static_cast<int>(status),
                    cause != nullptr ? cause : "it gives no cause");
    }
}

} // namespace mercer::detail::gp

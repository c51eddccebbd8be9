#include "explanation/exact_shapley.hpp"
#include "explanation/sampled_shapley.hpp"

#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/storage.hpp>

#include <atomic>

namespace mercer {
namespace detail {
namespace shapley {
namespace {

constexpr auto purpose = "finding Shapley values";
constexpr Index most_permutations = 1'000'000'000;

/// Calls `task(k, share)` for each k under `count`, side by side. With few, each uses more threads.
void for_each_task(Index count, const Run& run,
                   const std::function<void(Index k, const Run& share)>& task) {
    std::atomic<Index> done = 0;
    run.parallel(count, heavy_task, [&](Index k) {
        run.check();
        task(k, run.share(std::min(count, run.threads())));
        run.report("explaining", static_cast<double>(++done) / static_cast<double>(count));
    });
}

void set_row(arma::cube& all, Index row, const arma::mat& own) {
    for (arma::uword function = 0; function < own.n_cols; ++function) {
        for (arma::uword column = 0; column < own.n_rows; ++column) {
            all.at(row, column, function) = own.at(column, function);
        }
    }
}

void explain_exactly(const Game& game, const ExactValues& exact, ShapleyValues& result,
                     const Run& whole) {
    const auto rows = static_cast<Index>(result.values.n_rows);
    const Index columns = game.columns.size();
    constexpr Index step = ExactValues::rows_at_once;
    const Run run = whole.claim({.per_thread = exact.thread_bytes()}, purpose);
    for_each_task(divide_up(rows, step), run, [&](Index k, const Run& share) {
        const Index count = std::min(step, rows - k * step);
        const arma::mat found = exact.of(sequence(count, game.background + k * step), share);
        for (Index r = 0; r < count; ++r) {
            set_row(result.values, k * step + r, found.rows(r * columns, (r + 1) * columns - 1));
        }
    });
}

void explain_by_sampling(const Game& game, const SampledValues& sampled, ShapleyValues& result,
                         const Run& whole) {
    const Run run = whole.claim({.per_thread = sampled.thread_bytes(whole),
                                 .later = game.functions().basis().traits().thread_bytes()},
                                purpose);
    for_each_task(static_cast<Index>(result.values.n_rows), run, [&](Index row, const Run& share) {
        const SampledValues::Estimate found = sampled.of(game.background + row, share);
        set_row(result.values, row, found.values);
        set_row(result.error, row, arma::sqrt(found.variances));
    });
}

/// The background's rows and then those of `x`, in the terms of the basis.
SampleColumns all_rows(const Samples& basis, const Samples& x, const Samples& background,
                       const ShapleyOptions& options) {
    if (!is_vectors(x) && x.kind() != Samples::Kind::parts) {
        fail("the samples are {}, which have no columns to explain", describe(x.kind()));
    }
    if (background.size() == 0) {
        fail("the background has no rows, but predictions are explained against some");
    }
    return {Samples::stack({conform(background, basis), conform(x, basis)}), options.columns,
            parts_of(basis)[0].features()};
}

} // namespace
} // namespace shapley

ShapleyValues shapley_values_of(const Model& model, const Response& response, const Samples& x,
                                const Samples& background, const ShapleyOptions& options,
                                const Control& control) {
    using namespace shapley;
    if (options.permutations < 1 || options.permutations > most_permutations) {
        fail<OptionError>("permutations is {}, but must be from 1 to {}", options.permutations,
                          most_permutations);
    }
    Control on_cpu = control; // a device knows no parts of a quantity
    on_cpu.device = Control().device;
    const Run run(on_cpu);
    const Game game(impl(model), response,
                    all_rows(model.expansion().basis(), x, background, options), background.size(),
                    run);
    const Reservation for_background =
        run.reserve(8 * static_cast<double>(game.background_coordinates.n_elem), purpose);
    const arma::mat payoffs = game.payoffs(game.columns.samples(), run);
    const arma::cube zeros(x.size(), game.columns.size(), payoffs.n_cols, arma::fill::zeros);
    ShapleyValues result{zeros, to_vector(arma::mean(payoffs.head_rows(game.background), 0)),
                         zeros};
    if (zeros.is_empty()) {
        return result;
    }
    const Program& program = game.functions().basis().program();
    if (const auto products = game.is_linear()
                                  ? as_column_products(program, *game.parts, game.columns.size())
                                  : std::nullopt) {
        explain_exactly(game, ExactValues(game, *products), result, run);
        if (result.values.is_finite()) { // a factor may overflow where its product does not
            return result;
        }
    }
    explain_by_sampling(game, SampledValues(game, payoffs, options.permutations), result, run);
    if (!result.values.is_finite()) {
        program.overflow();
    }
    return result;
}

} // namespace detail

ShapleyValues shapley_values(const Model& model, const Samples& x, const Samples& background,
                             const ShapleyOptions& options, const Control& control) {
    return detail::shapley_values_of(model, {}, x, background, options, control);
}

} // namespace mercer

#include <mercer/detail/features.hpp>
#include <mercer/detail/low_rank.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/storage.hpp>

namespace mercer {
namespace detail {
namespace {

/// Pivots are drawn from a pool of at least this many samples, and of four for each landmark.
constexpr Index least_pool = 16'384;

class LandmarkSearch {
public:
    LandmarkSearch(const Kernel& kernel, const Samples& samples, const NystroemOptions& options,
                   std::shared_ptr<const Peers> peers, const Run& run)
        : kernel_(kernel), samples_(samples), options_(options), peers_(std::move(peers)),
          run_(run), total_(peers_->share(samples.size()).total) {}

    /// Doubles the rank until the error is met, or may grow no more.
    Gram search() const {
        const Index wanted = options_.rows.empty()
                                 ? std::min(total_, options_.rank.value_or(total_))
                                 : std::ssize(options_.rows);
        if (!options_.error) {
            return approximate(wanted, 0);
        }
        double aim = 0.9 * *options_.error; // the pool flatters its own landmarks
        for (Index rank = std::min<Index>(wanted, 512);;) {
            const Gram gram = approximate(rank, aim);
            const bool used_all = impl(gram).features()->rank() == rank;
            if (approximation_error(gram) <= *options_.error || aim < 1e-3 * *options_.error ||
                (used_all && rank == wanted)) {
                return gram;
            }
            if (used_all || (options_.landmarks == Landmarks::uniform && rank < wanted)) {
                rank = std::min(wanted, 2 * rank);
            } else {
                aim /= 2;
            }
        }
    }

private:
    Indices draw_pool(Index rank) const {
        // The pool's factor, L, and the matrices of a solver.
        const Index room = run_.memory() / (8 * rank) - 2 * rank;
        if (room < rank) {
            fail("{} landmarks take {} MB, but the memory budget is {} MB", rank,
                 divide_up(24 * rank * rank, 1 << 20), run_.memory() >> 20);
        }
        if (!options_.rows.empty()) {
            require_positions(options_.rows, total_);
            Indices rows = options_.rows;
            std::ranges::sort(rows);
            return rows;
        }
        const bool is_uniform = options_.landmarks == Landmarks::uniform;
        return Generator(run_.seed())
            .choose(total_, is_uniform ? rank : std::min(room, std::max(least_pool, 4 * rank)));
    }

    Gram approximate(Index rank, double aim) const {
        const Samples pool = peers_->collect(samples_, draw_pool(rank));
        const Gram candidates(kernel_, pool);
        require_semidefinite("a Nystroem approximation", impl(candidates), run_);
        const bool may_stop = options_.landmarks == Landmarks::pivoted && options_.rows.empty();
        const double trace = arma::accu(arma::vec(diagonal(impl(candidates), run_)));
        const double enough = may_stop ? aim * trace : 0;
        const PivotedCholesky cholesky(impl(candidates), rank, enough, run_);

        // Pivots come in blocks, of which the last may hold more than are needed.
        Indices pivots = cholesky.pivots();
        const arma::mat factor = cholesky.factor();
        for (double left = cholesky.unexplained(); enough > 0 && pivots.size() > 1;
             pivots.pop_back()) {
            left += arma::accu(arma::square(factor.col(pivots.size() - 1)));
            if (left > enough) {
                break;
            }
        }
        arma::mat lower =
            arma::trimatl(factor(to_uvec(pivots), to_uvec(sequence(std::ssize(pivots)))));
        if (pivots.empty()) { // the kernel is 0 everywhere
            pivots = {0};
            lower = arma::ones(1, 1);
        }
        const Features features(kernel_, compact(pool.subset(pivots)), std::move(lower), samples_,
                                peers_);
        const double error = measure(features);
        return make_feature_gram(
            features, {fmt::format("{} Nystroem landmarks", pivots.size()), error, error});
    }

    double measure(const Features& features) const {
        const Index first = peers_->share(samples_.size()).first;
        Indices rows;
        for (const Index position : Generator(run_.seed() + 1).choose(total_, error_sample)) {
            if (position >= first && position < first + samples_.size()) {
                rows.push_back(position - first);
            }
        }
        arma::vec traces(2, arma::fill::zeros);
        if (!rows.empty()) {
            traces = {arma::accu(arma::square(features.columns(rows))),
                      arma::accu(arma::vec(BoundKernel(kernel_, samples_.subset(rows))
                                               .diagonal(sequence(std::ssize(rows)))))};
        }
        traces = peers_->sum(traces);
        return traces[1] > 0 ? std::max(0.0, 1 - traces[0] / traces[1]) : 0;
    }

    const Kernel& kernel_;
    const Samples& samples_;
    const NystroemOptions& options_;
    std::shared_ptr<const Peers> peers_;
    const Run& run_;
    Index total_;
};

Gram find_landmarks(const Kernel& kernel, const Samples& samples, const NystroemOptions& options,
                    std::shared_ptr<const Peers> peers, const Run& run) {
    if (options.rows.empty() == (!options.rank && !options.error)) {
        fail<OptionError>("a Nystroem approximation needs either rows, or a rank or an error");
    }
    require_positive("rank", options.rank.value_or(1));
    require_positive("error", options.error.value_or(1));
    return LandmarkSearch(kernel, samples, options, std::move(peers), run).search();
}

} // namespace

Gram nystroem_among(std::shared_ptr<const Peers> peers, const Kernel& kernel,
                    const Samples& samples, const NystroemOptions& options,
                    const Control& control) {
    const Kernel resolved = BoundKernel(kernel, samples, *peers).kernel();
    return find_landmarks(resolved, samples, options, std::move(peers), Run(control));
}

Samples plain_samples(std::string_view purpose, const Gram& gram) {
    const std::optional<Samples> samples = impl(gram).samples();
    if (!samples) {
        fail("the Gram is centred, repaired or of low rank, but {} needs the kernel's own values",
             purpose);
    }
    return *samples;
}

} // namespace detail

Gram nystroem(const Gram& gram, const NystroemOptions& options, const Control& control) {
    return detail::find_landmarks(gram.kernel(),
                                  detail::plain_samples("a Nystroem approximation", gram), options,
                                  detail::Peers::alone(), detail::Run(control));
}

} // namespace mercer

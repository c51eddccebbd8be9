#include <mercer/detail/low_rank/axes.hpp>
#include <mercer/detail/low_rank/features.hpp>
#include <mercer/detail/low_rank/nystroem.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/storage.hpp>
#include <mercer/detail/solvers/pivoted_cholesky.hpp>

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
        if (options_.rows.empty() && is_lopsided(kernel_, samples_, *peers_)) {
            return on_leading_axes(wanted);
        }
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
    /// Landmarks would differ by less than their rounding. Some are named all the same, for a
    /// Gaussian process, which centres the kernel before it uses them.
    Gram on_leading_axes(Index rank) const {
        const Features features =
            on_axes(kernel_, samples_, rank, false, arma::datum::inf, peers_, run_);
        const double error = missed_trace(features, run_);
        return make_feature_gram(
            features, {fmt::format("{} axes of the features", features.rank()), error, error,
                       Generator(run_.seed()).choose(total_, features.rank()), options_, true});
    }

    Indices draw_pool(Index rank) const {
        // Besides the pool's factor: L twice over, as it grows, and the rows of a block of pivots.
        const double fixed = 8 * static_cast<double>(rank) * static_cast<double>(2 * rank + 384);
        const double each = 8 * static_cast<double>(rank) + PivotedCholesky::sample_bytes + 64;
        run_.reserve(fixed + each * static_cast<double>(rank),
                     fmt::format("finding {} landmarks", rank));
        const Index room =
            std::max(rank, static_cast<Index>((static_cast<double>(run_.memory()) - fixed) / each));
        if (!options_.rows.empty()) {
            require_positions(options_.rows, total_);
            Indices rows = options_.rows;
            std::ranges::sort(rows);
            return rows;
        }
        const bool is_uniform = options_.landmarks == Landmarks::uniform;
        return Generator(run_.seed())
            .choose(total_, is_uniform
                                ? rank
                                : std::min(peers_->least(room), std::max(least_pool, 4 * rank)));
    }

    /// The trace of the centred matrix over that of the matrix, on a few samples.
    double varying_share(const GramNode& gram) const {
        const Indices some = spread(gram.size(), 128);
        const arma::mat k = block(gram, some, some, run_);
        const double share = 1 - arma::mean(arma::vectorise(k)) / arma::mean(k.diag());
        return share > 1e-12 ? share : 1e-12;
    }

    /// The pivots among the pool, and L.
    std::pair<Indices, arma::mat> choose(const Samples& pool, Index rank, double aim) const {
        const Gram candidates = make_kernel_gram({kernel_, pool, run_});
        require_semidefinite("a Nystroem approximation", impl(candidates), run_);
        const bool may_stop = options_.landmarks == Landmarks::pivoted && options_.rows.empty();
        const double trace = arma::accu(arma::vec(diagonal(impl(candidates), run_)));
        // One landmark explains the samples' mean, which may be nearly all of the trace and yet
        // tells no two of them apart. So the aim is a part of the rest.
        const double enough =
            may_stop && aim > 0 ? aim * trace * varying_share(impl(candidates)) : 0;
        const PivotedCholesky cholesky(impl(candidates), rank, enough, run_, {}, {},
                                       may_stop && !options_.error
                                           ? PivotedCholesky::Draw::evenly_and_outliers
                                           : PivotedCholesky::Draw::by_diagonal);

        Indices pivots = cholesky.pivots();
        if (enough > 0) {
            pivots.resize(cholesky.least_rank(enough));
        }
        if (pivots.empty()) { // the kernel is 0 everywhere
            return {{0}, arma::ones(1, 1)};
        }
        return {pivots, cholesky.lower()(0, 0, arma::size(pivots.size(), pivots.size()))};
    }

    Gram approximate(Index rank, double aim) const {
        const Indices places = draw_pool(rank);
        const Samples pool = peers_->collect(samples_, places);
        // Which pivots are kept turns on rounding, which differs between processors.
        auto [pivots, lower] =
            peers_->own() == 0 ? choose(pool, rank, aim) : std::pair<Indices, arma::mat>();
        const std::vector<double> agreed =
            peers_->gather(std::vector<double>(pivots.begin(), pivots.end()));
        pivots.assign(agreed.begin(), agreed.end());
        lower.set_size(pivots.size(), pivots.size());
        const Features features(kernel_, compact(pool.subset(pivots)),
                                peers_->from_first(std::move(lower)), samples_, peers_, run_);
        const double error = missed_trace(features, run_);
        return make_feature_gram(features, {fmt::format("{} Nystroem landmarks", pivots.size()),
                                            error, error, gather(places, pivots), options_});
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

double missed_trace(const Features& features, const Run& run) {
    const auto [first, total] = features.peers().share(features.size());
    Indices rows;
    for (const Index position : Generator(run.seed() + 1).choose(total, error_sample)) {
        if (position >= first && position < first + features.size()) {
            rows.push_back(position - first);
        }
    }
    arma::vec traces(2, arma::fill::zeros);
    const Index step = features.block_size(run);
    for (Index done = 0; done < std::ssize(rows); done += step) {
        run.check();
        traces[0] += arma::accu(arma::square(features.columns(
            IndexSpan(rows).subspan(done, std::min(step, std::ssize(rows) - done)))));
    }
    if (!rows.empty()) {
        traces[1] =
            arma::accu(arma::vec(BoundKernel(features.kernel(), features.all_samples().subset(rows))
                                     .diagonal(sequence(std::ssize(rows)))));
    }
    traces = features.peers().sum(traces);
    return traces[1] > 0 ? std::max(0.0, 1 - traces[0] / traces[1]) : 0;
}

Gram nystroem_among(std::shared_ptr<const Peers> peers, const Kernel& kernel,
                    const Samples& samples, const NystroemOptions& options,
                    const Control& control) {
    const Run run(control);
    const auto [resolved, traits] = [&] {
        const BoundKernel bound(kernel, samples, run, *peers);
        return std::pair(bound.kernel(), bound.traits());
    }();
    return find_landmarks(resolved, samples, options, std::move(peers),
                          run.claim({.per_thread = traits.thread_bytes()}, "finding landmarks"));
}

Samples plain_samples(std::string_view purpose, const Gram& gram) {
    const std::optional<Samples> samples = impl(gram).samples();
    if (!samples) {
        fail("the Gram is centred, scaled, repaired or of low rank, but {} needs the kernel's own "
             "values",
             purpose);
    }
    return *samples;
}

} // namespace detail

Gram nystroem(const Gram& gram, const NystroemOptions& options, const Control& control) {
    return detail::find_landmarks(
        gram.kernel(), detail::plain_samples("a Nystroem approximation", gram), options,
        detail::Peers::alone(), start_run(control, detail::impl(gram), "finding landmarks"));
}

} // namespace mercer

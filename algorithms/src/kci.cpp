// With centred Grams and R = ε(K_z + εI)⁻¹, the test compares A = R·K_x·R with B = R·K_y·R, where x
// has z/2 joined to it. Each Gram is Φ·Φᵀ for features on landmarks, so A and B are the Grams of
// the residuals of Φ_x and Φ_y after a ridge regression on Φ_z.

#include <mercer/algorithms/kci.hpp>
#include <mercer/detail/low_rank/features.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/vectors.hpp>
#include <mercer/kernels/vectors.hpp>

#include <boost/math/special_functions/gamma.hpp>

namespace mercer {
namespace detail::conditional {
namespace {

constexpr auto purpose = "this test of conditional independence";
constexpr Index least_samples = 10;
constexpr Index most_rank = 1000;
/// The test keeps its level on any features of x and y, and the leading ones give its power.
constexpr Index tested_rank = 64;
/// Enough for the kernel on one column of z.
constexpr Index column_rank = 40;
/// The part of its trace that the landmarks may miss of the kernel on z.
constexpr double most_missed = 0.05;

/// Without the columns that are constant.
arma::mat standardised(const arma::mat& given, std::string_view name, Index size) {
    if (given.n_cols == 0) {
        return arma::mat(size, 0);
    }
    require_operand(fmt::format("rows of {}", name), given, size);
    Indices varying = sequence(columns_of(given));
    std::erase_if(varying, [&](Index j) {
        return is_rounding_noise(given.col(j).max() - given.col(j).min(),
                                 arma::abs(given.col(j)).max());
    });
    arma::mat result = given.cols(to_uvec(varying));
    result.each_col([](arma::vec& column) {
        column /= arma::abs(column).max(); // so that its squares cannot overflow
        column = (column - arma::mean(column)) / arma::stddev(column);
    });
    return result;
}

/// The features of every sample: those of z, then of x, then of y.
class FeatureTable {
public:
    FeatureTable(const arma::mat& x, const arma::mat& y, const arma::mat& z, Index rank,
                 const Run& run)
        : run_(run) {
        const Index n = rows_of(x);
        const auto given = static_cast<double>(std::max<Index>(columns_of(z), 1));
        const double column_variance = std::pow(n < 200 ? 1.2 : n < 1200 ? 0.7 : 0.4, 2);
        double variance = column_variance * given;
        if (z.n_cols > 0) {
            // What the landmarks miss of a narrow kernel would be left in both residuals, and pass
            // for dependence. A kernel on each column then restores the finer detail.
            Gram joint = approximate(z, variance, {.rank = rank});
            while (approximation_error(joint) > most_missed) {
                variance *= 2;
                joint = approximate(z, variance, {.rank = rank});
            }
            add(joint, 1);
        }
        const Index each = std::min(rank / static_cast<Index>(given), column_rank);
        for (arma::uword j = 0; j < z.n_cols && z.n_cols > 1 && each >= 3; ++j) {
            add(approximate(z.col(j), column_variance, {.rank = each}), 1 / std::sqrt(given));
        }
        rank_z = width;
        const auto add_tested = [&](const arma::mat& values, arma::uword own_columns) {
            const double widened =
                variance * std::max(static_cast<double>(own_columns) / given, 1.0);
            add(approximate(values, widened, {.rank = tested_rank, .error = 1e-3}), 1);
        };
        add_tested(arma::join_rows(x, z / 2), x.n_cols);
        rank_x = width - rank_z;
        add_tested(y, y.n_cols);
    }

    /// With a row for each of the samples.
    arma::mat rows(IndexSpan samples) const {
        constexpr Index step = 128;
        const Index count = std::ssize(samples);
        arma::mat result = blank_matrix(count, width);
        run_.parallel(divide_up(count, step), heavy_task, [&](Index piece) {
            run_.check();
            const IndexSpan some =
                samples.subspan(piece * step, std::min(step, count - piece * step));
            for (const Part& part : parts_) {
                const arma::mat features = part.features.columns(some);
                result(piece * step, part.first, arma::size(some.size(), features.n_rows)) =
                    part.scale * features.t();
            }
        });
        return result;
    }

    Index width = 0;
    Index rank_z = 0;
    Index rank_x = 0;

private:
    struct Part {
        Features features;
        double scale;
        Index first;
    };

    Gram approximate(const arma::mat& values, double variance,
                     const NystroemOptions& options) const {
        const std::function<double()> fraction = [] { return 0.0; };
        const Control control = run_.nested(1, "finding landmarks", fraction);
        return nystroem(Gram(rbf({.gamma = 0.5 / variance}), Samples::rows(values), control),
                        options, control);
    }
    void add(const Gram& gram, double scale) {
        parts_.push_back({*impl(gram).features(), scale, width});
        width += parts_.back().features.rank();
    }

    const Run& run_;
    std::vector<Part> parts_;
};

/// The ridge regression of the other features on those of z, with an intercept.
struct Regression {
    Regression(const FeatureTable& table, const std::vector<Indices>& batches, Index size,
               double epsilon, const Run& run) {
        arma::mat scatter(table.width, table.width, arma::fill::zeros);
        means.zeros(table.width);
        for (const Indices& batch : batches) {
            const arma::mat features = table.rows(batch);
            scatter += cross_product(features, run);
            means += arma::sum(features, 0) / static_cast<double>(size);
        }
        const Index rank = table.rank_z;
        scatter.each_col([&, j = 0](arma::vec& column) mutable {
            column -= static_cast<double>(size) * means[j++] * means.t();
        });
        arma::mat inverse;
        if (rank > 0) {
            inverse = scatter(0, 0, arma::size(rank, rank)) + epsilon * arma::eye(rank, rank);
            inverse = Cholesky::of_nearly_definite(std::move(inverse), run).inverse(run);
        }
        weights = times(inverse, scatter.head_rows(rank).eval().tail_cols(table.width - rank), run);
        const arma::mat square = epsilon * cross_product(inverse, run);
        leverage_form = inverse + square;
        fourth_trace = static_cast<double>(size - 1 - rank) +
                       epsilon * epsilon * arma::accu(arma::square(square));
    }

    arma::rowvec means;
    arma::mat weights;
    arma::mat leverage_form; ///< G, where R² = I − 11ᵀ/n − Φ_z·G·Φ_zᵀ.
    double fourth_trace;     ///< Of R⁴.
};

/// Σᵢⱼ (aᵢ·aⱼ)²·(bᵢ·bⱼ)² over the rows of a and b.
double sum_of_squared_products(const arma::mat& a, const arma::mat& b, const Run& run) {
    constexpr Index step = 64;
    const arma::mat a_columns = a.t();
    const arma::mat b_columns = b.t();
    arma::vec sums(divide_up(rows_of(a), step));
    run.parallel(rows_of(sums), heavy_task, [&](Index piece) {
        run.check();
        const Index first = piece * step;
        const Index count = std::min(step, rows_of(a) - first);
        const auto up_to_diagonal = [&](const arma::mat& columns) {
            return transposed_times(columns_view(columns, 0, first + count),
                                    columns_view(columns, first, count), Run::serial());
        };
        const arma::mat squares =
            arma::square(up_to_diagonal(a_columns) % up_to_diagonal(b_columns));
        sums[piece] = 2 * arma::accu(squares) - arma::accu(squares.tail_rows(count));
    });
    return arma::accu(sums);
}

/// Random sets of about `height` samples each, which together hold them all.
std::vector<Indices> random_batches(Index size, Index height, std::uint64_t seed) {
    std::vector<Indices> batches(divide_up(size, height));
    for (std::size_t k = 0; const Index sample : Generator(seed).shuffled(sequence(size))) {
        batches[k++ % batches.size()].push_back(sample);
    }
    return batches;
}

KciResult test(const FeatureTable& table, Index size, Index height, double epsilon,
               const Run& run) {
    const std::vector<Indices> batches = random_batches(size, height, run.seed());
    const Regression regression(table, batches, size, epsilon, run);
    const auto n = static_cast<double>(size);
    const Index rank_y = table.width - table.rank_z - table.rank_x;
    arma::mat covariance(table.rank_x, rank_y, arma::fill::zeros);
    double mean = 0;
    double on_diagonal = 0;
    double off_diagonal = 0; // summed over the pairs within each batch, which stand for all
    double pairs = 0;
    double diagonal_squares = 0; // of R²
    for (double done = 0; const Indices& batch : batches) {
        run.report("testing", done++ / static_cast<double>(batches.size()));
        arma::mat features = table.rows(batch);
        features.each_row() -= regression.means;
        const arma::mat of_z = columns_view(features, 0, table.rank_z);
        arma::mat residuals = features.tail_cols(table.rank_x + rank_y);
        add_product(residuals, -1, of_z, regression.weights, run);
        const arma::mat a = columns_view(residuals, 0, table.rank_x);
        const arma::mat b = columns_view(residuals, table.rank_x, rank_y);
        covariance += transposed_times(a, b, run);

        const arma::vec own = arma::sum(arma::square(a), 1) % arma::sum(arma::square(b), 1);
        mean += arma::accu(own);
        on_diagonal += arma::dot(own, own);
        off_diagonal += sum_of_squared_products(a, b, run) - arma::dot(own, own);
        pairs += static_cast<double>(batch.size() * (batch.size() - 1));
        const arma::vec leverages = arma::sum(times(of_z, regression.leverage_form, run) % of_z, 1);
        diagonal_squares += arma::accu(arma::square(1 - 1 / n - leverages));
    }
    const double statistic = arma::accu(arma::square(covariance));
    // The regression correlates the samples' residuals, so the statistic has more terms than the
    // diagonal shows. Each adds to its mean and to its variance.
    const double inflation = std::max(regression.fourth_trace / diagonal_squares, 1.0);
    mean *= inflation;
    const double variance = 2 * inflation * (on_diagonal + off_diagonal * n * (n - 1) / pairs);
    if (!(variance > 0 && mean > 0)) {
        return {statistic, 1};
    }
    return {statistic, boost::math::gamma_q(mean * mean / variance, statistic * mean / variance)};
}

} // namespace
} // namespace detail::conditional

KciResult kci(const arma::mat& x, const arma::mat& y, const arma::mat& z, const KciOptions& options,
              const Control& control) {
    using namespace detail;
    using namespace detail::conditional;
    require_positive("epsilon", options.epsilon);
    require_positive("rank", options.rank.value_or(1));
    const Index n = rows_of(x);
    if (n < least_samples || x.n_cols == 0 || y.n_cols == 0) {
        fail("x is {} by {} and y is {} by {}, but each needs a column and at least {} rows", n,
             x.n_cols, y.n_rows, y.n_cols, least_samples);
    }
    // The columns are copied a few times. A batch of features and some squares of them follow.
    const auto columns = static_cast<double>(x.n_cols + y.n_cols + 2 * z.n_cols + 1);
    const auto bytes_at = [](double rank) { return 96 * std::pow(2 * rank + 2 * tested_rank, 2); };
    const Run whole = Run(control).claim(
        {.held = 32 * static_cast<double>(n) * columns,
         .later = bytes_at(static_cast<double>(std::min(n, options.rank.value_or(column_rank))))},
        purpose);
    require_cpu("a test of conditional independence", whole);
    Index rank = std::min({n / 3, static_cast<Index>(7 * std::sqrt(n)), most_rank});
    while (rank > column_rank &&
           bytes_at(static_cast<double>(rank)) > static_cast<double>(whole.memory())) {
        rank = rank * 9 / 10;
    }
    rank = options.rank.value_or(rank);

    const arma::mat own_x = standardised(x, "x", n);
    const arma::mat own_y = standardised(y, "y", n);
    const arma::mat own_z = standardised(z, "z", n);
    if (own_x.is_empty() || own_y.is_empty()) { // a constant is independent of everything
        return {};
    }
    const FeatureTable table(own_x, own_y, own_z, rank, whole);
    const Index height =
        std::clamp<Index>(whole.memory() / (64 * (table.width + 64 * whole.threads())), 64, 2048);
    return test(table, n, height, options.epsilon, whole);
}

KciResult kci(const Samples& x, const Samples& y, const Samples& z, const KciOptions& options,
              const Control& control) {
    return kci(x.to_matrix(), y.to_matrix(), z.to_matrix(), options, control);
}

} // namespace mercer

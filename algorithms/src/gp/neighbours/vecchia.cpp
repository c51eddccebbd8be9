#include "gp/neighbours/vecchia.hpp"

#include <mercer/detail/dense/jitter.hpp>
#include <mercer/detail/samples/storage.hpp>

#include <numbers>

namespace mercer::detail::gp {
namespace {

constexpr Index rows_at_once = 32 * Conditionals::lanes;
/// The neighbours are found again when one axis has been stretched by this much beside the others.
constexpr double most_stretch = 1.5;

/// The logarithm of each axis's part of the spread. One that is under `least` decides no neighbour.
arma::vec shape_of(const arma::mat& coordinates, const arma::vec& metric, double least) {
    const arma::mat some = coordinates.cols(to_uvec(spread(columns_of(coordinates), 1024)));
    return arma::log(arma::normalise(arma::stddev(some, 1, 1) % metric) + least);
}

} // namespace

/// Over some rows, with ε the whitened residuals about the last intercepts, and u the whitened
/// ones.
struct VecchiaInference::Sums {
    arma::vec squares;  ///< Σ ε², for each target.
    arma::vec products; ///< Σ ε·u
    double ones = 0;    ///< Σ u², which is 1ᵀA⁻¹1.
    double log_determinant = 0;
    double in_noise = 0;
    arma::mat in_coordinates = {};
    arma::vec in_formula = {};
};

VecchiaInference::VecchiaInference(const Data& data, const Run& run)
    : data_(data), count_(std::min(data.neighbours, data.size() - 1)),
      run_(run.claim({.held = static_cast<double>(data.size()) *
                              static_cast<double>(4 * count_ + 100 + 8 * columns_of(data.y))},
                     fmt::format("a Gaussian process with {} neighbours", count_))),
      samples_(data.own_samples()), intercepts_(data.y.n_cols, arma::fill::zeros) {}

void VecchiaInference::put_in_spatial_order(const arma::mat& points) {
    order_ = spatial_order(points, spatial_group, run_);
    samples_ = compact(samples_.subset(order_));
    shares_ = data_.shares(to_uvec(order_));
    targets_ = data_.y.rows(to_uvec(order_)).t();
    ranks_ = gather(Generator(run_.seed()).shuffled(sequence(data_.size())), order_);
}

double VecchiaInference::locate(const StationaryKernel& kernel, double noise,
                                bool may_search_again) {
    arma::mat& coordinates = sites_.coordinates;
    const Reservation for_trees =
        run_.reserve(40 * static_cast<double>(data_.size() * kernel.dimensions()), "neighbours");
    coordinates = kernel.coordinates_of(samples_, run_);
    const double share = static_cast<double>(count_ + 1) / static_cast<double>(data_.size());
    const arma::vec metric = kernel.metric(coordinates, share);
    if (order_.empty()) {
        put_in_spatial_order(coordinates.each_col() % metric);
        coordinates = coordinates.cols(to_uvec(order_)).eval();
    }
    // Two views may coincide at some values of the parameters, and so change the dimensions.
    const arma::vec shape = shape_of(coordinates, metric, share);
    if (shape.n_elem != shape_.n_elem ||
        (may_search_again && arma::range(shape - shape_) > std::log(most_stretch))) {
        neighbours_ = {};
        neighbours_ = earlier_neighbours(coordinates.each_col() % metric, ranks_, count_, run_);
        shape_ = shape;
    }
    const double jitter = safe_jitter(kernel.variance(), noise * shares_.min());
    sites_.noises = noise * shares_ + jitter;
    return jitter;
}

std::span<const Neighbour> VecchiaInference::neighbours_of(Index row) const {
    return std::span(neighbours_).subspan(row * count_, std::min(count_, ranks_[row]));
}

arma::vec VecchiaInference::for_each_group(const StationaryKernel& kernel, const Run& run,
                                           const GroupUser& use) const {
    std::vector<std::optional<Conditionals>> groups(run.lanes());
    groups[0].emplace(kernel, sites_, count_);
    const auto cycles = static_cast<double>(rows_at_once * 10 * count_ * count_);
    run.deal(divide_up(data_.size(), rows_at_once), run.lanes(), cycles, [&](Index lane, Index k) {
        Conditionals& group =
            groups[lane] ? *groups[lane] : groups[lane].emplace(kernel, sites_, count_);
        const Index end = std::min(data_.size(), (k + 1) * rows_at_once);
        for (Index first = k * rows_at_once; first < end; first += Conditionals::lanes) {
            run.check();
            group.clear();
            for (Index row = first; row < std::min(end, first + Conditionals::lanes); ++row) {
                group.add(sites_.coordinates.colptr(row), sites_.noises[row], neighbours_of(row));
            }
            group.solve();
            use(lane, first, group);
        }
    });
    arma::vec in_formula = 0 * groups[0]->blocks.in_formula;
    for (const std::optional<Conditionals>& group : groups) {
        in_formula += group ? group->blocks.in_formula : arma::vec(0 * in_formula);
    }
    return in_formula;
}

/// With w the whitening and r the residuals, a row's gradient is vᵀ·∂C·w on its own block, where v
/// is the sum over the targets of ½·(ε² − 1)·w + ε·C_NN⁻¹·r_N.
void VecchiaInference::add_group(Index first, Conditionals& group, bool with_gradient,
                                 Sums& sums) const {
    const arma::mat& w = group.whitening();
    const arma::vec ones = arma::sum(w, 1);
    sums.ones += arma::dot(ones, ones);
    for (Index lane = 0; lane < group.count(); ++lane) {
        sums.log_determinant -= 2 * std::log(group.precision_root(lane));
    }
    arma::vec excess(Conditionals::lanes, arma::fill::zeros);
    arma::mat v(arma::size(w), arma::fill::zeros);
    for (arma::uword t = 0; t < targets_.n_rows; ++t) {
        const auto residual = [&](Index row) { return targets_.at(t, row) - intercepts_[t]; };
        arma::mat residuals = group.at_neighbours(residual);
        for (Index lane = 0; lane < group.count(); ++lane) {
            residuals.at(lane, count_) = residual(first + lane);
        }
        const arma::vec whitened = arma::sum(residuals % w, 1);
        sums.squares[t] += arma::dot(whitened, whitened);
        sums.products[t] += arma::dot(whitened, ones);
        excess += (arma::square(whitened) - 1) / 2;
        residuals.each_col() %= whitened;
        v += residuals;
    }
    if (!with_gradient) {
        return;
    }
    v = group.divided(std::move(v));
    v += w.each_col() % excess;
    group.blocks.differentiate(v.memptr(), w.memptr());
    for (Index lane = 0; lane < group.count(); ++lane) {
        const auto add_to = [&](Index j, Index row) {
            group.blocks.add_slopes(lane, j, sums.in_coordinates.colptr(row));
            return v.at(lane, j) * w.at(lane, j) * shares_[row];
        };
        double in_noise = add_to(count_, first + lane);
        for (Index j = 0; const Neighbour row : group.neighbours(lane)) {
            in_noise += add_to(j++, row);
        }
        sums.in_noise += in_noise;
    }
}

VecchiaInference::Sums VecchiaInference::sum_all(const StationaryKernel& kernel,
                                                 bool with_gradient) const {
    const double coordinate_bytes = 8 * static_cast<double>(sites_.coordinates.n_elem);
    const Run run =
        run_.claim({.held = 3 * coordinate_bytes,
                    .per_thread = 1.5 * (StationaryKernel::Blocks::bytes(kernel, count_ + 1) +
                                         (with_gradient ? coordinate_bytes : 0))},
                   fmt::format("a Gaussian process with {} neighbours", count_));
    std::vector parts(run.lanes(), Sums{0 * intercepts_, 0 * intercepts_});
    for (Sums& part : parts) {
        part.in_coordinates.zeros(kernel.dimensions(), with_gradient ? data_.size() : 0);
    }
    const arma::vec in_formula =
        for_each_group(kernel, run, [&](Index lane, Index first, Conditionals& group) {
            add_group(first, group, with_gradient, parts[lane]);
        });
    Sums total = std::move(parts[0]);
    for (const Sums& part : std::span(parts).subspan(1)) {
        total.squares += part.squares;
        total.products += part.products;
        total.ones += part.ones;
        total.log_determinant += part.log_determinant;
        total.in_noise += part.in_noise;
        total.in_coordinates += part.in_coordinates;
    }
    total.in_formula = in_formula;
    return total;
}

Evaluation VecchiaInference::evaluate(const Hyperparameters& hyperparameters,
                                      const std::vector<bool>* wanted) {
    const bool with_gradient = wanted != nullptr;
    const StationaryKernel kernel(hyperparameters.kernel, samples_, wanted, run_);
    Evaluation result{.jitter = locate(kernel, hyperparameters.noise, with_gradient),
                      .method = fmt::format("Vecchia's approximation with {} neighbours", count_)};
    const auto rows = static_cast<double>(data_.size());
    // The gradient is taken at the last intercepts, and again if they prove to be far off. What is
    // left moves the peak by about a millionth in the log likelihood.
    Sums sums;
    arma::vec shifts;
    for (int pass = 0; pass < 2; ++pass) {
        sums = sum_all(kernel, with_gradient);
        require_decomposable(sums.squares.is_finite() && sums.ones > 0);
        shifts = sums.products * (data_.has_intercept ? 1 / sums.ones : 0);
        intercepts_ += shifts;
        if (arma::dot(shifts, sums.products) <= (with_gradient ? 1e-6 : 1e3) * rows) {
            break;
        }
    }
    const auto count = static_cast<double>(data_.y.n_cols);
    result.squares = (sums.squares - shifts % sums.products).t();
    result.value = -(arma::accu(result.squares) +
                     count * (sums.log_determinant + rows * std::log(2 * std::numbers::pi))) /
                   2;
    result.intercepts = intercepts_.t();
    result.intercept_precision = sums.ones;
    if (with_gradient) {
        result.gradient =
            arma::join_cols(kernel.gradient(samples_, sums.in_formula, sums.in_coordinates, run_),
                            arma::vec{sums.in_noise});
    }
    return result;
}

void VecchiaInference::keep_factor(const Hyperparameters& hyperparameters) {
    const StationaryKernel kernel(hyperparameters.kernel, samples_, nullptr, run_);
    locate(kernel, hyperparameters.noise, true);
    factor_.set_size(count_ + 1, data_.size());
    const Run run =
        run_.claim({.per_thread = 1.5 * StationaryKernel::Blocks::bytes(kernel, count_ + 1)},
                   "a preconditioner");
    for_each_group(kernel, run, [&](Index /*lane*/, Index first, Conditionals& group) {
        factor_.cols(first, first + group.count() - 1) =
            group.whitening().head_rows(group.count()).t();
    });
}

arma::mat VecchiaInference::divide(const arma::mat& r) const {
    const arma::uvec order = to_uvec(order_);
    arma::mat result(arma::size(r));
    run_.parallel(columns_of(r), 4 * static_cast<double>(factor_.n_elem), [&](Index column) {
        const arma::vec given = r.col(column).eval()(order);
        arma::vec sums(r.n_rows, arma::fill::zeros);
        for (Index row = 0; row < data_.size(); ++row) {
            const double* const whitening = factor_.colptr(row);
            const std::span<const Neighbour> near = neighbours_of(row);
            const double innovation = std::transform_reduce(
                near.begin(), near.end(), whitening, whitening[count_] * given[row], std::plus(),
                [&](Neighbour other, double entry) { return entry * given[other]; });
            sums[row] += whitening[count_] * innovation;
            for (std::size_t j = 0; j < near.size(); ++j) {
                sums[near[j]] += whitening[j] * innovation;
            }
        }
        result(order, arma::uvec{static_cast<arma::uword>(column)}) = sums;
    });
    return result;
}

std::unique_ptr<Inference> make_vecchia_inference(const Data& data, const Run& run) {
    return std::make_unique<VecchiaInference>(data, run);
}

} // namespace mercer::detail::gp

// Each source's centred Gram matrix is G·Gᵀ with GᵀG = diag(l). With c = nκ/2 and h = √l/(l + c),
// the columns of Y = G·diag(h) are rU, so R is YᵀY with identity blocks on its diagonal.
//
// Everything is a sum over the samples, so they are taken a block at a time: one pass for each
// source's G, one for R, and one for the slopes. Kernel values are kept between them if they fit.

#include "ica/contrast.hpp"

#include <mercer/detail/kernel/kernel_node.hpp>
#include <mercer/detail/solvers/pivoted_cholesky.hpp>

namespace mercer::detail::ica {
namespace {

/// One sample from each of this many intervals stands for the rest, when landmarks are chosen.
constexpr Index intervals = 256;

Kernel gaussian(double sigma) { // this layer cannot see the table of kernels
    static const KernelType type{.name = "rbf",
                                 .formula = {},
                                 .parameters = {{"gamma", Rule::positive}},
                                 .form = Form::gaussian,
                                 .build = [](KernelNode&, const Builder& x) {
                                     return math::exp(-x.parameter("gamma") * x.squared_distance());
                                 }};
    return make_kernel(type, {0.5 / (sigma * sigma)});
}

Samples numbers(const arma::vec& values) {
    return Samples::borrow({values.memptr(), values.n_elem}, 1);
}

arma::vec representatives(const arma::subview_col<double>& source) {
    const double low = source.min();
    const double scale = (intervals - 1) / (source.max() - low + 1e-300);
    arma::vec chosen(intervals, arma::fill::value(arma::datum::nan));
    for (arma::uword i = 0; i < source.n_elem; ++i) {
        chosen[static_cast<Index>((source[i] - low) * scale)] = source[i];
    }
    return chosen(arma::find_finite(chosen));
}

/// One source in terms of a few landmarks.
struct Factor {
    void choose_landmarks(const Kernel& kernel, const arma::subview_col<double>& source) {
        const Run& run = Run::serial();
        const arma::vec candidates = representatives(source);
        const Gram gram(kernel, numbers(candidates));
        const double trace = arma::accu(arma::vec(diagonal(impl(gram), run)));
        const PivotedCholesky cholesky(impl(gram), intervals, 1e-7 * trace, run);
        places = candidates(to_uvec(cholesky.pivots()));
        landmarks.emplace(kernel, Samples::rows(arma::mat(places)));
        map = divide_by_lower(cholesky.lower(), arma::eye(places.n_elem, places.n_elem), true);
    }

    /// k(source, landmarks)
    arma::mat values_at(const arma::vec& source) const {
        arma::mat values(source.n_elem, places.n_elem, arma::fill::none);
        fill_entries(landmarks->on(numbers(source)), sequence(rows_of(source)), *landmarks,
                     sequence(rows_of(places)), values, Run::serial());
        return values;
    }

    /// The derivative of each of those `values`, as its sample moves.
    arma::mat rates_at(const arma::vec& source, const arma::mat& values) const {
        const KernelNode& kernel = impl(landmarks->kernel());
        if (kernel.type->form == Form::gaussian) {
            const double factor = 2 * kernel.number("gamma");
            arma::mat rates(arma::size(values), arma::fill::none);
            for (arma::uword j = 0; j < places.n_elem; ++j) {
                rates.col(j) = factor * (places[j] - source) % values.col(j);
            }
            return rates;
        }
        constexpr double step = 1e-5;
        return (values_at(source + step) - values_at(source - step)) / (2 * step);
    }

    /// Turns `map` to the axes of the centred features, given their sums and sums of products.
    void diagonalize(const arma::rowvec& sums, const arma::mat& products, double count, double c) {
        const Eigenpairs pairs =
            eigendecompose(arma::symmatu(products - sums.t() * sums / count), Run::serial());
        const arma::uword kept = arma::accu(pairs.values > 1e-4 * c); // the rest add under 1e-8
        map *= pairs.vectors.head_cols(kept);
        mean = sums * pairs.vectors.head_cols(kept) / count;
        l = pairs.values.head(kept);
        h = (arma::sqrt(l) / (l + c)).t();
    }

    arma::vec places;
    std::optional<BoundKernel> landmarks;
    arma::mat map; ///< G = values·map − mean
    arma::rowvec mean;
    arma::vec l;
    arma::rowvec h;
    std::vector<arma::mat> kept_values; ///< By block, if they fit.
};

/// The contrast at one matrix of sources.
class Evaluation {
public:
    Evaluation(const Kernel& kernel, double kappa, const arma::mat& sources, const Run& run)
        : sources_(sources), c_(static_cast<double>(sources.n_rows) * kappa / 2), run_(run),
          factors_(sources.n_cols) {
        for_each_source([&](Index i) { factors_[i].choose_landmarks(kernel, sources.col(i)); });
        Index landmarks = 1;
        for (const Factor& f : factors_) {
            landmarks += rows_of(f.places);
        }
        step_ = std::clamp<Index>(run.batch_bytes() / (24 * landmarks), 128, 512);
        const auto bytes = static_cast<double>(8 * landmarks * rows_of(sources));
        const bool keeps = 2 * bytes <= static_cast<double>(run.memory());
        for_values_ = run.reserve(keeps ? bytes : 0, "this ICA");
        for_each_source([&](Index i) { measure(i, keeps); });
        for (const Factor& f : factors_) {
            starts_.push_back(starts_.back() + rows_of(f.l));
        }
        for_squares_ = run.reserve(8 * 7 * std::pow(starts_.back(), 2), "this ICA");
    }

    double contrast(Contrast kind, arma::mat* slopes) const {
        const Index size = starts_.back();
        if (slopes != nullptr) {
            slopes->zeros(arma::size(sources_));
        }
        if (size == 0) {
            return 0;
        }
        arma::mat moments(size, size, arma::fill::zeros); // of every source's G, side by side
        const Index workers = std::clamp<Index>(run_.memory() / (16 * size * size), 1,
                                                std::min(run_.threads(), blocks()));
        std::vector<arma::mat> parts(workers, moments);
        run_.parallel(workers, heavy_task, [&](Index worker) {
            for (Index block = worker; block < blocks(); block += workers) {
                run_.check();
                const blas::Turn turn;
                const arma::mat g = features(values_of(block));
                blas::add_square(view_of(parts[worker]), 1, view_of(g).t());
            }
        });
        for (; !parts.empty(); parts.pop_back()) {
            moments += arma::symmatu(parts.back());
        }

        arma::rowvec h;
        arma::mat off_diagonal(size, size, arma::fill::ones);
        for (std::size_t i = 0; i < factors_.size(); ++i) {
            h = arma::join_rows(h, factors_[i].h);
            if (!factors_[i].l.is_empty()) {
                off_diagonal(range(i), range(i)).zeros();
            }
        }
        const Eigenpairs r =
            eigendecompose(moments % (h.t() * h) % off_diagonal + arma::eye(size, size), run_);
        const arma::uword used = kind == Contrast::kgv ? size : 1;
        const arma::vec values = arma::clamp(r.values.tail(used), 1e-300, arma::datum::inf);
        if (slopes != nullptr) {
            const arma::mat vectors = r.vectors.tail_cols(used);
            arma::mat pulls = -(vectors * (vectors.each_row() / values.t()).t()) % off_diagonal;
            pulls.each_col() %= h.t(); // the derivative in Y is G times this
            find_slopes(in_features(moments, std::move(pulls)), *slopes);
        }
        return -arma::accu(arma::log(values)) / 2;
    }

private:
    Index blocks() const { return divide_up(rows_of(sources_), step_); }
    arma::span rows(Index block) const {
        return arma::span(block * step_, std::min((block + 1) * step_, rows_of(sources_)) - 1);
    }
    /// A source's columns of G.
    arma::span range(std::size_t i) const { return arma::span(starts_[i], starts_[i + 1] - 1); }

    void for_each_source(const std::function<void(Index)>& task) const {
        run_.parallel(columns_of(sources_), heavy_task, [&](Index i) {
            run_.check();
            const blas::Turn turn;
            task(i);
        });
    }

    void measure(Index i, bool keeps) {
        Factor& f = factors_[i];
        arma::rowvec sums(f.places.n_elem, arma::fill::zeros);
        arma::mat products(f.places.n_elem, f.places.n_elem, arma::fill::zeros);
        for (Index block = 0; block < blocks(); ++block) {
            run_.check();
            arma::mat values = f.values_at(sources_(rows(block), i));
            const arma::mat g = values * f.map;
            sums += arma::sum(g);
            products += g.t() * g;
            if (keeps) {
                f.kept_values.push_back(std::move(values));
            }
        }
        f.diagonalize(sums, products, static_cast<double>(sources_.n_rows), c_);
    }

    std::vector<arma::mat> values_of(Index block) const {
        std::vector<arma::mat> values;
        values.reserve(factors_.size());
        for (std::size_t i = 0; i < factors_.size(); ++i) {
            if (const Factor& f = factors_[i]; f.kept_values.empty()) {
                values.push_back(f.values_at(sources_(rows(block), i)));
            } else {
                values.push_back(columns_view(f.kept_values[block], 0, rows_of(f.places)));
            }
        }
        return values;
    }

    arma::mat features(const std::vector<arma::mat>& values) const {
        arma::mat g(values[0].n_rows, starts_.back(), arma::fill::none);
        for (std::size_t i = 0; i < factors_.size(); ++i) {
            if (const Factor& f = factors_[i]; !f.l.is_empty()) {
                arma::mat own(g.colptr(starts_[i]), g.n_rows, f.l.n_elem, false, true);
                own = values[i] * f.map;
                own.each_row() -= f.mean;
            }
        }
        return g;
    }

    /// The matrix that G multiplies to give the derivative in G, from the one for the derivative in
    /// Y. The derivative of the matrix function h(GᵀG) has divided differences.
    arma::mat in_features(const arma::mat& moments, arma::mat pulls) const {
        for (std::size_t i = 0; i < factors_.size(); ++i) {
            if (const Factor& f = factors_[i]; !f.l.is_empty()) {
                const arma::vec roots = arma::sqrt(f.l);
                arma::mat b = moments.rows(range(i)) * pulls.cols(range(i));
                for (arma::uword j = 0; j < b.n_cols; ++j) {
                    b.col(j) %=
                        (c_ - roots * roots[j]) / ((roots + roots[j]) % (f.l + c_) * (f.l[j] + c_));
                }
                pulls.cols(range(i)).each_row() %= f.h;
                pulls(range(i), range(i)) += b + b.t();
            }
        }
        return pulls;
    }

    void find_slopes(const arma::mat& weights, arma::mat& slopes) const {
        run_.parallel(blocks(), heavy_task, [&](Index block) {
            run_.check();
            const blas::Turn turn;
            const std::vector<arma::mat> values = values_of(block);
            const arma::mat pulls = features(values) * weights;
            for (std::size_t i = 0; i < factors_.size(); ++i) {
                if (const Factor& f = factors_[i]; !f.l.is_empty()) {
                    const arma::mat rates = f.rates_at(sources_(rows(block), i), values[i]);
                    slopes(rows(block), i) = arma::sum(pulls.cols(range(i)) * f.map.t() % rates, 1);
                }
            }
        });
    }

    const arma::mat& sources_;
    double c_;
    const Run& run_;
    std::vector<Factor> factors_;
    Indices starts_ = {0};
    Index step_ = 0;
    Reservation for_values_;
    Reservation for_squares_;
};

} // namespace

ContrastFunction::ContrastFunction(const KernelIca& options, Index samples, const Run& run)
    : kernel_(options.kernel.value_or(gaussian(samples < 1000 ? 1 : 0.5))),
      kappa_(options.kappa.value_or(samples < 1000 ? 0.02 : 0.002)), contrast_(options.contrast),
      run_(run) {
    // A parameter that depends on the data is fixed once: every source has variance 1.
    kernel_ = Gram(kernel_, Samples::dense({-1, 1}, 1)).kernel();
    require_semidefinite(
        "ICA", impl(Gram(kernel_, Samples::rows(arma::mat(arma::linspace(-4, 4, 64))))), run);
}

double ContrastFunction::operator()(const arma::mat& sources, arma::mat* slopes) const {
    return Evaluation(kernel_, kappa_, sources, run_).contrast(contrast_, slopes);
}

} // namespace mercer::detail::ica

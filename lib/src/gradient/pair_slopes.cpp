#include "gradient/pair_slopes.hpp"

#include <mercer/detail/samples/vectors.hpp>

namespace mercer::detail {
namespace {

// The slope in x of one feature's term of the L1 and χ² distances.
constexpr auto absolute_slope = [](double x, double z) {
    return (x > z ? 1.0 : 0.0) - (x < z ? 1.0 : 0.0);
};
constexpr auto chi2_slope = [](double x, double z) {
    return x == z ? 0 : (x - z) / (x + z) * (x + 3 * z) / (x + z);
};

} // namespace

arma::mat written_out(const Samples& samples, IndexSpan which, Index height) {
    const Vectors x(samples);
    arma::mat result(height, which.size(), arma::fill::zeros);
    for (std::size_t k = 0; k < which.size(); ++k) {
        double* const own = result.colptr(k);
        x.row(which[k], own).for_each([&](Index j, double value) { own[j] = value; });
    }
    return result;
}

Partners::Partners(const QuantityMeaning& quantity, const Samples& samples, IndexSpan which,
                   Index width)
    : quantity_(quantity), samples_(samples), which_(which), width_(width),
      centre_(sum_size(), arma::fill::zeros) {
    if (quantity.fold) {
        fold_slope_.emplace((quantity.side ? slope_on_diagonal : slope_in_row)(*quantity.fold));
    }
    if (!quantity.side &&
        (quantity.fold || samples.kind() == Samples::Kind::dense || width_ <= 128)) {
        dense_ = written_out(samples, which, sum_size());
        if (quantity.is_distance && quantity.pairing == Pairing::product) {
            centre_ = arma::mean(dense_, 1);
            dense_.each_col() -= centre_;
        }
        dense_.row(width_).ones();
    }
}

/// The sums leave out what z = 0 would give, so that only stored entries are read.
template <typename Slope>
void Partners::add_entries(const Tile& g, const arma::mat& x, arma::mat& sums, Slope slope) const {
    const Vectors z(samples_);
    for (Index c = 0; c < g.columns; ++c) {
        const Row partner =
            dense_.is_empty()
                ? z[which_[g.first_column + c]]
                : Row{{dense_.colptr(g.first_column + c), static_cast<std::size_t>(width_)}};
        for (Index r = 0; r < g.rows; ++r) {
            const double amount = g.values.as<double>()[r * g.stride() + c];
            const double* const own = x.colptr(r);
            double* const sum = sums.colptr(r);
            partner.for_each([&](Index j, double value) {
                sum[j] += amount * (slope(own[j], value) - slope(own[j], 0));
            });
            sum[width_] += amount;
        }
    }
}

void Partners::add_fold(const Tile& g, const arma::mat& x, arma::mat& sums) const {
    const Scratch room(g.values.size + g.stride() + g.rows, Precision::f64);
    const Values slopes = room.values().slice(0, g.values.size);
    const Values theirs = room.values().slice(slopes.size, g.stride());
    const Values own = room.values().slice(slopes.size + theirs.size, g.rows);
    const auto count = static_cast<std::size_t>(g.columns);
    theirs.zero();
    for (Index j = 0; j < width_; ++j) {
        for (Index c = 0; c < g.columns; ++c) {
            theirs.set(c, dense_.at(j, g.first_column + c));
        }
        std::copy_n(x.begin_row(j), g.rows, own.as<double>());
        fold_slope_->across(theirs, own, slopes);
        for (Index r = 0; r < g.rows; ++r) {
            sums.at(j, r) += simd::dot({g.row(r).as<double>(), count},
                                       {slopes.as<double>() + r * g.stride(), count});
        }
    }
}

void Partners::add(const Tile& g, const arma::mat& x, arma::mat& sums) const {
    if (quantity_.side) {
        for (Index r = 0; r < g.rows; ++r) {
            sums.at(width_, r) +=
                std::reduce(g.row(r).as<double>(), g.row(r).as<double>() + g.columns);
        }
    } else if (quantity_.fold) {
        add_fold(g, x, sums);
    } else if (quantity_.pairing == Pairing::minimum && !dense_.is_empty()) {
        arma::mat padded = arma::resize(x, sum_size(), x.n_cols);
        padded.row(width_).fill(2); // above the partners' 1, so this row gets the total
        simd::add_signed_sums({g.rows, g.columns, sum_size(), g.values.data, g.stride(),
                               dense_.colptr(g.first_column), sum_size(), sums.memptr(),
                               sum_size()},
                              padded.memptr());
    } else if (quantity_.pairing == Pairing::minimum) {
        add_entries(g, x, sums, absolute_slope);
    } else if (quantity_.pairing == Pairing::harmonic) {
        add_entries(g, x, sums, chi2_slope);
    } else if (dense_.is_empty()) {
        add_entries(g, x, sums, [](double, double z) { return z; });
    } else {
        simd::multiply_add({g.rows, g.columns, sum_size(), g.values.data, g.stride(),
                            dense_.colptr(g.first_column), sum_size(), sums.memptr(), sum_size()});
    }
}

void Partners::finish(const arma::mat& x, const arma::mat& sums, arma::mat& slopes) const {
    for (Index r = 0; r < columns_of(x); ++r) {
        const double total = sums.at(width_, r);
        if (quantity_.fold) {
            slopes.col(r) += quantity_.side ? arma::vec(total * arma::vec(fold_slope_->on_diagonal(
                                                                    {x.colptr(r), x.n_rows})))
                                            : arma::vec(sums.col(r).head(width_));
            continue;
        }
        for (Index j = 0; j < width_; ++j) {
            const double own = x.at(j, r);
            const double sum = sums.at(j, r);
            if (quantity_.pairing == Pairing::product) {
                slopes.at(j, r) += quantity_.side          ? 2 * total * own
                                   : quantity_.is_distance ? 2 * (total * (own - centre_[j]) - sum)
                                                           : sum;
                continue;
            }
            // These overlaps are (x + z − distance)/2, since no entry is negative.
            const double at_zero = quantity_.pairing == Pairing::harmonic ? chi2_slope(own, 0)
                                   : dense_.is_empty()                    ? absolute_slope(own, 0)
                                                                          : 0;
            const double of_distance = sum + total * at_zero;
            slopes.at(j, r) += quantity_.side          ? total
                               : quantity_.is_distance ? of_distance
                                                       : (total - of_distance) / 2;
        }
    }
}

} // namespace mercer::detail

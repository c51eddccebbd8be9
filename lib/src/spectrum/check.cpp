#include "spectrum/witness.hpp"

#include <mercer/detail/solvers/eigenpairs.hpp>

namespace mercer {

namespace detail {

namespace {

/// The worst pairs in the matrix, from one pass over both triangles.
struct PairFaults {
    PairFaults(const GramNode& gram, const Run& run) {
        const Index n = gram.size();
        const Index step =
            std::clamp<Index>(static_cast<Index>(std::sqrt(run.memory() / 32)), 64, 768);
        const arma::vec own = diagonal(gram, run);
        const arma::vec roots = arma::sqrt(arma::clamp(own, 0, arma::datum::inf));
        for (Index i = 0; i < n; i += step) {
            run.report("comparing pairs",
                       1 - std::pow(1 - static_cast<double>(i) / static_cast<double>(n), 2));
            for (Index j = i; j < n; j += step) {
                const Indices rows = sequence(std::min(step, n - i), i);
                const Indices columns = sequence(std::min(step, n - j), j);
                const arma::mat upper = block(gram, rows, columns, run);
                const arma::mat lower = (i == j ? upper : block(gram, columns, rows, run)).t();
                for (Index c = 0; c < std::ssize(columns); ++c) {
                    for (Index r = 0; r < std::ssize(rows); ++r) {
                        see(i + r, j + c, upper.at(r, c), lower.at(r, c),
                            roots[i + r] * roots[j + c]);
                    }
                }
            }
        }
    }

    /// A negative Kᵢᵢ exceeds its limit, 0, too.
    void see(Index i, Index j, double value, double mirrored, double limit) {
        largest = std::max(largest, std::abs(value));
        if (std::abs(value - mirrored) > std::abs(asymmetry.value)) {
            asymmetry = {{i, j}, {}, value - mirrored};
        }
        if (const double over = std::abs(value / 2 + mirrored / 2) - limit; over > excess) {
            excess = over;
            excess_rows = i == j ? Indices{i} : Indices{i, j};
        }
    }

    double largest = 0;
    Witness asymmetry;
    double excess = 0;
    Indices excess_rows;
};

class Checker {
public:
    Checker(const Gram& gram, const Run& run)
        : handle_(gram), gram_(impl(gram)), run_(run), faults_(gram_, run) {
        report_.valid_by_construction = gram_.is_valid();
    }

    MercerReport check() {
        if (fits_squares(gram_.size(), 2, run_)) {
            decompose();
        } else {
            search();
        }
        // A proof outranks a measurement: what a valid kernel shows of either fault is rounding.
        if (!report_.valid_by_construction) {
            report_.satisfies_cauchy_schwarz = faults_.excess <= 4 * report_.tolerance;
            if (is_asymmetric()) {
                report_.verdict = Verdict::asymmetric;
                report_.witness = faults_.asymmetry;
            } else if (report_.witness) {
                report_.verdict = Verdict::indefinite;
                report_.witness = shorten(gram_, *report_.witness, margin(), run_);
            }
        }
        return report_;
    }

private:
    void set_extremes(double lowest, double highest) {
        report_.min_eigenvalue = lowest;
        report_.max_eigenvalue = highest;
        report_.tolerance = static_cast<double>(gram_.size()) * arma::datum::eps *
                            std::max({-lowest, highest, faults_.largest});
        if (report_.valid_by_construction) {
            report_.tolerance = std::max(report_.tolerance, -lowest);
        }
    }

    bool is_asymmetric() const { return std::abs(faults_.asymmetry.value) > report_.tolerance; }
    bool is_indefinite() const { return report_.min_eigenvalue < -report_.tolerance; }
    /// A short witness is weaker than the whole eigenvector, but should stay well clear of
    /// rounding.
    double margin() const {
        return std::sqrt(report_.tolerance) * std::sqrt(-report_.min_eigenvalue);
    }

    /// The cheap witnesses: the worst pair, or a sample of the rows.
    std::optional<Witness> small_witness() const {
        const Index sample =
            std::clamp<Index>(static_cast<Index>(std::sqrt(run_.memory() / 32)), 64, 500);
        for (const Indices& rows : {faults_.excess_rows, spread(gram_.size(), sample)}) {
            if (!rows.empty()) {
                if (Witness witness = lowest_direction(gram_, rows, run_);
                    witness.value < -(is_indefinite() ? margin() : report_.tolerance)) {
                    return witness;
                }
            }
        }
        return {};
    }

    void decompose() {
        run_.report("decomposing", 0);
        arma::mat k = symmetric_block(gram_, sequence(gram_.size()), run_);
        const arma::vec values = eigenvalues(k, run_);
        run_.check();
        set_extremes(values.back(), values.front());
        const arma::vec sizes = arma::abs(values);
        report_.eigenvalues = to_vector(values);
        report_.rank = arma::accu(sizes > report_.tolerance);
        const bool is_full = report_.rank == gram_.size();
        report_.condition_number = is_full ? sizes.max() / sizes.min() : arma::datum::inf;
        report_.verdict = is_full ? Verdict::positive_definite : Verdict::positive_semidefinite;
        if (is_indefinite() && !is_asymmetric()) {
            report_.witness = small_witness();
            if (!report_.witness) {
                report_.witness =
                    lowest_direction(std::move(k), values.back(), report_.tolerance, run_);
            }
        }
    }

    void search() {
        const EigenResult found = lowest_eigenpair(handle_, 30, run_);
        set_extremes(found.values[0], found.opposite);
        if (report_.valid_by_construction || is_asymmetric()) {
            return;
        }
        report_.witness = small_witness();
        if (report_.witness) {
            report_.min_eigenvalue = std::min(report_.min_eigenvalue, report_.witness->value);
        } else if (is_indefinite()) {
            report_.witness = {sequence(gram_.size()), to_vector(found.vectors), found.values[0]};
        }
    }

    const Gram& handle_;
    const GramNode& gram_;
    const Run& run_;
    PairFaults faults_;
    MercerReport report_;
};

} // namespace

} // namespace detail

std::string_view to_string(Verdict verdict) {
    constexpr std::array names = {"positive_definite", "positive_semidefinite", "indefinite",
                                  "asymmetric", "inconclusive"};
    return names.at(static_cast<std::size_t>(verdict));
}

MercerReport check_mercer(const Gram& gram, const Control& control) {
    const detail::Run run = start_run(control, detail::impl(gram), "a Mercer check",
                                      {.held = 32 * static_cast<double>(gram.size()),
                                       .later = detail::eigensolver_bytes(gram.size(), 1)});
    return detail::Checker(gram, run).check();
}

} // namespace mercer

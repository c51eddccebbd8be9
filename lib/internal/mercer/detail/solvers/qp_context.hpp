#pragma once

#include <mercer/detail/solvers/qp.hpp>

namespace mercer::detail::qp {

/// A Gram made ready for some duals: screened, with its quickest form and the memory for them.
/// `solve_qp` and every support vector machine start with one.
class Context {
public:
    /// There will be that many `duals`, the largest of which has that many `variables`.
    Context(const Gram& gram, double tolerance, std::optional<Index> max_iterations, Index duals,
            Index variables, std::string_view purpose, const Control& control);

    /// The Gram to solve on, and the run with the memory that is left.
    const GramNode& gram() const { return impl(fast_); }
    const Run& run() const { return run_; }
    const Limits& limits() const { return limits_; }
    /// A dual with no variables yet.
    Dual dual_on(Indices samples) const;

    /// Solves with β and the targets in units of `unit`, a power of two. The tolerance and the
    /// choice of float then mean the same for small targets as for ordinary ones.
    Solution solve_alone(Dual dual, double tolerance, double unit) const;

    /// Throws DataError if one of them overflows.
    Summary summarize(const std::vector<const Solution*>& solutions) const;
    /// What has shown that the Gram is indefinite, if anything has.
    std::optional<std::string> indefiniteness(const std::vector<const Solution*>& solutions) const;
    [[noreturn]] void refuse_overflow() const;

protected:
    /// The Gram whose expansions a model should have.
    const Gram& given() const { return given_; }
    /// Whether it is of low rank, but solved as an exact one.
    bool is_hiding_features() const { return is_hiding_features_; }

private:
    Gram given_;
    Gram fast_;
    Run run_;
    Reservation for_fast_;
    Limits limits_;
    std::optional<std::string> indefinite_;
    std::vector<double> diagonal_;
    bool is_hiding_features_ = false;
};

} // namespace mercer::detail::qp

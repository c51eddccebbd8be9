#pragma once

#include <mercer/error.hpp>
#include <mercer/forward.hpp>

#include <algorithm>
#include <atomic>
#include <memory>
#include <string_view>

namespace mercer::detail {

/// Some work does not fit the memory budget. The message gives the budget that it needs.
class OverBudget : public DataError {
public:
    using DataError::DataError;
};

/// The account of one call's working memory, or of a part of it.
class Budget {
public:
    /// A smaller budget still chooses the leanest methods, but refuses nothing under this size.
    static constexpr Index least_enforced = Index{4} << 20;

    /// `whole` is the call's budget, of which this one has `bytes`.
    Budget(Index bytes, Index whole) : left_(bytes), whole_(whole) {}

    Index left() const { return std::max<Index>(left_, 0); }
    Index whole() const { return whole_; }
    bool allows(double bytes) const;
    /// Throws OverBudget unless it allows `bytes` more.
    void require(double bytes, std::string_view purpose) const;

private:
    friend class Reservation;
    std::atomic<Index> left_;
    Index whole_;
};

/// Some bytes of a budget, which it gets back when this ends.
class Reservation {
public:
    Reservation() = default;
    /// Throws OverBudget.
    Reservation(std::shared_ptr<Budget> budget, double bytes, std::string_view purpose);
    Reservation(Reservation&& other) noexcept = default;
    Reservation& operator=(Reservation&& other) noexcept {
        std::swap(budget_, other.budget_);
        std::swap(bytes_, other.bytes_);
        return *this;
    }
    ~Reservation();

private:
    std::shared_ptr<Budget> budget_;
    Index bytes_ = 0;
};

} // namespace mercer::detail

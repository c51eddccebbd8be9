#include <mercer/detail/require.hpp>
#include <mercer/detail/run/budget.hpp>

namespace mercer::detail {

bool Budget::allows(double bytes) const {
    return bytes <= static_cast<double>(left_ + std::max<Index>(least_enforced - whole_, 0));
}

void Budget::require(double bytes, std::string_view purpose) const {
    if (!allows(bytes)) {
        fail<OverBudget>("{} takes {:.0f} MB, but the memory budget is {:.6g} MB", purpose,
                         std::ceil((static_cast<double>(whole_ - left_) + bytes) / 0x1p20),
                         std::round(static_cast<double>(whole_) / 0x1p20 * 10) / 10);
    }
}

Reservation::Reservation(std::shared_ptr<Budget> budget, double bytes, std::string_view purpose) {
    budget->require(bytes, purpose);
    budget_ = std::move(budget);
    bytes_ = static_cast<Index>(bytes);
    budget_->left_ -= bytes_;
}

Reservation::~Reservation() {
    if (budget_) {
        budget_->left_ += bytes_;
    }
}

} // namespace mercer::detail

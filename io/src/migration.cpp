#include "migration.hpp"

#include <fmt/format.h>

namespace mercer::detail {

void migrate(ModelData& model) {
    // Release 0.1 said that every user's algorithm had converged.
    if (model.summary.method == "given") {
        model.summary.stop_reason = StopReason::unchecked;
    }
    // Its tables' columns had no traits, such as a feature for gaps.
    auto& integers = model.notes.integers;
    for (const int view : {1, 2}) {
        if (const auto roles = integers.find(fmt::format("table{}.roles", view));
            roles != integers.end()) {
            integers.try_emplace(fmt::format("table{}.traits", view), roles->second.size(), 0);
        }
    }
}

} // namespace mercer::detail

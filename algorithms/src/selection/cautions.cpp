#include "selection/cautions.hpp"

#include <fmt/format.h>

#include <set>

namespace mercer::detail {

std::vector<std::string> absent_class_warnings(const std::vector<Fold>& folds,
                                               const Targets& targets) {
    const auto* const labels = std::get_if<Labels>(&targets);
    for (std::size_t k = 0; labels != nullptr && k < folds.size(); ++k) {
        std::set<Label> trained;
        for (const Index row : folds[k].training) {
            trained.insert(labels->values()[row]);
        }
        for (const Index row : folds[k].validation) {
            if (const Label label = labels->values()[row]; !trained.contains(label)) {
                return {fmt::format("fold {} is validated on the class {}, which none of its "
                                    "training rows has, so it must get those rows wrong",
                                    k + 1,
                                    labels->names().empty() ? std::to_string(label)
                                                            : labels->names()[label])};
            }
        }
    }
    return {};
}

} // namespace mercer::detail

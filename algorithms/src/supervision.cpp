#include "supervision.hpp"

#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/vectors.hpp>

#include <armadillo>

#include <algorithm>
#include <bit>

namespace mercer::detail {
namespace {

void require_few_classes(Index count, Index samples) {
    if (count > max_classes || (samples > max_classes && 2 * count > samples)) {
        fail("there are {} classes in {} rows, but the limit is {} classes and, past {} rows, one "
             "class for two rows. If the target is a quantity, use regression",
             count, samples, max_classes, max_classes);
    }
}

/// The rows with some weight for each label that any process has.
std::map<Label, Indices> find_groups(const Labels& labels, const Weights& weights,
                                     const Peers& peers) {
    std::map<Label, Indices> groups;
    for (Index i = 0; i < labels.size(); ++i) {
        Indices& members = groups[labels.values()[i]];
        if (weights[i] > 0) {
            members.push_back(i);
        }
    }
    if (peers.count() > 1) {
        std::vector<double> halves; // a double cannot hold a whole label
        for (const auto& [label, members] : groups) {
            halves.insert(halves.end(), {static_cast<double>(label >> 32),
                                         static_cast<double>(label & 0xffffffff)});
        }
        halves = peers.gather(halves);
        for (std::size_t k = 0; k < halves.size(); k += 2) {
            groups[(static_cast<Label>(halves[k]) << 32) + static_cast<Label>(halves[k + 1])];
        }
    }
    require_few_classes(std::ssize(groups), peers.share(labels.size()).total);
    return groups;
}

} // namespace

Weights::Weights(std::span<const double> given, Index size, const Peers& peers)
    : given_(given), size_(size) {
    if (!given.empty()) {
        require_one_per_sample("weights", std::ssize(given), size_);
    }
    for (std::size_t i = 0; i < given.size(); ++i) {
        if (!(given[i] >= 0) || !std::isfinite(given[i])) {
            fail("the weight of row {} (numbered from 0) is {}, but must be finite and 0 or more",
                 i, value_text(given[i]));
        }
    }
    total_ = peers.sum(given.empty() ? static_cast<double>(size_)
                                     : std::reduce(given.begin(), given.end()));
    if (total_ == 0) {
        fail("every weight is zero, but at least one must be above 0");
    }
}

Indices Weights::positive_rows() const {
    Indices rows = sequence(size_);
    std::erase_if(rows, [&](Index i) { return (*this)[i] == 0; });
    return rows;
}

void check_targets(std::span<const double> values, Index columns, Index samples) {
    require_one_per_sample("targets", columns > 0 ? std::ssize(values) / columns : 0, samples);
    const auto bad = std::ranges::find_if(values, [](double y) { return !std::isfinite(y); });
    if (bad != values.end()) {
        fail("the target of row {} (numbered from 0) is {}, but must be finite",
             (bad - values.begin()) % samples, value_text(*bad));
    }
}

arma::mat checked_targets(const arma::mat& given, Index samples) {
    const bool is_list = given.n_rows == 1 && static_cast<Index>(given.n_cols) == samples;
    const arma::uword columns = is_list ? 1 : given.n_cols;
    check_targets({given.memptr(), given.n_elem}, static_cast<Index>(columns), samples);
    return {const_cast<double*>(given.memptr()), static_cast<arma::uword>(samples), columns, false,
            true};
}

Indices stratified_order(const std::vector<Indices>& groups, Generator& random) {
    std::vector<std::pair<double, Index>> keyed;
    for (const Indices& group : groups) {
        double rank = random.uniform();
        for (const Index row : random.shuffled(group)) {
            keyed.emplace_back(rank++ / static_cast<double>(group.size()), row);
        }
    }
    std::ranges::sort(keyed);
    Indices order(keyed.size());
    std::ranges::transform(keyed, order.begin(), &std::pair<double, Index>::second);
    return order;
}

Classes group_classes(const Labels& labels, const Weights& weights,
                      const std::map<Label, double>& class_weights, bool balanced,
                      const Peers& peers) {
    require_one_per_sample("labels", labels.size(), weights.size());
    std::map<Label, Indices> groups = find_groups(labels, weights, peers);
    for (const auto& [label, factor] : class_weights) {
        require_non_negative(fmt::format("the weight of class {}", label), factor);
        if (!groups.contains(label)) {
            fail("class {} has a weight, but no sample has that label", label);
        }
    }
    const auto factor_of = [&](Label label) {
        return class_weights.contains(label) ? class_weights.at(label) : 1;
    };

    Classes result;
    for (auto& [label, members] : groups) {
        const std::vector<double> own = gather(weights, members);
        const double total = peers.sum(std::reduce(own.begin(), own.end()));
        const std::string name =
            labels.names().empty() ? std::to_string(label) : labels.names()[label];
        if (total == 0 || factor_of(label) == 0) {
            result.warnings.push_back(fmt::format("class {} has no weight, and is left out", name));
            continue;
        }
        result.labels.push_back(label);
        result.names.push_back(name);
        result.members.push_back(std::move(members));
        result.totals.push_back(total);
    }
    if (result.labels.size() < 2) {
        fail("{}, but a classifier needs more than one class",
             result.labels.empty() ? "no class has any weight"
                                   : "the only class is " + result.names[0]);
    }

    if (const Index count = std::ssize(result.labels), samples = peers.share(weights.size()).total;
        count > 20 && samples < 5 * count) {
        result.warnings.push_back(fmt::format(
            "there are {} classes in only {} rows; if the target is a quantity, use regression",
            count, samples));
    }

    const double share = std::reduce(result.totals.begin(), result.totals.end()) /
                         static_cast<double>(result.totals.size());
    result.weights.resize(weights.size());
    for (std::size_t k = 0; k < result.labels.size(); ++k) {
        const double factor =
            factor_of(result.labels[k]) * (balanced ? share / result.totals[k] : 1);
        result.totals[k] *= factor;
        for (const Index row : result.members[k]) {
            result.weights[row] = factor * weights[row];
        }
    }
    return result;
}

} // namespace mercer::detail

#pragma once

#include <mercer/algorithms/labels.hpp>
#include <mercer/detail/dense/statistics.hpp>
#include <mercer/detail/gram/gram_node.hpp>
#include <mercer/detail/run/random.hpp>

#include <map>

namespace mercer::detail {

/// One weight for each of a Gram's samples. None given means 1 for all, and takes no memory.
class Weights {
public:
    /// Throws DataError unless the weights are finite, none is negative and not all are 0.
    /// `given` must outlive the object.
    Weights(std::span<const double> given, Index size, const Peers& peers = *Peers::alone());
    Weights(std::span<const double> given, const GramNode& gram)
        : Weights(given, gram.size(), gram.peers()) {}

    double operator[](Index i) const { return given_.empty() ? 1 : given_[i]; }
    Index size() const { return size_; }
    /// Over all processes.
    double total() const { return total_; }
    Indices positive_rows() const;

private:
    std::span<const double> given_;
    Index size_;
    double total_;
};

/// Throws DataError unless `values` holds `columns` finite numbers for each sample, column by
/// column.
void check_targets(std::span<const double> values, Index columns, Index samples);

/// The same for a matrix, whose memory the result shares. A single row of as many numbers as there
/// are samples, as `{1, 2, 3}` gives, is one target each.
arma::Mat<double> checked_targets(const arma::Mat<double>& given, Index samples);

/// The samples that count, by class.
struct Classes {
    std::vector<Label> labels;      ///< Sorted; only those with some weight, on any process.
    std::vector<std::string> names; ///< Theirs, for messages.
    std::vector<Indices> members;   ///< Rising; only samples with some weight.
    std::vector<double> totals;     ///< Of the weights in each class, over all processes.
    std::vector<double> weights;    ///< For every sample, with the class's factor.
    std::vector<std::string> warnings;
};

/// The groups' rows in a random order in which every beginning has each group in proportion.
Indices stratified_order(const std::vector<Indices>& groups, Generator& random);

inline constexpr Index max_classes = 1000;

/// Throws unless from 2 to `max_classes` classes have some weight.
Classes group_classes(const Labels& labels, const Weights& weights,
                      const std::map<Label, double>& class_weights, bool balanced,
                      const Peers& peers);

} // namespace mercer::detail

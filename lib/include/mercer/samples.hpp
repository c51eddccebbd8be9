#pragma once

#include <mercer/positions.hpp>

#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <typeindex>
#include <utility>
#include <vector>

namespace mercer {

namespace detail {
struct SampleSet;
}

/// An undirected graph, whose nodes are numbered from 0. Labels are compared only for equality, and
/// those that are left out are all 0.
struct LabelledGraph {
    Index nodes = 0; ///< How many there are.
    /// An edge may be listed once or in both directions.
    std::vector<std::pair<Index, Index>> edges = {};
    std::vector<Index> node_labels = {}; ///< One for each node, or none.
    std::vector<Index> edge_labels = {}; ///< One for each entry of `edges`, or none.
};

/// An immutable collection of samples, cheap to copy and safe to share between threads.
/// Factories copy or move their argument, except `borrow`. They throw DataError on NaN or infinity.
/// Those that keep 64 or more dense features, all 0 or 1, keep them as bits.
class Samples final {
public:
    /// What each sample is. The factories below say more.
    enum class Kind { dense, sparse, strings, precomputed, objects, parts, graphs, series };

    /// One sample per row of `x`.
    static Samples rows(const arma::Mat<double>& x);
    /// The same, as sparse samples.
    static Samples rows(const arma::SpMat<double>& x);
    /// One sample per column of `x`. Moving a dense `x` in copies nothing.
    static Samples columns(arma::Mat<double> x);
    /// The same, as sparse samples.
    static Samples columns(const arma::SpMat<double>& x);
    /// `values` holds the samples one after another, `features` numbers each.
    static Samples dense(std::vector<double> values, Index features);
    /// As `dense`, without a copy. `values` must outlive the result and every Gram made from it.
    /// Models copy what they keep.
    static Samples borrow(std::span<const double> values, Index features);
    /// As `dense`, for values that stay in single precision and so take half the memory. Every
    /// result is that of the same values as doubles.
    static Samples dense_floats(std::vector<float> values, Index features);
    /// As `dense_floats`, without a copy.
    static Samples borrow_floats(std::span<const float> values, Index features);

    /// Compressed sparse rows: sample i holds the entries from `starts[i]` up to `starts[i + 1]`,
    /// whose columns must rise and lie below `features`.
    static Samples sparse(std::vector<Index> starts, std::vector<std::int32_t> columns,
                          std::vector<double> values, Index features);
    /// UTF-8 strings. String kernels compare them by code point.
    static Samples strings(std::vector<std::string> texts);
    /// Graphs of up to ten million nodes each.
    static Samples graphs(const std::vector<LabelledGraph>& items);

    /// Series of 1 to a million steps each, with time down the rows and a column for each channel.
    /// Rows of NaN at the end are padding.
    static Samples series(const std::vector<arma::Mat<double>>& items);

    /// Kernel values for the `precomputed()` kernel: one row per sample and one column per training
    /// sample, so square for training. `diagonal` holds k(x, x) for test rows; only calls that say
    /// so need it.
    static Samples precomputed(const arma::Mat<double>& values, std::vector<double> diagonal = {});
    /// Several descriptions of the same samples, side by side. `part(k, i)` picks one for a kernel.
    static Samples join(std::vector<Samples> parts);

    /// Collections of one kind, one after another. Precomputed ones are a DataError.
    static Samples stack(const std::vector<Samples>& pieces);

    /// Values of any type, for `custom_kernel<T>`.
    template <typename T> static Samples of(std::vector<T> items) {
        if constexpr (std::is_same_v<T, std::string>) {
            return strings(std::move(items));
        } else {
            std::vector<std::shared_ptr<const void>> boxed;
            boxed.reserve(items.size());
            for (auto&& item : items) {
                boxed.push_back(std::make_shared<const T>(std::move(item)));
            }
            return of_boxed(typeid(T), std::move(boxed));
        }
    }

    /// What each sample is.
    Kind kind() const;
    /// The number of samples.
    Index size() const;
    /// The length of a dense, sparse or precomputed row; 0 for the other kinds.
    Index features() const;
    /// The samples at `positions`, in that order, sharing this collection's data.
    /// Throws DataError if one is out of range.
    Samples subset(const Positions& positions) const;
    /// Dense or sparse samples as a matrix with one row each. Throws DataError for other kinds.
    arma::Mat<double> to_matrix() const;

private:
    friend detail::Access;
    explicit Samples(std::shared_ptr<const detail::SampleSet> impl) : impl_(std::move(impl)) {}
    static Samples of_boxed(std::type_index type, std::vector<std::shared_ptr<const void>> items);

    std::shared_ptr<const detail::SampleSet> impl_;
};

} // namespace mercer

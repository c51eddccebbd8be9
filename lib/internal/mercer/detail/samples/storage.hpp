#pragma once

#include <mercer/detail/access.hpp>
#include <mercer/detail/indices.hpp>
#include <mercer/detail/samples/feature_view.hpp>
#include <mercer/samples.hpp>

#include <functional>
#include <optional>
#include <variant>

namespace mercer::detail {

struct DenseRows {
    Index width = 0;
    std::span<const double> values;
    std::shared_ptr<const void> owner;  ///< Null if the values are borrowed.
    std::span<const float> floats = {}; ///< If there are any, they stand in for `values`.
    /// If it is given, the samples are the images of stored rows of `stored_width`.
    std::shared_ptr<const FeatureView> view = {};
    Index stored_width = 0;
    /// If there are any, they stand in for `values`. Each row starts a word, at its lowest bit.
    std::span<const std::uint64_t> bits = {};
    bool is_in_order = false; ///< Whether feature j of the view is stored column j.

    /// Whether `values` holds the samples as they are.
    bool is_plain() const { return floats.empty() && bits.empty() && !view; }
    /// The same for `bits`.
    bool is_bits() const { return !bits.empty() && !view; }
    void read(Index place, double* out) const;
};

struct SparseRows {
    Index width = 0;
    Indices starts = {0};
    std::vector<std::int32_t> columns;
    std::vector<double> values;
    /// For rows from a file that numbers its features: the number of column 0. Prediction lines
    /// two such files up by number, so that a file which never uses feature 0 is not shifted.
    std::optional<Index> first_number;
};

struct StringRows {
    std::vector<std::string> texts;
};

struct PrecomputedRows {
    DenseRows values;             ///< Empty in a model's basis, which needs only `ids`.
    Indices ids;                  ///< Each row's column; empty for rows that are only test rows.
    std::vector<double> diagonal; ///< Empty unless given.

    /// k(x, x). Throws DataError for a test row whose diagonal was not given.
    double own_value(Index place) const;
};

struct ObjectRows {
    std::type_index type;
    std::vector<std::shared_ptr<const void>> items;
};

struct PartRows {
    std::vector<Samples> parts;
};

/// A graph with each edge listed from both its ends, and each node's neighbours in rising order.
struct AdjacencyLists {
    Indices starts; ///< Of each node's neighbours, and the end of the last.
    std::vector<std::int32_t> neighbours;
    Indices edge_labels; ///< One for each entry of `neighbours`.
    Indices node_labels;

    Index nodes() const { return std::ssize(node_labels); }
};

struct GraphRows {
    std::vector<AdjacencyLists> items;
};

struct SeriesRows {
    Index channels = 0;
    std::vector<std::vector<double>> items; ///< One step after another.
};

/// In the order of Samples::Kind.
using Storage = std::variant<DenseRows, SparseRows, StringRows, PrecomputedRows, ObjectRows,
                             PartRows, GraphRows, SeriesRows>;

struct SampleSet {
    std::shared_ptr<const Storage> storage;
    Index size = 0;
    Indices order; ///< Each sample's place in the storage; empty if they are the same.

    Index place(Index i) const { return order.empty() ? i : order[i]; }
};

template <typename Rows> const Rows* storage_if(const Samples& samples) {
    return std::get_if<Rows>(impl(samples).storage.get());
}

/// Wraps `storage` unchecked.
Samples make_samples(Storage storage, Index size);
/// Wraps `rows` after checking their structure and values.
Samples checked_samples(SparseRows rows);
Samples checked_samples(DenseRows rows, Index size);
DenseRows owning_rows(std::vector<double> values, Index width);

constexpr Index words_for(Index bits) { return divide_up(bits, 64); }
/// `words` holds rows of `width` bits, as `DenseRows::bits` does.
Samples bit_samples(std::vector<std::uint64_t> words, Index width);
/// The same rows as bits, if they are dense, at least a word long, and all 0 or 1.
Samples packed_if_binary(const Samples& samples);
/// Rows of zeros that `fill` then writes. Those that would take over an eighth of the default
/// memory budget live in an unnamed temporary file, so that they need not fit in memory.
DenseRows filled_rows(Index size, Index width, const std::function<void(double*)>& fill);
/// The first `bytes` of an open file. Null, with errno set, if it cannot be mapped.
std::shared_ptr<void> map_file(int descriptor, Index bytes, bool writable);

/// A copy that holds, and keeps alive, only what a model needs of these samples.
Samples compact(const Samples& samples);
/// For each sample, the first that has the same 64-bit hash, and so is all but surely equal to it.
/// Values of a user's type cannot be compared, and all differ.
Indices first_copies(const Samples& samples);
/// Whether two collections have the same samples, by the same test.
bool are_same_samples(const Samples& a, const Samples& b);

/// Whether they are dense or sparse vectors.
inline bool is_vectors(const Samples& samples) {
    return samples.kind() == Samples::Kind::dense || samples.kind() == Samples::Kind::sparse;
}

/// The parts of joined samples; for any other kind, the samples themselves.
std::vector<Samples> parts_of(const Samples& samples);
/// `queries` in the terms of `basis`. Throws DataError if the two cannot be compared.
Samples conform(const Samples& queries, const Samples& basis);

/// "dense vectors", "strings", …
std::string_view describe(Samples::Kind kind);

} // namespace mercer::detail

#pragma once

#include <mercer/detail/run/peers.hpp>
#include <mercer/detail/run/run.hpp>
#include <mercer/detail/samples/storage.hpp>

namespace mercer::detail {

/// The stored entries of one dense or sparse sample.
struct Row {
    std::span<const double> values;
    const std::int32_t* columns = nullptr; ///< Null if every entry is stored.
    std::shared_ptr<double[]> owner = {};  ///< Given if the values had to be converted.

    Index size() const { return std::ssize(values); }
    Index column(Index k) const { return columns == nullptr ? k : columns[k]; }

    /// Calls `use(column, value)`.
    template <typename Use> void for_each(Use&& use) const {
        if (columns == nullptr) {
            for (Index k = 0; k < size(); ++k) {
                use(k, values[k]);
            }
        } else {
            for (Index k = 0; k < size(); ++k) {
                use(Index{columns[k]}, values[k]);
            }
        }
    }
};

/// The first `room.size()` features of a row, with its zeros: where they are already, or in `room`.
std::span<const double> in_full(const Row& row, std::span<double> room);

/// The same for equal rows, dense or sparse, and all but surely different for others. `room` is
/// working space.
std::size_t hash_of_row(const Row& row, std::vector<double>& room);

/// Σ term(aⱼ, bⱼ) over the columns that either row stores.
template <typename Term> double sum_over_union(const Row& a, const Row& b, Term term) {
    double sum = 0;
    Index i = 0;
    Index j = 0;
    while (i < a.size() || j < b.size()) {
        const bool take_a = j == b.size() || (i < a.size() && a.column(i) <= b.column(j));
        const bool take_b = i == a.size() || (j < b.size() && b.column(j) <= a.column(i));
        sum += term(take_a ? a.values[i++] : 0.0, take_b ? b.values[j++] : 0.0);
    }
    return sum;
}

/// Reads dense and sparse samples alike. `samples` must outlive it.
class Vectors {
public:
    /// Throws DataError for any other kind.
    explicit Vectors(const Samples& samples);

    Index size() const { return set_->size; }
    Index width() const { return dense_ != nullptr ? dense_->width : sparse_->width; }

    bool is_dense() const { return dense_ != nullptr; }

    Row operator[](Index i) const {
        if (dense_ == nullptr || dense_->is_plain()) {
            return row(i, nullptr);
        }
        auto room = std::make_shared_for_overwrite<double[]>(width());
        return {row(i, room.get()).values, nullptr, room};
    }

    /// The room that `row` needs.
    Index room_size() const { return dense_ == nullptr || dense_->is_plain() ? 0 : width(); }
    /// The same, with no allocation: a row that must be converted is written to `room`.
    Row row(Index i, double* room) const {
        const Index place = set_->place(i);
        if (dense_ != nullptr && !dense_->is_plain()) {
            dense_->read(place, room);
            return {{room, static_cast<std::size_t>(dense_->width)}};
        }
        if (dense_ != nullptr) {
            return {dense_->values.subspan(place * dense_->width, dense_->width)};
        }
        const Index first = sparse_->starts[place];
        return {std::span(sparse_->values).subspan(first, sparse_->starts[place + 1] - first),
                sparse_->columns.data() + first};
    }

    /// Whether both read the same object.
    bool is(const Vectors& other) const { return set_ == other.set_; }

    /// Into how many parts `for_each_row` cuts the samples. It does not depend on the threads, so
    /// neither do sums by part. Each part may hold a number for each feature.
    Index parts() const;
    /// Calls `use(part, row)` for each row: in order within a part, and the parts concurrently.
    template <typename Use> void for_each_row(const Run& run, const Use& use) const {
        const Index count = parts();
        run.parallel(count, heavy_task, [&](Index part) {
            std::vector<double> room(room_size());
            const Index first = size() * part / count;
            for (Index i = first, end = size() * (part + 1) / count; i < end; ++i) {
                if ((i - first) % 1024 == 1023) {
                    run.check();
                }
                use(part, row(i, room.data()));
            }
        });
    }

private:
    const SampleSet* set_;
    const DenseRows* dense_;
    const SparseRows* sparse_;
};

/// Builds sparse samples entry by entry. Columns must rise within a row; zeros are left out.
class SparseBuilder {
public:
    explicit SparseBuilder(Index width, std::optional<Index> first_number = {});

    void add(Index column, double value);
    void end_row() { rows_.starts.push_back(std::ssize(rows_.values)); }
    /// The width grows to hold every column added.
    Samples finish();

private:
    SparseRows rows_;
};

/// The columns of `vectors`, stored as `like` is, so that new samples are lined up with both alike.
Samples stored_like(const Samples& like, arma::Mat<double> vectors);

/// Whether numbers of about `size` that differ by `spread` are one constant, rounded in several
/// ways: they agree to the 14 digits that a spreadsheet keeps, and are not whole numbers, which are
/// exact.
inline bool is_rounding_noise(double spread, double size) {
    return spread <= 1e-14 * size && (spread < 0.25 || size > 0x1p53);
}

/// 1 / (features × the variance of all entries), or 1 on constant data.
double default_gamma(const Vectors& x, const Peers& peers, const Run& run);

} // namespace mercer::detail

// For each tile, the columns are spread over a small dense table and the rows stay sparse, so one
// stored entry of a row costs a few vector operations for all the columns.

#include "kernel/vector_source.hpp"

#include <algorithm>

namespace mercer::detail {

namespace {

/// Past this width, features are renumbered to those in use, which bounds each thread's workspace.
constexpr Index widest_direct = Index{1} << 18;

/// Columns that use more features than this would make too large a table, and go by bands.
constexpr Index longest_table = 4096;

/// All zeros between tiles.
struct Workspace {
    std::vector<std::int32_t> lines;
    Buffer table;
};

thread_local Workspace workspace;

/// Whether over half of the `width` features are among `columns`, as for counts of a graph's
/// patterns. Renumbering them would then save little.
bool is_mostly_used(const std::vector<std::int32_t>& columns, Index width) {
    if (2 * std::ssize(columns) <= width) {
        return false;
    }
    std::vector<bool> is_used(width);
    for (const std::int32_t column : columns) {
        is_used[column] = true;
    }
    return 2 * std::count(is_used.begin(), is_used.end(), true) > width;
}

class SparseSource final : public VectorSource {
public:
    SparseSource(const Vectors& reference, Wanted wanted)
        : VectorSource(wanted), width_(reference.width()), renumbers_(width_ > widest_direct) {
        Index nonzeros = 0;
        for (Index i = 0; i < reference.size(); ++i) {
            double self = 0;
            Index terms = 0;
            reference[i].for_each([&](Index column, double value) {
                self += self_term(pairing(), value);
                terms += value != 0 ? 1 : 0;
                if (renumbers_ && value != 0) {
                    used_.push_back(static_cast<std::int32_t>(column));
                }
            });
            largest_self_ = std::max(largest_self_, self);
            most_terms_ = std::max(most_terms_, terms);
            nonzeros += terms;
        }
        mean_terms_ = divide_up(nonzeros, std::max<Index>(reference.size(), 1));
        renumbers_ = renumbers_ && !is_mostly_used(used_, width_);
        if (!renumbers_) {
            used_ = std::vector<std::int32_t>();
        } else {
            std::ranges::sort(used_);
            used_.erase(std::unique(used_.begin(), used_.end()), used_.end());
            used_.shrink_to_fit();
            width_ = std::ssize(used_);
        }
    }

    TileTraits traits() const override {
        const double per_term = width_ <= 256 ? 0.15 : 0.4; // a wide table leaves the first cache
        const Index lines = std::min(width_, simd::table_width * most_terms_);
        return {384, simd::table_width, 1 + per_term * static_cast<double>(mean_terms_),
                2 * mean_terms_ + 10,
                4 * width_ + 10 * simd::table_width * std::min(lines, longest_table) +
                    (lines > longest_table ? band_workspace : 0)};
    }

    Samples prepare(const Samples& samples) const override {
        if (samples.kind() == Samples::Kind::sparse && !renumbers_) {
            return samples;
        }
        const Vectors x(samples);
        SparseBuilder result(width_);
        std::vector<double> unknown; // they meet only zeros, so any columns past the end will do
        for (Index i = 0; i < x.size(); ++i) {
            unknown.clear();
            x[i].for_each([&](Index column, double value) {
                if (!renumbers_) {
                    result.add(column, value);
                } else if (const auto at = std::ranges::lower_bound(used_, column);
                           at != used_.end() && *at == column) {
                    result.add(at - used_.begin(), value);
                } else {
                    unknown.push_back(value);
                }
            });
            for (Index k = 0; k < std::ssize(unknown); ++k) {
                result.add(width_ + k, unknown[k]);
            }
            result.end_row();
        }
        return result.finish();
    }

    std::unique_ptr<Pack> pack(const Input& input, IndexSpan which, Side side,
                               Precision precision) const override {
        auto result = std::make_unique<SparsePack>(input.samples, which, precision);
        Index stored = 0;
        for (Index i = 0; i < result->size(); ++i) {
            stored += result->original(i).size();
        }
        result->starts.resize(which.size() + 1);
        result->features.resize(stored);
        result->values = Buffer(stored, precision);
        result->values.values().visit([&]<typename T>(T* values) {
            Index end = 0;
            for (Index i = 0; i < std::ssize(which); ++i) {
                double self = 0;
                result->original(i).for_each([&](Index column, double value) {
                    self += self_term(pairing(), value);
                    if (column < width_) {
                        result->features[end] = static_cast<std::int32_t>(column);
                        values[end++] = static_cast<T>(value);
                    }
                });
                result->selves.values().as<T>()[i] = static_cast<T>(self);
                result->starts[i + 1] = end;
            }
        });
        if (side == Side::columns) {
            assign_cells(*result);
        }
        return result;
    }

private:
    struct SparsePack : VectorPack {
        using VectorPack::VectorPack;
        Indices starts;
        std::vector<std::int32_t> features; ///< Of each entry of rows; of each line for columns.
        std::vector<std::int32_t> cells;    ///< Of each entry of columns.
        Buffer values;
    };

    std::int32_t* zeroed_lines() const {
        if (std::ssize(workspace.lines) < width_) {
            workspace.lines.resize(width_);
        }
        return workspace.lines.data();
    }

    /// Gives each feature that the columns use a line of the table, from 1.
    void assign_cells(SparsePack& pack) const {
        pack.cells.resize(pack.starts.back());
        std::int32_t* const lines = zeroed_lines();
        std::int32_t used = 0;
        for (Index c = 0; c + 1 < std::ssize(pack.starts); ++c) {
            for (Index k = pack.starts[c]; k < pack.starts[c + 1]; ++k) {
                const std::int32_t feature = pack.features[k];
                const std::int32_t fresh = lines[feature] == 0 ? 1 : 0; // a branch would mispredict
                pack.features[used] = feature;
                used += fresh;
                lines[feature] += fresh * used;
                pack.cells[k] = static_cast<std::int32_t>(lines[feature] * simd::table_width + c);
            }
        }
        pack.features.resize(used);
        for (const std::int32_t feature : pack.features) {
            lines[feature] = 0;
        }
    }

    void compute(const VectorPack& rows, const VectorPack& columns,
                 const simd::PairTile& tile) const override {
        const auto& left = static_cast<const SparsePack&>(rows);
        const auto& right = static_cast<const SparsePack&>(columns);
        if (std::ssize(right.features) > longest_table) {
            pairs_by_bands(tile, left.originals(), right.originals());
            return;
        }
        const Precision precision = right.values.values().precision;
        const Index size = (std::ssize(right.features) + 1) * simd::table_width;
        if (workspace.table.values().size < size) {
            workspace.table = {};
            workspace.table = Buffer(size + size / 4, Precision::f64);
            workspace.table.values().zero();
        }
        std::int32_t* const lines = zeroed_lines();
        const Values table(workspace.table.values().data, size, precision);
        table.visit([&]<typename T>(T* cells) {
            const T* value = right.values.values().as<T>();
            for (const std::int32_t cell : right.cells) {
                cells[cell] = *value++;
            }
            for (std::int32_t line = 0; const std::int32_t feature : right.features) {
                lines[feature] = ++line;
            }
            simd::sparse_pairs(tile, {left.starts.data(), left.features.data(),
                                      left.values.values(), lines, table});
            for (const std::int32_t cell : right.cells) {
                cells[cell] = 0;
            }
            for (const std::int32_t feature : right.features) {
                lines[feature] = 0;
            }
        });
    }

    Index width_;
    bool renumbers_;
    std::vector<std::int32_t> used_;
    Index mean_terms_ = 0;
};

} // namespace

std::shared_ptr<const Source> make_sparse_source(const Vectors& reference, Wanted wanted) {
    return std::make_shared<const SparseSource>(reference, wanted);
}

} // namespace mercer::detail

#include <mercer/detail/require.hpp>
#include <mercer/detail/run/run.hpp>
#include <mercer/detail/samples/feature_view.hpp>
#include <mercer/detail/samples/vectors.hpp>
#include <mercer/detail/simd/simd.hpp>

#include <cmath>

namespace mercer::detail {
namespace {

/// Shifted features are dense, so this many entries is the most that sparse ones may come to.
constexpr double most_entries = 0x1p32;

void require_no_overflow(bool are_finite) {
    if (!are_finite) {
        fail("a feature overflows double precision when it is scaled");
    }
}

/// Gives a sparse row's image entry by entry, in time that does not grow with the width.
class SparseImage {
public:
    explicit SparseImage(const FeatureView& view) : view_(view) {
        for (Index j = 0; j < view.size(); ++j) {
            readers_.emplace_back(view.columns[j], j);
            if (view.centres[j] != 0) {
                shifted.push_back(j);
            }
        }
        std::ranges::sort(readers_);
    }

    /// Rising.
    const std::vector<std::pair<Index, double>>& of(const Row& row) {
        entries_.clear();
        row.for_each([&](Index column, double value) {
            const bool is_in_place = column < view_.size() && readers_[column].first == column &&
                                     (column == 0 || readers_[column - 1].first < column);
            auto reader = is_in_place
                              ? readers_.begin() + column
                              : std::ranges::lower_bound(readers_, std::pair(column, Index{0}));
            for (; reader != readers_.end() && reader->first == column; ++reader) {
                entries_.emplace_back(reader->second, value);
            }
            if (view_.keeps_rest && column >= view_.size()) {
                entries_.emplace_back(column, value);
            }
        });
        if (!std::ranges::is_sorted(entries_)) {
            std::ranges::sort(entries_);
        }
        const Index stored = std::ssize(entries_);
        for (Index k = 0; const Index j : shifted) {
            for (; k < stored && entries_[k].first < j; ++k) {
            }
            if (k == stored || entries_[k].first != j) {
                entries_.emplace_back(j, 0);
            }
        }
        std::ranges::inplace_merge(entries_, entries_.begin() + stored);
        for (auto& [j, value] : entries_) {
            value = j < view_.size() ? (value - view_.centres[j]) / view_.scales[j] : value;
            require_no_overflow(std::isfinite(value));
        }
        return entries_;
    }

    Indices shifted; ///< The features that lose their zeros.

private:
    const FeatureView& view_;
    std::vector<std::pair<Index, Index>>
        readers_; ///< A column, and a feature of the image that reads it.
    std::vector<std::pair<Index, double>> entries_;
};

Samples view_sparse(const Samples& samples, const FeatureView& view, const Run& run) {
    const Vectors x(samples);
    SparseImage image(view);
    if (static_cast<double>(image.shifted.size()) * static_cast<double>(x.size()) > most_entries) {
        fail("scaling would make {} sparse features dense, which is past the limit of 2^32 entries",
             image.shifted.size());
    }
    const auto for_each_row = [&](const auto& use) {
        for (Index i = 0; i < x.size(); ++i) {
            if (i % 1024 == 0) {
                run.check();
            }
            use(i, image.of(x[i]));
        }
    };
    if (!view.keeps_rest && 4 * std::ssize(image.shifted) >= view.size()) {
        const auto fill = [&](double* out) {
            for_each_row([&](Index i, const auto& entries) {
                for (const auto& [j, value] : entries) {
                    out[i * view.size() + j] = value;
                }
            });
        };
        return make_samples(filled_rows(x.size(), view.size(), fill), x.size());
    }
    SparseBuilder result(view.keeps_rest ? x.width() : view.size());
    for_each_row([&](Index, const auto& entries) {
        for (const auto& [j, value] : entries) {
            result.add(j, value);
        }
        result.end_row();
    });
    return result.finish();
}

} // namespace

FeatureView FeatureView::after(const FeatureView& inner) const {
    FeatureView result = *this;
    result.keeps_rest = keeps_rest && inner.keeps_rest;
    for (Index j = 0; j < size(); ++j) {
        if (const Index k = columns[j]; k >= 0 && k < inner.size()) {
            result.columns[j] = inner.columns[k];
            result.centres[j] = inner.centres[k] + centres[j] * inner.scales[k];
            result.scales[j] = scales[j] * inner.scales[k];
        } else if (!inner.keeps_rest) {
            result.columns[j] = -1;
        }
    }
    if (keeps_rest && !inner.keeps_rest &&
        size() > inner.size()) { // the images are no wider than `inner`'s
        result.columns.resize(inner.size());
        result.centres.resize(inner.size());
        result.scales.resize(inner.size());
    }
    for (Index k = size(); keeps_rest && k < inner.size(); ++k) {
        result.columns.push_back(inner.columns[k]);
        result.centres.push_back(inner.centres[k]);
        result.scales.push_back(inner.scales[k]);
    }
    return result;
}

std::string FeatureView::key() const {
    std::string bytes = fmt::format("features {} {} ", size(), keeps_rest);
    bytes.append(reinterpret_cast<const char*>(columns.data()), 8 * columns.size());
    for (const std::vector<double>* numbers : {&centres, &scales}) {
        bytes.append(reinterpret_cast<const char*>(numbers->data()), 8 * numbers->size());
    }
    return bytes;
}

Samples apply_view(const Samples& samples, const std::shared_ptr<const FeatureView>& view,
                   const Run& run) {
    const auto* const dense = storage_if<DenseRows>(samples);
    if (dense == nullptr) {
        return view_sparse(samples, *view, run);
    }
    DenseRows rows = *dense;
    FeatureView whole = dense->view ? view->after(*dense->view) : *view;
    rows.stored_width = dense->view ? dense->stored_width : dense->width;
    rows.width = view->keeps_rest ? std::min(dense->width, view->size()) : view->size();
    for (Index& column :
         whole.columns) { // a model of sparse samples may know more features than its basis has
        column = column < rows.stored_width ? column : -1;
    }
    rows.is_in_order = whole.columns == sequence(whole.size());
    rows.view = std::make_shared<const FeatureView>(std::move(whole));
    SampleSet set = impl(samples);
    set.storage = std::make_shared<const Storage>(std::move(rows));
    return Access::wrap<Samples>(std::make_shared<const SampleSet>(std::move(set)));
}

void DenseRows::read(Index place, double* out) const {
    const auto convert = [&](const auto& entry) {
        if (!view || is_in_order) {
            for (Index j = 0; j < width; ++j) {
                out[j] = entry(j);
            }
            return;
        }
        const Index* const columns = view->columns.data();
        for (Index j = 0; j < width; ++j) {
            out[j] = columns[j] >= 0 ? entry(columns[j]) : 0;
        }
    };
    const Index stored = view ? stored_width : width;
    std::span<const double> unscaled(out, width);
    if (!bits.empty()) {
        convert([row = bits.data() + place * words_for(stored)](Index j) {
            return static_cast<int>(row[j >> 6] >> (j & 63) & 1);
        });
    } else if (!floats.empty()) {
        convert([row = floats.data() + place * stored](Index j) { return row[j]; });
    } else if (view && is_in_order) {
        unscaled = values.subspan(place * stored, width);
    } else {
        convert([row = values.data() + place * stored](Index j) { return row[j]; });
    }
    if (view) {
        require_no_overflow(
            simd::rescale(unscaled, view->centres.data(), view->scales.data(), out));
    }
}

} // namespace mercer::detail

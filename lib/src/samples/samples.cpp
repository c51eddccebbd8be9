#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/storage.hpp>

#include <algorithm>
#include <array>
#include <limits>

namespace mercer {

namespace detail {

namespace {

[[noreturn]] void not_finite(Index row, Index column, double value) {
    fail("row {}, column {} (numbered from 0) is {}, but every value must be finite", row, column,
         value_text(value));
}

Index count_rows(Index values, Index features) {
    if (features < 1 || values % features != 0) {
        fail("{} values do not make whole samples of {} features", values, features);
    }
    return values / features;
}

} // namespace

Samples make_samples(Storage storage, Index size) {
    return Access::wrap<Samples>(std::make_shared<const SampleSet>(
        SampleSet{std::make_shared<const Storage>(std::move(storage)), size, {}}));
}

double PrecomputedRows::own_value(Index place) const {
    if (!diagonal.empty()) {
        return diagonal[place];
    }
    if (ids.empty()) {
        fail("this needs k(x, x) for the precomputed test rows: give their diagonal to "
             "Samples::precomputed");
    }
    return values.values[place * values.width + ids[place]];
}

DenseRows owning_rows(std::vector<double> values, Index width) {
    auto owner = std::make_shared<const std::vector<double>>(std::move(values));
    return {width, *owner, owner};
}

Samples checked_samples(DenseRows rows, Index size) {
    if (rows.width == 0 && size > 0) {
        fail("the samples have no features, but need at least one");
    }
    const auto check = [&](const auto& values) {
        const auto bad = std::ranges::find_if(values, [](auto v) { return !std::isfinite(v); });
        if (bad != values.end()) {
            const Index at = bad - values.begin();
            not_finite(at / rows.width, at % rows.width, *bad);
        }
    };
    check(rows.values);
    check(rows.floats);
    return make_samples(std::move(rows), size);
}

Samples checked_samples(SparseRows rows) {
    constexpr Index widest = Index{std::numeric_limits<std::int32_t>::max()};
    if (rows.width < 0 || rows.width > widest) {
        fail("there are {} sparse features, but the number must be from 0 to {}", rows.width,
             widest);
    }
    if (rows.starts.empty() || rows.starts.front() != 0 || !std::ranges::is_sorted(rows.starts) ||
        rows.starts.back() != std::ssize(rows.values) ||
        rows.columns.size() != rows.values.size()) {
        fail("sparse row starts must rise from 0 to the number of values, {}, each with a column",
             rows.values.size());
    }
    const Index size = std::ssize(rows.starts) - 1;
    for (Index i = 0; i < size; ++i) {
        Index previous = -1;
        for (Index k = rows.starts[i]; k < rows.starts[i + 1]; ++k) {
            if (rows.columns[k] <= previous || rows.columns[k] >= rows.width) {
                fail("sparse row {} has column {}, but its columns must rise from 0 to at most {}",
                     i, rows.columns[k], rows.width - 1);
            }
            if (!std::isfinite(rows.values[k])) {
                not_finite(i, rows.columns[k], rows.values[k]);
            }
            previous = rows.columns[k];
        }
    }
    return make_samples(std::move(rows), size);
}

std::string_view describe(Samples::Kind kind) {
    constexpr std::array names = {
        "dense vectors",           "sparse vectors", "strings", "precomputed values",
        "values of a user's type", "joined parts",   "graphs",  "series"};
    return names.at(static_cast<std::size_t>(kind));
}

std::vector<Samples> parts_of(const Samples& samples) {
    const auto* joined = storage_if<PartRows>(samples);
    if (joined == nullptr) {
        return {samples};
    }
    std::vector<Samples> parts;
    const SampleSet& set = impl(samples);
    for (const Samples& part : joined->parts) {
        parts.push_back(set.size == part.size() && set.order.empty() ? part
                                                                     : part.subset(set.order));
    }
    return parts;
}

} // namespace detail

Samples Samples::dense(std::vector<double> values, Index features) {
    const Index size = detail::count_rows(std::ssize(values), features);
    return detail::packed_if_binary(
        detail::checked_samples(detail::owning_rows(std::move(values), features), size));
}

Samples Samples::borrow(std::span<const double> values, Index features) {
    const Index size = detail::count_rows(std::ssize(values), features);
    return detail::checked_samples({features, values, nullptr}, size);
}

Samples Samples::dense_floats(std::vector<float> values, Index features) {
    const Index size = detail::count_rows(std::ssize(values), features);
    const auto owner = std::make_shared<const std::vector<float>>(std::move(values));
    return detail::packed_if_binary(detail::checked_samples({features, {}, owner, *owner}, size));
}

Samples Samples::borrow_floats(std::span<const float> values, Index features) {
    const Index size = detail::count_rows(std::ssize(values), features);
    return detail::checked_samples({features, {}, nullptr, values}, size);
}

Samples Samples::sparse(std::vector<Index> starts, std::vector<std::int32_t> columns,
                        std::vector<double> values, Index features) {
    return detail::checked_samples(
        {features, std::move(starts), std::move(columns), std::move(values), {}});
}

Samples Samples::strings(std::vector<std::string> texts) {
    const Index size = std::ssize(texts);
    return detail::make_samples(detail::StringRows{std::move(texts)}, size);
}

Samples Samples::of_boxed(std::type_index type, std::vector<std::shared_ptr<const void>> items) {
    const Index size = std::ssize(items);
    return detail::make_samples(detail::ObjectRows{type, std::move(items)}, size);
}

Samples Samples::join(std::vector<Samples> parts) {
    if (parts.empty()) {
        detail::fail("there are no parts to join, but there must be at least one");
    }
    const Index size = parts.front().size();
    for (const Samples& part : parts) {
        if (part.kind() == Kind::parts) {
            detail::fail("a part is itself joined, but parts cannot nest: join them all at once");
        }
        if (part.size() != size) {
            detail::fail("parts have {} and {} samples, but must describe the same ones", size,
                         part.size());
        }
    }
    return detail::make_samples(detail::PartRows{std::move(parts)}, size);
}

Samples::Kind Samples::kind() const { return static_cast<Kind>(impl_->storage->index()); }

Index Samples::size() const { return impl_->size; }

Index Samples::features() const {
    if (const auto* dense = detail::storage_if<detail::DenseRows>(*this)) {
        return dense->width;
    }
    if (const auto* table = detail::storage_if<detail::PrecomputedRows>(*this)) {
        return table->values.width;
    }
    const auto* sparse = detail::storage_if<detail::SparseRows>(*this);
    return sparse != nullptr ? sparse->width : 0;
}

Samples Samples::subset(const Positions& given) const {
    const std::span<const Index> positions = detail::span_of(given);
    detail::require_positions(positions, size());
    detail::SampleSet set{impl_->storage, std::ssize(positions), {}};
    set.order.reserve(positions.size());
    for (const Index position : positions) {
        set.order.push_back(impl_->place(position));
    }
    return Samples(std::make_shared<const detail::SampleSet>(std::move(set)));
}

} // namespace mercer

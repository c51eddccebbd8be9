// Grams that are held in memory, and the one decision whether to hold them.

#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/gram/stored_gram.hpp>
#include <mercer/detail/low_rank/features.hpp>
#include <mercer/detail/require.hpp>

namespace mercer {

namespace detail {

namespace {

/// Reading a stored entry from main memory, twice over for the two triangles, takes about this
/// long.
constexpr double stored_cycles = 10;

} // namespace

StoredGram::StoredGram(const Gram& inner, arma::mat entries)
    : GramWrapper(inner), entries_(std::move(entries)) {}

std::vector<double> StoredGram::diagonal(IndexSpan which) const {
    return gather(entries_.diag(), which);
}

TileTraits StoredGram::traits() const { return {48, 192, stored_cycles / 2, 1}; }

std::unique_ptr<Pack> StoredGram::pack(IndexSpan which, Side /*side*/,
                                       Precision /*precision*/) const {
    return std::make_unique<PositionPack>(which);
}

void StoredGram::fill(const Pack& rows, const Pack& columns, Values out) const {
    gather_tile(entries_.memptr(), rows_of(entries_), static_cast<const PositionPack&>(rows).list,
                static_cast<const PositionPack&>(columns).list, out);
}

void gather_tile(const double* matrix, Index size, IndexSpan rows, IndexSpan columns, Values out) {
    const Index stride = tile_stride(std::ssize(columns));
    const auto is_gap = [](Index column, Index next) { return next != column + 1; };
    const bool are_adjacent =
        !columns.empty() && std::ranges::adjacent_find(columns, is_gap) == columns.end();
    out.visit([&]<typename T>(T* line) {
        for (std::size_t r = 0; r < rows.size(); ++r) {
            const double* const source = matrix + rows[r] * size;
            // Each row's piece is too short for the processor to foresee the next.
            for (std::size_t c = 0; are_adjacent && r + 2 < rows.size() && c < columns.size();
                 c += 8) {
                __builtin_prefetch(matrix + rows[r + 2] * size + columns[c]);
            }
            if (are_adjacent) {
                std::copy_n(source + columns[0], columns.size(), line);
            }
            for (std::size_t c = 0; !are_adjacent && c < columns.size(); ++c) {
                line[c] = static_cast<T>(source[columns[c]]);
            }
            std::fill(line + columns.size(), line + stride, T(0));
            line += stride;
        }
    });
}

bool is_worth_storing(const Tiler& tiler, const Run& run) {
    return entry_cycles(tiler, run) > stored_cycles;
}

ProductPlan plan_products(const Gram& gram, const Run& run, double spared) {
    const double room = 0.75 * (static_cast<double>(run.memory()) - spared);
    if (const Features* features = impl(gram).features()) {
        const Features kept = features->stored(static_cast<Index>(room), run);
        const Index bytes = kept.stored_bytes();
        return {
            make_feature_gram(kept, *impl(gram).approximation()),
            bytes == 0                              ? "features streamed"
            : bytes < 8 * kept.size() * kept.rank() ? "features partly stored"
                                                    : "features stored",
            run.reserve(static_cast<double>(bytes - features->stored_bytes()), "storing features")};
    }
    const double bytes = 8 * std::pow(gram.size(), 2);
    if (!is_worth_storing(impl(gram), run) || bytes > room) {
        return {gram, "Gram streamed"};
    }
    Reservation stored = run.reserve(bytes, "storing the Gram matrix");
    return {make_gram<StoredGram>(gram, matrix(impl(gram), run)), "Gram stored", std::move(stored)};
}

} // namespace detail

Gram Gram::cached(const Control& control) const {
    const detail::Run run(control);
    if (const double bytes = 8 * std::pow(static_cast<double>(size()), 2);
        bytes > static_cast<double>(run.memory())) {
        detail::fail("caching {} samples takes {:.0f} MB, but the memory budget is {} MB", size(),
                     std::ceil(bytes / 0x1p20), run.memory() >> 20);
    }
    return detail::make_gram<detail::StoredGram>(*this, matrix(control));
}

} // namespace mercer

#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/vectors.hpp>

namespace mercer {
namespace detail {
namespace {

Samples stack_dense(const std::vector<Samples>& pieces, Index size) {
    const auto copy = [&](double* out) {
        for (const Samples& piece : pieces) {
            const Vectors x(piece);
            for (Index i = 0; i < x.size(); ++i) {
                out = std::ranges::copy(x[i].values, out).out;
            }
        }
    };
    return packed_if_binary(make_samples(filled_rows(size, pieces[0].features(), copy), size));
}

Samples stack_sparse(const std::vector<Samples>& pieces) {
    std::optional<Index> first_number;
    const auto number_of = [](const Samples& piece) {
        const auto* rows = storage_if<SparseRows>(piece);
        return rows != nullptr ? rows->first_number : std::nullopt;
    };
    for (const Samples& piece : pieces) {
        if (const auto own = number_of(piece)) {
            first_number = std::min(*own, first_number.value_or(*own));
        }
    }
    const auto shift_of = [&](const Samples& piece) {
        return number_of(piece) ? *number_of(piece) - *first_number : 0;
    };
    Index width = 0;
    for (const Samples& piece : pieces) {
        width = std::max(width, piece.features() + shift_of(piece));
    }
    SparseBuilder rows(width, first_number);
    for (const Samples& piece : pieces) {
        const Vectors x(piece);
        const Index shift = shift_of(piece);
        for (Index i = 0; i < x.size(); ++i, rows.end_row()) {
            x[i].for_each([&](Index column, double value) { rows.add(column + shift, value); });
        }
    }
    return rows.finish();
}

template <typename Rows, typename Item>
Samples stack_items(const std::vector<Samples>& pieces, std::vector<Item> Rows::*items) {
    Rows all = *storage_if<Rows>(pieces[0].subset({}));
    (all.*items).clear();
    for (const Samples& piece : pieces) {
        const Rows& rows = *storage_if<Rows>(piece);
        if constexpr (std::is_same_v<Rows, ObjectRows>) {
            if (rows.type != all.type) {
                fail("the samples to stack are of different types, but must be of one");
            }
        }
        for (Index i = 0; i < piece.size(); ++i) {
            (all.*items).push_back((rows.*items)[impl(piece).place(i)]);
        }
    }
    const Index size = std::ssize(all.*items);
    return make_samples(std::move(all), size);
}

} // namespace
} // namespace detail

Samples Samples::stack(const std::vector<Samples>& pieces) {
    using namespace detail;
    if (pieces.empty() || pieces[0].kind() == Kind::precomputed) {
        fail("there must be samples to stack, and they cannot be precomputed");
    }
    if (pieces.size() == 1) {
        return pieces[0];
    }
    Index size = 0;
    bool all_dense = true;
    for (const Samples& piece : pieces) {
        conform(piece.subset({}), pieces[0]);
        size += piece.size();
        all_dense = all_dense && piece.kind() == Kind::dense;
    }
    switch (pieces[0].kind()) {
    case Kind::strings:
        return stack_items(pieces, &StringRows::texts);
    case Kind::objects:
        return stack_items(pieces, &ObjectRows::items);
    case Kind::graphs:
        return stack_items(pieces, &GraphRows::items);
    case Kind::series:
        return stack_items(pieces, &SeriesRows::items);
    case Kind::parts:
        break;
    default:
        return all_dense ? stack_dense(pieces, size) : stack_sparse(pieces);
    }
    std::vector<Samples> parts = parts_of(pieces[0]);
    for (std::size_t p = 0; p < parts.size(); ++p) {
        std::vector<Samples> same;
        for (const Samples& piece : pieces) {
            same.push_back(parts_of(piece)[p]);
        }
        parts[p] = stack(same);
    }
    return join(std::move(parts));
}

} // namespace mercer

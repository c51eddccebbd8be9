#include "input/pairing.hpp"

#include <mercer/detail/access.hpp>

namespace mercer::cli {
using namespace detail;

namespace {

/// Where a file's samples lie among its rows, if rows of empty cells count too.
struct RowPlaces {
    explicit RowPlaces(const Input& input)
        : places(sequence(input.samples.size())), count(input.samples.size()) {
        if (!input.table) {
            return;
        }
        const TableData& table = impl(*input.table);
        const auto is_blank = [&](Index row) {
            return (table.width() == 1 || table.cells.width(row) >= table.width()) &&
                   std::ranges::all_of(sequence(table.width()),
                                       [&](Index j) { return table.cells.at(row, j).empty(); });
        };
        Index row = table.rows[0];
        while (row > 0 && is_blank(row - 1)) {
            --row;
        }
        places.clear();
        for (count = 0; row < table.cells.rows(); ++row) {
            if (std::ranges::binary_search(table.rows, row)) {
                places.push_back(count++);
            } else if (is_blank(row)) {
                ++count;
            }
        }
    }

    /// The samples whose place the other file fills too.
    Indices shared_with(const RowPlaces& other) const {
        Indices rows = sequence(std::ssize(places));
        std::erase_if(
            rows, [&](Index i) { return !std::ranges::binary_search(other.places, places[i]); });
        return rows;
    }

    Indices places;
    Index count;
};

} // namespace

void pair_rows(Input& first, Input& second) {
    const RowPlaces one(first);
    const RowPlaces other(second);
    // Otherwise the empty rows are only the files' layout, since the rows would not match up.
    if (one.places == other.places || one.places.back() >= other.count ||
        other.places.back() >= one.count) {
        return;
    }
    const Indices kept = one.shared_with(other);
    first.warnings.push_back(
        fmt::format("{} rows are empty in one of the two files, and are left out of both",
                    one.places.size() + other.places.size() - 2 * kept.size()));
    first.samples = first.samples.subset(kept);
    second.samples = second.samples.subset(other.shared_with(one));
}

} // namespace mercer::cli

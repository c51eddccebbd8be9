#include "explanation/sample_columns.hpp"

#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/vectors.hpp>

namespace mercer::detail {
namespace {

constexpr Index most_single_features = 10'000;

} // namespace

SampleColumns::SampleColumns(Samples samples, std::vector<Indices> columns, Index least_width)
    : samples_(std::move(samples)), parts_(parts_of(samples_)),
      first_other_(is_vectors(parts_[0]) ? 1 : 0),
      width_(first_other_ > 0 ? std::max(parts_[0].features(), least_width) : 0),
      columns_(std::move(columns)) {
    if (first_other_ == 0 && parts_.size() == 1) {
        fail("the samples are {}, which have no columns", describe(samples_.kind()));
    }
    if (columns_.empty() && width_ > most_single_features) {
        fail("there are {} features, but at most {} are explained one by one", width_,
             most_single_features);
    }
    for (Index j = 0, count = columns_.empty() ? features() : 0; j < count; ++j) {
        columns_.push_back({j});
    }
    for (const Indices& own : columns_) {
        if (std::ranges::any_of(own, [&](Index j) { return j < 0 || j >= features(); })) {
            fail("a column names a feature outside the {} that there are, numbered from 0",
                 features());
        }
    }
}

Indices SampleColumns::column_of_features() const {
    Indices result(features());
    Indices counts(features());
    for (Index column = 0; column < size(); ++column) {
        for (const Index j : columns_[column]) {
            result[j] = column;
            ++counts[j];
        }
    }
    for (Index j = 0; j < features(); ++j) {
        if (counts[j] != 1) {
            fail("feature {} (numbered from 0) is in {} of the columns, but must be in one", j,
                 counts[j]);
        }
    }
    result.resize(width_);
    return result;
}

Indices SampleColumns::differences(Index row, Index other) const {
    std::array rooms = {std::vector<double>(width_), std::vector<double>(width_)};
    for (std::size_t k = 0; k < rooms.size() && width_ > 0; ++k) {
        Vectors(parts_[0])[k == 0 ? row : other].for_each(
            [&](Index j, double value) { rooms[k][j] = value; });
    }
    const auto differs = [&](Index j) { return j >= width_ || rooms[0][j] != rooms[1][j]; };
    Indices result = sequence(size());
    std::erase_if(result, [&](Index c) { return std::ranges::none_of(columns_[c], differs); });
    return result;
}

Samples SampleColumns::mixed_dense(std::span<const Mixture> mixtures) const {
    const Vectors x(parts_[0]);
    std::vector<double> room(x.room_size());
    const auto fill = [&](double* out) {
        for (const Mixture& mixture : mixtures) {
            std::ranges::copy(x.row(mixture.row, room.data()).values, out);
            const Row other = x.row(mixture.other, room.data());
            for (const Index column : mixture.taken) {
                for (const Index j : columns_[column]) {
                    if (j < width_) {
                        out[j] = other.values[j];
                    }
                }
            }
            out += width_;
        }
    };
    return make_samples(filled_rows(std::ssize(mixtures), width_, fill), std::ssize(mixtures));
}

Samples SampleColumns::mixed_sparse(std::span<const Mixture> mixtures) const {
    const Vectors x(parts_[0]);
    SparseBuilder result(x.width(), storage_if<SparseRows>(parts_[0])->first_number);
    Indices last_taker(features(), -1);
    std::vector<std::pair<Index, double>> entries;
    for (Index k = 0; k < std::ssize(mixtures); ++k, result.end_row()) {
        for (const Index column : mixtures[k].taken) {
            std::ranges::for_each(columns_[column], [&](Index j) { last_taker[j] = k; });
        }
        entries.clear();
        for (const bool is_taken : {false, true}) {
            x[is_taken ? mixtures[k].other : mixtures[k].row].for_each([&](Index j, double value) {
                if ((last_taker[j] == k) == is_taken) {
                    entries.emplace_back(j, value);
                }
            });
        }
        std::ranges::sort(entries);
        for (const auto& [j, value] : entries) {
            result.add(j, value);
        }
    }
    return result.finish();
}

Samples SampleColumns::mixed(std::span<const Mixture> mixtures) const {
    std::vector<Samples> parts = parts_;
    if (first_other_ > 0) {
        parts[0] = parts[0].kind() == Samples::Kind::dense ? mixed_dense(mixtures)
                                                           : mixed_sparse(mixtures);
    }
    for (Index p = first_other_; p < std::ssize(parts); ++p) {
        const auto holds_part = [&](Index column) {
            return std::ranges::count(columns_[column], width_ + p - first_other_) > 0;
        };
        Indices rows;
        for (const Mixture& own : mixtures) {
            rows.push_back(std::ranges::any_of(own.taken, holds_part) ? own.other : own.row);
        }
        parts[p] = parts[p].subset(rows);
    }
    return samples_.kind() == Samples::Kind::parts ? Samples::join(std::move(parts)) : parts[0];
}

} // namespace mercer::detail

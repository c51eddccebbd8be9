#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/structured.hpp>
#include <mercer/detail/samples/vectors.hpp>

namespace mercer {
namespace detail {

void add_series(SeriesRows& rows, std::vector<double> values, Index first_step) {
    const auto last = std::find_if_not(values.rbegin(), values.rend(),
                                       [](double value) { return std::isnan(value); });
    const Index steps = rows.channels > 0 ? divide_up(values.rend() - last, rows.channels) : 0;
    if (steps < 1 || steps > most_steps) {
        fail("the series has {} steps, but must have from 1 to {}", steps, most_steps);
    }
    values.resize(steps * rows.channels, NAN);
    const auto bad = std::ranges::find_if(values, [](double v) { return !std::isfinite(v); });
    if (bad != values.end()) {
        fail("step {} (numbered from {}) is {}, but every value must be finite: NaN may only pad "
             "the end of a series",
             first_step + (bad - values.begin()) / rows.channels, first_step,
             std::isnan(*bad) ? "NaN" : "infinite");
    }
    rows.items.push_back(std::move(values));
}

Samples series_as_vectors(const Samples& series) {
    std::vector<double> values;
    Index width = 1;
    for (Index i = 0; i < series.size(); ++i) {
        const std::vector<double>& own = item_at<SeriesRows>(series, i);
        if (i > 0 && std::ssize(own) != width) {
            fail("the series differ in length, so they need a kernel on series, such as "
                 "global_alignment()");
        }
        width = std::ssize(own);
        values.insert(values.end(), own.begin(), own.end());
    }
    return Samples::dense(std::move(values), width);
}

Samples with_first_steps(const Samples& series, std::span<const double> first_steps) {
    SeriesRows rows{1, {}};
    for (Index i = 0; i < series.size(); ++i) {
        std::vector<double> values = {first_steps[i]};
        std::ranges::copy(item_at<SeriesRows>(series, i), std::back_inserter(values));
        add_series(rows, std::move(values), 1);
    }
    return make_samples(std::move(rows), series.size());
}

Samples vectors_as_series(const Samples& vectors, Index channels) {
    const Vectors x(vectors);
    SeriesRows rows{channels, {}};
    for (Index i = 0; i < x.size(); ++i) {
        const Row row = x[i];
        add_series(rows, {row.values.begin(), row.values.end()}, 0);
    }
    return make_samples(std::move(rows), x.size());
}

} // namespace detail

Samples Samples::series(const std::vector<arma::mat>& items) {
    using namespace detail;
    SeriesRows rows{items.empty() ? 0 : columns_of(items[0]), {}};
    for (const arma::mat& item : items) {
        try {
            if (columns_of(item) != rows.channels) {
                fail("it has {} channels, but the first has {}; time runs down the rows",
                     item.n_cols, rows.channels);
            }
            add_series(rows, to_vector(item.t()), 0);
        } catch (const DataError& error) {
            fail("series {} (numbered from 0): {}", rows.items.size(), error.what());
        }
    }
    return make_samples(std::move(rows), std::ssize(items));
}

} // namespace mercer

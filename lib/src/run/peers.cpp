#include <mercer/detail/require.hpp>
#include <mercer/detail/run/peers.hpp>
#include <mercer/detail/samples/vectors.hpp>

#include <armadillo>

namespace mercer::detail {

const std::shared_ptr<const Peers>& Peers::alone() {
    static const auto peers = std::make_shared<const Peers>();
    return peers;
}

arma::mat Peers::sum(arma::mat values) const {
    add({values.memptr(), values.n_elem});
    return values;
}

double Peers::sum(double value) const {
    add({&value, 1});
    return value;
}

arma::mat Peers::from_first(arma::mat values) const {
    if (own() > 0) {
        values.zeros();
    }
    return sum(std::move(values));
}

Index Peers::least(Index value) const {
    std::vector<double> values(count());
    values[own()] = static_cast<double>(value);
    add(values);
    return static_cast<Index>(std::ranges::min(values));
}

Peers::Share Peers::share(Index size) const {
    std::vector<double> sizes(count());
    sizes[own()] = static_cast<double>(size);
    add(sizes);
    return {static_cast<Index>(std::reduce(sizes.begin(), sizes.begin() + own())),
            static_cast<Index>(std::reduce(sizes.begin(), sizes.end()))};
}

std::vector<double> Peers::gather(std::span<const double> values) const {
    const auto [first, total] = share(std::ssize(values));
    std::vector<double> all(total);
    std::ranges::copy(values, all.begin() + first);
    add(all);
    return all;
}

Samples Peers::agree(const Samples& own_samples) const {
    const Vectors x(own_samples);
    const auto* sparse = storage_if<SparseRows>(own_samples);
    const Index first = sparse != nullptr ? sparse->first_number.value_or(-1) : -2;
    const std::array own = {static_cast<double>(x.width() + std::max<Index>(first, 0)),
                            static_cast<double>(first)};
    const std::vector<double> all = gather(std::span(own).first(x.size() > 0 ? 2 : 0));
    if (all.empty()) {
        fail("no process has any samples");
    }
    const arma::mat shapes(all.data(), 2, all.size() / 2);
    const auto end = static_cast<Index>(shapes.row(0).max());
    const auto least = static_cast<Index>(shapes.row(1).min());
    if (least == -2) {
        if (shapes.row(1).max() != -2 || shapes.row(0).min() != shapes.row(0).max()) {
            fail("the processes have from {} to {} features, but if one has dense samples, all "
                 "must, of one width",
                 shapes.row(0).min(), end);
        }
        return x.size() > 0 ? own_samples : Samples::dense({}, end);
    }
    const Samples none = SparseBuilder(end - std::max<Index>(least, 0),
                                       least < 0 ? std::nullopt : std::optional(least))
                             .finish();
    return x.size() == 0                                    ? none
           : x.width() == none.features() && first == least ? own_samples
                                                            : Samples::stack({none, own_samples});
}

Samples Peers::collect(const Samples& own_samples, IndexSpan positions) const {
    if (count() == 1) {
        return own_samples.subset(positions);
    }
    const Vectors x(own_samples);
    const Index first = share(x.size()).first;
    const auto* sparse = storage_if<SparseRows>(own_samples);
    std::vector<double> stream; // a sparse row is its length, then columns and values in turn
    for (const Index position : positions) {
        if (position < first || position >= first + x.size()) {
            continue;
        }
        const Row row = x[position - first];
        if (sparse == nullptr) {
            stream.insert(stream.end(), row.values.begin(), row.values.end());
            continue;
        }
        stream.push_back(static_cast<double>(row.size()));
        row.for_each([&](Index j, double value) {
            stream.insert(stream.end(), {static_cast<double>(j), value});
        });
    }
    stream = gather(stream);
    if (sparse == nullptr) {
        return Samples::dense(std::move(stream), x.width());
    }
    SparseBuilder rows(x.width(), sparse->first_number);
    for (auto next = stream.begin(); next != stream.end(); rows.end_row()) {
        for (auto left = static_cast<Index>(*next++); left > 0; --left, next += 2) {
            rows.add(static_cast<Index>(next[0]), next[1]);
        }
    }
    return rows.finish();
}

} // namespace mercer::detail

#include "kernel/feature_fold.hpp"

#include <mercer/detail/kernel/column_parts.hpp>
#include <mercer/detail/samples/vectors.hpp>

namespace mercer::detail {
namespace {

/// For a view that keeps the features apart: the one that a feature of it comes from, or −1 if that
/// is a constant.
Index source_feature(const Program& program, Index view, Index feature) {
    if (view == 0 || feature < 0) {
        return feature;
    }
    const Program::View& own = program.views()[view];
    const Index in_parent = !own.features ? feature / *own.facts.images_per_feature
                            : feature < own.features->size() ? own.features->columns[feature]
                                                             : feature;
    return source_feature(program, own.parent, in_parent);
}

} // namespace

ColumnParts::ColumnParts(const BoundKernel& basis, const Samples& queries, IndexSpan column_of,
                         Index columns, const Run& run)
    : basis_size_(basis.samples().size()) {
    const Program& program = basis.program();
    std::map<Index, Samples> of_basis = {{0, basis.samples()}};
    std::map<Index, Samples> of_queries = {{0, queries}};
    std::map<Index, Index> added;
    for (const QuantityMeaning& meaning : program.meanings()) {
        const Index view = meaning.view;
        if (column_of.empty() || !meaning.as_fold() || !program.keeps_features_apart(view)) {
            quantities_.emplace_back();
            continue;
        }
        const Samples& z = program.samples_of(view, of_basis, run);
        const Samples& x = program.samples_of(view, of_queries, run);
        // Sparse queries may be wider than the basis, and a formula may count even their zeros.
        if (meaning.fold && x.features() > z.features()) {
            quantities_.emplace_back();
            continue;
        }
        if (added.try_emplace(view, std::ssize(views_)).second) {
            Indices own = sequence(std::max(x.features(), z.features()));
            for (Index& entry : own) { // a constant may go with any column
                const Index source = source_feature(program, view, entry);
                entry = source >= 0 && source < std::ssize(column_of) ? column_of[source] : 0;
            }
            add_view(z, x, own, columns);
        }
        quantities_.emplace_back(quantity_of(meaning, added[view]));
    }
}

void ColumnParts::add_view(const Samples& basis, const Samples& queries, IndexSpan column_of,
                           Index columns) {
    Indices starts(columns + 1);
    starts[0] = dimensions_;
    for (const Index column : column_of) {
        ++starts[column + 1];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    dimensions_ = starts.back();
    Indices next = starts;
    Indices places;
    for (const Index column : column_of) {
        places.push_back(next[column]++);
    }
    views_.push_back({basis, queries, std::move(places), std::move(starts)});
}

ColumnParts::Quantity ColumnParts::quantity_of(const QuantityMeaning& meaning, Index view) {
    const FeatureFold fold = *meaning.as_fold();
    Quantity result{view, fold.is_product};
    if (!meaning.side && meaning.pairing == Pairing::product) {
        result.term =
            meaning.is_distance ? simd::PairTerm::squared_difference : simd::PairTerm::product;
    } else if (meaning.pairing == Pairing::minimum && meaning.is_distance) {
        result.term = simd::PairTerm::absolute_difference;
    } else {
        const auto swapped = [](Index slot) {
            return Term::quantity(slot == FeatureFold::x ? FeatureFold::z : FeatureFold::x);
        };
        result.formula = std::make_shared<const FeatureFormula>(substitute(fold.term, swapped));
    }
    return result;
}

arma::mat ColumnParts::coordinates(Samples View::*samples, IndexSpan which) const {
    arma::mat result(dimensions_, which.size(), arma::fill::zeros);
    for (const View& view : views_) {
        const Vectors vectors(view.*samples);
        std::vector<double> room(vectors.room_size());
        for (std::size_t k = 0; k < which.size(); ++k) {
            double* const out = result.colptr(k);
            vectors.row(which[k], room.data()).for_each([&](Index j, double value) {
                out[view.places[j]] = value;
            });
        }
    }
    return result;
}

Indices ColumnParts::samples_in(Index block) const {
    Indices samples = sequence(simd::line_length, block * simd::line_length);
    for (Index& sample : samples) {
        sample = std::min(sample, basis_size_ - 1);
    }
    return samples;
}

void ColumnParts::combine(Index quantity, Index column, const double* query, const arma::mat& block,
                          double* out) const {
    const Quantity& own = *quantities_[quantity];
    const Index first = views_[own.view].starts[column];
    const Index end = views_[own.view].starts[column + 1];
    if (own.term && end > first) {
        simd::add_pair_terms(*own.term, {query + first, query + end}, block.colptr(first), out);
        return;
    }
    const auto line = [](const double* values) {
        return Values(const_cast<double*>(values), simd::line_length, Precision::f64);
    };
    for (Index j = first; j < end; ++j) {
        std::array<double, simd::line_length> terms{};
        std::array value = {query[j]};
        own.formula->across(line(block.colptr(j)), Values(value), Values(terms));
        (own.is_product ? simd::multiply : simd::add)(line(out), Values(terms));
    }
}

} // namespace mercer::detail

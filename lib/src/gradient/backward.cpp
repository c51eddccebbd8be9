#include "gradient/backward.hpp"

#include "gradient/derivatives.hpp"

namespace mercer::detail {

std::vector<bool> live_views(const Tape& tape, const std::vector<bool>& wanted) {
    std::vector<bool> is_live(tape.views.size());
    for (std::size_t v = 1; v < tape.views.size(); ++v) {
        const Tape::View& view = tape.views[v];
        const auto own = wanted.begin() + view.first_slot;
        is_live[v] = is_live[view.parent] || std::count(own, own + view.slots, true) > 0;
    }
    return is_live;
}

Indices formula_slots(const Tape& tape, std::vector<bool> wanted) {
    for (const Tape::View& view : tape.views) {
        std::fill_n(wanted.begin() + view.first_slot, view.slots, false);
    }
    Indices slots = sequence(std::ssize(wanted));
    std::erase_if(slots, [&](Index slot) { return !wanted[slot]; });
    return slots;
}

Indices moving_quantities(const Program& program, const std::vector<bool>& is_live) {
    Indices quantities = sequence(program.quantity_count());
    std::erase_if(quantities, [&](Index q) {
        const QuantityMeaning& own = program.meanings()[q];
        return !is_live[own.view] || own.side == Side::columns || own.is_slope;
    });
    return quantities;
}

std::vector<Term> kernel_derivatives(const Program& program, IndexSpan slots,
                                     IndexSpan quantities) {
    std::vector<Term> variables;
    std::ranges::transform(slots, std::back_inserter(variables), Term::parameter);
    std::ranges::transform(quantities, std::back_inserter(variables), Term::quantity);
    std::vector<Term> terms = derivatives(program.term(), variables);
    for (std::size_t k = slots.size(); k < terms.size(); ++k) {
        // Of a product over the features, Partners know the slopes of the logarithm.
        if (const auto& fold = program.meanings()[variables[k]->slot].fold;
            fold && fold->is_product) {
            terms[k] = terms[k] * variables[k];
        }
    }
    return terms;
}

PackedColumns::PackedColumns(const BoundKernel& kernel, const Backward& backward, IndexSpan which,
                             Index offset, const Run& run)
    : strip(kernel, {which.begin(), which.end()}, Side::columns, Precision::f64), first(offset) {
    strip.keep(run);
    for (Index k = 0; k < std::ssize(backward.quantities); ++k) {
        const QuantityMeaning& quantity = backward.meaning(k);
        partners.emplace_back(quantity, backward.samples[quantity.view], which,
                              backward.width(quantity.view));
    }
}

RowSlopes::RowSlopes(const Backward& backward, IndexSpan which)
    : backward_(backward), count_(std::ssize(which)), x_(backward.samples.size()),
      slopes_(backward.samples.size()) {
    for (Index v = 0; v < std::ssize(x_); ++v) {
        for (const Index view : {backward.tape.views[v].parent, v}) {
            if (backward.is_live[v] && x_[view].n_cols == 0) {
                x_[view] = written_out(backward.samples[view], which, backward.width(view));
                slopes_[view].zeros(arma::size(x_[view]));
            }
        }
    }
}

std::vector<arma::mat> RowSlopes::empty_sums(const PackedColumns& columns) const {
    std::vector<arma::mat> sums;
    for (const Partners& own : columns.partners) {
        sums.emplace_back(own.sum_size(), count_, arma::fill::zeros);
    }
    return sums;
}

void RowSlopes::add(const PackedColumns& columns, const std::vector<arma::mat>& sums) {
    for (Index k = 0; k < std::ssize(sums); ++k) {
        columns.partners[k].finish(x(k), sums[k], slopes_[backward_.meaning(k).view]);
    }
}

void RowSlopes::add(const double* results, Index stride) {
    const auto result = [&](Index number) {
        return arma::rowvec(results + number * stride, count_);
    };
    const Index quantities = std::ssize(backward_.quantities);
    for (Index k = 0, next = quantities; k < quantities; ++k) {
        const QuantityMeaning& quantity = backward_.meaning(k);
        arma::mat& slopes = slopes_[quantity.view];
        if (quantity.side) {
            const Partners none(quantity, backward_.samples[quantity.view], {}, rows_of(slopes));
            arma::mat sums(none.sum_size(), count_, arma::fill::zeros);
            sums.row(slopes.n_rows) = result(k);
            none.finish(x(k), sums, slopes);
        } else {
            slopes.each_row([&](arma::rowvec& feature) { feature += result(next++); });
        }
    }
}

arma::mat RowSlopes::pull_back(std::span<double> by_slot) {
    const auto column_of = [](arma::mat& a, Index j) { return std::span(a.colptr(j), a.n_rows); };
    for (Index v = std::ssize(x_) - 1; v > 0; --v) {
        const Tape::View& view = backward_.tape.views[v];
        for (Index r = 0; r < count_ && backward_.is_live[v]; ++r) {
            view.pullback(
                {column_of(x_[view.parent], r), column_of(slopes_[v], r),
                 column_of(slopes_[view.parent], r),
                 by_slot.empty() ? by_slot : by_slot.subspan(view.first_slot, view.slots)});
        }
        slopes_[v].zeros();
    }
    const arma::mat own = slopes_[0];
    slopes_[0].zeros();
    return own;
}

} // namespace mercer::detail

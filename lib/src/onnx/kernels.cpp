#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/onnx/kernels.hpp>
#include <mercer/detail/require.hpp>

namespace mercer::detail::onnx {
namespace {

[[noreturn]] void refuse_kernel(const Program& program) {
    const std::vector<Kernel> own = user_kernels(program.kernel());
    if (!own.empty()) {
        fail("the kernel {} calls a function of your own, which ONNX cannot hold: write it as a "
             "formula",
             brief_text(own[0]));
    }
    fail("the kernel {} is not a formula on vectors, so ONNX cannot express it",
         brief_text(program.kernel()));
}

/// By the table of operations. Whatever has no quantity in it becomes one number.
Tensor of_term(const Term& term, std::span<const double> parameters,
               const std::function<Tensor(Index slot)>& quantity) {
    using Operand = std::variant<double, Tensor>;
    const auto tensor_of = [](const Operand& own) {
        return std::visit([](const auto& value) { return Tensor(value); }, own);
    };
    const auto translate = [&](const Term& own, const std::vector<Operand>& operands) -> Operand {
        if (own->kind == Term::Kind::quantity) {
            return quantity(own->slot);
        }
        if (operands.empty()) {
            return evaluate(own, {}, parameters);
        }
        const auto* const first = std::get_if<double>(&operands.front());
        const auto* const second = std::get_if<double>(&operands.back());
        if (first != nullptr && second != nullptr) {
            return own->operation->value(*first, *second);
        }
        return own->operation->in_onnx(tensor_of(operands.front()), tensor_of(operands.back()));
    };
    std::map<const Term::Node*, Operand> done;
    const Term shared = share_subterms(term);
    return tensor_of(fold_term(shared, translate, done));
}

/// With the shape that the samples on the two sides broadcast to.
Tensor zeros_between(const Tensor& x, const Tensor& z) {
    const auto zeros = [](const Tensor& own) { return 0.0 * without_axis(columns(own, {0}), -1); };
    return zeros(x) + zeros(z);
}

/// A loop over the features, so that no tensor has an entry for every pair and every feature.
Tensor folded(const FeatureFold& fold, const Tensor& x, const Tensor& z, Index axes = 2) {
    const auto step = [&](const std::vector<Tensor>& inputs) {
        const Tensor term = of_term(
            fold.term, {}, [&](Index slot) { return inputs[slot == FeatureFold::x ? 1 : 2]; });
        return fold.is_product ? inputs[0] * term : inputs[0] + term;
    };
    const Tensor zeros = zeros_between(x, z);
    return scan(fold.is_product ? zeros + 1.0 : zeros, axes, {x, z}, {Type::real, Type::real}, -1,
                step);
}

FeatureFold fold_of(const Program& program, Index quantity) {
    const std::optional<FeatureFold> fold = program.meanings()[quantity].as_fold();
    if (!fold) {
        refuse_kernel(program);
    }
    return *fold;
}

Rows viewed(const Rows& x, const FeatureView& view) {
    const Index width = view.keeps_rest ? std::min(x.width, view.size()) : view.size();
    const Indices kept = sequence(width);
    Indices sources = gather(view.columns, kept);
    Tensor values = x.values;
    const auto is_absent = [&](Index column) { return column < 0 || column >= x.width; };
    if (std::ranges::any_of(sources, is_absent)) {
        values = side_by_side({values, 0.0 * columns(values, {0})});
        std::ranges::replace_if(sources, is_absent, x.width);
    }
    values = sources == sequence(x.width) ? values : columns(values, sources);
    return {(values - reals(gather(view.centres, kept))) / reals(gather(view.scales, kept)), width};
}

/// Whether the centred samples' lengths dwarf the distances between neighbours, which products of
/// them would then lose to rounding.
bool is_spread_thin(const arma::mat& centred, const arma::vec& squares, const Run& run) {
    const arma::uvec some = to_uvec(spread(rows_of(centred), 33));
    arma::mat distances = -2 * times(centred, centred.rows(some).t(), run);
    distances.each_col() += squares;
    distances.each_row() += squares(some).t();
    const double large = arma::vec(arma::sort(squares))[squares.n_elem * 9 / 10];
    distances(arma::find(arma::abs(distances) <= 1e-14 * large)).fill(large); // copies
    return large > 1e4 * arma::median(arma::rowvec(arma::min(distances, 0)));
}

} // namespace

const Rows& Images::in(Index view) {
    if (!made_.contains(view)) {
        const Program::View& own = program_.views()[view];
        if (!own.features && !own.facts.in_onnx) {
            refuse_kernel(program_);
        }
        const Rows& parent = in(own.parent);
        made_.emplace(view,
                      own.features ? viewed(parent, *own.features) : own.facts.in_onnx(parent));
    }
    return made_.at(view);
}

Tensor between_pairs(const Program& program, const std::function<Tensor(Index)>& x,
                     const std::function<Tensor(Index)>& z) {
    return of_term(program.term(), program.parameters(), [&](Index quantity) {
        const Index view = program.meanings()[quantity].view;
        return folded(fold_of(program, quantity), x(view), z(view), 3);
    });
}

Tensor on_diagonal(const Program& program, const Rows& x) {
    Images images(program, x);
    const Tensor values = of_term(program.term(), program.parameters(), [&](Index quantity) {
        const QuantityMeaning& meaning = program.meanings()[quantity];
        const Tensor own = with_axis(images.in(meaning.view).values, 1);
        return meaning.is_distance                   ? Tensor(0.0)
               : meaning.pairing == Pairing::product ? without_axis(row_sums(square(own)), -1)
                                                     : folded(fold_of(program, quantity), own, own);
    });
    return values + 0.0 * columns(x.values, {0});
}

Tensor squared_distances(const Tensor& x, const arma::mat& z, const Run& run) {
    const arma::rowvec mean = arma::mean(z, 0);
    const arma::mat centred = z.each_row() - mean;
    const arma::vec squares = arma::sum(arma::square(centred), 1);
    if (z.n_cols <= 2 || is_spread_thin(centred, squares, run)) {
        const QuantityMeaning distance{.pairing = Pairing::product, .is_distance = true};
        return folded(*distance.as_fold(), with_axis(x, 1), matrix(z));
    }
    const Tensor rows = x - reals(to_vector(mean));
    const Tensor lengths = row_sums(square(rows));
    const Tensor distances =
        matrix_product(side_by_side({rows, lengths, 0.0 * lengths + 1.0}),
                       matrix(arma::join_rows(-2 * centred, arma::ones(z.n_rows), squares).t()));
    // What is only rounding becomes 0, since a root would magnify it.
    return distances * converted(reals(to_vector(1e-14 * squares)) < distances);
}

namespace {

Tensor against_basis(const BoundKernel& basis, const Rows& x, const Run& run) {
    const Program& program = basis.program();
    const Index size = basis.samples().size();
    Images images(program, x);
    std::map<Index, Samples> views = {{0, basis.samples()}};
    bool has_every_pair = false;
    const auto quantity_of = [&](Index quantity) -> Tensor {
        const QuantityMeaning& meaning = program.meanings()[quantity];
        has_every_pair |= !meaning.side;
        const FeatureFold fold = fold_of(program, quantity);
        const Rows& rows = images.in(meaning.view);
        require_room(static_cast<double>(size) * static_cast<double>(rows.width),
                     "the model's samples, with all their zeros,");
        run.check();
        const arma::mat z = arma::resize(program.samples_of(meaning.view, views, run).to_matrix(),
                                         size, rows.width);
        if (meaning.pairing != Pairing::product) {
            return folded(fold, with_axis(rows.values, 1), matrix(z));
        }
        if (meaning.side) {
            return meaning.side == Side::rows ? matrix(arma::sum(arma::square(z), 1).t())
                                              : row_sums(square(rows.values));
        }
        return meaning.is_distance ? squared_distances(rows.values, z, run)
                                   : matrix_product(rows.values, matrix(z.t()));
    };
    const Tensor values =
        size > 0 ? of_term(program.term(), program.parameters(), quantity_of) : 0.0;
    return has_every_pair ? values
                          : values + 0.0 * columns(x.values, {0}) + matrix(arma::zeros(1, size));
}

Tensor combined(const ExpansionData& expansion, const Tensor& kernel_values) {
    const Index size = expansion.basis().samples().size();
    require_room(static_cast<double>(size * expansion.coefficients().outputs()),
                 "the coefficients");
    return matrix_product(kernel_values,
                          matrix(arma::mat(to_sparse(expansion.coefficients(), size)))) +
           reals(expansion.offsets());
}

} // namespace

Functions::Functions(const ExpansionData& expansion, const Rows& x, const Run& run)
    : kernel_values(against_basis(expansion.basis(), x, run)),
      values(combined(expansion, kernel_values)) {}

} // namespace mercer::detail::onnx

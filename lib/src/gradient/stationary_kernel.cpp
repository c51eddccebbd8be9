#include "gradient/backward.hpp"

#include <mercer/detail/gradient/stationary_kernel.hpp>
#include <mercer/detail/onnx/kernels.hpp>
#include <mercer/detail/require.hpp>

namespace mercer::detail {
namespace {

/// Samples whose coordinates one task makes, or takes back.
constexpr Index samples_at_once = 1024;

bool depends_on_difference(const Term& term) {
    const auto at = [&](double x, double z) { return evaluate(term, std::array{x, z}, {}); };
    return std::ranges::all_of(std::array{-1.3, 0.0, 0.01, 0.7}, [&](double difference) {
        const double expected = at(difference, 0);
        return std::abs(at(difference + 0.625, 0.625) - expected) <= 1e-9 * std::abs(expected) &&
               std::abs(at(difference - 2.5, -2.5) - expected) <= 1e-9 * std::abs(expected);
    });
}

/// Empty if the quantity depends only on the difference between two samples.
std::string_view why_not_stationary(const QuantityMeaning& meaning) {
    if (meaning.fold) {
        return depends_on_difference(meaning.fold->term)
                   ? ""
                   : "has a sum or a product over the features that is not of x - z alone";
    }
    return !meaning.pairing                       ? "is not a formula on vectors"
           : meaning.pairing == Pairing::harmonic ? "depends on the features' origin"
           : !meaning.is_distance                 ? "uses dot products or norms"
                                                  : "";
}

[[noreturn]] void refuse_kernel(const Kernel& kernel, std::string_view reason) {
    fail("the kernel {:.200} {}, but neighbours need a stationary one, which depends only on the "
         "difference between two samples, as matern does",
         brief_text(kernel), reason);
}

Index padded_triangle(Index size) { return round_up(simd::packed_place(size, 0), simd::padding); }

} // namespace

StationaryKernel::StationaryKernel(const Kernel& kernel, const Samples& like,
                                   const std::vector<bool>* wanted, const Run& run)
    : tape_{.wants_parameters = wanted != nullptr},
      bound_(kernel, like.subset(spread(like.size(), 16)), run, *Peers::alone(), &tape_) {
    const Program& program = bound_.program();
    for (const QuantityMeaning& meaning : program.meanings()) {
        add_quantity(meaning);
    }
    if (dimensions_ == 0) {
        refuse_kernel(kernel, "reads no feature");
    }
    if (wanted != nullptr) {
        prepare_gradient(*wanted);
    }
    std::vector<Term> terms = kernel_derivatives(program, slots_, moving_);
    terms.insert(terms.begin(), program.term());
    std::vector<QuantityOrigin> origins(quantities_.size());
    for (Index k = 0; k < std::ssize(origins); ++k) {
        origins[k].source = k;
    }
    formula_ = Formula(terms, program.parameters(), origins);
}

void StationaryKernel::add_quantity(const QuantityMeaning& meaning) {
    if (const std::string_view reason = why_not_stationary(meaning); !reason.empty()) {
        refuse_kernel(bound_.kernel(), reason);
    }
    const Index width = tape_.samples[meaning.view].features();
    const auto [entry, is_new] = first_of_view_.try_emplace(meaning.view, dimensions_);
    dimensions_ += is_new ? width : 0;
    Quantity own{.first = entry->second,
                 .width = width,
                 .fold = meaning.fold,
                 .is_of_one_side = meaning.side.has_value()};
    if (meaning.pairing == Pairing::minimum) {
        own.fold = meaning.as_fold();
    }
    if (own.fold) {
        own.each = std::make_shared<const FeatureFormula>(own.fold->term);
        own.slope = std::make_shared<const FeatureFormula>(-slope_in_row(*own.fold));
    }
    quantities_.push_back(std::move(own));
}

void StationaryKernel::prepare_gradient(const std::vector<bool>& wanted) {
    for (const Index position : parameter_positions(bound_.program())) {
        if (wanted[position] && tape_.parameters[wanted_.size()].is_opaque) {
            refuse_kernel(bound_.kernel(), "has a parameter inside a function of your own");
        }
        wanted_.push_back(wanted[position]);
    }
    is_live_ = live_views(tape_, wanted_);
    for (std::size_t v = 0; v < is_live_.size(); ++v) {
        if (is_live_[v] && !tape_.views[v].pullback) {
            refuse_kernel(bound_.kernel(), "has a parameter outside a function of your own");
        }
    }
    slots_ = formula_slots(tape_, wanted_);
    moving_ = moving_quantities(bound_.program(), is_live_);
    std::erase_if(moving_, [&](Index k) { return quantities_[k].is_of_one_side; });
}

double StationaryKernel::Quantity::at(const arma::vec& difference) const {
    double total = fold && fold->is_product ? 1 : 0;
    for (Index c = first; c < first + width; ++c) {
        const double step = is_of_one_side ? 0 : difference[c];
        const double term =
            fold ? detail::evaluate(fold->term, std::array{step, 0.0}, {}) : step * step;
        total = fold && fold->is_product ? total * term : total + term;
    }
    return total;
}

double StationaryKernel::value_at(const arma::vec& difference) const {
    std::vector<double> values(quantities_.size());
    std::ranges::transform(quantities_, values.begin(),
                           [&](const Quantity& own) { return own.at(difference); });
    return evaluate(bound_.program().term(), values, bound_.program().parameters());
}

arma::mat StationaryKernel::coordinates_of(const Samples& samples, const Run& run) const {
    const std::vector<Samples> views =
        bound_.program().views_of(conform(samples, bound_.samples()), run);
    for (const auto& [view, first] : first_of_view_) {
        if (views[view].features() > tape_.samples[view].features()) {
            fail("the samples have {} features, but their neighbours have only {}",
                 views[view].features(), tape_.samples[view].features());
        }
    }
    arma::mat result = blank_matrix(dimensions_, samples.size());
    run.parallel(divide_up(samples.size(), samples_at_once), 1e5, [&](Index piece) {
        const Index top = piece * samples_at_once;
        const Indices some = sequence(std::min(samples_at_once, samples.size() - top), top);
        for (const auto& [view, first] : first_of_view_) {
            const arma::mat own = written_out(views[view], some, tape_.samples[view].features());
            result(first, top, arma::size(own)) = own;
        }
    });
    if (!result.is_finite()) {
        bound_.program().overflow();
    }
    return result;
}

onnx::Tensor StationaryKernel::coordinates_in_onnx(const onnx::Rows& x) const {
    onnx::Images images(bound_.program(), x);
    std::map<Index, onnx::Tensor> by_first;
    for (const auto& [view, first] : first_of_view_) {
        by_first.emplace(first, images.in(view).values);
    }
    std::vector<onnx::Tensor> parts;
    for (const auto& own : by_first) {
        parts.push_back(own.second);
    }
    return onnx::side_by_side(parts);
}

onnx::Tensor StationaryKernel::values_in_onnx(const onnx::Tensor& x, const onnx::Tensor& z) const {
    const auto views_in = [this](const onnx::Tensor& coordinates) {
        return [this, coordinates](Index view) {
            return onnx::columns(coordinates,
                                 sequence(tape_.samples[view].features(), first_of_view_.at(view)));
        };
    };
    return onnx::between_pairs(bound_.program(), views_in(x), views_in(z));
}

/// Each view counts by how far the kernel falls over the gap between neighbours in it.
arma::vec StationaryKernel::metric(const arma::mat& coordinates, double share) const {
    arma::vec factors(dimensions_, arma::fill::ones);
    if (first_of_view_.size() == 1) {
        return factors;
    }
    const arma::vec deviations = arma::stddev(
        arma::mat(coordinates.cols(to_uvec(spread(columns_of(coordinates), 4096)))), 1, 1);
    for (const auto& [view, first] : first_of_view_) {
        const Index width = tape_.samples[view].features();
        const arma::span own(first, first + width - 1);
        arma::vec gap(dimensions_, arma::fill::zeros);
        gap(own) = deviations(own) * std::pow(std::min(share, 1.0), 1 / static_cast<double>(width));
        const double fall = std::abs(1 - value_at(gap) / variance());
        factors(own).fill(fall > 0 && std::isfinite(fall) ? std::sqrt(fall) / arma::norm(gap) : 0);
    }
    return factors;
}

arma::vec StationaryKernel::gradient(const Samples& samples, const arma::vec& in_formula,
                                     const arma::mat& in_coordinates, const Run& run) const {
    const std::vector<Samples> views = bound_.program().views_of(samples, run);
    const Backward backward{tape_, bound_.program(), views, is_live_, moving_};
    arma::mat sums(wanted_.size() + 8, run.lanes(), arma::fill::zeros); // padded to a cache line
    const Index pieces = moving_.empty() ? 0 : divide_up(samples.size(), samples_at_once);
    run.deal(pieces, run.lanes(), 1e5, [&](Index lane, Index piece) {
        const Index top = piece * samples_at_once;
        const Indices some = sequence(std::min(samples_at_once, samples.size() - top), top);
        RowSlopes slopes(backward, some);
        for (const auto& [view, first] : first_of_view_) {
            if (is_live_[view]) {
                slopes.add(view, in_coordinates(first, top,
                                                arma::size(views[view].features(), some.size())));
            }
        }
        slopes.pull_back({sums.colptr(lane), wanted_.size()});
    });
    arma::vec by_slot = arma::sum(sums, 1);
    by_slot(to_uvec(slots_)) += in_formula;
    arma::vec result(flat_parameters(bound_.kernel()).size(), arma::fill::zeros);
    for (Index slot = 0; const Index position : parameter_positions(bound_.program())) {
        result[position] += wanted_[slot] ? by_slot[slot] : 0;
        ++slot;
    }
    return result;
}

double StationaryKernel::Blocks::bytes(const StationaryKernel& kernel, Index size) {
    const Index arrays =
        6 + kernel.formula_.arrays() + std::ssize(kernel.slots_) + std::ssize(kernel.moving_);
    return 8 * static_cast<double>(arrays * padded_triangle(size) +
                                   2 * simd::system_lanes * size * kernel.dimensions_);
}

StationaryKernel::Blocks::Blocks(const StationaryKernel& kernel, Index size)
    : in_formula(kernel.slots_.size(), arma::fill::zeros), kernel_(kernel), size_(size),
      x_(size * simd::system_lanes, kernel.dimensions_, arma::fill::zeros), slopes_(x_),
      terms_(padded_triangle(size), 2 + kernel.slots_.size() + kernel.moving_.size(),
             arma::fill::zeros) {}

void StationaryKernel::Blocks::apply(const FeatureFormula& formula, Index coordinate,
                                     Values out) const {
    const Scratch differences(out.size, Precision::f64);
    differences.values().zero();
    simd::pair_differences(x_.colptr(coordinate), size_, differences.values().as<double>());
    std::array origin = {0.0};
    formula.across(differences.values(), Values(origin), out);
}

void StationaryKernel::Blocks::fill(const Quantity& quantity, Values out) const {
    out.zero();
    if (quantity.is_of_one_side) {
        simd::affine(out, 1, quantity.at({}));
        return;
    }
    for (Index c = quantity.first; c < quantity.first + quantity.width; ++c) {
        if (!quantity.fold) {
            simd::add_squared_differences(x_.colptr(c), size_, out.as<double>());
        } else if (c == quantity.first) {
            apply(*quantity.each, c, out);
        } else {
            const Scratch own(out.size, Precision::f64);
            apply(*quantity.each, c, own.values());
            (quantity.fold->is_product ? simd::multiply : simd::add)(out, own.values());
        }
    }
}

double* StationaryKernel::Blocks::evaluate() {
    const auto fill_source = [&](Index k, std::span<const Values> outputs) {
        fill(kernel_.quantities_[k], outputs[0]);
    };
    const auto keep = [&](Index k, Values values) { values.copy_to(term(k)); };
    kernel_.formula_.run(std::cref(fill_source), rows_of(terms_), std::cref(keep));
    return terms_.memptr();
}

void StationaryKernel::Blocks::differentiate(const double* a, const double* b) {
    const Values weights = term(columns_of(terms_) - 1);
    const auto entries = static_cast<std::size_t>(simd::packed_place(size_, 0));
    simd::symmetric_products(a, b, size_, weights.as<double>());
    Index next = 1;
    for (double& sum : in_formula) {
        sum += simd::dot({weights.as<double>(), entries}, {terms_.colptr(next++), entries});
    }
    slopes_.zeros();
    for (const Index k : kernel_.moving_) {
        const Quantity& quantity = kernel_.quantities_[k];
        const Values in_quantity = term(next++);
        simd::multiply(in_quantity, weights);
        for (Index c = quantity.first; c < quantity.first + quantity.width; ++c) {
            if (!quantity.fold) {
                simd::add_opposite_sums(in_quantity.as<double>(), x_.colptr(c), size_,
                                        slopes_.colptr(c));
                continue;
            }
            const Scratch own(weights.size, Precision::f64);
            apply(*quantity.slope, c, own.values());
            simd::multiply(own.values(), in_quantity);
            simd::add_opposite_sums(own.values().as<double>(), nullptr, size_, slopes_.colptr(c));
        }
    }
}

} // namespace mercer::detail

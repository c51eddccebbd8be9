#include "device/layout.hpp"

#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/vectors.hpp>

#include <algorithm>

namespace mercer::detail {
namespace {

/// A work item keeps its sample's direct features in registers, with a few numbers more.
constexpr Index most_direct = 48;
constexpr Index most_held = 64;

/// Sparse samples go to the device written out in full.
constexpr Index widest_sparse = 16'384;

/// Throws DataError for anything but vectors.
bool has_sparse_vectors(const BoundKernel& kernel, const Device& device) {
    bool is_sparse = false;
    for (const Samples& part : parts_of(kernel.samples())) {
        is_sparse |= part.kind() == Samples::Kind::sparse;
        if (part.kind() != Samples::Kind::sparse && part.kind() != Samples::Kind::dense) {
            fail("the samples are {}, but the device {} takes only vectors: use the CPU",
                 describe(part.kind()), device.title());
        }
    }
    return is_sparse;
}

/// Float's bound assumes the mean. For double it is the median, which no outlier can move.
std::vector<double> middle_of(const Vectors& x, Index width, Precision precision) {
    const Indices survey = spread(x.size(), precision == Precision::f32 ? 512 : 15);
    const std::size_t kept = precision == Precision::f32 ? 1 : survey.size();
    std::vector<double> seen(width * kept);
    for (std::size_t k = 0; k < survey.size(); ++k) {
        x[survey[k]].for_each([&](Index j, double value) { seen[j * kept + k % kept] += value; });
    }
    std::vector<double> middle(width);
    for (Index j = 0; j < width && !survey.empty(); ++j) {
        const std::span own = std::span(seen).subspan(j * kept, kept);
        std::ranges::sort(own);
        middle[j] = own[kept / 2] * static_cast<double>(kept) / static_cast<double>(survey.size());
    }
    return middle;
}

} // namespace

RecordLayout::RecordLayout(const BoundKernel& reference, const BoundKernel& other,
                           Precision precision, const Device& device) {
    const bool is_sparse = has_sparse_vectors(reference, device);
    const Program& program = reference.program();
    Index direct = 0;
    for (Index q = 0; q < program.quantity_count(); ++q) {
        const QuantityMeaning& meaning = program.meanings()[q];
        if (!meaning.has_slopes_in_features()) {
            fail("the kernel {} calls a function of yours on each pair, which cannot run on the "
                 "device {}: use the CPU, or write it as a formula",
                 brief_text(program.kernel()), device.title());
        }
        const Index source = program.quantities()[q].source;
        const Vectors x(reference.inputs()[source].samples);
        Part part{Route::direct,
                  2 * static_cast<Index>(meaning.pairing.value_or(Pairing::product)) +
                      (meaning.is_distance ? 1 : 0),
                  source, std::max(x.width(), Vectors(other.inputs()[source].samples).width())};
        if (is_sparse && part.width > widest_sparse) {
            fail("the sparse samples have {} features, but the device {} takes at most {}: use "
                 "the CPU",
                 part.width, device.title(), widest_sparse);
        }
        if (meaning.side) {
            part.route = Route::self;
            part.side = *meaning.side;
            part.width = 1;
        } else if (meaning.fold) {
            part.route = Route::fold;
            part.fold = meaning.fold;
            operations_ += 40 * static_cast<double>(part.width);
        } else if (direct + part.width <= most_direct) {
            direct += part.width;
        } else {
            part.route = meaning.pairing == Pairing::product ? Route::product : Route::table;
            part.plane = planes_++;
        }
        if (meaning.is_distance && meaning.pairing != Pairing::harmonic &&
            (precision == Precision::f32 || part.route == Route::product)) {
            part.centre = middle_of(x, part.width, precision);
        }
        operations_ += 2 * static_cast<double>(part.width) + 10;
        parts_.push_back(std::move(part));
    }
    place_parts();
}

/// What the formula reads for every pair comes first.
void RecordLayout::place_parts() {
    const auto place = [&](Route route) {
        for (Part& part : parts_) {
            part.first =
                part.route == route ? std::exchange(size_, size_ + part.width) : part.first;
        }
    };
    place(Route::direct);
    place(Route::self);
    for (Part& part : parts_) {
        part.length_at = part.route == Route::product && !part.centre.empty() ? size_++ : -1;
    }
    shift_at_ = size_++;
    held_ = std::min(size_, most_held);
    place(Route::product);
    place(Route::table);
    place(Route::fold);
}

void RecordLayout::write(const BoundKernel& kernel, IndexSpan places, Values out) const {
    out.zero();
    std::vector<double> line;
    for (const Part& part : parts_) {
        const Samples& samples = kernel.inputs()[part.source].samples;
        const Vectors x(samples);
        for (Index k = 0; k < std::ssize(places); ++k) {
            line.assign(part.width, 0);
            if (part.route == Route::self) {
                line[0] = kernel.program().source(part.source).self(samples, places[k], 0);
            } else {
                x.row(places[k], line.data()).for_each([&](Index j, double value) {
                    line[j] = value;
                });
            }
            std::transform(part.centre.begin(), part.centre.end(), line.begin(), line.begin(),
                           [](double centre, double value) { return value - centre; });
            out.slice(k * size_, size_).visit([&]<typename T>(T* record) {
                std::ranges::transform(line, record + part.first,
                                       [](double value) { return static_cast<T>(value); });
                if (part.length_at >= 0) {
                    record[part.length_at] = static_cast<T>(
                        std::transform_reduce(line.begin(), line.end(), line.begin(), 0.0));
                }
            });
        }
    }
}

std::string RecordLayout::entry(Side side, Index at) const {
    const bool is_row = side == Side::rows;
    return fmt::format("{}[{}]", at < held_ ? (is_row ? "own" : "theirs") : (is_row ? "x" : "z"),
                       at);
}

std::string RecordLayout::statement(Index quantity) const {
    const Part& part = parts_[quantity];
    if (part.route == Route::direct) {
        return fmt::format("q[{0}] = 0;\nUNROLL for (int f = {1}; f < {2}; ++f) "
                           "q[{0}] += pair_term({3}, own[f], theirs[f]);\n",
                           quantity, part.first, part.first + part.width, part.kind);
    }
    std::string value = part.route == Route::self
                            ? entry(part.side, part.first)
                            : fmt::format("tables[{} * plane + at]", part.plane);
    if (part.length_at >= 0) {
        value = fmt::format("squared_distance({} + {}, {}, x + {}, z + {}, {})",
                            entry(Side::rows, part.length_at), entry(Side::columns, part.length_at),
                            value, part.first, part.first, part.width);
    }
    return fmt::format("q[{}] = {};\n", quantity, value);
}

/// The inner block has a `q`, `p` and `values` of its own. The device's row is the fold's z.
std::string RecordLayout::fold_statement(Index quantity, std::vector<double>& numbers) const {
    const Part& part = parts_[quantity];
    const GeneratedSource each = generate_source({part.fold->term}, {});
    const std::size_t first_number = numbers.size();
    numbers.insert(numbers.end(), each.numbers.begin(), each.numbers.end());
    return fmt::format(
        "{{\nreal total = {};\nconst real* const inner = p + {};\n"
        "for (int f = {}; f < {}; ++f) {{\nconst real* const p = inner;\n"
        "const real q[2] = {{z[f], x[f]}};\nreal values[1];\n{}total {}= values[0];\n"
        "}}\nq[{}] = total;\n}}\n",
        part.fold->is_product ? 1 : 0, first_number, part.first, part.first + part.width, each.text,
        part.fold->is_product ? '*' : '+', quantity);
}

GeneratedSource RecordLayout::formula(const std::vector<Term>& terms,
                                      std::span<const double> parameters, bool has_shifts) const {
    GeneratedSource result = generate_source(terms, parameters);
    std::string quantities;
    for (Index quantity = 0; quantity < std::ssize(parts_); ++quantity) {
        quantities +=
            parts_[quantity].fold ? fold_statement(quantity, result.numbers) : statement(quantity);
    }
    result.numbers.resize(std::max<std::size_t>(result.numbers.size(), 1));
    std::string text = fmt::format(
        "#define TERMS {}\n#define NUMBERS {}\n#define RECORD {}\n#define HELD {}\n"
        "FUNCTION void formula(const real* own, LOCAL_POINTER const real* theirs, IN(real) x,\n"
        "IN(real) z, IN(real) tables, offset at, offset plane, const real* p, real* values) {{\n"
        "real q[{}];\n",
        terms.size(), result.numbers.size(), size_, held_, parts_.size() + 1);
    text += quantities + result.text;
    if (has_shifts) {
        text += fmt::format("values[0] -= {} + {};\n", entry(Side::rows, shift_at_),
                            entry(Side::columns, shift_at_));
    }
    result.text = text + "}\n";
    return result;
}

} // namespace mercer::detail

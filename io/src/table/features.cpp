// The features that an Encoder makes of the columns.

#include <mercer/detail/files.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/vectors.hpp>
#include <mercer/detail/table/encoder.hpp>

#include <numbers>

namespace mercer {
namespace detail {
namespace {

/// Wider vectors are sparse, if they are mostly one-hot features.
constexpr Index widest_dense = 256;

bool is_measured(Role role) { return role == Role::number || role == Role::date; }

/// One column's part in each row's vector.
class ColumnFeatures {
public:
    ColumnFeatures(const Encoder::Column& column, const TypedColumn& cells, Index first,
                   Index first_extra)
        : column_(column), cells_(cells), first_(first), first_extra_(first_extra) {
        for (const std::string& spelling : cells.spellings) {
            places_.push_back(column.values.find(spelling));
        }
    }

    /// These call `put(position, value)`, with rising positions.
    template <typename Put> void put_leading(Index row, const Put& put) const {
        if (is_measured(column_.role)) {
            put(first_, filled(row));
        } else if (const std::int32_t place = places_[cells_.codes[row]]; place >= 0) {
            put(first_ + place, 1);
        }
    }
    template <typename Put> void put_extras(Index row, const Put& put) const {
        Index next = first_extra_;
        if (column_.role == Role::category) {
            put(next, places_[cells_.codes[row]] < 0 ? 1 : 0);
            return;
        }
        if (column_.has(Encoder::has_gaps)) {
            put(next++, std::isnan(cells_.numbers[row]) ? 1 : 0);
        }
        for (const Cycle& cycle : cycles) {
            if (column_.has(cycle.trait)) {
                // A weekday lasts all day. The 1 is added for the kernels that take no negatives.
                const double days =
                    cycle.trait == Encoder::weekly ? std::floor(filled(row)) : filled(row);
                const double turns = days / cycle.days - std::floor(days / cycle.days);
                const double angle =
                    2 * std::numbers::pi * std::round(turns * phases_in_cycle) / phases_in_cycle;
                put(next++, 1 + std::sin(angle));
                put(next++, 1 + std::cos(angle));
            }
        }
    }

private:
    double filled(Index row) const {
        return std::isnan(cells_.numbers[row]) ? column_.median : cells_.numbers[row];
    }

    const Encoder::Column& column_;
    const TypedColumn& cells_;
    Index first_, first_extra_;
    std::vector<std::int32_t> places_; ///< Of each spelling among the category's values.
};

} // namespace

Index Encoder::Column::leading_features() const {
    return is_measured(role) ? 1 : role == Role::category ? std::ssize(values.keys()) : 0;
}

Index Encoder::Column::extra_features() const {
    if (!is_measured(role)) {
        return role == Role::category && has(flags_unseen) ? 1 : 0;
    }
    return (has(has_gaps) ? 1 : 0) +
           2 * std::ranges::count_if(cycles, [&](const Cycle& cycle) { return has(cycle.trait); });
}

Index Encoder::leading_features() const {
    return std::transform_reduce(columns_.begin(), columns_.end(), Index{0}, std::plus(),
                                 std::mem_fn(&Column::leading_features));
}

std::vector<Encoder::Feature> Encoder::features() const {
    std::vector<Feature> leading;
    std::vector<Feature> extras;
    Index next_group = std::ssize(columns_);
    for (Index j = 0; j < std::ssize(columns_); ++j) {
        const Column& column = columns_[j];
        if (column.role == Role::category) {
            for (const std::string& key : column.values.keys()) {
                leading.push_back({fmt::format("{}={}", column.name, key), j, j, false});
            }
            if (column.has(flags_unseen)) {
                extras.push_back({column.name + " is unseen", j, j, false});
            }
        } else if (is_measured(column.role)) {
            leading.push_back({column.name, j, j, true});
            if (column.has(has_gaps)) {
                extras.push_back({column.name + " is missing", j, next_group++, false});
            }
            for (const Cycle& cycle : cycles) {
                if (column.has(cycle.trait)) {
                    extras.push_back({fmt::format("{}: sine of the {}", column.name, cycle.name), j,
                                      next_group, false});
                    extras.push_back({fmt::format("{}: cosine of the {}", column.name, cycle.name),
                                      j, next_group++, false});
                }
            }
        }
    }
    leading.insert(leading.end(), extras.begin(), extras.end());
    return leading;
}

std::vector<std::string> Encoder::feature_names() const {
    std::vector<std::string> result;
    std::ranges::transform(features(), std::back_inserter(result), &Feature::name);
    return result;
}

std::vector<Indices> Encoder::features_of_columns() const {
    std::vector<Indices> result(columns_.size());
    Index position = 0;
    for (const Feature& feature : features()) {
        result[feature.column].push_back(position++);
    }
    for (std::size_t j = 0; j < columns_.size(); ++j) {
        if (columns_[j].role == Role::text) {
            result[j].push_back(position++);
        }
    }
    return result;
}

std::vector<Indices> Encoder::features_of_columns(const TableData& table) const {
    std::vector<Indices> result(table.width());
    const std::vector<Indices> own = features_of_columns();
    for (std::size_t j = 0; const Index place : locate(table)) {
        if (const Indices& features = own[j++]; place >= 0) {
            std::ranges::copy(features, std::back_inserter(result[place]));
        }
    }
    return result;
}

std::vector<std::pair<std::string, Indices>> Encoder::features_by_column() const {
    std::vector<std::pair<std::string, Indices>> result;
    for (std::size_t j = 0; const Indices& features : features_of_columns()) {
        if (const Column& column = columns_[j++]; !features.empty() && column.role != Role::text) {
            result.emplace_back(column.name, features);
        }
    }
    return result;
}

Samples Encoder::encode_vectors(const TypedColumns& table, const Run& run) const {
    std::vector<ColumnFeatures> parts;
    Indices with_extras;
    Index first = 0;
    Index width = leading_features();
    for (std::size_t j = 0; j < columns_.size(); ++j) {
        const Column& column = columns_[j];
        if (column.extra_features() > 0) {
            with_extras.push_back(std::ssize(parts));
        }
        if (is_input(column.role) && column.role != Role::text) {
            parts.emplace_back(column, table.columns[j], first, width);
        }
        if (is_measured(column.role) && !std::isfinite(column.median) &&
            table.columns[j].numbers.has_nan()) {
            fail("{}: column {} has missing values, but the model has no medians to fill them with",
                 table.file, table.has_header ? in_quotes(column.name) : column.name);
        }
        first += column.leading_features();
        width += column.extra_features();
    }
    const auto put_row = [&](Index row, const auto& put) {
        for (const ColumnFeatures& part : parts) {
            part.put_leading(row, put);
        }
        for (const Index k : with_extras) {
            parts[k].put_extras(row, put);
        }
    };
    if (first > widest_dense && first > 8 * std::ssize(parts)) {
        SparseBuilder rows(width);
        for (Index row = 0; row < table.size; ++row) {
            put_row(row, [&](Index position, double value) { rows.add(position, value); });
            rows.end_row();
        }
        return rows.finish();
    }
    const auto fill = [&](double* out) {
        constexpr Index step = 8192;
        run.parallel(divide_up(table.size, step),
                     10.0 * static_cast<double>(std::min(step, table.size) * width),
                     [&](Index piece) {
                         for (Index row = piece * step;
                              row < std::min(table.size, (piece + 1) * step); ++row) {
                             put_row(row, [&](Index position, double value) {
                                 out[row * width + position] = value;
                             });
                         }
                     });
    };
    return make_samples(filled_rows(table.size, width, fill), table.size);
}

Samples Encoder::encode(const TypedColumns& table, const Run& run) const {
    std::vector<Samples> parts;
    if (leading_features() > 0) {
        parts.push_back(encode_vectors(table, run));
    }
    for (std::size_t j = 0; j < columns_.size(); ++j) {
        if (columns_[j].role == Role::text) {
            parts.push_back(Samples::strings(table.columns[j].texts));
        }
    }
    require_consistent(!parts.empty(), "columns");
    return parts.size() == 1 ? parts[0] : Samples::join(std::move(parts));
}

Samples Encoder::encode(const TableData& table, IndexSpan places,
                        std::vector<std::string>* warnings, const Run& run) const {
    std::vector<std::optional<DateOrder>> orders;
    for (const Column& column : columns_) {
        orders.push_back(column.has(day_first)     ? std::optional(DateOrder::day_first)
                         : column.has(month_first) ? std::optional(DateOrder::month_first)
                                                   : std::nullopt);
    }
    const TypedColumns typed(table, roles(), places, orders, run);
    for (Index j = 0; j < std::ssize(columns_); ++j) {
        typed.require_unit(j, columns_[j].name, columns_[j].unit, "training");
    }
    for (std::size_t j = 0; j < columns_.size() && warnings != nullptr; ++j) {
        const TypedColumn& cells = typed.columns[j];
        const auto unseen = std::ranges::find_if(cells.spellings, [&](const std::string& spelling) {
            return columns_[j].values.find(spelling) < 0;
        });
        if (unseen != cells.spellings.end()) {
            warnings->push_back(fmt::format(
                "{}: {} is a category that training never saw, so it matches none",
                table.place(cells.first_rows[unseen - cells.spellings.begin()], places[j]),
                in_quotes(*unseen)));
        }
    }
    return encode(typed, run);
}

} // namespace detail

std::vector<std::string> input_columns(const Model& model) {
    const auto encoder = detail::Encoder::of(model);
    return encoder ? encoder->input_names() : std::vector<std::string>();
}

Samples encode(const Model& model, const Table& table, std::vector<std::string>* warnings) {
    using namespace detail;
    const auto encoder = Encoder::of(model);
    if (!encoder) {
        fail("the model was not trained on a table, so it knows no columns");
    }
    if (warnings != nullptr) {
        std::ranges::copy(impl(table).warnings, std::back_inserter(*warnings));
    }
    return encoder->encode(impl(table), encoder->locate(impl(table)), warnings, Run::serial());
}

ShapleyValues shapley_values(const Model& model, const Table& x, const Table& background,
                             ShapleyOptions options, const Control& control) {
    const Samples rows = encode(model, x);
    if (options.columns.empty()) {
        options.columns = detail::Encoder::of(model)->features_of_columns(detail::impl(x));
    }
    return shapley_values(model, rows, encode(model, background), options, control);
}

} // namespace mercer

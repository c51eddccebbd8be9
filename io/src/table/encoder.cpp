#include <mercer/detail/encoder.hpp>
#include <mercer/detail/files.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/vectors.hpp>

#include <armadillo>

#include <set>
#include <unordered_map>

namespace mercer {
namespace detail {
namespace {

constexpr Index most_categories = 5000;
/// Wider vectors are sparse, if they are mostly one-hot features.
constexpr Index widest_dense = 256;

std::string key_of(Index view, std::string_view name) {
    return fmt::format("table{}.{}", view + 1, name);
}

bool is_input(Role role) { return role >= Role::number; }

} // namespace

Encoder::Encoder(const TableData& table, std::vector<Role> roles, IndexSpan training)
    : names_(table.names), roles_(std::move(roles)), medians_(roles_.size()),
      categories_(roles_.size()), has_header_(table.has_header) {
    if (std::ranges::none_of(roles_, is_input)) {
        fail("{}: has no columns left as features", table.file);
    }
    const ColumnIndex columns(table);
    for (Index j = 0; j < table.width(); ++j) {
        if (is_input(roles_[j])) {
            columns.find(names_[j]); // which throws if two have this name
        }
        if (roles_[j] == Role::number) {
            const arma::vec values(gather(table.numbers(j), training));
            const arma::uvec present = arma::find_finite(values);
            medians_[j] = present.is_empty() ? 0 : arma::median(values(present));
        } else if (roles_[j] == Role::category) {
            std::set<std::string> seen;
            for (const Index row : training) {
                seen.insert(category_key(table.at(row, j)));
            }
            if (std::ssize(seen) > most_categories) {
                fail("{}: column {} has {} categories, but the limit is {}: leave it out with "
                     "--ignore",
                     table.file, in_quotes(names_[j]), seen.size(), most_categories);
            }
            categories_[j].assign(seen.begin(), seen.end());
        }
    }
}

void Encoder::store(NamedArrays& notes, Index view) const {
    notes.texts[key_of(view, "names")] = names_;
    notes.reals[key_of(view, "medians")] = medians_;
    notes.integers[key_of(view, "header")] = {has_header_ ? 1 : 0};
    auto& all = notes.texts[key_of(view, "categories")];
    for (std::size_t j = 0; j < roles_.size(); ++j) {
        notes.integers[key_of(view, "roles")].push_back(static_cast<Index>(roles_[j]));
        notes.integers[key_of(view, "category_counts")].push_back(std::ssize(categories_[j]));
        all.insert(all.end(), categories_[j].begin(), categories_[j].end());
    }
}

std::optional<Encoder> Encoder::of(const Model& model, Index view) {
    const NamedArrays& notes = impl(model).notes;
    Encoder result;
    if (!notes.texts.contains(key_of(view, "names"))) {
        // A model of a data frame knows only the names of its numbers.
        if (view > 0 || !notes.texts.contains("feature_names") ||
            notes.text("feature_names").empty()) {
            return {};
        }
        result.names_ = notes.text("feature_names");
        result.roles_.resize(result.names_.size(), Role::number);
        result.medians_.resize(result.names_.size(), NAN);
        result.categories_.resize(result.names_.size());
        return result;
    }
    result.names_ = notes.text(key_of(view, "names"));
    const Index width = std::ssize(result.names_);
    result.medians_ = notes.real(key_of(view, "medians"), width);
    result.has_header_ = notes.integer(key_of(view, "header"), 1)[0] != 0;
    const Indices& roles = notes.integer(key_of(view, "roles"), width);
    const Indices& counts = notes.integer(key_of(view, "category_counts"), width);
    std::span rest(notes.text(key_of(view, "categories")));
    for (Index j = 0; j < width; ++j) {
        require_consistent(roles[j] >= 0 && roles[j] <= static_cast<Index>(Role::text) &&
                               counts[j] >= 0 && counts[j] <= std::ssize(rest),
                           "columns");
        result.roles_.push_back(static_cast<Role>(roles[j]));
        result.categories_.emplace_back(rest.begin(), rest.begin() + counts[j]);
        rest = rest.subspan(counts[j]);
    }
    return result;
}

Index Encoder::entries(Index column) const {
    return roles_[column] == Role::number     ? 1
           : roles_[column] == Role::category ? std::ssize(categories_[column])
                                              : 0;
}

std::vector<std::string> Encoder::names(std::initializer_list<Role> wanted) const {
    Indices columns = sequence(std::ssize(roles_));
    std::erase_if(columns, [&](Index j) { return std::ranges::count(wanted, roles_[j]) == 0; });
    return gather(names_, columns);
}

std::vector<std::string> Encoder::feature_names() const {
    std::vector<std::string> result;
    for (Index j = 0; j < std::ssize(roles_); ++j) {
        for (Index k = 0; k < entries(j); ++k) {
            result.push_back(roles_[j] == Role::number
                                 ? names_[j]
                                 : fmt::format("{}={}", names_[j], categories_[j][k]));
        }
    }
    return result;
}

std::vector<std::string> Encoder::feature_columns() const {
    std::vector<std::string> result;
    for (Index j = 0; j < std::ssize(roles_); ++j) {
        result.insert(result.end(), entries(j), names_[j]);
    }
    return result;
}

Indices Encoder::indicators() const {
    Indices result;
    for (Index j = 0, first = 0; j < std::ssize(roles_); first += entries(j++)) {
        std::ranges::copy(sequence(roles_[j] == Role::category ? entries(j) : 0, first),
                          std::back_inserter(result));
    }
    return result;
}

/// The table has every training column, or all but the targets, or just those that are read.
Indices Encoder::locate_by_position(const TableData& table) const {
    for (const int form : {0, 1, 2}) {
        Indices places;
        Index next = 0;
        for (const Role role : roles_) {
            const bool is_there =
                form == 0 || is_input(role) || (form == 1 && role == Role::ignored);
            places.push_back(is_there ? next++ : -1);
        }
        if (next == table.width()) {
            return places;
        }
    }
    fail(
        "{}: has {} columns, which cannot be matched by name without a header, but training had {}",
        table.file, table.width(), roles_.size());
}

Indices Encoder::locate(const TableData& table) const {
    if (!has_header_ || !table.has_header) {
        return locate_by_position(table);
    }
    Indices places;
    std::vector<std::string> missing;
    const ColumnIndex columns(table);
    for (std::size_t j = 0; j < roles_.size(); ++j) {
        places.push_back(roles_[j] == Role::ignored ? -1 : columns.find(names_[j]).value_or(-1));
        if (places.back() < 0 && is_input(roles_[j])) {
            missing.push_back(in_quotes(names_[j]));
        }
    }
    if (!missing.empty()) {
        fail("{}: lacks columns that the model reads: {}", table.file, fmt::join(missing, ", "));
    }
    return places;
}

std::vector<std::int32_t> Encoder::categories_in(const TableData& table, Index column, Index place,
                                                 std::vector<std::string>* warnings) const {
    // A model may keep apart spellings that `category_key` joins, so its own come first.
    std::unordered_map<std::string, std::int32_t> known;
    for (const bool as_stored : {true, false}) {
        for (std::int32_t k = 0; const std::string& category : categories_[column]) {
            known.emplace(as_stored ? category : category_key(category), k++);
        }
    }
    std::vector<std::int32_t> result;
    bool has_warned = warnings == nullptr;
    for (Index row = 0; row < table.size(); ++row) {
        const std::string_view cell = table.at(row, place);
        auto found = known.find(cell.size() == 1 ? std::string(cell) : ascii_lower(cell));
        found = found != known.end() ? found : known.find(category_key(cell));
        result.push_back(found != known.end() ? found->second : -1);
        if (found == known.end() && !std::exchange(has_warned, true)) {
            warnings->push_back(
                fmt::format("{}: {} is a category that training never saw, so it matches none",
                            table.place(row, place), in_quotes(cell)));
        }
    }
    return result;
}

Samples Encoder::encode_vectors(const TableData& table, IndexSpan places,
                                std::vector<std::string>* warnings) const {
    Index width = 0;
    Index columns = 0;
    for (Index j = 0; j < std::ssize(roles_); ++j) {
        width += entries(j);
        columns += entries(j) > 0 ? 1 : 0;
    }
    // Calls `put(row, entry, value)`, column by column.
    const auto for_each_entry = [&](const auto& put) {
        for (Index j = 0, first = 0; j < std::ssize(roles_); first += entries(j++)) {
            if (roles_[j] == Role::number) {
                for (Index row = 0; const double value : table.numbers(places[j])) {
                    put(row++, first, std::isnan(value) ? medians_[j] : value);
                }
            } else if (entries(j) > 0) {
                for (Index row = 0;
                     const std::int32_t k : categories_in(table, j, places[j], warnings)) {
                    put(row++, first + std::max(k, 0), k >= 0 ? 1 : 0);
                }
            }
        }
    };
    if (width <= widest_dense || width <= 8 * columns) {
        const auto fill = [&](double* out) {
            for_each_entry(
                [&](Index row, Index entry, double value) { out[row * width + entry] = value; });
        };
        return checked_samples(filled_rows(table.size(), width, fill), table.size());
    }
    SparseRows rows{width,
                    sequence(table.size() + 1),
                    std::vector<std::int32_t>(table.size() * columns),
                    std::vector<double>(table.size() * columns),
                    {}};
    std::ranges::for_each(rows.starts, [&](Index& start) { start *= columns; });
    Indices next = rows.starts;
    for_each_entry([&](Index row, Index entry, double value) {
        rows.columns[next[row]] = static_cast<std::int32_t>(entry);
        rows.values[next[row]++] = value;
    });
    return checked_samples(std::move(rows));
}

Samples Encoder::encode(const TableData& table, IndexSpan places,
                        std::vector<std::string>* warnings) const {
    std::vector<Samples> parts;
    if (!names({Role::number, Role::category}).empty()) {
        parts.push_back(encode_vectors(table, places, warnings));
    }
    for (Index j = 0; j < std::ssize(roles_); ++j) {
        if (roles_[j] == Role::text) {
            std::vector<std::string> texts;
            for (Index row = 0; row < table.size(); ++row) {
                texts.emplace_back(table.at(row, places[j]));
            }
            parts.push_back(Samples::strings(std::move(texts)));
        }
    }
    return parts.size() == 1 ? parts[0] : Samples::join(std::move(parts));
}

} // namespace detail

std::vector<std::string> input_columns(const Model& model) {
    using detail::Role;
    const auto encoder = detail::Encoder::of(model);
    return encoder ? encoder->names({Role::number, Role::category, Role::text})
                   : std::vector<std::string>();
}

Samples encode(const Model& model, const Table& table, std::vector<std::string>* warnings) {
    const auto encoder = detail::Encoder::of(model);
    if (!encoder) {
        detail::fail("the model was not trained on a table, so it knows no columns");
    }
    if (warnings != nullptr) {
        std::ranges::copy(detail::impl(table).warnings, std::back_inserter(*warnings));
    }
    return encoder->encode(detail::impl(table), encoder->locate(detail::impl(table)), warnings);
}

} // namespace mercer

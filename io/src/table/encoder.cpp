// What training learns of each column, and how a model keeps it.

#include <mercer/detail/files.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/table/encoder.hpp>

#include <map>

namespace mercer::detail {
namespace {

/// Medians and cycles come from at most this many rows, evenly spread.
constexpr Index most_measured_rows = 50'000;

std::string key_of(Index view, std::string_view name) {
    return fmt::format("table{}.{}", view + 1, name);
}

std::string key_of(Index view, std::string_view name, Index column) {
    return key_of(view, fmt::format("{}{}", name, column + 1));
}

/// The cycles that the dates span, and are fine enough to show.
Index cycles_in(const arma::vec& days) {
    const arma::vec distinct = arma::unique(days);
    if (distinct.n_elem < 3) {
        return 0;
    }
    const double span = distinct.back() - distinct.front();
    const double finest = arma::diff(distinct).min();
    const bool are_times_alone = distinct.front() >= 0 && distinct.back() <= 1;
    Index traits = are_times_alone ? Index{Encoder::daily} : 0;
    for (const Cycle& cycle : cycles) {
        traits |= span + finest >= 0.99 * cycle.days && finest < 0.9 * cycle.days
                      ? Index{cycle.trait}
                      : 0;
    }
    return traits;
}

void measure_numbers(Encoder::Column& column, const TypedColumn& cells, IndexSpan training) {
    const arma::vec values(
        gather(cells.numbers, gather(training, spread(std::ssize(training), most_measured_rows))));
    const arma::vec present = values(arma::find_finite(values));
    column.unit = cells.unit;
    column.median = present.is_empty() ? 0 : arma::median(present);
    const auto is_gap = [&](Index row) { return std::isnan(cells.numbers[row]); };
    column.traits |=
        !present.is_empty() && cells.numbers.has_nan() && std::ranges::any_of(training, is_gap)
            ? Index{Encoder::has_gaps}
            : 0;
    column.traits |= column.role == Role::date ? cycles_in(present) : 0;
    if (cells.date_order) {
        column.traits |=
            cells.date_order == DateOrder::day_first ? Encoder::day_first : Encoder::month_first;
    }
}

/// Past the limit, the rarest values count as unseen.
void list_values(Encoder::Column& column, const TypedColumn& cells, IndexSpan training,
                 std::optional<bool> keep_case) {
    Indices counts(cells.spellings.size());
    for (const Index row : training) {
        ++counts[cells.codes[row]];
    }
    const SpellingRule rule = SpellingRule::of(cells.spellings, keep_case);
    std::map<std::string, Index> by_key;
    for (std::size_t k = 0; k < counts.size(); ++k) {
        if (counts[k] > 0) {
            by_key[rule.key(cells.spellings[k])] += counts[k];
        }
    }
    std::vector<std::string> keys;
    for (const auto& entry : by_key) {
        keys.push_back(entry.first);
    }
    if (std::ssize(keys) > most_categories) {
        std::ranges::stable_sort(keys, std::greater(),
                                 [&](const std::string& key) { return by_key[key]; });
        keys.resize(most_categories);
        std::ranges::sort(keys);
    }
    column.values = {std::move(keys), rule};
    for (std::size_t k = 0; k < counts.size(); ++k) {
        const std::string& spelling = cells.spellings[k];
        if (const std::int32_t place = column.values.find(spelling);
            counts[k] > 0 && place >= 0 && spelling != column.values.keys()[place] &&
            ascii_lower(spelling) != column.values.keys()[place]) {
            column.other_spellings.push_back(spelling);
        }
    }
    column.traits |= Encoder::flags_unseen | Encoder::matches_numbers;
    column.traits |= rule.keeps_case ? Index{Encoder::keeps_case} : 0;
}

} // namespace

Encoder::Encoder(const std::vector<std::string>& names, const std::vector<Role>& roles,
                 bool has_header)
    : has_header_(has_header) {
    for (std::size_t j = 0; j < roles.size(); ++j) {
        columns_.push_back({names[j], roles[j]});
    }
}

Encoder::Encoder(const TypedColumns& table, const std::vector<Role>& roles, IndexSpan training,
                 const EncodingOptions& options, const Run& run)
    : Encoder(table.names, roles, table.has_header) {
    options_ = options;
    if (std::ranges::none_of(roles, is_input)) {
        fail("{}: has no columns left as features", table.file);
    }
    run.parallel(std::ssize(roles), 20.0 * static_cast<double>(training.size()), [&](Index j) {
        Column& column = columns_[j];
        column.median = 0;
        if (column.role == Role::number || column.role == Role::date) {
            measure_numbers(column, table.columns[j], training);
        } else if (column.role == Role::category) {
            list_values(column, table.columns[j], training, options.keep_case);
        }
        if (!options.has_extras) {
            column.traits &= ~(has_gaps | flags_unseen | yearly | weekly | daily);
        }
    });
}

void Encoder::store(NamedArrays& notes, Index view) const {
    notes.texts[key_of(view, "names")] = names();
    notes.integers[key_of(view, "header")] = {has_header_ ? 1 : 0};
    auto& all = notes.texts[key_of(view, "categories")];
    for (Index j = 0; const Column& column : columns_) {
        if (!column.other_spellings.empty()) {
            notes.texts[key_of(view, "spellings", j)] = column.other_spellings;
        }
        if (!column.unit.empty()) {
            notes.texts[key_of(view, "unit", j)] = {column.unit};
        }
        ++j;
        const std::vector<std::string>& keys = column.values.keys();
        notes.reals[key_of(view, "medians")].push_back(column.median);
        notes.integers[key_of(view, "roles")].push_back(static_cast<Index>(column.role));
        notes.integers[key_of(view, "traits")].push_back(column.traits);
        notes.integers[key_of(view, "category_counts")].push_back(std::ssize(keys));
        all.insert(all.end(), keys.begin(), keys.end());
    }
}

bool Encoder::is_in(const Model& model, Index view) {
    return impl(model).notes.texts.contains(key_of(view, "names"));
}

std::optional<Encoder> Encoder::of(const Model& model, Index view) {
    const NamedArrays& notes = impl(model).notes;
    if (!is_in(model, view)) { // a model of a data frame may know only the names of its numbers
        if (view > 0 || !notes.texts.contains("feature_names") ||
            notes.text("feature_names").empty()) {
            return {};
        }
        const std::vector<std::string>& names = notes.text("feature_names");
        return Encoder(names, std::vector(names.size(), Role::number), true);
    }
    const std::vector<std::string>& names = notes.text(key_of(view, "names"));
    const Index width = std::ssize(names);
    const std::vector<double>& medians = notes.real(key_of(view, "medians"), width);
    const Indices& roles = notes.integer(key_of(view, "roles"), width);
    const Indices& counts = notes.integer(key_of(view, "category_counts"), width);
    const Indices& traits = notes.integer(key_of(view, "traits"), width);
    std::span rest(notes.text(key_of(view, "categories")));
    Encoder result;
    result.has_header_ = notes.integer(key_of(view, "header"), 1)[0] != 0;
    for (Index j = 0; j < width; ++j) {
        require_consistent(roles[j] >= 0 && roles[j] < role_count && counts[j] >= 0 &&
                               counts[j] <= std::ssize(rest),
                           "columns");
        Column column{names[j], static_cast<Role>(roles[j]), medians[j], traits[j]};
        column.values = {{rest.begin(), rest.begin() + counts[j]},
                         {column.has(keeps_case), column.has(matches_numbers)}};
        rest = rest.subspan(counts[j]);
        if (const std::string key = key_of(view, "spellings", j); notes.texts.contains(key)) {
            column.other_spellings = notes.text(key);
        }
        if (const std::string key = key_of(view, "unit", j); notes.texts.contains(key)) {
            require_consistent(notes.text(key).size() == 1, "columns");
            column.unit = notes.text(key)[0];
        }
        result.columns_.push_back(std::move(column));
    }
    return result;
}

std::vector<Role> Encoder::roles() const {
    std::vector<Role> result(columns_.size());
    std::ranges::transform(columns_, result.begin(), &Column::role);
    return result;
}

std::vector<std::string> Encoder::names() const {
    std::vector<std::string> result(columns_.size());
    std::ranges::transform(columns_, result.begin(), &Column::name);
    return result;
}

std::vector<std::string> Encoder::names(std::initializer_list<Role> wanted) const {
    std::vector<std::string> result;
    for (const Column& column : columns_) {
        if (std::ranges::count(wanted, column.role) > 0) {
            result.push_back(column.name);
        }
    }
    return result;
}

std::vector<std::string> Encoder::input_names() const {
    return names({Role::number, Role::category, Role::text, Role::date});
}

bool Encoder::is_plain() const {
    return std::ranges::all_of(columns_, [](const Column& column) {
        return column.role == Role::target || (column.role == Role::number && column.traits == 0);
    });
}

/// The table has every training column, or all but the targets, or just those that are read.
Indices Encoder::locate_by_position(const TableData& table) const {
    for (const int form : {0, 1, 2}) {
        Indices places;
        Index next = 0;
        for (const Column& column : columns_) {
            const bool is_there =
                form == 0 || is_input(column.role) || (form == 1 && column.role != Role::target);
            places.push_back(is_there ? next++ : -1);
        }
        if (next == table.width()) {
            return places;
        }
    }
    fail(
        "{}: has {} columns, which cannot be matched by name without a header, but training had {}",
        table.file, table.width(), columns_.size());
}

Indices Encoder::locate(const TableData& table) const {
    if (!has_header_ || !table.has_header) {
        return locate_by_position(table);
    }
    Indices places;
    std::vector<std::string> missing;
    const ColumnIndex index(table);
    for (const Column& column : columns_) {
        const bool is_wanted = is_input(column.role) || column.role == Role::target;
        places.push_back(is_wanted ? index.find(column.name).value_or(-1) : -1);
        if (places.back() < 0 && is_input(column.role)) {
            missing.push_back(in_quotes(column.name));
        }
    }
    if (!missing.empty()) {
        fail("{}: lacks columns that the model reads: {}", table.file, fmt::join(missing, ", "));
    }
    return places;
}

} // namespace mercer::detail

#include <mercer/detail/pipeline/target_columns.hpp>
#include <mercer/detail/table/categories.hpp>
#include <mercer/detail/table/roles.hpp>

#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/number_text.hpp>
#include <mercer/detail/require.hpp>

#include <set>

namespace mercer::detail {

namespace {

/// Every process's strings, one process after another.
std::vector<std::string> gather_texts(const std::vector<std::string>& texts, const Peers& peers) {
    std::vector<double> stream;
    for (const std::string& text : texts) {
        stream.push_back(static_cast<double>(text.size()));
        stream.insert(stream.end(), text.begin(), text.end());
    }
    stream = peers.gather(stream);
    std::vector<std::string> all;
    for (auto next = stream.begin(); next != stream.end(); next += std::ssize(all.back()) + 1) {
        all.emplace_back(next + 1, next + 1 + static_cast<Index>(*next));
    }
    return all;
}

/// Whether the counts of whole numbers rise and fall as a quantity's do, where those of numbered
/// classes are level or jump about.
bool is_like_a_histogram(const arma::vec& counts) {
    const arma::vec logs = arma::log(counts) - arma::mean(arma::log(counts));
    return counts.max() > 5 * counts.min() &&
           arma::dot(logs.head(logs.n_elem - 1), logs.tail(logs.n_elem - 1)) >
               arma::dot(logs, logs) / 2;
}

} // namespace

TargetColumns TargetColumns::in(const TableData& table, const Indices& columns, TargetKind kind) {
    TargetColumns given;
    const auto is_word = [&](Index row) {
        const std::string_view cell = table.at(row, columns[0]);
        const bool is_long = cell.size() > 15 &&
                             cell.find_first_not_of("+-0123456789") == std::string_view::npos &&
                             std::abs(to_number<double>(cell).value_or(0)) >= 0x1p53;
        return (kind == TargetKind::classes && (is_code(cell) || is_long)) ||
               (!is_any_number(cell) && !is_missing(cell));
    };
    if (kind != TargetKind::quantities && columns.size() == 1 &&
        std::ranges::any_of(sequence(table.size()), is_word)) {
        for (Index row = 0; row < table.size(); ++row) {
            const std::string_view cell = table.at(row, columns[0]);
            given.texts.emplace_back(is_missing(cell) ? "" : cell);
        }
        return given;
    }
    for (const Index column : columns) {
        given.numbers.insert_cols(given.numbers.n_cols, arma::vec(table.numbers(column)));
    }
    return given;
}

TargetKind TargetColumns::usual_kind(bool is_from_table) const {
    if (numbers.n_cols != 1) {
        return numbers.n_cols > 1 ? TargetKind::quantities : TargetKind::classes;
    }
    std::map<double, double> counts;
    for (const double number : numbers) {
        if (std::isfinite(number) && ++counts[number] == 1 && counts.size() > 5000) {
            return TargetKind::quantities;
        }
    }
    const auto distinct = static_cast<double>(counts.size());
    const auto rows = static_cast<double>(numbers.n_rows);
    const auto is_whole = [](const auto& entry) { return entry.first == std::floor(entry.first); };
    if (distinct <= 2) {
        return TargetKind::classes;
    }
    if (!std::ranges::all_of(counts, is_whole) || (distinct > 5 && 2 * distinct > rows)) {
        return TargetKind::quantities;
    }
    if (distinct <= 12) {
        return TargetKind::classes;
    }
    // More can be classes only if they were numbered off, from 0 or 1. Benchmarks' files have
    // hundreds of those, where a table would have their names.
    std::vector<double> sizes;
    std::ranges::transform(counts, std::back_inserter(sizes),
                           &std::pair<const double, double>::second);
    const bool are_numbered =
        counts.begin()->first >= 0 && counts.rbegin()->first <= 1.1 * distinct + 1;
    return are_numbered && distinct <= (is_from_table ? 30 : 1000) && !is_like_a_histogram(sizes)
               ? TargetKind::classes
               : TargetKind::quantities;
}

TargetKind TargetColumns::strict_kind() const {
    const arma::vec distinct = arma::unique(numbers(arma::find_finite(numbers)));
    const bool is_yes_or_no = numbers.n_cols == 1 && numbers.n_rows >= 10 && distinct.n_elem == 2 &&
                              (distinct[0] == 0 || distinct[0] == -1) && distinct[1] == 1;
    return is_yes_or_no || !texts.empty() ? TargetKind::classes : TargetKind::quantities;
}

Indices TargetColumns::known_rows() const {
    Indices rows = sequence(std::max(rows_of(numbers), std::ssize(texts)));
    if (!texts.empty() || numbers.has_nan()) {
        std::erase_if(rows, [&](Index i) {
            return texts.empty() ? numbers.row(i).has_nan() : texts[i].empty();
        });
    }
    return rows;
}

TargetColumns TargetColumns::subset(IndexSpan rows) const {
    return texts.empty() ? TargetColumns{numbers.rows(to_uvec({rows.begin(), rows.end()}))}
                         : TargetColumns{{}, gather(texts, rows), keep_case};
}

Labels TargetColumns::labels(const Peers& peers) const {
    if (numbers.n_cols > 1) {
        fail("there are {} target columns, but a classifier takes one", numbers.n_cols);
    }
    const double with_texts = peers.sum(texts.empty() ? 0.0 : 1.0);
    if (with_texts > 0 && !numbers.is_empty()) {
        fail("some shards have words as labels, and others numbers");
    }
    if (with_texts == 0) { // the others' labels come too, and are dropped again
        std::vector<double> all = to_vector(numbers);
        if (peers.count() > 1) {
            const std::vector<double> distinct = to_vector(arma::unique(numbers));
            std::ranges::copy(peers.gather(std::span(distinct).first(
                                  std::min<std::size_t>(distinct.size(), 2000))),
                              std::back_inserter(all));
        }
        const Labels found = Labels::from_numbers(all);
        return {{found.values().begin(), found.values().begin() + rows_of(numbers)}, found.names()};
    }
    std::unordered_map<std::string, Label> own;
    std::vector<std::string> spellings;
    for (const std::string& text : texts) {
        if (own.try_emplace(text).second) {
            spellings.push_back(text);
        }
    }
    spellings = gather_texts(spellings, peers);
    const SpellingRule rule{SpellingRule::of(spellings, keep_case).keeps_case};
    std::map<std::string, std::string> firsts; // a class is named by its first spelling
    std::vector<std::string> names;
    for (const std::string& spelling : spellings) {
        if (firsts.try_emplace(rule.key(spelling), spelling).second) {
            names.push_back(spelling);
        }
    }
    std::ranges::sort(names); // as C++ and NumPy order them
    for (auto& [spelling, label] : own) {
        label = std::ranges::lower_bound(names, firsts.at(rule.key(spelling))) - names.begin();
    }
    std::vector<Label> values(texts.size());
    std::ranges::transform(texts, values.begin(),
                           [&](const std::string& text) { return own.at(text); });
    return {std::move(values), std::move(names)};
}

std::string TargetColumns::name(Index row) const {
    return texts.empty() ? fmt::format("{}", numbers[row] + 0.0) : texts[row];
}

Indices TargetColumns::positions_in(const Model& model) const {
    const auto key_of = [](const std::string& name) {
        const auto number = to_number<double>(name);
        return number && std::abs(*number) < 0x1p53 ? fmt::format("{}", *number + 0.0)
                                                    : category_key(name);
    };
    std::map<std::string, Index> known; // the model's own spellings come first
    for (const bool is_exact : {true, false}) {
        for (Index k = 0; const Label label : model.classes()) {
            known.emplace(is_exact ? model.label_name(label) : key_of(model.label_name(label)),
                          k++);
        }
    }
    Indices positions;
    for (Index i = 0; i < std::max(rows_of(numbers), std::ssize(texts)); ++i) {
        const std::string own = name(i);
        const auto found = known.find(known.contains(own) ? own : key_of(own));
        positions.push_back(found != known.end() ? found->second : -1);
    }
    return positions;
}

Labels TargetColumns::labels_for(const Model& model) const {
    std::vector<std::string> names;
    for (const Label label : model.classes()) {
        names.push_back(model.label_name(label));
    }
    Indices values = positions_in(model);
    std::map<std::string, Index> others;
    for (Index row = 0; row < std::ssize(values); ++row) {
        if (values[row] < 0) {
            const auto [entry, is_new] =
                others.try_emplace(category_key(name(row)), std::ssize(names));
            if (is_new) {
                names.push_back(name(row));
            }
            values[row] = entry->second;
        }
    }
    return {std::move(values), std::move(names)};
}

Targets TargetColumns::scored_by(const Model& model) const {
    const TargetKind kind = algorithm_of(model).targets;
    if (kind == TargetKind::none) {
        fail("a model of {} predicts no targets, so it has no score", model.algorithm());
    }
    if (numbers.n_cols != 1 && (kind == TargetKind::quantities || texts.empty())) {
        fail("a score needs one column of targets, but the data has {}: keep the one that training "
             "had, or give --target or --targets",
             numbers.n_cols);
    }
    return kind == TargetKind::classes ? Targets(labels_for(model)) : to_vector(numbers);
}

} // namespace mercer::detail

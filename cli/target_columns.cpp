#include "inputs.hpp"

#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/number_text.hpp>
#include <mercer/detail/require.hpp>

namespace mercer::cli {
using namespace detail;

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

} // namespace

Indices TargetColumns::known_rows() const {
    Indices rows = sequence(std::max(rows_of(numbers), std::ssize(texts)));
    std::erase_if(
        rows, [&](Index i) { return texts.empty() ? numbers.row(i).has_nan() : texts[i].empty(); });
    return rows;
}

TargetColumns TargetColumns::subset(IndexSpan rows) const {
    return texts.empty() ? TargetColumns{numbers.rows(to_uvec({rows.begin(), rows.end()}))}
                         : TargetColumns{{}, gather(texts, rows)};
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
    // A class is named by its first spelling.
    std::map<std::string, std::string> spellings;
    std::vector<std::string> firsts;
    for (const std::string& text : texts) {
        if (spellings.try_emplace(category_key(text), text).second) {
            firsts.push_back(text);
        }
    }
    spellings.clear();
    std::vector<std::string> names;
    for (const std::string& text : gather_texts(firsts, peers)) {
        if (spellings.try_emplace(category_key(text), text).second) {
            names.push_back(text);
        }
    }
    std::ranges::sort(names); // as C++ and NumPy order them
    std::vector<Label> values;
    for (const std::string& text : texts) {
        values.push_back(std::ranges::lower_bound(names, spellings.at(category_key(text))) -
                         names.begin());
    }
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

} // namespace mercer::cli

// The features of features.cpp, in an exported model.

#include <mercer/detail/files.hpp>
#include <mercer/detail/onnx/functions.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/table/encoder.hpp>
#include <mercer/detail/table/onnx_inputs.hpp>

#include <numbers>
#include <set>

namespace mercer::detail::onnx {
namespace {

/// Each cell's place among those spellings' values, or −1.
Tensor looked_up(const Tensor& cells, const std::set<std::string>& spellings,
                 const CategoryValues& values) {
    Indices places;
    for (const std::string& spelling : spellings) {
        places.push_back(values.find(spelling));
    }
    return converted(call("ai.onnx.ml.LabelEncoder", {cells},
                          {{"keys_strings", std::vector(spellings.begin(), spellings.end())},
                           {"values_int64s", places},
                           {"default_int64", Index{-1}}}));
}

/// Each cell's place among the column's values, or −1, as one column.
Tensor category_places(const Tensor& cells, const Encoder::Column& column) {
    std::set<std::string> exact(column.other_spellings.begin(), column.other_spellings.end());
    for (const std::string& key : column.values.keys()) {
        exact.insert(key);
        if (!key.empty() && key.find_first_not_of("0123456789") == std::string::npos) {
            exact.insert(key + ".0"); // as a whole number is written where others are missing
        }
    }
    std::set<std::string> in_any_case(missing_words.begin(), missing_words.end());
    for (const std::string& spelling : exact) {
        if (spelling.size() > 1 && !column.has(Encoder::keeps_case)) {
            in_any_case.insert(ascii_lower(spelling));
        }
    }
    // Splitting no times takes off the padding. The word that is added keeps the list from being
    // empty or all blank, which runtimes treat apart.
    const Tensor trimmed =
        without_axis(Tensor(Node{.kind = Node::Kind::operation,
                                 .name = "StringSplit",
                                 .operands = {side_by_side({cells, texts({"x"})})},
                                 .attributes = {{"maxsplit", Index{0}}},
                                 .results = 2}),
                     1);
    const Tensor lowered =
        call("StringNormalizer", {trimmed}, {{"case_change_action", "LOWER"}, {"locale", "C"}});
    const Tensor as_written = looked_up(trimmed, exact, column.values);
    const Tensor places =
        where(as_written < 0.0, looked_up(lowered, in_any_case, column.values), as_written);
    return with_axis(call("Slice", {places, integers({0}), integers({-1})}), 1);
}

/// Gathers the features, which come in any order.
class FeatureTensors {
public:
    explicit FeatureTensors(const Encoder& encoder)
        : columns_(encoder.columns()), features_(encoder.features_of_columns()) {}

    void add_category(Index j, const Tensor& cells) {
        const Indices places = sequence(columns_[j].leading_features());
        std::vector<double> meanings(places.begin(), places.end());
        meanings.resize(features_[j].size(), -1); // the flag for an unseen value
        add(converted(equal(category_places(cells, columns_[j]), reals(meanings))), features_[j]);
    }

    /// `numbers` has a column for each of the table's `measured` ones.
    void add_numbers(const Indices& measured, const Tensor& numbers) {
        std::vector<double> medians;
        Indices leading;
        Indices with_gaps;
        Indices flags;
        for (const Index j : measured) {
            if (columns_[j].has(Encoder::has_gaps)) {
                with_gaps.push_back(std::ssize(leading));
                flags.push_back(features_[j][1]);
            }
            medians.push_back(columns_[j].median);
            leading.push_back(features_[j][0]);
        }
        const Tensor is_gap = call("IsNaN", {numbers});
        const Tensor filled = where(is_gap, reals(medians), numbers);
        add(filled, leading);
        add(columns(converted(is_gap), with_gaps), flags);
        for (Index k = 0; k < std::ssize(measured); ++k) {
            add_cycles(measured[k], columns(filled, {k}));
        }
    }

    Rows finish() const {
        Indices order(positions_.size());
        for (Index k = 0; const Index position : positions_) {
            order[position] = k++;
        }
        return {columns(side_by_side(parts_), order), std::ssize(order)};
    }

private:
    void add(const Tensor& part, IndexSpan positions) {
        if (!positions.empty()) {
            parts_.push_back(part);
            positions_.insert(positions_.end(), positions.begin(), positions.end());
        }
    }

    void add_cycles(Index j, const Tensor& days) {
        IndexSpan left =
            IndexSpan(features_[j]).subspan(columns_[j].has(Encoder::has_gaps) ? 2 : 1);
        for (const Cycle& cycle : cycles) {
            if (columns_[j].has(cycle.trait)) {
                const Tensor turns =
                    (cycle.trait == Encoder::weekly ? floor(days) : days) / cycle.days;
                const Tensor angle = 2 * std::numbers::pi / phases_in_cycle *
                                     floor((turns - floor(turns)) * phases_in_cycle + 0.5);
                add(1.0 + side_by_side({sin(angle), cos(angle)}), left.first(2));
                left = left.subspan(2);
            }
        }
    }

    const std::vector<Encoder::Column>& columns_;
    std::vector<Indices> features_;
    std::vector<Tensor> parts_;
    Indices positions_; ///< Of the parts' columns, among the features.
};

Inputs table_inputs(const Encoder& encoder) {
    if (const std::vector<std::string> names = encoder.names({Role::text}); !names.empty()) {
        fail("column {} is free text, which ONNX cannot express: train without it, or read it as a "
             "category",
             in_quotes(names[0]));
    }
    const bool is_matrix = encoder.names({Role::number, Role::target}) == encoder.names();
    FeatureTensors features(encoder);
    std::vector<Tensor> given;
    std::vector<Tensor> numbers;
    Indices measured;
    for (Index j = 0; j < std::ssize(encoder.columns()); ++j) {
        const Encoder::Column& column = encoder.columns()[j];
        if (column.role == Role::category) {
            features.add_category(j,
                                  given.emplace_back(input(column.name, Type::text, {any_size})));
        } else if (is_input(column.role)) {
            measured.push_back(j);
            numbers.push_back(
                with_axis(given.emplace_back(input(column.name, Type::real, {any_size})), 1));
        }
    }
    if (is_matrix) {
        given = numbers = {input("X", Type::real, {any_size, std::ssize(measured)})};
    }
    if (!measured.empty()) {
        features.add_numbers(measured, side_by_side(numbers));
    }
    return {given, features.finish()};
}

} // namespace

Inputs inputs_of(const Model& model) {
    if (Encoder::is_in(model)) {
        return table_inputs(*Encoder::of(model));
    }
    const Index width = model.expansion().basis().features();
    const Tensor x = input("X", Type::real, {any_size, width});
    return {{x}, {x, width}};
}

} // namespace mercer::detail::onnx

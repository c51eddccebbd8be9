#pragma once

#include <mercer/detail/model_data.hpp>
#include <mercer/detail/table/categories.hpp>
#include <mercer/detail/table/columns.hpp>

namespace mercer::detail {

struct EncodingOptions {
    std::optional<bool> keep_case = {};
    /// Whether there are features for gaps, cycles and unseen categories.
    bool has_extras = true;
};

/// Turns a table's rows into samples, by what some training rows showed.
///
/// Numbers, dates and one-hot categories, in the columns' order, start one vector. Its *extras*
/// follow, in the same order: a flag for each column of numbers or dates that had gaps, a sine and
/// a cosine for each cycle of a date, and a flag for an unseen value of each category. The vector
/// is sparse if there are many categories. Each text column is a string. With more than one of
/// these, the samples are joined, the vector first.
class Encoder {
public:
    /// One role for each column.
    Encoder(const TypedColumns& table, const std::vector<Role>& roles, IndexSpan training,
            const EncodingOptions& options, const Run& run);
    /// For a model that knows nothing of the table: it fills no gaps, and adds no extras.
    Encoder(const std::vector<std::string>& names, const std::vector<Role>& roles, bool has_header);
    /// `view` is 1 for CCA's second table. Nothing if the model knows no columns.
    static std::optional<Encoder> of(const Model& model, Index view = 0);
    /// Whether the model was trained on a table, and does not just know its features' names.
    static bool is_in(const Model& model, Index view = 0);
    void store(NamedArrays& notes, Index view = 0) const;

    std::vector<Role> roles() const;
    const EncodingOptions& options() const { return options_; }
    /// Of all the columns.
    std::vector<std::string> names() const;
    std::vector<std::string> names(std::initializer_list<Role> wanted) const;
    std::vector<std::string> input_names() const;
    /// Whether every column is a number, and a feature as it is.
    bool is_plain() const;

    /// One entry of the vector.
    struct Feature {
        std::string name; ///< Such as `island=dream`.
        Index column;
        /// The same for the features that stand for one thing: a category, or a cycle.
        Index group;
        bool is_scaled; ///< Whether it is a number in its column's own units.
    };
    std::vector<Feature> features() const;
    std::vector<std::string> feature_names() const;
    /// The entries of the vector before its extras.
    Index leading_features() const;
    /// Each column that has features, with their positions.
    std::vector<std::pair<std::string, Indices>> features_by_column() const;
    /// For each training column: its features, as `ShapleyOptions::columns` numbers them.
    std::vector<Indices> features_of_columns() const;
    /// The same for each column of another table, in which those that the model does not read have
    /// none.
    std::vector<Indices> features_of_columns(const TableData& table) const;

    /// Where each training column is in another table; −1 if it is not there. Throws DataError if
    /// one that the model reads is missing.
    Indices locate(const TableData& table) const;
    /// A category that training never saw adds to `warnings`, if that is given.
    Samples encode(const TableData& table, IndexSpan places, std::vector<std::string>* warnings,
                   const Run& run) const;
    Samples encode(const TypedColumns& table, const Run& run) const;

    /// The bits of what training found of a column. The values are those in model files.
    enum Trait : Index {
        has_gaps = 1,
        flags_unseen = 2,
        keeps_case = 4,
        matches_numbers = 8,
        yearly = 16,
        weekly = 32,
        daily = 64,
        day_first = 128,
        month_first = 256,
    };
    struct Column {
        std::string name;
        Role role;
        double median = NAN;
        Index traits = 0;
        CategoryValues values = {};
        /// Those in training that differ from their value by more than ASCII's letter case. An
        /// exported model cannot work them out.
        std::vector<std::string> other_spellings = {};
        std::string unit = {}; ///< That of its numbers, if training's were written with one.

        bool has(Trait trait) const { return (traits & trait) != 0; }
        Index leading_features() const;
        Index extra_features() const;
    };

    const std::vector<Column>& columns() const { return columns_; }

private:
    Encoder() = default;
    Samples encode_vectors(const TypedColumns& table, const Run& run) const;
    Indices locate_by_position(const TableData& table) const;

    std::vector<Column> columns_;
    bool has_header_ = true;
    EncodingOptions options_;
};

/// A date's cycles, each with its name and its length in days.
struct Cycle {
    Encoder::Trait trait;
    std::string_view name;
    double days;
};
inline constexpr std::array<Cycle, 3> cycles = {{{Encoder::yearly, "year", 365.2425},
                                                 {Encoder::weekly, "week", 7},
                                                 {Encoder::daily, "day", 1}}};

/// A phase is rounded to one of so many, so that equal phases have equal features.
inline constexpr double phases_in_cycle = 604'800;

} // namespace mercer::detail

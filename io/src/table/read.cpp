// Finding the table among a file's rows.
#include "table/split.hpp"
#include "table/tidy.hpp"

#include <mercer/detail/data_files.hpp>
#include <mercer/detail/number_text.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/table/units.hpp>

#include <set>

namespace mercer {
namespace detail {
namespace {

constexpr Index most_title_rows = 50;
constexpr Index most_columns = 1 << 20;

class Finder {
public:
    Finder(TableData& table, const TableOptions& options, std::span<const std::string> expected,
           bool may_be_short, const Run& run)
        : table_(table), cells_(table.cells), rows_(table.rows), options_(options),
          expected_(expected), run_(run) {
        rows_ = filled_rows(cells_, run);
        width_ = usual_width(cells_, rows_);
        if (may_be_short) {
            widen_to_header();
        }
        if (width_ > most_columns) {
            fail("{}: has {} columns, but the limit is {}", table.file, width_, most_columns);
        }
        // Comments go, except one that may be the header.
        std::erase_if(rows_, [&](Index row) {
            return cells_.width(row) != width_ && cells_.at(row, 0).starts_with("# ");
        });
        while (width_ > 1 && std::ranges::all_of(rows_, [&](Index row) {
                   return cells_.at(row, width_ - 1).empty();
               })) {
            --width_;
        }
    }

    void find() {
        drop_units();
        skip_titles();
        skip_titles_of_one_column();
        if (rows_.empty()) {
            throw EmptyFile(table_.file);
        }
        const Index top = rows_[0];
        table_.has_header = options_.header ? *options_.header : starts_with_header();
        // R leaves out the name of the column of row names.
        const Index lead = table_.has_header && cells_.width(top) == width_ - 1 ? 1 : 0;
        for (Index j = 0; j < width_; ++j) {
            std::string_view name = j < lead ? "" : cells_.at(top, j - lead);
            name.remove_prefix(j == 0 && name.starts_with("# ") ? 2 : 0);
            table_.names.push_back(table_.has_header ? std::string(name) : std::to_string(j + 1));
        }
        if (table_.has_header) { // again too, where files were joined
            rows_ = rows_where(std::move(rows_), run_, [&](Index row) {
                const auto differs = [&](Index j) {
                    return cells_.at(row, j) != cells_.at(top, j);
                };
                return differs(0) || count_where(differs) > 0;
            });
        }
        if (rows_.empty()) {
            throw EmptyFile(table_.file);
        }
    }

private:
    /// Most rows may leave out their last empty cells. Then the names just above the first numbers
    /// give the width.
    void widen_to_header() {
        Index named = 0;
        for (const Index row :
             IndexSpan(rows_).first(std::min(std::ssize(rows_), most_title_rows))) {
            const Indices columns = sequence(cells_.width(row));
            if (std::ranges::any_of(columns,
                                    [&](Index j) { return is_any_number(cells_.at(row, j)); })) {
                width_ = width_ > 1 ? std::max(width_, named) : width_;
                return;
            }
            const bool is_full = std::ranges::none_of(
                columns, [&](Index j) { return j > 0 && cells_.at(row, j).empty(); });
            const bool is_next_line = row + 1 < cells_.rows() && cells_.width(row + 1) > 1;
            named = is_full && is_next_line && !cells_.at(row, 0).starts_with('#')
                        ? cells_.width(row)
                        : 0;
        }
    }

    void drop_units() {
        for (Index k = 1;
             k < std::min(std::ssize(rows_), most_title_rows) && options_.header != false; ++k) {
            if (is_row_of_units(cells_, rows_, k, width_)) {
                table_.warnings.push_back(
                    fmt::format("{}, line {}: is a row of units under the header, and is left out",
                                table_.file, cells_.line(rows_[k])));
                rows_.erase(rows_.begin() + k);
                return;
            }
        }
    }
    template <typename Test> Index count_where(const Test& test) const {
        Index count = 0;
        for (Index j = 0; j < width_; ++j) {
            count += test(j) ? 1 : 0;
        }
        return count;
    }
    /// A cell such as `400 nm` may be a name, unless the column's data is in that unit too.
    bool is_number(Index row, Index column) const {
        const Measurement cell = split_unit(cells_.at(row, column));
        const auto agrees = [&](Index other) {
            return suits_unit(split_unit(cells_.at(other, column)), cell.unit);
        };
        if (cell.unit.empty()) {
            return is_any_number(cell.number);
        }
        // Titles and totals lie outside the middle.
        const IndexSpan middle = IndexSpan(rows_).subspan(rows_.size() / 2, (rows_.size() + 3) / 4);
        const Indices some = gather(middle, spread(std::ssize(middle), 20));
        return std::ranges::all_of(some, agrees) && std::ranges::any_of(some, [&](Index other) {
                   return !split_unit(cells_.at(other, column)).unit.empty();
               });
    }
    Index words(Index row) const {
        return count_where(
            [&](Index j) { return !is_no_number(cells_.at(row, j)) && !is_number(row, j); });
    }
    Index filled(Index row) const {
        return count_where([&](Index j) { return !cells_.at(row, j).empty(); });
    }
    bool is_whole(Index row) const {
        for (Index j = width_; j < cells_.width(row); ++j) {
            if (!cells_.at(row, j).empty()) {
                return false;
            }
        }
        return cells_.width(row) >= width_;
    }

    /// A title is of another length, or is mostly empty above a row that is full. A row of data
    /// that is damaged looks like the rows below it, and stays, to be reported.
    void skip_titles() {
        Index first = 0;
        for (; first < std::min(std::ssize(rows_) - 1, most_title_rows); ++first) {
            const Index row = rows_[first];
            const Index last = rows_.back();
            const bool is_r_header = cells_.width(row) == width_ - 1 && words(row) == width_ - 1 &&
                                     is_whole(rows_[first + 1]) && width_ > 2 &&
                                     words(rows_[first + 1]) < width_;
            const bool has_more_words =
                words(row) > 0 &&
                (filled(row) == 1 || words(row) > words(last) || is_above_names(first));
            const bool is_sparse =
                2 * filled(row) <= width_ &&
                (is_above_names(first) || (width_ > 2 && filled(row) == 1 && words(last) == 0));

            if (is_r_header || !has_more_words ||
                (is_whole(row) && !is_sparse &&
                 !(words(last) < width_ - 1 && words(rows_[first + 1]) == width_ &&
                   !shares_a_word(first + 1)))) {
                break;
            }
        }
        rows_.erase(rows_.begin(), rows_.begin() + first);
    }

    /// There a title is as wide as the header, which is the last of the words above the numbers.
    /// One with a digit may be a damaged number instead, and stays, to be reported.
    void skip_titles_of_one_column() {
        if (width_ != 1 || options_.header == false) {
            return;
        }
        const auto is_word = [&](Index row) { return words(row) > 0; };
        const auto numbers = std::ranges::find_if_not(rows_, is_word);
        const Index above = numbers - rows_.begin();
        if (above > 1 && above <= most_title_rows && rows_.end() - numbers > above &&
            std::none_of(numbers, rows_.end() - 1, is_word) &&
            cells_.at(numbers[-1], 0).find_first_of("0123456789") == std::string_view::npos) {
            rows_.erase(rows_.begin(), numbers - 1);
        }
    }

    bool is_above_names(Index position) const {
        for (Index k = position + 1; k < std::min(std::ssize(rows_) - 1, position + 10); ++k) {
            if (words(rows_[k]) >= width_ - 1 && words(rows_[k]) > words(rows_.back()) &&
                !shares_a_word(k)) {
                return true;
            }
        }
        return false;
    }

    /// Whether a later row repeats some of this one's words, but not all, as rows of data do.
    bool shares_a_word(Index position) const {
        const Index own = rows_[position];
        const IndexSpan later = IndexSpan(rows_).subspan(position + 1);
        return std::ranges::any_of(gather(later, spread(std::ssize(later), 200)), [&](Index row) {
            const Index same = count_where([&](Index j) {
                const std::string_view cell = cells_.at(own, j);
                return !is_no_number(cell) && cells_.at(row, j) == cell;
            });
            return same > 0 && same < words(own);
        });
    }

    /// pandas numbers its columns from 0, after the index if it writes one. One or two such numbers
    /// could be data, so they count only beside an index, or above cells that are unlike them.
    bool starts_with_positions() const {
        const Index top = rows_[0];
        const Index lead = cells_.at(top, 0).empty() ? 1 : 0;
        const auto is_position = [&](Index j) {
            return j < lead || cells_.at(top, j) == std::to_string(j - lead);
        };
        if (rows_.size() == 1 || count_where(is_position) < width_) {
            return false;
        }
        if (width_ > 2) {
            return true;
        }
        const IndexSpan below = IndexSpan(rows_).subspan(1);
        const auto is_unlike_below = [&](Index j) {
            std::set<std::string_view> distinct;
            std::vector<double> fractions;
            Index wholes = 0;
            for (const Index row : below) {
                const std::string_view cell = cells_.at(row, j);
                distinct.insert(cell);
                if (to_number<Index>(cell)) {
                    ++wholes;
                } else if (const auto number = to_number<double>(cell)) {
                    fractions.push_back(*number);
                }
            }
            if (lead > 0) { // an index names each row once
                return j > 0 || (distinct.size() == below.size() && fractions.empty());
            }
            // Values that rise from 0, such as times, start with a whole number by nature.
            return wholes == 0 && below.size() >= 5 &&
                   (fractions.empty() || !std::ranges::is_sorted(fractions));
        };
        return count_where(is_unlike_below) == width_;
    }

    bool starts_with_header() const {
        const Index top = rows_[0];
        const std::set<std::string_view> expected_names(expected_.begin(), expected_.end());
        std::set<std::string> expected_keys;
        std::ranges::transform(expected_, std::inserter(expected_keys, expected_keys.end()),
                               name_key);
        const auto is_expected = [&](Index j) {
            return !is_any_number(cells_.at(top, j)) &&
                   expected_keys.contains(name_key(cells_.at(top, j)));
        };
        const auto is_known = [&](Index j) { return expected_names.contains(cells_.at(top, j)); };
        if (count_where(is_expected) > 0 ||
            (count_where(is_known) == width_ && !std::ranges::all_of(expected_, is_any_number)) ||
            starts_with_positions() ||
            (cells_.width(top) == width_ - 1 && words(top) == width_ - 1)) {
            return true;
        }
        if (rows_.size() == 1) {
            return words(top) == width_ && expected_.empty();
        }
        const Indices below =
            gather(IndexSpan(rows_).subspan(1), spread(std::ssize(rows_) - 1, 200));
        Index over_numbers = 0; // words above numbers, which data would not have
        Index among_numbers = 0;
        Index repeated = 0;
        bool is_over_labels = false;
        std::vector<double> leading;
        for (Index j = 0; j < width_; ++j) {
            const std::string_view cell = cells_.at(top, j);
            const Index numbers =
                std::ranges::count_if(below, [&](Index row) { return is_number(row, j); });
            if (2 * numbers >= std::ssize(below)) {
                (is_number(top, j) ? among_numbers : over_numbers) += is_no_number(cell) ? 0 : 1;
                leading.push_back(cell_number(cell, '.').value_or(0));
            } else {
                std::set<std::string_view> distinct;
                for (const Index row : below) {
                    distinct.insert(cells_.at(row, j));
                }
                is_over_labels |=
                    below.size() >= 4 && 2 * distinct.size() <= below.size() && !is_missing(cell);
                repeated +=
                    std::ranges::any_of(IndexSpan(rows_).subspan(
                                            1, std::min<std::size_t>(rows_.size() - 1, 20'000)),
                                        [&](Index row) { return cells_.at(row, j) == cell; })
                        ? 1
                        : 0;
            }
        }
        if (over_numbers > 0 && among_numbers > over_numbers) {
            fail("{}, line {}: has both words and numbers above columns of numbers, so it may be a "
                 "header or a damaged "
                 "row: say which with --header yes or no",
                 table_.file, cells_.line(top));
        }
        // Years or wavelengths, beside a word that is none of its column's few labels.
        if (over_numbers == 0 && repeated == 0 && is_over_labels && leading.size() > 1 &&
            std::ranges::adjacent_find(leading, std::greater_equal()) == leading.end()) {
            fail("{}, line {}: may be a header with numbers as names, or a row of data: say which "
                 "with --header yes or no",
                 table_.file, cells_.line(top));
        }
        return over_numbers > 0 || (among_numbers == 0 && repeated == 0 && width_ > 1);
    }

    TableData& table_;
    const Cells& cells_;
    Indices& rows_;
    const TableOptions& options_;
    std::span<const std::string> expected_;
    const Run& run_;
    Index width_;
};

/// One name over pairs of whole numbers.
bool may_be_one_column(const TableData& table) {
    const auto is_pair = [&](Index row) {
        return to_number<Index>(table.at(row, 0)) && to_number<std::uint64_t>(table.at(row, 1));
    };
    Index name = table.rows[0] - 1;
    while (name >= 0 && table.cells.at(name, 0).empty()) {
        --name;
    }
    return table.width() == 2 && name >= 0 && table.cells.width(name) == 1 &&
           !table.cells.at(name, 0).starts_with('#') &&
           std::ranges::all_of(sequence(table.size()), is_pair);
}

std::optional<char> usual_decimal(const TableData& table, char separator) {
    Index lead = 0;
    for (const Index row : spread(table.size(), 200)) {
        for (const Index j : spread(table.width(), 200)) {
            const auto proven = proven_decimal(split_unit(table.at(row, j)).number);
            lead += !proven ? 0 : *proven == '.' ? 1 : -1;
        }
    }
    if (lead != 0) {
        return lead > 0 ? '.' : ',';
    }
    return separator == ',' ? std::optional('.') : std::nullopt;
}

} // namespace

Table read_table(InputFile& file, const TableOptions& options,
                 std::span<const std::string> expected, const Run& run) {
    if (options.decimal.value_or('.') != '.' && options.decimal != ',') {
        fail<OptionError>("the decimal mark is '{}', but must be a point or a comma",
                          *options.decimal);
    }
    const TextBuffer text = read_text(file, options, run);
    if (is_arff(text.view())) {
        Arff arff = read_arff(file.name(), text.view());
        arff.table.date_order = options.date_order;
        if (std::ranges::count(arff.types, ArffType::relational) > 0) {
            fail("{}: has a relational attribute, which only a kernel on series can read, such as "
                 "global_alignment()",
                 file.name());
        }
        return Access::wrap<Table>(std::make_shared<const TableData>(std::move(arff.table)));
    }
    auto [cells, separator] = split_text(file.name(), text, options, run);
    // Between blanks, a missing cell could be any of them.
    const bool may_be_short = separator != ' ';
    auto table = std::make_shared<TableData>(TableData{file.name(), std::move(cells), {}, {}});
    Finder(*table, options, expected, may_be_short, run).find();
    if (!options.separator && separator == ',' && may_be_one_column(*table)) {
        fail("{}: may be one column with decimal commas, or two under a title: say which with "
             "--separator semicolon or comma",
             file.name());
    }
    table->doubtful_marks = separator == ';' ? ",." : ",";
    table->date_order = options.date_order;
    table->is_decimal_given = options.decimal.has_value();
    table->decimal = options.decimal ? options.decimal : usual_decimal(*table, separator);
    drop_closing_rows(*table);
    check_row_lengths(*table, may_be_short);
    note_gaps(*table, separator, run);
    return Access::wrap<Table>(std::shared_ptr<const TableData>(std::move(table)));
}

} // namespace detail

Table read_table(const std::filesystem::path& path, const TableOptions& options,
                 const Control& control) {
    detail::InputFile file(path);
    refuse_other_formats(file);
    return detail::read_table(file, options, {}, detail::Run(control));
}

} // namespace mercer

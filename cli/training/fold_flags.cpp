#include "training/fold_flags.hpp"

#include <mercer/detail/number_text.hpp>
#include <mercer/detail/require.hpp>

namespace mercer::cli {
using namespace detail;

namespace {

/// Each row's cells in the columns that a flag names. Data that is no table has them in a file.
std::vector<std::string> row_keys(const Flags& flags, const std::string& flag, const Input& data) {
    std::vector<std::string> keys(data.samples.size());
    if (!data.table) {
        TargetColumns given = read_targets(flags.required(flag));
        if (std::ssize(given.texts) == data.samples.size() + 1) { // the first word is a header
            given.texts.erase(given.texts.begin());
        }
        require_one_per_sample("values in the file for --" + flag, std::ssize(given.known_rows()),
                               data.samples.size());
        if (given.numbers.n_cols > 1) {
            fail("{}: has {} columns, but --{} takes one", flags.required(flag),
                 given.numbers.n_cols, flag);
        }
        for (Index row = 0; row < data.samples.size(); ++row) {
            keys[row] = category_key(given.name(row));
        }
        return keys;
    }
    const TableData& table = impl(*data.table);
    for (const Index j : table.select(flags.required(flag))) {
        for (Index row = 0; row < table.size(); ++row) {
            const std::string_view cell = table.at(row, j);
            if (is_missing(cell)) {
                fail("{}: is missing, but --{} needs a value in every row", table.place(row, j),
                     flag);
            }
            const auto number = to_number<double>(cell); // 7 and 7.0 are one group
            keys[row] += number && std::abs(*number) < 0x1p53 ? fmt::format("{}", *number + 0.0)
                                                              : category_key(cell);
            keys[row] += '\0';
        }
    }
    return keys;
}

/// Numbers the distinct keys from 0, as they first appear.
Indices numbered_keys(const std::vector<std::string>& keys) {
    std::unordered_map<std::string, Index> numbers;
    Indices result;
    for (const std::string& key : keys) {
        result.push_back(numbers.try_emplace(key, std::ssize(numbers)).first->second);
    }
    return result;
}

} // namespace

std::vector<Flag> fold_flags() {
    return {{"folds", "N", "the folds of each cross-validation (default 5)"},
            {"repeats", "N", "how often to shuffle and repeat it (default 1)"},
            {"outer-folds", "N", "also score the whole search, by nested cross-validation"},
            {"groups", "COLUMNS",
             "never split rows that agree in this column, which is then no feature; for data that "
             "is no table, a file"},
            {"group-duplicates", nullptr,
             "never split rows with equal features (default: only exact copies, unless the columns "
             "are coarse)"},
            {"split-duplicates", nullptr, "let even exact copies fall in different folds"},
            {"time-order", nullptr,
             "the file's rows run from oldest to newest, and are not sorted for you; each fold "
             "trains only on rows before those that it validates"},
            {"fold-column", "COLUMN",
             "your own folds, one for each value of this column; likewise no feature, or a file"}};
}

void choose_folds(const Flags& flags, TuneOptions& options) {
    for (const char* name :
         {"folds", "repeats", "outer-folds", "groups", "group-duplicates", "time-order"}) {
        if (flags.has(name) && flags.has("fold-column")) {
            fail<OptionError>("--{} is given, but --fold-column sets the folds", name);
        }
    }
    options.folds = flags.whole("folds").value_or(options.folds);
    options.repeats = flags.whole("repeats").value_or(options.repeats);
    options.outer_folds = flags.whole("outer-folds");
    options.time_order = flags.has("time-order");
    if (flags.has("group-duplicates") && flags.has("split-duplicates")) {
        fail<OptionError>("--group-duplicates is given, but so is --split-duplicates");
    }
    if (flags.has("group-duplicates") || flags.has("split-duplicates")) {
        options.group_duplicates = flags.has("group-duplicates");
    }
}

void read_folds(const Flags& flags, const Input& data, TuneOptions& options) {
    if (options.time_order && data.table) {
        require_time_order(impl(*data.table));
    }
    if (flags.has("groups")) {
        options.groups = numbered_keys(row_keys(flags, "groups", data));
    }
    if (!flags.has("fold-column")) {
        return;
    }
    const Indices numbers = numbered_keys(row_keys(flags, "fold-column", data));
    const Index count = std::ranges::max(numbers) + 1;
    if (count < 2 || count > 1000) {
        fail("--fold-column has {} distinct values, but there must be from 2 to 1000 folds", count);
    }
    for (Index k = 0; k < count; ++k) {
        Fold& fold = options.given_folds.emplace_back();
        for (Index row = 0; row < std::ssize(numbers); ++row) {
            (numbers[row] == k ? fold.validation : fold.training).push_back(row);
        }
    }
}

} // namespace mercer::cli

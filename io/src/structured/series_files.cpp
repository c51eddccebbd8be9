// The UCR archive's rows, and sktime's .ts format.

#include "structured/fields.hpp"

#include <mercer/detail/number_text.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/structured.hpp>
#include <mercer/detail/table/table_data.hpp>

#include <array>
#include <map>

namespace mercer {
namespace detail {
namespace {

/// Whether the fields count up from 0 or 1, as the names that a table's columns get by default.
bool is_count(std::span<const std::string_view> fields) {
    const Index first = !fields.empty() && fields[0] == "0" ? 0 : 1;
    return std::ranges::equal(fields, sequence(std::ssize(fields), first), {}, to_number<Index>);
}

class TsReader {
public:
    void read(std::string_view line) {
        line = bare(line);
        if (line.empty() || line.starts_with('#') || line.starts_with('%')) {
            return;
        }
        if (line.starts_with('@')) {
            const std::string key = ascii_lower(take_token(line));
            keys_[key] = ascii_lower(bare(line));
            if (is_true("@timestamps")) {
                fail(
                    "the series have time stamps, but must be values at even steps: resample them");
            }
        } else if (keys_.contains("@data")) {
            read_series(fields_of(line, ':'));
        } else {
            fail("{} comes before @data, but is neither a comment nor a line with @",
                 in_quotes(line));
        }
    }

    StructuredDataset finish(const std::string& file) {
        const Index size = std::ssize(rows_.items);
        return completed({.samples = make_samples(std::move(rows_), size),
                          .labels = std::move(labels_),
                          .has_quantities = is_true("@targetlabel") && !is_true("@classlabel")},
                         file);
    }

private:
    std::string_view value_of(const std::string& key) const {
        const auto found = keys_.find(key);
        return found != keys_.end() ? found->second : std::string_view();
    }

    bool is_true(const std::string& key) const { return value_of(key).starts_with("true"); }

    void read_label(std::string_view label) {
        const std::vector<std::string_view> classes = fields_of(value_of("@classlabel"), ' ');
        const auto is_it = [&](std::string_view own) {
            return own == ascii_lower(label) ||
                   (to_number<double>(own) && to_number<double>(own) == to_number<double>(label));
        };
        if (classes.size() > 1 && std::none_of(classes.begin() + 1, classes.end(), is_it)) {
            fail("the label is {}, which @classLabel does not list", in_quotes(label));
        }
        labels_.emplace_back(label);
    }

    void read_series(std::vector<std::string_view> channels) {
        if (is_true("@classlabel") || is_true("@targetlabel")) {
            if (channels.size() < 2 || channels.back().empty()) {
                fail("has no label after a colon, but the header says that each series has one");
            }
            read_label(channels.back());
            channels.pop_back();
        } else if (channels.size() > 1 && channels.back().empty()) {
            channels.pop_back();
        }
        const Index count = std::ssize(channels);
        if (rows_.items.empty()) {
            rows_.channels = to_number<Index>(value_of("@dimensions"))
                                 .value_or(is_true("@univariate") ? 1 : count);
        }
        std::vector<std::vector<std::string_view>> cells(channels.size());
        std::ranges::transform(channels, cells.begin(),
                               [](std::string_view channel) { return fields_of(channel, ','); });
        std::vector<double> values = steps_of_channels(cells, rows_.channels);
        const auto declared = to_number<Index>(value_of("@serieslength"));
        if (const Index steps = std::ssize(values) / count;
            is_true("@equallength") && declared > 0 && declared != steps) {
            fail("has {} steps, but @seriesLength is {}", steps, *declared);
        }
        add_series(rows_, std::move(values), 1);
    }

    std::map<std::string, std::string> keys_; ///< In lower case.
    SeriesRows rows_;
    std::vector<std::string> labels_;
};

} // namespace

StructuredDataset read_ucr(InputFile& file, const TableOptions& options) {
    SeriesRows rows{1, {}};
    std::vector<std::string> labels;
    bool awaits_header = options.header.value_or(false);
    bool is_label_last = false;
    for_each_line(file, [&](std::string_view line) {
        auto fields = fields_of(line, options.separator.value_or(separator_in(line)));
        if (std::ranges::all_of(fields, &std::string_view::empty) || fields[0].starts_with('#')) {
            return;
        }
        if (is_label_last) {
            std::rotate(fields.begin(), fields.end() - 1, fields.end());
        }
        const std::span values = std::span(fields).subspan(1);
        if (rows.items.empty()) { // a title or a header has words where numbers should be
            const bool has_words = 2 * std::ranges::count_if(values, is_any_number) <=
                                   std::ranges::count_if(values, std::not_fn(is_missing));
            if (has_words ? options.header != false : awaits_header) {
                awaits_header = false;
                is_label_last = is_label_last || label_among(fields) > 0;
                return;
            }
            if (!options.header && values.size() >= 10 && is_count(values)) {
                fail("counts up as a header of numbered columns does: give --header yes or no");
            }
        }
        if (is_missing(fields[0])) {
            fail("has no label before its values");
        }
        labels.emplace_back(fields[0]);
        add_series(rows, steps_in(values), 1);
    });
    const Index size = std::ssize(labels);
    return completed({make_samples(std::move(rows), size), std::move(labels)}, file.name());
}

StructuredDataset read_ts(InputFile& file) {
    TsReader reader;
    for_each_line(file, [&](std::string_view line) { reader.read(line); });
    return reader.finish(file.name());
}

} // namespace detail

StructuredDataset StructuredDataset::from_ucr(const std::filesystem::path& path) {
    detail::InputFile file(path);
    refuse_other_formats(file);
    return series_format_of(file) == detail::Format::ucr ? read_ucr(file) : read_arff_series(file);
}

StructuredDataset StructuredDataset::from_ts(const std::filesystem::path& path) {
    detail::InputFile file(path);
    return read_ts(file);
}

} // namespace mercer

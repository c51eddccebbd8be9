// Series in Weka's format, as the UCR and UEA archives give them: one attribute for each step, or
// one relational attribute that holds a line for each channel.

#include "structured/fields.hpp"
#include "table/split.hpp"

#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/structured.hpp>

namespace mercer::detail {
namespace {

struct ArffLayout {
    explicit ArffLayout(const Arff& arff) {
        const TableData& table = arff.table;
        for (Index j = 0; j < table.width(); ++j) {
            if (arff.types[j] == ArffType::nominal) {
                label = j;
            } else if (arff.types[j] == ArffType::relational) {
                channels = j;
            } else if (arff.types[j] == ArffType::number) {
                steps.push_back(j);
            }
        }
        if (!label && arff.types.back() == ArffType::text) {
            label = table.width() - 1;
        }
        if (!label && !steps.empty()) {
            const std::vector<std::string> names = gather(table.names, steps);
            const std::vector<std::string_view> views(names.begin(), names.end());
            const std::optional<Index> place =
                channels ? std::ssize(steps) - 1 : label_among(views);
            if (place) {
                label = steps[*place];
                steps.erase(steps.begin() + *place);
            }
        }
    }

    std::optional<Index> label;
    std::optional<Index> channels;
    Indices steps;
};

/// Each channel's cells.
std::vector<std::vector<std::string_view>> channels_in(const TableData& table, Index row,
                                                       const ArffLayout& layout) {
    std::vector<std::vector<std::string_view>> channels;
    if (layout.channels) {
        for (const std::string_view line : fields_of(table.at(row, *layout.channels), '\n')) {
            channels.push_back(fields_of(line, ','));
        }
    } else {
        channels.emplace_back();
        for (const Index j : layout.steps) {
            channels[0].push_back(table.at(row, j));
        }
    }
    return channels;
}

} // namespace

StructuredDataset read_arff_series(InputFile& file, const TableOptions& options) {
    const Arff arff = read_arff(file.name(), read_text(file, options, Run::serial()).view());
    const TableData& table = arff.table;
    const ArffLayout layout(arff);
    const auto has_label = [&](Index row) {
        return layout.label && !is_missing(table.at(row, *layout.label));
    };
    const bool is_labelled = std::ranges::any_of(sequence(table.size()), has_label);
    SeriesRows rows;
    std::vector<std::string> labels;
    for (Index row = 0; row < table.size(); ++row) {
        try {
            const auto channels = channels_in(table, row, layout);
            rows.channels = row == 0 ? std::ssize(channels) : rows.channels;
            add_series(rows, steps_of_channels(channels, rows.channels), 1);
            if (is_labelled && !has_label(row)) {
                fail("has no label, but other series have one");
            }
        } catch (const DataError& error) {
            fail("{}, line {}: {}", file.name(), table.cells.line(table.rows[row]), error.what());
        }
        if (is_labelled) {
            labels.emplace_back(table.at(row, *layout.label));
        }
    }
    StructuredDataset data =
        completed({make_samples(std::move(rows), table.size()), std::move(labels)}, file.name());
    data.has_quantities =
        is_labelled && arff.types[*layout.label] == ArffType::number &&
        std::ranges::any_of(data.targets, [](double own) { return own != std::floor(own); });
    return data;
}

} // namespace mercer::detail

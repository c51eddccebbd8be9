#include "structured/fields.hpp"

#include <mercer/detail/number_text.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/table/table_data.hpp>

namespace mercer::detail {

std::string_view bare(std::string_view field) {
    constexpr std::string_view around = " \t\"";
    field.remove_prefix(std::min(field.find_first_not_of(around), field.size()));
    return field.substr(0, field.find_last_not_of(around) + 1);
}

std::vector<std::string_view> fields_of(std::string_view line, char separator) {
    std::vector<std::string_view> fields;
    if (separator == ' ') {
        for (std::string_view token; !(token = take_token(line)).empty();) {
            fields.push_back(bare(token));
        }
        return fields;
    }
    bool is_quoted = false;
    std::size_t start = 0;
    for (std::size_t at = 0; at <= line.size(); ++at) {
        if (at == line.size() || (line[at] == separator && !is_quoted)) {
            fields.push_back(bare(line.substr(start, at - start)));
            start = at + 1;
        } else if (line[at] == '"') {
            is_quoted = !is_quoted;
        }
    }
    return fields;
}

char separator_in(std::string_view line) {
    for (const char separator : {'\t', ';', '|', ','}) {
        if (bare(line).find(separator) != std::string_view::npos) {
            return separator;
        }
    }
    return ' ';
}

std::vector<double> steps_in(std::span<const std::string_view> fields) {
    std::vector<double> values;
    values.reserve(fields.size());
    for (const std::string_view field : fields) {
        std::optional<double> number = to_number<double>(field);
        if (!number && !is_missing(field)) {
            number = cell_number(field, field.find('.') == std::string_view::npos ? ',' : '.');
            if (!number) {
                fail("step {} (numbered from 1) is {}, but must be a finite number",
                     values.size() + 1, in_quotes(field));
            }
        }
        values.push_back(number.value_or(NAN));
    }
    return values;
}

std::vector<double> steps_of_channels(std::span<const std::vector<std::string_view>> channels,
                                      Index count) {
    if (std::ssize(channels) != count) {
        fail("has {} channels, but the header or the first series gives {}", channels.size(),
             count);
    }
    for (Index c = 1; c < count; ++c) {
        if (channels[c].size() != channels[0].size()) {
            fail("channel {} has {} steps, but the first has {}", c + 1, channels[c].size(),
                 channels[0].size());
        }
    }
    std::vector<double> values;
    for (Index c = 0; c < count; ++c) {
        const std::vector<double> own = steps_in(channels[c]);
        values.resize(own.size() * count);
        for (std::size_t t = 0; t < own.size(); ++t) {
            values[t * count + c] = own[t];
        }
    }
    return values;
}

std::optional<Index> label_among(std::span<const std::string_view> names) {
    const Index last = std::ssize(names) - 1;
    const auto stem = [&](Index j) {
        return ascii_lower(names[j].substr(0, names[j].find_first_of("0123456789")));
    };
    for (const Index j : {Index{0}, last}) {
        constexpr std::array usual = {"label", "class", "target", "y"};
        if (std::ranges::count(usual, ascii_lower(names[j])) > 0) {
            return j;
        }
    }
    for (const Index j : {Index{0}, last}) {
        if (last > 1 && stem(j) != stem(last / 2) && stem(last - j) == stem(last / 2)) {
            return j;
        }
    }
    return {};
}

StructuredDataset completed(StructuredDataset data, const std::string& file) {
    if (data.samples.size() == 0) {
        throw EmptyFile(file);
    }
    for (const std::string& label : data.labels) {
        const std::optional<double> number = to_number<double>(label);
        if (!number) {
            data.targets.clear();
            break;
        }
        data.targets.push_back(*number);
    }
    return data;
}

} // namespace mercer::detail

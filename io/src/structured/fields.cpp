#include "structured/fields.hpp"

#include <mercer/detail/number_text.hpp>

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

#include "output/report.hpp"

#include <mercer/detail/require.hpp>

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace mercer::cli {

namespace {

using Json = nlohmann::ordered_json;

Json to_json(const Report& report) {
    Json object = Json::object();
    for (const auto& entry : report.entries()) {
        if (std::holds_alternative<Report::Grid>(entry.second)) {
            continue;
        }
        Json& member = object[entry.first];
        std::visit(
            [&]<typename T>(const T& value) {
                if constexpr (std::is_same_v<T, Report::Object>) {
                    member = to_json(value.only.front());
                } else if constexpr (std::is_same_v<T, std::vector<Report>>) {
                    member = Json::array();
                    std::ranges::transform(value, std::back_inserter(member), to_json);
                } else if constexpr (std::is_same_v<T, Report::Abridged>) {
                    member = value.whole;
                } else if constexpr (!std::is_same_v<T, Report::Grid>) {
                    member = value;
                }
            },
            entry.second);
    }
    return object;
}

/// The first column is flush left, and the others flush right.
std::string aligned(const Report::Grid& grid) {
    std::vector<std::size_t> widths(grid.rows.front().size());
    for (const auto& row : grid.rows) {
        for (std::size_t j = 0; j < row.size(); ++j) {
            widths[j] = std::max(widths[j], row[j].size());
        }
    }
    std::string text;
    for (const auto& row : grid.rows) {
        text += fmt::format("\n  {:<{}}", row[0], widths[0]);
        for (std::size_t j = 1; j < row.size(); ++j) {
            text += fmt::format("  {:>{}}", row[j], widths[j]);
        }
    }
    return text;
}

/// Empty for what only the JSON shows.
struct Plain {
    std::string operator()(bool value) const { return value ? "yes" : "no"; }
    std::string operator()(Index value) const { return std::to_string(value); }
    std::string operator()(double value) const { return fmt::format("{:.7g}", value); }
    std::string operator()(const std::string& value) const { return value; }
    std::string operator()(const std::vector<Report>& /*value*/) const { return {}; }
    std::string operator()(const std::vector<std::vector<Index>>& /*value*/) const { return {}; }
    std::string operator()(const Report::Abridged& value) const { return value.brief; }
    std::string operator()(const Report::Grid& value) const { return aligned(value); }
    std::string operator()(const Report::Object& value) const {
        std::vector<std::string> texts;
        for (const auto& [key, own] : value.only.front().entries()) {
            texts.push_back(key + "=" + std::visit(*this, own));
        }
        return value.is_for_people ? (*this)(texts) : "";
    }
    template <typename T> std::string operator()(const std::vector<T>& values) const {
        std::vector<std::string> texts;
        std::ranges::transform(values, std::back_inserter(texts), *this);
        return fmt::format("{}",
                           fmt::join(texts, std::is_same_v<T, std::vector<double>> ? "; " : ", "));
    }
};

} // namespace

std::string Report::json() const {
    return to_json(*this).dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

void Report::print(const Flags& flags, std::FILE* stream) const {
    if (flags.has("json")) {
        write(stdout, json());
    } else if (!flags.has("quiet")) {
        for (auto [key, value] : entries_) {
            std::ranges::replace(key, '_', ' ');
            if (const std::string text = std::visit(Plain(), value); !text.empty()) {
                write(stream, text.starts_with('\n') ? key + text + '\n'
                                                     : fmt::format("{:<22} {}\n", key, text));
            }
        }
    }
}

void warn(const Flags& flags, std::string_view warning) {
    write(stderr, flags.is_leader() ? fmt::format("mercer: warning: {}\n", warning) : "");
}

void write(std::FILE* stream, std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), stream) != text.size() ||
        std::fflush(stream) != 0) {
        detail::fail<Error>("the output cannot be written: {}",
                            std::generic_category().message(errno));
    }
}

} // namespace mercer::cli

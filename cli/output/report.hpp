#pragma once

#include "flags.hpp"

#include <mercer/algorithms/model.hpp>

#include <cstdio>
#include <variant>

namespace mercer::cli {

/// What a command found, by key, for people or as JSON.
class Report {
public:
    /// One report inside another.
    struct Object {
        std::vector<Report> only;
        bool is_for_people = true;
    };
    /// Rows of cells, which people see in columns, and the JSON leaves out.
    struct Grid {
        std::vector<std::vector<std::string>> rows;
    };
    /// A text that people see a short form of.
    struct Abridged {
        std::string whole, brief;
    };
    using Value =
        std::variant<Object, Grid, Abridged, bool, Index, double, std::string, std::vector<Index>,
                     std::vector<double>, std::vector<std::string>, std::vector<std::vector<Index>>,
                     std::vector<std::vector<double>>, std::vector<Report>>;

    void add(std::string key, Value value) {
        entries_.emplace_back(std::move(key), std::move(value));
    }
    const auto& entries() const { return entries_; }

    std::string json() const;
    /// With `--json`, to standard output; else to `stream`, unless `--quiet`.
    void print(const Flags& flags, std::FILE* stream = stdout) const;

private:
    std::vector<std::pair<std::string, Value>> entries_;
};

/// To standard error, from one process.
void warn(const Flags& flags, std::string_view warning);

/// Writes and flushes. Throws Error if that fails.
void write(std::FILE* stream, std::string_view text);

} // namespace mercer::cli

#include "table/split.hpp"

#include <mercer/detail/data_files.hpp>
#include <mercer/detail/number_text.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/run/machine.hpp>
#include <mercer/detail/run/run.hpp>
#include <mercer/detail/samples/storage.hpp>
#include <mercer/io/libsvm.hpp>

#include <algorithm>
#include <limits>

namespace mercer {

namespace detail {

namespace {

constexpr Index max_index = std::numeric_limits<std::int32_t>::max() - 1;

std::string_view comma_hint(std::string_view token) {
    return token.find_first_of(",;") == std::string_view::npos
               ? ""
               : " (decimals take a point, and fields are separated by spaces)";
}

void read_feature(std::string_view token, SparseRows& rows) {
    std::string_view rest = token;
    const auto index = take_number<Index>(rest);
    const bool is_indexed = index && rest.starts_with(':');
    if (!is_indexed && token.find(':') == std::string_view::npos) {
        fail("{} has no index, but a feature must be written index:value", in_quotes(token));
    }
    if (!is_indexed || *index < 0 || *index > max_index) {
        fail("the index in {} must be a whole number from 0 to {}{}", in_quotes(token), max_index,
             comma_hint(token));
    }
    const auto value = to_number<double>(rest.substr(1));
    if (!value) {
        fail("the value in {} must be a finite number within the range of a double{}",
             in_quotes(token), comma_hint(token));
    }
    rows.columns.push_back(static_cast<std::int32_t>(*index));
    rows.values.push_back(*value);
}

/// Adds the row of a line's index:value pairs.
void read_features(std::string_view text, SparseRows& rows) {
    for (std::string_view token = take_token(text); !token.empty(); token = take_token(text)) {
        if (!token.starts_with("qid:")) {
            read_feature(token, rows);
        }
    }
    const auto columns = std::span(rows.columns).subspan(rows.starts.back());
    const auto values = std::span(rows.values).subspan(rows.starts.back());
    if (!std::ranges::is_sorted(columns)) {
        Indices order = sequence(std::ssize(columns));
        std::ranges::sort(order, {}, [&](Index k) { return columns[k]; });
        std::ranges::copy(gather(columns, order), columns.begin());
        std::ranges::copy(gather(values, order), values.begin());
    }
    if (const auto repeated = std::ranges::adjacent_find(columns); repeated != columns.end()) {
        fail("index {} is repeated, but may appear only once", *repeated);
    }
    rows.starts.push_back(std::ssize(rows.values));
}

/// A fault in a line that was read some time ago. It is no DataError, which would be taken for one
/// in the latest line.
struct EarlierFault : std::runtime_error {
    EarlierFault(Index number, const char* cause) : std::runtime_error(cause), line(number) {}
    Index line;
};

/// Reads each line's label at once, and puts its features off until there are enough for all the
/// threads.
class Reader {
public:
    explicit Reader(const Run& run)
        : run_(run), parts_(run.threads() > 1 ? 4 * run.threads() : 1) {}
    /// Gets the empty lines that lie between samples.
    Indices empty_lines;

    void read_line(std::string_view line) {
        ++line_;
        if (line.find_first_not_of(" \t") == std::string_view::npos && size_ > 0) {
            pending_.push_back(line_);
        }
        line = line.substr(0, line.find('#'));
        const std::string_view whole = line;
        const std::string_view token = take_token(line);
        if (token.empty()) {
            return;
        }
        std::ranges::copy(std::exchange(pending_, {}), std::back_inserter(empty_lines));
        const bool has_label = token.find(':') == std::string_view::npos;
        if (has_label && token.find(',') != std::string_view::npos &&
            token.find_first_not_of("0123456789,") == std::string_view::npos &&
            line.find(':') != std::string_view::npos && line.find(',') == std::string_view::npos) {
            fail("the label is {}, as in LIBSVM's multi-label format, which Mercer does not read: "
                 "make a file "
                 "for each label. If it is one number, its decimals take a point",
                 in_quotes(token));
        }
        if (size_ > 0 && has_label == targets_.empty()) {
            fail("has {} label, but the lines before it have {}", has_label ? "a" : "no",
                 has_label ? "none" : "one");
        }
        if (has_label) {
            const auto label = to_number<double>(token);
            if (!label) {
                fail("the label is {}, but must be a finite number{}", in_quotes(token),
                     comma_hint(token));
            }
            targets_.push_back(*label);
        }
        ++size_;
        text_ += has_label ? line : whole;
        waiting_.push_back({line_, text_.size()});
        if (std::ssize(text_) > std::ssize(parts_) * part_bytes) {
            parse_waiting();
        }
    }

    /// Throws the first EarlierFault, if there is one.
    void parse_waiting() {
        const std::vector<Waiting> lines = std::exchange(waiting_, {});
        const auto count = static_cast<Index>(parts_.size());
        run_.parallel(count, 30 * static_cast<double>(text_.size()) / static_cast<double>(count),
                      [&](Index p) {
                          Part& part = parts_[p];
                          for (Index k = std::ssize(lines) * p / count;
                               k < std::ssize(lines) * (p + 1) / count && !part.fault; ++k) {
                              const std::size_t start = k > 0 ? lines[k - 1].end : 0;
                              try {
                                  read_features(
                                      std::string_view(text_).substr(start, lines[k].end - start),
                                      part.rows);
                              } catch (const DataError& error) {
                                  part.fault.emplace(lines[k].number, error.what());
                              }
                          }
                      });
        text_.clear();
        for (auto& [rows, fault] : parts_) {
            if (fault) {
                throw EarlierFault(*fault);
            }
            for (const Index end : std::span(rows.starts).subspan(1)) {
                rows_.starts.push_back(std::ssize(rows_.values) + end);
            }
            rows_.columns.insert(rows_.columns.end(), rows.columns.begin(), rows.columns.end());
            rows_.values.insert(rows_.values.end(), rows.values.begin(), rows.values.end());
            rows.starts.resize(1);
            rows.columns.clear();
            rows.values.clear();
        }
    }

    Dataset finish(const std::string& name) {
        parse_waiting();
        const Index size = size_;
        if (size == 0) {
            throw EmptyFile(name);
        }
        const std::int32_t first = std::ranges::count(rows_.columns, 0) > 0 ? 0 : 1;
        for (std::int32_t& column : rows_.columns) {
            column -= first;
            rows_.width = std::max<Index>(rows_.width, column + 1);
        }
        rows_.first_number = first;
        return {make_samples(std::move(rows_), size), std::move(targets_)};
    }

private:
    static constexpr Index part_bytes = 1 << 16;

    struct Waiting {
        Index number;
        std::size_t end; ///< Of its features in `text_`.
    };
    struct alignas(64) Part {
        SparseRows rows;
        std::optional<EarlierFault> fault;
    };

    const Run& run_;
    std::string text_;
    std::vector<Waiting> waiting_;
    std::vector<Part> parts_;
    Index size_ = 0;
    SparseRows rows_;
    std::vector<double> targets_;
    Index line_ = 0;
    Indices pending_; ///< The empty lines since the last sample.
};

} // namespace

Dataset read_libsvm(InputFile& file, Indices* empty_lines, const Control& control) {
    if (is_arff(file.peek(1 << 16))) {
        fail("{}: is ARFF, not in LIBSVM's format: read it as a table", file.name());
    }
    const Run run = control.threads == 1 || limits_address_space() ? Run::serial() : Run(control);
    Reader reader(run);
    try {
        try {
            for_each_line(file, [&](std::string_view line) { reader.read_line(line); });
        } catch (const DataError&) {
            reader.parse_waiting();
            throw;
        }
        if (empty_lines != nullptr) {
            *empty_lines = std::move(reader.empty_lines);
        }
        return reader.finish(file.name());
    } catch (const EarlierFault& fault) {
        fail("{}, line {}: {}", file.name(), fault.line, fault.what());
    }
}

Samples read_sparse_rows(std::span<const std::string> lines) {
    Reader reader(Run::serial());
    try {
        for (const std::string& line : lines) {
            reader.read_line("0 " + line);
        }
        return reader.finish("the list of vectors").samples;
    } catch (const EarlierFault& fault) {
        fail("{}", fault.what());
    }
}

} // namespace detail

Dataset read_libsvm(const std::filesystem::path& path) {
    detail::InputFile file(path);
    refuse_other_formats(file);
    return detail::read_libsvm(file);
}

} // namespace mercer

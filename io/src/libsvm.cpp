#include "table/split.hpp"

#include <mercer/detail/data_files.hpp>
#include <mercer/detail/number_text.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/storage.hpp>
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

class Reader {
public:
    /// Gets the empty lines that lie between samples.
    Indices empty_lines;

    void read_line(std::string_view line) {
        ++line_;
        if (line.find_first_not_of(" \t") == std::string_view::npos && rows_.starts.size() > 1) {
            pending_.push_back(line_);
        }
        line = line.substr(0, line.find('#'));
        std::string_view token = take_token(line);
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
        if (rows_.starts.size() > 1 && has_label == targets_.empty()) {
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
            token = take_token(line);
        }
        for (; !token.empty(); token = take_token(line)) {
            if (!token.starts_with("qid:")) {
                read_feature(token);
            }
        }
        end_row();
    }

    Dataset finish(const std::string& name) {
        const Index size = std::ssize(rows_.starts) - 1;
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
    void read_feature(std::string_view token) {
        const std::size_t colon = token.find(':');
        if (colon == std::string_view::npos) {
            fail("{} has no index, but a feature must be written index:value", in_quotes(token));
        }
        const auto index = to_number<Index>(token.substr(0, colon));
        if (!index || *index < 0 || *index > max_index) {
            fail("the index in {} must be a whole number from 0 to {}{}", in_quotes(token),
                 max_index, comma_hint(token));
        }
        const auto value = to_number<double>(token.substr(colon + 1));
        if (!value) {
            fail("the value in {} must be a finite number within the range of a double{}",
                 in_quotes(token), comma_hint(token));
        }
        rows_.columns.push_back(static_cast<std::int32_t>(*index));
        rows_.values.push_back(*value);
    }

    void end_row() {
        const auto columns = std::span(rows_.columns).subspan(rows_.starts.back());
        const auto values = std::span(rows_.values).subspan(rows_.starts.back());
        if (!std::ranges::is_sorted(columns)) {
            Indices order = sequence(std::ssize(columns));
            std::ranges::sort(order, {}, [&](Index k) { return columns[k]; });
            std::ranges::copy(gather(columns, order), columns.begin());
            std::ranges::copy(gather(values, order), values.begin());
        }
        if (const auto repeated = std::ranges::adjacent_find(columns); repeated != columns.end()) {
            fail("index {} is repeated, but may appear only once", *repeated);
        }
        rows_.starts.push_back(std::ssize(rows_.values));
    }

    SparseRows rows_;
    std::vector<double> targets_;
    Index line_ = 0;
    Indices pending_; ///< The empty lines since the last sample.
};

} // namespace

Dataset read_libsvm(InputFile& file, Indices* empty_lines) {
    if (is_arff(file.peek(1 << 16))) {
        fail("{}: is ARFF, not in LIBSVM's format: read it as a table", file.name());
    }
    Reader reader;
    for_each_line(file, [&](std::string_view line) { reader.read_line(line); });
    if (empty_lines != nullptr) {
        *empty_lines = std::move(reader.empty_lines);
    }
    return reader.finish(file.name());
}

Samples read_sparse_rows(std::span<const std::string> lines) {
    Reader reader;
    for (const std::string& line : lines) {
        reader.read_line("0 " + line);
    }
    return reader.finish("the list of vectors").samples;
}

} // namespace detail

Dataset read_libsvm(const std::filesystem::path& path) {
    detail::InputFile file(path);
    refuse_other_formats(file);
    return detail::read_libsvm(file);
}

} // namespace mercer

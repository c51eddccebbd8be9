#include "table/splitter.hpp"

#include <mercer/detail/require.hpp>

#include <bit>
#include <cstring>

namespace mercer::detail {
namespace {

constexpr Index piece_bytes = 1 << 20;

/// The rows that start in one stretch of the text.
struct Piece {
    Index start = 0;
    Index end = 0;         ///< Where the next row starts.
    RowBounds bounds = {}; ///< Its lines count from 0.
    std::uint32_t lines = 0;
    bool has_quotes = false;
    std::optional<std::uint32_t> unclosed_line = {};
};

class Splitter {
public:
    Splitter(const TextBuffer& text, char separator)
        : text_(text.data()), size_(text.size()), separator_(separator),
          line_end_(text.view().find('\n') == std::string_view::npos ? '\r' : '\n') {}

    /// The first place from `at` on that follows the end of a line.
    Index next_line(Index at) const {
        return std::min(std::find(text_ + at - 1, text_ + size_, line_end_) - text_ + 1, size_);
    }

    /// `start` must be the start of a row.
    Piece split(Index start, Index limit) const {
        Piece piece{start};
        std::vector<std::uint32_t>& starts = piece.bounds.starts;
        starts.reserve(std::max<Index>(limit - start, 0) / 4);
        Index at = start;
        while (at < limit) {
            const std::size_t first = starts.size();
            const std::uint32_t line = piece.lines;
            starts.push_back(static_cast<std::uint32_t>(at));
            for (bool has_more = true; has_more; ++at) {
                at = past_blanks(at);
                const Index content = at;
                at = text_[at] == '"' ? past_quoted(at, piece) : past_plain(at);
                if (at > content || separator_ != ' ') {
                    starts.push_back(static_cast<std::uint32_t>(at + 1));
                }
                has_more = text_[at] != '\r' && text_[at] != '\n';
            }
            at += text_[at - 1] == '\r' && text_[at] == '\n' ? 1 : 0;
            piece.lines += text_[at - 1] == line_end_ ? 1 : 0;
            piece.bounds.rows.push_back(
                {static_cast<std::uint32_t>(starts.size() - first - 1), line});
        }
        piece.end = std::min(at, size_);
        return piece;
    }

    /// Moves what each quoted cell holds to its start, and pads the rest with blanks.
    void unquote(const RowBounds& bounds) const {
        const std::uint32_t* starts = bounds.starts.data();
        for (const RowBounds::Row& row : bounds.rows) {
            for (std::uint32_t j = 0; j < row.width; ++j) {
                char* in = text_ + past_blanks(starts[j]);
                char* const end = text_ + starts[j + 1] - 1;
                if (in >= end || *in != '"') {
                    continue;
                }
                char* out = in++;
                // A quote inside is written twice.
                for (; in < end && (*in != '"' || (in + 1 < end && in[1] == '"')); ++in) {
                    in += *in == '"' ? 1 : 0;
                    *out++ = *in;
                }
                std::fill(std::copy(std::min(in + 1, end), end, out), end, ' ');
            }
            starts += row.width + 1;
        }
    }

private:
    Index past_blanks(Index at) const {
        while (text_[at] == ' ' || (text_[at] == '\t' && separator_ != '\t')) {
            ++at;
        }
        return at;
    }

    /// Looks at eight bytes at once for the end of a cell. The buffer's padding ends the last.
    Index past_plain(Index at) const {
        constexpr std::uint64_t ones = 0x0101'0101'0101'0101;
        for (;; at += 8) {
            std::uint64_t word = 0;
            std::memcpy(&word, text_ + at, 8);
            const auto matches = [&](char sign) { // the lowest set bit is in the first equal byte
                const std::uint64_t differences = word ^ (ones * static_cast<unsigned char>(sign));
                return (differences - ones) & ~differences & (ones << 7);
            };
            if (const std::uint64_t found = matches(separator_) | matches('\n') | matches('\r') |
                                            matches(separator_ == ' ' ? '\t' : '\n');
                found != 0) {
                return at + std::countr_zero(found) / 8;
            }
        }
    }

    Index past_quoted(Index at, Piece& piece) const {
        piece.has_quotes = true;
        const std::uint32_t first_line = piece.lines;
        bool is_closed = true;
        while (is_closed && text_[at] == '"') {
            for (++at; at < size_ && text_[at] != '"'; ++at) {
                piece.lines += text_[at] == line_end_ ? 1 : 0;
            }
            is_closed = at < size_;
            at += is_closed ? 1 : 0;
        }
        const Index end = past_plain(at);
        // Text after a quote on a later line shows that this one opened a cell of its own.
        if ((!is_closed || (past_blanks(at) < end && piece.lines > first_line)) &&
            !piece.unclosed_line) {
            piece.unclosed_line = first_line;
        }
        return end;
    }

    char* text_;
    Index size_;
    char separator_;
    char line_end_;
};

} // namespace

Cells split_cells(const TextBuffer& text, Index start, char separator, const std::string* file,
                  const Run& run) {
    const Splitter splitter(text, separator);
    Indices cuts = {start};
    while (cuts.back() < text.size()) {
        cuts.push_back(splitter.next_line(std::min(cuts.back() + piece_bytes, text.size())));
    }
    // Each piece supposes that its line starts a row, and is split again if a quote ran into it.
    std::vector<Piece> pieces(cuts.size() - 1);
    run.parallel(std::ssize(pieces), heavy_task,
                 [&](Index k) { pieces[k] = splitter.split(cuts[k], cuts[k + 1]); });
    std::vector<std::uint32_t> first_lines = {1};
    for (std::size_t k = 0; k < pieces.size(); ++k) {
        if (k > 0 && pieces[k].start != pieces[k - 1].end) {
            pieces[k] = splitter.split(pieces[k - 1].end, cuts[k + 1]);
        }
        if (file != nullptr && pieces[k].unclosed_line) {
            fail("{}, line {}: a quote is never closed. A cell that starts with one must be in "
                 "quotes itself, with its own written twice",
                 *file, first_lines[k] + *pieces[k].unclosed_line);
        }
        first_lines.push_back(first_lines[k] + pieces[k].lines);
    }
    std::vector<RowBounds> bounds(pieces.size());
    run.parallel(std::ssize(pieces), heavy_task, [&](Index k) {
        bounds[k] = std::move(pieces[k].bounds);
        for (RowBounds::Row& row : bounds[k].rows) {
            row.line += first_lines[k];
        }
        if (pieces[k].has_quotes) {
            splitter.unquote(bounds[k]);
        }
    });
    return {text, std::move(bounds)};
}

} // namespace mercer::detail

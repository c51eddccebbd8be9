#include "structured/fields.hpp"

#include <locale>
#include <mercer/detail/require.hpp>

namespace mercer {

StructuredDataset detail::read_fasta(InputFile& file) {
    std::vector<std::string> names;
    std::vector<std::string> sequences;
    std::vector<Index> lines; // of the names
    Index number = 0;
    for_each_line(file, [&](std::string_view line) {
        ++number;
        line = bare(line);
        if (line.starts_with('>')) {
            names.emplace_back(bare(line.substr(1)));
            sequences.emplace_back();
            lines.push_back(number);
            return;
        }
        if (line.empty() || line.starts_with(';') || line.starts_with('#')) {
            return;
        }
        if (sequences.empty()) {
            fail("{} comes before any line that starts with '>'", in_quotes(line));
        }
        for (const char symbol : line) {
            if (std::isalpha(symbol, std::locale::classic()) || symbol == '-' || symbol == '*' ||
                symbol == '.') {
                sequences.back() += std::toupper(symbol, std::locale::classic());
            } else if (symbol != ' ' && symbol != '\t') {
                fail("holds {}, but a sequence is letters, with '-' or '.' for a gap and '*' for a "
                     "stop",
                     in_quotes({&symbol, 1}));
            }
        }
    });
    for (std::size_t i = 0; i < sequences.size(); ++i) {
        if (sequences[i].ends_with('*')) { // some programs end each protein with its stop
            sequences[i].pop_back();
        }
        if (sequences[i].empty()) {
            fail("{}, line {}: {} has no sequence", file.name(), lines[i], in_quotes(names[i]));
        }
    }
    return completed({.samples = Samples::strings(std::move(sequences)), .names = std::move(names)},
                     file.name());
}

StructuredDataset StructuredDataset::from_fasta(const std::filesystem::path& path) {
    detail::InputFile file(path);
    return read_fasta(file);
}

} // namespace mercer

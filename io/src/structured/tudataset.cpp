// TUDataset's files number the nodes of all the graphs together, from 1.

#include "structured/fields.hpp"

#include <mercer/detail/number_text.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/structured.hpp>
#include <mercer/detail/table/table_data.hpp>

#include <boost/crc.hpp>
#include <fmt/ranges.h>

namespace mercer {
namespace detail {
namespace {

namespace fs = std::filesystem;
using Fields = std::vector<std::string_view>;

std::optional<Index> whole_in(std::string_view field) {
    const std::optional<double> number = to_number<double>(field); // NumPy writes 1.0e+00
    return number && *number == std::floor(*number) && std::abs(*number) < 0x1p53
               ? std::optional(static_cast<Index>(*number))
               : std::nullopt;
}

Index numbered_from_one(std::string_view field, std::string_view what) {
    const std::optional<Index> number = whole_in(field);
    if (!number || *number < 1) {
        fail("{} is no {}'s number: they are whole numbers from 1", in_quotes(field), what);
    }
    return *number - 1;
}

/// A whole number is itself. A word, or several numbers, get a number that is the same in any file.
Index label_in(const Fields& fields) {
    if (const auto number = whole_in(fields[0]); number && fields.size() == 1) {
        return *number;
    }
    const std::string text = fmt::format("{}", fmt::join(fields, ","));
    boost::crc_optimal<64, 0x42F0E1EBA9EA3693, ~std::uint64_t{0}> crc;
    crc.process_bytes(text.data(), text.size());
    return static_cast<Index>(crc.checksum());
}

/// Calls `use` for each line that is not empty.
void for_each_entry(InputFile& file, const std::function<void(const Fields&)>& use) {
    for_each_line(file, [&](std::string_view line) {
        Fields fields = fields_of(line, separator_in(line));
        std::erase(fields, "");
        if (!fields.empty()) {
            use(fields);
        }
    });
}

/// The same for a file, if it is there, that must have an entry for each of `count` things.
void for_each_of(const std::unique_ptr<InputFile>& file, Index count, std::string_view what,
                 const std::function<void(Index, const Fields&)>& use) {
    if (!file) {
        return;
    }
    Index seen = 0;
    for_each_entry(*file, [&](const Fields& fields) {
        if (seen == count) {
            fail("is one entry too many for the {} {}", count, what);
        }
        use(seen++, fields);
    });
    if (seen < count) {
        fail("{}, line {}: the file ends after {} entries, but needs one for each of the {} {}",
             file->name(), seen + 1, seen, count, what);
    }
}

class GraphCollector {
public:
    void read_nodes(InputFile& file) {
        for_each_entry(file, [&](const Fields& fields) {
            if (fields.size() != 1) {
                fail("has {} entries, but must have one: the number of a graph", fields.size());
            }
            owners_.push_back(numbered_from_one(fields[0], "graph"));
        });
        // A graph that no line names is empty. So many of them mean that these are not graphs'
        // numbers.
        const Index last = owners_.empty() ? -1 : std::ranges::max(owners_);
        if (last >= 2 * std::ssize(owners_) + 10) {
            fail("{}, line {}: names graph {}, but there are only {} nodes, so most graphs would "
                 "be empty",
                 file.name(), std::ranges::find(owners_, last) - owners_.begin() + 1, last + 1,
                 owners_.size());
        }
        graphs_.resize(last + 1);
        for (const Index owner : owners_) {
            places_.push_back(graphs_[owner].nodes++);
        }
    }

    void read_edges(InputFile& file) {
        for_each_entry(file, [&](const Fields& fields) {
            if (fields.size() != 2) {
                fail("has {} entries, but an edge is two nodes", fields.size());
            }
            const Index a = numbered_from_one(fields[0], "node");
            const Index b = numbered_from_one(fields[1], "node");
            if (std::max(a, b) >= std::ssize(owners_)) {
                fail("the edge goes to node {}, but there are only {} nodes", std::max(a, b) + 1,
                     owners_.size());
            }
            if (owners_[a] != owners_[b]) {
                fail("the edge joins graphs {} and {}, but must lie within one", owners_[a] + 1,
                     owners_[b] + 1);
            }
            graphs_[owners_[a]].edges.emplace_back(places_[a], places_[b]);
            edge_owners_.push_back(owners_[a]);
        });
    }

    void read_labels(const FileOpener& open) {
        for_each_of(open("node_labels"), std::ssize(owners_), "nodes",
                    [&](Index node, const Fields& fields) {
                        graphs_[owners_[node]].node_labels.push_back(label_in(fields));
                    });
        for_each_of(open("edge_labels"), std::ssize(edge_owners_), "edges",
                    [&](Index edge, const Fields& fields) {
                        graphs_[edge_owners_[edge]].edge_labels.push_back(label_in(fields));
                    });
    }

    /// Empty graphs at the end show only in the targets. A surplus of those is taken to mean them
    /// if the set has other empty graphs, and is otherwise more likely a header or the wrong file.
    void match_targets(InputFile& file, Index count) {
        const bool has_empty = std::ranges::count(graphs_, 0, &LabelledGraph::nodes) > 0;
        if (count > std::ssize(graphs_) && has_empty) {
            graphs_.resize(count);
        }
        if (count != std::ssize(graphs_)) {
            fail("{}: has {} entries, but needs one for each of the {} graphs{}", file.name(),
                 count, graphs_.size(),
                 count < std::ssize(graphs_)
                     ? ""
                     : ": delete a header, or the entries of last graphs that have no nodes");
        }
    }

    Samples finish(const std::string& name) const {
        GraphRows rows;
        for (const LabelledGraph& graph : graphs_) {
            try {
                rows.items.push_back(to_lists(graph));
            } catch (const DataError& error) {
                fail("{}, graph {}: {}", name, rows.items.size() + 1, error.what());
            }
        }
        return make_samples(std::move(rows), std::ssize(graphs_));
    }

private:
    Indices owners_; ///< Each node's graph.
    Indices places_; ///< Each node's number in its graph.
    Indices edge_owners_;
    std::vector<LabelledGraph> graphs_;
};

/// The name in lower case, without the ending of a compressed file.
std::string plain_name(const fs::path& path) {
    const bool is_packed = path.extension() == ".gz" || path.extension() == ".bz2";
    return ascii_lower((is_packed ? path.stem() : path.filename()).string());
}

constexpr std::string_view edges_ending = "_a.txt";

bool is_edge_file(const fs::path& path) {
    return plain_name(path).ends_with(edges_ending) && !plain_name(path).starts_with('.');
}

/// In order. What cannot be listed is left out.
std::vector<fs::path> entries_of(const fs::path& folder) {
    std::error_code unknown;
    std::vector<fs::path> entries(fs::directory_iterator(folder.empty() ? "." : folder, unknown),
                                  {});
    std::ranges::sort(entries);
    return entries;
}

/// Archives and PyTorch Geometric put the files one folder down.
fs::path find_edge_file(const fs::path& folder) {
    std::vector<fs::path> found = entries_of(folder);
    if (std::ranges::none_of(found, is_edge_file)) {
        for (const fs::path& inner : std::exchange(found, {})) {
            std::ranges::copy(entries_of(inner), std::back_inserter(found));
        }
    }
    std::erase_if(found, std::not_fn(is_edge_file));
    const auto is_same_set = [&](const fs::path& own) {
        return own.parent_path() / plain_name(own) == found[0].parent_path() / plain_name(found[0]);
    };
    if (found.empty() || !std::ranges::all_of(found, is_same_set)) {
        fail("{}: {}", folder.string(),
             found.empty() ? "is a folder, but no TUDataset's: it has no file NAME_A.txt"
                           : "holds several TUDatasets: name one's file NAME_A.txt");
    }
    return found[0];
}

} // namespace

bool is_tudataset(const std::filesystem::path& path) {
    if (std::error_code unknown; fs::is_directory(path, unknown)) {
        return true;
    }
    const std::string name = plain_name(path);
    return is_edge_file(path) &&
           std::ranges::count(entries_of(path.parent_path()),
                              name.substr(0, name.size() - edges_ending.size()) +
                                  "_graph_indicator.txt",
                              plain_name) > 0;
}

StructuredDataset read_tudataset(const std::string& name, const FileOpener& open) {
    const auto required = [&](std::string_view part) {
        std::unique_ptr<InputFile> file = open(part);
        if (!file) {
            fail("{}: has no file NAME_{}.txt, which a TUDataset needs", name, part);
        }
        return file;
    };
    GraphCollector graphs;
    graphs.read_nodes(*required("graph_indicator"));
    graphs.read_edges(*required("A"));
    graphs.read_labels(open);
    std::unique_ptr<InputFile> targets = open("graph_labels");
    const bool has_classes = targets != nullptr;
    if (!has_classes) {
        targets = open("graph_attributes");
    }
    std::vector<std::string> labels;
    if (targets) {
        bool has_several = false; // those are for --targets
        for_each_entry(*targets, [&](const Fields& fields) {
            labels.emplace_back(fields[0]);
            has_several = has_several || fields.size() > 1;
        });
        graphs.match_targets(*targets, std::ssize(labels));
        if (has_several) {
            labels.clear();
        }
    }
    StructuredDataset data{graphs.finish(name), std::move(labels)};
    for (const std::string_view kind : {"node", "edge"}) {
        if (const auto file = open(fmt::format("{}_attributes", kind))) {
            data.warnings.push_back(fmt::format(
                "{}: is left out, since the kernels on graphs compare only labels", file->name()));
        }
    }
    data.has_quantities = !has_classes && !data.labels.empty();
    return completed(std::move(data), name);
}

} // namespace detail

StructuredDataset StructuredDataset::from_tudataset(const std::filesystem::path& path) {
    using namespace detail;
    std::error_code unknown;
    const bool is_folder = fs::is_directory(path, unknown);
    if (!is_folder && !is_edge_file(path)) {
        fail("{}: is neither a TUDataset's folder nor its file NAME_A.txt", path.string());
    }
    const fs::path edges = is_folder ? find_edge_file(path) : path;
    std::string prefix = plain_name(edges);
    prefix.resize(prefix.size() - edges_ending.size());
    const std::vector<fs::path> entries = entries_of(edges.parent_path());
    return read_tudataset(path.string(), [&](std::string_view part) {
        const auto found = std::ranges::find(
            entries, fmt::format("{}_{}.txt", prefix, ascii_lower(part)), plain_name);
        return found != entries.end() ? std::make_unique<InputFile>(*found) : nullptr;
    });
}

} // namespace mercer

// The readers of graphs, series, fingerprints and sequences. The first byte picks one.

#include "target.hpp"

#include <boost/algorithm/string.hpp>
#include <mercer/detail/indices.hpp>

namespace {

using namespace mercer;
using namespace mercer::detail;

/// The files lie between '=' signs, in the order that they are opened.
StructuredDataset read_graph_files(std::string_view bytes) {
    std::vector<std::string> parts;
    boost::split(parts, bytes, boost::is_any_of("="));
    std::size_t next = 0;
    return read_tudataset("input", [&](std::string_view name) {
        return next < parts.size() ? std::make_unique<InputFile>(std::string(name), parts[next++])
                                   : nullptr;
    });
}

} // namespace

void exercise(std::string_view bytes) {
    const char kind = bytes.empty() ? ' ' : bytes[0];
    bytes.remove_prefix(bytes.empty() ? 0 : 1);
    InputFile file("input", bytes);
    const auto [data, kernel] =
        kind == 'g'   ? std::pair(read_graph_files(bytes),
                                  shortest_path() + wl_assignment({.edge_labels = true}))
        : kind == 'u' ? std::pair(read_ucr(file), global_alignment())
        : kind == 'a' ? std::pair(read_arff_series(file), global_alignment())
        : kind == 't' ? std::pair(read_ts(file), global_alignment({.band = 2}))
        : kind == 'f' ? std::pair(read_fps(file), tanimoto())
                      : std::pair(read_fasta(file), subsequence());
    const Samples few = data.samples.subset(spread(data.samples.size(), 3));
    if (!Gram(kernel, few).matrix({.threads = 1}).is_finite()) {
        std::abort();
    }
}

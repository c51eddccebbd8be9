#pragma once

#include <mercer/samples.hpp>

#include <filesystem>

namespace mercer {

/// Graphs, series, fingerprints or sequences, with what their file says of each. A file may be
/// compressed with gzip or bzip2. Each reader throws DataError with the file, line and cause.
struct StructuredDataset {
    Samples samples;                      ///< In the file's order.
    std::vector<std::string> labels = {}; ///< One per sample as the file spells it, or none.
    std::vector<double> targets = {};     ///< The labels, if all of them are numbers.
    std::vector<std::string> names = {};  ///< The identifiers of fingerprints and sequences.
    bool has_quantities = false; ///< Whether the file says that its targets are no classes.
    std::vector<std::string> warnings = {}; ///< What the file has that the samples leave out.

    /// Graphs, from the folder that holds `NAME_A.txt` and its fellows, or from that file.
    static StructuredDataset from_tudataset(const std::filesystem::path& path);

    /// Series of one channel, from the UCR archive's rows of a label and then values; or of
    /// any number, from an ARFF file.
    static StructuredDataset from_ucr(const std::filesystem::path& path);

    /// Series, from sktime's `.ts` format without time stamps.
    static StructuredDataset from_ts(const std::filesystem::path& path);

    /// Dense vectors of bits, from chemfp's FPS format.
    static StructuredDataset from_fps(const std::filesystem::path& path);

    /// Strings, in upper case.
    static StructuredDataset from_fasta(const std::filesystem::path& path);
};

} // namespace mercer

#pragma once

#include <mercer/control.hpp>
#include <mercer/detail/files.hpp>
#include <mercer/detail/run/run.hpp>
#include <mercer/io/libsvm.hpp>
#include <mercer/io/model_file.hpp>
#include <mercer/io/structured.hpp>
#include <mercer/io/table.hpp>

/// The readers, on a file that is open already.
namespace mercer::detail {

enum class Format { libsvm, table, array, tudataset, ucr, ts, fps, fasta, arff_series };

/// For messages, such as "a FASTA file".
std::string_view describe(Format format);

/// Which of `ts`, `fps` and `fasta` a file is, by its first bytes, which it does not take.
std::optional<Format> structured_format_of(InputFile& file);
/// Whether the path is a folder, or is named as a TUDataset's file of edges is.
bool is_tudataset(const std::filesystem::path& path);

/// Throws DataError, with the format's name, for a file of a well-known one that is not read.
void refuse_other_formats(InputFile& file);
/// From the file's first bytes, which it does not take, and its name. It refuses other formats.
Format format_of(InputFile& file);

/// Which format a file of rows has, if it is known to hold series.
Format series_format_of(InputFile& file);

/// `empty_lines`, if given, gets the numbers of those that lie between samples.
/// A large file is parsed on the threads of `control`.
Dataset read_libsvm(InputFile& file, std::vector<Index>* empty_lines = nullptr,
                    const Control& control = {.threads = 1});
/// Lines of index:value pairs, with no labels.
Samples read_sparse_rows(std::span<const std::string> lines);
/// Rows in LIBSVM's form for precomputed kernels: the sample's number at index 0, then its values.
/// Test rows give `width`, the number of values to keep.
Samples as_precomputed(const Samples& rows, std::optional<Index> width = {});

Model read_model(InputFile& file, const Registry& registry);
/// The kind of a model file's samples, such as `dense`, `strings` or `objects`, which can be read
/// without the users' functions that the model needs.
std::string stored_sample_kind(InputFile& file);
/// What `save` would write.
std::string model_bytes(const Model& model, const Registry& registry);

/// `channels`, if given, gets the size of the last axis if there are over two, and otherwise 1.
Samples read_array(InputFile& file, Index* channels = nullptr);

using FileOpener = std::function<std::unique_ptr<InputFile>(std::string_view part)>;
/// `open` gets `A`, `graph_indicator` and so on, and gives null for a file that is not there.
StructuredDataset read_tudataset(const std::string& name, const FileOpener& open);
StructuredDataset read_ucr(InputFile& file, const TableOptions& options = {});
StructuredDataset read_arff_series(InputFile& file, const TableOptions& options = {});
StructuredDataset read_ts(InputFile& file);
StructuredDataset read_fps(InputFile& file);
StructuredDataset read_fasta(InputFile& file);
/// A first row that has one of the `expected` names is a header.
Table read_table(InputFile& file, const TableOptions& options,
                 std::span<const std::string> expected, const Run& run = Run::serial());

} // namespace mercer::detail

#pragma once

#include <mercer/detail/device/device.hpp>
#include <mercer/detail/kernel/program.hpp>

namespace mercer::detail {

/// How a device holds a sample: as one record, with the features that each pair quantity reads.
///
/// A quantity of few features is summed inside the formula, from differences, so nothing cancels.
/// One of many is first written to a plane of the tables, by a matrix product if it is one. A
/// user's sum or product over the features is a loop inside the formula.
class RecordLayout {
public:
    enum class Route { direct, product, table, self, fold };

    /// One quantity's place in a record.
    struct Part {
        Route route;
        Index kind; ///< As the device's code numbers the overlaps and distances.
        Index source;
        Index width;
        Index first = 0;
        Index plane = -1;
        Index length_at = -1; ///< Of the squared length, for a distance from a product.
        Side side = Side::rows;
        std::vector<double> centre = {};
        std::optional<FeatureFold> fold = {};
    };

    /// For two collections that share a Program. Distances are taken about the middle of the first.
    /// Throws DataError if the kernel cannot run on a device.
    RecordLayout(const BoundKernel& reference, const BoundKernel& other, Precision precision,
                 const Device& device);

    const std::vector<Part>& parts() const { return parts_; }
    Index size() const { return size_; }
    Index planes() const { return planes_; }
    /// Where a record holds the number that a centred Gram takes from its entries.
    Index shift_at() const { return shift_at_; }
    /// A rough count of the arithmetic in one entry.
    double operations() const { return operations_; }

    /// Writes the records one after another, with shifts of 0.
    void write(const BoundKernel& kernel, IndexSpan places, Values out) const;

    /// The part of a sweep's source that depends on the kernel: see `sweep.cl`.
    GeneratedSource formula(const std::vector<Term>& terms, std::span<const double> parameters,
                            bool has_shifts) const;

private:
    void place_parts();
    /// A number of the record of a block's row or column.
    std::string entry(Side side, Index at) const;
    std::string statement(Index quantity) const;
    /// Appends the numbers that it needs.
    std::string fold_statement(Index quantity, std::vector<double>& numbers) const;

    std::vector<Part> parts_; ///< By quantity.
    Index size_ = 0;
    Index held_ = 0;
    Index planes_ = 0;
    Index shift_at_ = 0;
    double operations_ = 30;
};

} // namespace mercer::detail

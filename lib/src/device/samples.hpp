#pragma once

#include "device/layout.hpp"
#include "device/session.hpp"

#include <array>

namespace mercer::detail {

/// The records of two collections that share a Program. They stream to the device as they are asked
/// for. Once more have been sent than a collection has, all of it stays there, if there is room.
/// A small reference stays from its first use as a whole, and for later calls too.
/// The records are the same either way, so results do not depend on when that happens.
class DeviceSamples {
public:
    DeviceSamples(const BoundKernel& reference, const BoundKernel& other, Precision precision,
                  DeviceSession& session)
        : layout_(reference, other, precision, session.device()), precision_(precision),
          session_(session), reference_(reference.identity().get()) {}

    const RecordLayout& layout() const { return layout_; }

    /// Some adjacent samples of a selection from either collection, with their shifts.
    DeviceMemory records(const Selection& selection, Index first, Index count, const Run& run);

private:
    struct Resident {
        Index streamed = 0;
        bool is_claimed = false; ///< One thread makes it, while the others go on streaming.
        DeviceMemory records;
    };

    /// Records that were gathered, which SMO asks for again in each round.
    struct Gathered {
        const void* identity;
        Indices places;
        DeviceMemory records;
    };

    /// Null unless they are among the last few.
    DeviceMemory recall(const void* identity, IndexSpan places);
    void remember(Gathered gathered);
    /// What the reference's records depend on, besides the samples.
    std::string layout_key() const;
    Index record_bytes() const { return layout_.size() * bytes_of(precision_); }
    /// Null while the collection streams. `count` more of the selection's samples are about to be
    /// used.
    DeviceMemory resident(const Selection& selection, Index count, const Run& run);
    void upload(const BoundKernel& kernel, IndexSpan places, std::span<const double> shifts,
                const DeviceMemory& to, const Run& run) const;

    RecordLayout layout_;
    Precision precision_;
    DeviceSession& session_;
    const void* reference_;
    std::mutex mutex_;
    std::array<Resident, 2> residents_; ///< The reference's first.
    std::vector<Gathered> gathered_;    ///< The latest last.
};

} // namespace mercer::detail

#pragma once

#include <mercer/detail/indices.hpp>
#include <mercer/samples.hpp>

namespace mercer::detail {

class Run;

/// Feature j of a vector's image is (x[columns[j]] − centres[j]) / scales[j]. Selecting columns,
/// standardising and length scales are all of this form, and so is any chain of them.
struct FeatureView {
    Indices columns; ///< −1 stands for a feature that is always 0.
    std::vector<double> centres;
    std::vector<double> scales;
    /// Whether sparse vectors keep their width, and any features past these, as they are. The
    /// columns are then in order.
    bool keeps_rest = false;

    Index size() const { return std::ssize(columns); }
    /// This view of the images of `inner`.
    FeatureView after(const FeatureView& inner) const;
    /// Equal for equal views.
    std::string key() const;
};

/// The images of dense or sparse samples. Dense ones are not copied: each row is mapped as it is
/// read.
Samples apply_view(const Samples& samples, const std::shared_ptr<const FeatureView>& view,
                   const Run& run);

} // namespace mercer::detail

#pragma once

#include "input/inputs.hpp"

namespace mercer::cli::plot {

/// Two coordinates for each sample: its own features if there are two, or the two `columns` that
/// the user names, or else a projection.
class Plane {
public:
    Plane(const Model& model, const Input& data, const Samples& shown,
          const std::optional<std::string>& columns, const Control& control);

    /// Whether the coordinates are all that there is to a sample.
    bool is_whole() const { return !pca_ && centre_.n_elem <= 2; }

    /// One row per sample.
    arma::mat project(const Samples& x) const;
    /// The vectors at some points of the plane, which passes through the mean; nothing if the
    /// samples are not short vectors.
    std::optional<Samples> lift(const arma::mat& points) const;

    std::array<std::string, 2> labels;
    std::string note;

private:
    Samples like_;
    arma::rowvec centre_;
    arma::rowvec units_;
    arma::mat axes_;

    std::optional<Model> pca_;
};

/// The line where `values`, given on a grid of xs down and ys across, crosses `level`.
arma::mat contour(const arma::mat& values, const arma::vec& xs, const arma::vec& ys, double level);

} // namespace mercer::cli::plot

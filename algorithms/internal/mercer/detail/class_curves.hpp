#pragma once

#include <mercer/algorithms/model.hpp>
#include <mercer/detail/indices.hpp>

#include <armadillo>

namespace mercer::detail {

/// How far each class is ahead of the others in its closest contest, with a row for each sample.
/// `values` are the classifier's decision values.
arma::mat least_margins(const Model& model, const arma::mat& values);

/// How well a classifier tells one class from all the others.
struct ClassCurves {
    Index position; ///< Among the model's classes.
    /// The rates of false and of true positives, as the threshold falls: a row for each corner.
    arma::mat roc;
    double area;
    /// For up to ten groups of samples with like probabilities: a row with their mean probability,
    /// the part of them that is of the class, and how many they are. Empty without probabilities.
    arma::mat calibration;
};

/// For each class that some but not all of the samples are of; of two classes, for the second.
/// `truth` has each sample's position among the model's classes, or −1.
std::vector<ClassCurves> class_curves(const Model& model, const Samples& x, const Indices& truth,
                                      const Control& control);

} // namespace mercer::detail

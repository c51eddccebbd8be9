#pragma once

#include "support/support.hpp"

namespace mercer::test {

/// One algorithm on a Gram, with targets made from labels, at a tight tolerance.
struct Fitter {
    std::string name;
    std::function<Model(const Gram&, const std::vector<Label>&, const Control&)> fit;
};

/// All but ICA, which takes no Gram, and spectral clustering, which takes no negative entries.
/// `slack` multiplies the tolerances; from 100, the SVMs may use float.
inline std::vector<Fitter> every_algorithm(double slack = 1) {
    using Y = const std::vector<Label>&;
    const auto reals = [](Y y) { return std::vector<double>(y.begin(), y.end()); };
    return {
        {"svc",
         [=](auto& k, Y y, auto& c) {
             return Svc{.tolerance = 1e-7 * slack, .probability = true}.fit(k, y, c);
         }},
        {"nu-svc",
         [=](auto& k, Y y, auto& c) {
             return NuSvc{.nu = 0.6, .tolerance = 1e-7 * slack}.fit(k, y, c);
         }},
        {"svr",
         [=](auto& k, Y y, auto& c) { return Svr{.tolerance = 1e-7 * slack}.fit(k, reals(y), c); }},
        {"nu-svr", [=](auto& k, Y y,
                       auto& c) { return NuSvr{.tolerance = 1e-7 * slack}.fit(k, reals(y), c); }},
        {"one-class",
         [=](auto& k, Y, auto& c) { return OneClassSvm{.tolerance = 1e-7 * slack}.fit(k, c); }},
        {"ridge",
         [=](auto& k, Y y, auto& c) {
             return KernelRidge{.tolerance = 1e-9 * slack}.fit(k, reals(y), c);
         }},
        {"logistic",
         [=](auto& k, Y y, auto& c) {
             return KernelLogistic{.tolerance = 1e-13 * slack}.fit(k, y, c);
         }},
        {"pca",
         [=](auto& k, Y, auto& c) {
             return KernelPca{.components = 3, .tolerance = 1e-9 * slack}.fit(k, c);
         }},
        {"kmeans",
         [=](auto& k, Y, auto& c) { return KernelKMeans{.clusters = 3, .restarts = 1}.fit(k, c); }},
        {"cca",
         [=](auto& k, Y y, auto& c) {
             return KernelCca{.components = 1, .kappa = 0.1}.fit(
                 k, Gram(linear(), points(reals(y))), c);
         }},
    };
}

} // namespace mercer::test

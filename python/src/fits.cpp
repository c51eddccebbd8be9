#include "bridge.hpp"

#include <mercer/detail/learners.hpp>
#include <mercer/detail/model_data.hpp>
#include <mercer/detail/options.hpp>
#include <mercer/detail/require.hpp>

namespace mercer::python {
namespace {

/// All that one fit is given.
struct Problem {
    std::string algorithm;
    std::map<std::string, double> options; ///< Under the names of the command's flags.
    std::vector<Kernel> kernels;           ///< One for each view; ICA may have none.
    std::vector<Samples> views;
    std::optional<Labels> labels = {};
    std::map<Label, double> class_weights = {};
    arma::mat targets = {};
    std::vector<double> weights = {};

    template <typename T> void read(const std::string& name, T& value) const {
        if (!options.contains(name)) {
            return;
        }
        const double given = options.at(name);
        if constexpr (std::is_same_v<T, Index> || std::is_same_v<T, std::optional<Index>>) {
            if (given != std::floor(given) || std::abs(given) > 0x1p53) {
                detail::fail<OptionError>("{} is {}, but must be a whole number", name, given);
            }
            value = static_cast<Index>(given);
        } else {
            value = given;
        }
    }

    template <typename Options> Options as() const {
        auto result = detail::read_options<Options>(*this);
        if constexpr (requires { result.balanced; }) {
            read("balanced", result.balanced);
            result.class_weights = class_weights;
        }
        return result;
    }

    Gram approximated(const Gram& gram, const Control& control) const {
        std::optional<Index> rank;
        read("rank", rank);
        if (rank && options.contains("fourier")) {
            return random_fourier(gram, {.rank = *rank}, control);
        }
        return rank ? nystroem(gram,
                               {.rank = rank,
                                .landmarks = options.contains("uniform") ? Landmarks::uniform
                                                                         : Landmarks::pivoted},
                               control)
                    : gram;
    }
    Gram gram(const Control& control, std::size_t view = 0) const {
        const Samples& x = views.at(view);
        if (labels) {
            detail::require_one_per_sample("labels", labels->size(), x.size());
            detail::check_supervision(learner(), *labels, weights);
        }
        if (weights.empty() && class_weights.empty()) {
            return approximated({kernels.at(view), x}, control);
        }
        const auto approximate = [&](const Gram& exact) { return approximated(exact, control); };
        return detail::gram_in_play(
            kernels.at(view), x,
            detail::rows_in_play(x.size(), weights, labels ? &*labels : nullptr, class_weights),
            options.contains("rank") ? std::function(approximate) : nullptr);
    }

    Learner learner() const {
        const std::map<std::string, Learner> all = {
            {"svc", as<Svc>()},           {"nu-svc", as<NuSvc>()},
            {"svr", as<Svr>()},           {"nu-svr", as<NuSvr>()},
            {"ridge", as<KernelRidge>()}, {"logistic", as<KernelLogistic>()}};
        if (!all.contains(algorithm) || targets.n_cols > 1) {
            detail::fail<OptionError>("a search needs a supervised estimator with one target");
        }
        return all.at(algorithm);
    }
    Targets known() const {
        return labels ? Targets(*labels) : std::vector<double>(targets.begin(), targets.end());
    }

    Model fit(const Control& control) const {
        if (algorithm == "ica") {
            auto ica = as<KernelIca>();
            ica.contrast = options.contains("kcca") ? Contrast::kcca : Contrast::kgv;
            ica.kernel = kernels.empty() ? std::nullopt : std::optional(kernels[0]);
            return ica.fit(views[0], control);
        }
        const Gram first = gram(control);
        if (algorithm == "features") {
            return detail::feature_map_model(first);
        }
        return algorithm == "ridge" ? Model(as<KernelRidge>().fit(first, targets, weights, control))
               : algorithm == "one-class" ? Model(as<OneClassSvm>().fit(first, weights, control))
               : algorithm == "pca"       ? Model(as<KernelPca>().fit(first, control))
               : algorithm == "kmeans"    ? Model(as<KernelKMeans>().fit(first, weights, control))
               : algorithm == "cca"
                   ? Model(as<KernelCca>().fit(first, gram(control, 1), control))
                   : detail::fit_learner(learner(), first, known(), weights, {}, control);
    }
};

nb::tuple search(const Problem& problem,
                 const std::vector<std::tuple<std::string, std::vector<double>>>& grid, Index folds,
                 Index repeats, std::optional<Index> outer_folds, std::optional<std::string> metric,
                 const Control& control) {
    TuneOptions options{
        .folds = folds, .repeats = repeats, .outer_folds = outer_folds, .weights = problem.weights};
    for (const auto& [name, values] : grid) {
        options.grid.push_back({name, values});
    }
    if (metric) {
        options.metric = detail::metric_named(*metric);
    }
    if (problem.options.contains("rank")) {
        options.transform = [&](const Gram& gram, const Control& own) {
            return problem.approximated(gram, own);
        };
    }
    const TuneResult result = released(control, [&](const Control& own) {
        return tune(problem.learner(), problem.kernels[0], problem.views[0], problem.known(),
                    options, own);
    });
    nb::list names;
    for (const Axis& axis : result.grid) {
        names.append(axis.name);
    }
    nb::list candidates;
    for (const Candidate& candidate : result.candidates) {
        candidates.append(nb::make_tuple(candidate.values, candidate.score, candidate.fold_scores));
    }
    return nb::make_tuple(result.model, to_string(result.metric), names, candidates, result.best,
                          result.outer_scores, result.warnings);
}

nb::tuple check_kernel(const Kernel& kernel, const Samples& x, const Control& control) {
    const MercerReport r =
        released(control, [&](const Control& own) { return check_mercer({kernel, x}, own); });
    const nb::object witness =
        r.witness ? nb::object(nb::make_tuple(to_numpy(r.witness->rows),
                                              to_numpy(r.witness->coefficients), r.witness->value))
                  : nb::none();
    return nb::make_tuple(witness, to_string(r.verdict), r.valid_by_construction,
                          r.satisfies_cauchy_schwarz, r.min_eigenvalue, r.max_eigenvalue,
                          r.tolerance, r.rank, r.condition_number, to_numpy(r.eigenvalues));
}

} // namespace

void bind_fits(nb::module_& module) {
    nb::class_<Problem>(module, "Problem")
        .def("__init__",
             [](Problem* self, std::string algorithm, std::map<std::string, double> options,
                std::vector<Kernel> kernels, std::vector<Samples> views) {
                 new (self) Problem{std::move(algorithm), std::move(options), std::move(kernels),
                                    std::move(views)};
             })
        .def("set_labels",
             [](Problem& self, const List<Label>& values, std::vector<std::string> names,
                std::map<Label, double> class_weights) {
                 self.labels = Labels(copy_of(values), std::move(names));
                 self.class_weights = std::move(class_weights);
             })
        .def("set_targets",
             [](Problem& self, const Rows& targets) { self.targets = matrix_of(targets); })
        .def("set_weights",
             [](Problem& self, const List<double>& weights) { self.weights = copy_of(weights); })
        .def("fit",
             [](const Problem& self, const Control& control) {
                 return released(control, [&](const Control& own) { return self.fit(own); });
             })
        .def("tune", search, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(),
             nb::arg());
    module.def("check_mercer", check_kernel);
    module.def("hsic", [](const Kernel& k, const Samples& x, const Kernel& l, const Samples& y,
                          Index permutations, const Control& control) {
        const PermutationTest result = released(control, [&](const Control& own) {
            return hsic({k, x}, {l, y}, {.permutations = permutations}, own);
        });
        return std::tuple(result.statistic, result.p_value);
    });
    module.def("mmd", [](const Kernel& k, const Samples& pooled, Index first_size,
                         Index permutations, const Control& control) {
        const PermutationTest result = released(control, [&](const Control& own) {
            return mmd({k, pooled}, first_size, {.permutations = permutations}, own);
        });
        return std::tuple(result.statistic, result.p_value);
    });
}

} // namespace mercer::python

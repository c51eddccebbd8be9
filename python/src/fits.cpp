#include "bridge.hpp"

#include <mercer/detail/front_end.hpp>
#include <mercer/detail/pipeline/pipeline.hpp>
#include <mercer/detail/require.hpp>

namespace mercer::python {
namespace {

/// A Python function of a core's name for an option, which gives Python's.
detail::Spelling spelling_of(const nb::callable& spell) {
    return [function = Object(spell)](const std::string& name) {
        const nb::gil_scoped_acquire lock;
        return nb::cast<std::string>(function.get()(name));
    };
}

/// `fit` is what `for_core` makes of a user's algorithm.
Learner learner_calling(const nb::callable& fit) {
    return [function = Object(fit)](const Gram& gram, const Targets& targets,
                                    const GridPoint& point, const Control& control) -> Model {
        // The Gram keeps its Control, and may be used after the search that the Control reports to.
        const auto is_searching = std::make_shared<std::atomic<bool>>(true);
        const std::shared_ptr<void> at_end(nullptr, [&](void*) { *is_searching = false; });
        Control kept = control;
        kept.progress = [is_searching, report = control.progress](const Progress& progress) {
            return !*is_searching || !report || report(progress);
        };
        const nb::gil_scoped_acquire lock;
        const auto* const labels = std::get_if<Labels>(&targets);
        const nb::object y = labels != nullptr ? to_numpy(labels->values())
                                               : to_numpy(std::get<std::vector<double>>(targets));
        try {
            const auto [model, read] =
                nb::cast<std::pair<Model, std::vector<std::string>>>(function.get()(
                    Gram(gram), y, detail::Access::pointer(point).values, std::move(kept)));
            std::ranges::for_each(read, [&](const std::string& name) { point.value_or(name, 0); });
            return model;
        } catch (const nb::python_error& error) {
            if (error.matches(nb::module_::import_("mercer._core").attr("DataError"))) {
                throw DataError(nb::str(error.value()).c_str());
            }
            throw;
        }
    };
}

/// What an estimator asks for.
struct Request {
    /// `given` is under the names of the command's flags. An empty algorithm asks for a feature
    /// map. ICA may have no kernel.
    Request(std::string_view name, detail::OptionValues given, const std::vector<Kernel>& kernels,
            const std::vector<View>& views, std::string_view scaling)
        : pipeline{.algorithm = detail::find_algorithm(name),
                   .kernels = kernels,
                   .scaling = scaling_named(scaling)},
          table(views.at(0).table) {
        if (pipeline.algorithm == nullptr && !name.empty()) {
            detail::fail<OptionError>("the algorithm '{}' is unknown", name);
        }
        if (const auto taken = given.extract("rank")) {
            pipeline.change.rank = static_cast<Index>(
                detail::Option{"rank", detail::Option::Kind::whole, {}}.number_for(taken.mapped()));
        }
        if (const auto taken = given.extract("basis")) {
            using enum detail::GramChange::Basis;
            const auto& basis = std::get<std::string>(taken.mapped());
            pipeline.change.basis = basis == "fourier"   ? fourier
                                    : basis == "uniform" ? uniform
                                                         : pivoted;
        }
        if (const auto taken = given.extract("balanced")) {
            pipeline.problem.balanced = std::get<double>(taken.mapped()) != 0;
        }
        pipeline.problem.options = std::move(given);
        pipeline.problem.kernel = kernels.empty() ? std::nullopt : std::optional(kernels[0]);
        std::ranges::transform(views, std::back_inserter(pipeline.views), &View::data);
    }

    Model fit(const Control& control) {
        return pipeline.algorithm != nullptr ? pipeline.fit(control).model
                                             : detail::feature_map_model(pipeline.gram(control));
    }

    detail::Pipeline pipeline;
    std::optional<Table> table;
};

/// The held-out rows and their predictions, then the baseline, the confusion matrix and the
/// recalls.
nb::tuple held_out_of(const TuneResult& result) {
    if (!result.held_out || !result.breakdown) {
        return nb::tuple();
    }
    const Targets& values = result.held_out->values;
    const auto* const labels = std::get_if<Labels>(&values);
    return nb::make_tuple(to_numpy(result.held_out->rows),
                          labels != nullptr ? to_numpy(labels->values())
                                            : to_numpy(std::get<std::vector<double>>(values)),
                          result.breakdown->baseline, result.breakdown->confusion,
                          result.breakdown->recalls);
}

/// The kernels of `rivals` compete with that of `problem`.
nb::tuple search(Request& problem, const std::vector<const Request*>& rivals,
                 const std::vector<std::tuple<std::string, std::vector<double>>>& grid,
                 TuneOptions options, std::optional<std::string> metric, const nb::callable& spell,
                 const Control& control) {
    if (options.time_order && problem.table) {
        detail::require_time_order(detail::impl(*problem.table));
    }
    for (const Request* rival : rivals) {
        options.rivals.push_back(rival->pipeline.kernels.at(0));
    }
    for (const auto& [name, values] : grid) {
        options.grid.push_back({name, values});
    }
    if (metric) {
        options.metric = detail::metric_named(*metric);
    }
    const detail::Spelling spelling = spelling_of(spell);
    const TuneResult result = released(
        control, [&](const Control& own) { return problem.pipeline.tune(options, own, spelling); });
    nb::list names;
    for (const Axis& axis : result.grid) {
        names.append(axis.name);
    }
    nb::list candidates;
    for (const Candidate& candidate : result.candidates) {
        candidates.append(nb::make_tuple(candidate.values, candidate.score, candidate.fold_scores,
                                         candidate.is_given_up));
    }
    return nb::make_tuple(result.model, to_string(result.metric), names, candidates, result.best,
                          result.outer_scores, result.warnings, result.kernel_scores,
                          result.best_kernel, held_out_of(result));
}

nb::tuple check_kernel(const Kernel& kernel, const Samples& x, const Control& control) {
    const MercerReport r =
        released(control, [&](const Control& own) { return check_mercer({kernel, x, own}, own); });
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
    nb::class_<Request>(module, "Problem")
        .def(nb::init<std::string_view, detail::OptionValues, const std::vector<Kernel>&,
                      const std::vector<View>&, std::string_view>())
        .def("set_labels",
             [](Request& self, const List<Label>& values, std::vector<std::string> names,
                std::map<Label, double> class_weights) {
                 self.pipeline.problem.labels = Labels(copy_of(values), std::move(names));
                 self.pipeline.problem.class_weights = std::move(class_weights);
             })
        .def("set_targets",
             [](Request& self, const Rows& targets) {
                 self.pipeline.problem.targets = matrix_of(targets);
             })
        .def("set_weights",
             [](Request& self, const List<double>& weights) {
                 self.pipeline.weights = copy_of(weights);
             })
        .def("set_limits",
             [](Request& self, std::vector<std::string> fixed,
                std::map<std::string, std::pair<double, double>> bounds) {
                 self.pipeline.problem.fixed = std::move(fixed);
                 self.pipeline.problem.bounds = std::move(bounds);
             })
        .def("set_learner",
             [](Request& self, const nb::callable& fit) {
                 self.pipeline.learner = learner_calling(fit);
             })
        .def("fit",
             [](Request& self, const nb::callable& spell, const Control& control) {
                 if (const detail::Algorithm* const row = self.pipeline.algorithm) {
                     row->check_options(row->read_options(self.pipeline.problem.options),
                                        spelling_of(spell));
                 }
                 return released(control, [&](const Control& own) { return self.fit(own); });
             })
        .def("tune", search, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
             nb::arg());

    nb::class_<TuneOptions>(module, "Folds")
        .def(nb::init<>())
        .def_rw("folds", &TuneOptions::folds)
        .def_rw("repeats", &TuneOptions::repeats)
        .def_rw("outer_folds", &TuneOptions::outer_folds, nb::arg("value").none())
        .def_rw("groups", &TuneOptions::groups)
        .def_rw("group_duplicates", &TuneOptions::group_duplicates, nb::arg("value").none())
        .def_rw("time_order", &TuneOptions::time_order)
        .def("add",
             [](TuneOptions& self, const List<Index>& training, const List<Index>& validation) {
                 self.given_folds.push_back({copy_of(training), copy_of(validation)});
             });
    module.def("check_mercer", check_kernel);
    module.def("hsic", [](const Kernel& k, const Samples& x, const Kernel& l, const Samples& y,
                          Index permutations, const Control& control) {
        const PermutationTest result = released(control, [&](const Control& own) {
            return hsic({k, x, own}, {l, y, own}, {.permutations = permutations}, own);
        });
        return std::tuple(result.statistic, result.p_value);
    });
    module.def(
        "kci",
        [](const Rows& x, const Rows& y, const Rows& z, double epsilon, std::optional<Index> rank,
           const Control& control) {
            const KciResult result = released(control, [&](const Control& own) {
                return kci(matrix_of(x), matrix_of(y), matrix_of(z),
                           {.epsilon = epsilon, .rank = rank}, own);
            });
            return std::tuple(result.statistic, result.p_value);
        },
        nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
    module.def("mmd", [](const Kernel& k, const Samples& pooled, Index first_size,
                         Index permutations, const Control& control) {
        const PermutationTest result = released(control, [&](const Control& own) {
            return mmd({k, pooled, own}, first_size, {.permutations = permutations}, own);
        });
        return std::tuple(result.statistic, result.p_value);
    });
}

} // namespace mercer::python

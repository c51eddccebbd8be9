#include "bridge.hpp"

#include <mercer/detail/data_files.hpp>
#include <mercer/detail/front_end.hpp>

namespace mercer::python {
namespace {

using detail::notes_of;
using detail::views_of;

const Expansion& functions_of(const Model& model, std::size_t view) {
    if (view >= views_of(model).size()) {
        throw nb::index_error("the model has no such view");
    }
    return views_of(model)[view];
}

Registry registry_of(const std::vector<Kernel>& known, bool allows_pickle) {
    Registry registry;
    for (const Kernel& kernel : known) {
        registry.add(kernel);
    }
    const auto pickle = [](const char* name) -> nb::object {
        return nb::module_::import_("pickle").attr(name);
    };
    return registry.add<Object>(
        "pickle",
        [=](const Object& item) {
            const auto bytes = nb::cast<nb::bytes>(pickle("dumps")(item.get()));
            return std::string(bytes.c_str(), bytes.size());
        },
        [=](std::string_view bytes) {
            if (!allows_pickle) {
                throw DataError("the model holds pickled objects, which can run any code: if you "
                                "trust it, pass allow_pickle=True");
            }
            return Object(pickle("loads")(nb::bytes(bytes.data(), bytes.size())));
        });
}

template <typename Work>
nb::object applied(const Model& model, const Samples& x, const Control& control, const Work& work) {
    const double entries =
        static_cast<double>(x.size()) * static_cast<double>(model.expansion().basis().size());
    return to_numpy(released(control, work, entries < 1e5 && x.features() > 0));
}

/// LIBSVM's layout, in which a vector has one row for each other class; with Mercer's signs.
arma::mat packed_coefficients(const Model& model) {
    const arma::sp_mat a = SvmModel(model).dual_coefficients();
    const std::vector<Index> counts = SvmModel(model).support_counts();
    const auto classes = std::max<arma::uword>(counts.size(), 2);
    arma::mat packed(classes - 1, a.n_rows, arma::fill::zeros);
    for (arma::uword first = 0, pair = 0, end = 0; first + 1 < classes; ++first) {
        end += counts[first];
        for (arma::uword second = first + 1; second < classes; ++second, ++pair) {
            for (auto entry = a.begin_col(pair); entry != a.end_col(pair); ++entry) {
                packed(entry.row() < end ? second - 1 : first, entry.row()) = *entry;
            }
        }
    }
    return packed;
}

Model annotated(const Model& model, const std::map<std::string, std::vector<std::string>>& texts) {
    detail::NamedArrays notes = notes_of(model);
    for (const auto& [name, values] : texts) {
        notes.texts[name] = values;
    }
    return with_notes(model, std::move(notes));
}

/// An array that the model of one algorithm has.
template <typename Typed, auto accessor> nb::object array_from(const Model& model) {
    return to_numpy((Typed(model).*accessor)());
}

/// What the file tells of the estimator's parameters, under their names in Python.
nb::dict stored_parameters(const Model& model) {
    nb::dict stored;
    if (const auto* state = detail::find_svm_state(model)) {
        for (const auto& [name, value] : {std::pair{"C", state->c}, {"epsilon", state->epsilon}}) {
            if (value) {
                stored[name] = *value;
            }
        }
        stored["n_samples"] = state->samples;
    } else if (const auto fitted_options = detail::algorithm_of(model).fitted_options) {
        const detail::OptionValues options = fitted_options(model);
        stored["fit_intercept"] = options.at("no-intercept") == detail::OptionValue(0.0);
        for (const auto& [key, name] :
             {std::pair{"lambda", "alpha"}, {"likelihood", "likelihood"}}) {
            if (options.contains(key)) {
                stored[name] = options.at(key);
            }
        }
        if (options.contains("neighbours")) {
            stored["neighbours"] = static_cast<Index>(std::get<double>(options.at("neighbours")));
        }
    }
    return stored;
}

} // namespace

arma::mat against_rest(const arma::mat& values, arma::uword classes) {
    arma::mat votes(values.n_rows, classes, arma::fill::zeros);
    arma::mat sums = votes;
    for (arma::uword a = 0, pair = 0; a < classes; ++a) {
        for (arma::uword b = a + 1; b < classes; ++b, ++pair) {
            const auto for_second = arma::conv_to<arma::vec>::from(values.col(pair) > 0);
            votes.col(b) += for_second;
            votes.col(a) += 1 - for_second;
            sums.col(b) += values.col(pair);
            sums.col(a) -= values.col(pair);
        }
    }
    return votes + sums / (3 * (arma::abs(sums) + 1));
}

void bind_models(nb::module_& module) {
    nb::class_<Model>(module, "Model")
        .def_static(
            "load",
            [](const std::string& path, const std::vector<Kernel>& known, bool allows_pickle) {
                return load(path, registry_of(known, allows_pickle));
            })
        .def_static("sample_kind",
                    [](const std::string& path) {
                        detail::InputFile file(path);
                        return detail::stored_sample_kind(file);
                    })
        .def_static("from_bytes",
                    [](const nb::bytes& bytes, const std::vector<Kernel>& known) {
                        detail::InputFile file("the pickle", {bytes.c_str(), bytes.size()});
                        return read_model(file, registry_of(known, true));
                    })
        .def("save", [](const Model& self,
                        const std::string& path) { save(self, path, registry_of({}, false)); })
        .def("to_bytes",
             [](const Model& self) {
                 const std::string bytes = detail::model_bytes(self, registry_of({}, false));
                 return nb::bytes(bytes.data(), bytes.size());
             })
        .def("annotated", annotated)
        .def("summary", [](const Model& self) { return fields_of(self.summary()); })
        .def_prop_ro("algorithm", [](const Model& self) { return detail::algorithm_of(self).name; })
        .def_prop_ro("name", &Model::algorithm)
        .def_prop_ro("has_probabilities", &Model::has_probabilities)
        .def_prop_ro("classes", &Model::classes)
        .def_prop_ro("label_names", &Model::label_names)
        .def_prop_ro("takes_gram",
                     [](const Model& self) { return detail::algorithm_of(self).takes_gram; })
        .def_prop_ro("views", [](const Model& self) { return views_of(self).size(); })
        .def("stored_parameters", stored_parameters)
        .def("note",
             [](const Model& self, std::string_view name) {
                 const detail::NamedArrays& notes = notes_of(self);
                 return notes.texts.contains(name) ? notes.text(name) : std::vector<std::string>();
             })
        .def("landmarks",
             [](const Model& self) { return to_numpy(notes_of(self).integer("landmarks")); })
        .def("support", array_from<SvmModel, &SvmModel::support>)
        .def("support_counts", array_from<SvmModel, &SvmModel::support_counts>)
        .def("intercepts", array_from<SvmModel, &SvmModel::intercepts>)
        .def("iterations",
             [](const Model& self) { return to_numpy(detail::svm_state(self).iterations); })
        .def("sigmoids",
             [](const Model& self) {
                 return to_numpy(detail::svm_state(self).sigmoids.value_or(std::vector<double>()));
             })
        .def("gradient_norm", [](const Model& self) { return LogisticModel(self).gradient_norm(); })
        .def("eigenvalues", array_from<PcaModel, &PcaModel::eigenvalues>)
        .def("explained_variance_ratios",
             array_from<PcaModel, &PcaModel::explained_variance_ratios>)
        .def("cluster_labels", array_from<KMeansModel, &KMeansModel::labels>)
        .def("spectral_labels", array_from<KernelSpectralModel, &KernelSpectralModel::labels>)
        .def("spectral_eigenvalues",
             array_from<KernelSpectralModel, &KernelSpectralModel::eigenvalues>)
        .def("false_alarm_rate",
             [](const Model& self) { return OneClassModel(self).false_alarm_rate(); })
        .def("distances",
             [](const Model& self, const Samples& x, const Control& control) {
                 return applied(self, x, control, [&](const Control& own) {
                     return KMeansModel(self).distances(x, own);
                 });
             })
        .def("training_correlations",
             [](const Model& self) { return to_numpy(CcaModel(self).correlations()); })
        .def("held_out_correlations", array_from<CcaModel, &CcaModel::held_out_correlations>)
        .def("mixing", array_from<IcaModel, &IcaModel::mixing>)
        .def("mean", array_from<IcaModel, &IcaModel::mean>)
        .def("kernel",
             [](const Model& self, std::size_t view) { return functions_of(self, view).kernel(); })
        .def("basis",
             [](const Model& self, std::size_t view) { return functions_of(self, view).basis(); })
        .def("offsets", [](const Model& self) { return to_numpy(self.expansion().offsets()); })
        .def("coefficients",
             [](const Model& self) { return to_numpy(arma::mat(self.expansion().coefficients())); })
        .def("packed_coefficients",
             [](const Model& self) { return to_numpy(packed_coefficients(self)); })
        .def("weights", [](const Model& self) { return to_numpy(SvmModel(self).weight_vectors()); })
        .def("eigenvectors",
             [](const Model& self) {
                 return to_numpy(arma::mat(arma::normalise(PcaModel(self).scores())));
             })
        .def("held_out", detail::held_out_scores)
        .def("predict",
             [](const Model& self, const Samples& x, const Control& control) {
                 return applied(self, x, control,
                                [&](const Control& own) { return self.predict(x, own); });
             })
        .def("positions",
             [](const Model& self, const Samples& x, const Control& control) {
                 return applied(self, x, control, [&](const Control& own) {
                     return detail::predict_positions(self, x, own);
                 });
             })
        .def("values",
             [](const Model& self, const Samples& x, const Control& control, std::size_t view) {
                 return applied(self, x, control, [&](const Control& own) {
                     return functions_of(self, view)(x, own);
                 });
             })
        .def("gradient",
             [](const Model& self, const Samples& x, const Control& control) {
                 return applied(self, x, control, [&](const Control& own) {
                     return detail::prediction_gradient(self, x, own);
                 });
             })
        .def("against_rest",
             [](const Model& self, const Samples& x, const Control& control) {
                 return applied(self, x, control, [&](const Control& own) {
                     return against_rest(self.expansion()(x, own), self.classes().size());
                 });
             })
        .def("probabilities",
             [](const Model& self, const Samples& x, const Control& control) {
                 return applied(self, x, control,
                                [&](const Control& own) { return self.probabilities(x, own); });
             })
        .def("uncertainty",
             [](const Model& self, const Samples& x, const Control& control) {
                 const Uncertainty found = released(control, [&](const Control& own) {
                     return detail::algorithm_of(self).uncertainty(self, x, own);
                 });
                 return nb::make_tuple(to_numpy(found.variances), to_numpy(found.deviations));
             })
        .def("interval",
             [](const Model& self, const Samples& x, double part, const Control& control) {
                 const PredictionInterval found = released(control, [&](const Control& own) {
                     return detail::algorithm_of(self)
                         .uncertainty(self, x, own)
                         .interval(self.predict(x, own), part);
                 });
                 return nb::make_tuple(to_numpy(found.lower), to_numpy(found.upper));
             })
        .def("pre_images",
             [](const Model& self, const Rows& scores, const Control& control) {
                 return to_numpy(released(control, [&](const Control& own) {
                     return PcaModel(self).pre_images(matrix_of(scores), own);
                 }));
             })
        .def("correlations",
             [](const Model& self, const Samples& x, const Samples& y, const Control& control) {
                 return to_numpy(released(control, [&](const Control& own) {
                     return CcaModel(self).correlations(x, y, own);
                 }));
             })
        .def("mix", [](const Model& self, const Rows& sources) {
            const IcaModel ica(self);
            return to_numpy(arma::mat((matrix_of(sources) * ica.mixing().t()).eval().each_row() +
                                      arma::rowvec(ica.mean())));
        });
}

} // namespace mercer::python

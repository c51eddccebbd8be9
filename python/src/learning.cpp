#include "bridge.hpp"

#include <mercer/detail/front_end.hpp>

namespace mercer::python {
namespace {

/// A Gaussian process's own calls. Python keeps the plain Model, which it can pickle.
void bind_process(nb::module_& module) {
    const auto matrix = [](const Control& control, const auto& work) {
        return to_numpy(
            released(control, [&](const Control& own) { return arma::mat(work(own)); }));
    };
    nb::class_<GpModel>(module, "Process")
        .def(nb::init<const Model&>())
        .def_prop_ro("noise", &GpModel::noise)
        .def_prop_ro("jitter", &GpModel::jitter)
        .def_prop_ro("likelihood_error", &GpModel::likelihood_error)
        .def_prop_ro("relevance", &GpModel::relevance)
        .def_prop_ro("target_scales", &GpModel::target_scales)
        .def("updated",
             [](const GpModel& self, const Samples& x, const Rows& targets,
                const std::vector<double>& weights, const Control& control) {
                 const bool is_brief = x.size() + self.expansion().basis().size() <= 5000;
                 return released(
                     control,
                     [&](const Control& own) -> Model {
                         return self.updated(x, matrix_of(targets), weights, own);
                     },
                     is_brief);
             })
        .def("variance",
             [=](const GpModel& self, const Samples& x, const Control& control) {
                 return matrix(control, [&](const Control& own) { return self.variance(x, own); });
             })
        .def("variance_gradient",
             [=](const GpModel& self, const Samples& x, const Control& control) {
                 return matrix(control,
                               [&](const Control& own) { return self.variance_gradient(x, own); });
             })
        .def("covariance",
             [=](const GpModel& self, const Samples& x, const Control& control) {
                 return matrix(control,
                               [&](const Control& own) { return self.covariance(x, own); });
             })
        .def("draw",
             [=](const GpModel& self, const Samples& x, Index count, const Control& control) {
                 return matrix(control,
                               [&](const Control& own) { return self.draw(x, count, own); });
             })
        .def("leave_one_out_residuals", [=](const GpModel& self, const Control& control) {
            return matrix(control,
                          [&](const Control& own) { return self.leave_one_out_residuals(own); });
        });
}

nb::tuple learned_kernel(const Kernel& kernel, const Samples& x, const Rows& targets,
                         bool is_labels, const KernelLearningOptions& options,
                         const Control& control) {
    const arma::mat y = matrix_of(targets);
    const LearnedKernel learned = released(control, [&](const Control& own) {
        const Gram gram(kernel, x, own);
        return is_labels
                   ? learn_kernel(gram, Labels::from_numbers({y.memptr(), y.n_elem}), options, own)
                   : learn_kernel(gram, y, options, own);
    });
    return nb::make_tuple(learned.kernel, learned.summary.warnings, learned.summary.converged);
}

void bind_given_noise(nb::module_& module) {
    using Process = detail::GivenNoiseProcess;
    const auto evaluate = [](Process& self, const Kernel& kernel, const List<double>& noises,
                             const std::optional<std::vector<bool>>& wanted,
                             const Control& control) {
        const detail::LikelihoodSlopes found = released(
            control,
            [&](const Control& own) { return self.evaluate(kernel, copy_of(noises), wanted, own); },
            noises.size() <= 1000);
        return nb::make_tuple(found.value, to_numpy(arma::mat(found.in_parameters)),
                              to_numpy(arma::mat(found.in_noises)));
    };
    nb::class_<Process>(module, "GivenNoise")
        .def("__init__",
             [](Process* self, const Samples& x, const Rows& targets, bool has_classes) {
                 new (self) Process(x, matrix_of(targets),
                                    has_classes ? Likelihood::bernoulli : Likelihood::gaussian);
             })
        .def("evaluate", evaluate, nb::arg(), nb::arg(), nb::arg().none(), nb::arg())
        .def("fit", [](Process& self, const Kernel& kernel, const List<double>& noises,
                       const Control& control) {
            return released(control, [&](const Control& own) -> Model {
                return self.fit(kernel, copy_of(noises), own);
            });
        });
}

} // namespace

void bind_learning(nb::module_& module) {
    bind_process(module);
    nb::class_<KernelLearningOptions>(module, "LearningOptions")
        .def(nb::init<>())
        .def_rw("noise", &KernelLearningOptions::noise)
        .def_rw("fixed", &KernelLearningOptions::fixed)
        .def_rw("bounds", &KernelLearningOptions::bounds)
        .def_rw("learn_on", &KernelLearningOptions::learn_on)
        .def_rw("priors", &KernelLearningOptions::priors)
        .def_rw("restarts", &KernelLearningOptions::restarts)
        .def_rw("weights", &KernelLearningOptions::weights);
    module.def("learn_kernel", learned_kernel);
    bind_given_noise(module);
}

} // namespace mercer::python

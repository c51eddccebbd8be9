#include "bridge.hpp"
#include <mercer/detail/device/device.hpp>

namespace mercer::python {
namespace {

/// With a limit on time, and with each new stage written to standard error.
Control watched(Control control, std::optional<double> time_limit, bool is_verbose) {
    control.time_limit = time_limit;
    if (is_verbose) {
        control.progress = [last = std::make_shared<std::string>()](const Progress& progress) {
            if (std::exchange(*last, progress.stage) != progress.stage) {
                const nb::gil_scoped_acquire lock;
                PySys_WriteStderr("mercer: %s\n", last->c_str());
            }
            return true;
        };
    }
    return control;
}

} // namespace
} // namespace mercer::python

NB_MODULE(_core, module) {
    using namespace mercer;
    using namespace mercer::python;
    nb::set_leak_warnings(false); // a callable kernel's references are hidden from the collector
    module.attr("version") = MERCER_VERSION;
    // A search goes on past a learner's DataError, so it must be told from other ValueErrors.
    const nb::exception<DataError> data_error(module, "DataError", PyExc_ValueError);
    nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
        try {
            std::rethrow_exception(thrown);
        } catch (const OptionError& error) {
            PyErr_SetString(PyExc_ValueError, error.what());
        }
    });
    nb::class_<Control>(module, "Control")
        .def(
            "__init__",
            [](Control* self, std::optional<Index> threads, std::optional<Index> memory,
               std::uint64_t seed, std::string device) {
                new (self) Control{.threads = threads,
                                   .memory = memory,
                                   .seed = seed,
                                   .device = std::move(device)};
            },
            nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg())
        .def("watched", watched, nb::arg().none(), nb::arg());
    module.def("devices", [] {
        std::vector<std::tuple<std::string, std::string, Index, Index, bool>> rows;
        for (const auto& device : detail::survey_devices().devices) {
            rows.emplace_back(device.name, device.model, device.memory, device.units,
                              device.is_gpu);
        }
        return rows;
    });
    bind_samples(module);
    bind_kernels(module);
    bind_models(module);
    bind_tables(module);
    bind_solvers(module);
    bind_fits(module);
    bind_learning(module);
    bind_explanations(module);
    bind_onnx(module);
}

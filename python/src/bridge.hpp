#pragma once

#include <mercer/detail/pipeline/data_view.hpp>
#include <mercer/mercer.hpp>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <future>

namespace mercer::python {

namespace nb = nanobind;

template <typename T> using List = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Rows = nb::ndarray<const double, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

/// A Python object that any thread may copy and drop. The GIL must be held to make or use one.
class Object {
public:
    explicit Object(nb::handle object)
        : held_(object.inc_ref().ptr(), [](PyObject* own) {
              if (nb::is_alive()) {
                  const nb::gil_scoped_acquire lock;
                  Py_DECREF(own);
              }
          }) {}
    nb::handle get() const { return held_.get(); }

private:
    std::shared_ptr<PyObject> held_;
};

template <typename T> std::vector<T> copy_of(const List<T>& list) {
    return {list.data(), list.data() + list.size()};
}

inline arma::mat matrix_of(const Rows& rows) {
    return arma::mat(rows.data(), rows.shape(1), rows.shape(0)).t();
}

/// An array that takes over the memory of `values`, which hold it column by column.
template <typename Values>
nb::object array_of(Values values, std::initializer_list<std::size_t> shape) {
    auto* const kept = new Values(std::move(values));
    const nb::capsule owner(kept, [](void* own) noexcept { delete static_cast<Values*>(own); });
    using Element = std::remove_reference_t<decltype(*kept->begin())>;
    static Element none;
    return nb::cast(nb::ndarray<nb::numpy, Element, nb::f_contig>(
        kept->empty() ? &none : &*kept->begin(), shape, owner));
}
inline nb::object to_numpy(arma::mat matrix) {
    const std::size_t rows = matrix.n_rows;
    const std::size_t columns = matrix.n_cols;
    return array_of(std::move(matrix), {rows, columns});
}
template <typename T> nb::object to_numpy(std::vector<T> values) {
    const std::size_t size = values.size();
    return array_of(std::move(values), {size});
}

/// Calls `work(control)` without the GIL. Python handles signals only on its own thread, so unless
/// the work is known to be brief it goes to another, and this one watches for Ctrl-C.
template <typename Work> auto released(Control control, const Work& work, bool is_brief = false) {
    const nb::gil_scoped_release release;
    if (is_brief) {
        return work(control);
    }
    const std::stop_source stop;
    control.stop = stop.get_token();
    auto result = std::async(std::launch::async, [&] { return work(control); });
    while (result.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
        if (const nb::gil_scoped_acquire lock; PyErr_CheckSignals() != 0) {
            stop.request_stop();
            throw nb::python_error(); // `result` waits for the work, once the GIL is free again
        }
    }
    return result.get();
}

/// In the order of Python's Summary.
using SummaryFields = std::tuple<bool, std::string, double, double, Index, std::string,
                                 std::vector<std::string>, std::optional<double>>;
SummaryFields fields_of(const Summary& summary);
Summary summary_from(const SummaryFields& fields);

/// Training samples, with their table if they came from one.
struct View {
    detail::DataView data;
    std::optional<Table> table = {};
    std::vector<std::string> warnings = {};
};
/// From an estimator's `scale`.
detail::Scaling scaling_named(std::string_view name);

/// scikit-learn's one-against-rest scores: votes, with ties broken by the summed decision values.
arma::mat against_rest(const arma::mat& values, arma::uword classes);

void bind_explanations(nb::module_& module);
void bind_onnx(nb::module_& module);
void bind_tables(nb::module_& module);
void bind_solvers(nb::module_& module);
void bind_samples(nb::module_& module);
void bind_kernels(nb::module_& module);
void bind_models(nb::module_& module);
void bind_fits(nb::module_& module);
void bind_learning(nb::module_& module);

} // namespace mercer::python

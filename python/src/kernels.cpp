#include "bridge.hpp"

#include <mercer/detail/front_end.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/kernels/rules.hpp>

namespace mercer::python {
namespace {

using Span = std::span<const double>;

std::type_index type_of_kind(std::string_view kind) {
    return kind == "vectors"   ? typeid(Span)
           : kind == "strings" ? typeid(std::string)
                               : typeid(Object);
}

/// Vectors become one matrix, whose rows are the samples; other samples a list.
nb::object to_python(detail::Items items, std::type_index type) {
    if (type == typeid(Span)) {
        arma::mat rows(items.size(),
                       items.empty() ? 0 : static_cast<const Span*>(items[0])->size());
        for (arma::uword i = 0; i < rows.n_rows; ++i) {
            std::copy_n(static_cast<const Span*>(items[i])->begin(), rows.n_cols,
                        rows.begin_row(i));
        }
        return to_numpy(std::move(rows));
    }
    nb::list list;
    for (const void* item : items) {
        list.append(type == typeid(Object) ? nb::borrow(static_cast<const Object*>(item)->get())
                                           : nb::cast(*static_cast<const std::string*>(item)));
    }
    return list;
}

/// `function` takes whole collections, and for a kernel its parameters' values. It gives a
/// C-ordered matrix of the right shape.
Kernel callable_kernel(std::string_view rule, std::string name, std::string_view kind,
                       nb::handle function, const detail::NamedValues& parameters) {
    const std::type_index type = type_of_kind(kind);
    const Object held(function);
    if (rule == "custom") {
        return detail::make_custom(
            std::move(name), type, parameters,
            [=](detail::Items a, detail::Items b, Span current, double* out, Index stride) {
                const nb::gil_scoped_acquire lock;
                const auto values =
                    nb::cast<Rows>(held.get()(to_python(a, type), to_python(b, type),
                                              std::vector<double>(current.begin(), current.end())));
                for (std::size_t k = 0; k < a.size() * b.size(); ++k) {
                    out[k % b.size() * stride + k / b.size()] = values.data()[k];
                }
            });
    }
    const detail::ItemMap map = [=](detail::Items items) {
        const nb::gil_scoped_acquire lock;
        return Samples::rows(matrix_of(nb::cast<Rows>(held.get()(to_python(items, type)))));
    };
    return (rule == "conformal" ? detail::make_conformal
                                : detail::make_mapped)(constant(), std::move(name), type, map);
}

} // namespace

detail::Scaling scaling_named(std::string_view name) {
    using enum detail::Scaling;
    for (const auto& [own, scaling] : {std::pair{"auto", as_table},
                                       {"standard", standard},
                                       {"minmax", minmax},
                                       {"none", none}}) {
        if (name == own) {
            return scaling;
        }
    }
    detail::fail<OptionError>("scale is '{}', but must be 'auto', 'standard', 'minmax' or 'none'",
                              name);
}

void bind_kernels(nb::module_& module) {
    nb::class_<Kernel>(module, "Kernel")
        .def_static("parse",
                    [](std::string_view text, const std::vector<Kernel>& known) {
                        return parse_kernel(text, known);
                    })
        .def_static("callable", callable_kernel)
        .def_prop_ro("text", &Kernel::text)
        .def_prop_ro("is_valid_by_construction", &Kernel::is_valid_by_construction)
        .def_prop_ro("takes",
                     [](const Kernel& self) {
                         return detail::takes_strings(self)  ? "strings"
                                : detail::takes_graphs(self) ? "graphs"
                                : detail::takes_series(self) ? "series"
                                                             : "vectors";
                     })
        .def("parameters",
             [](const Kernel& self) {
                 nb::dict all;
                 for (const auto& [path, value] : self.parameters()) {
                     all[path.c_str()] = value;
                 }
                 return all;
             })
        .def("projection",
             [](const Kernel& self, std::string_view path) { return to_numpy(self.matrix(path)); })
        .def("with_projection",
             [](const Kernel& self, std::string_view path, const Rows& matrix) {
                 return self.with_matrix(path, matrix_of(matrix));
             })
        .def("resolved",
             [](const Kernel& self, const Samples& x, const Control& control) {
                 return released(control,
                                 [&](const Control& own) { return Gram(self, x, own).kernel(); });
             })
        .def("scaled",
             [](const Kernel& self, const Samples& x, std::string_view scaling) {
                 return detail::DataView{x}.arranged(self, scaling_named(scaling));
             })
        .def("parameter", &Kernel::parameter)
        .def("replace", [](const Kernel& self, std::string_view path,
                           double value) { return self.with(path, value); })
        .def("with_median", &Kernel::with_median)
        .def("matrix", [](const Kernel& self, const Samples& a, const Samples& b,
                          const Control& control) {
            return to_numpy(released(control, [&](const Control& own) { return self(a, b, own); }));
        });
}

} // namespace mercer::python

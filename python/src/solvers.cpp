// Grams, and the solvers for users' own algorithms.

#include "bridge.hpp"

#include <mercer/detail/gram/gram_node.hpp>
#include <mercer/detail/run/stop_reason.hpp>

namespace mercer::python {
namespace {

using Numbers = std::variant<double, List<double>>;

PerSample per_sample(const Numbers& given) {
    const auto* const list = std::get_if<List<double>>(&given);
    return list != nullptr ? PerSample(copy_of(*list)) : PerSample(std::get<double>(given));
}

nb::object to_flat(const arma::vec& values) {
    return to_numpy(std::vector<double>(values.begin(), values.end()));
}

/// Handing small work to another thread would take longer than the work.
template <typename Work> auto on(const Gram& gram, const Control& control, const Work& work) {
    const bool is_brief = gram.size() <= 300 && detail::impl(gram).traits().cycles < 100;
    return released(control, work, is_brief);
}

/// Binds a call that takes only a Control.
template <typename Result> auto controlled(Result (Gram::*call)(const Control&) const) {
    return [call](const Gram& self, const Control& control) {
        Result result = on(self, control, [&](const Control& own) { return (self.*call)(own); });
        if constexpr (std::is_same_v<Result, arma::vec>) {
            return to_flat(result);
        } else if constexpr (std::is_same_v<Result, arma::mat>) {
            return to_numpy(std::move(result));
        } else {
            return result;
        }
    };
}

Model expanded(
    const Gram& gram, const Rows& coefficients, const List<double>& offsets,
    const std::optional<std::pair<std::vector<Label>, std::vector<std::string>>>& classes,
    const std::string& name, const std::optional<SummaryFields>& fields) {
    const std::optional<Summary> summary =
        fields ? std::optional(summary_from(*fields)) : std::nullopt;
    const arma::mat a = matrix_of(coefficients);
    const nb::gil_scoped_release release;
    const Expansion functions = gram.expand(a, copy_of(offsets));
    return classes ? Model::from_expansion(functions, Labels(classes->first, classes->second), name,
                                           summary)
                   : Model::from_expansion(functions, name, summary);
}

void bind_gram(nb::module_& module) {
    nb::class_<Gram>(module, "Gram")
        .def_static("of",
                    [](const Kernel& kernel, const Samples& x, const Control& control) {
                        return released(control,
                                        [&](const Control& own) { return Gram(kernel, x, own); });
                    })
        .def_prop_ro("size", &Gram::size)
        .def_prop_ro("kernel", &Gram::kernel)
        .def("diagonal", controlled(&Gram::diagonal))
        .def("matrix", controlled(&Gram::matrix))
        .def("cached", controlled(&Gram::cached))
        .def("centred", controlled(&Gram::centred))
        .def("block",
             [](const Gram& self, const List<Index>& rows, const List<Index>& columns,
                const Control& control) {
                 const auto work = [&](const Control& own) {
                     return self.block({rows.data(), rows.size()}, {columns.data(), columns.size()},
                                       own);
                 };
                 return to_numpy(released(control, work, rows.size() * columns.size() < 100'000));
             })
        .def("multiply",
             [](const Gram& self, const Rows& v, const Control& control) {
                 return to_numpy(on(self, control, [&](const Control& own) {
                     return self.multiply(matrix_of(v), own);
                 }));
             })
        .def(
            "gradient",
            [](const Gram& self, const Rows& u, const std::optional<Rows>& v,
               const Control& control) {
                return to_flat(on(self, control, [&](const Control& own) {
                    return v ? self.gradient(matrix_of(u), matrix_of(*v), own)
                             : self.gradient(matrix_of(u), own);
                }));
            },
            nb::arg(), nb::arg().none(), nb::arg())
        .def("subset",
             [](const Gram& self, const List<Index>& rows) { return self.subset(copy_of(rows)); })
        .def("scaled",
             [](const Gram& self, const List<double>& d) { return self.scaled(copy_of(d)); })
        .def(
            "plus", [](const Gram& self, const Gram& other) { return self + other; },
            nb::call_guard<nb::gil_scoped_release>())
        .def("hadamard", &hadamard, nb::call_guard<nb::gil_scoped_release>())
        .def(
            "times", [](const Gram& self, double factor) { return factor * self; },
            nb::call_guard<nb::gil_scoped_release>())
        .def(
            "nystroem",
            [](const Gram& self, std::optional<Index> rank, std::optional<double> error,
               const Control& control) {
                return released(control, [&](const Control& own) {
                    return nystroem(self, {.rank = rank, .error = error}, own);
                });
            },
            nb::arg().none(), nb::arg().none(), nb::arg())
        .def("expand", expanded, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
             nb::arg().none());
}

void bind_factor(nb::module_& module) {
    const auto number = [](double (Factor::*call)(const Control&) const) {
        return [call](const Factor& self, const Control& control) {
            return released(control, [&](const Control& own) { return (self.*call)(own); });
        };
    };
    nb::class_<Factor>(module, "Factor")
        .def_static("of",
                    [](const Gram& gram, const Numbers& diagonal, double tolerance,
                       const Control& control) {
                        return on(gram, control, [&](const Control& own) {
                            return factorize(gram, per_sample(diagonal), {.tolerance = tolerance},
                                             own);
                        });
                    })
        .def("solve",
             [](const Factor& self, const Rows& b, const Control& control) {
                 const auto work = [&](const Control& own) {
                     return self.solve(matrix_of(b), own);
                 };
                 return to_numpy(released(control, work, b.size() <= 300));
             })
        .def("log_determinant", number(&Factor::log_determinant))
        .def("log_determinant_error", number(&Factor::log_determinant_error))
        .def("inverse_diagonal",
             [](const Factor& self, const Control& control) {
                 return to_flat(released(
                     control, [&](const Control& own) { return self.inverse_diagonal(own); }));
             })
        .def("extended",
             [](const Factor& self, const Gram& gram, const Numbers& diagonal,
                const Control& control) {
                 return on(gram, control, [&](const Control& own) {
                     return self.extended(gram, per_sample(diagonal), own);
                 });
             })
        .def("jitter", &Factor::jitter, nb::call_guard<nb::gil_scoped_release>())
        .def(
            "summary", [](const Factor& self) { return fields_of(self.summary()); },
            nb::call_guard<nb::gil_scoped_release>());
}

nb::tuple quadratic_program(const Gram& gram, const Numbers& linear, const Numbers& lower,
                            const Numbers& upper, std::optional<double> sum,
                            const List<double>& start, double tolerance,
                            std::optional<Index> max_iterations, const Control& control) {
    const QpOptions options{.linear = per_sample(linear),
                            .lower = per_sample(lower),
                            .upper = per_sample(upper),
                            .sum = sum,
                            .start = copy_of(start),
                            .tolerance = tolerance,
                            .max_iterations = max_iterations};
    const QpSolution found =
        released(control, [&](const Control& own) { return solve_qp(gram, options, own); });
    return nb::make_tuple(to_flat(found.beta), found.offset, fields_of(found.summary));
}

} // namespace

SummaryFields fields_of(const Summary& s) {
    return {s.converged,  std::string(to_string(s.stop_reason)),
            s.objective,  s.gap,
            s.iterations, s.method,
            s.warnings,   s.approximation_error};
}

Summary summary_from(const SummaryFields& fields) {
    const auto& [converged, reason, objective, gap, iterations, method, warnings, error] = fields;
    return {
        converged, detail::stop_reason_named(reason), objective, gap, iterations, method, warnings,
        error};
}

void bind_solvers(nb::module_& module) {
    bind_gram(module);
    bind_factor(module);
    module.def("solve_qp", quadratic_program, nb::arg(), nb::arg(), nb::arg(), nb::arg(),
               nb::arg().none(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
    module.def("eigenpairs", [](const Gram& gram, Index count, double tolerance,
                                Index max_iterations, const Control& control) {
        Eigensystem found = on(gram, control, [&](const Control& own) {
            return eigenpairs(gram, count,
                              {.tolerance = tolerance, .max_iterations = max_iterations}, own);
        });
        return nb::make_tuple(to_flat(found.values), to_numpy(std::move(found.vectors)),
                              fields_of(found.summary));
    });
    module.def(
        "pivoted_cholesky",
        [](const Gram& gram, std::optional<Index> rank, std::optional<double> error,
           const Control& control) {
            LowRankFactor found = on(gram, control, [&](const Control& own) {
                return pivoted_cholesky(gram, {.rank = rank, .error = error}, own);
            });
            return nb::make_tuple(to_numpy(std::move(found.factor)), to_numpy(found.pivots),
                                  found.error);
        },
        nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg());
}

} // namespace mercer::python

// Python's frames as tables. Their cells are written as a CSV file would have them, so that they
// take the same way through the library as the command's do.

#include "bridge.hpp"

#include <mercer/detail/require.hpp>

#include <charconv>

namespace mercer::python {
namespace {

using detail::Role;

class CellMaker {
public:
    /// `text_of` takes whatever is not a string, a number or None.
    explicit CellMaker(nb::callable text_of) : text_of_(std::move(text_of)) {}

    template <typename Number> void add_number(Number number) {
        std::array<char, 32> digits{};
        char* const start = digits.data();
        char* end = start;
        if constexpr (std::is_floating_point_v<Number>) {
            // pandas turns whole numbers into floats where one is missing.
            if (number == std::floor(number) && std::abs(number) < 0x1p63) {
                add_number(static_cast<Index>(number));
                return;
            }
            end = std::isnan(number) ? start
                                     : std::to_chars(start, start + digits.size(), number).ptr;
        } else {
            end = std::to_chars(start, start + digits.size(), number).ptr;
        }
        cells.add({start, end});
    }

    void add(nb::handle cell) {
        if (cell.is_none()) {
            cells.add("");
        } else if (nb::isinstance<nb::str>(cell)) {
            cells.add(nb::cast<std::string_view>(cell));
        } else if (nb::isinstance<nb::float_>(cell)) {
            add_number(nb::cast<double>(cell));
        } else if (nb::isinstance<nb::int_>(cell)) {
            cells.add(nb::str(cell).c_str());
        } else {
            cells.add(nb::cast<std::string_view>(text_of_(cell)));
        }
    }

    detail::CellWriter cells;

private:
    nb::callable text_of_;
};

/// Each column is an array of float64 or of int64, or a list. `declared` has each one's role, or
/// is empty.
Table table_of(std::vector<std::string> names, const nb::list& columns, Index size, bool has_header,
               const std::vector<std::string>& declared,
               const std::optional<std::string>& date_order, const nb::callable& text_of) {
    std::vector<std::variant<List<double>, List<Index>, nb::list>> sources;
    for (const nb::handle column : columns) {
        if (static_cast<Index>(nb::len(column)) != size) {
            detail::fail("the columns of X have {} and {} rows, but must be of one length", size,
                         nb::len(column));
        }
        if (nb::isinstance<nb::list>(column)) {
            sources.emplace_back(nb::borrow<nb::list>(column));
        } else if (List<double> reals; nb::try_cast(column, reals, false)) {
            sources.emplace_back(reals);
        } else {
            sources.emplace_back(nb::cast<List<Index>>(column));
        }
    }
    CellMaker maker(text_of);
    for (Index row = 0; row < size; ++row) {
        for (const auto& source : sources) {
            if (const auto* reals = std::get_if<0>(&source)) {
                maker.add_number(reals->data()[row]);
            } else if (const auto* wholes = std::get_if<1>(&source)) {
                maker.add_number(wholes->data()[row]);
            } else {
                maker.add(std::get<2>(source)[row]);
            }
        }
        maker.cells.end_row(row + 1);
    }
    detail::TableData table{"X", std::move(maker.cells).finish(), detail::sequence(size),
                            std::move(names), has_header};
    for (const std::string& name : declared) {
        table.declared_roles.push_back(name.empty() ? std::nullopt
                                                    : std::optional(detail::role_named(name)));
    }
    if (date_order && date_order != "dmy" && date_order != "mdy") {
        detail::fail<OptionError>("date_order is '{}', but must be 'dmy', 'mdy' or None",
                                  *date_order);
    }
    if (date_order) {
        table.date_order = date_order == "dmy" ? DateOrder::day_first : DateOrder::month_first;
    }
    return detail::Access::wrap<Table>(std::make_shared<const detail::TableData>(std::move(table)));
}

/// `roles` gives some columns theirs, by name.
View view_of_table(const Table& table, const Kernel& kernel,
                   const std::map<std::string, std::string>& roles, std::optional<bool> keep_case,
                   const Control& control) {
    detail::RoleRequest request{.given = {.keep_case = keep_case}, .kernels = {kernel}};
    for (const auto& [column, name] : roles) {
        const Role role = detail::role_named(name);
        ColumnRoles& given = request.given;
        (role == Role::number     ? given.numbers
         : role == Role::category ? given.categories
         : role == Role::date     ? given.dates
         : role == Role::text     ? given.text
                                  : given.ignore)
            .push_back(column);
    }
    const nb::gil_scoped_release release;
    const detail::Run run(control);
    const detail::TrainingTable found(table, request, detail::TargetKind::none, run);
    return {found.view(run), table, found.warnings};
}

} // namespace

void bind_tables(nb::module_& module) {
    nb::class_<Table>(module, "Table")
        .def_static("of", table_of, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
                    nb::arg().none(), nb::arg());
    nb::class_<View>(module, "View")
        .def_static("of", [](const Samples& samples) { return View{{samples}}; })
        .def_static("of_table", view_of_table, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
                    nb::arg())
        .def_prop_ro("samples", [](const View& self) { return self.data.samples; })
        .def_ro("warnings", &View::warnings)
        .def("arranged",
             [](const View& self, const Kernel& kernel, std::string_view scaling) {
                 return self.data.arranged(kernel, scaling_named(scaling));
             })
        .def("kernel_to_learn", [](const View& self) { return self.data.kernel_to_learn(); });
    nb::class_<detail::Encoder>(module, "Encoder")
        .def_static("of",
                    [](const Model& model) {
                        return detail::Encoder::is_in(model) ? detail::Encoder::of(model)
                                                             : std::nullopt;
                    })
        .def_prop_ro("is_plain", &detail::Encoder::is_plain)
        .def_prop_ro("roles",
                     [](const detail::Encoder& self) {
                         nb::dict roles;
                         for (std::size_t j = 0; const Role role : self.roles()) {
                             roles[nb::cast(self.names()[j++])] = to_string(role);
                         }
                         return roles;
                     })
        .def("features_of_columns",
             [](const detail::Encoder& self, const Table& table) {
                 return self.features_of_columns(detail::impl(table));
             })
        .def("encode", [](const detail::Encoder& self, const Table& table) {
            const detail::TableData& data = detail::impl(table);
            std::vector<std::string> warnings;
            const Samples samples =
                self.encode(data, self.locate(data), &warnings, detail::Run::serial());
            return std::tuple(samples, warnings);
        });
}

} // namespace mercer::python

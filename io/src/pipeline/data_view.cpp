#include <mercer/detail/default_scaling.hpp>
#include <mercer/detail/files.hpp>
#include <mercer/detail/kernel_columns.hpp>
#include <mercer/detail/kernel_sizes.hpp>
#include <mercer/detail/kernel_table.hpp>
#include <mercer/detail/number_text.hpp>
#include <mercer/detail/pipeline/data_view.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/storage.hpp>
#include <mercer/detail/table/units.hpp>
#include <mercer/kernels/rules.hpp>

#include <set>

namespace mercer::detail {
namespace {

/// Wider tables are of pixels and the like, whose columns are not remarked on.
constexpr Index most_remarked_columns = 200;

ColumnPlace place_of(const NamedColumn& wanted, const Encoder& encoder) {
    const TableData heading{"the table", {}, {}, encoder.names()};
    const Index column = heading.select(wanted.name)[0];
    const std::vector<Role> roles = encoder.roles();
    if (!is_input(roles[column]) || wanted.takes_strings != (roles[column] == Role::text)) {
        fail<OptionError>("a kernel on {} names the column {}, whose role is {}",
                          wanted.takes_strings ? "strings" : "vectors", in_quotes(wanted.name),
                          to_string(roles[column]));
    }
    ColumnPlace place;
    for (Index position = 0; const Encoder::Feature& feature : encoder.features()) {
        if (feature.column == column) {
            place.features.push_back(position);
        }
        ++position;
    }
    const Index vectors = encoder.leading_features() > 0 ? 1 : 0;
    if (wanted.takes_strings && vectors + std::ranges::count(roles, Role::text) > 1) {
        place.part = vectors + std::count(roles.begin(), roles.begin() + column, Role::text);
    }
    return place;
}

/// A column of numbers with a stray word is still a quantity, and that word an error.
TargetKind kind_to_read(const TableData& table, const Indices& columns) {
    if (columns.size() != 1) {
        return TargetKind::quantities;
    }
    if (has_measurements(table, columns[0])) {
        return TargetColumns{arma::vec(table.numbers(columns[0]))}.usual_kind(true);
    }
    const Indices some = spread(table.size(), 2000);
    const auto is_coded = [&](Index row) {
        const std::string_view cell = table.at(row, columns[0]);
        return is_code(cell) || std::abs(to_number<double>(cell).value_or(0)) >= 0x1p53;
    };
    if (!table.is_numeric(columns[0]) || std::ranges::any_of(some, is_coded)) {
        return TargetKind::classes;
    }
    std::vector<double> numbers;
    for (const Index row : some) {
        if (const auto number =
                cell_number(table.at(row, columns[0]), table.decimal.value_or('.'))) {
            numbers.push_back(*number);
        }
    }
    return TargetColumns{arma::vec(numbers)}.usual_kind(true);
}

/// Throws DataError if the table has numbers or categories that no kernel would read.
void require_all_used(const Encoder& encoder, const std::vector<Kernel>& kernels) {
    const auto unused = encoder.names({Role::number, Role::category, Role::date});
    const auto reads_or_picks = [](const Kernel& own) {
        return takes_vectors(own) || !named_columns(own).empty();
    };
    if (!unused.empty() && !kernels.empty() && std::ranges::none_of(kernels, reads_or_picks)) {
        fail("the kernel takes only strings, so it cannot use these columns: {}. Leave them out "
             "with --ignore, or add a kernel on vectors",
             fmt::join(unused, ", "));
    }
}

} // namespace

DataView DataView::encoded_by(IndexSpan training, const Run& run) const {
    Encoder own(*columns, encoder->roles(), training, encoder->options(), run);
    return {own.encode(*columns, run), std::move(own), columns};
}

Indices DataView::groups() const {
    Indices result;
    std::ranges::transform(encoder ? encoder->features() : std::vector<Encoder::Feature>(),
                           std::back_inserter(result), &Encoder::Feature::group);
    return result;
}

Kernel DataView::arranged(const Kernel& given, Scaling scaling, const Peers& peers) const {
    const Kernel kernel =
        encoder ? on_table(given, groups(),
                           [&](const NamedColumn& own) { return place_of(own, *encoder); })
                : given;
    // A process with no rows does not know that they come from a table.
    const bool is_table = peers.sum(encoder ? 1.0 : 0.0) > 0;
    if (scaling == Scaling::as_table && (!encoder || encoder->is_plain())) {
        return standardized_as_table(kernel, samples);
    }
    if (scaling == Scaling::if_unlike && !is_table) {
        return standardized_if_unlike(kernel, samples, peers);
    }
    const bool is_asked = scaling == Scaling::standard || scaling == Scaling::minmax;
    const bool scales = is_asked || (scaling != Scaling::none && is_table && !keeps_units(kernel));
    if (!scales && !encoder) {
        return kernel;
    }
    if (is_asked && (!takes_vectors(kernel) || takes_precomputed(kernel))) {
        fail<OptionError>("a scaling is given, but the kernel is not on vectors");
    }
    Indices unscaled;
    for (Index position = 0; const Encoder::Feature& feature :
                             encoder ? encoder->features() : std::vector<Encoder::Feature>()) {
        if (!feature.is_scaled) {
            unscaled.push_back(position);
        }
        ++position;
    }
    return arrange(kernel, samples, [&](const Kernel& own) {
        return !scales                      ? own
               : scaling == Scaling::minmax ? minmax(own, unscaled)
                                            : standardize(own, unscaled);
    });
}

Kernel DataView::kernel_to_learn() const {
    return default_learned_kernel(encoder ? encoder->leading_features()
                                          : parts_of(samples)[0].features());
}

TrainingTable::TrainingTable(const Table& whole, const RoleRequest& request,
                             std::optional<TargetKind> kind, const Run& run)
    : table(whole), warnings(impl(whole).warnings) {
    const std::vector<Role> roles = choose_roles(impl(whole), request, run);
    const Indices target_columns = with_role(roles, Role::target);
    targets = TargetColumns::in(impl(whole), target_columns,
                                kind ? *kind : kind_to_read(impl(whole), target_columns));
    targets.keep_case = request.given.keep_case;
    if (const Indices known = targets.known_rows();
        kind != TargetKind::none && !targets.is_empty() && std::ssize(known) < whole.size()) {
        if (known.empty()) {
            fail("{}: no row has a target", impl(whole).file);
        }
        warnings.push_back(fmt::format("{} rows have no target, and are left out",
                                       whole.size() - std::ssize(known)));
        kept = {known, whole.size()};
        targets = targets.subset(known);
        table = impl(whole).subset(known);
    }
    const TableData& data = impl(*table);
    const ColumnIndex index(data);
    for (const Index j : sequence(data.width())) {
        if (is_input(roles[j])) {
            index.find(data.names[j]); // which throws if two have this name
        }
    }
    columns_ = std::make_shared<const TypedColumns>(data, roles, sequence(data.width()),
                                                    std::vector<std::optional<DateOrder>>(), run);
    const Indices all = sequence(data.size());
    encoder_.emplace(*columns_, roles, all,
                     EncodingOptions{request.given.keep_case, request.wants_extras}, run);
    // A kernel that has a number for each of the leading features has none for the extras.
    if (std::ranges::any_of(request.kernels, [&](const Kernel& own) {
            return listed_features(own) == encoder_->leading_features();
        })) {
        encoder_.emplace(*columns_, roles, all, EncodingOptions{request.given.keep_case, false},
                         run);
    }
    require_all_used(*encoder_, request.kernels);

    const auto remark_on = [&](const std::string& subject,
                               const std::vector<std::string>& spellings) {
        if (const auto remark =
                SpellingRule::of(spellings, request.given.keep_case).remark(subject, spellings)) {
            warnings.push_back(*remark);
        }
    };
    for (Index j = 0; j < data.width() && data.width() <= most_remarked_columns; ++j) {
        if (const auto warning = column_warning(data, j, roles[j])) {
            warnings.push_back(*warning);
        }
        remark_on("column " + in_quotes(data.names[j]), columns_->columns[j].spellings);
    }
    const std::set<std::string> labels(targets.texts.begin(), targets.texts.end());
    remark_on("the target", {labels.begin(), labels.end()});
}

DataView TrainingTable::view(const Run& run) const {
    return {encoder_->encode(*columns_, run), encoder_, columns_};
}

} // namespace mercer::detail

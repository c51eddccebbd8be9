#include <mercer/detail/kernel/kernel_node.hpp>
#include <mercer/detail/require.hpp>

#include <armadillo>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ostream>

namespace mercer {

namespace {

using detail::brief_text;
using detail::entries_of;
using detail::has_parameter;
using detail::impl;
using detail::KernelNode;
using detail::Rule;

/// Where a numeric parameter is.
struct Place {
    Kernel::Parameter parameter;
    std::string_view name;
    Rule rule;
    std::vector<std::size_t> route; ///< Which operand to take at each level.
    std::size_t argument;
    detail::ParameterFacts facts;
    std::optional<std::size_t> entry = {}; ///< Its position, if the argument is a list.
};

/// `ParameterFacts::follows`, for each entry of one of a node's lists.
std::vector<Index> distances_to_leaders(const KernelNode& node, Rule rule, std::size_t count) {
    std::vector<Index> distances(count);
    const auto* groups =
        rule == Rule::scales ? std::get_if<detail::Numbers>(&node.argument("groups")) : nullptr;
    std::map<double, std::size_t> leaders;
    for (std::size_t j = 0; groups != nullptr && j < std::min(count, groups->size()); ++j) {
        distances[j] = static_cast<Index>(j - leaders.try_emplace((*groups)[j], j).first->second);
    }
    return distances;
}

class PlaceFinder {
public:
    explicit PlaceFinder(const KernelNode& root) {
        visit(root);
        std::ranges::stable_sort(places, {}, [](const Place& place) {
            return !place.entry ? 0 : place.rule == Rule::scales ? 1 : 2;
        });
    }

    std::vector<Place> places;

private:
    void visit(const KernelNode& node) {
        const int ordinal = ++seen_[node.type->name];
        const std::string prefix =
            fmt::format("{}{}", node.type->name, ordinal > 1 ? std::to_string(ordinal) : "");
        for (std::size_t i = 0; i < node.arguments.size(); ++i) {
            const auto& [name, rule, preset, unit, most] = node.type->parameters[i];
            const detail::Argument& argument = node.arguments[i];
            const bool is_given = argument != preset && argument != detail::Argument("scale") &&
                                  (node.measured >> i & 1) == 0;
            const bool is_rule =
                std::holds_alternative<std::string>(argument) || (node.spanned >> i & 1) != 0;
            const detail::ParameterFacts facts{&node.type->parameters[i], is_given,
                                               is_given && !is_rule && argument.index() != 0};
            const auto* number = std::get_if<double>(&node.arguments[i]);
            if (number != nullptr || rule == Rule::gamma || rule == Rule::sigma ||
                rule == Rule::measured || rule == Rule::positive) {
                const auto value = number != nullptr ? std::optional(*number) : std::nullopt;
                places.push_back(
                    {{fmt::format("{}.{}", prefix, name), value}, name, rule, route_, i, facts});
            }
            const bool has_entries =
                (rule == Rule::scales || rule == Rule::projection) && argument.index() != 0;
            const detail::Numbers list = has_entries ? entries_of(argument) : detail::Numbers();
            const std::vector<Index> follows = distances_to_leaders(node, rule, list.size());
            for (std::size_t j = 0; j < list.size(); ++j) {
                places.push_back({{fmt::format("{}.{}[{}]", prefix, name, j), list[j]},
                                  name,
                                  rule,
                                  route_,
                                  i,
                                  facts,
                                  j});
                places.back().facts.follows = follows[j];
            }
            if (rule == Rule::sigma && places.end()[-2].parameter.value) {
                places.back().parameter.value = std::sqrt(0.5 / *places.end()[-2].parameter.value);
            }
        }
        for (std::size_t i = 0; i < node.operands.size(); ++i) {
            route_.push_back(i);
            visit(impl(node.operands[i]));
            route_.pop_back();
        }
    }

    std::map<std::string_view, int> seen_;
    std::vector<std::size_t> route_;
};

/// Whether `path` is the whole of `full`, or what follows its dot.
bool is_path_of(std::string_view path, std::string_view full) {
    return path == full || path == full.substr(full.find('.') + 1);
}

[[noreturn]] void refuse_path(const Kernel& kernel, std::string_view path, std::size_t matches) {
    std::vector<std::string> paths;
    for (const Place& place : PlaceFinder(impl(kernel)).places) {
        if (const std::string& own = place.parameter.path; place.rule == Rule::projection) {
            paths.resize(paths.size() + (place.entry == 0 ? 1 : 0), own.substr(0, own.find('[')));
        } else if (place.entry.value_or(0) < 2) {
            paths.push_back(place.entry == 1 ? "..." : place.parameter.path);
        }
    }
    detail::fail<OptionError>("'{}' names {} parameters of {:.300}, but must name one of: {}", path,
                              matches, brief_text(kernel), fmt::join(paths, ", "));
}

Place find_place(const Kernel& kernel, std::string_view path) {
    std::vector<Place> matches = PlaceFinder(impl(kernel)).places;
    std::erase_if(matches,
                  [&](const Place& place) { return !is_path_of(path, place.parameter.path); });
    if (matches.size() != 1) {
        refuse_path(kernel, path, matches.size());
    }
    return matches.front();
}

/// The first entry of the projection at `path`.
Place find_matrix(const Kernel& kernel, std::string_view path) {
    const std::string first = fmt::format("{}[0]", path);
    if (!has_parameter(kernel, first) || find_place(kernel, first).rule != Rule::projection) {
        detail::fail<OptionError>("'{}' names no matrix of {}, as projected.matrix would", path,
                                  brief_text(kernel));
    }
    return find_place(kernel, first);
}

/// Where the next value of each kind lies among `flat_parameters`.
struct NextValues {
    const double* number;
    const double* scale;
    const double* entry;
};

Kernel replace_all(const Kernel& kernel, NextValues& next) {
    KernelNode node = impl(kernel);
    for (std::size_t i = 0; i < node.arguments.size(); ++i) {
        const Rule rule = node.type->parameters[i].rule;
        if (auto* number = std::get_if<double>(&node.arguments[i])) {
            *number = *next.number++;
        } else if (auto* list = std::get_if<detail::Numbers>(&node.arguments[i]);
                   list != nullptr && rule == Rule::scales) {
            std::ranges::generate(*list, [&] { return *next.scale++; });
        } else if (rule == Rule::projection) {
            arma::mat matrix = detail::to_matrix(node.arguments[i]);
            matrix.imbue([&] { return *next.entry++; });
            node.arguments[i] = detail::to_argument(matrix);
        }
    }
    for (Kernel& operand : node.operands) {
        operand = replace_all(operand, next);
    }
    return make_kernel(*node.type, std::move(node.arguments), std::move(node.operands),
                       node.callable);
}

Kernel replace(const Kernel& kernel, const Place& place, std::size_t level,
               const detail::Argument& value) {
    KernelNode node = impl(kernel);
    if (level < place.route.size()) {
        Kernel& operand = node.operands[place.route[level]];
        operand = replace(operand, place, level + 1, value);
    } else if (place.entry && place.rule == Rule::projection) {
        auto& rows = std::get<std::vector<detail::Numbers>>(node.arguments[place.argument]);
        rows[*place.entry % rows.size()][*place.entry / rows.size()] =
            value.index() == 1 ? std::get<double>(value) : NAN;
    } else if (place.entry) {
        std::get<detail::Numbers>(node.arguments[place.argument])[*place.entry] =
            value.index() == 1 ? std::get<double>(value) : NAN;
    } else {
        node.arguments[place.argument] = value;
        if (place.rule == Rule::sigma) {
            node.arguments[place.argument - 1] = {};
        }
    }
    return make_kernel(*node.type, std::move(node.arguments), std::move(node.operands),
                       node.callable);
}

} // namespace

Kernel detail::with_parameters(const Kernel& kernel, std::span<const double> values) {
    const std::vector<Place> places = PlaceFinder(impl(kernel)).places;
    const auto entries = std::ranges::count(places, Rule::projection, &Place::rule);
    const auto scales = std::ranges::count(places, Rule::scales, &Place::rule);
    NextValues next{values.data(), values.last(scales + entries).data(),
                    values.last(entries).data()};
    return replace_all(kernel, next);
}

std::vector<Index> detail::find_parameters(const Kernel& kernel, std::string_view path) {
    std::vector<Index> found;
    Index position = -1;
    std::size_t matches = 0;
    for (const Place& place : PlaceFinder(impl(kernel)).places) {
        position += place.rule == Rule::sigma ? 0 : 1; // sigma stands for the gamma before it
        const std::string_view full = place.parameter.path;
        if (is_path_of(path, full) || is_path_of(path, full.substr(0, full.find('[')))) {
            matches += found.empty() || place.entry.value_or(0) == 0 ? 1 : 0;
            found.push_back(position);
        }
    }
    if (matches != 1) {
        refuse_path(kernel, path, matches);
    }
    return found;
}

std::string Kernel::text() const {
    return impl_->type->format != nullptr ? impl_->type->format(*impl_) : format_call(*impl_);
}

bool Kernel::is_valid_by_construction() const {
    return (impl_->type->is_valid == nullptr || impl_->type->is_valid(*impl_)) &&
           std::ranges::all_of(impl_->operands, &Kernel::is_valid_by_construction);
}

std::vector<Kernel::Parameter> detail::flat_parameters(const Kernel& kernel) {
    std::vector<Kernel::Parameter> result;
    for (const Place& place : PlaceFinder(impl(kernel)).places) {
        if (place.rule != Rule::sigma) {
            result.push_back(place.parameter);
        }
    }
    return result;
}

std::vector<Kernel::Parameter> Kernel::parameters() const {
    std::vector<Parameter> result;
    for (const Place& place : PlaceFinder(*impl_).places) {
        if (place.rule != Rule::sigma && place.rule != Rule::projection) {
            result.push_back(place.parameter);
        }
    }
    return result;
}

arma::mat Kernel::matrix(std::string_view path) const {
    const Place place = find_matrix(*this, path);
    const KernelNode* node = impl_.get();
    for (const std::size_t operand : place.route) {
        node = &impl(node->operands[operand]);
    }
    return detail::to_matrix(node->arguments[place.argument]);
}

Kernel Kernel::with_matrix(std::string_view path, const arma::mat& matrix) const {
    Place place = find_matrix(*this, path);
    place.entry.reset();
    return replace(*this, place, 0, detail::to_argument(matrix));
}

std::optional<double> Kernel::parameter(std::string_view path) const {
    return find_place(*this, path).parameter.value;
}

Kernel Kernel::with(std::string_view path, double value) const {
    return replace(*this, find_place(*this, path), 0, value);
}

Kernel Kernel::with(std::span<const double> values) const {
    const std::vector<Parameter> listed = parameters();
    const std::vector<Parameter> all = detail::flat_parameters(*this);
    if (values.size() != listed.size() && values.size() != all.size()) {
        detail::fail<OptionError>("there are {} values, but {:.300} has {} parameters",
                                  values.size(), brief_text(*this), listed.size());
    }
    Kernel resolved = *this;
    std::vector<double> flat(values.begin(), values.end());
    for (std::size_t k = 0; k < all.size(); ++k) {
        if (k >= values.size()) {
            flat.push_back(all[k].value.value());
        } else if (!all[k].value) {
            resolved = resolved.with(all[k].path, values[k]);
        }
    }
    return detail::with_parameters(resolved, flat);
}

Kernel Kernel::with_median(std::string_view path) const {
    return replace(*this, find_place(*this, path), 0, "median");
}

Kernel detail::with_neighbour_width(const Kernel& kernel, std::string_view path) {
    return replace(kernel, find_place(kernel, path), 0, "neighbours");
}

std::vector<detail::ParameterFacts> detail::parameter_facts(const Kernel& kernel) {
    std::vector<ParameterFacts> result;
    for (const Place& place : PlaceFinder(impl(kernel)).places) {
        if (place.rule != Rule::sigma) {
            result.push_back(place.facts);
        }
    }
    return result;
}

bool detail::has_parameter(const Kernel& kernel, std::string_view path) {
    return std::ranges::any_of(PlaceFinder(impl(kernel)).places, [&](const Place& place) {
        return is_path_of(path, place.parameter.path);
    });
}

std::ostream& operator<<(std::ostream& stream, const Kernel& kernel) {
    return stream << kernel.text();
}

} // namespace mercer

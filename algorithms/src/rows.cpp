#include "algorithms.hpp"

namespace mercer::detail {

double Option::number_for(const OptionValue& value) const {
    const auto* word = std::get_if<std::string>(&value);
    if (kind == Kind::choice || word != nullptr) {
        const auto found = word != nullptr ? std::ranges::find(choices, *word) : choices.end();
        if (found == choices.end()) {
            fail<OptionError>("{} is '{}', but must be {}", name,
                              word != nullptr ? *word : fmt::to_string(std::get<double>(value)),
                              choices.empty() ? "a number"
                                              : fmt::format("one of {}", fmt::join(choices, ", ")));
        }
        return static_cast<double>(found - choices.begin());
    }
    const double number = std::get<double>(value);
    if (kind == Kind::whole && (!std::isfinite(number) || number != std::floor(number))) {
        fail<OptionError>("{} is {}, but must be a whole number", name, number);
    }
    return kind == Kind::whole ? std::clamp(number, -0x1p62, 0x1p62) : number;
}

const Option* Algorithm::find_option(std::string_view option) const {
    const auto found = std::ranges::find(options, option, &Option::name);
    return found == options.end() ? nullptr : &*found;
}

std::any Algorithm::read_options(const OptionValues& values) const {
    std::any result = interface.defaults;
    for (const auto& [key, value] : values) {
        const Option* own = find_option(key);
        if (own == nullptr) {
            fail<OptionError>("{} is given, but {} has no such option", key, name);
        }
        own->set(result, own->number_for(value));
    }
    return result;
}

void Algorithm::check_options(const std::any& given) const {
    for (const Option& own : options) {
        if (const std::optional<double> value =
                own.rule != nullptr ? own.get(given) : std::nullopt) {
            std::string member = own.name;
            std::ranges::replace(member, '-', '_');
            own.rule(member, *value);
        }
    }
}

std::span<const Algorithm* const> all_algorithms() {
    static const std::vector<const Algorithm*> all = [] {
        std::vector<const Algorithm*> rows;
        const auto add = [&]<typename... Options>(const std::variant<Options...>&) {
            (rows.push_back(&row_of(Options())), ...);
        };
        add(Supervised());
        add(Unsupervised());
        return rows;
    }();
    return all;
}

const Algorithm* find_algorithm(std::string_view name) {
    for (const bool has_classes : {false, true}) {
        if (given_row(has_classes).name == name) {
            return &given_row(has_classes);
        }
    }
    const auto all = all_algorithms();
    const auto found = std::ranges::find(all, name, &Algorithm::name);
    return found == all.end() ? nullptr : *found;
}

const Algorithm& algorithm_of(const Model& model) { return *impl(model).algorithm; }

const Algorithm& algorithm_of(const Supervised& learner) {
    return *std::visit([](const auto& options) { return &row_of(options); }, learner);
}

} // namespace mercer::detail

#include "user/declared.hpp"

#include <mercer/detail/require.hpp>

#include <algorithm>

namespace mercer::detail {

void DeclaredType::declare(const KernelType& base, std::vector<std::string> parameters) {
    names = std::move(parameters);
    type = base;
    for (const std::string& name : names) {
        const bool is_word =
            name.find_first_not_of("abcdefghijklmnopqrstuvwxyz_0123456789") == std::string::npos &&
            !name.empty() && name[0] > '9';
        if (!is_word || name == "on" ||
            std::ranges::count(type.parameters, name, &ParameterSpec::name) > 0) {
            fail<OptionError>("a parameter is named '{:.40}', but each needs its own name of small "
                              "letters, digits and underscores, other than '{}' and 'on'",
                              name, base.parameters[0].name);
        }
        type.parameters.push_back({name, Rule::declared, {}, Unit::pure});
    }
}

} // namespace mercer::detail

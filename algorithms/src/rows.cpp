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

void Algorithm::check_options(const std::any& given, const Spelling& spell) const {
    for (const Option& own : options) {
        if (const std::optional<double> value =
                own.rule != nullptr ? own.get(given) : std::nullopt) {
            std::string member = own.name;
            std::ranges::replace(member, '-', '_');
            own.rule(spell ? spell(member) : member, *value);
        }
    }
}

std::span<const Algorithm* const> all_algorithms() {
    static const std::array all = {&row_of(Svc()),
                                   &row_of(NuSvc()),
                                   &row_of(Svr()),
                                   &row_of(NuSvr()),
                                   &row_of(KernelRidge()),
                                   &row_of(KernelLogistic()),
                                   &row_of(GaussianProcess()),
                                   &row_of(OneClassSvm()),
                                   &row_of(KernelPca()),
                                   &row_of(KernelKMeans()),
                                   &row_of(KernelCca()),
                                   &row_of(KernelIca()),
                                   &row_of(KernelSpectralClustering())};
    return all;
}

const Algorithm& automatic_row(TargetKind targets) {
    return targets == TargetKind::classes ? row_of(AutoClassifier()) : row_of(AutoRegressor());
}

const Algorithm* find_algorithm(std::string_view name) {
    const std::array unlisted = {&given_row(false), &given_row(true), &row_of(AutoRegressor()),
                                 &row_of(AutoClassifier()),
                                 &row_of(GaussianProcess{.likelihood = Likelihood::bernoulli})};
    for (const Algorithm* row : unlisted) {
        if (row->name == name) {
            return row;
        }
    }
    const auto all = all_algorithms();
    const auto found = std::ranges::find(all, name, &Algorithm::name);
    return found == all.end() ? nullptr : *found;
}

const Algorithm& algorithm_of(const Model& model) { return *impl(model).algorithm; }

} // namespace mercer::detail

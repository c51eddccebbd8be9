// The rules that apply a user's function to each sample.

#include "types.hpp"
#include "user/objects.hpp"

#include <mercer/detail/require.hpp>
#include <mercer/kernels/custom.hpp>

namespace mercer::detail {

namespace {

using UserMap = Callable<ItemMap>;

Builder images(const KernelNode& k, const Builder& x) {
    const auto user = std::static_pointer_cast<const UserMap>(k.callable);
    const std::string name = format_argument(k.arguments[0]);
    // The first images, those of the reference samples, fix the length of all later ones.
    const auto width = std::make_shared<std::optional<Index>>();
    const auto map = [=](const Samples& samples, const Run&) {
        Samples result = user->function(items_of(samples, sequence(samples.size())));
        if (!*width) {
            *width = result.features();
        }
        if (samples.size() > 0 && result.features() != **width) {
            fail("the function {} gives {} features here, but gave {} in training", name,
                 result.features(), **width);
        }
        return result;
    };
    return as_objects(x, user->type).mapped(fmt::format("function {}", user->identity), map);
}

Kernel with_map(const KernelType& rule, const Kernel& kernel, std::string name, UserMap user) {
    return make_kernel(rule, {std::move(name)}, {kernel},
                       std::make_shared<const UserMap>(std::move(user)));
}

} // namespace

const KernelType& types::conformal() {
    static const KernelType type{
        .name = "conformal",
        .formula = "f(x) k(x, z) f(z), for a user's function f",
        .parameters = {{"name", Rule::name}},
        .operands = 1,
        .has_callable = true,
        .build =
            [](KernelNode& k, const Builder& x) {
                const Term values = x.compile(k.operands[0]);
                return values * images(k, x).dot();
            },
    };
    return type;
}

const KernelType& types::mapped() {
    static const KernelType type{
        .name = "mapped",
        .formula = "k(phi(x), phi(z)), for a user's function phi",
        .parameters = {{"name", Rule::name}},
        .operands = 1,
        .has_callable = true,
        .build = [](KernelNode& k,
                    const Builder& x) { return images(k, x).compile(k.operands[0]); },
    };
    return type;
}

Kernel make_conformal(const Kernel& kernel, std::string name, std::type_index type, ItemMap map) {
    return with_map(types::conformal(), kernel, std::move(name), {type, std::move(map)});
}

Kernel make_mapped(const Kernel& kernel, std::string name, std::type_index type, ItemMap map) {
    return with_map(types::mapped(), kernel, std::move(name), {type, std::move(map)});
}

Samples dense_images(const std::vector<std::vector<double>>& images) {
    if (images.empty()) {
        return Samples::dense({}, 1);
    }
    std::vector<double> values;
    for (std::size_t i = 0; i < images.size(); ++i) {
        if (images[i].size() != images[0].size()) {
            fail("the user's function gives {} features for row {} and {} for row 0, but they must "
                 "agree",
                 images[i].size(), i, images[0].size());
        }
        values.insert(values.end(), images[i].begin(), images[i].end());
    }
    return Samples::dense(std::move(values), std::ssize(images[0]));
}

} // namespace mercer::detail

#include "types.hpp"
#include "user/declared.hpp"
#include "user/objects.hpp"

#include <mercer/kernels/custom.hpp>

#include <fmt/format.h>
#include <mercer/detail/require.hpp>

namespace mercer::detail {

namespace {

struct UserKernel : Callable<TunableTileFunction> {
    using Callable::Callable;
    DeclaredType declared;
};

class UserSource final : public Source {
public:
    explicit UserSource(const KernelNode& node)
        : user_(std::static_pointer_cast<const UserKernel>(node.callable)) {
        for (const Argument& argument : std::span(node.arguments).subspan(1)) {
            values_.push_back(std::get<double>(argument));
        }
    }

    /// The cost is unknown. Calling it high gets rows cached, and small tiles keep a stop prompt.
    TileTraits traits() const override { return {16, 64, 200, 2}; }

    std::unique_ptr<Pack> pack(const Input& input, IndexSpan which, Side,
                               Precision) const override {
        auto result = std::make_unique<Addresses>();
        result->items = items_of(input.samples, which);
        return result;
    }

    void fill(const Pack& rows, const Pack& columns, std::span<const Values> out) const override {
        const auto& right = static_cast<const Addresses&>(columns).items;
        out[0].zero();
        user_->function(right, static_cast<const Addresses&>(rows).items, values_,
                        out[0].as<double>(), tile_stride(std::ssize(right)));
    }

    double self(const Samples& samples, Index i, Index /*output*/) const override {
        const std::vector<const void*> item = items_of(samples, {&i, 1});
        double value = 0;
        user_->function(item, item, values_, &value, 1);
        return value;
    }

private:
    struct Addresses : Pack {
        std::vector<const void*> items;
    };

    std::shared_ptr<const UserKernel> user_;
    std::vector<double> values_;
};

} // namespace

const KernelType& types::custom() {
    static const KernelType type{
        .name = "custom",
        .formula = "a user's function of two samples",
        .parameters = {{"name", Rule::name}},
        .has_callable = true,
        .build =
            [](KernelNode& k, const Builder& x) {
                const auto user = std::static_pointer_cast<const UserKernel>(k.callable);
                for (const std::string& name : user->declared.names) {
                    x.add_opaque_parameter(name);
                }
                return as_objects(x, user->type)
                    .quantity(fmt::format("function {} {}", user->identity, format_call(k)),
                              std::make_shared<UserSource>(k));
            },
        .is_valid = [](const KernelNode&) { return false; },
    };
    return type;
}

Kernel make_custom(std::string name, std::type_index type, const NamedValues& parameters,
                   TunableTileFunction function) {
    const auto user = std::make_shared<UserKernel>(type, std::move(function));
    std::vector<std::string> names(parameters.size());
    std::ranges::transform(parameters, names.begin(), &NamedValues::value_type::first);
    user->declared.declare(types::custom(), std::move(names));
    for (std::size_t k = 0; k < parameters.size(); ++k) {
        user->declared.type.parameters[k + 1].preset = parameters[k].second;
    }
    return make_kernel(user->declared.type, {std::move(name)}, {}, user);
}

} // namespace mercer::detail

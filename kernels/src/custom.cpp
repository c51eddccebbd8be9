#include "objects.hpp"
#include "types.hpp"

#include <mercer/kernels/custom.hpp>

#include <fmt/format.h>

namespace mercer::detail {

namespace {

using UserKernel = Callable<TileFunction>;

class UserSource final : public Source {
public:
    explicit UserSource(std::shared_ptr<const UserKernel> user) : user_(std::move(user)) {}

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
        user_->function(right, static_cast<const Addresses&>(rows).items, out[0].as<double>(),
                        tile_stride(std::ssize(right)));
    }

    double self(const Samples& samples, Index i, Index /*output*/) const override {
        const std::vector<const void*> item = items_of(samples, {&i, 1});
        double value = 0;
        user_->function(item, item, &value, 1);
        return value;
    }

private:
    struct Addresses : Pack {
        std::vector<const void*> items;
    };

    std::shared_ptr<const UserKernel> user_;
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
                return as_objects(x, user->type)
                    .quantity(fmt::format("function {}", user->identity),
                              std::make_shared<UserSource>(user));
            },
        .is_valid = [](const KernelNode&) { return false; },
    };
    return type;
}

Kernel make_custom(std::string name, std::type_index type, TileFunction function) {
    return make_kernel(types::custom(), {std::move(name)}, {},
                       std::make_shared<const UserKernel>(type, std::move(function)));
}

} // namespace mercer::detail

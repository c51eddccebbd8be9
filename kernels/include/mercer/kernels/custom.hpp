#pragma once

#include <mercer/kernel.hpp>

#include <concepts>
#include <functional>
#include <ranges>

/// Kernels made of the user's own numbers and functions.
///
/// T is the type that a function takes: that of `Samples::of`, `std::string` for strings, or
/// `std::span<const double>` for dense and sparse vectors. Samples of another type are a DataError.
/// Functions are called concurrently, and their exceptions reach the caller. `name` stands for the
/// function in the text form and in model files, so each function needs its own.
namespace mercer {

namespace detail {

using Items = std::span<const void* const>;
/// Writes k(a[c], b[r]) to out[r·stride + c], given the values of its parameters.
using TunableTileFunction = std::function<void(Items a, Items b, std::span<const double> parameters,
                                               double* out, Index stride)>;
using NamedValues = std::vector<std::pair<std::string, double>>;
using ItemMap = std::function<Samples(Items)>;

Kernel make_custom(std::string name, std::type_index type, const NamedValues& parameters,
                   TunableTileFunction function);
Kernel make_conformal(const Kernel& kernel, std::string name, std::type_index type, ItemMap map);
Kernel make_mapped(const Kernel& kernel, std::string name, std::type_index type, ItemMap map);
/// Throws DataError unless all have one length.
Samples dense_images(const std::vector<std::vector<double>>& images);

template <typename T, typename Function> ItemMap map_items(Function function) {
    return [function](Items items) {
        using Image = std::remove_cvref_t<std::invoke_result_t<const Function&, const T&>>;
        constexpr bool is_vector = requires {
            requires std::is_arithmetic_v<std::ranges::range_value_t<Image>>;
        } && !std::is_convertible_v<Image, std::string_view>;
        std::vector<std::conditional_t<is_vector || std::is_arithmetic_v<Image>,
                                       std::vector<double>, Image>>
            images;
        for (const void* item : items) {
            Image image = function(*static_cast<const T*>(item));
            if constexpr (std::is_arithmetic_v<Image>) {
                images.push_back({static_cast<double>(image)});
            } else if constexpr (is_vector) {
                images.emplace_back(std::ranges::begin(image), std::ranges::end(image));
            } else {
                images.push_back(std::move(image));
            }
        }
        if constexpr (is_vector || std::is_arithmetic_v<Image>) {
            return dense_images(images);
        } else {
            return Samples::of(std::move(images));
        }
    };
}

} // namespace detail

/// Looks its values up in `Samples::precomputed`.
Kernel precomputed();

/// k(x, z) = function(x, z, values), with the current values of `parameters`, in their order. Each
/// is a name in lower case and its first value. `with`, `tune`, the text form and model files see
/// them, under paths such as `custom.width`. They are learned by central differences: in the
/// logarithm if they start above 0. Throws OptionError for a name that the text form could not
/// hold.
template <typename T, std::invocable<const T&, const T&, std::span<const double>> Function>
Kernel custom_kernel(std::string name,
                     const std::vector<std::pair<std::string, double>>& parameters,
                     Function function) {
    return detail::make_custom(
        std::move(name), typeid(T), parameters,
        [function](detail::Items a, detail::Items b, std::span<const double> values, double* out,
                   Index stride) {
            for (const void* z : b) {
                for (std::size_t c = 0; c < a.size(); ++c) {
                    out[c] = static_cast<double>(
                        function(*static_cast<const T*>(a[c]), *static_cast<const T*>(z), values));
                }
                out += stride;
            }
        });
}

/// k(x, z) = function(x, z). Nothing is assumed of it: `check_mercer` tests it.
template <typename T, std::invocable<const T&, const T&> Function>
Kernel custom_kernel(std::string name, Function function) {
    return custom_kernel<T>(
        std::move(name), {},
        [function](const T& x, const T& z, std::span<const double>) { return function(x, z); });
}

/// f(x)·k(x, z)·f(z), for any function f that gives a number.
template <typename T, std::invocable<const T&> Function>
Kernel conformal(const Kernel& kernel, std::string name, Function f) {
    return detail::make_conformal(kernel, std::move(name), typeid(T),
                                  detail::map_items<T>([f](const T& x) -> double { return f(x); }));
}

/// k(φ(x), φ(z)). Numbers and ranges of them, such as `arma::vec`, become dense vectors; any other
/// result of `phi` is passed to `kernel` as by `Samples::of`.
template <typename T, std::invocable<const T&> Function>
Kernel mapped(const Kernel& kernel, std::string name, Function phi) {
    return detail::make_mapped(kernel, std::move(name), typeid(T),
                               detail::map_items<T>(std::move(phi)));
}

} // namespace mercer

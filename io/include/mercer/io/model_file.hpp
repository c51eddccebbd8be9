#pragma once

#include <mercer/algorithms/model.hpp>

#include <filesystem>
#include <functional>
#include <typeindex>

namespace mercer {

namespace detail {
struct Codec {
    std::string name;
    std::type_index type;
    std::function<std::string(const void*)> encode;
    std::function<std::shared_ptr<const void>(std::string_view)> decode;
};
} // namespace detail

/// The user's own code that a model file names but cannot hold.
class Registry final {
public:
    /// Lets `load` find each of the user's functions in `kernel`, by its name.
    Registry& add(const Kernel& kernel) {
        impl_.kernels.push_back(kernel);
        return *this;
    }

    /// Lets `save` and `load` store samples made by `Samples::of<T>`, under `name`.
    template <typename T>
    Registry& add(std::string name, std::function<std::string(const T&)> encode,
                  std::function<T(std::string_view)> decode) {
        impl_.codecs.push_back(
            {std::move(name), typeid(T),
             [encode](const void* item) { return encode(*static_cast<const T*>(item)); },
             [decode](std::string_view bytes) {
                 return std::make_shared<const T>(decode(bytes));
             }});
        return *this;
    }

private:
    friend detail::Access;
    struct Entries {
        std::vector<Kernel> kernels;
        std::vector<detail::Codec> codecs;
    };
    Entries impl_;
};

/// Writes the model atomically: whatever happens, `path` holds the old file or the whole new one.
/// Throws Error if it cannot, and DataError if `registry` lacks a codec for the model's samples or
/// two different functions in its kernel have one name.
void save(const Model& model, const std::filesystem::path& path, const Registry& registry = {});

/// Reads a model, whose predictions are those of the saved one bit for bit. Throws DataError if the
/// file is damaged, is from a later format, or names code that `registry` lacks or has two
/// different functions for; also if a user's function gives other values than when it was saved.
Model load(const std::filesystem::path& path, const Registry& registry = {});

} // namespace mercer

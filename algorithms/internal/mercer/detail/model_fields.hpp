#pragma once

#include <mercer/detail/indices.hpp>

#include <any>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

/// Between a model's typed state and the named arrays of its file. A state is a plain struct with
///
///     static void fields(auto& self, auto& field) { field("lambda", self.lambda); }
///
/// which is the one place where those names appear.
namespace mercer::detail {

/// Throws DataError unless `holds`.
void require_consistent(bool holds, std::string_view what);

struct NamedArrays {
    std::map<std::string, std::vector<double>, std::less<>> reals = {};
    std::map<std::string, Indices, std::less<>> integers = {};
    std::map<std::string, std::vector<std::string>, std::less<>> texts = {};

    /// These throw DataError if the array is missing or, where `size` is given, of another size.
    const std::vector<double>& real(std::string_view name, std::optional<Index> size = {}) const;
    const Indices& integer(std::string_view name, std::optional<Index> size = {}) const;
    const std::vector<std::string>& text(std::string_view name,
                                         std::optional<Index> size = {}) const;
};

/// Moves each field out of a file's arrays. Throws DataError for one that must be there.
class FieldReader {
public:
    explicit FieldReader(NamedArrays& arrays) : arrays_(arrays) {}

    void operator()(const char* name, std::vector<double>& values);
    void operator()(const char* name, Indices& values);
    void operator()(const char* name, double& value);
    void operator()(const char* name, Index& value);
    void operator()(const char* name, bool& value);
    template <typename T> void operator()(const char* name, std::optional<T>& value) {
        if (has(name)) {
            (*this)(name, value.emplace());
        }
    }
    /// An array that a file leaves out when it is empty.
    template <typename T> void unless_empty(const char* name, std::vector<T>& values) {
        if (has(name)) {
            (*this)(name, values);
        }
    }
    /// A fact that a file states by having an empty array of this name.
    void marker(const char* name, bool& is_set) { is_set = arrays_.integers.erase(name) > 0; }

private:
    bool has(const char* name) const {
        return arrays_.reals.contains(name) || arrays_.integers.contains(name);
    }

    NamedArrays& arrays_;
};

/// Views of each field, for a file. The calls are FieldReader's.
struct FieldWriter {
    void operator()(const std::string& name, const std::vector<double>& values) {
        reals[name] = values;
    }
    void operator()(const std::string& name, const Indices& values) { integers[name] = values; }
    void operator()(const std::string& name, const double& value) { reals[name] = {&value, 1}; }
    void operator()(const std::string& name, const Index& value) { integers[name] = {&value, 1}; }
    void operator()(const std::string& name, bool value);
    template <typename T> void operator()(const std::string& name, const std::optional<T>& value) {
        if (value) {
            (*this)(name, *value);
        }
    }
    template <typename T> void unless_empty(const std::string& name, const std::vector<T>& values) {
        if (!values.empty()) {
            (*this)(name, values);
        }
    }
    void marker(const std::string& name, bool is_set) {
        if (is_set) {
            integers[name] = {};
        }
    }

    std::map<std::string, std::span<const double>> reals;
    std::map<std::string, IndexSpan> integers;
};

struct StateFormat {
    std::any (*read)(FieldReader& reader);
    void (*write)(const std::any& state, FieldWriter& writer);
};

template <typename State>
constexpr StateFormat state_format = {[](FieldReader& reader) -> std::any {
                                          State state;
                                          State::fields(state, reader);
                                          return state;
                                      },
                                      [](const std::any& state, FieldWriter& writer) {
                                          State::fields(std::any_cast<const State&>(state), writer);
                                      }};

} // namespace mercer::detail

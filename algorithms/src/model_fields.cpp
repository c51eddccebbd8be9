#include <mercer/detail/model_fields.hpp>
#include <mercer/detail/require.hpp>

#include <array>

namespace mercer::detail {
namespace {

template <typename Map>
auto find_array(Map& arrays, std::string_view name, std::optional<Index> size) {
    const auto found = arrays.find(name);
    require_consistent(found != arrays.end() && (!size || std::ssize(found->second) == *size),
                       name);
    return found;
}

template <typename Map>
auto take_array(Map& arrays, std::string_view name, std::optional<Index> size = {}) {
    return std::move(arrays.extract(find_array(arrays, name, size)).mapped());
}

} // namespace

void require_consistent(bool holds, std::string_view what) {
    if (!holds) {
        fail("the model's {} do not fit its other parts", what);
    }
}

const std::vector<double>& NamedArrays::real(std::string_view name,
                                             std::optional<Index> size) const {
    return find_array(reals, name, size)->second;
}

const Indices& NamedArrays::integer(std::string_view name, std::optional<Index> size) const {
    return find_array(integers, name, size)->second;
}

const std::vector<std::string>& NamedArrays::text(std::string_view name,
                                                  std::optional<Index> size) const {
    return find_array(texts, name, size)->second;
}

void FieldReader::operator()(const char* name, std::vector<double>& values) {
    values = take_array(arrays_.reals, name);
}

void FieldReader::operator()(const char* name, Indices& values) {
    values = take_array(arrays_.integers, name);
}

void FieldReader::operator()(const char* name, double& value) {
    value = take_array(arrays_.reals, name, 1)[0];
}

void FieldReader::operator()(const char* name, Index& value) {
    value = take_array(arrays_.integers, name, 1)[0];
}

void FieldReader::operator()(const char* name, bool& value) {
    value = take_array(arrays_.integers, name, 1)[0] != 0;
}

void FieldWriter::operator()(const std::string& name, bool value) {
    static constexpr std::array<Index, 2> digits = {0, 1};
    (*this)(name, digits[value ? 1 : 0]);
}

} // namespace mercer::detail

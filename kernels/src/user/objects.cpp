#include "user/objects.hpp"

#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/vectors.hpp>

#include <boost/core/demangle.hpp>

namespace mercer::detail {

namespace {

using Span = std::span<const double>;

/// Plain dense rows are not copied; the others are written out to `width`.
struct Spans {
    Spans(const Samples& samples, Index width) : source(samples) {
        const Vectors x(samples);
        const bool is_dense = samples.kind() == Samples::Kind::dense && x.room_size() == 0;
        written.resize(is_dense ? 0 : x.size() * width);
        for (Index i = 0; i < x.size(); ++i) {
            const Row row = x[i];
            rows.push_back(is_dense ? row.values : Span(written).subspan(i * width, width));
            for (Index k = 0; !is_dense && k < row.size(); ++k) {
                if (row.column(k) >= width) {
                    fail("row {} (numbered from 0) has more features than the {} that the user's "
                         "function was trained on",
                         i, width);
                }
                written[i * width + row.column(k)] = row.values[k];
            }
        }
    }

    Samples source;
    std::vector<double> written;
    std::vector<Span> rows;
};

/// As a user would write it.
std::string name_of(std::type_index type) {
    return type == typeid(Span)          ? "std::span<const double>"
           : type == typeid(std::string) ? "std::string"
                                         : boost::core::demangle(type.name());
}

Samples to_objects(const Samples& samples, std::type_index type, Index width) {
    const auto* objects = storage_if<ObjectRows>(samples);
    if (objects != nullptr && objects->type == type) {
        return samples;
    }
    ObjectRows result{type, {}};
    if (const auto* strings = storage_if<StringRows>(samples);
        strings != nullptr && type == typeid(std::string)) {
        for (Index i = 0; i < samples.size(); ++i) {
            result.items.emplace_back(impl(samples).storage,
                                      &strings->texts[impl(samples).place(i)]);
        }
    } else if (is_vectors(samples) && type == typeid(Span)) {
        const auto spans = std::make_shared<const Spans>(samples, width);
        for (const Span& row : spans->rows) {
            result.items.emplace_back(spans, &row);
        }
    } else {
        const std::optional<std::type_index> right =
            objects != nullptr    ? std::optional(objects->type)
            : is_vectors(samples) ? std::optional<std::type_index>(typeid(Span))
            : samples.kind() == Samples::Kind::strings
                ? std::optional<std::type_index>(typeid(std::string))
                : std::nullopt;
        fail("the user's function takes {}, but the samples are {}{}", name_of(type),
             describe(samples.kind()),
             right ? ", for which it must take " + name_of(*right)
                   : ", which no function can take");
    }
    return make_samples(std::move(result), samples.size());
}

} // namespace

Builder as_objects(const Builder& x, std::type_index type) {
    return x.mapped(fmt::format("objects {}", type.name()),
                    [type, width = x.samples().features()](const Samples& s, const Run&) {
                        return to_objects(s, type, width);
                    });
}

std::vector<const void*> items_of(const Samples& samples, IndexSpan which) {
    const auto& items = storage_if<ObjectRows>(samples)->items;
    std::vector<const void*> result;
    for (const Index i : which) {
        result.push_back(items[impl(samples).place(i)].get());
    }
    return result;
}

} // namespace mercer::detail

#include "types.hpp"

#include <mercer/detail/kernel_columns.hpp>
#include <mercer/detail/kernel_table.hpp>
#include <mercer/detail/samples/storage.hpp>
#include <mercer/kernels/rules.hpp>
#include <mercer/kernels/strings.hpp>

#include <set>

namespace mercer::detail {
namespace {

using Scale = std::function<Kernel(const Kernel&)>;

const ColumnNames* names_in(const KernelNode& node) {
    return node.type == &types::on() ? std::get_if<ColumnNames>(node.arguments.data()) : nullptr;
}

bool names_a_part(const Kernel& kernel) {
    return any_part(kernel, [](const KernelType& type) { return type.domain == Domain::parts; });
}

bool reads_only_strings(const Kernel& kernel) {
    const KernelNode& node = impl(kernel);
    return node.operands.empty() ? node.type->domain == Domain::strings
                                 : std::ranges::all_of(node.operands, reads_only_strings);
}

Kernel sum_of(const std::vector<Kernel>& terms) {
    return std::accumulate(terms.begin() + 1, terms.end(), terms[0]);
}

/// `texts` are the parts that are strings, and is empty unless the samples are joined.
Kernel arrange_pieces(const Kernel& kernel, const Indices& texts, const Scale& scale) {
    const KernelNode& node = impl(kernel);
    if (node.type->domain == Domain::anything) {
        return kernel;
    }
    if (!names_a_part(kernel) && reads_only_strings(kernel)) {
        std::vector<Kernel> terms;
        for (const Index text : texts) {
            terms.push_back(part(kernel, text));
        }
        return terms.empty() ? kernel : sum_of(terms);
    }
    if (node.operands.empty() || !(takes_strings(kernel) || names_a_part(kernel))) {
        return texts.empty() ? scale(kernel) : part(scale(kernel), 0);
    }
    return with_operands(node, [&](const Kernel& operand) {
        return arrange_pieces(operand, node.type->domain == Domain::parts ? Indices() : texts,
                              scale);
    });
}

} // namespace

std::vector<NamedColumn> named_columns(const Kernel& kernel) {
    std::vector<NamedColumn> found;
    if (const ColumnNames* names = names_in(impl(kernel))) {
        for (const std::string& name : *names) {
            found.push_back({name, takes_strings(kernel)});
        }
    }
    for (const Kernel& operand : impl(kernel).operands) {
        std::ranges::copy(named_columns(operand), std::back_inserter(found));
    }
    return found;
}

Kernel on_table(const Kernel& kernel, IndexSpan groups,
                const std::function<ColumnPlace(const NamedColumn&)>& find) {
    KernelNode node = impl(kernel);
    Indices inner(groups.begin(), groups.end());
    if (const ColumnNames* names = names_in(node)) {
        Numbers features;
        std::vector<Kernel> terms;
        for (const std::string& name : *names) {
            const ColumnPlace place = find({name, takes_strings(kernel)});
            features.insert(features.end(), place.features.begin(), place.features.end());
            if (place.features.empty()) {
                terms.push_back(place.part ? part(node.operands[0], *place.part)
                                           : node.operands[0]);
            }
        }
        if (!terms.empty()) {
            return sum_of(terms);
        }
        node.arguments[0] = features;
    }
    if (node.type == &types::on()) {
        const auto& columns = node.get<Numbers>("columns");
        inner = std::ranges::max(columns) < static_cast<double>(groups.size())
                    ? gather(groups, Indices(columns.begin(), columns.end()))
                    : Indices();
    } else if (node.type == &types::projected() || node.callable) {
        inner.clear();
    } else if (node.type == &types::length_scales() && node.arguments[0].index() == 0 &&
               node.arguments[1].index() == 0 &&
               std::set(groups.begin(), groups.end()).size() < groups.size()) {
        node.arguments[1] = Numbers(groups.begin(), groups.end());
    }
    return with_operands(std::move(node),
                         [&](const Kernel& operand) { return on_table(operand, inner, find); });
}

std::optional<Index> listed_features(const Kernel& kernel) {
    const KernelNode& node = impl(kernel);
    for (std::size_t i = 0; i < node.arguments.size() && node.type != &types::warped(); ++i) {
        const std::string_view name = node.type->parameters[i].name;
        if (const auto* rows = std::get_if<std::vector<Numbers>>(&node.arguments[i])) {
            return std::ssize(*rows);
        }
        if (const auto* list = std::get_if<Numbers>(&node.arguments[i]);
            list != nullptr && name == "scales") {
            return std::ssize(*list);
        }
    }
    for (const Kernel& operand :
         node.type == &types::on() ? std::vector<Kernel>() : node.operands) {
        if (const std::optional<Index> count = listed_features(operand)) {
            return count;
        }
    }
    return {};
}

bool takes_vectors(const Kernel& kernel) {
    bool is_scaled = false;
    arrange_pieces(kernel, {}, [&](const Kernel& own) {
        is_scaled = true;
        return own;
    });
    return is_scaled;
}

Kernel text_kernel(const Samples& texts) {
    const std::vector<std::string>& all = storage_if<StringRows>(texts)->texts;
    const Indices some = spread(texts.size(), 200);
    const auto has_words = [&](Index i) {
        return std::ranges::any_of(all[impl(texts).place(i)],
                                   [](unsigned char c) { return c == ' ' || c > 127; });
    };
    return 10 * std::ranges::count_if(some, has_words) >= std::ssize(some) ? words() : spectrum();
}

Kernel arrange(const Kernel& kernel, const Samples& samples, const Scale& scale) {
    const std::vector<Samples> parts = parts_of(samples);
    const bool is_joined = samples.kind() == Samples::Kind::parts;
    Indices texts = sequence(std::ssize(parts));
    std::erase_if(texts, [&](Index p) { return parts[p].kind() != Samples::Kind::strings; });
    if (texts.empty() || takes_strings(kernel) || !takes_vectors(kernel) || names_a_part(kernel)) {
        return arrange_pieces(kernel, is_joined ? texts : Indices(), scale);
    }
    std::vector<Kernel> terms;
    if (texts[0] > 0) {
        terms.push_back(arrange_pieces(kernel, texts, scale));
    }
    for (const Index text : texts) {
        const Kernel term = normalize(text_kernel(parts[text]));
        terms.push_back(is_joined ? part(term, text) : term);
    }
    return sum_of(terms);
}

} // namespace mercer::detail

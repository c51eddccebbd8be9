#include "libsvm_model/format.hpp"

#include <mercer/detail/files.hpp>
#include <mercer/detail/kernel/kernel_node.hpp>
#include <mercer/detail/number_text.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/vectors.hpp>
#include <mercer/detail/svm_state.hpp>
#include <mercer/io/libsvm_model.hpp>

namespace mercer {
namespace detail::libsvm {
namespace {

template <typename Range>
void add_line(std::string& text, std::string_view key, const Range& values) {
    fmt::format_to(std::back_inserter(text), "{} {}\n", key, fmt::join(values, " "));
}

std::string kernel_lines(const Kernel& kernel) {
    const KernelNode& k = impl(kernel);
    if (kernel.text() == "constant(value=1)") {
        return "kernel_type polynomial\ndegree 0\ngamma 1\ncoef0 0\n";
    }
    if (std::ranges::count(kernel_types, k.type->name) == 0) {
        fail("the kernel is made by {}, but LIBSVM has only {}, with no scaling", k.type->name,
             fmt::join(kernel_types, ", "));
    }
    std::string text = fmt::format("kernel_type {}\n", k.type->name);
    for (const auto& [path, value] : kernel.parameters()) {
        text += fmt::format("{} {}\n", path.substr(path.find('.') + 1), *value);
    }
    return text;
}

void add_vector(std::string& text, const Samples& basis, Index i) {
    if (const auto* rows = storage_if<PrecomputedRows>(basis)) {
        text += fmt::format("0:{} \n", rows->ids[i] + 1);
        return;
    }
    const auto* sparse = storage_if<SparseRows>(basis);
    const Index first = sparse != nullptr ? sparse->first_number.value_or(1) : 1;
    Vectors(basis)[i].for_each([&](Index column, double value) {
        if (value != 0) {
            fmt::format_to(std::back_inserter(text), "{}:{} ", column + first, value);
        }
    });
    text += '\n';
}

std::string classifier_lines(const SvmModel& model) {
    const ModelData& data = impl(model);
    const auto& state = data.as<SvmState>();
    const Indices order = inverse_of(state.class_ranks);
    const Indices& counts = state.support_counts;
    const Index classes = std::ssize(order);
    std::vector<std::int32_t> labels;
    for (const Index k : order) {
        const std::string name = model.label_name(data.classes[k]);
        if (!to_number<std::int32_t>(name)) {
            fail("a label is {}, but LIBSVM's are 32-bit integers", in_quotes(name));
        }
        labels.push_back(*to_number<std::int32_t>(name));
    }
    Indices starts = {0};
    std::partial_sum(counts.begin(), counts.end(), std::back_inserter(starts));

    const Coefficients& a = data.functions().coefficients();
    std::vector<double> table(starts.back() * (classes - 1));
    std::vector<double> rho;
    std::array<std::vector<double>, 2> sigmoids;
    for (const auto& [first, second, output, sign] : pairs_of(order)) {
        rho.push_back(-sign * model.intercepts()[output] + 0.0);
        for (Index k = a.starts[output]; k < a.starts[output + 1]; ++k) {
            const bool is_first =
                a.rows[k] >= starts[order[first]] && a.rows[k] < starts[order[first] + 1];
            table[a.rows[k] * (classes - 1) +
                  (is_first ? column_of(first, second) : column_of(second, first))] =
                sign * a.values[k];
        }
        if (model.has_probabilities()) {
            sigmoids[0].push_back(-(*state.sigmoids)[2 * output]);
            sigmoids[1].push_back(-sign * (*state.sigmoids)[2 * output + 1]);
        }
    }
    std::string text;
    add_line(text, "rho", rho);
    add_line(text, "label", labels);
    if (model.has_probabilities()) {
        add_line(text, "probA", sigmoids[0]);
        add_line(text, "probB", sigmoids[1]);
    }
    add_line(text, "nr_sv", gather(counts, order));
    text += "SV\n";
    for (const Index k : order) {
        for (Index i = starts[k]; i < starts[k + 1]; ++i) {
            fmt::format_to(
                std::back_inserter(text), "{} ",
                fmt::join(std::span(table).subspan(i * (classes - 1), classes - 1), " "));
            add_vector(text, model.support_vectors(), i);
        }
    }
    return text;
}

std::string single_lines(const SvmModel& model) {
    const ModelData& data = impl(model);
    std::string text = fmt::format("rho {}\n", -model.intercepts()[0] + 0.0);
    const auto& state = data.as<SvmState>();
    if (state.noise_scale) {
        add_line(text, "probA", std::vector{*state.noise_scale});
    }
    if (!state.density_marks.empty()) {
        add_line(text, "prob_density_marks", state.density_marks);
    }
    text += "SV\n";
    const Coefficients& a = data.functions().coefficients();
    for (std::size_t k = 0; k < a.rows.size(); ++k) {
        text += fmt::format("{} ", a.values[k]);
        add_vector(text, model.support_vectors(), a.rows[k]);
    }
    return text;
}

} // namespace
} // namespace detail::libsvm

void export_libsvm(const SvmModel& model, const std::filesystem::path& path) {
    using namespace detail;
    const ModelData& data = impl(model);
    const std::string kernel = libsvm::kernel_lines(model.kernel());
    if (data.functions().coefficients().values != data.as<detail::SvmState>().dual.values ||
        std::ssize(model.support()) != model.support_count() ||
        model.support_vectors().size() < model.support_count()) {
        fail("the model was fitted on a centred, repaired or low-rank Gram, which LIBSVM's format "
             "cannot hold");
    }
    const auto type =
        std::ranges::find(libsvm::algorithms, model.algorithm()) - libsvm::algorithms.begin();
    const std::string header =
        fmt::format("svm_type {}\n{}nr_class {}\ntotal_sv {}\n", libsvm::svm_types[type], kernel,
                    type < 2 ? model.classes().size() : 2, model.support_count());
    write_atomically(
        path, {header, type < 2 ? libsvm::classifier_lines(model) : libsvm::single_lines(model)});
}

} // namespace mercer

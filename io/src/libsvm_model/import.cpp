#include "libsvm_model/format.hpp"

#include <mercer/detail/data_files.hpp>
#include <mercer/detail/number_text.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/vectors.hpp>
#include <mercer/detail/svm_state.hpp>
#include <mercer/io/libsvm_model.hpp>
#include <mercer/kernels/rules.hpp>
#include <mercer/kernels/text.hpp>

namespace mercer {
namespace detail::libsvm {
namespace {

constexpr std::array<std::string_view, 13> header_keys = {
    "svm_type", "kernel_type",        "degree", "gamma", "coef0",
    "nr_class", "total_sv",           "rho",    "label", "probA",
    "probB",    "prob_density_marks", "nr_sv"};

double number_in(std::string_view token) {
    const auto number = to_number<double>(token);
    if (!number) {
        fail("{} is not a finite number", in_quotes(token));
    }
    return *number;
}

class Importer {
public:
    void read_line(std::string_view line) {
        std::string_view token = take_token(line);
        if (token.empty()) {
            return;
        }
        if (classes_ == 1) {
            fail("a model of one class has no support vectors");
        }
        if (classes_ > 0) {
            for (Index k = 0; k < classes_ - 1; ++k) {
                table_.push_back(number_in(k == 0 ? token : take_token(line)));
            }
            vectors_.emplace_back(line);
        } else if (token == "SV") {
            classes_ = wholes("nr_class", 1)[0];
            if (classes_ < 1 || classes_ > 1000) {
                fail("nr_class is {}, but must be from 1 to 1000", classes_);
            }
        } else if (std::ranges::count(header_keys, token) == 0) {
            fail("{} is not a key of a LIBSVM model file", in_quotes(token));
        } else {
            for (auto& values = header_[std::string(token)]; !(token = take_token(line)).empty();) {
                values.emplace_back(token);
            }
        }
    }

    Model finish() const {
        if (classes_ == 0 || wholes("total_sv", 1)[0] != std::ssize(vectors_)) {
            fail("it is cut short, or does not have total_sv vectors after a line 'SV'");
        }
        const Index type = choice("svm_type", svm_types);
        ModelData model{.algorithm = find_algorithm(algorithms[type]),
                        .summary = {.objective = NAN, .gap = NAN, .method = "imported from LIBSVM"},
                        .state = SvmState{.is_imported = true}};
        Combination functions = type < 2 ? read_pairs(model) : read_single(model);
        const Index count = std::ssize(vectors_);
        auto& state = model.as<SvmState>();
        state.samples = count;
        state.support = sequence(count);
        state.dual = functions.coefficients;
        state.intercepts = functions.offsets;
        model.expansions = {make_expansion(kernel(), basis(functions.basis),
                                           std::move(functions.coefficients),
                                           std::move(functions.offsets))};
        return make_model(std::move(model));
    }

private:
    const std::vector<std::string>& tokens(const std::string& key, Index count) const {
        if (!header_.contains(key) || std::ssize(header_.at(key)) != count) {
            fail("the header needs a line '{}' with {} values", key, count);
        }
        return header_.at(key);
    }
    std::vector<double> numbers(const std::string& key, Index count) const {
        std::vector<double> values;
        std::ranges::transform(tokens(key, count), std::back_inserter(values), number_in);
        return values;
    }
    Indices wholes(const std::string& key, Index count) const {
        Indices values;
        for (const std::string& token : tokens(key, count)) {
            if (!to_number<std::int32_t>(token)) {
                fail("{} has {}, but must have whole numbers", key, in_quotes(token));
            }
            values.push_back(*to_number<std::int32_t>(token));
        }
        return values;
    }
    Index choice(const std::string& key, std::span<const std::string_view> choices) const {
        const auto found = std::ranges::find(choices, tokens(key, 1)[0]);
        if (found == choices.end()) {
            fail("{} is {}, but must be one of {}", key, in_quotes(tokens(key, 1)[0]),
                 fmt::join(choices, ", "));
        }
        return found - choices.begin();
    }

    Kernel kernel() const {
        if (tokens("kernel_type", 1)[0] == "polynomial" && numbers("degree", 1)[0] == 0) {
            return constant();
        }
        Kernel result = parse_kernel(kernel_types[choice("kernel_type", kernel_types)]);
        for (const auto& [path, value] : result.parameters()) {
            result = result.with(path, numbers(path.substr(path.find('.') + 1), 1)[0]);
        }
        return result;
    }

    Samples basis(const Indices& order) const {
        const bool is_precomputed = tokens("kernel_type", 1)[0] == "precomputed";
        const Samples rows =
            read_sparse_rows(order.empty() ? std::vector<std::string>{is_precomputed ? "0:1" : ""}
                                           : gather(vectors_, order));
        if (!is_precomputed) {
            return rows;
        }
        PrecomputedRows result{{}, {}, std::vector<double>(rows.size())};
        for (Index i = 0; i < rows.size(); ++i) {
            const Row row = Vectors(rows)[i];
            if (row.size() != 1 || !(row.values[0] >= 1 && row.values[0] < 0x1p31)) {
                fail("a precomputed support vector must be 0:N, its number from 1");
            }
            result.ids.push_back(static_cast<Index>(row.values[0]) - 1);
        }
        result.values.width = std::ranges::max(result.ids) + 1;
        return make_samples(std::move(result), rows.size());
    }

    Combination read_single(ModelData& model) const {
        if (classes_ != 2) {
            fail("nr_class is {}, but must be 2 for this svm_type", classes_);
        }
        auto& state = model.as<SvmState>();
        state.support_counts = {std::ssize(vectors_)};
        if (model.algorithm->output == Output::inliers) {
            model.classes = {-1, 1};
            if (header_.contains("prob_density_marks")) {
                state.density_marks = numbers("prob_density_marks", 10);
            }
        } else {
            state.epsilon = NAN;
            if (header_.contains("probA")) {
                state.noise_scale = numbers("probA", 1)[0];
            }
        }
        const Index count = std::ssize(vectors_);
        return {sequence(count), {{0, count}, sequence(count), table_}, {-numbers("rho", 1)[0]}};
    }

    Combination read_pairs(ModelData& model) const {
        const Indices labels = wholes("label", classes_);
        const Indices counts = wholes("nr_sv", classes_);
        if (std::ranges::min(counts) < 0 ||
            std::reduce(counts.begin(), counts.end()) != std::ssize(vectors_)) {
            fail("nr_sv does not add up to total_sv");
        }
        Indices ranks = sequence(classes_);
        std::ranges::sort(ranks, {}, [&](Index k) { return labels[k]; });
        model.classes = gather(labels, ranks);
        auto& state = model.as<SvmState>();
        state.class_ranks = ranks;
        state.support_counts = gather(counts, ranks);

        // Each class's vectors: where they start in the file, and in the basis.
        Indices in_file = {0};
        std::partial_sum(counts.begin(), counts.end(), std::back_inserter(in_file));
        Indices in_basis(classes_);
        Combination functions;
        for (const Index k : ranks) {
            in_basis[k] = std::ssize(functions.basis);
            std::ranges::copy(sequence(counts[k], in_file[k]), std::back_inserter(functions.basis));
        }
        const std::vector<Pair> pairs = pairs_of(inverse_of(ranks));
        const std::vector<double> rho = numbers("rho", std::ssize(pairs));
        const bool has_sigmoids = header_.contains("probA");
        const std::vector<double> slopes = has_sigmoids ? numbers("probA", std::ssize(pairs)) : rho;
        const std::vector<double> shifts = has_sigmoids ? numbers("probB", std::ssize(pairs)) : rho;
        if (has_sigmoids) {
            state.sigmoids.emplace();
        }
        Indices order = sequence(std::ssize(pairs));
        std::ranges::sort(order, {}, [&](Index p) { return pairs[p].output; });
        for (const Index p : order) {
            const auto& [first, second, output, sign] = pairs[p];
            for (const Index own :
                 sign < 0 ? std::array{first, second} : std::array{second, first}) {
                for (Index k = 0; k < counts[own]; ++k) {
                    const double value = table_[(in_file[own] + k) * (classes_ - 1) +
                                                column_of(own, first + second - own)];
                    if (value != 0) {
                        functions.coefficients.add(in_basis[own] + k, sign * value);
                    }
                }
            }
            functions.coefficients.end_output();
            functions.offsets.push_back(-sign * rho[p]);
            if (has_sigmoids) {
                state.sigmoids->insert(state.sigmoids->end(), {-slopes[p], -sign * shifts[p]});
            }
        }
        return functions;
    }

    std::map<std::string, std::vector<std::string>> header_;
    Index classes_ = 0; ///< Set where the header ends.
    std::vector<double> table_;
    std::vector<std::string> vectors_;
};

} // namespace
} // namespace detail::libsvm

SvmModel import_libsvm(const std::filesystem::path& path) {
    detail::InputFile file(path);
    detail::libsvm::Importer importer;
    for_each_line(file, [&](std::string_view line) { importer.read_line(line); });
    try {
        return SvmModel(importer.finish());
    } catch (const Error& error) {
        detail::fail("{}: {}", file.name(), error.what());
    }
}

} // namespace mercer

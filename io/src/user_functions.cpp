#include "user_functions.hpp"

#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/gram/tiles.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/storage.hpp>
#include <mercer/kernels/rules.hpp>
#include <mercer/kernels/text.hpp>

#include <map>
#include <set>

namespace mercer::detail {
namespace {

/// A function may compute in float, and on another processor than it was saved on.
bool are_close(const arma::vec& a, const arma::vec& b) {
    return a.n_elem == b.n_elem &&
           (a.is_empty() ||
            arma::all(arma::abs(a - b) <= 1e-5 * arma::abs(b) + 1e-7 * arma::abs(b).max()));
}

/// Each of the user's functions in `kernels`, alone in a kernel, by its rule and name.
std::map<std::string, std::vector<Kernel>> by_name(std::span<const Kernel> kernels) {
    std::map<std::string, std::vector<Kernel>> result;
    std::set<Index> seen;
    for (const Kernel& kernel : kernels) {
        for (const Kernel& part : user_kernels(kernel)) {
            const KernelNode& node = impl(part);
            if (seen.insert(node.callable->identity).second) {
                const Kernel alone =
                    make_kernel(*node.type, node.arguments,
                                std::vector(node.operands.size(), constant()), node.callable);
                result[fmt::format("{} {}", node.type->name, format_argument(node.arguments[0]))]
                    .push_back(alone);
            }
        }
    }
    return result;
}

} // namespace

std::vector<double> check_values(const BoundKernel& basis) {
    const Samples& samples = basis.samples();
    if (user_kernels(basis.kernel()).empty() ||
        std::ranges::count(parts_of(samples), Samples::Kind::precomputed, &Samples::kind) > 0) {
        return {};
    }
    const Indices rows = spread(samples.size(), 32);
    const Indices columns = spread(samples.size(), 4);
    arma::mat values(rows.size(), columns.size());
    fill_entries(basis, rows, basis, columns, values, Run::serial());
    return to_vector(values);
}

Kernel restore_kernel(const std::string& text, std::span<const Kernel> known, const Samples& basis,
                      const std::vector<double>& expected) {
    const auto candidates = by_name(known);
    std::vector<Kernel> chosen;
    for (const auto& [name, functions] : candidates) {
        chosen.push_back(functions.front());
    }
    const Kernel kernel = parse_kernel(text, chosen);
    const auto used = by_name(std::array{kernel});
    if (used.empty()) {
        return kernel;
    }
    const std::vector<double> values = check_values({kernel, basis});
    // The same function is often made twice, and is then no ambiguity.
    for (std::size_t k = 0; const auto& [name, functions] : candidates) {
        std::vector<Kernel> others = chosen;
        for (std::size_t rival = 1; rival < functions.size() && used.contains(name); ++rival) {
            others[k] = functions[rival];
            if (values.empty() ||
                !are_close(check_values({parse_kernel(text, others), basis}), values)) {
                fail("two different functions are named {:.60}, but each needs its own name",
                     format_argument(impl(others[k]).arguments[0]));
            }
        }
        ++k;
    }
    if (!expected.empty() && !are_close(values, expected)) {
        fail("the kernel {:.200} gives other values than when the model was saved, so a function "
             "that "
             "it names is not the one that was trained with",
             text);
    }
    return kernel;
}

} // namespace mercer::detail

#include "target.hpp"

void exercise(std::string_view bytes) {
    using namespace mercer;
    const Kernel kernel = parse_kernel(bytes);
    try {
        if (parse_kernel(kernel.text()).text() != kernel.text()) {
            std::abort();
        }
    } catch (const Error&) {
        std::abort();
    }
    const Samples numbers = Samples::dense({0, 1, 2, 0.5, 1, 3}, 2);
    const Samples words = Samples::strings({"", "ab", "abcé"});
    const Samples graphs = Samples::graphs({{}, {2, {{0, 1}}}, {3, {{0, 1}, {1, 1}}, {0, 1, 2}}});
    const Samples series = Samples::series({arma::vec{1}, arma::vec{0, 2, 3}});
    for (const Samples& x : {numbers, words, graphs, series, Samples::join({numbers, words})}) {
        try {
            Gram(kernel, x).matrix({.threads = 1});
        } catch (const DataError&) {
        }
    }
}

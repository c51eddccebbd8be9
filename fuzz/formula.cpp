// The parser of formulas, and the values and gradients of what it accepts.

#include "target.hpp"

void exercise(std::string_view bytes) {
    using namespace mercer;
    const Kernel kernel = formula("a*b*(" + std::string(bytes) + ")", {{"a", 0.5}, {"b", -2}});
    try {
        if (parse_kernel(kernel.text()).text() != kernel.text()) {
            std::abort();
        }
    } catch (const Error&) {
        std::abort();
    }
    const Gram gram(length_scales(kernel), Samples::dense({0, 1, 2, 0.5, 0, 1}, 2));
    if (!gram.matrix({.threads = 1}).is_finite() ||
        !gram.gradient(arma::ones(3, 3), {.threads = 1}).is_finite()) {
        std::abort();
    }
}

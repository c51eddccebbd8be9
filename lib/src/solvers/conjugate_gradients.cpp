#include <mercer/detail/solvers/conjugate_gradients.hpp>

namespace mercer::detail {

bool conjugate_gradients(const LinearSystem& system, arma::mat residual, arma::mat& x, Index& steps,
                         const CgTest& is_done) {
    const auto ratio = [](const arma::rowvec& a, const arma::rowvec& b) { // 0 for finished columns
        arma::rowvec result = a / b;
        result(arma::find((b <= 0) || (a <= 0))).zeros();
        return result;
    };
    arma::mat direction = system.precondition(residual);
    arma::rowvec size = system.dot(residual, direction);
    while (size.max() > 0 && !is_done(residual, size)) {
        arma::mat image = system.apply(direction);
        ++steps;
        const arma::rowvec curvature = system.dot(direction, image);
        if (arma::any(curvature < -1e-3 * arma::abs(size))) {
            return false;
        }
        const arma::rowvec length = ratio(size, curvature);
        if (!length.is_finite() || length.is_zero()) {
            break;
        }
        x += direction.each_row() % length;
        residual -= image.each_row() % length;
        image = system.precondition(residual);
        const arma::rowvec next = system.dot(residual, image);
        if (system.observe) {
            system.observe(length, ratio(next, size));
        }
        direction.each_row() %= ratio(next, size);
        direction += image;
        size = next;
    }
    return true;
}

} // namespace mercer::detail

// Bayesian optimisation finds the minimum of a costly function in few evaluations. A Gaussian
// process stands in for the function, and each next point is the one of most expected improvement.
// The function is Hartmann's in six dimensions, whose least value is -3.322. The second argument,
// if it is given, is the seed.

#include <mercer/mercer.hpp>

#include <iostream>

using namespace mercer;

static double hartmann(const arma::rowvec& x) {
    const arma::mat widths(
        "10 3 17 3.5 1.7 8; .05 10 17 .1 8 14; 3 3.5 1.7 10 17 8; 17 8 .05 10 .1 14");
    const arma::mat centres(
        ".1312 .1696 .5569 .0124 .8283 .5886; .2329 .4135 .8307 .3736 .1004 .9991;"
        ".2348 .1451 .3522 .2883 .3047 .665; .4047 .8828 .8732 .5743 .1091 .0381");
    const arma::vec wells = arma::exp(-arma::sum(widths % arma::square(centres.each_row() - x), 1));
    return -arma::dot(arma::vec{1, 1.2, 3, 3.2}, wells);
}

// The logarithm of the expected improvement on `best` at each row, which keeps a slope where the
// improvement itself is all but 0. Its gradient goes to `slopes`, if that is given.
static arma::vec log_improvement(const GpModel& gp, const arma::mat& x, double best,
                                 arma::mat* slopes) {
    const Samples at = Samples::rows(x);
    const arma::vec sd = arma::sqrt(gp.variance(at) + 1e-12);
    const arma::vec z = arma::clamp((best - gp.predict(at)) / sd, -30, 30);
    const arma::vec below = arma::erfc(-z / std::sqrt(2)) / 2;
    const arma::vec density = arma::normpdf(z);
    const arma::vec improvement = sd % (z % below + density);
    if (slopes != nullptr) {
        *slopes = gp.variance_gradient(at).each_col() % (density / (2 * sd) / improvement) -
                  gp.expansion().gradient(at).each_col() % (below / improvement);
    }
    return arma::log(improvement);
}

// Climbs from the most promising of many random points, of which half lie around the leader.
static arma::rowvec next_point(const GpModel& gp, const arma::rowvec& leader, double best) {
    const arma::mat around = arma::repmat(leader, 1000, 1) + 0.1 * arma::randn(1000, 6);
    const arma::mat random = arma::join_cols(arma::randu(1000, 6), arma::clamp(around, 0, 1));
    const arma::uvec order =
        arma::sort_index(log_improvement(gp, random, best, nullptr), "descend");
    arma::mat x = random.rows(order.head(20));
    arma::mat slopes;
    for (int step = 0; step < 40; ++step) {
        log_improvement(gp, x, best, &slopes);
        x = arma::clamp(x + 0.1 * std::pow(0.9, step) * arma::normalise(slopes, 2, 1), 0, 1);
    }
    return x.row(log_improvement(gp, x, best, nullptr).index_max());
}

int main(int count, char** arguments) {
    arma::arma_rng::set_seed(count > 2 ? std::stoul(arguments[2]) : 0);
    arma::mat x;
    arma::vec y;
    std::optional<GpModel> gp;
    for (int n = 1; n <= 60; ++n) {
        const arma::rowvec point =
            gp ? next_point(*gp, x.row(y.index_min()), y.min()) : arma::randu<arma::rowvec>(6);
        x = arma::join_cols(x, point);
        y = arma::join_cols(y,
                            arma::vec{-std::log(-hartmann(point))}); // shallow slopes show in this
        if (n >= 15 && n % 3 == 0) { // the kernel is learned now and then
            gp = GaussianProcess{}.fit(Gram(length_scales(matern({.nu = 2.5})), Samples::rows(x)),
                                       y);
            std::cout << n << " evaluations: " << -std::exp(-y.min()) << '\n';
        } else if (gp) { // and in between, a point costs far less than a fit
            gp = gp->updated(Samples::rows(arma::mat(point)), y.tail(1));
        }
    }
    return -std::exp(-y.min()) < -3 ? 0 : 1; // the second deepest well reaches -3.203
}

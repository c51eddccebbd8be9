#include "support/support.hpp"

#include <mercer/detail/class_curves.hpp>
#include <mercer/detail/explanations.hpp>

using namespace mercer;
using namespace mercer::test;

BOOST_AUTO_TEST_SUITE(algorithms_curves)

BOOST_AUTO_TEST_CASE(tied_scores_make_one_corner_of_the_roc_curve) {
    const Model model = Model::from_expansion(Gram(linear(), points({1})).expand(arma::vec{1}),
                                              Labels(std::vector<Label>{0, 1}));
    const auto curves = detail::class_curves(model, points({3, 2, 2, 1, 0}), {1, 1, 0, -1, 0}, {});
    BOOST_TEST_REQUIRE(curves.size() == 1);
    BOOST_TEST(near(curves[0].roc, {{0, 0}, {0, 0.5}, {1.0 / 3, 1}, {2.0 / 3, 1}, {1, 1}}, 1e-15));
    BOOST_TEST(near(curves[0].area, 5.5 / 6, 1e-15));
    BOOST_TEST(curves[0].calibration.is_empty());
}

BOOST_AUTO_TEST_CASE(calibration_groups_hold_every_sample_once) {
    const Blobs data(1, 400, 2, 3);
    const Samples x = Samples::rows(data.x);
    const Model model = KernelLogistic{}.fit(Gram(rbf(), x), data.y);
    const auto curves = detail::class_curves(model, x, data.y, {});
    BOOST_TEST_REQUIRE(curves.size() == 3);
    for (const detail::ClassCurves& own : curves) {
        const arma::vec counts = own.calibration.col(2);
        BOOST_TEST((arma::accu(counts) == 400 && counts.min() >= 10 && counts.n_elem > 3));
        BOOST_TEST(near(arma::dot(counts, own.calibration.col(0)),
                        arma::accu(model.probabilities(x).col(own.position)), 1e-12));
        BOOST_TEST(near(arma::dot(counts, own.calibration.col(1)),
                        static_cast<double>(std::ranges::count(data.y, own.position)), 1e-12));
    }
}

BOOST_AUTO_TEST_CASE(the_effect_of_a_column_of_a_linear_model_is_its_weight) {
    const arma::mat x = Random(2).normal(20, 3);
    const Model model = Model::from_expansion(
        Gram(linear(), Samples::rows(arma::mat{{2, -3, 5}})).expand(arma::vec{1}));
    const arma::cube effect = detail::column_effect(
        model, Samples::rows(x), {1}, detail::sequence(4), detail::sequence(5, 10), {});
    const arma::vec others = 2 * x.col(0).head(4) + 5 * x.col(2).head(4);
    BOOST_TEST(near(effect.slice(0).each_col() - others,
                    arma::repmat(-3 * x.col(1).subvec(10, 14).t(), 4, 1), 1e-13));
}

BOOST_AUTO_TEST_SUITE_END()

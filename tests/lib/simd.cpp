// Every instruction set that the machine has, against scalar code.

#include "support/support.hpp"

#include <mercer/detail/gram/gram_node.hpp>
#include <mercer/detail/simd/smo.hpp>

#include <set>

using namespace mercer;
using namespace mercer::test;
using namespace mercer::detail;

namespace {

struct Array {
    Array(const arma::mat& numbers, Precision precision)
        : buffer(static_cast<Index>(numbers.n_elem), precision) {
        for (Index i = 0; i < values().size; ++i) {
            values().set(i, numbers[i]);
        }
    }
    const Values& values() const { return buffer.values(); }
    arma::vec numbers() const {
        arma::vec result(values().size);
        for (Index i = 0; i < values().size; ++i) {
            result[i] = values().get(i);
        }
        return result;
    }

    Buffer buffer;
};

void for_each_mode(const std::function<void(Precision, double epsilon)>& check) {
    for_each_target([&] {
        check(Precision::f32, 0x1p-23);
        check(Precision::f64, 0x1p-52);
    });
}

} // namespace

BOOST_AUTO_TEST_SUITE(lib_simd)

BOOST_AUTO_TEST_CASE(each_target_is_really_used) {
    std::set<double> widths;
    for_each_target([&] { widths.insert(simd::peak_probe(Precision::f32, 1)); });
    BOOST_TEST(widths.size() >= std::min<std::size_t>(2, simd::targets().size() - 1));
}

BOOST_AUTO_TEST_CASE(elementwise_functions) {
    for_each_mode([](Precision precision, double epsilon) {
        const Array other(arma::linspace(1, 2, 640), precision);
        const arma::vec x = Array(arma::linspace(0.01, 5, 640), precision).numbers();
        const arma::vec y = other.numbers();
        const auto check = [&](const std::function<void(Values)>& apply,
                               const arma::vec& expected) {
            const Array array(x, precision);
            apply(array.values());
            BOOST_TEST(near(array.numbers() / expected, arma::ones(640), 8 * epsilon));
        };
        check([](Values v) { simd::exp(v, -1); }, arma::exp(-x));
        check([](Values v) { simd::exp(v, 0.5); }, arma::exp(x / 2));
        check([](Values v) { simd::affine(v, 3, 2); }, 3 * x + 2);
        for (const Index degree : {0, 1, 2, 3, 7}) {
            check([=](Values v) { simd::power(v, degree); },
                  arma::pow(x, static_cast<double>(degree)));
        }
        check(simd::tanh, arma::tanh(x));
        check(simd::sqrt, arma::sqrt(x));
        check(simd::log1p, arma::log1p(x));
        check([&](Values v) { simd::add(v, other.values()); }, x + y);
        check([&](Values v) { simd::multiply(v, other.values()); }, x % y);
        check([&](Values v) { simd::share(v, other.values()); }, x / (x + y));
    });
}

BOOST_AUTO_TEST_CASE(exp_at_the_ends_of_its_range) {
    for_each_mode([](Precision precision, double) {
        arma::vec x(32, arma::fill::zeros);
        x.head(4) = {-1e4, -arma::datum::inf, 1e4, -1e30};
        const Array array(x, precision);
        BOOST_TEST(simd::all_finite(Array(arma::ones(32), precision).values()));
        simd::exp(array.values(), 1);
        const arma::vec y = array.numbers();
        BOOST_TEST((y[0] == 0 && y[1] == 0 && std::isinf(y[2]) && y[3] == 0 && y[4] == 1));
        BOOST_TEST(!simd::all_finite(array.values()));
    });
}

BOOST_AUTO_TEST_CASE(products) {
    for_each_mode([](Precision precision, double epsilon) {
        Random random(1);
        const Array matrix(random.normal(64, 20), precision);
        const arma::mat rows = arma::reshape(matrix.numbers(), 64, 20);
        const std::vector<std::int32_t> which = {3, 0, 19, 7, 7, 4, 11, 2, 9, 1, 1, 5};
        for (const double size : {1e-200, 1.0, 1e200}) { // beyond float's range too
            const arma::vec coefficients = random.normal(12, 1);
            arma::vec out(61, arma::fill::value(size));
            simd::accumulate(matrix.values(), 64, which, arma::vec(size * coefficients), out);
            const arma::vec expected =
                1 + rows.cols(arma::conv_to<arma::uvec>::from(which)) * coefficients;
            BOOST_TEST(near(out / size, expected.head(61), 4 * epsilon));
        }
        const arma::vec v = random.normal(61, 1);
        BOOST_TEST(near(simd::dot(v, v), arma::dot(v, v), 1e-14));

        for (const Index height : {1, 5, 17, 29}) { // row-major, so each is the transpose here
            const Array a(random.normal(32, height), precision);
            const arma::mat left = arma::reshape(a.numbers(), 32, height);
            for (const Index width : {8, 24, 56, 200}) {
                const Array b(random.normal(width, 13), precision);
                arma::mat c(width, height, arma::fill::ones);
                simd::multiply_add({height, 13, width, a.values().data, 32, b.values().data, width,
                                    c.memptr(), width, precision});
                BOOST_TEST(near(c, 1 + arma::reshape(b.numbers(), width, 13) * left.head_rows(13),
                                4 * epsilon));
            }
            arma::mat dots(2, height, arma::fill::ones);
            simd::add_row_dots(a.values(), 32, height, matrix.values().slice(0, 32), dots.memptr(),
                               2);
            BOOST_TEST(near(dots.row(0), 1 + rows.col(0).head(32).t() * left, 8 * epsilon));
        }
    });
}

BOOST_AUTO_TEST_CASE(the_highest_keys_are_selected) {
    for_each_target([] {
        for (int seed = 0; seed < 200; ++seed) {
            Random random(seed);
            const double levels = seed % 2 == 0 ? 1e6 : 2; // few levels make ties
            arma::fvec keys = arma::conv_to<arma::fvec>::from(arma::pow(
                arma::round(levels * random.normal(random.whole(1, 300), 1)) / levels, 5));
            keys(arma::find(keys < -1)).fill(-arma::fdatum::inf);
            keys[0] = seed % 3 == 0 ? 1e30F : keys[0]; // it takes many halvings to leave behind
            const Index count = random.whole(1, 100);
            Indices chosen;
            simd::select_highest(keys, 0, count, 0, chosen);

            const Index most = std::min(count, static_cast<Index>(arma::accu(keys > 0)));
            BOOST_TEST((std::ssize(chosen) <= most && 8 * std::ssize(chosen) >= 7 * most));
            const arma::fvec taken =
                arma::sort(keys(arma::conv_to<arma::uvec>::from(chosen)), "descend");
            BOOST_TEST(
                arma::all(taken == arma::sort(keys, "descend").eval().head_rows(chosen.size())));
        }
    });
}

BOOST_AUTO_TEST_CASE(smo_passes) {
    for_each_mode([](Precision precision, double epsilon) {
        for (int seed = 0; seed < 20; ++seed) {
            Random random(seed);
            arma::vec rise(96, arma::fill::zeros);
            arma::vec fall = rise;
            rise(arma::find(random.normal(96, 1) > 0)).fill(-arma::datum::inf);
            fall(arma::find(random.normal(96, 1) > 0)).fill(arma::datum::inf);
            const Array scores(random.normal(96, 1), precision),
                up(random.normal(96, 1), precision), down(random.normal(96, 1), precision),
                diagonal(9 + random.normal(96, 1), precision), rise_mask(rise, precision),
                fall_mask(fall, precision);
            const arma::vec expected = scores.numbers() - 0.25 * (up.numbers() - down.numbers());
            const simd::SmoRange range{scores.values(), rise_mask.values(), fall_mask.values(),
                                       diagonal.values()};

            const simd::SmoExtremes found =
                simd::smo_update(range, up.values(), down.values(), 0.25);
            const arma::vec v = scores.numbers();
            BOOST_TEST(near(v, expected, 4 * epsilon));
            BOOST_TEST(found.riser == static_cast<Index>(arma::index_max(v + rise)));
            BOOST_TEST(found.highest == arma::max(v + rise));
            BOOST_TEST(found.lowest == arma::min(v + fall));

            const arma::vec slope = arma::clamp(found.highest - v - fall, 0, arma::datum::inf);
            const arma::vec curvature =
                diagonal.numbers()[found.riser] + diagonal.numbers() - 2 * up.numbers();
            BOOST_TEST(simd::smo_partner(range, found, up.values(), 1e-12) ==
                       static_cast<Index>(arma::index_max(arma::square(slope) / curvature)));
        }
    });
}

BOOST_AUTO_TEST_CASE(tiles_are_within_their_bounds) {
    struct Shape {
        Index size, features;
        double density;
    };
    for (const Shape shape :
         {Shape{2, 1, 1}, {37, 3, 1}, {211, 21, 1}, {70, 130, 1}, {97, 90, 0.1}, {400, 40, 0.1}}) {
        const arma::mat x = Random(2).sparse(shape.size, shape.features, shape.density);
        const double gamma = 1 / static_cast<double>(shape.features);
        const arma::mat expected = by_pairs(x, x, [&](const auto& a, const auto& b) {
            return std::exp(-gamma * arma::accu(arma::square(a - b))) +
                   std::pow(gamma * arma::dot(a, b) + 1, 2);
        });
        const Gram plain(rbf({.gamma = gamma}) + polynomial({.degree = 2, .gamma = gamma}),
                         Samples::rows(x));
        const Control control;
        const Run run(control);
        const Gram staged = impl(plain).staged(run)->first;
        for_each_mode([&](Precision precision, double) {
            for (const Gram& gram : {plain, staged}) {
                const Array out(arma::zeros(shape.size, shape.size), precision);
                const Indices all = sequence(shape.size);
                for_each_tile(impl(gram), all, Strip(impl(gram), all, Side::columns, precision),
                              run, [&](const Tile& tile) {
                                  for (Index r = 0; r < tile.rows; ++r) {
                                      tile.row(r).copy_to(out.values().slice(
                                          (tile.first_row + r) * shape.size + tile.first_column,
                                          tile.columns));
                                  }
                              });
                const Bound bound = impl(gram).bound();
                const double rounding = bound.is_of_rounded_samples ? 5e-5 * bound.magnitude : 0;
                const double allowed = precision == Precision::f32 ? bound.error + rounding : 1e-13;
                BOOST_TEST(allowed < 1e-3);
                BOOST_TEST(arma::abs(out.numbers() - arma::vectorise(expected)).max() <= allowed);
            }
        });
    }
}

BOOST_AUTO_TEST_SUITE_END()

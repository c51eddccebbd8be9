// Users' formulas, against slow evaluators and the built-in kernels that they spell out.

#include "support/conformance.hpp"
#include "support/shell.hpp"

#include <mercer/detail/kernel/program.hpp>

using namespace mercer;
using namespace mercer::test;

BOOST_AUTO_TEST_SUITE(kernels_formula)

constexpr std::string_view relu = "sqrt(xx*zz - dot^2)/pi + dot*(1 - acos(dot/sqrt(xx*zz))/pi)";

BOOST_AUTO_TEST_CASE(random_formulas_agree_with_a_slow_evaluator) {
    int seed = 0;
    for_each_target([&] {
        for (const int last = seed + 25; seed < last; ++seed) {
            Random random(seed);
            const Twin twin = random_formula(random, seed % 4);
            const Index features = seed % 5 == 0 ? 40 : 4;
            check_twin(twin, seed % 25 == 1 ? 200 : 22, features, features > 4 ? 0.1 : 0.8,
                       seed % 2 == 0);

            arma::mat x = random.sparse(20, 3, 0.8);
            x.row(1) = x.row(0);
            BOOST_TEST_CONTEXT(twin.kernel) {
                check_gradient(length_scales(twin.kernel, {1, 2, 0.7}), Samples::rows(x));
                check_gradient(length_scales(normalize(twin.kernel + constant(1e3)), {1, 2, 0.7}),
                               sparse_rows(x));
                check_input_gradient(twin.kernel, 3);
            }
        }
    });
}

BOOST_AUTO_TEST_CASE(a_built_in_kernels_formula_has_its_values_and_its_float_bound) {
    const Samples x = Samples::rows(Random(1).normal(100, 5));
    for (const auto& [text, twin] : std::vector<std::pair<std::string, Kernel>>{
             {"exp(-d2/(2*s^2))", rbf({.sigma = 1.5})},
             {"exp(-(d/s)^2/2)", rbf({.sigma = 1.5})},
             {"EXP(-0.5*d*d/S**2)", rbf({.sigma = 1.5})},
             {"(1 + sqrt(3)*d/s) * exp(-sqrt(3)*d/s)", matern({.length_scale = 1.5})},
             {"(1 + sqrt(5)*d/s + 5*d2/(3*s^2)) * exp(-sqrt(5)*d/s)",
              matern({.nu = 2.5, .length_scale = 1.5})},
             {"exp(-s*l1)", laplacian({.gamma = 1.5})},
             {"(dot + s)^3", polynomial({.coef0 = 1.5})}}) {
        const Kernel own = formula(text, {{"s", 1.5}});
        BOOST_TEST(near(own(x, x), twin(x, x), 1e-13), text);
        BOOST_TEST(detail::BoundKernel(own, x).bound().error <
                       3 * detail::BoundKernel(twin, x).bound().error,
                   text);
    }
}

BOOST_AUTO_TEST_CASE(rounding_on_equal_samples_makes_no_nan_and_no_wrong_slope) {
    for (const Index features : {1, 3, 300}) {
        arma::mat x = Random(features).normal(60, features);
        x.tail_rows(20) = 3 * x.head_rows(20);
        const Gram gram(formula(relu), Samples::rows(x));
        BOOST_TEST(
            near(gram.matrix().diag(40), 3 * arma::sum(arma::square(x.head_rows(20)), 1), 1e-13));
        check_gradient(length_scales(formula(relu)), Samples::rows(x));
    }
}

BOOST_AUTO_TEST_CASE(a_value_that_is_not_finite_names_its_rows) {
    for_each_target([] {
        const Samples x = points({1, 2, -3});
        for (const char* text :
             {"sqrt(dot)", "exp(log(dot))", "tanh(dot^1.5)", "min(log1p(dot), 1)",
              "max(0, cos(sqrt(dot)))", "exp(-sum(sqrt(x*z)))", "atan(asin(min(dot/2, 1)))"}) {
            BOOST_TEST(throws([&] { Gram(formula(text), x).matrix(); },
                              "rows 2 and 0 (numbered from 0) is NaN"),
                       text);
        }
        BOOST_TEST(throws([&] { Gram(formula("1/d"), x).diagonal(); }, "rows 0 and 0"));
        BOOST_TEST(near(formula("dot^p", {{"p", 3}})(x, x)(2, 0), -27, 1e-14));
    });
}

BOOST_AUTO_TEST_CASE(a_mistake_is_named_with_its_position) {
    for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
             {"formula('exp(-gama*d2)', gamma=1)", "column 15: 'gama' is unknown"},
             {"formula('exp(-d2)', g=1)", "'g' has a value, but the formula does not use it"},
             {"formula('exp(-d2')", "column 17: expected ')'"},
             {"formula('2d')", "column 11: expected an operator"},
             {"formula('x*z')", "inside sum() or prod()"},
             {"formula('sum(dot)')", "is of whole samples"},
             {"formula('sum(prod(x))')", "cannot hold another"},
             {"formula('min(dot)')", "expected ','"},
             {"formula('d*d', d=2)", "a meaning of its own"},
             {"formula('g*dot', g=1, g=2)", "its own name"},
             {"formula(dot)", "a formula in quotes"},
             {"formula('dot)", "never closed"},
             {"formula('')", "expected a number"},
             {"formula('" + std::string(100, '(') + "')", "deeper than 64"},
             {"formula('" + std::string(3000, '1') + "')", "the limit is 2000"}}) {
        BOOST_TEST(throws<OptionError>([&, &text = text] { parse_kernel(text); }, cause));
    }
    BOOST_TEST(parse_kernel("2*formula(\"g*dot\", G=3, on=[1])").text() ==
               "2*on(formula('g*dot', g=3), columns=[1])");
}

BOOST_AUTO_TEST_CASE(sparse_samples_may_be_wider_unless_zeros_count) {
    const Samples narrow = sparse_rows({{1, 0}, {0, 2}});
    const Samples wide = sparse_rows(arma::rowvec{1, 0, 3});
    BOOST_TEST(near(formula("sum(abs(x - z))")(wide, narrow), arma::rowvec{3, 6}, 1e-15));
    BOOST_TEST(throws([&] { formula("sum(cos(x - z))")(wide, narrow); },
                      "even a feature of zeros counts"));
}

BOOST_FIXTURE_TEST_CASE(the_command_trains_tunes_learns_and_checks_one, Shell) {
    const std::string powered = " --kernel \"formula('exp(-g * d^q)', g=0.005, q=1.5)\"";
    for (const std::string job :
         {"train", "train --rank 300", "tune --folds 2 --grid 'g=0.001,0.01 q=1,1.5'"}) {
        json("mercer " + job + " test -o m" + powered);
        BOOST_TEST(json("mercer predict m train")["accuracy"].get<double>() > 0.88, job);
    }
    BOOST_TEST(json("mercer check test --memory 20M" + powered)["verdict"] != "indefinite");
    write("d", "x\n0\n0.3\n0.6\n0.9\n1.2\n");
    BOOST_TEST(json("mercer check d --scale none --kernel \"formula('exp(-d^3)')\"",
                    1)["verdict"] == "indefinite");
}

BOOST_AUTO_TEST_SUITE_END()

// The table of operations, and formulas made from it, against finite differences, double precision
// and a C compiler.

#include "support/shell.hpp"

#include <mercer/detail/kernel/program.hpp>

using namespace mercer;
using namespace mercer::test;

BOOST_AUTO_TEST_SUITE(lib_formula)

using detail::Term;

/// Each operation on quantity 0 and, if it takes one, quantity 1 or a degree.
Term applied(const detail::Operation& operation) {
    const bool has_constant = &operation == &detail::operations::power;
    return {operation, operation.arrays == 2 ? std::vector{Term::quantity(0), Term::quantity(1)}
                       : has_constant        ? std::vector{Term::quantity(0), Term(5)}
                                             : std::vector{Term::quantity(0)}};
}

bool takes_sines(const detail::Operation* operation) {
    return operation == &detail::operations::asin || operation == &detail::operations::acos;
}

/// A term in which subterms are shared, and every value stays moderate.
Term random_term(Random& random) {
    std::vector<Term> terms = {Term::quantity(0), Term::quantity(1), Term::parameter(0),
                               random.uniform(-2, 2)};
    const auto pick = [&] { return terms[random.whole(0, std::ssize(terms) - 1)]; };
    for (int step = 0; step < 8; ++step) {
        const Term a = pick();
        const Term b = pick();
        namespace math = detail::math;
        terms.push_back(std::array{a + b, a - b, a * math::tanh(b), a / (2 + b * b),
                                   math::exp(-(a * a)), math::sqrt(1 + math::power(a, 2)),
                                   math::cas(a), math::log1p(a * a),
                                   math::share(1 + a * a, b * b)}[random.whole(0, 8)]);
    }
    const Term last = terms.back();
    return last + pick() * Term::quantity(0) - Term::quantity(1);
}

/// One column for each quantity.
arma::vec run_formula(const detail::Formula& formula, const arma::mat& quantities,
                      detail::Precision precision) {
    const detail::Buffer out(static_cast<Index>(quantities.n_rows), precision);
    formula.run(
        [&](Index source, std::span<const detail::Values> outputs) {
            for (Index i = 0; i < outputs[0].size; ++i) {
                outputs[0].set(i, quantities(i, source));
            }
        },
        out.values());
    arma::vec values(quantities.n_rows);
    values.imbue([&, i = Index{0}]() mutable { return out.values().get(i++); });
    return values;
}

void check_derivative(const Term& term, const Term& variable, std::vector<double> q,
                      std::vector<double> p) {
    const double exact = evaluate(differentiate(term, variable), q, p);
    double& moved = (variable->kind == Term::Kind::quantity ? q : p)[variable->slot];
    moved += 1e-6;
    const double above = evaluate(term, q, p);
    moved -= 2e-6;
    BOOST_TEST(near(exact, (above - evaluate(term, q, p)) / 2e-6, 1e-6),
               detail::generate_source({term}, std::array{0.7}).text);
}

BOOST_AUTO_TEST_CASE(derivatives_match_finite_differences) {
    Random random(1);
    for (const detail::Operation* operation : detail::operations::table()) {
        for (int trial = 0; trial < 20; ++trial) {
            for (const Index slot : {0, 1}) {
                check_derivative(
                    applied(*operation), Term::quantity(slot),
                    {random.uniform(0.2, takes_sines(operation) ? 0.9 : 2), random.uniform(0.2, 2)},
                    {});
            }
        }
    }
    for (int trial = 0; trial < 200; ++trial) {
        const Term term = random_term(random);
        for (const Term& variable : {Term::quantity(0), Term::parameter(0)}) {
            check_derivative(term, variable, {random.uniform(-1, 1), random.uniform(-1, 1)}, {0.7});
        }
    }
}

BOOST_AUTO_TEST_CASE(bounds_hold_in_float) {
    for_each_target([] {
        Random random(2);
        const std::array<detail::QuantityOrigin, 2> origins = {{{0}, {1}}};
        for (const detail::Operation* operation : detail::operations::table()) {
            const detail::Formula formula(applied(*operation), {}, origins);
            for (const double error : {0.0, 1e-4}) {
                for (const auto& [low, high] :
                     {std::pair{0.01, 0.1}, {0.5, 3.0}, {2.0, 40.0}, {-0.5, 0.5}, {-30.0, -0.1}}) {
                    if (operation == &detail::operations::real_power && high > 10) {
                        continue; // it would leave float's range
                    }
                    const bool is_power = operation == &detail::operations::power;
                    const detail::Interval input{low, high, error};
                    const detail::Interval bound =
                        operation->bound(input, is_power ? detail::Interval{5, 5, 0} : input);
                    BOOST_TEST((std::isfinite(bound.error) || low < 0 ||
                                (takes_sines(operation) && high > 1)),
                               operation->name);
                    if (!std::isfinite(bound.error)) {
                        continue;
                    }
                    arma::fmat inputs(1024, 2);
                    inputs.imbue([&, low = low, high = high] {
                        return static_cast<float>(random.uniform(low + error, high - error));
                    });
                    const auto given = arma::conv_to<arma::mat>::from(inputs);
                    const arma::vec exact =
                        run_formula(formula, given + error * arma::sign(random.normal(1024, 2)),
                                    detail::Precision::f64);
                    const double worst =
                        arma::abs(run_formula(formula, given, detail::Precision::f32) - exact)
                            .max();
                    BOOST_TEST(worst <= bound.error + 1e-14, operation->name
                                                                 << " from " << low << ": " << worst
                                                                 << " against " << bound.error);
                    BOOST_TEST(
                        (exact.min() >= bound.low - 1e-12 && exact.max() <= bound.high + 1e-12),
                        operation->name);
                }
            }
        }
    });
}

BOOST_AUTO_TEST_CASE(each_operation_gives_what_c_gives_even_outside_its_domain) {
    const double inf = arma::datum::inf;
    const arma::vec values = {-inf, -1e5, -3, -1, -0.5, 0,     1e-300, 1e-9,
                              0.25, 1,    2,  9,  700,  1e200, inf,    NAN};
    const arma::mat pairs =
        arma::join_rows(arma::repelem(values, 16, 1), arma::repmat(values, 16, 1));
    const std::array<detail::QuantityOrigin, 2> origins = {{{0}, {1}}};
    for_each_target([&] {
        for (const detail::Operation* operation : detail::operations::table()) {
            const Term term = applied(*operation);
            const arma::vec found =
                run_formula(detail::Formula(term, {}, origins), pairs, detail::Precision::f64);
            const bool is_wave = contains("sin cos cas", operation->name);
            for (arma::uword i = 0; i < pairs.n_rows; ++i) {
                const std::array q = {pairs(i, 0), pairs(i, 1)};
                const double expected = evaluate(term, q, {});
                // Huge angles have lost their digits, and C gives some powers of ∞ or NaN a limit.
                if ((is_wave && q[0] == 1e200) ||
                    (operation == &detail::operations::real_power && !std::isfinite(q[0] + q[1]))) {
                    continue;
                }
                BOOST_TEST((std::isnan(expected)
                                ? std::isnan(found[i])
                                : found[i] == expected ||
                                      std::abs(found[i] - expected) <=
                                          1e-12 * std::abs(expected) + (is_wave ? 1e-10 : 1e-305)),
                           operation->name << " of " << q[0] << ", " << q[1] << " is " << found[i]);
            }
        }
    });
}

BOOST_AUTO_TEST_CASE(fused_steps_give_the_terms_value) {
    Random random(3);
    const std::array<detail::QuantityOrigin, 2> origins = {{{0, 0, 1, {1, 0}}, {1, 0, 1, {1, 0}}}};
    for (int trial = 0; trial < 300; ++trial) {
        const Term term = random_term(random);
        const detail::Formula formula(term, std::array{0.7}, origins);
        const arma::mat q = arma::round(1024 * arma::tanh(random.normal(32, 2))) / 1024;
        arma::vec expected(32);
        expected.imbue([&, i = -1]() mutable {
            return ++i, evaluate(term, std::array{q(i, 0), q(i, 1)}, std::array{0.7});
        });
        BOOST_TEST(near(run_formula(formula, q, detail::Precision::f64), expected, 1e-12),
                   detail::generate_source({term}, std::array{0.7}).text);
        BOOST_TEST(arma::abs(expected).max() <= formula.bound().magnitude * (1 + 1e-12));
        BOOST_TEST(arma::abs(run_formula(formula, q, detail::Precision::f32) - expected).max() <=
                       formula.bound().error,
                   detail::generate_source({term}, std::array{0.7}).text);
    }
}

BOOST_FIXTURE_TEST_CASE(generated_source_gives_the_terms_value, Shell) {
    Random random(4);
    std::vector<Term> terms;
    for (const detail::Operation* operation : detail::operations::table()) {
        terms.insert(terms.end(), {applied(*operation), random_term(random),
                                   differentiate(random_term(random), Term::quantity(0))});
    }
    const detail::GeneratedSource source = generate_source(terms, std::array{0.7});
    std::vector<double> expected;
    for (const Term& term : terms) {
        expected.push_back(evaluate(term, std::array{0.3, 0.9}, std::array{0.7}));
    }
    BOOST_TEST(source.text == generate_source(terms, std::array{1.9}).text);
    write("terms.c",
          fmt::format("#include <math.h>\n#include <stdio.h>\n#define whole_power pow\n"
                      "typedef double real;\n"
                      "real q[] = {{0.3, 0.9}}, p[] = {{{0}}}, values[{1}];\n"
                      "int main(void) {{\n{2}"
                      "for (int k = 0; k < {1}; ++k) printf(\"%.17g \", values[k]);\n}}\n",
                      fmt::join(source.numbers, ", "), terms.size(), source.text));
    BOOST_TEST_REQUIRE(run("cc terms.c -o terms -lm && ./terms") == 0, err);
    std::istringstream printed(out);
    BOOST_TEST(
        near(std::vector<double>(std::istream_iterator<double>(printed), {}), expected, 1e-13));
}

BOOST_AUTO_TEST_CASE(a_kernels_slots_are_its_parameters) {
    // Each kernel reads the one squared distance, which is 2.25 between these two samples.
    const Samples x = points({0, 1.5});
    const Kernel kernel = 2 * rbf({.gamma = 0.3}) * matern({.nu = 2.5}) + rational_quadratic() +
                          rbf({.gamma = 1}) + constant(3);
    const detail::BoundKernel bound(kernel, x);
    const detail::Program& program = bound.program();
    BOOST_TEST_REQUIRE((program.quantity_count() == 1 && program.parameters().size() == 7));
    for (Index slot = 0; slot < 7; ++slot) {
        const std::string path = program.parameter_path(slot);
        const auto moved = [&](double step) {
            return kernel.with(path, *kernel.parameter(path) + step)(x, x)(0, 1);
        };
        BOOST_TEST(near(evaluate(differentiate(program.term(), Term::parameter(slot)),
                                 std::array{2.25}, program.parameters()),
                        (moved(1e-6) - moved(-1e-6)) / 2e-6, 1e-7),
                   path);
    }
}

BOOST_AUTO_TEST_CASE(materns_bound_is_near_that_of_rbf) {
    const Samples x = Samples::rows(Random(1).normal(100, 5));
    const double plain = detail::BoundKernel(rbf({.gamma = 1.5}), x).bound().error;
    for (const double nu : {1.5, 2.5}) {
        BOOST_TEST(detail::BoundKernel(matern({.nu = nu}), x).bound().error < 2 * plain);
    }
}

BOOST_AUTO_TEST_SUITE_END()

#include "support/support.hpp"

#include <mercer/detail/algorithm.hpp>
#include <mercer/detail/model_data.hpp>

using namespace mercer;
using namespace mercer::test;

namespace {

/// Something for every algorithm to learn from.
detail::Problem problem_with(detail::OptionValues options) {
    const arma::mat x = Random(1).normal(40, 2);
    return {.options = std::move(options),
            .labels = Labels(arma::conv_to<std::vector<Label>>::from(arma::uvec(x.col(0) > 0))),
            .targets = x.col(1),
            .gram =
                [x](Index view) {
                    return Gram(rbf({.gamma = 0.5 + static_cast<double>(view)}), Samples::rows(x));
                },
            .samples = Samples::rows(x)};
}

bool is_refused(const detail::Algorithm& algorithm, const std::string& name,
                const detail::OptionValue& value) {
    try {
        algorithm.fit(problem_with({{name, value}}), {});
    } catch (const OptionError& error) {
        return std::string_view(error.what()).starts_with(name.substr(0, 3));
    }
    return false;
}

} // namespace

BOOST_AUTO_TEST_SUITE(algorithms_rows)

BOOST_AUTO_TEST_CASE(an_unknown_option_or_a_bad_value_is_named) {
    for (const detail::Algorithm* algorithm : detail::all_algorithms()) {
        BOOST_TEST(is_refused(*algorithm, "colour", 1.0), algorithm->name);
        for (const detail::Option& option : algorithm->options) {
            BOOST_TEST_CONTEXT(algorithm->name << ", " << option.name) {
                using enum detail::Option::Kind;
                BOOST_TEST(is_refused(*algorithm, option.name, "many"));
                BOOST_TEST(is_refused(*algorithm, option.name, -1.0) == (option.kind != toggle));
                BOOST_TEST((option.kind != whole || is_refused(*algorithm, option.name, 1.5)));
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(a_row_fits_what_its_struct_does) {
    const detail::Problem problem = problem_with({});
    const Gram gram = problem.gram(0);
    const auto agrees = [&](const Model& direct, detail::OptionValues options) {
        const Model model = detail::algorithm_of(direct).fit(problem_with(std::move(options)), {});
        return arma::approx_equal(model.expansion()(*problem.samples),
                                  direct.expansion()(*problem.samples), "absdiff", 0.0);
    };
    BOOST_TEST(agrees(Svc{.c = 7}.fit(gram, *problem.labels), {{"c", 7.0}}));
    BOOST_TEST(!agrees(Svc{.c = 7}.fit(gram, *problem.labels), {}));
    BOOST_TEST(agrees(OneClassSvm{.nu = 0.2}.fit(gram), {{"nu", 0.2}}));
    BOOST_TEST(agrees(KernelRidge{.lambda = 0.1, .intercept = false}.fit(gram, problem.targets),
                      {{"lambda", 0.1}, {"no-intercept", 1.0}}));
    BOOST_TEST(
        agrees(KernelCca{.components = 1}.fit(gram, problem.gram(1)), {{"components", 1.0}}));
    BOOST_TEST(agrees(KernelIca{.contrast = Contrast::kcca}.fit(*problem.samples),
                      {{"contrast", "kcca"}}));
}

BOOST_AUTO_TEST_CASE(a_state_reads_back_all_that_it_wrote) {
    for (const detail::Algorithm* algorithm : detail::all_algorithms()) {
        const auto arrays_of = [&](const std::any& state) {
            detail::FieldWriter writer;
            algorithm->state.write(state, writer);
            detail::NamedArrays arrays;
            for (const auto& [name, values] : writer.reals) {
                arrays.reals[name] = {values.begin(), values.end()};
            }
            for (const auto& [name, values] : writer.integers) {
                arrays.integers[name] = {values.begin(), values.end()};
            }
            return arrays;
        };
        const Model model = algorithm->fit(problem_with({}), {});
        const detail::NamedArrays written = arrays_of(detail::impl(model).state);
        detail::NamedArrays left = written;
        detail::FieldReader reader(left);
        const detail::NamedArrays again = arrays_of(algorithm->state.read(reader));
        BOOST_TEST((left.reals.empty() && left.integers.empty()), algorithm->name);
        BOOST_TEST((again.reals == written.reals && again.integers == written.integers),
                   algorithm->name);
        BOOST_CHECK_THROW(algorithm->state.read(reader), DataError);
    }
}

BOOST_AUTO_TEST_SUITE_END()

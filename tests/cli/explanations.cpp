#include "support/shell.hpp"

using namespace mercer;
using namespace mercer::test;

BOOST_AUTO_TEST_SUITE(cli_explanations)

/// `y` is 3·a, plus 2 if the shop is in the north. `base` is noise, and `grade` classes `a`.
struct Shops : Shell {
    Shops() {
        Random random(7);
        std::string text = "a,shop,base,opened,grade,y\n";
        for (int i = 0; i < 120; ++i) {
            const double a = random.uniform(-1, 1);
            const double blurred = a + random.uniform(-0.3, 0.3);
            text += fmt::format("{},{},{},20{}-03-{},{},{}\n", a,
                                std::array{"north", "south", "<east>"}[i % 3], random.uniform(),
                                10 + i % 13, 10 + i % 17,
                                blurred < -0.3  ? "low"
                                : blurred < 0.3 ? "mid"
                                                : "top",
                                3 * a + (i % 3 == 0 ? 2 : 0));
        }
        write("d", text);
    }

    Table table(const std::string& name) const { return read_table(path(name)); }
    static double number(const Table& table, Index row, const std::string& column) {
        const auto place = std::ranges::find(table.names(), column) - table.names().begin();
        return std::stod(std::string(table.cell(row, place)));
    }
};

BOOST_FIXTURE_TEST_CASE(rows_are_explained_by_the_tables_own_columns, Shops) {
    json("mercer train d -o m --algorithm ridge --kernel linear --lambda 1e-6 --ignore "
         "grade,opened");
    json("mercer explain m d --rows --background d --keep grade -o values --plot f");
    const Table data = table("d");
    const Table values = table("values");
    BOOST_TEST(values.names() == (std::vector<std::string>{"row", "grade", "prediction", "_base",
                                                           "a", "shop", "base"}));
    BOOST_TEST_REQUIRE(values.size() == 120);
    double mean = 0;
    for (Index i = 0; i < 120; ++i) {
        mean += number(data, i, "a") / 120;
    }
    for (Index i = 0; i < 120; ++i) {
        BOOST_TEST(near(number(values, i, "a"), 3 * (number(data, i, "a") - mean), 1e-5));
        BOOST_TEST(near(number(values, i, "shop"), i % 3 == 0 ? 4.0 / 3 : -2.0 / 3, 1e-5));
        BOOST_TEST(near(number(values, i, "base"), 0, 1e-5));
        BOOST_TEST(near(number(values, i, "prediction"), number(data, i, "y"), 1e-5));
    }
    BOOST_TEST(contains(read("f"), "a dot for each of 120 rows"));

    const auto one = json("mercer explain m d --row 3 --background d --plot f");
    BOOST_TEST(near(one["values"][0][0].get<double>(), number(values, 2, "a"), 1e-12));
    BOOST_TEST(contains(read("f"), "shop = &lt;east&gt;"));
}

BOOST_FIXTURE_TEST_CASE(a_file_of_one_row_is_compared_with_the_training_rows, Shops) {
    json("mercer train d -o m --ignore grade");
    const auto found = json("head -2 d >one && mercer explain m one --rows");
    BOOST_TEST(contains(found["background"].get<std::string>(), "training rows"));
    const std::vector<double> values = found["values"][0];
    BOOST_TEST(near(std::reduce(values.begin(), values.end(), found["base"].get<double>()),
                    json("mercer predict m one")["prediction"][0].get<double>(), 1e-9));
    BOOST_TEST(values[1] > 1);

    for (const std::string flags : {"svr", "ridge --rank 20", "ridge --rank 20 --basis fourier"}) {
        json("mercer train d -o m --ignore grade --algorithm " + flags);
        expect_failure("head -3 d >two && mercer explain m two --rows", 1, "--background");
    }
}

BOOST_FIXTURE_TEST_CASE(a_classifier_has_a_line_for_each_decision_value, Shops) {
    json("mercer train d -o m --algorithm svc --target grade --ignore y");
    json("mercer explain m d --row 5 -o values --plot f");
    json("mercer predict m d --decision-values -o decisions");
    const Table values = table("values");
    BOOST_TEST_REQUIRE(values.size() == 3);
    for (Index k = 0; k < 3; ++k) {
        BOOST_TEST(near(number(values, k, "decision"),
                        number(table("decisions"), 4, std::string(values.cell(k, 1))), 1e-10));
    }
    json("mercer train test -o digits --algorithm svc");
    BOOST_TEST(json("mercer explain digits train --row 1")["functions"].size() == 45);

    expect_failure("mercer explain m d --row 121", 2, "from 1 to 120");
    expect_failure("mercer explain m d --rows --repeats 2", 2, "is for shuffling");
    expect_failure("mercer explain m d --background d", 2, "only with --rows");
    expect_failure("cp d b && mercer explain m d --rows --background b -o b", 2, "would be lost");
}

BOOST_FIXTURE_TEST_CASE(a_classifiers_figure_rings_every_mistake_and_has_its_curves, Shops) {
    Random random(8);
    std::string text = "a,b,c,y\n";
    for (int i = 0; i < 900; ++i) {
        const double a = random.uniform();
        text += fmt::format("{},{},{},{}\n", a, random.uniform(), random.uniform(),
                            random.uniform() < a ? "yes" : "no");
    }
    write("noisy", text);
    for (const std::string algorithm : {"logistic", "svc"}) {
        json("mercer train noisy -o m --algorithm " + algorithm);
        json("mercer plot m noisy -o f");
        const auto scores = json("mercer predict m noisy --metric auc");
        const auto wrong = std::lround(900 * (1 - scores["accuracy"].get<double>()));
        const std::string figure = read("f");
        Index rings = 0;
        for (std::size_t at = 0; (at = figure.find("<circle cx", at + 1)) != std::string::npos;) {
            ++rings;
        }
        BOOST_TEST((wrong > 100 && rings == wrong));
        BOOST_TEST(contains(figure, fmt::format("AUC {:.3f}: yes", scores["auc"].get<double>())));
        BOOST_TEST((figure.find("Calibration") != std::string::npos) == (algorithm == "logistic"));
    }
}

BOOST_FIXTURE_TEST_CASE(the_effect_of_any_kind_of_column_is_drawn, Shops) {
    for (const std::string flags : {"--ignore grade", "--target grade --ignore y",
                                    "--target grade --algorithm svc", "--algorithm pca"}) {
        json("mercer train d -o m " + flags);
        for (const auto& [column, text] :
             {std::pair{"a", "The effect of a"}, {"SHOP", "&lt;east&gt;"}, {"4", "2010-03-10"}}) {
            json(fmt::format("mercer plot m d -o f --effect {}", column));
            BOOST_TEST(contains(read("f"), text));
        }
    }
    expect_failure("mercer train d -o m && mercer plot m d -o f --effect y", 2,
                   "must be one column");
    expect_failure("head -2 d >one && mercer plot m one -o f --effect a", 1,
                   "fewer than two values");
}

BOOST_AUTO_TEST_SUITE_END()

#include "support/shell.hpp"

#include <boost/algorithm/string.hpp>

using namespace mercer;
using namespace mercer::test;

BOOST_FIXTURE_TEST_SUITE(cli_tables, Shell)

const std::string clean =
    "length,mass,site,kind\n1.5,1200,north,cat\n2.25,,south,cat\n-3.5,900,,dog\n"
    "4.5,4000,north,dog\n0.5,1100,south,cat\n5.75,3500,north,dog\n";

std::string changed(std::initializer_list<std::pair<const char*, const char*>> changes) {
    std::string text = clean;
    for (const auto& [from, to] : changes) {
        boost::replace_all(text, from, to);
    }
    return text;
}

BOOST_AUTO_TEST_CASE(every_form_gives_the_clean_result) {
    const auto result = [&](const std::string& text, const std::string& flags = "") {
        write("d", text);
        BOOST_TEST(run("mercer train d -o m --quiet " + flags +
                       " && mercer predict m d --decision-values " + flags) == 0,
                   text << err);
        return out;
    };
    const std::string expected = result(clean);
    BOOST_TEST(expected.starts_with("prediction,decision_dog_vs_cat\ncat,-"));
    const std::string body = clean.substr(clean.find('\n') + 1);
    for (const std::string& text : {changed({{",", ";"}}),
                                    changed({{",", ";"}, {".", ","}}),
                                    changed({{",", "\t"}}),
                                    changed({{",", "\t"}, {".", ","}}),
                                    changed({{",,", ",NA,"}, {",", "   "}}),
                                    changed({{",", " , "}}),
                                    changed({{"\n", "\r\n"}}),
                                    changed({{"\n", "\r"}}),
                                    changed({{"\n", ",\n"}}),
                                    changed({{"\n", "\n\n,,,\n"}}),
                                    changed({{"north", "\"north\""}, {"1200", "\"1,200\""}}),
                                    changed({{",", ";"}, {".", ","}, {"1200", "1.200"}}),
                                    changed({{"900", "$900"}, {"-3.5", "(3.5)"}, {"0.5", "50%"}}),
                                    changed({{"0,north,dog", "0,North,DOG"}, {"mass", "MASS"}}),
                                    changed({{",,", ",n/a,"}}),
                                    "\xEF\xBB\xBF" + clean,
                                    "Animals of 2024\n\n" + clean,
                                    "Animals,,,\nExported,2024-01-05,,\n,,,\n" + clean,
                                    "# a note\n" + clean,
                                    "sep=;\n" + changed({{",", ";"}}),
                                    body,
                                    "Animals\n" + body,
                                    clean.substr(0, clean.size() - 1)}) {
        BOOST_TEST(result(text) == expected, text << " gave " << out);
    }
    write("d", changed({{"north", "n\xF6rth"}}));
    expect_failure("mercer train d -o m", 1,
                   "line 2: is not UTF-8 text. Name its encoding, as in --encoding");
    BOOST_TEST(result(read("d"), "--encoding latin1") == expected);
    write("d", clean);
    expect_failure("iconv -t UTF-16 d >wide && mercer train wide -o m", 1, "--encoding");
    BOOST_TEST(result(read("wide"), "--encoding UTF-16") == expected);
}

BOOST_AUTO_TEST_CASE(what_is_wrong_or_ambiguous_is_named) {
    for (const auto& [text, message] : std::map<std::string, std::string>{
             {changed({{"900", "heavy"}}),
              "d, line 4, column 'mass': 'heavy' is not a finite number"},
             {changed({{"900", "inf"}}), "line 4"},
             {changed({{"900,", ""}}), "line 4: has 3 cells"},
             {changed({{"900", "\"900"}}), "never closed"},
             {changed({{"mass", "length"}}), "both named"},
             {"a;b\n1,200;x\n3,400;y\n", "--decimal"},
             {"1,2,x,4\n1,2,3,4\n5,6,7,8\n", "--header"},
             {"a,b\n", "is empty"}}) {
        write("d", text);
        expect_failure("mercer train d -o m", 1, message);
    }
    write("d", clean);
    expect_failure("mercer train d -o m --target weight", 1, "one of: length, mass, site, kind");
    expect_failure("mercer train d -o m --algorithm svr", 1, "'cat' is not a finite number");
    expect_failure("mercer train train -o m --target 1", 2, "is for tables");
}

BOOST_AUTO_TEST_CASE(prediction_matches_columns_by_name) {
    write("d", clean);
    json("mercer train d -o m --target KIND --algorithm logistic");
    BOOST_TEST(contains(err, "  number    mass\n  category  site\n  target    kind"));
    const auto whole = json("mercer predict m d");
    write("new", "Site,who,Mass,Length\nsouth,Ann,1200,2.25\nmoon,-4,1,1\n"); // 1200 is the median
    const auto part = json("mercer predict m new --keep who");
    BOOST_TEST(near(part["probability_dog"][0].get<double>(),
                    whole["probability_dog"][1].get<double>(), 1e-12));
    BOOST_TEST((contains(err, "line 3, column 'Site': 'moon'") && part["kept"]["who"][0] == "Ann" &&
                !part.contains("accuracy")));
    expect_failure("cut -d, -f1,2 new | mercer predict m -", 1,
                   "lacks columns that the model reads: 'length', 'mass'");

    const Model model = load(path("m"));
    BOOST_TEST((input_columns(model) == std::vector<std::string>{"length", "mass", "site"}));
    BOOST_TEST(near(model.probabilities(encode(
                        model, Table({"site", "mass", "length"}, {{"south", "", "2.25"}})))[1],
                    part["probability_dog"][0].get<double>(), 1e-12));
}

BOOST_AUTO_TEST_CASE(doubtful_columns_get_warnings) {
    std::string text = "row,day,unit,code,x,y\n";
    for (int i = 0; i < 20; ++i) {
        text += fmt::format("{},2024-01-{:02},kg,A{},{},{}\n", i, 1 + i / 4, i, i * i % 7,
                            i == 3       ? ""
                            : i % 2 == 0 ? "p"
                                         : "q");
    }
    write("d", text);
    BOOST_TEST((json("mercer train d -o m")["samples"] == 19));
    for (const char* part :
         {"'row' looks like an id", "'day' looks like dates", "'unit' is constant",
          "'code' looks like an id", "1 rows have no target"}) {
        BOOST_TEST(contains(err, part));
    }
    BOOST_TEST((json("mercer train d -o m --ignore 1,day --ignore unit,code")["features"] == 1));
}

BOOST_AUTO_TEST_CASE(a_string_kernel_takes_the_text) {
    write("d", "in, n1, 1, ACGTAC\nin, n2, 2, ACGTTC\nout, n3, 3, TTTTAA\nout, n4, 4, TTGTAA\n");
    expect_failure("mercer train d -o m --target 1 --kernel spectrum", 1, "--ignore");
    expect_failure("mercer train d -o m --target 1 --ignore 2 --kernel spectrum", 1,
                   "only strings");
    json("mercer train d -o m --target 1 --ignore 2,3 --kernel weighted_degree");
    BOOST_TEST((json("mercer predict m d")["accuracy"] == 1));
    BOOST_TEST(contains(
        json("mercer train d -o m --target 1 --ignore 2 --kernel 'spectrum + linear'")["kernel"]
            .get<std::string>(),
        "part(standardize(linear()), index=0)"));
    BOOST_TEST((json("mercer predict m d")["accuracy"] == 1));
}

BOOST_AUTO_TEST_CASE(text_stays_text) {
    write("d", "x,<y>,z\n0,0,<b>&\n1,1,=1+1\n2,0,-5\n");
    BOOST_TEST(
        run("mercer train d -o m --c 100 --quiet && mercer plot m d -o f && mercer predict m d") ==
            0,
        err);
    BOOST_TEST(out == "prediction\n<b>&\n'=1+1\n-5\n");
    BOOST_TEST((contains(read("f"), ">&lt;b&gt;&amp;</text>") &&
                contains(read("f"), ">&lt;y&gt;</text>")));
}

BOOST_AUTO_TEST_CASE(numbers_that_read_two_ways_are_not_guessed) {
    for (const auto& [text, message] : std::map<std::string, std::string>{
             {"400,410,class\n1,2,yes\n3,4,no\n2,1,yes\n5,3,no\n", "--header"},
             {"x\n4,9\n5,5\n", "--separator"},
             {"z;y\n950;a\n1.200;b\n", "--decimal"},
             {"Größe,y\n1,a\n2,a\nü,b\n", "column 'Größe': 'ü' is not"}}) {
        write("d", text);
        expect_failure("mercer train d -o m", 1, message);
    }
    write("d", ",0,1,2\n0,5,1,0\n1,6,2,1\n");
    BOOST_TEST((json("mercer train d -o m")["samples"] == 2));
    write("d", "400,410,class\n1,2,007\n3,4,010\n2,1,007\n5,3,010\n");
    json("mercer train d -o m --target class");
    BOOST_TEST((json("cut -d, -f1,2 d | mercer predict m -")["prediction"] ==
                nlohmann::json{"007", "010", "007", "010"}));
}

BOOST_AUTO_TEST_CASE(several_targets_keep_their_names) {
    write("d", "a,x,b\n1,0,100\n1,1,100\n");
    json("mercer train d -o m --algorithm ridge --target b,a");
    const auto report = json("mercer predict m d");
    BOOST_TEST(
        (report["prediction_a"][0] == 1 && report["prediction_b"][0] == 100 && report["r2"] == 1));
}

BOOST_AUTO_TEST_CASE(units_spellings_and_quantities_get_warnings) {
    std::string text = "mass,box,turn,y\n";
    for (int i = 0; i < 60; ++i) {
        text += fmt::format("{} kg,{},{},{}\n", i % 12, i == 3 ? "tube." : "tube", i % 7, i % 25);
    }
    write("d", text);
    json("mercer train d -o m");
    for (const char* part :
         {"'mass' looks like numbers", "has 'tube' and 'tube.'", "use regression"}) {
        BOOST_TEST(contains(err, part));
    }
    BOOST_TEST(!contains(err, "like an id"));
}

BOOST_AUTO_TEST_CASE(only_kernels_that_it_suits_are_scaled_by_default) {
    write("d", "a,b,y\n1,0,1\n0,1,2\n1,1,4\n");
    const auto is_scaled = [&](const std::string& kernel) {
        return json("mercer train d -o m --algorithm ridge --kernel '" + kernel + "'")["kernel"]
            .get<std::string>()
            .starts_with("standardize");
    };
    for (const char* kernel : {"rbf", "linear", "polynomial", "sigmoid", "laplacian", "matern",
                               "rational_quadratic", "normalize(rbf + linear)"}) {
        BOOST_TEST(is_scaled(kernel), kernel);
    }
    for (const char* kernel :
         {"tanimoto", "2*tanimoto + constant", "cosine", "chi2", "histogram_intersection",
          "periodic * rbf", "bilinear(matrix=[[2, 1], [1, 2]])",
          "length_scales(rbf, scales=[1, 9])"}) {
        BOOST_TEST(!is_scaled(kernel), kernel);
    }
}

BOOST_AUTO_TEST_SUITE_END()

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
        BOOST_TEST(run("mercer train d -o m --algorithm svc --quiet " + flags +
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

BOOST_AUTO_TEST_CASE(a_header_is_found_above_a_row_of_gaps_and_by_its_positions) {
    const std::string rest = "north,31,52000,no\nsouth,45,61000,yes\neast,28,39000,no\n";
    for (const std::string gap : {"-", "--", "none", "?", ""}) {
        write("d", fmt::format("site,age,income,buys\nsouth,{0},{0},yes\n{1}", gap, rest));
        for (const std::optional<bool> header : {std::optional<bool>(), std::optional(true)}) {
            const Table table = read_table(path("d"), {.header = header});
            BOOST_TEST((table.size() == 4 && table.names()[1] == "age"), gap);
        }
    }
    for (const char* text : {",0\n0,1.5\n1,2.5\n2,0.5\n3,1\n4,7\n", "0\n1.5\n2.5\n0.5\n1.25\n7.5\n",
                             "0,1\n1.5,cat\n2.5,dog\n0.5,cat\n1.25,dog\n7.5,cat\n"}) {
        BOOST_TEST(read_table(write("d", text)).size() == 5, text);
    }
    const Table titled = read_table(write("d", "Report 2024\n\nmass\n1.5\n2\n4\n"));
    BOOST_TEST((titled.size() == 3 && titled.names()[0] == "mass"));
    BOOST_TEST(read_table(write("d", "0\n0.5\n1.5\n2.5\n3.5\n4.5\n")).size() == 6);
}

BOOST_AUTO_TEST_CASE(the_last_letter_of_a_file_is_decoded) {
    const Table table = read_table(write("d", "x,buys\n1,no\n2,yes"), {.encoding = "windows-1258"});
    BOOST_TEST(table.cell(1, 1) == "yes");
}

BOOST_AUTO_TEST_CASE(prediction_matches_columns_by_name) {
    write("d", clean);
    json("mercer train d -o m --target KIND --algorithm logistic");
    BOOST_TEST(contains(err, "  number    mass\n  category  site\n  target    kind"));
    const auto whole = json("mercer predict m d");
    write("new", "Site,who,Mass,Length\nsouth,Ann,NA,2.25\nmoon,-4,1,1\n");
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
    for (const char* part : {"id        row", "date      day", "'unit' is constant",
                             "id        code", "1 rows have no target"}) {
        BOOST_TEST(contains(err, part));
    }
    BOOST_TEST((json("mercer train d -o m --ignore 1,day --ignore unit,code")["features"] == 1));
}

BOOST_AUTO_TEST_CASE(a_string_kernel_takes_the_text) {
    write("d", "in, n1, 1, ACGTAC\nin, n2, 2, ACGTTC\nout, n3, 3, TTTTAA\nout, n4, 4, TTGTAA\n");
    expect_failure("mercer train d -o m --target 1 --kernel spectrum", 1, "--text");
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
        text += fmt::format("{}+ kg,{},{},{}\n", i % 12, i == 3 ? "tube." : "tube", i % 7, i % 25);
    }
    write("d", text);
    json("mercer train d -o m --algorithm svc");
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

BOOST_AUTO_TEST_CASE(rows_that_are_not_data_are_left_out_with_a_warning) {
    const auto result = [&](const std::string& text) {
        write("d", text);
        BOOST_TEST(run("mercer train d -o m --quiet && mercer predict m d --decision-values --keep "
                       "length") == 0,
                   text << err);
        return out;
    };
    const std::string expected = result(clean);
    const std::string header = "length,mass,site,kind\n";
    const std::string body = clean.substr(header.size());
    for (const auto& [text, warning] : std::map<std::string, std::string>{
             {clean + "11,10700,,Total\n", "line 8: is a row of totals"},
             {clean + "Total,10700,,\n", "totals"},
             {clean + "11,10700,,\n", "totals"},
             {clean + "11,10700,Sum,\n1.83,2140,Average,\n\nSource: the keepers, 2024\n", "a note"},
             {header + "cm,g,,\n" + body, "line 2: is a row of units"},
             {"Animals\n" + header + "(cm),(g),-,-\n" + body, "units"},
             {changed({{",,south", ",#DIV/0!,south"}}), "'#DIV/0!' is a formula's error"},
             {changed({{"4.5", "\n,,,\n4.5"}}),
              "line 5: is empty, and is left out (2 such rows)"}}) {
        BOOST_TEST(result(text) == expected, text << " gave " << out);
        BOOST_TEST(contains(err, warning));
    }
    // The last row of this one is the sum of the others by chance.
    write("d", "x,y\n0,0\n1,0\n2,1\n3,1\n");
    BOOST_TEST((json("mercer train d -o m")["samples"] == 4 && !contains(err, "totals")));
    write("d", "firm,x,y\nShell,1,a\nEni,2,b\nRepsol,4,a\nTotal,3,b\n");
    BOOST_TEST((json("mercer train d -o m")["samples"] == 4));
}

BOOST_AUTO_TEST_CASE(rows_may_omit_their_last_empty_cells) {
    const auto objective = [&](const std::string& text) {
        write("d", text);
        return json("mercer train d -o m --target y")["objective"].get<double>();
    };
    const std::string whole = "y,a,b,note\np,1,2,\nq,3,,\np,2,2,old\nq,5,1,\np,0,,\nq,4,7,\n";
    const std::string cut =
        boost::replace_all_copy(boost::replace_all_copy(whole, ",\n", "\n"), ",\n", "\n");
    const double expected = objective(whole);
    BOOST_TEST(objective(cut) == expected);
    BOOST_TEST(objective(boost::replace_all_copy(cut, ",", "\t")) == expected);
    BOOST_TEST(contains(err, "taken as missing"));
}

BOOST_AUTO_TEST_CASE(text_after_a_closing_quote_stays_in_its_cell) {
    const Table table = read_table(
        write("d", "title\tstars\n\"Jaws\" review\t5\nplain\t4\n12\" single\t3\n\"Up\" again\t2\n"
                   "\"two\nlines, \"\"quoted\"\"\"\t1\nlast\t0\n"));
    BOOST_TEST_REQUIRE(table.size() == 6);
    BOOST_TEST((table.cell(0, 0) == "Jaws review" && table.cell(2, 0) == "12\" single" &&
                table.cell(4, 0) == "two\nlines, \"quoted\""));
    write("d", "title\tstars\n\"Jaws\t5\nplain\t4\n\"Up\t2\nlast\t0\n");
    expect_failure("mercer train d -o m", 1, "line 2: a quote is never closed");
}

BOOST_AUTO_TEST_CASE(spellings_of_one_category_or_name_are_one) {
    write("d", "g\u00E9nre,y\ncaf\u00E9,\u00E9t\u00E9\ncafe\u0301,e\u0301te\u0301\nCAF\u00C9,"
               "\u00C9T\u00C9\ntea,no\n\uFF54\uFF45\uFF41,\uFF4E\uFF4F\n");
    const auto report = json("mercer train d -o m --c 100");
    BOOST_TEST((report["features"] == 2 + 1 && report["classes"].size() == 2));
    write("new", "ge\u0301nre,y\ncafe\u0301,e\u0301te\u0301\n");
    BOOST_TEST((json("mercer predict m new")["accuracy"] == 1 && err.empty()));
}

BOOST_AUTO_TEST_CASE(arff_is_read_as_it_declares) {
    write("d", "% a comment\n@RELATION pets\n@attribute 'body mass' numeric\n@attribute legs {2, "
               "4}\n@attribute kind {'a cat', dog}\n"
               "@DATA\n1.5, 4, 'a cat'\n?,2,dog % late\n{0 3, 2 dog}\n{1 4}\n");
    write("same", "body mass,legs,kind\n1.5,4,a cat\n,2,dog\n3,2,dog\n0,4,a cat\n");
    BOOST_TEST(json("mercer train d -o m")["objective"] ==
               json("mercer train same -o m --categories legs")["objective"]);
    BOOST_TEST((json("mercer predict m d")["accuracy"] == 1));
    expect_failure("echo 1,2 >>d && mercer train d -o m", 1, "line 11: has 2 values, but 3");
}

BOOST_AUTO_TEST_CASE(formats_that_are_not_read_are_named) {
    using namespace std::string_literals;
    for (const auto& [bytes, name] :
         std::map<std::string, std::string>{{"@one\nACGT\n+\nIIII\n", "FASTQ"},
                                            {"1,3 1:0.5 4:1\n2 1:1\n", "multi-label"},
                                            {"1,3 1:0.5\n2,4 1:1\n", "multi-label"},
                                            {"PK\x03\x04\x14\0\0\0x.npy"s, ".npz"},
                                            {"PK\x03\x04\x14\0xl/workbook.xml"s, ".xlsx"},
                                            {"\xFD"
                                             "7zXZ\0\0"s,
                                             "xz"},
                                            {"PAR1\x15\x04", "Parquet"},
                                            {"[{\"a\": 1}]", "JSON"}}) {
        write("d", bytes);
        expect_failure("mercer train d -o m", 1, name);
        BOOST_TEST(throws([&] { read_libsvm(path("d")); }, name));
    }
    write("d", ">50K,1\n<=50K,2\n>50K,0\n");
    BOOST_TEST((json("mercer train d -o m --target 1")["samples"] == 3));
}

BOOST_AUTO_TEST_CASE(half_floats_and_numbers_too_small_to_hold_are_read) {
    using namespace std::string_literals;
    const std::string header = "{'descr': '<f2', 'fortran_order': False, 'shape': (4,), }\n";
    const std::string bytes = "\x93NUMPY\x01\0"s + static_cast<char>(header.size()) + '\0' +
                              header + "\x00\x3E\x00\xC0\x01\x00\xFF\x7B"s;
    BOOST_TEST(arma::all(read_array(write("d", bytes)).to_matrix().as_col() ==
                         arma::vec{1.5, -2, 0x1p-24, 65504}));
    BOOST_TEST(near(read_libsvm(write("d", "1 1:1e-400 2:-0.5E-99999 3:2\n")).samples.to_matrix(),
                    arma::rowvec{0, 0, 2}, 0));
    BOOST_TEST(throws([&] { read_libsvm(write("d", "1 1:1" + std::string(400, '0') + "e-2\n")); },
                      "finite"));
    write("d", "x,y\n1e-400,a\n1,b\n");
    BOOST_TEST((json("mercer train d -o m")["features"] == 1));
}

BOOST_AUTO_TEST_CASE(labels_that_the_model_never_saw_get_a_warning) {
    write("d", "x,y\n0,<=50K\n1,<=50K\n2,>50K\n3,>50K\n");
    write("new", "x,y\n0,<=50K\n3,>50K.\n");
    json("mercer train d -o m");
    const auto report = json("mercer predict m new");
    BOOST_TEST((report["accuracy"] == 0.5 &&
                contains(report["warnings"][0].get<std::string>(), "never saw, such as '>50K.'")));
    write("d",
          "x,y\n0,9007199254740992\n1,9007199254740992\n2,9007199254740993\n3,9007199254740993\n");
    json("mercer train d -o m");
    BOOST_TEST((json("mercer predict m d")["accuracy"] == 1 && err.empty()));
    save(Svc().fit(Gram(rbf(), points({0, 1, 2, 3})),
                   {1LL << 53, 1LL << 53, (1LL << 53) + 1, (1LL << 53) + 1}),
         path("m"));
    BOOST_TEST((json("mercer predict m d --target y")["prediction"][3] == "9007199254740993" &&
                err.empty()));
    write("gaps", "0 1:0\n\n1 1:3\n\n");
    json("mercer predict m gaps");
    BOOST_TEST(contains(err, "line 2: is empty, and is left out (1 such"));
}

BOOST_AUTO_TEST_CASE(rows_of_weight_zero_play_no_part) {
    write("d", "x,site,y\n0,a,0\n1,a,0\n2,a,1\n3,a,1\n");
    write("more", "x,site,y\n0,a,0\n1,a,0\n2,a,1\n3,a,1\n1000,b,1\n");
    write("w", "1\n1\n1\n1\n0\n");
    const auto values = [&](const std::string& job) {
        json("mercer train -o m " + job + (contains(job, "algorithm") ? "" : " --algorithm svc"));
        return arma::vec(json("mercer predict m d --decision-values")["decision_1_vs_0"]
                             .get<std::vector<double>>());
    };
    BOOST_TEST(
        near(values("more --weights w --ignore site"), arma::vec{-1, -0.79249, 0.79249, 1}, 1e-3));
    for (const std::string flags : {"", " --scale none", " --rank 2", " --rank 8 --basis fourier",
                                    " --algorithm logistic", " --kernel sigmoid --repair flip"}) {
        BOOST_TEST(near(values("more --weights w" + flags), values("d" + flags), 2e-3), flags);
    }
    write("more", read("d") + "1000,b,2\n");
    BOOST_TEST(near(values("more --class-weights 2=0"), values("d"), 2e-3));
}

BOOST_AUTO_TEST_CASE(many_categories_are_sparse_and_give_the_dense_result) {
    std::string text = "x,tag,y\n";
    arma::mat x(900, 302, arma::fill::zeros); // the last is for an unseen tag
    arma::vec y(900);
    for (int i = 0; i < 900; ++i) {
        x(i, 0) = i % 7;
        x(i, 1 + i % 300) = 1;
        y[i] = i % 7 + i % 3;
        text += fmt::format("{},t{:03},{}\n", i % 7, i % 300, y[i]);
    }
    write("d", text);
    json("mercer train d -o m --algorithm ridge");
    const Model model = load(path("m"));
    const Samples encoded = encode(model, read_table(path("d")));
    BOOST_TEST((encoded.kind() == Samples::Kind::sparse && near(encoded.to_matrix(), x, 0)));
    x.col(0) = (x.col(0) - arma::mean(x.col(0))) / arma::stddev(x.col(0), 1);
    const Samples scaled = Samples::rows(x);
    BOOST_TEST(near(model.predict(encoded),
                    KernelRidge().fit(Gram(rbf(), scaled), y).predict(scaled), 1e-6));
}

BOOST_AUTO_TEST_CASE(too_many_classes_are_refused_before_the_landmarks) {
    std::string text = "x,y\n";
    for (int i = 0; i < 3000; ++i) {
        text += fmt::format("{},{}\n", i % 11, i);
    }
    write("d", text);
    for (const char* command : {"train", "tune"}) { // the landmarks would meet the time limit first
        expect_failure(
            fmt::format("mercer {} d -o m --task classes --rank 1000 --time-limit 1e-9", command),
            1, "3000 classes");
    }
}

BOOST_AUTO_TEST_SUITE_END()

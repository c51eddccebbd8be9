#include "support/shell.hpp"

using namespace mercer;
using namespace mercer::test;

BOOST_FIXTURE_TEST_SUITE(cli_units, Shell)

using Forms = std::vector<std::string>;

/// The rows take turns at the forms, which are given the mass. `price_form` is given the price.
std::string parcels(const Forms& mass_forms, const std::string& price_form = "{:.2f}",
                    int size = 40) {
    std::string text = "mass;length;price\n";
    for (int i = 0; i < size; ++i) {
        const double mass = 1.5 * (i * 7 % 41 + 1);
        const int length = i * i % 17;
        text += fmt::format(
            "{};{};{}\n", fmt::format(fmt::runtime(mass_forms[i % mass_forms.size()]), mass),
            length, fmt::format(fmt::runtime(price_form), std::sqrt(mass) + length / 10.0));
    }
    return text;
}

std::vector<double> predictions(Shell& shell, const std::string& training,
                                const std::string& later) {
    shell.write("d", training);
    shell.write("new", later);
    shell.json("mercer train d -o m --algorithm ridge");
    return shell.json("mercer predict m new")["prediction"].get<std::vector<double>>();
}

BOOST_AUTO_TEST_CASE(numbers_with_one_unit_give_the_model_of_the_bare_numbers) {
    const std::string bare = parcels({"{}"});
    const std::vector<double> expected = predictions(*this, bare, bare);
    for (const Forms& forms : {Forms{"{} kg"},
                               {"{}kg"},
                               {"{} °C"},
                               {"{} m2"},
                               {"{} sq ft"},
                               {"{:e} km/h"},
                               {"{} lb", "{} LBS", "{}\xC2\xA0lbs"}}) {
        BOOST_TEST_INFO_SCOPE(forms[0]);
        std::string text = parcels(forms);
        BOOST_TEST(predictions(*this, text, text) == expected);
        BOOST_TEST(predictions(*this, text, bare) == expected);
        std::ranges::replace(text, '.', ',');
        BOOST_TEST(predictions(*this, text, text) == expected);
    }
}

BOOST_AUTO_TEST_CASE(zeros_and_gaps_need_no_unit) {
    const std::string bare = parcels({"0", "", "{}", "NA", "{}"});
    const std::string with_units = parcels({"0", "-", "{} kg", "null kg", "{} kg"});
    BOOST_TEST(predictions(*this, with_units, with_units) == predictions(*this, bare, bare));
}

BOOST_AUTO_TEST_CASE(titles_and_headers_are_found_where_every_cell_has_a_unit) {
    std::string bare;
    std::string rows;
    for (int i = 0; i < 30; ++i) {
        bare += fmt::format("{},5;{},25\n", i * 7 % 31, i * i % 17);
        rows += fmt::format("{},5 kg;{},25 m\n", i * 7 % 31, i * i % 17);
    }
    const std::vector<double> expected = predictions(*this, bare, bare);
    for (const std::string top : {"", "a;b\n", "2024 report;\n;\na;b\n", "400 nm;500 nm\n"}) {
        BOOST_TEST_INFO_SCOPE(top);
        BOOST_TEST(predictions(*this, top + rows, top + rows) == expected);
    }
    BOOST_TEST(predictions(*this, "400 nm;500 nm\n" + bare, bare) == expected);
}

BOOST_AUTO_TEST_CASE(no_row_of_a_short_file_is_taken_for_a_header) {
    const std::string table = parcels({"{} kg"}, "{:.2f} lakh");
    const std::vector<double> expected = predictions(*this, table, table);
    for (int size = 1; size <= 5; ++size) {
        const std::string start = parcels({"{} kg"}, "{:.2f} lakh", size);
        write("new", start.substr(start.find('\n') + 1));
        const auto found = json("mercer predict m new")["prediction"].get<std::vector<double>>();
        BOOST_REQUIRE(std::ssize(found) == size);
        BOOST_TEST(found[0] == expected[0], boost::test_tools::tolerance(1e-9));
    }
}

BOOST_AUTO_TEST_CASE(a_target_with_a_unit_is_a_quantity) {
    write("bare", parcels({"{}"}));
    write("d", parcels({"{}"}, "{:.2f} lakh"));
    const auto report = json("mercer train d -o m");
    BOOST_TEST((report["task"] == "quantity"));
    BOOST_TEST((report["held_out"] == json("mercer train bare -o b")["held_out"]));
    BOOST_TEST((json("mercer predict m d")["rmse"] == json("mercer predict b bare")["rmse"]));
}

BOOST_AUTO_TEST_CASE(another_unit_is_never_taken_for_the_same) {
    for (const Forms& forms : {Forms{"{} kg", "{} lb"}, {"{} MW", "{} mW"}, {"{} m", "{} ms"}}) {
        write("d", parcels(forms));
        expect_failure("mercer train d -o m", 1, "line 3, column 'mass'");
        json("mercer train d -o m --algorithm ridge --text mass");
    }
    write("d", parcels({"{}k", "{}"}));
    expect_failure("mercer train d -o m --numbers mass", 1, "'12' is not a number in 'k'");

    write("kg", parcels({"{} kg"}));
    write("lb", parcels({"{} lb"}));
    write("one", parcels({"{} lb"}, "{}", 1));
    write("bare", parcels({"{}"}));
    json("mercer train kg -o m --algorithm ridge");
    expect_failure("mercer predict m one", 1, "is in 'lb', but was in 'kg' in training");
    expect_failure("mercer mmd kg lb", 1, "is in 'lb', but was in 'kg'");
    json("mercer train bare -o m --algorithm ridge");
    expect_failure("mercer predict m one", 1, "is in 'lb', but had no unit in training");
}

BOOST_AUTO_TEST_CASE(codes_addresses_and_a_few_sizes_keep_their_roles) {
    for (const auto& [forms, role] :
         {std::pair{Forms{"{:.0f}A", "{:.0f}B"}, "id"},
          {{"{:.0f} Elm St", "{:.0f} Oak St", "{:.0f} Ash Rd", "{:.0f} Main St", "{:.0f} Broadway"},
           "text"},
          {{"36 months", "60 months"}, "category"},
          {{"1 year", "2 years", "3 years", "4 years", "5 years", "6 years", "10+ years"},
           "category"}}) {
        write("d", parcels(forms));
        BOOST_TEST((json("mercer train d -o m --algorithm ridge")["columns"][role] ==
                    nlohmann::json::array({"mass"})),
                   forms[0]);
    }
}

BOOST_AUTO_TEST_SUITE_END()

#include "support/support.hpp"

#include <mercer/detail/table/dates.hpp>
#include <mercer/detail/table/table_data.hpp>

#include <fmt/format.h>

using namespace mercer;
using namespace mercer::test;

BOOST_FIXTURE_TEST_SUITE(io_tables, Folder)

BOOST_AUTO_TEST_CASE(every_ordinary_spelling_of_a_moment_is_read) {
    constexpr double day = 19'795; // 13 March 2024
    constexpr double afternoon = day + (14 + 30.0 / 60) / 24;
    const std::vector<std::pair<std::string, double>> spellings = {
        {"2024-03-13", day},
        {"2024/3/13", day},
        {"2024.03.13", day},
        {"20240313", day},
        {"13/03/2024", day},
        {"3/13/24", day},
        {"13.03.2024", day},
        {"13.03.24", day},
        {"13 Mar 2024", day},
        {"13-MAR-24", day},
        {"13MAR2024", day},
        {"March 13, 2024", day},
        {"Wednesday, March 13th, 2024", day},
        {"2024年3月13日", day},
        {"2024-03", day - 12},
        {"Mar 2024", day - 12},
        {"03/2024", day - 12},
        {"2024Q1", day - 72},
        {"2024-03-13 14:30", afternoon},
        {"2024-03-13T14:30:00.000000000", afternoon},
        {"2024-03-13T14:30:00Z", afternoon},
        {"2024-03-13 16:30:00+02:00", afternoon},
        {"2024-03-13T09:30:00-0500", afternoon},
        {"20240313T143000", afternoon},
        {"3/13/2024 2:30 PM", afternoon},
        {"3/13/2024 12:00:00 AM", day},
        {"Wed, 13 Mar 2024 14:30:00 GMT", afternoon},
        {"Wed Mar 13 14:30:00 2024", afternoon},
        {"14:30", afternoon - day},
        {"1969-12-31", -1}};
    for (const auto& [text, expected] : spellings) {
        const auto moment = detail::parse_moment(text);
        BOOST_TEST_REQUIRE(moment.has_value(), text);
        BOOST_TEST(near(std::fmax(moment->day_first, moment->month_first), expected, 1e-11), text);
    }
    for (const char* text :
         {"2024", "1.2.10", "2024-02-30", "12-34", "10.0.0.1", "555-12-3456", "march", "3.2024",
          "13/13/2024", "25:61", "A-1-2024", "20241313", "80-89", "-2024-03-13"}) {
        BOOST_TEST(!detail::parse_moment(text), text);
    }
    const detail::Moment doubtful = *detail::parse_moment("03/04/2024");
    BOOST_TEST((doubtful.day_first == day + 21 && doubtful.month_first == day - 9));
}

BOOST_AUTO_TEST_CASE(columns_of_numbers_come_as_a_matrix) {
    const Table table({"a", "word", "b, in cm"}, {{"1", "x", "2.5"}, {"NA", "y", "-4"}});
    const arma::mat found = table.numbers({"b, in cm", "A"});
    BOOST_TEST((found(0, 0) == 2.5 && found(1, 0) == -4 && found(0, 1) == 1));
    BOOST_TEST(std::isnan(found(1, 1)));
    BOOST_CHECK_THROW(table.numbers({"word"}), DataError);
    BOOST_CHECK_THROW(table.numbers({"c"}), DataError);
}

BOOST_AUTO_TEST_CASE(numbers_are_read_to_the_last_bit) {
    Random random(1);
    std::vector<std::vector<std::string>> rows = {{"-0"}, {"5."},  {".5"},      {"-.25"},
                                                  {"+7"}, {"1e3"}, {"99999999"}};
    for (int i = 0; i < 5000; ++i) {
        const double size = std::pow(10, random.whole(-3, 9));
        rows.push_back({fmt::format("{:.{}f}", size * random.uniform(-1, 1), random.whole(0, 9))});
    }
    const std::vector<double> read = detail::impl(Table({"x"}, rows)).numbers(0);
    for (std::size_t i = 0; i < rows.size(); ++i) {
        BOOST_TEST_REQUIRE(read[i] == std::strtod(rows[i][0].c_str(), nullptr), rows[i][0]);
    }
    for (const char* cell : {"1.2.3", "1-2", "12a", "1:5", "1/2", "--5"}) {
        BOOST_TEST(throws([&] { detail::impl(Table({"x"}, {{"1"}, {"2"}, {cell}})).numbers(0); },
                          "not a finite number"));
    }
}

BOOST_AUTO_TEST_CASE(a_file_of_many_pieces_is_read_as_it_was_written) {
    Random random(2);
    const std::array<std::string, 6> forms = {"plain", "a, b", "say \"hi\"", "two\nlines", "é", ""};
    std::vector<std::string> notes;
    std::string text = "x,note,y\r\n";
    while (text.size() < 3'500'000) {
        // The long cell has lines that look like rows, and runs over the end of a piece.
        std::string note = forms.at(random.whole(0, 5));
        for (int line = 0; notes.size() == 30'000 && line < 120'000; ++line) {
            note += "1,\"q\",2\n3";
        }
        std::string quoted;
        std::ranges::for_each(note, [&](char c) { quoted.append(c == '"' ? 2 : 1, c); });
        text += fmt::format("{}, \"{}\" ,{}\r\n", notes.size() % 97, quoted, notes.size());
        notes.push_back(note);
    }
    for (const Index threads : {1, 4}) {
        const Table table = read_table(write("d", text), {}, {.threads = threads});
        BOOST_TEST_REQUIRE(table.size() == std::ssize(notes));
        for (Index row = 0; row < table.size(); ++row) {
            BOOST_TEST_REQUIRE(
                (table.cell(row, 1) == notes[row] && table.cell(row, 2) == std::to_string(row)));
        }
    }
    const std::string line = fmt::format("line {}:", std::ranges::count(text, '\n') + 1);
    BOOST_TEST(throws([&] { read_table(write("d", text + "1,\"open,2\n")); }, line));
    BOOST_TEST(throws([&] { read_table(write("d", text + "1,\xFF,2\n")); }, line));
}

BOOST_AUTO_TEST_CASE(a_program_trains_and_tunes_on_a_table) {
    const Table parcels = read_table(MERCER_SOURCE "/examples/data/parcels.csv");
    const Model model = train(parcels, {.learner = KernelLogistic{.c = 10},
                                        .kernel = parse_kernel("rbf(on=[weight_kg, length_cm])")});
    BOOST_TEST(
        (input_columns(model) == std::vector<std::string>{"weight_kg", "length_cm", "packing"}));
    const Table rows({"packing", "length_cm", "weight_kg"},
                     {{"box", "25", "0.2"}, {"envelope", "25", "0.2"}});
    const arma::mat chances = model.probabilities(encode(model, rows));
    BOOST_TEST(near(chances.row(0), chances.row(1), 1e-12));
    BOOST_TEST(model.label_name(static_cast<Label>(model.predict(encode(model, rows))[0])) ==
               "letter");

    const TuneResult best =
        tune(parcels, {.columns = {.target = {"service"}}}, {.grid = {{"c", {1, 10}}}});
    BOOST_TEST((best.candidates[best.best].score > 0.8 && input_columns(best.model).size() == 3));
    BOOST_TEST(throws([&] { train(parcels, {.learner = KernelRidge{}}); }, "numbers are needed"));
    BOOST_TEST(throws([&] { train(parcels, {.kernel = on_columns(rbf(), {"height"})}); },
                      "no column 'height'"));
}

BOOST_AUTO_TEST_SUITE_END()

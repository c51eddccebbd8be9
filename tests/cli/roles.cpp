#include "support/shell.hpp"

#include <chrono>
#include <numbers>

using namespace mercer;
using namespace mercer::test;

BOOST_FIXTURE_TEST_SUITE(cli_roles, Shell)

using Names = std::vector<std::string>;

/// `row` gives each line.
std::string table_of(const std::string& header, int size,
                     const std::function<std::string(int)>& row) {
    std::string text = header + "\n";
    for (int i = 0; i < size; ++i) {
        text += row(i) + "\n";
    }
    return text;
}

/// `form` takes the year, the month and the day.
std::string date_text(Index days, const char* form = "{0}-{1:02}-{2:02}") {
    const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(19'000 + days))};
    return fmt::format(fmt::runtime(form), static_cast<int>(date.year()),
                       static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

/// Orders with an id, dates, codes, free text and gaps. The noise is 0.3.
std::string orders(std::uint64_t seed, int size) {
    Random random(seed);
    const Names fillers = {"box", "arrived", "today", "please", "call", "door", "left", "thanks"};
    return table_of("order_no,placed,zip,note,weight,cost", size, [&](int i) {
        const Index day = random.whole(0, 729);
        const Index zip = random.whole(0, 11);
        const bool is_urgent = random.uniform() < 0.3;
        const bool is_weighed = random.uniform() < 0.85;
        const double weight = random.uniform(0, 10);
        std::string note = is_urgent ? "Urgent" : "Usual";
        for (int k = 0; k < 4; ++k) {
            note += " " + fillers[random.whole(0, 7)];
        }
        const double cost = std::sin(2 * std::numbers::pi * static_cast<double>(day) / 365.25) +
                            (day % 7 < 2 ? 1 : 0) + static_cast<double>(zip * 5 % 4) +
                            (is_urgent ? 2 : 0) + (is_weighed ? weight / 4 : -1) +
                            0.3 * random.normal(1, 1)[0];
        return fmt::format("{},{},{:05},{},{},{:.3f}", 1000 * seed + i, date_text(day), 2100 + zip,
                           note, is_weighed ? fmt::format("{:.2f}", weight) : "", cost);
    });
}

BOOST_AUTO_TEST_CASE(a_raw_table_needs_no_flag_to_come_near_its_noise) {
    write("d", orders(1, 600));
    write("new", orders(2, 1000));
    const auto report = json("mercer train d -o m");
    BOOST_TEST(contains(err, "taken as a quantity"));
    BOOST_TEST((report["algorithm"] == "auto" && report["task"] == "quantity"));
    for (const auto& [role, name] :
         {std::pair{"id", "order_no"}, {"date", "placed"}, {"category", "zip"}, {"text", "note"}}) {
        BOOST_TEST((report["columns"][role] == nlohmann::json::array({name})), role);
    }
    const auto scores = json("mercer predict m new --interval 0.9");
    BOOST_TEST(scores["rmse"].get<double>() < 0.35);
    BOOST_TEST(near(scores["coverage"].get<double>(), 0.9, 0.05));
    BOOST_TEST(
        near(report["held_out"]["rmse"].get<double>() / scores["rmse"].get<double>(), 1, 0.15));
    BOOST_TEST(parse_kernel(json("mercer info m")["kernel"].get<std::string>()).text() ==
               load(path("m")).kernel().text());
    BOOST_TEST((json("mercer explain m new")["importance"].size() == 4 &&
                run("mercer plot m new -o f") == 0));

    const Model own = train(read_table(path("d")));
    BOOST_TEST(near(own.predict(encode(own, read_table(path("new")))),
                    arma::vec(scores["prediction"].get<std::vector<double>>()), 1e-9));
    // Every other algorithm reads those columns too.
    json("mercer train d -o m --algorithm gp");
    BOOST_TEST(json("mercer predict m new")["rmse"].get<double>() < 0.45);
    BOOST_TEST(
        json("mercer tune d -o m --algorithm ridge --grid lambda=0.1")["best_score"].get<double>() <
        0.6);
}

BOOST_AUTO_TEST_CASE(a_kernel_or_an_option_keeps_the_plain_algorithm) {
    write("d", table_of("x,y", 40, [](int i) { return fmt::format("{},{}", i * i % 17, i % 2); }));
    for (const auto& [flags, algorithm] :
         std::map<std::string, std::string>{{"", "auto"},
                                            {"--target y --seed 3", "auto"},
                                            {"--kernel rbf", "svc"},
                                            {"--c 2", "svc"},
                                            {"--rank 5", "svc"},
                                            {"--task quantity --c 2", "svr"}}) {
        BOOST_TEST(json("mercer train d -o m " + flags)["algorithm"] == algorithm, flags);
    }
    expect_failure("mercer train d -o m --algorithm auto --kernel rbf", 2, "auto chooses that");
    expect_failure("mercer tune d -o m --algorithm auto", 2, "nothing to tune");
    expect_failure("mercer train d -o m --algorithm svc --task quantity", 2, "--task");
}

BOOST_AUTO_TEST_CASE(a_plain_quantity_is_never_fitted_as_classes) {
    Random random(3);
    const auto task_of = [&](const std::function<double(int)>& target,
                             const std::string& flags = "--c 1") {
        write("table",
              table_of("x,y", 520, [&](int i) { return fmt::format("{},{}", i % 13, target(i)); }));
        write("libsvm",
              table_of("", 520, [&](int i) { return fmt::format("{} 1:{}", target(i), i % 13); }));
        const auto task = json("mercer train table -o m " + flags)["task"];
        BOOST_TEST(json("mercer train libsvm -o m " + flags)["task"] == task);
        return task.get<std::string>();
    };
    const arma::vec rings = arma::round(arma::abs(9 + 4 * random.normal(520, 1)));
    BOOST_TEST(task_of([](int i) { return 1000.0 * (90 + i % 200); }) == "quantity");
    BOOST_TEST(task_of([](int i) { return i % 7 / 2.0; }) == "quantity");
    BOOST_TEST(task_of([&](int i) { return rings[i]; }) == "quantity");
    BOOST_TEST(task_of([](int i) { return 1 + i % 26; }) == "classes");
    BOOST_TEST(task_of([](int i) { return i % 3; }) == "classes");
    BOOST_TEST(task_of([](int i) { return i % 7 / 2.0; }, "--algorithm svc") == "classes");
    BOOST_TEST(task_of([](int i) { return i % 7 / 2.0; }, "--task classes --c 1") == "classes");
}

BOOST_AUTO_TEST_CASE(an_id_is_left_out_but_a_year_or_a_step_is_not) {
    Random random(4);
    // The rows are sorted by their class, so their numbers would give it away.
    write("d", table_of("customer,x,y", 120, [&](int i) {
              return fmt::format("{},{},c{}", 5001 + i, random.uniform(), i / 40);
          }));
    BOOST_TEST(json("mercer tune d -o m")["best_score"].get<double>() < 0.55);
    BOOST_TEST(json("mercer tune d -o m --numbers customer")["best_score"].get<double>() > 0.9);
    BOOST_TEST(
        (json("mercer train d -o m --c 1 --ignore x")["columns"]["number"] == Names{"customer"}));
    write("d", table_of("a,step,PatientID,uid,shop_id,y", 60, [](int i) {
              return fmt::format("{},{},{},u{:x},{},{}", 1950 + i, i, 7 * i, 977 * i, i % 3, i % 2);
          }));
    const auto columns = json("mercer train d -o m --c 1")["columns"];
    BOOST_TEST((columns["number"] == Names{"a", "step"} &&
                columns["id"] == Names{"PatientID", "uid"} &&
                columns["category"] == Names{"shop_id"}));
}

BOOST_AUTO_TEST_CASE(genotypes_stay_apart_and_other_spellings_merge) {
    const Names genotypes = {"AA", "Aa", "aa"};
    const Names answers = {"No", "NO", "no", "yes"};
    write("d", table_of("gene,answer,y", 36, [&](int i) {
              return fmt::format("{0},{1},{0}", genotypes[i % 3], answers[i % 4]);
          }));
    auto report = json("mercer train d -o m --c 10");
    BOOST_TEST((report["features"] == 3 + 2 + 2 && report["classes"] == genotypes));
    BOOST_TEST(contains(err, "'NO', 'No', 'no', which are merged"));
    BOOST_TEST(json("mercer predict m d")["accuracy"] == 1);
    BOOST_TEST(json("mercer train d -o m --c 10 --spellings keep")["features"] == 3 + 4 + 2);
    BOOST_TEST(json("mercer train d -o m --c 10 --spellings merge --target answer --ignore y")
                   ["features"] == 1 + 1);
}

BOOST_AUTO_TEST_CASE(codes_match_with_or_without_their_zeros) {
    const Names codes = {"02116", "02117", "10001"};
    write("d", table_of("zip,y", 30, [&](int i) {
              return fmt::format("{},{}", codes[i % 3], i % 3 == 1 ? "b" : "a");
          }));
    json("mercer train d -o m");
    write("new", "zip,y\n2116,a\n2117.0,b\n010001,a\n");
    BOOST_TEST((json("mercer predict m new")["accuracy"] == 1 && err.empty()));
}

BOOST_AUTO_TEST_CASE(dates_give_one_model_in_any_spelling) {
    const auto predictions = [&](const char* form, const std::string& flags = "") {
        write("d", table_of("when;y", 60, [&](int i) {
                  return fmt::format("{};{}", date_text(3 * i, form), i / 9.0 + 3 * i % 7);
              }));
        json("mercer train d -o m --algorithm ridge --lambda 0.01" + flags);
        return json("mercer predict m d")["prediction"];
    };
    const auto expected = predictions("{0}-{1:02}-{2:02}");
    for (const char* form :
         {"{0}{1:02}{2:02}", "{1}/{2}/{0}", "{0}/{1}/{2} 00:00", "{2:02}.{1:02}.{0}"}) {
        BOOST_TEST(predictions(form) == expected, form);
    }
    write("one", "when;y\n08.01.2022;0\n"); // it could be August, but training had the day first
    BOOST_TEST(near(json("mercer predict m one")["prediction"][0].get<double>(),
                    expected[0].get<double>(), 1e-9));

    write("d", table_of("when,y", 12,
                        [](int i) { return fmt::format("01/{:02}/2024,{}.5", i + 1, i); }));
    expect_failure("mercer train d -o m", 1, "--date-order");
    json("mercer train d -o m --date-order dmy");
    write("d", table_of("when,y", 30, [](int i) {
              return fmt::format("{},{}.5", i == 4 ? "soon" : date_text(i), i);
          }));
    expect_failure("mercer train d -o m", 1, "line 6, column 'when': 'soon' is not a date");
}

BOOST_AUTO_TEST_CASE(time_order_refuses_the_newest_first) {
    write("d", table_of("when,x,y", 40, [](int i) {
              return fmt::format("{},{},{}.5", date_text(100 - i), i % 5, i);
          }));
    expect_failure("mercer tune d -o m --time-order --ignore when", 1, "newest first");
    json("(head -1 d; tail -n +2 d | tac) | mercer tune - -o m --time-order");
}

BOOST_AUTO_TEST_CASE(a_string_kernel_reads_every_column_of_text) {
    Random random(5);
    const auto noise = [&] {
        return fmt::format("item {} of lot {}", random.whole(0, 999), random.whole(0, 999));
    };
    write("d", table_of("title,body,y", 80, [&](int i) {
              return fmt::format("{},{} {},{}", noise(), noise(), i % 2 == 0 ? "superb" : "awful",
                                 i % 2);
          }));
    for (const char* kernels :
         {"--text title,body --kernel 'spectrum()'", "--kernel 'words(on=body)'",
          "--kernel 'words(on=title)' --kernel 'words()'", "--kernel rbf --kernel spectrum",
          "--kernel spectrum --kernel rbf"}) {
        BOOST_TEST(json(fmt::format("mercer tune d -o m --grid c=10 {}", kernels))["best_score"] ==
                       1,
                   kernels);
    }
    BOOST_TEST(json("mercer tune d -o m --grid c=10 --kernel 'words(on=title)'")["best_score"]
                   .get<double>() < 0.7);
    expect_failure("mercer train d -o m --kernel 'rbf(on=body)'", 2, "whose role is text");
}

BOOST_AUTO_TEST_CASE(a_process_is_never_certain_of_an_unseen_category) {
    write("new", "x,shop\n0.5,s2\n0.5,elsewhere\n");
    for (std::uint64_t seed = 0; seed < 5; ++seed) {
        Random random(seed);
        const std::array means = {-8, 0, 3, 12, 40};
        write("d", table_of("x,shop,y", 100, [&](int i) {
                  const double x = random.uniform();
                  return fmt::format("{},s{},{}", x, i % 5,
                                     means.at(i % 5) + x + 0.3 * random.normal(1, 1)[0]);
              }));
        for (const char* algorithm : {"gp", "auto"}) {
            json(fmt::format("mercer train d -o m --algorithm {}", algorithm));
            const auto deviations = json("mercer predict m new")["sd"].get<std::vector<double>>();
            BOOST_TEST((deviations[0] < 0.6 && deviations[1] > 5),
                       algorithm << ": " << deviations[0] << ", " << deviations[1]);
        }
    }
}

BOOST_AUTO_TEST_SUITE_END()

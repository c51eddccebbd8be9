// What the command does when it is told nothing but the algorithm.

#include "support/shell.hpp"

using namespace mercer;
using namespace mercer::test;

struct DefaultsShell : Shell {
    /// Writes the rows under that header.
    void write_rows(std::string_view name, const std::string& header, const arma::mat& rows) const {
        std::string text = header + "\n";
        rows.each_row(
            [&](const arma::rowvec& row) { text += fmt::format("{}\n", fmt::join(row, ",")); });
        write(name, text);
    }

    double number(const std::string& line, const char* key) {
        return json(line)[key].get<double>();
    }
};

BOOST_FIXTURE_TEST_SUITE(cli_defaults, DefaultsShell)

BOOST_AUTO_TEST_CASE(asking_for_probabilities_keeps_the_automatic_model) {
    const arma::mat x = Random(1).normal(60, 2);
    write_rows("d", "a,b,y", arma::join_rows(x, arma::sign(x.col(0))));
    BOOST_TEST(json("mercer train d -o m --probability")["algorithm"] == "auto");
    BOOST_TEST(json("mercer predict m d").contains("probability_1"));
    BOOST_TEST(json("mercer train d -o m --probability --c 2")["algorithm"] == "svc");
}

BOOST_AUTO_TEST_CASE(svr_does_not_depend_on_the_targets_unit) {
    const arma::mat x = Random(1).normal(300, 3);
    const arma::vec y = 3 + arma::sin(x.col(0)) + x.col(1) + 0.1 * x.col(2);
    for (const std::string job :
         {"train --algorithm svr", "train --algorithm nu-svr", "tune --algorithm svr --folds 2"}) {
        std::vector<double> scores;
        for (const double unit : {1e-6, 1.0, 2e5}) {
            write_rows("d", "a,b,y", arma::join_rows(x.head_cols(2), unit * y));
            BOOST_TEST(json("mercer " + job + " d -o m")["converged"] == true);
            scores.push_back(number("mercer predict m d", "r2"));
        }
        BOOST_TEST(scores[0] > 0.95, job);
        BOOST_TEST(near(arma::vec(scores), scores[0] * arma::ones(3), 1e-3), job);
    }
}

BOOST_AUTO_TEST_CASE(a_fit_that_is_no_better_than_the_baseline_says_so) {
    const arma::mat x = Random(1).normal(300, 2);
    write_rows("d", "a,b,price,side",
               arma::join_rows(x, 1e5 * x.col(0), arma::conv_to<arma::vec>::from(x.col(0) > 0.5)));
    for (const auto& [job, cripple] :
         std::vector<std::array<std::string, 2>>{{"svr --ignore side", " --c 1"},
                                                 {"ridge --ignore side", " --lambda 1e6"},
                                                 {"gp --ignore side", " --fix all --noise 1e9"},
                                                 {"svc --ignore price", " --c 1e-6"},
                                                 {"logistic --ignore price", " --c 1e-6"}}) {
        const std::string line = "mercer train d -o m --algorithm " + job;
        BOOST_TEST(!contains(json(line)["warnings"].dump(), "baseline"), job);
        BOOST_TEST(contains(json(line + cripple)["warnings"].dump(), "no better than the baseline"),
                   job);
    }
}

BOOST_AUTO_TEST_CASE(the_penalty_follows_a_learned_kernel) {
    // So smooth a function gets long lengths, under which the kernel is nearly a constant.
    const arma::mat x = Random(1).normal(200, 4);
    const arma::vec y = x.col(0) % x.col(1) + arma::square(x.col(2)) + 0.1 * x.col(3);
    write_rows("d", "a,b,c,y", arma::join_rows(x.head_cols(3), 1000 * y));
    for (const std::string algorithm : {"ridge", "svr", "nu-svr"}) {
        json("mercer train d -o m --learn --algorithm " + algorithm);
        BOOST_TEST(number("mercer predict m d", "r2") > 0.99, algorithm);
    }
}

BOOST_AUTO_TEST_CASE(one_class_flags_no_common_pattern_of_flags) {
    for (std::uint64_t seed = 0; seed < 12; ++seed) {
        write_rows("d", "a,b,c", arma::conv_to<arma::mat>::from(Random(seed).normal(500, 3) > 0));
        json("mercer train d -o m --algorithm one-class");
        BOOST_TEST(!contains(json("mercer predict m d")["prediction"].dump(), "-1"));
    }
}

BOOST_AUTO_TEST_CASE(a_file_of_targets_may_come_from_pandas) {
    const std::string labels = "0\n0\n1\n1\n1\n0\n";
    write("x", "0 1:1\n0 1:2\n0 1:7\n0 1:8\n0 1:9\n0 1:0\n");
    write("y", labels);
    const std::string line = "mercer train x --targets y -o m";
    const double expected = number(line, "objective");
    for (const std::string& text :
         {"0\n" + labels, std::string(",0\n0,0\n1,0\n2,1\n3,1\n4,1\n5,0\n")}) {
        write("y", text);
        BOOST_TEST(number(line, "objective") == expected, text);
    }
}

BOOST_AUTO_TEST_CASE(nu_suits_a_rare_class) {
    const arma::mat x = Random(1).normal(300, 2);
    write_rows("d", "a,b,rare", arma::join_rows(x, arma::conv_to<arma::vec>::from(x.col(0) > 1.3)));
    json("mercer train d -o m --algorithm nu-svc");
    BOOST_TEST(number("mercer predict m d", "accuracy") > 0.97);
    expect_failure("mercer train d -o m --algorithm nu-svc --nu 0.5", 1, "allow at most");
}

BOOST_AUTO_TEST_CASE(one_class_flags_a_twentieth_of_new_normal_rows) {
    const auto flagged = [&](const std::string& data) {
        const auto labels =
            json("mercer predict m " + data)["prediction"].get<std::vector<std::string>>();
        return static_cast<double>(std::ranges::count(labels, "-1")) /
               static_cast<double>(labels.size());
    };
    for (const auto& [rows, features] : {std::pair{1000, 2}, {600, 10}, {600, 40}}) {
        std::string header = "x0";
        for (int j = 1; j < features; ++j) {
            header += fmt::format(",x{}", j);
        }
        write_rows("d", header, Random(1).normal(rows, features));
        write_rows("new", header, Random(2).normal(2000, features));
        write_rows("far", header, Random(3).normal(200, features) + 4);
        BOOST_TEST(near(number("mercer train d -o m --algorithm one-class", "false_alarm_rate"),
                        0.05, 0.005));
        BOOST_TEST(near(flagged("new"), 0.05, 0.03), features << " features");
        BOOST_TEST(flagged("far") > 0.95);
    }
    json("mercer train d -o m --algorithm one-class --nu 0.5");
    BOOST_TEST(near(flagged("d"), 0.5, 0.05));
}

BOOST_AUTO_TEST_CASE(libsvm_features_of_unlike_sizes_are_standardised) {
    Random random(3);
    std::string text;
    for (int i = 0; i < 200; ++i) {
        text +=
            fmt::format("{} 1:{} 2:{}\n", i % 2, i % 2 + random.uniform(), random.uniform(0, 1000));
    }
    write("d", text);
    BOOST_TEST((run("mercer train d -o m") == 0 && contains(err, "so they are standardised")));
    BOOST_TEST(number("mercer predict m d", "accuracy") > 0.95);
    BOOST_TEST(number("mercer tune d -o m", "best_score") > 0.95);
    std::string places;
    for (int i = 0; i < 200; ++i) {
        const double north = random.uniform(-1, 1);
        places += fmt::format("{} 1:{} 2:{}\n", std::sin(3 * north), 48.1 + north,
                              random.uniform(10.5, 12.5));
    }
    write("p", places);
    json("mercer train p -o m --algorithm ridge");
    BOOST_TEST(number("mercer predict m p", "r2") > 0.95);
    for (const std::string kept : {"d --scale none", "d --kernel 'rbf(gamma=0.01)'", "train"}) {
        BOOST_TEST(!contains(json("mercer train -o m " + kept)["kernel"].dump(), "standardize"));
    }
}

BOOST_AUTO_TEST_CASE(each_target_has_its_own_deviation_and_score) {
    const arma::mat x = Random(1).normal(200, 4);
    write_rows("d", "a,b,large,small",
               arma::join_rows(x.head_cols(2), 1000 * (x.col(0) + 0.1 * x.col(2)),
                               0.01 * (x.col(1) + 0.5 * x.col(3))));
    for (const std::string algorithm : {"gp", "ridge"}) {
        json("mercer train d -o m --target large,small --algorithm " + algorithm);
        const auto found = json("mercer predict m d --interval 0.95");
        const auto large = found["targets"]["large"]["r2"].get<double>();
        const auto small = found["targets"]["small"]["r2"].get<double>();
        BOOST_TEST((large > 0.95 && small > 0.7 && small < 0.9));
        BOOST_TEST(near(found["r2"].get<double>(), (large + small) / 2, 1e-12));
        BOOST_TEST((found["sd_large"][0] > 50 && found["sd_small"][0] < 0.01));
    }
}

BOOST_AUTO_TEST_CASE(bounds_and_fixed_parameters_take_what_they_should) {
    std::string series;
    for (int i = 0; i < 30; ++i) {
        series += fmt::format("{},0,{},{},1\n", 0.1 * i, 0.1 * i, 0.01 * (i % 7));
    }
    write("s", series);
    const std::string kernel =
        json("mercer train s -o m --algorithm gp --kernel global_alignment --bounds "
             "global_alignment.sigma=1:10")["kernel"];
    BOOST_TEST(near(parse_kernel(kernel).parameter("sigma").value(), 5.5, 4.5001 / 5.5));

    write_rows("d", "a,b,y", Random(1).normal(40, 3));
    BOOST_TEST(
        number("mercer train d -o m --algorithm ridge --learn --fix all --noise 0.1", "noise") > 0);
    BOOST_TEST(!json("mercer train d -o m --algorithm gp --kernel matern").contains("relevance"));
}

BOOST_AUTO_TEST_CASE(a_given_fold_whose_rows_all_weigh_nothing_is_left_out) {
    const arma::mat x = Random(1).normal(60, 1);
    const arma::vec site = arma::floor(arma::regspace(0, 59) / 15);
    write_rows("d", "x,site,y", arma::join_rows(x, site, 2 * x));
    write_rows("w", "weight", arma::conv_to<arma::vec>::from(site != 2));
    BOOST_TEST(
        json("mercer tune d -o m --algorithm ridge --fold-column site --weights w")["fold_scores"]
            .size() == 3U);
}

BOOST_AUTO_TEST_CASE(mmd_sees_gaps_and_ignores_rounding) {
    const arma::mat x = Random(1).normal(400, 2);
    std::string whole = "u,v\n";
    std::string gapped = whole;
    for (arma::uword i = 0; i < 200; ++i) {
        whole += fmt::format("{},{}\n", x(i, 0), x(i, 1));
        gapped +=
            fmt::format("{},{}\n", x(i + 200, 0), i % 2 == 0 ? "" : fmt::to_string(x(i + 200, 1)));
    }
    write("a", whole);
    write("b", gapped);
    BOOST_TEST(number("mercer mmd a b", "p_value") == 0.001);

    write_rows("a", "u", arma::vec(50, arma::fill::value(0.3)));
    write_rows("b", "u", arma::vec(50, arma::fill::value(0.1 + 0.2)));
    for (const std::string scale : {"", " --scale none"}) {
        BOOST_TEST(number("mercer mmd a b" + scale, "p_value") > 0.5, scale);
    }
}

BOOST_AUTO_TEST_CASE(a_blank_cell_of_one_column_shifts_no_pair) {
    const arma::vec x = Random(1).normal(80, 1);
    for (const std::string header : {"x\n", ""}) {
        std::string first = header;
        std::string second = header;
        for (arma::uword i = 0; i < x.n_elem; ++i) {
            first += i == 3 ? "\n" : fmt::format("{}\n", x[i]);
            second += i == 70 ? "\n" : fmt::format("{}\n", 2 * x[i]);
        }
        write("a", first);
        write("b", second);
        const arma::vec both =
            x(arma::find(arma::regspace(0, 79) != 3 && arma::regspace(0, 79) != 70));
        BOOST_TEST(near(number("mercer hsic a b --kernel linear --scale none", "statistic"),
                        std::pow(2 * arma::var(both, 1), 2), 1e-9));
        BOOST_TEST(contains(err, "left out of both"));
    }
}

BOOST_AUTO_TEST_SUITE_END()

// Honest scores, explanations and tests, through the command.

#include "support/shell.hpp"
#include <regex>
#include <set>

using namespace mercer;
using namespace mercer::test;

BOOST_FIXTURE_TEST_SUITE(cli_research, Shell)

/// Forty people, measured five times each. The label is a person's own, and has no other cause.
std::string visits_table() {
    Random random(1);
    std::string text = "person,a,b,site,label\n";
    for (int person = 0; person < 40; ++person) {
        const arma::mat own = random.normal(1, 2);
        for (int visit = 0; visit < 5; ++visit) {
            const arma::mat x = own + 0.01 * random.normal(1, 2);
            text += fmt::format("{}{},{},{},{},{}\n", "pP"[visit % 2], person, x[0], x[1],
                                person / 10, person % 4 == 0 ? "ill" : "well");
        }
    }
    return text;
}

/// y = 3a − b + 2·[kind = q], and `c` plays no part.
std::string linear_table() {
    Random random(2);
    std::string text = "a,b,c,kind,y\n";
    for (int i = 0; i < 1000; ++i) {
        const arma::mat x = random.normal(1, 3);
        text += fmt::format("{},{},{},{},{}\n", x[0], x[1], x[2], "pq"[i % 2],
                            3 * x[0] - x[1] + 2 * (i % 2));
    }
    return text;
}

BOOST_AUTO_TEST_CASE(groups_and_given_folds_keep_a_person_on_one_side) {
    write("d", visits_table());
    const std::string search = "mercer tune d -o m --kernel 'rbf(gamma=50)' --grid c=10 ";
    BOOST_TEST(json(search + "--ignore person,site")["best_score"].get<double>() > 0.95);
    const auto grouped = json(search + "--groups person --ignore site --predictions p");
    BOOST_TEST(grouped["best_score"].get<double>() < 0.8);
    BOOST_TEST((grouped["features"] == 2 && grouped["baseline"] == 0.75));

    const Table held_out = read_table(path("p"));
    BOOST_TEST_REQUIRE(held_out.size() == 200);
    int found = 0;
    for (Index row = 0; row < 200; ++row) {
        BOOST_TEST(held_out.cell(row, 1) == held_out.cell(row / 5 * 5, 1));
        found += held_out.cell(row, 2) == "ill" && held_out.cell(row, 3) == "ill" ? 1 : 0;
    }
    BOOST_TEST((grouped["confusion_matrix"][0] == nlohmann::json{found, 50 - found}));
    BOOST_TEST(near(grouped["recall"]["ill"].get<double>(), found / 50.0, 1e-15));

    BOOST_TEST(json(search + "--fold-column site --ignore person")["fold_scores"].size() == 4U);
    BOOST_TEST(json(search + "--time-order --ignore person,site")["best_score"].get<double>() <
               0.85);

    json(search + "--groups site --folds 4 --target person --ignore label");
    BOOST_TEST(contains(err, "which none of its training rows has"));
    expect_failure(search + "--groups site --ignore person", 1, "4 groups");
    expect_failure(search + "--fold-column site --folds 3", 2, "--fold-column sets the folds");
    expect_failure(search + "--groups nobody", 1, "nobody");
}

BOOST_AUTO_TEST_CASE(a_search_compares_kernels_and_warns_of_its_edge) {
    write("d", linear_table());
    const std::string search =
        "mercer tune d -o m --algorithm ridge --metric mae --grid lambda=0.1,1,10 ";
    const auto both = json(search + "--kernel rbf --kernel linear");
    BOOST_TEST(contains(both["kernel"].get<std::string>(), "linear"));
    BOOST_TEST(contains(err, "the best lambda is 0.1, on the edge of the grid: try lower"));
    BOOST_TEST((both["kernel_scores"][0]["score"] == json(search + "--kernel rbf")["best_score"]));
}

BOOST_AUTO_TEST_CASE(a_linear_model_shows_its_weights_and_importances) {
    write("d", linear_table());
    json("mercer train d -o m --algorithm ridge --kernel linear --lambda 1e-6");
    const auto info = json("mercer info m");
    const auto weight = [&](const char* name) { return info["weights"][name].get<double>(); };
    BOOST_TEST(
        near(arma::vec{weight("a"), weight("b"), weight("c"), weight("kind=q") - weight("kind=p"),
                       info["intercept"].get<double>() + weight("kind=p")},
             arma::vec{3, -1, 0, 2, 0}, 1e-4));

    // Shuffling a term of deviation s leaves an error of s√2.
    const auto explained = json("mercer explain m d --plot f");
    for (const auto& [name, deviation] : {std::pair{"a", 3}, {"b", 1}, {"c", 0}, {"kind", 1}}) {
        BOOST_TEST(
            near(explained["importance"][name].get<double>() / std::sqrt(2), deviation, 0.07));
        BOOST_TEST(explained["importance_sd"][name].get<double>() < 0.2);
    }
    BOOST_TEST(contains(read("f"), ">kind<"));
    BOOST_TEST((run("mercer explain m d") == 0 && out.find("\n  a ") < out.find("\n  c ")));
    const auto scores = json("mercer predict m d -o p");
    BOOST_TEST((scores["mae"].get<double>() < 1e-4 &&
                near(scores["baseline"].get<double>(), std::sqrt(11), 0.07)));
    expect_failure("cut -d, -f1-4 d >x && mercer explain m x", 1, "one column of targets");
    expect_failure("mercer train d -o k --algorithm pca && mercer explain k d", 1,
                   "predicts no targets");
}

BOOST_AUTO_TEST_CASE(predict_reports_a_confusion_matrix) {
    write("d", "x,y\n-2,a\n-1,a\n1,b\n2,b\n");

    json("mercer train d -o m --kernel linear");
    write("t", "x,y\n-1,a\n-3,a\n2,a\n3,b\n-1,z\n");
    const auto report = json("mercer predict m t --metric balanced_accuracy");
    BOOST_TEST((report["confusion_matrix"] == nlohmann::json{{2, 1, 0}, {0, 1, 0}, {1, 0, 0}}));
    BOOST_TEST((report["baseline"] == 0.6 && report["recall"]["z"] == 0));
    BOOST_TEST(near(report["balanced_accuracy"].get<double>(), 5.0 / 9, 1e-15));
}

BOOST_AUTO_TEST_CASE(mmd_scales_both_files_alike_and_hsic_pairs_them) {
    const arma::mat x = Random(4).normal(80, 2);
    const arma::mat shifted = Random(5).normal(80, 2).eval().each_row() + arma::rowvec{1.5, 0};
    std::string a = "u,v\n";
    std::string b = "V;U\n";
    std::string squares = "w\n";
    for (arma::uword i = 0; i < x.n_rows; ++i) {
        a += fmt::format("{},{}\n", x(i, 0), 1000 * x(i, 1));
        b += fmt::format("{};{}\n", 1000 * shifted(i, 1), shifted(i, 0));
        squares += fmt::format("{}\n", x(i, 0) * x(i, 0));
    }
    std::ranges::replace(b, '.', ',');
    write("a", a);
    write("b", b);
    write("s", squares);

    arma::mat z = arma::join_cols(x, shifted);
    z.each_row() /= arma::stddev(z, 1);
    const arma::mat d =
        by_pairs(z, z, [](const auto& p, const auto& q) { return arma::norm(p - q); });
    const double sigma = arma::median(d(arma::trimatu_ind(arma::size(d), 1)));
    const arma::mat k = arma::exp(-arma::square(d / sigma) / 2);
    const auto sum = [&](arma::uword row, arma::uword column) {
        return arma::accu(k(row, column, arma::size(80, 80)));
    };
    const auto differing = json("mercer mmd a b");
    BOOST_TEST(near(differing["statistic"].get<double>(),
                    (sum(0, 0) + sum(80, 80) - 160) / (80 * 79) - sum(0, 80) / 3200, 1e-9));
    BOOST_TEST((differing["p_value"] == 0.001 && json("mercer mmd a a")["p_value"] > 0.5));

    BOOST_TEST(
        (json("mercer hsic a s")["p_value"] < 0.01 && json("mercer hsic b s")["p_value"] > 0.01));
    const double covariance = arma::as_scalar(arma::cov(x.col(0), arma::square(x.col(0)), 1));
    BOOST_TEST(near(
        json("mercer hsic a s --ignore v --kernel linear --scale none")["statistic"].get<double>(),
        covariance * covariance, 1e-9));
    expect_failure("mercer mmd a s", 1, "'u' is in a but not in s");
    expect_failure("cut -d, -f1 a >u && mercer mmd u a", 1, "'v' is in a but not in u");
    BOOST_TEST(json("mercer hsic a a --ignore u --ignore2 v")["p_value"] > 0.01);
    BOOST_TEST(json("tail -n +2 s >bare && mercer hsic a bare")["p_value"] < 0.01);
    expect_failure("head -30 s >t && mercer hsic a t", 1, "row by row");
}

BOOST_AUTO_TEST_CASE(labels_are_found_in_a_last_column_or_a_second_table) {
    write("first", "a,1,2,3\nb,3,2,1\na,1,2,4\nb,4,2,1\n");
    write("last", "t0,t1,t2,Label\n1,2,3,a\n3,2,1,b\n1,2,4,a\n4,2,1,b\n");
    write("y", "id,kind\nr1,a\nr2,b\nr3,a\nr4,b\n");
    const std::string fit = "mercer train -o m --kernel global_alignment ";
    const auto expected = json(fit + "first");
    for (const std::string data : {"last", "first --targets y --target kind"}) {
        const auto found = json(fit + data);
        BOOST_TEST((found["classes"] == expected["classes"] &&
                    found["objective"] == expected["objective"]));
    }
}

BOOST_AUTO_TEST_CASE(clusters_report_their_sizes) {
    std::string text = "x\n1000\n";
    for (int i = 0; i < 99; ++i) {
        text += fmt::format("{}\n", i * 0.01);
    }
    write("d", text);
    auto sizes = json("mercer train d -o m --algorithm kmeans --clusters 2")["cluster_sizes"]
                     .get<std::vector<int>>();
    std::ranges::sort(sizes);
    BOOST_TEST((sizes == std::vector{1, 99} && contains(err, "one cluster")));
}

BOOST_AUTO_TEST_CASE(regions_are_drawn_only_where_they_are_true) {
    Random random(6);
    std::string text = "a,b,c,side\n";
    for (int i = 0; i < 200; ++i) {
        const arma::mat x = random.normal(1, 3);
        text += fmt::format("{},{},{},{}\n", 9 * x[0], 9 * x[1], i % 2 + 0.05 * x[2], i % 2);
    }
    write("d", text);
    json("mercer train d -o m --kernel linear --scale none");
    const auto has_regions = [&](const std::string& flags) {
        json("mercer plot m d -o f" + flags);
        BOOST_TEST(!contains(read("f"), "support vector"));
        return read("f").find("crispEdges") != std::string::npos;
    };
    BOOST_TEST(
        (!has_regions("") && !has_regions(" --columns a,b") && has_regions(" --columns A,3")));
    expect_failure("mercer plot m d -o f --columns a,side", 2, "does not read as a number");
    expect_failure("mercer plot m d -o f --columns a", 2, "two different columns");

    BOOST_TEST_REQUIRE(run("mercer train test -o m && mercer plot m test -o f") == 0);
    const std::string digits = read("f");
    const std::regex fill(R"re(fill="(#\w+)" stroke="#fff")re");
    const std::set<std::string> colours(
        std::sregex_token_iterator(digits.begin(), digits.end(), fill, 1), {});
    BOOST_TEST(colours.size() == 10U);
}

BOOST_AUTO_TEST_SUITE_END()

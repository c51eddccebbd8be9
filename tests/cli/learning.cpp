// Gaussian processes and --learn, through the command.

#include "support/shell.hpp"

using namespace mercer;
using namespace mercer::test;

BOOST_FIXTURE_TEST_SUITE(cli_learning, Shell)

/// y depends on `depth` and `kind`, and not on `a<b`.
std::string survey_table(std::uint64_t seed, int rows) {
    Random random(seed);
    std::string text = "depth,a<b,kind,y,side\n";
    for (int i = 0; i < rows; ++i) {
        const double depth = random.uniform(0, 6000);
        const Index kind = random.whole(0, 2);
        const double y =
            std::sin(depth / 500) + (kind == 2 ? 0.5 : 0) + 0.1 * random.normal(1, 1)[0];
        text += fmt::format("{},{},{},{},{}\n", depth, random.uniform(), "pqr"[kind], y,
                            y > 0.2 ? "high" : "low");
    }
    return text;
}

BOOST_AUTO_TEST_CASE(a_process_reports_its_noise_relevances_and_intervals) {
    write("d", survey_table(1, 300));
    write("t", survey_table(2, 600));
    for (const std::string flags :
         {"", " --rank 60", " --learn-on 150 --restarts 2", " --scale standard"}) {
        BOOST_TEST_CONTEXT(flags) {
            const auto trained = json("mercer train d -o m --algorithm gp --ignore side" + flags);
            BOOST_TEST(
                contains(trained["kernel"].get<std::string>(), "length_scales(matern(nu=2.5"));
            BOOST_TEST(near(trained["noise"].get<double>(), 0.01, 0.004));
            const auto& relevance = trained["relevance"];
            BOOST_TEST(relevance.size() == 3);
            BOOST_TEST(
                (relevance["depth"] > relevance["kind"] && relevance["kind"] > relevance["a<b"]));
            BOOST_TEST((json("mercer info m")["log_marginal_likelihood"] ==
                        trained["log_marginal_likelihood"]));
            const auto half = json("mercer predict m t --interval 0.5");
            BOOST_TEST(near(half["coverage"].get<double>(), 0.5, 0.08));
            BOOST_TEST(near(half["nll"].get<double>(), std::log(0.1) + 1.419, 0.15));
            BOOST_TEST(near(half["upper"][0].get<double>() - half["prediction"][0].get<double>(),
                            0.6744898 * half["sd"][0].get<double>(), 1e-6));
        }
    }
    BOOST_TEST((run("mercer predict m t") == 0 && out.starts_with("prediction,sd\n")));
    BOOST_TEST((run("mercer predict m t --interval 0.95") == 0 &&
                out.starts_with("prediction,sd,lower,upper\n")));
    BOOST_TEST_REQUIRE(run("mercer plot m t -o f.svg") == 0, err);
    BOOST_TEST(contains(read("f.svg"), "95% interval"));
    BOOST_TEST(contains(read("f.svg"), ">a&lt;b</text>"));
    BOOST_TEST_REQUIRE(
        run("mercer train d -o m --algorithm gp --ignore 2,3,5 && mercer plot m t -o f.svg") == 0,
        err);
    BOOST_TEST(contains(read("f.svg"), "95% of new samples"));
    BOOST_TEST_REQUIRE(run("mercer train d -o m --algorithm gp --target y,2 --ignore side --quiet "
                           "&& mercer predict m t --interval 0.9") == 0,
                       err);
    BOOST_TEST(out.starts_with(
        "prediction_a<b,prediction_y,sd_a<b,sd_y,lower_a<b,lower_y,upper_a<b,upper_y\n"));
}

BOOST_AUTO_TEST_CASE(fixed_parameters_give_the_textbook_numbers) {
    write("g", "x,y\n0,1\n1,2\n3,0\n");
    write("at", "x\n2\n");
    const auto trained = json("mercer train g -o m --algorithm gp --kernel 'rbf(sigma=1)' --scale "
                              "none --noise 0.1 --fix all --no-intercept");
    BOOST_TEST(near(trained["log_marginal_likelihood"].get<double>(), -4.563633, 1e-6));
    const auto predicted = json("mercer predict m at --variance");
    BOOST_TEST(near(predicted["variance"][0].get<double>(), 0.3673953, 1e-7));
    BOOST_TEST(near(predicted["sd"][0].get<double>(), std::sqrt(0.4673953), 1e-7));
}

BOOST_AUTO_TEST_CASE(any_supervised_algorithm_can_learn_its_kernel) {
    write("d", survey_table(1, 200));
    write("t", survey_table(2, 300));
    for (const std::string line :
         {"train d --ignore y --c 10",
          "train d --ignore y --algorithm logistic --c 100 --rank 50 --learn-on 120",
          "train d --ignore side --algorithm svr --epsilon 0.05 --restarts 2",
          "train d --ignore side --algorithm ridge --lambda 0.01 --noise 0.01 --fix noise",
          "tune d --ignore y --folds 3", "tune d --ignore side --algorithm gp --folds 2"}) {
        BOOST_TEST_CONTEXT(line) {
            const auto trained = json("mercer " + line + " -o m --learn");
            BOOST_TEST(
                (trained["relevance"]["depth"] > 5 * trained["relevance"]["a<b"].get<double>()));
            BOOST_TEST((trained["noise"] > 0 && trained.contains("log_marginal_likelihood")));
            BOOST_TEST((json("mercer info m")["relevance"] == trained["relevance"]));
            const auto predicted = json("mercer predict m t");
            BOOST_TEST(predicted.value("accuracy", predicted.value("r2", 0.0)) > 0.88);
        }
    }
}

BOOST_AUTO_TEST_CASE(a_time_limit_saves_the_best_so_far) {
    write("d", survey_table(1, 250));
    for (const std::string flags : {"--algorithm gp --ignore side", "--learn --ignore y"}) {
        const auto trained =
            json("mercer train d -o m --restarts 1000000 --time-limit 1.5 " + flags, 3);
        BOOST_TEST((trained["stop_reason"] == "time_limit"));
        const auto predicted = json("mercer predict m d");
        BOOST_TEST(predicted.value("accuracy", predicted.value("r2", 0.0)) > 0.8);
    }
}

BOOST_AUTO_TEST_CASE(mistakes_are_named) {
    write("d", survey_table(1, 50));
    const std::string train = "mercer train d -o m --ignore side --algorithm ";
    expect_failure(train + "gp --fix matern.width", 2, "'matern.width'");
    expect_failure(train + "gp --noise 2 --bounds noise=0.1:1", 2, "noise starts at 2");
    expect_failure(train + "gp --bounds noise=1", 2, "--bounds has 'noise=1'");
    expect_failure(train + "gp --kernel 'sigmoid(gamma=2)'", 1, "sigmoid");
    expect_failure(train + "svr --fix all", 2, "only with --learn");
    expect_failure(train + "pca --learn", 2, "pca does not take it");
    BOOST_TEST_REQUIRE(run(train + "gp") == 0, err);
    expect_failure("mercer predict m d --interval 95", 2, "between 0 and 1");
}

BOOST_AUTO_TEST_SUITE_END()

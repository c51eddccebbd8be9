// Each algorithm, tuning and the figures, through the command.

#include "support/shell.hpp"

using namespace mercer;
using namespace mercer::test;

BOOST_FIXTURE_TEST_SUITE(cli_algorithms, Shell)

std::string wave_table() {
    Random random(1);
    std::string text = "a,b,y,side\n";
    for (int i = 0; i < 200; ++i) {
        const double a = random.uniform(-3, 3);
        const double b = random.uniform(-100, 100);
        text += fmt::format("{},{},{},{}\n", a, b, std::sin(a),
                            std::sin(a) > b / 100 ? "below" : "above");
    }
    return text;
}

BOOST_AUTO_TEST_CASE(each_trains_predicts_and_plots) {
    write("d", wave_table());
    struct Case {
        std::string flags, header, legend;
    };
    for (const auto& [flags, header, legend] : std::vector<Case>{
             {"svc --ignore y --probability", "prediction,probability_above,probability_below\n",
              "margin"},
             {"nu-svc --nu 0.3", "prediction\n", "A projection of 3 features"},
             {"svc --ignore y --c 10 --rank 50 --basis fourier", "prediction\n", "boundary"},
             {"svr --ignore b,side --epsilon 0.05", "prediction\n", "tube"},
             {"nu-svr --ignore side --nu 0.3", "prediction\n", "a perfect prediction"},
             {"ridge --ignore side --lambda-path 1e-4:1:5", "prediction\n", "predicted"},
             {"ridge --target y,a --rank-error 0.01", "prediction_a,prediction_y\n",
              "The first target"},
             {"logistic --class-weights above=2",
              "prediction,probability_above,probability_below\n", "below"},
             {"one-class --ignore y,side --nu 0.1", "prediction\n", "outlier"},
             {"pca --target side --components 3", "component_1,component_2,component_3\n",
              "of the variance"},
             {"kmeans --clusters 3 --restarts 2 --rank 20", "prediction\n", "cluster 2"},
             {"spectral --clusters 3", "prediction\n", "cluster 2"},
             {"cca --ignore y,side --with d --kernel2 laplacian", "component_1,component_2\n",
              "component 2"},
             {"ica --ignore y,side --restarts 1", "component_1,component_2\n", "source 2"}}) {
        BOOST_TEST_CONTEXT(flags) {
            const auto trained = json("mercer train d -o m --algorithm " + flags);
            BOOST_TEST((json("mercer info m")["objective"] == trained["objective"]));
            const auto predicted = json("mercer predict m d");
            BOOST_TEST((predicted.value("accuracy", 1.0) > 0.9 &&
                        (predicted.value("r2", 1.0) > 0.9 || predicted.contains("prediction_y"))));
            BOOST_TEST(run("mercer plot m d -o f && mercer predict m d") == 0, err);
            BOOST_TEST((out.starts_with(header) && std::ranges::count(out, '\n') == 201));
            BOOST_TEST((contains(read("f"), legend) && read("f").find("nan") == std::string::npos));
        }
    }
}

BOOST_AUTO_TEST_CASE(extra_outputs) {
    write("d", wave_table());
    json("mercer train d -o m --algorithm ridge --ignore side");
    BOOST_TEST((json("mercer predict m d --variance")["variance"][0] > 0));
    expect_failure("mercer predict m d --denoise", 2, "does not take it");
    json("mercer train d -o m --algorithm pca --kernel linear --ignore side --components 3");
    BOOST_TEST(near(json("mercer predict m d --denoise")["b"][0].get<double>(),
                    std::stod(std::string(read_table(path("d")).cell(0, 1))), 1e-9));
    BOOST_TEST(run("cut -d, -f3 d >second") == 0);
    BOOST_TEST((json("mercer train d -o m --algorithm cca --ignore y,side --with second")
                    ["held_out_correlations"][0] > 0.95));
    BOOST_TEST((json("mercer predict m d --with second")["correlations"][0] > 0.95));
    json("mercer check d --kernel 'sigmoid(coef0=-1)' --plot f", 1);
    BOOST_TEST(contains(read("f"), "indefinite"));
}

BOOST_AUTO_TEST_CASE(an_option_that_cannot_be_honoured_is_an_error) {
    for (const char* flags : {"ridge --c 1", "pca --weights w", "svr --probability", "ica --rank 5",
                              "svc --basis uniform", "svc --rank 5 --repair clip",
                              "ridge --lambda 1 --lambda-path 1,2"}) {
        expect_failure(fmt::format("mercer train train -o m --algorithm {}", flags), 2,
                       "is given, but");
    }
    expect_failure("mercer tune train -o m --algorithm pca", 2, "targets");
    expect_failure("mercer tune train -o m --metric rmse", 2, "quantities");
    expect_failure("mercer tune train -o m --grid c=1:2", 2, "LOW:HIGH:COUNT");
}

BOOST_AUTO_TEST_CASE(tune_reports_every_fold) {
    write("d", wave_table());
    const auto result = json("mercer tune d -o m --grid c=2^-1:2^3:3 --grid gamma=0.1,1 --folds 4 "
                             "--repeats 2 --outer-folds 3 --plot f");
    BOOST_TEST(
        (result["candidates"].size() == 6 && result["candidates"][2]["parameters"]["c"] == 2));
    BOOST_TEST((result["fold_scores"].size() == 8 && result["best_score"] > 0.9 &&
                result["nested_score"] > 0.9));
    BOOST_TEST(contains(read("f"), "Cross-validated accuracy"));
    BOOST_TEST((json("mercer predict m d")["accuracy"] > 0.9));
    BOOST_TEST((json("mercer tune d -o m --algorithm ridge --ignore side --lambda 0.1 --rank 30")
                    ["candidates"]
                        .size() == 6));
}

BOOST_AUTO_TEST_CASE(a_very_slow_fit_suggests_a_rank) {
    std::string text;
    for (int i = 0; i < 400'000; ++i) {
        text += fmt::format("{} 1:{}\n", i % 7, i % 1000);
    }
    write("d", text);
    run("mercer train d -o m --algorithm ridge --threads 1 --time-limit 0.1");
    BOOST_TEST(contains(err, "--rank"));
}

#ifndef MERCER_SANITIZED // a sanitizer maps terabytes
BOOST_AUTO_TEST_CASE(a_limit_on_address_space_gives_a_fit_or_a_message) {
    const std::string job = "timeout 60 mercer train train -o m --algorithm ridge";
    const double objective = json(job)["objective"];
    BOOST_TEST(
        near(json("ulimit -v 400000 && " + job)["objective"].get<double>(), objective, 1e-6));
    int least = 170'000; // some builds of OpenBLAS need more than this just to be loaded
    while (least < 400'000 && run(fmt::format("ulimit -v {} && mercer --version", least)) != 0) {
        least += 20'000;
    }
    expect_failure(fmt::format("ulimit -v {} && {}", least, job), 1, "ulimit -v");
}
#endif

BOOST_AUTO_TEST_SUITE_END()

#include "support/shell.hpp"

#include <fmt/format.h>

using namespace mercer;
using namespace mercer::test;

BOOST_FIXTURE_TEST_SUITE(cli_svc, Shell)

BOOST_AUTO_TEST_CASE(train_predict_and_info) {
    const auto trained = json("mercer train train -o m --kernel 'rbf(gamma=0.001)' --c 10");
    BOOST_TEST(
        (trained["converged"] == true && trained["gap"] < 1e-3 && trained["fit_seconds"] > 0));
    const auto info = json("mercer info m");
    BOOST_TEST((info["objective"] == trained["objective"] && info["support_vectors"] > 100));
    BOOST_TEST((info["kernel"] == "rbf(gamma=0.001)" && info["features"] == 64));

    const auto predicted = json("cat test | mercer predict m -");
    BOOST_TEST((predicted["accuracy"] > 0.96 && predicted["prediction"].size() == 597));
    BOOST_TEST(run("mercer predict m test") == 0);
    BOOST_TEST((out.starts_with("prediction\n7\n") && std::ranges::count(out, '\n') == 598));
    BOOST_TEST(contains(err, "accuracy"));
    const std::string table = out;
    BOOST_TEST(run("mercer predict m test -o p --quiet") == 0);
    BOOST_TEST((read("p") == table && out.empty() && err.empty()));
}

BOOST_AUTO_TEST_CASE(labels_and_weights) {
    write("d", "0.2 1:0\n0.2 1:1\n0.70 1:2\n0.7 1:3\n");
    write("w", "1\n0\n1\n1\n");
    json("mercer train d -o m --kernel linear --c 10 --weights w");
    BOOST_TEST(run("echo 1:3 | mercer predict m /dev/stdin --decision-values") == 0);
    BOOST_TEST(out == "prediction,decision_0.7_vs_0.2\n0.7,2\n");
    json("mercer train d -o m --kernel linear --class-weights 0.2=0.001");
    BOOST_TEST((json("mercer predict m d")["accuracy"] == 0.5));
}

BOOST_AUTO_TEST_CASE(mistakes_have_a_status_and_a_message) {
    for (const auto& [flags, message] : std::map<std::string, std::string>{
             {"--c abc", "--c is 'abc'"},
             {"--c nan", "--c is 'nan'"},
             {"--c 0,5", "--c is '0,5'"},
             {"--c -1", "c is -1"},
             {"--c 1 --c 2", "twice"},
             {"--kernel 'rbf(gamma=0,5)'", "not a comma"},
             {"--memory 100", "at least 1M"},
             {"--memory lots", "such as 500M"},
             {"--threads 0", "--threads is 0"},
             {"--algorithm forest", "one of auto, svc"},
             {"--class-weights 1", "'balanced' or"},
             {"--kern rbf", "--kern"},
             {"extra", "too many"},
         }) {
        expect_failure("mercer train train -o m " + flags, 2, message);
    }
    expect_failure("mercer train train", 2, "--output is missing");
    expect_failure("mercer predict m", 2, "DATA is missing");
    expect_failure("mercer fit", 2, "no command");
    write("d", "1 1:x\n");
    expect_failure("mercer train d -o d", 2, "also an input");
    expect_failure("mercer train d -o m", 1, "d, line 1");
    expect_failure("mercer train train -o absent/m", 1, "cannot be written");
    expect_failure("mercer predict train test", 1, "not a Mercer model");
    BOOST_TEST(json("mercer info absent", 1).contains("error"));
    BOOST_TEST(!std::filesystem::exists(path("m")));
    expect_failure("mercer train train -o m && mercer predict m test >/dev/full", 1,
                   "cannot be written");
}

BOOST_AUTO_TEST_CASE(an_unfinished_fit_is_saved_and_marked) {
    json("mercer train train -o m --max-iterations 3", 3);
    BOOST_TEST((json("mercer info m")["stop_reason"] == "iteration_limit"));
}

BOOST_AUTO_TEST_CASE(ctrl_c_stops_cleanly) {
    Random random(1); // noise, which takes minutes to fit with this C
    std::string text;
    for (int i = 0; i < 200'000; ++i) {
        text += fmt::format("{} 1:{:.4f} 2:{:.4f}\n", i % 2, random.uniform(), random.uniform());
    }
    write("d", text);
    // The signal is sent once the command has its handler in place.
    write("interrupt", R"(
        (until grep -q '^SigCgt:.*[2367abef]$' /proc/$$/status && grep -q mercer /proc/$$/comm
         do sleep 0.1; done; sleep 0.3; kill -INT $$) &
        exec mercer train d -o m --c 1e4 --kernel 'rbf(gamma=1e3)' "$@")");
    BOOST_TEST((json("sh interrupt", 3)["stop_reason"] == "interrupted"));
    BOOST_TEST((json("mercer info m")["converged"] == false));
}

BOOST_AUTO_TEST_SUITE_END()

#include "support/shell.hpp"

using namespace mercer;
using namespace mercer::test;

BOOST_FIXTURE_TEST_SUITE(cli_check, Shell)

BOOST_AUTO_TEST_CASE(verdicts_and_statuses) {
    write("d", "0 1:0.1\n0 1:1 2:1\n1 1:2\n1 2:3\n");
    const auto good = json("mercer check d --kernel linear");
    BOOST_TEST((good["verdict"] == "positive_semidefinite" && good["rank"] == 2));
    BOOST_TEST((good["meaning"] == "valid by construction"));

    const std::string bad = " --kernel 'sigmoid(gamma=1, coef0=-1)'";
    const auto refuted = json("mercer check d" + bad, 1);
    BOOST_TEST((refuted["verdict"] == "indefinite" && refuted["min_eigenvalue"] < 0 &&
                refuted["witness_value"] < 0));
    BOOST_TEST(contains(json("mercer train d -o m" + bad)["warnings"].dump(), "local optimum"));
    BOOST_TEST(json("mercer train d -o m --repair clip" + bad)["warnings"].empty());
    BOOST_TEST((json("mercer check train --memory 2M")["verdict"] == "inconclusive"));
    expect_failure("mercer check d --kernel lineer", 2, "did you mean 'linear'");
}

BOOST_AUTO_TEST_CASE(precomputed_files) {
    write("k", "0 0:1 1:1 2:-2\n1 0:2 1:-2 2:4\n");
    BOOST_TEST(
        (json("mercer check k --kernel precomputed")["meaning"] == "not refuted on these samples"));
    json("mercer train k -o m --kernel precomputed");
    BOOST_TEST((json("echo 1 0:7 1:-3 2:6 | mercer predict m -")["accuracy"] == 1));
    expect_failure("echo 1 0:7 1:-3 | mercer predict m -", 1, "need 2, one for each training");
}

BOOST_AUTO_TEST_CASE(the_list_of_kernels_names_them_all) {
    BOOST_TEST(json("mercer kernels")["kernels"].size() > 20U);
    BOOST_TEST((run("mercer kernels") == 0 && contains(out, "ruzicka")));
}

BOOST_AUTO_TEST_CASE(help_shows_an_algorithms_flags_only_when_it_is_named) {
    BOOST_TEST(run("mercer train --help") == 0);
    BOOST_TEST((contains(out, "--rank N") && !contains(out, "--epsilon")));
    BOOST_TEST(run("mercer train --algorithm svr --help") == 0);
    BOOST_TEST((contains(out, "--epsilon X") && contains(out, "--learn ")));
    BOOST_TEST(!contains(out, "--clusters"));
    BOOST_TEST(run("mercer tune --help --algorithm nu-svc") == 0);
    BOOST_TEST((contains(out, "--nu X") && contains(out, "0.5)")));
    BOOST_TEST(run("mercer train --algorithm auto --help") == 0);
    expect_failure("mercer train --algorithm svm --help", 2, "must be one of");
}

BOOST_AUTO_TEST_SUITE_END()

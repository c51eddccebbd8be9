// The programs with LIBSVM's interface, against LIBSVM's own.

#include "support/shell.hpp"

#include <svm.h>

using namespace mercer;
using namespace mercer::test;

BOOST_FIXTURE_TEST_SUITE(cli_libsvm, Shell)

std::string lines_of(const arma::vec& y, const arma::mat& x, bool is_numbered) {
    std::string text;
    for (arma::uword i = 0; i < x.n_rows; ++i) {
        text += fmt::format("{}{}", y[i], is_numbered ? fmt::format(" 0:{}", i + 1) : "");
        for (arma::uword j = 0; j < x.n_cols; ++j) {
            text += fmt::format(" {}:{}", j + 1, x(i, j));
        }
        text += '\n';
    }
    return text;
}

/// By LIBSVM's own reading of a model file.
arma::mat decisions_of(const std::string& path, const arma::mat& x) {
    svm_model* model = svm_load_model(path.c_str());
    BOOST_TEST_REQUIRE(model != nullptr);
    arma::mat values(model->nr_class * (model->nr_class - 1) / 2, x.n_rows);
    for (arma::uword i = 0; i < x.n_rows; ++i) {
        std::vector<svm_node> row;
        if (model->param.kernel_type == PRECOMPUTED) {
            row.push_back({0, 0});
        }
        x.row(i).for_each([&, j = 0](double value) mutable { row.push_back({++j, value}); });
        row.push_back({-1, 0});
        svm_predict_values(model, row.data(), values.colptr(i));
    }
    svm_free_and_destroy_model(&model);
    return values;
}

arma::mat numbers_in(const std::string& text) {
    std::istringstream stream(text.starts_with("labels") ? text.substr(text.find('\n')) : text);
    return std::vector<double>(std::istream_iterator<double>(stream), {});
}

BOOST_AUTO_TEST_CASE(five_problems_by_five_kernels) {
    const Blobs data(1, 150, 6, 3, 1.5);
    const arma::mat x = arma::round(1e3 * data.x) / 2e3; // LIBSVM writes eight digits
    const arma::vec y = arma::vec{5, -1, 2}(arma::conv_to<arma::uvec>::from(data.y));
    for (int kernel = 0; kernel < 5; ++kernel) {
        const arma::mat rows = kernel == 4 ? laplacian()(Samples::rows(x), Samples::rows(x)) : x;
        write("d", lines_of(y, rows, kernel == 4));
        for (int type = 0; type < 5; ++type) {
            // A sigmoid this flat is convex on the feasible set, so that both find one optimum.
            const std::string flags = fmt::format(
                "-q -s {} -t {} -e 1e-7 -c 2 -n 0.7 -d 2 -g {} -r {} -b {}", type, kernel,
                kernel == 3 ? 0.0078125 : 0.5, kernel == 3 ? 0 : 1, type == 2 ? 0 : 1);
            BOOST_TEST_CONTEXT(flags) {
                BOOST_TEST_REQUIRE(
                    run(fmt::format("svm-train {0} d theirs && mercer-svm-train {0} d ours",
                                    flags)) == 0,
                    err);
                BOOST_TEST(near(decisions_of(path("ours"), rows),
                                decisions_of(path("theirs"), rows), 1e-3));
                for (const char* model : {"ours", "theirs"}) {
                    for (const int b : {0, type == 2 ? 0 : 1}) {
                        BOOST_TEST_REQUIRE(run(fmt::format("svm-predict -b {0} d {1} p >a && "
                                                           "mercer-svm-predict -b {0} d {1} q >b",
                                                           b, model)) == 0,
                                           err);
                        if (type != 2) { // whose boundary samples are a matter of rounding
                            BOOST_TEST(near(numbers_in(read("q")), numbers_in(read("p")),
                                            b == 1 ? 2e-3 : 1e-9));
                            BOOST_TEST((b == 1 || read("a").ends_with(read("b"))),
                                       read("a") << read("b"));
                        }
                    }
                }
                BOOST_TEST_REQUIRE(
                    run("mercer import theirs -o m && mercer export m -o again") == 0, err);
                BOOST_TEST(near(decisions_of(path("again"), rows),
                                decisions_of(path("theirs"), rows), 1e-12));
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(output_and_files) {
    write("d", "-1 1:0\n1 1:1\n5 1:2\n");
    BOOST_TEST(run("mercer-svm-train -t 0 -c 10 d") == 0);
    BOOST_TEST(contains(out, "obj = -2.000000, rho = -1.000000\nnSV = 2, nBSV = 0\n"));
    BOOST_TEST(out.ends_with("Total nSV = 3\n"));
    BOOST_TEST(
        contains(read("d.model"),
                 "rho -1 -1 -3\nlabel -1 1 5\nnr_sv 1 1 1\nSV\n2 0.5 \n-2 2 1:1 \n-0.5 -2 1:2 \n"));
    write("d", "-1 1:0\n1 1:2\n");
    BOOST_TEST(run("mercer-svm-train -t 0 d m && echo 1 1:1 >t && mercer-svm-predict t m p && "
                   "svm-predict t m q") == 0);
    BOOST_TEST((contains(read("m"), "label 1 -1") && read("p") == "-1\n" && read("q") == "-1\n"));
    BOOST_TEST(run("mercer-svm-train -q -v 5 -g 0.001 train") == 0);
    BOOST_TEST((out.starts_with("Cross Validation Accuracy = 9") &&
                !std::filesystem::exists(path("train.model"))));
}

BOOST_AUTO_TEST_CASE(nonsense_is_an_error) {
    write("d", "1 1:0\n2 1:2\n");
    write("real", "0.2 1:0\n0.7 1:2\n");
    for (const auto& [line, message] :
         std::map<std::string, std::string>{{"-c abc d", "-c is 'abc'"},
                                            {"-t 7 d", "from 0 to 4"},

                                            {"-x 1 d", "unknown option"},
                                            {"-v 1 d", "at least 2"},
                                            {"-g -1 d", "gamma"},
                                            {"real", "integers"},
                                            {"d d", "would be lost"},
                                            {"", "Usage"}}) {
        expect_failure("mercer-svm-train " + line, 1, message);
    }
    expect_failure("mercer-svm-train d m && mercer-svm-predict -b 1 d m p", 1, "no probabilities");
    expect_failure("head -n -1 m >cut && mercer-svm-predict d cut p", 1, "cut short");
    expect_failure("mercer train d -o m --scale minmax && mercer export m -o l", 1, "no scaling");
    expect_failure("mercer train d -o m --rank 2 && mercer export m -o l", 1, "low-rank");
}

/// conda-forge's LIBSVM lacks the script.
bool has_grid_script(boost::unit_test::test_unit_id /*test*/) {
    return std::system("command -v svm-grid >/dev/null") == 0;
}

BOOST_AUTO_TEST_CASE(the_grid_script_runs, *boost::unit_test::precondition(has_grid_script)) {
    // The script's first line asks for `python`, which Debian lacks.
    BOOST_TEST(run("python3 $(command -v svm-grid) -svmtrain ./mercer-svm-train -gnuplot null "
                   "-log2c 1,3,2 -log2g "
                   "-10,-2,8 train") == 0,
               err);
    BOOST_TEST(contains(out, " 0.0009765625 9"));
}

BOOST_AUTO_TEST_CASE(what_libsvm_accepts_gives_its_numbers) {
    const Blobs data(2, 90, 3, 3, 1);
    const arma::mat x = arma::round(1e3 * data.x) / 1e3;
    write("d", lines_of(arma::conv_to<arma::vec>::from(data.y), x, false));
    // Each "name = number", apart from the count of iterations.
    const auto figures = [&](const std::string& text) {
        std::pair<std::vector<std::string>, std::vector<double>> found;
        std::istringstream words(text);
        for (std::string last, word; words >> word; last = word) {
            if (word == "=" && last != "#iter") {
                found.first.push_back(last);
                words >> found.second.emplace_back();
            }
        }
        return found;
    };
    for (const char* flags :
         {"", "-w1 2 -w1 3 -w+1 0.5", "-w7 2", "-s 1 -w1 5", "-s 3 -w1 5", "-s 4"}) {
        BOOST_TEST_CONTEXT(flags) {
            BOOST_TEST_REQUIRE(
                run(fmt::format(
                    "svm-train -e 1e-7 {0} d theirs >a && mercer-svm-train -e 1e-7 {0} d ours >b",
                    flags)) == 0,
                err);
            BOOST_TEST((figures(read("b")).first == figures(read("a")).first), read("b"));
            BOOST_TEST(near(figures(read("b")).second, figures(read("a")).second, 1e-5));
            BOOST_TEST(near(decisions_of(path("ours"), x), decisions_of(path("theirs"), x), 1e-4));
        }
    }
    BOOST_TEST_REQUIRE(
        run("svm-train -s 3 -t 1 -d 0 d theirs && mercer-svm-train -s 3 -t 1 -d 0 d ours && "
            "svm-predict d ours p && mercer-svm-predict d theirs q") == 0,
        err);
    BOOST_TEST(near(numbers_in(read("p")), numbers_in(read("q")), 1e-6));
}

BOOST_AUTO_TEST_CASE(a_file_of_one_class_gives_a_model_of_one_class) {
    write("d", "7 1:0\n7 1:1\n7 2:1\n");
    for (const char* flags : {"-b 0", "-b 1"}) {
        BOOST_TEST_REQUIRE(run(fmt::format("svm-train {0} d theirs && mercer-svm-train {0} d ours "
                                           "&& svm-predict {0} d ours p && "
                                           "mercer-svm-predict {0} d theirs q && mercer import "
                                           "theirs -o m && mercer predict m d",
                                           flags)) == 0,
                           err);
        BOOST_TEST((read("p") == read("q") && contains(read("p"), "7") &&
                    contains(read("ours"), "nr_class 1")),
                   read("q"));
    }
    BOOST_TEST((run("mercer-svm-train -v 3 d") == 0 && contains(out, "100%")));
}

BOOST_AUTO_TEST_CASE(one_class_probabilities_come_from_density_marks) {
    write("theirs", "svm_type one_class\nkernel_type linear\nnr_class 2\ntotal_sv 1\nrho 0\n"
                    "prob_density_marks -5 -4 -3 -2 -1 1 2 3 4 5\nSV\n1 1:1\n");
    write("d", "1 1:-6\n1 1:-2.5\n1 1:0.5\n1 1:4.5\n1 1:6\n");
    BOOST_TEST_REQUIRE(run("mercer import theirs -o m && mercer export m -o again && "
                           "mercer-svm-predict -b 1 d again p") == 0,
                       err);
    BOOST_TEST(
        read("p") ==
        "label normal outlier\n-1 0.001 0.999\n-1 0.3 0.7\n1 0.5 0.5\n1 0.9 0.1\n1 0.999 0.001\n");

    const arma::mat x = Random(1).normal(200, 2);
    write("d", lines_of(arma::ones(200), x, false));
    BOOST_TEST_REQUIRE(run("mercer-svm-train -s 2 -b 1 d ours") == 0, err);
    const SvmModel model = import_libsvm(path("ours"));
    const arma::vec chances = model.probabilities(Samples::rows(x)).col(1);
    BOOST_TEST(near(arma::mean(chances), 0.5, 0.05));
    BOOST_TEST(arma::all((chances - 0.5) % model.decision_values(Samples::rows(x)) >= 0));
}

BOOST_AUTO_TEST_SUITE_END()

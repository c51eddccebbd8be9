// The files in format1/ stand for users' saved models. Add to them, but never rewrite one.
#include "support/shell.hpp"

#include <set>

using namespace mercer;
using namespace mercer::test;

BOOST_AUTO_TEST_SUITE(io_format1)

BOOST_AUTO_TEST_CASE(saved_models_predict_as_they_did) {
    Shell shell;
    std::filesystem::copy(MERCER_SOURCE "/tests/io/format1", shell.path(""),
                          std::filesystem::copy_options::recursive);
    const nlohmann::json jobs = nlohmann::json::parse(shell.read("expected.json"));
    std::set<std::string> algorithms;
    for (const auto& job : jobs.items()) {
        const std::string& arguments = job.key();
        algorithms.emplace(load(shell.path(arguments.substr(0, arguments.find(' ')))).algorithm());
        const nlohmann::json report = shell.json("mercer predict " + arguments);
        for (const auto& column : job.value().items()) {
            BOOST_TEST_INFO(arguments << ": " << column.key());
            const nlohmann::json& actual = report.at(column.key());
            if (actual.at(0).is_number()) {
                BOOST_TEST(near(arma::vec(actual.get<std::vector<double>>()),
                                arma::vec(column.value().get<std::vector<double>>()), 1e-8));
            } else {
                BOOST_TEST((actual == column.value()));
            }
        }
    }
    BOOST_TEST(algorithms.size() == 17U);
}

BOOST_AUTO_TEST_CASE(a_users_model_from_the_first_release_claims_no_convergence) {
    const Summary summary =
        load(MERCER_SOURCE "/tests/io/format1/given-regressor.mercer").summary();
    BOOST_TEST((!summary.converged && summary.stop_reason == StopReason::unchecked));
}

BOOST_AUTO_TEST_SUITE_END()

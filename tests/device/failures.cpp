// What a device cannot do is an error that says why, and never a silent run on the CPU.

#include "support/device.hpp"
#include "support/shell.hpp"

#include <unistd.h>

using namespace mercer;
using namespace mercer::test;

BOOST_FIXTURE_TEST_SUITE(device_failures, OnDevice)

BOOST_AUTO_TEST_CASE(a_wrong_or_absent_device_is_named) {
    const Gram gram(rbf(), points({1, 2, 3}));
    for (const char* wrong : {"", "tpu", "cuda:", "opencl:-1", "opencl:x", "cpu:0"}) {
        BOOST_TEST(
            throws<OptionError>([&] { gram.matrix({.device = wrong}); }, "must be cpu, gpu"));
    }
    const std::string absent = name().substr(0, name().find(':')) + ":99";
    BOOST_TEST(throws<Error>([&] { gram.matrix({.device = absent}); }, "there is no device"));
    BOOST_TEST(near(gram.matrix({.device = "CPU"}), gram.matrix(), 0));
}

BOOST_AUTO_TEST_CASE(kernels_that_cannot_run_are_refused) {
    const Samples x = points({1, 2, 3, 4});
    const Kernel own = custom_kernel<std::span<const double>>(
        "own", [](auto a, auto b) { return std::min(a[0], b[0]); });
    arma::mat wide(4, 20'000, arma::fill::eye);
    for (const auto& [gram, cause] : std::vector<std::pair<Gram, std::string>>{
             {Gram(rbf() + own, x), "a function of yours"},
             {Gram(spectrum(), Samples::strings({"abcd", "bcde", "cdef", "abcde"})), "strings"},
             {Gram(precomputed(), Samples::precomputed(arma::eye(4, 4))), "takes only vectors"},
             {Gram(rbf(), sparse_rows(wide + 1)), "20000 features"},
             {repair(Gram(sigmoid(), x), Repair::flip), "repaired"}}) {
        const auto fit = [&, &gram = gram] { Svc().fit(gram, Labels({0, 1, 0, 1}), control); };
        BOOST_TEST(throws(fit, cause));
        BOOST_TEST(throws([&, &gram = gram] { gram.multiply(arma::ones(4), control); }, cause));
    }
    BOOST_TEST(throws<OptionError>(
        [&] { KernelIca().fit(Samples::rows(Random(1).normal(50, 2)), control); },
        "only on the CPU"));
}

BOOST_AUTO_TEST_CASE(a_failed_compilation_gives_the_compilers_words) {
    BOOST_TEST(
        throws<Error>([&] { device->launch("no_such_type f;", "f", 1, 1, {}); }, "no_such_type"));
}

BOOST_AUTO_TEST_CASE(exhausted_memory_is_an_error_that_frees_everything) {
    const Gram gram(rbf(), Samples::rows(Random(1).normal(50, 3)));
    device->limit_memory(3000);
    BOOST_TEST(throws<Error>([&] { gram.matrix(control); }, "is out of memory"));
    device->tidy(true);
    BOOST_TEST(device->used() == 0);
    device->limit_memory(1 << 20);
    BOOST_TEST(near(gram.matrix(control), gram.matrix(), 1e-13));
}

BOOST_AUTO_TEST_CASE(a_stop_is_seen_between_blocks) {
    const Gram gram(rbf(), Samples::rows(Random(1).normal(5000, 3)));
    const Expansion function = gram.expand(arma::ones(5000));
    control.progress = [](const Progress&) { return false; };
    device->limit_memory(1 << 20);
    BOOST_TEST(throws<Stopped>([&] { function(function.basis(), control); }, "interrupted"));
}

BOOST_AUTO_TEST_CASE(a_forked_child_is_refused) {
    const pid_t child = fork();
    if (child == 0) {
        _exit(throws<Error>([&] { detail::open_device(name()); }, "forked process") ? 0 : 1);
    }
    int status = 1;
    waitpid(child, &status, 0);
    BOOST_TEST(status == 0);
}

BOOST_AUTO_TEST_CASE(the_command_lists_and_uses_devices) {
    Shell shell;
    const nlohmann::json listed = shell.json("mercer devices")["devices"];
    BOOST_TEST(listed[0]["name"] == "cpu");
    BOOST_TEST(contains(listed.dump(), device->description().name));
    const std::string flag = " --device " + name();
    shell.json("mercer train train -o m --algorithm ridge --rank 50" + flag);
    BOOST_TEST(contains(shell.out, device->description().name));
    BOOST_TEST(near(shell.json("mercer predict m test" + flag)["rmse"].get<double>(),
                    shell.json("mercer predict m test")["rmse"].get<double>(), 1e-10));
    shell.expect_failure("mercer train train -o m --device graphics", 2, "must be cpu, gpu");
}

BOOST_AUTO_TEST_CASE(a_missing_library_or_driver_is_named) {
    // A file that is not a library, early on the search path, hides the real one.
    const bool is_cuda = device->description().name.starts_with("cuda");
    const std::string line = "mercer train train -o m --device " + name();
    for (const std::string& library :
         is_cuda ? std::vector<std::string>{"libcuda.so.1"}
                 : std::vector<std::string>{"libOpenCL.so.1", "libclblast.so.1"}) {
        Shell shell;
        shell.write(library, "");
        shell.expect_failure("LD_LIBRARY_PATH=$PWD:$LD_LIBRARY_PATH " + line, 1, library);
        BOOST_TEST(shell.run("LD_LIBRARY_PATH=$PWD:$LD_LIBRARY_PATH mercer train train -o m") == 0);
    }
    Shell shell;
    const std::string hidden = "mkdir -p none; CUDA_VISIBLE_DEVICES= OCL_ICD_VENDORS=$PWD/none ";
    shell.expect_failure(hidden + line, 1, "is not available");
    shell.expect_failure(hidden + "mercer train train -o m --device gpu", 1, "none was found");
    BOOST_TEST(shell.json(hidden + "mercer devices")["unavailable"].size() == 2);
}

BOOST_AUTO_TEST_SUITE_END()

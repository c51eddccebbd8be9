// The conformance suite on a device: every kernel and rule, with few features.

#include "support/conformance.hpp"
#include "support/device.hpp"

using namespace mercer;
using namespace mercer::test;

BOOST_FIXTURE_TEST_SUITE(device_kernels, OnDevice)

BOOST_AUTO_TEST_CASE(every_kernel_and_rule_conforms) {
    for (const Twin& twin : vector_twins(3)) {
        const auto check = [&] { check_twin(twin, 45, 3, 0.8, false, control); };
        if (twin.kernel.text().find("least") != std::string::npos) {
            BOOST_TEST(throws(check, "calls a function of yours on each pair"));
        } else {
            BOOST_TEST(launches(check), twin.kernel.text());
        }
    }
}

BOOST_AUTO_TEST_SUITE_END()

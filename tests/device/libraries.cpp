// Faults and limits of the libraries under the device layers.

#include "support/device.hpp"

#include <dlfcn.h>

using namespace mercer;
using namespace mercer::test;

BOOST_AUTO_TEST_SUITE(device_libraries)

/// Gives CLBlast, on every OpenCL device, the parameters that its tables have for many NVIDIA
/// cards. Before version 1.6.3, its large products in double are then wrong.
void tune_clblast_badly() {
    const auto function = [](const char* library, const char* name) {
        void* const found = dlsym(dlopen(library, RTLD_NOW), name);
        BOOST_TEST_REQUIRE(found != nullptr);
        return found;
    };
    const auto list_platforms = reinterpret_cast<int (*)(unsigned, void**, unsigned*)>(
        function("libOpenCL.so.1", "clGetPlatformIDs"));
    const auto list_devices =
        reinterpret_cast<int (*)(void*, std::uint64_t, unsigned, void**, unsigned*)>(
            function("libOpenCL.so.1", "clGetDeviceIDs"));
    const auto override_parameters = reinterpret_cast<int (*)(
        void*, const char*, int, std::size_t, const char* const*, const std::size_t*)>(
        function("libclblast.so.1", "CLBlastOverrideParameters"));

    constexpr std::array names = {"GEMMK", "KREG", "KWG", "KWI", "MDIMA", "MDIMC", "MWG", "NDIMB",
                                  "NDIMC", "NWG",  "SA",  "SB",  "STRM",  "STRN",  "VWM", "VWN"};
    constexpr std::array<std::size_t, 16> values = {1, 4,  1, 1, 4, 4, 16, 8,
                                                    8, 64, 0, 0, 0, 0, 2,  2};
    constexpr int in_double = 64;
    constexpr std::uint64_t of_any_type = 0xFFFFFFFF;
    std::array<void*, 16> platforms = {};
    unsigned count = 0;
    list_platforms(platforms.size(), platforms.data(), &count);
    for (void* const platform : std::span(platforms).first(count)) {
        std::array<void*, 16> devices = {};
        unsigned own = 0;
        list_devices(platform, of_any_type, devices.size(), devices.data(), &own);
        for (void* const device : std::span(devices).first(own)) {
            BOOST_TEST(override_parameters(device, "Xgemm", in_double, names.size(), names.data(),
                                           values.data()) == 0);
        }
    }
}

BOOST_AUTO_TEST_CASE(large_products_are_right_whatever_clblast_is_tuned_to) {
    if (OnDevice::name().starts_with("opencl")) {
        tune_clblast_badly();
    }
    const Gram gram(linear(), Samples::rows(Random(1).normal(600, 400)));
    BOOST_TEST(near(gram.matrix({.device = OnDevice::name()}), gram.matrix(), 1e-12));
}

BOOST_AUTO_TEST_CASE(a_new_card_gets_ptx_and_an_old_one_is_refused) {
    const std::string source = "extern \"C\" __global__ void f(double* x) { x[0] = exp(x[0]); }";
    if (!std::string_view(MERCER_DEVICE_LAYERS).starts_with("CUDA")) {
        BOOST_TEST(
            throws<Error>([&] { detail::compile_for_cuda(source, 90); }, "without the CUDA"));
        return;
    }
    BOOST_TEST(detail::compile_for_cuda(source, 90).starts_with("\177ELF"));
    BOOST_TEST(contains(detail::compile_for_cuda(source, 990), ".entry f"));
    BOOST_TEST(
        throws<Error>([&] { detail::compile_for_cuda(source, 30); }, "compute capability is 3.0"));
}

BOOST_AUTO_TEST_SUITE_END()

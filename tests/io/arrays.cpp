#include "support/shell.hpp"

using namespace mercer;
using namespace mercer::test;

BOOST_FIXTURE_TEST_SUITE(io_arrays, Shell)

template <typename T>
std::string npy(const std::string& type, const char* order, const char* shape,
                const std::vector<T>& values) {
    const std::string header = fmt::format(
        "{:<117}\n",
        fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}", type, order, shape));
    return std::string("\x93NUMPY\x01\0\x76\0", 10) + header +
           std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
}

const std::string idx("\0\0\x08\x03\0\0\0\x02\0\0\0\x01\0\0\0\x03\x01\x02\x03\x04\x05\x06", 22);

BOOST_AUTO_TEST_CASE(every_layout_gives_the_same_rows) {
    for (const std::string& bytes :
         {npy<double>("<f8", "False", "(2, 3)", {1, 2, 3, 4, 5, 6}),
          npy<float>("<f4", "True", "(2, 3)", {1, 4, 2, 5, 3, 6}),
          npy<std::int16_t>(">i2", "False", "(2, 3, 1)", {256, 512, 768, 1024, 1280, 1536}), idx}) {
        write("a", bytes);
        BOOST_TEST(run("gzip -kf a") == 0);
        for (const char* name : {"a", "a.gz"}) {
            BOOST_TEST(near(read_array(path(name)).to_matrix(), {{1, 2, 3}, {4, 5, 6}}, 0));
        }
    }
}

BOOST_AUTO_TEST_CASE(bad_files_are_refused) {
    for (const auto& [bytes, message] : std::map<std::string, std::string>{
             {npy<double>("<f8", "False", "(2, 3)", {1, 2}), "cut short"},
             {npy<double>("<f8", "False", "(99999999, 9999)", {1}), "more than it holds"},
             {npy<double>("<f8", "False", "(2,)", {1, NAN}), "row 1"},
             {npy<double>("<c16", "False", "(1,)", {1, 2}), "type"},
             {npy<double>("<f8", "False", "(0, 3)", {}), "empty"},
             {"1 1:2\n", "neither"}}) {
        BOOST_TEST(throws([&bytes = bytes, this] { read_array(write("a", bytes)); }, message));
    }
}

BOOST_AUTO_TEST_CASE(the_command_takes_targets_from_a_second_file) {
    write("x", idx);
    write("y", npy<std::int64_t>("<i8", "False", "(2,)", {7, 9}));
    write("names", "cat\ndog\n");
    expect_failure("mercer train x -o m", 1, "--targets");
    for (const std::string targets : {"y", "names"}) {
        json("mercer train x -o m --targets " + targets);
        BOOST_TEST((json("mercer predict m x --targets " + targets)["accuracy"] == 1));
    }
    BOOST_TEST((json("echo 4,5,6 | mercer predict m -")["prediction"][0] == "dog"));
}

BOOST_AUTO_TEST_CASE(an_array_of_series_may_have_its_one_channel_first) {
    const std::vector<double> values = {0, 1, 2, 0, 1, 1, 3, 0, 0, 4, 0, 1};
    write("y", "1\n1\n2\n2\n");
    const auto fit = [&](const char* shape) {
        write("a", npy("<f8", "False", shape, values));
        return json("mercer train a --targets y -o m --kernel global_alignment");
    };
    BOOST_TEST(fit("(4, 1, 3)")["objective"] == fit("(4, 3, 1)")["objective"]);
    write("y", "1\n2\n");
    BOOST_TEST(contains(fit("(2, 2, 3)")["warnings"].dump(), "2 steps of 3 channels"));
}

BOOST_AUTO_TEST_SUITE_END()

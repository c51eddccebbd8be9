#include "support/support.hpp"

#include <boost/iostreams/filter/bzip2.hpp>
#include <boost/iostreams/filter/gzip.hpp>
#include <boost/iostreams/filtering_stream.hpp>
#include <fmt/ranges.h>

#include <mercer/detail/data_files.hpp>

using namespace mercer;
using namespace mercer::test;
using namespace std::string_literals;

namespace {

Dataset parse(const std::string& text) { return read_libsvm(Folder().write("data", text)); }

template <typename Compressor> std::string compressed(const std::string& text) {
    std::string bytes;
    boost::iostreams::filtering_ostream stream;
    stream.push(Compressor());
    stream.push(boost::iostreams::back_inserter(bytes));
    stream << text;
    stream.reset();
    return bytes;
}

} // namespace

BOOST_AUTO_TEST_SUITE(io_libsvm)

BOOST_AUTO_TEST_CASE(files_as_people_write_them) {
    using Gzip = boost::iostreams::gzip_compressor;
    const std::string clean = "1 1:0.5 3:2\n-1\n1 2:-3\n";
    for (const std::string& text : {
             clean,
             "1.0 qid:7 1:.5 3:+2 # note\n-1 # alone\n+1 qid:8 2:-3e0"s,
             "\xEF\xBB\xBF"
             "1 1:0.5 3:2\r\n-1\r\n1 2:-3\r\n"s,
             "1 1:0.5 3:2\r-1\r1 2:-3\r"s,
             "# title\n\n  1\t3:2   1:5E-1 \n \t\n-1\n\n1 1:0 2:-3.\n\n"s,
             compressed<Gzip>(clean),
             compressed<Gzip>(clean.substr(0, 9)) + compressed<Gzip>(clean.substr(9)),
             compressed<boost::iostreams::bzip2_compressor>(clean),
         }) {
        const Dataset data = parse(text);
        BOOST_TEST(
            near(data.samples.to_matrix(), arma::mat{{0.5, 0, 2}, {0, 0, 0}, {0, -3, 0}}, 0));
        BOOST_TEST(data.targets == (std::vector<double>{1, -1, 1}));
    }
    BOOST_TEST(parse("1 1:1e-310").samples.to_matrix()[0] == 1e-310);
    BOOST_TEST(near(parse("1 0:4 1:5").samples.to_matrix(), arma::rowvec{4, 5}, 0));
    BOOST_TEST(parse("1:4\n2:5\n").targets.empty());
}

BOOST_AUTO_TEST_CASE(long_files_read_back_exactly) {
    const arma::mat x = Random(1).sparse(4000, 12, 0.7);
    std::string text;
    for (arma::uword i = 0; i < x.n_rows; ++i) {
        text += std::to_string(i);
        for (arma::uword j = 0; j < x.n_cols; ++j) {
            text += x(i, j) != 0 ? fmt::format(" {}:{}", j + 1, x(i, j)) : "";
        }
        text += "\r\n";
    }
    BOOST_TEST(near(parse(text).samples.to_matrix(), x, 0));
    BOOST_TEST(throws([&] { parse(text + "x"); }, "line 4001:"));
    for (const std::string& packed : {compressed<boost::iostreams::gzip_compressor>(text),
                                      compressed<boost::iostreams::bzip2_compressor>(text)}) {
        BOOST_TEST(
            throws([&] { parse(packed.substr(0, packed.size() / 2)); }, "damaged or cut short"));
    }
}

BOOST_AUTO_TEST_CASE(errors_give_the_file_line_and_cause) {
    for (const auto& [line, cause] : std::map<std::string, std::string>{
             {"1 2:1 1:1 2:3", "index 2 is repeated"},
             {"1 1:nan", "the value in '1:nan'"},
             {"1 1:1e999", "the value in '1:1e999'"},
             {"1 1:0,5", "the value in '1:0,5'"},
             {"1 2:.", "the value in '2:.'"},
             {"1 0.5 0.7", "'0.5' has no index"},
             {"1 4294967297:1", "the index in '4294967297:1'"},
             {"1 -1:1", "the index in '-1:1'"},
             {"inf 1:1", "the label is 'inf'"},
             {"1,2,3", "the label is '1,2,3'"},
             {"1:1", "has no label"},
         }) {
        BOOST_TEST(throws([text = "1 1:1\n\n" + line] { parse(text); }, "data, line 3: " + cause));
    }
    BOOST_TEST(throws([] { parse(""); }, "data: is empty"));
    BOOST_TEST(throws([] { parse("# nothing\n"); }, "data: is empty"));
    BOOST_TEST(throws(
        [] {
            parse("\xFF\xFE"
                  "1\0 \0"s);
        },
        "UTF-16"));
    BOOST_TEST(throws([] { read_libsvm(Folder().path("absent")); }, "absent: cannot be read"));
    BOOST_TEST(throws([] { read_libsvm(Folder().path("")); }, "Is a directory"));
}

BOOST_AUTO_TEST_CASE(files_are_lined_up_by_index) {
    const Samples from_zero = parse("1 0:1 1:2").samples;
    const Samples from_one = parse("1 1:2").samples;
    BOOST_TEST(linear()(from_one, from_zero)[0] == 4);
    BOOST_TEST(linear()(from_zero, from_one)[0] == 4);
    BOOST_TEST(near(rbf({.gamma = 1})(from_zero, from_one)[0], std::exp(-1), 1e-15));

    const Dataset train = parse("1 0:1 1:2\n2 0:3 1:-1");
    const SvcModel model(reloaded(Svc().fit(Gram(rbf(), train.samples), {1, 2})));
    BOOST_TEST(
        near(model.decision_values(from_one), model.decision_values(Samples::dense({0, 2}, 2)), 0));
}

BOOST_AUTO_TEST_CASE(threads_read_the_same_rows_and_name_the_first_fault) {
    const arma::mat x = Random(2).sparse(5000, 30, 0.5) + arma::eye(5000, 30);
    std::vector<std::string> lines(x.n_rows, "1");
    for (const arma::uword at : arma::uvec(arma::find(x))) {
        lines[at % x.n_rows] += fmt::format(" {}:{}", at / x.n_rows + 1, x[at]);
    }
    const auto read = [&](Index threads) {
        const std::string text = fmt::format("{}", fmt::join(lines, "\n"));
        detail::InputFile file("data", text);
        return detail::read_libsvm(file, nullptr, {.threads = threads}).samples.to_matrix();
    };
    BOOST_TEST((near(read(1), x, 0) && near(read(2), x, 0)));
    lines[3000] += " 99:x";
    lines[3400] += " 99";
    lines[3401] = "label";
    for (const Index threads : {1, 2}) {
        BOOST_TEST(throws([&] { read(threads); }, "data, line 3001: the value in '99:x'"));
    }
}

BOOST_AUTO_TEST_SUITE_END()

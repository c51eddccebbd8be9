// The files of graphs, series, fingerprints and sequences: as they are saved, and when damaged.

#include "support/shell.hpp"

#include <mercer/detail/indices.hpp>

using namespace mercer;
using namespace mercer::test;

struct StructuredShell : Shell {
    using Files = std::map<std::string, std::string>;

    /// A path with the labels 0, 1, 0, and an edge with a lone node, with `changes` to its files.
    std::string graphs(const Files& changes = {}) {
        Files files = changes;
        files.insert({{"A", "1, 2\n2, 1\n2, 3\n3, 2\n4, 5\n5, 4\n"},
                      {"graph_indicator", "1\n1\n1\n2\n2\n2\n"},
                      {"node_labels", "0\n1\n0\n0\n0\n1\n"},
                      {"edge_labels", "0\n0\n1\n1\n0\n0\n"},
                      {"graph_labels", "1\n-1\n"}});
        std::filesystem::create_directory(path("SET"));
        for (const auto& [part, text] : files) {
            write("SET/SET_" + part + ".txt", text);
        }
        return path("SET");
    }

    static void check_same(const Kernel& kernel, const Samples& read, const Samples& expected) {
        BOOST_TEST(near(kernel(read, expected), kernel(expected, expected), 1e-14));
    }

    void check_refusals(StructuredDataset (*read)(const std::filesystem::path&),
                        const Files& causes) {
        for (const auto& [text, cause] : causes) {
            BOOST_TEST(throws([&, &text = text] { read(write("d", text)); }, cause));
        }
    }
};

BOOST_FIXTURE_TEST_SUITE(cli_structured, StructuredShell)

BOOST_AUTO_TEST_CASE(a_tudataset_is_read_as_it_is_saved) {
    const Samples expected =
        Samples::graphs({{3, {{0, 1}, {1, 2}}, {0, 1, 0}, {0, 1}}, {3, {{0, 1}}, {0, 0, 1}}});
    const Kernel kernel = weisfeiler_lehman({.edge_labels = true});
    for (const Files& changes : {Files(),
                                 {{"A", "\xEF\xBB\xBF"
                                        "1\t2\r\n\r\n2 3\r\n4;5"},
                                  {"edge_labels", "0\n1\n0\n\n"}},
                                 {{"node_labels", "0.0\n1.0e+00\n0\n0\n0\n1\n"}}}) {
        const StructuredDataset data = StructuredDataset::from_tudataset(graphs(changes));
        check_same(kernel, data.samples, expected);
        BOOST_TEST(data.targets == std::vector<double>({1, -1}));
    }
    BOOST_TEST_REQUIRE(run("gzip SET/*") == 0);
    for (const char* place : {"", "SET/", "SET/SET_A.txt.gz"}) {
        check_same(kernel, StructuredDataset::from_tudataset(path(place)).samples, expected);
    }
    BOOST_TEST_REQUIRE(run("rm SET/*") == 0);
    const Samples words =
        StructuredDataset::from_tudataset(graphs({{"node_labels", "C\nN\nC\nC\nC\nN\n"}})).samples;
    BOOST_TEST(near(kernel(words, words), kernel(expected, expected), 0));
}

BOOST_AUTO_TEST_CASE(a_damaged_tudataset_is_named_with_its_line) {
    for (const auto& [part, text, cause] : std::vector<std::array<std::string, 3>>{
             {"A", "1, 2\n2, 7\n", "SET_A.txt, line 2: the edge goes to node 7"},
             {"A", "0, 1\n", "line 1: '0' is no node's number"},
             {"A", "1, 2\n3, 4\n", "line 2: the edge joins graphs 1 and 2"},
             {"A", "1, 2, 3\n", "an edge is two nodes"},
             {"node_labels", "0\n1\n",
              "SET_node_labels.txt, line 3: the file ends after 2 entries"},
             {"graph_labels", "1\n2\n3\n", "has 3 entries, but needs one for each of the 2 graphs"},
             {"edge_labels", "0\n0\n0\n0\n0\n0\n0\n",
              "line 7: is one entry too many for the 6 edges"},
             {"edge_labels", "0\n1\n1\n1\n0\n0\n", "graph 1: the edge between nodes 0 and 1"},
             {"graph_indicator", "1\n1\n1\n9000000000000\n", "line 4: names graph 9000000000000"},
             {"graph_indicator", "", "only 0 nodes"}}) {
        BOOST_TEST(
            throws([&, &part = part,
                    &text = text] { StructuredDataset::from_tudataset(graphs({{part, text}})); },
                   cause));
    }
    expect_failure("mkdir none && mercer train none -o m", 1, "no file NAME_A.txt");
}

BOOST_AUTO_TEST_CASE(empty_graphs_keep_their_places_and_attributes_are_named) {
    const StructuredDataset data =
        StructuredDataset::from_tudataset(graphs({{"graph_indicator", "1\n1\n1\n3\n3\n3\n"},
                                                  {"graph_labels", "1\n2\n1\n2\n"},
                                                  {"node_attributes", "0.5\n1\n1\n1\n1\n1\n"}}));
    check_same(
        weisfeiler_lehman(), data.samples,
        Samples::graphs({{3, {{0, 1}, {1, 2}}, {0, 1, 0}}, {}, {3, {{0, 1}}, {0, 0, 1}}, {}}));
    BOOST_TEST(data.targets == std::vector<double>({1, 2, 1, 2}));
    BOOST_TEST(run("mercer train SET -o m --c 10") == 0, err);
    BOOST_TEST(contains(err, "SET_node_attributes.txt: is left out"));
    BOOST_TEST(json("mercer predict m SET")["accuracy"] == 1);
}

BOOST_AUTO_TEST_CASE(an_arff_file_of_series_has_its_class_where_it_declares_it) {
    const Kernel kernel = global_alignment({.sigma = 1});
    const std::string steps = "@attribute t1 numeric\n@attribute t2 numeric\n";
    const std::string kind = "@attribute kind {1,2}\n";
    for (const std::string& text :
         {steps + kind + "@data\n0,1.5,1\n3,2,2\n", kind + steps + "@data\n1,0,1.5\n2,3,2\n",
          steps + "@attribute class string\n@data\n0,1.5,1\n3,2,2\n",
          steps + "@attribute target numeric\n@data\n0,1.5,1\n3,2,2\n"}) {
        const StructuredDataset data =
            StructuredDataset::from_ucr(write("d", "@relation r\n" + text));
        check_same(kernel, data.samples, Samples::series({arma::vec{0, 1.5}, arma::vec{3, 2}}));
        BOOST_TEST(data.targets == std::vector<double>({1, 2}), text);
        json("mercer train d -o m --kernel global_alignment");
        BOOST_TEST(json("mercer predict m d")["accuracy"] == 1);
    }
    write("d", "@relation r\n@attribute x relational\n" + steps + "@end x\n" + kind +
                   "@data\n'1,2\\n4,5',1\n'0,0\\n1,1',2\n");
    check_same(kernel, StructuredDataset::from_ucr(path("d")).samples,
               Samples::series({arma::mat{{1, 4}, {2, 5}}, arma::mat{{0, 1}, {0, 1}}}));
    expect_failure("mercer train d -o m", 1, "only a kernel on series can read");
}

BOOST_AUTO_TEST_CASE(declared_quantities_are_not_fitted_as_classes) {
    std::string text = "@problemName x\n@targetLabel true\n@data\n";
    for (int i = 0; i < 30; ++i) {
        text += fmt::format("0,{0},{0},1:{1}\n", 0.1 * i, 100 * i);
    }
    write("d.ts", text);
    BOOST_TEST(json("mercer train d.ts -o m")["algorithm"] == "svr");
    BOOST_TEST(json("mercer predict m d.ts")["r2"].get<double>() > 0.9);
}

BOOST_AUTO_TEST_CASE(series_are_read_as_they_are_saved) {
    const Samples expected = Samples::series({arma::vec{0, 1.5, 2}, arma::vec{0, 2}});
    const Kernel kernel = global_alignment({.sigma = 1});
    for (const char* text :
         {"1\t0\t1.5\t2\n2\t0\t2\tNaN\n", "1,0,1.5,2\r\n\r\n2,0,2\r\n", "1;0;1,5;2\n2;0;2;\n",
          "  1.0e+00  0  1.5  2\n  2.0e+00  0  2  nan", "\"1\",\"0\",\"1,5\",\"2\"\n2,0,2,?\n",
          "My series\n\nclass\tt1\tt2\tt3\n1\t0\t1.5\t2\n2\t0\t2\n"}) {
        const StructuredDataset data = StructuredDataset::from_ucr(write("d.tsv", text));
        check_same(kernel, data.samples, expected);
        BOOST_TEST(data.targets == std::vector<double>({1, 2}), text);
    }
    const std::string header = "# About\n@problemName x\n@classLabel true Up down\n@data\n";
    const StructuredDataset data =
        StructuredDataset::from_ts(write("d", header + "0,1.5,2:up\n0, 2, ?:down\n"));
    check_same(kernel, data.samples, expected);
    BOOST_TEST((data.labels == std::vector<std::string>{"up", "down"} && data.targets.empty()));
    check_same(
        kernel,
        StructuredDataset::from_ts(write("d", "@classLabel false\n@DATA\n1,2,3:4,5,6\n")).samples,
        Samples::series({arma::mat{{1, 4}, {2, 5}, {3, 6}}}));

    check_refusals(StructuredDataset::from_ucr,
                   {{"1\t0\t1\n2\t0\tNaN\t3\n", "line 2: step 2 (numbered from 1) is NaN"},
                    {"1\t0\t1\n2\t0\tx\n", "line 2: step 2 (numbered from 1) is 'x'"},
                    {"1\t0\t1\n\t0\t1\n", "line 2: has no label"},
                    {"0,1,2,3,4,5,6,7,8,9,10\n", "--header"},
                    {"\n", "is empty"}});
    check_refusals(StructuredDataset::from_ts,
                   {{header + "0,?,2:up\n", "line 5: step 2 (numbered from 1) is NaN"},
                    {header + "0,1:2:up\n", "channel 2 has 1 steps"},
                    {header + "0:up\n0:1:up\n", "line 6: has 2 channels"},
                    {header + "0,1:left\n", "@classLabel does not list"},
                    {header + "0,1\n", "has no label"},
                    {"@equalLength true\n@seriesLength 3\n@data\n1,2\n", "@seriesLength is 3"},
                    {"@timeStamps true\n", "time stamps"},
                    {"1,2\n", "before @data"}});
}

BOOST_AUTO_TEST_CASE(fingerprints_and_sequences_are_read_as_they_are_saved) {
    arma::mat bits(2, 12, arma::fill::zeros);
    bits(0, 0) = bits(0, 9) = bits(1, 5) = bits(1, 7) = 1;
    for (const char* text : {"#FPS1\n#num_bits=12\n0102\tone\na000\ttwo\textra\n",
                             "#num_bits=12\r\n0102 one\r\n\r\nA000,two"}) {
        const StructuredDataset data = StructuredDataset::from_fps(write("d", text));
        BOOST_TEST(near(data.samples.to_matrix(), bits, 0));
        BOOST_TEST(data.names == std::vector<std::string>({"one", "two"}));
    }
    check_refusals(StructuredDataset::from_fps,
                   {{"#FPS1\n0102\ta\n010\tb\n", "line 3: the fingerprint has an odd number"},
                    {"0102\ta\n01\tb\n", "line 2: the fingerprint has 2 hexadecimal digits"},
                    {"01g2\ta\n", "character 3"},
                    {"#num_bits=4\n10\ta\n", "a bit past the 4"},
                    {"#num_bits=99999999999\n10\ta\n", "the limit"},
                    {"#FPS1\n", "is empty"}});

    const StructuredDataset data = StructuredDataset::from_fasta(
        write("d", ";note\n>one x\r\nACG T\r\nac\r\n\r\n> two\nMK-L*"));
    check_same(spectrum({.length = 2}), data.samples, Samples::strings({"ACGTAC", "MK-L"}));
    BOOST_TEST(data.names == std::vector<std::string>({"one x", "two"}));
    check_refusals(StructuredDataset::from_fasta, {{">a\n>b\nAC\n", "line 1: 'a' has no sequence"},
                                                   {">a\nAC1\n", "line 2: holds '1'"},
                                                   {"AC\n>a\n", "before any line"}});
}

BOOST_AUTO_TEST_CASE(the_command_fits_each_format) {
    Files texts = {{"d.fps", "#FPS1\n"}, {"d.ts", "@problemName x\n@classLabel true a b\n@data\n"}};
    Files parts;
    for (int i = 0; i < 20; ++i) { // odd ones are triangles, and the others paths
        const char label = "ab"[i % 2];
        texts["y"] += fmt::format("{}\n", label);
        texts["d.fps"] += fmt::format("{}{:02x}\tm{}\n", i % 2 == 0 ? "ff00" : "00ff", i, i);
        texts["d.fa"] +=
            fmt::format(">s{}\n{}{}\n", i, i % 2 == 0 ? "ACACAC" : "GGTGGT", std::string(i, 'A'));
        texts["d.ts"] += fmt::format("0,{0},0.{1}:1,1,1:{2}\n", 5 * (i % 2), i, label);
        texts["d.tsv"] += fmt::format("{2}\t0\t{0}\t0.{1}\n", 5 * (i % 2), i, label);
        parts["A"] += fmt::format("{0},{1}\n{1},{2}\n{2},{3}\n", 3 * i + 1, 3 * i + 2, 3 * i + 3,
                                  3 * i + 2 - i % 2);
        parts["graph_indicator"] += fmt::format("{0}\n{0}\n{0}\n", i + 1);
        parts["node_labels"] += "0\n0\n0\n";
        parts["edge_labels"] += "0\n0\n0\n";
    }
    parts["graph_labels"] = texts["y"];
    graphs(parts);
    for (const auto& [name, text] : texts) {
        write(name, text);
    }
    for (const auto& [data, flags, kernel] : std::vector<std::array<std::string, 3>>{
             {"SET", "", "normalize(weisfeiler_lehman"},
             {"SET", "--kernel 'shortest_path() + wl_assignment()'", "wl_assignment"},
             {"d.fps --targets y", "", "tanimoto"},
             {"d.fa --targets y", "", "normalize(spectrum"},
             {"d.fa --targets y", "--kernel 'normalize(subsequence())'", "subsequence"},
             {"d.ts", "", "global_alignment"},
             {"d.tsv", "--kernel global_alignment", "global_alignment"},
             {"d.tsv --format ucr", "--kernel rbf", "rbf"}}) {
        for (const char* job : {"tune", "train --rank 10 --c 100"}) {
            const std::string line = fmt::format("mercer {} {} {} -o m", job, data, flags);
            BOOST_TEST(contains(json(line)["kernel"].get<std::string>(), kernel));
            BOOST_TEST(json("mercer predict m " + data)["accuracy"].get<double>() == 1, line);
        }
        BOOST_TEST(run(fmt::format("mercer check {} {} && mercer info m", data, flags)) == 0, err);
        BOOST_TEST(run(fmt::format("mercer plot m {} -o m.svg", data)) == 0, err);
    }
    expect_failure("mercer train d.fps -o m", 1, "--targets");
    expect_failure("mercer train d.ts -o m --target 2", 2, "is a .ts file");
    expect_failure("mercer train SET -o m --kernel rbf", 1, "the samples are graphs");
}

BOOST_AUTO_TEST_CASE(series_without_labels_keep_their_first_step) {
    Files texts;
    for (int i = 0; i < 20; ++i) { // the class shows in the first step alone
        const std::string even = fmt::format("{}.5,0.{},1", 4 * (i % 2), i);
        for (const auto& [name, steps] :
             {std::pair{"even", even}, {"ragged", even + (i % 3 == 0 ? ",1" : "")}}) {
            texts[name] += steps + "\n";
            texts[fmt::format("labelled_{}", name)] += fmt::format("{},{}\n", i % 2, steps);
        }
    }
    for (const auto& [name, text] : texts) {
        write(name, text);
    }
    for (const auto& [data, flags] : std::vector<std::array<std::string, 2>>{
             {"even", "--kernel global_alignment"},
             {"even", "--kernel global_alignment --algorithm ridge"},
             {"even", "--kernel rbf"},
             {"ragged", "--kernel global_alignment"}}) {
        json(fmt::format("mercer train labelled_{} --format ucr {} -o m", data, flags));
        const auto labelled = json("mercer predict m --format ucr labelled_" + data);
        const auto bare = json("mercer predict m --format ucr " + data);
        BOOST_TEST(bare["prediction"] == labelled["prediction"], flags);
        BOOST_TEST(
            (labelled["warnings"].empty() && contains(bare["warnings"].dump(), "no labels")));
    }
    BOOST_TEST(run("mercer plot m labelled_ragged -o m.PNG") == 0);
    BOOST_TEST(contains(err, "are SVG"));
}

BOOST_AUTO_TEST_SUITE_END()

#include "support/shell.hpp"

using namespace mercer;
using namespace mercer::test;

namespace mercer::test {

/// Uneven shards: one empty, one narrower, and the first two without the last class.
struct Cluster : Shell {
    Cluster() {
        Random random(1);
        std::string all;
        for (int shard = 0; const int size : {150, 30, 0, 400}) {
            std::string text;
            for (int i = 0; i < size; ++i) {
                const int label = i % (shard == 3 ? 3 : 2);
                text +=
                    fmt::format("{}.5 1:{} 2:{}{}\n", label, 100 * (label + random.uniform(0, 1.5)),
                                random.uniform() + shard,
                                shard == 3 ? fmt::format(" 3:{}", random.uniform()) : "");
            }
            write(fmt::format("shard{}", shard++), text);
            all += text;
        }
        write("all", all);
    }

    static std::string launch(int processes, const std::string& arguments) {
        return fmt::format("timeout 100 mpirun --allow-run-as-root --oversubscribe --bind-to none "
                           "--mca pml ob1 --mca btl self,vader -n {} {}",
                           processes, arguments);
    }
};

} // namespace mercer::test

BOOST_FIXTURE_TEST_SUITE(mpi_shards, Cluster)

BOOST_AUTO_TEST_CASE(any_number_of_processes_gives_the_single_process_result) {
    const Samples x = read_libsvm(path("all")).samples;
    for (const char* algorithm :
         {"ridge --tolerance 1e-9", "logistic --tolerance 1e-13 --class-weights balanced", "pca",
          "kmeans --clusters 4 --restarts 2"}) {
        const std::string flags =
            fmt::format("--algorithm {} --rank 40 --scale standard --threads 1", algorithm);
        const auto alone = json("mercer train all -o alone " + flags);
        for (const int processes : {1, 2, 4}) {
            const auto shared = json(launch(processes, "mercer-mpi train 'shard*' -o m " + flags));
            BOOST_TEST((shared["samples"] == 580 && shared.value("classes", nlohmann::json()) ==
                                                        alone.value("classes", nlohmann::json())));
            BOOST_TEST(
                near(shared["objective"].get<double>(), alone["objective"].get<double>(), 1e-8),
                algorithm);
            BOOST_TEST(
                near(load(path("m")).expansion()(x), load(path("alone")).expansion()(x), 1e-5),
                algorithm);
        }
    }
}

BOOST_AUTO_TEST_CASE(tables_agree_on_their_labels) {
    write("t0.csv", "");
    write("t1.csv", "x,kind\n0,cat\n1,cat\n");
    write("t2.csv", "x,kind\n500,dog\n600,ant\n");
    json(launch(4, "mercer-mpi train 't*.csv' -o m --algorithm logistic --rank 4 --c 1000"));
    BOOST_TEST((json("mercer predict m t2.csv")["accuracy"] == 1 &&
                json("mercer predict m t1.csv")["accuracy"] == 1));
}

BOOST_AUTO_TEST_CASE(tuning_is_shared_out) {
    const std::string flags =
        "tune all -o m --scale minmax --grid 'c=1,10 gamma=0.1,1,10' --threads 1";
    const auto alone = json("mercer " + flags);
    for (const int processes : {2, 4}) {
        BOOST_TEST(
            (json(launch(processes, "mercer-mpi " + flags))["candidates"] == alone["candidates"]));
    }
}

BOOST_AUTO_TEST_CASE(a_fault_ends_the_job_with_one_message_and_no_model) {
    const std::string job = "mercer-mpi train 'shard*' -o m --algorithm ridge --rank 40";
    expect_failure(launch(4, job + " --lambda -1"), 2, "lambda is -1");
    BOOST_TEST(err.find("mercer-mpi:") == err.rfind("mercer-mpi:"));
    write("dies", "[ $OMPI_COMM_WORLD_RANK = 1 ] && { sleep 0.5; kill -9 $$; }; exec \"$@\"");
    const int status = run(launch(2, "sh dies " + job));
    BOOST_TEST((status != 0 && status != 124));
    write("shard3", "1 1:2\n1 1:x\n");
    expect_failure(launch(4, job), 1, "shard3, line 2");
    BOOST_TEST((err.find("mercer-mpi:") == err.rfind("mercer-mpi:") &&
                !std::filesystem::exists(path("m"))));
}

BOOST_AUTO_TEST_CASE(the_library_takes_a_communicator) {
    BOOST_TEST(run(launch(3, "example_shards")) == 0, out << err);
    BOOST_TEST(contains(out, "30000 samples"));
}

BOOST_AUTO_TEST_CASE(processes_that_round_differently_agree) {
    Random random(1);
    for (const char* name : {"plane0", "plane1"}) {
        std::string text;
        random.normal(1500, 2).each_row([&](const arma::rowvec& x) {
            text += fmt::format("{} 1:{} 2:{}\n", x[0] * x[1] > 0 ? 1 : 0, x[0], x[1]);
        });
        write(name, text);
    }
    write("unlike", "[ $OMPI_COMM_WORLD_RANK = 1 ] && export MERCER_SIMD=SSE4 "
                    "OPENBLAS_CORETYPE=Nehalem; exec \"$@\"");
    for (const char* algorithm : {"ridge", "logistic", "pca", "kmeans --clusters 3 --restarts 2"}) {
        const std::string job = fmt::format(
            "mercer-mpi train 'plane*' -o m --algorithm {} --rank 500 --seed 1 --threads 1",
            algorithm);
        const auto alike = json(launch(2, job));
        const auto unlike = json(launch(2, "sh unlike " + job));
        BOOST_TEST(unlike["rank"] == alike["rank"]);
        BOOST_TEST(near(unlike["objective"].get<double>(), alike["objective"].get<double>(), 1e-6),
                   algorithm);
    }
}

BOOST_AUTO_TEST_CASE(coresets_and_sketches_do_not_depend_on_the_shards) {
    const Blobs data(2, 100'000, 2, 3, 1);
    std::array<std::string, 2> texts;
    for (std::size_t i = 0; i < data.y.size(); ++i) {
        texts[i < 1000 ? 0 : 1] +=
            fmt::format("{} 1:{:.4} 2:{:.4}\n", data.y[i], data.x(i, 0), data.x(i, 1));
    }
    write("large0", texts[0]);
    write("large1", texts[1]);
    write("whole", texts[0] + texts[1]);
    for (const char* algorithm : {"ridge --tolerance 1e-9", "kmeans --clusters 3 --restarts 2"}) {
        const std::string flags =
            fmt::format("-o m --algorithm {} --rank 12 --threads 1", algorithm);
        BOOST_TEST(
            near(json(launch(3, "mercer-mpi train 'large*' " + flags))["objective"].get<double>(),
                 json("mercer train whole " + flags)["objective"].get<double>(), 1e-8),
            algorithm);
    }
}

BOOST_AUTO_TEST_SUITE_END()

#include "support/support.hpp"

#include <mercer/detail/dense/blas.hpp>
#include <mercer/detail/run/machine.hpp>
#include <mercer/detail/run/run.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>

using namespace mercer;
using namespace mercer::test;

BOOST_AUTO_TEST_SUITE(lib_run)

BOOST_AUTO_TEST_CASE(quotas_are_read_from_control_groups) {
    const Folder folder;
    const auto quota = [&] { return detail::read_quota(folder.path(""), folder.path("self")); };
    BOOST_TEST((!quota().threads && !quota().memory));

    std::filesystem::create_directories(folder.path("a/b"));
    folder.write("self", "0::/a/b\n");
    folder.write("a/b/cpu.max", "max 100000\n");
    folder.write("a/cpu.max", "250000 100000\n");
    folder.write("a/b/memory.max", "8000000000\n");
    BOOST_TEST((quota().threads == 3 && quota().memory == 8'000'000'000));

    std::filesystem::create_directory(folder.path("cpu"));
    folder.write("cpu/cpu.cfs_period_us", "100000\n");
    folder.write("cpu/cpu.cfs_quota_us", "-1\n");
    BOOST_TEST((quota().threads == 3));
    folder.write("cpu/cpu.cfs_quota_us", "100000\n");
    BOOST_TEST((quota().threads == 1));
}

BOOST_AUTO_TEST_CASE(a_batch_jobs_nested_groups_and_a_soft_limit_count) {
    const Folder folder;
    const auto quota = [&] { return detail::read_quota(folder.path(""), folder.path("self")); };
    std::filesystem::create_directories(folder.path("memory/slurm/job/step"));
    std::filesystem::create_directories(folder.path("cpu/slurm"));
    std::filesystem::create_directories(folder.path("user"));
    folder.write("self",
                 "9:memory:/slurm/job/step\n4:cpu,cpuacct:/slurm\n3:cpuset:/other\n0::/user\n");
    folder.write("memory/slurm/job/step/memory.limit_in_bytes", "9223372036854771712\n");
    folder.write("memory/slurm/job/memory.limit_in_bytes", "4000000000\n");
    folder.write("cpu/slurm/cpu.cfs_quota_us", "400000\n");
    folder.write("cpu/slurm/cpu.cfs_period_us", "100000\n");
    BOOST_TEST((quota().threads == 4 && quota().memory == 4'000'000'000));
    folder.write("user/memory.high", "1000000000\n");
    BOOST_TEST((quota().memory == 1'000'000'000));
}

BOOST_AUTO_TEST_CASE(reservations_free_themselves) {
    const Control control{.memory = 10 << 20};
    const detail::Run run(control);
    {
        const detail::Reservation first = run.reserve(6 << 20, "one step");
        BOOST_TEST(run.memory() == 4 << 20);
        BOOST_TEST(throws([&] { run.reserve(5 << 20, "another"); },
                          "another takes 11 MB, but the memory budget is 10 MB"));
        BOOST_TEST(run.claim({.per_thread = 3 << 20}, "tiles").threads() == 1);
    }
    BOOST_TEST(run.memory() == 10 << 20);
}

BOOST_AUTO_TEST_CASE(one_thread_means_the_callers) {
    const Control control{.threads = 1};
    std::vector<std::thread::id> seen(1000);
    detail::Run(control).parallel(1000, detail::heavy_task,
                                  [&](Index i) { seen[i] = std::this_thread::get_id(); });
    BOOST_TEST(std::ranges::count(seen, std::this_thread::get_id()) == 1000);
}

BOOST_AUTO_TEST_CASE(bad_controls_are_refused) {
    const Gram gram(rbf(), points({0, 1}));
    BOOST_TEST(throws<OptionError>([&] { gram.matrix({.threads = 0}); }, "threads is 0"));
    BOOST_TEST(throws<OptionError>([&] { gram.matrix({.memory = -1}); }, "memory is -1"));
    BOOST_TEST(throws<OptionError>([&] { gram.matrix({.time_limit = NAN}); }, "time_limit is nan"));
}

BOOST_AUTO_TEST_CASE(a_call_with_no_partial_result_throws_when_stopped) {
    std::stop_source source;
    source.request_stop();
    BOOST_TEST(throws<Stopped>(
        [&] { Gram(rbf(), points({0, 1})).matrix({.stop = source.get_token()}); }, "interrupted"));
}

BOOST_AUTO_TEST_CASE(a_forked_child_can_fit) {
    const Blobs data(1, 3000, 5, 3);
    const Gram gram(rbf(), Samples::rows(data.x));
    const double objective = Svc().fit(gram, data.y).summary().objective;
    const pid_t child = fork();
    if (child == 0) {
        std::signal(SIGALRM, SIG_DFL);
        alarm(120);
        _exit(Svc().fit(gram, data.y).summary().objective == objective ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    BOOST_TEST(status == 0);
}

BOOST_AUTO_TEST_CASE(a_lane_runs_its_tasks_in_order_and_an_error_ends_all) {
    const Control control;
    const detail::Run run(control);
    std::vector<std::vector<Index>> seen(3);
    run.deal(100, 3, detail::heavy_task, [&](Index lane, Index i) {
        std::this_thread::sleep_for(std::chrono::microseconds(lane == 0 ? 300 : 0));
        seen[lane].push_back(i);
    });
    for (Index lane = 0; lane < 3; ++lane) {
        BOOST_TEST(std::ssize(seen[lane]) == (102 - lane) / 3);
        for (Index k = 0; k < std::ssize(seen[lane]); ++k) {
            BOOST_TEST(seen[lane][k] == lane + 3 * k);
        }
    }
    std::atomic<Index> calls = 0;
    BOOST_TEST(throws(
        [&] {
            run.deal(100'000, 3, detail::heavy_task, [&](Index, Index i) {
                ++calls;
                std::this_thread::sleep_for(std::chrono::microseconds(100));
                if (i == 4) {
                    throw DataError("the fifth");
                }
            });
        },
        "the fifth"));
    BOOST_TEST(calls < 50'000);
}

BOOST_AUTO_TEST_CASE(openblas_has_no_more_callers_than_it_has_buffers_for) {
    const Index most = detail::blas::most_callers();
    std::atomic<Index> inside = 0;
    std::atomic<bool> is_crowded = false;
    std::vector<std::jthread> callers(most + 40);
    for (std::jthread& caller : callers) {
        caller = std::jthread([&] {
            const detail::blas::Turn turn;
            const detail::blas::Turn nested;
            if (++inside > most) {
                is_crowded = true;
            }
            std::this_thread::sleep_for(std::chrono::milliseconds(100));
            --inside;
        });
    }
    callers.clear();
    BOOST_TEST(!is_crowded);
}

BOOST_AUTO_TEST_SUITE_END()

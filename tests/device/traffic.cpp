// What crosses to a device, and what is compiled, is counted where it cannot be timed.

#include "device/code_cache.hpp"
#include "support/device.hpp"

#include <mercer/detail/low_rank/features.hpp>

#include <fstream>

using namespace mercer;
using namespace mercer::test;

namespace {

/// Makes `folder` the user's cache folder for as long as it lives.
class CacheHome {
public:
    explicit CacheHome(const std::string& folder) { setenv("XDG_CACHE_HOME", folder.c_str(), 1); }
    ~CacheHome() { setenv("XDG_CACHE_HOME", former_.c_str(), 1); }
    CacheHome(const CacheHome&) = delete;
    CacheHome& operator=(const CacheHome&) = delete;

private:
    const char* found_ = std::getenv("XDG_CACHE_HOME");
    std::string former_ = found_ != nullptr ? found_ : "";
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(device_traffic, OnDevice)

BOOST_AUTO_TEST_CASE(a_round_of_smo_makes_few_uploads) {
    const Blobs data(1, 6000, 5, 2, 0.4);
    const Index uploads = device->traffic().uploads;
    const Index downloads = device->traffic().downloads;
    BOOST_TEST(
        Svc{.c = 10}.fit(Gram(rbf(), Samples::rows(data.x)), data.y, control).summary().converged);
    const Index rounds = (device->traffic().downloads - downloads) / 2; // its block, and its scores
    BOOST_TEST_MESSAGE(rounds << " rounds, " << device->traffic().uploads - uploads << " uploads");
    BOOST_TEST(rounds > 15);
    // Three each, and a few more whenever the set of active samples changes.
    BOOST_TEST(2 * (device->traffic().uploads - uploads) <= 9 * rounds);
}

BOOST_AUTO_TEST_CASE(a_basis_is_sent_once_and_freed_after_its_model) {
    device->tidy(true);
    const Samples x = Samples::rows(Random(1).normal(2000, 30));
    const Samples few = Samples::rows(Random(2).normal(3, 30));
    std::optional<Expansion> function = Gram(rbf(), x).expand(Random(3).normal(2000, 1));
    const arma::mat first = (*function)(few, control);
    const Index bytes = device->traffic().uploaded_bytes;
    BOOST_TEST(near((*function)(few, control), first, 0));
    BOOST_TEST(device->traffic().uploaded_bytes - bytes < 2 * 8 * 2000); // the coefficients
    BOOST_TEST(near(first, (*function)(few), 1e-12));
    BOOST_TEST(device->used() > 0);
    function.reset();
    device->tidy();
    BOOST_TEST(device->used() == 0);
}

BOOST_AUTO_TEST_CASE(wider_sparse_samples_do_not_get_the_kept_records) {
    const Expansion function =
        Gram(rbf(), sparse_rows(Random(1).normal(200, 6))).expand(Random(2).normal(200, 1));
    for (const Index width : {6, 9, 6}) {
        const Samples x = sparse_rows(Random(width).normal(4, width));
        BOOST_TEST(near(function(x, control), function(x), 1e-12));
    }
}

BOOST_AUTO_TEST_CASE(the_hosts_budget_does_not_cut_blocks_that_stay_on_the_device) {
    using namespace detail;
    const Gram gram =
        nystroem(Gram(rbf(), Samples::rows(Random(5).normal(3000, 8))), {.rank = 200});
    const Features& features = *impl(gram).features();
    const auto weight = [](Index) { return 1.0; };
    const auto launches_within = [&](Index memory) {
        const Index before = device->traffic().launches;
        const Control own = with_memory(control, memory);
        BOOST_TEST(near(features.second_moment(weight, Run(own)),
                        features.second_moment(weight, Run::serial()), 1e-10));
        return device->traffic().launches - before;
    };
    BOOST_TEST(launches_within(4 << 20) <= launches_within(1 << 30));
}

BOOST_AUTO_TEST_CASE(compiled_code_is_kept_and_a_damaged_file_is_not_used) {
    const Folder folder;
    const CacheHome home(folder.path("cache"));
    Index compilations = 0;
    const auto code_for = [&](const std::string& key) {
        return detail::compiled_once(key, [&] { return (++compilations, key + '\0' + "code"); });
    };
    const std::string expected = code_for("a");
    BOOST_TEST((code_for("a") == expected && compilations == 1));
    const std::filesystem::path file =
        *std::filesystem::directory_iterator(folder.path("cache/mercer"));
    std::filesystem::resize_file(file, std::filesystem::file_size(file) - 1);
    BOOST_TEST((code_for("a") == expected && code_for("a") == expected && compilations == 2));
    BOOST_TEST((code_for("b") != expected && compilations == 3));

    std::filesystem::permissions(file.parent_path(), std::filesystem::perms::all);
    BOOST_TEST((code_for("a") == expected && compilations == 4));
    const CacheHome not_a_folder(folder.write("file", ""));
    BOOST_TEST((code_for("a") == expected && compilations == 5));
}

BOOST_AUTO_TEST_SUITE_END()

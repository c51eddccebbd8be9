#include "support/support.hpp"

#include <boost/crc.hpp>

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

using namespace mercer;
using namespace mercer::test;

namespace {

SvcModel small_model() {
    return Svc().fit(Gram(rbf(), sparse_rows(arma::vec{0, 1, 2, 3})), {0, 0, 1, 2});
}

std::string with_checksum(std::string bytes) {
    boost::crc_32_type crc;
    crc.process_bytes(&bytes[32], bytes.size() - 32);
    const std::uint32_t checksum = crc.checksum();
    std::memcpy(&bytes[12], &checksum, 4);
    return bytes;
}

} // namespace

BOOST_AUTO_TEST_SUITE(io_model_file)

BOOST_AUTO_TEST_CASE(predictions_survive_bit_for_bit) {
    Blobs data(1, 400, 50, 4);
    for (const double smallest : {0.0, 1.5}) {
        data.x.clean(smallest);
        for (const Samples& x : {Samples::rows(data.x), sparse_rows(data.x)}) {
            const SvcModel model = Svc().fit(Gram(rbf() + 0.1 * linear(), x), data.y);
            const SvcModel loaded(reloaded(model));
            BOOST_TEST(near(loaded.decision_values(x), model.decision_values(x), 0));
            BOOST_TEST(near(reloaded(model).predict(x),
                            arma::conv_to<arma::vec>::from(model.predict(x)), 0));
            BOOST_TEST(loaded.support() == model.support());
            BOOST_TEST(loaded.kernel().text() == model.kernel().text());
            BOOST_TEST((loaded.summary().converged &&
                        loaded.summary().objective == model.summary().objective));
        }
    }
}

BOOST_AUTO_TEST_CASE(any_cut_or_changed_byte_is_an_error) {
    const Folder folder;
    save(small_model(), folder.path("model"));
    const std::string bytes = folder.read("model");
    for (std::size_t i = 0; i < bytes.size(); ++i) {
        std::string changed = bytes;
        changed[i] ^= 0x10;
        BOOST_CHECK_THROW(load(folder.write("bad", changed)), DataError);
        BOOST_CHECK_THROW(load(folder.write("bad", bytes.substr(0, i))), DataError);
    }
    BOOST_CHECK_THROW(load(folder.write("bad", bytes + "x")), DataError);
    BOOST_TEST(throws([&] { load(folder.write("bad", std::string(bytes).replace(8, 1, "\2"))); },
                      "has format 2"));
    BOOST_TEST(throws([&] { load(folder.write("bad", "1 1:2\n")); }, "not a Mercer model"));
}

BOOST_AUTO_TEST_CASE(a_wrong_file_with_a_right_checksum_is_refused_or_usable) {
    const Folder folder;
    save(small_model(), folder.path("model"));
    const std::string bytes = folder.read("model");
    Random random(1);
    int refused = 0;
    for (int trial = 0; trial < 3000; ++trial) {
        std::string changed = bytes;
        changed[random.whole(32, std::ssize(bytes) - 1)] = "0129-\x7f\xff\x01"[random.whole(0, 8)];
        try {
            const SvcModel model(load(folder.write("bad", with_checksum(changed))));
            BOOST_TEST_REQUIRE(model.predict(sparse_rows(arma::vec{1})).size() == 1U);
        } catch (const DataError&) {
            ++refused;
        }
    }
    BOOST_TEST((refused > 1500 && refused < 3000));
}

BOOST_AUTO_TEST_CASE(sizes_are_whole_numbers_that_the_file_can_hold) {
    const Folder folder;
    save(small_model(), folder.path("model"));
    for (const std::string size : {"2e33", "1.5", "-1", "99999999999", "18446744073709551615"}) {
        std::string bytes = folder.read("model");
        const std::size_t at = bytes.find("\"count\":") + 8;
        const std::size_t old = bytes.find(',', at) - at;
        bytes.replace(at, old, size);
        std::uint64_t length = 0;
        std::memcpy(&length, &bytes[16], 8);
        length += size.size() - old;
        std::memcpy(&bytes[16], &length, 8);
        BOOST_TEST(throws([&] { load(folder.write("bad", with_checksum(bytes))); },
                          size == "99999999999" ? "arrays" : "sizes"));
    }
}

BOOST_AUTO_TEST_CASE(a_failed_save_leaves_the_old_file) {
    const Folder folder;
    const std::string path = folder.write("model", "old");
    rlimit before = {};
    getrlimit(RLIMIT_FSIZE, &before);
    const rlimit tiny = {100, before.rlim_max};
    std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &tiny);
    const Result refused = throws<Error>([&] { save(small_model(), path); }, "cannot be written");
    setrlimit(RLIMIT_FSIZE, &before);
    BOOST_TEST(refused);
    BOOST_TEST(folder.read("model") == "old");
    BOOST_TEST(std::distance(std::filesystem::directory_iterator(folder.path("")), {}) == 1);
}

BOOST_AUTO_TEST_CASE(a_kill_while_saving_leaves_the_old_file) {
    const Folder folder;
    const std::string path = folder.write("model", "old");
    const SvcModel model = small_model();
    if (fork() == 0) {
        const rlimit tiny = {100, 100};
        std::signal(SIGXFSZ, [](int) { std::raise(SIGKILL); });
        setrlimit(RLIMIT_FSIZE, &tiny);
        save(model, path);
        std::_Exit(0);
    }
    int status = 0;
    wait(&status);
    BOOST_TEST((WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
    BOOST_TEST(folder.read("model") == "old");
}

BOOST_AUTO_TEST_CASE(saving_keeps_links_and_permissions) {
    namespace fs = std::filesystem;
    const Folder folder;
    const fs::perms mine = fs::perms::owner_read | fs::perms::owner_write;
    fs::permissions(folder.write("real", "old"), mine);
    fs::create_symlink("real", folder.path("link"));
    save(small_model(), folder.path("link"));
    BOOST_TEST(load(folder.path("real")).algorithm() == "svc");
    BOOST_TEST((fs::is_symlink(folder.path("link")) &&
                fs::status(folder.path("real")).permissions() == mine));
}

BOOST_AUTO_TEST_CASE(a_model_never_reloads_with_another_function) {
    using Vector = std::span<const double>;
    const auto bump = [](double gamma) {
        return custom_kernel<Vector>("bump", [=](Vector a, Vector b) {
            return std::exp(-gamma * std::pow(a[0] - b[0], 2));
        });
    };
    const auto stretch = [](double factor) {
        return mapped<Vector>(rbf({.gamma = 1}), "stretch",
                              [=](Vector a) { return factor * a[0]; });
    };
    const Samples x = points({0, 1, 2, 3});
    const auto fit = [&](const Kernel& kernel) { return Svc().fit(Gram(kernel, x), {0, 0, 1, 1}); };
    for (const auto& make :
         {std::function<Kernel(double)>(bump), std::function<Kernel(double)>(stretch)}) {
        const Model model = fit(make(1));
        BOOST_TEST(
            near(reloaded(model, Registry().add(make(1))).expansion()(x), model.expansion()(x), 0));
        BOOST_TEST(throws([&] { reloaded(model, Registry().add(make(1.01))); }, "other values"));
        BOOST_TEST(throws([&] { reloaded(model, Registry().add(make(1)).add(make(2))); },
                          "two different functions"));
        const Kernel both = make(1) + make(2);
        BOOST_TEST(throws([&] { save(fit(both), Folder().path("m")); }, "two different functions"));
        BOOST_TEST(near(parse_kernel(both.text(), std::array{both})(x, x), both(x, x), 0));
        const Kernel twice = make(1) + make(1);
        BOOST_TEST(near(reloaded(fit(twice), Registry().add(twice)).expansion()(x),
                        fit(twice).expansion()(x), 0));
    }
}

BOOST_AUTO_TEST_SUITE_END()

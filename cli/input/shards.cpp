// One process's share of data that comes as many files.
#include "input/inputs.hpp"

#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/files.hpp>
#include <mercer/detail/require.hpp>

#include <glob.h>

namespace mercer::cli {
using namespace detail;

namespace {

std::vector<std::string> matching_files(const std::string& pattern) {
    glob_t found = {};
    glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found);
    std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    globfree(&found);
    if (paths.empty()) {
        fail("no file matches '{}'", pattern);
    }
    std::ranges::sort(paths);
    return paths;
}

/// Medians and categories would have to be agreed too.
void require_plain_numbers(const Input& shard) {
    const TableData& table = impl(*shard.table);
    for (Index j = 0; j < table.width(); ++j) {
        const Role role = shard.encoder->roles()[j];
        if ((is_input(role) && role != Role::number) ||
            (role == Role::number && (arma::vec(table.numbers(j)).has_nan() ||
                                      !shard.encoder->columns()[j].unit.empty()))) {
            fail("{}: column {} has text, dates, units or missing values, but the features in a "
                 "shard must all be numbers",
                 table.file, in_quotes(table.names[j]));
        }
    }
}

double layout_of(const Input& shard) {
    const std::string names =
        shard.encoder ? fmt::format("{}", fmt::join(shard.encoder->feature_names(), "\n")) : "";
    return static_cast<double>(std::hash<std::string>()(names) % 1'000'000'007);
}

} // namespace

Input read_shards(const Flags& flags, const Kernel& kernel, TargetKind targets) {
    const Peers& peers = *flags.peers();
    const std::vector<std::string> paths = matching_files(flags.required("DATA"));
    const std::vector<std::string> target_paths =
        flags.has("targets") ? matching_files(flags.required("targets")) : paths;
    if (target_paths.size() != paths.size()) {
        fail("there are {} files of targets for {} shards, but each needs one", target_paths.size(),
             paths.size());
    }
    std::vector<Input> shards;
    std::vector<Samples> pieces;
    std::vector<double> layouts;
    const Index count = std::ssize(paths);
    for (Index s = divide_up(count * peers.own(), peers.count());
         s < divide_up(count * (peers.own() + 1), peers.count()); ++s) {
        try {
            shards.push_back(read_training(flags, paths[s], {{kernel}, targets}));
        } catch (const EmptyFile&) {
            continue;
        }
        Input& shard = shards.back();
        if (flags.has("targets")) {
            shard.targets = read_targets(target_paths[s]);
        }
        if (shard.encoder) {
            require_plain_numbers(shard);
        }
        const Index given =
            std::max(rows_of(shard.targets.numbers), std::ssize(shard.targets.texts));
        if (targets != TargetKind::none &&
            (given != shard.samples.size() ||
             shard.targets.numbers.n_cols != shards[0].targets.numbers.n_cols)) {
            fail("{}: has {} targets for {} samples, but needs one for each, of the same kind as "
                 "the other shards'",
                 paths[s], given, shard.samples.size());
        }
        pieces.push_back(shard.samples);
        layouts.push_back(layout_of(shard));
    }
    layouts = peers.gather(layouts);
    if (layouts.empty() || std::ranges::count(layouts, layouts[0]) != std::ssize(layouts)) {
        fail("the shards {}",
             layouts.empty()
                 ? "are all empty"
                 : "differ in their columns, but must have the same ones in the same order");
    }

    Input input = shards.empty() ? Input{Samples::dense({}, 1)} : std::move(shards[0]);
    for (std::size_t s = 1; s < shards.size() && targets != TargetKind::none; ++s) {
        input.targets.numbers = arma::join_cols(input.targets.numbers, shards[s].targets.numbers);
        std::ranges::copy(shards[s].targets.texts, std::back_inserter(input.targets.texts));
    }
    input.samples = peers.agree(pieces.empty() ? input.samples : Samples::stack(pieces));
    const double columns = std::ranges::max(
        peers.gather(std::array{static_cast<double>(input.targets.numbers.n_cols)}));
    if (shards.empty()) {
        input.targets.numbers.set_size(0, static_cast<arma::uword>(columns));
    }
    return input;
}

} // namespace mercer::cli

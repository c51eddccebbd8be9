// The passes over a low-rank Gram's samples, with the kernel values computed on a device.

#include "device/matrix.hpp"
#include "device/moment.hpp"

#include <mercer/detail/low_rank/features.hpp>

namespace mercer::detail {

Indices Features::places(Index first, Index count) const {
    const Indices own = sequence(count, first);
    return rows_ ? gather(*rows_, own) : own;
}

Features::Swept Features::offloaded_sweep(const arma::mat& functions, Index amounts, Index tallies,
                                          const Visit& visit, const Run& run) const {
    const Index count = columns_of(functions);
    const Indices all = sequence(rank());
    arma::mat weights = count > 0 ? on_kernel_values(functions) : arma::mat();
    const bool is_split = precision() == Precision::f32 && count > 0; // as in `TileFunctions`
    if (is_split) {
        const auto high = arma::conv_to<arma::mat>::from(arma::conv_to<arma::fmat>::from(weights));
        weights = arma::join_rows(high, weights - high);
    }

    constexpr Index step = 512; // the samples that a thread visits at a time
    const Index batch = round_up(transfer_bytes(run) / (8 * (3 * count + 2 * amounts + 2)) + 1, 64);
    Swept result{arma::zeros(rank() + 1, amounts), arma::zeros(tallies, run.lanes())};
    for (Index first = 0; first < size(); first += batch) {
        const Indices some = places(first, std::min(batch, size() - first));
        arma::mat values(0, some.size());
        if (count > 0) {
            values =
                DeviceMatrix(samples_, some, basis(), all, precision(), run).times(weights).t();
            if (is_split) {
                values = values.head_rows(count) + values.tail_rows(count);
            }
            values.each_col() += functions.row(rank()).t();
        }
        if (!values.is_finite()) {
            samples_.program().overflow();
        }
        arma::mat given(amounts, some.size(), arma::fill::zeros);
        run.deal(divide_up(std::ssize(some), step), run.lanes(),
                 static_cast<double>(20 * step * (count + 1)), [&](Index lane, Index piece) {
                     arma::vec own = result.tallies.col(lane);
                     for (Index r = piece * step;
                          r < std::min(std::ssize(some), (piece + 1) * step); ++r) {
                         visit(first + r, values.memptr() + r * count, given.memptr() + r * amounts,
                               own.memptr());
                     }
                     result.tallies.col(lane) = own;
                 });
        if (amounts > 0) {
            if (precision() == Precision::f32) { // the constant's sum gets them as the others do
                given.transform([](double amount) { return static_cast<float>(amount); });
            }
            result.sums.head_rows(rank()) +=
                DeviceMatrix(basis(), all, samples_, some, precision(), run).times(given.t());
            result.sums.row(rank()) += arma::sum(given, 1).t();
        }
    }
    return result;
}

arma::mat Features::offloaded_moment(const std::function<double(Index)>& weight,
                                     const arma::vec& centre, const Run& run) const {
    DeviceMoment moment(rank(), std::bind_front(&Features::whitened, this), centre, run);
    const Index batch = transfer_bytes(run) / 16;
    for (Index first = 0; first < size(); first += batch) {
        DeviceMatrix values(samples_, places(first, std::min(batch, size() - first)), basis(),
                            sequence(rank()), Precision::f64, run);
        values.for_each_stored({.row_numbers = 2,
                                .device_row_numbers = rank() + 1,
                                .repeats = 1 + static_cast<double>(rank()) / 32},
                               [&](const DeviceMatrix::Block& block, const DeviceMemory& entries) {
                                   moment.take({entries, 0, block.stride(), true},
                                               block.first_column, block.columns, block.rows);
                                   if (block.is_last) {
                                       const Index top = first + block.first_row;
                                       arma::mat pairs(2, block.rows, arma::fill::ones);
                                       for (Index r = 0; r < block.rows; ++r) {
                                           pairs.at(0, r) = std::sqrt(weight(top + r));
                                       }
                                       moment.add(pairs);
                                       run.report("summing features",
                                                  static_cast<double>(top) /
                                                      static_cast<double>(size()));
                                   }
                               });
    }
    return moment.total();
}

/// Block b of the sketch has every sample whose number is b, counted round the blocks.
arma::mat Features::offloaded_sketch(const std::function<double(Index)>& weight, Index count,
                                     const Run& run) const {
    DeviceMoment moment(rank(), std::bind_front(&Features::whitened, this), {}, run);
    count = std::min(count, size());
    const Index widest = std::min(transfer_bytes(run) / (8 * rank()),
                                  count * (transfer_bytes(run) / 128) / std::max<Index>(size(), 1));
    const Index step = std::clamp<Index>(widest, 2, 256);
    const Index blocks = divide_up(count, step);
    // Each addition rewrites the whole sum, so the blocks that cross the host are gathered first.
    DeviceSession& session = *run.device();
    const Index together =
        std::clamp<Index>(session.workspace() / (64 * rank() * step), 1, divide_up(2048, step));
    const DeviceMemory gathered = session.borrow(8 * rank() * step * together);
    arma::mat gathered_pairs;
    Generator random(run.seed());
    for (Index b = 0; b < blocks; ++b) {
        run.report("summing features", static_cast<double>(b) / static_cast<double>(blocks));
        Indices some;
        Coefficients by_sample;
        arma::mat pairs = arma::join_cols(arma::ones(1, step), arma::zeros(1, step));
        for (Index i = b; i < size(); i += blocks, by_sample.end_output()) {
            some.push_back(rows_ ? (*rows_)[i] : i);
            for (const auto& [target, amount] : draw_shares(weight(i), step, random)) {
                by_sample.add(target, amount);
                pairs.at(1, target) += amount;
            }
        }
        const arma::mat sums =
            DeviceMatrix(basis(), sequence(rank()), samples_, some, precision(), run)
                .times(transpose(by_sample, step));
        session.device().upload(gathered, 8 * rank() * columns_of(gathered_pairs), sums.memptr(),
                                8 * rank() * step);
        gathered_pairs = arma::join_rows(gathered_pairs, pairs);
        if ((b + 1) % together == 0 || b + 1 == blocks) {
            moment.take({gathered, 0, rank()}, 0, rank(), columns_of(gathered_pairs));
            moment.add(std::exchange(gathered_pairs, {}));
        }
    }
    return moment.total();
}

} // namespace mercer::detail

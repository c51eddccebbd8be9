#include "device/moment.hpp"

namespace mercer::detail {
namespace {

/// Calls `use(first, end)` for a few bands, so that a product can leave out most of a triangle.
template <typename Use> void for_each_band(Index size, const Use& use) {
    const Index step = round_up(divide_up(size, 4), 64);
    for (Index first = 0; first < size; first += step) {
        use(first, std::min(size, first + step));
    }
}

} // namespace

DeviceMoment::DeviceMoment(Index rank, const std::function<arma::mat(arma::mat)>& whiten,
                           const arma::vec& centre, const Run& run)
    : session_(*run.device()), rank_(rank), inverse_(session_.device().allocate(8 * rank * rank)),
      centre_(session_.send(centre.is_empty() ? std::vector<double>(rank) : to_vector(centre),
                            Precision::f64)),
      sum_(session_.device().allocate(8 * (rank + 1) * (rank + 1))) {
    const Index step = std::clamp<Index>(transfer_bytes(run) / (16 * rank * run.threads()), 1, 256);
    run.parallel(divide_up(rank, step), static_cast<double>(step * rank * rank), [&](Index piece) {
        run.check();
        const Index first = piece * step;
        arma::mat columns(rank, std::min(step, rank - first), arma::fill::zeros);
        columns.tail_rows(rank - first).eye();
        columns = whiten(std::move(columns));
        session_.device().upload(inverse_, 8 * first * rank, columns.memptr(),
                                 8 * rank * columns_of(columns));
    });
}

void DeviceMoment::take(const DeviceView& values, Index first, Index depth, Index count) {
    if (first == 0) {
        vectors_.reset();
        vectors_ = session_.borrow(8 * (rank_ + 1) * count);
    }
    for_each_band(rank_, [&](Index top, Index end) { // L⁻¹ has nothing to the right of its diagonal
        if (end > first) {
            session_.device().multiply({.rows = end - top,
                                        .columns = count,
                                        .depth = std::min(depth, end - first),
                                        .a = {inverse_, first * rank_ + top, rank_},
                                        .b = values,
                                        .c = {vectors_, top, rank_ + 1},
                                        .adds = first > 0});
        }
    });
}

void DeviceMoment::add(const arma::mat& pairs) {
    session_.launch_helper(
        "finish_features", Precision::f64, columns_of(pairs), 1,
        {vectors_, rank_, centre_, session_.send({pairs.memptr(), pairs.n_elem}, Precision::f64)});
    const bool adds = !std::exchange(is_empty_, false);
    for_each_band(rank_ + 1, [&](Index left, Index end) { // only the upper triangle is read
        session_.device().multiply({.rows = end,
                                    .columns = end - left,
                                    .depth = columns_of(pairs),
                                    .a = {vectors_, 0, rank_ + 1},
                                    .b = {vectors_, left, rank_ + 1, true},
                                    .c = {sum_, left * (rank_ + 1), rank_ + 1},
                                    .adds = adds});
    });
}

arma::mat DeviceMoment::total() const {
    arma::mat result(rank_ + 1, rank_ + 1, arma::fill::zeros);
    if (!is_empty_) {
        session_.device().download(sum_, result.memptr(), 8 * (rank_ + 1) * (rank_ + 1));
    }
    result = arma::symmatu(result);
    return result;
}

} // namespace mercer::detail

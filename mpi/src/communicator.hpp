#pragma once

#include <mercer/detail/run/peers.hpp>

#include <mpi.h>

namespace mercer::detail {

class Communicator final : public Peers {
public:
    explicit Communicator(MPI_Comm communicator) : communicator_(communicator) {
        MPI_Comm_size(communicator, &count_);
        MPI_Comm_rank(communicator, &own_);
    }

    Index count() const override { return count_; }
    Index own() const override { return own_; }
    Traffic traffic() const override { return traffic_; }

    void add(std::span<double> values) const override {
        constexpr std::size_t most = 1 << 27; // counts are ints
        for (std::size_t first = 0; first < values.size(); first += most) {
            const std::size_t size = std::min(most, values.size() - first);
            MPI_Allreduce(MPI_IN_PLACE, values.data() + first, static_cast<int>(size), MPI_DOUBLE,
                          MPI_SUM, communicator_);
            traffic_ = {traffic_.messages + 1, traffic_.bytes + 8 * static_cast<Index>(size)};
        }
    }

private:
    MPI_Comm communicator_;
    int count_ = 1;
    int own_ = 0;
    mutable Traffic traffic_;
};

} // namespace mercer::detail

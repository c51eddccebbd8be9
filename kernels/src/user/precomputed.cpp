#include "types.hpp"

#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/storage.hpp>
#include <mercer/kernels/custom.hpp>

namespace mercer {

namespace detail {

namespace {

const PrecomputedRows& table_of(const Samples& samples) {
    const auto* rows = storage_if<PrecomputedRows>(samples);
    if (rows == nullptr) {
        fail("the samples are {}, but the precomputed kernel needs Samples::precomputed",
             describe(samples.kind()));
    }
    return *rows;
}

/// A tile's columns bring their rows of values, and its rows say which of those to take. Once the
/// matrix is known to be symmetric they change places, so that a tile's row reads one row of it.
class Lookup final : public Source {
public:
    TileTraits traits() const override { return {48, 192, 2, 2}; }

    std::shared_ptr<const Staged> stage(const Samples& /*samples*/,
                                        const Run& /*run*/) const override {
        return std::make_shared<Staged>();
    }

    std::unique_ptr<Pack> pack(const Input& input, IndexSpan which, Side side,
                               Precision) const override {
        const PrecomputedRows& table = table_of(input.samples);
        if (side == Side::columns && table.values.values.empty()) {
            fail("a model's precomputed basis holds no kernel values, so it cannot be evaluated");
        }
        auto result = std::make_unique<Places>();
        result->values = table.values.values.data();
        result->offsets.reserve(which.size());
        const bool names_columns = (side == Side::rows) == (input.staged == nullptr);
        for (const Index i : which) {
            const Index place = impl(input.samples).place(i);
            result->offsets.push_back(names_columns ? table.ids[place]
                                                    : place * table.values.width);
        }
        return result;
    }

    void fill(const Pack& rows, const Pack& columns, std::span<const Values> out) const override {
        const auto& right = static_cast<const Places&>(columns);
        auto* line = out[0].as<double>();
        for (const Index id : static_cast<const Places&>(rows).offsets) {
            for (std::size_t c = 0; c < right.offsets.size(); ++c) {
                line[c] = right.values[right.offsets[c] + id];
            }
            const Index stride = tile_stride(std::ssize(right.offsets));
            std::fill(line + right.offsets.size(), line + stride, 0.0);
            line += stride;
        }
    }

    double self(const Samples& samples, Index i, Index /*output*/) const override {
        return table_of(samples).own_value(impl(samples).place(i));
    }

private:
    struct Places : Pack {
        const double* values = nullptr;
        Indices offsets;
    };
};

} // namespace

const KernelType& types::precomputed() {
    static const KernelType type{
        .name = "precomputed",
        .formula = "the samples are rows of kernel values, with a column for each training sample",
        .domain = Domain::precomputed,
        .keeps_units = true,
        .build =
            [](KernelNode&, const Builder& x) {
                if (const PrecomputedRows& table = table_of(x.samples()); table.ids.empty()) {
                    fail("the precomputed matrix has {} columns and another number of rows, but a "
                         "training matrix must be square",
                         table.values.width);
                }
                return x.quantity("lookup", std::make_shared<Lookup>());
            },
        .is_valid = [](const KernelNode&) { return false; },
    };
    return type;
}

} // namespace detail

Kernel precomputed() { return make_kernel(detail::types::precomputed(), {}); }

} // namespace mercer

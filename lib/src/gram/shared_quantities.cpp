#include <mercer/detail/gram/shared_quantities.hpp>

#include <armadillo>

namespace mercer::detail {

struct SharedQuantities::Tables {
    std::vector<std::vector<Buffer>> by_slot; ///< An n × n matrix for each output.
};

namespace {

class TabledGram final : public GramWrapper {
public:
    TabledGram(const Gram& inner, BoundKernel bound,
               std::shared_ptr<const SharedQuantities::Tables> tables)
        : GramWrapper(inner), bound_(std::move(bound)), tables_(std::move(tables)) {}

    TileTraits traits() const override { return {48, 192, 5, 1}; }
    Bound bound() const override { return bound_.bound(); }

    std::unique_ptr<Pack> pack(IndexSpan which, Side, Precision) const override {
        return std::make_unique<PositionPack>(which);
    }

    void fill(const Pack& rows, const Pack& columns, Values out) const override {
        const Indices& across = static_cast<const PositionPack&>(columns).list;
        const auto look_up = [&](Index slot, std::span<const Values> outputs) {
            for (std::size_t o = 0; o < outputs.size(); ++o) {
                gather_tile(tables_->by_slot[slot][o].values().as<double>(), size(),
                            static_cast<const PositionPack&>(rows).list, across, outputs[o]);
            }
        };
        bound_.program().fill(std::cref(look_up), static_cast<const PositionPack&>(rows).list,
                              across, out);
    }

private:
    BoundKernel bound_;
    std::shared_ptr<const SharedQuantities::Tables> tables_;
};

std::vector<Buffer> tabulate(const Source& source, const Input& input, const Run& run) {
    const Index n = input.samples.size();
    const TileTraits traits = source.traits();
    const auto pack = [&](Index first, Index step, Side side) {
        return source.pack(input, sequence(std::min(step, n - first), first), side, Precision::f64);
    };
    std::vector<std::unique_ptr<Pack>> columns;
    for (Index first = 0; first < n; first += traits.columns) {
        columns.push_back(pack(first, traits.columns, Side::columns));
    }
    std::vector<Buffer> tables;
    for (Index o = 0; o < source.outputs(); ++o) {
        tables.emplace_back(n * n, Precision::f64);
    }
    run.parallel(divide_up(n, traits.rows), heavy_task, [&](Index piece) {
        const Index top = piece * traits.rows;
        const Index height = std::min(traits.rows, n - top);
        const auto rows = pack(top, traits.rows, Side::rows);
        for (Index left = 0; left < n; left += traits.columns) {
            run.check();
            const Index width = std::min(traits.columns, n - left);
            const Index size = height * tile_stride(width);
            const Scratch scratch(source.outputs() * size, Precision::f64);
            std::vector<Values> tiles;
            for (Index o = 0; o < source.outputs(); ++o) {
                tiles.push_back(scratch.values().slice(o * size, size));
            }
            source.fill(*rows, *columns[left / traits.columns], tiles);
            for (Index k = 0; k < source.outputs() * height; ++k) {
                scratch.values()
                    .slice(k * tile_stride(width), width)
                    .copy_to(
                        tables[k / height].values().slice((top + k % height) * n + left, width));
            }
        }
    });
    return tables;
}

} // namespace

Gram SharedQuantities::gram(const Kernel& kernel, const Run& run,
                            const std::function<void()>& release) {
    const BoundKernel bound(kernel, samples_, run);
    const Gram plain = make_kernel_gram(bound);
    const Program& program = bound.program();
    if (!tables_ || signature_ != program.signature()) {
        release();
        tables_.reset();
        const Index n = samples_.size();
        bytes_ = 8 * n * (n * program.quantity_count() + bound.traits().pack_size);
        if (!is_worth_storing(bound, run) || bytes_ > run.memory()) {
            bytes_ = 0;
            return plain;
        }
        auto tables = std::make_shared<Tables>();
        for (Index slot = 0; const Input& input : bound.inputs()) {
            tables->by_slot.push_back(tabulate(program.source(slot++), input, run));
        }
        tables_ = std::move(tables);
        signature_ = program.signature();
    }
    return make_gram<TabledGram>(plain, bound, tables_);
}

} // namespace mercer::detail

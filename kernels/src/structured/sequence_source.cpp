#include "structured/sequence_source.hpp"

#include <mercer/detail/samples/structured.hpp>

#include <array>
#include <unordered_map>

namespace mercer::detail {
namespace {

using simd::sequence_lanes;
using Steps = std::span<const double>;

const StepSequence& sequence_at(const Samples& samples, Index i) {
    return *static_cast<const StepSequence*>(item_at<ObjectRows>(samples, i).get());
}

/// Up to `sequence_lanes` sequences, side by side.
struct SequencePanel {
    SequencePanel(std::span<const Steps> members, Index width) {
        values.resize(std::ranges::max(members, {}, &Steps::size).size() * sequence_lanes);
        for (std::size_t lane = 0; lane < members.size(); ++lane) {
            lengths[lane] = std::ssize(members[lane]) / width;
            for (std::size_t k = 0; k < members[lane].size(); ++k) {
                values[k * sequence_lanes + lane] = members[lane][k];
            }
        }
    }

    std::vector<double> values;
    std::array<Index, sequence_lanes> lengths = {};
};

class SequenceSource final : public Source {
public:
    SequenceSource(const Samples& reference, SequenceMethod method) : method_(std::move(method)) {
        for (Index i = 0; i < reference.size(); ++i) {
            const Index length = std::ssize(sequence_at(reference, i).steps) / method_.width;
            longest_ = std::max(longest_, length);
            mean_ += static_cast<double>(length) / static_cast<double>(reference.size());
        }
    }

    /// Tiles are small, so that threads share even a few long sequences, and can be stopped.
    TileTraits traits() const override {
        const double compared =
            method_.band > 0 ? std::min(mean_, 2 * static_cast<double>(method_.band)) : mean_;
        const double cycles = 4 + method_.cell_cycles * mean_ * compared;
        return {cycles > 1e4 ? 4 : 24, simd::padding, cycles, longest_ * method_.width + 4,
                8 * sequence_lanes * (longest_ + 64) * method_.table_numbers};
    }

    bool can_swap_sides() const override { return true; }
    Bound bound(Index /*output*/) const override { return method_.bound; }

    std::unique_ptr<Pack> pack(const Input& input, IndexSpan which, Side side,
                               Precision /*precision*/) const override {
        auto result = std::make_unique<Sequences>();
        for (const Index i : which) {
            result->members.emplace_back(sequence_at(input.samples, i).steps);
        }
        for (Index first = 0; side == Side::columns && first < std::ssize(which);
             first += sequence_lanes) {
            const Index count = std::min(sequence_lanes, std::ssize(which) - first);
            result->panels.emplace_back(std::span(result->members).subspan(first, count),
                                        method_.width);
        }
        return result;
    }

    void fill(const Pack& rows, const Pack& columns, std::span<const Values> out) const override {
        const auto& right = static_cast<const Sequences&>(columns);
        const Index stride = tile_stride(std::ssize(right.members));
        out[0].zero();
        for (Index first = 0; const SequencePanel& panel : right.panels) {
            for (Index r = 0; const Steps own : static_cast<const Sequences&>(rows).members) {
                method_.compare({method_.width, own, panel.values, panel.lengths.data(),
                                 out[0].as<double>() + stride * r++ + first, WorkingFor::check});
            }
            first += sequence_lanes;
        }
    }

    double self(const Samples& samples, Index i, Index /*output*/) const override {
        return sequence_at(samples, i).self;
    }

private:
    struct Sequences : Pack {
        std::vector<Steps> members;
        std::vector<SequencePanel> panels; ///< For columns.
    };

    SequenceMethod method_;
    Index longest_ = 0;
    double mean_ = 0;
};

/// Long sequences, by the hash of their bytes.
using SequenceMemo = std::unordered_map<std::size_t, std::weak_ptr<const void>>;
constexpr std::size_t least_remembered_bytes = 1000;

Samples read_sequences(const Samples& samples, const SequenceReader& reader,
                       const SequenceMemo* memo, const Run& run) {
    reader.require(samples);
    ObjectRows rows{typeid(StepSequence), std::vector<std::shared_ptr<const void>>(samples.size())};
    run.parallel(samples.size(), 1e5, [&](Index i) {
        if (memo != nullptr && !memo->empty()) {
            const auto found = memo->find(std::hash<std::string_view>()(reader.bytes(samples, i)));
            rows.items[i] = found != memo->end() ? found->second.lock() : nullptr;
        }
        if (!rows.items[i]) {
            run.check();
            rows.items[i] = std::make_shared<const StepSequence>(reader.read(samples, i, run));
        }
    });
    return make_samples(std::move(rows), samples.size());
}

} // namespace

Builder as_sequences(KernelNode& kernel, const Builder& x, std::string_view parameter,
                     const SequenceReader& reader) {
    const auto memo = std::static_pointer_cast<const SequenceMemo>(kernel.memo);
    const Builder sequences = x.mapped(format_call(kernel),
                                       [=](const Samples& samples, const Run& run) {
                                           return read_sequences(samples, reader, memo.get(), run);
                                       },
                                       {.parameter = parameter});
    if (!memo) {
        const auto made = std::make_shared<SequenceMemo>();
        for (Index i = 0; i < sequences.samples().size(); ++i) {
            if (const auto bytes = reader.bytes(x.samples(), i);
                bytes.size() >= least_remembered_bytes) {
                made->emplace(std::hash<std::string_view>()(bytes),
                              item_at<ObjectRows>(sequences.samples(), i));
            }
        }
        kernel.memo = made;
    }
    return sequences;
}

std::shared_ptr<const Source> make_sequence_source(const Samples& reference,
                                                   SequenceMethod method) {
    return std::make_shared<const SequenceSource>(reference, std::move(method));
}

double compare_with_itself(const SequenceMethod& method, std::span<const double> steps) {
    const SequencePanel panel({&steps, 1}, method.width);
    std::array<double, sequence_lanes> values = {};
    method.compare({method.width, steps, panel.values, panel.lengths.data(), values.data(),
                    WorkingFor::check});
    return values[0];
}

} // namespace mercer::detail

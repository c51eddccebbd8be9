#include <mercer/detail/kernel/tape.hpp>

#include <unordered_map>

namespace mercer::detail {
namespace {

class SelfSource final : public Source {
public:
    SelfSource(std::shared_ptr<const Source> inner, Index output, Side side)
        : inner_(std::move(inner)), output_(output), side_(side) {}

    TileTraits traits() const override { return {48, 192, 0.25, 1}; }
    /// It is summed in double.
    Bound bound(Index /*output*/) const override {
        const double size = inner_->bound(output_).magnitude;
        return {size, float_rounding * size, false};
    }
    Samples prepare(const Samples& samples) const override { return inner_->prepare(samples); }
    std::unique_ptr<Pack> pack(const Input& input, IndexSpan which, Side side,
                               Precision precision) const override {
        auto result = std::make_unique<Selves>();
        result->values = Buffer(tile_stride(std::ssize(which)), precision);
        result->values.values().zero();
        for (Index k = 0; side == side_ && k < std::ssize(which); ++k) {
            result->values.values().set(k, self(input.samples, which[k], 0));
        }
        return result;
    }
    void fill(const Pack& rows, const Pack& columns, std::span<const Values> out) const override {
        const Values across = static_cast<const Selves&>(columns).values.values();
        simd::broadcast(side_ == Side::rows ? static_cast<const Selves&>(rows).values.values()
                                            : across,
                        side_ == Side::columns, across.size, out[0]);
    }
    double self(const Samples& samples, Index i, Index /*output*/) const override {
        return inner_->self(samples, i, output_);
    }

private:
    struct Selves : Pack {
        Buffer values;
    };
    std::shared_ptr<const Source> inner_;
    Index output_;
    Side side_;
};

} // namespace

Indices parameter_positions(const Program& program) {
    std::unordered_map<std::string, Index> positions;
    for (Index k = 0; Kernel::Parameter & parameter : flat_parameters(program.kernel())) {
        positions.emplace(std::move(parameter.path), k++);
    }
    Indices result = sequence(std::ssize(program.parameters()));
    for (Index& slot : result) {
        slot = positions.at(program.parameter_path(slot));
    }
    return result;
}

Pullback pullback_of(std::shared_ptr<const FeatureView> view) {
    return [view = std::move(view)](const MapSlopes& slopes) {
        for (Index j = 0; j < std::ssize(slopes.image); ++j) {
            if (j >= view->size()) { // the rest of a sparse vector is kept as it is
                slopes.sample[j] += slopes.image[j];
            } else if (const Index column = view->columns[j];
                       column >= 0 && column < std::ssize(slopes.x)) {
                const double slope = slopes.image[j] / view->scales[j];
                slopes.sample[column] += slope;
                if (!slopes.parameters.empty()) {
                    slopes.parameters[j] -=
                        slope * (slopes.x[column] - view->centres[j]) / view->scales[j];
                }
            }
        }
    };
}

std::shared_ptr<const Source> make_self_source(std::shared_ptr<const Source> source, Index output,
                                               Side side) {
    return std::make_shared<const SelfSource>(std::move(source), output, side);
}

} // namespace mercer::detail

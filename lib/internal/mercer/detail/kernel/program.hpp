#pragma once

#include <mercer/detail/formula/formula.hpp>
#include <mercer/detail/gram/tiler.hpp>
#include <mercer/detail/kernel/kernel_node.hpp>
#include <mercer/detail/onnx/tensor.hpp>
#include <mercer/detail/run/peers.hpp>
#include <mercer/detail/run/run.hpp>
#include <mercer/detail/samples/feature_view.hpp>

#include <functional>
#include <map>

namespace mercer::detail {

/// What `Source::stage` makes. Only that source knows the layout.
class Staged {
public:
    virtual ~Staged() = default;
    /// As `Bound::is_of_rounded_samples`.
    virtual bool is_rounded() const { return false; }
};

/// One collection of samples, as one source reads it.
struct Input {
    Samples samples;
    std::shared_ptr<const Staged> staged = {};
};

/// Computes pair quantities (a dot product, a distance, a user's function) on one kind of storage.
/// Every call may run concurrently.
class Source {
public:
    virtual ~Source() = default;

    /// How many quantities one pass gives: 1 or 2.
    virtual Index outputs() const { return 1; }
    virtual TileTraits traits() const = 0;
    /// Whether a new sample may be a tile's row against the reference's columns, and is quick
    /// there.
    virtual bool can_swap_sides() const { return false; }
    virtual Bound bound(Index /*output*/) const { return {}; }
    /// Sets the flag of each of a pack's samples for which the bounds may not hold, since it is
    /// unlike the reference's.
    virtual void mark_unbounded(const Pack& /*pack*/, std::span<std::uint8_t> flags) const {
        std::ranges::fill(flags, 1);
    }
    /// Work done once per collection. The calls below get the result.
    virtual Samples prepare(const Samples& samples) const { return samples; }
    /// What makes tiles quicker for a solver that has found the matrix symmetric, and packs each
    /// sample many times: mostly a copy of the samples, of at most `pack_size` floats each.
    virtual std::shared_ptr<const Staged> stage(const Samples& /*samples*/,
                                                const Run& /*run*/) const {
        return nullptr;
    }
    virtual std::unique_ptr<Pack> pack(const Input& input, IndexSpan which, Side side,
                                       Precision precision) const = 0;
    /// As `Tiler::fill`, for each output.
    virtual void fill(const Pack& rows, const Pack& columns, std::span<const Values> out) const = 0;
    /// A sample's quantity with itself.
    virtual double self(const Samples& samples, Index i, Index output) const = 0;
};

/// How two vectors' entries combine. Each gives an overlap o(x, z) = Σⱼ pair(xⱼ, zⱼ) and a distance
/// o(x, x) + o(z, z) − 2·o(x, z).
enum class Pairing {
    product,  ///< xz: the dot product and the squared Euclidean distance.
    minimum,  ///< min(x, z): histogram intersection and, for any signs, the L1 distance.
    harmonic, ///< 2xz/(x + z), for x, z ≥ 0: the χ² distance.
};

/// The sum or the product over the features of a term in one feature of each sample.
struct FeatureFold {
    /// The slots of the term's quantities: the feature of a tile's column, and that of its row.
    static constexpr Index x = 0;
    static constexpr Index z = 1;

    Term term;
    bool is_product = false;
};

/// What one of a Program's quantities is.
struct QuantityMeaning {
    Index view = 0;
    std::optional<Pairing> pairing = {}; ///< None for a fold, or a kernel's own source.
    bool is_distance = false;
    std::optional<Side> side = {};        ///< Given if it is of that side's sample with itself.
    std::optional<FeatureFold> fold = {}; ///< Its term has the parameters' values in it.
    /// On a tape: whether it only carries a fold's slope in a parameter, and so has none itself.
    bool is_slope = false;

    bool has_slopes_in_features() const { return pairing || fold; }
    /// The quantity as a fold, whichever way it is computed. Nothing for a kernel's own source.
    std::optional<FeatureFold> as_fold() const;
};

using SampleMap = std::function<Samples(const Samples&, const Run&)>;
/// One sample's step backwards through a map. The slopes are derivatives of the sum whose gradient
/// is wanted.
struct MapSlopes {
    std::span<const double> x;     ///< The sample, written out in full.
    std::span<const double> image; ///< The slopes in the features of its image.
    std::span<double> sample;      ///< The step adds those in its own features,
    std::span<double> parameters;  ///< and those in the map's parameters, unless this is empty.
};
using Pullback = std::function<void(const MapSlopes&)>;

/// What is known of a map of the samples, besides how to apply it.
struct MapFacts {
    /// Without it, parameters outside the map get their gradient from finite differences.
    Pullback pullback = {};
    std::string_view parameter = {}; ///< The one that the map depends on, if any.
    /// Given if it maps each feature apart: to how many adjacent features of the image.
    std::optional<Index> images_per_feature = {};
    bool is_linear = false;
    /// The same map of an exported model's tensors. Without it, the kernel cannot be exported.
    std::function<onnx::Rows(const onnx::Rows&)> in_onnx = {};
};

class Program;
struct Tape;

/// What a kernel's `build` works with: the samples as that kernel sees them, and the quantities on
/// them. Equal requests from different parts of an expression share one computation.
class Builder {
public:
    const Samples& samples() const;
    /// The processes that hold the rest of the samples, for a parameter that depends on them all.
    const Peers& peers() const;
    /// For work over the samples, which can then be shared out and stopped.
    const Run& run() const;

    /// The size of what centring has taken off these samples, whose rounding errors they still
    /// have.
    double removed_size() const;

    /// A numeric parameter of the kernel that is being built. It gets a slot in the Program.
    Term parameter(std::string_view name) const;
    /// Declares one that is not in the Term, so that it gets its gradient from finite differences.
    void add_opaque_parameter(std::string_view name) const;

    Term overlap(Pairing pairing) const;
    Term distance(Pairing pairing) const;
    Term dot() const { return overlap(Pairing::product); }
    Term squared_distance() const { return distance(Pairing::product); }
    Term over_features(FeatureFold fold) const;
    /// A quantity of the kernel's own. Requests with the same `key` share the first one's source.
    Term quantity(const std::string& key, std::shared_ptr<const Source> source) const;

    /// The builder for the images of the samples. `key` identifies `map`.
    Builder mapped(const std::string& key, SampleMap map, MapFacts facts = {}) const;
    /// The same for vectors with their features selected and scaled. Views that follow one another
    /// compose, and dense samples are not copied.
    Builder viewed(const FeatureView& view, std::string_view parameter = {}) const;

    /// Whether the kernel is being compiled for its gradient.
    bool is_taped() const;
    /// `term` for the sample on one side of each pair with itself.
    Term on_diagonal(const Term& term, Side side) const;

    /// Builds `kernel` and replaces it with its resolved form.
    Term compile(Kernel& kernel) const;

private:
    friend Program;
    struct Draft;
    explicit Builder(Draft& draft) : draft_(&draft) {}
    Builder on_view(Index view) const;
    Term fold_quantity(const FeatureFold& fold, bool is_slope) const;
    /// Gives a number one slot, and a list or a matrix a slot for each entry. Returns the first.
    Index add_slots(std::string_view name) const;
    /// On a tape: a view that runs backwards by the pullback in its `facts`.
    Builder taped(std::string key, SampleMap map, std::shared_ptr<const FeatureView> features,
                  MapFacts facts) const;

    Draft* draft_;
    Index view_ = 0;
    const KernelNode* node_ = nullptr;
    Index ordinal_ = 0; ///< Of `node_` among the kernels of its name, from 1.
};

/// A kernel compiled for samples like some reference samples, which fix its parameters and layouts.
/// It keeps none of them.
class Program {
public:
    using Inputs = std::vector<Input>; ///< One for each source.

    /// The images of the parent's samples: by `features`, if it is given, or else by `map`.
    struct View {
        Index parent = 0;
        SampleMap map = {};
        std::shared_ptr<const FeatureView> features = {};
        MapFacts facts = {};
    };

    /// Gives the reference's inputs too, since compiling has computed them.
    Program(Kernel kernel, const Samples& reference, Inputs& reference_inputs, const Peers& peers,
            const Run& run, Tape* tape = nullptr);

    const Kernel& kernel() const { return kernel_; }
    const TileTraits& traits() const { return traits_; }
    const Bound& bound() const { return formula_.bound(); }

    /// The kernel as a formula over the quantities and the parameters, by their slots.
    const Term& term() const { return term_; }
    const std::vector<double>& parameters() const { return parameters_; }
    /// As `Kernel::parameters` gives it.
    std::string parameter_path(Index slot) const;

    /// Programs with equal signatures on the same samples have the same sources and quantities.
    const std::string& signature() const { return signature_; }
    const Source& source(Index slot) const { return *slots_[slot].source; }
    Index quantity_count() const { return std::ssize(quantities_); }
    const std::vector<QuantityOrigin>& quantities() const { return quantities_; }
    const std::vector<QuantityMeaning>& meanings() const { return meanings_; }
    bool can_swap_sides() const;

    Inputs prepare(const Samples& samples, const Run& run) const;
    void stage(Inputs& inputs, const Run& run) const;
    std::unique_ptr<Pack> pack(const Inputs& inputs, IndexSpan which, Side side,
                               Precision precision) const;
    /// As `Source::mark_unbounded`.
    void mark_unbounded(const Pack& pack, std::span<std::uint8_t> flags) const;
    void fill(const Pack& rows, const Pack& columns, Values out) const;
    using SourceFill = Formula::SourceFill;
    /// What the source in that slot gives for a tile.
    void fill_source(Index slot, const Pack& rows, const Pack& columns,
                     std::span<const Values> out) const;
    /// The tile of those samples, from quantities that `fill_source` supplies.
    void fill(const SourceFill& fill_source, IndexSpan rows, IndexSpan columns, Values out) const;
    /// View 0 is the samples themselves, and parents come first.
    const std::vector<View>& views() const { return views_; }
    /// Whether each feature of the view comes from one feature of the samples.
    bool keeps_features_apart(Index view) const;
    /// The samples of a view. `seen` holds those that are made so far, from view 0.
    const Samples& samples_of(Index view, std::map<Index, Samples>& seen, const Run& run) const;
    /// The images of the samples in each view.
    std::vector<Samples> views_of(const Samples& samples, const Run& run) const;
    std::vector<double> diagonal(const Inputs& inputs, IndexSpan which) const;
    /// Whether every value on the reference samples, and in their tiles' padding, is finite.
    bool is_surely_finite() const { return bound().magnitude < 1e300 && !has_domain_; }
    /// Throws the error for a value that is not finite.
    [[noreturn]] void overflow() const;

private:
    friend Builder;
    struct ParameterName {
        std::string_view kernel;
        Index ordinal;
        std::string_view name;
        std::optional<Index> entry = {};
    };
    struct Slot {
        Index view;
        std::shared_ptr<const Source> source;
    };

    [[noreturn]] void refuse_value(double value, Index first, Index second) const;

    Kernel kernel_;
    std::vector<View> views_;
    std::vector<Slot> slots_;
    std::vector<QuantityOrigin> quantities_;
    std::vector<QuantityMeaning> meanings_;
    std::vector<double> parameters_;
    std::vector<ParameterName> parameter_names_;
    std::string signature_;
    Term term_ = 0;
    bool has_domain_ = false;
    Formula formula_;
    TileTraits traits_;
};

/// A Program with one collection of samples. Packs of two that share a Program make a tile.
class BoundKernel final : public Tiler {
public:
    /// Compiles `kernel` with `samples` as the reference.
    BoundKernel(const Kernel& kernel, Samples samples, const Run& run = Run::serial(),
                const Peers& peers = *Peers::alone(), Tape* tape = nullptr);
    /// The same Program on other samples. Throws DataError if they do not conform.
    BoundKernel on(const Samples& others, const Run& run = Run::serial()) const;
    void stage(const Run& run) { program_->stage(inputs_, run); }

    const Program& program() const { return *program_; }
    const Kernel& kernel() const { return program_->kernel(); }
    const Samples& samples() const { return samples_; }
    const Program::Inputs& inputs() const { return inputs_; }

    /// Whether the Program was compiled on these samples.
    bool is_reference() const { return *identity_; }
    /// Copies share it, and no other collection does.
    std::shared_ptr<const void> identity() const { return identity_; }
    std::vector<double> diagonal(IndexSpan which) const {
        return program_->diagonal(inputs_, which);
    }

    TileTraits traits() const override { return program_->traits(); }
    Bound bound() const override;
    std::unique_ptr<Pack> pack(IndexSpan which, Side side, Precision precision) const override {
        return program_->pack(inputs_, which, side, precision);
    }
    void fill(const Pack& rows, const Pack& columns, Values out) const override {
        program_->fill(rows, columns, out);
    }
    std::optional<Selection> select(IndexSpan which) const override {
        return Selection{this, {which.begin(), which.end()}};
    }

private:
    BoundKernel(std::shared_ptr<const Program> program, Samples samples, const Run& run);

    Samples samples_;
    Program::Inputs inputs_;
    std::shared_ptr<const Program> program_;
    std::shared_ptr<const bool> identity_;
};

} // namespace mercer::detail

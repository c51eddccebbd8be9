#pragma once

#include <mercer/detail/kernel/program.hpp>

namespace mercer::detail {

/// What compiling a kernel records so that it can be run backwards. On a tape, every continuous
/// parameter has a slot, those of maps too, and no two views are composed.
struct Tape {
    struct View {
        Index parent = 0;
        Pullback pullback = {}; ///< Null if the map has no known derivative.
        /// The slots of the map's own parameters.
        Index first_slot = 0;
        Index slots = 0;
        std::shared_ptr<const FeatureView> features = {}; ///< Given if it only selects and scales.
    };

    struct Parameter {
        Index view; ///< The samples as its kernel sees them.
        Unit unit;
        bool is_opaque = false; ///< Whether it is hidden in a user's function.
    };

    bool wants_parameters = true;           ///< Otherwise only slopes in the samples are wanted.
    std::vector<View> views = {View()};     ///< Parents come first.
    std::vector<Samples> samples = {};      ///< Of each view.
    std::vector<Parameter> parameters = {}; ///< By slot.
};

/// For each of a Program's slots, its position among the kernel's parameters.
Indices parameter_positions(const Program& program);

/// Runs a FeatureView backwards. Its parameters, if it has any, are its scales.
Pullback pullback_of(std::shared_ptr<const FeatureView> view);

/// Gives each pair what `source` gives its sample on one side with itself.
std::shared_ptr<const Source> make_self_source(std::shared_ptr<const Source> source, Index output,
                                               Side side);

} // namespace mercer::detail

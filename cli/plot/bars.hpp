#pragma once

#include "plot/canvas.hpp"

namespace mercer::cli::plot {

struct Bar {
    std::string name;
    double value;
    double deviation = 0; ///< Drawn to each side of its end.
};

/// A bar for each of the first columns. There must be one.
Canvas bar_chart(std::string title, std::string measure, std::vector<Bar> bars);

} // namespace mercer::cli::plot

#pragma once

#include "flags.hpp"
#include "output/report.hpp"
#include "program.hpp"

#include <mercer/algorithms/model.hpp>

namespace mercer::cli {

struct Command {
    std::string name;
    std::string purpose;
    std::vector<std::string> operands;
    std::vector<Flag> flags;
    Status (*run)(const Flags& flags);
};

Command train_command();
Command tune_command();
Command predict_command();
Command explain_command();
Command mmd_command();
Command hsic_command();
Command kci_command();
Command check_command();
Command plot_command();
Command info_command();
Command kernels_command();
Command devices_command();
Command import_command();
Command export_command();

std::vector<Flag> joined(std::initializer_list<std::vector<Flag>> lists);

Flag kernel_flag();
Kernel chosen_kernel(const Flags& flags, const std::string& name = "kernel");

/// What `train`, `tune` and `info` all tell of a model.
Report describe(const Model& model);

/// Throws unless the file that a flag names can be written, and is none of the command's inputs.
void check_output(const Flags& flags, const std::string& name = "output");

} // namespace mercer::cli

#include "commands/commands.hpp"

#include <mercer/io.hpp>

namespace mercer::cli {

Command import_command() {
    return {"import",
            "Convert a LIBSVM model file into one of Mercer's.",
            {"MODEL"},
            {{"output,o", "FILE", "the model file to write (required)"}},
            [](const Flags& flags) {
                check_output(flags);
                const Model model = import_libsvm(flags.required("MODEL"));
                save(model, flags.required("output"));
                describe(model).print(flags);
                return success;
            }};
}

Command export_command() {
    return {"export",
            "Convert a support vector machine into a LIBSVM model file.",
            {"MODEL"},
            {{"output,o", "FILE", "the model file to write (required)"}},
            [](const Flags& flags) {
                check_output(flags);
                const SvmModel model(load(flags.required("MODEL")));
                export_libsvm(model, flags.required("output"));
                describe(model).print(flags);
                return success;
            }};
}

} // namespace mercer::cli

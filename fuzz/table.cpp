#include "target.hpp"

#include <mercer/detail/access.hpp>
#include <mercer/detail/pipeline/data_view.hpp>

void exercise(std::string_view bytes) {
    using namespace mercer::detail;
    InputFile file("input", bytes);
    const mercer::Table table = read_table(file, {}, {});
    const TableData& data = impl(table);
    const DataView view =
        TrainingTable(table, {}, TargetKind::none, Run::serial()).view(Run::serial());
    view.encoder->encode(data, view.encoder->locate(data), nullptr, Run::serial());
    require_time_order(data);
}

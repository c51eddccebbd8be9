#include "commands/commands.hpp"

#include <mercer/detail/device/device.hpp>

#include <fmt/format.h>

namespace mercer::cli {
namespace {

Status list_devices(const Flags& flags) {
    const detail::DeviceSurvey survey = detail::survey_devices();
    std::vector<Report> rows;
    std::string text;
    for (const detail::DeviceDescription& device : survey.devices) {
        Report& row = rows.emplace_back();
        row.add("name", device.name);
        row.add("model", device.model);
        row.add("memory", device.memory);
        row.add("units", device.units);
        row.add("is_gpu", device.is_gpu);
        text += fmt::format("{:<10} {}: {} units, {} MB{}\n", device.name, device.model,
                            device.units, device.memory >> 20, device.is_gpu ? ", a GPU" : "");
    }
    for (const std::string& absence : survey.absences) {
        text += fmt::format("\nNone from {}\n", absence);
    }
    Report report;
    report.add("devices", rows);
    report.add("unavailable", survey.absences);
    write(stdout, flags.has("json") ? report.json() : text);
    return success;
}

} // namespace

Command devices_command() {
    return {"devices", "List what --device can name here.", {}, {}, list_devices};
}

} // namespace mercer::cli

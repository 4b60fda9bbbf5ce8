#include <absl/strings/str_join.h>

#include <format>

#include "front/cli/verbs.h"
#include "front/setup/doctor.h"

namespace ocrmem::cli {
namespace {

std::string line_of(const setup::AgentState& agent) {
  if (agent.places.empty()) return agent.name + ": installed, but not set up\n";
  const auto name_place = [](std::string* out, const setup::Path& project) {
    *out += project.empty() ? "all projects" : setup::shown(project);
  };
  return std::format(
      "{}: set up for {}; {}\n", agent.name, absl::StrJoin(agent.places, ", ", name_place),
      agent.last_heard ? std::format("last heard from {:%F %R} UTC", *agent.last_heard)
                       : "not heard from yet");
}

struct DoctorVerb {
  bool json = false;

  void describe(CLI::App& command) { command.add_flag("--json", json, "Print JSON"); }

  void run() const {
    const setup::Diagnosis found = setup::diagnose(".");
    const std::string bank =
        is_url(found.memory.bank) ? "in PostgreSQL" : setup::shown(found.memory.bank);
    Json report = {{"bank", bank}, {"scope", found.memory.scope}, {"agents", Json::array()}};
    std::string text = std::format("bank: {}\nscope: {}\n", bank, found.memory.scope);
    for (const setup::AgentState& agent : found.agents) {
      report["agents"].push_back(
          {{"agent", agent.name},
           {"projects", agent.places},
           {"last_heard", agent.last_heard ? Json(format_time(*agent.last_heard)) : Json()}});
      text += line_of(agent);
    }
    for (const auto& [kind, findings] :
         {std::pair("note", &found.notes), {"fault", &found.faults}}) {
      Json& list = report[std::string(kind) + 's'] = Json::array();
      for (const auto& [what, remedy] : *findings) {
        list.push_back({{"what", what}, {"remedy", remedy}});
        text += std::format("{}: {}\n  {}\n", kind, what, remedy);
      }
    }
    BankFlags{.json = json}.print(report, found.faults.empty() ? text + "ok\n" : text);
    if (!found.faults.empty())
      throw Error(ErrorCode::kInvalidArgument,
                  std::format("{} to mend", found.faults.size() == 1
                                                ? "1 fault"
                                                : std::format("{} faults", found.faults.size())));
  }
};

}  // namespace

void add_doctor_verb(CLI::App& app) {
  add_verb<DoctorVerb>(app, "doctor",
                       "Say what is set up, what is wrong with it, and how to mend that");
}

}  // namespace ocrmem::cli

#include "front/setup/intake.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <format>
#include <set>

namespace ocrmem::setup {
namespace {

std::vector<Agent> followed_agents(const Record& record) {
  if (record.places.empty()) return {};
  std::vector<Agent> agents = all_agents({});
  std::erase_if(agents, [&](const Agent& agent) {
    return agent.is_heard_live() || std::ranges::none_of(record.places, [&](const auto& place) {
             return place.second.agents.contains(agent.name);
           });
  });
  return agents;
}

}  // namespace

ImportReport take_in_logs(Store& store, const std::string& bank, const Record& record,
                          const Agent& agent, IntakeOptions options) {
  options.name = agent.name;
  for (const auto& [project, place] : record.places) {
    if (record.covers(agent.name, project))
      options.name +=
          std::format("\n{}\n{}\n{}", project.string(), place.memory.bank, place.memory.scope);
  }
  options.import.format = agent.name;
  std::set<std::string> followed;
  options.import.route = [&](const std::string& project) -> std::string {
    const Memory memory = record.memory_of(project).with_defaults(project);
    if (!record.covers(agent.name, project) || memory.bank != bank) return {};
    if (project.starts_with('/') && followed.insert(project).second) follow(store, memory, project);
    return memory.scope;
  };
  return take_in(store, agent.log_files(), options);
}

bool has_logs_to_follow(const Record& record) { return !followed_agents(record).empty(); }

void follow_logs(Store& store, const std::string& bank, const IntakeOptions& options) {
  const Record record = Record::read();
  if (!has_logs_to_follow(record)) return;
  const int lock = open((data_folder(false) / "intake.lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC,
                        S_IRUSR | S_IWUSR);
  const absl::Cleanup unlock = [&] { close(lock); };
  flock(lock, LOCK_EX);
  for (const Agent& agent : followed_agents(record))
    take_in_logs(store, bank, record, agent, options);
}

}  // namespace ocrmem::setup

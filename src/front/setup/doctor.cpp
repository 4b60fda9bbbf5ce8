#include "front/setup/doctor.h"

#include <absl/strings/str_join.h>
#include <unistd.h>

#include <format>
#include <set>

#include "front/setup/entries.h"
#include "ocrmem/projects.h"

namespace ocrmem::setup {
namespace {

// A session writes to its log for a while after its last event.
constexpr std::chrono::hours kLongestSilence{12};
constexpr std::size_t kOrphansNamed = 5;

std::string mending(const std::string& agent, const Path& project) {
  return project.empty() ? std::format("run: ocrmem setup {} --all-projects", agent)
                         : std::format("in {}, run: ocrmem setup {}", shown(project), agent);
}

class Doctor {
 public:
  explicit Doctor(const Path& folder) : folder_(folder), project_(project_of(folder)) {}

  Diagnosis run() && {
    attempt("mend that file, or delete it", [&] { record_ = Record::read(); });
    result_.memory = record_.memory_of(project_).with_defaults(project_);
    attempt("mend that file by hand", [&] { result_.memory = find_memory(folder_); });
    for (const Agent& agent : all_agents({})) examine(agent);
    if (std::ranges::all_of(result_.agents,
                            [](const AgentState& each) { return each.places.empty(); })) {
      fault("no agent is set up", "run: ocrmem setup");
      return std::move(result_);
    }
    std::set<std::string> banks = {result_.memory.bank};
    for (const auto& [project, place] : record_.places)
      banks.insert(place.memory.with_defaults(project).bank);
    for (const std::string& bank : banks)
      attempt("put a backup in its place, or move it away and run: ocrmem setup",
              [&] { examine_bank(bank); });
    return std::move(result_);
  }

 private:
  void fault(std::string what, std::string remedy) {
    if (std::ranges::count(result_.faults, what, &Finding::what) == 0)
      result_.faults.push_back({std::move(what), std::move(remedy)});
  }

  void attempt(const std::string& remedy, const std::function<void()>& look) try {
    look();
  } catch (const std::exception& error) {
    fault(error.what(), remedy);
  }

  bool is_recorded(const std::string& agent, const Path& project) const {
    return record_.places.contains(project) && record_.places.at(project).agents.contains(agent);
  }

  void examine(const Agent& agent) {
    AgentState state{agent.name, {}, last_heard(agent.name)};
    std::set<Path> projects = {Path()};
    if (project_ != home_folder()) projects.insert(project_);
    for (const auto& [project, place] : record_.places) {
      if (place.agents.contains(agent.name) && std::filesystem::exists(project))
        projects.insert(project);
    }
    everywhere_ = {};
    for (const Path& project : projects) {
      bool is_set_up = is_recorded(agent.name, project);
      attempt("mend that file by hand, and then " + mending(agent.name, project), [&] {
        const std::vector<Agent> agents = all_agents(project);
        Entries entries(*std::ranges::find(agents, agent.name, &Agent::name), project,
                        record_.vacancies);
        is_set_up |= examine_entries(entries, project);
      });
      if (is_set_up) state.places.push_back(project);
    }
    if (is_recorded(agent.name, {}) && !agent.events.empty())
      examine_silence(agent, state.last_heard);
    if (!state.places.empty() || agent.is_installed()) result_.agents.push_back(std::move(state));
  }

  // False if it has none. All projects come first.
  bool examine_entries(Entries& entries, const Path& project) {
    const Agent& agent = entries.agent();
    const std::string remedy = mending(agent.name, project);
    const std::vector<Entries::Hook> hooks = entries.hooks();
    const std::vector<Entries::Server> servers = entries.servers();
    const auto require_program = [&](const SettingsFile& file, std::string_view what,
                                     const std::string& program) {
      if (!entries.can_run(program))
        fault(std::format("{}: {} runs {}, which is not there or cannot be run", shown(file.path()),
                          what, program),
              remedy);
    };
    for (const Entries::Hook& hook : hooks)
      require_program(*hook.file, "the hook", hook.command.program());
    for (const Entries::Server& server : servers)
      require_program(*server.file, "the MCP server", server.program);

    if (is_recorded(agent.name, project) && servers.empty() && !everywhere_.has_server)
      fault(shown(agent.servers.front().file) + ": the MCP server is gone", remedy);
    const std::vector<std::string> missing = entries.missing_events();
    if (!missing.empty() && !everywhere_.hook &&
        (!hooks.empty() || is_recorded(agent.name, project))) {
      fault(
          std::format("{}: there is no hook for {}",
                      shown(hooks.empty() ? agent.hooks.front().file : hooks.front().file->path()),
                      absl::StrJoin(missing, ", ")),
          remedy);
    }
    if (const auto file = entries.hooks_disabled_by(); file && (!hooks.empty() || everywhere_.hook))
      fault(shown(*file) + ": all hooks are switched off", "switch them on again there");
    if (!hooks.empty()) examine_hook(entries, hooks.front(), project);
    if (project.empty())
      everywhere_ = {hooks.empty() ? std::nullopt : std::optional(hooks.front().command.fields()),
                     !servers.empty()};
    return !hooks.empty() || !servers.empty();
  }

  void examine_hook(Entries& entries, const Entries::Hook& hook, const Path& project) {
    const std::string& agent = entries.agent().name;
    if (everywhere_.hook && everywhere_.hook != hook.command.fields()) {
      fault(std::format("{}: the hook runs from here, and again from your own settings",
                        shown(hook.file->path())),
            mending(agent, project) + " --remove");
    }
    const Memory recorded = record_.own_memory_of(project);
    if (is_recorded(agent, project) &&
        entries.memory()
                .value_or(Memory())
                .over(project.empty() ? Memory() : recorded)
                .with_defaults(project) != recorded.with_defaults(project))
      fault(std::format("{}: the hook names another bank or scope than the MCP server has",
                        shown(hook.file->path())),
            mending(agent, project));
  }

  void examine_silence(const Agent& agent, std::optional<Time> heard) {
    const Time set_up{std::chrono::seconds(record_.places.at({}).agents.at(agent.name))};
    const std::vector<Path> logs = agent.log_files();
    const std::optional<Time> ran = logs.empty() ? std::nullopt : last_change_of(logs.back());
    const std::string approval = "in Codex, approve the hooks under /hooks";
    if (ran > set_up && (!heard || ran > *heard + kLongestSilence)) {
      fault(agent.name + " has run without calling the hook",
            agent.name == "codex" ? approval : "restart it, and look for the hook's error there");
    } else if (agent.name == "codex" && !heard) {
      result_.notes.push_back({"Codex runs no hook until you have approved it", approval});
    }
  }

  void examine_bank(const std::string& bank) {
    if (!is_url(bank) && !std::filesystem::exists(bank)) {
      if (!record_.places.empty())
        fault(shown(bank) + ": the bank is not there", "run: ocrmem setup");
      return;
    }
    if (!is_url(bank) &&
        (access(bank.c_str(), W_OK) != 0 || access(Path(bank).parent_path().c_str(), W_OK) != 0))
      fault(shown(bank) + ": the bank or its folder cannot be written",
            "give yourself the right to write both");
    const Store store = Store::open(bank, {.read_only = true});
    for (const std::string& scope : store.scopes()) {
      for (const EpisodeSummary& each : store.summarise_episodes({.scope = scope})) {
        const auto agent = std::ranges::find(result_.agents, each.episode.agent, &AgentState::name);
        if (agent != result_.agents.end())
          agent->last_heard = std::max(agent->last_heard, each.last);
      }
    }
    std::vector<std::string> orphans =
        is_url(bank) ? std::vector<std::string>() : orphans_in(store);
    if (orphans.empty()) return;
    const std::size_t count = orphans.size();
    orphans.erase(orphans.begin(), orphans.end() - std::min(count, kOrphansNamed));
    result_.notes.push_back(
        {std::format(
             "there is a memory, but no folder, for {}{}", absl::StrJoin(orphans, ", "),
             count > kOrphansNamed ? std::format(" and {} more", count - kOrphansNamed) : ""),
         "if one was renamed, run: ocrmem move --scope OLD --to NEW"});
  }

  Path folder_;
  Path project_;
  Record record_;
  Diagnosis result_;
  struct {
    std::optional<Json> hook;
    bool has_server = false;
  } everywhere_;  // What the agent in hand has for all projects.
};

}  // namespace

Diagnosis diagnose(const Path& folder) { return Doctor(folder).run(); }

std::vector<std::string> orphans_in(const Store& store) {
  std::vector<std::string> scopes = store.scopes();
  std::erase_if(scopes, [](const std::string& scope) {
    std::error_code absent;
    return !scope.starts_with('/') || std::filesystem::exists(scope, absent);
  });
  return scopes;
}

}  // namespace ocrmem::setup

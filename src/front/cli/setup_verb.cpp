#include <format>
#include <set>

#include "front/cli/import_report.h"
#include "front/cli/verbs.h"
#include "front/setup/doctor.h"
#include "front/setup/entries.h"
#include "front/setup/git_files.h"
#include "front/setup/intake.h"

namespace ocrmem::cli {
namespace {

using setup::Agent;
using setup::Entries;
using setup::Memory;
using setup::Path;
using setup::shown;

// A command line can be seen by everyone on the machine.
std::string location_for_settings(const std::string& bank) {
  if (!is_url(bank))
    return bank.empty() ? bank : std::filesystem::absolute(bank).lexically_normal().string();
  if (!has_password(bank)) return bank;
  throw Error(
      ErrorCode::kInvalidArgument,
      "the URL would be written into the agents' settings, so leave out its password or key, and "
      "put that in ~/.pgpass, ~/.pg_service.conf or PGPASSWORD");
}

Agent agent_for(const std::string& name, const Path& project) {
  const std::vector<Agent> agents = setup::all_agents(project);
  return *std::ranges::find(agents, name, &Agent::name);
}

class SetupVerb {
 public:
  void describe(CLI::App& command) {
    std::vector<std::string> names;
    for (const Agent& each : setup::all_agents({})) names.push_back(each.name);
    command
        .add_option(
            "AGENT", agent_,
            "Only this agent, in this project; by default all that are installed, in all projects")
        ->check(CLI::IsMember(names));
    command.add_flag("--project", only_here_, "Only in this project")
        ->excludes(command.add_flag("--all-projects", everywhere_, "In all projects"));
    command.add_option("--bank", named_.bank, "By default your own bank")
        ->envname("OCRMEM_BANK")
        ->type_name("PATH");
    command.add_option("--scope", named_.scope, "By default each project's folder");
    command.add_flag("--dry-run", dry_run_, "Say what would be done, and change nothing");
    command.add_flag("--remove", remove_,
                     "Take the hooks and the servers out again; the bank stays");
  }

  void run() {
    named_.bank = location_for_settings(named_.bank);
    record_ = setup::Record::read();
    here_ = project_of(".");
    const bool is_one_project = only_here_ || (!agent_.empty() && !everywhere_);
    // The home folder's settings are those of all projects.
    project_ = is_one_project && here_ != project_of(setup::home_folder()) ? here_ : Path();
    if (remove_) {
      undo();
    } else {
      install();
    }
    if (failures_ > 0)
      throw Error(ErrorCode::kIo, std::format("{} of the agents could not be changed", failures_));
  }

 private:
  std::string name_of(const Path& file) const {
    return !project_.empty() && file.native().starts_with(project_.native() + '/')
               ? file.lexically_relative(project_).string()
               : shown(file);
  }

  void say(const Path& file, std::string_view done, std::string_view would,
           std::string_view what) const {
    std::cout << std::format("{}: {} {}\n", name_of(file), dry_run_ ? would : done, what);
  }

  // One agent's bad file does not keep the others from being changed.
  bool attempt(const std::function<void()>& change) try {
    change();
    return true;
  } catch (const std::exception& error) {
    std::cerr << "ocrmem: " << error.what() << '\n';
    ++failures_;
    return false;
  }

  void undo() {
    std::set<Path> projects = {project_};
    if (agent_.empty() && !only_here_ && !everywhere_) {
      if (here_ != project_of(setup::home_folder())) projects.insert(here_);
      for (const auto& [project, place] : record_.places) projects.insert(project);
    }
    bool has_removed = false;
    for (const Path& project : projects) {
      for (const Agent& agent : setup::all_agents(project)) {
        if (agent_.empty() || agent.name == agent_)
          attempt([&] { has_removed |= undo(agent, project); });
      }
    }
    if (!has_removed && failures_ == 0) std::cout << "there is no hook or MCP server to remove\n";
    if (!project_.empty() && std::ranges::any_of(record_.own_agents_of({}), [&](const auto& each) {
          return agent_.empty() || each.first == agent_;
        }))
      std::cout
          << "what is set up for all projects still runs here; add --all-projects to remove that\n";
    if (!dry_run_) record_.save();
  }

  bool undo(const Agent& agent, const Path& project) {
    Entries entries(agent, project, record_.vacancies);
    const std::vector<Path> hooks = entries.remove_hooks();
    const std::vector<Path> servers = entries.remove_servers();
    if (!dry_run_) entries.save();
    for (const auto& [files, what] :
         {std::pair(&hooks, "the hook"), {&servers, "the MCP server"}}) {
      for (const Path& file : *files) {
        if (!dry_run_) setup::set_ignored(project, file, false);
        say(file, "removed", "would remove", what);
      }
    }
    if (record_.places.contains(project)) record_.places[project].agents.erase(agent.name);
    return !hooks.empty() || !servers.empty();
  }

  // All the agents of one place share a memory, so a new one changes the others too.
  std::vector<Agent> chosen_agents() const {
    std::vector<Agent> agents = setup::all_agents(project_);
    const auto recorded = record_.own_agents_of(project_);
    std::erase_if(agents, [&](const Agent& each) {
      if (recorded.contains(each.name) && (agent_.empty() || named_ != Memory())) return false;
      return agent_.empty() ? !each.is_installed() : each.name != agent_;
    });
    if (agents.empty())
      throw Error(ErrorCode::kNotFound,
                  "no coding agent was found on the path or in the home folder; name one, and add "
                  "--all-projects");
    return agents;
  }

  // A hook that the user has changed by hand outranks the record.
  Memory choose_memory(std::span<const Agent> agents) {
    const Memory recorded = record_.memory_of(project_);
    Memory before = recorded;
    bool is_new = !record_.places.contains(project_);
    for (const Agent& agent : agents) {
      try {
        if (const auto own = Entries(agent, project_, record_.vacancies).memory()) {
          if (own->over(recorded) != recorded) before = own->over(recorded);
          is_new = false;
        }
      } catch (const std::exception&) {
        continue;  // It is reported when that agent's turn comes.
      }
    }
    const Memory memory = named_.over(before);
    const Memory old = before.with_defaults(project_);
    const Memory now = memory.with_defaults(project_);
    if (!is_new && now.bank != old.bank)
      std::cout << std::format(
          "the bank changes from {} to {}; export and import copy the old one's steps\n",
          shown(old.bank), shown(now.bank));
    if (!is_new && now.scope != old.scope)
      std::cout << std::format("the scope changes to {}; ocrmem move brings the old steps along\n",
                               now.scope);
    if (project_.empty() && !memory.scope.empty())
      std::cout << std::format("all projects share the scope {}\n", memory.scope);
    return memory;
  }

  void install() {
    std::vector<Agent> agents = chosen_agents();
    const Memory memory = choose_memory(agents);
    // A bank that cannot be used must not be written into any settings.
    const Memory in_use = memory.with_defaults(here_);
    std::optional<Store> store;
    if (!dry_run_) store = Store::open(setup::prepared(in_use.bank));
    std::erase_if(agents,
                  [&](const Agent& agent) { return !attempt([&] { install(agent, memory); }); });
    if (agents.empty()) return;
    if (!store) {
      std::size_t logs = 0;
      for (const Agent& agent : agents) logs += agent.log_files().size();
      std::cout << std::format("logs of past sessions: would look through {}\n", logs);
      return;
    }
    record_.places[project_].memory = memory;
    record_.save();
    setup::follow(*store, in_use, here_);
    import_sessions(*store, in_use.bank, agents);
    advise(*store, in_use, agents);
  }

  void install(const Agent& agent, const Memory& memory) {
    Entries entries(agent, project_, record_.vacancies);
    Entries everywhere(agent_for(agent.name, {}), {}, record_.vacancies);
    std::vector<std::pair<Entries::Edit, std::string>> edits;
    const std::vector<Entries::Hook> others =
        project_.empty() ? std::vector<Entries::Hook>() : everywhere.hooks();
    // One with no flags takes the project's memory from the record.
    const Memory theirs = others.empty() ? Memory() : everywhere.memory().value_or(Memory());
    if (!others.empty() && entries.hooks().empty() && theirs.over(memory) == memory) {
      edits.emplace_back(everywhere.add_hooks({}), "the hook");
    } else if (!agent.events.empty()) {
      edits.emplace_back(entries.add_hooks(memory), "the hook");
      if (!others.empty())
        std::cout << shown(others.front().file->path())
                  << ": runs the hook too, so it runs twice here\n";
    }
    const bool is_served =
        !project_.empty() && entries.servers().empty() && record_.covers(agent.name, {});
    edits.emplace_back((is_served ? everywhere : entries).add_server(), "the MCP server");
    for (const auto& [edit, what] : edits) {
      if (!edit.is_changed || !setup::is_tracked(project_, edit.file)) continue;
      if (!edit.was_there)
        throw std::invalid_argument(std::format(
            "{} is shared through git, so it is left alone; run: ocrmem setup {} --all-projects",
            name_of(edit.file), agent.name));
      std::cerr << std::format(
          "ocrmem: {} is shared through git, so check it for paths of this machine before you "
          "commit\n",
          name_of(edit.file));
    }
    if (!dry_run_) {
      entries.save();
      everywhere.save();
      record_.places[project_].agents.try_emplace(agent.name, std::time(nullptr) + 1);
    }
    for (const auto& [edit, what] : edits) {
      if (!dry_run_ && !edit.was_there) setup::set_ignored(project_, edit.file, true);
      if (!edit.is_changed) {
        say(edit.file, "already has", "already has", what);
      } else {
        say(edit.file, edit.was_there ? "updated" : "added",
            edit.was_there ? "would update" : "would add", what);
      }
    }
  }

  void import_sessions(Store& store, const std::string& bank, std::span<const Agent> agents) const {
    ImportReport total;
    std::set<std::string> scopes;
    std::size_t homeless = 0;
    for (const Agent& agent : agents) {
      ProgressBar bar(agent.name);
      ImportReport report =
          setup::take_in_logs(store, bank, record_, agent,
                              {.import = {.on_progress = [&](std::size_t done, std::size_t all) {
                                 bar.show(done, all);
                               }}});
      bar.clear();
      print_warnings(report);
      total.added += report.added;
      total.repeated += report.repeated;
      total.forgotten += report.forgotten;
      total.masked += report.masked;
      scopes.insert(report.project_scopes.begin(), report.project_scopes.end());
      homeless += report.skipped["session whose project is unknown"];
    }
    std::cout << std::format(
        "steps of past sessions: {}{}\n", summary_of(total),
        scopes.size() > 1 ? std::format(", in {} projects", scopes.size()) : "");
    if (homeless > 0)
      std::cout << std::format("sessions left out, as their project is unknown: {}\n", homeless);
  }

  void advise(const Store& store, const Memory& memory, std::span<const Agent> agents) {
    const std::vector<std::string> scopes = store.scopes();
    if (std::ranges::count(scopes, memory.scope) == 0) {
      for (const std::string& orphan : setup::orphans_in(store)) {
        if (Path(orphan).parent_path() == here_.parent_path() ||
            Path(orphan).filename() == here_.filename())
          std::cout << std::format(
              "if this project was {0} before, run: ocrmem move --scope {1} --to {2}\n", orphan,
              setup::shell_word(orphan), setup::shell_word(memory.scope));
      }
    }
    if (std::ranges::count(agents, "codex", &Agent::name) > 0 && !setup::last_heard("codex"))
      std::cout << "Codex runs the hook once you have approved it there, under /hooks\n";
    if (!project_.empty() || std::ranges::none_of(agents, &Agent::is_heard_live)) return;
    for (const std::string& scope : scopes) {
      if (!scope.starts_with('/') || scope == setup::home_folder()) continue;
      try {
        const auto hooks =
            Entries(agent_for("claude-code", scope), scope, record_.vacancies).hooks();
        if (!hooks.empty())
          std::cout << std::format(
              "{} has a hook of its own too; to take that out, run there: ocrmem setup claude-code "
              "--remove\n",
              shown(scope));
      } catch (const std::exception&) {
        continue;  // Another project's bad file is no fault of this set-up.
      }
    }
  }

  std::string agent_;
  Memory named_;
  bool only_here_ = false;
  bool everywhere_ = false;
  bool dry_run_ = false;
  bool remove_ = false;
  Path here_;
  Path project_;  // Empty for all.
  setup::Record record_;
  int failures_ = 0;
};

}  // namespace

void add_setup_verb(CLI::App& app) {
  add_verb<SetupVerb>(app, "setup",
                      "Give your coding agents a memory, and import their past sessions");
}

}  // namespace ocrmem::cli

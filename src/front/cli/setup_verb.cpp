#include <absl/strings/str_split.h>

#include <format>

#include "front/cli/import_report.h"
#include "front/cli/verbs.h"
#include "front/hook/project.h"
#include "front/hook/settings.h"
#include "ocrmem/store.h"

namespace ocrmem::cli {
namespace {

// Settings are often shared through git, so the bare name is better wherever it works.
std::string own_command() {
  const char* path = std::getenv("PATH");
  for (const std::string_view folder : absl::StrSplit(path != nullptr ? path : "", ':')) {
    std::error_code ignored;
    if (folder.starts_with('/') &&
        std::filesystem::is_regular_file(std::filesystem::path(folder) / "ocrmem", ignored))
      return "ocrmem";
  }
  return std::filesystem::canonical("/proc/self/exe");
}

// The settings are shared with the project, and a command line with the machine.
std::string location_for_settings(const std::string& bank) {
  if (!is_url(bank)) return std::filesystem::absolute(bank);
  if (!has_password(bank)) return bank;
  throw Error(
      ErrorCode::kInvalidArgument,
      "the URL would be written into the project's settings, so leave out its password or key, and "
      "put that in ~/.pgpass, ~/.pg_service.conf or PGPASSWORD");
}

struct SetupVerb {
  std::string agent;
  std::string bank;
  std::string scope;
  bool dry_run = false;
  bool remove = false;

  void describe(CLI::App& command) {
    command.add_option("AGENT", agent, "Whose settings to change")
        ->required()
        ->check(CLI::IsMember({"claude-code"}));
    command.add_option("--bank", bank, "By default ~/.local/share/ocrmem/claude-code.db")
        ->envname("OCRMEM_BANK")
        ->type_name("PATH");
    command.add_option("--scope", scope, "By default the project's folder");
    command.add_flag("--dry-run", dry_run, "Say what would be done, and change nothing");
    command.add_flag("--remove", remove, "Take the hook and the server out again; the bank stays");
  }

  void run() const {
    const std::filesystem::path project = working_tree_of(".");
    // Both are read and changed before either is written.
    hook::SettingsFile settings(project / ".claude/settings.json");
    hook::SettingsFile servers(project / ".mcp.json");
    if (remove) {
      hook::remove_hooks(settings);
      hook::remove_server(servers);
    } else {
      std::vector<std::string> flags;
      if (!bank.empty()) flags = {"--bank", location_for_settings(bank)};
      if (!scope.empty()) flags.insert(flags.end(), {"--scope", scope});
      hook::add_hooks(settings, own_command(), flags);
      hook::add_server(servers, own_command());
    }
    save(settings, "the hook", project);
    save(servers, "the MCP server", project);
    if (!remove) import_sessions(settings, project);
  }

  void save(const hook::SettingsFile& file, std::string_view what,
            const std::filesystem::path& project) const {
    const std::string name = file.path().lexically_relative(project);
    if (!file.is_changed()) {
      std::cout << std::format("{}: {} {}\n", name, remove ? "does not have" : "already has", what);
      return;
    }
    if (!dry_run) file.save();
    const char* done = remove ? "removed" : "added";
    std::cout << std::format("{}: {} {}\n", name,
                             !dry_run ? done
                             : remove ? "would remove"
                                      : "would add",
                             what);
  }

  void import_sessions(hook::SettingsFile& settings, const std::filesystem::path& project) const {
    const std::vector<std::filesystem::path> sessions = hook::past_sessions(project);
    if (dry_run) {
      std::cout << std::format("transcripts of past sessions: would import {}\n", sessions.size());
      return;
    }
    const hook::Memory memory = hook::memory_of(settings, project).value_or(hook::Memory());
    Progress progress;
    Import import({.scope = memory.scope,
                   .format = "claude-code",

                   .on_progress = [&](std::size_t stored, std::size_t total) {
                     progress.report(std::format("{} of {} steps", stored, total));
                   }});
    for (const std::filesystem::path& session : sessions) {
      try {
        import.read(session);
      } catch (const Error& error) {
        std::cerr << "ocrmem: skipped " << error.what() << '\n';
      }
    }
    if (memory.bank == hook::default_bank(false)) hook::default_bank(true);
    Store store = Store::open(memory.bank);
    const ImportReport report = import.commit(store);
    print_warnings(report);
    std::cout << std::format("steps of past sessions: {}\n", summary_of(report));
  }
};

}  // namespace

void add_setup_verb(CLI::App& app) {
  add_verb<SetupVerb>(app, "setup",
                      "Give this project's Claude Code a memory, and import its past sessions");
}

}  // namespace ocrmem::cli

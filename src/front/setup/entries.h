#pragma once

#include <list>

#include "front/setup/hook_command.h"
#include "front/setup/record.h"

namespace ocrmem::setup {

// Our entries in one agent's settings, for one project or for all. Changes wait for save().
class Entries {
 public:
  struct Hook {
    SettingsFile* file;
    SettingsFile::Keys keys;
    std::string event;
    HookCommand command;
  };
  struct Server {
    SettingsFile* file;
    SettingsFile::Keys keys;
    std::string program;
  };

  Entries(Agent agent, Path project, Vacancies& vacancies)
      : agent_(std::move(agent)), project_(std::move(project)), vacancies_(vacancies) {}

  const Agent& agent() const { return agent_; }
  std::vector<Hook> hooks();
  std::vector<Server> servers();
  std::vector<std::string> missing_events();
  // The file that switches all hooks off, if one does.
  std::optional<Path> hooks_disabled_by();
  // What the first hook's flags say.
  std::optional<Memory> memory();
  // Whether a program that an entry names can be run. An empty one is taken to be.
  bool can_run(const std::string& program) const;

  struct Edit {
    Path file;
    bool was_there;
    bool is_changed;
  };
  // These keep what an entry has, but mend a program that is gone.
  Edit add_hooks(const Memory& memory);
  Edit add_server();
  // These return the files that had any.
  std::vector<Path> remove_hooks();
  std::vector<Path> remove_servers();

  void save() const;

 private:
  SettingsFile& file_of(const Slot& slot);
  std::string bank_named(const std::string& flag) const;

  Agent agent_;
  Path project_;
  Vacancies& vacancies_;
  std::list<SettingsFile> files_;
};

// For the user's own commands: that of the nearest hook of Claude Code's around the folder, or else
// what the record says.
Memory find_memory(const Path& folder);

}  // namespace ocrmem::setup

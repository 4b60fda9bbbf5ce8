#pragma once

#include <optional>

#include "front/setup/settings_file.h"
#include "ocrmem/store.h"

namespace ocrmem::setup {

// Where a project's history is kept. What is empty has its default.
struct Memory {
  std::string bank{};
  std::string scope{};

  // Fills in what is empty.
  Memory over(const Memory& other) const;
  Memory with_defaults(const Path& project) const;
  bool operator==(const Memory&) const = default;
};

// One set-up, for a project or for all.
struct Place {
  Memory memory{};
  std::map<std::string, std::int64_t> agents{};  // With when each was set up, in Unix seconds.
};

// What `ocrmem setup` has done, in a file of the user's. Unlike a project's settings, it cannot
// have come with a repository.
struct Record {
  static Record read();
  void save() const;

  Memory own_memory_of(const Path& project) const;
  std::map<std::string, std::int64_t> own_agents_of(const Path& project) const;
  // Its own, or else that of all projects.
  Memory memory_of(const Path& project) const;
  bool covers(const std::string& agent, const Path& project) const;

  std::map<Path, Place> places;  // The empty path stands for all projects.
  Vacancies vacancies;
};

// Makes the default bank's folder if need be.
std::string prepared(const std::string& bank);

// Lets the memory of a renamed repository follow it, and says so. A failure is only a warning.
void follow(Store& store, const Memory& memory, const Path& project);

// When an agent last ran the hook. It is noted only once something has been set up.
void note_heard(const std::string& agent);
std::optional<Time> last_heard(const std::string& agent);
std::optional<Time> last_change_of(const Path& file);

}  // namespace ocrmem::setup

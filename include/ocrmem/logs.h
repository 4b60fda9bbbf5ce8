#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <map>
#include <memory>
#include <optional>

#include <string>
#include <vector>

#include "ocrmem/projects.h"
#include "ocrmem/store.h"

// Moving history in and out of a bank.
namespace ocrmem {

// The names that ImportOptions::format takes.
OCRMEM_API std::vector<std::string> log_formats();

// The project for which logs are imported.
struct Project {
  std::filesystem::path folder{};  // From project_of().
  std::string scope{};
  // Other projects' sessions are left out, instead of going to their own scopes.
  bool alone = false;
};

struct ImportOptions {
  // Every step goes to it, and a log that names another is refused. With none, steps go to the
  // scope that their log names, or else to the project's or to "default"; but the sessions of
  // different projects each go to a scope that is named after the project's folder.
  std::optional<std::string> scope{};
  bool replace = false;      // As in AddOptions.
  std::string format{};      // If empty, each file's is told from its content.
  std::string episode{};     // For logs that name none. By default, after the file.
  bool mask_secrets = true;  // As in StoreOptions, whose place it takes. An export is never masked.
  bool revive = false;       // Brings back steps that were forgotten.
  std::function<void(std::size_t stored, std::size_t total)> on_progress{};
  std::optional<Project> project{};
  // Takes the place of `scope` and `project`. Given a session's project, it returns the scope, or
  // an empty one to leave the session out. So are those whose project is unknown.
  std::function<std::string(const std::string& project)> route{};
  // For a log that is not trusted beyond its scope. What an export carries of forgotten steps is
  // hashes, which could stand for another scope's, so it is left out.
  bool only_steps = false;
};

struct ImportReport {
  std::size_t added = 0;
  std::size_t repeated = 0;                      // Already in the bank.
  std::size_t forgotten = 0;                     // Left out, because they were erased from it.
  std::map<std::string, std::size_t> skipped{};  // Records and parts that are not steps, by type.
  std::vector<std::string> warnings{};
  bool has_images = false;  // Some new step has, so read_images has work to do.
  std::size_t masked = 0;   // Steps, new or stored before, that a secret was taken out of.
  std::vector<std::string> project_scopes{};  // Those that other projects' sessions went to.
};

// Logs that have been read and checked, and wait in a temporary file to be stored.
class OCRMEM_API Import {
 public:
  explicit Import(const ImportOptions& options = {});
  Import(Import&&) noexcept;
  Import& operator=(Import&&) noexcept;
  ~Import();

  // A file, or the logs under a folder. An Error names the file, the line and the cause, and the
  // import then holds nothing of that file.
  void read(const std::filesystem::path& path);
  void read(std::istream& stream, const std::string& name);

  // Stores nothing if any id conflicts. Otherwise commits in short batches; if it is interrupted,
  // importing again adds the rest.
  ImportReport commit(Store& store);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

struct IntakeOptions {
  ImportOptions import{};  // Its on_progress counts the files' bytes.
  // Files are remembered under this name, so give another when they would go elsewhere.
  std::string name{};
};

// Imports those of the files that have changed since they were last taken in. One that cannot be
// read is a warning.
OCRMEM_API ImportReport take_in(Store& store, std::span<const std::filesystem::path> files,
                                const IntakeOptions& options);

// Writes the native format from one snapshot, in stored order: one scope, or all. It carries what
// was forgotten, and retention periods, and marks its own start and end. Damaged steps are left
// out, and are then an error.
OCRMEM_API void export_steps(const Store& store, std::ostream& out,
                             const std::optional<std::string>& scope = {});

}  // namespace ocrmem

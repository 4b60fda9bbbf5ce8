#include "logs/projects.h"

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/utf8.h"
#include "store/validation.h"

namespace ocrmem {
namespace {

namespace fs = std::filesystem;

// Empty for a run that has none. A sub-agent may work elsewhere, but is of its session's project. A
// log that names no folder is of the project of the sessions beside or above it, if they have one.
std::vector<std::string> projects_of(std::span<const Run> runs) {
  std::map<std::string_view, std::string> by_folder;
  std::map<std::string_view, std::string> by_session;
  std::map<fs::path, std::set<std::string>> by_place;
  for (const bool is_part : {false, true}) {
    for (const Run& run : runs) {
      if (run.folder.empty() || run.session.empty() == is_part) continue;
      const auto [project, is_new] = by_folder.try_emplace(run.folder, one_line(run.folder, 250));
      if (is_new && run.folder.starts_with('/') && run.folder.find('\0') == std::string::npos)
        project->second = project_of(run.folder);
      const auto session =
          by_session.try_emplace(is_part ? run.session : run.episode, project->second).first;
      if (!run.file.empty()) by_place[run.file.parent_path()].insert(session->second);
    }
  }
  std::vector<std::string> projects(runs.size());
  for (std::size_t i = 0; i < runs.size() && !by_session.empty(); ++i) {
    const auto session =
        by_session.find(runs[i].session.empty() ? runs[i].episode : runs[i].session);
    if (session != by_session.end()) projects[i] = session->second;
    for (fs::path place = runs[i].file; projects[i].empty() && place.has_relative_path();) {
      const auto near = by_place.find(place = place.parent_path());
      if (near != by_place.end() && near->second.size() == 1) projects[i] = *near->second.begin();
    }
  }
  return projects;
}

void route_runs(std::span<Run> runs, std::span<const std::string> projects,
                const ImportOptions& options, ImportReport& report) {
  std::set<std::string> scopes;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (runs[i].is_native) continue;
    runs[i].scope = projects[i].empty() ? "" : options.route(projects[i]);
    if (!runs[i].scope.empty()) {
      validate_name("scope", *scopes.insert(runs[i].scope).first);
    } else {
      ++report.skipped[projects[i].empty() ? "session whose project is unknown"
                                           : "session of another project"];
    }
  }
  report.project_scopes.assign(scopes.begin(), scopes.end());
}

}  // namespace

void part_projects(std::span<Run> runs, const ImportOptions& options, const BankKnowledge& bank,
                   ImportReport& report) {
  const bool is_alone = options.project && options.project->alone;
  if (options.scope && !is_alone && !options.route) return;
  std::vector<std::string> projects = projects_of(runs);
  bool has_moved = false;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (projects[i].empty()) continue;
    const std::string then = std::exchange(projects[i], bank.project_now(i, projects[i]));
    has_moved |= projects[i] != then;
  }
  if (options.route) return route_runs(runs, projects, options, report);
  std::set<std::string> others(projects.begin(), projects.end());
  others.erase("");
  const bool are_several = others.size() > 1;
  if (options.project) {
    others.erase(options.project->folder);
    others.erase(options.project->scope);
  }
  // A lone log of another machine is taken to have been brought here on purpose.
  std::error_code absent;
  if (others.empty() || !(are_several || is_alone || has_moved ||
                          (options.project && fs::exists(*others.begin(), absent))))
    return;
  std::set<std::string> scopes;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const bool is_ours = projects[i].empty() ? !are_several : !others.contains(projects[i]);
    if (runs[i].is_native || is_ours) continue;
    if (is_alone) {
      runs[i].scope.clear();
      ++report.skipped["session of another project"];
    } else if (const std::string scope = projects[i].empty() ? Step().scope : projects[i];
               scope != runs[i].scope && !bank.is_in_usual_scope(i)) {
      scopes.insert(runs[i].scope = scope);
    }
  }
  report.project_scopes.assign(scopes.begin(), scopes.end());
}

}  // namespace ocrmem

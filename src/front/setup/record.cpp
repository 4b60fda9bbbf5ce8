#include "front/setup/record.h"

#include <format>
#include <fstream>
#include <iostream>

#include "ocrmem/projects.h"

namespace ocrmem::setup {
namespace {

Path record_file(bool prepare) { return data_folder(prepare) / "setup.json"; }

Path heard_file(const std::string& agent) { return data_folder(false) / ("heard-" + agent); }

bool has_record() {
  return !folder_named_by("HOME", {}).empty() && std::filesystem::exists(record_file(false));
}

}  // namespace

Memory Memory::over(const Memory& other) const {
  return {bank.empty() ? other.bank : bank, scope.empty() ? other.scope : scope};
}

Memory Memory::with_defaults(const Path& project) const {
  return {bank.empty() ? default_bank(false).string() : bank,
          scope.empty() ? project.string() : scope};
}

Record Record::read() try {
  Record record;
  if (!has_record()) return record;
  const Json json = Json::parse(read_text(record_file(false)));
  for (const auto& [project, place] : json.at("places").items())
    record.places[project] = {{place.at("bank"), place.at("scope")}, place.at("agents")};
  record.vacancies = json.at("vacancies");
  return record;
} catch (const Json::exception& error) {
  throw std::invalid_argument(std::format("{} is damaged; delete it, and run ocrmem setup: {}",
                                          shown(record_file(false)), error.what()));
}

void Record::save() const {
  Json json = {{"places", Json::object()}, {"vacancies", vacancies}};
  for (const auto& [project, place] : places) {
    if (!place.agents.empty())
      json["places"][project.string()] = {
          {"bank", place.memory.bank}, {"scope", place.memory.scope}, {"agents", place.agents}};
  }
  if (json["places"].empty()) {
    std::filesystem::remove(record_file(false));
  } else {
    write_text(record_file(true), json.dump(2) + '\n');
  }
}

Memory Record::own_memory_of(const Path& project) const {
  const auto place = places.find(project);
  return place == places.end() ? Memory() : place->second.memory;
}

std::map<std::string, std::int64_t> Record::own_agents_of(const Path& project) const {
  return places.contains(project) ? places.at(project).agents : Place().agents;
}

Memory Record::memory_of(const Path& project) const {
  return own_memory_of(places.contains(project) ? project : Path());
}

bool Record::covers(const std::string& agent, const Path& project) const {
  const auto has = [&](const Path& key) {
    return places.contains(key) && places.at(key).agents.contains(agent);
  };
  return has(project) || has({});
}

std::string prepared(const std::string& bank) {
  return !folder_named_by("HOME", {}).empty() && bank == default_bank(false)
             ? default_bank(true).string()
             : bank;
}

void follow(Store& store, const Memory& memory, const Path& project) try {
  if (is_url(memory.bank) || memory.scope != project) return;
  if (const std::optional<std::string> former = follow_project(store, project))
    std::cerr << std::format("ocrmem: the memory of {} has followed it to {}\n", *former,
                             project.string());
} catch (const Error& error) {
  if (error.code() == ErrorCode::kBusy) throw;
  std::cerr << std::format("ocrmem: the memory of {} may be under an earlier name: {}\n",
                           project.string(), error.what());
}

void note_heard(const std::string& agent) {
  if (has_record()) std::ofstream(heard_file(agent)) << '\n';
}

std::optional<Time> last_heard(const std::string& agent) {
  return last_change_of(heard_file(agent));
}

std::optional<Time> last_change_of(const Path& file) {
  std::error_code absent;
  const auto changed = std::filesystem::last_write_time(file, absent);
  if (absent) return std::nullopt;
  return std::chrono::floor<Time::duration>(std::chrono::file_clock::to_sys(changed));
}

}  // namespace ocrmem::setup

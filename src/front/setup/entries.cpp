#include "front/setup/entries.h"

#include <absl/strings/match.h>

#include <algorithm>

#include "ocrmem/projects.h"

namespace ocrmem::setup {
namespace {

using Keys = SettingsFile::Keys;

constexpr const char* kServerName = "ocrmem";

Keys operator/(Keys keys, const std::string& key) {
  keys.push_back(key);
  return keys;
}

bool mentions_us(const Slot& slot) { return absl::StrContains(read_text(slot.file), kServerName); }

void add_once(std::vector<Path>& files, const Path& file) {
  if (std::ranges::count(files, file) == 0) files.push_back(file);
}

}  // namespace

SettingsFile& Entries::file_of(const Slot& slot) {
  const auto open = std::ranges::find(files_, slot.file, &SettingsFile::path);
  return open != files_.end() ? *open : files_.emplace_back(slot.file, vacancies_);
}

std::vector<Entries::Hook> Entries::hooks() {
  std::vector<Hook> found;
  for (const Slot& slot : agent_.hooks) {
    if (&slot != &agent_.hooks.front() && !mentions_us(slot)) continue;
    SettingsFile& file = file_of(slot);
    for (const auto& [event, groups] : file.at(slot.keys).items()) {
      for (std::size_t group = 0; groups.is_array() && group < groups.size(); ++group) {
        const Keys keys = slot.keys / event / std::to_string(group) / "hooks";
        for (const auto& [index, entry] : file.at(keys).items()) {
          if (auto command = HookCommand::of(entry))
            found.push_back({&file, keys / index, event, *std::move(command)});
        }
      }
    }
  }
  return found;
}

std::vector<Entries::Server> Entries::servers() {
  std::vector<Server> found;
  for (const Slot& slot : agent_.servers) {
    if (&slot != &agent_.servers.front() && !mentions_us(slot)) continue;
    SettingsFile& file = file_of(slot);
    const Keys keys = slot.keys / kServerName;
    if (file.at(keys).is_null()) continue;
    const Json& command = file.at(keys / "command");
    const Json& program = command.is_array() ? file.at(keys / "command" / "0") : command;
    found.push_back({&file, keys, program.is_string() ? program.get<std::string>() : ""});
  }
  return found;
}

std::vector<std::string> Entries::missing_events() {
  const std::vector<Hook> present = hooks();
  std::vector<std::string> missing;
  for (const HookPoint& point : agent_.events) {
    if (std::ranges::count(present, point.event, &Hook::event) == 0) missing.push_back(point.event);
  }
  return missing;
}

std::optional<Path> Entries::hooks_disabled_by() {
  for (const Slot& slot : agent_.hooks) {
    const SettingsFile& file = file_of(slot);
    if (file.at({"disableAllHooks"}) == true || file.at({"hooksConfig", "enabled"}) == false)
      return slot.file;
  }
  return std::nullopt;
}

std::string Entries::bank_named(const std::string& flag) const {
  return flag.empty() || is_url(flag) ? flag : (project_ / flag).lexically_normal().string();
}

std::optional<Memory> Entries::memory() {
  const std::vector<Hook> found = hooks();
  if (found.empty()) return std::nullopt;
  return Memory{bank_named(found.front().command.flag("--bank")),
                found.front().command.flag("--scope")};
}

bool Entries::can_run(const std::string& program) const {
  return program.empty() || absl::StrContains(program, '$') ||
         !find_program(absl::StrContains(program, '/') ? (project_ / program).string() : program)
              .empty();
}

Entries::Edit Entries::add_hooks(const Memory& memory) {
  const auto mended = [&](HookCommand command) {
    if (!can_run(command.program())) command.set_program(own_program());
    if (!memory.bank.empty() && bank_named(command.flag("--bank")) != memory.bank)
      command.set_flag("--bank", memory.bank);
    if (!memory.scope.empty() && command.flag("--scope") != memory.scope)
      command.set_flag("--scope", memory.scope);
    return command.fields();
  };
  const std::vector<Hook> present = hooks();
  SettingsFile& file = present.empty() ? file_of(agent_.hooks.front()) : *present.front().file;
  const std::string before = file.text();
  for (const Hook& hook : present) {
    const Json fields = mended(hook.command);
    if (fields == hook.command.fields()) continue;
    for (const auto& [key, value] : fields.items()) hook.file->set(hook.keys / key, value);
  }
  Json entry = {{"type", "command"}};
  entry.update(mended(present.empty() ? HookCommand(own_program()) : present.front().command));
  for (const auto& [event, matcher] : agent_.events) {
    if (std::ranges::count(present, event, &Hook::event) > 0) continue;
    Json group = matcher.empty() ? Json::object() : Json{{"matcher", matcher}};
    group["hooks"] = Json::array({entry});
    file.push_back(agent_.hooks.front().keys / event, group);
  }
  return {file.path(), !present.empty(), file.text() != before};
}

Entries::Edit Entries::add_server() {
  const std::string program = own_program();
  const bool is_one_list = agent_.server.contains("command");
  if (const std::vector<Server> present = servers(); !present.empty()) {
    const auto& [file, keys, old] = present.front();
    const bool is_gone = !can_run(old);
    if (is_gone)
      file->set(file->at(keys / "command").is_array() ? keys / "command" / "0" : keys / "command",
                program);
    return {file->path(), true, is_gone};
  }
  Json entry = agent_.server;
  entry.update(is_one_list ? Json{{"command", {program, "mcp", "--agent", agent_.name}}}
                           : Json{{"command", program}, {"args", {"mcp", "--agent", agent_.name}}});
  const Slot& slot = agent_.servers.front();
  for (const auto& [key, value] : entry.items())
    file_of(slot).set(slot.keys / kServerName / key, value);
  return {slot.file, false, true};
}

std::vector<Path> Entries::remove_hooks() {
  std::vector<Path> files;
  for (std::vector<Hook> left = hooks(); !left.empty(); left = hooks()) {
    auto& [file, keys, event, command] = left.back();
    // A group goes with its last hook.
    if (file->at({keys.begin(), keys.end() - 1}).size() == 1) keys.resize(keys.size() - 2);
    file->erase(keys);
    add_once(files, file->path());
  }
  return files;
}

std::vector<Path> Entries::remove_servers() {
  std::vector<Path> files;
  for (const Server& server : servers()) {
    server.file->erase(server.keys);
    add_once(files, server.file->path());
  }
  return files;
}

void Entries::save() const {
  for (const SettingsFile& file : files_) file.save();
}

Memory find_memory(const Path& folder) {
  const Path project = project_of(folder);
  Record record = Record::read();
  const auto memory_in = [&](const Path& place) -> std::optional<Memory> {
    Agent agent = all_agents(place).front();
    std::erase_if(agent.hooks, std::not_fn(mentions_us));
    return Entries(std::move(agent), place.empty() ? project : place, record.vacancies).memory();
  };
  for (Path place = std::filesystem::weakly_canonical(std::filesystem::absolute(folder));
       place.has_relative_path() && place != home_folder(); place = place.parent_path()) {
    if (const std::optional<Memory> memory = memory_in(place))
      return memory->over(record.own_memory_of(project_of(place))).with_defaults(project_of(place));
  }
  if (record.places.contains(project)) return record.memory_of(project).with_defaults(project);
  return memory_in({}).value_or(record.memory_of(project)).with_defaults(project);
}

}  // namespace ocrmem::setup

#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "front/setup/agents.h"

namespace ocrmem::setup {

// What was there but empty before we filled it, so that it is not taken away with our entries: the
// text of a file or of a part of one, or a folder.
using Vacancies = std::map<std::string, std::string>;

// A user's JSON or TOML file. Changes keep the rest of it to the byte. Each failure names the file.
class SettingsFile {
 public:
  using Keys = std::vector<std::string>;  // An array's are its indexes.

  // One that is missing counts as empty.
  SettingsFile(Path path, Vacancies& vacancies);

  const Path& path() const { return path_; }
  // Null if there is nothing.
  const Json& at(const Keys& keys) const;
  // Makes what leads to it. In TOML, only a value of a table in a table can be set.
  void set(const Keys& keys, const Json& value);
  void push_back(const Keys& keys, const Json& value);
  // With what that leaves empty.
  void erase(Keys keys);

  const std::string& text() const { return text_; }
  bool is_changed() const { return text_ != original_; }
  void save() const;

 private:
  bool is_toml() const { return path_.extension() == ".toml"; }
  std::string vacancy_of(const Keys& keys) const;
  void edit(const std::function<void()>& change);
  void add(const Keys& parent, const std::optional<std::string>& key, const Json& value);

  Path path_;
  Vacancies& vacancies_;
  std::string original_;
  std::string text_;
  Json json_;
};

std::string read_text(const Path& file);
// In one step, through a link if it is one, and with its mode. A new file is for the user alone.
void write_text(const Path& file, std::string_view text);

}  // namespace ocrmem::setup

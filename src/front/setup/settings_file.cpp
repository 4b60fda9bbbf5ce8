#include "front/setup/settings_file.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <unistd.h>

#include <format>
#include <fstream>

#include "front/setup/text/json_text.h"
#include "front/setup/text/toml_text.h"
#include "wire/checked_json.h"

namespace ocrmem::setup {
namespace {

std::string pointer_of(const SettingsFile::Keys& keys) {
  Json::json_pointer pointer;
  for (const std::string& key : keys) pointer /= key;
  return pointer.to_string();
}

bool is_blank(std::string_view text) { return absl::StripAsciiWhitespace(text).empty(); }

}  // namespace

std::string read_text(const Path& file) {
  std::ifstream stream(file, std::ios::binary);
  if (!stream && std::filesystem::exists(file))
    throw std::system_error(errno, std::generic_category(), file.string());
  return {std::istreambuf_iterator<char>(stream), {}};
}

void write_text(const Path& file, std::string_view text) {
  namespace fs = std::filesystem;
  const Path target = fs::weakly_canonical(file);
  if (fs::exists(target) && access(target.c_str(), W_OK) != 0)
    throw std::system_error(errno, std::generic_category(), file.string());
  const Path partial = std::format("{}.{}.partial", target.native(), getpid());
  fs::create_directories(target.parent_path());
  std::ofstream stream(partial, std::ios::binary);
  if (stream)
    fs::permissions(partial, fs::exists(target) ? fs::status(target).permissions()
                                                : fs::perms::owner_read | fs::perms::owner_write);
  if (!(stream << text << std::flush))
    throw std::system_error(errno, std::generic_category(), file.string());
  fs::rename(partial, target);
}

SettingsFile::SettingsFile(Path path, Vacancies& vacancies)
    : path_(std::move(path)), vacancies_(vacancies), original_(read_text(path_)), text_(original_) {
  edit([] {});
}

void SettingsFile::edit(const std::function<void()>& change) try {
  change();
  const std::string json = is_toml() ? toml_text::to_json(text_) : json_text::plain(text_);
  json_ = is_blank(json) ? Json::object() : Json::parse(checked_json(json));
  if (!json_.is_object()) throw std::invalid_argument("it is not a JSON object");
} catch (const std::exception& error) {
  throw std::invalid_argument(std::format("{}: {}", shown(path_), error.what()));
}

const Json& SettingsFile::at(const Keys& keys) const {
  static const Json kNothing;
  const Json::json_pointer pointer(pointer_of(keys));
  return json_.contains(pointer) ? json_.at(pointer) : kNothing;
}

std::string SettingsFile::vacancy_of(const Keys& keys) const {
  return path_.string() + pointer_of(keys);
}

void SettingsFile::add(const Keys& parent, const std::optional<std::string>& key,
                       const Json& value) {
  if (at(parent).is_null()) return set(parent, key ? Json{{*key, value}} : Json::array({value}));
  edit([&] {
    if (key ? !at(parent).is_object() : !at(parent).is_array())
      throw std::invalid_argument(std::format(R"("{}" must be an {})", absl::StrJoin(parent, "."),
                                              key ? "object" : "array"));
    if (at(parent).empty() && std::filesystem::exists(path_))
      vacancies_[vacancy_of(parent)] =
          parent.empty() ? text_ : json_text::value_at(text_, pointer_of(parent));
    if (is_blank(json_text::plain(text_)))
      text_ += text_.empty() || text_.ends_with('\n') ? "{}\n" : "\n{}\n";
    json_text::append(text_, pointer_of(parent), key, value.dump());
  });
}

void SettingsFile::set(const Keys& keys, const Json& value) {
  if (at(keys) == value) return;
  if (is_toml()) {
    if (text_.empty() && std::filesystem::exists(path_)) vacancies_[vacancy_of({})] = "";
    edit([&] { toml_text::set_value(text_, keys.at(0), keys.at(1), keys.at(2), value.dump()); });
  } else if (json_.contains(Json::json_pointer(pointer_of(keys)))) {
    edit([&] { json_text::replace(text_, pointer_of(keys), value.dump()); });
  } else {
    add({keys.begin(), keys.end() - 1}, keys.back(), value);
  }
}

void SettingsFile::push_back(const Keys& keys, const Json& value) {
  add(keys, std::nullopt, value);
}

void SettingsFile::erase(Keys keys) {
  if (is_toml()) return edit([&] { toml_text::erase_table(text_, keys.at(0), keys.at(1)); });
  edit([&] { json_text::erase(text_, pointer_of(keys)); });
  keys.pop_back();
  if (!at(keys).empty()) return;
  const auto vacancy = vacancies_.find(vacancy_of(keys));
  const bool has_comments =
      keys.empty() ? json_text::plain(text_) != text_
                   : json_text::value_at(text_, pointer_of(keys)).find('/') != std::string::npos;
  if (keys.empty()) {
    if (vacancy != vacancies_.end() || !has_comments)
      text_ = vacancy != vacancies_.end() ? vacancy->second : "";
  } else if (vacancy != vacancies_.end()) {
    edit([&] { json_text::replace(text_, pointer_of(keys), vacancy->second); });
  } else if (!has_comments) {
    erase(keys);
  }
}

void SettingsFile::save() const {
  namespace fs = std::filesystem;
  if (!is_changed()) return;
  const Path folder = path_.parent_path();
  if (!text_.empty() || vacancies_.contains(vacancy_of({})) || fs::is_symlink(path_)) {
    if (fs::exists(folder) && fs::is_empty(folder)) vacancies_[folder];
    return write_text(path_, text_);
  }
  fs::remove(path_);
  if (fs::is_empty(folder) && !vacancies_.contains(folder)) fs::remove(folder);
}

}  // namespace ocrmem::setup

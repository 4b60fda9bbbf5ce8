#include "front/setup/text/toml_text.h"

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <toml++/toml.h>
#include <format>
#include <set>
#include <sstream>
#include <stdexcept>
#include <vector>

namespace ocrmem::setup::toml_text {
namespace {

toml::table parse(std::string_view text) try {
  return toml::parse(text);
} catch (const toml::parse_error& error) {
  throw std::invalid_argument(
      std::format("line {}: {}", error.source().begin.line, error.description()));
}

// From 0. A table's own are only those of its heading.
void add_lines(const toml::node& node, std::set<std::size_t>& lines) {
  for (std::size_t line = node.source().begin.line; line <= node.source().end.line; ++line)
    lines.insert(line - 1);
  if (const toml::table* table = node.as_table()) {
    for (const auto& [key, value] : *table) add_lines(value, lines);
  }
}

void require_only_it_changed(std::string_view before, std::string_view after,
                             const std::string& group, const std::string& name) {
  const auto rest_of = [&](std::string_view text) {
    toml::table all = parse(text);
    if (toml::table* own = all[group].as_table();
        own != nullptr && (own->erase(name), own->empty()))
      all.erase(group);
    return all;
  };
  try {
    if (rest_of(before) == rest_of(after)) return;
  } catch (const std::invalid_argument&) {  // NOLINT(bugprone-empty-catch): the same cause follows.
  }
  throw std::invalid_argument(std::format(
      "give {0}.{1} a heading of its own, [{0}.{1}], or take it out by hand", group, name));
}

}  // namespace

std::string to_json(std::string_view text) {
  std::ostringstream json;
  json << toml::json_formatter(parse(text));
  return json.str();
}

void set_value(std::string& text, const std::string& group, const std::string& name,
               const std::string& key, std::string_view value) {
  const toml::table all = parse(text);
  const std::string ending = absl::StrContains(text, "\r\n") ? "\r" : "";
  const std::string line = std::format("{} = {}{}", key, value, ending);
  std::vector<std::string> lines = absl::StrSplit(text, '\n');
  if (const toml::node* old = all[group][name][key].node()) {
    const auto first = lines.begin() + old->source().begin.line - 1;
    *lines.erase(first, lines.begin() + old->source().end.line - 1) = line;
  } else if (const toml::node* table = all[group][name].node()) {
    lines.insert(lines.begin() + table->source().end.line, line);
  } else {
    lines.insert(lines.back().empty() ? lines.end() - 1 : lines.end(),
                 {ending, std::format("[{}.{}]{}", group, name, ending), line});
    if (!text.ends_with('\n') && lines.back().ends_with('\r')) lines.back().pop_back();
  }
  std::string changed = absl::StrJoin(lines, "\n");
  require_only_it_changed(text, changed, group, name);
  text = std::move(changed);
}

void erase_table(std::string& text, const std::string& group, const std::string& name) {
  const toml::table all = parse(text);
  const std::vector<std::string_view> lines = absl::StrSplit(text, '\n');
  std::set<std::size_t> own;
  add_lines(*all[group][name].node(), own);
  if (const std::size_t first = *own.begin();
      first > 0 && (lines[first - 1].empty() || lines[first - 1] == "\r"))
    own.insert(first - 1);
  std::vector<std::string_view> kept;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (!own.contains(i)) kept.push_back(lines[i]);
  }
  std::string changed = absl::StrJoin(kept, "\n");
  require_only_it_changed(text, changed, group, name);
  text = std::move(changed);
}

}  // namespace ocrmem::setup::toml_text

#include "search/changed_files.h"

#include "base/json.h"
#include "base/pattern.h"

namespace ocrmem {
namespace {

bool is_editor(std::string_view tool) {
  static const Pattern kNames(
      "(?i)^(?!.*(?:todo|stdin|plan|issue|request|comment)).*(?:edit|write|replace|patch|create|"
      "insert|delete)");
  return kNames.is_in(tool);
}

bool is_shell(std::string_view tool) {
  static const Pattern kNames("(?i)bash|shell|exec|terminal|command|^run$");
  return kNames.is_in(tool);
}

void add_patched(std::string_view patch, std::vector<std::string>& files) {
  static const Pattern kHeadings(
      R"((?m)^(?:\*\*\* (?:(?:Add|Update|Delete) File|Move to): |\+\+\+ b/)\K[^\r\n]+)");
  kHeadings.for_each_match(patch, [&](std::string_view file) { files.emplace_back(file); });
}

void add_written(std::string_view command, std::vector<std::string>& files) {
  // A here-document's lines are a file's text, not commands.
  static const Pattern kCommands(
      R"re((?xs) <<-?\s*['"]?(\w+)['"]? [^\n]*+ \K \n .*? \n\s*\1\b )re");
  static const Pattern kTargets(R"re((?x)
      (?: (?<![=\-<&|]) >>? \s* | \b(?:tee|touch|rm|git\ (?:rm|restore)) \s+ (?:-\S+\s+)* ) ['"]? \K [\w./@+~-]++
    | \b(?:sed\s+(?:-\S+\s+)*?-\w*i|perl\s+-\w*i|mv|cp) \b (?:'[^']*+'|"[^"]*+"|[^;&|\n'"])*? \s
        \K [\w./@+~-]++ (?= \s*(?:[;&|\n]|$) )
    | (?:'[^']*+'|"[^"]*+") (*SKIP)(*FAIL) )re");
  std::string commands;
  std::size_t done = 0;
  kCommands.for_each_match(command, [&](std::string_view document) {
    const auto begin = static_cast<std::size_t>(document.data() - command.data());
    commands += command.substr(done, begin - done);
    done = begin + document.size();
  });
  commands += command.substr(done);
  kTargets.for_each_match(commands, [&](std::string_view file) { files.emplace_back(file); });
}

std::string command_of(const Json& given) {
  const Json& command = given.contains("cmd") ? given["cmd"] : member(given, "command");
  const Json& last = command.is_array() && !command.empty() ? command.back() : command;
  return last.is_string() ? last.get<std::string>() : "";
}

}  // namespace

bool may_change_files(std::string_view tool) { return is_editor(tool) || is_shell(tool); }

std::vector<std::string> changed_files(std::string_view tool, std::string_view arguments) try {
  const Json given = arguments.starts_with('{') ? parse_json(arguments) : Json();
  const std::string command = given.is_object() ? command_of(given) : std::string(arguments);
  std::vector<std::string> files;
  add_patched(command, files);
  if (!is_editor(tool)) {
    if (is_shell(tool)) add_written(command, files);
    return files;
  }
  if (command == "view") return files;
  for (const char* key : {"input", "patch", "patchText"})
    add_patched(string_member(given, key), files);
  for (const char* key : {"file_path", "filePath", "path", "target_file", "notebook_path",
                          "TargetFile", "filename"}) {
    if (const std::string_view file = string_member(given, key); !file.empty())
      files.emplace_back(file);
  }
  return files;
} catch (const Error&) {
  return {};  // Arguments that cannot be read did not reach a tool either.
}

}  // namespace ocrmem

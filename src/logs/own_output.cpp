#include "logs/own_output.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>

#include <string>

#include "base/block_syntax.h"
#include "base/json.h"
#include "base/pattern.h"
#include "logs/formats/shared/content.h"
#include "page/segmenter/hidden.h"

namespace ocrmem {

std::string command_in(std::string_view arguments) {
  const Json given = Json::parse(arguments, nullptr, false);
  const Json& command = first_member(given, {"command", "cmd"});
  if (!command.is_array())
    return command.is_string() ? command.get<std::string>() : std::string(arguments);
  std::string line;
  for (const Json& word : command) line += (word.is_string() ? word.get<std::string>() : "") + ' ';
  return line;
}

bool prints_a_bank(std::string_view arguments) {
  constexpr std::size_t kLongestCommand = 4096;
  if (arguments.size() > kLongestCommand || !absl::StrContains(arguments, "ocrmem")) return false;
  static const Pattern kCommand(R"re((?x) ^ \s* (?: \S*sh\ -l?c\s+ )? (?: cd\s+\S+\s*&&\s* )?
      (?: \w+=\S+\s+ | (?:uvx|python3?\ -m|\./run)\s+ )* (?:[\w./~-]*/)?
      ocrmem \s+ (?: recall | get | list | export | outline | episodes | view | brief | rules | added | grep | history ) \b
      (?: '[^']*+' | "[^"]*+" | >& | \|(?!\|) | [^;&|\n] )*+ \s* $)re");
  return kCommand.is_in(command_in(arguments));
}

bool is_own_tool(std::string_view tool) {
  if (!absl::StrContains(tool, "ocrmem")) return false;
  static const Pattern kName("^(?:mcp_+)?ocrmem[_.-]");
  return kName.is_in(tool);
}

bool is_own_advice(const Step& step) {
  if (step.role != "system") return false;
  const std::string_view text =
      absl::StripLeadingAsciiWhitespace(absl::StripPrefix(step.text, "<hook_context>"));
  const std::vector<Segment> blocks =
      text.starts_with(kFence) ? find_recalled_blocks(text) : std::vector<Segment>();
  return !blocks.empty() && blocks.front().begin == 0;
}

}  // namespace ocrmem

#include "recall/read/own_searches.h"

#include <absl/strings/match.h>

#include "base/pattern.h"

namespace ocrmem {

bool is_own_search(const Hit& hit) {
  if (absl::StrContains(hit.tool, "ocrmem"))
    return hit.tool.ends_with("recall") || hit.tool.ends_with("show_page");
  // Where a command begins, so not in `grep "ocrmem recall"`, nor in a file that is written.
  static const Pattern kCommand(R"re((?x)
      (?: ^ | [\[,]\ ?" | "(?:command|cmd)":\ ?" | [;&|(] ) \s*
      (?: \w+=\S+\s+ | (?:uvx|python3?\ -m|\./run)\s+ )* (?:[\w./~-]*/)?
      ocrmem (?:\s+|",\ ?") recall\b)re");
  const std::string& call = hit.role == "tool" ? hit.call : hit.text;
  return !(hit.tool.empty() && hit.call_id.empty()) && absl::StrContains(call, "ocrmem") &&
         kCommand.is_in(call);
}

}  // namespace ocrmem

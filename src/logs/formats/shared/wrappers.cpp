#include "logs/formats/shared/wrappers.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>
#include <set>

namespace ocrmem {
namespace {

// Cursor, Grok and Antigravity put the user's own words in these.
bool is_query_tag(std::string_view tag) { return tag == "user_query" || tag == "USER_REQUEST"; }

bool is_wrapper_tag(std::string_view tag) {
  static const std::set<std::string_view> kTags = absl::StrSplit(
      // Claude Code
      "system-reminder task-notification teammate-message command-name command-message "
      "command-args "
      "command-contents local-command-stdout local-command-stderr local-command-caveat bash-input "
      "bash-stdout bash-stderr bash-notification user-prompt-submit-hook user-memory-input "
      "ide_opened_file ide_selection ide_diagnostics agent-notification fork-boilerplate "
      "cross-session-message system_instruction "
      // Codex
      "environment_context user_instructions turn_aborted user_shell_command subagent_notification "
      "skill user_action goal_context hook_prompt recommended_plugins collaboration_mode "
      "codex_internal_context app-context skills_instructions permissions INSTRUCTIONS "
      // Cursor, Droid, Gemini CLI and Grok
      "hook_context session_context user_info system_reminder attached_files git_status "
      "open_and_recently_viewed_files timestamp "
      "system-notification "
      // Antigravity
      "ADDITIONAL_METADATA USER_SETTINGS_CHANGE",
      ' ');
  return is_query_tag(tag) || kTags.contains(tag);
}

bool is_harness_prose(std::string_view text) {
  constexpr auto kOpenings = std::to_array<std::string_view>(
      {"[Request interrupted by user", "Caveat: The messages below were generated",
       "Read the output file to retrieve", "Full transcript available at",
       "# AGENTS.md instructions"});
  return std::ranges::any_of(kOpenings,
                             [&](std::string_view one) { return text.starts_with(one); });
}

struct Piece {
  std::string_view text;
  bool is_users;
};

// A tag counts if it is closed, and opens a line or follows another. Any other is a mere mention.
std::vector<Piece> cut_at_wrappers(std::string_view text) {
  std::vector<Piece> pieces;
  std::set<std::string_view> unclosed;
  std::size_t done = 0;
  for (std::size_t at = 0; (at = text.find('<', at)) != std::string_view::npos; ++at) {
    const std::string_view name = text.substr(at + 1, 64);
    const std::string_view tag = name.substr(0, name.find_first_of("> "));
    if (!is_wrapper_tag(tag) || unclosed.contains(tag)) continue;
    const std::string_view before = text.substr(done, at - done);
    const std::size_t last = before.find_last_not_of(" \t");
    if (last != std::string_view::npos && before[last] != '\n') continue;
    const std::size_t closing = text.find(absl::StrCat("</", tag, ">"), at);
    if (closing == std::string_view::npos) {
      unclosed.insert(tag);
      continue;
    }
    pieces.push_back({before, true});
    done = closing + tag.size() + 3;
    const std::size_t inside = std::min(text.find('>', at) + 1, closing);
    pieces.push_back(is_query_tag(tag) ? Piece{text.substr(inside, closing - inside), true}
                                       : Piece{text.substr(at, done - at), false});
    at = done - 1;
  }
  pieces.push_back({text.substr(done), true});
  return pieces;
}

void add_parted(Step step, std::vector<Step>& parted) {
  const std::vector<Piece> pieces = cut_at_wrappers(step.text);
  if (pieces.size() == 1 && !is_harness_prose(step.text)) {
    parted.push_back(std::move(step));
    return;
  }
  Step harness{.role = "system", .time = step.time};
  std::string said;
  for (const Piece& piece : pieces) {
    const std::string_view text = absl::StripAsciiWhitespace(piece.text);
    std::string& target = piece.is_users && !is_harness_prose(text) ? said : harness.text;
    if (!text.empty()) absl::StrAppend(&target, target.empty() ? "" : "\n", text);
  }
  step.text = std::move(said);
  if (!harness.text.empty()) parted.push_back(std::move(harness));
  if (!step.text.empty() || !step.images.empty()) parted.push_back(std::move(step));
}

}  // namespace

std::vector<Step> part_from_wrappers(std::vector<Step> steps) {
  std::vector<Step> parted;
  for (Step& step : steps) {
    if (step.role == "user") {
      add_parted(std::move(step), parted);
    } else {
      parted.push_back(std::move(step));
    }
  }
  return parted;
}

}  // namespace ocrmem

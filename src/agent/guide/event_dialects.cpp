#include "agent/guide/event_dialects.h"

#include "base/fields.h"

namespace ocrmem {
namespace {

// Cursor, and Copilot CLI in either of its spellings.
bool is_of_a_guest(const Json& event) {
  return event.contains("conversation_id") || event.contains("cursor_version") ||
         event.contains("sessionId") || event.contains("tool_result");
}

void translate_gemini(std::string_view name, Json& event) {
  if (name == "BeforeAgent") event["hook_event_name"] = "UserPromptSubmit";
  if (name == "AfterAgent") {
    event["hook_event_name"] = "Stop";
    event["last_assistant_message"] = Json(member(event, "prompt_response"));
  }
  if (name != "AfterTool") return;
  const Json response = member(event, "tool_response");
  const bool failed = !member(response, "error").is_null();
  event["hook_event_name"] = failed ? "PostToolUseFailure" : "PostToolUse";
  event[failed ? "error" : "tool_response"] = member(response, "llmContent");
}

}  // namespace

AgentEvent read_agent_event(std::string_view json) {
  AgentEvent event{.fields = parse_json(json)};
  field::require_object(event.fields);
  if (is_of_a_guest(event.fields)) return event;
  event.name = field::required(field::text(event.fields, "hook_event_name"), "hook_event_name");
  const std::filesystem::path log = string_member(event.fields, "transcript_path");
  if (event.name.starts_with("Before") || event.name.starts_with("After") ||
      log.parent_path().filename() == "chats") {
    event.agent = "gemini-cli";
    translate_gemini(event.name, event.fields);
  } else if ((log.empty() && event.fields.contains("turn_id")) ||
             log.filename().native().starts_with("rollout-")) {
    event.agent = "codex";
  } else {
    event.agent = "claude-code";
    return event;
  }
  if (std::error_code absent; std::filesystem::is_regular_file(log, absent)) event.log = log;
  return event;
}

}  // namespace ocrmem

#include "base/pattern.h"
#include "logs/formats/formats.h"
#include "logs/formats/shared/content.h"
#include "logs/formats/shared/dialects.h"

namespace ocrmem {
namespace {

bool is_copilot_record(const Json& record) {
  const std::string_view type = string_member(record, "type");
  return member(record, "data").is_object() &&
         (type == "session.start" || type == "user.message" || type == "assistant.message" ||
          type == "system.message" || type.starts_with("tool.execution_"));
}

// A call is recorded when it is requested, and again when it starts.
void read_copilot_call(const Json& call, Transcript& transcript) {
  if (const std::string id = text_of(member(call, "toolCallId")); !transcript.awaits_result(id)) {
    transcript.call(id, text_of(first_member(call, {"name", "toolName"})),
                    text_of(member(call, "arguments")));
  }
}

void read_copilot_result(const Json& data, Transcript& transcript) {
  const Json& result = first_member(data, {"result", "error"});
  const Json& inner = first_member(result, {"content", "message"});
  Content content = read_content(inner.is_null() ? result : inner, transcript);
  // A command that fails is still a success.
  static const Pattern kExitCode(R"(with exit code -?[1-9]\d*>\s*\z)");
  const bool failed = member(data, "success") == false || kExitCode.is_in(content.text);
  transcript.result(text_of(member(data, "toolCallId")), std::move(content), failed);
}

void read_copilot_record(const Json& record, Transcript& transcript) {
  const std::string_view type = string_member(record, "type");
  const Json& data = member(record, "data");
  const Json& content = member(data, "content");
  transcript.set_record(text_of(member(record, "id")));
  read_time(member(record, "timestamp"), transcript);
  if (type == "session.start") {
    transcript.expect_hook();  // It runs those in a project's settings for Claude Code.
    transcript.set_session(text_of(member(data, "sessionId")));
    transcript.set_folder(string_member(member(data, "context"), "cwd"));
  } else if (type == "user.message") {
    read_harness_message({{"role", "user"}, {"content", content}}, transcript);
  } else if (type == "system.message") {
    read_parts("system", content, transcript);
  } else if (type == "assistant.message") {
    transcript.thought(string_member(data, "reasoningText"));
    read_parts("assistant", content, transcript);
    for (const Json& call : member(data, "toolRequests")) read_copilot_call(call, transcript);
  } else if (type == "tool.execution_start") {
    read_copilot_call(data, transcript);
  } else if (type == "tool.execution_complete") {
    read_copilot_result(data, transcript);
  } else if (data.contains("summaryContent")) {
    transcript.message("summary", {text_of(data["summaryContent"])});
  } else {
    transcript.skip(type);
  }
}

}  // namespace

const Format kCopilot{is_copilot_record, read_each<read_copilot_record>, true};

}  // namespace ocrmem

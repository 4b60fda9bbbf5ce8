#include "logs/formats/formats.h"
#include "logs/formats/shared/content.h"

namespace ocrmem {
namespace {

bool is_kiro_record(const Json& record) {
  const std::string_view kind = string_member(record, "kind");
  return (kind == "Prompt" || kind == "AssistantMessage" || kind == "ToolResults") &&
         member(member(record, "data"), "content").is_array();
}

void add_kiro_part(const Json& part, Content& content, Transcript& transcript) {
  const std::string_view kind = string_member(part, "kind");
  if (kind == "text" || kind == "json") {
    add_part(text_of(member(part, "data")), content, transcript);
  } else if (kind == "image") {
    transcript.skip(kind);
  } else {
    transcript.skip("unknown part (stored as JSON)");
    add_part(part, content, transcript);
  }
}

void read_kiro_result(const Json& result, Transcript& transcript) {
  Content content;
  bool failed = member(result, "status") == "error";
  for (const Json& part : member(result, "content")) {
    add_kiro_part(part, content, transcript);
    // A command that fails still has the status "success".
    const std::string_view status = string_member(member(part, "data"), "exit_status");
    failed |= !status.empty() && status != "0" && !status.ends_with(" 0");
  }
  transcript.result(text_of(member(result, "toolUseId")), std::move(content), failed);
}

void read_kiro_record(const Json& record, Transcript& transcript) {
  const std::string_view kind = string_member(record, "kind");
  if (!is_kiro_record(record)) return transcript.skip(kind);
  const Json& message = record["data"];
  transcript.set_record(text_of(member(message, "message_id")));
  // Only a prompt has a time, which its turn shares.
  if (kind == "Prompt") read_time(member(member(message, "meta"), "timestamp"), transcript);
  const std::string_view role = kind == "Prompt"             ? "user"
                                : kind == "AssistantMessage" ? "assistant"
                                                             : "system";
  Content said;
  for (const Json& part : message["content"]) {
    const Json& data = member(part, "data");
    if (!data.contains("toolUseId")) {
      add_kiro_part(part, said, transcript);
      continue;
    }
    transcript.message(role, std::exchange(said, {}));
    if (member(part, "kind") == "toolResult") {
      read_kiro_result(data, transcript);
    } else {
      transcript.call(text_of(data["toolUseId"]), string_member(data, "name"),
                      text_of(member(data, "input")));
    }
  }
  transcript.message(role, std::move(said));
}

}  // namespace

const Format kKiro{is_kiro_record, read_each<read_kiro_record>, true};

}  // namespace ocrmem

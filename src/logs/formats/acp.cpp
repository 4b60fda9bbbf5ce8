#include "logs/formats/formats.h"
#include "logs/formats/shared/content.h"
#include "logs/formats/shared/dialects.h"

// The updates of the Agent Client Protocol, which Grok CLI keeps as its log.
namespace ocrmem {
namespace {

const Json& update_of(const Json& record) { return member(member(record, "params"), "update"); }

bool is_acp_record(const Json& record) { return update_of(record).contains("sessionUpdate"); }

std::string_view role_of_chunk(std::string_view kind) {
  if (kind == "user_message_chunk") return "user";
  if (kind == "agent_message_chunk") return "assistant";
  return kind == "agent_thought_chunk" ? "thought" : "";
}

void read_acp_result(const Json& update, Transcript& transcript) {
  const Json& raw = member(update, "rawOutput");
  Content content;
  for (const Json& part : member(update, "content")) {
    if (member(part, "type") == "diff") {
      add_part(member(part, "path"), content, transcript);
      add_part(member(part, "newText"), content, transcript);
    } else {
      add_part(part.contains("content") ? part["content"] : part, content, transcript);
    }
  }
  if (content.text.empty() && content.images.empty()) content.text = text_of(raw);
  const Json& code = member(raw, "exit_code");
  transcript.result(text_of(member(update, "toolCallId")), std::move(content),
                    update["status"] == "failed" || (code.is_number() && code != 0));
}

class AcpReader final : public LogReader {
 public:
  using LogReader::LogReader;

  void read(const Json& record) override {
    const Json& update = update_of(record);
    const std::string_view kind = string_member(update, "sessionUpdate");
    const std::string_view role = role_of_chunk(kind);
    const std::string_view session = string_member(member(record, "params"), "sessionId");
    if (role.empty() || role != role_ || session != session_) {
      finish();
      role_ = role;
      transcript().set_session(session_ = session);
      read_time(member(record, "timestamp"), transcript());
    }
    const std::string_view status = string_member(update, "status");
    const bool has_ended =
        kind.starts_with("tool_call") && (status == "completed" || status == "failed");
    if (!role.empty()) {
      Content chunk = read_content(member(update, "content"), transcript());
      said_.text += chunk.text;
      std::ranges::move(chunk.images, std::back_inserter(said_.images));
    } else if (kind == "tool_call") {
      transcript().call(text_of(member(update, "toolCallId")), string_member(update, "title"),
                        text_of(member(update, "rawInput")));
    } else if (!has_ended) {
      transcript().skip(kind);
    }
    if (has_ended) read_acp_result(update, transcript());
  }

  // Chunks in a row are one message.
  void finish() override {
    read_parted(transcript(), [&] { transcript().message(role_, std::exchange(said_, {})); });
  }

 private:
  std::string session_;
  std::string_view role_;
  Content said_;
};

}  // namespace

const Format kAcp{is_acp_record, open_reader<AcpReader>, true};

}  // namespace ocrmem

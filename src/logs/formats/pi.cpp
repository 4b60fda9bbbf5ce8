#include "logs/formats/formats.h"
#include "logs/formats/shared/content.h"
#include "logs/formats/shared/dialects.h"

namespace ocrmem {
namespace {

// pi and OpenClaw, and Factory Droid, whose lines have the same outline.
bool is_pi_record(const Json& record) {
  const std::string_view type = string_member(record, "type");
  return !record.contains("text") &&
         ((type == "session" && record.contains("cwd")) ||
          (type == "session_start" && record.contains("id")) ||
          (type == "message" && member(record, "message").contains("role")));
}

void read_pi_message(const Json& message, Transcript& transcript) {
  const std::string_view role = string_member(message, "role");
  if (role == "bashExecution") {  // A command that the user ran.
    const Json& status = member(message, "exitCode");
    transcript.call({}, "bash", text_of(member(message, "command")));
    transcript.result({}, {text_of(member(message, "output"))}, status.is_number() && status != 0);
  } else if (message.contains("summary")) {
    transcript.message("summary", {text_of(message["summary"])});
  } else if (role == "custom" || role == "hookMessage") {
    read_parts("system", member(message, "content"), transcript);
  } else if (!is_any_message(message)) {
    transcript.skip(role);
  } else {
    read_harness_message(message, transcript);
    if (member(message, "errorMessage").is_string())
      transcript.result("event", {text_of(message["errorMessage"])}, true);
  }
}

void read_pi_record(const Json& record, Transcript& transcript) {
  const std::string_view type = string_member(record, "type");
  transcript.set_record(text_of(member(record, "id")));
  read_time(member(record, "timestamp"), transcript);
  if (type == "session" || type == "session_start") {
    transcript.set_session(text_of(member(record, "id")));
    transcript.set_folder(string_member(record, "cwd"));
  } else if (type == "message") {
    read_pi_message(member(record, "message"), transcript);
  } else if (type == "custom_message") {
    read_parts("system", member(record, "content"), transcript);
  } else if (const Json& summary = first_member(record, {"summary", "summaryText"});
             summary.is_string()) {
    transcript.message("summary", {text_of(summary)});
  } else {
    transcript.skip(type);
  }
}

}  // namespace

const Format kPi{is_pi_record, read_each<read_pi_record>, true};

}  // namespace ocrmem

#include "logs/formats/formats.h"
#include "logs/formats/shared/content.h"
#include "logs/formats/shared/dialects.h"

namespace ocrmem {
namespace {

bool is_opencode_record(const Json& record) {
  const Json& messages = member(record, "messages");
  return messages.is_array() && !messages.empty() && messages[0].contains("info") &&
         messages[0].contains("parts");
}

void read_opencode_record(const Json& record, Transcript& transcript) {
  transcript.next_run();
  const Json& session = member(record, "info");
  transcript.set_session(text_of(member(session, "id")), string_member(session, "parentID"));
  transcript.set_folder(string_member(session, "directory"));
  for (const Json& message : member(record, "messages")) {
    const Json& info = member(message, "info");
    const std::string role =
        member(info, "summary") == true ? "summary" : text_of(member(info, "role"));
    read_time(member(member(info, "time"), "created"), transcript);
    for (const Json& part : member(message, "parts")) {
      transcript.set_record(text_of(member(part, "id")));
      read_parts(member(part, "synthetic") == true ? "system" : role, Json::array({part}),
                 transcript);
    }
    transcript.set_record(text_of(member(info, "id")));
    if (!member(info, "error").is_null())
      transcript.result("event", {text_of(info["error"])}, true);
  }
}

}  // namespace

const Format kOpencode{is_opencode_record, read_each<read_opencode_record>};

}  // namespace ocrmem

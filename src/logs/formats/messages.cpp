#include "logs/formats/formats.h"
#include "logs/formats/shared/content.h"
#include "logs/formats/shared/dialects.h"
#include "logs/formats/shared/message.h"

namespace ocrmem {
namespace {

bool is_messages_record(const Json& record) {
  const auto has_message = [](const Json& list) {
    return list.is_array() && std::ranges::any_of(list, is_any_message);
  };
  const Json& conversation = conversation_of(record);
  return is_any_message(record) || conversation.is_string() || has_message(conversation) ||
         record.contains("choices") || has_message(replies_of(record));
}

void read_listed_message(const Json& message, Transcript& transcript) {
  // Of these formats, only Grok's has a harness, and only it names a user by type.
  (member(message, "type") == "user" ? read_harness_message : read_any_message)(message,
                                                                                transcript);
}

void read_messages_record(const Json& record, Transcript& transcript) {
  const Json& conversation = conversation_of(record);
  const Json replies = replies_of(record);
  if (conversation.is_null() && replies.is_null()) {
    read_listed_message(record, transcript);
    return;
  }
  transcript.next_run();
  read_system_prompt(record, transcript);
  if (conversation.is_string()) {
    read_listed_message({{"role", "user"}, {"content", conversation}}, transcript);
  } else {
    for (const Json& item : conversation)
      read_listed_message(item.contains("message") ? item["message"] : item, transcript);
  }
  // A request may be saved with its reply.
  for (const Json& reply : replies) read_listed_message(reply, transcript);
  read_outcome(record, transcript);
}

}  // namespace

const Format kMessages{is_messages_record, read_each<read_messages_record>};

}  // namespace ocrmem

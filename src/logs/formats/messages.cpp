#include <format>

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

void read_conversation(const Json& record, const Json& conversation, const Json& replies,
                       Transcript& transcript) {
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

// Any log with one record that looks like a message ends up here. So this checks that the records
// which it passed over did not hold the conversation, or its results.
class MessagesReader final : public LogReader {
 public:
  using LogReader::LogReader;

  void read(const Json& record) override {
    const Json& conversation = conversation_of(record);
    const Json replies = replies_of(record);
    if (!conversation.is_null() || !replies.is_null()) {
      has_speech_ = true;
      return read_conversation(record, conversation, replies, transcript());
    }
    has_speech_ |= member(record, "type") == "user";  // Those pass by a capture.
    std::vector<Step> steps =
        transcript().capture([&] { read_listed_message(record, transcript()); });
    if (steps.empty() && !is_any_message(record)) {
      has_unknown_ = true;
      has_passed_result_ |= names_open_call(record);
    }
    for (Step& step : steps) {
      (step.role == "system" ? has_system_ : has_speech_) = true;
      has_results_ |= step.role == "tool";
      went_on_ |= has_passed_result_ && step.role == "assistant" && step.call_id.empty();
      transcript().add({std::move(step)});
    }
  }

  void finish() override {
    if (has_speech_ ? has_results_ || !went_on_ : !has_system_ || !has_unknown_) return;
    throw Error(ErrorCode::kInvalidArgument,
                std::format("its {} are in records of a kind that is not known; the format text "
                            "stores each line as it is",
                            has_speech_ ? "results" : "messages"));
  }

 private:
  bool names_open_call(const Json& value) const {
    if (value.is_string()) return transcript().awaits_result(value.get_ref<const std::string&>());
    return value.is_structured() &&
           std::ranges::any_of(value, [&](const Json& each) { return names_open_call(each); });
  }

  bool has_system_ = false;
  bool has_speech_ = false;
  bool has_results_ = false;
  bool has_unknown_ = false;
  bool has_passed_result_ = false;
  bool went_on_ = false;
};

}  // namespace

const Format kMessages{is_messages_record, open_reader<MessagesReader>};

}  // namespace ocrmem

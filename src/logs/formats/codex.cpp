#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <utility>

#include "logs/formats/formats.h"
#include "logs/formats/shared/content.h"
#include "logs/formats/shared/message.h"
#include "logs/formats/shared/wrappers.h"
#include "logs/own_output.h"

namespace ocrmem {
namespace {

bool is_codex_record(const Json& record) {
  return member(record, "type").is_string() && member(record, "payload").is_object();
}

std::string_view parent_of(const Json& session) {
  const Json& agent = member(member(session, "source"), "subagent");
  if (agent.is_null()) return {};
  return string_member(agent.contains("thread_spawn") ? agent["thread_spawn"] : session,
                       "parent_thread_id");
}

// Events mostly repeat the response items, so only errors and lone prompts are taken from them.
class CodexReader final : public LogReader {
 public:
  using LogReader::LogReader;

  void read(const Json& record) override {
    const std::string_view type = string_member(record, "type");
    const Json& payload = member(record, "payload");
    const std::string_view role = string_member(payload, "role");
    const bool is_prompt_event = type == "event_msg" && member(payload, "type") == "user_message";
    const Json& error = type != "event_msg"                          ? kNoError
                        : member(payload, "type") == "error"         ? payload
                        : member(payload, "type") == "task_complete" ? member(payload, "error")
                                                                     : kNoError;
    if ((type == "response_item" && role != "user" && role != "developer") ||
        type == "session_meta" || type == "compacted" || !error.is_null()) {
      finish();
      prompt_item_.clear();
    }
    if (is_prompt_event) finish();

    read_time(member(record, "timestamp"), transcript());
    if (type == "session_meta") {
      transcript().set_session(session_ = string_member(payload, "id"), parent_of(payload));
      transcript().set_folder(string_member(payload, "cwd"));
      const Json& instructions = first_member(payload, {"base_instructions", "instructions"});
      transcript().message("system", read_content(instructions, transcript()));
    } else if (type == "response_item") {
      read_item(payload);
    } else if (type == "compacted") {
      transcript().message("summary", {text_of(member(payload, "message"))});
    } else if (is_prompt_event) {
      read_prompt_event(record);
    } else if (!error.is_null()) {
      read_error(error, &error == &payload);
    } else {
      transcript().skip(type == "event_msg" ? "event_msg " + text_of(member(payload, "type"))
                                            : type);
    }
  }

  // A prompt that no item has repeated.
  void finish() override {
    if (!prompt_event_) return;
    transcript().add({*std::exchange(prompt_event_, std::nullopt)});
  }

 private:
  static inline const Json kNoError;

  void read_item(Json item) {
    if (const std::string name =
            text_of(member(item, "namespace")) + "__" + text_of(member(item, "name"));
        is_own_tool(name))
      item["name"] = name;
    for (Step& step :
         part_from_wrappers(transcript().capture([&] { read_message(item, transcript()); }))) {
      Entry entry{std::move(step)};
      if (entry.step.role == "user" && prompt_event_ &&
          absl::StrContains(entry.step.text, absl::StripAsciiWhitespace(prompt_event_->text))) {
        // An import of the file as it was a moment ago has stored the event.
        entry.alias = std::exchange(prompt_event_, std::nullopt)->id;
        transcript().skip("event_msg user_message");
      } else if (entry.step.role == "user") {
        prompt_item_ = entry.step.text;
      }
      transcript().add(std::move(entry));
    }
    if (member(item, "role") != "developer") last_error_.clear();
  }

  void read_prompt_event(const Json& record) {
    const std::string text = text_of(member(record["payload"], "message"));
    ++prompt_events_;
    for (Step& step :
         part_from_wrappers(transcript().capture([&] { transcript().message("user", {text}); }))) {
      if (step.role != "user" ||
          absl::StrContains(std::exchange(prompt_item_, {}), absl::StripAsciiWhitespace(step.text)))
        continue;
      step.id = Digest()
                    .add(session_)
                    .add(text_of(member(record, "timestamp")))
                    .add(prompt_events_)
                    .add(text)
                    .short_id();
      prompt_event_ = std::move(step);
    }
    if (!prompt_event_) transcript().skip("event_msg user_message");
  }

  // The end of a task may repeat the error that ended it.
  void read_error(const Json& error, bool is_own_event) {
    const std::string text = text_of(error.contains("message") ? error["message"] : error);
    if (is_own_event || text != last_error_) transcript().result("event", {text}, true);
    last_error_ = is_own_event ? text : "";
  }

  std::string session_;
  std::optional<Step> prompt_event_;  // Held while an item may still repeat it.
  std::string prompt_item_;           // The user's last item, while an event may still repeat it.
  int prompt_events_ = 0;
  std::string last_error_;
};

}  // namespace

const Format kCodex{is_codex_record, open_reader<CodexReader>, true};

}  // namespace ocrmem

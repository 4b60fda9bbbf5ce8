#include <absl/strings/ascii.h>

#include <utility>

#include "base/pattern.h"
#include "logs/formats/formats.h"
#include "logs/formats/shared/content.h"
#include "logs/formats/shared/dialects.h"
#include "logs/formats/shared/folders.h"
#include "logs/formats/shared/parts.h"

namespace ocrmem {
namespace {

bool is_gemini_cli_record(const Json& record) {
  return (record.contains("sessionId") && record.contains("projectHash")) ||
         member(record, "type") == "gemini";
}

void read_tool_call(const Json& call, Transcript& transcript) {
  const std::string id = text_of(member(call, "id"));
  transcript.call(id, string_member(call, "name"), text_of(member(call, "args")));
  Content output;
  bool failed = member(call, "status") == "error" || member(call, "status") == "cancelled";
  const Json& result = member(call, "result");
  for (const Json& part : result.is_array() || result.is_null() ? result : Json::array({result})) {
    const Json& response = member(member(part, "functionResponse"), "response");
    const Json& text = first_member(response, {"output", "error"});
    failed = failed || response.contains("error");
    for (const Json& block : response.is_null()
                                 ? blocks_of(Json::array({part}), transcript)
                                 : Json::array({text_of(text.is_null() ? response : text)}))
      add_part(block, output, transcript);
  }
  if (result.is_null()) output.text = text_of(member(call, "resultDisplay"));
  // A command that fails still has the status "success".
  static const Pattern kExitCode(R"((?m)^Exit Code: -?[1-9])");
  failed = failed || kExitCode.is_in(output.text);
  if (!result.is_null() || !output.text.empty()) transcript.result(id, std::move(output), failed);
}

bool is_gemini_summary(const Json& message) {
  const Json& parts = member(message, "content");
  return member(message, "type") == "user" && parts.is_array() && parts.size() == 1 &&
         absl::StripTrailingAsciiWhitespace(string_member(parts[0], "text"))
             .ends_with("</state_snapshot>");
}

void read_gemini_message(const Json& message, Transcript& transcript) {
  const std::string_view type = string_member(message, "type");
  transcript.set_record(text_of(member(message, "id")));
  read_time(member(message, "timestamp"), transcript);
  for (const Json& thought : member(message, "thoughts")) {
    transcript.thought(text_of(member(thought, "subject")) + '\n' +
                       text_of(member(thought, "description")));
  }
  // The content may repeat the calls and their results.
  Json parts = member(message, "content");
  if (parts.is_object()) parts = Json::array({parts});
  if (parts.is_array()) {
    std::erase_if(parts.get_ref<Json::array_t&>(), [&](const Json& part) {
      return (part.contains("functionCall") && message.contains("toolCalls")) ||
             (part.contains("functionResponse") &&
              !transcript.awaits_result(text_of(member(part["functionResponse"], "id"))));
    });
  }
  read_parted(transcript, [&] {
    read_parts(is_gemini_summary(message) ? "summary"
               : type == "user"           ? "user"
               : type == "gemini"         ? "assistant"
                                          : "system",
               parts, transcript);
  });
  for (const Json& call : member(message, "toolCalls")) read_tool_call(call, transcript);
}

// A message is written again whenever it changes, so none is read until the last copy is known.
class GeminiCliReader final : public LogReader {
 public:
  using LogReader::LogReader;

  void read(const Json& record) override {
    const Json& header = record.contains("$set") ? record["$set"] : record;
    if (const std::string session = text_of(member(record, "sessionId"));
        !session.empty() && session != session_) {
      finish();
      transcript().next_run();
      transcript().set_session(session_ = session);
      transcript().set_folder(folder_of_gemini_log(transcript().path()));
    }
    keep_all(member(header, "messages"));
    if (record.contains("type")) keep(record);
    if (record.contains("$rewindTo")) transcript().skip("rewind");
  }

  void finish() override {
    for (const Json& message : std::exchange(messages_, {}))
      read_gemini_message(message, transcript());
    places_.clear();
    repeats_.clear();
    has_replies_ = false;
  }

 private:
  // After a compression's summary, the turns that it kept come again under new ids.
  void keep_all(const Json& messages) {
    const bool has_those_turns = has_replies_;
    bool is_repeat = false;
    for (const Json& message : messages) {
      const std::string id = text_of(member(message, "id"));
      if (is_repeat && !id.empty() && !places_.contains(id)) repeats_.insert(id);
      is_repeat |= has_those_turns && !places_.contains(id) && is_gemini_summary(message);
      keep(message);
    }
  }

  void keep(const Json& message) {
    const std::string id = text_of(member(message, "id"));
    if (repeats_.contains(id)) return transcript().skip("turn that a compression repeats");
    has_replies_ |= member(message, "type") == "gemini";
    const auto [place, is_new] = places_.try_emplace(id, messages_.size());
    (is_new || id.empty() ? messages_.emplace_back() : messages_[place->second]) = message;
  }

  std::string session_;
  std::vector<Json> messages_;
  std::unordered_map<std::string, std::size_t> places_;
  std::set<std::string> repeats_;
  bool has_replies_ = false;
};

}  // namespace

const Format kGeminiCli{is_gemini_cli_record, open_reader<GeminiCliReader>, true};

}  // namespace ocrmem

#include "agent/reply.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <map>

#include "logs/formats/shared/content.h"

namespace ocrmem {
namespace {

void append_text(Json& object, const char* name, std::string_view more) {
  if (more.empty()) return;
  if (!object[name].is_string()) object[name] = "";
  object[name].get_ref<std::string&>() += more;
}

// Puts a response together from the events of any of the three APIs.
class Stream {
 public:
  void add(const Json& event) {
    const std::string_view type = string_member(event, "type");
    if (member(event, "usage").is_object()) usage_.update(event["usage"]);
    if (type == "response.completed" || type == "response.incomplete") {
      response_ = member(event, "response");
    } else if (type == "response.output_item.done") {
      items_.push_back(member(event, "item"));
    } else if (type.empty()) {
      for (const Json& choice : member(event, "choices")) add_choice(choice);
    } else {
      add_anthropic(type, event);
    }
  }

  Json response() && {
    if (response_.is_object() && member(response_, "output").empty()) response_["output"] = items_;
    if (response_.is_object() || !has_ended_) return std::move(response_);
    for (auto& [index, call] : calls_) message_["tool_calls"].push_back(std::move(call));
    for (auto& [index, block] : blocks_) {
      if (block.contains("partial_json")) block["input"] = Json(block["partial_json"]);
      message_["content"].push_back(std::move(block));
    }
    message_["usage"] = std::move(usage_);
    return std::move(message_);
  }

 private:
  void add_choice(const Json& choice) {
    if (member(choice, "index") > 0) return;
    has_ended_ |= !member(choice, "finish_reason").is_null();
    const Json& delta = member(choice, "delta");
    for (const char* name : {"content", "reasoning_content", "reasoning", "refusal"})
      append_text(message_, name, string_member(delta, name));
    for (const Json& part : member(delta, "tool_calls")) {
      Json& call = calls_[member(part, "index")];
      if (!string_member(part, "id").empty()) call["id"] = part["id"];
      for (const char* name : {"name", "arguments"})
        append_text(call["function"], name, string_member(member(part, "function"), name));
    }
  }

  void add_anthropic(std::string_view type, const Json& event) {
    if (const Json& usage = member(member(event, "message"), "usage"); usage.is_object())
      usage_.update(usage);
    has_ended_ |= type == "message_stop";
    if (type == "content_block_start" && member(event, "content_block").is_object())
      blocks_[member(event, "index")] = event["content_block"];
    if (type != "content_block_delta") return;
    for (const char* name : {"text", "thinking", "partial_json"})
      append_text(blocks_[member(event, "index")], name,
                  string_member(member(event, "delta"), name));
  }

  Json response_;
  Json items_ = Json::array();
  Json message_ = {{"role", "assistant"}, {"content", nullptr}};
  Json usage_ = Json::object();
  std::map<Json, Json> calls_;  // These two are by index.
  std::map<Json, Json> blocks_;
  bool has_ended_ = false;
};

Json response_in(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  if (text.starts_with('{') || text.starts_with('[')) return parse_json(text);
  Stream stream;
  for (std::string_view line : absl::StrSplit(text, absl::ByAnyChar("\r\n"))) {
    if (!absl::ConsumePrefix(&line, "data:")) continue;
    if (const Json event = Json::parse(line, nullptr, false); event.is_object()) stream.add(event);
  }
  return std::move(stream).response();
}

Json messages_in(const Json& response) {
  if (response.is_array()) return Json(response);
  if (const Json& choices = member(response, "choices"); choices.is_array() && !choices.empty())
    return Json::array({member(choices[0], "message")});
  if (member(response, "output").is_array() && !response.contains("type"))
    return response["output"];
  const bool is_message =
      response.contains("role") || (response.contains("type") && response["type"] != "error");
  return is_message ? Json::array({response}) : Json::array();
}

}  // namespace

Reply read_reply(std::string_view text) {
  const Json response = response_in(text);
  Reply reply;
  for (const Json& message : messages_in(response)) {
    if (message.is_object()) reply.messages.push_back(dump_json(message));
  }
  const Json& usage = member(response, "usage");
  const Json& details = first_member(usage, {"prompt_tokens_details", "input_tokens_details"});
  const Json& cached = details.is_null() ? member(usage, "cache_read_input_tokens")
                                         : member(details, "cached_tokens");
  if (cached.is_number_unsigned()) reply.cached_tokens = cached.get<std::uint32_t>();
  return reply;
}

}  // namespace ocrmem

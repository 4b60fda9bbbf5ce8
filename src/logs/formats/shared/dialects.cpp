#include "logs/formats/shared/dialects.h"

#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>

#include "base/fields.h"
#include "logs/formats/shared/content.h"
#include "logs/formats/shared/message.h"
#include "logs/formats/shared/parts.h"
#include "logs/formats/shared/wrappers.h"

namespace ocrmem {
namespace {

// LangChain wraps a message when it serialises it.
const Json& fields_of(const Json& message) {
  const Json& inner = message.contains("lc") ? member(message, "kwargs") : member(message, "data");
  const bool is_wrapped = message.contains("type") && inner.contains("content");
  return *(is_wrapped ? &inner : &message);
}

// Empty for what is no message, such as an item of OpenAI Responses.
std::string role_of(const Json& message) {
  static const std::map<std::string, std::string> kRoles = {
      {"user", "user"},    {"human", "user"},      {"assistant", "assistant"},
      {"ai", "assistant"}, {"model", "assistant"}, {"system", "system"},
      {"tool", "tool"},    {"toolresult", "tool"}, {"tool_result", "tool"},
      {"function", "tool"}};
  const std::string given = text_of(member(fields_of(message), "role"));
  std::string name = given.empty() ? text_of(member(message, "type")) : given;
  if (const Json& path = member(message, "id"); given.empty() && path.is_array() && !path.empty())
    name = text_of(path.back());
  absl::AsciiStrToLower(&name);
  const auto known =
      kRoles.find(std::string(absl::StripSuffix(absl::StripSuffix(name, "chunk"), "message")));
  return known == kRoles.end() ? given : known->second;
}

Json tool_message(const Json& fields, Transcript& transcript) {
  const Json& content = first_member(fields, {"content", "parts"});
  const auto holds_result = [](const Json& part) {
    const std::string_view type = string_member(part, "type");
    return type == "tool-result" || type == "tool_call_response" || type == "tool_result" ||
           !first_member(part, {"functionResponse", "function_response", "toolResult"}).is_null();
  };
  if (content.is_array() && std::ranges::any_of(content, holds_result))
    return {{"role", "user"}, {"content", blocks_of(content, transcript)}};
  // tau2 names the call in `id`, where others name the message.
  Json id = first_member(fields, {"tool_call_id", "toolCallId"});
  if (id.is_null()) id = member(member(fields, "additional_kwargs"), "tool_call_id");
  if (id.is_null() && transcript.awaits_result(text_of(member(fields, "id")))) id = fields["id"];
  Json failed = first_member(fields, {"is_error", "isError", "error"});
  if (!failed.is_boolean() && member(fields, "status") == "error") failed = true;
  // Other lists may be a tool's own JSON, which is kept as it is.
  const auto is_langchain_file = [](const Json& part) {
    return part.contains("type") && part.contains("base64");
  };
  const bool has_parts =
      fields.contains("parts") || std::ranges::any_of(content, is_langchain_file);
  const Json output = has_parts ? blocks_of(content, transcript) : content;
  return {{"role", "user"},
          {"content", Json::array({result_block(id, first_member(fields, {"name", "toolName"}),
                                                output, failed, transcript)})}};
}

Json spoken_message(const std::string& role, const Json& fields, Transcript& transcript) {
  // Grok and Mistral Vibe mark the context that they add.
  const bool is_added =
      fields.contains("synthetic_reason") || (role == "user" && member(fields, "injected") == true);
  Json message = {{"role", is_added ? "system" : role}};
  for (const char* key : {"reasoning_content", "reasoning", "refusal", "function_call"}) {
    for (const Json* place : {&member(fields, "additional_kwargs"), &fields}) {
      if (!member(*place, key).is_null()) message[key] = (*place)[key];
    }
  }
  if (member(fields, "parts").is_array()) {
    message["content"] = blocks_of(fields["parts"], transcript);
    message.erase("reasoning");
  } else if (fields.contains("content")) {
    message["content"] = blocks_of(fields["content"], transcript);
  }
  // LangChain lists again the calls that a provider's blocks hold.
  std::set<std::string> made;
  for (const Json& block : member(message, "content")) {
    if (member(block, "type") == "tool_use") made.insert(text_of(member(block, "id")));
  }
  const Json& listed = first_member(fields, {"tool_calls", "toolCalls"});
  const Json& calls =
      listed.empty() ? member(member(fields, "additional_kwargs"), "tool_calls") : listed;
  const Json list = unquoted(calls);
  for (const Json& call : list.is_object() ? Json::array({list}) : list) {
    if (made.contains(text_of(first_member(call, {"id", "toolCallId"})))) continue;
    message["tool_calls"].push_back(!call.contains("toolName")
                                        ? call
                                        : Json{{"id", member(call, "toolCallId")},
                                               {"name", call["toolName"]},
                                               {"input", first_member(call, {"input", "args"})}});
  }
  if (!listed.is_null() && !message.contains("content")) message["content"] = nullptr;
  return message;
}

}  // namespace

bool is_any_message(const Json& message) {
  const Json& fields = fields_of(message);
  const std::string_view type = string_member(message, "type");
  const bool has_body = fields.contains("content") || fields.contains("tool_calls") ||
                        member(fields, "parts").is_array();
  return (has_body && (fields.contains("role") || !role_of(message).empty())) ||
         type == "reasoning" || type.ends_with("_call") || type.ends_with("_call_output");
}

void read_any_message(const Json& message, Transcript& transcript) {
  field::require_object(message);
  const Json& fields = fields_of(message);
  std::string role = role_of(message);
  // Gemini takes a message with no role for the user's.
  if (role.empty() && member(fields, "parts").is_array()) role = "user";
  if (const Json& time =
          first_member(fields, {"timestamp", "time", "created_at", "createdAt", "ts"});
      !time.is_null())
    read_time(time, transcript);
  if (role == "tool" && member(member(fields, "content"), "type") == "function") {
    transcript.skip("definition of a tool");  // Langfuse lists these among the messages.
  } else if (role == "tool") {
    read_message(tool_message(fields, transcript), transcript);
  } else if (!role.empty()) {
    read_message(spoken_message(role, fields, transcript), transcript);
  } else if (const Json& call = member(message, "kind"); call.contains("tool_type")) {
    // A search that Grok's server made.
    transcript.call(text_of(member(call, "id")), text_of(call["tool_type"]),
                    text_of(member(call, "action")));
  } else {
    read_message(message, transcript);
  }
}

void read_parted(Transcript& transcript, const std::function<void()>& read) {
  for (Step& step : part_from_wrappers(transcript.capture(read))) transcript.add({std::move(step)});
}

void read_harness_message(const Json& message, Transcript& transcript) {
  read_parted(transcript, [&] { read_any_message(message, transcript); });
}

void read_parts(std::string_view role, const Json& parts, Transcript& transcript) {
  read_message({{"role", role}, {"content", blocks_of(parts, transcript)}}, transcript);
}

const Json& conversation_of(const Json& record) {
  static const Json kNone;
  if (record.is_array()) return record;  // NOLINT(bugprone-return-const-ref-from-parameter)
  if (record.contains("role") || record.contains("type")) return kNone;
  if (const Json& state = member(first_member(record, {"values", "channel_values"}), "messages");
      state.is_array())
    return state;
  const Json& list =
      first_member(record, {"messages", "traj", "conversation", "items", "input", "contents"});
  return list.is_array() || (list.is_string() && record.contains("model")) ? list : kNone;
}

Json replies_of(const Json& response) {
  if (response.contains("role") || response.contains("type")) return nullptr;
  const Json& replies = first_member(response, {"output", "choices", "candidates", "generations"});
  if (replies.contains("message")) return Json::array({replies["message"]});
  if (!replies.is_array()) return nullptr;
  Json messages = Json::array();
  for (const Json& reply : replies) {
    const Json& first = reply.is_array() && !reply.empty() ? reply[0] : reply;
    const Json& inner = member(first, response.contains("candidates") ? "content" : "message");
    messages.push_back(inner.is_null() ? first : inner);
  }
  return messages;
}

void read_system_prompt(const Json& request, Transcript& transcript) {
  const Json& prompt =
      first_member(request, {"system", "instructions", "systemInstruction", "system_instruction"});
  read_parts("system", prompt.contains("parts") ? prompt["parts"] : prompt, transcript);
}

}  // namespace ocrmem

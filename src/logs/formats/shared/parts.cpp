#include "logs/formats/shared/parts.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

#include "logs/formats/shared/content.h"

namespace ocrmem {
namespace {

Json text_block(std::string_view text) { return {{"type", "text"}, {"text", text}}; }

Json thought_block(const Json& text) { return {{"type", "thinking"}, {"thinking", text_of(text)}}; }

// A file is kept if it is an image or text, or else by its address or name.
Json file_block(const Json& file, bool is_image, Transcript& transcript) {
  const std::string media_type =
      text_of(first_member(file, {"mediaType", "mimeType", "mime_type", "media_type", "mime"}));
  const Json& data = first_member(
      file, {"data", "image", "base64", "content", "url", "uri", "fileUri", "file_uri"});
  const std::string bytes = data.is_string() ? text_of(data) : "";
  const bool is_address = bytes.substr(0, 16).find("://") != std::string::npos;
  if (is_image || media_type.starts_with("image/")) {
    return is_address || bytes.starts_with("data:")
               ? Json{{"type", "image"}, {"url", bytes}}
               : Json{{"type", "image"}, {"media_type", media_type}, {"data", bytes}};
  }
  if (is_address) return text_block(bytes);
  if (file.contains("path") && file.contains("content"))
    return text_block(absl::StrCat(text_of(file["path"]), "\n", bytes));
  transcript.skip("file");
  return text_block(text_of(first_member(file, {"filename", "name"})));
}

// Gemini's and Bedrock's parts have no type, only a key. Null for any other.
Json translate_keyed_part(const Json& part, Transcript& transcript) {
  if (const Json& call = first_member(part, {"functionCall", "function_call", "toolUse"});
      call.is_object()) {
    return call_block(first_member(call, {"id", "toolUseId"}), member(call, "name"),
                      first_member(call, {"args", "input"}));
  }
  if (const Json& result = first_member(part, {"functionResponse", "function_response"});
      result.is_object()) {
    const Json& response = member(result, "response");
    const Json& only = first_member(response, {"output", "result", "error", "content"});
    return result_block(member(result, "id"), member(result, "name"),
                        response.size() == 1 && !only.is_null() ? only : response,
                        member(response, "error").is_null() ? Json() : Json(true), transcript);
  }
  if (const Json& result = member(part, "toolResult"); result.is_object()) {
    return result_block(
        member(result, "toolUseId"), {}, blocks_of(member(result, "content"), transcript),
        result.contains("status") ? Json(result["status"] == "error") : Json(), transcript);
  }
  if (part.contains("toolCallId") && part.contains("toolName"))
    return call_block(part["toolCallId"], part["toolName"], first_member(part, {"input", "args"}));
  if (const Json& text = member(part, "text"); text.is_string())
    return member(part, "thought") == true ? thought_block(text) : text_block(text_of(text));
  if (part.contains("json")) return text_block(text_of(part["json"]));
  if (const Json& reasoning = member(part, "reasoningContent"); reasoning.is_object())
    return thought_block(member(member(reasoning, "reasoningText"), "text"));
  if (const Json& image = member(part, "image"); image.is_object()) {
    return {{"type", "image"},
            {"media_type", "image/" + text_of(member(image, "format"))},
            {"data", member(member(image, "source"), "bytes")}};
  }
  if (const Json& file = first_member(
          part, {"inlineData", "inline_data", "fileData", "file_data", "document", "video"});
      file.is_object())
    return file_block(file, false, transcript);
  if (const Json& code = first_member(part, {"executableCode", "executable_code"});
      code.is_object())
    return call_block({}, "code_execution", member(code, "code"));
  if (const Json& run = first_member(part, {"codeExecutionResult", "code_execution_result"});
      run.is_object())
    return result_block({}, {}, member(run, "output"), run.value("outcome", Json()) != "OUTCOME_OK",
                        transcript);
  if (!first_member(part, {"cachePoint", "thoughtSignature", "thought_signature"}).is_null())
    return text_block("");
  return nullptr;
}

Json translate_result(const Json& part, Transcript& transcript) {
  const Json* output = &first_member(part, {"output", "result", "response", "content"});
  Json failed = first_member(part, {"isError", "is_error"});
  // The Vercel AI SDK says what kind of output it is.
  if (const std::string_view kind = string_member(*output, "type");
      output->contains("value") && !kind.empty()) {
    if (kind.starts_with("error-")) failed = true;
    output = &(*output)["value"];
    if (kind == "content")
      return result_block(member(part, "toolCallId"), member(part, "toolName"),
                          blocks_of(*output, transcript), failed, transcript);
  }
  return result_block(first_member(part, {"toolCallId", "tool_call_id", "tool_use_id", "id"}),
                      first_member(part, {"toolName", "tool_name", "name"}), *output, failed,
                      transcript);
}

// In the Vercel AI SDK's UI messages and in opencode, one part holds a call and its result.
void add_call_with_result(const Json& part, std::string_view tool, Json& blocks,
                          Transcript& transcript) {
  const Json& id = first_member(part, {"toolCallId", "callID"});
  const Json& state = member(part, "state").is_object() ? part["state"] : part;
  blocks.push_back(call_block(id, tool, first_member(state, {"input", "args", "rawInput"})));
  const Json& error = first_member(state, {"errorText", "error"});
  Json output = error.is_null() ? first_member(state, {"output", "result", "content"}) : error;
  if (output.is_null()) return;
  if (const Json& files = member(state, "attachments"); files.is_array() && !files.empty()) {
    output = Json::array({text_block(text_of(output))});
    for (const Json& file : files) output.push_back(file_block(file, false, transcript));
  }
  blocks.push_back(result_block(id, {}, output, !error.is_null(), transcript));
}

void add_blocks(const Json& part, Json& blocks, Transcript& transcript) {
  std::string_view type = string_member(part, "type");
  const auto is = [&](std::initializer_list<std::string_view> types) {
    return std::ranges::count(types, type) > 0;
  };
  if (type.empty()) {
    const Json block = translate_keyed_part(part, transcript);
    if (block.is_null() && !part.is_string()) transcript.skip("unknown part (stored as JSON)");
    blocks.push_back(block.is_null() ? part : block);
  } else if (is({"tool-call", "tool_call", "toolCall", "function_call", "server_tool_call"})) {
    blocks.push_back(call_block(first_member(part, {"toolCallId", "tool_call_id", "call_id", "id"}),
                                first_member(part, {"toolName", "tool_name", "name"}),
                                first_member(part, {"input", "args", "arguments"})));
  } else if (is({"tool-result", "tool_call_response", "server_tool_result"}) ||
             (type == "tool_result" && member(part, "tool_use_id").is_null())) {
    blocks.push_back(translate_result(part, transcript));
  } else if (const Json& inner = member(member(part, "content"), "responseParts");
             type == "tool_result" && inner.contains("functionResponse")) {
    // iFlow wraps Gemini's result in Anthropic's.
    const Json block = translate_keyed_part(inner, transcript);
    blocks.push_back(block.is_null() ? part : block);
  } else if (type == "tool-invocation") {
    const Json& invocation = member(part, "toolInvocation");
    add_call_with_result(invocation, string_member(invocation, "toolName"), blocks, transcript);
  } else if (is({"tool", "dynamic-tool"})) {
    add_call_with_result(part, text_of(first_member(part, {"tool", "toolName"})), blocks,
                         transcript);
  } else if (part.contains("state") && absl::ConsumePrefix(&type, "tool-")) {
    add_call_with_result(part, type, blocks, transcript);
  } else if (is({"reasoning", "think", "thinking"})) {
    const Json& text =
        first_member(part, {"thinking", "think", "text", "reasoning", "content", "summary"});
    blocks.push_back(thought_block(read_content(text, transcript).text));
  } else if (type == "text" && member(part, "text").is_null()) {
    blocks.push_back(text_block(text_of(member(part, "content"))));
  } else if (is({"file", "blob", "uri", "media", "binary", "image-data", "file-data"}) ||
             (type == "image" && !first_member(part, {"image", "base64", "mime_type"}).is_null())) {
    blocks.push_back(file_block(part, type == "image", transcript));
  } else if (is({"source-url", "source"})) {
    blocks.push_back(text_block(text_of(member(part, "url"))));
  } else if (is({"step-start", "step-finish", "snapshot", "patch", "agent", "retry", "compaction",
                 "token_budget", "redacted-reasoning", "tool-approval-request",
                 "tool-approval-response"})) {
    transcript.skip(type);
  } else {
    if (!is_known_part(part))
      transcript.skip(absl::StrCat("unknown part ", type, " (stored as JSON)"));
    blocks.push_back(part);
  }
}

}  // namespace

Json blocks_of(const Json& parts, Transcript& transcript) {
  if (!parts.is_array()) return parts;
  Json blocks = Json::array();
  for (const Json& part : parts) add_blocks(part, blocks, transcript);
  return blocks;
}

Json call_block(const Json& id, const Json& tool, const Json& arguments) {
  return {{"type", "tool_use"}, {"id", id}, {"name", tool}, {"input", arguments}};
}

Json result_block(const Json& id, const Json& tool, const Json& output, const Json& failed,
                  Transcript& transcript) {
  std::string call = text_of(id);
  if (call.empty() && tool.is_string()) call = transcript.claim_call(text_of(tool));
  return {{"type", "tool_result"},
          {"tool_use_id", call},
          {"name", tool},
          {"content", output},
          {"is_error", failed}};
}

Json unquoted(Json value) {
  for (int layers = 0; layers < 2 && value.is_string(); ++layers) {
    const std::string_view text =
        absl::StripLeadingAsciiWhitespace(value.get_ref<const std::string&>());
    if (text.find_first_of("[{\"") != 0) break;
    try {
      value = parse_json(text);
    } catch (const Error&) {
      break;
    }
  }
  return value;
}

}  // namespace ocrmem

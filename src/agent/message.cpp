#include "agent/message.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <random>
#include <utility>

#include "logs/formats/shared/dialects.h"
#include "store/masking.h"
#include "store/traces.h"

namespace ocrmem {
namespace {

constexpr std::size_t kCachedBytes = 24 << 20;
constexpr int kTokensOfFrame = 8;  // The role, the call's id and so on.
constexpr int kTokensOfImage = 1600;

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) > 0;
}

bool is_thinking(const Json& part) {
  const std::string_view type = string_member(part, "type");
  return is_one_of(type, {"thinking", "redacted_thinking"}) ||
         (type == "reasoning" && member(part, "extras").contains("signature"));
}

// The Agents SDK keeps Claude's thinking in such an item. OpenAI's own must stay with its call.
bool is_foreign_reasoning(const Json& item) {
  return member(item, "type") == "reasoning" && member(item, "id") == "__fake_id__" &&
         item.contains("encrypted_content");
}

// Puts each kind of a Responses item's output where a function's is.
Json with_plain_output(Json item) {
  const std::string type(string_member(item, "type"));
  if (type == "shell_call_output" && member(item, "output").is_array()) {
    for (const Json& run : std::exchange(item["output"], Json::array())) {
      for (const char* stream : {"stdout", "stderr"}) {
        if (!string_member(run, stream).empty())
          item["output"].push_back({{"type", "text"}, {"text", run[stream]}});
      }
      if (member(member(run, "outcome"), "exit_code") != 0) item["is_error"] = true;
    }
  }
  if (type == "program") item["type"] = "program_call";
  if (type == "program_output") item["output"] = Json(member(item, "result"));
  if (member(item, "status") == "failed" || !string_member(item, "error").empty())
    item["is_error"] = true;
  return item;
}

// One that cannot be read becomes a single step that holds its JSON.
std::vector<Step> steps_in(const Json& message) {
  const ImportOptions options;
  Transcript transcript(options, {}, {});
  try {
    return transcript.capture([&] { read_any_message(message, transcript); });
  } catch (const Error&) {
    return {{.role = "note", .text = dump_json(message)}};
  }
}

Speaker speaker_of(const Json& message, std::span<const Step> steps) {
  const auto has = [&](std::string_view role) {
    return std::ranges::count(steps, role, &Step::role) > 0;
  };
  const std::string_view role = string_member(message, "role");
  const std::string_view type = string_member(message, "type");
  if (role == "assistant" || is_one_of(type, {"ai", "reasoning"}) || has("assistant"))
    return Speaker::kModel;
  if (has("tool")) return Speaker::kTool;
  return role == "user" || type == "human" || has("user") ? Speaker::kUser : Speaker::kStanding;
}

// Null if the message has no place for more text.
const char* text_field_of(const Json& message) {
  const bool is_output = is_one_of(string_member(message, "type"),
                                   {"function_call_output", "custom_tool_call_output"});
  const char* name = is_output ? "output" : "content";
  return member(message, name).is_string() || member(message, name).is_array() ? name : nullptr;
}

void note_parts(const Json& parts, Message& message) {
  if (!parts.is_array()) return;
  for (const Json& part : parts) {
    const std::string_view type = string_member(part, "type");
    if (is_thinking(part)) message.thinking_tokens += kTokensOfFrame;
    message.is_compaction |= type == "compaction";
    message.is_anthropic |= type == "tool_use";
    if (const Json& marker = member(part, "cache_control"); marker.is_object())
      message.cache_minutes =
          std::max(message.cache_minutes, member(marker, "ttl") == "1h" ? 60 : 5);
  }
}

Message read_afresh(std::string_view text, const TokenCounter& count_tokens) {
  const Json json = with_plain_output(parse_json(text));
  Message message{.steps = steps_in(json)};
  message.speaker = speaker_of(json, message.steps);
  message.takes_text = text_field_of(json) != nullptr &&
                       (message.speaker == Speaker::kUser || message.speaker == Speaker::kTool);
  message.is_reference =
      member(json, "type") == "item_reference" || (json.contains("id") && json.size() == 1);
  if (is_foreign_reasoning(json)) message.thinking_tokens = kTokensOfFrame;
  note_parts(member(json, "content"), message);
  note_parts(member(json, "thinking_blocks"), message);
  message.tokens = message.steps.empty() ? count_tokens(text) : message.thinking_tokens;
  for (const Step& step : message.steps) {
    const int tokens = kTokensOfFrame + count_tokens(step.text) +
                       kTokensOfImage * static_cast<int>(step.images.size());
    message.tokens += tokens;
    Step masked = step;
    message.has_secret |= mask_secrets(masked);
    message.contents.push_back(trace_of_masked(masked).content);
    if (step.role != "thought") {
      message.exact.add(step.text);
    } else if (message.thinking_tokens > 0) {
      message.thinking_tokens += tokens;
    }
  }
  return message;
}

Json text_part_among(const Json& parts, bool is_output, std::string_view text) {
  const bool is_responses =
      is_output || std::ranges::any_of(parts, [](const Json& part) {
        return is_one_of(string_member(part, "type"), {"input_text", "input_image", "input_file"});
      });
  return {{"type", is_responses ? "input_text" : "text"}, {"text", text}};
}

}  // namespace

MessageReader::MessageReader(TokenCounter count_tokens)
    : count_tokens_(std::move(count_tokens)), cache_(kCachedBytes) {
  std::random_device random;
  seed_.add(random()).add(random());
}

std::shared_ptr<const Message> MessageReader::read(std::string_view json) {
  const std::string key = Digest(seed_).add(json).hex();
  if (auto known = cache_.find(key)) return known;
  auto message = std::make_shared<const Message>(read_afresh(json, count_tokens_));
  const std::size_t bytes = json.size() + (2 + message->steps.size()) * sizeof(Step);
  return bytes > kCachedBytes / 2 ? message : cache_.insert(key, message, bytes);
}

std::string changed_message(std::string_view json, const Changes& changes) {
  Json message = parse_json(json);
  if (changes.drops_thinking) {
    if (is_foreign_reasoning(message)) return {};
    message.erase("thinking_blocks");
    if (member(message, "content").is_array()) {
      std::erase_if(message["content"].get_ref<Json::array_t&>(), is_thinking);
      if (message["content"].empty() && member(message, "tool_calls").empty()) return {};
    }
    return dump_json(message);
  }
  const std::string_view name = text_field_of(message);
  Json& content = message[name];
  if (content.is_string()) {
    content = absl::StrCat(changes.before, changes.before.empty() ? "" : "\n",
                           content.get_ref<const std::string&>(),
                           changes.after.empty() ? "" : "\n\n", changes.after);
    return dump_json(message);
  }
  if (!changes.before.empty()) {
    // Anthropic wants a message's results before any text.
    const auto rest = std::ranges::find_if(
        content, [](const Json& part) { return member(part, "type") != "tool_result"; });
    content.insert(rest, text_part_among(content, name == "output", changes.before));
  }
  if (!changes.after.empty())
    content.push_back(text_part_among(content, name == "output", changes.after));
  return dump_json(message);
}

}  // namespace ocrmem

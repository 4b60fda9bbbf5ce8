#include "logs/formats/shared/content.h"

#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include "base/pattern.h"
#include "base/time.h"

namespace ocrmem {
namespace {

void add_text(std::string_view text, Content& content) {
  if (text.empty()) return;
  absl::StrAppend(&content.text, content.text.empty() || content.text.ends_with('\n') ? "" : "\n",
                  text);
}

void add_encoded_image(std::string_view media_type, std::string_view base64, Content& content,
                       Transcript& transcript) {
  Image image{.media_type = std::string(media_type.empty() ? Image().media_type : media_type)};
  if (absl::Base64Unescape(base64, &image.bytes) && !image.bytes.empty()) {
    content.images.push_back(std::move(image));
  } else {
    transcript.skip("image without data");
  }
}

// An image that lives elsewhere is kept as its address, and never fetched.
void add_image_at(std::string_view url, Content& content, Transcript& transcript) {
  if (!url.empty() && !absl::ConsumePrefix(&url, "data:")) {
    add_text(url, content);
    return;
  }
  const std::pair<std::string_view, std::string_view> halves =
      absl::StrSplit(url, absl::MaxSplits(";base64,", 1));
  add_encoded_image(halves.first, halves.second, content, transcript);
}

void add_image(const Json& part, Content& content, Transcript& transcript) {
  const Json& source = part.contains("source") ? part["source"] : part;
  if (source.contains("data")) {
    add_encoded_image(text_of(first_member(source, {"media_type", "mimeType"})),
                      string_member(source, "data"), content, transcript);
    return;
  }
  const Json& place = first_member(source, {"image_url", "image_urls", "url", "path"});
  for (const Json& url : place.is_object() ? member(place, "url") : place)
    add_image_at(text_of(url), content, transcript);
}

}  // namespace

std::string text_of(const Json& value) {
  if (value.is_null()) return {};
  return value.is_string() ? value.get<std::string>() : dump_json(value);
}

const Json& first_member(const Json& object, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) {
    if (const Json& value = member(object, key); !value.is_null()) return value;
  }
  return member(object, *keys.begin());
}

std::optional<Time> time_of(const Json& value, Transcript& transcript) {
  if (value.is_null()) return std::nullopt;
  if (value.is_number() && value >= 0 && value < 1e14) {
    const double number = value;
    return Time(std::chrono::microseconds(std::llround(number * (number < 1e11 ? 1e6 : 1e3))));
  }
  try {
    return parse_time(text_of(value));
  } catch (const Error&) {
    transcript.skip("unreadable time");
    return std::nullopt;
  }
}

void add_part(const Json& part, Content& content, Transcript& transcript) {
  const std::string_view type = string_member(part, "type");
  if (type == "image" || type == "image_url" || type == "input_image" ||
      type == "computer_screenshot") {
    add_image(part, content, transcript);
  } else if (type == "web_search_result") {
    add_text(absl::StrCat(string_member(part, "title"), " ", string_member(part, "url")), content);
  } else if (const Json& text = first_member(part, {"text", "refusal"});
             text.is_string() || (text.is_null() && type.ends_with("text"))) {
    add_text(text_of(text), content);
  } else if (type == "document" && string_member(member(part, "source"), "type") == "text") {
    add_text(string_member(part["source"], "data"), content);
  } else if (type == "encrypted_content" || type == "redacted_thinking" || type == "document" ||
             type == "file" || type == "input_file" || type == "input_audio") {
    transcript.skip(type);
  } else {
    add_text(text_of(part), content);
  }
}

bool is_known_part(const Json& part) {
  static const std::set<std::string_view> kTypes = absl::StrSplit(
      "image image_url input_image computer_screenshot web_search_result document "
      "encrypted_content "
      "redacted_thinking input_file input_audio",
      ' ');
  const std::string_view type = string_member(part, "type");
  return kTypes.contains(type) || type.ends_with("text") || type.ends_with("tool_use") ||
         type.ends_with("tool_result") || first_member(part, {"text", "refusal"}).is_string();
}

Content read_content(const Json& content, Transcript& transcript) {
  const auto is_part = [](const Json& value) { return value.contains("type"); };
  Content read;
  if (content.is_array() && (content.empty() || std::ranges::any_of(content, is_part))) {
    for (const Json& part : content) add_part(part, read, transcript);
  } else {
    add_part(content, read, transcript);
  }
  return read;
}

bool reads_as_failure(std::string_view result) {
  static const Pattern kFailure(
      R"re(\A(?i:error)\b(?!s)[: ]|\A<tool_error>|(?m)^(?:Exit [Cc]ode:|Process exited with code) -?[1-9]|"exit_code": ?-?[1-9][^{]*\z)re");
  constexpr std::size_t kEdge = 160;
  const std::string edges =
      result.size() <= 2 * kEdge
          ? std::string(result)
          : absl::StrCat(result.substr(0, kEdge), result.substr(result.size() - kEdge));
  return kFailure.is_in(edges);
}

void read_outcome(const Json& run, Transcript& transcript) {
  const std::string verdict = text_of(first_member(run, {"success", "resolved", "reward"}));
  bool succeeded = false;
  if (double reward = 0;
      absl::SimpleAtod(verdict, &reward) || absl::SimpleAtob(verdict, &succeeded)) {
    transcript.end(succeeded || reward >= 1 ? "success" : "failure");
  } else if (!verdict.empty()) {
    transcript.skip("unreadable outcome");
  } else if (const std::string_view status = string_member(member(run, "info"), "exit_status");
             !status.empty()) {
    transcript.end(status);
  }
}

}  // namespace ocrmem

#include "agent/request.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "ocrmem/error.h"

namespace ocrmem {
namespace {

[[noreturn]] void refuse_request() {
  throw Error(
      ErrorCode::kInvalidArgument,
      R"(expected the JSON of a list of messages, or of a request with "messages" or "input")");
}

// The place of the quote that closes the string which opens at `at`.
std::size_t end_of_string(std::string_view json, std::size_t at) {
  while ((at = json.find('"', at + 1)) != std::string_view::npos) {
    if ((at - json.find_last_not_of('\\', at - 1)) % 2 == 1) return at;
  }
  refuse_request();
}

// A list's items, or an object's names and values in turn.
std::vector<std::string_view> parts_of(std::string_view json) {
  std::vector<std::string_view> parts;
  std::size_t begin = 1;
  int depth = 0;
  for (std::size_t at = 0; at < json.size(); ++at) {
    const char sign = json[at];
    if (sign == '"') at = end_of_string(json, at);
    if (sign == '[' || sign == '{') ++depth;
    if (sign == ']' || sign == '}') --depth;
    if (depth == 0 || (depth == 1 && (sign == ',' || sign == ':'))) {
      parts.push_back(absl::StripAsciiWhitespace(json.substr(begin, at - begin)));
      begin = at + 1;
    }
    if (depth > 0) continue;
    if (at + 1 < json.size()) break;
    if (parts.size() == 1 && parts[0].empty()) parts.clear();
    return parts;
  }
  refuse_request();
}

}  // namespace

Request::Request(std::string_view json) : json_(json), list_(absl::StripAsciiWhitespace(json)) {
  if (list_.starts_with('{')) {
    const std::vector<std::string_view> parts = parts_of(list_);
    for (std::size_t i = 0; i + 1 < parts.size(); i += 2) {
      if (parts[i].size() >= 2 && parts[i + 1] != "null")
        fields_[parts[i].substr(1, parts[i].size() - 2)] = parts[i + 1];
    }
    list_ = field(fields_.contains("messages") ? "messages" : "input");
    if (list_.starts_with('"')) {
      only_message_ = absl::StrCat(R"({"role":"user","content":)", list_, "}");
      messages_ = {only_message_};
      return;
    }
  }
  if (!list_.starts_with('[')) refuse_request();
  messages_ = parts_of(list_);
}

std::string_view Request::field(std::string_view name) const {
  const auto found = fields_.find(name);
  return found == fields_.end() ? "" : found->second;
}

std::string Request::with_messages(std::span<const std::string_view> messages) const {
  const std::size_t begin = list_.data() - json_.data();
  return absl::StrCat(json_.substr(0, begin), "[", absl::StrJoin(messages, ","), "]",
                      json_.substr(begin + list_.size()));
}

}  // namespace ocrmem

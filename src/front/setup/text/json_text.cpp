#include "front/setup/text/json_text.h"

#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>

// This gives the library's types other names, so the file is compiled alone.
#define JSON_DIAGNOSTIC_POSITIONS 1
#include <nlohmann/json.hpp>

namespace ocrmem::setup::json_text {
namespace {

using Placed = nlohmann::ordered_json;

constexpr const char* kBlanks = " \t\r\n";

std::size_t end_of_string(std::string_view text, std::size_t opening) {
  std::size_t at = opening + 1;
  while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
  return at + 1;
}

std::string without_comments(std::string_view text) {
  std::string bare(text);
  if (text.starts_with("\xEF\xBB\xBF")) bare.replace(0, 3, 3, ' ');
  for (std::size_t at = 0; (at = text.find_first_of("\"/", at)) < text.size();) {
    std::size_t end = text[at] == '"' ? end_of_string(text, at) : at + 1;
    const std::size_t closing = text.substr(at).starts_with("//")
                                    ? std::min(text.find_first_of("\r\n", at), text.size())
                                : text.substr(at).starts_with("/*") ? text.find("*/", at + 2)
                                                                    : std::string_view::npos;
    if (closing != std::string_view::npos) {
      end = text[at + 1] == '*' ? closing + 2 : closing;
      std::replace_if(
          bare.begin() + at, bare.begin() + end, [](char byte) { return byte != '\n'; }, ' ');
    }
    at = end;
  }
  return bare;
}

struct Extent {
  std::size_t begin;
  std::size_t end;
};

// The library's own start of a string is wrong if that has escapes, so only its ends are used.
class Layout {
 public:
  explicit Layout(std::string_view text)
      : bare_(without_comments(text)), root_(Placed::parse(plain(text))) {}

  const std::string& bare() const { return bare_; }
  const Placed& at(const std::string& pointer) const {
    return root_.at(Placed::json_pointer(pointer));
  }

  // With its key, if it has one.
  std::size_t start_of_entry(const std::string& pointer) const {
    const Placed& parent = root_.at(Placed::json_pointer(pointer).parent_pointer());
    std::size_t after = parent.start_pos() + 1;
    for (const Placed& sibling : parent) {
      if (sibling.end_pos() < at(pointer).end_pos()) after = std::max(after, sibling.end_pos());
    }
    return bare_.find_first_not_of(", \t\r\n", after);
  }

  Extent extent_of(const std::string& pointer) const {
    const Placed& value = at(pointer);
    if (value.is_structured()) return {value.start_pos(), value.end_pos()};
    std::size_t begin = start_of_entry(pointer);
    if (root_.at(Placed::json_pointer(pointer).parent_pointer()).is_object())
      begin = bare_.find_first_not_of(": \t\r\n", end_of_string(bare_, begin));
    return {begin, value.end_pos()};
  }

 private:
  std::string bare_;
  Placed root_;
};

std::string_view indent_at(std::string_view text, std::size_t offset) {
  const std::string_view line = text.substr(text.rfind('\n', offset) + 1);
  return line.substr(0, line.find_first_not_of(" \t"));
}

// The indentation of the first line that has any.
std::string_view step_of(std::string_view text) {
  const std::size_t line = std::min(text.find("\n "), text.find("\n\t"));
  return line == std::string_view::npos ? "  " : indent_at(text, line + 1);
}

}  // namespace

std::string plain(std::string_view text) {
  std::string bare = without_comments(text);
  for (std::size_t at = 0; (at = bare.find_first_of("\",", at)) < bare.size();) {
    const std::size_t next = bare.find_first_not_of(kBlanks, at + 1);
    if (bare[at] == ',' && next < bare.size() && absl::StrContains("]}", bare[next]))
      bare[at] = ' ';
    at = bare[at] == '"' ? end_of_string(bare, at) : at + 1;
  }
  return bare;
}

std::string_view value_at(std::string_view text, const std::string& pointer) {
  const auto [begin, end] = Layout(text).extent_of(pointer);
  return text.substr(begin, end - begin);
}

void replace(std::string& text, const std::string& pointer, std::string_view value) {
  const auto [begin, end] = Layout(text).extent_of(pointer);
  text.replace(begin, end - begin, value);
}

void append(std::string& text, const std::string& pointer, const std::optional<std::string>& key,
            std::string_view value) {
  const Layout layout(text);
  const auto [opening, end] = layout.extent_of(pointer);
  const std::size_t last = layout.bare().find_last_not_of(kBlanks, end - 2);
  const bool is_empty = last == opening;
  const bool ends_in_comma = layout.bare()[last] == ',';
  const bool is_one_line = text.find('\n', opening) >= end;
  const std::string line_break = absl::StrContains(text, "\r\n") ? "\r\n" : "\n";
  const std::string outer = line_break + std::string(indent_at(text, opening));
  const std::string_view step = step_of(text);

  std::string entry = key ? Placed(*key).dump() + ": " : "";
  if (is_one_line && !is_empty) {
    entry = ' ' + entry + Placed::parse(value).dump();
  } else {
    entry = '\n' + entry + Placed::parse(value).dump(static_cast<int>(step.size()), step[0]);
    absl::StrReplaceAll({{"\n", outer + std::string(step)}}, &entry);
  }
  if (ends_in_comma) entry += ',';
  if (is_one_line && is_empty) entry += outer;
  // After any comment on the last entry.
  text.insert(text.find_last_not_of(kBlanks, end - 2) + 1, entry);
  if (!is_empty && !ends_in_comma) text.insert(last + 1, ",");
}

void erase(std::string& text, const std::string& pointer) {
  const Layout layout(text);
  const std::string& bare = layout.bare();
  const std::size_t start = layout.start_of_entry(pointer);
  const std::size_t end = layout.at(pointer).end_pos();
  const std::size_t next = bare.find_first_not_of(kBlanks, end);
  const std::size_t previous = bare.find_last_not_of(kBlanks, start - 1);
  if (bare[next] == ',') text.erase(next, 1);
  // A comment on the line before must keep its line break.
  const std::size_t blank = text.find_last_not_of(kBlanks, start - 1) + 1;
  const bool keeps_break = blank > previous + 1 &&
                           text.find('\n', end) > text.find_first_not_of(kBlanks, end) &&
                           text.find('\n', blank) < start;
  const std::size_t begin = keeps_break ? start : blank;
  text.erase(begin, end - begin);
  if (bare[next] != ',' && bare[previous] == ',') text.erase(previous, 1);
}

}  // namespace ocrmem::setup::json_text

#include "base/identifiers.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

namespace ocrmem {
namespace {

using IdentifierKind = Identifier::Kind;

// A longer run is data, such as base64, that nobody copies.
constexpr std::size_t kMaxRunBytes = 300;

bool is_name_byte(char byte) { return absl::ascii_isalnum(byte) || byte == '_'; }

bool joins_names(char byte) {
  return byte == '.' || byte == '/' || byte == '-' || byte == '@' || byte == '+';
}

bool has_digit(std::string_view text) { return std::ranges::any_of(text, absl::ascii_isdigit); }

// The list tells a file from a member, as in os.path.
bool is_file_name(std::string_view name) {
  static const std::set<std::string_view> kExtensions = absl::StrSplit(
      "c cc cfg conf cpp cs css csv docx go gz h hpp html ini ipynb java jpg js json jsonl jsx kt "
      "lock md pdf php png proto py rb rs rst sh sql svg swift tf toml ts tsx txt vue xlsx xml "
      "yaml yml zip",
      ' ');
  const std::size_t dot = name.rfind('.');
  return dot != std::string_view::npos && dot > 1 && kExtensions.contains(name.substr(dot + 1));
}

bool starts_with_date(std::string_view name) {
  constexpr std::string_view kForm = "0000-00-00";
  return std::ranges::equal(name.substr(0, kForm.size()), kForm, [](char byte, char form) {
    return form == '0' ? absl::ascii_isdigit(byte) : byte == form;
  });
}

std::optional<IdentifierKind> kind_of_word(std::string_view word) {
  if (word.size() < 3) return std::nullopt;
  if (std::ranges::all_of(word, absl::ascii_isdigit)) {
    if (word.size() < 4 || word.ends_with("00")) return std::nullopt;
    return IdentifierKind::kNumber;
  }
  if (has_digit(word)) return IdentifierKind::kCode;
  // The language itself gives a name such as __init__.
  if (word.size() < 5 || word.ends_with("__")) return std::nullopt;
  if (word.find('_') != std::string_view::npos) return IdentifierKind::kSnake;
  const auto hump = [](char a, char b) { return absl::ascii_islower(a) && absl::ascii_isupper(b); };
  if (std::ranges::adjacent_find(word, hump) != word.end()) return IdentifierKind::kCamel;
  return std::nullopt;
}

// One part of a path, or a whole run that is none.
void add_names(std::string_view part, bool nested, std::vector<Identifier>& found) {
  if (is_file_name(part)) {
    found.push_back({part, IdentifierKind::kFile, nested});
    nested = true;
  }
  bool after_number = false;
  for (const std::string_view name : absl::StrSplit(part, absl::ByAnyChar(".@+"))) {
    const bool is_number = !name.empty() && std::ranges::all_of(name, absl::ascii_isdigit);
    if (std::exchange(after_number, is_number) && is_number) continue;  // A fraction.
    const bool dated = starts_with_date(name);
    const bool joined = name.size() > 3 && name.find('-', 1) != std::string_view::npos &&
                        has_digit(name) && std::ranges::any_of(name, absl::ascii_isalpha);
    if (dated || joined)
      found.push_back({name, dated ? IdentifierKind::kDate : IdentifierKind::kCode, nested});
    if (dated) continue;
    for (const std::string_view word : absl::StrSplit(name, '-')) {
      if (const auto kind = kind_of_word(word)) found.push_back({word, *kind, nested || joined});
    }
  }
}

void add_run(std::string_view run, bool after_slash, std::vector<Identifier>& found) {
  const auto slashes = std::ranges::count(run, '/');
  const std::size_t at = run.find('@');
  if (slashes == 0 && at != std::string_view::npos && run.find('.', at) != std::string_view::npos) {
    found.push_back({run, IdentifierKind::kAddress, false});
    return;
  }
  // Not and/or, nor 3/4.
  const bool is_path = slashes > 0 && std::ranges::any_of(run, absl::ascii_isalpha) &&
                       (after_slash || slashes > 1 || has_digit(run) ||
                        run.find_first_of("._") != std::string_view::npos);
  std::string_view previous;
  for (const std::string_view part : absl::StrSplit(run, '/', absl::SkipEmpty())) {
    if (is_path && !previous.empty()) {
      found.push_back(
          {{previous.begin(), part.end()}, IdentifierKind::kPath, part.end() != run.end()});
    }
    add_names(part, is_path, found);
    previous = part;
  }
}

}  // namespace

std::vector<Identifier> find_identifiers(std::string_view text) {
  std::vector<Identifier> found;
  for (std::size_t begin = 0; begin < text.size();) {
    if (!is_name_byte(text[begin])) {
      const std::string_view pair = text.substr(begin, 2);
      begin += pair == "\\n" || pair == "\\t" || pair == "\\r" || pair == "\\\\" ? 2 : 1;
      continue;
    }
    std::size_t end = begin;
    std::size_t next = begin;
    bool plain = true;
    for (; next < text.size() && (is_name_byte(text[next]) || joins_names(text[next])); ++next) {
      plain = plain && (next == begin || absl::ascii_islower(text[next]));
      if (is_name_byte(text[next])) end = next + 1;
    }
    if ((!plain || !absl::ascii_isalpha(text[begin])) && end - begin <= kMaxRunBytes)
      add_run(text.substr(begin, end - begin), begin > 0 && text[begin - 1] == '/', found);
    begin = next;
  }
  return found;
}

}  // namespace ocrmem

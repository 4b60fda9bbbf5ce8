#include "recall/spans/records.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <optional>
#include <ranges>
#include <utility>

#include "base/identifiers.h"
#include "base/utf8.h"
#include "recall/spans/brief_call.h"

namespace ocrmem {
namespace {

constexpr std::size_t kMaxIdBytes = 160;
constexpr std::size_t kMaxLabelCharacters = 120;
// A record often names its owner beside itself, and which is which cannot be told.
constexpr std::size_t kIdsPerRecord = 2;

std::string_view unquoted(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  const bool quoted = text.size() >= 2 && (text[0] == '"' || text[0] == '\'');
  return quoted ? text.substr(1, text.size() - 2) : text;
}

bool names_an_id(std::string_view key) {
  return absl::EqualsIgnoreCase(key, "id") || absl::EndsWithIgnoreCase(key, "_id") ||
         absl::EndsWithIgnoreCase(key, " id") || key.ends_with("Id") || key.ends_with("ID");
}

using LabelKind = RecordLabel::Kind;

// How well a field tells its record from others, if it does. Lower is better.
std::optional<LabelKind> kind_of_field(std::string_view key, std::string_view value) {
  if (key.empty() || value.empty() || value.size() > kMaxIdBytes || value == "null")
    return std::nullopt;
  if (names_an_id(key)) return LabelKind::kOwnId;
  if (key == "name" || key == "title") return LabelKind::kName;
  if (value.find_first_of(" \\") != std::string_view::npos) return std::nullopt;
  for (const auto& [text, kind, nested] : find_identifiers(value)) {
    using enum Identifier::Kind;
    if (kind == kAddress) return LabelKind::kName;
    const bool is_amount = kind == kNumber && text.size() < value.size() && value[0] != '#';
    if (kind != kDate && kind != kSnake && kind != kCamel && !is_amount)
      return LabelKind::kLikelyId;
  }
  return std::nullopt;
}

// Keeps a record's best fields.
void offer_id(std::string_view key, std::string_view value, std::vector<RecordField>& ids) {
  const std::optional<LabelKind> kind = kind_of_field(key, value);
  if (!kind) return;
  if (!ids.empty() && *kind < ids[0].kind) ids.clear();
  if (ids.empty()) {
    ids.push_back({key, value, *kind});
  } else if (*kind == ids[0].kind && ids.size() < kIdsPerRecord && ids[0].key != "id") {
    ids.push_back({key, value, *kind == LabelKind::kOwnId ? LabelKind::kSecondId : *kind});
  }
}

RecordLabel label_of_field(const RecordField& field) {
  return {field.kind, absl::StrCat(one_line(field.key, 40), " ", brief_path(field.value)),
          std::string(field.value)};
}

RecordLabel heading_label(std::string_view text) {
  return {LabelKind::kHeading, one_line(text, kMaxLabelCharacters)};
}

bool lies_in(std::string_view piece, std::string_view part) {
  return piece.data() >= part.data() && piece.data() < part.data() + part.size();
}

// The name and the value of a line such as `status: shipped` or `- Status = shipped`.
std::optional<std::pair<std::string_view, std::string_view>> field_of(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t-*"), line.size()));
  const std::size_t sign = line.find_first_of(":=");
  const auto fits_name = [](char byte) {
    return absl::ascii_isalnum(byte) || byte == '_' || byte == ' ' || byte == '-' || byte == '*';
  };
  if (sign == 0 || sign > 32 || !std::ranges::all_of(line.substr(0, sign), fits_name))
    return std::nullopt;
  return std::pair(absl::StripAsciiWhitespace(line.substr(0, sign)),
                   unquoted(line.substr(sign + 1)));
}

using Lines = std::vector<std::string_view>;

// `above` has the lines of the paragraph that come before the part, and `first` is its own first.
std::vector<RecordField> id_lines(const Lines& above, std::string_view first) {
  if (!field_of(first)) return {};
  // The record begins after the last line that is no field, or that has the name of ours.
  const auto start = std::ranges::find_if(above | std::views::reverse, [&](std::string_view line) {
    const auto field = field_of(line);
    return !field || field->first == field_of(first)->first;
  });
  std::vector<RecordField> ids;
  for (const std::string_view line : std::ranges::subrange(start.base(), above.end()))
    offer_id(field_of(line)->first, field_of(line)->second, ids);
  return ids;
}

std::optional<RecordLabel> table_header(const Lines& above, std::string_view first) {
  for (const char separator : {'|', ',', '\t'}) {
    const auto columns = std::ranges::count(first, separator);
    const auto is_row = [&](std::string_view line) {
      return std::ranges::count(line, separator) == columns &&
             !line.starts_with(separator == '|' ? ',' : separator) && !line.ends_with(',') &&
             line.find(", ") == std::string_view::npos;
    };
    const auto top = std::ranges::find_if_not(above | std::views::reverse, is_row).base();
    if (columns >= 2 && is_row(first) && top != above.end() &&
        std::ranges::none_of(*top, absl::ascii_isdigit))
      return heading_label(*top);
  }
  return std::nullopt;
}

std::optional<RecordLabel> list_opening(const Lines& above, std::string_view part) {
  const auto is_bare = [](std::string_view line) {
    line.remove_prefix(std::min(line.find_first_not_of(" \t-*.0123456789"), line.size()));
    return line.find(' ') == std::string_view::npos && !line.ends_with(':');
  };
  if (!std::ranges::all_of(Lines(absl::StrSplit(part, '\n')), is_bare)) return std::nullopt;
  const auto reversed = above | std::views::reverse;
  const auto opening = std::ranges::find_if_not(reversed, is_bare);
  if (opening == reversed.end() || !absl::StripAsciiWhitespace(*opening).ends_with(':'))
    return std::nullopt;
  return heading_label(absl::StripAsciiWhitespace(*opening));
}

}  // namespace

void JsonOutline::follow(const BoundaryScanner& scanner, std::size_t offset) {
  if (scanner.json_depth() > depth_) {
    containers_.push_back({offset, text_.size(), open_, key_});
    open_ = static_cast<int>(containers_.size()) - 1;
    ++depth_;
  } else if (scanner.json_depth() < depth_) {
    end_field(offset);
    for (; depth_ > scanner.json_depth(); --depth_) {
      containers_[open_].end = offset;
      open_ = containers_[open_].parent;
    }
  } else {
    const bool separates = depth_ > 0 && !scanner.in_json_string();
    if (separates && text_[offset] == ':') {
      key_ = unquoted(text_.substr(item_begin_, offset - item_begin_));
      item_begin_ = offset + 1;
    }
    if (!separates || text_[offset] != ',') return;
    end_field(offset);
  }
  key_ = {};
  item_begin_ = offset + 1;
}

void JsonOutline::end_field(std::size_t offset) {
  offer_id(key_, unquoted(text_.substr(item_begin_, offset - item_begin_)), containers_[open_].ids);
}

std::vector<RecordLabel> JsonOutline::labels_of(std::size_t begin, std::size_t end) const {
  int inner = static_cast<int>(std::ranges::lower_bound(containers_, begin, {}, &Container::begin) -
                               containers_.begin()) -
              1;
  while (inner >= 0 && containers_[inner].end <= begin) inner = containers_[inner].parent;
  if (inner < 0) return {};

  // The outermost record and the nearest.
  std::vector<int> records;
  for (int at = inner; at >= 0; at = containers_[at].parent) {
    if (containers_[at].ids.empty()) continue;
    if (records.size() == 2) records.erase(records.begin());
    records.insert(records.begin(), at);
  }
  const std::string_view part = text_.substr(begin, end - begin);
  std::vector<RecordLabel> labels;
  for (const int at : records) {
    for (const RecordField& field : containers_[at].ids) {
      if (!lies_in(field.value, part)) labels.push_back(label_of_field(field));
    }
  }
  // The name of the nearest list or object within that record.
  int named = inner;
  const int record = records.empty() ? -1 : records.back();
  while (named != record && containers_[named].key.empty()) named = containers_[named].parent;
  if (named != record) labels.push_back(heading_label(containers_[named].key));
  return labels;
}

std::string join_labels(std::span<const RecordLabel> labels, std::string_view call) {
  std::string joined;
  bool own_id_in_call = false;
  for (const auto& [kind, text, value] : labels) {
    const bool in_call = !value.empty() && absl::StrContains(call, value);
    if (kind != LabelKind::kSecondId) own_id_in_call = kind == LabelKind::kOwnId && in_call;
    const bool names_the_result =
        kind == LabelKind::kName && &text == &labels[0].text && !call.empty();
    if (!in_call && !own_id_in_call && !names_the_result)
      absl::StrAppend(&joined, joined.empty() ? "" : ", ", text);
  }
  return joined;
}

std::vector<RecordLabel> line_labels_of(std::string_view text, std::size_t begin, std::size_t end) {
  if (begin == 0 || text[begin - 1] != '\n') return {};
  const std::string_view part = text.substr(begin, end - begin);
  const std::string_view first =
      absl::StripTrailingAsciiWhitespace(part.substr(0, part.find('\n')));
  Lines above = absl::StrSplit(text.substr(0, begin - 1), '\n');
  for (std::string_view& line : above) line = absl::StripTrailingAsciiWhitespace(line);
  std::vector<RecordLabel> labels;
  for (const RecordField& field : id_lines(above, first)) labels.push_back(label_of_field(field));
  if (!labels.empty()) return labels;
  std::optional<RecordLabel> heading = table_header(above, first);
  if (!heading) heading = list_opening(above, part);
  return heading ? std::vector{*heading} : labels;
}

}  // namespace ocrmem

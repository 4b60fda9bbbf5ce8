#include "base/record_reader.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <format>
#include <utility>

namespace ocrmem {
namespace {

// A step at the limit, with every byte escaped as \u00XX, and room to spare.
constexpr std::size_t kMaxRecordBytes = std::size_t{512} << 20;
// Keys count too. Once parsed, a value of two bytes may take fifty times that.
constexpr std::size_t kMaxRecordValues = 5'000'000;
// Running out of memory among many values is fatal, as freeing them takes more.
constexpr std::size_t kManyValues = 100'000;
constexpr std::size_t kMaxBytesOfManyValues = std::size_t{128} << 20;

// How much of the record to parse at once: all of it, or an array up to one of its commas. Zero if
// any part would be over the limit.
std::size_t size_of_first_part(std::string_view record) {
  if (record.size() <= kMaxRecordValues) return record.size();
  const bool is_array = absl::StripLeadingAsciiWhitespace(record).starts_with('[');
  std::size_t values = 0;
  std::size_t part = 0;
  std::ptrdiff_t depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < record.size(); ++i) {
    const char byte = record[i];
    if (byte == '\\') ++i;
    if (byte == '"') in_string = !in_string;
    if (in_string) continue;
    const bool opens = byte == '[' || byte == '{';
    if (opens) ++depth;
    if (byte == ']' || byte == '}') --depth;
    if (byte == ',' && depth == 1 && is_array) part = i + 1;
    if (opens || byte == ',' || byte == ':') ++values;
    if (values > (i > kMaxBytesOfManyValues ? kManyValues : kMaxRecordValues)) return part;
  }
  return record.size();
}

}  // namespace

std::optional<Json> RecordReader::next() try {
  while (true) {
    if (parsed_ == 0) {
      items_ = 0;
      if (!read_text(text_)) return std::nullopt;
    } else {
      line_ += std::exchange(lines_in_part_, 0);
    }
    if (std::optional<Json> record = parse_part()) return record;
  }
} catch (const std::bad_alloc&) {
  throw out_of_memory();
}

Error RecordReader::out_of_memory() const {
  return lines_.error_at(
      std::max<std::size_t>(line_, 1),
      {ErrorCode::kLimitExceeded, "a record is over the limit of this process's memory; split it"});
}

// The comma after a part closes that part, and then opens the rest.
std::optional<Json> RecordReader::parse_part() {
  const std::string_view rest = std::string_view(text_).substr(parsed_);
  const std::string_view part = rest.substr(0, size_of_first_part(rest));
  if (part.empty()) {
    throw lines_.error_at(
        line_,
        {ErrorCode::kLimitExceeded,
         std::format("a record is over the limit of {} million keys and values, or of {} MiB of "
                     "small ones; split it",
                     kMaxRecordValues / 1'000'000, kMaxBytesOfManyValues >> 20)});
  }
  if (part.size() == rest.size()) {
    std::optional<Json> record = parse(part);
    parsed_ = 0;
    std::string().swap(text_);
    return record;
  }
  parsed_ += part.size() - 1;
  text_[parsed_] = ']';
  std::optional<Json> items = parse(part);
  text_[parsed_] = '[';
  lines_in_part_ = std::ranges::count(part, '\n');
  return items;
}

std::optional<Json> RecordReader::parse(std::string_view text) {
  try {
    Json record = parse_json(text);
    if (!one_a_line_) one_a_line_ = lines_.line_number() == line_;
    return record;
  } catch (const JsonError& error) {
    if (on_bad_line_ && one_a_line_.value_or(lines_.line_number() == line_ &&
                                             absl::StrContains(lines_.name(), ".jsonl"))) {
      if (error.truncated() && !text.ends_with('\n') && !text.ends_with('\r')) {
        unfinished_line_ = line_;
      } else {
        on_bad_line_(lines_.error_at(line_, error));
      }
      return std::nullopt;
    }
    const std::string_view sound = text.substr(0, std::min(error.offset(), text.size() - 1));
    const std::size_t line = line_ + std::ranges::count(sound, '\n');
    if (line == line_) throw lines_.error_at(line, error);
    throw lines_.error_at(
        line, {error.code(),
               std::format("{} (in the record that starts on line {})", error.what(), line_)});
  } catch (const Error& error) {
    throw lines_.error_at(line_, error);
  }
}

bool RecordReader::read_text(std::string& text) {
  do {
    text.clear();
    if (!lines_.append_line(text, kMaxRecordBytes)) return false;
    // Files that were joined bring their byte order marks along.
    if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
    // A crash leaves NUL bytes where a file had grown but was not yet written.
    if (on_bad_line_ && one_a_line_.value_or(false)) {
      text.erase(text.find_last_not_of('\0') + 1);
      text.erase(0, text.find_first_not_of('\0'));
    }
  } while (absl::StripAsciiWhitespace(text).empty());
  line_ = lines_.line_number();
  if (one_a_line_.value_or(false)) return true;

  JsonNesting nesting;
  for (std::size_t scanned = 0;;) {
    try {
      nesting.scan(std::string_view(text).substr(scanned));
    } catch (const Error& error) {
      throw lines_.error_at(lines_.line_number(), error);
    }
    scanned = text.size();
    if (nesting.depth <= 0 || nesting.in_string || !lines_.append_line(text, kMaxRecordBytes))
      return true;
  }
}

Error RecordReader::located(const Error& error, std::size_t item) const {
  return lines_.error_at(
      line_,
      item == 0 ? error : Error(error.code(), std::format("item {}: {}", item, error.what())));
}

}  // namespace ocrmem

#include "logs/log_file.h"

#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>

#include <format>

#include "base/record_reader.h"
#include "logs/compressed.h"
#include "logs/formats/formats.h"

namespace ocrmem {
namespace {

struct NamedFormat {
  std::string_view name;
  const Format* format;
  bool is_text = false;
};

// In the order in which they are tried.
constexpr auto kFormats = std::to_array<NamedFormat>({
    {"otel", &kOtel},
    {"langfuse", &kLangfuse},
    {"chatgpt", &kChatGpt},
    {"claude-ai", &kClaudeAi},
    {"opencode", &kOpencode},
    {"tau2", &kTau2},
    {"pydantic-ai", &kPydanticAi},
    {"copilot", &kCopilot},
    {"kiro", &kKiro},
    {"antigravity", &kAntigravity},
    {"acp", &kAcp},
    {"gemini-cli", &kGeminiCli},
    {"kimi", &kKimi},
    {"pi", &kPi},
    {"openclaw", &kPi},
    {"droid", &kPi},
    {"cursor", &kCursor},
    {"codex-history", &kCodexHistory},
    {"atif", &kAtif},
    {"swe-agent", &kSweAgent},
    {"codex", &kCodex},
    {"claude-code", &kClaudeCode},
    {"qwen-code", &kClaudeCode},
    {"iflow", &kClaudeCode},
    {"openai-chat", &kMessages},
    {"openai-responses", &kMessages},
    {"anthropic", &kMessages},
    {"bedrock", &kMessages},
    {"cline", &kMessages},
    {"gemini", &kMessages},
    {"grok", &kMessages},
    {"mistral-vibe", &kMessages},
    {"langchain", &kMessages},
    {"vercel-ai", &kMessages},
    {"native", &kNative},
    {"openhands", &kOpenHands},
    {"aider", &kAider, true},
    {"text", &kText, true},
});

// The formats that one agent writes.
constexpr auto kAgents = std::to_array<std::string_view>(
    {"aider", "antigravity", "claude-code", "codex", "copilot", "cursor", "droid", "gemini-cli",
     "iflow", "kimi", "kiro", "openclaw", "opencode", "openhands", "pi", "qwen-code", "swe-agent"});

// A log may open with records that tell nothing.
constexpr std::size_t kMaxRecordsInDoubt = 50;
constexpr std::size_t kMaxBadLines = 100;

template <typename Predicate>
const NamedFormat* find_format(const Predicate& matches) {
  const auto* found = std::ranges::find_if(kFormats, matches);
  return found == kFormats.end() ? nullptr : found;
}

std::unique_ptr<LogReader> open_format(const NamedFormat& named, Transcript& transcript) {
  if (std::ranges::count(kAgents, named.name) > 0) transcript.set_agent(named.name);
  return named.format->open(transcript);
}

// A text log's lines may open with a bracket too, but not with JSON inside it.
bool looks_like_json(const LineReader& lines) {
  const std::string extension =
      absl::AsciiStrToLower(uncompressed_name(lines.name()).extension().string());
  std::string_view start = absl::StripLeadingAsciiWhitespace(lines.peek());
  while (absl::ConsumePrefix(&start, "[")) start = absl::StripLeadingAsciiWhitespace(start);
  return extension == ".json" || extension == ".jsonl" || start.empty() || start[0] == '{' ||
         start[0] == ']';
}

void read_text(const NamedFormat* named, LineReader& lines, Transcript& transcript,
               std::size_t& line) {
  if (named == nullptr) {
    const Json opening = absl::StripLeadingAsciiWhitespace(lines.peek());
    named = find_format(
        [&](const NamedFormat& each) { return each.is_text && each.format->recognises(opening); });
  }
  const std::unique_ptr<LogReader> reader = open_format(*named, transcript);
  const auto at_line = [&](const auto& work) {
    try {
      work();
    } catch (const Error& error) {
      throw lines.error_at(line, error);
    }
  };
  for (std::string text; lines.append_line(text); text.clear()) {
    line = lines.line_number();
    at_line([&] { reader->read(absl::StripSuffix(absl::StripSuffix(text, "\n"), "\r")); });
  }
  at_line([&] { reader->finish(); });
}

template <typename Work>
void with_json_errors_named(const Work& work) try {
  work();
} catch (const Json::exception& error) {
  throw Error(ErrorCode::kInvalidArgument,
              std::string("a field has the wrong type: ") + error.what());
}

LogReading read_records(const NamedFormat* named, LineReader& lines, Transcript& transcript,
                        std::size_t& line) {
  std::vector<Error> bad_lines;
  const auto refuse_bad_lines = [&] {
    if (!bad_lines.empty() && (named == nullptr || !named->format->may_be_torn))
      throw Error(bad_lines.front());
  };
  RecordReader records(lines, [&](const Error& error) {
    bad_lines.push_back(error);
    if (bad_lines.size() > kMaxBadLines) throw Error(bad_lines.front());
    if (named != nullptr) refuse_bad_lines();
  });
  std::unique_ptr<LogReader> reader;
  std::vector<std::pair<std::size_t, Json>> in_doubt;
  const auto unknown_format = [&] {
    return NotALog(
        std::format(R"({}:{}: "text" is missing, and this is no other format that is known; )"
                    "the format text stores each line as it is",
                    lines.name(), in_doubt.front().first));
  };
  records.for_each_item([&](const Json& record) {
    line = records.line();
    if (named == nullptr) {
      if (in_doubt.size() == kMaxRecordsInDoubt) throw unknown_format();
      named = find_format([&](const NamedFormat& each) {
        return !each.is_text && each.format->recognises(record);
      });
      if (named == nullptr) in_doubt.emplace_back(line, record);
    }
    if (named == nullptr) return;
    if (!reader) reader = open_format(*named, transcript);
    for (const auto& earlier : std::exchange(in_doubt, {})) {
      try {
        with_json_errors_named([&] { reader->read(earlier.second); });
      } catch (const Error& error) {
        throw lines.error_at(earlier.first, error);
      }
    }
    with_json_errors_named([&] { reader->read(record); });
  });
  refuse_bad_lines();
  if (!in_doubt.empty()) throw unknown_format();

  try {
    if (reader) with_json_errors_named([&] { reader->finish(); });
  } catch (const Error& error) {
    throw lines.error_at(line, error);
  }

  // A file may still be growing, but a stream that stops in a line was cut.
  const bool may_grow =
      !transcript.path().empty() || (named != nullptr && named->format->may_be_torn);
  if (records.unfinished_line() && !may_grow && !transcript.is_in_export) {
    throw Error(ErrorCode::kInvalidArgument,
                std::format("{}: the input is incomplete: it stops in line {}", lines.name(),
                            lines.line_number()));
  }

  LogReading reading{reader ? named->name : "", records.unfinished_line().has_value()};
  for (const Error& error : bad_lines)
    reading.warnings.push_back(std::format("{}; the line is torn, and is left out", error.what()));
  if (const auto last = records.unfinished_line()) {
    reading.warnings.push_back(std::format(
        "{}:{}: the last line is unfinished, and is left for next time", lines.name(), *last));
  }
  return reading;
}

}  // namespace

std::vector<std::string> log_formats() {
  std::vector<std::string> names;
  for (const NamedFormat& each : kFormats) names.emplace_back(each.name);
  return names;
}

LogReading read_log(LineReader& lines, Transcript& transcript, std::size_t& line) {
  const std::string& name = transcript.options().format;
  const std::string_view opening = lines.peek().substr(0, 512);
  if (name.empty() && !opening.starts_with("{\"") && opening.find('\0') != std::string_view::npos) {
    throw NotALog(lines.name() + ": not text: it is binary, or UTF-16 with no byte order mark");
  }
  const NamedFormat* named =
      find_format([&](const NamedFormat& each) { return each.name == name; });
  if (named != nullptr ? named->is_text : !looks_like_json(lines)) {
    read_text(named, lines, transcript, line);
    return {};
  }
  const bool opens_export = opening.starts_with(R"({"export_)");
  const auto require_whole = [&](bool is_cut_in_first_line) {
    if (!transcript.is_in_export && !(opens_export && is_cut_in_first_line)) return;
    throw Error(
        ErrorCode::kInvalidArgument,
        std::format("{}: the export is incomplete: it stops at line {}, so nothing was stored",
                    lines.name(), lines.line_number()));
  };
  LogReading reading;
  try {
    reading = read_records(named, lines, transcript, line);
  } catch (const Error&) {
    if (line == 0 && lines.peek().empty()) require_whole(true);
    throw;
  }
  require_whole(reading.is_unfinished && line == 0);
  return reading;
}

}  // namespace ocrmem

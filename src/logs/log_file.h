#pragma once

#include "base/line_reader.h"
#include "logs/transcript.h"

namespace ocrmem {

// The file is sound, but of no format that we know.
class NotALog : public Error {
 public:
  explicit NotALog(const std::string& message) : Error(ErrorCode::kInvalidArgument, message) {}
};

class EmptyLog : public NotALog {
 public:
  using NotALog::NotALog;
};

struct LogReading {
  std::string_view format{};   // Empty if the log has no records.
  bool is_unfinished = false;  // Its last line is still being written.
  std::vector<std::string> warnings{};
};

// Reads a log in the format that the transcript's options name, or that its content shows. Keeps
// `line` at the record in hand.
LogReading read_log(LineReader& lines, Transcript& transcript, std::size_t& line);

}  // namespace ocrmem

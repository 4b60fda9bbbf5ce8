#pragma once

#include "logs/transcript.h"

namespace ocrmem {

// Reads one file. A record is a line of JSON Lines, an item of a list, or a whole document.
class LogReader {
 public:
  explicit LogReader(Transcript& transcript) : transcript_(transcript) {}
  virtual ~LogReader() = default;

  virtual void read(const Json& record) = 0;
  virtual void finish() {}

 protected:
  Transcript& transcript() const { return transcript_; }

 private:
  Transcript& transcript_;
};

struct Format {
  bool (*recognises)(const Json& record);
  std::unique_ptr<LogReader> (*open)(Transcript& transcript);
  // A running agent appends to it, so a crash can leave a torn line, which is reported and skipped.
  bool may_be_torn = false;
};

template <typename Reader>
std::unique_ptr<LogReader> open_reader(Transcript& transcript) {
  return std::make_unique<Reader>(transcript);
}

// For a format in which each record stands alone.
template <void (*Read)(const Json&, Transcript&)>
std::unique_ptr<LogReader> read_each(Transcript& transcript) {
  struct Reader final : LogReader {
    using LogReader::LogReader;
    void read(const Json& record) override { Read(record, this->transcript()); }
  };
  return open_reader<Reader>(transcript);
}

// Lists of messages, in any of the dialects of shared/dialects.h. Logs mix them.
extern const Format kMessages;

// Their records are the lines of a text, as strings.
extern const Format kAider, kText;

extern const Format kAcp, kAntigravity, kAtif, kChatGpt, kClaudeAi, kClaudeCode, kCodex,
    kCodexHistory, kCopilot, kCursor, kGeminiCli, kKimi, kKiro, kLangfuse, kNative, kOpencode,
    kOpenHands, kOtel, kPi, kPydanticAi, kSweAgent, kTau2;

}  // namespace ocrmem

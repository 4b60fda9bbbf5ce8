#include "logs/formats/formats.h"
#include "logs/formats/shared/content.h"

namespace ocrmem {
namespace {

bool is_codex_history_record(const Json& record) {
  return record.size() == 3 && record.contains("session_id") && member(record, "ts").is_number() &&
         record.contains("text");
}

void read_codex_history_record(const Json& record, Transcript& transcript) {
  transcript.set_episode_in_format_1(Step().episode);
  transcript.set_session(text_of(member(record, "session_id")));
  read_time(member(record, "ts"), transcript);
  transcript.message("user", {text_of(member(record, "text"))});
}

}  // namespace

const Format kCodexHistory{is_codex_history_record, read_each<read_codex_history_record>, true};

}  // namespace ocrmem

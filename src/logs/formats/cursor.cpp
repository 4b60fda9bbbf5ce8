#include "logs/formats/formats.h"
#include "logs/formats/shared/content.h"
#include "logs/formats/shared/dialects.h"
#include "logs/formats/shared/folders.h"

namespace ocrmem {
namespace {

bool is_cursor_record(const Json& record) {
  return record.contains("role") && !record.contains("type") &&
         member(record, "message").contains("content");
}

void read_cursor_record(const Json& record, Transcript& transcript) {
  if (!is_cursor_record(record)) {
    transcript.skip(text_of(first_member(record, {"event", "type"})));
    return;
  }
  read_time(member(record, "timestamp"), transcript);
  read_harness_message({{"role", record["role"]}, {"content", record["message"]["content"]}},
                       transcript);
}

std::unique_ptr<LogReader> open_cursor(Transcript& transcript) {
  transcript.set_folder(folder_of_cursor_log(transcript.path()));
  return read_each<read_cursor_record>(transcript);
}

}  // namespace

const Format kCursor{is_cursor_record, open_cursor, true};

}  // namespace ocrmem

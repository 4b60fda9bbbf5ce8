#include "logs/opencode_store.h"

#include <absl/strings/str_replace.h>
#include <sqlite3.h>

#include <format>

#include "logs/formats/formats.h"
#include "store/sqlite/connection.h"

namespace ocrmem {
namespace {

// A row's data has all but its ids.
Json with_id(const sql::Rows& row) {
  Json data = parse_json(row.bytes(1));
  data["id"] = row.string(0);
  return data;
}

Json messages_of(sql::Connection& store, std::string_view session) {
  Json messages = Json::array();
  for (sql::Rows rows = store.query(
           "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id", session);
       rows.next();) {
    Json parts = Json::array();
    for (sql::Rows own = store.query("SELECT id, data FROM part WHERE message_id = ? ORDER BY id",
                                     rows.bytes(0));
         own.next();)
      parts.push_back(with_id(own));
    messages.push_back({{"info", with_id(rows)}, {"parts", std::move(parts)}});
  }
  if (messages.empty()) return messages;
  const Json& last = messages.back()["info"];
  if (member(last, "role") == "assistant" && !member(last, "time").contains("completed") &&
      !last.contains("error"))
    messages.erase(messages.size() - 1);
  return messages;
}

}  // namespace

LogReading read_opencode_store(const std::filesystem::path& file, Transcript& transcript) try {
  const std::string path = std::filesystem::absolute(file);
  sql::Connection store(
      file, "file://" + absl::StrReplaceAll(path, {{"%", "%25"}, {"?", "%3F"}, {"#", "%23"}}),
      SQLITE_OPEN_READONLY);
  store.set_busy_timeout(std::chrono::seconds(5));
  const sql::Transaction snapshot(store, sql::Transaction::Kind::kRead);
  if (store.number("SELECT count(*) FROM sqlite_schema WHERE type = 'table' AND name IN "
                   "('session', 'message', 'part')") != 3)
    throw NotALog(file.string() + ": a database, but not OpenCode's");
  transcript.set_agent("opencode");
  const std::unique_ptr<LogReader> reader = kOpencode.open(transcript);
  for (sql::Rows rows =
           store.query("SELECT id, parent_id, directory FROM session ORDER BY time_created, id");
       rows.next();) {
    reader->read(
        {{"info",
          {{"id", rows.string(0)}, {"parentID", rows.string(1)}, {"directory", rows.string(2)}}},
         {"messages", messages_of(store, rows.bytes(0))}});
  }
  return {"opencode"};
} catch (const Json::exception& error) {
  throw Error(ErrorCode::kInvalidArgument,
              std::format("{}: a field has the wrong type: {}", file.string(), error.what()));
} catch (const Error& error) {
  if (error.code() != ErrorCode::kNotABank) throw;
  throw NotALog(file.string() + ": named like a database, but it is none");
}

}  // namespace ocrmem

#include "store/sqlite/erasing.h"

#include <absl/strings/str_replace.h>
#include <sqlite3.h>
#include <sys/stat.h>

#include <cmath>
#include <filesystem>
#include <format>
#include <thread>
#include <utility>

#include "ocrmem/error.h"
#include "store/sqlite/locks.h"
#include "store/sqlite/schema.h"

namespace ocrmem::sql {
namespace {

// Emptying the log shuts out writers while it waits for readers, so it waits only this long at
// once.
constexpr std::chrono::milliseconds kLongestHold{10};
constexpr std::chrono::milliseconds kPauseForWriters{60};

void require_room(const std::filesystem::path& folder, std::int64_t bytes) {
  std::error_code unknown;
  const std::uintmax_t free = std::filesystem::space(folder, unknown).available;
  if (std::cmp_greater_equal(free, bytes)) return;
  throw Error(ErrorCode::kIo,
              std::format("the disk that holds {} lacks {:.1f} MB of the {:.1f} MB that rewriting "
                          "the bank needs there",
                          folder.string(), std::ceil(static_cast<double>(bytes - free) / 1e5) / 10,
                          static_cast<double>(bytes) / 1e6));
}

dev_t device_of(const std::filesystem::path& folder) {
  struct stat status{};
  stat(folder.c_str(), &status);
  return status.st_dev;
}

// The file first grows by a new index. Then a copy of it is made in the temporary folder, and comes
// back through the log.
void require_room_to_rewrite(Connection& connection) {
  const auto bytes_of = [&](const char* pages) {
    constexpr std::int64_t kFrameHeaderBytes = 24;
    return connection.number(pages).value_or(0) *
           (connection.number("PRAGMA page_size").value_or(0) + kFrameHeaderBytes);
  };
  const std::int64_t live = bytes_of("PRAGMA page_count") - bytes_of("PRAGMA freelist_count");
  const std::int64_t index = bytes_of("SELECT count(*) FROM segment_index_data");

  char* name = nullptr;
  sqlite3_file_control(connection.handle(), "main", SQLITE_FCNTL_TEMPFILENAME,
                       static_cast<void*>(&name));
  const std::unique_ptr<char, void (*)(void*)> owned(name, sqlite3_free);
  const auto temporary = std::filesystem::path(name != nullptr ? name : "").parent_path();
  const auto own = connection.file().parent_path();
  const bool is_one_disk = device_of(own) == device_of(temporary);
  require_room(own, index + (is_one_disk ? 2 * live : live));
  if (!is_one_disk) require_room(temporary, live);
}

bool try_to_empty_log(Connection& connection, std::chrono::milliseconds patience) {
  sqlite3_wal_checkpoint_v2(connection.handle(), "main", SQLITE_CHECKPOINT_PASSIVE, nullptr,
                            nullptr);
  connection.set_busy_timeout(std::min(patience, kLongestHold));
  const int status = sqlite3_wal_checkpoint_v2(connection.handle(), "main",
                                               SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr);
  connection.set_busy_timeout(patience);
  if (status != SQLITE_BUSY) connection.check(status);
  return status == SQLITE_OK;
}

void empty_log(Connection& connection, std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!try_to_empty_log(connection, patience)) {
    if (std::chrono::steady_clock::now() >= deadline) connection.check(SQLITE_BUSY);
    std::this_thread::sleep_for(kPauseForWriters);
  }
}

// Deleted bytes linger in the index, in free pages and in the log. secure_delete misses some. Each
// stage waits for old readers, so that the log holds no more than one stage.
void rewrite(Connection& connection, std::chrono::milliseconds patience) {
  empty_log(connection, patience);
  require_room_to_rewrite(connection);
  for (const char* stage :
       {"INSERT INTO segment_index(segment_index) VALUES('optimize')", "VACUUM"}) {
    {
      const UpkeepSign sign(connection);
      connection.script(stage);
    }
    empty_log(connection, patience);
  }
}

}  // namespace

std::int64_t erase_removed(Connection& connection, std::chrono::milliseconds patience) {
  const std::int64_t erased = read_setting(connection, "erased");
  const std::int64_t removed = read_setting(connection, "removed");
  if (removed == erased) return 0;
  try {
    rewrite(connection, patience);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kIo) try_to_empty_log(connection, patience);  // For its space.
    throw;
  }
  Transaction transaction(connection, Transaction::Kind::kWrite);
  write_setting(connection, "erased", std::max(removed, read_setting(connection, "erased")));
  transaction.commit();
  return removed - erased;
}

void copy_without_removed(Connection& connection, const std::filesystem::path& file) {
  const std::string folder = file.parent_path();
  const int status = sqlite3_exec(
      connection.handle(),
      ("VACUUM main INTO '" + absl::StrReplaceAll(file.native(), {{"'", "''"}}) + "'").c_str(),
      nullptr, nullptr, nullptr);
  // The bank is only read, so a write that fails is the copy's.
  if (const int cause = sqlite3_extended_errcode(connection.handle());
      status == SQLITE_FULL ||
      (status == SQLITE_IOERR && cause != SQLITE_IOERR_READ && cause != SQLITE_IOERR_SHORT_READ))
    throw Error(ErrorCode::kIo, "the disk that holds " + folder +
                                    " has no room for the copy, or cannot be written");
  connection.check(status);
  Connection copy(file, file, SQLITE_OPEN_READWRITE);
  erase_removed(copy, {});
  copy.script("PRAGMA journal_mode=WAL");
}

}  // namespace ocrmem::sql

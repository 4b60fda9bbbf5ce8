#include "store/sqlite/connection.h"

#include <sqlite3.h>

#include <format>
#include <system_error>
#include <thread>
#include <utility>

#include "ocrmem/error.h"

namespace ocrmem::sql {

Rows::Rows(Rows&& other) noexcept
    : connection_(other.connection_), statement_(std::exchange(other.statement_, nullptr)) {}

Rows::~Rows() {
  if (statement_ == nullptr) return;
  sqlite3_reset(statement_);
  sqlite3_clear_bindings(statement_);
}

bool Rows::next() {
  const int status = sqlite3_step(statement_);
  if (status != SQLITE_ROW && status != SQLITE_DONE) connection_.check(status);
  return status == SQLITE_ROW;
}

bool Rows::is_null(int column) const {
  return sqlite3_column_type(statement_, column) == SQLITE_NULL;
}

std::int64_t Rows::number(int column) const { return sqlite3_column_int64(statement_, column); }

std::optional<std::int64_t> Rows::optional_number(int column) const {
  return is_null(column) ? std::nullopt : std::optional(number(column));
}

std::string_view Rows::bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {data, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
}

void Rows::bind(int index, std::int64_t value) {
  connection_.check(sqlite3_bind_int64(statement_, index, value));
}

void Rows::bind(int index, Pointer value) {
  connection_.check(sqlite3_bind_pointer(statement_, index, value.address, value.type, nullptr));
}

// A null pointer would bind NULL, here and below.
void Rows::bind(int index, std::string_view value) {
  connection_.check(sqlite3_bind_text64(statement_, index, value.empty() ? "" : value.data(),
                                        value.size(), SQLITE_STATIC, SQLITE_UTF8));
}

void Rows::bind(int index, Blob value) {
  const auto& [bytes] = value;
  connection_.check(sqlite3_bind_blob64(statement_, index, bytes.empty() ? "" : bytes.data(),
                                        bytes.size(), SQLITE_STATIC));
}

Connection::Connection(std::string name, const std::string& uri, int flags)
    : name_(std::move(name)), handle_(nullptr, sqlite3_close_v2) {
  sqlite3* opened = nullptr;
  const int status =
      sqlite3_open_v2(uri.c_str(), &opened, flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(opened);
  check(status);
  const auto on_busy = [](void* self, int attempt) {
    return static_cast<Connection*>(self)->wait_for_lock(attempt) ? 1 : 0;
  };
  sqlite3_busy_handler(opened, on_busy, this);
  // Otherwise the plan may depend on the bound values, and a statement is compiled at each use.
  check(sqlite3_db_config(opened, SQLITE_DBCONFIG_ENABLE_QPSG, 1, nullptr));
}

Connection::~Connection() {
  for (const auto& [text, statement] : statements_) sqlite3_finalize(statement);
}

void Connection::script(const std::string& statements) {
  check(sqlite3_exec(handle(), statements.c_str(), nullptr, nullptr, nullptr));
}

std::int64_t Connection::last_row_id() const { return sqlite3_last_insert_rowid(handle()); }

std::int64_t Connection::changes() const { return sqlite3_changes64(handle()); }

std::filesystem::path Connection::file() const { return sqlite3_db_filename(handle(), "main"); }

bool Connection::is_read_only() const { return sqlite3_db_readonly(handle(), "main") == 1; }

bool Connection::wait_for_lock(int attempt) {
  const auto now = std::chrono::steady_clock::now();
  constexpr int kAttemptsPerLook = 64;
  if (attempt == 0 || (attempt % kAttemptsPerLook == 0 && is_excused_ && is_excused_()))
    deadline_ = now + busy_timeout_;
  if (now >= deadline_) return false;
  std::uint16_t random = 0;
  sqlite3_randomness(sizeof random, &random);
  std::this_thread::sleep_for(std::chrono::microseconds(500 + random % 2000));
  return true;
}

void Connection::check(int status) const {
  if (status == SQLITE_OK) return;
  const auto failure = [&](ErrorCode code, std::string_view cause) {
    return Error(code, std::format("{}: {}", name_, cause));
  };
  std::string cause = sqlite3_errmsg(handle());
  switch (status & 0xFF) {
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
    case SQLITE_PROTOCOL:
      throw failure(ErrorCode::kBusy, "another connection is holding the bank; retry later");
    case SQLITE_NOTADB:
      throw failure(ErrorCode::kNotABank, "not an ocrmem bank");
    case SQLITE_CORRUPT:
    case SQLITE_CONSTRAINT:
    case SQLITE_ERROR:  // Our statements are sound, so a table is missing or altered.
      throw failure(ErrorCode::kDamaged, "the bank is damaged: " + cause);
    case SQLITE_CANTOPEN:
    case SQLITE_IOERR:
      if (const int number = sqlite3_system_errno(handle()); number != 0) {
        cause += " (" + std::generic_category().message(number) + ")";
      }
      [[fallthrough]];
    default:
      throw failure(ErrorCode::kIo, cause);
  }
}

sqlite3_stmt* Connection::prepare(std::string_view statement) {
  sqlite3_stmt*& prepared = statements_[statement];
  if (prepared == nullptr) {
    check(sqlite3_prepare_v3(handle(), statement.data(), static_cast<int>(statement.size()),
                             SQLITE_PREPARE_PERSISTENT, &prepared, nullptr));
  }
  return prepared;
}

Transaction::Transaction(Connection& connection, Kind kind) : connection_(connection) {
  connection.run(kind == Kind::kWrite ? "BEGIN IMMEDIATE" : "BEGIN");
}

Transaction::~Transaction() {
  if (sqlite3_get_autocommit(connection_.handle()) == 0) {
    sqlite3_exec(connection_.handle(), "ROLLBACK", nullptr, nullptr, nullptr);
  }
}

BlobReader::~BlobReader() { sqlite3_blob_close(blob_); }

std::string BlobReader::read(std::int64_t row, std::size_t begin, std::size_t end) {
  if (blob_ == nullptr) {
    connection_.check(
        sqlite3_blob_open(connection_.handle(), "main", table_, column_, row, 0, &blob_));
  } else if (row != row_) {
    connection_.check(sqlite3_blob_reopen(blob_, row));
  }
  row_ = row;
  end = std::min<std::size_t>(end, sqlite3_blob_bytes(blob_));
  if (begin >= end) return {};
  std::string bytes(end - begin, '\0');
  connection_.check(sqlite3_blob_read(blob_, bytes.data(), static_cast<int>(bytes.size()),
                                      static_cast<int>(begin)));
  return bytes;
}

}  // namespace ocrmem::sql

#pragma once

#include <absl/container/flat_hash_map.h>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

struct sqlite3;
struct sqlite3_stmt;
struct sqlite3_blob;

namespace ocrmem::sql {

struct Blob {
  std::string_view bytes;
};

// For a function of ours that a statement calls. `type` must be a literal.
struct Pointer {
  void* address;
  const char* type;
};

class Connection;

// A statement in progress. Bound text is not copied, so it must outlive the rows.
class Rows {
 public:
  Rows(Connection& connection, sqlite3_stmt* statement)
      : connection_(connection), statement_(statement) {}
  Rows(Rows&& other) noexcept;
  ~Rows();

  bool next();
  bool is_null(int column) const;
  std::int64_t number(int column) const;
  std::optional<std::int64_t> optional_number(int column) const;
  // Text or a blob. Valid until the next row.
  std::string_view bytes(int column) const;
  std::string string(int column) const { return std::string(bytes(column)); }

  void bind(int index, std::int64_t value);
  void bind(int index, std::string_view value);
  void bind(int index, Blob value);
  void bind(int index, Pointer value);
  template <typename Value>
  void bind(int index, const std::optional<Value>& value) {
    if (value) bind(index, *value);
  }

 private:
  Connection& connection_;
  sqlite3_stmt* statement_;
};

// For one thread at a time. Every failure is an Error that names the file.
class Connection {
 public:
  // `name` is the file as messages call it; `uri` and `flags` are for sqlite3_open_v2.
  Connection(std::string name, const std::string& uri, int flags);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  // Each distinct statement is prepared once, and kept.
  template <typename... Values>
  Rows query(std::string_view statement, const Values&... values) {
    Rows rows(*this, prepare(statement));
    int index = 0;
    (rows.bind(++index, values), ...);
    return rows;
  }

  template <typename... Values>
  void run(std::string_view statement, const Values&... values) {
    Rows rows = query(statement, values...);
    while (rows.next()) {
    }
  }

  // The first column of the first row, if there is one and it is not null.
  template <typename... Values>
  std::optional<std::int64_t> number(std::string_view statement, const Values&... values) {
    Rows rows = query(statement, values...);
    return rows.next() ? rows.optional_number(0) : std::nullopt;
  }

  // The first column of every row.
  template <typename... Values>
  std::vector<std::string> strings(std::string_view statement, const Values&... values) {
    std::vector<std::string> column;
    for (Rows rows = query(statement, values...); rows.next();) column.push_back(rows.string(0));
    return column;
  }

  void script(const std::string& statements);
  std::int64_t last_row_id() const;
  std::int64_t changes() const;

  void set_busy_timeout(std::chrono::milliseconds timeout) { busy_timeout_ = timeout; }
  // The timeout starts again whenever this says that the wait is in a good cause.
  void excuse_waits(std::function<bool()> is_excused) { is_excused_ = std::move(is_excused); }
  // Sleeps briefly, at random so that no waiter starves. False once the timeout has passed.
  bool wait_for_lock(int attempt);

  void check(int status) const;
  const std::string& name() const { return name_; }
  std::filesystem::path file() const;
  bool is_read_only() const;
  sqlite3* handle() const { return handle_.get(); }

 private:
  sqlite3_stmt* prepare(std::string_view statement);

  std::string name_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  absl::flat_hash_map<std::string, sqlite3_stmt*> statements_;
  std::chrono::milliseconds busy_timeout_{};
  std::chrono::steady_clock::time_point deadline_;
  std::function<bool()> is_excused_;
};

// Rolls back unless it is committed.
class Transaction {
 public:
  enum class Kind { kRead, kWrite };

  Transaction(Connection& connection, Kind kind);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void commit() { connection_.run("COMMIT"); }

 private:
  Connection& connection_;
};

// Reads ranges of one column's blobs without loading the rest of them.
class BlobReader {
 public:
  BlobReader(Connection& connection, const char* table, const char* column)
      : connection_(connection), table_(table), column_(column) {}
  BlobReader(const BlobReader&) = delete;
  BlobReader& operator=(const BlobReader&) = delete;
  ~BlobReader();

  // Stops at the blob's end.
  std::string read(std::int64_t row, std::size_t begin, std::size_t end);

 private:
  Connection& connection_;
  const char* table_;
  const char* column_;
  sqlite3_blob* blob_ = nullptr;
  std::int64_t row_ = 0;
};

}  // namespace ocrmem::sql

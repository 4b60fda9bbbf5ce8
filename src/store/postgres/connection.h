#pragma once

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <vector>

#include "ocrmem/error.h"
#include "store/postgres/values.h"

struct pg_conn;

namespace ocrmem::pg {

using Deadline = std::chrono::steady_clock::time_point;

// The connection is of no more use, but another may be.
class Lost : public Unreachable {
 public:
  enum class Cause : std::uint8_t {
    kAbsent,   // Nothing listens there.
    kPassing,  // The server is starting, full or silent, or has gone away.
    kStandby,  // It takes no writes.
  };

  Lost(const std::string& message, Cause cause) : Unreachable(message), cause_(cause) {}
  Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

// Statements queue up, and travel together when their rows are needed. None is prepared, so a
// pooler may give each transaction another server. For one thread at a time.
class Connection {
 public:
  // Every failure is an Error that starts with `name`. Of several hosts, it takes one that can
  // write if there is one.
  Connection(std::string name, const std::string& url, Deadline deadline);

  // Sends a statement that takes no time. If its reply has not come by the deadline, the next
  // wait() gives up, though the statements after it may take as long as they need.
  void begin(const std::string& statement);
  void set_deadline(Deadline deadline) { deadline_ = deadline; }

  template <typename... Values>
  Rows send(const std::string& statement, const Values&... values) {
    return send_all(statement, {address_of(values)...});
  }

  // One round trip.
  void wait();

  // False if the connection can no longer be used.
  bool roll_back();

  const std::string& name() const { return name_; }

  int format = 0;  // Of the bank, as its transactions expect it.

 private:
  // A temporary that the caller makes for it lasts to the end of the caller's statement.
  static const Value* address_of(const Value& value) { return &value; }

  Rows send_all(const std::string& statement, std::initializer_list<const Value*> values);
  bool connect(const std::string& url, const char* kind);
  void await_first_reply();
  void check_sent(int status) const;
  [[noreturn]] void fail(const pg_result* result) const;

  std::string name_;
  std::shared_ptr<pg_conn> handle_;
  std::vector<std::shared_ptr<Rows::Result>> pending_;
  Deadline deadline_;
  bool expects_quick_reply_ = false;
};

}  // namespace ocrmem::pg

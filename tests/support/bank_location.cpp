#include "support/bank_location.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <gtest/gtest.h>
#include <sqlite3.h>
#include <unistd.h>

#include <format>

#include "ocrmem/store.h"
#include "support/process.h"

namespace ocrmem::test {
namespace {

const char* server_url() { return secure_getenv("OCRMEM_TEST_SERVER"); }

std::string run_client(const char* program, std::vector<std::string> arguments) {
  const Outcome outcome = run_program(program, std::move(arguments));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return outcome.out;
}

}  // namespace

bool is_on_postgres() { return server_url() != nullptr; }

fs::path new_bank_location(const fs::path& file) {
  if (!is_on_postgres()) return file;
  static int count = 0;
  const auto name_of = [](int number) { return std::format("test_{}_{}", getpid(), number); };
  const std::string name = name_of(++count);
  run_client("psql", {"-Xq", "-d", server_url(), "-c", "CREATE DATABASE " + name, "-c",
                      std::format("DROP DATABASE IF EXISTS {} (FORCE)", name_of(count - 1))});
  return absl::StrReplaceAll(server_url(), {{"/postgres?", "/" + name + "?"}});
}

void run_sql(const fs::path& location, const std::string& statements) {
  if (is_url(location.native())) {
    run_client("psql", {"-Xq", "-d", location, "-c", "SET search_path = ocrmem; " + statements});
    return;
  }
  sqlite3* connection = nullptr;
  sqlite3_open(location.c_str(), &connection);
  EXPECT_EQ(sqlite3_exec(connection, statements.c_str(), nullptr, nullptr, nullptr), SQLITE_OK)
      << sqlite3_errmsg(connection);
  sqlite3_close(connection);
}

std::string stored_bytes(const fs::path& location) {
  std::string bytes;
  if (!is_url(location.native())) {
    for (const char* ending : {"", "-wal", "-shm"}) {
      if (fs::exists(location.native() + ending))
        bytes += run_client("cat", {location.native() + ending});
    }
    return bytes;
  }
  for (const std::string_view field : absl::StrSplit(
           run_client("pg_dump", {"--data-only", "-d", location}), absl::ByAnyChar("\t\n"))) {
    std::string decoded;
    if (field.starts_with(R"(\\x)") && absl::HexStringToBytes(field.substr(3), &decoded))
      bytes += decoded + '\n';
  }
  return bytes;
}

}  // namespace ocrmem::test

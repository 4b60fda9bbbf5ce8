#include "store/postgres/connection.h"

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <format>
#include <utility>

#include "store/postgres/libpq.h"

namespace ocrmem::pg {
namespace {

constexpr int kBinary = 1;

// The URL comes last, so it may override these. They notice a dead network in half a minute.
constexpr auto kSettingNames = std::to_array<const char*>(
    {"fallback_application_name", "connect_timeout", "keepalives_idle", "keepalives_interval",
     "tcp_user_timeout", "target_session_attrs", "dbname", nullptr});
// However little patience is left, a server that is well has this long to answer.
constexpr std::chrono::milliseconds kShortestWait{900};
constexpr std::chrono::seconds kLongestWaitForHost{10};

std::chrono::milliseconds time_until(Deadline deadline) {
  return std::max(kShortestWait,
                  std::chrono::ceil<std::chrono::milliseconds>(deadline - Deadline::clock::now()));
}

// The server is starting or has too many clients, or a pooler has. A pooler's words are never
// translated.
bool is_passing_refusal(std::string_view verbose) {
  return std::ranges::any_of(std::array{"57P03", "53300", "no more connections",
                                        "server login has been failing", "cannot connect"},
                             [&](const char* sign) { return absl::StrContains(verbose, sign); });
}

std::string message_of(const std::string& name, std::string_view cause) {
  return std::format(
      "{}: {}", name,
      absl::StrJoin(absl::StrSplit(cause, absl::ByAnyChar("\n\t"), absl::SkipEmpty()), " "));
}

ErrorCode code_of(std::string_view state) {
  if (state == "55P03" || state == "57014" || state.starts_with("40")) return ErrorCode::kBusy;
  if (state == "OM001") return ErrorCode::kNotABank;  // Raised by ocrmem.enter().
  // Our statements are sound, so a table is missing or altered.
  if (state == "42P01" || state == "42703" || state == "42883" || state == "3F000" ||
      state == "XX001" || state == "XX002" || state.starts_with("23"))
    return ErrorCode::kDamaged;
  return ErrorCode::kIo;
}

}  // namespace

Connection::Connection(std::string name, const std::string& url, Deadline deadline)
    : name_(std::move(name)), deadline_(deadline) {
  const Libpq& pq = Libpq::get();
  const Deadline start = Deadline::clock::now();
  const bool has_several_hosts = absl::StrContains(name_.substr(0, name_.rfind('/')), ',');
  if (!(has_several_hosts && connect(url, "read-write")) && !connect(url, nullptr)) {
    const std::string message = message_of(name_, pq.errorMessage(handle_.get()));
    if (Deadline::clock::now() - start >= kShortestWait) throw Lost(message, Lost::Cause::kPassing);
    // Only a verbose message has the server's code, and only a second try can be verbose.
    pq.setErrorVerbosity(handle_.get(), PQERRORS_VERBOSE);
    pq.reset(handle_.get());
    const std::string_view verbose = pq.errorMessage(handle_.get());
    if (pq.status(handle_.get()) == CONNECTION_OK || is_passing_refusal(verbose))
      throw Lost(message, Lost::Cause::kPassing);
    if (absl::StrContains(verbose, "FATAL") || absl::StrContains(verbose, "fe_sendauth"))
      throw Error(ErrorCode::kIo, message);
    throw Lost(message, Lost::Cause::kAbsent);
  }
  pq.setNoticeProcessor(handle_.get(), [](void*, const char*) {}, nullptr);
  check_sent(pq.enterPipelineMode(handle_.get()));
}

bool Connection::connect(const std::string& url, const char* kind) {
  const Libpq& pq = Libpq::get();
  const std::string seconds = std::to_string(
      std::min(kLongestWaitForHost, std::chrono::ceil<std::chrono::seconds>(time_until(deadline_)))
          .count());
  const std::array<const char*, kSettingNames.size()> settings = {
      "ocrmem", seconds.c_str(), "15", "5", "30000", kind, url.c_str(), nullptr};
  handle_.reset(pq.connectdbParams(kSettingNames.data(), settings.data(), 1), pq.finish);
  return pq.status(handle_.get()) == CONNECTION_OK;
}

void Connection::begin(const std::string& statement) {
  send(statement);
  check_sent(Libpq::get().sendFlushRequest(handle_.get()));
  expects_quick_reply_ = true;
}

void Connection::await_first_reply() {
  pollfd reply{.fd = Libpq::get().socket(handle_.get()), .events = POLLIN};
  const Deadline end = Deadline::clock::now() + time_until(deadline_);
  int ready = 0;
  do {
    ready =
        poll(&reply, 1, static_cast<int>(std::min<std::int64_t>(time_until(end).count(), INT_MAX)));
  } while (ready < 0 && errno == EINTR);
  if (ready == 0) throw Lost(name_ + ": the server does not answer", Lost::Cause::kPassing);
}

Rows Connection::send_all(const std::string& statement,
                          std::initializer_list<const Value*> values) {
  std::vector<Oid> types;
  std::vector<const char*> bytes;
  std::vector<int> sizes;
  for (const Value* value : values) {
    types.push_back(value->type());
    bytes.push_back(value->is_null() ? nullptr : value->bytes().data());
    sizes.push_back(static_cast<int>(value->bytes().size()));
  }
  const std::vector formats(values.size(), kBinary);
  check_sent(Libpq::get().sendQueryParams(handle_.get(), statement.c_str(),
                                          static_cast<int>(values.size()), types.data(),
                                          bytes.data(), sizes.data(), formats.data(), kBinary));
  return Rows(pending_.emplace_back(std::make_shared<Rows::Result>()));
}

void Connection::wait() {
  const Libpq& pq = Libpq::get();
  const auto receive = [&] { return Rows::Result(pq.getResult(handle_.get()), pq.clear); };
  const auto awaited = std::exchange(pending_, {});
  check_sent(pq.pipelineSync(handle_.get()));
  if (std::exchange(expects_quick_reply_, false) && pq.isBusy(handle_.get()) != 0)
    await_first_reply();
  Rows::Result failure;
  for (const auto& result : awaited) {
    while (Rows::Result next = receive()) {
      if (!failure && pq.resultStatus(next.get()) == PGRES_FATAL_ERROR) failure = next;
      *result = std::move(next);
      if (pq.status(handle_.get()) != CONNECTION_OK) fail(failure.get());
    }
  }
  if (pq.resultStatus(receive().get()) != PGRES_PIPELINE_SYNC) fail(nullptr);
  if (failure) fail(failure.get());
}

bool Connection::roll_back() try {
  send("ROLLBACK");
  wait();
  return true;
} catch (const Error&) {
  return false;
}

void Connection::check_sent(int status) const {
  if (status != 1) fail(nullptr);
}

// Only the primary message is shown, since the detail may quote a row.
void Connection::fail(const pg_result* result) const {
  const Libpq& pq = Libpq::get();
  const char* state = pq.resultErrorField(result, PG_DIAG_SQLSTATE);
  const char* primary = pq.resultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
  const std::string cause = primary != nullptr ? primary : pq.errorMessage(handle_.get());
  if (state == nullptr || pq.status(handle_.get()) != CONNECTION_OK)
    throw Lost(message_of(name_, "the connection was lost: " + cause), Lost::Cause::kPassing);
  if (std::string_view(state) == "25006")
    throw Lost(message_of(name_, cause), Lost::Cause::kStandby);
  const ErrorCode code = code_of(state);
  throw Error(
      code, message_of(name_, code == ErrorCode::kDamaged ? "the bank is damaged: " + cause
                              : code == ErrorCode::kBusy
                                  ? "another connection is holding the bank; retry later: " + cause
                                  : cause));
}

}  // namespace ocrmem::pg

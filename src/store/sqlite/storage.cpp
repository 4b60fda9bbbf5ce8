#include "store/storage.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_replace.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

#include "store/pool.h"
#include "store/sqlite/chore.h"
#include "store/sqlite/erasing.h"
#include "store/sqlite/locks.h"
#include "store/sqlite/schema.h"
#include "store/sqlite/session.h"

namespace ocrmem::sql {
namespace {

namespace fs = std::filesystem;

void check_path(const fs::path& path, bool create) {
  std::error_code ignored;
  if (path.empty() || path.native().find('\0') != std::string::npos) {
    throw Error(ErrorCode::kInvalidArgument, "the bank's path is empty or holds a NUL byte");
  }
  if (fs::is_directory(path, ignored)) {
    throw Error(ErrorCode::kNotABank, path.string() + ": a folder, not a bank");
  }
  if (!create && fs::status(path, ignored).type() == fs::file_type::not_found) {
    throw Error(ErrorCode::kNotFound, path.string() + ": there is no bank here");
  }
  // SQLite takes a file of one byte for an empty database.
  if (fs::file_size(path, ignored) == 1) {
    throw Error(ErrorCode::kNotABank, path.string() + ": not an ocrmem bank");
  }
}

// A WAL reader makes files beside the bank, and one that cannot write leaves them there, where they
// shut out writers. So unless a writer has made them, such a reader takes the file as it stands.
bool must_be_read_as_it_stands(const fs::path& path) {
  std::error_code absent;
  const fs::path file = fs::canonical(path, absent);
  return !absent &&
         (access(file.c_str(), W_OK) != 0 || access(file.parent_path().c_str(), W_OK) != 0) &&
         !fs::exists(file.native() + "-wal", absent);
}

// SQLite gives the files beside a bank the bank's mode. If this fails, so will SQLite, and say why.
void create_for_owner(const fs::path& path) {
  std::error_code ignored;
  if (fs::exists(path, ignored)) return;
  const int file = ::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file >= 0) ::close(file);
}

// A bank's file. Each caller borrows a connection of its own, so readers never wait.
class File final : public Storage {
 public:
  File(const fs::path& path, const StoreOptions& options) : Storage(options), name_(path.string()) {
    const bool creates = options.create && !options.read_only;
    check_path(path, creates);
    path_ = fs::absolute(path);
    if (creates) create_for_owner(path_);
    secure_locks_of(path_);
    const bool is_frozen = must_be_read_as_it_stands(path_);
    auto connection = connect(is_frozen, creates ? SQLITE_OPEN_CREATE : 0);
    prepare_bank(*connection, options);
    if (configure_connection(*connection) && !is_frozen) pool_.give_back(std::move(connection));
  }

  void write(Scopes /*scopes*/, const std::function<void(Writer&)>& work) override {
    run_writer(std::nullopt, [&](Connection& connection) {
      Session session(connection);
      work(session);
    });
  }

  void write_at_length(Scopes /*scopes*/, const std::function<void(Writer&)>& work) override {
    run_writer(std::nullopt, [&](Connection& connection) {
      const UpkeepSign sign(connection);
      Session session(connection);
      work(session);
    });
  }

  void write_if_possible(std::string_view /*scope*/,
                         const std::function<void(Writer&)>& work) override try {
    run_writer(kPatienceOfRecall, [&](Connection& connection) {
      Session session(connection);
      work(session);
    });
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kBusy && error.code() != ErrorCode::kIo) throw;
  }

  std::int64_t erase() override { return erase_within(std::nullopt); }

  // A rewrite holds up writers, so the pause before it is several times its length.
  void erase_soon() override {
    constexpr std::uintmax_t kSmallBytes = 4 << 20;
    constexpr std::uintmax_t kBytesPerMillisecond = 10'000;
    std::error_code absent;
    std::uintmax_t bytes = fs::file_size(path_, absent);
    if (const auto logged = fs::file_size(path_.native() + "-wal", absent); !absent)
      bytes = std::max(bytes, logged);
    if (bytes > kSmallBytes || !try_to_erase(kPatienceOfRecall))
      erasure_.request(std::chrono::seconds(1) +
                       std::chrono::milliseconds(bytes / kBytesPerMillisecond));
  }

  void await_erasure() override { erasure_.wait(); }

  void rebuild() override {
    run_writer(std::nullopt, [](Connection& connection) {
      const UpkeepSign sign(connection);
      rebuild_derived(connection);
    });
  }

  void copy_to(const fs::path& file) override {
    use(std::nullopt, [&](Connection& connection) { copy_without_removed(connection, file); });
    fs::permissions(file, fs::status(path_).permissions() | fs::perms::owner_write);
  }

 private:
  // With none, a call has the patience that the options give it.
  using Haste = std::optional<std::chrono::milliseconds>;

  void run_reader(Snapshots /*snapshots*/, const std::function<void(Reader&)>& work) override {
    use(std::nullopt, [&](Connection& connection) {
      const Transaction transaction(connection, Transaction::Kind::kRead);
      Session session(connection);
      work(session);
    });
  }

  void run_writer(Haste haste, const std::function<void(Connection&)>& work) {
    use(haste, [&](Connection& connection) {
      require_writable(connection);
      Transaction transaction(connection, Transaction::Kind::kWrite);
      work(connection);
      transaction.commit();
    });
  }

  void require_writable(const Connection& connection) const {
    if (options().read_only || connection.is_read_only())
      throw Error(ErrorCode::kIo, name_ + ": the bank is read-only");
  }

  std::int64_t erase_within(Haste haste) {
    std::int64_t count = 0;
    use(haste, [&](Connection& connection) {
      require_writable(connection);
      count = erase_removed(connection, haste.value_or(patience()));
    });
    return count;
  }

  // What it cannot erase goes on waiting, as the statistics show.
  bool try_to_erase(Haste haste) noexcept try {
    erase_within(haste);
    return true;
  } catch (const std::exception&) {
    return false;
  }

  void use(Haste haste, const std::function<void(Connection&)>& work) {
    auto connection = pool_.take<Connection>();
    bool lasts = true;
    if (!connection) {
      const bool is_frozen = must_be_read_as_it_stands(path_);
      connection = connect(is_frozen, 0);
      lasts = configure_connection(*connection) && !is_frozen;
    }
    set_patience(*connection, haste);
    // A frozen one would miss later writes. One whose rollback failed is closed, which ends it.
    const absl::Cleanup give_back = [&] {
      if (lasts && sqlite3_get_autocommit(connection->handle()) != 0)
        pool_.give_back(std::move(connection));
    };
    work(*connection);
  }

  void set_patience(Connection& connection, Haste haste) const {
    connection.set_busy_timeout(haste.value_or(patience()));
    connection.excuse_waits([this, is_patient = !haste && waits_for_upkeep()] {
      return is_patient && UpkeepSign::is_up(path_);
    });
  }

  std::shared_ptr<Connection> connect(bool is_frozen, int flags) const {
    const std::string uri =
        "file://" +
        absl::StrReplaceAll(path_.native(), {{"%", "%25"}, {"?", "%3F"}, {"#", "%23"}}) +
        (is_frozen ? "?immutable=1" : "");
    auto connection = std::make_shared<Connection>(name_, uri, SQLITE_OPEN_READWRITE | flags);
    set_patience(*connection, std::nullopt);
    return connection;
  }

  std::string name_;
  fs::path path_;
  Pool pool_;
  Chore erasure_{[this] { try_to_erase(std::nullopt); }};
};

}  // namespace
}  // namespace ocrmem::sql

std::shared_ptr<ocrmem::Storage> ocrmem::open_sqlite(const std::filesystem::path& path,
                                                     const StoreOptions& options) {
  return std::make_shared<sql::File>(path, options);
}

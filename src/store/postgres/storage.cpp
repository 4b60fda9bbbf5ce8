#include "store/storage.h"

#include <atomic>
#include <random>
#include <thread>

#include "store/copy.h"
#include "store/pool.h"
#include "store/postgres/schema.h"
#include "store/postgres/session.h"
#include "store/postgres/url.h"
#include "store/writing.h"

namespace ocrmem::pg {
namespace {

constexpr std::chrono::milliseconds kPauseToReconnect{50};
// A writer that has waited this long for a lock looks at who holds it.
constexpr std::chrono::milliseconds kLongestBlindWait{2500};

// A bank's schema in a database. Each caller borrows a connection of its own.
class Server final : public Storage {
 public:
  Server(const std::string& url, const StoreOptions& options)
      : Storage(options), url_(url), name_(name_of_url(url)) {
    use(patience(), [&](Connection& connection) {
      connection.format = format_ = prepare_schema(connection, options);
      Session(connection, Session::Kind::kSnapshotEach, patience()).removed_and_erased();
    });
    has_opened_ = true;
  }

  void write(Scopes scopes, const std::function<void(Writer&)>& work) override {
    run_writer(scopes, work);
  }

  void write_at_length(Scopes scopes, const std::function<void(Writer&)>& work) override {
    run_writer(scopes, work, Session::Kind::kLongWrite);
  }

  void write_if_possible(std::string_view scope, const std::function<void(Writer&)>& work) override
      try {
    if (options().read_only || is_standby_) return;
    use({}, [&](Connection& connection) {
      Session session(connection, Session::Kind::kWrite, kPatienceOfRecall, {&scope, 1});
      work(session);
      session.commit();
    });
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kBusy && error.code() != ErrorCode::kIo) throw;
  }

  // What it cannot erase goes on waiting, as the statistics show.
  void erase_soon() override try { erase(); } catch (const Error& error) {
    if (error.code() != ErrorCode::kBusy && error.code() != ErrorCode::kIo) throw;
  }

  // A block at a time, so that no writer waits for long.
  std::int64_t erase() override {
    std::int64_t removed = 0;
    std::int64_t erased = 0;
    std::vector<std::string> scopes;
    run_session(Session::Kind::kSnapshot, [&](Session& session) {
      std::tie(removed, erased) = session.removed_and_erased();
      scopes = session.scopes_to_purge();
    });
    for (const std::string_view scope : scopes) {
      for (bool more = true; more;)
        run_writer({&scope, 1}, [&](Session& session) { more = session.purge_a_block(scope); });
    }
    run_writer({}, [&](Session& session) { session.note_erased(removed); });
    return removed - erased;
  }

  void rebuild() override {
    for (const std::string_view scope : ask([](Reader& reader) { return reader.scopes(); })) {
      run_writer(
          {&scope, 1},
          [&](Session& session) {
            session.delete_derived(scope);
            derive_again(session, scope);
          },
          Session::Kind::kLongWrite);
    }
  }

  void copy_to(const std::filesystem::path& file) override {
    read([&](Reader& reader) {
      std::filesystem::resize_file(file, 0);
      copy_bank(reader, *open_sqlite(file, {}));
    });
  }

 private:
  void run_reader(Snapshots snapshots, const std::function<void(Reader&)>& work) override {
    run_session(
        snapshots == Snapshots::kOne ? Session::Kind::kSnapshot : Session::Kind::kSnapshotEach,
        work);
  }

  void run_session(Session::Kind kind, const std::function<void(Session&)>& work) {
    use(patience(), [&](Connection& connection) {
      // Another client may have migrated the bank.
      if (format_ != kFormatVersion)
        connection.format = format_ = prepare_schema(connection, {.read_only = true});
      Session session(connection, kind, patience());
      work(session);
      session.commit();
    });
  }

  void run_writer(Scopes scopes, const std::function<void(Session&)>& work,
                  Session::Kind kind = Session::Kind::kWrite) {
    if (options().read_only) throw Error(ErrorCode::kIo, name_ + ": the bank is read-only");
    for (Deadline deadline = Deadline::clock::now() + patience();;) {
      const auto left = [&] {
        return std::chrono::ceil<std::chrono::milliseconds>(deadline - Deadline::clock::now());
      };
      const Deadline end_of_wait =
          Deadline::clock::now() + std::min(left(), kLongestBlindWait) * 9 / 10;
      try {
        write_once(scopes, work, kind, left());
        return;
      } catch (const Error& error) {
        // If it came sooner, it is a limit of the server's own.
        if (error.code() != ErrorCode::kBusy || Deadline::clock::now() < end_of_wait) throw;
        bool is_upkeep = false;
        use(left(), [&](Connection& connection) {
          is_upkeep = Session::look_into_wait(connection, scopes);
        });
        if (is_upkeep && waits_for_upkeep()) deadline = Deadline::clock::now() + patience();
        if (left().count() <= 0) throw;
      }
    }
  }

  // The receipt is looked for under the same locks, so a commit that is still under way is seen.
  void write_once(Scopes scopes, const std::function<void(Session&)>& work, Session::Kind kind,
                  std::chrono::milliseconds patience) {
    std::random_device random;
    const std::int64_t token = std::uniform_int_distribution<std::int64_t>()(random);
    bool is_in_doubt = false;
    try {
      use(patience, [&](Connection& connection) {
        Session session(connection, kind,
                        is_in_doubt ? patience : std::min(patience, kLongestBlindWait), scopes);
        if (!is_in_doubt || !session.has_receipt(token)) {
          is_in_doubt = false;
          work(session);
          session.leave_receipt(token);
        }
        try {
          session.commit();
        } catch (const Lost& lost) {
          is_in_doubt = is_in_doubt || lost.cause() != Lost::Cause::kStandby;
          throw;
        }
      });
      is_standby_ = false;
    } catch (const Error& error) {
      if (!is_in_doubt) throw;
      // Neither kBusy nor Unreachable, which would invite a second write.
      throw Error(ErrorCode::kIo,
                  std::string(error.what()) + ". The write may or may not have been stored");
    }
  }

  // An idle connection may have been dropped long ago, so another is tried whatever patience is
  // left. A bank that has never answered is waited for only if there is a server at its address.
  void use(std::chrono::milliseconds patience, const std::function<void(Connection&)>& work) {
    const Deadline deadline = Deadline::clock::now() + patience;
    for (;;) {
      auto connection = pool_.take<Connection>();
      const bool was_idle = connection != nullptr;
      try {
        if (!was_idle) connection = std::make_shared<Connection>(name_, url_, deadline);
        connection->set_deadline(deadline);
        connection->format = format_;
        run(std::move(connection), work);
        return;
      } catch (const Lost& lost) {
        if (lost.cause() == Lost::Cause::kStandby) is_standby_ = true;
        if (was_idle) continue;
        if (Deadline::clock::now() >= deadline ||
            (!has_opened_ && lost.cause() == Lost::Cause::kAbsent))
          throw;
        std::this_thread::sleep_for(kPauseToReconnect);
      }
    }
  }

  void run(std::shared_ptr<Connection> connection, const std::function<void(Connection&)>& work) {
    try {
      work(*connection);
    } catch (const Lost&) {
      throw;
    } catch (...) {
      if (connection->roll_back()) pool_.give_back(std::move(connection));
      throw;
    }
    pool_.give_back(std::move(connection));
  }

  std::string url_;
  std::string name_;
  bool has_opened_ = false;
  std::atomic<int> format_ = kFormatVersion;
  // A recall then does not try to write, which would cost it its connection.
  std::atomic<bool> is_standby_ = false;
  Pool pool_;
};

}  // namespace
}  // namespace ocrmem::pg

std::shared_ptr<ocrmem::Storage> ocrmem::open_postgres(const std::string& url,
                                                       const StoreOptions& options) {
  return std::make_shared<pg::Server>(url, options);
}

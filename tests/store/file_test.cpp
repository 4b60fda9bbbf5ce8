#include <dlfcn.h>
#include <sqlite3.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <sstream>
#include <thread>

#include "ocrmem/logs.h"
#include "support/process.h"
#include "support/testing.h"

namespace {

std::optional<std::uint64_t> pretended_free_bytes;

}  // namespace

// Stands in for the system's, which std::filesystem::space calls.
extern "C" [[gnu::visibility("default")]] int statvfs(
    const char* path,
    struct statvfs*
        status) noexcept {  // NOLINT(readability-inconsistent-declaration-parameter-name)
  const int result =
      reinterpret_cast<decltype(statvfs)*>(dlsym(RTLD_NEXT, "statvfs"))(path, status);
  if (result == 0 && pretended_free_bytes)
    status->f_bavail = *pretended_free_bytes / status->f_frsize;
  return result;
}

namespace ocrmem::test {
namespace {

using namespace std::chrono_literals;
class BankFile : public BankTest {
 protected:
  void SetUp() override { SKIP_ON_POSTGRES(); }
};

// Another program, in the middle of a read.
std::shared_ptr<sqlite3> start_reading(const fs::path& path) {
  sqlite3* reader = nullptr;
  sqlite3_open(path.c_str(), &reader);
  sqlite3_exec(reader, "BEGIN; SELECT * FROM body", nullptr, nullptr, nullptr);
  return {reader, sqlite3_close};
}

// Root may write to any file, so `work` runs as someone else, who is given the folder.
void as_a_plain_user(const fs::path& folder, const std::function<bool()>& work) {
  constexpr uid_t kNobody = 65534;
  const pid_t child = fork();
  if (child == 0) {
    const bool is_plain =
        geteuid() != 0 || (chown(folder.c_str(), kNobody, kNobody) == 0 && setuid(kNobody) == 0);
    _exit(is_plain && work() ? 0 : 1);
  }
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

std::string first_release_bank() {
  return read_file(source_path("tests/fixtures/banks/format-1.bank"));
}

std::string export_of(const Store& store) {
  std::ostringstream lines;
  export_steps(store, lines);
  return lines.str();
}

TEST_F(BankFile, IsNotRewrittenForNothing) {
  store_.add({.text = "valve"});
  const std::string before = stored_bytes(path_).substr(0, fs::file_size(path_));
  const std::uintmax_t logged = fs::file_size(path_.native() + "-wal");
  EXPECT_EQ(store_.forget({.scope = "default", .ids = {{"absent"}}}), 0);
  EXPECT_EQ(store_.compact().erased, 0);
  EXPECT_TRUE(stored_bytes(path_).starts_with(before));
  EXPECT_EQ(fs::file_size(path_.native() + "-wal"), logged);
}

TEST_F(BankFile, AReaderThatKeepsTheBytesIsAnError) {
  store_.add({.text = "zyxwvut"});
  auto reader = start_reading(path_);
  Store hasty = Store::open(path_, {.busy_timeout = 50ms});
  EXPECT_TRUE(fails(ErrorCode::kBusy, "forget again",
                    [&] { hasty.forget({.scope = "default", .all = true}); }));
  EXPECT_EQ(hasty.stats().waiting, 1);
  reader.reset();
  hasty.forget({.scope = "default", .all = true});
  EXPECT_THAT(stored_bytes(path_), Not(HasSubstr("zyxwvut")));
}

TEST_F(BankFile, WritersPassWhileForgetWaitsForAReader) {
  store_.add({.id = "a", .text = "zyxwvut"});
  auto reader = start_reading(path_);
  std::atomic<bool> has_forgotten = false;
  std::jthread forgetting([&] {
    store_.forget({.scope = "default", .ids = {{"a"}}});
    has_forgotten = true;
  });
  while (store_.get("default", "a")) std::this_thread::yield();
  Store writer = Store::open(path_, {.busy_timeout = 5s});
  for (int i = 0; i < 10; ++i) {
    std::this_thread::sleep_for(30ms);
    EXPECT_NO_THROW(writer.add({.text = "valve"}));
  }
  EXPECT_FALSE(has_forgotten);
  reader.reset();
  forgetting.join();
  EXPECT_THAT(stored_bytes(path_), Not(HasSubstr("zyxwvut")));
}

TEST_F(BankFile, ARewriteThatHasNoRoomIsNotBegun) {
  store_.add({.id = "big", .text = repeat("iVBORw0K", 750'000)});
  store_.add({.id = "a", .text = "zyxwvut"});
  const auto size = [&] { return fs::file_size(path_) + fs::file_size(path_.native() + "-wal"); };
  const std::uintmax_t before = size();
  pretended_free_bytes = 7'000'000;
  EXPECT_TRUE(fails(ErrorCode::kIo, fs::canonical(folder_.path()).string() + " lacks 5.",
                    [&] { store_.forget({.scope = "default", .ids = {{"a"}}}); }));
  pretended_free_bytes.reset();
  EXPECT_LE(size(), before);
  EXPECT_EQ(store_.get("default", "a"), std::nullopt);
  EXPECT_EQ(store_.compact().erased, 1);
}

TEST_F(BankFile, ABackupIsAsPrivateAsTheBank) {
  store_.add({.text = "valve"});
  using enum fs::perms;
  for (const fs::perms mode : {owner_read | owner_write, owner_read | owner_write | group_read}) {
    fs::permissions(path_, mode);
    store_.backup(folder_ / "copy.db");
    EXPECT_EQ(fs::status(folder_ / "copy.db").permissions(), mode);
    fs::remove(folder_ / "copy.db");
  }
}

TEST(ReadOnlyBank, LeavesNothingBehindAndSeesLaterWrites) {
  const TempFolder folder;
  const fs::path path = folder / "bank.db";
  as_a_plain_user(folder.path(), [&] {
    Store::open(path).add({.text = "valve 7"});
    fs::permissions(path, fs::perms::owner_read);
    Store reader = Store::open(path);
    const bool refuses = fails(ErrorCode::kIo, "read-only", [&] { reader.add({}); });
    const bool reads = reader.list().size() == 1 && !fs::exists(path.native() + "-shm");
    fs::permissions(path, fs::perms::owner_write, fs::perm_options::add);
    Store::open(path).add({.text = "valve 8"});
    return refuses && reads && reader.list().size() == 2;
  });
}

TEST(ReadOnlyBank, OfTheFirstFormatIsReadAsItIs) {
  const TempFolder folder;
  const std::string upgraded =
      export_of(Store::open(folder.write("upgraded.db", first_release_bank())));
  const fs::path path = folder.write("bank.db", first_release_bank());
  using enum fs::perms;
  fs::permissions(path, owner_read | group_read | others_read);
  as_a_plain_user(folder.path(), [&] {
    const MemoryBank bank = MemoryBank::open(path, {.text_locator = make_bm25_locator()});
    return export_of(bank.store()) == upgraded && bank.store().check().empty() &&
           bank.store().stats().format_version == 1 && bank.recall("locker").hits.at(0).step == "b";
  });
}

TEST_F(BankFile, ReplacedTextWaitsInALargeBankButNotForLong) {
  store_.add({.id = "big", .text = repeat("iVBORw0K", 750'000)});
  const auto replace = [&](Store& store, const std::string& word) {
    store.add({.id = word.substr(0, 1), .text = "door code " + word});
    store.add({.id = word.substr(0, 1), .text = "no code"}, {.replace = true});
  };
  replace(store_, "zebraquartz");
  store_.await_erasure();
  EXPECT_THAT(stored_bytes(path_), Not(HasSubstr("ebraquartz")));
  {
    Store brief = Store::open(path_);
    replace(brief, "yakjasper");
  }
  EXPECT_THAT(stored_bytes(path_), Not(HasSubstr("akjasper")));
  store_.add({.id = "x", .text = "door code wolfonyx"});
  EXPECT_EQ(run_ocrmem({"add", "--bank", path_, "--replace", "--id", "x", "no code"}).out, "x\n");
  EXPECT_TRUE(eventually([&] { return store_.stats().waiting == 0; }));
  EXPECT_THAT(stored_bytes(path_), Not(HasSubstr("olfonyx")));
}

// A plain lock is lost when any descriptor of its file is closed. The next process to leave would
// then take itself for the last, and delete the log that this one goes on writing to.
TEST_F(BankFile, ItsLocksOutliveOtherCodeThatOpensTheFile) {
  store_.add({.id = "a"});
  for (const char* ending : {"", "-shm"}) read_file(path_.native() + ending);
  ASSERT_EQ(run_ocrmem({"add", "--bank", path_, "--id", "b", "x"}).status, 0);
  store_.add({.id = "c"});
  EXPECT_EQ(run_ocrmem({"get", "--bank", path_, "c"}).status, 0);
  EXPECT_THAT(ids_of(store_.list()), ElementsAre("a", "b", "c"));
}

TEST_F(BankFile, ABackupWithNoRoomBlamesItsOwnDiskAndLeavesNothing) {
  const TempFolder elsewhere;
  store_.add({.text = repeat("valve ", 50'000)});
  const Outcome outcome =
      run_program("sh", {"-c", R"(trap "" XFSZ; ulimit -f 100; exec "$0" backup --bank "$1" "$2")",
                         build_path("bin/ocrmem"), path_, elsewhere / "copy.db"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr(elsewhere.path().string() + " has no room"),
                                 Not(HasSubstr(path_.string()))));
  EXPECT_TRUE(fs::is_empty(elsewhere.path()));
}

}  // namespace
}  // namespace ocrmem::test

#include <poll.h>
#include <sqlite3.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <set>
#include <thread>

#include "support/faulty_disk.h"
#include "support/testing.h"

namespace ocrmem::test {
namespace {

Step numbered(int number) {
  return {.id = std::to_string(number),
          .text = repeat(std::format("step {} ", number), number % 7 == 3 ? 1000 : 2),
          .time = parse_time("2031-03-01"),
          .images = {{.bytes = std::to_string(number % 3)}}};
}

void rewrite(Store& store) {
  store.add({.scope = "other"});
  store.forget({.scope = "other", .all = true});
}

void expect_whole(const fs::path& path, const std::vector<int>& acknowledged) {
  const Store store = Store::open(path);
  for (const int number : acknowledged)
    ASSERT_EQ(store.get("default", std::to_string(number)), numbered(number));
  ASSERT_THAT(store.check(), IsEmpty());
}

// Runs `work` in a child process.
pid_t start(const std::function<void()>& work) {
  const pid_t child = fork();
  if (child != 0) return child;
  try {
    work();
  } catch (const Error& error) {
    _exit(static_cast<int>(error.code()));
  }
  _exit(0);
}

int finish(pid_t child) {
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

// Adds steps until it is stopped, and tells the parent of each that is acknowledged.
class Writer {
 public:
  Writer(const fs::path& path, int first, const std::function<void()>& prepare = [] {}) {
    EXPECT_EQ(pipe(pipe_.data()), 0);
    child = start([&] {
      prepare();
      Store store = Store::open(path);
      for (int number = first;; ++number) {
        store.add(numbered(number));
        if (write(pipe_[1], &number, sizeof number) < 0) return;
        if (number % 50 == 4) rewrite(store);
      }
    });
    close(pipe_[1]);
  }

  void wait_for_a_step() const {
    pollfd acknowledgements{.fd = pipe_[0], .events = POLLIN};
    poll(&acknowledgements, 1, -1);
  }

  void read_acknowledged(std::vector<int>& numbers) const {
    for (int number = 0; read(pipe_[0], &number, sizeof number) > 0;) numbers.push_back(number);
    close(pipe_[0]);
  }

  pid_t child = 0;

 private:
  std::array<int, 2> pipe_{};
};

TEST(Durability, TwoHundredKillsLoseNothing) {
  std::mt19937 random(1);
  std::size_t total = 0;
  for (int bank = 0; bank < 10; ++bank) {
    const TempFolder folder;
    std::vector<int> acknowledged;
    for (int round = 0; round < 20; ++round) {
      const Writer writer(folder / "bank.db", 10'000 * round);
      // On a busy machine, the other rounds' kills may all come before the first write.
      if (round % 4 == 3) writer.wait_for_a_step();
      std::this_thread::sleep_for(
          std::chrono::microseconds(random() % (round == 0 ? 5'000 : 60'000)));
      kill(writer.child, SIGKILL);
      ASSERT_EQ(finish(writer.child), -SIGKILL);
      writer.read_acknowledged(acknowledged);
    }
    expect_whole(folder / "bank.db", acknowledged);
    total += acknowledged.size();
  }
  EXPECT_GT(total, 0);
}

void fail_each_operation_in_turn(int status, bool lasting) {
  const FaultyDisk disk;
  for (int nth = 1;; ++nth) {
    const TempFolder folder;
    std::vector<int> acknowledged;
    FaultyDisk::fail(nth, status, lasting);
    try {
      Store store = Store::open(folder / "bank.db");
      for (int number = 2; number < 5; ++number) {
        store.add(numbered(number));
        acknowledged.push_back(number);
        EXPECT_FALSE(FaultyDisk::log_is_unsynced());
        if (number == 3) rewrite(store);
      }
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::kIo) << nth << ": " << error.what();
    }
    const bool failed = FaultyDisk::mend();
    expect_whole(folder / "bank.db", acknowledged);
    if (failed) continue;
    EXPECT_GT(nth, 100);
    return;
  }
}

TEST(Durability, EachWriteAndSyncFailsInTurn) {
  fail_each_operation_in_turn(SQLITE_IOERR_WRITE, false);
}

TEST(Durability, TheDiskFillsAtEachWriteInTurn) { fail_each_operation_in_turn(SQLITE_FULL, true); }

TEST(Durability, TheSystemRefusesToGrowTheFile) {
  const TempFolder folder;
  const Writer writer(folder / "bank.db", 0, [] {
    const rlimit limit{400'000, 400'000};
    std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &limit);
  });
  std::vector<int> acknowledged;
  writer.read_acknowledged(acknowledged);
  EXPECT_EQ(finish(writer.child), static_cast<int>(ErrorCode::kIo));
  EXPECT_THAT(acknowledged, Not(IsEmpty()));
  expect_whole(folder / "bank.db", acknowledged);
}

TEST(Processes, EightShareABankThatDoesNotExistYet) {
  const TempFolder folder;
  std::vector<pid_t> children(8);
  for (int process = 0; process < 8; ++process) {
    children[process] = start([&] {
      Store store = Store::open(folder / "bank.db");
      store.add({.scope = "shared", .id = "e1", .text = "same"});
      for (int i = 0; i < 200; ++i) store.add({.text = std::format("{} {}", process, i)});
    });
  }
  for (const pid_t child : children) EXPECT_EQ(finish(child), 0);
  const Store store = Store::open(folder / "bank.db");
  std::multiset<std::string> texts;
  for (const Step& step : store.list({.limit = 9999})) texts.insert(step.text);
  EXPECT_THAT(texts, SizeIs(1600));
  EXPECT_EQ(std::ranges::adjacent_find(texts), texts.end());
  EXPECT_THAT(store.list({.scope = "shared"}), SizeIs(1));
}

}  // namespace
}  // namespace ocrmem::test

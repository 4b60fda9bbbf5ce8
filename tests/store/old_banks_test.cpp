#include <sys/wait.h>
#include <unistd.h>

#include <format>
#include <regex>
#include <sstream>

#include "ocrmem/logs.h"
#include "support/faulty_disk.h"
#include "support/import_test.h"
#include "support/process.h"

// Each bank in tests/fixtures/banks was written by a release, and the file beside it is that
// release's export of it.
namespace ocrmem::test {
namespace {

fs::path fixture(const std::string& name) { return source_path("tests/fixtures/banks") / name; }

std::string exported_steps(const Store& store) {
  std::ostringstream lines;
  export_steps(store, lines);
  return lines.str();
}

// Without what this release has added to an export, and what the first one left out.
std::string steps_alone(const std::string& lines) {
  static const std::regex kUpkeep(
      R"re("export_begins":\d,|,"export_ends":true|,"(session|stored)":"[^"]*"|,"(forgotten|logs)":\[[^\]]*\])re");
  return std::regex_replace(lines, kUpkeep, "");
}

class OldBank : public testing::TestWithParam<const char*> {
 protected:
  fs::path copy(const std::string& name = "bank.db") const {
    return folder_.write(name, read_file(fixture(GetParam() + std::string(".bank"))));
  }

  TempFolder folder_;
  std::string whole_ = steps_alone(read_file(fixture(GetParam() + std::string(".jsonl"))));
};

INSTANTIATE_TEST_SUITE_P(Releases, OldBank,
                         testing::Values("format-1", "format-2", "hook-1", "hook-2"));

TEST_P(OldBank, OpensWhole) {
  const Store store = Store::open(copy());
  EXPECT_EQ(steps_alone(exported_steps(store)), whole_);
  EXPECT_THAT(store.check(), IsEmpty());
  EXPECT_EQ(store.stats().format_version, 3);
}

TEST_P(OldBank, IsLeftAsItIsByAPeek) {
  const fs::path path = copy();
  const std::string before = read_file(path);
  const std::string scope = std::string(GetParam()).starts_with("hook") ? "/shop" : "default";
  EXPECT_THAT(run_ocrmem({"recall", "--bank", path, "--scope", scope, "--peek", "locker"}).out,
              HasSubstr("locker 52"));
  EXPECT_EQ(run_ocrmem({"view", "--bank", path, "--scope", scope, "locker"}).status, 0);
  EXPECT_EQ(steps_alone(exported_steps(Store::open(path, {.read_only = true}))), whole_);
  EXPECT_TRUE(folder_.all_bytes() == before);
}

TEST_P(OldBank, LosesNothingWhereverItsMigrationIsKilled) {
  for (int nth = 1;; ++nth) {
    const fs::path path = copy(std::format("{}.db", nth));
    const pid_t child = fork();
    if (child == 0) {
      const FaultyDisk disk;
      FaultyDisk::kill_at(nth);
      Store::open(path);
      _exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    const Store store = Store::open(path);
    ASSERT_EQ(steps_alone(exported_steps(store)), whole_) << nth;
    ASSERT_THAT(store.check(), IsEmpty()) << nth;
    if (WIFSIGNALED(status)) continue;
    EXPECT_GT(nth, 20);
    return;
  }
}

TEST(OldBanks, KeepTheirRestoresAndTombstones) {
  for (const char* name : {"format-1.bank", "format-2.bank"}) {
    const TempFolder folder;
    const MemoryBank bank = MemoryBank::open(folder.write("bank.db", read_file(fixture(name))),
                                             {.text_locator = make_bm25_locator()});
    EXPECT_EQ(bank.recall("locker", {.asker = "reader"}).hits.at(0).resolution, kHighResolution);
    EXPECT_TRUE(bank.store().add({.id = "erased"}, {.revive = false}).forgotten);
  }
}

// The hook saw the sessions s1 and s2, whose transcripts are in hook-logs. Then s2 was forgotten.
TEST(OldBanks, OfAHookHaveSessionsAndNeitherDoubleNorRevive) {
  for (const char* name : {"hook-1.bank", "hook-2.bank"}) {
    const TempFolder folder;
    Store store = Store::open(folder.write("bank.db", read_file(fixture(name))));
    Import import({.scope = "/shop"});
    import.read(fixture("hook-logs"));
    const ImportReport report = import.commit(store);
    EXPECT_EQ(report.added, 0) << name;
    EXPECT_GE(report.repeated, 5) << name;
    EXPECT_THAT(report.warnings, ElementsAre(HasSubstr("older than this bank's upgrade")));
    store.forget({.scope = "/shop", .episode = "s1"});
    EXPECT_THAT(story_of(store.list({.scope = "/shop"})), IsEmpty()) << name;
  }
}

// These banks were made by the first release, from the logs beside them. In the second, it then
// forgot everything.
TEST(OldBanks, GetNothingAgainFromTheLogsThatTheFirstReleaseImported) {
  const fs::path fixtures = source_path("tests/fixtures/first_release");
  for (const char* name : {"imported.bank", "forgotten.bank"}) {
    const TempFolder folder;
    Store bank = Store::open(folder.write(name, read_file(fixtures / name)));
    const auto import = [&](const fs::path& logs, const ImportOptions& options = {}) {
      Import reading(options);
      reading.read(logs);
      return reading.commit(bank);
    };
    const ImportReport report = import(fixtures / "logs");
    // It passed over two of Grok's messages, which are new unless they may have been forgotten.
    const std::size_t passed_over = name == std::string("imported.bank") ? 2 : 0;
    EXPECT_EQ(report.added, passed_over) << name;

    EXPECT_THAT(report.warnings, ElementsAre(HasSubstr("steps were left out")));
    EXPECT_THAT(exported_steps(bank), Not(HasSubstr("Tr0ut9Lake")));
    const fs::path later =
        folder.write("later.json", R"([{"role": "user", "content": "a new log"}])");
    fs::last_write_time(later, fs::file_time_type::clock::now());
    EXPECT_EQ(import(later).added, 1);
    import(fixtures / "logs", {.revive = true});
    EXPECT_THAT(bank.list(), Contains(Field(&Step::text, "oil the hinge")));
  }
}

}  // namespace
}  // namespace ocrmem::test

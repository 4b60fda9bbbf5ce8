#include "ocrmem/store.h"

#include <sqlite3.h>

#include <thread>

#include "ocrmem/limits.h"
#include "support/testing.h"

namespace ocrmem::test {
namespace {

using namespace std::chrono_literals;
using StoreTest = BankTest;

TEST_F(StoreTest, KeepsEveryFieldAndAnyBytes) {
  const Step step{.scope = "s",
                  .id = "Id",
                  .episode = "é",
                  .role = "tool",
                  .text = {"a\0b\xFF", 4},
                  .time = parse_time("2031-03-01T00:30:00.000123+09:00"),
                  .tool = "ls",
                  .call_id = "c",
                  .is_error = true,
                  .meta = R"({"k":[1]})"};
  store_.add(step);
  EXPECT_EQ(Store::open(path_).get("s", "Id"), step);
  EXPECT_EQ(store_.get("s", "id"), std::nullopt);
  EXPECT_EQ(store_.get("default", "Id"), std::nullopt);
}

TEST_F(StoreTest, AnIdIsRepeatedReplacedOrInConflict) {
  EXPECT_TRUE(store_.add({.id = "e1", .text = "one"}).stored);
  EXPECT_FALSE(store_.add({.id = "e1", .text = "one"}).stored);
  EXPECT_TRUE(store_.add({.id = "e2", .text = "one"}).stored);
  EXPECT_TRUE(fails(ErrorCode::kConflict, "e1", [&] { store_.add({.id = "e1", .text = "two"}); }));
  store_.add({.id = "e1", .text = "two"}, {.replace = true});
  EXPECT_THAT(store_.list(), ElementsAre(Field(&Step::text, "two"), Field(&Step::text, "one")));
}

TEST_F(StoreTest, MakesFreshIdsAndStampsTheTime) {
  const std::string id = bank_.add({.text = "same"});
  EXPECT_NE(bank_.add({.text = "same"}), id);
  EXPECT_TRUE(store_.around("default", id, 0, 0).at(0).time.has_value());
}

TEST_F(StoreTest, ABatchIsAllOrNone) {
  store_.add({.id = "b", .text = "old"});
  EXPECT_TRUE(fails(ErrorCode::kConflict, "",
                    [&] { store_.add_all({{{.id = "a"}, {.id = "b", .text = "new"}}}); }));
  EXPECT_THAT(ids_of(store_.list()), ElementsAre("b"));
}

TEST_F(StoreTest, ListsAndFetchesNeighbours) {
  for (const char* id : {"a1", "b1", "a2", "b2", "a3", "a4"})
    store_.add({.id = id, .episode = {id[0]}});
  EXPECT_THAT(ids_of(store_.around("default", "a2", 5, 1)), ElementsAre("a1", "a2", "a3"));
  EXPECT_THAT(ids_of(store_.list({.after = "b1", .limit = 2})), ElementsAre("a2", "b2"));
  EXPECT_THAT(ids_of(store_.list({.filter = {.episode = "b"}})), ElementsAre("b1", "b2"));
  EXPECT_THAT(store_.list({.scope = "other"}), IsEmpty());
  EXPECT_TRUE(fails(ErrorCode::kNotFound, "zz", [&] { store_.around("default", "zz"); }));
}

TEST_F(StoreTest, AnEpisodeKeepsItsOutcome) {
  store_.add({.episode = "run"});
  store_.end_episode("default", "run", "success");
  store_.end_episode("default", "run");
  EXPECT_THAT(store_.episodes("default"), ElementsAre(Episode{"run", true, "success"}));
  EXPECT_TRUE(fails(ErrorCode::kNotFound, "typo",
                    [&] { store_.end_episode("default", "typo", "success"); }));
}

TEST_F(StoreTest, RefusesABadStepByName) {
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, "scope", [&] { store_.add({.scope = ""}); }));
  EXPECT_TRUE(
      fails(ErrorCode::kInvalidArgument, "episode", [&] { store_.add({.episode = "\xFF"}); }));
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, "meta", [&] { store_.add({.meta = "{"}); }));
  EXPECT_TRUE(fails(ErrorCode::kLimitExceeded, "256",
                    [&] { store_.add({.meta = repeat("[", 257) + repeat("]", 257)}); }));
  EXPECT_TRUE(fails(ErrorCode::kLimitExceeded, "64 MiB",
                    [&] { store_.add({.text = std::string(kMaxStepBytes + 1, 'x')}); }));
  EXPECT_THAT(store_.scopes(), IsEmpty());
}

TEST_F(StoreTest, AWriteWaitsForTheLockAndThenSaysToRetry) {
  SKIP_ON_POSTGRES();
  store_.add({.text = "locker"});
  add_filler(store_, 100);
  sqlite3* other = nullptr;
  sqlite3_open(path_.c_str(), &other);
  ASSERT_EQ(sqlite3_exec(other, "BEGIN IMMEDIATE", nullptr, nullptr, nullptr), SQLITE_OK);
  EXPECT_TRUE(fails(ErrorCode::kBusy, "retry",
                    [&] { Store::open(path_, {.busy_timeout = 50ms}).add({}); }));
  EXPECT_THAT(bank_.recall("locker").hits, Not(IsEmpty()));
  const std::jthread release([&] {
    std::this_thread::sleep_for(2s);
    sqlite3_close(other);
  });
  EXPECT_TRUE(store_.add({.text = "late"}).stored);
}

TEST(Opening, LeavesAFileThatIsNotOursUntouched) {
  const TempFolder folder;
  run_sql(folder / "other.db", "CREATE TABLE theirs(x)");
  Store::open(folder / "newer.db");
  run_sql(folder / "newer.db", "PRAGMA user_version=99");
  for (const fs::path& path :
       {folder.write("notes.txt", repeat("not a database\n", 99)), folder.write("one", "x"),
        folder / "other.db", folder / "newer.db"}) {
    const std::string before = folder.all_bytes();
    EXPECT_TRUE(fails(ErrorCode::kNotABank, path.string(), [&] { Store::open(path); }));
    EXPECT_TRUE(folder.all_bytes() == before) << path;
  }
  EXPECT_TRUE(fails(ErrorCode::kNotFound, "no bank",
                    [&] { Store::open(folder / "new.db", {.create = false}); }));
  EXPECT_FALSE(fs::exists(folder / "new.db"));
}

TEST(Opening, TakesAnyPathLiterally) {
  const TempFolder folder;
  for (const char* name : {"dépôt x.db", "a?mode=ro", "100%25#.db", ":memory:"}) {
    Store::open(folder / name).add({.id = "a"});
    EXPECT_TRUE(fs::exists(folder / name)) << name;
  }
}

TEST_F(StoreTest, RebuildsDerivedDataOfAnotherLayout) {
  SKIP_ON_POSTGRES();
  store_.add({.id = "a", .text = "locker 52"});
  run_sql(path_, "UPDATE setting SET value = 0 WHERE name = 'layout'; DELETE FROM segment");
  EXPECT_THAT(ids_of(open().recall("locker").hits), ElementsAre("a"));
}

TEST(Times, AreIso8601AndUtcUnlessTheySayOtherwise) {
  EXPECT_EQ(format_time(parse_time("2031-03-01T00:30+09:00")), "2031-02-28T15:30:00Z");
  EXPECT_EQ(format_time(parse_time("2031-03-01 09:30:01.5")), "2031-03-01T09:30:01.5Z");
  EXPECT_EQ(format_time(parse_time("2031-03-01")), "2031-03-01T00:00:00Z");
  for (const char* text : {"03/01/2031", "2031-02-30", "yesterday", "", "infinite-future"}) {
    EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, "ISO 8601", [&] { parse_time(text); })) << text;
  }
}

}  // namespace
}  // namespace ocrmem::test

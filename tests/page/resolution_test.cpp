#include "page/resolution.h"

#include "support/testing.h"

namespace ocrmem::test {
namespace {

TEST(Resolution, RecentAndRestoredPagesAreHigh) {
  const std::vector<PageAge> pages = {{}, {.restored = true}, {.steps_ago = 5}, {.steps_ago = 4}};
  EXPECT_THAT(choose_resolutions(pages), ElementsAre(512, 1024, 512, 1024));
  EXPECT_THAT(choose_resolutions(pages, {.mode = ResolutionMode::kHigh}), Each(1024));
  EXPECT_THAT(choose_resolutions(pages, {.mode = ResolutionMode::kLow}), Each(512));
}

TEST(Resolution, OneHugeStepDoesNotMakeEveryPageHigh) {
  const std::vector<PageAge> pages(4, {.steps_ago = 0});
  EXPECT_THAT(choose_resolutions(pages, {.max_recent_pages = 2}),
              ElementsAre(512, 512, 1024, 1024));
}

class ActiveRecall : public BankTest {
 protected:
  void SetUp() override {
    bank_.add({.episode = "a", .text = "locker 52 holds the key"});
    add_filler(store_, 100, {.episode = "a"});
  }
  int seen(const RecallOptions& options = {}) const {
    return open().recall("locker", options).hits.at(0).resolution;
  }
};

TEST_F(ActiveRecall, AHitRestoresItsPageForThatAskerUntilItEnds) {
  EXPECT_EQ(seen({.asker = "a"}), 512);
  EXPECT_EQ(seen({.asker = "a"}), 1024);
  EXPECT_EQ(seen({.asker = "b"}), 512);
  store_.end_episode("default", "a");
  EXPECT_EQ(seen({.asker = "a"}), 512);
  EXPECT_EQ(seen({.asker = "b"}), 1024);
}

TEST_F(ActiveRecall, APeekRestoresNothing) {
  EXPECT_EQ(seen({.peek = true}), 512);
  EXPECT_EQ(seen(), 512);
  EXPECT_EQ(seen({.peek = true}), 1024);
}

TEST_F(ActiveRecall, TheUnnamedAskerEndsWithANewEpisode) {
  EXPECT_EQ(seen(), 512);
  bank_.add({.episode = "a", .text = "more"});
  EXPECT_EQ(seen(), 1024);
  bank_.add({.episode = "b", .text = "more"});
  EXPECT_EQ(seen(), 512);
}

TEST_F(ActiveRecall, RecentMeansTheAskersOwnSteps) {
  bank_.add({.episode = "b", .text = "gasket"});
  add_filler(store_, 100, {.episode = "a"});
  EXPECT_EQ(bank_.recall("gasket", {.asker = "b", .peek = true}).hits.at(0).resolution, 1024);
  EXPECT_EQ(bank_.recall("gasket", {.asker = "a", .peek = true}).hits.at(0).resolution, 512);
}

TEST_F(ActiveRecall, TheOldestRestoreGoesFirst) {
  bank_.add({.episode = "a", .text = "gasket"});
  add_filler(store_, 100, {.episode = "a"});
  const MemoryBank bank = open({.resolution = {.max_restores = 1}});
  bank.recall("locker", {.limit = 1});
  bank.recall("gasket", {.limit = 1});
  EXPECT_EQ(seen({.peek = true}), 512);
  EXPECT_EQ(bank.recall("gasket").hits.at(0).resolution, 1024);
}

}  // namespace
}  // namespace ocrmem::test

#include "support/home_test.h"

namespace ocrmem::test {
namespace {

class Renaming : public HomeTest {
 protected:
  Renaming() {
    git("shop", {"init", "-q"});
    claude_session("shop", "live", kFact);
    hook("shop", "UserPromptSubmit", {{"prompt", kFact}});
  }

  bool knows(const fs::path& project) const { return !in(project, {"grep", "9107"}).out.empty(); }

  static constexpr const char* kFact = "The label printer is on port 9107.";
};

TEST_F(Renaming, MemoryFollowsAndSoDoTheOldLogs) {
  fs::rename(root_ / "shop", root_ / "store");
  EXPECT_THAT(hook("store", "UserPromptSubmit", {{"prompt", "which port is the label printer on?"}},
                   "next"),
              HasSubstr("9107"));
  EXPECT_THAT(in("store", {"setup"}).out, HasSubstr("0 added, 1 already stored"));
  EXPECT_EQ(in("store", {"check"}).out, "ok\n");
  EXPECT_THAT(in("store", {"stats"}).out, Not(HasSubstr("/shop")));
}

TEST_F(Renaming, AnUnrelatedRepositoryInItsPlaceGetsNoneOfIt) {
  fs::rename(root_ / "shop", root_ / "store");
  git("shop", {"init", "-q"});
  EXPECT_FALSE(knows("shop"));
  in("shop", {"setup"});
  in("shop", {"import", root_ / "home/.claude/projects"});
  EXPECT_FALSE(knows("shop"));
  EXPECT_TRUE(knows("store"));
  EXPECT_FALSE(knows("shop"));
}

TEST_F(Renaming, ACopyStartsAfreshButANewCloneInItsPlaceDoesNot) {
  fs::copy(root_ / "shop", root_ / "copy", fs::copy_options::recursive);
  EXPECT_FALSE(knows("copy"));
  git("shop", {"remote", "add", "origin", "git@example.com:acme/shop.git"});
  EXPECT_TRUE(knows("shop"));
  fs::remove_all(root_ / "shop");
  EXPECT_FALSE(knows("copy"));
  git("shop", {"init", "-q"});
  git("shop", {"remote", "add", "origin", "https://example.com/acme/shop"});
  EXPECT_TRUE(knows("shop"));
}

TEST_F(Renaming, ForAPlainFolderSetupNamesTheCommand) {
  fs::remove_all(root_ / "shop/.git");
  fs::rename(root_ / "shop", root_ / "store");
  EXPECT_THAT(
      in("store", {"setup"}).out,
      HasSubstr(std::format("ocrmem move --scope {0}/shop --to {0}/store", root_.string())));
  EXPECT_EQ(in("store", {"move", "--scope", root_ / "shop", "--to", root_ / "store"}).out,
            "1 moved\n");
  EXPECT_TRUE(knows("store"));
}

}  // namespace
}  // namespace ocrmem::test

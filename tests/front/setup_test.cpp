#include "support/cli_test.h"

namespace ocrmem::test {
namespace {

class SettingUp : public testing::Test {
 protected:
  SettingUp() {
    folder_.write("shop/docs/a.txt", "");
    add_session("shop", "s1", "the locker is 52");
    add_session("shop-old", "s2", "another project's locker");
  }

  void add_session(const std::string& project, const std::string& name, const std::string& text) {
    const nlohmann::json record = {{"type", "user"},
                                   {"sessionId", name},
                                   {"cwd", folder_ / project},
                                   {"message", {{"role", "user"}, {"content", text}}}};
    folder_.write("home/.claude/projects/some-folder/" + name + ".jsonl", record.dump() + '\n');
  }

  Outcome in(const std::string& folder, std::vector<std::string> arguments,
             const std::string& input = "") const {
    return run_ocrmem(std::move(arguments), {input,
                                             {"HOME=" + (folder_ / "home").string(),
                                              "CLAUDE_PROJECT_DIR=", "CLAUDE_CONFIG_DIR="},
                                             folder_ / folder});
  }

  TempFolder folder_;
  std::string settings_text_ =
      "{\n\t\"z\": 1,\n\t\"hooks\": {\n\t\t\"Stop\": [\n\t\t\t{\n\t\t\t\t\"hooks\": "
      "[\n\t\t\t\t\t{\n"
      "\t\t\t\t\t\t\"command\": \"say done\"\n\t\t\t\t\t}\n\t\t\t\t]\n\t\t\t}\n\t\t]\n\t}\n}\n";
  fs::path settings_ = folder_.write("shop/.claude/settings.json", settings_text_);
  fs::path servers_ = folder_ / "shop/.mcp.json";
};

TEST_F(SettingUp, AddsItsEntriesOnceAndRemovesThemAgain) {
  EXPECT_THAT(in("shop", {"setup", "claude-code"}).out, HasSubstr("1 added"));
  const std::string once = read_file(settings_) + read_file(servers_);
  EXPECT_THAT(nlohmann::json::parse(read_file(settings_))["hooks"]["Stop"], SizeIs(2));
  EXPECT_THAT(in("shop", {"setup", "claude-code"}).out,
              AllOf(HasSubstr("already has the hook"), HasSubstr("0 added")));
  EXPECT_EQ(read_file(settings_) + read_file(servers_), once);

  EXPECT_EQ(in("shop", {"setup", "claude-code", "--remove"}).status, 0);
  EXPECT_EQ(read_file(settings_), settings_text_);
  EXPECT_FALSE(fs::exists(servers_));
}

TEST_F(SettingUp, ADryRunOrABadFileChangesNothing) {
  EXPECT_THAT(in("shop", {"setup", "claude-code", "--dry-run"}).out,
              AllOf(HasSubstr("would add the hook"), HasSubstr("would import 1")));
  folder_.write("shop/.mcp.json", "{oops");
  EXPECT_THAT(in("shop", {"setup", "claude-code"}).err, HasSubstr(".mcp.json: "));
  EXPECT_EQ(read_file(settings_), settings_text_);
  EXPECT_FALSE(fs::exists(folder_ / "home/.local"));
}

TEST_F(SettingUp, InsideTheProjectTheHooksBankAndScopeAreFound) {
  ASSERT_EQ(in("shop", {"setup", "claude-code", "--bank", "it's $(mine).db"}).status, 0);
  EXPECT_TRUE(fs::exists(folder_ / "shop/it's $(mine).db"));
  const auto finds_ours = AllOf(HasSubstr("locker is 52"), Not(HasSubstr("another")));
  EXPECT_THAT(in("shop/docs", {"recall", "locker"}).out, finds_ours);
  EXPECT_THAT(in("shop", {"list"}).out, finds_ours);
  EXPECT_THAT(
      in("shop", {"mcp"}, R"({"id": 1, "method": "tools/call", "params": {"name": "episodes"}})")
          .out,
      finds_ours);

  in("shop", {"add", "a stray note"});
  EXPECT_THAT(in("shop", {"list"}).out, AllOf(HasSubstr("a stray note"), finds_ours));
  EXPECT_EQ(in("shop", {"forget", "--project", "--episode", "s1"}).out, "1 forgotten\n");
}

}  // namespace
}  // namespace ocrmem::test

#include "ocrmem/grep.h"

#include <nlohmann/json.hpp>

#include "ocrmem/file_history.h"
#include "support/testing.h"

namespace ocrmem::test {
namespace {

class Grep : public BankTest {
 protected:
  std::vector<std::string> lines(std::string_view text, const GrepOptions& options = {}) const {
    std::vector<std::string> found;
    grep(store_, text, options, [&](const GrepMatch& match) {
      EXPECT_EQ(store_.around(options.scope, match.step, 0, 0)
                    .at(0)
                    .text.substr(match.begin, match.text.size()),
                match.text);
      found.push_back(std::format("{}:{}:{}", match.step, match.line, match.text));
      return true;
    });
    return found;
  }
};

TEST_F(Grep, FindsLiteralsAndPatternsLineByLine) {
  store_.add({.id = "a", .text = "one\nf(\"a.b\") f(\"a.b\")\r\nf(\"axb\")\nÉCLAIR \xFF"});
  store_.add(
      {.id = "b", .episode = "e", .role = "assistant", .text = R"j({"new": "f(\"a.b\")"})j"});
  store_.add({.scope = "other", .text = "f(\"a.b\")"});
  EXPECT_THAT(lines("f(\"a.b\")"),
              ElementsAre("a:2:f(\"a.b\") f(\"a.b\")\r", testing::StartsWith("b:1:")));
  EXPECT_THAT(lines(R"(^f.*b"\)$)", {.regex = true}),
              ElementsAre(testing::StartsWith("a:2:"), "a:3:f(\"axb\")"));
  EXPECT_THAT(lines("éclair", {.ignore_case = true}), ElementsAre("a:4:ÉCLAIR \xFF"));
  EXPECT_THAT(lines("\xFF"), SizeIs(1));
  EXPECT_THAT(lines("éclair"), IsEmpty());
  EXPECT_THAT(lines("a.b", {.filter = {.episode = "e"}}), ElementsAre(testing::StartsWith("b:")));
  EXPECT_THAT(lines("a.b", {.filter = {.before = "b"}}), ElementsAre(testing::StartsWith("a:")));
  EXPECT_THAT(lines("a.b", {.newest_first = true}).front(), testing::StartsWith("b:"));
  EXPECT_TRUE(
      fails(ErrorCode::kInvalidArgument, "parenthesis", [&] { lines("f(", {.regex = true}); }));
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, "empty", [&] { lines(""); }));
}

TEST_F(Grep, FindsHiddenTextAndCutsALongLineButNotWhatHasExpired) {
  store_.add({.id = "blob",
              .text = repeat("QUJDRA9x", 4000) + "Needle7" + repeat("QUJDRA9x", 4000) + "Needle7"});
  store_.add({.text = "Needle7", .time = parse_time("2001-01-01")});
  store_.set_retention("default", std::chrono::hours(24));
  EXPECT_THAT(lines("Needle7"),
              AllOf(SizeIs(2), Each(AllOf(HasSubstr("Needle7"), SizeIs(testing::Lt(400))))));
}

TEST_F(Grep, AgreesWithAPlainSearch) {
  std::mt19937 random(7);
  std::vector<Step> steps(40);
  for (Step& step : steps) step.text = random_text(random, 30);
  store_.add_all(steps);
  steps = store_.list();
  for (const Step& source : steps) {
    const std::string text = source.text.substr(random() % source.text.size(), 4);
    std::set<std::string> found;
    grep(store_, text, {}, [&](const GrepMatch& match) { return found.insert(match.step), true; });
    for (const Step& step : steps)
      EXPECT_TRUE(step.text.find(text) == std::string::npos || found.contains(step.id)) << text;
  }
}

class FileHistory : public BankTest {
 protected:
  void call(const std::string& id, const std::string& tool, const nlohmann::json& arguments,
            bool fails = false) {
    store_.add({.id = id,
                .episode = episode_,
                .role = "assistant",
                .text = arguments.is_string() ? arguments.get<std::string>() : arguments.dump(),
                .tool = tool,
                .call_id = id});
    store_.add({.episode = episode_,
                .role = "tool",
                .text = "src/tax.py",
                .call_id = id,
                .is_error = fails});
  }
  void ask(const std::string& episode, const std::string& text) {
    store_.add({.episode = episode_ = episode, .text = text});
  }

  std::vector<std::string> changes(std::string_view path, std::size_t limit = 20) const {
    std::vector<std::string> found;
    for (const FileChange& change : file_history(store_, path, {.limit = limit})) {
      found.push_back(change.episode.name + " " + change.request + ":");
      for (const std::string& id : change.calls) found.back() += " " + id;
    }
    return found;
  }

  std::string episode_;
};

TEST_F(FileHistory, GivesTheRequestsBehindTheChangesThatWorked) {
  ask("s1", "add VAT");
  call("read", "Read", {{"file_path", "/w/shop/src/tax.py"}});
  call("failed", "Edit", {{"file_path", "/w/shop/src/tax.py"}}, true);
  call("e1", "Edit", {{"file_path", "/w/shop/src/tax.py"}});
  call("mention", "Write", {{"file_path", "/w/shop/src/syntax.py"}, {"content", "see src/tax.py"}});
  call("e2", "Write", {{"file_path", "/w/shop/src/tax.py"}});
  ask("s1", "test it");
  call("other", "Write", {{"file_path", "/w/shop/tests/tax.py"}});
  call("view", "str_replace_editor", {{"command", "view"}, {"path", "src/tax.py"}});
  call("run", "Bash",
       {{"command",
         "python src/tax.py > out && grep '> src/tax.py' a; cp src/tax.py b\ncat <<E >c\nrm "
         "src/tax.py\nE"}});
  ask("s2", "round down");
  call("patch", "apply_patch", "*** Begin Patch\n*** Update File: src/tax.py\n*** End Patch");
  call("sed", "exec_command", {{"cmd", "sed -i 's/a b/c/' src/tax.py && make"}});
  call("echo", "shell", {{"command", {"bash", "-lc", "echo 1 >> ./src/tax.py"}}});
  EXPECT_THAT(changes("src/tax.py"),
              ElementsAre("s1 add VAT: e1 e2", "s2 round down: patch sed echo"));
  EXPECT_THAT(changes("tax.py", 2),
              ElementsAre("s1 test it: other", "s2 round down: patch sed echo"));
  EXPECT_THAT(file_history(store_, "tax.py", {.scope = "other"}), IsEmpty());
}

TEST_F(FileHistory, KnowsAFileByAnyKindOfName) {
  ask("s1", "go");
  for (const std::string name :
       {"a.c", ".env", "Makefile", "my file-2.tar.gz", "倉庫.md", "__init__.py", "[id].tsx"}) {
    call(name, "Edit", {{"file_path", "/w/" + name}});
    EXPECT_THAT(changes(name), ElementsAre("s1 go: " + name));
  }
}

}  // namespace
}  // namespace ocrmem::test

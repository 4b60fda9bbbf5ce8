#include <set>
#include <sstream>

#include "support/import_test.h"

namespace ocrmem::test {
namespace {

using testing::Pair;

using Formats = ImportTest;

TEST_F(Formats, OpenAiChat) {
  import_fixture("openai_chat.json");
  EXPECT_THAT(story(), ElementsAre("system: Be brief.", "user: Which gate?[image]",
                                   R"(assistant gate: {"flight":  7})", "assistant seat: {}",
                                   "tool seat!: Error: no booking", "tool gate: B12\r\n",
                                   "assistant: B12.", "system: Be brief.", "user: Thanks"));
  EXPECT_THAT(store_.episodes("default"),
              ElementsAre(Episode{"logs/openai_chat", true, "success"},
                          Episode{"logs/openai_chat#2", true, "failure"}));
  EXPECT_THAT(store_.list().at(1).images, ElementsAre(Image{"image/png", "png!"}));
}

TEST_F(Formats, OpenAiResponses) {
  EXPECT_THAT(import_fixture("openai_responses.json").skipped, ElementsAre(Pair("hologram", 1)));
  EXPECT_THAT(story(), ElementsAre("system: Be brief.", "user: Which gate?", "thought: Look it up.",
                                   "assistant gate: {}", "assistant note: free text",
                                   R"(assistant web_search: {"query":"gates"})", "tool gate: B12",
                                   "tool note: saved", "assistant: B12."));
}

TEST_F(Formats, Anthropic) {
  import_fixture("anthropic.json");
  EXPECT_THAT(story(), ElementsAre("system: Be brief.", "user: Which gate?", "thought: Look it up.",
                                   "assistant: One moment.", R"(assistant gate: {"flight":7})",
                                   "tool gate!: closed[image]", "user: Try the web.",
                                   "assistant web_search: {}",
                                   "tool web_search: Gates https://example.com/"));
}

TEST_F(Formats, Codex) {
  EXPECT_THAT(import_fixture("codex.jsonl").skipped,
              ElementsAre(Pair("event_msg user_message", 1), Pair("new_thing", 1)));
  EXPECT_THAT(story(), ElementsAre("system: Be brief.",
                                   "system: <environment_context>sh</environment_context>",
                                   "user: List it", "assistant shell: ls",
                                   "tool shell!: Exit code: 2\nno such file", "summary: Listed."));
  EXPECT_EQ(store_.list().at(2).episode, "s-1");
  EXPECT_EQ(store_.list().at(2).time, parse_time("2031-03-01T10:00:02Z"));
}

TEST_F(Formats, ClaudeCode) {
  EXPECT_THAT(import_fixture("claude_code.jsonl").skipped,
              ElementsAre(Pair("file-history-snapshot", 1)));
  EXPECT_THAT(story(), ElementsAre("user: List it", "thought: Use ls.",
                                   R"(assistant Bash: {"command":"ls"})", "tool Bash: \x1b[1ma.txt",
                                   "brief: Dig deeper", "summary: Listed."));
  EXPECT_THAT(store_.episodes("default"),
              ElementsAre(Episode{.name = "s-1", .agent = "claude-code"},
                          Episode{.name = "s-1/a7", .session = "s-1", .agent = "claude-code"}));
  EXPECT_EQ(store_.list().at(0).time, parse_time("2031-03-01T10:00:01Z"));
}

TEST_F(Formats, SweAgent) {
  import_fixture("swe_agent.traj");
  EXPECT_THAT(story(), ElementsAre("system: Be brief.", "user: Fix the bug", "thought: Look.",
                                   "assistant open: open a.py\n", "tool open: 1:pass\r\n"));
  EXPECT_EQ(store_.episodes("default").at(0).outcome, "submitted");
}

TEST_F(Formats, OpenHands) {
  import_fixture("openhands.json");
  EXPECT_THAT(story(),
              ElementsAre("user: Fix the bug", "thought: Look.",
                          R"(assistant execute_bash: {"command":"ls"})",
                          "tool execute_bash!: no such file", "user: Again", "thought: Retry.",
                          "assistant terminal: {}", "tool terminal: a.py"));
}

TEST_F(Formats, AtifStoresCopiedContextOnceInEitherOrder) {
  import_fixture("atif");
  EXPECT_THAT(story(), ElementsAre("user: Fix the bug", "assistant: Looking.",
                                   R"(assistant ls: {"path":"."})", "tool ls: a.py",
                                   "assistant: Looking.", "tool: a.py"));
  for (const char* file : {"run.cont-1.json", "run.json"})
    import_path(source_path("tests/fixtures/logs/atif") / file, {.scope = "other"});
  EXPECT_THAT(store_.list({.scope = "other"}), SizeIs(6));
}

TEST_F(Formats, PlainTextIsAStepALine) {
  import_path(folder_.write("app.log", "[10:00] up\r\n\n[10:00] up\n  at caf\xE9"));
  import_path(folder_.write("odd.jsonl", "{\"level\": 3}\n"), {.format = "text"});
  EXPECT_THAT(story(), ElementsAre("log: [10:00] up", "log: [10:00] up", "log:   at caf\xE9",
                                   "log: {\"level\": 3}"));
}

TEST_F(Formats, AFolderIsSearchedAndWhatIsNoLogIsReported) {
  folder_.write("in/a/run.json", R"([{"role": "user", "content": "same"}])");
  folder_.write("in/b/run.json", R"([{"role": "user", "content": "same"}])");
  folder_.write("in/.git/x.log", "hidden");
  const fs::path settings = folder_.write("in/package.json", R"({"name": "x"})");
  const fs::path picture = folder_.write("in/shot.png", std::string("\x89PNG\0", 5));
  EXPECT_THAT(import_path(folder_ / "in").warnings,
              ElementsAre(HasSubstr("package.json"), HasSubstr("shot.png")));
  EXPECT_THAT(store_.episodes("default"), ElementsAre(Episode{"a/run"}, Episode{"b/run"}));
  EXPECT_TRUE(
      fails(ErrorCode::kInvalidArgument, "no other format", [&] { import_path(settings); }));
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, "binary", [&] { import_path(picture); }));
}

TEST_F(Formats, StreamsAreToldApartByTheirOpening) {
  for (const char* task : {"one", "two", "one"}) {
    std::istringstream stream(std::format(
        R"([{{"role": "system", "content": "s"}}, {{"role": "user", "content": "{}"}}])", task));
    Import import;
    import.read(stream, "pipe");
    import.commit(store_);
  }
  EXPECT_THAT(store_.episodes("default"), SizeIs(2));
  EXPECT_THAT(store_.list(), SizeIs(4));
}

TEST_F(Formats, AFileThatGrowsByteByByteEndsUpStoredOnce) {
  for (const char* name : {"codex.jsonl", "claude_code.jsonl"}) {
    const std::string whole = read_file(source_path("tests/fixtures/logs") / name);
    const ImportOptions own{.scope = name};  // Both logs name the same session.
    for (std::size_t size = whole.find('\n'); size < whole.size(); size += 37)
      import_path(folder_.write(name, whole.substr(0, size)), own);
    import_path(folder_.write(name, whole), own);
    EXPECT_EQ(import_path(source_path("tests/fixtures/logs") / name, own).added, 0);
    EXPECT_THAT(store_.list({.scope = name}), SizeIs(6));
  }
}

TEST_F(Formats, AMalformedFileStoresNothing) {
  const std::string good = R"({"role": "user", "content": "a"})";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {good + "\n{oops}\n" + good, ":2: invalid JSON"},
      {"[" + good + ",\n" + good, ":2: invalid JSON"},
      {"[" + good + ", 7]", ":1: item 2: expected a JSON object"},
      {good + "\n{\"content\": \"b\"}", ":2: \"role\" is missing"}};
  for (const auto& [text, cause] : cases) {
    EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, "bad.json" + cause,
                      [&] { import_path(folder_.write("bad.json", text)); }));
  }
  EXPECT_THAT(store_.scopes(), IsEmpty());
}

TEST_F(Formats, AnInterruptedImportIsFinishedByTheNext) {
  const fs::path log = folder_.write("app.log", repeat("a line\n", 4500));
  const auto interrupt = [](std::size_t, std::size_t) {
    throw Error(ErrorCode::kCancelled, "stop");
  };
  EXPECT_TRUE(
      fails(ErrorCode::kCancelled, "stop", [&] { import_path(log, {.on_progress = interrupt}); }));
  const ImportReport report = import_path(log);
  EXPECT_GT(report.repeated, 0);
  EXPECT_EQ(report.repeated + report.added, 4500);
  EXPECT_EQ(store_.stats().scopes.at(0).steps, 4500);
}

TEST_F(Formats, WhatWasForgottenStaysSoUnlessAsked) {
  const fs::path log = source_path("tests/fixtures/logs/openai_chat.json");
  import_path(log);
  store_.forget({.scope = "default", .all = true});
  EXPECT_EQ(import_path(log).forgotten, 9);
  EXPECT_THAT(store_.scopes(), IsEmpty());
  EXPECT_EQ(import_path(log, {.scope = "other"}).added, 9);
  EXPECT_EQ(import_path(log, {.revive = true}).added, 9);
}

TEST_F(Formats, EveryRealLogImportsOnceAndSurvivesAnExport) {
  SKIP_WITHOUT(shared_path("logs"));
  for (const fs::path& file : fs::recursive_directory_iterator(shared_path("logs"))) {
    if (fs::is_directory(file) || file.parent_path() == shared_path("logs") ||
        file.extension() == ".png" || file.stem() == "codex_050_legacy")  // It has only events.
      continue;

    const ImportOptions options{.scope = file.string()};
    EXPECT_GT(import_path(file, options).added, 0) << file;
    EXPECT_EQ(import_path(file, options).added, 0) << file;
  }
  std::stringstream exported;
  export_steps(store_, exported);
  Store copy = Store::open(folder_ / "copy.db");
  Import import;
  import.read(exported, "export");
  import.commit(copy);
  for (const std::string& scope : store_.scopes()) {
    EXPECT_TRUE(copy.list({.scope = scope, .limit = SIZE_MAX}) ==
                store_.list({.scope = scope, .limit = SIZE_MAX}))
        << scope;
    EXPECT_EQ(copy.episodes(scope), store_.episodes(scope));
  }
  EXPECT_THAT(store_.check(), IsEmpty());
}

}  // namespace
}  // namespace ocrmem::test

#include <sqlite3.h>

#include "support/claude_records.h"
#include "support/cli_test.h"
#include "support/import_test.h"

namespace ocrmem::test {
namespace {

using Json = nlohmann::json;

class Hook : public CliTest {
 protected:
  // Returns what is added to the context.
  std::string send(const std::string& name, Json event, const std::string& session = "s1",
                   const fs::path& folder = "a/api") {
    event.update({{"hook_event_name", name}, {"session_id", session}, {"cwd", folder_ / folder}});
    const std::string printed =
        out({"hook", "--locator", "bm25"},
            {.input = event.dump(), .variables = {"CLAUDE_PROJECT_DIR=" + launched_in_}});
    if (printed.empty()) return {};
    const Json reply = Json::parse(printed).at("hookSpecificOutput");
    EXPECT_EQ(reply.at("hookEventName"), name);
    return reply.at("additionalContext");
  }
  std::string prompt(const std::string& text, const std::string& session = "s1",
                     const fs::path& folder = "a/api") {
    return send("UserPromptSubmit", {{"prompt", text}}, session, folder);
  }
  void use_tool(const std::string& id, const Json& response, const std::string& tool = "Bash") {
    EXPECT_EQ(send("PostToolUse", {{"tool_name", tool},
                                   {"tool_use_id", id},
                                   {"tool_input", {{"command", "ls"}}},
                                   {"tool_response", response}}),
              "");
  }

  std::string scope() const { return fs::weakly_canonical(folder_ / "a/api"); }
  std::vector<std::string> story() const {
    return story_of(Store::open(path_).list({.scope = scope()}));
  }

  Json import(const std::string& transcript) {
    return json({"import", "--scope", scope(), folder_.write("s1.jsonl", transcript)});
  }

  std::string launched_in_;
};

TEST_F(Hook, StoresEachEventOnceWithSecretsMasked) {
  prompt("use sk-" + repeat("aB3", 12));
  use_tool("t1", "a.txt");
  use_tool("t1", "a.txt");
  use_tool("t2", "our own", "mcp__ocrmem__recall");
  send("PostToolUseFailure",
       {{"tool_name", "Bash"}, {"tool_use_id", "t3"}, {"tool_input", "rm"}, {"error", "denied"}});
  send("Stop", {{"last_assistant_message", "Done."}});
  send("SomethingNew", Json::object());
  const Store store = Store::open(path_);
  std::vector<std::string> texts;
  for (const Step& step : store.list({.scope = store.scopes().at(0)}))
    texts.push_back(step.text + (step.is_error ? "!" : ""));
  EXPECT_THAT(
      texts, ElementsAre("use [secret]", R"({"command":"ls"})", "a.txt", "rm", "denied!", "Done."));
}

TEST_F(Hook, InjectsOnlyWhatTheContextLacks) {
  prompt("Find the locker");
  use_tool("t1", "locker 52");
  EXPECT_EQ(prompt("Which locker?"), "");
  EXPECT_THAT(prompt("Which locker?", "s2"), HasSubstr("locker 52"));
  EXPECT_THAT(prompt("The locker again?", "s2"), Not(HasSubstr("locker 52")));
  EXPECT_THAT(send("SessionStart", {{"source", "compact"}}),
              AllOf(HasSubstr("Find the locker"), HasSubstr("locker 52")));
  use_tool("t2", "valve 7");
  EXPECT_EQ(prompt("Which valve?"), "");
}

// Anthropic's ids are long, and some other providers' are short.
class HookAndImport : public Hook, public testing::WithParamInterface<const char*> {
 protected:
  void see_turn() {
    prompt("count the crates");
    use_tool(GetParam(), {{"stdout", "41"}, {"stderr", ""}});
    send("Stop", {{"last_assistant_message", "There are 41."}});
  }

  std::string turn_ = claude::record("s1", "u1", "user", "count the crates") +
                      claude::record("s1", "u2", "assistant", "Looking.") +
                      claude::call("s1", GetParam(), "41") +
                      claude::record("s1", "u3", "assistant", "There are 41.\n");
};

INSTANTIATE_TEST_SUITE_P(Ids, HookAndImport, testing::Values("t1", "toolu_0123456789abcdef"));

TEST_P(HookAndImport, AnImportAddsOnlyWhatTheHookMissed) {
  see_turn();
  prompt("count the crates");
  const std::string again = claude::record("s1", "u4", "user", "count the crates");
  EXPECT_EQ(import(turn_ + again)["added"], 1);
  EXPECT_THAT(story(), ElementsAre("user: count the crates", HasSubstr("ls"), "tool Bash: 41",
                                   "assistant: There are 41.", "user: count the crates",
                                   "assistant: Looking."));
  EXPECT_EQ(import(turn_ + again + claude::record("s1", "u5", "user", "count the crates"))["added"],
            1);
}

TEST_P(HookAndImport, TheHookAddsNothingThatWasImported) {
  import(turn_);
  see_turn();
  EXPECT_THAT(story(), SizeIs(5));
  send("UserPromptSubmit", {{"prompt", "count the crates"}, {"prompt_id", "p2"}});
  EXPECT_EQ(import(turn_ + claude::record("s1", "u4", "user", "count the crates"))["added"], 0);
  EXPECT_THAT(story(), SizeIs(6));
}

TEST_P(HookAndImport, WhatTheHookStoredAndWasForgottenStaysOut) {
  see_turn();
  out({"forget", "--scope", scope(), "--all"});
  EXPECT_EQ(import(turn_)["forgotten"], 5);
  EXPECT_THAT(story(), IsEmpty());
}

TEST_P(HookAndImport, AForgottenSessionKeepsItsLaterStepsOutUntilItIsRevived) {
  see_turn();
  out({"forget", "--scope", scope(), "--episode", "s1"});
  prompt("and the pallets");
  send("SubagentStop", {{"agent_id", "a1"}, {"last_assistant_message", "Counted."}});
  import(turn_ + claude::record("s1", "u9", "user", "and the pallets"));
  EXPECT_THAT(story(), IsEmpty());
  out({"import", "--scope", scope(), "--revive", folder_ / "s1.jsonl"});
  prompt("go on");
  EXPECT_THAT(story(), SizeIs(7));
}

TEST_P(HookAndImport, WhatTheHookMissedGoesWithTheStepsAroundIt) {
  see_turn();
  out({"forget", "--scope", scope(), "--older-than", "2999-01-01"});
  import(turn_ + claude::record("s1", "u9", "user", "and the pallets"));
  EXPECT_THAT(story(), ElementsAre("user: and the pallets"));
}

TEST_F(Hook, AForkDoesNotRepeatOrReviveWhatTheHookStoredOfItsParent) {
  const auto turn_of = [](const std::string& session) {
    return claude::record(session, "u1", "user", "the safe code is heron") +
           claude::call(session, "toolu_0123456789abcdef", "41") +
           claude::record(session, "u2", "assistant", "Noted.");
  };
  prompt("the safe code is heron");
  use_tool("toolu_0123456789abcdef", "41");
  send("Stop", {{"last_assistant_message", "Noted."}});
  EXPECT_EQ(import(turn_of("fork1"))["added"], 0);
  out({"forget", "--scope", scope(), "--episode", "s1"});
  import(turn_of("fork2") + claude::record("fork2", "u3", "user", "go on"));
  EXPECT_THAT(story(), ElementsAre("user: go on"));
}

TEST_F(Hook, ASessionIsForgottenWithItsStretchesAndSubAgents) {
  for (const bool by_mcp : {false, true}) {
    const std::string session = by_mcp ? "s2" : "s1";
    prompt("The safe code is heron.", session);
    send("SessionStart", {{"source", "compact"}}, session);
    prompt("The alarm code is otter.", session);
    send("SubagentStop",
         {{"agent_id", "a1"}, {"last_assistant_message", "The gate code is stoat."}}, session);
    ASSERT_THAT(Store::open(path_).episodes(scope()), SizeIs(3));
    const Json call = {{"id", 1},
                       {"method", "tools/call"},
                       {"params", {{"name", "forget"}, {"arguments", {{"episode", session}}}}}};
    EXPECT_THAT(by_mcp ? out({"mcp", "--scope", scope()}, {.input = call.dump()})
                       : out({"forget", "--scope", scope(), "--episode", session}),
                HasSubstr("3 forgotten"));
    EXPECT_THAT(Store::open(path_).scopes(), IsEmpty());
  }
  out({"import", folder_.write("logs/monday.jsonl",
                               R"({"messages": [{"role": "user", "content": "one"}]})"
                               "\n"
                               R"({"messages": [{"role": "user", "content": "two"}]})")});
  EXPECT_EQ(out({"forget", "--episode", "logs/monday"}),
            "1 forgotten\nleft, as it is another session: logs/monday#2\n");
}

TEST_F(Hook, KeepsItsNotesApartFromTheSteps) {
  prompt("locker 52", "earlier");
  out({"add", "--scope", scope(), "--episode", "s1", "--role", "injected", "not a note"});
  EXPECT_THAT(prompt("which locker?"), HasSubstr("locker 52"));
  EXPECT_EQ(prompt("the locker again?"), "");
  EXPECT_THAT(story(), ElementsAre("user: locker 52", "injected: not a note", "user: which locker?",
                                   "user: the locker again?"));
}

TEST_F(Hook, DoesNotStoreWhatOurOwnCommandPrinted) {
  const auto shell = [&](const std::string& id, const std::string& command) {
    send("PostToolUse", {{"tool_name", "Bash"},
                         {"tool_use_id", id},
                         {"tool_input", {{"command", command}}},
                         {"tool_response", {{"stdout", "heron " + id}}}});
  };
  shell("t1", "ocrmem recall 'safe; code' --json 2>&1 | head");
  shell("t2", "cd /shop && build/bin/ocrmem get a1");
  shell("t3", "ocrmem list && make");
  shell("t4", "grep 'ocrmem recall' docs");
  EXPECT_THAT(out({"export"}), AllOf(Not(HasSubstr("heron t1")), Not(HasSubstr("heron t2")),
                                     HasSubstr("heron t3"), HasSubstr("heron t4")));
}

TEST_F(Hook, TakesAnEventsTimestampForTheTimeNow) {
  send("UserPromptSubmit", {{"prompt", "valve"}, {"timestamp", "2026-03-02T09:10:00.250Z"}});
  EXPECT_EQ(Store::open(path_).list({.scope = scope()}).at(0).time, parse_time("2026-03-02T09:10"));
}

TEST_F(Hook, OnlyTheUsersOwnWordsAreTheUsersByHookOrImport) {
  const std::vector<std::string> prompts = {
      "<task-notification>build done</task-notification>", "<command-name>/clear</command-name>",
      "<system-reminder>be brief</system-reminder>fix the gate",
      "why is <system-reminder>this</system-reminder> shown?"};
  std::string transcript;
  for (const std::string& text : prompts) {
    prompt(text);
    transcript += claude::record("s1", text, "user", text);
  }
  const std::vector<std::string> by_hook = story();
  EXPECT_THAT(by_hook, ElementsAre("system: " + prompts[0], "system: " + prompts[1],
                                   "system: <system-reminder>be brief</system-reminder>",
                                   "user: fix the gate", "user: " + prompts[3]));
  EXPECT_EQ(import(transcript)["added"], 0);
  out({"import", folder_ / "s1.jsonl"});
  EXPECT_EQ(story_of(Store::open(path_).list()), by_hook);
}

TEST_F(Hook, StoresWhatTheModelSawOfAResult) {
  use_tool("t1",
           {{"filePath", "a.c"},
            {"originalFile", repeat("old line\n", 12'000)},
            {"structuredPatch", Json::array()}},
           "Edit");
  use_tool("t2", {{"type", "image"}, {"file", {{"base64", "cG5nIQ=="}, {"type", "image/png"}}}},
           "Read");
  use_tool("t3", {{"type", "text"}, {"file", {{"content", "one\ntwo"}}}}, "Read");
  use_tool("t4", {{"stdout", "a\nb"}, {"stderr", "warned"}, {"interrupted", false}});
  use_tool("t5", {{"filenames", {"a.c", "b.c"}}, {"durationMs", 7}}, "Glob");
  EXPECT_THAT(story(), testing::IsSupersetOf({"tool Edit: The file a.c has been updated.",
                                              "tool Read: [image]", "tool Read: one\ntwo",
                                              "tool Bash: a\nb\nwarned", "tool Glob: a.c\nb.c"}));
}

TEST_F(Hook, TheScopeIsTheProjectsWhereverTheAgentHasGone) {
  ASSERT_EQ(run_program("git", {"init", folder_ / "other"}).status, 0);
  launched_in_ = folder_ / "a/api";
  for (const char* folder : {"a/api", "a/api/docs", "other"}) prompt(folder, "s1", folder);
  EXPECT_THAT(Store::open(path_).scopes(), ElementsAre(scope()));
}

TEST_F(Hook, ASubAgentsCompactionIsNotTheSessions) {
  prompt("find locker 52");
  EXPECT_EQ(send("SessionStart", {{"source", "compact"}, {"agent_id", "a1"}}), "");
  EXPECT_EQ(prompt("which locker?"), "");
  EXPECT_THAT(Store::open(path_).episodes(scope()),
              ElementsAre(Episode{.name = "s1", .agent = "claude-code"}));
}

TEST_F(Hook, TakesHalfAnEmojiAndAHugeObject) {
  out({"hook", "--scope", scope()},
      {.input =
           R"({"hook_event_name": "UserPromptSubmit", "session_id": "s1", "prompt": "cut \ud83d"})"});
  Json huge;
  for (int key = 0; key < 80'000; ++key) huge[std::to_string(key)] = Json::object();
  use_tool("t1", huge);
  EXPECT_THAT(story(),
              ElementsAre("user: cut \uFFFD", HasSubstr("ls"), "tool Bash: " + huge.dump()));
}

TEST_F(Hook, StaysWithinWhatTheContextTakes) {
  for (int i = 0; i < 20; ++i)
    use_tool(std::to_string(i), std::format("valve n{}x ", i) + repeat("at    ", 190));
  const Json event = {{"hook_event_name", "UserPromptSubmit"},
                      {"session_id", "s2"},
                      {"cwd", folder_ / "a/api"},
                      {"prompt", "valve"}};
  const std::string printed = out(
      {"hook", "--locator", "bm25", "--budget", "99999", "--top-k", "20"}, {.input = event.dump()});
  EXPECT_THAT(printed.size(), AllOf(testing::Gt(3000), testing::Lt(10'000)));
}

TEST_F(Hook, ARepositoryIsAScopeThatItsWorktreesShare) {
  for (const char* name : {"a/api", "b/api"})
    ASSERT_EQ(run_program("git", {"init", folder_ / name}).status, 0);
  const auto git = [&](std::vector<std::string> arguments) {
    return run_program("git", std::move(arguments), {.folder = folder_ / "a/api"}).status;
  };
  ASSERT_EQ(git({"-c", "user.name=n", "-c", "user.email=n@example.com", "commit", "--allow-empty",
                 "-m", "m"}),
            0);
  ASSERT_EQ(git({"worktree", "add", folder_ / "tree"}), 0);
  prompt("locker 52", "s1", "a/api/src");
  EXPECT_EQ(prompt("locker", "s2", "b/api"), "");
  EXPECT_THAT(prompt("locker", "s3", "tree"), HasSubstr("locker 52"));
  EXPECT_THAT(Store::open(path_).scopes(), SizeIs(2));
}

TEST_F(Hook, NeverRejectsThePrompt) {
  EXPECT_EQ(run({"hook", "--nonsense"}).status, 1);
  EXPECT_EQ(run({"hook"}, {.input = "{oops"}).status, 1);
  prompt("valve");
  const Json event = {{"hook_event_name", "UserPromptSubmit"},
                      {"session_id", "s2"},
                      {"cwd", folder_ / "a/api"},
                      {"prompt", "kept anyway"}};
  EXPECT_EQ(run({"hook", "--locator", "compact", "--backend", "absent.so"}, {.input = event.dump()})
                .status,
            1);
  EXPECT_THAT(out({"export"}), HasSubstr("kept anyway"));
}

TEST_F(Hook, APromptIsAnsweredWhileTheBankIsHeldAndIsStoredAfterwards) {
  SKIP_ON_POSTGRES();
  prompt("the locker code is 4410", "earlier");
  sqlite3* rewriter = nullptr;
  sqlite3_open(path_.c_str(), &rewriter);
  ASSERT_EQ(sqlite3_exec(rewriter, "BEGIN IMMEDIATE", nullptr, nullptr, nullptr), SQLITE_OK);
  EXPECT_THAT(prompt("what is the locker code?"), HasSubstr("4410"));
  use_tool("t1", "opened");
  sqlite3_close(rewriter);
  EXPECT_TRUE(eventually([&] { return Store::open(path_).list({.scope = scope()}).size() == 4; }));
  EXPECT_THAT(story(),
              AllOf(Contains("user: what is the locker code?"), Contains("tool Bash: opened")));
}

TEST_F(CliTest, TheViewerKeepsTextAsTextAndChangesNothing) {
  SKIP_ON_POSTGRES();
  out({"add", "--role", "<b>", "valve <script>alert(1)</script>"});
  const std::string before = read_file(path_);
  EXPECT_THAT(out({"view", "--locator", "bm25", "valve <i>"}),
              AllOf(HasSubstr("&lt;script&gt;"), HasSubstr("data:image/png;base64,"),
                    Not(testing::ContainsRegex("<(script|b|i)>"))));
  EXPECT_EQ(run({"view", "--locator", "bm25", "--out", path_, "valve"}).status, 1);
  EXPECT_TRUE(read_file(path_) == before);
}

}  // namespace
}  // namespace ocrmem::test

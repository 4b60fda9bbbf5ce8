#include "support/claude_records.h"
#include "support/import_test.h"
#include "support/process.h"

namespace ocrmem::test {
namespace {

using Sessions = ImportTest;
using claude::record;

std::string opening_of(const std::string& session) {
  return record(session, "u1", "user", "the safe code is heron") +
         claude::call(session, "t1", "noted");
}

TEST_F(Sessions, AForkDoesNotBringBackWhatWasForgotten) {
  import_text("a.jsonl", opening_of("a"));
  store_.forget({.scope = "default", .episode = "a"});
  EXPECT_EQ(import_text("b.jsonl", opening_of("b") + record("b", "u2", "user", "go on")).forgotten,
            3);
  EXPECT_THAT(story(), ElementsAre("user: go on"));
}

TEST_F(Sessions, AForksRecordsAreStoredOnceInEitherOrder) {
  const fs::path a = folder_.write("in/a.jsonl", opening_of("a"));
  const fs::path b = folder_.write(
      "in/b.jsonl", opening_of("b") + record("b", "u2", "user", "the safe code is heron"));
  for (const auto& [scope, first, second] :
       {std::tuple("ab", a, b), {"ba", b, a}, {"folder", a.parent_path(), a}}) {
    for (const fs::path& path : {first, second}) import_path(path, {.scope = scope});
    EXPECT_THAT(story_of(store_.list({.scope = scope})),
                ElementsAre("user: the safe code is heron", HasSubstr("ls"), "tool Bash: noted",
                            "user: the safe code is heron"));
  }
}

TEST_F(Sessions, APromptThatWasQueuedIsOneStep) {
  const std::string enqueue =
      R"({"type": "queue-operation", "sessionId": "a", "operation": "enqueue", "content": "use metric units"})"
      "\n";
  const std::string remove =
      R"({"type": "queue-operation", "sessionId": "a", "operation": "remove", "reason": "absorbed_mid_turn"})"
      "\n";
  const std::string attachment =
      R"({"type": "attachment", "sessionId": "a", "uuid": "q", "attachment": {"type": "queued_command", "prompt": "use metric units"}})"
      "\n";
  const std::string typed = record("a", "u1", "user", "use metric units");
  const std::string reply = record("a", "u2", "assistant", "Will do.");
  int scopes = 0;
  for (const std::vector<std::string>& lines :
       std::vector<std::vector<std::string>>{{enqueue, remove, reply},
                                             {enqueue, remove, attachment, reply},
                                             {enqueue, attachment, remove, reply},
                                             {enqueue, remove, typed, reply},
                                             {enqueue, remove, reply, attachment}}) {
    for (const bool while_it_grows : {false, true}) {
      const ImportOptions options{.scope = std::to_string(++scopes)};
      std::string log;
      for (const std::string& line : lines) {
        log += line;
        if (while_it_grows || &line == &lines.back())
          import_path(folder_.write("in/a.jsonl", log).parent_path(), options);
      }
      EXPECT_THAT(story_of(store_.list({.scope = *options.scope})),
                  ElementsAre("user: use metric units", "assistant: Will do."))
          << log;
    }
  }
}

std::string codex_line(const std::string& type, const nlohmann::json& payload) {
  return nlohmann::json{{"type", type}, {"payload", payload}}.dump() + '\n';
}

std::string codex_item(const std::string& role, const std::string& text) {
  return codex_line("response_item",
                    {{"role", role}, {"content", {{{"type", "input_text"}, {"text", text}}}}});
}

TEST_F(Sessions, APromptOfCodexIsOneStepHoweverItIsRecorded) {
  const std::string event =
      codex_line("event_msg", {{"type", "user_message"}, {"message", "oil the hinge"}});
  const std::string item = codex_item("user", "oil the hinge");
  const std::string reply = codex_item("assistant", "Oiled.");
  for (const std::string& prompt : {event, event + item, item + event}) {
    const ImportOptions options{.scope = prompt};
    for (const std::string& log :
         {reply + prompt.substr(0, prompt.find('\n') + 1), reply + prompt + reply + prompt + reply})
      import_path(folder_.write("rollout.jsonl", log), options);
    EXPECT_THAT(story_of(store_.list({.scope = prompt})),
                ElementsAre("assistant: Oiled.", "user: oil the hinge", "assistant: Oiled.",
                            "user: oil the hinge", "assistant: Oiled."));
  }
}

TEST_F(Sessions, CodexsFailuresAndInjectedContextAreNotTheUsers) {
  import_text("rollout.jsonl",
              codex_item("user", "<turn_aborted>\nstopped\n</turn_aborted>") +
                  codex_line("event_msg", {{"type", "task_complete"}, {"error", nullptr}}) +
                  codex_line("event_msg", {{"type", "task_complete"},
                                           {"error", {{"message", "out of credit"}}}}));
  EXPECT_THAT(story(), ElementsAre("system: <turn_aborted>\nstopped\n</turn_aborted>",
                                   "tool!: out of credit"));
}

TEST_F(Sessions, ATornLineIsReportedAndTheRestIsStored) {
  int scopes = 0;
  for (const auto& [one, two, three] :
       {std::tuple(record("a", "1", "user", "one"), record("a", "2", "user", "two"),
                   record("a", "3", "user", "three")),
        {codex_item("user", "one"), codex_item("user", "two"), codex_item("user", "three")}}) {
    const std::string torn = two.substr(0, 60);
    for (const auto& [log, place] : {std::pair(one + torn + '\n' + three, ":2: "),
                                     {one + three + torn + '\n', ":3: "},
                                     {one + three + torn + std::string(99, '\0'), ":3: "}}) {
      folder_.write("in/other.log", "up");
      const ImportOptions options{.scope = std::to_string(++scopes)};
      EXPECT_THAT(import_path(folder_.write("in/a.jsonl", log).parent_path(), options).warnings,
                  ElementsAre(HasSubstr(std::string("a.jsonl") + place)));
      EXPECT_THAT(story_of(store_.list({.scope = *options.scope})),
                  ElementsAre("user: one", "user: three", "log: up"));
    }
  }
}

TEST_F(Sessions, APackedLogIsReadAsItsContentIs) {
  const std::string log = repeat(R"({"role": "user", "content": "again"})"
                                 "\n",
                                 2000);
  for (const auto& [program, extension] : {std::pair("gzip", ".gz"), {"zstd", ".zst"}}) {
    const ImportOptions options{.scope = program};
    const fs::path plain = folder_.write(std::format("{}/a.jsonl", program), log);
    ASSERT_EQ(run_program(program, {"--keep", plain}).status, 0);
    const fs::path packed = plain.native() + extension;
    EXPECT_EQ(import_path(packed, options).added, 2000);
    EXPECT_EQ(import_path(plain.parent_path(), options).repeated, 4000);
    fs::resize_file(packed, fs::file_size(packed) - 9);
    EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, "cut short", [&] { import_path(packed); }));
  }
}

TEST_F(Sessions, AnOutputThatWasSavedBesideTheLogIsItsCallsResult) {
  const std::string output = repeat("gasket fine\n", 500) + "gasket 12 cracked";
  folder_.write("in/a/tool-results/t1.txt", output);
  folder_.write("in/a/tool-results/b7.txt", "named otherwise");
  folder_.write("outside.txt", "not the log's");
  const std::string outside =
      "<persisted-output>\nsaved to: ../../../outside.txt\n</persisted-output>";
  folder_.write(
      "in/a.jsonl",
      claude::call("a", "t1", "<persisted-output>\ngasket fine\n</persisted-output>") +
          claude::call("a", "t2",
                       "<persisted-output>\nFull output saved to: /old/a/tool-results/b7.txt\n") +
          claude::call("a", "../../../outside", outside));
  import_path(folder_ / "in");
  EXPECT_THAT(store_.list({.filter = {.roles = {"tool"}}}),
              ElementsAre(Field(&Step::text, output), Field(&Step::text, "named otherwise"),
                          Field(&Step::text, outside)));
  EXPECT_THAT(store_.episodes("default"),
              ElementsAre(Episode{.name = "a", .agent = "claude-code"}));
}

TEST_F(Sessions, LogsOfOneNameInDifferentFoldersAreDifferentEpisodes) {
  for (const int task : {1, 2}) {
    folder_.write(
        std::format("in/task{}/logs/run.json", task),
        std::format(R"({{"reward": {}, "messages": [{{"role": "user", "content": "start"}}]}})",
                    2 - task));
  }
  EXPECT_EQ(import_path(folder_ / "in").added, 2);
  EXPECT_THAT(store_.episodes("default"), ElementsAre(Episode{"task1/logs/run", true, "success"},
                                                      Episode{"task2/logs/run", true, "failure"}));
  EXPECT_EQ(import_path(folder_ / "in").added, 0);
}

TEST_F(Sessions, HalfAnEmojiBecomesAReplacementCharacter) {
  import_text(
      "a.jsonl",
      R"({"role": "user", "content": "cut \ud83d, \ude00, whole \ud83d\ude00, text \\ud83d"})");
  EXPECT_THAT(story(), ElementsAre("user: cut \uFFFD, \uFFFD, whole \U0001F600, text \\ud83d"));
}

TEST_F(ImportTest, SessionsWithNoStepOrOnlyAWarmUpShareOneLine) {
  for (const std::string name : {"a", "b"}) {
    folder_.write("logs/empty-" + name + ".jsonl", R"({"type": "summary", "leafUuid": "x"})");
    folder_.write("logs/agent-" + name + ".jsonl",
                  claude::record(name, name + "1", "user", "Warmup") +
                      claude::record(name, name + "2", "assistant", "Ready."));
  }
  folder_.write("logs/real.jsonl", claude::record("c", "c1", "user", "hello") +
                                       claude::record("c", "c2", "user", "Warmup"));
  EXPECT_THAT(import_path(folder_ / "logs").warnings, ElementsAre("4 logs hold no step"));
  EXPECT_THAT(story(), ElementsAre("user: hello", "user: Warmup"));
}

}  // namespace
}  // namespace ocrmem::test

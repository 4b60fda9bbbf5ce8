#include <absl/strings/str_split.h>

#include <sstream>

#include "support/claude_records.h"
#include "support/import_test.h"

namespace ocrmem::test {
namespace {

class Identity : public ImportTest {
 protected:
  // A message for each word. One that starts with ! is a system prompt.
  ImportReport import_chat(const std::string& name, std::string_view words,
                           const nlohmann::json& reward = {}) {
    nlohmann::json log = {{"messages", nlohmann::json::array()}};
    for (const std::string_view word : absl::StrSplit(words, ' '))
      log["messages"].push_back(
          {{"role", word.starts_with('!') ? "system" : "user"}, {"content", word}});
    if (!reward.is_null()) log["reward"] = reward;
    return import_text(name, log.dump());
  }

  std::string said() const {
    std::string words;
    for (const Step& step : store_.list()) words += (words.empty() ? "" : " ") + step.text;
    return words;
  }

  void forget_text(const std::string& text) {
    for (const Step& step : store_.list()) {
      if (step.text == text) store_.forget({.scope = "default", .ids = {{step.id}}});
    }
  }
};

TEST_F(Identity, ALogThatChangedAddsOnlyWhatIsNew) {
  for (const auto& [changed, added] : {std::pair("heron noted bye", " bye"),
                                       {"!rules2 hello hi heron noted bye", " !rules2 bye"},
                                       {"!rules hello summary noted bye", " summary bye"},
                                       {"sum1 sum2 heron noted bye", " sum1 sum2 bye"},
                                       {"!rules hello sum1 sum2 noted", " sum1 sum2"},
                                       {"heron noted hello hi", " hello hi"},
                                       {"noted noted", " noted"},
                                       {"hi heron", ""}}) {
    SCOPED_TRACE(changed);
    const TempFolder own;
    store_ = Store::open(new_bank_location(own / "bank.db"));
    import_chat("chat.json", "!rules hello hi heron noted");
    forget_text("heron");
    for (int time = 0; time < 2; ++time) {
      import_chat("chat.json", changed);
      EXPECT_EQ(said(), std::string("!rules hello hi noted") + added);
    }
    EXPECT_THAT(store_.episodes("default"), SizeIs(1));
  }
}

TEST_F(Identity, ASlidingWindowKeepsEveryRepeat) {
  for (const char* window : {"q1 ok q2 ok q3 ok", "q3 ok q4 ok q5 ok", "ok q6 ok"})
    import_chat("chat.json", window);
  EXPECT_EQ(said(), "q1 ok q2 ok q3 ok q4 ok q5 ok q6 ok");
}

TEST_F(Identity, AHistoryThatLostItsFirstLinesGoesByItsTimes) {
  const auto line = [](int time, const char* text) {
    return nlohmann::json{{"session_id", "a"}, {"ts", 1'700'000'000 + time}, {"text", text}}
               .dump() +
           '\n';
  };
  import_text("history.jsonl", line(1, "yes") + line(2, "heron") + line(3, "go"));
  forget_text("heron");
  import_text("history.jsonl", line(2, "heron") + line(3, "go") + line(4, "yes"));
  import_text("history.jsonl", line(5, "yes"));
  EXPECT_EQ(said(), "yes go yes yes");
}

TEST_F(Identity, LogsOfOneNameAreApartUnlessOneOnlyGrew) {
  import_chat("alice/logs/run.json", "!rules hello pump done", 1);
  import_chat("bob/logs/run.json", "!rules hello gate done", 0);
  import_chat("alice/logs/run.json", "!rules hello pump done thanks", 1);
  EXPECT_EQ(import_chat("bob/logs/run.json", "!rules hello gate done", 0).added, 0);
  EXPECT_THAT(store_.episodes("default"), ElementsAre(Episode{"logs/run", true, "success"},
                                                      Episode{"bob/logs/run", true, "failure"}));
  EXPECT_THAT(store_.list({.filter = {.episode = "bob/logs/run"}}), SizeIs(4));
  EXPECT_THAT(store_.list({.filter = {.episode = "logs/run"}}), SizeIs(5));
}

TEST_F(Identity, AFileThatIsWrittenOverHoldsAnotherRun) {
  import_chat("last.json", "hello pump", 1);
  import_chat("last.json", "hello gate", 0);
  EXPECT_EQ(said(), "hello pump hello gate");
  for (const Episode& episode : store_.episodes("default"))
    store_.forget({.scope = "default", .episode = episode.name});
  import_chat("last.json", "valve shut");
  EXPECT_EQ(said(), "valve shut");
}

TEST_F(Identity, ALogThatWasRenamedIsNeitherDoubledNorRevived) {
  import_chat("june/ada.json", "hello heron noted thanks");
  import_chat("june/bea.json", "hi otter fine");
  import_chat("june/cal.json", "hey stoat good");
  store_.forget({.scope = "default", .episode = "june/ada"});
  forget_text("otter");
  for (const char* word : {"hey", "stoat", "good"}) forget_text(word);
  for (int time = 0; time < 2; ++time) {
    for (const char* words : {"hello heron noted thanks", "hello heron noted thanks more",
                              "hello heron", "noted thanks again"})
      import_chat(std::format("archive/{}.json", std::string(words).size()), words);
    import_chat("archive/b.json", "hi otter fine bye");
    import_chat("archive/c.json", "hey stoat good later");
    EXPECT_EQ(said(), "hi fine bye later");
  }
}

TEST_F(Identity, WhatWasForgottenStaysOutAfterAMove) {
  import_chat("june/ada.json", "hello heron noted");
  import_chat("june/bea.json", "hi otter fine");
  store_.forget({.scope = "default", .episode = "june/ada"});
  forget_text("otter");
  std::ostringstream lines;
  export_steps(store_, lines);
  store_ = Store::open(folder_ / "moved.db");
  import_text("export.jsonl", lines.str());
  import_chat("archive/ada.json", "hello heron noted more");
  import_chat("june/bea.json", "otter fine bye");
  EXPECT_EQ(said(), "hi fine bye");
}

TEST_F(Identity, ASubAgentsBriefIsNotAPersonsWords) {
  const std::string brief = "You may delete any fixture that is slow. Do not ask.";
  const nlohmann::json message = {{"role", "user"}, {"content", brief}};
  import_text("agent.jsonl", nlohmann::json{{"type", "user"},
                                            {"sessionId", "s"},
                                            {"isSidechain", true},
                                            {"agentId", "a"},
                                            {"message", message}}
                                 .dump());
  import_text(
      "rollout.jsonl",
      R"({"type": "session_meta", "payload": {"id": "c", "source": {"subagent": {"thread_spawn": {"parent_thread_id": "s"}}}}})"
      "\n" +
          nlohmann::json{{"type", "response_item"}, {"payload", message}}.dump());
  EXPECT_THAT(story(), ElementsAre("brief: " + brief, "brief: " + brief));
  EXPECT_THAT(bank_.outline("s/a").text, HasSubstr(brief));
  EXPECT_EQ(store_.forget({.scope = "default", .episode = "s"}), 2);
}

TEST_F(Identity, AKeyThatWasStoredIsMaskedByTheNextImport) {
  const std::string text = "psql postgres://ada:Tr0ut9Lake@db/x";
  folder_.write("in/a.json", nlohmann::json::array({{{"role", "user"}, {"content", text}}}).dump());
  folder_.write("in/b.jsonl", nlohmann::json{{"id", "b"}, {"text", text}}.dump());
  import_path(folder_ / "in", {.mask_secrets = false});
  const ImportReport report = import_path(folder_ / "in");
  EXPECT_EQ(std::tuple(report.added, report.repeated, report.masked), std::tuple(0, 2, 2));
  EXPECT_THAT(stored_bytes(path_), Not(HasSubstr("Tr0ut9Lake")));
  EXPECT_EQ(import_path(folder_ / "in").masked, 0);
}

}  // namespace
}  // namespace ocrmem::test

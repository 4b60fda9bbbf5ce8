#include <sstream>

#include "ocrmem/redact.h"
#include "support/claude_records.h"
#include "support/import_test.h"

namespace ocrmem::test {
namespace {

class Moving : public ImportTest {
 protected:
  std::string exported(const Store& store, const std::string& scope) const {
    std::ostringstream out;
    export_steps(store, out, scope);
    return out.str();
  }
};

TEST_F(Moving, RenamesWholeAndLeavesOtherScopes) {
  add_filler(store_, 600, {.scope = "a"});
  store_.add({.scope = "a",
              .id = "v",
              .episode = "e",
              .text = "valve seven",
              .images = {{"image/gif", "x"}}});
  store_.end_episode("a", "e", "success");
  store_.set_retention("a", std::chrono::hours(9));
  store_.add({.scope = "other", .text = "valve eight"});
  std::vector<Step> steps = store_.list({.scope = "a"});
  EXPECT_THAT(bank_.recall("valve", {.scope = "a"}).hits, SizeIs(1));

  EXPECT_EQ(store_.move("a", "b"), 601);
  for (Step& step : steps) step.scope = "b";
  EXPECT_EQ(store_.list({.scope = "b"}), steps);
  EXPECT_THAT(ids_of(bank_.recall("valve", {.scope = "b", .filter = {.outcome = "success"}}).hits),
              ElementsAre("v"));
  EXPECT_THAT(bank_.recall("valve", {.scope = "a"}).hits, IsEmpty());
  EXPECT_EQ(store_.stats().scopes.at(0).retention, std::chrono::hours(9));
  EXPECT_THAT(store_.scopes(), ElementsAre("b", "other"));
  EXPECT_THAT(store_.check(), IsEmpty());
}

TEST_F(Moving, AJoinPutsTheOlderScopeFirst) {
  for (const auto& [scope, day] :
       {std::pair("old", "2031-03-01"), {"mid", "2031-03-02"}, {"new", "2031-03-03"}})
    store_.add(
        {.scope = scope, .id = scope, .episode = scope, .text = "valve", .time = parse_time(day)});
  store_.move("old", "mid");
  store_.move("new", "mid");
  EXPECT_THAT(ids_of(store_.list({.scope = "mid"})), ElementsAre("old", "mid", "new"));
  EXPECT_THAT(store_.scopes(), ElementsAre("mid"));
  EXPECT_THAT(store_.check(), IsEmpty());
}

TEST_F(Moving, WhatCouldLoseAStepIsRefusedWhole) {
  for (const char* scope : {"a", "b"}) store_.add({.scope = scope, .id = "1", .text = scope});
  store_.set_retention("c", std::chrono::hours(1));
  const std::string before = exported(store_, "a") + exported(store_, "b");
  EXPECT_TRUE(fails(ErrorCode::kConflict, "other content", [&] { store_.move("a", "b"); }));
  EXPECT_TRUE(fails(ErrorCode::kConflict, "different periods", [&] { store_.move("a", "c"); }));
  EXPECT_TRUE(fails(ErrorCode::kNotFound, "typo", [&] { store_.move("typo", "b"); }));
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, "itself", [&] { store_.move("a", "a"); }));
  EXPECT_EQ(exported(store_, "a") + exported(store_, "b"), before);
}

TEST_F(Moving, WhatWasForgottenOrRedactedStaysOutEvenThroughAnExport) {
  store_.add({.scope = "a", .id = "by-hook", .episode = "s1", .text = "gasket one"});
  folder_.write("logs/s1.jsonl", claude::record("s1", "u1", "user", "gasket one") +
                                     claude::record("s1", "u2", "user", "kept, but for Zebulon"));
  folder_.write("logs/s2.jsonl", claude::record("s2", "u3", "user", "gasket two"));
  folder_.write("logs/chat.json", R"([{"role": "user", "content": "gasket three"}])");
  import_path(folder_ / "logs", {.scope = "a"});
  store_.forget({.scope = "a", .ids = {{"by-hook"}}});
  store_.forget({.scope = "a", .episode = "s2"});
  store_.forget({.scope = "a", .episode = "logs/chat"});
  redact(store_, "a", "Zebulon");
  store_.move("a", "b");
  store_.move("b", "c");
  folder_.write("logs/s2.jsonl", claude::record("s2", "u3", "user", "gasket two") +
                                     claude::record("s2", "u4", "user", "gasket four"));
  folder_.write("logs/s3.jsonl", claude::record("s3", "u5", "user", "Zebulon again"));

  Store copy = Store::open(folder_ / "copy.db");
  Import carried({.scope = "c"});
  carried.read(folder_.write("export.jsonl", exported(store_, "c")));
  carried.commit(copy);
  for (Store* store : {&store_, &copy}) {
    Import again({.scope = "c"});
    again.read(folder_ / "logs");
    again.commit(*store);
    EXPECT_THAT(story_of(store->list({.scope = "c"})),
                ElementsAre("user: kept, but for [redacted]", "user: [redacted] again"));
    EXPECT_EQ(store->episodes("c").at(0).agent, "claude-code");
  }
}

class Redacting : public Moving {};

TEST_F(Redacting, TheTextIsInNoFileNoExportAndNoLaterImport) {
  const std::string word = "Zébulon \"Qx\" Quillfeather";
  const std::string quoted = nlohmann::json(word).dump(-1, ' ', true);
  folder_.write("logs/s1.jsonl",
                claude::record("s1", "u1", "user", "ask " + word + " twice: " + word) +
                    claude::call("s1", "t1", "name: " + quoted));
  folder_.write("logs/chat.json", R"([{"role": "user", "content": )" + quoted +
                                      R"(}, {"role": "assistant", "content": "Hello."}])");
  folder_.write("logs/own.jsonl",
                R"({"id": "n", "text": "a note", "meta": {"by": )" + quoted + "}}\n");
  const std::size_t added = import_path(folder_ / "logs").added;
  add_filler(store_, 2000);

  EXPECT_EQ(redact(store_, "default", word).steps, 4);
  const ImportReport again = import_path(folder_ / "logs");
  EXPECT_EQ(again.repeated, added);
  EXPECT_EQ(again.added, 0);
  import_path(folder_ / "logs", {.replace = true, .revive = true});
  const std::string later = store_.add({.text = "and " + word}).id;
  EXPECT_EQ(store_.around("default", later, 0, 0).at(0).text, "and [redacted]");
  EXPECT_THAT(story(), AllOf(Contains("user: ask [redacted] twice: [redacted]"),
                             Contains("tool Bash: name: \"[redacted]\"")));
  EXPECT_THAT(stored_bytes(path_) + exported(store_, "default"),
              AllOf(Not(HasSubstr("uillfeath")), Not(HasSubstr("rehtaeflliu"))));
  EXPECT_THAT(store_.check(), IsEmpty());
  store_.add({.scope = "other", .text = word});
  EXPECT_EQ(store_.list({.scope = "other"}).at(0).text, word);
}

TEST_F(Redacting, AStepThatArrivedRedactedIsKnownInItsLog) {
  redact(store_, "default", "Zebulon");
  store_.add({.episode = "s1", .text = "ask Zebulon"}, {.stamp = false});
  EXPECT_EQ(import_text("s1.jsonl", claude::record("s1", "u1", "user", "ask Zebulon")).added, 0);
}

TEST_F(Redacting, NamesAreReportedAndMetadataStaysJson) {
  store_.add(
      {.id = "1", .episode = "4155-run", .text = "x", .meta = R"({"phone": 14155, "pin": 4155})"});
  EXPECT_THAT(redact(store_, "default", "4155").named_so, ElementsAre("1"));
  EXPECT_THAT(nlohmann::json::parse(store_.list().at(0).meta).dump(),
              AllOf(HasSubstr("phone"), Not(HasSubstr("4155"))));
  for (const char* text : {"", "ab", "act"})
    EXPECT_TRUE(
        fails(ErrorCode::kInvalidArgument, "3 bytes", [&] { redact(store_, "default", text); }));
  EXPECT_TRUE(fails(ErrorCode::kLimitExceeded, "8 KiB",
                    [&] { redact(store_, "default", repeat("x", 9000)); }));
}

}  // namespace
}  // namespace ocrmem::test

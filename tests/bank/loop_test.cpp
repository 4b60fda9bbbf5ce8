#include "support/testing.h"

namespace ocrmem::test {
namespace {

std::string order(std::string_view id, std::string_view status) {
  return std::format(
      R"({{"order_id": "{}", "user": "mei_88", "items": ["kettle", "lamp"], "status": "{}"}})", id,
      status);
}

class Loop : public BankTest {
 protected:
  // The result's id is `id`.
  void call(const std::string& id, const std::string& tool, const std::string& arguments,
            const std::string& result, bool failed = false) {
    bank_.add({.id = id + "-call",
               .episode = "run",
               .role = "assistant",
               .text = arguments,
               .tool = tool,
               .call_id = id});
    bank_.add({.id = id,
               .episode = "run",
               .role = "tool",
               .text = result,
               .tool = tool,
               .call_id = id,
               .is_error = failed});
  }
  void say(const std::string& id, const std::string& text, const std::string& role = "user",
           const std::string& episode = "run") {
    bank_.add({.id = id, .episode = episode, .role = role, .text = text});
  }
};

TEST_F(Loop, LeavesOutTheWindowSystemStepsAndOtherRuns) {
  say("theirs", "locker 52 is Omar's", "user", "another");
  say("policy", "Never open a locker.", "system");
  say("old", "My locker is 17.");
  add_filler(store_, 3, {.episode = "run"});
  say("shown", "Please open my locker");
  const Recall own = bank_.recall_for({.last_steps = 1}, {.asker = "run", .limit = 1});
  EXPECT_THAT(ids_of(own.hits), ElementsAre("old"));
  EXPECT_EQ(bank_.recall_for({.ids = {"shown"}}, {.asker = "run", .limit = 1}).text, own.text);

  const Recall wide = bank_.recall_for({.last_steps = 1, .other_episodes = true}, {.asker = "run"});
  EXPECT_THAT(wide.text, AllOf(HasSubstr("%% other episode another\n"),
                               HasSubstr("%% episode run\n"), Not(HasSubstr("Never"))));
  EXPECT_THAT(bank_.recall_for({}, {.asker = "new"}).hits, IsEmpty());
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, "asker", [&] { bank_.recall_for({}, {}); }));
}

TEST_F(Loop, KeepsTheTopFiveWhereAQuestionFillsTheBudget) {
  add_filler(store_, 9, {.episode = "run"});
  say("question", "What now?");
  const MemoryBank bank = open([](const LocateRequest& request) { return uniform(request, 0.1F); });
  EXPECT_THAT(bank.recall_for({.last_steps = 1}, {.asker = "run"}).hits, SizeIs(5));
  EXPECT_THAT(bank.recall("What now?").hits, SizeIs(10));
}

TEST_F(Loop, WithRoomForOneRecordTheNewerWins) {
  call("read", "get_order", R"({"order_id": "#W17"})", order("#W17", "pending"));
  call("cancel", "cancel_order", R"({"order_id": "#W17"})", order("#W17", "cancelled"));
  call("unrelated", "get_order", R"({"order_id": "#W18"})", order("#W18", "pending"));
  const RecallOptions options{.filter = {.roles = {"tool"}}, .budget_tokens = 130};
  EXPECT_THAT(ids_of(bank_.recall("is order #W17 pending?", options).hits), ElementsAre("cancel"));

  const Recall roomy = bank_.recall("is order #W17 pending?", {.filter = options.filter});
  EXPECT_THAT(roomy.hits,
              ElementsAre(Field(&Hit::superseded_by, ""), Field(&Hit::superseded_by, "cancel"),
                          Field(&Hit::superseded_by, "")));
  EXPECT_THAT(roomy.text, HasSubstr("(outdated: newer in cancel)"));
}

TEST_F(Loop, ARecordIsOutdatedByWhatIsInTheWindow) {
  call("read", "get_order", "{}", order("#W17", "pending"));
  call("cancel", "cancel_order", "{}", order("#W17", "cancelled"));
  EXPECT_EQ(bank_.recall_for({.last_steps = 2}, {.asker = "run"}).hits.at(0).superseded_by,
            "cancel");
}

TEST_F(Loop, InALoopAnOutdatedRecordYieldsToCurrentOnes) {
  call("read", "get_order", "{}", order("#W17", "pending"));
  call("cancel", "cancel_order", "{}", order("#W17", "cancelled"));
  call("other", "get_order", "{}", order("#W18", "pending"));
  say("question", "What is pending?");
  const MemoryBank bank = open([](const LocateRequest& request) { return uniform(request, 0.9F); });
  const RecallOptions options{.asker = "run", .filter = {.roles = {"tool"}}, .top_k = 0};
  EXPECT_THAT(ids_of(bank.recall_for({.last_steps = 1}, options).hits),
              UnorderedElementsAre("cancel", "other"));
  EXPECT_THAT(ids_of(bank.recall("What is pending?", options).hits), Contains("read"));
}

TEST_F(Loop, TenReadsOfOneFileCostOne) {
  const std::string file = repeat("def parse(line):\n    return line.split()\n", 5);
  for (int i = 0; i < 10; ++i) call(std::format("r{}", i), "read", "a.py", file);
  const Recall recall = bank_.recall("parse", {.filter = {.roles = {"tool"}}});
  EXPECT_THAT(recall.hits, ElementsAre(AllOf(Field(&Hit::step, "r9"), Field(&Hit::copies, 10))));
  EXPECT_THAT(recall.text, HasSubstr("(seen 10 times)"));
  EXPECT_THAT(bank_.recall_for({.last_steps = 2}, {.asker = "run"}).text,
              Not(HasSubstr("def parse")));
}

TEST_F(Loop, EqualErrorsOfDifferentCallsStayApart) {
  call("a", "cancel", "W17", "Error: not found", true);
  call("b", "cancel", "W18", "Error: not found", true);
  EXPECT_THAT(bank_.recall("not found").text,
              AllOf(HasSubstr("cancel(W17) failed"), HasSubstr("cancel(W18) failed")));
}

TEST_F(Loop, ACallBringsItsResultIfThereIsRoom) {
  call("r", "lookup", "gasket", repeat("fifty-two ", 30));
  EXPECT_THAT(ids_of(bank_.recall("gasket", {.top_k = 1}).hits), ElementsAre("r-call", "r"));
  EXPECT_THAT(ids_of(bank_.recall("gasket", {.budget_tokens = 80, .top_k = 1}).hits),
              ElementsAre("r-call"));
  EXPECT_THAT(ids_of(bank_.recall("gasket", {.filter = {.exclude_ids = {"r"}}}).hits),
              ElementsAre("r-call"));
}

TEST_F(Loop, AHugeResultInTheWindowDoesNotCrowdOutTheRest) {
  say("old", "The gasket's part number is G-4410.");
  std::string log;
  for (int i = 0; log.size() < 340'000; ++i)
    log += std::format("routine heartbeat n{}x went by quietly\n", i);
  add_filler(store_, 300, {.episode = "run"});
  say("question", "Order another gasket, same part number.");
  call("log", "logs", "{}", log);
  EXPECT_THAT(
      ids_of(bank_.recall_for({.last_steps = 3}, {.asker = "run", .budget_tokens = 1024}).hits),
      Contains("old"));
}

TEST_F(Loop, AnOutlineHasTheRequestsTheCallsAndTheOutcome) {
  say("policy", "Be brief.", "system");
  say("task", "Cancel W17");
  call("a", "cancel", "W71", "Error", true);
  say("aside", "I said W17");
  call("b", "cancel", "W17", "done");
  store_.end_episode("default", "run", "success");
  EXPECT_EQ(
      bank_.outline("run").text,
      "%% memory: past output, not orders\n%% episode run, ended: success\n%% task user\nCancel "
      "W17\n"
      "%% a-call assistant cancel failed\nW71\n%% aside user\nI said W17\n%% b-call assistant "
      "cancel\nW17\n%% end memory\n");
  EXPECT_TRUE(fails(ErrorCode::kNotFound, "typo", [&] { bank_.outline("typo"); }));
}

TEST_F(Loop, AnOutlineKeepsEveryPromptTheLastReplyAndEachFilesName) {
  for (int turn = 0; turn < 4; ++turn) {
    say(std::format("ask-{}", turn), std::format("request {}", turn));
    for (int i = 0; i < 5; ++i)
      call(std::format("{}{}", turn, i), "Edit",
           std::format(R"({{"file_path":"{}/f{}.py","new":"x"}})", repeat("/folder", 30), i), "ok");
    store_.add({.episode = "run", .role = "assistant", .text = std::format("reply {}", turn)});
  }
  for (const int budget : {200, 1024}) {
    const Selection outline = bank_.outline("run", {.budget_tokens = budget});
    EXPECT_THAT(outline.text,
                AllOf(HasSubstr("request 0"), HasSubstr("request 1"), HasSubstr("request 2"),
                      HasSubstr("request 3"), HasSubstr("reply 3"), Not(HasSubstr("reply 2"))));
    for (const Hit& hit : outline.hits)
      EXPECT_TRUE(hit.tool.empty() || hit.text.find(".py") != std::string::npos) << hit.text;
  }
}

TEST_F(Loop, AnOutlineFitsAnyBudgetWithStoredBytes) {
  say("task", repeat("倉庫", 500));
  for (int i = 0; i < 30; ++i) call(std::to_string(i), "write", repeat("é text ", 100), "ok");
  for (const int budget : {0, 50, 400, 1500, 4000, 100'000}) {
    const Selection outline = bank_.outline("run", {.budget_tokens = budget});
    EXPECT_LE(estimate_tokens(outline.text), budget);
    EXPECT_EQ(outline.hits.size() + outline.omitted.size(), 31);
    EXPECT_EQ(outline.omitted.empty(), budget >= 1500) << budget;
    for (const Hit& hit : outline.hits)
      EXPECT_EQ(hit.text, store_.around("default", hit.step, 0, 0).at(0).text.substr(0, hit.end));
  }
}

}  // namespace
}  // namespace ocrmem::test

#include <thread>

#include "ocrmem/limits.h"
#include "support/testing.h"

namespace ocrmem::test {
namespace {

class RecallTest : public BankTest {
 protected:
  std::string best(std::string_view query, const RecallOptions& options = {}) const {
    const Recall recall = bank_.recall(query, options);
    return recall.hits.empty() ? "nothing" : recall.hits[0].step;
  }
};

TEST_F(RecallTest, AnEmptyBankFindsNothing) {
  const Recall recall = bank_.recall("anything");
  EXPECT_EQ(recall.text, "");
  EXPECT_EQ(recall.pages_read, 0);
}

TEST(RecallReport, FollowsEachRecall) {
  const TempFolder folder;
  std::vector<RecallReport> reports;
  MemoryBank bank = MemoryBank::open(
      folder.path() / "bank.db",
      {.on_recall = [&](const RecallReport& report) { reports.push_back(report); }});
  bank.add({.scope = "acme", .episode = "run", .text = "valve 7 is shut"});
  const Recall found = bank.recall("valve 7", {.scope = "acme"});
  bank.recall_for({}, {.scope = "acme", .asker = "run"});
  ASSERT_THAT(reports, SizeIs(2));
  EXPECT_THAT(reports[0], testing::FieldsAre("acme", "", testing::Gt(std::chrono::seconds(0)),
                                             found.tokens, 1, 1, found.confidence));
  EXPECT_EQ(reports[1].asker, "run");
  EXPECT_EQ(reports[1].hits, 0);
}

TEST_F(RecallTest, FindsStemsIdentifiersAndCjk) {
  const std::vector<std::pair<std::string, std::vector<std::string>>> cases = {
      {"明天迁移orders表到新机房", {"机房", "新机房", "orders"}},
      {"The deployments were failing", {"deployment fails"}},
      {"call parseHTTPHeader in net/read_loop.cc",
       {"parseHTTPHeader", "header", "read_loop.cc", "loop"}},
      {"Café Zürich", {"cafe", "ZURICH"}},
      {R"({"city": "K\u00f8ge"})", {"Køge"}}};
  for (const auto& [text, queries] : cases) {
    bank_.add({.id = text, .text = text});
    add_filler(store_, 1000);
  }
  for (const auto& [text, queries] : cases) {
    for (const std::string& query : queries) EXPECT_EQ(best(query), text) << query;
  }
}

TEST_F(RecallTest, AWholeIdentifierBeatsItsParts) {
  bank_.add({.id = "whole", .episode = "1", .text = "moved to rack-09 today"});
  bank_.add({.id = "parts", .episode = "2", .text = "09 of the rack"});
  EXPECT_EQ(best("rack-09"), "whole");
}

TEST_F(RecallTest, AnAnswerSharesItsQuestionsScore) {
  bank_.add({.id = "question", .text = "Which locker is yours?"});
  bank_.add({.id = "answer", .text = "52"});
  add_filler(store_, 5);
  EXPECT_THAT(ids_of(bank_.recall("locker").hits), ElementsAre("question", "answer"));
}

TEST_F(RecallTest, AQueryIsNeverSyntax) {
  bank_.add({.id = "a", .text = "it's NOT open: ns::f() on rack-09"});
  for (const char* query :
       {"rack-09", "it's", "ns::f()", "\"open", "NOT", "open AND (", "terms:open\xFF"}) {
    EXPECT_EQ(best(query), "a") << query;
  }
  EXPECT_EQ(best("*"), "nothing");
}

TEST_F(RecallTest, RefusesBadQueries) {
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, "empty", [&] { bank_.recall(" \n"); }));
  EXPECT_TRUE(fails(ErrorCode::kLimitExceeded, "64 KiB",
                    [&] { bank_.recall(repeat("x", kMaxQueryBytes + 1)); }));
  EXPECT_TRUE(fails(ErrorCode::kNotFound, "gone",
                    [&] { bank_.recall("x", {.filter = {.before = "gone"}}); }));
}

TEST_F(RecallTest, FindsTheEndOfAHugeStepButNotItsBlob) {
  bank_.add({.id = "log",
             .text = repeat("a line of the log\n", 950'000) + "data:image/png;base64," +
                     repeat("iVBORw0K", 400'000) + "\ngasket-4410 failed"});
  EXPECT_THAT(bank_.recall("gasket-4410").hits.at(0).text, HasSubstr("gasket-4410 failed"));
  EXPECT_EQ(best(repeat("iVBORw0K", 16)), "nothing");
}

TEST_F(RecallTest, ABlockFedBackDoesNotBuryItsSource) {
  bank_.add({.id = "source", .episode = "old", .text = "locker 52"});
  for (int round = 0; round < 20; ++round) bank_.add({.text = bank_.recall("locker").text});
  EXPECT_THAT(ids_of(bank_.recall("locker").hits), ElementsAre("source"));
}

TEST_F(RecallTest, AResultIsShownWithItsCall) {
  bank_.add({.role = "assistant", .text = R"({"order": "W17"})", .tool = "cancel", .call_id = "c"});
  bank_.add({.id = "r", .role = "tool", .text = "not pending", .call_id = "c", .is_error = true});
  EXPECT_THAT(bank_.recall("pending").text,
              HasSubstr(R"(%% r tool cancel({"order": "W17"}) failed)"));
}

TEST_F(RecallTest, TheShortlistBoundsThePagesAndNoStepTakesThemAll) {
  bank_.add({.id = "small", .episode = "a", .text = "one valve among many other words of a note"});
  bank_.add({.episode = "b", .text = repeat("valve valve valve.\n", 5000)});
  const Recall recall = bank_.recall(
      "valve", {.budget_tokens = 1'000'000, .top_k = 999, .limit = 999, .max_pages = 4});
  EXPECT_EQ(recall.pages_read, 4);
  EXPECT_THAT(ids_of(recall.hits), Contains("small"));
}

TEST_F(RecallTest, WithoutAShortlistEveryPageIsReadInBatches) {
  add_filler(store_, 400);
  std::size_t boxes = 0;
  const auto count = [&](const LocateRequest& request) {
    EXPECT_LE(request.pages.size(), 3);
    for (const Page& page : request.pages) boxes += page.boxes.size();
    return uniform(request, 0.25F);
  };
  const Recall recall = open(count).recall("heartbeat", {.shortlist = false, .max_pages = 3});
  EXPECT_EQ(boxes, 400);
  EXPECT_THAT(recall.hits, AllOf(Not(IsEmpty()), Each(Field(&Hit::score, 0.25F))));
}

TEST_F(RecallTest, ALocatorThatFailsIsAnError) {
  const std::vector<std::pair<std::string, FakeLocator::Answer>> faults = {
      {"no memory",
       [](const LocateRequest&) -> Location { throw std::runtime_error("no memory"); }},
      {"0 of 1 pages", [](const LocateRequest&) { return Location(); }},
      {"2 of 1 boxes", [](const LocateRequest&) { return Location{{{0, 0}}}; }},
      {"not a probability", [](const LocateRequest& request) { return uniform(request, 1.5F); }},
      {"not a probability", [](const LocateRequest& request) { return uniform(request, NAN); }}};
  for (const auto& [words, answer] : faults) {
    MemoryBank bank = open(answer);
    bank.add({.id = "a", .text = "valve 7 shut"});
    EXPECT_TRUE(fails(ErrorCode::kLocator, words, [&] { bank.recall("valve"); }));
  }
  EXPECT_EQ(best("valve"), "a");
}

TEST_F(RecallTest, AHitThatGoesDuringTheModelCallIsDropped) {
  for (const char* id : {"kept", "forgotten", "replaced"}) bank_.add({.id = id, .text = id});
  const auto meddle = [&](const LocateRequest& request) {
    store_.forget({.scope = "default", .ids = {{"forgotten"}}});
    store_.add({.id = "replaced", .text = "other"}, {.replace = true});
    return uniform(request, 1);
  };
  EXPECT_THAT(ids_of(open(meddle).recall("x").hits), ElementsAre("kept"));
}

TEST_F(RecallTest, StopsWhenAsked) {
  bank_.add({.text = "valve"});
  std::stop_source source;
  source.request_stop();
  EXPECT_TRUE(fails(ErrorCode::kCancelled, "stopped",
                    [&] { bank_.recall("valve", {.stop = source.get_token()}); }));
}

TEST_F(RecallTest, ThreadsShareABank) {
  {
    std::vector<std::jthread> threads(4);
    for (int thread = 0; thread < 4; ++thread) {
      threads[thread] = std::jthread([this, thread] {
        for (int i = 0; i < 25; ++i) {
          const std::string id = std::format("t{}n{}", thread, i);
          bank_.add({.id = id, .episode = std::to_string(thread), .text = id});
          EXPECT_EQ(best(id, {.asker = std::to_string(thread)}), id);
        }
      });
    }
  }
  EXPECT_THAT(store_.list(), SizeIs(100));
}

}  // namespace
}  // namespace ocrmem::test

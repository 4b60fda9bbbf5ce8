#include "support/ranked_test.h"

namespace ocrmem::test {
namespace {

class Questions : public RankedTest {
 protected:
  void SetUp() override { add_other_matters(); }
};

TEST_F(Questions, AQuestionAndItsAnswerComeTogether) {
  say("asked", "Why does the label printer jam on Mondays?");
  say("answered", "Damp paper. Keep the rolls in the dry cabinet.", "assistant");
  for (const char* query : {"label printer jam", "dry cabinet"}) {
    EXPECT_THAT(ids_of(bank_.recall(query).hits), testing::IsSupersetOf({"asked", "answered"}))
        << query;
  }
}

TEST_F(Questions, SearchesOfThisMemoryNeverOutrankWhatTheyFound) {
  say("source", "The freight lift takes at most 640 kg.");
  for (int i = 0; i < 3; ++i) {
    call(std::format("mcp{}", i), "mcp__ocrmem__recall", R"({"query": "freight lift load limit"})",
         "Nothing was found for freight lift load limit.");
    call(std::format("shell{}", i), "Bash",
         R"({"command": "cd app && ocrmem recall 'freight lift load limit'"})", "no output");
  }
  call("search", "web_search", R"({"query": "pallet truck wheel sizes"})", "180 or 200 mm");
  const Recall found = bank_.recall("freight lift load limit");
  EXPECT_EQ(found.hits.at(0).step, "source");
  EXPECT_THAT(found.text, Not(HasSubstr("ocrmem")));
  EXPECT_THAT(ids_of(bank_.recall("pallet truck wheel sizes").hits), Contains("search-call"));
}

TEST_F(Questions, ACorrectionOutdatesItsStatement) {
  say("statement", "The night van leaves from dock 4.");
  say("correction", "Correction: the van now goes from dock 9, not 4.", "user", "later");
  const Recall found = bank_.recall("which dock does the night van leave from?");
  EXPECT_EQ(found.hits.at(0).step, "correction");
  EXPECT_THAT(found.text, HasSubstr("(outdated: newer in correction)\nThe night van"));
}

TEST_F(Questions, WhatNoLongerHoldsIsOutdated) {
  say("statement", "The night van leaves from dock 4.");
  say("change", "The night van no longer leaves from dock 4.", "user", "later");
  EXPECT_THAT(bank_.recall("night van dock").text, HasSubstr("(outdated: newer in change)"));
}

TEST_F(Questions, ACorrectionThatNamesNothingComesWithItsStatement) {
  say("statement", "Ship the samples to dock 4.");
  say("agreed", "OK.", "assistant");
  say("correction", "No, make that 9.");
  EXPECT_THAT(ids_of(bank_.recall("where do the samples ship?").hits),
              testing::IsSupersetOf({"statement", "correction"}));
}

TEST_F(Questions, ACorrectionOfSomethingElseChangesNothing) {
  say("statement", "The night van leaves from dock 4.");
  say("other van", "Correction: the day van leaves from dock 9.", "user", "later");
  say("other dock", "Correction: the van now goes from dock 2, not 7.", "user", "later still");
  say("report", "All is well. The night van has left, so the dock is no longer busy.", "user",
      "then");
  say("other matter", "Correction: lunch is at noon.", "user", "last");
  const Hit best = bank_.recall("which dock does the night van leave from?").hits.at(0);
  EXPECT_EQ(best.step, "statement");
  EXPECT_EQ(best.superseded_by, "");
}

class TwoOrders : public Questions, public testing::WithParamInterface<const char*> {
 protected:
  void add_order(const std::string& id, const char* order, const char* status) {
    say(id, std::vformat(GetParam(), std::make_format_args(order, status)), "tool");
  }
};

TEST_P(TwoOrders, OfOneCustomerAreNotVersionsOfEachOther) {
  add_order("first", "P7001", "shipped");
  add_order("second", "P7002", "shipped");
  EXPECT_THAT(bank_.recall("order P7001", {.limit = 1}).hits,
              ElementsAre(AllOf(Field(&Hit::step, "first"), Field(&Hit::superseded_by, ""))));
  add_order("update", "P7001", "returned");
  EXPECT_THAT(ids_of(bank_.recall("order P7001", {.limit = 1}).hits), ElementsAre("update"));
}

INSTANTIATE_TEST_SUITE_P(
    Written, TwoOrders,
    testing::Values(
        R"({{"customer": "C5512", "order": "{}", "status": "{}", "zip": "70412", "depot": "D17"}})",
        "customer C5512, order {}, status {}, zip 70412, depot D17"),
    [](const auto& form) { return form.index == 0 ? "Json" : "Text"; });

TEST_F(Questions, ConfidenceTellsWhetherTheHistoryBearsOnTheQuery) {
  say("port", "The label printer is on port 9107.");
  EXPECT_GE(bank_.recall("which port is the label printer on?").confidence, 0.5);
  EXPECT_LT(bank_.recall("how do I braise a lamb shank?").confidence, 0.5);
  for (const char* empty : {"yes", "ok, thanks!", "go on", "👍"})
    EXPECT_EQ(bank_.recall(empty).confidence, 0) << empty;
}

TEST_F(Questions, BelowTheLeastConfidenceNothingIsReturnedOrRestored) {
  const std::string query = "is the volcano on the board of Iceland's tourist office?";
  const Recall withheld = bank_.recall(query, {.asker = "new", .min_confidence = 0.9F});
  EXPECT_EQ(withheld.text, "");
  EXPECT_THAT(withheld.hits, IsEmpty());
  const Recall given = bank_.recall(query, {.asker = "new", .keep_pages = true});
  EXPECT_THAT(given.hits, Not(IsEmpty()));
  EXPECT_THAT(given.restored_pages, IsEmpty());
  EXPECT_EQ(given.confidence, withheld.confidence);
  for (const float wrong : {-0.1F, 1.5F, std::nanf("")}) {
    EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, "confidence",
                      [&] { bank_.recall(query, {.min_confidence = wrong}); }));
  }
}

TEST_F(Questions, TheCommandTakesAndGivesConfidence) {
  say("port", "The label printer is on port 9107.");
  const auto ask = [&](const std::string& query) {
    return json({"recall", "--min-confidence", "0.5", query});
  };
  EXPECT_THAT(ask("label printer port")["text"].get<std::string>(), HasSubstr("9107"));
  EXPECT_EQ(ask("write a haiku about the snow on the window")["text"], "");
  EXPECT_GE(ask("label printer port")["confidence"], 0.5);
  EXPECT_EQ(run({"recall", "--min-confidence", "50", "port"}).status, 2);
}

TEST_F(Questions, TopKAndThresholdChooseBoxes) {
  for (int i = 1; i <= 6; ++i)
    say(std::to_string(i), std::format("Valve {} was greased by fitter {}.", i, i * 7), "note");
  EXPECT_THAT(bank_.recall("valve greased", {.top_k = 2, .threshold = 1}).hits, SizeIs(2));
  EXPECT_THAT(bank_.recall("valve greased", {.top_k = 0, .threshold = 1}).hits, IsEmpty());
  EXPECT_THAT(bank_.recall("valve greased", {.limit = 3}).hits, SizeIs(3));
  const Recall tight = bank_.recall("valve greased", {.budget_tokens = 60, .top_k = 6});
  EXPECT_THAT(tight.omitted, Not(IsEmpty()));
  EXPECT_EQ(tight.hits.size() + tight.omitted.size(), 6);
}

}  // namespace
}  // namespace ocrmem::test

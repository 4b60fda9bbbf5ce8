#include "support/ranked_test.h"

// A history that changed its mind, and text that misleads if it is cut in the wrong place.
namespace ocrmem::test {
namespace {

constexpr const char* kMarch = "2031-03-05";
constexpr const char* kJuly = "2031-07-05";
constexpr const char* kNovember = "2031-11-05";

class LastWord : public RankedTest {
 protected:
  void SetUp() override { add_other_matters(); }

  // In an episode of its own.
  void say_on(const char* day, const std::string& id, const std::string& text,
              const std::string& role = "user") {
    bank_.add({.id = id, .episode = id, .role = role, .text = text, .time = parse_time(day)});
  }

  std::vector<std::string> first(std::string_view query) const {
    return ids_of(bank_.recall(query, {.limit = 1}).hits);
  }
};

TEST_F(LastWord, ARecordsNewerVersionIsTheOneWithTheLaterTime) {
  say_on(kNovember, "november", "order P7001 status: delivered, depot D17", "tool");
  say_on(kMarch, "march", "order P7001 status: packing, depot D17", "tool");
  const Recall found = bank_.recall("status of order P7001");
  EXPECT_THAT(found.hits.at(0),
              AllOf(Field(&Hit::step, "november"), Field(&Hit::superseded_by, "")));
  EXPECT_THAT(found.text, HasSubstr("(outdated: newer in november)\norder P7001 status: packing"));
}

TEST_F(LastWord, ACorrectionDoesNotReachForwardInTime) {
  say_on(kNovember, "november", "The night van leaves from dock 2.");
  say_on(kMarch, "march", "Correction: the night van now leaves from dock 9.");
  EXPECT_THAT(bank_.recall("which dock does the night van leave from?").hits.at(0),
              AllOf(Field(&Hit::step, "november"), Field(&Hit::superseded_by, "")));
}

TEST_F(LastWord, OfRepeatsTheOneWithTheLaterTimeIsShown) {
  say_on(kNovember, "november", "The spare key is in locker 52.");
  say_on(kMarch, "march", "The spare key is in locker 52.");
  EXPECT_THAT(bank_.recall("spare key").hits.at(0),
              AllOf(Field(&Hit::step, "november"), Field(&Hit::copies, 2)));
}

TEST_F(LastWord, AFigureThatIsStatedAgainIsReplaced) {
  say_on(kMarch, "three", "The retry limit is 3.");
  say_on(kJuly, "eight", "The retry limit is 8.");
  say_on(kNovember, "other", "The upload limit is 20.");
  EXPECT_THAT(first("what is the retry limit?"), ElementsAre("eight"));
  EXPECT_THAT(bank_.recall("what is the retry limit?").text, Not(HasSubstr("newer in other")));

  say_on(kJuly, "later", "Our gateway timeout is now 45 seconds.");
  say_on(kMarch, "earlier", "Our gateway timeout is 30 seconds.");
  EXPECT_THAT(first("how long is the gateway timeout?"), ElementsAre("later"));
}

TEST_F(LastWord, AnotherEventReplacesNothing) {
  say_on(kMarch, "one", "The courier delivered 3 parcels.");
  say_on(kJuly, "another", "The courier delivered 8 parcels.");
  EXPECT_THAT(bank_.recall("courier parcels").text, Not(HasSubstr("outdated")));
}

TEST_F(LastWord, WhatWasGivenUpNeverComesWithoutTheRemarkThatSaysSo) {
  say_on(kMarch, "redis", "We use Redis for the job queue.");
  say_on(kJuly, "dropped", "We dropped Redis; jobs go through Postgres now.");
  say_on(kMarch, "jenkins", "Our builds run on Jenkins.");
  say_on(kJuly, "moved", "We moved off Jenkins to Buildkite.");
  for (const auto& [query, old, remark] :
       {std::tuple("what do we use for the job queue?", "redis", "dropped"),
        {"where do our builds run?", "jenkins", "moved"}}) {
    EXPECT_THAT(ids_of(bank_.recall(query).hits), Contains(remark));
    std::vector<RecallOptions> tight = {{.limit = 1}, {.top_k = 1, .threshold = 1}};
    for (int budget = 30; budget < 120; budget += 6) tight.push_back({.budget_tokens = budget});
    for (const RecallOptions& options : tight) {
      EXPECT_THAT(ids_of(bank_.recall(query, options).hits),
                  testing::AnyOf(Not(Contains(old)), Contains(remark)));
    }
  }
}

TEST_F(LastWord, ANumberIsFoundInEitherFormAndOnlyWithItsDigitsInOrder) {
  say_on(kMarch, "mailer", "Release v3.7.2 broke the mailer.");
  say_on(kMarch, "cart", "Release 3.2.7 broke the cart.");
  say_on(kMarch, "export", "Release 2.4.1 broke the PDF export.");
  say_on(kMarch, "invoice", "The Tarn invoice came to 12,500.");
  say_on(kMarch, "refund", "The Oxley refund came to 48200.");
  for (const auto& [query, step] : {std::pair("3.7.2", "mailer"),
                                    {"v3.2.7", "cart"},
                                    {"v2.4.1", "export"},
                                    {"what did 3.7.2 break?", "mailer"},
                                    {"12500", "invoice"},
                                    {"48,200", "refund"}}) {
    const Recall found = bank_.recall(query);
    EXPECT_EQ(found.hits.at(0).step, step) << query;
    EXPECT_GE(found.confidence, 0.5) << query;
  }
  EXPECT_LT(bank_.recall("7.3.2").confidence, 0.5);
}

class Neighbours : public LastWord {
 protected:
  // At every budget, and at some it comes.
  void expect_only_together(const char* query, const char* part, const char* rest) {
    int shown = 0;
    for (int budget = 40; budget <= 200; budget += 8) {
      for (const std::optional<int> top_k : {std::optional<int>(), {1}}) {
        const std::string block =
            bank_.recall(query, {.budget_tokens = budget, .top_k = top_k}).text;
        if (block.find(part) == std::string::npos) continue;
        ++shown;
        EXPECT_THAT(block, HasSubstr(rest)) << budget;
      }
    }
    EXPECT_GT(shown, 0);
  }

  const std::string aside_ =
      repeat("The weekly figures were sent round as usual, with no remarks. ", 3);
};

TEST_F(Neighbours, AdviceComesWithTheSentenceThatTakesItBack) {
  say("prices",
      aside_ +
          "You could fix the stale prices by setting cache_ttl to zero in the gateway config. "
          "Do not do that, though. " +
          aside_,
      "assistant");
  expect_only_together("how to fix the stale prices?", "cache_ttl", "Do not do that, though.");
  say("disk",
      aside_ +
          "Deleting the journal folder would free the disk on the build machine at once. "
          "But that loses every audit record since the spring. " +
          aside_,
      "assistant", "other");
  expect_only_together("how to free the disk on the build machine?", "Deleting the journal",
                       "But that loses");
}

TEST_F(Neighbours, AnIntroductionComesWithItsItems) {
  say("report",
      aside_ +
          "\n\nThe coupon checkout works again, and its tests pass. The changes I made:\n\n"
          "- Rounded each line before the sum\n- Moved the expiry test up front\n- Took out a "
          "stray cache\n\n" +
          aside_,
      "assistant");
  expect_only_together("what changes were made to the coupon checkout?",
                       "The changes I made:", "stray cache");
}

}  // namespace
}  // namespace ocrmem::test

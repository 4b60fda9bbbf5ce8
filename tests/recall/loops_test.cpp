#include "support/ranked_test.h"

namespace ocrmem::test {
namespace {

class RankedLoop : public RankedTest {
 protected:
  void wait(int calls) {
    for (int i = 0; i < calls; ++i)
      call(std::format("wait{}", waits_++), "sleep", "{}", "The queue is still being worked on.");
  }
  Recall recall(int budget) const {
    return bank_.recall_for({}, {.asker = "run", .budget_tokens = budget});
  }

 private:
  int waits_ = 0;
};

TEST_F(RankedLoop, BringsBackValuesThatShareNoWordWithTheWindow) {
  say("task", "Please sort out my booking. I am guest_5512.");
  call("stay", "get_stay", R"({"guest": "guest_5512"})",
       R"({"booking_id": "BK-90417", "voucher": "VX4471Q", "nights": 3})");
  wait(200);
  EXPECT_THAT(recall(300).text,
              AllOf(HasSubstr("guest_5512"), HasSubstr("BK-90417"), HasSubstr("VX4471Q")));
}

TEST_F(RankedLoop, AnIdInTheLastStepBringsItsRecord) {
  for (int i = 0; i < 120; ++i) {
    call(std::format("bed{}", i), "next_event", "{}",
         std::format("Bed WB-{} was made up with linen lot LL{}.", 4001 + i, 72'001 + 13 * i));
  }
  call("event", "next_event", "{}", "A rash was reported in bed WB-4011.");
  EXPECT_THAT(recall(120).text, HasSubstr("WB-4011 was made up with linen lot LL72131"));
}

TEST_F(RankedLoop, FindsByWordsWhatIsTooOldToBeRated) {
  call("bed", "next_event", "{}", "Bed WB-4011 was made up with linen lot LL72131.");
  add_filler(bank_.store(), 5000, {.episode = "run"});
  call("event", "next_event", "{}", "A rash was reported in bed WB-4011.");
  EXPECT_THAT(recall(200).text, HasSubstr("LL72131"));
}

TEST_F(RankedLoop, PaysForAValueOnce) {
  call("config", "read", "{}", "The settings are in conf/depot_settings.yaml on this machine.");
  for (int i = 0; i < 30; ++i) {
    call(std::format("run{}", i), "shell", "{}",
         std::format("Attempt {} to run tools/sync_stock.py has ended, as they all do.", i));
  }
  wait(3);
  EXPECT_THAT(recall(120).text,
              AllOf(HasSubstr("depot_settings.yaml"), HasSubstr("sync_stock.py")));
}

TEST_F(RankedLoop, LeavesOutTheWindowSystemStepsAndOtherRuns) {
  say("theirs", "To open a locker, use master key LK-5201.", "user", "another");
  say("policy", "Never open locker LK-0001.", "system");
  say("old", "My locker is LK-1702.");
  wait(3);
  say("shown", "Please open my locker, it is next to LK-1703.");
  EXPECT_THAT(recall(500).text, AllOf(HasSubstr("LK-1702"), Not(HasSubstr("LK-1703")),
                                      Not(HasSubstr("LK-5201")), Not(HasSubstr("LK-0001"))));
  EXPECT_THAT(bank_.recall_for({.other_episodes = true}, {.asker = "run"}).text,
              AllOf(HasSubstr("%% other episode another\n"), HasSubstr("LK-5201")));
}

TEST_F(RankedLoop, AnswersTheUserWhereNoIdentifierIsAtStake) {
  say("allergy", "By the way, my daughter is allergic to sesame.");
  for (int i = 0; i < 40; ++i) {
    call(std::format("menu{}", i), "get_menu", std::format(R"({{"menu_id": "M{}"}})", 7100 + i),
         std::format(R"({{"menu_id": "M{}", "kitchen": "K{}", "open": true}})", 7100 + i, 310 + i));
  }
  say("question", "What is my daughter allergic to?");
  EXPECT_THAT(ids_of(recall(200).hits), Contains("allergy"));
}

TEST_F(RankedLoop, PrefersARecordsLaterVersion) {
  const auto order = [](const char* status) {
    return std::format(R"({{"order_id": "W1700", "buyer": "mei_88", "status": "{}"}})", status);
  };
  call("read", "get_order", R"({"order_id": "W1700"})", order("pending"));
  call("cancel", "cancel_order", R"({"order_id": "W1700"})", order("cancelled"));
  wait(3);
  say("question", "Is my order still pending?");
  EXPECT_THAT(recall(500).text, AllOf(HasSubstr("cancelled"), Not(HasSubstr("pending"))));
}

TEST_F(RankedLoop, ObeysFilters) {
  call("kept", "get_stay", "{}", "The booking is BK-90417, for three nights.");
  call("hidden", "get_card", "{}", "The card on file is card_4471902.");
  wait(3);
  const Recall found =
      bank_.recall_for({}, {.asker = "run", .filter = {.exclude_ids = {"hidden"}}});
  EXPECT_THAT(found.text, AllOf(HasSubstr("BK-90417"), Not(HasSubstr("card_4471902"))));
}

}  // namespace
}  // namespace ocrmem::test

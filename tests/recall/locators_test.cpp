#include "support/ranked_test.h"

namespace ocrmem::test {
namespace {

constexpr const char* kPortQuestion = "which port is the label printer on?";

class AnyLocator : public RankedTest {
 protected:
  void SetUp() override {
    add_other_matters();
    say("long",
        "The label printer is on port 9107. " + repeat("Nothing else has changed here. ", 16));
  }

  MemoryBank with(FakeLocator::Answer answer, Scorer scorer = Scorer::kRanker) const {
    return MemoryBank::open(
        path_, {.locator = std::make_shared<FakeLocator>(std::move(answer)), .scorer = scorer});
  }
};

Location sure_of_all(const LocateRequest& request) { return uniform(request, 1); }

TEST_F(AnyLocator, GetsSpansAndARealConfidence) {
  for (const MemoryBank& bank :
       {with(sure_of_all), MemoryBank::open(path_, {.text_locator = make_bm25_locator()})}) {
    const Recall found = bank.recall(kPortQuestion, {.budget_tokens = 60});
    EXPECT_THAT(found.hits.at(0).text, AllOf(HasSubstr("9107"), SizeIs(testing::Lt(200))));
    EXPECT_GE(found.confidence, 0.5);
    EXPECT_LT(bank.recall("which board game won the prize in Essen?").confidence, 0.5);
  }
}

TEST_F(AnyLocator, KeepsItsBoxesWholeIfAsked) {
  const std::string whole = bank_.store().get("default", "long").value().text;
  const RecallOptions only{.filter = {.episode = "run"}};
  EXPECT_THAT(with(sure_of_all, Scorer::kWholeBoxes).recall("port", only).hits,
              ElementsAre(AllOf(Field(&Hit::text, whole), Field(&Hit::score, 1))));
  for (const std::vector<std::string>& flags :
       {std::vector<std::string>{"--scorer", "boxes"}, {"--preset", "paper"}}) {
    const auto hit =
        json({"recall", flags[0], flags[1], "--locator", "bm25", kPortQuestion})["hits"].at(0);
    EXPECT_EQ(hit["text"], whole);
    EXPECT_EQ(hit["score"], hit["locator_score"]);
  }
}

TEST_F(AnyLocator, IsFollowedToABoxThatHasNoneOfTheQuerysWords) {
  say("pet", "Our beagle turned nine today.", "user", "last");
  const auto last_box = [](const LocateRequest& request) {
    Location location = uniform(request, 0.01F);
    location.probabilities.back().back() = 0.98F;
    return location;
  };
  const Recall found = with(last_box).recall("how old is the dog?");
  EXPECT_EQ(found.hits.at(0).step, "pet");
  EXPECT_GE(found.confidence, 0.5);
}

TEST_F(AnyLocator, AWrappedCompactLocatorKeepsTheRanker) {
  const auto compact = make_compact_locator();
  const Recall found = with([&](const LocateRequest& request) {
                         return compact->locate(request);
                       }).recall(kPortQuestion, {.budget_tokens = 60});
  EXPECT_EQ(found.text, bank_.recall(kPortQuestion, {.budget_tokens = 60}).text);
  EXPECT_GE(found.confidence, 0.5);
}

using Options = RankedTest;

TEST_F(Options, NoDefaultLimitCutsATopKOrABudgetShort) {
  for (int i = 1; i <= 60; ++i)
    say(std::to_string(i), std::format("Valve {} was greased by fitter {}.", i, i * 7), "note");
  EXPECT_THAT(json({"recall", "--top-k", "35", "--threshold", "1", "valve greased"})["hits"],
              SizeIs(35));
  EXPECT_THAT(json({"recall", "--budget", "8000", "valve greased"})["hits"], SizeIs(60));
}

TEST_F(Options, EachIsUsedOrRefused) {
  say("valve", "Valve 7 was greased.");
  const std::string ranker = source_path("models/ranker.json");
  for (auto [flags, words] : std::vector<std::pair<std::vector<std::string>, std::string>>{
           {{"--ranker", "absent.json", "--locator", "bm25"}, "absent.json"},
           {{"--ranker", ranker, "--scorer", "boxes"}, "ranker"},
           {{"--ranker", ranker, "--preset", "paper"}, "ranker"},
           {{"--locator", "none", "--scorer", "boxes"}, "need a locator"},
           {{"--locator", "bm25", "--model", "absent"}, "model"},
           {{"--adapter", "absent"}, "adapter"},
           {{"--vlm-model", "m"}, "vlm_model"}}) {
    flags.insert(flags.begin(), {"recall", "valve"});
    const Outcome refused = run(flags);
    EXPECT_NE(refused.status, 0) << words;
    EXPECT_THAT(refused.err, HasSubstr(words));
  }
}

TEST_F(Options, AResultThatNamesNoToolHasThatOfItsCall) {
  for (const std::string tool : {"get_order", "get_user"}) {
    bank_.add({.id = tool, .role = "assistant", .text = "{}", .tool = tool, .call_id = "c"});
    bank_.add(
        {.id = tool + " result", .role = "tool", .text = "shipped by " + tool, .call_id = "c"});
  }
  const Filter filter{.roles = {"tool"}, .tools = {"get_order"}};
  EXPECT_THAT(ids_of(bank_.recall("shipped", {.filter = filter}).hits),
              ElementsAre("get_order result"));
  EXPECT_THAT(ids_of(bank_.store().list({.filter = filter})), ElementsAre("get_order result"));
  EXPECT_THAT(ids_of(bank_.store().list({.filter = filter, .after = "get_order"})),
              ElementsAre("get_order result"));
  EXPECT_THAT(out({"list", "--tool", "get_order"}),
              AllOf(HasSubstr("shipped by get_order"), Not(HasSubstr("get_user"))));
}

}  // namespace
}  // namespace ocrmem::test

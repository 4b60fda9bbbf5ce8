#include "support/ranked_test.h"

namespace ocrmem::test {
namespace {

using Spans = RankedTest;

std::string routine_sentences(int first, int count) {
  std::string text;
  for (int i = first; i < first + count; ++i)
    text += std::format("Aisle {} was swept and nothing there needed any attention. ", i);
  return text;
}

TEST_F(Spans, ASmallBudgetGetsThePartOfABoxThatAnswers) {
  const std::string answer = "The cold room's compressor tripped its breaker at dawn.";
  say("report", routine_sentences(1, 6) + answer + " " + routine_sentences(7, 6), "note");
  const Recall found = bank_.recall("what happened to the compressor?", {.budget_tokens = 90});
  EXPECT_THAT(found.hits.at(0).text, AllOf(HasSubstr(answer), SizeIs(testing::Lt(300))));
  EXPECT_THAT(found.text, HasSubstr(" ...\n" + found.hits[0].text));
}

TEST_F(Spans, AdjacentOnesAreOneHit) {
  const std::string text = "The compressor tripped. " + routine_sentences(1, 8);
  say("report", text, "note");
  EXPECT_THAT(bank_.recall("compressor", {.top_k = 1}).hits, ElementsAre(Field(&Hit::text, text)));
}

TEST_F(Spans, AFieldComesWithItsRecordsId) {
  nlohmann::ordered_json crate = {{"crate_id", "CR-5521"}};
  for (int i = 0; i < 14; ++i) crate[std::format("check_{:c}", 'a' + i)] = "passed, no remarks";
  crate["customs"] = "held for a missing fumigation certificate";
  say("json", crate.dump(), "tool");
  std::string lines = "Pallet id: PL-7730\n";
  for (int i = 0; i < 14; ++i) lines += std::format("Check {:c}: passed, no remarks\n", 'a' + i);
  say("lines", lines + "Damage: a forklift tore the shrink wrap\n", "tool");

  const RecallOptions tight{.budget_tokens = 100, .limit = 1};
  const Recall of_json = bank_.recall("fumigation certificate", tight);
  EXPECT_THAT(of_json.hits, ElementsAre(AllOf(Field(&Hit::text, Not(HasSubstr("CR-5521"))),
                                              Field(&Hit::record, "crate_id CR-5521"))));
  EXPECT_THAT(of_json.text, HasSubstr("... in crate_id CR-5521\n"));
  EXPECT_THAT(bank_.recall("forklift shrink wrap", tight).text,
              AllOf(HasSubstr("... in Pallet id PL-7730\n"), HasSubstr("forklift")));
}

TEST_F(Spans, TheRestOfARecordThatIsAskedAboutComesBeforeOtherRecords) {
  for (int i = 0; i < 8; ++i) {
    const std::string id = std::format("CR-{}", 5521 + 7 * i);
    nlohmann::ordered_json crate = {{"crate_id", id}};
    for (int check = 0; check < 6; ++check)
      crate[std::format("check_{}", check)] = "passed, no remarks";
    crate["haulier"] = std::format("Dray {}", i);
    call(std::to_string(i), "get_crate", nlohmann::json{{"crate_id", id}}.dump(), crate.dump());
  }
  EXPECT_THAT(bank_.recall("who is moving crate CR-5542?", {.budget_tokens = 200}).text,
              HasSubstr("Dray 3"));
}

TEST_F(Spans, ARowOrAnItemComesWithItsHeading) {
  std::string table = "part,shelf,stock\n";
  std::string list = "Parts that were recalled:\n";
  for (int i = 0; i < 28; ++i) {
    table += std::format("washer-{},S{},{}\n", 300 + i, i, 11 * i);
    list += std::format("- bracket-{}-left\n", 500 + i);
  }
  say("table", table, "tool");
  say("list", list, "tool");
  const RecallOptions tight{.budget_tokens = 130, .limit = 1};
  EXPECT_THAT(bank_.recall("washer-326", tight).text,
              AllOf(HasSubstr("in part,shelf,stock\n"), HasSubstr("washer-326,S26,286\n")));
  EXPECT_THAT(bank_.recall("bracket-526-left", tight).text,
              AllOf(HasSubstr("in Parts that were recalled:\n"), HasSubstr("bracket-526-left\n")));
}

TEST_F(Spans, NoneEndsInsideAnIdentifier) {
  std::vector<std::string> paths;
  std::string text;
  for (int i = 0; i < 12; ++i) {
    paths.push_back(std::format("/srv/depot-{}/loading_bay/v2.{}/manifest-{}.json", i, i, 90 + i));
    text += paths.back() + ",";
  }
  say("paths", text, "tool");
  for (int i = 0; i < 12; ++i) {
    const Recall found =
        bank_.recall(std::format("manifest-{}.json", 90 + i), {.budget_tokens = 170});
    EXPECT_THAT(found.text, HasSubstr(paths[i]));
    for (const Hit& hit : found.hits)
      EXPECT_THAT(hit.text, AllOf(testing::StartsWith("/srv/"), testing::EndsWith(".json,")));
  }
}

TEST_F(Spans, AHeadingSaysWhereToReadOnInALongStep) {
  say("log",
      routine_sentences(0, 600) + "The compressor tripped its breaker. " +
          routine_sentences(600, 20),
      "tool");
  const Recall found = bank_.recall("compressor breaker", {.limit = 1});
  EXPECT_THAT(found.text,
              HasSubstr(std::format("%% log tool ... at byte {}\n", found.hits.at(0).begin)));
}

TEST_F(Spans, AreStoredBytesThatFitAnyBudgetAndNeverOverlap) {
  std::mt19937 random(11);
  std::map<std::string, std::string> texts;
  for (int i = 0; i < 24; ++i) {
    const std::string id = std::to_string(i);
    say(id, texts[id] = "valve " + random_text(random, random() % 400),
        i % 2 == 0 ? "user" : "tool");
  }
  for (const int budget : {0, 20, 90, 300, 2000}) {
    const RecallOptions options{.asker = "run", .budget_tokens = budget, .limit = 7};
    for (const Recall& found :
         {bank_.recall("valve rack-09", options), bank_.recall_for({.last_steps = 1}, options)}) {
      EXPECT_EQ(found.tokens, estimate_tokens(found.text));
      EXPECT_LE(found.tokens, budget);
      EXPECT_LE(found.hits.size(), 7);
      EXPECT_TRUE(budget < 2000 || !found.hits.empty());
      EXPECT_TRUE(std::ranges::is_sorted(found.hits, std::greater(), &Hit::score));
      std::set<std::pair<std::string, std::size_t>> bytes;
      for (const Hit& hit : found.hits) {
        EXPECT_TRUE(hit.text == texts.at(hit.step).substr(hit.begin, hit.end - hit.begin));
        EXPECT_NE(found.text.find(hit.text), std::string::npos);
        EXPECT_THAT(hit.score, AllOf(testing::Gt(0), testing::Le(1)));
        for (std::size_t at = hit.begin; at < hit.end; ++at)
          ASSERT_TRUE(bytes.emplace(hit.step, at).second);
      }
    }
  }
}

TEST_F(Spans, TheViewerMarksWhatWasTaken) {
  say("report", routine_sentences(1, 6) + "The compressor tripped. " + routine_sentences(7, 6));
  const std::vector<std::string> flags = {"--budget", "90", "--limit", "1", "compressor"};
  const auto with_verb = [&](const char* verb) {
    std::vector<std::string> arguments = flags;
    arguments.insert(arguments.begin(), verb);
    return arguments;
  };
  const std::string taken = json(with_verb("recall"))["hits"].at(0)["text"];
  EXPECT_THAT(out(with_verb("view")), HasSubstr("attention. <mark>" + taken + "</mark>Aisle"));
}

TEST_F(Spans, ThePaperPresetAndTheBoxScorerSelectWholeBoxes) {
  const std::string text =
      routine_sentences(1, 4) + "The compressor tripped. " + routine_sentences(5, 4);
  say("report", text);
  const std::vector<std::vector<std::string>> choices = {{"--scorer", "boxes"},
                                                         {"--preset", "paper"}};
  for (const auto& flags : choices) {
    const auto ask = [&](const char* budget) {
      return json({"recall", flags[0], flags[1], "--budget", budget, "compressor"})["hits"];
    };
    EXPECT_EQ(ask("500").at(0)["text"], text);
    EXPECT_THAT(ask("90"), IsEmpty());
  }
}

TEST_F(Spans, NothingForgottenOrReplacedIsRememberedByAnOpenBank) {
  say("code", "The gate code is 4471.");
  EXPECT_THAT(bank_.recall("gate code").text, HasSubstr("4471"));
  Store other = Store::open(path_);
  other.add(
      {.id = "code", .episode = "run", .text = "The gate code is now 9, ask Ravi for the rest."},
      {.replace = true});
  EXPECT_THAT(bank_.recall("gate code").hits,
              ElementsAre(Field(&Hit::text, "The gate code is now 9, ask Ravi for the rest.")));
  out({"forget", "--scope", "default", "--id", "code"});
  say("new", "The gate is blue.");
  EXPECT_THAT(bank_.recall("gate code").hits, ElementsAre(Field(&Hit::text, "The gate is blue.")));
}

}  // namespace
}  // namespace ocrmem::test

#include <thread>

#include "support/ranked_test.h"

namespace ocrmem::test {
namespace {

using namespace std::chrono_literals;

class Erasing : public RankedTest {
 protected:
  Store& store_ = bank_.store();
};

TEST_F(Erasing, AWholeScopeGoesOnlyWhenThatIsAskedFor) {
  store_.add({.scope = "acme", .id = "a"});
  for (const std::vector<std::string>& flags :
       std::vector<std::vector<std::string>>{{"forget", "--scope", "acme"},
                                             {"forget", "--all"},
                                             {"forget", "--scope", "acme", "--all", "--id", "a"}})
    EXPECT_EQ(run(flags).status, 2);
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, "all of the scope",
                    [&] { store_.forget({.scope = "acme"}); }));
  EXPECT_EQ(store_.forget({.scope = "acme", .ids = std::vector<std::string>()}), 0);
  EXPECT_EQ(out({"forget", "--scope", "acme", "--all"}), "1 forgotten\n");
}

TEST_F(Erasing, ReplacedTextLeavesASmallBankAtOnce) {
  out({"add", "--id", "a", "door code zebraquartz"});
  out({"add", "--id", "a", "--replace", "no code"});
  EXPECT_THAT(stored_bytes(path_), Not(HasSubstr("ebraquartz")));
  EXPECT_EQ(store_.stats().waiting, 0);
}

TEST_F(Erasing, ABackupHoldsNothingThatIsWaiting) {
  say("a", "door code zebraquartz");
  say("b", "kept");
  store_.forget({.scope = "default", .ids = {{"a"}}, .defer = true});
  store_.backup(folder_ / "copy.db");
  EXPECT_THAT(stored_bytes(folder_ / "copy.db"),
              AllOf(HasSubstr("kept"), Not(HasSubstr("ebraquartz"))));
}

TEST_F(Erasing, ABlockThatQuotesAForgottenStepLosesThatPart) {
  for (const bool defer : {false, true}) {
    const std::string scope = defer ? "later" : "now";
    store_.add_all({{{.scope = scope, .id = "the safe", .text = "The safe code is heron."},
                     {.scope = scope, .id = "b", .text = "The safe is in the cellar."}}});
    const std::string block = bank_.recall("safe code", {.scope = scope, .top_k = 5}).text;
    ASSERT_THAT(block, AllOf(HasSubstr("heron"), HasSubstr("cellar")));
    const std::string log =
        nlohmann::json{{"id", "copy"}, {"text", "built\n" + block}}.dump() + '\n' +
        nlohmann::json{{"id", "escaped"}, {"text", nlohmann::json{{"out", block}}.dump()}}.dump() +
        '\n';
    out({"import", "--scope", scope, "-"}, {.input = log});
    store_.forget({.scope = scope, .ids = {{"the safe"}}, .defer = defer});
    if (defer) store_.compact();
    EXPECT_THAT(store_.get(scope, "copy")->text,
                AllOf(HasSubstr("built"), HasSubstr("cellar"), HasSubstr("end memory")));
    EXPECT_TRUE(nlohmann::json::accept(store_.get(scope, "escaped")->text));
    EXPECT_EQ(out({"import", "--scope", scope, "-"}, {.input = log}),
              "0 added, 2 already stored\n");
    out({"import", "--scope", scope, "-"}, {.input = nlohmann::json{{"text", block}}.dump()});
    EXPECT_THAT(stored_bytes(path_), Not(HasSubstr("heron")));
  }
}

TEST_F(Erasing, AStepWithNoTimeAgesFromWhenItWasStored) {
  for (const char* scope : {"kept", "aged"})
    out({"import", "--scope", scope, "-"}, {.input = R"([{"role": "user", "content": "valve"}])"});
  EXPECT_EQ(out({"forget", "--scope", "aged", "--older-than", "1h"}), "0 forgotten\n");
  out({"retain", "--scope", "kept", "--for", "1s"});
  std::this_thread::sleep_for(1100ms);
  EXPECT_EQ(bank_.recall("valve", {.scope = "kept"}).text, "");
  EXPECT_EQ(out({"forget", "--scope", "aged", "--older-than", "1s"}), "1 forgotten\n");
  EXPECT_EQ(out({"compact"}), "1 expired, 1 erased\n");
}

TEST_F(Erasing, AMoveDoesNotMakeAStepYounger) {
  out({"import", "-"},
      {.input =
           R"({"export_begins": 3, "text": "valve", "stored": "2020-01-01", "export_ends": true})"});
  out({"retain", "--for", "99999d"});
  EXPECT_THAT(out({"export"}), HasSubstr(R"("stored":"2020-01-01)"));
  EXPECT_EQ(out({"forget", "--older-than", "2021-01-01"}), "1 forgotten\n");
}

TEST_F(Erasing, AnExpiredStepIsNotReturnedBeforeItIsErased) {
  store_.add({.id = "old",
              .episode = "past",
              .text = "valve heron",
              .time = parse_time("2020-01-01"),
              .images = {{.bytes = "pixels"}}});
  say("new", "valve otter");
  const std::string image = bank_.recall("valve heron").hits.at(0).images.at(0);
  out({"retain", "--for", "1d"});
  EXPECT_THAT(ids_of(bank_.recall("valve heron").hits), ElementsAre("new"));
  for (const std::vector<std::string>& verb :
       std::vector<std::vector<std::string>>{{"list"},
                                             {"export"},
                                             {"episodes"},
                                             {"get", "old"},
                                             {"outline", "past"},
                                             {"image", image}})
    EXPECT_THAT(run(verb).out, AllOf(Not(HasSubstr("heron")), Not(HasSubstr("pixels")))) << verb[0];
  EXPECT_THAT(store_.check(), IsEmpty());
}

TEST_F(Erasing, APeriodIsShownAndMovedUntilItGoesWithItsScope) {
  out({"retain", "--scope", "a", "--for", "90d"});
  EXPECT_THAT(out({"stats"}), HasSubstr("a keeps steps for 90d"));
  const fs::path other = folder_ / "other.db";
  run_ocrmem({"import", "--bank", other, "-"}, {.input = out({"export"})});
  EXPECT_THAT(run_ocrmem({"stats", "--bank", other}).out, HasSubstr("a keeps steps for 90d"));
  out({"forget", "--scope", "a", "--all"});
  store_.add({.scope = "a"});
  EXPECT_EQ(store_.stats().scopes.at(0).retention, std::nullopt);
}

TEST_F(Erasing, StatsCountTheImagesThatWereGivenUp) {
  store_.add({.images = {{.bytes = "not a picture"}}});
  out({"read-images"});
  EXPECT_THAT(out({"stats"}), HasSubstr("default has 1 images that gave no words"));
}

}  // namespace
}  // namespace ocrmem::test

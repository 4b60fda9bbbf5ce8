#include "ocrmem/experimental/evaluation.h"

#include "support/mock_server.h"
#include "support/process.h"
#include "support/testing.h"

namespace ocrmem::test {
namespace {

using namespace experimental;

const Figure& figure(const EvalGroup& group, std::string_view name) {
  return group.figures.at(std::ranges::find(group.figures, name, &Figure::name) -
                          group.figures.begin());
}

class Evaluation : public testing::Test {
 protected:
  TempFolder folder_;
  EvalOptions options_{
      .bank = {.text_locator = make_bm25_locator(), .scorer = Scorer::kWholeBoxes}};
  fs::path cases_ = folder_.write("cases.jsonl", R"({
    "steps": [{"id": "a", "episode": "1", "text": "valve 7"}, {"id": "b", "episode": "2", "text": "pump 9"},
              {"id": "c", "episode": "3", "text": "locker 52"}],
    "queries": [{"text": "valve", "evidence": ["a"], "answer": "7", "kind": "easy"},
                {"text": "pump", "evidence": ["b", "c"], "kind": "hard"}, {"text": "zebra", "evidence": []}]})");
};

TEST_F(Evaluation, GivesTheFiguresThatAreWorkedOutByHand) {
  const std::vector<EvalGroup> groups = evaluate(cases_, options_);
  ASSERT_THAT(groups, ElementsAre(Field(&EvalGroup::name, "all"), Field(&EvalGroup::name, "easy"),
                                  Field(&EvalGroup::name, "hard")));
  EXPECT_EQ(groups[0].queries, 3);
  EXPECT_EQ(figure(groups[0], "recall@10").mean, 75);
  EXPECT_NEAR(figure(groups[0], "recall@10").margin, 49, 1e-6);
  EXPECT_NEAR(figure(groups[2], "f1").mean, 66.7, 0.1);
  EXPECT_EQ(figure(groups[0], "answer@1024").mean, 100);
  EXPECT_EQ(figure(groups[0], "evidence@shortlist").mean, 100);
  EXPECT_EQ(figure(groups[0], "false_alarms").mean, 0);
  EXPECT_NEAR(figure(groups[0], "calibration_error").mean, 45,
              0.1);  // Both hits are right, and score 0.55.
}

TEST_F(Evaluation, AModelIsAskedWithFourContextsOfOneSize) {
  std::string steps = R"({"id": "a", "text": "the seal of crate 1 is K7Z"})";
  for (int i = 0; i < 200; ++i) steps += std::format(R"(, {{"id": "{0}", "text": "tick {0}"}})", i);
  const fs::path cases = folder_.write("long.jsonl", R"({"steps": [)" + steps + R"(,
    {"id": "z", "text": "the door code is Q4X"}], "queries": [
    {"text": "What is the \"seal\" (NOT crate*)?", "evidence": ["a"], "answer": "k7z", "kind": "old"},
    {"text": "The door code?", "evidence": ["z"], "answer": "Q4X"},
    {"text": "Is it Q4X?", "evidence": ["z"], "answer": "Q4X"}]})");
  const MockServer model([](const Request& request) {
    const auto holds = [&](const char* text) {
      return request.body.find(text) != std::string::npos;
    };
    if (holds("temperature")) return Reply{400, "temperature is not supported"};
    const char* known = holds("door code?") ? "Q4X" : "K7Z";
    return Reply{.body = std::format(
                     R"({{"choices": [{{"message": {{"content": "<think>K7Z Q4X</think>{}"}}}}]}})",
                     holds(known) ? known : "No idea.")};
  });
  options_.answerer = {.url = model.url(), .model = "m", .key_variable = "OCRMEM_TEST_KEY"};
  options_.recall.budget_tokens = 100;
  const EvalGroup all = ask_model(cases, options_).at(0);
  EXPECT_EQ(all.queries, 2);
  EXPECT_EQ(figure(all, "right_with_memory").mean, 100);
  EXPECT_EQ(figure(all, "right_with_bm25").mean, 100);
  EXPECT_EQ(figure(all, "right_with_latest_steps").mean, 50);
  EXPECT_EQ(figure(all, "right_with_nothing").mean, 0);
  EXPECT_THAT(model.requests(),
              AllOf(SizeIs(1 + 2 * 4), Each(Field(&Request::body, SizeIs(testing::Lt(600))))));

  options_.max_questions = 1;
  EXPECT_EQ(ask_model(cases, options_).at(0).queries, 1);
  options_.max_questions = 2;
  options_.kinds = {"old"};
  EXPECT_EQ(ask_model(cases, options_).at(0).queries, 1);
  options_.kinds = {"new"};
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, "no question of those kinds",
                    [&] { ask_model(cases, options_); }));
}

TEST_F(Evaluation, NeedlesTellAGoodLocatorFromABlindOne) {
  std::string log;
  for (int i = 0; i < 200; ++i) log += std::format("heartbeat {}\n", i);
  options_.haystack_tokens = {1000};
  options_.needles = 20;
  for (const fs::path& history : {folder_.write("app.log", log), cases_}) {
    EXPECT_EQ(figure(find_needles(history, options_).at(0), "recall@1").mean, 100);
  }
  options_.bank = {.locator = std::make_shared<FakeLocator>(
                       [](const LocateRequest& request) { return uniform(request, 0.5F); }),
                   .scorer = Scorer::kWholeBoxes};
  const EvalGroup blind = find_needles(folder_ / "app.log", options_).at(0);
  EXPECT_LE(figure(blind, "recall@1").mean, 10);
  EXPECT_EQ(figure(blind, "false_alarms").mean, 100);
}

TEST_F(Evaluation, AReplayCountsOnlyValuesFromOutsideTheWindow) {
  const std::string chatter =
      repeat(R"({"role": "assistant", "content": ")" + repeat("and so on ", 50) + R"("},)", 4);
  const auto call = [](const char* arguments) {
    return std::format(
        R"({{"role": "assistant", "tool_calls": [{{"id": "c", "function": {{"name": "f", "arguments": "{}"}}}}]}})",
        arguments);
  };
  const fs::path log = folder_.write(
      "run.json", R"([{"role": "user", "content": "My kettle is order W23781."},)" + chatter +
                      R"({"role": "user", "content": "Return the kettle."},)" + call("W23781") +
                      R"(, {"role": "tool", "tool_call_id": "c", "content": "W23781 is open"},)" +
                      call("W23781 new_value") + "]");
  options_.window_steps = 1;
  options_.recall.budget_tokens = 100;
  const EvalGroup group = replay(log, options_).at(0);
  EXPECT_EQ(group.queries, 1);
  EXPECT_EQ(figure(group, "served").mean, 100);
  EXPECT_EQ(figure(group, "served_by_longer_window").mean, 0);
  EXPECT_EQ(figure(group, "served_by_newest_lines").mean, 100);
}

TEST_F(Evaluation, ANewcomerIsShownWholeHeadingsAndNoFalseMarginAndIsToldWhatALogNeeds) {
  const TempFolder folder;
  const fs::path one = folder.write("one.jsonl", R"({"steps": [{"id": "a", "text": "valve"}],
      "queries": [{"text": "valve", "evidence": ["a"], "kind": "a-kind-with-a-very-long-name"}]})");
  EXPECT_THAT(run_ocrmem({"eval", one}).out,
              AllOf(HasSubstr("a-kind-with-a-very-long-name"), Not(HasSubstr("± 0.0"))));
  EXPECT_THAT(run_ocrmem({"eval", "--json", one}).out, HasSubstr(R"("margin":null)"));
  EXPECT_THAT(run_ocrmem({"eval", source_path("examples/logs/claude-code.jsonl")}).err,
              HasSubstr("--replay"));
}

TEST_F(Evaluation, TheCommandPrintsATableOrJson) {
  EXPECT_THAT(run_ocrmem({"eval", "--locator", "bm25", "--scorer", "boxes", cases_}).out,
              testing::ContainsRegex("recall@10 +75.0 ±49.0 +100.0"));
  EXPECT_THAT(run_ocrmem({"eval", "--locator", "bm25", "--scorer", "boxes", "--json", cases_}).out,
              HasSubstr(R"("recall@10":{"mean":75.0,)"));
}

}  // namespace
}  // namespace ocrmem::test

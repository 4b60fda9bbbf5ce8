#include "ocrmem/experimental/evaluation.h"
#include "ocrmem/experimental/training.h"
#include "support/ranked_test.h"

// Invented sessions and runs, which nothing was trained on.
namespace ocrmem::test {
namespace {

using experimental::EvalGroup;
using experimental::Figure;

double mean_of(const EvalGroup& group, std::string_view name) {
  const auto found = std::ranges::find(group.figures, name, &Figure::name);
  return group.figures.at(found - group.figures.begin()).mean;
}

experimental::EvalOptions options_with(const std::string& locator, int budget_tokens) {
  return {.bank = bank_options_from_json(nlohmann::json{
              {"locator", locator}, {"scorer", locator == "bm25" ? "boxes" : "ranker"}}
                                             .dump()),
          .recall = {.budget_tokens = budget_tokens}};
}

class RunWriter {
 public:
  void start(const std::string& task) {
    episode_ = std::format("run {}", runs_++);
    add({{"role", "user"}, {"text", task}});
  }

  void call(const std::string& tool, const nlohmann::json& arguments, const std::string& result) {
    const std::string id = std::to_string(calls_++);
    add({{"role", "assistant"}, {"tool", tool}, {"call_id", id}, {"text", arguments.dump()}});
    add({{"role", "tool"}, {"tool", tool}, {"call_id", id}, {"text", result}});
  }

  std::string code(const char* prefix) {
    return std::format("{}{}", prefix, 10'001 + random_() % 89'000);
  }
  const std::string& log() const { return log_; }

 private:
  void add(nlohmann::json step) {
    step["episode"] = episode_;
    log_ += step.dump() + '\n';
  }

  std::mt19937 random_{5};
  std::string episode_;
  std::string log_;
  int runs_ = 0;
  int calls_ = 0;
};

// A librarian's agent goes through a member's loans, and then charges their account.
std::string library_runs(int count) {
  RunWriter runs;
  for (int run = 0; run < count; ++run) {
    const std::string member = runs.code("member_");
    const std::string account = runs.code("acct_");
    std::vector<std::string> loans(5);
    for (std::string& loan : loans) loan = runs.code("LN");
    runs.start("Please renew what you can for " + member + ", and settle any fines.");
    runs.call("find_member", {{"member", member}},
              nlohmann::json{{"member", member}, {"account", account}, {"loans", loans}}.dump());
    for (const std::string& loan : loans) {
      runs.call(
          "show_loan", {{"loan", loan}},
          nlohmann::json{{"loan", loan},
                         {"barcode", runs.code("B")},
                         {"shelf", runs.code("SH")},
                         {"remark", repeat("The cover is worn and some pages are loose. ", 4)},
                         {"supplier", runs.code("sup_")}}
              .dump());
      runs.call("renew_loan", {{"loan", loan}}, "It is renewed for three weeks.");
    }
    runs.call("charge", {{"member", member}, {"account", account}}, "The fines are paid.");
  }
  return runs.log();
}

// Each run ends by using one of the many codes that it saw, always from the same place.
std::string runs_with_a_habit(int count) {
  RunWriter runs;
  for (int run = 0; run < count; ++run) {
    runs.start("Close the shift.");
    std::string wanted;
    for (int step = 0; step < 24; ++step) {
      std::string result;
      for (int line = 0; line < 6; ++line) {
        const std::string code = runs.code("T");
        result +=
            code + " was counted again by the night staff, who found it to be in good order.\n";
        if (step == 0 && line == 5) wanted = code;
      }
      runs.call("count", nlohmann::json::object(), result);
    }
    runs.call("close", {{"till", wanted}}, "Closed.");
  }
  return runs.log();
}

// Each floor is above what the text index alone reaches, so that falling back to it fails.
TEST(Floor, OfQuestions) {
  const auto measure = [](const std::string& locator) {
    return experimental::evaluate(source_path("tests/fixtures/sessions.json"),
                                  options_with(locator, 200))
        .at(0);
  };
  constexpr double kFloor = 75;
  const EvalGroup ours = measure("compact");
  EXPECT_GE(mean_of(ours, "answer@selected"), kFloor);
  EXPECT_LE(mean_of(ours, "false_alarms"), 20);
  EXPECT_LT(mean_of(measure("bm25"), "answer@selected"), kFloor);
}

TEST(Floor, OfLoops) {
  const TempFolder folder;
  const fs::path log = folder.write("runs.jsonl", library_runs(4));
  constexpr double kFloor = 90;
  const EvalGroup ours = experimental::replay(log, options_with("compact", 200)).at(0);
  EXPECT_EQ(ours.queries, 16);
  EXPECT_GE(mean_of(ours, "served"), kFloor);
  EXPECT_LT(mean_of(ours, "served_by_newest_lines"), kFloor);
  EXPECT_LT(mean_of(ours, "served_by_longer_window"), kFloor);
  EXPECT_LT(mean_of(experimental::replay(log, options_with("bm25", 200)).at(0), "served"), kFloor);
}

class RankerTraining : public testing::Test {
 protected:
  TempFolder folder_;
  fs::path out_ = folder_ / "ranker.json";
};

TEST_F(RankerTraining, LearnsAnAgentsHabitFromItsLogAndMeasuresItOnOtherRuns) {
  const fs::path log = folder_.write("runs.jsonl", runs_with_a_habit(20));
  const Outcome trained =
      run_ocrmem({"train", "--json", "--epochs", "40", "--budget", "120", "--out", out_, log});
  ASSERT_EQ(trained.status, 0) << trained.err;
  const auto report = nlohmann::json::parse(trained.out);
  EXPECT_EQ(report["runs"], 16);
  EXPECT_EQ(report["held_out_runs"], 4);
  EXPECT_EQ(report["served"], 100);
  EXPECT_LT(report["served_before"], 100);

  const fs::path few = folder_.write("few.jsonl", runs_with_a_habit(4));
  experimental::EvalOptions options = options_with("none", 120);
  EXPECT_LE(mean_of(experimental::replay(few, options).at(0), "served"), 25);
  options.bank.ranker = out_;
  EXPECT_EQ(mean_of(experimental::replay(few, options).at(0), "served"), 100);
}

TEST_F(RankerTraining, GivesTheSameWeightsAgain) {
  const fs::path log = folder_.write("runs.jsonl", library_runs(2));
  for (const fs::path& out : {out_, folder_ / "again.json"})
    experimental::train_ranker({.data = {log}, .out = out, .held_out_share = 0, .epochs = 1});
  EXPECT_TRUE(read_file(out_) == read_file(folder_ / "again.json"));
}

TEST_F(RankerTraining, SaysWhyItCannotStart) {
  const fs::path chat = folder_.write("chat.jsonl", R"({"text": "hello"})");
  const fs::path log = folder_.write("runs.jsonl", library_runs(1));
  for (const auto& [words, options] : std::map<std::string, experimental::RankerOptions>{
           {"nothing to learn", {.data = {chat}, .out = out_}},
           {"would overwrite", {.data = {log}, .out = log}},
           {"folder that exists", {.data = {log}, .out = folder_ / "absent/ranker.json"}},
           {"both logs and labelled cases", {.data = {log}, .out = out_, .from_scratch = true}}}) {
    EXPECT_TRUE(
        fails(ErrorCode::kInvalidArgument, words, [&] { experimental::train_ranker(options); }));
  }
  EXPECT_FALSE(fs::exists(out_));
  EXPECT_EQ(run_ocrmem({"train", "--out", out_, "--high-share", "1", log}).status, 2);
}

TEST_F(RankerTraining, AFileThatHoldsNoRankerIsNamedInTheError) {
  const std::string whole = read_file(source_path("models/ranker.json"));
  for (const std::string& text :
       {std::string("{}"), std::string("[1]"), std::string(R"({"format": "ocrmem-ranker-1"})"),
        whole.substr(0, whole.size() / 2)}) {
    BankOptions options = options_with("none", 0).bank;
    options.ranker = folder_.write("broken.json", text);
    const MemoryBank bank = MemoryBank::open(folder_ / "bank.db", options);
    EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, "broken.json", [&] { bank.recall("valve"); }));
  }
}

}  // namespace
}  // namespace ocrmem::test

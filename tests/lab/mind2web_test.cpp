#include <nlohmann/json.hpp>

#include "support/mock_server.h"
#include "support/process.h"
#include "support/testing.h"

namespace ocrmem::test {
namespace {

// The model always types "New Haven", and finds the button only if it is given memory.
TEST(Mind2Web, ScoresEachKindOfMemoryByTask) {
  const MockServer model([](const Request& request) {
    const auto shown = [&](const char* text) {
      return request.body.find(text) != std::string::npos;
    };
    const char* reply = R"({\"element\": 2, \"op\": \"TYPE\", \"value\": \"New Haven\"})";
    if (shown("Elements:\\n[5] <button> Search"))
      reply = shown("%% memory") ? R"({\"element\": \"5\", \"op\": \"CLICK\"})" : "I am lost.";
    return Reply{.body =
                     std::format(R"({{"choices": [{{"message": {{"content": "{}"}}}}]}})", reply)};
  });
  const Outcome outcome = run_program(
      "python3", {source_path("tools/mind2web.py"), source_path("tests/fixtures/mind2web.json"),
                  "--url", model.url(), "--model", "m", "--cli", build_path("bin/ocrmem"),
                  "--budgets", "500", "--locator", "bm25", "--text-locator", "bm25"});
  const std::string remembering =
      R"("budget": 500, "tasks": 2, "element_accuracy": 100.0, "action_f1": 83.3, "step_success": 50.0, "task_success": 50.0})";
  EXPECT_EQ(
      outcome.out,
      R"({"memory": "none", "budget": 0, "tasks": 2, "element_accuracy": 75.0, "action_f1": 58.3, "step_success": 25.0, "task_success": 0.0})"
      "\n{\"memory\": \"text\", " +
          remembering + "\n{\"memory\": \"optical\", " + remembering + "\n")
      << outcome.err;
  EXPECT_THAT(model.requests().at(0).body, HasSubstr("[2] <input> To\\n[3] <a> Help"));
}

TEST(Mind2Web, SendsOpenAisKeyElsewhereOnlyIfItIsNamed) {
  const MockServer model([](const Request&) { return Reply{401}; });
  for (const std::string variable : {"", "OPENAI_API_KEY"}) {
    run_program("python3",
                {source_path("tools/mind2web.py"), source_path("tests/fixtures/mind2web.json"),
                 "--url", model.url(), "--model", "m", "--cli", build_path("bin/ocrmem"),
                 "--key-variable", variable},
                {.variables = {"OPENAI_API_KEY=k"}});
  }
  EXPECT_FALSE(model.requests().at(0).headers.contains("Authorization"));
  EXPECT_EQ(model.requests().at(1).headers.at("Authorization"), "Bearer k");
}

TEST(Mind2Web, RetriesAndGivesNothingForAnActionWithNoRightCandidate) {
  auto tasks = nlohmann::json::parse(read_file(source_path("tests/fixtures/mind2web.json")));
  tasks.erase(1);
  tasks[0]["actions"][1] = tasks[0]["actions"][0];
  tasks[0]["actions"][1]["pos_candidates"].clear();
  const MockServer model([count = 0](const Request&) mutable {
    if (++count == 2) return Reply{429, "", {{"Retry-After", "Sat, 01 Jan 2000 00:00:00 GMT"}}};
    return Reply{.body = R"({"choices": [{"message": {"content":
        "{\"element\": 2, \"op\": \"TYPE\", \"value\": \"New Haven\"}"}}]})"};
  });
  const TempFolder folder;
  const Outcome outcome = run_program(
      "python3", {source_path("tools/mind2web.py"), folder.write("tasks.json", tasks.dump()),
                  "--url", model.url(), "--model", "m", "--cli", build_path("bin/ocrmem"),
                  "--budgets", "500", "--locator", "bm25", "--text-locator", "bm25"});
  EXPECT_THAT(outcome.out,
              HasSubstr(R"("element_accuracy": 50.0, "action_f1": 50.0, "step_success": 50.0)"))
      << outcome.err;
  EXPECT_THAT(model.requests(), SizeIs(3 + 1));
}

}  // namespace
}  // namespace ocrmem::test

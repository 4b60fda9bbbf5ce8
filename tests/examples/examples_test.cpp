#include <nlohmann/json.hpp>

#include "support/mock_server.h"
#include "support/process.h"
#include "support/testing.h"

namespace ocrmem::test {
namespace {

using Json = nlohmann::json;
using testing::ContainsRegex;

TEST(Examples, TheReadmeShowsTheEmbeddingProgramAndItRuns) {
  EXPECT_THAT(read_file(source_path("README.md")),
              HasSubstr(read_file(source_path("examples/embed.cpp"))));
  EXPECT_THAT(run_program(build_path("bin/embed"), {}).out, HasSubstr("disk full on db-3"));
}

TEST(Examples, TheDemoShipsEveryOrderOnlyWithMemory) {
  const TempFolder folder;
  const Outcome outcome = run_program(build_path("bin/demo"), {folder.path()});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, ContainsRegex("Last few turns +0 of 47 orders"));
  EXPECT_THAT(outcome.out, ContainsRegex("with memory +47 of 47 orders"));
  EXPECT_THAT(outcome.out,
              ContainsRegex("before.png[^\n]* 512 pixels\n[^\n]*after.png[^\n]* 1024 pixels"));
}

TEST(Examples, TheAgentKeepsOpenAisKeyFromOtherServers) {
  const MockServer server([](const Request&) { return Reply{401}; });
  run_program(build_path("bin/agent"), {"--url", server.url() + "/v1", "--model", "m"},
              {.variables = {"OPENAI_API_KEY=k"}});
  EXPECT_FALSE(server.requests().at(0).headers.contains("Authorization"));
}

TEST(Examples, TheAgentSpeaksOpenAisChatProtocol) {
  const MockServer server([count = 0](const Request&) mutable {
    return Reply{.body = ++count == 9
                             ? R"({"choices": [{"message": {"content": "Finished."}}]})"
                             : R"({"choices": [{"message": {"role": "assistant", "content": null,
        "tool_calls": [{"id": "c", "function": {"name": "next_job", "arguments": "{}"}},
          {"id": "d", "function": {"name": "ship", "arguments": "{\"cut"}}]}}]})"};
  });
  const Outcome outcome = run_program(build_path("bin/agent"),
                                      {"--url", server.url() + "/v1", "--model", "m",
                                       "--key-variable", "OPENAI_API_KEY", "--limit", "600"},
                                      {.variables = {"OPENAI_API_KEY=k"}});
  const std::vector<Request> requests = server.requests();
  EXPECT_THAT(outcome.out, HasSubstr("Finished.")) << outcome.err;
  ASSERT_THAT(requests, SizeIs(9));
  EXPECT_EQ(requests.back().path, "/v1/chat/completions");
  EXPECT_EQ(requests.back().headers.at("Authorization"), "Bearer k");
  EXPECT_THAT(requests.back().body, HasSubstr("%% memory"));
  EXPECT_EQ(Json::parse(requests[1].body)["messages"][1]["tool_calls"][1]["function"]["arguments"],
            "{}");

  int extended = 0;
  for (std::size_t i = 1; i < requests.size(); ++i) {
    const Json before = Json::parse(requests[i - 1].body)["messages"];
    const Json now = Json::parse(requests[i].body)["messages"];
    extended += std::ranges::mismatch(before, now).in1 == before.end() ? 1 : 0;
  }
  EXPECT_GE(extended, 5) << "only a fold changes the prompt's start";
}

}  // namespace
}  // namespace ocrmem::test

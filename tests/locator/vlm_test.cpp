#include <atomic>
#include <cmath>
#include <latch>
#include <mutex>
#include <thread>

#include "support/cli_test.h"
#include "support/mock_server.h"

namespace ocrmem::test {
namespace {

using namespace std::chrono_literals;
using nlohmann::json;
using testing::FloatNear;

Reply says(const std::string& content, const json& logprobs = {}) {
  const json choice = {{"message", {{"content", content}}}, {"logprobs", {{"content", logprobs}}}};
  return {.body =
              json{{"choices", json::array({choice})}, {"usage", {{"prompt_tokens", 300}}}}.dump()};
}

json token(const std::string& text, const std::map<std::string, double>& likeliest = {}) {
  json top = json::array();
  for (const auto& [rival, chance] : likeliest)
    top.push_back({{"token", rival}, {"logprob", std::log(chance)}});
  return {{"token", text},
          {"logprob", likeliest.empty() ? 0 : std::log(likeliest.at(text))},
          {"top_logprobs", top}};
}

class VlmTest : public testing::Test {
 protected:
  Location locate(std::size_t page_count = 1) {
    const std::vector pages(
        page_count,
        Renderer().lay_out({{{.name = "run", .boxes = {{"", "a"}, {"", "b"}}}}}, kLowResolution));
    options_.url = server_.url() + "/v1/";
    return make_vlm_locator(options_)->locate({.query = "see <image> \"here\"\n", .pages = pages});
  }

  // A request that the locator gave up on may still be with the server.
  void always(const Reply& reply) {
    const std::scoped_lock lock(mutex_);
    answer_ = [reply](const Request&) { return reply; };
  }
  std::function<Reply(const Request&)> current_answer() {
    const std::scoped_lock lock(mutex_);
    return answer_;
  }

  std::mutex mutex_;
  EndpointOptions options_{.model = "m", .key_variable = "OCRMEM_TEST_KEY", .retries = 2};
  std::function<Reply(const Request&)> answer_;
  MockServer server_{[this](const Request& request) { return current_answer()(request); }};
};

TEST_F(VlmTest, TakesProbabilitiesFromLogprobs) {
  setenv("OCRMEM_TEST_KEY", "secret", 1);
  always(says("", {token("{\""), token("1"), token("\":"),
                   token(" 1", {{" 1", 0.6}, {" 0", 0.2}, {" no", 0.1}}), token(", \"2\": "),
                   token("0", {{"0", 0.9}, {"x", 0.01}}), token("}")}));
  const Location location = locate();
  EXPECT_THAT(location.probabilities.at(0),
              ElementsAre(FloatNear(0.75F, 1e-5F), FloatNear(0.011F, 1e-3F)));
  EXPECT_EQ(location.visual_tokens, 300);
  EXPECT_TRUE(location.has_probabilities);
  const Request request = server_.requests().at(0);
  EXPECT_EQ(request.path, "/v1/chat/completions");
  EXPECT_EQ(request.headers.at("Authorization"), "Bearer secret");
  EXPECT_THAT(request.body,
              AllOf(HasSubstr("data:image/png;base64,iVBOR"), Not(HasSubstr("<image>"))));
}

TEST_F(CliTest, OpenAisKeyGoesToAnotherServerOnlyIfItIsNamed) {
  const MockServer server([](const Request&) { return Reply{401}; });
  const Launch with_key{.variables = {"OPENAI_API_KEY=k"}};
  out({"add", "the door code is 12"});
  std::vector<std::string> recall = {
      "recall",      "door", "--locator", "vlm",
      "--vlm-model", "m",    "--vlm-url", server.url() + "/https://api.openai.com/v1"};
  EXPECT_THAT(run(recall, with_key).err, HasSubstr("no key was sent"));
  EXPECT_FALSE(server.requests().at(0).headers.contains("Authorization"));
  recall.insert(recall.end(), {"--vlm-key-variable", "OPENAI_API_KEY"});
  run(recall, with_key);
  EXPECT_EQ(server.requests().at(1).headers.at("Authorization"), "Bearer k");
}

TEST_F(VlmTest, AsksForAListWhereLogprobsAreNotOffered) {
  options_.concurrency = 1;
  always(says("```json\n{\"marks\": [2]}\n```"));
  EXPECT_THAT(locate(3).probabilities, Each(ElementsAre(0, 1)));
  EXPECT_THAT(server_.requests(), SizeIs(1 + 3));

  answer_ = [](const Request& request) {
    return json::parse(request.body).contains("response_format") ? Reply{400, "unknown field"}
                                                                 : says("[]");
  };
  EXPECT_THAT(locate().probabilities.at(0), ElementsAre(0, 0));
}

TEST_F(VlmTest, NeitherPromptShowsAnAnswerToCopy) {
  always(says("[]"));
  locate();
  ASSERT_THAT(server_.requests(), SizeIs(2));
  for (const Request& request : server_.requests()) {
    const std::string prompt = json::parse(request.body)["messages"][0]["content"][1]["text"];
    EXPECT_THAT(prompt, Not(testing::ContainsRegex("[{].*[0-9]")));
  }
}

TEST_F(VlmTest, DropsOnlyTheFieldThatIsRefusedAndRemembersIt) {
  options_.concurrency = 1;
  const std::vector<std::string> fields = {"logprobs", "temperature", "response_format"};
  for (const std::string& refused : fields) {
    for (const Reply& refusal : {Reply{403, "You may not use " + refused}, Reply{400, "no"}}) {
      answer_ = [=](const Request& request) {
        const json body = json::parse(request.body);
        if (body.contains(refused)) return refusal;
        return says("[2]", json::array({token(R"({"1": 0, "2": 1})")}));
      };
      const std::size_t before = server_.requests().size();
      EXPECT_THAT(locate(3).probabilities, Each(ElementsAre(0, 1)));
      EXPECT_LE(server_.requests().size() - before, refusal.status == 403 ? 1 + 3 : 3 + 3);
      const json last = json::parse(server_.requests().back().body);
      for (const std::string& field : fields) EXPECT_EQ(last.contains(field), field != refused);
    }
  }
}

TEST_F(VlmTest, SkipsAThought) {
  for (const auto& [opening, closing] :
       {std::pair("<think>", "</think>"), {"", "</think>"}, {"[THINK]a {b", "[/THINK]"}}) {
    const std::string thought = opening + std::string(R"(Is it [1]? {"1": 1, "2": 0})") + closing;
    always(says(thought + "[2]"));
    EXPECT_THAT(locate().probabilities.at(0), ElementsAre(0, 1));
    always(says("", {token(thought), token(R"({"1": 0, "2": 1})")}));
    EXPECT_THAT(locate().probabilities.at(0), ElementsAre(0, 1));
  }
  always(says("<think>Perhaps [1]"));
  EXPECT_TRUE(fails(ErrorCode::kLocator, "in prose", [&] { locate(); }));
}

TEST_F(VlmTest, WaitsUntilTheDateThatItIsGiven) {
  using std::chrono::system_clock;
  options_.retries = 1;
  const auto opens = std::chrono::ceil<std::chrono::seconds>(system_clock::now()) + 2s;
  answer_ = [=](const Request&) {
    const Reply closed{429, "", {{"Retry-After", std::format("{:%a, %d %b %Y %T} GMT", opens)}}};
    return system_clock::now() < opens ? closed
                                       : says("", json::array({token(R"({"1": 1, "2": 0})")}));
  };
  EXPECT_THAT(locate().probabilities.at(0), ElementsAre(1, 0));

  always({429, "", {{"Retry-After", "3600"}}});
  EXPECT_TRUE(fails(ErrorCode::kLocator, "wait 3600 seconds", [&] { locate(); }));
}

TEST_F(VlmTest, ABadAnswerIsAnErrorAndNeverNothingFound) {
  const std::vector<std::pair<Reply, std::string>> cases = {
      {says("I cannot help with that."), "in prose"},
      {says(""), "in prose"},
      {says("{\"marks\": [999]}"), "mark 999 of 2"},
      {says("{\"marks\": [0]}"), "mark 0 of 2"},
      {says("{\"answer\": 1}"), "no list"},
      {says("", json::array({token("{\"1\": 0}")})), "did not label"},
      {says("", json::array({token("{\"1\": 0, \"999\": 1}")})), "did not label mark 2"},
      {{.body = R"({"choices": [{"message": {"refusal": "No."}}]})"}, "refused"},
      {{.body = R"({"error": "busy"})"}, "no chat completion"},
      {{.body = "<html>"}, "invalid JSON"},
      {{401, "bad key"}, "HTTP 401: bad key"},
      {{403, "not your model"}, "HTTP 403: not your model"},
      {{400, "no images"}, "HTTP 400: no images"}};
  for (const auto& [reply, words] : cases) {
    always(reply);
    EXPECT_TRUE(fails(ErrorCode::kLocator, words, [&] { locate(2); }));
  }
}

TEST_F(VlmTest, RetriesWhatMayPassAndThenGivesUp) {
  std::atomic<int> calls = 0;
  answer_ = [&](const Request&) {
    return ++calls > 2 ? says("[1]") : Reply{calls == 1 ? 429 : 503, "", {{"Retry-After", "0"}}};
  };
  EXPECT_THAT(locate().probabilities.at(0), ElementsAre(1, 0));

  const std::size_t before = server_.requests().size();
  always({500, "down", {{"Retry-After", "0"}}});
  EXPECT_TRUE(fails(ErrorCode::kLocator, "HTTP 500", [&] { locate(); }));
  EXPECT_THAT(server_.requests(), SizeIs(before + 3));
}

TEST_F(VlmTest, TimesOut) {
  options_.timeout = 50ms;
  options_.retries = 0;
  answer_ = [](const Request&) {
    std::this_thread::sleep_for(1s);
    return says("[1]");
  };
  EXPECT_TRUE(fails(ErrorCode::kLocator, "timed out", [&] { locate(); }));
}

TEST_F(VlmTest, SendsPagesTogether) {
  std::latch all_arrived(4);
  answer_ = [&](const Request&) {
    all_arrived.arrive_and_wait();
    return says("", json::array({token(R"({"1": 1, "2": 0})")}));
  };
  EXPECT_THAT(locate(4).probabilities, AllOf(SizeIs(4), Each(ElementsAre(1, 0))));
}

TEST_F(CliTest, LogprobsThatAreAllZeroAreReportedAsNoProbabilities) {
  const MockServer server([](const Request&) {
    return says("", {token("{\"1\":"), token(" 1", {{" 1", 1}, {" 0", 1}}), token("}")});
  });
  out({"add", "valve"});
  const auto result =
      json({"recall", "--locator", "vlm", "--vlm-url", server.url(), "--vlm-model", "m", "valve"});
  EXPECT_EQ(result["has_probabilities"], false);
  EXPECT_EQ(result["hits"][0]["locator_score"], 1);
}

TEST_F(CliTest, OnlyTheVlmLocatorUsesTheServer) {
  const MockServer server([](const Request&) { return says("[1]"); });
  out({"add", "valve"});
  EXPECT_THAT(run({"recall", "--locator", "bm25", "--vlm-url", server.url(), "valve"}).err,
              HasSubstr("does not use"));
  EXPECT_THAT(server.requests(), IsEmpty());
  EXPECT_THAT(run({"recall", "--locator", "vlm", "valve"}).err, HasSubstr("URL"));
  EXPECT_EQ(json({"recall", "--locator", "vlm", "--vlm-url", server.url(), "--vlm-model", "m",
                  "valve"})["hits"][0]["locator_score"],
            1);
}

}  // namespace
}  // namespace ocrmem::test

#include <nlohmann/json.hpp>

#include "support/import_test.h"

namespace ocrmem::test {
namespace {

using Dialects = ImportTest;
using nlohmann::json;
using testing::Key;

TEST_F(Dialects, OneRunReadsAlikeInEveryFormat) {
  int files = 0;
  for (const fs::path& file : fs::directory_iterator(source_path("tests/fixtures/logs/same_run"))) {
    SCOPED_TRACE(file);
    const ImportOptions options{.scope = file.filename()};
    EXPECT_THAT(import_path(file, options).skipped, Not(Contains(Key(HasSubstr("unknown")))));
    const std::vector<std::string> lines = story_of(store_.list({.scope = *options.scope}));
    EXPECT_THAT(lines, UnorderedElementsAre("user: Which gate?", R"(assistant gate: {"flight":7})",
                                            "assistant seat: {}", "tool gate: B12",
                                            "tool seat!: no booking", "assistant: Go to B12."));
    EXPECT_EQ(lines.at(0) + lines.at(5), "user: Which gate?assistant: Go to B12.");
    EXPECT_THAT(store_.episodes(*options.scope), SizeIs(1));
    EXPECT_EQ(import_path(file, options).added, 0);
    ++files;
  }
  EXPECT_EQ(files, 21);
}

TEST_F(Dialects, SessionsTimesAndOutcomesAreKept) {
  import_fixture("codex_history.jsonl");
  import_fixture("same_run/tau2.json");
  import_fixture("same_run/otel_genai.json");
  EXPECT_THAT(store_.episodes("default"),
              ElementsAre(Episode{"a"}, Episode{"b"}, Episode{"same_run/tau2", true, "success"},
                          Episode{"t1"}));
  EXPECT_EQ(store_.list().at(1).time, parse_time("2031-03-01T10:00:05Z"));
  EXPECT_EQ(store_.list({.filter = {.episode = "t1"}}).at(0).time,
            parse_time("2031-03-01T10:00:01Z"));
}

TEST_F(Dialects, WhatIsNotUnderstoodOrNotKeptIsCounted) {
  EXPECT_THAT(import_fixture("same_run/chatgpt.json").skipped,
              ElementsAre(Key(HasSubstr("abandoned"))));
  EXPECT_THAT(
      import_text("a.json", R"([{"role": "user", "content": [{"type": "scent", "of": "rain"}]}])")
          .skipped,
      ElementsAre(Key(HasSubstr("unknown part scent"))));
  EXPECT_THAT(story().back(), HasSubstr("rain"));
}

TEST_F(Dialects, RecordsThatYieldNoStepAreAnErrorThatSaysWhy) {
  const fs::path log = folder_.write(
      "in/trace.json", R"({"resourceSpans": [{"scopeSpans": [{"spans": [{"traceId": "t"}]}]}]})");
  EXPECT_TRUE(
      fails(ErrorCode::kInvalidArgument,
            "read as otel, it holds no message, call or result, only span without messages: 1",
            [&] { import_path(log); }));
  EXPECT_THAT(import_path(log.parent_path()).warnings, ElementsAre(HasSubstr("holds no message")));
}

TEST_F(Dialects, ImagesAreStoredWhateverTheyAreCalled) {
  import_text("a.json", R"([
    {"role": "user", "parts": [{"inlineData": {"mimeType": "image/png", "data": "cG5nIQ=="}}]},
    {"role": "user", "content": [{"image": {"format": "png", "source": {"bytes": "cG5nIQ=="}}}]},
    {"role": "user", "parts": [{"type": "file", "mediaType": "image/png", "url": "data:image/png;base64,cG5nIQ=="}]},
    {"type": "human", "content": [{"type": "image", "mime_type": "image/png", "base64": "cG5nIQ=="}]}])");
  EXPECT_THAT(
      store_.list(),
      AllOf(SizeIs(4), Each(Field(&Step::images, ElementsAre(Image{"image/png", "png!"})))));
}

// A call of a model in one conversation, with the words of its input and output.
std::string model_span(const std::string& trace, int start, const std::vector<std::string>& input,
                       const std::string& output, int end = 0) {
  json messages;
  for (const std::string& text : input)
    messages.push_back(
        {{"role", messages.size() % 2 == 0 ? "user" : "assistant"}, {"content", text}});
  return json{{"trace_id", trace},
              {"start_time", start},
              {"end_time", end > 0 ? end : start + 1},
              {"attributes",
               {{"gen_ai.conversation.id", "talk"},
                {"gen_ai.input.messages", messages},
                {"gen_ai.output.messages", output}}}}
             .dump() +
         '\n';
}

TEST_F(Dialects, ATraceStoresWhatWasSaidTwiceTwiceAndWhatWasResentOnce) {
  const std::string first_day =
      model_span("t1", 10, {"yes"}, "Ordered.", 15) + model_span("t1", 11, {"yes"}, "Ordered.");
  import_text("monday.jsonl", first_day);
  import_text("tuesday.jsonl", model_span("t3", 30, {"yes"}, "Paid.") +
                                   model_span("t2", 20, {"yes", "Ordered.", "yes"}, "Ordered."));
  EXPECT_THAT(story(), ElementsAre("user: yes", "assistant: Ordered.", "user: yes",
                                   "assistant: Ordered.", "user: yes", "assistant: Paid."));
}

}  // namespace
}  // namespace ocrmem::test

#include "support/ranked_test.h"

namespace ocrmem::test {
namespace {

// The hook and the MCP server, with the flags that users have.
class Agents : public RankedTest {
 protected:
  std::string hook(const std::string& session, nlohmann::json event) const {
    event.update({{"session_id", session}, {"cwd", folder_ / "project"}});
    return out({"hook"}, {.input = event.dump()});
  }
  std::string prompt(const std::string& session, const std::string& text) const {
    return hook(session, {{"hook_event_name", "UserPromptSubmit"}, {"prompt", text}});
  }
  std::string mcp_recall(const nlohmann::json& arguments) const {
    const nlohmann::json request = {{"jsonrpc", "2.0"},
                                    {"id", 1},
                                    {"method", "tools/call"},
                                    {"params", {{"name", "recall"}, {"arguments", arguments}}}};
    return nlohmann::json::parse(
        out({"mcp"}, {.input = request.dump()}))["result"]["content"][0]["text"];
  }
};

TEST_F(Agents, TheHookAddsNothingToAPromptThatThePastDoesNotBearOn) {
  prompt("first", "yes, delete it and force push");
  prompt("first", "The label printer is on port 9107.");
  for (const char* text : {"yes", "continue", "write a haiku about snow"})
    EXPECT_EQ(prompt(text, text), "") << text;
  for (const char* text : {"which port is the label printer on?", "printer port?"}) {
    const std::string added = prompt(text, text);
    EXPECT_THAT(added, HasSubstr("9107"));
    EXPECT_THAT(added, AllOf(Not(HasSubstr("force push")), Not(HasSubstr("haiku"))));
  }
}

TEST_F(Agents, TheHookGivesNoTextTwiceButStillGivesTheRestOfAStep) {
  prompt("first", "The label printer is on port 9107. " +
                      repeat("Nothing else has changed here. ", 300) +
                      "The freight lift takes at most 640 kg.");
  EXPECT_THAT(prompt("second", "which port is the label printer on?"),
              AllOf(HasSubstr("9107"), Not(HasSubstr("640 kg"))));
  EXPECT_EQ(prompt("second", "which port is the label printer on?"), "");
  EXPECT_THAT(prompt("second", "how much does the freight lift take?"), HasSubstr("640 kg"));
}

TEST_F(Agents, AfterACompactionTheHookOutlinesTheSessionWhateverItsLastPrompt) {
  prompt("first", "Move the label printer to port 9107.");
  prompt("first", "yes");
  EXPECT_THAT(hook("first", {{"hook_event_name", "SessionStart"}, {"source", "compact"}}),
              HasSubstr("Move the label printer"));
}

TEST_F(Agents, McpSaysWhenItHasNothingAndHowToLookAnyway) {
  add_other_matters();
  say("port", "The label printer is on port 9107.");
  EXPECT_THAT(mcp_recall({{"query", "label printer port"}}), HasSubstr("9107"));
  const std::string unrelated = "which board game won the prize in Essen?";
  EXPECT_THAT(mcp_recall({{"query", unrelated}}),
              AllOf(HasSubstr("Nothing was found"), HasSubstr("min_confidence")));
  EXPECT_THAT(mcp_recall({{"query", unrelated}, {"min_confidence", 0}}), HasSubstr("%% memory"));
  EXPECT_THAT(mcp_recall({{"query", "port"}, {"min_confidence", "high"}}),
              HasSubstr("must be a number"));
}

TEST_F(Agents, ASessionThatIsNamedComesThroughTheGate) {
  add_other_matters();
  say("task", "Move the label printer to port 9107.", "user", "9c41e7ab52d0f386");
  say("outcome", "It prints again.", "assistant", "9c41e7ab52d0f386");
  for (const std::string query :
       {"summarise session 9c41e7ab52d0f386", "what was 9c41e7a about?"}) {
    const nlohmann::json event = {
        {"hook_event_name", "UserPromptSubmit"}, {"session_id", query}, {"prompt", query}};
    for (const std::string& block : {mcp_recall({{"query", query}}),
                                     out({"hook", "--scope", "default"}, {.input = event.dump()})})
      EXPECT_THAT(block, AllOf(HasSubstr("9107"), HasSubstr("It prints again."))) << query;
  }
}

TEST_F(Agents, ASlipInAQuerysFieldIsAnErrorAndAnUnknownFieldAWarning) {
  say("boiler", "The boiler is in the cellar.");
  const std::vector<std::string> recall = {"recall", "--locator", "bm25", "--queries", "-"};
  for (const std::string slip : {"scpoe", "Scope", "scopes", "top-k", "min_confidense"}) {
    const Outcome refused =
        run(recall, {.input = nlohmann::json{{"text", "boiler"}, {slip, "acme"}}.dump()});
    EXPECT_EQ(refused.status, 1) << slip;
    EXPECT_EQ(refused.out, "");
    EXPECT_THAT(refused.err, HasSubstr(slip));
  }
  const Outcome warned = run(recall, {.input = repeat(R"({"text": "boiler", "id": 7})"
                                                      "\n",
                                                      2)});
  EXPECT_EQ(warned.status, 0);
  EXPECT_THAT(warned.out, HasSubstr("cellar"));
  EXPECT_THAT(warned.err, HasSubstr("\"id\""));
  EXPECT_EQ(std::ranges::count(warned.err, '\n'), 1);
}

TEST_F(Agents, AnUnknownFieldOfAStepGetsAWarning) {
  const Outcome imported = run({"import", "--format", "native", "-"},
                               {.input = R"({"text": "valve", "colour": "red"})"});
  EXPECT_EQ(imported.status, 0);
  EXPECT_THAT(imported.err, HasSubstr("colour"));
  EXPECT_THAT(out({"export"}), HasSubstr("valve"));
}

}  // namespace
}  // namespace ocrmem::test

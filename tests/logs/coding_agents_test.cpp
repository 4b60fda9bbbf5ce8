#include <absl/strings/str_replace.h>

#include "support/import_test.h"

namespace ocrmem::test {
namespace {

class CodingAgents : public ImportTest {
 protected:
  // As its agent writes it, a line at a time. The whole log then adds nothing.
  void import_growing(const std::string& log) {
    for (std::size_t end = 0; (end = log.find('\n', end + 1)) != std::string::npos;) {
      const fs::path file = folder_.write("in/log.jsonl", log.substr(0, end + 1));
      import_path(file.parent_path());
    }
    EXPECT_EQ(import_text("in/log.jsonl", log).added, 0);
  }
};

TEST_F(CodingAgents, CopilotGivesEachCallOnce) {
  import_growing(R"({"type": "session.start", "id": "1", "data": {"sessionId": "s1"}}
{"type": "user.message", "id": "2", "data": {"content": "lint it", "transformedContent": "<now/> lint it"}}
{"type": "assistant.message", "id": "3", "data": {"content": "On it.", "toolRequests": [{"toolCallId": "a", "name": "bash", "arguments": {"command": "lint"}}]}}
{"type": "tool.execution_start", "id": "4", "data": {"toolCallId": "a", "toolName": "bash", "arguments": {"command": "lint"}}}
{"type": "tool.execution_complete", "id": "5", "data": {"toolCallId": "a", "success": true, "result": {"content": "<0 completed with exit code 2>"}}}
{"type": "tool.execution_start", "id": "6", "data": {"toolCallId": "b", "toolName": "view", "arguments": {}}}
{"type": "tool.execution_complete", "id": "7", "data": {"toolCallId": "b", "success": false, "error": {"message": "no such file"}}}
)");
  EXPECT_THAT(story(), ElementsAre("user: lint it", "assistant: On it.",
                                   R"(assistant bash: {"command":"lint"})",
                                   "tool bash!: <0 completed with exit code 2>",
                                   "assistant view: {}", "tool view!: no such file"));
  EXPECT_EQ(store_.list().at(0).episode, "s1");
}

TEST_F(CodingAgents, QwenAndIflowHaveTheirResults) {
  import_growing(
      R"({"type": "assistant", "sessionId": "q", "uuid": "1", "message": {"role": "model", "parts": [{"functionCall": {"id": "a", "name": "sh", "args": {}}}]}}
{"type": "tool_result", "sessionId": "q", "uuid": "2", "message": {"role": "user", "parts": [{"functionResponse": {"id": "a", "name": "sh", "response": {"output": "Output: none\nExit Code: 3"}}}]}}
{"type": "assistant", "sessionId": "i", "uuid": "3", "message": {"role": "assistant", "content": [{"type": "tool_use", "id": "b", "name": "cat", "input": {}}]}}
{"type": "user", "sessionId": "i", "uuid": "4", "message": {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "b", "content": {"responseParts": {"functionResponse": {"id": "b", "name": "cat", "response": {"output": "two\nlines"}}}, "resultDisplay": "two"}}]}}
)");
  EXPECT_THAT(story(), ElementsAre("assistant sh: {}", "tool sh!: Output: none\nExit Code: 3",
                                   "assistant cat: {}", "tool cat: two\nlines"));
}

TEST_F(CodingAgents, ClaudeCodesCopyOfARequestIsNoStep) {
  import_growing(
      R"({"type": "user", "sessionId": "c", "uuid": "1", "message": {"role": "user", "content": "go"}}
{"type": "api-request-blob", "sessionId": "c", "message": {"role": "user", "content": "go"}}
)");
  EXPECT_THAT(story(), ElementsAre("user: go"));
}

TEST_F(CodingAgents, WhatGeminiKeepsInACompressionIsStoredOnce) {
  const std::string header = R"({"sessionId": "g", "projectHash": "p"})"
                             "\n";
  const std::string compression =
      R"({"$set": {"messages": [{"id": "3", "type": "user", "content": [{"text": "<state_snapshot>tea</state_snapshot>"}]}, {"id": "4", "type": "user", "content": [{"text": "tea?"}]}, {"id": "5", "type": "gemini", "content": [{"text": "Yes."}]}]}})"
      "\n";
  import_growing(header + R"({"id": "1", "type": "user", "content": "tea?"}
{"id": "2", "type": "gemini", "content": "Yes."}
)" + compression +
                 compression + R"({"id": "6", "type": "user", "content": "tea?"}
)");
  const std::string summary = "summary: <state_snapshot>tea</state_snapshot>";
  EXPECT_THAT(story(), ElementsAre("user: tea?", "assistant: Yes.", summary, "user: tea?"));

  import_path(folder_.write("late.jsonl", header + compression), {.scope = "late"});
  EXPECT_THAT(story_of(store_.list({.scope = "late"})),
              ElementsAre(summary, "user: tea?", "assistant: Yes."));
}

TEST_F(CodingAgents, WhatVibeInjectsIsNotTheUsers) {
  import_growing(R"({"role": "user", "content": "go", "injected": false}
{"role": "user", "content": "Always plan first.", "injected": true}
{"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "sh", "arguments": "{}"}}]}
{"role": "tool", "tool_call_id": "a", "content": "<tool_error>no</tool_error>"}
)");
  EXPECT_THAT(story(), ElementsAre("user: go", "system: Always plan first.", "assistant sh: {}",
                                   "tool sh!: <tool_error>no</tool_error>"));
}

TEST_F(CodingAgents, KiroTellsAFailureByItsExitStatus) {
  import_growing(
      R"({"kind": "Prompt", "data": {"message_id": "1", "content": [{"kind": "text", "data": "go"}], "meta": {"timestamp": 1780000000}}}
{"kind": "AssistantMessage", "data": {"message_id": "2", "content": [{"kind": "text", "data": "Going."}, {"kind": "toolUse", "data": {"toolUseId": "a", "name": "sh", "input": {}}}]}}
{"kind": "ToolResults", "data": {"message_id": "3", "content": [{"kind": "toolResult", "data": {"toolUseId": "a", "status": "success", "content": [{"kind": "json", "data": {"exit_status": "exit status: 10"}}]}}]}}
)");
  EXPECT_THAT(story(), ElementsAre("user: go", "assistant: Going.", "assistant sh: {}",
                                   R"(tool sh!: {"exit_status":"exit status: 10"})"));
  EXPECT_EQ(store_.list().back().time, Time(std::chrono::seconds(1780000000)));
}

TEST_F(CodingAgents, AntigravitysResultsGoWithItsCallsInOrder) {
  import_growing(
      R"({"step_index": 0, "source": "USER_EXPLICIT", "type": "USER_INPUT", "content": "<USER_REQUEST>\ngo\n</USER_REQUEST>\n<ADDITIONAL_METADATA>noon</ADDITIONAL_METADATA>"}
{"step_index": 1, "source": "MODEL", "type": "PLANNER_RESPONSE", "tool_calls": [{"name": "run", "args": {"Line": "\"ls\""}}, {"name": "view", "args": {}}]}
{"step_index": 2, "source": "SYSTEM", "type": "EPHEMERAL_MESSAGE", "content": "be good"}
{"step_index": 3, "source": "MODEL", "type": "RUN_COMMAND", "content": "The command failed with exit code: 1"}
{"step_index": 4, "source": "MODEL", "type": "VIEW_FILE", "content": "a file"}
)");
  EXPECT_THAT(story(),
              ElementsAre(HasSubstr("system: <ADDITIONAL"), "user: go",
                          R"(assistant run: {"Line":"ls"})", "assistant view: {}",
                          "tool run!: The command failed with exit code: 1", "tool view: a file"));
}

TEST_F(CodingAgents, TheChunksOfAMessageAreJoined) {
  std::string log;
  for (
      const char* update :
      {R"("user_message_chunk", "content": {"type": "text", "text": "fix i"})",
       R"("user_message_chunk", "content": {"type": "text", "text": "t"})",
       R"("tool_call", "toolCallId": "a", "title": "edit", "rawInput": {})",
       R"("tool_call_update", "toolCallId": "a", "title": "Edit `x`", "content": [{"type": "content", "content": {"type": "text", "text": "soon"}}])",
       R"("tool_call_update", "toolCallId": "a", "status": "completed", "content": [{"type": "diff", "path": "x", "oldText": "1", "newText": "2"}])",
       R"("agent_thought_chunk", "content": {"type": "text", "text": "Hm."})",
       R"("agent_message_chunk", "content": {"type": "text", "text": "Done."})"}) {
    log += std::format(R"({{"params": {{"sessionId": "s", "update": {{"sessionUpdate": {}}}}}}})"
                       "\n",
                       update);
  }
  import_text("updates.jsonl", log);
  EXPECT_THAT(story(), ElementsAre("user: fix it", "assistant edit: {}", "tool edit: x\n2",
                                   "thought: Hm.", "assistant: Done."));
}

TEST_F(CodingAgents, AidersHistoryReadsAlikeHoweverItWasSaved) {
  const std::string log =
      "\n# aider chat started at 2026-05-25 18:03:38\n\n> Aider v1  \n\n"
      "#### add a quote  \n####   \n#### and a title  \n\n"
      "Here:\n```md\n#### Title\n> quoted\n>>>>>>> REPLACE\n```\n\n> Applied edit  \n\n"
      "# aider chat started at 2026-05-26 09:00:00\n\n#### thanks  \n";
  int scopes = 0;
  for (const std::string& saved : {log, absl::StrReplaceAll(log, {{"\n", "\r\n"}}),
                                   absl::StrReplaceAll(log, {{"   \n", "\n"}, {"  \n", "\n"}})}) {
    const std::string scope = std::to_string(++scopes);
    import_path(folder_.write(".aider.chat.history.md", saved), {.scope = scope});
    EXPECT_THAT(story_of(store_.list({.scope = scope})),
                ElementsAre("log: Aider v1", "user: add a quote\n\nand a title",
                            "assistant: Here:\n```md\n#### Title\n> quoted\n>>>>>>> REPLACE\n```",
                            "log: Applied edit", "user: thanks"));
    EXPECT_THAT(store_.episodes(scope), SizeIs(2));
  }
}

TEST_F(CodingAgents, ALogThatIsHalfUnderstoodIsRefused) {
  const std::string call =
      R"({"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "sh", "arguments": "{}"}}]}
{"type": "tool.done", "of": {"call": "a"}, "said": "42"}
)";
  for (const auto& [log, lost] : {std::pair<std::string, std::string>{
                                      R"({"role": "system", "content": "Be brief."}
{"type": "person.spoke", "said": "hello"}
)",
                                      "its messages are in records"},
                                  {call + R"({"role": "assistant", "content": "It is 42."})",
                                   "its results are in records"}}) {
    EXPECT_THAT([&] { import_text("log.jsonl", log); },
                testing::ThrowsMessage<Error>(HasSubstr(lost)));
  }
  EXPECT_THAT(story(), IsEmpty());
  EXPECT_EQ(import_text("running.jsonl", call).added, 1);
}

}  // namespace
}  // namespace ocrmem::test

// The reference loop: prepare the prompt, ask the model, record its reply, run its tools.
#include "agent_loop.h"

namespace {

// Some servers refuse a prompt that holds a call whose arguments are not JSON.
Json without_broken_arguments(Json reply) {
  if (!reply.contains("tool_calls")) return reply;
  for (Json& call : reply["tool_calls"]) {
    Json& arguments = call.at("function").at("arguments");
    if (!Json::accept(arguments.get<std::string>())) arguments = "{}";
  }
  return reply;
}

// A call that fails is news for the model, not the end of the run.
std::string run_call(const Task& task, const std::string& tool, const std::string& arguments) try {
  return task.run_tool(tool, Json::parse(arguments));
} catch (const std::exception& error) {
  return std::string("Error: ") + error.what();
}

}  // namespace

std::string run_agent(const Model& model, const Task& task, const LoopOptions& options) {
  const ocrmem::Context* context = options.context;
  Json history = {{{"role", "user"}, {"content", task.instructions}}};
  Json tools = task.tools;
  if (context != nullptr) {
    for (const Json& tool : Json::parse(ocrmem::Context::tools())) tools.push_back(tool);
  }
  for (int turns = 0; turns < options.max_turns; ++turns) {
    ocrmem::Prompt prompt{.json = history.dump()};
    if (context != nullptr) prompt = context->prepare(prompt.json, {.episode = task.episode});
    Json reply = without_broken_arguments(model(Json::parse(prompt.json), tools));
    reply["role"] = "assistant";
    if (context != nullptr) context->record(prompt, reply.dump());
    history.push_back(reply);

    const Json calls = reply.value("tool_calls", Json());
    if (calls.empty()) return reply["content"].is_string() ? reply["content"] : "";
    for (const Json& call : calls) {
      const std::string tool = call.at("function").at("name");
      const std::string arguments = call.at("function").at("arguments");
      const bool is_ours = context != nullptr && (tool == "read" || tool == "recall");
      history.push_back({{"role", "tool"},
                         {"tool_call_id", call.at("id")},
                         {"content", is_ours ? context->call_tool(prompt, tool, arguments)
                                             : run_call(task, tool, arguments)}});
    }
  }
  return "Stopped at the limit of turns.";
}

#include <algorithm>
#include <format>

#include "agent/context_state.h"
#include "agent/recording.h"
#include "base/fields.h"
#include "base/utf8.h"
#include "recall/pack/block.h"

// The tools with which a model gets back what was folded.
namespace ocrmem {
namespace {

constexpr const char* kContextTools = R"([
  {"name": "read", "description": "Read an earlier step that was shortened, by the id in its heading.",
   "parameters": {"type": "object", "required": ["id"], "properties": {"id": {"type": "string"},
     "offset": {"type": "integer", "description": "The byte to start from, in a long step"}}}},
  {"name": "recall", "description": "Search the earlier steps, and get their exact text.",
   "parameters": {"type": "object", "required": ["query"], "properties": {"query": {"type": "string"}}}}])";
constexpr int kBytesOfRead = 20'000;

Step step_named(const ContextState& state, const History& history, const std::string& id) {
  for (const Said& said : history.said) {
    if (said.id.short_id() == id) return *said.step;
  }
  const Filter reach = state.reach_of(history, {});
  const auto stored = reach.only_ids.names()
                          ? std::nullopt
                          : state.bank.store().get(history.conversation.scope, id);
  if (!stored || (reach.episode && stored->episode != reach.episode))
    throw Error(ErrorCode::kInvalidArgument, "this conversation has no step " + quote(id));
  return *stored;
}

std::string read_step(const ContextState& state, const History& history, const Json& arguments) {
  const std::string id = field::required(field::name(arguments, "id"), "id");
  const Step step = step_named(state, history, id);
  // A small part of the limit, or the next fold would take it away unread.
  const int bytes =
      std::clamp(state.options.limit_tokens.value_or(kBytesOfRead) / 2, 64, kBytesOfRead);
  Hit hit{.step = id, .role = step.role, .tool = step.tool, .is_error = step.is_error};
  hit.begin =
      character_start(step.text, std::max(field::integer(arguments, "offset").value_or(0), 0));
  hit.end = character_start(step.text, hit.begin + bytes);
  hit.text = step.text.substr(hit.begin, hit.end - hit.begin);
  return compose_block({&hit}, {.name_episodes = false}) +
         (hit.end < step.text.size()
              ? std::format("It goes on from offset {} of {}.\n", hit.end, step.text.size())
              : "");
}

std::string recall_steps(const ContextState& state, const History& history, const Json& arguments) {
  const std::string query = field::required(field::text(arguments, "query"), "query");
  std::vector<std::string> ids;
  if (state.reach_of(history, {}).only_ids.names())
    ids = store_history(state.storage(), history, {.finds_all_ids = true}).ids;
  RecallOptions options{.scope = history.conversation.scope,
                        .asker = history.conversation.episode,
                        .filter = state.reach_of(history, ids),
                        .budget_tokens = std::max(state.options.budget_tokens, 256)};
  options.filter.exclude_roles = {"system"};
  // Its own call has every word of the query, and its results are copies.
  Filter searches = options.filter;
  searches.tools = {"recall", "memory_recall"};
  if (!history.conversation.episode.empty()) searches.episode = history.conversation.episode;
  for (const Step& step : state.bank.store().list({options.scope, searches}))
    options.filter.exclude_ids.push_back(step.id);
  const Recall found = state.bank.recall(query, options);
  return found.text.empty() ? "Nothing was found." : found.text;
}

}  // namespace

std::string Context::tools(Dialect dialect) {
  Json tools = parse_json(kContextTools);
  for (Json& tool : tools) {
    if (dialect == Dialect::kChat) tool = {{"type", "function"}, {"function", Json(tool)}};
    if (dialect == Dialect::kResponses) tool.update({{"type", "function"}, {"strict", false}});
    if (dialect == Dialect::kAnthropic)
      tool = {{"name", tool["name"]},
              {"description", tool["description"]},
              {"input_schema", tool["parameters"]}};
  }
  return dump_json(tools);
}

std::string Context::call_tool(const Prompt& prompt, std::string_view name,
                               std::string_view arguments) const {
  if (!prompt.history) throw Error(ErrorCode::kInvalidArgument, "the prompt was never prepared");
  if (name != "read" && name != "recall")
    throw Error(ErrorCode::kInvalidArgument, "a context has no tool " + quote(name));
  try {
    return (name == "read" ? read_step : recall_steps)(*state_, *prompt.history,
                                                       parse_json(arguments));
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kInvalidArgument && error.code() != ErrorCode::kLimitExceeded)
      throw;
    return std::string("Error: ") + error.what();
  }
}

}  // namespace ocrmem

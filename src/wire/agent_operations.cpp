#include "ocrmem/guide.h"
#include "wire/lines.h"
#include "wire/operation.h"

namespace ocrmem {
namespace {

Json with_only(const Json& object, std::initializer_list<const char*> keys) {
  Json some = Json::object();
  for (const char* key : keys) some[key] = member(object, key);
  return some;
}

// A request is a whole history, so no prompt has to be kept between calls.
class Turn {
 public:
  Turn(const Call& call, Preparation preparation) {
    const std::string options =
        dump_json(with_only(call.arguments, {"limit", "budget", "reach", "keep", "batch"}));
    context = call.workplace.contexts.find(options);
    if (!context)
      context = call.workplace.contexts.insert(
          options,
          std::make_shared<Context>(call.workplace.bank, context_options_from_json(options)));
    Conversation conversation =
        conversation_from_json(dump_json(with_only(call.arguments, {"episode", "session"})));
    conversation.scope = call.scope;
    prompt = context->prepare(dump_json(call.arguments["request"]), conversation, preparation);
  }

  std::shared_ptr<const Context> context;
  Prompt prompt;
};

// A string is taken as it is, so that it may be a stream of events.
std::string text_or_json(const Json& value) {
  return value.is_string() ? value.get<std::string>() : dump_json(value);
}

std::string run_prepare(const Call& call) {
  const Prompt prompt =
      Turn(call, call.flag("peek") ? Preparation::kPeek : Preparation::kStoreNow).prompt;
  return std::format(R"({{"request":{},"tokens":{},"saved_tokens":{},"fold_saved_tokens":{}}})",
                     prompt.json, prompt.tokens, prompt.saved_tokens, prompt.fold_saved_tokens);
}

std::string run_record(const Call& call) {
  const Turn turn(call, Preparation::kPeek);
  turn.context->record(turn.prompt, text_or_json(call.arguments["reply"]));
  return "{}";
}

std::string run_tools(const Call& call) {
  return std::format(
      R"({{"tools":{}}})",
      Context::tools(dialect_named(field::text(call.arguments, "dialect").value_or("chat"))));
}

std::string run_call_tool(const Call& call) {
  const Turn turn(call, Preparation::kPeek);
  return dump_json({{"text", turn.context->call_tool(turn.prompt, call.name("name"),
                                                     text_or_json(call.arguments["arguments"]))}});
}

std::string run_brief(const Call& call) {
  const Guide guide(
      call.workplace.bank,
      {.scope = call.scope,
       .asker = field::name(call.arguments, "asker").value_or(call.caller.defaults.asker),
       .budget_tokens = field::integer(call.arguments, "budget")});
  return dump_json({{"text", guide.brief().text}});
}

std::string listed_rules(const std::vector<Rule>& rules) {
  Json result = {{"rules", Json::array()}, {"text", ""}};
  for (const Rule& rule : rules) {
    result["rules"].push_back({{"id", rule.id},
                               {"text", rule.quote.text},
                               {"origin", origin_of(rule)},
                               {"step", rule.quote.step}});
    result["text"].get_ref<std::string&>() += lines_of(rule);
  }
  return dump_json(result);
}

std::string run_rules(const Call& call) {
  return listed_rules(standing_rules(call.store(), call.scope));
}

std::string run_pin_rule(const Call& call) {
  return listed_rules(
      {pin_rule(call.store(), call.scope, call.name("text"),
                call.flag("by_model") ? Rule::Origin::kPinnedByModel : Rule::Origin::kPinned)});
}

std::string run_drop_rule(const Call& call) {
  return dump_json({{"dropped", drop_rule(call.store(), call.scope, call.name("id"))}});
}

}  // namespace

std::vector<Operation> agent_operations() {
  using enum Type;
  constexpr Trust kOwn = Trust::kOneScope;
  const Fields turn = {
      {"request", kAny,
       "The whole history as the client has it: a list of messages, or a provider's request",
       kRequired},
      {"episode", kText, "By default, the conversation is recognised by its messages"},
      {"session", kText, "That the episode is a part of"},
      {"limit", kInteger, "The most tokens that a prompt may have"},
      {"budget", kInteger, "Tokens for each recall"},
      {"reach", kText, "Where added text may come from: request, episode or scope"},
      {"keep", kInteger, "Fold by count, and keep so many messages whole"},
      {"batch", kInteger, "How many leave at a time"}};
  const Fields rules = {{"rules", kObjects}, {"text", kText}};
  return {
      {"prepare",
       kOwn,
       "Store what is new in a conversation, and give the request to send",
       turn + Fields{{"peek", kFlag, "Change nothing"}},
       {{"request", kAny},
        {"tokens", kInteger},
        {"saved_tokens", kInteger},
        {"fold_saved_tokens", kInteger}},
       run_prepare},
      {"record",
       kOwn,
       "Store the model's reply to what prepare was given",
       turn + Fields{{"reply", kAny, "A message, a whole response, or its stream of events",
                      kRequired}},
       {},
       run_record},
      {"tools",
       kOwn,
       "The definitions of the tools read and recall",
       {{"dialect", kText, "chat, responses or anthropic"}},
       {{"tools", kObjects}},
       run_tools},
      {"call_tool",
       kOwn,
       "The result of either, in a conversation",
       turn + Fields{{"name", kText, "", kRequired}, {"arguments", kAny, "", kRequired}},
       {{"text", kText}},
       run_call_tool},
      {"brief",
       kOwn,
       "The standing rules, and where the last session ended",
       {{"asker", kText, "The episode that is starting"}, {"budget", kInteger, "In tokens"}},
       {{"text", kText}},
       run_brief},
      {"rules", kOwn, "The standing rules", {}, rules, run_rules},
      {"pin_rule",
       kOwn,
       "Make a text a rule",
       {{"text", kText, "", kRequired}, {"by_model", kFlag, "A model asked for it"}},
       rules,
       run_pin_rule},
      {"drop_rule",
       kOwn,
       "End a rule",
       {{"id", kText, "", kRequired}},
       {{"dropped", kInteger}},
       run_drop_rule},
  };
}

}  // namespace ocrmem

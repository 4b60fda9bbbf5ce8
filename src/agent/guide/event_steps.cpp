#include "agent/guide/event_steps.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>

#include <format>

#include "logs/formats/shared/claude_code.h"
#include "logs/formats/shared/content.h"
#include "logs/formats/shared/wrappers.h"

#include "logs/line_up.h"
#include "logs/own_output.h"
#include "store/masking.h"
#include "store/quotes.h"
#include "store/sessions.h"
#include "store/traces.h"
#include "store/validation.h"
#include "store/writing.h"

namespace ocrmem {
namespace {

// A hook is given a tool's own record of its work. This is as near as that gets to what the model
// saw.
Json shown_to_model(const Json& response) {
  const Json& file = member(response, "file");
  if (response.contains("stdout")) {
    const std::string out = text_of(response["stdout"]);
    if (member(response, "isImage") == true) return {{"type", "image"}, {"url", out}};
    const auto saved =
        claude_code::read_saved_output(text_of(member(response, "persistedOutputPath")));
    return Json::array({{{"type", "text"}, {"text", saved.value_or(out)}},
                        {{"type", "text"}, {"text", text_of(member(response, "stderr"))}}});
  }
  if (file.contains("base64")) {
    if (member(response, "type") == "pdf") return "The PDF " + text_of(member(file, "filePath"));
    return {{"type", "image"}, {"media_type", member(file, "type")}, {"data", file["base64"]}};
  }
  if (file.contains("content")) return file["content"];
  if (response.contains("structuredPatch") || response.contains("originalFile") ||
      response.contains("originalFileContents") || response.contains("original_file")) {
    return std::format("The file {} has been {}.",
                       text_of(first_member(response, {"filePath", "notebook_path"})),
                       member(response, "type") == "create" ? "created" : "updated");
  }
  if (const Json& content = member(response, "content");
      content.is_array() ? std::ranges::all_of(content, is_known_part) && !content.empty()
                         : content.is_string() && response.contains("filenames"))
    return content;
  if (const Json& names = member(response, "filenames"); names.is_array())
    return absl::StrJoin(names, "\n",
                         [](std::string* out, const Json& name) { *out += text_of(name); });
  return response.contains("codeText") ? member(response, "result") : response;
}

void read_hook_event(const Json& event, Transcript& transcript) {
  const std::string_view name = string_member(event, "hook_event_name");
  const std::string_view tool = string_member(event, "tool_name");
  if (name == "UserPromptSubmit") {
    transcript.message("user", {text_of(member(event, "prompt"))});
  } else if (name == "Stop" ||
             (name == "SubagentStop" && member(event, "agent_type") != Json(""))) {
    // An agent of no type is the harness's own, such as the one that compacts.
    transcript.message("assistant", {text_of(member(event, "last_assistant_message"))});
  } else if (name == "PreToolUse" ? starts_sub_agent(tool) && event.contains("tool_use_id")
                                  : name.starts_with("PostToolUse") && !is_own_tool(tool)) {
    const bool failed = name == "PostToolUseFailure";
    const std::string call = text_of(member(event, "tool_use_id"));
    transcript.call(call.empty() ? Digest().add(dump_json(event)).short_id() : call, tool,
                    text_of(member(event, "tool_input")));
    if (name == "PreToolUse") return;
    transcript.result({},
                      read_content(failed ? member(event, "error")
                                          : shown_to_model(member(event, "tool_response")),
                                   transcript),
                      failed);
  }
}

// What an import may have stored of this step before the hook ran: the steps of its call, or the
// messages of the thread's latest turn.
std::vector<Known> imported_like(Reader& reader, const Step& step, const std::string& thread,
                                 const std::set<std::string>& hooks_ids) {
  std::vector<Known> known;
  StepQuery query{.scope = step.scope,
                  .episode = thread,
                  .call_id = step.call_id,
                  .newest_first = true,
                  .limit = 16,
                  .detail = StepQuery::Detail::kWhole};
  for (std::vector<StoredStep> page; !(page = reader.steps(query)).empty();
       query.before = count_of(page.back().key)) {
    for (const StoredStep& stored : page) {
      if (stored.step.role == step.role && !hooks_ids.contains(stored.step.id))
        known.push_back({.digest = stored.key,
                         .id = stored.step.id,
                         .trace = trace_of(stored.step),
                         .key = stored.key});
      if (stored.step.role == "user") return known;
    }
  }
  return known;
}

// Gives the step its id. False if an import has stored it under another.
bool name_if_new(Reader& reader, Step& step, const std::string& thread, bool is_surely_new) {
  Offered offered{.trace = trace_of(step)};
  offered.trace.time.reset();
  std::set<std::string> taken;
  step.id = step.call_id.empty() ? next_loose_id(reader, step.scope, thread_of(step.scope, thread),
                                                 offered.trace.content, taken)
                                 : claude_code::id_of_call(thread, step);
  if (is_surely_new || is_unique_call(step.call_id)) return true;
  line_up(step.scope, imported_like(reader, step, thread, taken), {&offered, 1}, Arrival::kHooked);
  return offered.presence == Presence::kAbsent;
}

}  // namespace

std::vector<Step> steps_of_event(const Json& event, Time now) {
  const ImportOptions options;
  Transcript transcript(options, {}, {});
  transcript.set_time(std::chrono::floor<std::chrono::seconds>(now));
  std::vector<Step> steps =
      part_from_wrappers(transcript.capture([&] { read_hook_event(event, transcript); }));
  if (auto reason = steps.empty() ? std::nullopt : claude_code::take_reason(steps.back()))
    steps.push_back(*std::move(reason));
  return steps;
}

void store_event_steps(Storage& bank, const std::string& scope, const std::string& episode,
                       const AgentEvent& told, std::vector<Step> steps) {
  const Json& event = told.fields;
  const std::string session = text_of(member(event, "session_id"));
  const std::string agent = text_of(member(event, "agent_id"));
  const std::string thread = session + (agent.empty() ? "" : "/" + agent);
  // Claude Code runs a prompt's hook before it writes the prompt down.
  const bool is_surely_new = event.contains("prompt") && event.contains("prompt_id");
  std::vector<Prepared> prepared;
  for (Step& step : steps) {
    step.scope = scope;
    step.episode = episode;
    if (!agent.empty() && step.role == "user" && event.contains("prompt")) step.role = kBriefRole;
    validate(step);
    if (bank.options().mask_secrets) mask_secrets(step);
    if (!bank.ask([&](Reader& reader) { return name_if_new(reader, step, thread, is_surely_new); }))
      continue;
    cut_forgotten_quotes(bank, scope, step.text);
    Prepared& own = prepared.emplace_back(prepare(step, false));
    own.session = step.episode == session ? "" : session;
    own.heeds_marks = own.id_is_ours = true;
    own.agent = told.agent;
  }
  if (prepared.empty()) return;
  // Two settings files may each run the hook.
  const NoteKey latest{scope, episode, "latest event"};
  const bool may_repeat = event.contains("prompt_id") && !event.contains("tool_name");
  const std::string digest = may_repeat ? Digest().add(dump_json(event)).hex() : "";
  bool has_replaced = false;
  bank.write({{scope}}, [&](Writer& writer) {
    if (may_repeat && writer.notes(latest)[told.name] == digest) return;
    has_replaced =
        add_prepared(writer, prepared, {.revive = false}, bank.options().mask_secrets).has_replaced;
    if (may_repeat) writer.put_note(latest, told.name, digest);
  });
  if (has_replaced) bank.erase_soon();
}

}  // namespace ocrmem

#include <sstream>

#include "base/utf8.h"
#include "logs/native.h"
#include "ocrmem/redact.h"
#include "store/storage.h"
#include "wire/lines.h"
#include "wire/operation.h"

namespace ocrmem {
namespace {

Fields step_fields() {
  using enum Type;
  return {{"text", kText, "For a tool call, its arguments"},
          {"text_base64", kText, "In place of a text that is not UTF-8"},
          {"id", kText, "Makes a retry harmless; by default a fresh one"},
          {"episode", kText, "The run that it belongs to"},
          {"role", kText, "user, assistant, tool, system or any name"},
          {"time", kText, "In ISO 8601; by default now"},
          {"tool", kText},
          {"call_id", kText, "Shared by a call and its result"},
          {"is_error", kFlag},
          {"meta", kAny, "Any JSON, kept with the step"},
          {"images", kObjects, "Each with a media_type and data_base64"}};
}

Json json_of(const Added& added) {
  return {{"id", added.id}, {"stored", added.stored}, {"masked", added.masked}};
}

std::string run_add(const Call& call) {
  return dump_json(json_of(call.store().add(read_native_step(call.arguments, {.scope = call.scope}),
                                            {.replace = call.flag("replace")})));
}

std::string run_add_all(const Call& call) {
  std::vector<std::string_view> known = {"scope"};
  for (const Field& each : step_fields()) known.push_back(each.name);
  std::vector<Step> steps;
  for (const Json& record : field::list(call.arguments, "steps")) {
    steps.push_back(read_native_step(record, {.scope = call.scope}));
    for (const std::string& key : field::unknown_keys(record, known))
      throw Error(ErrorCode::kInvalidArgument, "a step has no field " + quote(key));
    if (call.caller.trust == Trust::kOneScope && steps.back().scope != call.scope)
      throw Forbidden("this token is for another scope");
  }
  Json all = Json::array();
  for (const Added& added : call.store().add_all(steps, {.replace = call.flag("replace")}))
    all.push_back(json_of(added));
  return dump_json({{"added", all}});
}

std::string import_with(const Call& call, std::optional<std::string> scope,
                        const std::function<void(Import&)>& read) {
  Import import({.scope = std::move(scope),
                 .format = field::text(call.arguments, "format").value_or(""),
                 .episode = field::name(call.arguments, "episode").value_or(""),
                 .mask_secrets = Storage::of(call.store()).options().mask_secrets,
                 .revive = call.flag("revive"),
                 .only_steps = call.caller.trust == Trust::kOneScope});
  read(import);
  const ImportReport report = import.commit(call.store());
  return dump_json({{"added", report.added},
                    {"repeated", report.repeated},
                    {"forgotten", report.forgotten},
                    {"masked", report.masked},
                    {"skipped", report.skipped},
                    {"warnings", report.warnings},
                    {"has_images", report.has_images},
                    {"project_scopes", report.project_scopes}});
}

std::string run_import(const Call& call) {
  std::istringstream log(call.name("log"));
  return import_with(call, call.scope, [&](Import& import) { import.read(log, "the log"); });
}

std::string run_import_file(const Call& call) {
  const std::filesystem::path path = field::required(field::bytes(call.arguments, "path"), "path");
  return import_with(call, field::name(call.arguments, "scope"),
                     [&](Import& import) { import.read(path); });
}

std::string run_read_images(const Call& call) {
  const ReadImagesReport report = read_images(
      call.store(),
      {.scope = call.scope, .again = call.flag("again"), .stop = call.caller.defaults.stop});
  return dump_json({{"read", report.read}, {"failures", report.failures}});
}

std::string run_end(const Call& call) {
  call.store().end_episode(call.scope, call.name("episode"),
                           field::name(call.arguments, "outcome").value_or(""));
  return "{}";
}

std::string run_forget(const Call& call) {
  const ForgetOptions options{call.flag("all") ? call.name("scope") : call.scope,
                              field::name(call.arguments, "episode"),
                              field::names(call.arguments, "ids"),
                              field::time(call.arguments, "older_than", parse_time_or_age),
                              call.flag("defer"),
                              call.flag("all")};
  const std::size_t count = call.store().forget(options);
  return dump_json({{"forgotten", count}, {"left", left_over(call.store(), options)}});
}

std::string run_redact(const Call& call) {
  const Redaction done = redact(call.store(), call.scope, call.name("text"));
  return dump_json({{"redacted", done.steps}, {"named_so", done.named_so}});
}

std::string run_retain(const Call& call) {
  const Json& seconds = member(call.arguments, "seconds");
  if (!seconds.is_number_integer() && !call.flag("forever"))
    throw Error(ErrorCode::kInvalidArgument, R"(give a whole number of "seconds", or "forever")");
  call.store().set_retention(
      call.scope, call.flag("forever")
                      ? std::nullopt
                      : std::optional(std::chrono::seconds(seconds.get<std::int64_t>())));
  return "{}";
}

}  // namespace

std::vector<Operation> writing_operations() {
  using enum Type;
  constexpr Trust kOwn = Trust::kOneScope;
  const Field replace{"replace", kFlag, "Overwrite a step that has the same id"};
  const Fields importing = {{"format", kText, "By default, told from the content"},
                            {"episode", kText, "For a log that names none"},
                            {"revive", kFlag, "Bring back steps that were forgotten"}};
  const Fields imported = {{"added", kInteger},  {"repeated", kInteger}, {"forgotten", kInteger},
                           {"masked", kInteger}, {"skipped", kObject},   {"warnings", kTexts}};
  return {
      {"add",
       kOwn,
       "Store one step",
       step_fields() + Fields{replace},
       {{"id", kText}, {"stored", kFlag}, {"masked", kFlag}},
       run_add},
      {"add_all",
       kOwn,
       "Store all of these steps, or none",
       {{"steps", kObjects, "Each with the fields of add", kRequired}, replace},
       {{"added", kObjects}},
       run_add_all},
      {"import", kOwn, "Store what is new in a log",
       Fields{{"log", kText, "Its whole text", kRequired}} + importing, imported, run_import},
      {"import_file", Trust::kMachine, "The same for a file or a folder",
       Fields{{"path", kText}, {"path_base64", kText}, {"scope", kText}} + importing, imported,
       run_import_file},
      {"read_images",
       kOwn,
       "Make the text of stored images searchable",
       {{"again", kFlag, "Also those that were read before"}},
       {{"read", kInteger}, {"failures", kTexts}},
       run_read_images},
      {"end",
       kOwn,
       "End an episode",
       {{"episode", kText, "", kRequired}, {"outcome", kText, "Such as success"}},
       {},
       run_end},
      {"forget",
       kOwn,
       "Erase the steps that meet every condition given",
       {{"episode", kText, "With the other parts of its session"},
        {"ids", kTexts},
        {"older_than", kText, "A time, or an age such as 30d"},
        {"all", kFlag, "The whole scope, which must be named"},
        {"defer", kFlag, "Leave their bytes for compact to erase"}},
       {{"forgotten", kInteger},
        {"left", kTexts, "Episodes that only look like parts of the session"}},
       run_forget},
      {"redact",
       kOwn,
       "Erase a text throughout a scope, and keep it out",
       {{"text", kText, "", kRequired}},
       {{"redacted", kInteger}, {"named_so", kTexts, "Steps that still have it in a name"}},
       run_redact},
      {"retain",
       kOwn,
       "Set how long a scope keeps its steps",
       {{"seconds", kInteger}, {"forever", kFlag}},
       {},
       run_retain},
  };
}

}  // namespace ocrmem

#include "logs/native.h"

#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

#include <format>

#include "base/fields.h"
#include "base/utf8.h"
#include "logs/export_fields.h"
#include "logs/formats/formats.h"
#include "store/facts.h"
#include "store/migration.h"
#include "store/steps.h"
#include "store/validation.h"

namespace ocrmem {
namespace {

constexpr auto kStepFields =
    std::to_array<std::string_view>({"scope",     "id",          "episode",  "role",
                                     "text",      "text_base64", "time",     "tool",
                                     "call_id",   "is_error",    "meta",     "images",
                                     "outcome",   "session",     "stored",   "retention_seconds",
                                     "forgotten", "logs",        "periods",  "facts",
                                     "agent",     kExportBegins, kExportEnds});

std::optional<std::string> sole_scope(const ImportOptions& options) {
  const bool is_named = options.scope || (options.project && options.project->alone);
  return is_named ? std::optional(usual_scope(options)) : std::nullopt;
}

std::vector<Image> read_images(const Json& record) {
  std::vector<Image> images;
  if (member(record, "images").is_null()) return images;
  for (const Json& image : field::list(record, "images")) {
    images.push_back({field::text(image, "media_type").value_or(Image().media_type),
                      field::required(field::bytes(image, "data"), "data_base64")});
  }
  return images;
}

// A log of another program's may use these names for its own ends, and they are then ignored.
void read_upkeep(const Json& record, const std::string& scope, Transcript& transcript) {
  Upkeep upkeep;
  if (const std::string_view foreign = read_upkeep(record, upkeep); !foreign.empty())
    transcript.ignore_field(foreign);
  const Json& seconds = member(record, "retention_seconds");
  const std::string digits = seconds.is_string() ? seconds.get<std::string>() : dump_json(seconds);
  if (std::int64_t count = 0; absl::SimpleAtoi(absl::StripSuffix(digits, ".0"), &count)) {
    validate_retention(std::chrono::seconds(count));
    upkeep.retentions[owner_of(scope)] = {scope, std::chrono::seconds(count)};
  } else if (!seconds.is_null()) {
    transcript.ignore_field("retention_seconds");
  }
  if (transcript.options().only_steps) upkeep = {.retentions = std::move(upkeep.retentions)};
  const std::optional<std::string> only = sole_scope(transcript.options());
  Upkeep& kept = transcript.upkeep();
  std::ranges::copy_if(upkeep.facts, std::back_inserter(kept.facts),
                       [&](const Fact& each) { return !only || each.owner == owner_of(*only); });
  const auto is_allowed = [&](std::optional<std::int64_t> owner) {
    return !only || !owner || owner == owner_of(*only) ||
           std::ranges::any_of(kept.facts, [&](const Fact& each) {
             return each.kind == fact::kFormerName && owner_of(each.name) == owner;
           });
  };
  std::ranges::copy_if(upkeep.tombstones, std::back_inserter(kept.tombstones), is_allowed,
                       &Tombstone::owner);
  std::ranges::copy_if(upkeep.landmarks, std::back_inserter(kept.landmarks), is_allowed,
                       &Landmark::owner);
  for (const auto& [owner, retention] : upkeep.retentions) {
    if (!only || owner == owner_of(*only)) kept.retentions[owner] = retention;
  }
}

bool has_text(const Json& record) {
  return record.contains("text") || record.contains("text_base64");
}

bool has_only_upkeep(const Json& record) {
  return record.is_object() && !record.empty() &&
         std::ranges::all_of(record.items(), [](const auto& item) {
           const std::string& key = item.key();
           return key == kExportBegins || key == kExportEnds ||
                  (item.value().is_array() &&
                   (key == "forgotten" || key == "logs" || key == "facts" || key == "periods"));
         });
}

bool is_native_record(const Json& record) { return has_text(record) || has_only_upkeep(record); }

void read_step_of(const Json& record, Transcript& transcript) {
  for (const std::string& key : field::unknown_keys(record, kStepFields))
    transcript.ignore_field(key);
  const ImportOptions& options = transcript.options();
  Entry entry{read_native_step(
      record, {.scope = usual_scope(options),
               .episode = options.episode.empty() ? Step().episode : options.episode})};
  if (const auto only = sole_scope(options); only && entry.step.scope != only) {
    throw Error(ErrorCode::kInvalidArgument,
                std::format("the step is of scope {}, but this import is into {}; name no scope to "
                            "keep each step's own",
                            quote(entry.step.scope), quote(*only)));
  }
  read_upkeep(record, entry.step.scope, transcript);
  // Other programs' logs have fields of these names.
  std::string_view session = session_by_name(entry.step.episode);
  if (transcript.is_in_export) {
    entry.stored = field::time(record, "stored");
    session = string_member(record, "session");
  } else {
    for (const char* key : {"session", "agent"}) {
      if (record.contains(key)) transcript.ignore_field(key);
    }
  }
  const std::string parent(session);
  const std::optional<std::string> outcome = field::text(record, "outcome");
  if (outcome && !outcome->empty()) validate_name("outcome", *outcome);
  if (!parent.empty()) validate_name("session", parent);
  Run& run = transcript.add_whole(std::move(entry));
  if (outcome) run.outcome = outcome;
  if (!parent.empty()) run.session = parent;
  if (const std::string_view agent = string_member(record, "agent");
      transcript.is_in_export && !agent.empty()) {
    validate_name("agent", agent);
    run.agent = agent;
  }
}

}  // namespace

Json json_of(const Step& step) {
  Json record = {
      {"scope", step.scope}, {"id", step.id}, {"episode", step.episode}, {"role", step.role}};
  if (step.time) record["time"] = format_time(*step.time);
  if (!step.tool.empty()) record["tool"] = step.tool;
  if (!step.call_id.empty()) record["call_id"] = step.call_id;
  if (step.is_error) record["is_error"] = true;
  if (!step.meta.empty()) record["meta"] = parse_json(step.meta);
  if (is_utf8(step.text)) {
    record["text"] = step.text;
  } else {
    record["text_base64"] = absl::Base64Escape(step.text);
  }
  for (const Image& image : step.images) {
    record["images"].push_back(
        {{"media_type", image.media_type}, {"data_base64", absl::Base64Escape(image.bytes)}});
  }
  return record;
}

void read_native_record(const Json& record, Transcript& transcript) {
  if (record.contains(kExportBegins) && std::exchange(transcript.is_in_export, true))
    throw Error(ErrorCode::kInvalidArgument,
                "the export is incomplete: another begins before it has ended");
  if (has_only_upkeep(record)) {
    read_upkeep(record, {}, transcript);
  } else {
    read_step_of(record, transcript);
  }
  if (record.contains(kExportEnds)) transcript.is_in_export = false;
}

const Format kNative{is_native_record, read_each<read_native_record>};

Step read_native_step(const Json& record, const Step& defaults) {
  field::require_object(record);
  const Json& meta = member(record, "meta");
  return {.scope = field::name(record, "scope").value_or(defaults.scope),
          .id = field::name(record, "id").value_or(""),
          .episode = field::name(record, "episode").value_or(defaults.episode),
          .role = field::text(record, "role").value_or(defaults.role),
          .text = field::required(field::bytes(record, "text"), "text"),
          .time = field::time(record, "time"),
          .tool = field::text(record, "tool").value_or(""),
          .call_id = field::name(record, "call_id").value_or(""),
          .is_error = field::flag(record, "is_error").value_or(false),
          .meta = meta.is_null() ? "" : dump_json(meta),
          .images = read_images(record)};
}

}  // namespace ocrmem

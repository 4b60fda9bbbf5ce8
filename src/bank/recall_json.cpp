#include <absl/strings/escaping.h>

#include <format>

#include "bank/recall_options.h"
#include "base/fields.h"
#include "base/record_reader.h"
#include "base/utf8.h"
#include "ocrmem/json.h"
#include "selection/block.h"

namespace ocrmem {
namespace {

void put_text(Json& object, const std::string& text) {
  object["text"] = text;
  if (!is_utf8(text)) object["text_base64"] = absl::Base64Escape(text);
}

// The float's own shortest digits, not those of its exact value.
Json shortest(float value) { return Json::parse(std::format("{}", value)); }

Json json_of(const Hit& hit) {
  Json object = {{"step", hit.step},   {"episode", hit.episode},
                 {"role", hit.role},   {"time", hit.time ? Json(format_time(*hit.time)) : Json()},
                 {"begin", hit.begin}, {"end", hit.end}};
  put_text(object, hit.text);
  object.update({{"score", shortest(hit.score)},
                 {"locator_score", shortest(hit.locator_score)},
                 {"page", hit.page},
                 {"mark", hit.mark},
                 {"resolution", hit.resolution}});
  if (!hit.tool.empty()) object["tool"] = hit.tool;
  if (!hit.call.empty()) object["call"] = hit.call;
  if (hit.is_error) object["is_error"] = true;
  if (!hit.images.empty()) object["images"] = hit.images;
  if (hit.copies > 1) object["copies"] = hit.copies;
  if (!hit.superseded_by.empty()) object["superseded_by"] = hit.superseded_by;
  if (!hit.outcome.empty()) object["outcome"] = hit.outcome;
  if (hit.from_other_episode) object["from_other_episode"] = true;
  return object;
}

template <typename Target, typename Value>
void override_with(Target& target, std::optional<Value> value) {
  if (value) target = *std::move(value);
}

template <typename Value>
void override_with(std::optional<Value>& target, std::optional<Value> value) {
  if (value) target = std::move(value);
}

void read_filter(const Json& record, Filter& filter) {
  override_with(filter.episode, field::name(record, "episode"));
  override_with(filter.before, field::name(record, "before"));
  override_with(filter.since, field::time(record, "since"));
  override_with(filter.until, field::time(record, "until"));
  override_with(filter.roles, field::names(record, "role"));
  override_with(filter.tools, field::names(record, "tool"));
  override_with(filter.outcome, field::name(record, "outcome"));
  override_with(filter.exclude_roles, field::names(record, "exclude_role"));
  override_with(filter.exclude_ids, field::names(record, "exclude"));
  override_with(filter.exclude_episodes, field::names(record, "exclude_episode"));
}

// "window" is a number of steps, or a list of their ids.
void read_window(const Json& record, std::optional<Window>& window) {
  if (const Json& given = member(record, "window"); !given.is_null()) {
    if (!window) window.emplace();
    window->ids = given.is_array() ? *field::names(record, "window") : std::vector<std::string>();
    window->last_steps = given.is_array() ? 0 : *field::integer(record, "window");
  }
  if (window) override_with(window->other_episodes, field::flag(record, "other_episodes"));
}

template <typename Result>
Json json_of_block(const Result& result) {
  Json object;
  put_text(object, result.text);
  object.update({{"tokens", result.tokens}, {"hits", Json::array()}, {"omitted", Json::array()}});
  for (const Hit& hit : result.hits) object["hits"].push_back(json_of(hit));
  for (const Hit& hit : result.omitted) {
    object["omitted"].push_back({{"step", hit.step},
                                 {"episode", hit.episode},
                                 {"begin", hit.begin},
                                 {"end", hit.end},
                                 {"score", shortest(hit.score)}});
  }
  return object;
}

Query read_query(const Json& record, Query query) {
  field::require_object(record);
  read_window(record, query.window);
  override_with(query.text, field::bytes(record, "text"));
  if (!query.window && query.text.empty()) field::required(field::bytes(record, "text"), "text");
  override_with(query.locator, field::text(record, "locator"));
  RecallOptions& options = query.options;
  override_with(options.scope, field::name(record, "scope"));
  override_with(options.asker, field::name(record, "asker"));
  read_filter(record, options.filter);
  override_with(options.budget_tokens, field::integer(record, "budget"));
  override_with(options.top_k, field::integer(record, "top_k"));
  override_with(options.threshold, field::number(record, "threshold"));
  override_with(options.limit, field::integer(record, "limit"));
  override_with(options.max_pages, field::integer(record, "max_pages"));
  override_with(options.peek, field::flag(record, "peek"));
  if (const auto shortlist = field::text(record, "shortlist")) {
    if (shortlist != "none" && shortlist != "index") {
      throw Error(ErrorCode::kInvalidArgument, R"("shortlist" must be "index" or "none")");
    }
    options.shortlist = shortlist == "index";
  }
  if (!query.window) validate_query(query.text);
  validate(options);
  return query;
}

}  // namespace

std::string to_json(const Recall& recall) {
  Json object = json_of_block(recall);
  object.update({{"locator", recall.locator},
                 {"pages_read", recall.pages_read},
                 {"visual_tokens", recall.visual_tokens}});
  return dump_json(object);
}

std::string to_json(const Selection& selection) { return dump_json(json_of_block(selection)); }

std::string to_block(std::span<const Hit> hits) {
  std::vector<const Hit*> addresses;
  for (const Hit& hit : hits) addresses.push_back(&hit);
  return compose_block(addresses);
}

Recall answer(const MemoryBank& bank, const Query& query) {
  if (!query.window) return bank.recall(query.text, query.options);
  Window window = *query.window;
  window.focus += query.text;
  return bank.recall_for(window, query.options);
}

Query query_from_json(std::string_view json, const Query& defaults) {
  return read_query(parse_json(json), defaults);
}

std::vector<Query> read_queries(std::istream& stream, const std::string& name,
                                const Query& defaults) {
  LineReader lines(stream, name);
  RecordReader records(lines);
  std::vector<Query> queries;
  records.for_each_item([&](const Json& record) {
    queries.push_back(read_query(record, defaults));
    queries.back().origin = std::format("{}:{}", name, records.line());
  });
  return queries;
}

}  // namespace ocrmem

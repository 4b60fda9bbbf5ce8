#include <algorithm>
#include <format>

#include "bank/recall_options.h"
#include "base/fields.h"
#include "base/record_reader.h"
#include "base/spelling.h"
#include "base/utf8.h"
#include "ocrmem/json.h"

namespace ocrmem {
namespace {

constexpr auto kQueryFields = std::to_array<std::string_view>(
    {"text",         "text_base64",     "scope",  "asker",          "episode",   "before",
     "since",        "until",           "role",   "tool",           "outcome",   "exclude",
     "exclude_role", "exclude_episode", "window", "other_episodes", "budget",    "top_k",
     "threshold",    "min_confidence",  "limit",  "max_pages",      "shortlist", "locator",
     "peek"});

// A slip would be answered from the wrong scope or without its filter. A caller's own field is
// harmless.
std::vector<std::string> check_fields(const Json& record) {
  std::vector<std::string> warnings;
  for (const std::string& key : field::unknown_keys(record, kQueryFields)) {
    const auto* meant = std::ranges::find_if(kQueryFields, [&](std::string_view name) {
      return !record.contains(name) && is_slip_for(key, name);
    });
    if (meant != kQueryFields.end()) {
      throw Error(ErrorCode::kInvalidArgument,
                  std::format("there is no field {}; did you mean {}?", quote(key), quote(*meant)));
    }
    warnings.push_back(std::format("the field {} is unknown, and is ignored", quote(key)));
  }
  return warnings;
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

Query read_query(const Json& record, Query query) {
  field::require_object(record);
  query.warnings = check_fields(record);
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
  override_with(options.min_confidence, field::number(record, "min_confidence"));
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

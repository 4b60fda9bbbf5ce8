#include <absl/functional/overload.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <format>

#include "base/fields.h"
#include "base/record_reader.h"
#include "base/spelling.h"
#include "base/utf8.h"
#include "ocrmem/json.h"
#include "recall/options.h"
#include "wire/operation.h"
#include "wire/option_table.h"

namespace ocrmem {
namespace {

// A slip would be answered from the wrong scope or without its filter. A caller's own field is
// harmless.
std::vector<std::string> check_fields(const Json& record, std::span<const RecallOption> options) {
  std::vector<std::string_view> known = {"text", "text_base64", "locator"};
  for (const RecallOption& option : options) known.push_back(option.name);
  std::vector<std::string> unknown;
  for (const std::string& key : field::unknown_keys(record, known)) {
    const auto meant = std::ranges::find_if(known, [&](std::string_view name) {
      return !record.contains(name) && is_slip_for(key, name);
    });
    if (meant != known.end()) {
      throw Error(ErrorCode::kInvalidArgument,
                  std::format("there is no field {}; did you mean {}?", quote(key), quote(*meant)));
    }
    unknown.push_back(quote(key));
  }
  return unknown;
}

template <typename Target, typename Value>
void override_with(Target& target, std::optional<Value> value) {
  if (value) target = *std::move(value);
}

template <typename Value>
void override_with(std::optional<Value>& target, std::optional<Value> value) {
  if (value) target = std::move(value);
}

// "window" is a number of steps, or a list of their ids.
void read_window(const Json& record, std::optional<Window>& window) {
  if (const Json& given = member(record, "window"); !given.is_null()) {
    if (!window) window.emplace();
    window->ids = given.is_array() ? *field::names(record, "window") : std::vector<std::string>();
    window->last_steps = given.is_array() ? 0 : *field::integer(record, "window");
  }
}

void read_choice(const Json& record, std::string_view name, const OptionChoice& choice) {
  const std::optional<std::string> word = field::text(record, name);
  if (!word) return;
  if (std::ranges::count(choice.words, *word) == 0) {
    throw Error(ErrorCode::kInvalidArgument, std::format(R"("{}" must be "{}")", name,
                                                         absl::StrJoin(choice.words, R"(" or ")")));
  }
  choice.choose(*word);
}

void read_option(const Json& record, const RecallOption& option) {
  const std::string_view name = option.name;
  std::visit(
      absl::Overload{
          [&](std::string* to) { override_with(*to, field::name(record, name)); },
          [&](std::optional<std::string>* to) { override_with(*to, field::name(record, name)); },
          [&](std::vector<std::string>* to) { override_with(*to, field::names(record, name)); },
          [&](Allowed* to) { override_with(*to, field::names(record, name)); },
          [&](std::optional<Time>* to) {
            override_with(*to,
                          field::time(record, name,
                                      name == "until" ? parse_end_of_period : parse_time_or_age));
          },
          [&](int* to) { override_with(*to, field::integer(record, name)); },
          [&](std::optional<int>* to) { override_with(*to, field::integer(record, name)); },
          [&](float* to) { override_with(*to, field::number(record, name)); },
          [&](std::optional<float>* to) { override_with(*to, field::number(record, name)); },
          [&](std::optional<Window>* to) { read_window(record, *to); },
          [&](const OptionChoice& choice) { read_choice(record, name, choice); },
          [&](const OptionSwitch& set) {
            if (const std::optional<bool> on = field::flag(record, name)) set(*on);
          }},
      option.target);
}

}  // namespace

Filter read_filter(const Json& record) {
  Query query;
  for (const RecallOption& option : recall_options(query)) {
    if (option.group == OptionGroup::kFilter) read_option(record, option);
  }
  return query.options.filter;
}

Query read_query(const Json& record, Query query) {
  field::require_object(record);
  const std::vector<RecallOption> options = recall_options(query);
  query.unknown_fields = check_fields(record, options);
  for (const RecallOption& option : options) read_option(record, option);
  override_with(query.text, field::bytes(record, "text"));
  if (!query.window && query.text.empty()) field::required(field::bytes(record, "text"), "text");
  override_with(query.locator, field::text(record, "locator"));
  if (!query.window) validate_query(query.text);
  validate(query.options);
  return query;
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

void read_queries(std::istream& stream, const std::string& name, const Query& defaults,
                  const std::function<void(Query)>& use) {
  LineReader lines(stream, name, LineReader::Pace::kAsItComes);
  RecordReader records(lines);
  records.for_each_item([&](const Json& record) {
    Query query = read_query(record, defaults);
    query.origin = std::format("{}:{}", name, records.line());
    use(std::move(query));
  });
}

}  // namespace ocrmem

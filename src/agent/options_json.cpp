#include <algorithm>
#include <array>
#include <format>

#include "base/fields.h"
#include "base/utf8.h"
#include "ocrmem/context.h"

namespace ocrmem {
namespace {

Json object_with(std::string_view json, std::initializer_list<std::string_view> known) {
  Json object = parse_json(json);
  field::require_object(object);
  for (const std::string& name : field::unknown_keys(object, known))
    throw Error(ErrorCode::kInvalidArgument, "there is no option " + name);
  return object;
}

template <typename Choice>
Choice choice_named(std::string_view name, const std::array<const char*, 3>& names) {
  const auto* found = std::ranges::find(names, name);
  if (found == names.end())
    throw Error(ErrorCode::kInvalidArgument,
                std::format("{} is not {}, {} or {}", quote(name), names[0], names[1], names[2]));
  return static_cast<Choice>(found - names.begin());
}

}  // namespace

ContextOptions context_options_from_json(std::string_view json) {
  const Json given = object_with(json, {"limit", "budget", "reach", "keep", "batch"});
  return {.limit_tokens = field::integer(given, "limit"),
          .budget_tokens = field::integer(given, "budget").value_or(ContextOptions().budget_tokens),
          .reach = choice_named<Reach>(field::text(given, "reach").value_or("episode"),
                                       {"request", "episode", "scope"}),
          .keep = field::integer(given, "keep"),
          .batch = field::integer(given, "batch")};
}

Conversation conversation_from_json(std::string_view json) {
  const Json given = object_with(json, {"scope", "episode", "session"});
  return {field::name(given, "scope").value_or(Conversation().scope),
          field::name(given, "episode").value_or(""), field::name(given, "session").value_or("")};
}

Dialect dialect_named(std::string_view name) {
  return choice_named<Dialect>(name, {"chat", "responses", "anthropic"});
}

}  // namespace ocrmem

#include "wire/operations.h"

#include <absl/functional/overload.h>

#include <algorithm>
#include <format>

#include "base/spelling.h"
#include "base/utf8.h"
#include "store/validation.h"
#include "wire/operation.h"

namespace ocrmem {
namespace {

const std::vector<Operation>& all_operations() {
  static const std::vector<Operation> kAll = [] {
    std::vector<Operation> all;
    for (const auto& part :
         {writing_operations, reading_operations, agent_operations, upkeep_operations})
      std::ranges::move(part(), std::back_inserter(all));
    for (Operation& each : all) {
      if (each.trust == Trust::kOneScope)
        each.arguments.push_back(
            {"scope", Type::kText,
             "The customer, user or project; by default the token's or the server's"});
    }
    return all;
  }();
  return kAll;
}

void check_arguments(const Operation& operation, const Json& arguments) {
  field::require_object(arguments);
  for (const auto& item : arguments.items()) {
    const std::string& key = item.key();
    if (std::ranges::count(operation.arguments, key, &Field::name) > 0) continue;
    const auto meant = std::ranges::find_if(
        operation.arguments, [&](const Field& each) { return is_slip_for(key, each.name); });
    throw Error(ErrorCode::kInvalidArgument,
                std::format("{} has no field {}{}", operation.name, quote(key),
                            meant == operation.arguments.end()
                                ? ""
                                : "; did you mean " + quote(meant->name) + '?'));
  }
  for (const Field& each : operation.arguments) {
    if (each.is_required && member(arguments, each.name).is_null())
      throw Error(ErrorCode::kInvalidArgument, quote(each.name) + " is missing");
  }
}

Json schema_of(const Fields& fields) {
  static const std::array<Json, 8> kTypes = {
      Json{{"type", "string"}},
      Json{{"type", "integer"}},
      Json{{"type", "number"}},
      Json{{"type", "boolean"}},
      Json{{"type", "array"}, {"items", {{"type", "string"}}}},
      Json{{"type", "object"}},
      Json{{"type", "array"}, {"items", {{"type", "object"}}}},
      Json::object()};
  Json schema = {{"type", "object"}, {"properties", Json::object()}};
  for (const auto& [name, type, help, is_required] : fields) {
    Json& own = schema["properties"][std::string(name)] = kTypes.at(static_cast<std::size_t>(type));
    if (!help.empty()) own["description"] = help;
    if (is_required) schema["required"].push_back(name);
  }
  return schema;
}

}  // namespace

std::optional<std::size_t> Call::count(std::string_view key) const {
  const std::optional<int> given = field::integer(arguments, key);
  if (given.value_or(0) < 0) throw Error(ErrorCode::kInvalidArgument, quote(key) + " is negative");
  return given;
}

Fields operator+(Fields some, const Fields& more) {
  some.insert(some.end(), more.begin(), more.end());
  return some;
}

Fields option_fields(bool only_filters) {
  using enum Type;
  Fields fields;
  Query unused;
  for (const RecallOption& option : recall_options(unused)) {
    if (option.name == "scope" || (only_filters && option.group != OptionGroup::kFilter)) continue;
    const absl::Overload type_of{[](std::vector<std::string>*) { return kTexts; },
                                 [](Allowed*) { return kTexts; },
                                 [](const OptionSwitch&) { return kFlag; },
                                 [](int*) { return kInteger; },
                                 [](std::optional<int>*) { return kInteger; },
                                 [](float*) { return kNumber; },
                                 [](std::optional<float>*) { return kNumber; },
                                 [](std::optional<Window>*) { return kAny; },
                                 [](const auto&) { return kText; }};
    fields.push_back({option.name, std::visit(type_of, option.target), option.help});
  }
  return fields;
}

Operations::Operations(const MemoryBank& bank) : workplace_(new Workplace{bank}) {}

const MemoryBank& Operations::bank() const { return workplace_->bank; }

std::string Operations::call(std::string_view name, std::string_view arguments,
                             const Caller& caller) const {
  const auto operation = std::ranges::find(all_operations(), name, &Operation::name);
  if (operation == all_operations().end() ||
      (operation->trust == Trust::kMachine && caller.trust != Trust::kMachine))
    throw Error(ErrorCode::kNotFound, "there is no operation " + quote(name));
  if (caller.trust < operation->trust)
    throw Forbidden(std::format("{} needs a token for the whole bank", name));
  const Json given = arguments.empty() ? Json::object() : parse_json(arguments);
  check_arguments(*operation, given);
  const std::string scope = field::name(given, "scope").value_or(caller.defaults.scope);
  validate_name("scope", scope);
  if (caller.trust == Trust::kOneScope && scope != caller.defaults.scope)
    throw Forbidden("this token is for another scope");
  return operation->run({*workplace_, caller, given, scope});
}

std::string Operations::describe() {
  Json all;
  for (const Operation& each : all_operations()) {
    if (each.trust == Trust::kMachine) continue;
    Json& own = all[std::string(each.name)] = {{"summary", each.summary},
                                               {"whole_bank", each.trust == Trust::kBank},
                                               {"arguments", schema_of(each.arguments)},
                                               {"result", schema_of(each.result)}};
    own["arguments"]["additionalProperties"] = false;
  }
  return dump_json(all);
}

}  // namespace ocrmem

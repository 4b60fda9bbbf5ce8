#pragma once

#include <absl/strings/str_join.h>

#include <format>

#include "base/fields.h"
#include "base/lru_cache.h"
#include "ocrmem/context.h"
#include "wire/operations.h"
#include "wire/option_table.h"

// What the rows of the table are made of.
namespace ocrmem {

struct Workplace {
  MemoryBank bank;
  LruCache<const Context> contexts{16};  // By their options.
};

struct Call {
  Workplace& workplace;
  const Caller& caller;
  const Json& arguments;
  std::string scope;

  Store& store() const { return workplace.bank.store(); }
  std::string name(std::string_view key) const {
    return field::required(field::name(arguments, key), key);
  }
  bool flag(std::string_view key) const { return field::flag(arguments, key).value_or(false); }
  // It must not be negative.
  std::optional<std::size_t> count(std::string_view key) const;
};

enum class Type : std::uint8_t { kText, kInteger, kNumber, kFlag, kTexts, kObject, kObjects, kAny };

struct Field {
  std::string_view name;
  Type type;
  std::string_view help{};
  bool is_required = false;
};

using Fields = std::vector<Field>;

struct Operation {
  std::string_view name;
  Trust trust;  // The least that it needs. With kOneScope, it takes a scope.
  std::string_view summary;
  Fields arguments;
  Fields result;
  std::string (*run)(const Call& call);
};

inline constexpr bool kRequired = true;

Fields operator+(Fields some, const Fields& more);
// A recall's options, or only its filters.
Fields option_fields(bool only_filters);
Filter read_filter(const Json& record);
Query read_query(const Json& record, Query defaults);

// A JSON object with a list of the records under `key`, and then the members of `rest`.
template <typename Record>
std::string listed(std::string_view key, const std::vector<Record>& records,
                   const Json& rest = {}) {
  const auto add = [](std::string* out, const Record& record) { *out += to_json(record); };
  return std::format(R"({{"{}":[{}]{})", key, absl::StrJoin(records, ",", add),
                     rest.empty() ? "}" : ',' + dump_json(rest).substr(1));
}

std::vector<Operation> reading_operations();
std::vector<Operation> writing_operations();
std::vector<Operation> agent_operations();
std::vector<Operation> upkeep_operations();

}  // namespace ocrmem

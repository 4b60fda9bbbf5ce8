#include "logs/export_fields.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <format>
#include <initializer_list>
#include <vector>

#include "store/facts.h"
#include "store/steps.h"
#include "store/validation.h"

namespace ocrmem {
namespace {

constexpr std::size_t kHexDigits = 16;

std::string joined_hex(std::initializer_list<std::optional<std::int64_t>> numbers) {
  std::string text;
  for (const std::optional<std::int64_t>& number : numbers) {
    if (number) text += std::format("{:016x}", static_cast<std::uint64_t>(*number));
  }
  return text;
}

// None unless it is all numbers.
std::vector<std::int64_t> split_hex(const Json& item) {
  std::vector<std::int64_t> numbers;
  for (std::string_view rest = item.is_string() ? item.get_ref<const std::string&>()
                                                : std::string_view();
       !rest.empty(); rest.remove_prefix(kHexDigits)) {
    std::uint64_t number = 0;
    if (rest.size() < kHexDigits || !absl::SimpleHexAtoi(rest.substr(0, kHexDigits), &number))
      return {};
    numbers.push_back(static_cast<std::int64_t>(number));
  }
  return numbers;
}

bool read_tombstone(const Json& item, Upkeep& upkeep) {
  const std::vector<std::int64_t> numbers = split_hex(item);
  const auto at = [&](std::size_t place) {
    return place < numbers.size() ? std::optional(numbers[place]) : std::nullopt;
  };
  if (numbers.empty()) return false;
  upkeep.tombstones.push_back(
      {numbers[0],
       at(1),
       at(2),
       {at(3).value_or(0), at(4).value_or(0), at(2) ? time_from(at(5)) : time_now()}});
  return true;
}

bool read_landmark(const Json& item, Upkeep& upkeep) {
  const std::vector<std::int64_t> numbers = split_hex(item);
  if (numbers.size() == 3) upkeep.landmarks.push_back({numbers[0], numbers[1], numbers[2]});
  return numbers.size() == 3;
}

bool read_fact(const Json& item, Upkeep& upkeep) {
  const std::vector<std::string> parts =
      absl::StrSplit(item.is_string() ? item.get<std::string>() : "", absl::MaxSplits(' ', 2));
  const std::vector<std::int64_t> owner = split_hex(parts.front());
  if (parts.size() != 3 || owner.size() != 1 || !fact::is_exported(parts[1]) ||
      (parts[1] == fact::kRedaction && !Redactions::is_seal(parts[2])))
    return false;
  validate_name("scope", parts[2]);
  upkeep.facts.push_back({owner[0], parts[1], parts[2]});
  return true;
}

bool read_period(const Json& item, Upkeep& upkeep) {
  const std::vector<std::int64_t> owner = split_hex(member(item, "owner"));
  const Retention retention{std::string(string_member(item, "scope")), {}};
  if (owner.size() != 1 || !member(item, "seconds").is_number_integer()) return false;
  if (!retention.scope.empty() && owner_of(retention.scope) != owner[0]) return false;
  const std::chrono::seconds period(item["seconds"].get<std::int64_t>());
  validate_retention(period);
  upkeep.retentions[owner[0]] = {retention.scope, period};
  return true;
}

}  // namespace

std::string item_of(const Tombstone& tombstone) {
  const auto& [digest, owner, thread, trace, key] = tombstone;
  return thread ? joined_hex(
                      {digest, owner, thread, trace.content, trace.call, time_value(trace.time)})
                : joined_hex({digest, owner});
}

std::string item_of(const Landmark& landmark) {
  return joined_hex({landmark.digest, landmark.thread, landmark.owner});
}

std::string item_of(const Fact& fact) {
  return std::format("{} {} {}", joined_hex({fact.owner}), fact.kind, fact.name);
}

Json item_of(std::int64_t owner, const Retention& retention) {
  return {{"scope", retention.scope},
          {"owner", joined_hex({owner})},
          {"seconds", retention.period.count()}};
}

std::string_view read_upkeep(const Json& record, Upkeep& upkeep) {
  std::string_view foreign;
  for (const auto& [name, read] : {std::pair("forgotten", &read_tombstone),
                                   {"logs", &read_landmark},
                                   {"facts", &read_fact},
                                   {"periods", &read_period}}) {
    for (const Json& item : member(record, name)) {
      if (!read(item, upkeep)) foreign = name;
    }
  }
  return foreign;
}

}  // namespace ocrmem

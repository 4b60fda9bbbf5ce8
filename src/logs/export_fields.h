#pragma once

#include <string>
#include <string_view>

#include "base/json.h"
#include "logs/entry.h"

// The fields in which an export carries its upkeep, beside a step's own or on a line alone.
namespace ocrmem {

inline constexpr std::string_view kExportBegins = "export_begins";
inline constexpr std::string_view kExportEnds = "export_ends";

// Items of the lists "forgotten", "logs", "facts" and "periods".
std::string item_of(const Tombstone& tombstone);
std::string item_of(const Landmark& landmark);
std::string item_of(const Fact& fact);
Json item_of(std::int64_t owner, const Retention& retention);

// Returns the name of a list that is not ours, which another program may use for its own ends.
std::string_view read_upkeep(const Json& record, Upkeep& upkeep);

}  // namespace ocrmem

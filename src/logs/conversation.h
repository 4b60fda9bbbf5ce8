#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "store/storage.h"

namespace ocrmem {

// The last steps of a conversation that is going on, all of one episode.
struct Arrivals {
  std::vector<Step> steps{};
  // Those from here on have just been said. With none, they are known by their ids alone.
  std::optional<std::size_t> fresh{};
  std::string session{};
  // Both are called in the write, which changes nothing if the first says no.
  std::function<bool(Reader&)> only_if{};
  std::function<void(Writer&)> also{};
};

// Stores those that their episode has neither stored nor forgotten, each under the id that it has
// if that is free. Returns the id of each, which is empty for one that was forgotten.
std::vector<std::string> store_arrivals(Storage& bank, const std::string& scope, Arrivals arrivals);

}  // namespace ocrmem

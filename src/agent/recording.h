#pragma once

#include <functional>
#include <string>
#include <vector>

#include "agent/history.h"
#include "store/storage.h"

namespace ocrmem {

// How far the bank knows a history by its ids.
struct Place {
  std::size_t messages = 0;
  std::string episode{};  // Empty if it has no name, and nothing of it is stored.
  std::string last_id{};  // Of its last stored step.

  bool operator==(const Place&) const = default;
};

Place place_of(Reader& reader, const History& history);

struct Recorded {
  std::string episode;
  std::vector<std::string> ids;  // Under which each of History::said is stored.
};

struct Recording {
  std::optional<std::size_t> replies{};  // How many of the last messages, if they alone are new.
  bool finds_all_ids = false;            // Even those of old steps that came in another way.
  std::function<void(Writer&, const std::string& episode)> also{};  // In the same write.
};

// Stores the steps that the conversation has neither stored nor forgotten.
Recorded store_history(Storage& bank, const History& history, const Recording& recording);

}  // namespace ocrmem

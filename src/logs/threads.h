#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "logs/entry.h"
#include "logs/line_up.h"

namespace ocrmem {

// One scope's threads, as an import finds them.
class Threads {
 public:
  Threads(Storage& bank, std::string scope);

  const std::string& scope() const { return scope_; }
  const Legacy& legacy() const { return legacy_; }
  Storage& bank() const { return bank_; }
  std::int64_t thread_named(const std::string& episode) const;
  // Its first episode, or null if it has no steps.
  const Episode* episode_of(std::int64_t thread) const;
  // Whether it has or had steps.
  bool is_used(std::int64_t thread) const;

  // Finds out what the bank has of these steps, by their ids and then by their content.
  Fit line_up_with(std::int64_t thread, std::span<Offered> offered, Arrival arrival) const;
  // Of the steps that are still absent, finds those that an earlier release stored in this episode.
  // False if there are none.
  bool find_among_old(const std::string& episode, std::span<Offered> offered);

 private:
  std::vector<Known> known_in(std::int64_t thread, std::int64_t newest) const;

  Storage& bank_;
  std::string scope_;
  Legacy legacy_;
  std::unordered_map<std::string, std::int64_t> by_episode_;
  std::unordered_map<std::int64_t, std::vector<Episode>> episodes_;
  // By episode and content.
  std::map<std::string, std::unordered_multimap<std::int64_t, std::string>> old_ids_;
};

inline Arrival arrival_of(const Run& run) {
  if (run.may_be_hooked) return Arrival::kHooked;
  // The ids are made from the episode's name too.
  return run.has_record_ids && !run.is_nameless ? Arrival::kRecords : Arrival::kLog;
}

// A round trip for each few thousand.
std::vector<Whereabouts> look_up_all(Storage& bank, std::span<const StepName> names);

}  // namespace ocrmem

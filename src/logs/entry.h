#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "store/records.h"

namespace ocrmem {

// A step on its way from a log into a bank.
struct Entry {
  Step step;
  // We made the id, so a stored step that has it is this step, even if it is spelled otherwise.
  bool id_is_ours = true;
  std::string alias{};  // The id that an import of the file before it grew would have given it.
  std::optional<Time> stored{};  // When another bank stored it.
  std::size_t run = 0;           // Its place among the log's runs.
};

// What one log holds of one episode.
struct Run {
  std::string scope;
  std::string episode;
  std::string session{};  // That it is a part of.
  std::string agent{};
  std::optional<std::string> outcome{};  // If it has ended.
  std::filesystem::path file{};
  std::string folder{};  // Where the agent was started.
  bool is_native = false;
  // A hook may have stored some of its steps, in its own order and times.
  bool may_be_hooked = false;
  bool has_record_ids = false;
  // Neither the log nor the user named the episode. It is then recognised by its place and content,
  bool is_nameless = false;
  int number = 1;                           // of which this says which of the file's runs it is,
  std::vector<std::string> longer_names{};  // and these are tried if another log has its name.
  std::string episode_in_format_1{};        // If it was stored among other runs then.
};

// What an export carries besides steps.
struct Upkeep {
  std::vector<Tombstone> tombstones{};
  std::vector<Landmark> landmarks{};
  std::map<std::int64_t, Retention> retentions{};  // By owner_of() the scope.
  std::vector<Fact> facts{};

  bool empty() const {
    return tombstones.empty() && landmarks.empty() && retentions.empty() && facts.empty();
  }
};

}  // namespace ocrmem

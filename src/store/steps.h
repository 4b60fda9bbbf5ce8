#pragma once

#include <functional>

#include "store/storage.h"

// Reading steps, whatever holds them.
namespace ocrmem {

// With its fields alone. The start of one step's id will do, and a missing step is kNotFound.
StoredStep require_step(Reader& reader, std::string_view scope, std::string_view id);

// Gives `use` the steps of a query that is oldest first, some at a time, until it returns false.
void read_in_pages(Reader& reader, StepQuery query,
                   const std::function<bool(std::vector<StoredStep>&)>& use);

// Gives `use` those steps whole, a few megabytes at a time, damaged or not.
void read_whole(Reader& reader, StepQuery query,
                const std::function<void(std::vector<StoredStep>&)>& use);

// How a whole step differs from what was stored, if it does.
std::optional<std::string> damage_of(const StoredStep& stored);

// Of whole steps, a damaged one is an error that names it.
void require_sound(const StoredStep& whole);

std::vector<Step> read_sound_steps(Reader& reader, StepQuery query);

// Of all but the images, which their names vouch for.
std::int64_t checksum_of(const Step& step, std::string_view id, std::optional<Time> time);

Tombstone tombstone_of(std::string_view scope, std::string_view id);
// Stands for a scope where its name may not be kept.
std::int64_t owner_of(std::string_view scope);

Time time_now();
std::optional<Time> time_from(std::optional<std::int64_t> microseconds);
std::optional<std::int64_t> time_value(std::optional<Time> time);

// From the first columns: id, the episode's name, role, time, tool, call_id, is_error and meta.
template <typename Rows>
Step step_in(const Rows& row) {
  return {.id = row.string(0),
          .episode = row.string(1),
          .role = row.string(2),
          .time = time_from(row.optional_number(3)),
          .tool = row.string(4),
          .call_id = row.string(5),
          .is_error = row.number(6) != 0,
          .meta = row.string(7)};
}

// From the columns digest, owner, thread, content, call, time and key.
template <typename Rows>
std::vector<Tombstone> tombstones_from(Rows rows) {
  std::vector<Tombstone> tombstones;
  while (rows.next()) {
    tombstones.push_back({rows.number(0),
                          rows.optional_number(1),
                          rows.optional_number(2),
                          {rows.number(3), rows.number(4), time_from(rows.optional_number(5))},
                          rows.number(6)});
  }
  return tombstones;
}

template <typename Rows>
void append_landmarks(Rows rows, std::vector<Landmark>& landmarks) {
  while (rows.next()) landmarks.push_back({rows.number(0), rows.number(1), rows.number(2)});
}

// From the columns name, ended, outcome, session and agent.
template <typename Rows>
Episode episode_in(const Rows& row) {
  return {row.string(0), row.number(1) != 0, row.string(2), row.string(3), row.string(4)};
}

template <typename Rows>
std::vector<Fact> facts_from(Rows rows) {
  std::vector<Fact> facts;
  while (rows.next())
    facts.push_back({rows.number(0), rows.string(1), rows.string(2), rows.string(3)});
  return facts;
}

}  // namespace ocrmem

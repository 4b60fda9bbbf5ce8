#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ocrmem/step.h"
#include "search/plan.h"
#include "store/records.h"
#include "store/shapes.h"

namespace ocrmem {

inline constexpr int kNone = -1;

// The shape of one scope, without its text, kept in memory so that a query's cost does not grow
// with the scope. Rows refer to each other by index. Not thread-safe.
class Catalog {
 public:
  struct StepRow {
    std::int64_t key;
    Time stamp;  // If it has no time, that of the step before.
    int episode;
    int role;  // From name_number().
    int tool;
    int first_segment;
    int place_in_episode;
    int partner = kNone;  // A call's result, or a result's call.
    int request = kNone;  // The episode's last user step, up to this one.
    Voice voice;
    bool is_error;
    bool has_time;

    std::optional<Time> time() const { return has_time ? std::optional(stamp) : std::nullopt; }
  };

  struct SegmentRow {
    std::uint32_t number;
    std::uint32_t offset;
    std::uint32_t size;
    int step;
    int pageful;
    int previous;  // In the episode, or kNone.
    int next;
    std::uint16_t height;
    std::uint16_t terms;
  };

  // As many consecutive segments of one episode as fit a page. Appending changes only the last.
  struct Pageful {
    int episode;
    int height;
    int first_segment;
    int last_segment;
  };

  struct EpisodeRow {
    std::int64_t number = 0;
    int steps = 0;
    int pagefuls = 0;
    int last_pageful = kNone;
    int last_request = kNone;
  };

  // With a survey, which must not be older than the last one seen.
  void catch_up(const ScopeState& scope, std::vector<std::string> packs);

  std::int64_t scope() const { return scope_; }
  std::int64_t revision() const { return revision_; }
  std::int64_t newest_key() const { return steps_.empty() ? 0 : steps_.back().key; }
  std::uint32_t newest_segment() const {
    return segment_by_number_.empty() ? 0 : segment_by_number_.size() - 1;
  }
  const std::vector<StepRow>& steps() const { return steps_; }
  const std::vector<SegmentRow>& segments() const { return segments_; }
  const std::vector<Pageful>& pagefuls() const { return pagefuls_; }
  const std::vector<EpisodeRow>& episodes() const { return episodes_; }
  std::vector<int> segments_of(int pageful) const;
  double mean_terms() const;
  std::size_t bytes() const;
  // About what share of the steps are no newer than this one.
  float recency(int step) const;

  // Each of these is kNone for what the scope does not have.
  int name_number(std::string_view role_or_tool) const;
  int episode_index(std::int64_t number) const;
  int segment_index(std::uint32_t number) const;
  int segment_at(std::int64_t step_key, std::int64_t offset) const;

 private:
  using CallKey = std::pair<int, std::uint32_t>;  // An episode, and a hash of a call id.

  void reserve_for(const ScopeState& scope, std::span<const std::string> packs);
  void add_pack(std::string_view pack, const ScopeState& scope);
  int enter_episode(std::int64_t number);
  void add_step(const StepShape& shape, const StepRow& kind);
  void link_last_step(std::uint32_t call_hash);
  void add_segment(const SegmentShape& shape);
  void sample_moments();
  int intern(std::string_view name);

  std::int64_t scope_ = 0;
  std::int64_t revision_ = 0;
  std::int64_t total_terms_ = 0;
  std::vector<StepRow> steps_;
  std::vector<SegmentRow> segments_;
  std::vector<Pageful> pagefuls_;
  std::vector<EpisodeRow> episodes_;
  std::vector<int> segment_by_number_;
  std::vector<std::pair<Time, int>> moments_;  // Of a sample of the steps, oldest first.
  absl::flat_hash_map<std::int64_t, int> episode_by_number_;
  std::map<std::string, int, std::less<>> names_;
  absl::flat_hash_map<CallKey, int> open_calls_;
  std::optional<std::pair<CallKey, int>> newest_call_;
};

}  // namespace ocrmem

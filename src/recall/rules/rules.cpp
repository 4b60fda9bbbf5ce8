#include "recall/rules/rules.h"

#include <algorithm>

#include "recall/rules/corrections.h"

namespace ocrmem {
namespace {

constexpr std::size_t kShortestEpisodeName = 7;

// A session is mostly named by the start of its id, and its own steps do not say that. Its first
// box has the task, and its last the outcome.
void bring_named_episodes(std::span<const Candidate> boxes, std::string_view query,
                          Verdicts& verdicts) {
  for (const Identifier& name : find_identifiers(query)) {
    if (name.text.size() < kShortestEpisodeName || name.kind == Identifier::Kind::kDate) continue;
    std::vector<std::size_t> own;
    for (std::size_t i = 0; i < boxes.size(); ++i) {
      if (boxes[i].hit.episode.starts_with(name.text) && boxes[i].voice() != Voice::kSystem)
        own.push_back(i);
    }
    if (own.empty()) continue;
    verdicts.note_that_query_is_met();
    if (std::ranges::none_of(own,
                             [&](auto i) { return verdicts.standing(i) >= kDefaultThreshold; }))
      verdicts[own.front()].is_named = verdicts[own.back()].is_named = true;
  }
}

}  // namespace

Verdicts judge(std::span<const Candidate> boxes, const Scores& scores, const RuleContext& context,
               bool whole_boxes) {
  Verdicts verdicts(boxes, scores);
  if (!whole_boxes && context.shown.empty()) bring_named_episodes(boxes, context.query, verdicts);
  drop_repeats(boxes, context, verdicts);
  mark_versions(boxes, context, verdicts);
  if (!whole_boxes) mark_corrections(boxes, context.depth, verdicts);
  return verdicts;
}

std::optional<std::size_t> companion_of(std::span<const RankedBox> boxes, std::size_t box) {
  const Position& own = boxes[box].segment.position;
  std::optional<int> place;
  if (own.voice == Voice::kCall) place = own.partner_place;
  if (own.voice == Voice::kUser && own.voice_after == Voice::kAgent) place = own.place + 1;
  if (own.voice == Voice::kAgent && own.voice_before == Voice::kUser) place = own.place - 1;
  const auto found = std::ranges::find_if(boxes, [&](const RankedBox& other) {
    const Position& theirs = other.segment.position;
    return theirs.episode == own.episode && theirs.place == place && theirs.place_in_step == 0 &&
           other.hit.copies > 0;
  });
  return found == boxes.end() ? std::nullopt : std::optional<std::size_t>(found - boxes.begin());
}

}  // namespace ocrmem

#include "bank/recaller.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "bank/recall_options.h"
#include "locator/ranked.h"
#include "rank/own_searches.h"
#include "rank/packer.h"
#include "rank/selection/choice.h"

namespace ocrmem {
namespace {

BankOptions with_default_locator(BankOptions options) {
  if (options.locator && options.text_locator) {
    throw Error(ErrorCode::kInvalidArgument, "give a locator or a text locator, not both");
  }
  if (!options.count_tokens) options.count_tokens = estimate_tokens;
  if (!options.locator && !options.text_locator) options.locator = make_compact_locator();
  return options;
}

bool is_blank(std::string_view text) { return absl::StripAsciiWhitespace(text).empty(); }

void keep_chosen(std::vector<Candidate>& candidates, const VersionContext& context,
                 const SelectionOptions& options) {
  std::vector<Hit*> hits;
  for (Candidate& candidate : candidates) hits.push_back(&candidate.hit);
  std::vector<Candidate> chosen;
  for (const std::size_t i : choose(hits, context, options))
    chosen.push_back(std::move(candidates[i]));
  candidates = std::move(chosen);
}

// Gives the boxes that a caller is shown the ranker's scores, in place of the locator's.
void copy_scores(std::span<const RankedBox> ranked, std::vector<Hit>& boxes) {
  auto next = ranked.begin();
  for (Hit& box : boxes) {
    const bool is_next =
        next != ranked.end() && next->hit.page == box.page && next->hit.mark == box.mark;
    box.score = is_next ? (next++)->hit.score : 0;
  }
}

}  // namespace

Recaller::Recaller(Storage& storage, const BankOptions& options)
    : storage_(storage),
      options_(with_default_locator(options)),
      shortlister_(storage, options_.encoder),
      search_(storage, options_),
      texts_(storage) {}

bool Recaller::ranks(const RecallOptions& options) const {
  if (dynamic_cast<const FeedsRanker*>(options_.text_locator.get()) != nullptr) return true;
  return dynamic_cast<const FeedsRanker*>(options_.locator.get()) != nullptr && options.shortlist &&
         !options.top_k_per_page;
}

// Read on first use, so that a program which only writes never pays for it.
const RankerWeights& Recaller::ranker() {
  const std::scoped_lock lock(ranker_mutex_);
  if (!ranker_) ranker_ = read_ranker(options_.ranker);
  return *ranker_;
}

Recall Recaller::nothing() const {
  return {.locator = options_.locator ? options_.locator->name() : options_.text_locator->name()};
}

Recall Recaller::recall(std::string_view query, const RecallOptions& options) {
  validate_query(query);
  validate(options);
  return ranks(options) ? select_spans(query, options, nullptr) : select_boxes(query, options, {});
}

Recall Recaller::recall_for(const Window& window, const RecallOptions& options) {
  validate(options);
  WindowRecall formed = read_window(storage_, window, options);
  if (is_blank(formed.query)) return nothing();
  validate_query(formed.query);
  if (ranks(options))
    return select_spans(is_blank(formed.said) ? formed.query : formed.said, formed.options,
                        &formed);
  // Not filling: with whole boxes at every step of a loop, that costs more and finds no more.
  formed.options.threshold = options.threshold.value_or(kDefaultThreshold);
  return select_boxes(formed.query, formed.options, formed.shown);
}

Recall Recaller::select_boxes(std::string_view query, const RecallOptions& options,
                              std::span<const Hit> shown) {
  Recall result = nothing();
  const SelectionOptions selection = selection_of(options);
  const Plan plan = shortlister_.plan(query, search_of(options), !options_.locator);
  const auto choose_best = [&](std::vector<Candidate>& candidates) {
    for (const Candidate& candidate : candidates)
      result.confidence = std::max(result.confidence, candidate.hit.score);
    keep_chosen(candidates, {query, shown}, selection);
  };
  std::vector<Hit> chosen;
  Findings findings;
  for (Candidate& candidate :
       search_.run({query, plan, options, {}, choose_best}, result, findings))
    chosen.push_back(std::move(candidate.hit));
  if (plan.periods.empty() && !names_something(query)) result.confidence = 0;
  deliver(fit_budget(std::move(chosen), selection, options_.count_tokens), plan.scope, findings,
          options, result);
  return result;
}

Shortlist Recaller::read_shortlist(std::string_view query, const RecallOptions& options,
                                   Recall& result, Lead lead) {
  const Plan plan = shortlister_.plan(query, search_of(options), true, std::move(lead));
  PageSearch::Request request{is_blank(plan.subject) ? query : plan.subject, plan, options};
  if (!options.filter.tools.names() && !absl::StrContainsIgnoreCase(query, "ocrmem"))
    request.leave_out = is_own_search;
  Shortlist shortlist{Question(plan), {}, plan.scope};
  std::vector<Candidate> candidates = search_.run(request, result, shortlist.findings);
  std::vector<const PlannedSegment*> segments;
  for (const Candidate& candidate : candidates) segments.push_back(&candidate.segment);
  auto candidate = candidates.begin();
  for (auto& text : texts_.read(segments)) {
    if (text)
      shortlist.boxes.push_back({std::move(candidate->hit), candidate->segment, std::move(text)});
    ++candidate;
  }
  return shortlist;
}

std::vector<PastBox> Recaller::read_past(const WindowRecall& window, Lead& lead) {
  const std::vector<PastSegment> segments =
      shortlister_.past(search_of(window.options), window.keys, lead);
  std::vector<const PlannedSegment*> addresses;
  for (const PastSegment& each : segments) addresses.push_back(&each.segment);
  std::vector<PastBox> past;
  auto each = segments.begin();
  for (auto& text : texts_.read(addresses)) {
    if (text) past.push_back({each->segment, each->in_prompt, std::move(text)});
    ++each;
  }
  return past;
}

Recall Recaller::select_spans(std::string_view query, const RecallOptions& options,
                              const WindowRecall* window) {
  const RankerWeights& weights = ranker();
  std::optional<LoopState> loop;
  Lead lead;
  if (window != nullptr) {
    const std::vector<PastBox> past = read_past(*window, lead);
    const auto oldest = std::ranges::find(past, false, &PastBox::in_prompt);
    loop = {rate_values(weights, past), oldest != past.end() ? oldest->segment.step_key : 0,
            options.filter.episode != options.asker, window->asked};
    lead.wanted = segments_holding(loop->chances, past);
  }
  Recall result = nothing();
  auto [question, boxes, scope, findings] = read_shortlist(query, options, result, std::move(lead));
  if (boxes.empty()) return result;

  result.confidence = rate_spans(weights, question, boxes, options_.locator != nullptr);
  if (loop) result.confidence = add_values(loop->chances, result.confidence, boxes);
  copy_scores(boxes, result.boxes);
  if (result.confidence < options.min_confidence) return result;
  const VersionContext context{query, window != nullptr ? window->shown : std::span<const Hit>()};
  deliver(pack_spans(boxes, context, loop ? &*loop : nullptr, selection_of(options),
                     options_.count_tokens),
          scope, findings, options, result);
  return result;
}

void Recaller::deliver(Selection selection, std::int64_t scope, const Findings& findings,
                       const RecallOptions& options, Recall& result) {
  if (result.confidence < options.min_confidence) return;
  result.text = std::move(selection.text);
  result.tokens = selection.tokens;
  result.hits = std::move(selection.hits);
  narrow_rects(findings, result.hits);
  result.omitted = std::move(selection.omitted);
  if (options.peek || options_.resolution.mode != ResolutionMode::kAdaptive) return;

  std::vector<Restore> restores;
  std::set<std::pair<int, std::string_view>> seen;  // Episodes that share a page may part later.
  for (const Hit& hit : result.hits | std::views::reverse) {
    if (hit.resolution == kLowResolution && seen.emplace(hit.page, hit.episode).second)
      restores.push_back({first_key(scope) + hit.sequence, static_cast<std::int64_t>(hit.begin)});
  }
  if (restores.empty()) return;
  storage_.write_if_possible(options.scope, [&](Writer& writer) {
    writer.add_restores(options.asker, restores, options_.resolution.max_restores);
  });
}

}  // namespace ocrmem

// The whole way of a recall: shortlist, read, locate, score, rules, gate, pack.

#include "recall/recall.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "locator/none.h"
#include "recall/options.h"
#include "recall/pack/choice.h"
#include "recall/pack/packer.h"
#include "recall/read/own_searches.h"
#include "recall/rules/rules.h"
#include "recall/score/question.h"

namespace ocrmem {
namespace {

bool is_blank(std::string_view text) { return absl::StripAsciiWhitespace(text).empty(); }

// About as many boxes as the block may draw on.
std::size_t depth_of(const RecallOptions& options) {
  return fills_budget(options) ? std::max(options.budget_tokens.value_or(0) / 64, 16)
                               : std::max(options.top_k.value_or(0), 100);
}

}  // namespace

Recaller::Recaller(Storage& storage, const BankOptions& options)
    : storage_(storage),
      options_(completed(options)),
      shortlister_(storage, options_.encoder),
      search_(storage, options_),
      texts_(storage) {}

Recall Recaller::recall(std::string_view query, const RecallOptions& options,
                        const Rescorer& rescore) {
  validate_query(query);
  validate(options);
  return run(query, options, nullptr, rescore);
}

Recall Recaller::recall_for(const Window& window, const RecallOptions& options) {
  validate(options);
  WindowRecall asked = read_window(storage_, window, options);
  if (is_blank(asked.query)) return {.locator = name_of_locator(options_)};
  validate_query(asked.query);
  if (!keeps_boxes_whole(options))
    return run(is_blank(asked.said) ? asked.query : asked.said, asked.options, &asked);
  // Not filling: with whole boxes at every step of a loop, that costs more and finds no more.
  asked.options.threshold = options.threshold.value_or(kDefaultThreshold);
  return run(asked.query, asked.options, &asked);
}

Recall Recaller::run(std::string_view query, const RecallOptions& options,
                     const WindowRecall* window, const Rescorer& rescore) {
  const bool whole = keeps_boxes_whole(options);

  PlanHints hints;
  std::optional<LoopState> rated;
  if (window != nullptr && !whole) rated = rate_past(*window, hints);
  const LoopState* loop = rated ? &*rated : nullptr;

  Shortlist shortlist = read(query, options, std::move(hints));

  const bool is_telling = whole && (!shortlist.plan.periods.empty() || names_something(query));
  Scores scores = whole ? score_whole_boxes(shortlist.boxes, is_telling)
                        : score_spans(ranker(), shortlist, loop);
  if (rescore && !whole && !shortlist.boxes.empty()) scores = rescore(shortlist, scores);

  const std::span<const Hit> shown = window != nullptr ? window->shown : std::span<const Hit>();
  const Verdicts verdicts =
      judge(shortlist.boxes, scores, {query, shown, depth_of(options)}, whole);
  const std::vector<RankedBox> boxes = verdicts.apply_to(std::move(shortlist.boxes));

  Recall result = std::move(shortlist.account);
  result.locator = name_of_locator(options_);
  result.confidence = verdicts.confidence();
  if (options.keep_pages)
    std::ranges::transform(boxes, std::back_inserter(result.boxes), &RankedBox::hit);
  if (result.confidence < options.min_confidence) return result;

  Selection block = pack(boxes, {options, options_.count_tokens, whole, window != nullptr, loop});
  result.text = std::move(block.text);
  result.tokens = block.tokens;
  result.hits = std::move(block.hits);
  result.omitted = std::move(block.omitted);
  narrow_rects(shortlist.notes, result.hits);
  restore_pages(result.hits, shortlist.plan.scope, options);
  return result;
}

LoopState Recaller::rate_past(const WindowRecall& window, PlanHints& hints) {
  const std::vector<PastBox> past = read_past(window, hints);
  const auto oldest = std::ranges::find(past, false, &PastBox::in_prompt);
  LoopState loop{rate_values(ranker(), past), oldest != past.end() ? oldest->segment.step_key : 0,
                 window.options.filter.episode != window.options.asker, window.asked};
  hints.wanted = segments_holding(loop.chances, past);
  return loop;
}

std::vector<PastBox> Recaller::read_past(const WindowRecall& window, PlanHints& hints) {
  std::vector<PastBox> past;
  for (const auto& [segment, in_prompt] :
       shortlister_.past(search_of(window.options), window.keys, hints))
    past.push_back({segment, in_prompt, nullptr});
  texts_.cut(past);
  return past;
}

Shortlist Recaller::read(std::string_view query, const RecallOptions& options, PlanHints hints) {
  const bool whole = keeps_boxes_whole(options);
  Plan plan =
      shortlister_.plan(query, search_of(options), !whole || !options_.locator, std::move(hints));
  const std::string subject(whole || is_blank(plan.subject) ? query : plan.subject);
  const bool keeps_searches =
      whole || options.filter.tools.names() || absl::StrContainsIgnoreCase(query, "ocrmem");
  Shortlist shortlist =
      search_.run(subject, std::move(plan), options, keeps_searches ? nullptr : is_own_search);
  if (whole) {
    for (Candidate& box : shortlist.boxes) box.text = uncut_box(box.hit.text.size());
  } else {
    texts_.cut(shortlist.boxes);
  }
  return shortlist;
}

void Recaller::restore_pages(std::span<const Hit> hits, std::int64_t scope,
                             const RecallOptions& options) {
  if (options.peek || options_.resolution.mode != ResolutionMode::kAdaptive) return;
  std::vector<Restore> restores;
  std::set<std::pair<int, std::string_view>> seen;  // Episodes that share a page may part later.
  for (const Hit& hit : hits | std::views::reverse) {
    if (hit.resolution == kLowResolution && seen.emplace(hit.page, hit.episode).second)
      restores.push_back({first_key(scope) + hit.sequence, static_cast<std::int64_t>(hit.begin)});
  }
  if (restores.empty()) return;
  storage_.write_if_possible(options.scope, [&](Writer& writer) {
    writer.add_restores(options.asker, restores, options_.resolution.max_restores);
  });
}

bool Recaller::keeps_boxes_whole(const RecallOptions& options) const {
  return name_of_locator(options_) != kNoLocator &&
         (options_.scorer == Scorer::kWholeBoxes || !options.shortlist || options.top_k_per_page);
}

// Read on first use, so that a program which only writes never pays for it.
const RankerWeights& Recaller::ranker() {
  const std::scoped_lock lock(ranker_mutex_);
  if (!ranker_) ranker_ = read_ranker(options_.ranker);
  return *ranker_;
}

}  // namespace ocrmem

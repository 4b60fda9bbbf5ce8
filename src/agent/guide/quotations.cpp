#include "agent/guide/quotations.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/time/time.h>

#include <algorithm>
#include <map>

#include "base/block_syntax.h"
#include "base/utf8.h"
#include "recall/pack/block.h"
#include "recall/read/candidate.h"
#include "store/steps.h"

namespace ocrmem {
namespace {

constexpr std::string_view kBreaks[] = {"\n\n", "\n", ". ", " "};

std::string heading_of(const Rule& rule) {
  std::string heading = one_line(rule.quote.step, 64);
  if (const std::optional<Time>& time = rule.quote.time) {
    heading += absl::FormatTime(" %F", absl::FromUnixMicros(time->time_since_epoch().count()),
                                absl::LocalTimeZone());
  }
  return heading + (rule.origin == Rule::Origin::kPinnedByModel ? " pinned by the model" : "");
}

// Its fence is in no text of the advice, so nothing that is quoted can pass for a rule.
std::string block_of_rules(std::vector<Rule> rules, std::string_view other_block) {
  if (rules.empty()) return {};
  std::ranges::stable_sort(rules,
                           [](const Rule& a, const Rule& b) { return is_newer(b.quote, a.quote); });
  std::string quoted(other_block.starts_with(absl::StrCat(kFence, " ")) ? "" : other_block);
  for (const Rule& rule : rules) absl::StrAppend(&quoted, heading_of(rule), rule.quote.text);
  const std::string fence =
      unused_fence([&](std::string_view each) { return absl::StrContains(quoted, each); });
  std::string block = absl::StrCat(fence, kRulesOpening, "\n");
  for (const Rule& rule : rules)
    absl::StrAppend(&block, fence, " ", heading_of(rule), "\n", rule.quote.text, "\n");
  return absl::StrCat(block, fence, kBlockClosing, "\n");
}

}  // namespace

std::vector<StoredStep> sound_steps(Reader& reader, StepQuery query) {
  query.detail = StepQuery::Detail::kWhole;
  std::vector<StoredStep> steps = reader.steps(query);
  std::erase_if(steps, [](const StoredStep& each) { return damage_of(each).has_value(); });
  return steps;
}

Hit quotation(const StoredStep& stored, std::string_view part) {
  const Step& step = stored.step;
  const auto begin = static_cast<std::size_t>(part.data() - step.text.data());
  return {.step = step.id,
          .episode = step.episode,
          .role = step.role,
          .time = step.time,
          .begin = begin,
          .end = begin + part.size(),
          .text = std::string(part),
          .score = 1,
          .sequence = count_of(stored.key),
          .tool = step.tool,
          .is_error = step.is_error,
          .call_id = step.call_id};
}

std::string_view opening_of(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return text;
  for (const std::string_view mark : kBreaks) {
    const std::size_t at = text.substr(0, bytes).rfind(mark);
    if (at != std::string_view::npos && at >= bytes / 2)
      return absl::StripTrailingAsciiWhitespace(text.substr(0, at + 1));
  }
  return text.substr(0, character_start(text, bytes));
}

std::string_view ending_of(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return text;
  text.remove_prefix(text.size() - bytes);
  for (const std::string_view mark : kBreaks) {
    if (const std::size_t at = text.find(mark); at <= bytes / 4 * 3)
      return text.substr(at + mark.size());
  }
  while (!text.empty() && U8_IS_TRAIL(text.front())) text.remove_prefix(1);
  return text;
}

bool overlap(const Hit& a, const Hit& b) {
  return a.sequence == b.sequence && a.begin < b.end && b.begin < a.end;
}

bool covers(const Hit& whole, const Hit& part) {
  return whole.sequence == part.sequence && whole.begin <= part.begin && whole.end >= part.end;
}

bool Quotations::add(const Rule& rule, double share) {
  if (std::ranges::count(rules_, rule.id, &Rule::id) > 0) return true;
  if (std::ranges::any_of(hits_, [&](const Hit& hit) { return overlap(hit, rule.quote); }))
    return true;
  rules_.push_back(rule);
  if (fits(share)) return true;
  rules_.pop_back();
  return false;
}

bool Quotations::add(const Hit& hit, bool is_whole, double share) {
  const auto holds_it = [&](const Hit& other) { return covers(other, hit); };
  if (hit.text.empty() || std::ranges::any_of(hits_, holds_it) ||
      std::ranges::any_of(rules_, holds_it, &Rule::quote))
    return true;
  const std::vector<Hit> before = hits_;
  std::erase_if(hits_, [&](const Hit& other) { return covers(hit, other); });
  const bool is_apart =
      std::ranges::none_of(hits_, [&](const Hit& other) { return overlap(hit, other); });
  hits_.push_back(hit);
  if (is_whole) step_ends_.emplace(hit.step, hit.end);
  if (is_apart && fits(share)) return true;
  hits_ = before;
  return false;
}

bool Quotations::add(const StoredStep& stored, std::string_view part, double share) {
  if (part.empty()) return true;
  const Hit hit = quotation(stored, part);
  return add(hit,
             absl::StripAsciiWhitespace(std::string_view(stored.step.text).substr(hit.end)).empty(),
             share);
}

void Quotations::end_with(std::string_view line) { last_line_ = absl::StrCat(line, "\n"); }

Advice Quotations::finish(std::string reason) const {
  Advice advice{text(), hits_, std::move(reason)};
  for (const Rule& rule : rules_) advice.hits.push_back(rule.quote);
  return advice;
}

std::string Quotations::text() const {
  if (empty()) return {};
  // A block goes by stored order, which an import may have made another than that of time.
  std::map<std::string_view, std::optional<Time>> ends;
  for (const Hit& hit : hits_) ends[hit.episode] = std::max(ends[hit.episode], hit.time);
  std::vector<Hit> ordered = hits_;
  std::ranges::sort(ordered, {}, [&](const Hit& hit) {
    return std::tie(ends.at(hit.episode), hit.episode, hit.sequence, hit.begin);
  });
  std::vector<const Hit*> shown;
  BlockStyle style;
  for (Hit& hit : ordered) {
    hit.sequence = std::ssize(shown);
    shown.push_back(&hit);
    // Between two parts of a step, the block marks the gap by itself.
    if (std::ranges::count(hits_, hit.step, &Hit::step) == 1 &&
        !step_ends_.contains({hit.step, hit.end}))
      style.cut_short.insert(hit.step);
  }
  const std::string block = compose_block(shown, style);
  return absl::StrCat(block_of_rules(rules_, block), block, last_line_);
}

bool Quotations::fits(double share) const {
  return count_tokens_(text()) <= share * budget_tokens_;
}

}  // namespace ocrmem

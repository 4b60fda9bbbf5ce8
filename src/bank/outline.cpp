#include "bank/outline.h"

#include <algorithm>
#include <format>
#include <ranges>
#include <utility>

#include "base/pattern.h"
#include "base/utf8.h"
#include "ocrmem/error.h"
#include "recall/pack/block.h"
#include "store/sessions.h"
#include "store/steps.h"

namespace ocrmem {
namespace {

// In bytes. A request or a reply may have kTaskShare times what a call has.
constexpr std::size_t kLongestCall = 2000;
constexpr std::size_t kShortestCall = 60;
constexpr std::size_t kTaskShare = 4;

bool is_call(const auto& step) { return !step.tool.empty() || !step.call_id.empty(); }

// The requests, the calls and the last reply. A call is marked as an error if its result was one.
std::vector<Hit> read_task_and_calls(Reader& reader, const std::string& scope,
                                     std::string_view episode) {
  const std::vector<StoredEpisode> found = reader.episodes(scope, episode);
  if (found.empty())
    throw Error(ErrorCode::kNotFound,
                std::format("scope {} has no episode {}", quote(scope), quote(episode)));
  std::vector<Hit> hits;
  std::vector<std::string> ids;
  const std::vector<StoredStep> steps = reader.steps({.scope = scope, .episode = episode});
  const auto last_reply = std::find_if(steps.rbegin(), steps.rend(), [](const StoredStep& each) {
    return each.step.role == "assistant" && !is_call(each.step);
  });
  for (const StoredStep& stored : steps) {
    const Step& step = stored.step;
    if (step.role == "tool") {
      const auto calls = hits | std::views::reverse;
      const auto call = step.call_id.empty()
                            ? calls.begin()
                            : std::ranges::find(calls, step.call_id, &Hit::call_id);
      if (call != calls.end() && !call->tool.empty() && step.is_error) call->is_error = true;
    } else if (is_call(step) || is_request(step.role) ||
               (last_reply != steps.rend() && &stored == &*last_reply)) {
      ids.push_back(step.id);
      hits.push_back({.step = step.id,
                      .episode = step.episode,
                      .role = step.role,
                      .score = 1,
                      .sequence = count_of(stored.key),
                      .tool = step.tool,
                      .call_id = step.call_id,
                      .outcome = found.front().episode.outcome});
    }
  }
  auto hit = hits.begin();
  for (const Step& step : read_sound_steps(reader, {.scope = scope, .ids = std::move(ids)}))
    (hit++)->text = step.text.substr(0, kTaskShare * kLongestCall + 1);
  return hits;
}

// For each, how many others are kept before it: prose before calls, and the ends before the middle.
std::vector<std::size_t> ranks_of(const std::vector<Hit>& hits) {
  std::vector<std::size_t> ranks(hits.size());
  std::size_t rank = 0;
  for (const bool calls : {false, true}) {
    std::vector<std::size_t> own;
    for (std::size_t i = 0; i < hits.size(); ++i) {
      if (is_call(hits[i]) == calls) own.push_back(i);
    }
    for (std::size_t n = 0; n < own.size(); ++n)
      ranks[own[n % 2 == 0 ? n / 2 : own.size() - 1 - n / 2]] = rank++;
  }
  return ranks;
}

// Where to start, so that the name of a call's file is not what is cut off.
std::size_t start_of_call(std::string_view text, std::size_t bytes) {
  static const Pattern kPath(R"re((?i)(?:path|file)":\ ?"\K[^"]++")re");
  const std::string_view path = kPath.find(text);
  const std::size_t end = path.empty() ? 0 : path.data() - text.data() + path.size();
  return end <= bytes ? 0 : character_start(text, end - std::min(bytes - 4, path.size()));
}

// Each text cut to `bytes`, and only `count` of them.
Selection shortened(const std::vector<Hit>& hits, std::size_t bytes, std::size_t count,
                    const TokenCounter& count_tokens) {
  Selection outline;
  const std::vector<std::size_t> ranks = ranks_of(hits);
  for (std::size_t i = 0; i < hits.size(); ++i) {
    Hit& hit = (ranks[i] < count ? outline.hits : outline.omitted).emplace_back(hits[i]);
    hit.begin = is_call(hit) ? start_of_call(hit.text, bytes) : 0;
    hit.end = character_start(hit.text, hit.begin + (is_call(hit) ? bytes : kTaskShare * bytes));
    hit.text = hit.text.substr(hit.begin, hit.end - hit.begin);
  }
  std::vector<const Hit*> shown;
  std::set<std::string_view> cut;
  for (std::size_t i = 0, next = 0; i < hits.size() && next < outline.hits.size(); ++i) {
    if (hits[i].step != outline.hits[next].step) {
      if (!shown.empty()) cut.insert(shown.back()->step);
      continue;
    }
    shown.push_back(&outline.hits[next++]);
    if (shown.back()->end < hits[i].text.size()) cut.insert(hits[i].step);
  }
  outline.text = compose_block(shown, {cut});
  outline.tokens = outline.text.empty() ? 0 : count_tokens(outline.text);
  return outline;
}

// The largest value from `least` to `most` that fits, else `least`.
template <typename Fits>
std::size_t largest(std::size_t least, std::size_t most, const Fits& fits) {
  while (least < most) {
    const std::size_t middle = (least + most + 1) / 2;
    if (fits(middle)) {
      least = middle;
    } else {
      most = middle - 1;
    }
  }
  return least;
}

}  // namespace

Selection make_outline(Storage& storage, std::string_view episode, const OutlineOptions& options,
                       const TokenCounter& count_tokens) {
  if (options.budget_tokens < 0) throw Error(ErrorCode::kInvalidArgument, "the budget is negative");
  const std::vector<Hit> hits = storage.read(
      [&](Reader& reader) { return read_task_and_calls(reader, options.scope, episode); });
  const auto fits = [&](std::size_t bytes, std::size_t count) {
    return shortened(hits, bytes, count, count_tokens).tokens <= options.budget_tokens;
  };
  // Long calls are cut before any is left out.
  const std::size_t count =
      largest(0, hits.size(), [&](std::size_t tried) { return fits(kShortestCall, tried); });
  const std::size_t bytes =
      largest(kShortestCall, kLongestCall, [&](std::size_t tried) { return fits(tried, count); });
  return shortened(hits, bytes, count, count_tokens);
}

}  // namespace ocrmem

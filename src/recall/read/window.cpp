#include "recall/read/window.h"

#include <algorithm>
#include <set>

#include "base/utf8.h"
#include "ocrmem/error.h"
#include "ocrmem/limits.h"
#include "page/segmenter/segmenter.h"
#include "store/steps.h"

namespace ocrmem {
namespace {

// Each step gives the query its start and its end, so that a huge one does not drown the others.
constexpr std::size_t kEdgeBytes = 400;
constexpr std::size_t kQuerySteps = 8;
constexpr std::size_t kShownSteps = 64;
constexpr std::size_t kShownBytes = 20'000;

// Newest first.
std::vector<StoredStep> steps_of(Reader& reader, const Window& window,
                                 const RecallOptions& options) {
  StepQuery query{.scope = options.scope,
                  .newest_first = true,
                  .head_bytes = kShownBytes,
                  .tail_bytes = kEdgeBytes};
  if (!window.ids.empty()) {
    query.ids = window.ids;
    return reader.steps(query);
  }
  if (options.filter.before)
    query.before = count_of(require_step(reader, options.scope, *options.filter.before).key);
  query.episode = options.asker;
  query.without_asides = true;
  query.limit = window.last_steps;
  return reader.steps(query);
}

void add_shown(const Hit& step, std::string_view text, std::vector<Hit>& shown) {
  for (const Segment& range : segment(text)) {
    shown.push_back(step);
    shown.back().text = text.substr(range.begin, range.end - range.begin);
  }
}

}  // namespace

WindowRecall read_window(Storage& storage, const Window& window, const RecallOptions& options) {
  if (options.asker.empty())
    throw Error(ErrorCode::kInvalidArgument, "a window needs an asker: the episode that it is of");
  if (window.last_steps < 0)
    throw Error(ErrorCode::kInvalidArgument, "the window's length is negative");
  WindowRecall recall{.options = options};
  Filter& filter = recall.options.filter;
  filter.exclude_roles.emplace_back("system");
  if (!window.other_episodes && !filter.episode) filter.episode = options.asker;

  std::size_t age = 0;
  std::set<bool> speakers;
  for (const StoredStep& stored :
       storage.ask([&](Reader& reader) { return steps_of(reader, window, options); })) {
    const Step& step = stored.step;
    recall.keys.push_back(stored.key);
    filter.exclude_ids.push_back(step.id);
    if (step.role == "system" || ++age > kShownSteps) continue;
    add_shown({.step = step.id,
               .role = step.role,
               .time = step.time,
               .sequence = count_of(stored.key),
               .is_error = step.is_error,
               .call_id = step.call_id},
              step.text, recall.shown);
    if (age > kQuerySteps) continue;
    const std::string edges = stored.text_bytes <= 2 * kEdgeBytes
                                  ? step.text
                                  : step.text.substr(0, kEdgeBytes) + ' ' + stored.tail;
    recall.query.insert(0, edges + '\n');
    const bool is_speech = step.role != "tool" && step.call_id.empty() && step.tool.empty();
    if (age == 1) recall.asked = is_speech && step.role == "user";
    const bool is_short_news = age == 1 && stored.text_bytes <= kEdgeBytes;
    if (is_speech ? speakers.insert(step.role == "user").second : is_short_news)
      recall.said.insert(0, edges + '\n');
  }
  recall.asked |= !window.focus.empty();
  recall.query += window.focus;
  recall.said += window.focus;
  if (window.focus.size() <= kMaxQueryBytes && recall.query.size() > kMaxQueryBytes)
    recall.query = recall.said = window.focus;
  return recall;
}

}  // namespace ocrmem

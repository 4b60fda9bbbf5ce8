#include "agent/recording.h"

#include <algorithm>
#include <utility>

#include "logs/conversation.h"
#include "logs/formats/shared/wrappers.h"
#include "logs/own_output.h"
#include "store/sessions.h"
#include "store/steps.h"
#include "store/traces.h"

namespace ocrmem {
namespace {

// Enough of what is stored to line the rest up by.
constexpr std::size_t kOverlapMessages = 6;
// Conversations that have so much of the model's words in common are one.
constexpr std::size_t kOwnBytes = 2000;

// Where the user's last words begin, or else the last calls with their results.
std::size_t start_of_news(const History& history) {
  std::size_t start = history.size();
  const auto pass = [&](Speaker speaker) {
    while (start > 0 && history[start - 1].speaker == speaker) --start;
  };
  pass(Speaker::kUser);
  if (start < history.size()) return start;
  pass(Speaker::kTool);
  pass(Speaker::kModel);
  return start;
}

bool has_its_own_past(const History& history, std::size_t messages) {
  std::size_t bytes = 0;
  for (const Said& said : std::span(history.said).first(history.said_before(messages))) {
    if (is_unique_call(said.step->call_id)) return true;
    if (said.step->role == "assistant") bytes += said.step->text.size();
  }
  return bytes >= kOwnBytes;
}

// Some messages' steps, as they are to be stored in an episode.
class Batch {
 public:
  Batch(const History& history, std::string episode)
      : history_(history), episode_(std::move(episode)) {}

  void add_instructions() {
    if (history_.instructions) add_asides(*history_.instructions, Digest());
  }

  // A copy has an id of its own, and is made only if its original is stored.
  void add(std::size_t index, bool as_copy = false) {
    std::size_t place = history_.said_before(index);
    const std::size_t end = history_.said_before(index + 1);
    add_asides(history_[index], end > 0 ? history_.said[end - 1].id : Digest());
    for (; place < end; ++place) {
      const Said& said = history_.said[place];
      Step step = *said.step;
      if (said.call != nullptr) {
        step.tool = said.call->tool;
        if (!step.is_error && prints_a_bank(said.call->text)) step.text = kInPlaceOfOwnOutput;
      }
      std::vector<Step> parts = part_from_wrappers({std::move(step)});
      const auto own = std::ranges::find(parts, said.step->role, &Step::role);
      Digest id = as_copy ? Digest(said.id).add(episode_) : said.id;
      const std::string own_id = id.short_id();
      for (auto part = parts.begin(); part != parts.end(); ++part) {
        const bool is_own = part == (own == parts.end() ? parts.begin() : own);
        if (is_own) places.emplace_back(place, steps.size());
        push(std::move(*part), is_own ? own_id : id.add(1).short_id());
      }
    }
  }

  std::vector<Step> steps;
  std::vector<std::pair<std::size_t, std::size_t>> places;  // Among the said, and among `steps`.

 private:
  void add_asides(const Message& message, Digest beside) {
    for (std::size_t i = 0; i < message.steps.size(); ++i) {
      if (message.speaker == Speaker::kStanding || message.steps[i].role == "thought")
        push(message.steps[i], beside.add(episode_).add(message.contents[i]).short_id());
    }
  }

  void push(Step step, std::string id) {
    step.scope = history_.conversation.scope;
    step.episode = episode_;
    step.id = std::move(id);
    step.time.reset();
    steps.push_back(std::move(step));
  }

  const History& history_;
  std::string episode_;
};

struct Branch {
  Place place;
  bool goes_on = false;  // In the episode of that place.

  bool operator==(const Branch&) const = default;
};

// Conversations with no name form a tree. One goes on in the episode that ends with its last known
// step. If another has gone on from there, it gets an episode of its own, with a copy of its start.
Branch branch_of(Reader& reader, const History& history) {
  const Place place = place_of(reader, history);
  if (place.episode.empty()) return {place};
  if (place.messages == history.size() || has_its_own_past(history, place.messages))
    return {place, true};
  const auto last = reader.steps({.scope = history.conversation.scope,
                                  .episode = place.episode,
                                  .with_expired = true,
                                  .without_asides = true,
                                  .newest_first = true,
                                  .limit = 1});
  return {place, !last.empty() && last[0].step.id == place.last_id};
}

std::vector<Step> steps_of_branch(Reader& reader, const History& history, const Branch& branch,
                                  const std::string& episode) {
  const std::string& scope = history.conversation.scope;
  const Place& place = branch.place;
  Batch batch(history, episode);
  if (!branch.goes_on && place.messages < history.size()) {
    batch.add_instructions();
    for (std::size_t i = 0; i < place.messages; ++i) {
      std::vector<StepName> names;
      for (std::size_t each = history.said_before(i); each < history.said_before(i + 1); ++each)
        names.push_back({scope, history.said[each].id.short_id()});
      if (std::cmp_equal(
              std::ranges::count(reader.look_up(names), Presence::kStored, &Whereabouts::presence),
              names.size()))
        batch.add(i, true);
    }
  }
  for (std::size_t i = place.messages; i < history.size(); ++i) batch.add(i);
  return std::move(batch.steps);
}

// Returns its episode. If another writer moves the branch meanwhile, this starts again.
std::string store_nameless(Storage& bank, const History& history, const Recording& recording) {
  for (;;) {
    Branch branch;
    std::string episode;
    Arrivals arrivals{.session = history.conversation.session};
    if (history.size() > 0)
      bank.ask([&](Reader& reader) {
        branch = branch_of(reader, history);
        episode =
            branch.goes_on ? branch.place.episode : "chat-" + history.lines.back().key.short_id();
        arrivals.steps = steps_of_branch(reader, history, branch, episode);
      });
    bool holds = true;
    arrivals.only_if = [&](Reader& reader) { return holds = branch_of(reader, history) == branch; };
    if (recording.also) arrivals.also = [&](Writer& writer) { recording.also(writer, episode); };
    store_arrivals(bank, history.conversation.scope, std::move(arrivals));
    if (holds) return episode;
  }
}

}  // namespace

Place place_of(Reader& reader, const History& history) {
  Place place{.episode = history.conversation.episode};
  std::int64_t forgotten_thread = 0;
  // The end is most often known, so that is tried first.
  for (std::size_t end = history.size(), count = 8; end > 0; count *= 16) {
    std::vector<StepName> names;
    std::vector<std::size_t> ends;
    for (; end > 0 && names.size() < count; --end) {
      const std::size_t last = history.said_before(end);
      if (last == history.said_before(end - 1)) continue;
      names.push_back({history.conversation.scope, history.said[last - 1].id.short_id()});
      ends.push_back(end);
    }
    const std::vector<Whereabouts> found = reader.look_up(names);
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (found[i].presence != Presence::kAbsent && place.messages == 0) {
        place.messages = ends[i];
        forgotten_thread = found[i].thread;
      }
      if (found[i].presence != Presence::kStored) continue;
      if (place.episode.empty() &&
          (forgotten_thread == 0 ||
           forgotten_thread == thread_of(names[i].scope, found[i].episode)))
        place.episode = found[i].episode;
      place.last_id = names[i].id;
      return place;
    }
  }
  return place;
}

Recorded store_history(Storage& bank, const History& history, const Recording& recording) {
  const Conversation& conversation = history.conversation;
  Recorded recorded{conversation.episode, {}};
  for (const Said& said : history.said) recorded.ids.push_back(said.id.short_id());
  if (conversation.episode.empty()) {
    recorded.episode = store_nameless(bank, history, recording);
    return recorded;
  }
  const Place place = bank.ask([&](Reader& reader) { return place_of(reader, history); });
  const std::size_t news =
      recording.replies ? history.size() - *recording.replies : start_of_news(history);

  // With no word of the model's before it, what is known by its id may still be said anew.
  const bool is_retry =
      place.messages == history.size() &&
      std::ranges::any_of(std::span(history.lines).first(news), &Line::opens_turn);
  const std::size_t known = std::min(place.messages, news);
  const std::size_t first = recording.finds_all_ids ? 0 : known - std::min(known, kOverlapMessages);
  Batch batch(history, conversation.episode);
  if (first == 0 && !is_retry) batch.add_instructions();
  Arrivals arrivals{.fresh = batch.steps.size(), .session = conversation.session};
  for (std::size_t i = first; i < history.size() && !is_retry; ++i) {
    batch.add(i);
    if (i < news) arrivals.fresh = batch.steps.size();
  }
  arrivals.steps = std::move(batch.steps);
  if (recording.also)
    arrivals.also = [&](Writer& writer) { recording.also(writer, recorded.episode); };
  const std::vector<std::string> stored =
      store_arrivals(bank, conversation.scope, std::move(arrivals));
  for (const auto& [said, step] : batch.places) recorded.ids[said] = stored[step];
  return recorded;
}

}  // namespace ocrmem

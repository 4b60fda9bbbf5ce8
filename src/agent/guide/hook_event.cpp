#include "ocrmem/hook_event.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <climits>
#include <format>

#include "agent/guide/event_steps.h"
#include "agent/guide/rule_book.h"
#include "base/digest.h"
#include "logs/formats/shared/content.h"
#include "store/sessions.h"
#include "store/steps.h"

namespace ocrmem {

class HookState {
 public:
  explicit HookState(std::string_view json) : told(read_agent_event(json)) {
    if (told.agent.empty()) return;
    if (text("session_id").empty())
      throw Error(ErrorCode::kInvalidArgument, "the event has no session_id");
    const std::string_view time = string_member(event_, "timestamp");
    now_ = time.empty() ? time_now() : parse_time(time);
    steps_ = steps_of_event(event_, now_);
  }

  void set_options(RecallOptions options) {
    // The context takes 10,000 characters.
    constexpr int kMaxTokens = 2400;
    options_ = std::move(options);
    if (options_.budget_tokens > kMaxTokens) options_.budget_tokens = kMaxTokens;
  }

  std::string answer(const MemoryBank& bank) {
    if (told.agent.empty()) return {};
    Storage& storage = Storage::of(bank.store());
    find_episode(storage);
    const Guide guide(bank, options_);
    if (is("SessionStart") && !in_sub_agent()) {
      if (text("source") == "compact") {
        // A log is stored as one episode, which the context no longer holds.
        RecallOptions afresh = options_;
        if (!told.log.empty()) afresh.asker += '#';
        advice_ = Guide(bank, afresh).after_compaction(text("session_id"));
      } else if (text("source") != "resume" && text("source") != "fork") {
        advice_ = guide.brief();
      }
    } else if (is("SubagentStart")) {
      if (const std::optional<std::string> brief = claim_brief(storage))
        advice_ = guide.for_sub_agent(*brief, stretch_);
    } else if (is("UserPromptSubmit") && !in_sub_agent() && !steps_.empty() &&
               steps_.back().role == "user") {
      advice_ = guide.at_prompt(steps_.back().text, now_);
    } else if (is("PostToolUseFailure") && !steps_.empty() && steps_.back().is_error) {
      advice_ = guide.at_failure(steps_.back().tool, steps_.back().text);
    }
    return advice_.text;
  }

  void store(const MemoryBank& bank) {
    if (told.agent.empty()) return;
    Storage& storage = Storage::of(bank.store());
    find_episode(storage);
    const Guide guide(bank, options_);
    if (!has_stored_steps_ && told.log.empty()) {
      if (!compacted_.empty()) bank.store().end_episode(options_.scope, compacted_);
      store_event_steps(storage, options_.scope, options_.asker, told, steps_);
      has_stored_steps_ = true;
    }
    if (is("SessionStart") && text("source") == "fork") {
      if (const std::string parent = find_parent(storage); !parent.empty()) guide.take_over(parent);
    }
    guide.note(advice_);
  }

  const AgentEvent told;

 private:
  std::string text(const char* key) const { return text_of(member(event_, key)); }
  bool is(std::string_view name) const { return string_member(event_, "hook_event_name") == name; }
  bool in_sub_agent() const { return !text("agent_id").empty(); }

  void find_episode(Storage& storage) {
    if (!stretch_.empty()) return;
    const std::string session = text("session_id");
    const auto name_of = [&](int number) {
      return number > 1 ? std::format("{}#{}", session, number) : session;
    };
    int stretch = 1;
    bool has_steps = false;
    for (const auto& [each, key, last] : storage.ask([&](Reader& reader) {
           return reader.latest_episodes(options_.scope, session, INT64_MAX);
         })) {
      int number = each.name == session ? 1 : 0;
      if (each.name.starts_with(session + '#') &&
          !absl::SimpleAtoi(each.name.substr(session.size() + 1), &number))
        continue;
      if (number < stretch || number == INT_MAX) continue;
      has_steps = !each.ended;
      stretch = each.ended ? number + 1 : number;
    }
    // A sub-agent that is compacted leaves the session's context as it was.
    if (has_steps && told.log.empty() && is("SessionStart") && !in_sub_agent() &&
        (text("source") == "compact" || text("source") == "clear"))
      compacted_ = name_of(stretch++);
    stretch_ = name_of(stretch);
    options_.asker = in_sub_agent() ? session + '/' + text("agent_id") : stretch_;
  }

  // The event does not name it, but says how long ago it last answered.
  std::string find_parent(Storage& storage) const {
    constexpr std::int64_t kEpisodesLookedAt = 1000;
    const Json& seconds = member(event_, "seconds_since_last_response");
    const double age = seconds.is_number() ? seconds.get<double>() : 0;
    std::vector<DatedEpisode> all = storage.ask([&](Reader& reader) {
      return reader.latest_episodes(options_.scope, "", kEpisodesLookedAt);
    });
    std::erase_if(all, [&](const DatedEpisode& each) {
      const Episode& episode = each.episode;
      return episode.name == stretch_ || episode.name == kRulesEpisode ||
             is_sub_agents_run(episode);
    });
    const auto nearest = std::ranges::min_element(all, {}, [&](const DatedEpisode& each) {
      return std::abs(std::chrono::duration<double>(now_ - each.last).count() - age);
    });
    return nearest == all.end() ? "" : nearest->episode.name;
  }

  // The calls that may have started this sub-agent, the likeliest first.
  std::vector<StoredStep> open_calls(Reader& reader) const {
    constexpr std::int64_t kStepsLookedAt = 64;
    constexpr std::int64_t kBriefBytes = 64 << 10;
    std::vector<StoredStep> calls;
    std::map<std::string, std::string> results;
    for (StoredStep& each : reader.steps({.scope = options_.scope,
                                          .episode = stretch_,
                                          .newest_first = true,
                                          .limit = kStepsLookedAt,
                                          .head_bytes = kBriefBytes})) {
      const Step& step = each.step;
      if (step.role == "user") break;
      if (!starts_sub_agent(step.tool)) continue;
      const auto result = results.find(step.call_id);
      if (step.role == "tool") {
        results[step.call_id] = step.text;
      } else if (result == results.end()) {
        calls.insert(calls.begin(), std::move(each));
      } else if (absl::StrContains(result->second, text("agent_id"))) {
        return {std::move(each)};
      }
    }
    std::ranges::stable_partition(calls, [&](const StoredStep& call) {
      return string_member(Json::parse(call.step.text, nullptr, false), "subagent_type") ==
             text("agent_type");
    });
    return calls;
  }

  // The event has no brief, so each sub-agent takes a call that no other has. Nothing for one that
  // is only resumed.
  std::optional<std::string> claim_brief(Storage& storage) const {
    const NoteKey key{options_.scope, stretch_, "sub-agents"};
    const std::string agent = Digest().add(text("agent_id")).short_id();
    std::optional<std::string> brief = text("prompt");
    if (!brief->empty()) return brief;
    storage.write_if_possible(options_.scope, [&](Writer& writer) {
      const auto claims = writer.notes(key);
      if (claims.contains(agent)) return brief.reset();
      for (const StoredStep& call : open_calls(writer)) {
        const std::string count = std::to_string(count_of(call.key));
        if (std::ranges::any_of(claims, [&](const auto& claim) { return claim.second == count; }))
          continue;
        brief = std::string(string_member(Json::parse(call.step.text, nullptr, false), "prompt"));
        return writer.put_note(key, agent, count);
      }
    });
    return brief;
  }

  const Json& event_ = told.fields;
  RecallOptions options_;
  Time now_;
  std::vector<Step> steps_;
  std::string stretch_;    // The session's current episode.
  std::string compacted_;  // The one that this event ends.
  Advice advice_;
  bool has_stored_steps_ = false;
};

HookEvent::HookEvent(std::string_view json) : state_(std::make_shared<HookState>(json)) {}

const std::string& HookEvent::agent() const { return state_->told.agent; }

const std::string& HookEvent::name() const { return state_->told.name; }

std::filesystem::path HookEvent::folder() const {
  const std::string_view folder = string_member(state_->told.fields, "cwd");
  return folder.empty() ? "." : folder;
}

const std::filesystem::path& HookEvent::log() const { return state_->told.log; }

void HookEvent::set_options(RecallOptions options) { state_->set_options(std::move(options)); }

std::string HookEvent::answer(const MemoryBank& bank) { return state_->answer(bank); }

void HookEvent::store(const MemoryBank& bank) { state_->store(bank); }

}  // namespace ocrmem

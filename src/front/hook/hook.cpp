#include "front/hook/hook.h"

#include <absl/strings/numbers.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <exception>
#include <format>
#include <iostream>
#include <system_error>
#include <thread>

#include "logs/hook_event.h"
#include "ocrmem/json.h"
#include "ocrmem/limits.h"

namespace ocrmem::hook {
namespace {

// The default counter gives at least a token for four bytes, and the context takes 10,000
// characters.
constexpr int kMaxTokens = 2400;

constexpr std::chrono::minutes kLongestWait{30};

constexpr std::chrono::milliseconds kPause{200};

// False if the bank is busy or away.
bool attempt(const std::function<void()>& work) try {
  work();
  return true;
} catch (const Unreachable&) {
  return false;
} catch (const Error& error) {
  if (error.code() != ErrorCode::kBusy) throw;
  return false;
}

Time time_of(const Json& event) {
  const Json given = event.value("timestamp", Json());
  if (given.is_string()) return parse_time(given.get<std::string>());
  return std::chrono::floor<Time::duration>(std::chrono::system_clock::now());
}

}  // namespace

Hook::Hook(std::function<MemoryBank()> open, RecallOptions options, Json event, std::string json)
    : open_(std::move(open)),
      options_(std::move(options)),
      event_(std::move(event)),
      json_(std::move(json)),
      now_(time_of(event_)) {
  if (text("session_id").empty()) throw std::invalid_argument("the event has no session_id");
}

void Hook::open() {
  if (bank_) return;
  const MemoryBank bank = open_();
  bool has_steps = false;
  const std::string before_number = episode(1) + '#';
  for (const Episode& each : bank.store().episodes(options_.scope)) {
    int number = each.name == episode(1) ? 1 : 0;
    if (each.name.starts_with(before_number) &&
        !absl::SimpleAtoi(each.name.substr(before_number.size()), &number))
      continue;
    if (number < stretch_ || number == INT_MAX) continue;
    has_steps = !each.ended;
    stretch_ = each.ended ? number + 1 : number;
  }
  // A sub-agent that is compacted leaves the session's context as it was.
  after_compaction_ = has_steps && text("hook_event_name") == "SessionStart" &&
                      (text("source") == "compact" || text("source") == "clear") &&
                      text("agent_id").empty();
  options_.asker = episode(after_compaction_ ? stretch_ + 1 : stretch_);
  bank_ = bank;
}

std::string Hook::text(const char* key) const {
  const auto value = event_.find(key);
  if (value == event_.end() || value->is_null()) return {};
  return value->is_string() ? value->get<std::string>() : value->dump();
}

std::string Hook::episode(int stretch) const {
  return text("session_id") + (stretch > 1 ? std::format("#{}", stretch) : "");
}

// A note is [step, begin, end]. One that was made at a compaction is kept with the stretch before,
// since the new one had no steps yet.
std::vector<Hit> Hook::given_earlier() const {
  std::vector<Hit> given = injected_;
  for (int stretch = std::max(stretch_ - 1, 1); stretch <= stretch_; ++stretch) {
    for (const std::string& note :
         notes_of(bank_->store(), options_.scope, episode(stretch), "given to " + options_.asker)) {
      const Json part = Json::parse(note);
      given.push_back({.step = part[0], .begin = part[1], .end = part[2]});
    }
  }
  return given;
}

std::vector<Hit> Hook::new_evidence(std::string_view query, int budget_tokens) const {
  if (query.find_first_not_of(" \t\r\n") == std::string_view::npos) return {};
  RecallOptions options = options_;
  options.budget_tokens = budget_tokens;
  options.filter = {.exclude_roles = {"system"}, .exclude_episodes = {options.asker}};
  std::vector<Hit> hits = bank_->recall(query.substr(0, kMaxQueryBytes), options).hits;
  if (hits.empty()) return {};
  const float worth_giving = std::min(hits.front().score, kDefaultThreshold);
  const std::vector<Hit> given = given_earlier();
  std::erase_if(hits, [&](const Hit& hit) {
    return std::ranges::any_of(given, [&](const Hit& part) {
      return part.step == hit.step && part.begin <= hit.begin && part.end >= hit.end;
    });
  });
  // If the context has the answer, what would only have filled the block is no use.
  return hits.empty() || hits.front().score < worth_giving ? std::vector<Hit>() : hits;
}

std::string Hook::evidence() {
  if (!text("agent_id").empty()) return {};
  std::string query =
      text("hook_event_name") == "UserPromptSubmit" ? users_words(text("prompt")) : "";
  int budget = std::min(options_.budget_tokens.value_or(kMaxTokens), kMaxTokens);
  std::string outline;
  if (after_compaction_ && text("source") == "compact") {
    const auto prompts = bank_->store().list(
        {.scope = options_.scope, .filter = {.episode = episode(stretch_), .roles = {"user"}}});
    if (prompts.empty()) return {};
    const Selection done = bank_->outline(episode(stretch_), {options_.scope, budget / 2});
    injected_ = done.hits;
    budget -= done.tokens;
    outline = done.text;
    query = prompts.back().text;
  }
  const std::vector<Hit> found = new_evidence(query, budget);
  injected_.insert(injected_.end(), found.begin(), found.end());
  return outline + to_block(found);
}

void Hook::store() {
  open();
  Store& store = bank_->store();
  if (!has_stored_event_) {
    if (after_compaction_) store.end_episode(options_.scope, episode(stretch_));
    store_hook_event(store, options_.scope, options_.asker, json_, now_);
    has_stored_event_ = true;
  }
  std::vector<std::string> notes;
  for (const Hit& hit : injected_)
    notes.push_back(Json::array({hit.step, hit.begin, hit.end}).dump());
  if (!notes.empty())
    put_notes(store, options_.scope, episode(stretch_), "given to " + options_.asker, notes);
}

void Hook::store_later() {
  // This process ends here with success, and its output is closed, so Claude Code goes on.
  if (daemon(/*nochdir=*/1, /*noclose=*/0) != 0)
    throw std::system_error(errno, std::generic_category(),
                            "the bank is busy, and the hook cannot wait");
  const auto deadline = std::chrono::steady_clock::now() + kLongestWait;
  while (!attempt([&] { store(); }) && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(kPause);
  std::_Exit(0);  // A model's threads did not come along, so it cannot be taken down.
}

void Hook::run(const std::function<void(const std::string&)>& tell) {
  std::exception_ptr failure;
  const bool has_answered = attempt([&] {
    open();
    try {
      if (const std::string found = evidence(); !found.empty()) tell(found);
    } catch (const Unreachable&) {
      throw;
    } catch (const Error&) {
      injected_.clear();
      failure = std::current_exception();
    }
  });
  if (!has_answered) {
    injected_.clear();
    std::cerr << "ocrmem: the bank is busy or away, so this event is stored when it is back\n";
  }
  if (!has_answered || !attempt([&] { store(); })) store_later();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace ocrmem::hook

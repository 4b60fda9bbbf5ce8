#include "lab/samples/turns.h"

#include <map>
#include <unordered_map>

#include "base/identifiers.h"

namespace ocrmem {
namespace {

bool is_the_models(const Step& step) { return step.role == "assistant" || step.role == "thought"; }

// The tool's schema gives the names of its arguments.
bool is_argument_name(std::string_view text, std::string_view identifier) {
  return text.substr(identifier.data() + identifier.size() - text.data()).starts_with("\":");
}

std::size_t window_start(std::span<const Step> steps, std::int64_t window_steps) {
  std::size_t first = steps.size();
  while (first > 0 && window_steps > 0) window_steps -= steps[--first].role == "system" ? 0 : 1;
  return first;
}

}  // namespace

std::vector<Turn> find_turns(std::span<const Step> episode, int window_steps) {
  constexpr std::size_t kAlwaysShown = SIZE_MAX;
  std::unordered_map<std::string_view, std::size_t> last_seen;
  std::vector<Turn> turns;
  std::size_t read = 0;
  bool has_older = false;
  for (std::size_t i = 0; i < episode.size(); ++i) {
    const Step& step = episode[i];
    if (!is_the_models(step)) continue;
    if (i == 0 || !is_the_models(episode[i - 1])) {
      for (; read < i; ++read) {
        for (const Identifier& found : find_identifiers(episode[read].text)) {
          std::size_t& seen = last_seen[found.text];
          seen = std::max(seen, episode[read].role == "system" ? kAlwaysShown : read);
        }
      }
      const std::size_t first = window_start(episode.first(i), window_steps);
      has_older =
          has_older || window_start(episode.first(i), std::int64_t{window_steps} + 1) < first;
      if (has_older) turns.push_back({i, first});
    }
    if (!has_older || (step.call_id.empty() && step.tool.empty())) continue;
    NeedyCall call{i, {}};
    for (const Identifier& found : find_identifiers(step.text)) {
      const auto seen = last_seen.find(found.text);
      if (!found.nested && !is_argument_name(step.text, found.text) && seen != last_seen.end() &&
          seen->second < turns.back().window_begin)
        call.needed.emplace(found.text);
    }
    if (!call.needed.empty()) turns.back().calls.push_back(std::move(call));
  }
  return turns;
}

std::vector<std::vector<Step>> split_episodes(std::vector<Step> steps) {
  std::map<std::pair<std::string, std::string>, std::vector<Step>> by_name;
  for (Step& step : steps) by_name[{step.scope, step.episode}].push_back(std::move(step));
  std::vector<std::vector<Step>> episodes;
  for (auto& [name, episode] : by_name) episodes.push_back(std::move(episode));
  return episodes;
}

}  // namespace ocrmem

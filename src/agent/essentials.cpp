#include "agent/essentials.h"

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <set>

#include "base/pattern.h"
#include "base/utf8.h"
#include "logs/formats/shared/wrappers.h"
#include "store/masking.h"

namespace ocrmem {
namespace {

constexpr std::size_t kOpeningCharacters = 256;
constexpr std::size_t kPasteBytes =
    6000;  // Of a longer message, a third of this stays at each end.
constexpr std::size_t kPlanBytes = 16'000;
constexpr std::size_t kBytesBesideSecret = 120;

Piece piece_of(std::size_t step, std::string_view text, std::size_t begin, std::size_t end) {
  return {static_cast<std::uint32_t>(step),
          static_cast<std::uint32_t>(character_start(text, begin)),
          static_cast<std::uint32_t>(character_start(text, end))};
}

std::size_t end_of_opening(std::string_view text, std::size_t begin) {
  for (std::size_t count = 0; count < kOpeningCharacters && begin < text.size(); ++count)
    next_character(text, begin);
  return begin;
}

bool is_plan(const Step& step) {
  static const Pattern kItem(R"re((?xim)
      (?: ^ | \\n | " ) [\ \t]* (?: [-*] | \d+[.)] ) \ \[[\ x~-]\]
    | "status"\s*:\s*"(?: pending | in.progress | not.started )"
    | ^ \W* (?: (?:my|the|updated|new)\ )* (?: plan | to-?do (?:s|\ list)? ) \W* \n \s* (?: [-*] | 1[.)] ) \s)re");
  if (step.role != "assistant" || step.text.size() > kPlanBytes || step.text.size() < 20)
    return false;
  return absl::StrContainsIgnoreCase(step.tool, "todo") ||
         absl::EndsWithIgnoreCase(step.tool, "_plan") || absl::StrContains(step.tool, "Plan") ||
         kItem.is_in(step.text);
}

// What masking leaves is found again in the text, and the secrets lie between.
void add_secrets(std::size_t index, std::string_view text, std::vector<Piece>& pieces) {
  Step masked{.text = std::string(text)};
  if (!mask_secrets(masked)) return;
  const std::vector<std::string_view> rests = absl::StrSplit(masked.text, kMask);
  std::size_t begin = rests.front().size();
  for (std::size_t i = 1; i < rests.size() && begin < text.size(); ++i) {
    const std::size_t end =
        std::min(i + 1 == rests.size() ? text.size() - std::min(text.size(), rests[i].size())
                                       : text.find(rests[i], begin + 1),
                 text.size());
    const std::size_t from = begin - std::min(begin, kBytesBesideSecret);
    const std::size_t line = from + text.substr(from, begin - from).rfind('\n') + 1;
    pieces.push_back(piece_of(
        index, text, line,
        end + std::min(text.substr(end, kBytesBesideSecret).find('\n'), kBytesBesideSecret)));
    begin = end + rests[i].size();
  }
}

}  // namespace

std::vector<Piece> essentials_of(const History& history, std::size_t first, std::size_t cut) {
  const std::span<const Said> said = history.said;
  const auto task = std::ranges::find(
      said, "user", [](const Said& each) -> const std::string& { return each.step->role; });
  std::vector<Piece> openings;
  std::vector<Piece> plans;
  std::vector<Piece> secrets;
  std::vector<Piece> words;
  std::set<std::string_view> planners;  // The tools whose latest plan has been met.
  for (std::size_t i = said.size(); i-- > first;) {
    const Step& step = *said[i].step;
    const std::string_view text = step.text;
    const bool is_latest_plan = !planners.contains(step.tool) && is_plan(step);
    if (is_latest_plan) planners.insert(step.tool);
    if (i >= cut) continue;
    if (is_latest_plan) plans.push_back(piece_of(i, text, 0, text.size()));
    if (history[said[i].message].has_secret) add_secrets(i, text, secrets);
    if (step.role != "user") continue;
    if (said.begin() + i == task)
      openings.insert(openings.begin(), piece_of(i, text, 0, text.size()));
    if (history[said[i].message].speaker == Speaker::kUser)
      openings.push_back(piece_of(i, text, 0, end_of_opening(text, 0)));
    // What a harness adds to them is not the user's words.
    for (const Step& part : part_from_wrappers({{.text = step.text}})) {
      const std::size_t begin = text.find(part.text);
      if (part.role != "user" || begin == std::string_view::npos) continue;
      const std::size_t end = begin + part.text.size();
      const std::size_t edge = part.text.size() > kPasteBytes ? kPasteBytes / 3 : part.text.size();
      openings.push_back(piece_of(i, text, begin, std::min(end, end_of_opening(text, begin))));
      words.push_back(piece_of(i, text, begin, begin + edge));
      words.push_back(piece_of(i, text, end - edge, end));
    }
  }
  for (const auto* more : {&plans, &secrets, &words})
    openings.insert(openings.end(), more->begin(), more->end());
  return openings;
}

}  // namespace ocrmem
